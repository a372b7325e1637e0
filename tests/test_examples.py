"""Each example against an exact solution, a published value or a conservation law."""

import h5py
import numpy as np
import pytest
from conftest import TOP
from scipy.integrate import quad


@pytest.fixture
def example(stpipe):
    def run(name, *settings):
        return stpipe.run(
            TOP / "examples" / f"{name}.cfg",
            *(word for setting in settings for word in ("--set", setting)),
            backend="cpu",
        )

    return run


def test_rk4_diffusion(example, tmp_path):
    example("rk4-diffusion")
    with h5py.File(tmp_path / "diffusion.h5") as file:
        t, y, x = np.meshgrid(file["time"], file["y"], file["x"], indexing="ij", sparse=True)
        np.testing.assert_allclose(file["time"], np.arange(6) / 100)
        assert (
            np.abs(file["u"] - np.sin(2 * np.pi * x) * np.sin(2 * np.pi * y) * np.exp(-0.08 * np.pi**2 * t)).max()
            < 2e-7
        )


@pytest.mark.parametrize(
    ("name", "bound"), [("rk4-by-hand", 1e-6), ("diffusion-1d", 3e-6), ("diffusion-3d", 1e-6), ("mhd", 2e-6)]
)
def test_exact_solution(example, name, bound):
    assert 0 < example(name)["error"] < bound


def test_gray_scott(example):
    assert example("gray-scott", "time.end=3000")["covered"] > 10 * example("gray-scott", "time.end=0")["covered"]
    closed = ["parameters.feed=0", "parameters.kill=0"]
    assert example("gray-scott", *closed, "time.end=300")["total"] == pytest.approx(
        example("gray-scott", "time.end=0")["total"], abs=1e-14
    )


def test_brusselator_in_both_forms(example):
    grid, flat = example("brusselator"), example("brusselator-flat")
    assert grid["balance"] == pytest.approx(4.5, abs=1e-12)
    np.testing.assert_allclose(flat["w"].reshape(32, 32, 2), np.dstack([grid["u"], grid["v"]]), atol=2e-5)


def test_lorenz96(example):
    found = example("lorenz96")
    assert (found["average"], found["spread"]) == pytest.approx((2.3, 3.6), abs=0.1)


def test_cahn_hilliard(example):
    start, middle, end = (example("cahn-hilliard", f"time.end={end}") for end in (0, 25, 100))
    assert end["mass"] == pytest.approx(start["mass"], abs=1e-13)
    assert start["energy"] > middle["energy"] > end["energy"]
    assert np.abs(end["c"]).max() == pytest.approx(1, abs=0.1)


def test_sod(example):
    found = example("sod")
    assert (found["pressure"], found["speed"]) == pytest.approx((0.30313, 0.92745), abs=2e-3)
    assert found["mass"] == pytest.approx(0.5625, abs=1e-12)


def test_kelvin_helmholtz(example):
    start, end = (example("kelvin-helmholtz", "grid.points=[64,64]", f"time.end={end}") for end in (0, 2))
    for conserved in ("mass", "momentum", "energy"):
        assert end[conserved] == pytest.approx(start[conserved], abs=1e-12)
    assert end["across"] > 5 * start["across"]


def test_shallow_water(example):
    found = example("shallow-water")
    assert found["volume"] == pytest.approx(2e7, rel=1e-14)
    assert found["miss"] < 2e-3
    assert example("shallow-water", "time.end=period/2")["miss"] == pytest.approx(2, abs=0.01)


def test_acoustics(example):
    def ricker(t):
        return (1 - 2 * (5 * np.pi * (t - 0.3)) ** 2) * np.exp(-((5 * np.pi * (t - 0.3)) ** 2))

    early = example("acoustics", "time.end=0.82")
    exact = quad(lambda angle: ricker(0.82 - 0.5 * np.cosh(angle)), 0, np.arccosh(0.82 / 0.5))[0] / (2 * np.pi)
    assert early["receiver"] == pytest.approx(exact, rel=2e-3)
    assert example("acoustics")["level"] < 0.03 * early["level"]


def test_taylor_green(example):
    start, end = (example("taylor-green", "grid.points=[24,24,24]", f"time.end={end}") for end in (0, 0.25))
    assert start["kinetic"] == pytest.approx(1 / 8, rel=2e-3)
    assert (start["kinetic"] - end["kinetic"]) / 0.25 == pytest.approx(0.75 / 100, rel=0.03)
    assert (end["mass"], end["energy"]) == pytest.approx((start["mass"], start["energy"]), rel=1e-13)


def test_lbm_cylinder(example, tmp_path):
    example("lbm-cylinder", "time.steps=20000")
    time, _, sway = np.loadtxt(tmp_path / "cylinder.csv", delimiter=",", skiprows=1)[-60:].T
    rises = np.flatnonzero((sway[:-1] < 0) & (sway[1:] >= 0))
    crossings = time[rises] - sway[rises] * 100 / (sway[rises + 1] - sway[rises])
    assert 20 / 0.05 / np.diff(crossings).mean() == pytest.approx(0.3, rel=0.04)


def test_maxwell_cpml(example, tmp_path):
    """In the larger box, nothing has come back yet."""
    traces = []
    for size in (120, 400):
        example("maxwell-cpml", f"parameters.n={size}")
        with h5py.File(tmp_path / "maxwell.h5") as file:
            traces.append(file["E"][:])
    assert traces[0].shape == (601, 2)
    assert 0 < np.abs(traces[0] - traces[1]).max() < 2e-4 * np.abs(traces[1]).max()


def test_seismic_shot(example, tmp_path):
    """Until the floor's echo comes, a receiver has the wave of an unbounded sea."""

    def wavelet(t):
        return (1 - 2 * (12 * np.pi * t - 4) ** 2) * np.exp(-((12 * np.pi * t - 4) ** 2))

    late = example("seismic-shot")["level"]
    with h5py.File(tmp_path / "shot.h5") as file:
        arrival, times, trace = np.hypot(file["x"][125], 20) / 1500, file["time"][300:500], file["p"][300:500, 125]
    exact = [
        quad(lambda angle, t=t: wavelet(t - arrival * np.cosh(angle)), 0, np.arccosh(t / arrival))[0] for t in times
    ]
    assert np.abs(2 * np.pi * trace - exact).max() < 0.02 * np.abs(exact).max()
    assert late < 0.03 * example("seismic-shot", "time.end=0.5")["level"]


def test_riemann_along_each_axis(example):
    found = [example("riemann", f"parameters.tube={axis}") for axis in range(3)]
    assert (found[0]["pressure"], found[0]["speed"]) == pytest.approx((0.30313, 0.92745), abs=1e-3)
    assert found[0]["mass"] == pytest.approx(0.5625, abs=1e-9)
    for axis in (1, 2):
        np.testing.assert_allclose(found[axis][f"U_{1 + axis}"].swapaxes(2, 2 - axis), found[0]["U_1"], atol=1e-12)


def test_schroedinger(example):
    assert 0 < example("schroedinger", "parameters.second=0")["error"] < 1e-5
    found = example("schroedinger")
    assert found["norm"] == pytest.approx(4, abs=1e-8)
    assert found["peak"] == pytest.approx(1, abs=1e-3)


def test_kpz(example):
    found = example("kpz")
    assert (found["variance"], found["speed"]) == pytest.approx((0.5, 0.25), rel=0.04)


def test_cavity(example):
    found = example("cavity", "grid.points=[32,32]")
    assert (found["back"], found["down"], found["up"]) == pytest.approx((-0.2109, -0.2453, 0.1753), abs=4e-3)


def test_rayleigh_benard(example):
    assert example("rayleigh-benard", "grid.points=[32,16]")["nusselt"] == pytest.approx(2.116, rel=0.02)


def test_cylinder(example):
    found = example("cylinder", "parameters.n=1", "time.end=2.5")
    assert found["drop"] == pytest.approx(0.1175, rel=0.11)
    assert found["outflow"] == pytest.approx(0.082, rel=1e-3)


def test_ocean_column(example):
    found = example("ocean-column")
    assert found["northward"] == pytest.approx(-1, abs=1e-3)
    assert found["current_error"] < 1e-4
    assert found["heat_error"] < 1e-3


def test_robertson(example):
    found = example("robertson", "time.end=40")
    assert (found["first"], found["second"]) == pytest.approx((0.7158271, 9.185535e-6), rel=2e-6)
    assert example("robertson")["total"] == pytest.approx(1, abs=1e-10)


def test_channel(example):
    found = example("channel")
    assert found["middle"] == pytest.approx(1 - 32 / np.pi**3 * np.exp(-0.2 * np.pi**2), abs=1e-3)
    assert found["spread"] < 1e-9


def test_o_grid_cylinder(example):
    found = example("o-grid-cylinder")
    assert found["drag"] == pytest.approx(2.045, rel=0.03)
    assert found["inside"] < 0 < found["behind"]


def test_sedov(example):
    found, volume = example("sedov"), 4 / 3 * np.pi * 1.2**3
    assert found["shock"] == pytest.approx(1, abs=0.01)
    assert (found["mass"], found["energy"]) == pytest.approx((volume, 0.851072 + 1e-6 * volume), rel=1e-11)


def test_shallow_water_sphere(example):
    fine, coarse = (example("shallow-water-sphere", f"grid.points=[{2 * n},{n}]") for n in (32, 16))
    assert fine["error"] < 5e-3 and coarse["error"] > 3 * fine["error"]
    assert abs(fine["gain"]) < 1e-14

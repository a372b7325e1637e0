"""The Python package, on the library that was built."""

import copy
import gc
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
import scipy.integrate
import xarray
from conftest import TOP, on_backends
from meshing import gmsh

HEAT = {
    "grid": {"points": [8, 6], "upper": [2, 3], "periodic": "x"},
    "parameters": {"kappa": 0.01, "height": 1},
    "tasks": {"slope": "forward_x(u)", "draw": "random()"},
    "fields": {
        "u": {"initial": "height*sin(pi*x)", "rate": "kappa*laplace(u)", "boundary": "neumann(0)", "units": "K"},
        "twice": {"initial": "2*u"},
    },
    "time": {"dt": 0.25, "end": 2},
    "monitors": {"peak": "max(u)"},
}
EIGENVALUE = 64 * np.sin(np.pi / 8) ** 2
VALUES = np.arange(48.0).reshape(6, 8)
PLAIN = {"backend": "reference"}


@pytest.fixture
def heat(sp):
    return sp.Model(**HEAT)


def test_solve_gives_a_dataset(heat):
    data = heat.solve(every=0.75, parameters={"kappa": 0.02}, fields=["u", "slope"], **PLAIN)
    assert list(data.time) == [0, 0.75, 1.5, 2] and list(data.y) == [0.25, 0.75, 1.25, 1.75, 2.25, 2.75]
    exact = np.sin(np.pi * data.x) * np.exp(-0.02 * EIGENVALUE * data.time)
    assert data.u.dims == ("time", "y", "x") and abs(data.u - exact).max() < 1e-7 and data.u.units == "K"
    assert (data.peak == data.u.max(["x", "y"])).all()
    np.testing.assert_allclose(data.slope, 4 * (data.u.roll(x=-1) - data.u), atol=1e-14)
    assert list(heat.solve(times=[1, 0.5], **PLAIN).time) == [0.5, 1]
    assert list(heat.solve(steps=12, **PLAIN).time) == [0, 3]


def test_a_saved_model_gives_the_commands_bytes(sp, stpipe):
    fields = HEAT["fields"] | {"w": {"initial": VALUES, "rate": "u", "description": 'a "b" \\ c\nd'}}
    model = sp.Model(**HEAT | {"fields": fields, "output": {"file": "never.h5", "every": 0.3}})
    model.save(stpipe.folder / "mine.cfg")
    data = model.solve(**PLAIN)
    assert not (stpipe.folder / "never.h5").exists()
    assert stpipe.run(stpipe.folder / "mine.cfg")["w"].tobytes() == data.w[-1].values.tobytes()
    os.chdir("saved")
    assert sp.load("../mine.cfg").solve(**PLAIN).identical(data)


def test_every_example_survives_loading_and_saving(sp, stpipe):
    for path in sorted((TOP / "examples").glob("*.cfg")):
        if "mesh" not in path.name:
            model = sp.load(path)
            model.save("copy.cfg")
            assert sp.load("copy.cfg").settings == model.settings


FORMS = {
    "Fortran order": (np.asfortranarray(VALUES), VALUES),
    "reversed": (VALUES[::-1, ::-1], 47 - VALUES),
    "broadcast": (np.broadcast_to(VALUES[0], (6, 8)), VALUES % 8),
    "big-endian integers": (VALUES.astype(">i2"), VALUES),
    "halves": (VALUES.astype("f2"), VALUES),
    "booleans": (VALUES > 9, VALUES > 9),
    "lists": (VALUES.tolist(), VALUES),
    "a number": (3, 3 + 0 * VALUES),
    "by names": (xarray.DataArray(VALUES.T, dims=("x", "y")), VALUES),
    "one name": (xarray.DataArray(VALUES[:, 0], dims="y"), VALUES // 8 * 8),
    "falling": (xarray.DataArray(VALUES[::-1], {"y": -np.arange(6)}, ("y", "x")), VALUES),
}


@pytest.mark.parametrize("form", FORMS)
def test_arrays_go_in_as_they_are(heat, form):
    given, expected = FORMS[form]
    with heat.start(initial={"u": given}, **PLAIN) as run:
        assert np.array_equal(run["u"], expected) and np.array_equal(run["twice"], 2 * expected)
        run["twice"] = given
        assert np.array_equal(run["twice"], expected)


def test_arrays_of_fields_complex_ones_and_vectors(sp):
    fields = {
        "f": {"over": "q", "complex": True, "initial": "q + 1j*x"},
        "v": {"initial": ["x", "y"], "location": "face"},
        "w": {"initial": [1, 2]},
        "time": {"axes": ["y"], "initial": "y"},
    }
    model = sp.Model(precision="single", grid={"points": [3, 2]}, indices={"q": 4}, fields=fields, time={"steps": 1})
    given = np.arange(24).reshape(4, 2, 3) * (1 + 2j)
    data = model.solve(initial={"f": given, "v_y": 7}, **PLAIN)
    assert data.f.dims == ("time_", "q", "y", "x") and data.f.dtype == np.complex64 and (data.f == given).all()
    assert (data.v_x == data.x_vertex).all() and (data.v_y == 7).all() and data["time"].dims == ("time_", "y")
    with model.start(initial=data.isel(time_=-1), **PLAIN) as run:
        assert np.array_equal(run["f_1_im"], given[1].imag) and list(run["w"][:, 0, 0]) == [1, 2]
        with pytest.raises(sp.InputError, match="v_x, v_y"):
            run["v"]


def test_a_mesh_has_its_cells_in_the_files_order(sp):
    model = sp.Model(mesh={"file": gmsh()}, fields={"u": {"initial": "x + 10*y"}, "v": {}}, time={"steps": 0})
    with model.start(**PLAIN) as run:
        run["v"] = run["u"]
        data = run.dataset()
    assert data.u.dims == ("cell",) and abs(data.v - data.x - 10 * data.y).max() < 1e-14
    assert (model.solve(initial={"v": data.u.values}, **PLAIN).v == data.u).all()


@on_backends("reference", "cpu", "cuda")
def test_receivers_are_those_of_the_file(heat, backend):
    heat["output"] = {"file": "traces.h5", "every_steps": 2, "fields": "u", "points": [[0.3, 1], [1.1, 2]]}
    with heat.start(backend=backend, write=True) as run:
        run.step(3)
        run.reset()
        run.advance()
        written = run.dataset()
    with h5py.File("traces.h5") as file:
        assert np.array_equal(file["u"], written.u_receivers) and np.array_equal(file["time"], written.receiver_time)
    swept = heat.sweep({"height": [2, 1]}, backend=backend)
    assert np.array_equal(swept.u_receivers[1], written.u_receivers) and list(swept.receiver_x) == [0.3, 1.1]


@on_backends("cpu", "cuda")
def test_a_sweep_compiles_once(heat, backend, monkeypatch, tmp_path):
    monkeypatch.setenv("STPIPE_CACHE", str(tmp_path))
    single = heat.solve(parameters={"kappa": 0.02, "height": 5}, backend=backend)
    compiled = sorted(tmp_path.rglob("*.bin"))
    atlas = heat.sweep({"kappa": np.linspace(0.001, 0.02, 20), "height": range(10)}, backend=backend)
    assert compiled and sorted(tmp_path.rglob("*.bin")) == compiled and atlas.u.dims == ("kappa", "height", "y", "x")
    assert abs(atlas.u - atlas.height * np.sin(np.pi * atlas.x) * np.exp(-2 * atlas.kappa * EIGENVALUE)).max() < 1e-6
    assert np.array_equal(atlas.u[-1, 5], single.u[-1]) and (atlas.twice[0] == atlas.twice[-1]).all()


def test_a_sweep_may_change_the_kernels(sp):
    model = sp.Model(parameters={"n": 2}, fields={"u": {"initial": 2, "next": "u^n"}}, time={"steps": 2})
    assert list(model.sweep({"n": [1, 2, 3]}, **PLAIN).u) == [2, 16, 512]


def test_time_end_and_reset(sp, heat):
    heat["time"] = {"method": "dopri5", "rtol": 1e-6, "end": 2}
    with heat.start(initial={"u": VALUES}, **PLAIN) as run:
        run.advance(1)
        first = run["u"], run.steps
        with pytest.warns(RuntimeWarning, match="set_end"):
            run.advance(3)
        run.set_end(4)
        run.parameters["height"] = 2
        run.time = 3
        run.advance()
        assert (run.time, run.finished, run.parameters["height"]) == (4, True, 2)
        run.reset()
        run.advance(1)
        assert np.array_equal(run["u"], first[0]) and run.steps == first[1]
        run.reset({"u": 1})
        assert run.monitors["peak"] == 1 and "interpreted" in run.plan()
    with pytest.raises(sp.InputError, match="closed"):
        run.step()
    assert "actions:" in heat.plan(backend="cpu")


@on_backends("reference", "cpu")
def test_a_view_is_the_state_and_outlives_its_run(heat, backend):
    heat["fields"]["twice"]["initial"] = "u"
    with heat.start(backend=backend) as run:
        before = run["twice"]
        view = np.from_dlpack(run.view("u"))
        run.view("u")[:] = VALUES
        assert np.array_equal(view, VALUES) and np.array_equal(run["twice"], before)
        run.step(4)
        after = run["u"]
    gc.collect()
    assert np.array_equal(view, VALUES)
    assert np.array_equal(heat.solve(initial={"u": VALUES}, steps=4, **PLAIN).u[-1], after)


@on_backends("cuda")
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_views_and_arrays_on_a_gpu(heat, backend, name):
    module = pytest.importorskip(name)
    with heat.start(initial={"u": VALUES}, backend=backend) as run:
        view = module.from_dlpack(run.view("u"))
        view *= 2
        run["twice"] = view + 1
        assert np.array_equal(run["u"], 2 * VALUES) and np.array_equal(run["twice"], 2 * VALUES + 1)
        run["twice"] = view[0, :1]
        assert not run["twice"].any()


@pytest.mark.parametrize("location", ["cell", "vertex"])
def test_rates_and_their_pattern(sp, location):
    fields = {
        "fixed": {"initial": "1 + x"},
        "u": {"initial": "x*y", "rate": "fixed*laplace(u)/50 + w", "boundary": "dirichlet(0)"},
        "w": {"axes": ["y"], "rate": "sin(t) - mean_x(u)"},
    }
    grid = {"points": [7, 6], "periodic": "x", "order": 4, "location": location}
    with sp.Model(grid=grid, fields=fields, time={"dt": 0.01}).start(**PLAIN) as run:
        y, pattern = run.pack(), run.sparsity()
        jacobian = np.array([run.rates(0, column) for column in np.eye(y.size)]).T
        assert not jacobian[~pattern.toarray()].any() and pattern.nnz < 0.7 * y.size**2
        found = scipy.integrate.solve_ivp(run.rates, (0, 1), y, "BDF", jac_sparsity=pattern, rtol=1e-8, atol=1e-8)
        assert run.time == 0 and np.array_equal(run.pack(), y)
        run.advance(1)
        np.testing.assert_allclose(run.unpack(found.y[:, -1])["u"], run["u"], atol=1e-5)


MISTAKES = {
    "did you mean 'u'|there are: u": lambda model, run: model.start(initial={"U": "0"}),
    "did you mean 'twice'": lambda model, run: model.start(initial={"twise": 0}),
    "did you mean 'kappa'": lambda model, run: model.solve(parameters={"kapa": 1}),
    "did you mean 'backend'": lambda model, run: model.solve(bakend="cpu"),
    "did you mean 'slope'": lambda model, run: model.solve(fields="slop"),
    "did you mean 'height'": lambda model, run: model.sweep({"hight": [1]}),
    "did you mean 'peak'": lambda model, run: run.monitors["peek"],
    "did you mean 'time'": lambda model, run: type(model)(**HEAT, tim={}),
    "no parameter 'F'": lambda model, run: run.parameters.__setitem__("F", 1),
    "'draw' cannot be read": lambda model, run: run["draw"],
    "can only be read": lambda model, run: run.__setitem__("slope", 0),
    r"\(y, x\) = \(6, 8\)": lambda model, run: run.__setitem__("u", VALUES.T),
    "real numbers": lambda model, run: run.__setitem__("u", 1j),
    "masked": lambda model, run: run.__setitem__("u", np.ma.masked_less(VALUES, 1)),
    "'lat'": lambda model, run: run.__setitem__("u", xarray.DataArray(VALUES, dims=("lat", "x"))),
    "not function": lambda model, run: model.start(parameters={"kappa": lambda: 1}),
    "send its model": lambda model, run: copy.deepcopy(run),
    "has no end": lambda model, run: model.solve(end=np.inf, **PLAIN),
}


@pytest.mark.parametrize("complaint", MISTAKES)
def test_mistakes_raise_at_once(sp, heat, complaint):
    with heat.start(**PLAIN) as run, pytest.raises(sp.InputError, match=complaint):
        MISTAKES[complaint](heat, run)


def test_a_blow_up_says_where_it_began(sp):
    field = {"initial": "i == 20 && j == 5 ? 3 : 0.1", "next": "u^2 + laplace(u)/1e6"}
    model = sp.Model(grid={"points": [32, 16], "periodic": True}, fields={"u": field}, time={"steps": 100})
    with pytest.raises(
        sp.Diverged, match=re.escape("by t = 10: 'u' is not finite at x = 20.5, y = 5.5 (i = 20, j = 5)")
    ):
        model.solve(**PLAIN)


def test_ctrl_c_stops_a_run_and_leaves_it_usable(heat, capsys, monkeypatch, request):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts without it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    with heat.start(end=1e9, backend="cpu", tune=False) as run:
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        began = time.monotonic()
        with pytest.raises(KeyboardInterrupt):
            run.advance()
        steps = run.steps
        run.step(5)
        assert 0 < steps == run.steps - 5 and time.monotonic() - began < 30
    assert re.search(r"\r\[\.+\] +0%  t = \S+  [\d:]+ left", capsys.readouterr().err)


def test_threads_run_side_by_side(heat):
    def final(height):
        return heat.solve(parameters={"height": height}, backend="cpu").u[-1].values

    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(final, [1, 2, 4, 8]))
    assert all(np.array_equal(found[n], 2**n * found[0]) for n in range(4))


def final_peak(model):
    return float(model.solve(backend="cpu").peak[-1])


def test_processes_work_or_name_the_cure(sp, heat):
    expected = final_peak(heat)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(final_peak, [heat]) == expected
    with heat.start(backend="cpu"), multiprocessing.get_context("fork").Pool(1) as pool:
        pytest.raises(sp.MachineError, pool.apply, final_peak, [heat]).match("spawn")


def test_the_manuals_page(sp, tmp_path):
    code = "".join(re.findall(r"^```python\n(.*?)^```", (TOP / "docs" / "python.md").read_text(), re.M | re.S))
    env = os.environ | {"PYTHONPATH": str(TOP / "python"), "MPLBACKEND": "agg"}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == re.findall(r"# prints (\S+)", code) and (tmp_path / "spots.cfg").exists()

"""diffuse(k, f): the k of a face, and the flux at walls."""

import numpy as np
import pytest
from conftest import evaluate, on_backends

RING = {"points": 24, "periodic": True}
NO_STEP = {"dt": 1, "steps": 0}


def harmonic(a, b):
    return np.where(a * b > 0, 2 * a * b / np.where(a * b > 0, a + b, 1), 0)


def arithmetic(a, b):
    return (a + b) / 2


def on_ring(face_k, f):
    flux = face_k * (np.roll(f, -1) - f)
    return flux - np.roll(flux, 1)


@pytest.mark.parametrize(
    ("k", "mean"),
    [
        ("fixed", harmonic),
        ("of_fixed", harmonic),
        ("first(fixed, u)", harmonic),
        ("fixed*(1 + t)", harmonic),
        ("u", arithmetic),
        ("copied", arithmetic),
        ("of_u", arithmetic),
        ("first(of_u, fixed)", arithmetic),
    ],
)
def test_which_mean(stpipe, k, mean):
    """All these k start equal, with both signs and zeros. The initial state and the step must agree on their kind."""
    fields = {
        "fixed": "i == 3 || i == 4 ? 0 : random() - 0.3",
        "u": {"initial": "fixed", "rate": 0},
        "copied": {"initial": "fixed", "next": "copied"},
        "f": "random()",
        "at_start": f"diffuse({k}, f)",
        "in_step": {"next": f"spread({k})"},
    }
    tasks = {"of_fixed": "fixed", "of_u": {"value": "u"}}
    functions = {"first": "(a, b) -> a", "spread": "(u) -> diffuse(u, f)"}
    found = evaluate(stpipe, RING, fields, tasks=tasks, functions=functions, time={"dt": 1, "steps": 1})
    expected = on_ring(mean(found["fixed"], np.roll(found["fixed"], -1)), found["f"])
    np.testing.assert_allclose([found["at_start"], found["in_step"]], [expected] * 2, atol=1e-15)


def test_the_interpolated_k_stays_near_the_mean(stpipe):
    fields = {"k": "i < 12 ? 1 + random() : 0.01", "f": "random()", "found": "diffuse(k, f, 4)"}
    found = evaluate(stpipe, RING, fields)
    k, f = ([np.roll(found[name], -m) for m in (-1, 0, 1, 2)] for name in "kf")
    mean = harmonic(k[1], k[2])
    flux = np.clip((9 * (k[1] + k[2]) - k[0] - k[3]) / 16, 8 / 9 * mean, 9 / 8 * mean)
    flux *= (27 * (f[2] - f[1]) - f[3] + f[0]) / 24
    expected = (27 * (flux - np.roll(flux, 1)) - np.roll(flux, -1) + np.roll(flux, 2)) / 24
    np.testing.assert_allclose(found["found"], expected, atol=1e-14)


@pytest.mark.parametrize("rule", ["dirichlet(0.3)", "robin(2, 0, 0.6)"])
def test_k_at_a_dirichlet_wall(stpipe, rule):
    """Beyond the walls, neither k is a number."""
    fields = {
        "h": {"initial": "1 + random()", "rate": 0, "boundary": rule},
        "moving": "diffuse(sqrt(h - 0.3) + 1, h)",
        "fixed": "diffuse(sqrt(x*(0.7 - x)) + 1, h)",
    }
    found = evaluate(stpipe, {"points": 7, "upper": 0.7}, fields, time=NO_STEP)
    h, x = np.r_[0.3, found["h"], 0.3], np.r_[0, np.arange(7) / 10 + 0.05, 0.7]
    for name, k, mean in [
        ("moving", np.sqrt(h - 0.3) + 1, arithmetic),
        ("fixed", np.sqrt(x * (0.7 - x)) + 1, harmonic),
    ]:
        np.testing.assert_allclose(found[name], np.diff(mean(k[:-1], k[1:]) * np.diff(h) / np.diff(x)) / 0.1)


@pytest.mark.parametrize("order", [2, 4, 8, 16])
@pytest.mark.parametrize("location", ["cell", "vertex", ["cell", "vertex"]])
def test_insulated_walls_conserve(stpipe, location, order):
    staggered = isinstance(location, list)
    grid = {"points": [19, 17], "order": order} | ({} if staggered else {"location": location})
    place = {"location": location} if staggered else {}
    fields = {
        "c": {"initial": "0.01 + random()^4", "boundary": "clamp"} | place,
        "u": {"initial": "random()", "rate": 0, "boundary": "neumann(0)"} | place,
        "v": {"initial": ["random()", "random()"], "boundary": "robin(0, 1, 0)"} | place,
    }
    changes = ["diffuse(c, u)", "diffuse(1 + x*y + u^2, u^2)", "diffuse(2, u)", "diffuse(c, v).y"]
    changes += ["diffuse(x + 1, c)", "diffuse(3, c)"] if location == "cell" else []
    changes += ["diffuse(c, diffuse(u, u))"] if order < 16 else []
    leaks = {f"m{n}": f"integral({change})/rms({change})" for n, change in enumerate(changes)}
    found = evaluate(stpipe, grid, fields, leaks, time=NO_STEP)
    assert list(found["monitors"].values()) == pytest.approx([0] * len(changes), abs=1e-12)


@pytest.mark.parametrize("order", [2, 6])
@pytest.mark.parametrize(("location", "k"), [("cell", harmonic(0.95, 1.05)), ("vertex", 1)])
def test_a_heated_wall_adds_its_flux(stpipe, location, k, order):
    grid = {"points": 10, "upper": 1, "order": order, "location": location}
    fields = {"u": {"initial": "random()", "boundary": {"x_lower": "neumann(3)", "x_upper": "neumann(0)"}}}
    assert evaluate(stpipe, grid, fields, {"gain": "integral(diffuse(1 + x, u))"})["gain"] == pytest.approx(3 * k)


@pytest.mark.parametrize("order", [2, 4, 8])
@pytest.mark.parametrize("location", ["cell", "vertex"])
@pytest.mark.parametrize("rule", ["dirichlet(0)", "neumann(0)", "robin(3, 1, 0)", "clamp", "constant(0)"])
def test_no_mode_grows_beside_a_jump(stpipe, rule, location, order):
    """Row j holds the response to point j, so the field is the operator's matrix. Each z has another rough k."""
    grid = {"points": [12, 12, 200], "upper": [12, 1e9, 1e9], "periodic": ["y", "z"], "order": order}
    fields = {
        "c": {"initial": "mod(floor(k*41/2^i), 2) ? 1 : 0.001", "boundary": "clamp"},
        "u": {"initial": "i == j", "boundary": rule},
        "matrix": {"initial": "diffuse(c, u)", "boundary": rule},
    }
    found = evaluate(stpipe, grid | {"location": location}, fields)
    assert np.linalg.eigvals(found["matrix"]).real.max() < 1e-12


@pytest.mark.parametrize("location", ["cell", "vertex"])
def test_order_between_walls_that_mirror_the_data(stpipe, location):
    errors = []
    for points in (24, 48):
        grid = {"points": points + (location == "vertex"), "upper": "pi", "order": 4, "location": location}
        fields = {"c": {"initial": 2, "boundary": "clamp"}, "u": {"initial": "sin(x)", "boundary": "dirichlet(0)"}}
        errors.append(evaluate(stpipe, grid, fields, {"error": "max(abs(diffuse(c, u) + 2*u))"})["error"])
    assert np.log2(errors[0] / errors[1]) == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("k", ["1 - x^2", "stored"])
def test_a_k_that_vanishes_on_an_insulated_vertex(stpipe, k, order):
    """Legendre's equation, of which x is a mode."""
    fields = {
        "stored": {"initial": "1 - x^2 + 1e-16", "boundary": "clamp"},
        "u": {"initial": "x", "rate": f"diffuse({k}, u, {order})", "boundary": "neumann(0)"},
    }
    grid = {"points": 21, "lower": -1, "upper": 1, "location": "vertex"}
    found = evaluate(stpipe, grid, fields, time={"dt": 0.002, "end": 0.5})
    np.testing.assert_allclose(found["u"], np.linspace(-1, 1, 21) / np.e, atol=0.02)


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize(("k", "on_wall"), [("sqrt(x) + 1", 1), ("x + 0.01", 0.01)])
def test_a_k_that_fails_beyond_a_wall(stpipe, k, on_wall, order):
    rules = {"x_lower": "neumann(2)", "x_upper": "neumann(0)"}
    fields = {"u": {"initial": "x^2", "boundary": rules}}
    found = evaluate(stpipe, {"points": 10, "upper": 1}, fields, {"gain": f"integral(diffuse({k}, u, {order}))"})
    assert abs(found["gain"]) == pytest.approx(2 * on_wall)


@on_backends("cpu", "emulator", "cuda")
@pytest.mark.parametrize("location", ["cell", "vertex"])
def test_kernels_agree_where_k_vanishes_on_a_wall(stpipe, location, backend):
    grid = {"points": [19, 11], "upper": 1, "location": location}
    fields = {"u": {"initial": "random()", "rate": "diffuse(sqrt(x*(1 - y)), u)", "boundary": "neumann(0.1)"}}
    found, expected = (
        evaluate(stpipe, grid, fields, backend=name, time={"method": "heun", "dt": 1e-4, "steps": 3})["u"]
        for name in (backend, "reference")
    )
    assert found.tobytes() == expected.tobytes()

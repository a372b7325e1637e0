"""Maps and coordinates in the reference interpreter, against mathematics."""

import json

import h5py
import numpy as np
import pytest
import xarray
from conftest import evaluate, on_backends

STRETCHED = {"x": "x + 0.3*x^2", "y": "y + 0.2*sin(2*y)", "z": "-sinh(z)"}
WAVY = {"x": "x + 0.1*sin(2*y) + 0.1*x*x", "y": "y + 0.15*sin(2*x + y)"}
TWISTED = {"x": "x + 0.1*sin(2*y + z)", "y": "y + 0.1*sin(2*x - z)", "z": "-z - 0.1*x*y"}
PLAIN = (["x", "y", "z"], ["1, 0, 0", "0, 1, 0", "0, 0, 1"])
POLAR = (["x*cos(y)", "x*sin(y)", "z"], ["cos(y), sin(y), 0", "-sin(y), cos(y), 0", "0, 0, 1"])
SPHERE = (
    ["x*sin(y)*cos(z)", "x*sin(y)*sin(z)", "x*cos(y)"],
    ["sin(y)*cos(z), sin(y)*sin(z), cos(y)", "cos(y)*cos(z), cos(y)*sin(z), -sin(y)", "-sin(z), cos(z), 0"],
)
WEDGE = {"lower": [1, 0.7, 0.2], "upper": [1.6, 1.3, 0.9]}
# Each with the Cartesian position and the basis.
SHAPES = {
    "stretched": ({"upper": 1, "map": STRETCHED}, PLAIN),
    "bent in a plane": ({"upper": 1, "map": WAVY | {"z": STRETCHED["z"]}}, PLAIN),
    "bent": ({"upper": 1, "map": TWISTED}, PLAIN),
    "polar": (WEDGE | {"coordinates": "polar"}, POLAR),
    "spherical": (WEDGE | {"coordinates": "spherical"}, SPHERE),
    "stretched sphere": (WEDGE | {"coordinates": "spherical", "map": {"x": "x^2/1.3", "y": "sin(y/2)*2"}}, SPHERE),
}
# Plane waves f = sin(k . P) and V = a cos(k . P), whose derivatives are plain in any basis.
EXACT = {
    "grad(f)": "own(k)*C",
    "div(v)": "-dot(a, k)*S",
    "curl(v)": "-own(cross(k, a))*S",
    "laplace(f)": "-dot(k, k)*S",
    "laplace(v)": "-dot(k, k)*own(a)*C",
    "graddiv(v)": "-dot(a, k)*own(k)*C",
    "diffuse(3 + f, f)": "dot(k, k)*(C^2 - (3 + S)*S)",
    "advect(v, f)": "dot(a, k)*(C^2 - S^2)",
    "advect(v, f, 5)": "dot(a, k)*(C^2 - S^2)",
    "advect(v, v)": "-2*dot(a, k)*own(a)*C*S",
}
PARTIAL = {"d_x(f)": "k{0}*C", "d_yy(f)": "-k{1}^2*S", "d_xz(f)": "-k{0}*k{2}*S", "diffuse_x(2, f)": "-2*k{0}^2*S"}
ON_FACES = {
    "face_grad(f)": "own(k)*C",
    **{
        name.replace("v)", "w)").replace("(v", "(w"): exact
        for name, exact in EXACT.items()
        if "v)" in name or "(v" in name
    },
}


def wave_errors(stpipe, shape, count, order, exact):
    grid, (position, basis) = SHAPES[shape]
    rule = {"boundary": f"extrapolate({order + 2})"}
    fields = {"f": {"initial": "S"} | rule, "v": {"initial": "own(a)*C"} | rule}
    if exact is ON_FACES:
        fields["w"] = fields["v"] | {"location": "face"}
    settings = {
        "parameters": {"k": [1.1, -0.7, 0.9], "a": [0.5, 0.8, 1.3]},
        "functions": {"own": f"(b) -> vec({', '.join(f'dot(b, vec({row}))' for row in basis)})"},
        "tasks": {"phase": f"dot(k, vec({', '.join(position)}))", "S": "sin(phase)", "C": "cos(phase)"},
    }
    sizes = {False: "rms(e)", True: "rms(e.x) + rms(e.y) + rms(e.z)"}
    monitors = {
        f"e{n}": f"e = {name} - ({value}); {sizes['own' in value]}" for n, (name, value) in enumerate(exact.items())
    }
    grid = grid | {"points": [count] * 3, "order": order, "closure": "accurate"}
    found = evaluate(stpipe, grid, fields, monitors, **settings)
    return np.array([found[name] for name in monitors])


def assert_orders(names, coarse, fine, ratio, order):
    found = dict(zip(names, np.log(coarse / fine) / np.log(ratio), strict=True))
    low = {name: got for name, got in found.items() if not got > (2 if "advect" in name else order) - 0.4}
    assert not low


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_orders_of_operators(stpipe, shape, order):
    exact = EXACT | (PARTIAL if SHAPES[shape][1] is PLAIN else {})
    assert_orders(exact, *(wave_errors(stpipe, shape, count, order, exact) for count in (8, 12)), 1.5, order)


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("shape", ["stretched", "polar", "stretched sphere"])
def test_orders_on_faces(stpipe, shape, order):
    assert_orders(ON_FACES, *(wave_errors(stpipe, shape, count, order, ON_FACES) for count in (8, 12)), 1.5, order)


def test_axisymmetric_is_polar_without_its_angle(stpipe):
    """The third component points along x cross y, which is against the polar angle."""
    parts = ["x*cos(H)", "exp(H - x^2)", "x*sin(H + x^2)"]
    names = ["div(v)", "laplace(v)", "curl(v)", "advect(v, v)", "graddiv(v)"]
    found = []
    for name, points, height, turn in [
        ("axisymmetric", [9, 8], "y", "a"),
        ("polar", [9, 4, 8], "z", "vec(a.x, a.z, -a.y)"),
    ]:
        grid = {"points": points, "upper": [1, "2*pi", 1] if name == "polar" else 1, "coordinates": name}
        grid["periodic"] = ["y"] if name == "polar" else False
        own = parts if name == "axisymmetric" else [parts[0], f"-{parts[2]}", parts[1]]
        monitors = {f"e{n}": f"a = {e}; integral(dot({turn}, vec(1, 2, 3))^2)" for n, e in enumerate(names[1:])}
        fields = {"v": {"initial": own, "boundary": "extrapolate(2)"}}
        found.append(evaluate(stpipe, grid, fields, monitors | {"d": "rms(div(v))"}, tasks={"H": height})["monitors"])
    assert found[0] == pytest.approx(found[1], rel=1e-12)


GLOBE = {"lower": [0, -90], "upper": [360, 90], "periodic": "x", "coordinates": "geographic", "radius": 2}
ON_GLOBE = {"lon": "x*pi/180", "lat": "y*pi/180", "ramp": "cos(lat)*cos(lon)"}
# The gradient of the ramp and a rigid rotation about its axis, both of which cross the poles.
SLOPE, ROTATION = "vec(-sin(lon), -sin(lat)*cos(lon))", "vec(sin(lat)*cos(lon), -sin(lon))"


@pytest.mark.parametrize(("location", "order"), [("cell", 2), ("cell", 4), ("face", 2)])
def test_orders_over_the_poles(stpipe, location, order):
    fields = {"f": "ramp", "v": {"initial": f"{SLOPE} + {ROTATION}", "location": location}}
    exact = {
        f"{'face_grad' if location == 'face' else 'grad'}(f)": f"{SLOPE}/2",
        "div(v)": "-ramp",
        "curl(v)": "-ramp",
        "laplace(f)": "-ramp/2",
        "laplace(v)": "-v/2",
        "graddiv(v)": f"-{SLOPE}/2",
    }
    monitors = {}
    for n, (name, value) in enumerate(exact.items()):
        parts = ["e.x", "e.y"] if "ramp" not in value else ["e"]
        monitors[f"e{n}"] = f"e = {name} - ({value}); " + " + ".join(f"integral(abs({e})*cos(lat))" for e in parts)
    runs = [
        evaluate(stpipe, GLOBE | {"points": [2 * n, n], "order": order}, fields, monitors, tasks=ON_GLOBE)
        for n in (16, 32)
    ]
    assert_orders(exact, *(np.array(list(run["monitors"].values())) for run in runs), 2, order)


def test_ghosts_beyond_a_sphere_s_origin_and_axis(stpipe):
    grid = {"points": [6, 24, 48], "upper": [1, "pi", "2*pi"], "periodic": "z", "coordinates": "spherical", "order": 4}
    own = f"vec({', '.join(f'dot(vec(1, 2, 3), vec({row}))' for row in SPHERE[1])})"
    fields = {"v": {"initial": own, "boundary": "clamp"}, "f": {"initial": "x*v.x", "boundary": "extrapolate(1)"}}
    found = evaluate(stpipe, grid, fields, {"slope": "max(norm(grad(f) - v))", "turn": "max(norm(d_x(v)))"})
    assert found["slope"] < 2e-3
    assert found["turn"] < 1e-12


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("location", ["cell", "vertex"])
@pytest.mark.parametrize("shape", ["stretched", "bent", "stretched sphere"])
def test_closed_walls_keep_the_integral(stpipe, shape, location, order):
    grid = SHAPES[shape][0] | {"points": [9, 8, 7], "order": order, "location": location}
    fields = {
        "f": {"initial": "1 + random()", "boundary": "neumann(0)"},
        "v": {"initial": ["random()"] * 3, "boundary": "reflect"},
    }
    names = ["laplace(f)", "diffuse(f, f)"]
    if location == "cell" or shape == "stretched":
        names += ["div(v)", "advect(v, f)", "advect(v, f, 5)"]
    found = evaluate(stpipe, grid, fields, {f"e{n}": f"integral({e})/rms({e})" for n, e in enumerate(names)})
    assert np.abs(list(found["monitors"].values())).max() < 1e-13


def test_advection_on_stretched_faces_does_no_work(stpipe):
    grid = {"points": [9, 8], "upper": 1, "periodic": "x", "map": {"x": "x + 0.1*sin(2*pi*x)", "y": "-y - y^2"}}
    fields = {
        "psi": {"initial": "random()", "location": "vertex", "boundary": "dirichlet(0)"},
        "v": {"initial": ["forward_y(psi)", "-forward_x(psi)"], "location": "face", "boundary": "dirichlet(0)"},
    }
    monitors = {f"work{n}": f"a = advect(v, v, {n}); integral(v.x*a.x) + integral(v.y*a.y)" for n in (2, 3)}
    found = evaluate(stpipe, grid, fields, monitors)
    assert abs(found["work2"]) < 1e-12 < 1 < found["work3"]


def test_a_difference_of_fluxes_needs_no_locations(stpipe):
    grid = {"points": 24, "upper": 1, "periodic": True, "map": {"x": "x + 0.1*sin(2*pi*x)"}}
    monitors = {
        "same": "max(abs(backward_x(2*forward_x(f)) - 2*laplace(f)) + abs(forward_x(forward_x(f)[-1]) - laplace(f)))",
        "kept": "integral(backward_x(weno_left_x(f)^2 + weno_right_x(f)))",
    }
    found = evaluate(stpipe, grid, {"f": "random()"}, monitors)
    assert abs(found["kept"]) + found["same"] < 1e-10


@pytest.mark.parametrize("order", [1, 3, 5])
def test_upwinding_on_an_axis_that_descends(stpipe, order):
    grid = {"upper": 1, "periodic": True, "map": {"x": "-x - 0.05*sin(2*pi*x)"}}
    monitors = {
        "error": f"rms(upwind_x(2, f, {order}) - 4*pi*cos(2*pi*x))",
        "damping": f"integral(f*upwind_x(2, f, {order}))",
    }
    coarse, fine = (evaluate(stpipe, grid | {"points": n}, {"f": "sin(2*pi*x)"}, monitors) for n in (32, 64))
    assert np.log2(coarse["error"] / fine["error"]) == pytest.approx(order, abs=0.2)
    assert coarse["damping"] > 0


def test_layers_of_unlike_thickness_resist_in_series(stpipe):
    np.save(stpipe.folder / "levels.npy", [0, 0.1, 1, 1.3, 4])
    tasks = {"k": "x < 1 ? 1 : 100", "u": {"solve": "diffuse(k, u) == 0", "boundary": "dirichlet(x < 1 ? 0 : 1.03)"}}
    grid = {"points": 4, "map": {"x": {"file": "levels.npy"}}}
    monitors = {"miss": "max(abs(u - (x < 1 ? x : 0.99 + x/100)))", "way": "max(abs(cumulative_x(1) - x))"}
    found = stpipe.run({"grid": grid, "tasks": tasks, "monitors": monitors})
    assert found["miss"] + found["way"] < 1e-12


@pytest.mark.parametrize("order", [2, 4])
def test_a_bent_grid_from_files(stpipe, order):
    grid = {"points": [12, 32], "lower": [1, 0], "upper": [2, "2*pi"], "periodic": "y", "order": order}
    angle, radius = np.meshgrid(np.linspace(0, 2 * np.pi, 33), np.linspace(1, 2, 13), indexing="ij")
    np.save(stpipe.folder / "x.npy", radius * np.cos(angle))
    np.save(stpipe.folder / "y.npy", radius * np.sin(angle))
    maps = [{"x": "x*cos(y)", "y": "x*sin(y)"}, {axis: {"file": f"{axis}.npy"} for axis in "xy"}]
    exact, read = (evaluate(stpipe, grid | {"map": each}, {"a": "x", "w": "width_y"}) for each in maps)
    for name in "aw":
        assert 0 < np.abs(read[name] - exact[name]).max() < {2: 0.01, 4: 1e-4}[order]


@pytest.mark.parametrize("shape", ["stretched", "bent", "stretched sphere"])
def test_points_are_linear_in_the_position(stpipe, shape):
    place = {"stretched": (0.7, 0.4, -0.3), "bent": (0.6, 0.5, -0.4), "stretched sphere": (1.4, 1, 0.5)}[shape]
    words, value = ", ".join(map(str, place)), np.dot(place, [1, 2, 3])
    fields = {"f": "x + 2*y + 3*z"}
    if shape != "bent":
        fields["g"] = {"initial": fields["f"], "location": ["vertex", "cell", "vertex"]}
    forms = [f"at(F, {words})", f"integral(F*delta({words}))", "integral(F*shot)"]
    forms += [f"at(F, {words} + t)", f"integral(F*delta({words} + t))"] * (shape != "bent")
    monitors = {f"{name}{n}": form.replace("F", name) for n, form in enumerate(forms) for name in fields}
    settings = {"sources": {"shot": {"points": [place], "value": 1}}, "output": {"file": "heard.h5", "points": [place]}}
    found = evaluate(stpipe, SHAPES[shape][0] | {"points": [7, 6, 5]}, fields, monitors, **settings)
    assert list(found["monitors"].values()) == pytest.approx([value] * len(monitors), abs=1e-12)
    with h5py.File(stpipe.folder / "heard.h5") as file:
        assert [file[name][0, 0] for name in fields] == pytest.approx([value] * len(fields), abs=1e-12)


@pytest.mark.parametrize(
    ("grid", "order", "location"),
    [
        ({}, 6, "cell"),
        ({"map": {"x": "x + 0.4*x^2"}}, 4, "vertex"),
        ({"map": {"x": "x + 0.4*x^2"}, "coordinates": "spherical", "lower": 1, "upper": 2}, 4, "cell"),
        ({"map": {"x": "x + 0.2*sin(2*pi*y)/pi", "y": "y + 0.3*x"}, "periodic": "y"}, 4, "cell"),
        ({"map": {"x": "x + 0.2*sin(2*pi*y)/pi", "y": "y + 0.3*x"}, "periodic": "y"}, 2, "vertex"),
    ],
)
def test_the_accurate_closure_keeps_the_order(stpipe, grid, order, location):
    is_bent = "periodic" in grid
    exact = "exp(-x)/x" if "coordinates" in grid else "exp(-x)"
    slope = "(1 + 1/x)*exact" if "coordinates" in grid else "exact/hypot(1, 0.4*cos(2*pi*y))" if is_bent else "exact"
    rules = {"x_lower": f"robin(1, 2, exact + 2*{slope})", "x_upper": "dirichlet(exact)"}
    tasks = {"exact": exact, "u": {"solve": "laplace(u) == u", "boundary": rules, "rtol": 1e-13}}
    errors = []
    for count in (24, 48) if "coordinates" in grid else (12, 24):
        points = [count + (location == "vertex"), count][: 1 + is_bent]
        own = {"upper": 1, "points": points, "order": order, "location": location, "closure": "accurate"} | grid
        errors.append(stpipe.run({"grid": own, "tasks": tasks, "monitors": {"e": "max(abs(u - exact))"}})["e"])
    assert np.log2(errors[0] / errors[1]) > order - 0.5


def decay_in_a_slanted_box(dimensions, count, order, closure, location):
    """A plane wave between flat walls that are given its slope. The grid's lines bend, and meet the walls aslant."""
    axes, k = "xyz"[:dimensions], np.array([2.1, -1.7, 1.3][:dimensions])
    slant = np.array([[1, 0.4, 0.2], [0.1, 1, -0.3], [0.2, 0.1, 1]])[:dimensions, :dimensions]
    bulge = "*".join(["0.05", *(f"sin(pi*{axis})" for axis in axes)])
    bends = {
        a: " + ".join(f"{w}*({b} + {bulge})" for w, b in zip(row, axes, strict=False))
        for a, row in zip(axes, slant, strict=False)
    }
    phase, decay = " + ".join(f"{w}*{axis}" for w, axis in zip(k, axes, strict=False)), f"exp(-{k @ k}*t)"
    rules = {
        f"{axis}_{side}": f"neumann({sign * normal @ k / np.linalg.norm(normal)}*{decay}*cos({phase}))"
        for axis, normal in zip(axes, np.linalg.inv(slant), strict=False)
        for side, sign in [("lower", -1), ("upper", 1)]
    }
    grid = {"points": [count + (location == "vertex")] * dimensions, "upper": 1, "map": bends, "order": order}
    return {
        "grid": grid | {"closure": closure, "location": location},
        "fields": {"u": {"initial": f"sin({phase})", "rate": "laplace(u)", "boundary": rules}},
        "time": {"method": "heun", "dt": 0.05 / count**2, "end": 0.01},
        "monitors": {"e": f"max(abs(u - {decay}*sin({phase})))"},
    }


@pytest.mark.parametrize("location", ["cell", "vertex"])
@pytest.mark.parametrize(
    ("dimensions", "count", "order", "closure"),
    [(2, 16, 2, "mirror"), (2, 16, 4, "mirror"), (2, 16, 4, "accurate"), (3, 8, 2, "mirror"), (3, 8, 4, "accurate")],
)
def test_corners_of_bent_walls_keep_the_order(stpipe, dimensions, count, order, closure, location):
    coarse, fine = (
        stpipe.run(decay_in_a_slanted_box(dimensions, n, order, closure, location))["e"] for n in (count, 2 * count)
    )
    assert np.log2(coarse / fine) > (order if closure == "accurate" else 2) - 0.5


@pytest.mark.parametrize("closure", ["mirror", "accurate"])
def test_slopes_along_bent_walls_add_little_code(stpipe, closure):
    pipeline = decay_in_a_slanted_box(3, 16, 4, closure, "cell")
    sizes = [
        len(stpipe.command("emit", stpipe.path(pipeline), "--backend=emulator", "--schedule=unfused", rule).stdout)
        for rule in ("--set=fields.u.boundary=neumann(0)", "--set=fields.u.boundary=dirichlet(0)")
    ]
    assert sizes[0] < 6 * sizes[1]


@pytest.mark.parametrize("location", ["cell", "vertex"])
def test_reflect_takes_a_bent_wall_s_normal(stpipe, location):
    """The walls are straight, and the grid's lines meet them aslant. A uniform flow along them is its own image."""
    grid = {"points": [6, 7], "periodic": "x", "map": {"x": "x + 0.7*y", "y": "y + 0.5*x"}, "location": location}
    fields = {name: {"initial": value, "boundary": "reflect"} for name, value in [("along", [2, 1]), ("into", [-1, 2])]}
    found = evaluate(stpipe, grid, fields, {"kept": "max(norm(along[0, 1] - along))", "turned": "min(into[0, 1].y)"})
    assert (found["kept"], found["turned"]) == pytest.approx((0, -2), abs=1e-12)


@pytest.mark.parametrize(
    ("grid", "order"),
    [
        ({"upper": [1, "2*pi"], "periodic": "y", "coordinates": "polar"}, 2),
        ({"lower": [1, 0], "upper": [2, "2*pi"], "periodic": "y", "coordinates": "polar"}, 4),
        ({"upper": 1, "coordinates": "axisymmetric", "map": {"y": "-y - y^2"}}, 2),
        ({"upper": [1, "pi"], "coordinates": "spherical"}, 2),
        (GLOBE, 2),
    ],
)
def test_projection(stpipe, grid, order):
    v = {"initial": ["random()", "random()"], "location": "face", "solenoidal": True, "rtol": 1e-11}
    v |= {"rate": "-advect(v, v)", "implicit": "0.01*laplace(v)", "boundary": "dirichlet(0)"}
    pipeline = {"grid": grid | {"points": [12, 8], "order": order}, "fields": {"v": v}}
    pipeline |= {"time": {"method": "imex_euler", "dt": 0.002, "steps": 2}}
    found = stpipe.run(pipeline | {"monitors": {"spread": "max(abs(div(v)))", "size": "rms(v.x)"}})
    assert found["spread"] < 1e-7 < 0.01 < found["size"] < 2


@on_backends("emulator", "gpu")
@pytest.mark.parametrize("periodic", [False, "y"])
def test_a_bent_wall_reads_further_along_itself_than_the_inside_does(stpipe, periodic, backend):
    """Tiles that test only for the walls of x must then keep further from those of y."""
    bends = {"x": "x + 0.3*sin(2*pi*y/18)", "y": "y + 0.3*sin(2*pi*x/18)"}
    pipeline = {
        "grid": {"points": [18, 18], "periodic": periodic, "order": 4, "closure": "accurate", "map": bends},
        "fields": {
            "u": {"initial": "random()", "next": "d_xx(v)", "boundary": "neumann(0)"},
            "v": {"initial": "random()", "boundary": {"x": "robin(1, 1, u)", "y": "constant(0)"}},
        },
        "time": {"steps": 1},
    }
    sweep = {"stages": 1, "strategy": "sweep", "threads": [32, 1], "cells": [1, 1], "occupancy": 1}
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False, "groups": [sweep] * 2}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    found = stpipe.run(pipeline, "--plan", "plan.json", backend=backend)
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


def test_a_series_has_the_true_positions(stpipe):
    ring = {"points": [3, 8], "lower": [1, 0], "upper": [2, "2*pi"], "periodic": "y"}
    shapes = [{"map": {"x": "x*cos(y)", "y": "x*sin(y)"}}, {"coordinates": "polar", "map": {"x": "1 + (x - 1)^2"}}]
    for shape in shapes:
        output = [{"file": "ring.h5"}, {"file": "ring.png"}]
        evaluate(stpipe, ring | shape, {"a": "x", "b": "y"}, output=output, options=["--force"])
        with xarray.open_dataset(stpipe.folder / "ring.h5", engine="h5netcdf") as series:
            assert abs(series.a - series.x).max() + abs(series.b - series.y).max() < 1e-14
        with h5py.File(stpipe.folder / "ring.h5") as file:
            corners = file["cell-corners/a"][:].reshape(9, 4, 3)
        np.testing.assert_allclose(
            corners[:, -1, 0] + 1j * corners[:, -1, 1], 2 * np.exp(np.arange(9) * np.pi / 4 * 1j), atol=1e-14
        )


def test_a_checkpoint_knows_its_map(stpipe):
    pipeline = {"grid": {"points": 8, "upper": 1, "map": {"x": "x^2"}}, "fields": {"u": {"next": "u + x"}}}
    pipeline |= {"time": {"steps": 1}, "checkpoint": {"file": "state.h5"}}
    stpipe.run(pipeline)
    assert "the map" in stpipe.error(pipeline, "--restart", "state.h5", "--set", 'grid.map.x="x^3"')


@pytest.mark.parametrize(
    ("grid", "field", "phrase"),
    [
        ({"map": {"x": "x*y", "y": "y - 4"}, "lower": -4}, {}, "changes sign at the cell i = 0"),
        ({"map": {"x": "sqrt(x - 1)"}}, {}, "no finite position"),
        ({"map": {"x": "x + t"}}, {}, "a constant belongs here"),
        ({"map": {"x": {"file": "short.npy"}}}, {}, "a line of 9, or the whole grid with the shape (8, 9)"),
        ({"map": {"x": "x + y"}, "coordinates": "polar"}, {}, "may only stretch"),
        ({"map": {"x": "x + y"}}, {"location": "vertex"}, "on a bent grid"),
        ({"map": {"x": "x + y"}}, {"next": "upwind_x(1, u)"}, "does not bend"),
        ({"map": {"x": "x + y"}}, {"next": "at(u, 1, 6)"}, "outside the grid"),
        ({"map": {"x": "x + y"}}, {"next": "d_x(u, 8)"}, "raise grid.order"),
        ({"coordinates": "polar", "lower": -1}, {}, "cannot be negative"),
        ({"coordinates": "polar", "upper": [1, "2*pi"], "periodic": "y"}, {}, "an even count"),
        ({"coordinates": "polar", "upper": [1, 360]}, {}, "a full turn is 2*pi"),
        ({"coordinates": "polar", "upper": 1}, {"location": "vertex"}, "only a vector's component on faces"),
        ({"coordinates": "spherical"}, {}, "between 0 and pi"),
        ({"coordinates": "geographic"}, {}, "radius"),
        ({}, {"boundary": "extrapolate(7)"}, "needs 8 points along y"),
    ],
)
def test_refusals(stpipe, grid, field, phrase):
    np.save(stpipe.folder / "short.npy", np.arange(8.0))
    pipeline = {"grid": {"points": [8, 7]} | grid, "fields": {"u": {"boundary": "clamp"} | field}, "time": {"steps": 1}}
    assert phrase in stpipe.error(pipeline)

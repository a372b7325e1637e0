"""Solenoidal fields, against exact solutions."""

import numpy as np
import pytest
from conftest import TOP

FLOW = {"initial": [0, 0], "location": "face", "solenoidal": True, "rtol": 1e-12}
SPREAD = {"spread": "max(abs(div(v)))"}


def drifting_vortices(time, **parts):
    """Vortices decay, and a force that is not free of divergence drives them. The stencils keep their shape."""
    return {
        "grid": {"points": [8, 8], "upper": "2*pi", "periodic": True},
        "parameters": {"decay": "0.1*8*sin(dx/2)^2/dx^2"},
        "tasks": {"shape": ["sin(x)*cos(y)", "-cos(x)*sin(y)"], "force": "cos(2*t)*shape + vec(t*sin(x), 0)"},
        "fields": {"v": FLOW | {"initial": "shape"} | parts},
        "time": {"end": 1} | time,
        "monitors": SPREAD
        | {
            "error": "a = exp(-decay*t); b = a + (decay*(cos(2*t) - a) + 2*sin(2*t))/(4 + decay^2);"
            "max(abs(v.x - b*shape.x))"
        },
    }


@pytest.mark.parametrize(
    ("method", "order"), [("heun", 2), ("williamson3", 3), ("rkc2", 2), ("imex_euler", 1), ("ars222", 2), ("ark324", 3)]
)
def test_a_projection_keeps_the_order(stpipe, method, order):
    is_split = method[0] in "ia"
    parts = {"rate": "force", "implicit": "0.1*laplace(v)"} if is_split else {"rate": "force + 0.1*laplace(v)"}
    time = {"method": method} | ({"stages": 2} if method == "rkc2" else {})
    coarse, fine = (stpipe.run(drifting_vortices(time | {"dt": dt}, **parts)) for dt in (1 / 8, 1 / 16))
    assert np.log2(coarse["error"] / fine["error"]) > order - 0.25
    assert fine["spread"] < 1e-11


@pytest.mark.parametrize(
    ("time", "parts"),
    [
        ({"method": "bs32"}, {"rate": "force + 0.1*laplace(v)"}),
        ({"method": "rkc2", "stages": 3}, {"rate": "force + 0.1*laplace(v)"}),
        ({}, {"rate": "force", "implicit": "0.1*laplace(v)"}),
    ],
)
def test_error_control_does_not_see_the_pressure(stpipe, time, parts):
    report = stpipe.run(drifting_vortices(time | {"rtol": 1e-4, "atol": 1e-4, "max_dt": 1}, **parts))
    assert report["error"] < 3e-3
    assert report["steps"] < 30


def test_a_steady_flow_does_not_depend_on_the_step(stpipe):
    walls = {"x": "dirichlet(0)", "y_lower": "dirichlet(0)", "y_upper": "dirichlet(vec(1, 0))"}

    def settled(time, **parts):
        fields = {"v": FLOW | {"boundary": walls, "solid": "i == 2 && j < 2"} | parts}
        pipeline = {"grid": {"points": [6, 5]}, "fields": fields, "time": time | {"steps": 90}}
        return stpipe.run(pipeline | {"monitors": {"p": "at(pressure(v), 5, 4)"}})

    explicit = settled({"method": "euler", "dt": 0.2}, rate="laplace(v) - advect(v, v)")
    for time in ({"method": "imex_euler", "dt": 0.5}, {"method": "ars222", "dt": 1.5}):
        implicit = settled(time, rate="-advect(v, v)", implicit="laplace(v)")
        for name in ("v_x", "v_y", "p"):
            assert implicit[name] == pytest.approx(explicit[name], abs=1e-6)


@pytest.mark.parametrize("inflow", ["sin(t)", "piston"])
def test_the_pressure_accelerates_what_a_wall_pushes(stpipe, inflow):
    walls = {"x_lower": f"dirichlet(vec({inflow}, 0))", "x_upper": "neumann(0)", "y": "reflect"}
    report = stpipe.run(
        {
            "grid": {"points": [7, 3]},
            "fields": {"v": FLOW | {"rate": [0, 0], "boundary": walls}, "piston": {"axes": [], "rate": "cos(t)"}},
            "time": {"method": "rk4", "dt": 0.05, "steps": 2},
            "monitors": {"error": "max(abs(pressure(v) - cos(t)*(7 - x)))"},
        }
    )
    assert report["v_x"] == pytest.approx(np.sin(0.1), abs=1e-9)
    assert report["error"] < 1e-9


def test_an_obstacle_from_a_fixed_field_closes_part_of_an_inlet(stpipe):
    walls = {"x_lower": "dirichlet(vec(1, 0))", "x_upper": "neumann(0)", "y": "dirichlet(0)"}
    fields = {
        "v": FLOW | {"solid": "step", "rate": "laplace(v)", "boundary": walls},
        "step": {"initial": "i < 3 && j < 2"},
    }
    report = stpipe.run({"grid": {"points": [9, 5]}, "fields": fields, "time": {"dt": 0.1, "steps": 2}})
    assert report["v_x"].sum(axis=0) == pytest.approx(3, abs=1e-10)
    assert not report["v_x"][:2, :4].any()
    assert not report["v_y"][:3, :3].any()


RING = {"points": [6, 8], "upper": [1, "2*pi"], "periodic": "y", "coordinates": "polar"}


@pytest.mark.parametrize(
    ("grid", "walls"),
    [
        ({"points": [7, 6], "lower": -1, "upper": 1, "map": {"y": "tanh(2*y)"}}, "dirichlet(0)"),
        (RING | {"lower": [0.5, 0]}, "reflect"),
        (RING, "dirichlet(0)"),
        ({"points": [6, 7], "coordinates": "axisymmetric"}, {"x": "dirichlet(0)", "y": "neumann(0)"}),
        ({"points": [6, 7], "upper": [1, "pi"], "coordinates": "spherical"}, "reflect"),
        ({"points": [7, 6]}, {"y": "reflect", "x_lower": "y < 3 ? dirichlet(1) : neumann(0)", "x_upper": "reflect"}),
    ],
)
def test_the_projection_follows_the_metric_and_the_walls(stpipe, grid, walls):
    fields = {"v": FLOW | {"initial": ["random()", "random()"], "boundary": walls, "implicit": "-v + face_grad(x*y)"}}
    pipeline = {"grid": grid, "fields": fields, "time": {"method": "imex_euler", "dt": 0.1, "steps": 1}}
    report = stpipe.run(pipeline | {"monitors": SPREAD | {"size": "rms(v.x)"}})
    assert report["spread"] < 1e-9 < 0.03 < report["size"]


@pytest.mark.parametrize("change", [{}, {"noise": 1}, {"next": "v + vec(random(), random())"}])
def test_whatever_changes_the_field_is_projected(stpipe, change):
    walls = {"x": "reflect", "y_lower": "dirichlet(0)", "y_upper": "neumann(0)"}
    report = stpipe.run(
        {
            "grid": {"points": [9, 8], "order": 4},
            "fields": {"v": FLOW | {"initial": ["random()", "random()"], "boundary": walls} | change},
            "time": {"dt": 1, "steps": 1},
            "monitors": SPREAD | {"size": "rms(v.x)"},
        }
    )
    assert report["spread"] < 1e-10 < 0.1 < report["size"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"solid": "x < t"}, "an obstacle is fixed"),
        ({"solid": "mid_x(v.x) > 1"}, "an obstacle is fixed"),
        ({"solenoidal": False, "solid": "x < 1"}, "solenoidal = true"),
        ({"solenoidal": 1}, "true or false"),
        ({"within": "x < 2"}, "within"),
        ({"rate": "face_grad(pressure(v))"}, "cycle"),
        ({"rate": "face_grad(pressure(2*v))"}, "pressure takes a field"),
        ({"rtol": 2}, "below 1"),
    ],
)
def test_refusals(stpipe, settings, words):
    fields = {"v": FLOW | {"rate": "-v"} | settings}
    assert words in stpipe.error(
        {"grid": {"points": [4, 4], "periodic": True}, "fields": fields, "time": {"dt": 1, "steps": 1}}
    )


def test_a_component_that_begins_as_rounding_costs_no_test_of_growth(stpipe):
    report = stpipe.run(TOP / "bench/workloads/incompressible3d.cfg", "--set=grid.points=[12,12,12]")
    assert report["solves"]["pressure(v)"]["count"] == 1 + 3 * report["steps"]

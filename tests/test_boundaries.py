"""Ghosts, against the boundary table written out in NumPy."""

import numpy as np
import pytest

RULES = [
    "dirichlet(1 + y*t)",
    "neumann(x - y)",
    "robin(2, 0.5, x + y)",
    "clamp",
    "constant(x*y)",
    "reflect",
    "neumann(-u^2)",
]
DEPTH, TIME = 3, 0.25


def ghost(rule, on_vertices, mirror, edge, distance, x, y):
    kind = RULES.index(rule)
    if kind == 0:
        return 2 * (edge if on_vertices else 1 + y * TIME) - mirror
    if kind == 2 and on_vertices:
        return mirror + distance * (x + y - 2 * edge) / 0.5
    if kind == 2:
        return (x + y - mirror * (1 - 0.5 / distance)) / (1 + 0.5 / distance)
    return {1: mirror + distance * (x - y), 3: edge, 4: x * y, 5: mirror, 6: mirror - distance * edge**2}[kind]


def padded(u, rule, on_vertices):
    """Fills x and then y, on the unit square."""
    spacings = [1 / (count - on_vertices) for count in u.shape[::-1]]
    places = [
        (np.arange(-DEPTH, count + DEPTH) + (0 if on_vertices else 0.5)) * h
        for count, h in zip(u.shape[::-1], spacings, strict=True)
    ]
    for axis, along in [(0, places[1][DEPTH:-DEPTH]), (1, places[0])]:
        u, sides = u.T, []
        for wall, inward in [(0, u), (1, u[::-1])]:
            x, y = (along, wall) if axis else (wall, along)
            distances = [(2 * m - 1 + on_vertices) * spacings[axis] for m in range(1, DEPTH + 1)]
            sides.append(
                [ghost(rule, on_vertices, inward[m + on_vertices], inward[0], d, x, y) for m, d in enumerate(distances)]
            )
        u = np.vstack([*sides[0][::-1], u, *sides[1]])
    return u


@pytest.mark.parametrize("location", ["cell", "vertex"])
@pytest.mark.parametrize("rule", RULES)
def test_ghosts_and_corners(stpipe, rule, location):
    offsets = {"a": (-3, -2), "b": (3, 1), "c": (-1, 3), "d": (2, -3)}
    fields = {name: {"initial": f"u[{i}, {j}]"} for name, (i, j) in offsets.items()}
    fields["u"] = {"initial": "random()", "boundary": rule}
    found = stpipe.run(
        {
            "grid": {"points": [6, 5], "upper": 1, "location": location},
            "fields": fields,
            "time": {"start": TIME, "steps": 0},
        }
    )
    expected = padded(found["u"], rule, location == "vertex")
    for name, (i, j) in offsets.items():
        np.testing.assert_allclose(found[name], expected[DEPTH + j :, DEPTH + i :][:5, :6], atol=1e-13)


def test_dirichlet_vertices_hold_their_data(stpipe):
    boundary = {"x": "dirichlet(t)", "y_lower": "robin(2, 0, 6)", "y_upper": "clamp"}
    pipeline = {
        "grid": {"points": [4, 4], "location": "vertex"},
        "fields": {"u": {"rate": 1000, "boundary": boundary}},
        "time": {"dt": 0.25, "end": 0.5},
    }
    np.testing.assert_allclose(stpipe.run(pipeline)["u"], [[3, 3, 3, 3], *[[0.5, 500, 500, 0.5]] * 3])


def test_a_vector_reflects_or_has_a_rule_for_each_component(stpipe):
    fields = {
        "v": {"initial": [1, 2], "boundary": "reflect"},
        "w": {"initial": [1, 2], "boundary": {"x": ["constant(7)", "dirichlet(5)"]}},
        "left": {"initial": "v[-1, 0]"},
        "below": {"initial": "v[0, -1]"},
        "own": {"initial": "w[-1, 0]"},
    }
    found = stpipe.run({"grid": {"points": [3, 3]}, "fields": fields, "time": {"steps": 0}})
    assert [found[f"{name}_{axis}"][0, 0] for name in ("left", "below", "own") for axis in "xy"] == [-1, 2, 1, -2, 7, 8]


def test_a_task_has_ghosts_of_its_own_only_with_a_boundary(stpipe):
    tasks = {"derived": "u^2", "walled": {"value": "u^2", "boundary": "dirichlet(0)"}}
    fields = {
        "u": {"initial": 3, "boundary": "dirichlet(0)"},
        "a": {"initial": "derived[-1]"},
        "b": {"initial": "walled[-1]"},
    }
    found = stpipe.run({"grid": {"points": 3}, "tasks": tasks, "fields": fields, "time": {"steps": 0}})
    assert (found["a"][0], found["b"][0]) == (9, -9)


def test_data_may_use_a_field_that_has_no_boundary(stpipe):
    fields = {"flux": {"initial": "x"}, "u": {"rate": "laplace(u)", "boundary": "neumann(flux)"}}
    found = stpipe.run(
        {
            "grid": {"points": [4, 3]},
            "fields": fields,
            "time": {"dt": 0.1, "end": 1},
            "monitors": {"heat": "integral(u)"},
        }
    )
    assert found["heat"] == pytest.approx(3 * (0.5 + 3.5) + 2 * 8)


def test_staggered_locations(stpipe):
    fields = {
        "p": {"initial": "x + 10*y", "boundary": {"x_lower": "neumann(-1)", "x_upper": "neumann(1)"}},
        "v": {"initial": ["x", "y"], "location": "face"},
        "moved": {"initial": "mid_x(p) - x", "location": ["vertex", "cell"]},
        "back": {"initial": "mid_x(v.x) + forward_x(v.x^2) + mid_x(x)"},
    }
    found = stpipe.run(
        {
            "grid": {"points": [3, 2], "periodic": "y"},
            "fields": fields,
            "time": {"steps": 0},
            "monitors": {"total": "integral(v.x)"},
        }
    )
    assert found["v_x"].tolist() == [[0, 1, 2, 3]] * 2
    assert found["v_y"].tolist() == [[0] * 3, [1] * 3]
    assert found["moved"].tolist() == [[5] * 4, [15] * 4]
    assert found["back"].tolist() == [[2, 6, 10]] * 2
    assert found["total"] == 9


def test_a_field_may_start_from_one_whose_boundary_uses_it(stpipe):
    fields = {
        "u": {"initial": "twice"},
        "v": {"initial": "x", "boundary": "constant(u)"},
        "seen": {"initial": "beyond"},
    }
    tasks = {"twice": "2*v", "beyond": "v[1]"}
    found = stpipe.run({"grid": {"points": 2}, "tasks": tasks, "fields": fields, "time": {"steps": 0}})
    assert list(found["seen"]) == [1.5, 3]

"""Tasks that solve an equation. The ordinary operators, applied to a solution, judge it."""

import json
import re

import numpy as np
import pytest
import scipy.linalg
import test_cases
from conftest import TOP, on_backends
from random_solves import random_solve

CASES = sorted((TOP / "tests" / "solves").glob("*.cfg"))


def steady(points, operator, boundary="dirichlet(0)", grid=None, task=None, **settings):
    return {
        "grid": {"points": points, "upper": 1} | (grid or {}),
        "fields": {"f": {"initial": "random() - 0.3"}},
        "tasks": {"u": {"solve": f"{operator} == f", "boundary": boundary} | (task or {}), "misfit": f"{operator} - f"},
        "monitors": {"error": "rms(abs(misfit))/rms(f)"},
    } | settings


def iterations(report):
    return report["solves"]["u"]["iterations"]


@on_backends("reference", "gpu")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(stpipe, case, backend):
    test_cases.test_case(stpipe, case, backend)


def test_iterations_do_not_grow_with_the_grid(stpipe):
    counts = [iterations(stpipe.run(steady([n, n], "laplace(u)"))) for n in (32, 127, 256)]
    assert max(counts) <= min(1.5 * counts[0], 14)


@pytest.mark.parametrize(
    ("most", "pipeline"),
    [
        (12, steady([13, 16, 11], "laplace(u)", "robin(1, 0.1, 0)", {"periodic": "y"})),
        (15, steady([96, 7], "laplace(u)")),
        (15, steady([30, 31], "laplace(u)", grid={"order": 6})),
        (20, steady([40, 40], "diffuse(hypot(x - 0.4, y - 0.5) < 0.2 ? 1e4 : 1, u)")),
        (20, steady([40, 40], "(hypot(x - 0.4, y - 0.5) < 0.2 ? u : laplace(u))")),
        (40, steady([40, 40], "laplace(u) - upwind_x(300*(y - 0.5), u) - upwind_y(300*(0.5 - x), u)")),
        (200, steady([24, 24], "laplace(u) + 100*u")),
        (50, steady([24, 24], "u - 0.1j*laplace(u)", task={"complex": True})),
        (40, steady([20, 24], "laplace(u)", grid={"coordinates": "polar", "upper": [1, "2*pi"], "periodic": "y"})),
        (30, steady([20, 24], "laplace(u)", grid={"map": {"y": "y + y^2"}})),
        (150, steady([12, 9], "laplace(u)", grid={"storage": "zcurve"})),
        (0, steady([9, 40, 3], "u - d_yy(u) + 50*d_y(u)")),
        (0, steady([41, 3], "u - d_xx(u)", grid={"order": 6, "periodic": "x"})),
        (0, steady([41], "u - 1j*d_xx(u)", task={"complex": True})),
        (0, steady([5, 4], "3*u")),
    ],
    ids=lambda value: value["tasks"]["u"]["solve"][:24] if isinstance(value, dict) else "",
)
def test_equations_hold(stpipe, most, pipeline):
    report = stpipe.run(pipeline)
    assert report["error"] <= (1e-8 if most else 1e-11)
    assert iterations(report) <= most


@pytest.mark.parametrize("operator", ["laplace(u)", "laplace(u) - d_x(u)", "d_xx(u, 4)"])
def test_a_right_side_whose_squares_underflow(stpipe, operator):
    def peak(size):
        settings = {"fields": {"f": {"initial": f"{size}*random()"}}, "monitors": {"peak": "max(-u)"}}
        return stpipe.run(steady([12, 12], operator, **settings))["peak"]

    assert peak(1e-200) == pytest.approx(1e-200 * peak(1), rel=1e-7, abs=0)


def test_a_residual_may_stall_at_rounding(stpipe):
    assert 1e-9 < stpipe.run(steady([40, 40], "laplace(u)", task={"rtol": 0}, precision="single"))["error"] < 1e-4
    assert stpipe.run(steady([40, 40], "laplace(u) - d_x(u)", task={"rtol": 0}))["error"] < 1e-12


@pytest.mark.parametrize("periodic", [False, True])
def test_a_line_that_needs_pivots(stpipe, periodic):
    pipeline = steady([12], "u[1] + 2*u[-1] + (i > 3)*u/7", "constant(0)", {"periodic": periodic})
    pipeline["fields"]["v"] = {"initial": "u"}
    report = stpipe.run(pipeline)
    matrix = np.diag((np.arange(12) > 3) / 7) + np.eye(12, k=1) + 2 * np.eye(12, k=-1)
    matrix += periodic * (np.eye(12, k=-11) + 2 * np.eye(12, k=11))
    np.testing.assert_allclose(report["v"], scipy.linalg.solve(matrix, report["f"]), rtol=1e-11)


@pytest.mark.parametrize(
    ("operator", "regions"),
    [
        ("diffuse(abs(x - 0.5) < 0.1 ? 0 : 1, u)", ["x < 0.4", "x > 0.6"]),
        ("diffuse(hypot(x - 0.5, y - 0.5) < 0.2 ? 0 : 1, u)", ["hypot(x - 0.5, y - 0.5) >= 0.2"]),
        ("diffuse_x(abs(x - 0.5) < 0.1 ? 0 : 1, u)", ["x < 0.4 && j == 2", "x > 0.6 && j == 5"]),
        ("laplace(u) - upwind_x(5*y, u)", ["1"]),
    ],
)
def test_each_free_constant_is_settled(stpipe, operator, regions):
    pipeline = steady([20, 14], operator, "neumann(0)", task={"rtol": 1e-11})
    for n, region in enumerate(regions):
        pipeline["monitors"] |= {
            f"total{n}": f"integral(({region})*u)",
            f"spread{n}": f"max({region} ? misfit : -1e9) - min({region} ? misfit : 1e9)",
        }
    run = stpipe.command("run", stpipe.path(pipeline), "--json", "--backend", "reference")
    monitors = json.loads(run.stdout)["monitors"]
    assert monitors.pop("error") > 0.1
    assert max(map(abs, monitors.values())) < 1e-9
    assert run.stderr.count("a constant was taken") == 1


def test_a_constant_right_side_leaves_nothing(stpipe):
    pipeline = steady([9, 7], "laplace(u)", "neumann(0)", fields={"f": {"initial": 0.3}})
    assert stpipe.run(pipeline | {"monitors": {"size": "max(abs(u))"}})["size"] == 0


def test_arrays_and_vectors_are_solved_together(stpipe):
    pipeline = {
        "grid": {"points": [12, 10], "upper": 1},
        "indices": {"n": 2},
        "tasks": {
            "p": {"over": "n", "solve": "laplace(p{n}) - p{n} + p{1 - n}/(n + 2) == x + n", "boundary": "neumann(0)"},
            "v": {
                "location": "face",
                "solve": "laplace(v) + face_grad(spread) == vec(1, x)",
                "boundary": "dirichlet(0)",
            },
            "spread": {"value": "div(v)", "boundary": "neumann(0)"},
            "force": "laplace(v) + face_grad(spread)",
        },
        "monitors": {
            "first": "rms(laplace(p{0}) - p{0} + p{1}/2 - x)",
            "second": "rms(laplace(p{1}) - p{1} + p{0}/3 - x - 1)",
            "third": "rms(i == 0 || i == nx ? 0 : force.x - 1)",
        },
    }
    assert max(stpipe.run(pipeline)["monitors"].values()) < 1e-7


def test_a_solution_is_that_of_each_stage(stpipe):
    """A sine decays at the rate that the inverse Laplacian gives it."""
    pipeline = {
        "grid": {"points": [16, 8], "upper": "2*pi", "periodic": True},
        "tasks": {"u": {"solve": "laplace(u) == f", "rtol": 1e-12}},
        "fields": {"f": {"initial": "sin(x)", "rate": "u"}},
        "time": {"method": "dopri5", "rtol": 1e-9, "end": 0.5},
        "monitors": {"size": "sqrt(2)*rms(f)"},
    }
    assert stpipe.run(pipeline)["size"] == pytest.approx(np.exp(-0.5 * (np.pi / 16 / np.sin(np.pi / 16)) ** 2), 1e-8)


@pytest.mark.parametrize(
    ("task", "status", "words"),
    [
        ({"solve": "laplace(u) + 2*u*u == f"}, 2, r"not linear in 'u'.*\n.*\n {20}\^"),
        ({"solve": "laplace(u) == f", "boundary": "neumann(u^2)"}, 2, "not linear"),
        ({"solve": "laplace(u) + mean(u) == f"}, 2, "not reduced"),
        ({"solve": "laplace(u) - f"}, 2, "two sides"),
        ({"solve": "f == 1"}, 2, "does not use 'u'"),
        ({"solve": "laplace(u) == 1j"}, 2, "complex = true"),
        ({"boundary": {"x": "clamp"}}, 2, "no boundary rule"),
        ({"value": "f"}, 2, "either"),
        ({"rtol": 2}, 2, "below 1"),
        ({"solve": "laplace(u) == 1/(i - 3)"}, 3, "not finite"),
        ({"solve": "d_xx(u) == 1/(i - 3)"}, 3, "not finite"),
        ({"solve": "u[1, 0] + u[-1, 0] == f", "boundary": "constant(0)"}, 3, "no solution.*residual"),
    ],
)
def test_failures(stpipe, task, status, words):
    assert re.search(words, stpipe.error(steady([9, 7], "laplace(u)", task=task), status=status))


def test_the_plan_shows_the_levels(stpipe):
    said = stpipe.command("plan", stpipe.path(steady([40, 33], "laplace(u)")), "--backend", "cpu").stdout
    assert re.findall(r"level \d +(.*)", said) == ["40 x 33", "20 x 17", "10 x 9", "5 x 5", "3 x 3"]


def outcome(report):
    return report["solves"], report["f"].tobytes()


@pytest.mark.parametrize(
    ("backend", "seed", "options"),
    [
        ("cpu", 12, ["--blocks", 2]),
        ("cpu", 15, []),
        ("cpu", 18, []),
        ("emulator", 36, ["--blocks", 2]),
        ("emulator", 39, ["--blocks", 2]),
        *((gpu, seed, []) for gpu in ("cuda", "hip", "opencl on a GPU") for seed in range(24)),
    ],
    indirect=["backend"],
)
def test_same_bytes(stpipe, backend, seed, options):
    pipeline = random_solve(seed)
    assert outcome(stpipe.run(pipeline, *options, backend=backend)) == outcome(stpipe.run(pipeline))


def test_same_bytes_on_ranks(stpipe, mpirun):
    """The second level is cut and the others are copied. Both axes are solved along, so the ranks cut one."""
    pipeline = steady([161, 157], "laplace(u)", grid={"periodic": True})
    pipeline["tasks"] |= {name: {"solve": f"{name} - d_{2 * axis}({name}) == f"} for name, axis in ("ax", "by")}
    pipeline["fields"]["f"]["next"] = "u + a + b"
    pipeline |= {"time": {"steps": 1}, "monitors": {}}
    expected = outcome(stpipe.run(pipeline))
    report = json.loads(mpirun(3, pipeline, "--json", "--save", "saved").stdout)
    assert outcome(report | {"f": np.load(stpipe.folder / "saved" / "f.npy")}) == expected


def test_a_restart_changes_nothing(stpipe):
    pipeline = random_solve(18) | {"checkpoint": {"file": "state.h5"}}
    stpipe.run(pipeline, "--set", "time.steps=1")
    resumed = stpipe.run(pipeline, "--restart", "state.h5")
    assert resumed["f"].tobytes() == stpipe.run(random_solve(18))["f"].tobytes()


@pytest.mark.parametrize("seed", range(40, 70))
def test_random_equations_converge(stpipe, seed):
    assert np.isfinite(stpipe.run(random_solve(seed))["f"]).all()


def test_a_steady_problem_is_a_task_and_an_output(stpipe):
    pipeline = {
        "grid": {"points": [9], "upper": 1, "location": "vertex"},
        "tasks": {"u": {"solve": "d_xx(u) == 2", "boundary": "dirichlet(x)"}},
        "output": {"file": "line.npy", "fields": "u"},
    }
    assert stpipe.json("run", pipeline, backend="reference")["steps"] == 0
    np.testing.assert_allclose(np.load(next(stpipe.folder.glob("line*.npy"))), np.linspace(0, 1, 9) ** 2, atol=1e-14)

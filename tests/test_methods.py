"""Time stepping, against mathematics, SciPy and SUNDIALS."""

import ctypes
import ctypes.util
import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

ORDERS = {
    "euler": 1, "heun": 2, "midpoint": 2, "ssprk3": 3, "rk4": 4, "rk38": 4, "williamson3": 3, "carpenter_kennedy4": 4,
    "heun_euler": 2, "bs32": 3, "dopri5": 5, "cash_karp": 5, "verner65": 6, "rkl2": 2, "rkc2": 2,
    "imex_euler": 1, "ars222": 2, "ars443": 3, "ark324": 3,
}  # fmt: skip
RALSTON = {"a": [[], ["1/2"], [0, "3/4"]], "b": ["2/9", "1/3", "4/9"]}


def driven_rod(method, steps, location):
    """Linear in x, so the grid adds no error; its forcing and both walls' data depend on time."""
    walls = {"x_lower": "dirichlet(sin(2*t))", "x_upper": "robin(1, 1, sin(2*t) + 2*cos(t))"}
    rate = "0.02*laplace(u) + 2*cos(2*t) - x*sin(t) + (exact^2 - u^2)/2"
    stages = {"stages": 4} if method in ("rkl2", "rkc2") else {}
    return {
        "grid": {"points": 4, "upper": 1, "location": location},
        "tasks": {"exact": "sin(2*t) + x*cos(t)"},
        "fields": {"u": {"initial": "exact", "rate": rate, "boundary": walls}},
        "time": {"method": method, "dt": f"1/{steps}", "end": 1} | stages,
        "monitors": {"error": "max(abs(u - exact))"},
    }


@pytest.mark.parametrize("location", ["cell", "vertex"])
@pytest.mark.parametrize(("method", "order"), [*ORDERS.items(), (RALSTON, 3)], ids=[*ORDERS, "ralston"])
def test_order_of_convergence(stpipe, method, order, location):
    steps = 16 if order > 4 else 48
    coarse, fine = (stpipe.run(driven_rod(method, count, location))["error"] for count in (steps, 2 * steps))
    assert order - 0.2 < np.log2(coarse / fine) < order + 0.5
    assert stpipe.json("check", driven_rod(method, steps, location))["order"] == order


def test_methods_lists_them_all(stpipe):
    listed = json.loads(stpipe.command("methods", "--json").stdout)
    assert {name: method["order"] for name, method in listed.items()} == ORDERS
    assert all(name in stpipe.command("methods").stdout for name in ORDERS)


class ButcherTable(ctypes.Structure):
    vector = ctypes.POINTER(ctypes.c_double)
    _fields_ = (
        *((name, ctypes.c_int) for name in ("q", "p", "stages")),
        ("A", ctypes.POINTER(vector)),
        ("c", vector),
        ("b", vector),
        ("d", vector),
    )


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("heun_euler", "HEUN_EULER_2_1_2"),
        ("bs32", "BOGACKI_SHAMPINE_4_2_3"),
        ("dopri5", "DORMAND_PRINCE_7_4_5"),
        ("cash_karp", "CASH_KARP_6_4_5"),
        ("verner65", "VERNER_8_5_6"),
    ],
)
def test_tableau_agrees_with_sundials(stpipe, method, name):
    library = ctypes.util.find_library("sundials_arkode")
    if not library:
        pytest.skip("SUNDIALS is not installed")
    load = ctypes.CDLL(library).ARKodeButcherTable_LoadERKByName
    load.restype = ctypes.POINTER(ButcherTable)
    theirs = load(f"ARKODE_{name}".encode()).contents
    ours, stages = json.loads(stpipe.command("methods", "--json").stdout)[method], theirs.stages
    assert (ours["order"], ours["embedded_order"]) == (theirs.q, theirs.p)
    assert ours["a"] == pytest.approx([theirs.A[i][j] for i in range(stages) for j in range(stages)], abs=1e-15)
    for key, numbers in [("b", theirs.b), ("b_embedded", theirs.d), ("c", theirs.c)]:
        assert ours[key] == pytest.approx(numbers[:stages], abs=2e-15)


PROBLEMS = {
    "van der Pol": (["b", "3*(1 - a^2)*b - a"], [2, 0], 15, lambda t, y: [y[1], 3 * (1 - y[0] ** 2) * y[1] - y[0]]),
    "Lorenz": (
        ["10*(b - a)", "a*(28 - c) - b", "a*b - 8/3*c"],
        [1, 1, 1],
        3,
        lambda t, y: [10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]],
    ),
    "forced decay": (["-20*(a - cos(t^2))"], [0], 5, lambda t, y: -20 * (y - np.cos(t**2))),
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("method", "twin"), [("dopri5", "RK45"), ("bs32", "RK23")])
def test_step_counts_are_near_scipys(stpipe, problem, method, twin):
    rates, start, end, function = PROBLEMS[problem]
    fields = {name: {"initial": value, "rate": rate} for name, value, rate in zip("abc", start, rates, strict=False)}
    ours = stpipe.run(
        {"fields": fields, "time": {"method": method, "rtol": 1e-6, "atol": 1e-8, "end": end}}, backend="cpu"
    )
    theirs = solve_ivp(function, (0, end), start, method=twin, rtol=1e-6, atol=1e-8)
    assert ours["steps"] == pytest.approx(len(theirs.t) - 1, rel=0.2)
    assert [float(ours[name]) for name in fields] == pytest.approx(theirs.y[:, -1], abs=1e-3)


@pytest.mark.parametrize(("method", "stages"), [("rkl2", 20), ("rkc2", 18)])
def test_spectral_radius_gives_the_fewest_stable_stages(stpipe, method, stages):
    pipeline = {
        "grid": {"points": 200},
        "fields": {"u": {"initial": 1, "rate": "-x*u"}},
        "monitors": {"size": "max(abs(u))"},
    }
    time = {"method": method, "dt": 1, "steps": 5}
    assert stpipe.json("check", pipeline | {"time": time | {"spectral_radius": 200}})["stages"] == stages
    assert stpipe.run(pipeline | {"time": time | {"stages": stages}})["size"] < 1
    assert "unstable" in stpipe.error(pipeline | {"time": time | {"stages": stages - 1}}, status=3)


@pytest.mark.parametrize(
    ("field", "method", "legal"),
    [
        ({}, "bs32", True),
        ({}, "dopri5", True),
        ({}, "heun_euler", False),
        ({}, "verner65", False),
        ({"next": "u/2"}, "bs32", False),
        ({"rate": "dt*u^2 + laplace(u)"}, "bs32", False),
    ],
)
def test_last_stage_is_reused_only_where_that_is_legal(stpipe, field, method, legal):
    pipeline = {
        "grid": {"points": [2048, 2048]},
        "fields": {"u": {"rate": "laplace(u) - t*u^2", "boundary": "dirichlet(sin(t))"} | field},
        "time": {"method": method, "rtol": 1e-3, "dt": 1, "end": 1},
    }
    (stpipe.folder / "plan.json").write_text(
        '{"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": true, "groups": []}'
    )
    assert (
        "not the next step's first" not in stpipe.error(pipeline, "--plan", "plan.json", name="plan", backend="cpu")
    ) == legal


def test_step_from_the_state(stpipe):
    report = stpipe.run(
        {"fields": {"u": {"initial": 1, "rate": "u"}}, "time": {"method": "euler", "dt": "0.5/max(u)", "steps": 3}}
    )
    assert report["u"] == pytest.approx(2.5)
    assert report["time"] == pytest.approx(0.5 + 0.5 / 1.5 + 0.25)


def test_time_comes_from_the_step_count(stpipe):
    assert stpipe.run({"fields": {"u": {"rate": 1}}, "time": {"dt": 0.1, "steps": 1000}})["time"] == 100


def test_next_follows_the_rates_and_sees_the_start_time(stpipe):
    fields = {"u": {"rate": 1, "next": "2*u"}, "seen": {"next": "u"}, "when": {"next": "t"}}
    report = stpipe.run({"fields": fields, "time": {"start": 5, "dt": 1, "steps": 2, "method": "euler"}})
    assert (report["u"], report["seen"], report["when"]) == (6, 3, 6)


def test_without_a_rate_no_step_is_shortened(stpipe):
    report = stpipe.run({"fields": {"u": {"next": "u + dt"}}, "time": {"dt": 0.4, "end": 1}})
    assert (report["steps"], report["time"]) == (3, pytest.approx(1.2))


@pytest.mark.parametrize(
    ("rate", "time"),
    [
        ("u^2", {"method": "dopri5", "rtol": 1e-6}),
        ("u^2", {"dt": "0.1/max(u)"}),
        ("sqrt(1 - t)", {"method": "bs32", "rtol": 1e-6}),
    ],
)
def test_a_collapsing_step_ends_the_run(stpipe, rate, time):
    message = stpipe.error({"fields": {"u": {"initial": 1, "rate": rate}}, "time": time | {"end": 2}}, status=3)
    assert "collapsed" in message
    assert float(message.split("t = ")[1].split()[0]) == pytest.approx(1, abs=1e-3)


def test_a_blow_up_ends_a_long_run_promptly(stpipe):
    pipeline = {
        "grid": {"points": 64},
        "fields": {"calm": {"rate": 0}, "wild": {"initial": 1, "rate": "wild^2"}},
        "time": {"dt": 0.1, "steps": "1e15"},
    }
    assert "'wild'" in stpipe.error(pipeline, status=3, backend="cpu")

"""Implicit parts, against mathematics, SciPy and SUNDIALS."""

import ctypes
import ctypes.util
import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from test_methods import ButcherTable

ORDERS = {"imex_euler": 1, "ars222": 2, "ars443": 3, "ark324": 3}


def test_ark324_agrees_with_sundials(stpipe):
    library = ctypes.util.find_library("sundials_arkode")
    if not library:
        pytest.skip("SUNDIALS is not installed")
    ours = json.loads(stpipe.command("methods", "--json").stdout)["ark324"]
    for kind, matrix in [("ERK", "a"), ("DIRK", "a_implicit")]:
        load = getattr(ctypes.CDLL(library), f"ARKodeButcherTable_Load{kind}ByName")
        load.restype = ctypes.POINTER(ButcherTable)
        theirs = load(f"ARKODE_ARK324L2SA_{kind}_4_2_3".encode()).contents
        assert ours[matrix] == pytest.approx([theirs.A[i][j] for i in range(4) for j in range(4)], abs=1e-15)
        assert ours["b"] + ours["b_embedded"] == pytest.approx(theirs.b[:4] + theirs.d[:4], abs=1e-15)
        assert (ours["order"], ours["embedded_order"]) == (theirs.q, theirs.p)


@pytest.mark.parametrize(("method", "order"), ORDERS.items())
def test_order_with_a_linear_system_at_each_point(stpipe, method, order):
    """A complex field turns and decays, and feeds two members that trade with each other."""
    fields = {
        "z": {"complex": True, "initial": 1, "rate": "0.5j*z", "implicit": "(2j - 1)*z"},
        "f": {"over": "q", "initial": "q", "rate": "im(z)", "implicit": "(1 + q)*(f{1 - q} - f{q}) + re(z)"},
    }
    exact = expm(np.array([[-1, -2.5, 0, 0], [2.5, -1, 0, 0], [1, 1, -1, 1], [1, 1, 2, -2]])) @ [1, 0, 0, 1]

    def error(steps):
        time = {"method": method, "dt": 1 / steps, "end": 1}
        report = stpipe.run({"indices": {"q": 2}, "fields": fields, "time": time})
        return np.abs([report[name] for name in ("z_re", "z_im", "f_0", "f_1")] - exact).max()

    assert order - 0.2 < np.log2(error(40) / error(80)) < order + 0.3


@pytest.mark.parametrize(("method", "order"), ORDERS.items())
def test_order_with_a_stencil_and_with_newtons_method(stpipe, method, order):
    """Both fields are linear in x, so the grid adds no error. The walls' data move."""
    walls = {"x_lower": "dirichlet(sin(2*t))", "x_upper": "robin(1, 1, sin(2*t) + 2*cos(t))"}
    forced = "2*cos(2*t) - x*sin(t)"
    fields = {
        "u": {"initial": "exact", "rate": f"{forced} + w - u", "implicit": "0.02*laplace(u)", "boundary": walls},
        "w": {"initial": "exact", "rate": forced, "implicit": "(u^3 - w^3)/4", "rtol": 1e-12},
    }
    pipeline = {
        "grid": {"points": 4, "upper": 1},
        "tasks": {"exact": "sin(2*t) + x*cos(t)"},
        "fields": fields,
        "monitors": {"error": "max(abs(u - exact) + abs(w - exact))"},
    }
    coarse, fine = (stpipe.run(pipeline | {"time": {"method": method, "dt": 1 / n, "end": 1}}) for n in (40, 80))
    assert order - 0.2 < np.log2(coarse["error"] / fine["error"]) < order + 0.3


FUNCTIONS = "abs sqrt cbrt exp log log10 sin tan asin atan sinh cosh tanh erf curve"
RISING = [
    *(f"{name}(u)" for name in FUNCTIONS.split()),
    *["-cos(u)", "-acos(u)", "-erfc(u)", "u^1.3", "3^u", "hypot(u, 1)", "atan2(u, 2)", "-atan2(2, u)", "mod(u, 2)"],
    *["-1/u", "u*u/3", "min(u, 2)", "max(-1, u)", "u > 0 ? u : 7"],
]


def test_each_function_has_its_derivative(stpipe):
    """Four iterations reach the stiff balance at 0.5 to ten digits only if the Jacobian is right."""
    functions = {f"f{n}": f"(u) -> {formula}" for n, formula in enumerate(RISING)}
    fields = {f"u{n}": {"initial": 0.501, "implicit": f"1e12*(f{n}(0.5) - f{n}(u{n}))"} for n in range(len(RISING))}
    functions["curve"] = {"at": [0, 0.3, 1], "values": [0, 1, 3]}
    time = {"method": "imex_euler", "dt": 1, "steps": 1}
    report = stpipe.run({"functions": functions, "fields": fields, "time": time})
    assert [report[name] for name in fields] == pytest.approx([0.5] * len(fields), abs=1e-13)
    assert max(solve["most_iterations"] for solve in report["loops"].values()) == 2


def test_a_long_step_takes_as_many_iterations_as_it_needs(stpipe):
    fields = {"u": {"initial": "i", "implicit": "1 - 1e12*u^3 - sqrt(u)"}}
    u = stpipe.run({"grid": {"points": 3}, "fields": fields, "time": {"method": "imex_euler", "dt": 1, "steps": 1}})[
        "u"
    ]
    assert u + 1e12 * u**3 + np.sqrt(u) == pytest.approx([1, 2, 3], rel=1e-12)


def test_a_stage_with_no_solution_ends_the_run(stpipe):
    pipeline = {
        "fields": {"u": {"initial": 1, "implicit": "u^2"}},
        "time": {"method": "imex_euler", "dt": 0.9, "steps": 1},
    }
    assert "Newton's method does not converge for the implicit part of 'u'" in stpipe.error(pipeline, status=3)


def test_a_complex_stencil_keeps_its_mode(stpipe):
    field = {"complex": True, "initial": "exp(2j*pi*x/8)*cos(pi*y/3)", "implicit": "1j*laplace(psi)", "rtol": 1e-12}
    pipeline = {"grid": {"points": [8, 6], "periodic": True}, "fields": {"psi": field}}
    start, end = (stpipe.run(pipeline | {"time": {"method": "imex_euler", "dt": 2, "steps": n}}) for n in (0, 1))
    factor = 1 + 2j * (4 * np.sin(np.pi / 8) ** 2 + 1)
    assert (end["psi_re"] + 1j * end["psi_im"]) * factor == pytest.approx(
        start["psi_re"] + 1j * start["psi_im"], abs=1e-10
    )


def test_a_decay_of_any_stiffness_keeps_its_digits(stpipe):
    pipeline = {
        "fields": {"u": {"initial": 1, "implicit": "-1e30*u"}},
        "time": {"method": "imex_euler", "dt": 1, "steps": 2},
    }
    assert stpipe.run(pipeline)["u"] == pytest.approx(1e-60, rel=1e-14, abs=0)


def test_a_linear_system_whose_first_pivot_vanishes(stpipe):
    jacobian = np.array([[10, -7, 0], [30, -20, 1], [0, 2, -5]])
    fields = {
        name: {"initial": 1, "implicit": f"{a}*a + {b}*b + {c}*c"}
        for name, (a, b, c) in zip("abc", jacobian, strict=True)
    }
    report = stpipe.run({"fields": fields, "time": {"method": "imex_euler", "dt": 0.1, "steps": 1}})
    assert [report[name] for name in fields] == pytest.approx(np.linalg.solve(np.eye(3) - jacobian / 10, [1, 1, 1]))


def test_van_der_pol_takes_few_steps(stpipe):
    fields = {"a": {"initial": 2, "implicit": "b"}, "b": {"implicit": "1000*(1 - a^2)*b - a"}}
    ours = stpipe.run({"fields": fields, "time": {"rtol": 1e-6, "atol": 1e-6, "end": 1000}})
    theirs = solve_ivp(
        lambda t, y: [y[1], 1000 * (1 - y[0] ** 2) * y[1] - y[0]], (0, 1000), [2, 0], "LSODA", rtol=1e-10, atol=1e-10
    )
    assert ours["a"] == pytest.approx(theirs.y[0, -1], abs=1e-4)
    assert ours["steps"] < 1000


@pytest.mark.parametrize("time", [{"rtol": 1e-8}, {"dt": "0.0005 + t/50"}])
def test_fields_of_fewer_axes_and_of_a_part_of_the_grid(stpipe, time):
    fields = {
        "pool": {"axes": [], "initial": 1, "implicit": "-50*pool^2"},
        "u": {"within": "i < 3", "initial": 1, "implicit": "-100*pool*u^2"},
    }
    report = stpipe.run({"grid": {"points": 8}, "fields": fields, "time": time | {"end": 1}})
    assert report["pool"] == pytest.approx(1 / 51, rel=1e-5)
    assert report["u"] == pytest.approx([1 / (1 + 2 * np.log(51))] * 3 + [0] * 5, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "time", "words"),
    [
        ({"implicit": "-u"}, {"method": "ars222", "rtol": 1e-3}, "ark324"),
        ({"implicit": "-u"}, {"method": "rkc2", "stages": 3}, "explicit"),
        ({"implicit": "laplace(u) - w"}, {}, "cannot use 'w'"),
        ({"implicit": "laplace(u) - u^2"}, {}, "not linear in 'u'"),
        ({"rate": "-u", "rtol": 1e-3}, {}, "time.rtol"),
        ({"implicit": "laplace(u)", "boundary": "neumann(w)"}, {}, "cannot use 'w'"),
    ],
)
def test_refusals(stpipe, settings, time, words):
    fields = {"u": {"boundary": "dirichlet(0)"} | settings, "w": {"implicit": "-w"}}
    assert words in stpipe.error({"grid": {"points": 8}, "fields": fields, "time": {"dt": 1, "steps": 1} | time})

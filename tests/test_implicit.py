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


def test_a_decay_of_any_stiffness_keeps_its_digits(stpipe):
    pipeline = {"fields": {"u": {"initial": 1, "implicit": "-1e30*u"}}, "time": {"method": "imex_euler", "dt": 1, "steps": 2}}
    assert stpipe.run(pipeline)["u"] == pytest.approx(1e-60, rel=1e-14, abs=0)


def test_van_der_pol_takes_few_steps(stpipe):
    fields = {"a": {"initial": 2, "implicit": "b"}, "b": {"implicit": "1000*(1 - a^2)*b - a"}}
    ours = stpipe.run({"fields": fields, "time": {"rtol": 1e-6, "atol": 1e-6, "end": 1000}})
    theirs = solve_ivp(
        lambda t, y: [y[1], 1000 * (1 - y[0] ** 2) * y[1] - y[0]], (0, 1000), [2, 0], "LSODA", rtol=1e-10, atol=1e-10
    )
    assert ours["a"] == pytest.approx(theirs.y[0, -1], abs=1e-4)
    assert ours["steps"] < 1000


def test_fields_of_fewer_axes_and_of_a_part_of_the_grid(stpipe):
    fields = {
        "pool": {"axes": [], "initial": 1, "implicit": "-50*pool^2"},
        "u": {"within": "i < 3", "initial": 1, "implicit": "-100*pool*u^2"},
    }
    report = stpipe.run({"grid": {"points": 8}, "fields": fields, "time": {"rtol": 1e-8, "end": 1}})
    assert report["pool"] == pytest.approx(1 / 51, rel=1e-5)
    assert report["u"] == pytest.approx([1 / (1 + 2 * np.log(51))] * 3 + [0] * 5, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "time", "words"),
    [
        ({"implicit": "-u"}, {"method": "ars222", "rtol": 1e-3}, "ark324"),
        ({"implicit": "-u"}, {"method": "rkc2", "stages": 3}, "explicit"),
        ({"implicit": "laplace(u) - w"}, {}, "cannot use 'w'"),
        ({"implicit": "laplace(u)", "boundary": "neumann(w)"}, {}, "cannot use 'w'"),
    ],
)
def test_refusals(stpipe, settings, time, words):
    fields = {"u": {"boundary": "dirichlet(0)"} | settings, "w": {"implicit": "-w"}}
    assert words in stpipe.error({"grid": {"points": 8}, "fields": fields, "time": {"dt": 1, "steps": 1} | time})

"""Operators, reductions and random values in the reference interpreter, against mathematics."""

import math
from fractions import Fraction

import numpy as np
import pytest
from conftest import evaluate, on_backends
from scipy import ndimage, special, stats


def observed_order(stpipe, difference, order, points=12):
    errors = []
    for count in (points, 2 * points):
        axes = 3 if "z" in difference or "v" in difference.replace("div", "").replace("vec", "") else 2
        grid = {"points": [count, count + count // 2, count][:axes], "upper": "2*pi", "periodic": True, "order": order}
        fields = {"f": "sin(x + y + 0.3)"} | ({"v": ["sin(x + y)", "cos(y + z)", "sin(z - x)"]} if axes == 3 else {})
        errors.append(evaluate(stpipe, grid, fields, {"error": f"rms(norm({difference}))"})["error"])
    return np.log2(errors[0] / errors[1])


CENTRAL = [
    "d_x(f) - cos(x + y + 0.3)",
    "d_yy(f) + f",
    "d_xy(f) + f",
    "d_xz(v.z) - v.z",
    "d_yz(v.y) + v.y",
    "laplace(f) + 2*f",
    "mid_x(f) - sin(x + dx/2 + y + 0.3)",
    "forward_y(f) - cos(x + y + dy/2 + 0.3)",
    "backward_x(f) - cos(x - dx/2 + y + 0.3)",
    "diffuse(2 + cos(x), f) + 2*(2 + cos(x))*f + sin(x)*cos(x + y + 0.3)",
    "grad(f) - vec(1, 1)*cos(x + y + 0.3)",
    "div(v) - cos(x + y) + sin(y + z) - cos(z - x)",
    "curl(v) - vec(sin(y + z), cos(z - x), -cos(x + y))",
    "graddiv(v) - vec(-v.x + v.z, -v.x - v.y, -v.y - v.z)",
    "laplace(v) + 2*v",
]


@pytest.mark.parametrize("order", [2, 4, 6])
@pytest.mark.parametrize("difference", CENTRAL)
def test_order_of_central_operators(stpipe, difference, order):
    assert observed_order(stpipe, difference, order) == pytest.approx(order, abs=0.3)


@pytest.mark.parametrize(
    ("difference", "order"),
    [
        *((f"upwind_x(cos(y), f, {order}) - cos(y)*cos(x + y + 0.3)", order) for order in (1, 3, 5)),
        *((f"(weno_{side}_x(f) - weno_{side}_x(f)[-1, 0])/dx - cos(x + y + 0.3)", 5) for side in ("left", "right")),
        ("d_x(f, 8) - cos(x + y + 0.3)", 8),
    ],
)
def test_order_of_other_operators(stpipe, difference, order):
    assert observed_order(stpipe, difference, 2, points=24) == pytest.approx(order, abs=0.3)


def exact_weights(offsets, derivative):
    """Differentiates Lagrange's polynomials, in fractions."""
    weights = []
    for own in offsets:
        polynomial = [Fraction(1)]
        for other in (other for other in offsets if other != own):
            polynomial = [
                (high - other * low) / (own - other)
                for high, low in zip([0, *polynomial], [*polynomial, 0], strict=True)
            ]
        weights.append(float(polynomial[derivative] * math.factorial(derivative)))
    return weights


@pytest.mark.parametrize("order", range(2, 17, 2))
def test_weights_are_correctly_rounded(stpipe, order):
    operators = {"first": "d_x(spike)", "second": "d_xx(spike)", "middle": "mid_x(spike)", "slope": "forward_x(spike)"}
    found = evaluate(stpipe, {"points": 21, "periodic": True, "order": order}, {"spike": "i == 10"} | operators)
    radius = order // 2
    whole, halves = (
        [Fraction(m) for m in range(-radius, radius + 1)],
        [m - Fraction(1, 2) for m in range(1 - radius, radius + 1)],
    )
    for name, offsets, derivative in [
        ("first", whole, 1),
        ("second", whole, 2),
        ("middle", halves, 0),
        ("slope", halves, 1),
    ]:
        assert list(found[name][10 - radius :][: len(offsets)][::-1]) == exact_weights(offsets, derivative)


def test_upwind_leans_against_the_flow(stpipe):
    found = evaluate(
        stpipe, {"points": 4, "periodic": True}, {"f": "i^2", "right": "upwind_x(2, f)", "left": "upwind_x(-2, f)"}
    )
    assert (found["right"][2], found["left"][2]) == (2 * (4 - 1), -2 * (9 - 4))


def weno(f, side, epsilon=None):
    a, b, c, d, e = (np.roll(f.astype(float), -m) for m in (range(-2, 3) if side == "left" else range(3, -2, -1)))
    candidates = np.array([2 * a - 7 * b + 11 * c, -b + 5 * c + 2 * d, 2 * c + 5 * d - e]) / 6
    bends = np.array([a - 2 * b + c, b - 2 * c + d, c - 2 * d + e])
    slopes = np.array([a - 4 * b + 3 * c, b - d, 3 * c - 4 * d + e])
    size = 1 if epsilon else np.abs(np.diff([a, b, c, d, e], axis=0)).sum(0) + 1e-300
    beta = 13 / 12 * (bends / size) ** 2 + (slopes / size) ** 2 / 4
    weights = (epsilon + beta) ** -2 if epsilon else 1 + ((beta[0] - beta[2]) / (beta + 1e-12)) ** 2
    weights *= [[0.1], [0.6], [0.3]]
    return (weights * candidates).sum(0) / weights.sum(0)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_weno_with_an_epsilon_is_jiang_and_shus(stpipe, precision):
    fields = {"f": "1e5*(random() + (i > 20))", "left": "weno_left_x(f, 1e-6)", "right": "weno_right_x(f, 1e9)"}
    found = evaluate(stpipe, {"points": 40, "periodic": True}, fields, precision=precision)
    for side, epsilon in [("left", 1e-6), ("right", 1e9)]:
        rounding = 2e6 * np.finfo(found[side].dtype).eps
        np.testing.assert_allclose(found[side], weno(found["f"], side, epsilon), atol=rounding)


@pytest.mark.parametrize(
    ("precision", "unit"), [("double", 1), ("double", 1e-200), ("double", 1e200), ("single", 1e-25), ("single", 1e36)]
)
def test_weno_z_in_any_units(stpipe, precision, unit):
    """The data are rough, then flat with a step and a spike, then smooth."""
    data = f"{unit}*(i < 200 ? random() : i < 230 ? (i > 210) + (i == 220) : sin(i/9))"
    fields = {"f": data, "left": "weno_left_x(f)", "right": "weno_right_x(f)"}
    found = evaluate(stpipe, {"points": 300, "periodic": True}, fields, precision=precision)
    for side in ("left", "right"):
        rounding = 20 * unit * np.finfo(found[side].dtype).eps
        np.testing.assert_allclose(found[side], weno(found["f"], side), rtol=0, atol=rounding)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("weno_left_x(x, 0)", "epsilon lies between"),
        ("weno_left_x(x, 1e-40)", "1e-18"),
        ("weno_left_x(x, x)", "constant"),
        ("i != 1 != 2", "&&"),
    ],
)
def test_refused_forms(stpipe, expression, words):
    pipeline = {"grid": {"points": 9}, "fields": {"u": {"initial": expression}}, "time": {"steps": 0}}
    assert words in stpipe.error(pipeline | {"precision": "single"})


def test_chained_comparisons(stpipe):
    i = np.arange(4000)
    expected = {
        "2 < i <= 5": (i > 2) & (i <= 5),
        "9 > i >= 2*2 > 3": (i < 9) & (i >= 4),
        "i == 3 == 6/2": i == 3,
        "(2 < i) < 1": i <= 2,
        "i < 3 == i < 5": (i < 3) == (i < 5),
        "1 < i < 4 || 6 < i < 8": np.isin(i, [2, 3, 7]),
    }
    fields = {f"f{n}": expression for n, expression in enumerate(expected)}
    found = evaluate(stpipe, {"points": i.size}, fields | {"drawn": "0.4 < random() < 0.6"})
    assert all(np.array_equal(found[name], expected[expression]) for name, expression in fields.items())
    assert found["drawn"].mean() == pytest.approx(0.2, abs=0.03)  # two draws would give 0.36


@on_backends("reference", "cpu", "cuda")
def test_factors_that_a_float_cannot_hold(stpipe, backend):
    """With u = 1e20 (2 + sin) and v = 1e-20 (2 + sin), on a grid whose 1/dx^2 is too large for a float."""
    rates = [
        "1e-46*u*u",
        "u*tiny*u*u*u",
        "tiny*u^3",
        "-u^3*1e-46",
        "u*u*u/3*tiny",
        "u*u/v/1e45",
        "1e-45*v^-3",
        "1e-42*u + v",
        "v*1e45",
        "u/1e45",
        "v/tiny",
        "u/2e38",
        "1e45/u",
        "tiny*(2 + x/dx)*u",
        "-tiny*cos(t)*u",
        "laplace(v)",
        "tiny*laplace(u)",
        "1e-46*mid_x(u)",
        "1e-25*(1e-25*mid_x(u))",
        "d_x(u)/1e60",
        "diffuse(tiny, v*1e20)*1e20",
        "diffuse(1e-50*(1 + x/dx), v*1e20)",
    ]
    fields = {"u": "1e20*(2 + sin(i*pi/4))", "v": "1e-20*(2 + sin(i*pi/4))"}
    fields |= {f"f{n}": {"rate": rate} for n, rate in enumerate(rates)}
    grid = {"points": 8, "upper": 8e-21, "periodic": True}
    settings = {"parameters": {"tiny": 1e-50}, "time": {"dt": 1e-3, "steps": 2}}
    expected = evaluate(stpipe, grid, fields, **settings)
    found = evaluate(stpipe, grid, fields, backend=backend, precision="single", **settings)
    for n, rate in enumerate(rates):
        values = expected[f"f{n}"]
        np.testing.assert_allclose(found[f"f{n}"], values, rtol=0, atol=3e-6 * np.abs(values).max(), err_msg=rate)


def test_a_factor_that_a_host_changes(host):
    assert host("tests/hosts/factors.c", flags="-lm") == ""


def test_a_factor_and_a_step_that_are_too_small_together(stpipe):
    fields = {"u": "1e30*sin(i*pi/2)", "v": {"rate": "1e-33*d_x(u)"}}
    found = evaluate(
        stpipe, {"points": 4, "periodic": True}, fields, precision="single", time={"dt": 1e-15, "steps": 1}
    )
    assert found["v"][0] == pytest.approx(1e-18, rel=1e-6, abs=0)


@on_backends("reference", "cpu", "emulator", "cuda")
@pytest.mark.parametrize(
    ("radius", "rule", "mode"),
    [(2, "clamp", "nearest"), (40, "neumann(0)", "reflect"), (1500, "constant(0)", "constant")],
)
def test_correlation(stpipe, radius, rule, mode, backend):
    weights = np.random.default_rng(radius).normal(size=2 * radius + 1)
    fields = {"f": {"initial": "random()", "boundary": rule}, "g": {"next": "correlate_x(f, w)"}}
    found = evaluate(
        stpipe, {"points": 2000}, fields, backend=backend, parameters={"w": list(weights)}, time={"steps": 1}
    )
    np.testing.assert_allclose(found["g"], ndimage.correlate1d(found["f"], weights, mode=mode), atol=1e-11)


@on_backends("reference", "cpu", "cuda")
def test_functions(stpipe, backend):
    twins = {
        name: getattr(np, name)
        for name in [
            "abs",
            "sign",
            "sqrt",
            "cbrt",
            "exp",
            "log",
            "log10",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "floor",
            "ceil",
        ]
    }
    twins |= {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "erf": special.erf, "erfc": special.erfc}
    pairs = {
        "atan2": np.arctan2,
        "mod": np.mod,
        "pow": np.power,
        "hypot": np.hypot,
        "min": np.minimum,
        "max": np.maximum,
    }
    fields = {f"of_{name}": f"{name}(a)" for name in twins} | {f"of_{name}": f"{name}(a, b)" for name in pairs}
    found = evaluate(stpipe, {"points": 50}, {"a": "random()", "b": "normal()"} | fields, backend=backend)
    for name, twin in (twins | pairs).items():
        np.testing.assert_allclose(
            found[f"of_{name}"], twin(*(found[v] for v in ("ab" if name in pairs else "a"))), rtol=2e-15
        )


def test_vector_algebra(stpipe):
    fields = {
        "a": ["random()"] * 3,
        "b": ["random()"] * 3,
        "inner": "dot(a, b)",
        "outer": "2*cross(a, b) - a/4",
        "length": "norm(a)",
    }
    found = evaluate(stpipe, {"points": 9}, fields)
    a, b, outer = (np.array([found[f"{name}_{axis}"] for axis in "xyz"]).T for name in ("a", "b", "outer"))
    np.testing.assert_allclose(found["inner"], (a * b).sum(1))
    np.testing.assert_allclose(outer, 2 * np.cross(a, b) - a / 4)
    np.testing.assert_allclose(found["length"], np.linalg.norm(a, axis=1))


@on_backends("reference", "cpu", "emulator", "cuda")
@pytest.mark.parametrize("scale", ["1", "1e300", "1e-310", "2^(600*random() - 300)"])
def test_sums_keep_sixty_bits(stpipe, scale, backend):
    monitors = {"total": "sum(f)", "least": "min(f)", "most": "max(f)"}
    found = evaluate(stpipe, {"points": [131, 23]}, {"f": f"normal()*{scale}"}, monitors, ["--blocks", 3], backend)
    f = found["f"]
    assert abs(found["total"] - math.fsum(f.flat)) <= f.size * np.abs(f).max() * 2**-61 + np.spacing(
        abs(found["total"])
    )
    assert (found["least"], found["most"]) == (f.min(), f.max())


@on_backends("reference", "cpu", "emulator", "cuda")
def test_reductions_pass_on_what_is_not_finite(stpipe, backend):
    monitors = {
        "plus": "sum(1/f) == 1/0",
        "minus": "sum(-1/f) == -1/0",
        "odd": "sum(f/f) != sum(f/f)",
        "top": "max(f/f) != max(f/f)",
        "low": "min(min(f/f, 1)) != 1",
    }
    assert set(
        evaluate(stpipe, {"points": 99}, {"f": "abs(i - 50)"}, monitors, backend=backend)["monitors"].values()
    ) == {1}


@pytest.mark.parametrize("location", ["cell", "vertex"])
@pytest.mark.parametrize("position", ["0.37, 1.21", "0, 2", "0.99, 0.01"])
def test_at_and_delta(stpipe, location, position):
    monitors = {"mass": f"integral(delta({position}))", "value": f"at(f, {position})", "whole": "integral(f)"}
    found = evaluate(
        stpipe, {"points": [9, 7], "upper": [1, 2], "location": location}, {"f": "1 + 2*x - x*y"}, monitors
    )
    x, y = map(float, position.split(","))
    assert (found["mass"], found["value"], found["whole"]) == pytest.approx((1, 1 + 2 * x - x * y, 3))


def test_delta_is_centred_and_wraps(stpipe):
    found = evaluate(stpipe, {"points": 8, "periodic": True}, {"inside": "delta(2.75)", "around": "delta(0.25)"})
    assert list(found["inside"]) == [0, 0, 0.75, 0.25, 0, 0, 0, 0]
    assert list(found["around"]) == [0.75, 0, 0, 0, 0, 0, 0, 0.25]


def test_random_values(stpipe):
    fields = {"a": "random()", "b": "random()", "c": "normal()", "pair": "random() - random()"}
    found = evaluate(stpipe, {"points": [200, 100]}, fields)
    assert stats.kstest(found["a"].ravel(), "uniform").pvalue > 1e-3
    assert stats.kstest(found["c"].ravel(), "norm").pvalue > 1e-3
    assert found["pair"].std() == pytest.approx(6**-0.5, rel=0.02)
    for other in (
        found["b"],
        np.roll(found["a"], 1, 0),
        np.roll(found["a"], 1, 1),
        evaluate(stpipe, {"points": [200, 100]}, fields, seed=1)["a"],
    ):
        assert abs(np.corrcoef(found["a"].ravel(), other.ravel())[0, 1]) < 0.03
    assert (evaluate(stpipe, {"points": [200, 100]}, {"b": "random()"})["b"] == found["b"]).all()


@on_backends("reference", "cpu", "cuda")
def test_index_arithmetic_is_exact_in_single_precision(stpipe, backend):
    fields = {"quotient": "floor(i/49)", "rest": "mod(i*i*7, 5)", "wrapped": "(i)[-25000]"}
    found = evaluate(stpipe, {"points": 9000, "periodic": True}, fields, backend=backend, precision="single")
    i = np.arange(9000)
    assert found["rest"].dtype == np.float32
    assert (
        (found["quotient"] == i // 49).all()
        and (found["rest"] == i * i * 7 % 5).all()
        and (found["wrapped"] == (i - 25000) % 9000).all()
    )


def test_a_reduction_in_a_rate_sees_each_stage(stpipe):
    pipeline = {
        "grid": {"points": 5},
        "fields": {"u": {"initial": "i", "rate": "-mean(u)"}},
        "time": {"dt": 0.01, "end": 1},
    }
    np.testing.assert_allclose(stpipe.run(pipeline)["u"], np.arange(5) - 2 + 2 / np.e, atol=1e-9)


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_division_by_a_number_is_correctly_rounded(stpipe, backend, kind):
    random = np.random.default_rng(0)
    values = (random.standard_normal(20000) * 10 ** random.uniform(-20, 20, 20000)).astype(kind)
    values[:2] = 0.0, -0.0
    np.save(stpipe.folder / "u.npy", values)
    divisors = [3, -7, 0.1, float(np.nextafter(kind(2), kind(0))), *random.uniform(1, 2, 8).tolist()]
    fields = {f"q{n}": {"initial": f"u / {divisor!r}"} for n, divisor in enumerate(divisors)}
    fields |= {"u": {"initial": {"file": "u.npy"}}, "capped": {"initial": "min(5, (1 + abs(u)) / 0 / 3)"}}
    pipeline = {"grid": {"points": 20000}, "fields": fields, "time": {"steps": 0}}
    found = stpipe.run(pipeline | {"precision": "single" if kind == np.float32 else "double"}, backend=backend)
    assert all(found[f"q{n}"].tobytes() == (values / kind(divisor)).tobytes() for n, divisor in enumerate(divisors))
    assert (found["capped"] == 5).all()

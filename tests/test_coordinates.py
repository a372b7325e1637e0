"""Maps and coordinates in the reference interpreter, against mathematics."""

import numpy as np
import pytest
from conftest import evaluate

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
    **{name.replace("v)", "w)").replace("(v", "(w"): exact for name, exact in EXACT.items() if "v)" in name or "(v" in name},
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

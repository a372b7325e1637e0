"""Operators on faces, against mathematics."""

import numpy as np
import pytest
from conftest import evaluate

FLOW = ["sin(x + y)", "cos(x - y)"]
SPREAD = "(cos(x + y) + sin(x - y))"
ERRORS = {
    "div": f"rms(div(v) - {SPREAD})",
    "curl": "rms(curl(v) + sin(x - y) + cos(x + y))",
    "face_grad": "rms(face_grad(f).y + sin(x + y))",
    "graddiv": "rms(graddiv(v).x + sin(x + y) - cos(x - y))",
    "diffuse_y": "rms(diffuse_y(2 + sin(y), f) + (2 + sin(y))*f + cos(y)*sin(x + y))",
    "advect": f"rms(advect(v, f) - f*{SPREAD} + (sin(x + y) + cos(x - y))*sin(x + y))",
    "advect_cells": f"rms(advect(w, f) - f*{SPREAD} + (sin(x + y) + cos(x - y))*sin(x + y))",
    "advect_faces": f"rms(advect(w, v).x - v.x*{SPREAD} - (sin(x + y) + cos(x - y))*cos(x + y))",
    "third": "rms(advect(vec(1, -2), f, 3) - sin(x + y))",
    "fifth": "rms(advect(vec(1, -2), f, 5) - sin(x + y))",
}


@pytest.mark.parametrize("order", [2, 4])
def test_orders(stpipe, order):
    fields = {"f": "cos(x + y)", "w": FLOW, "v": {"initial": FLOW, "location": "face"}}
    grids = [{"points": [2 * n, 3 * n], "upper": "2*pi", "periodic": True, "order": order} for n in (16, 32)]
    coarse, fine = (evaluate(stpipe, grid, fields, ERRORS) for grid in grids)
    for name in ERRORS:
        expected = 2 if "advect" in name else {"third": 3, "fifth": 5}.get(name, order)
        assert np.log2(coarse[name] / fine[name]) == pytest.approx(expected, abs=0.3), name


@pytest.mark.parametrize("order", [2, 6])
def test_a_rough_flow_with_no_divergence_does_no_work(stpipe, order):
    grid = {"points": [13, 11], "upper": [1, 2], "periodic": "x", "order": order}
    fields = {
        "psi": {"initial": "random()", "location": "vertex", "boundary": "dirichlet(0)"},
        "v": {"initial": ["forward_y(psi)", "-forward_x(psi)"], "location": "face", "boundary": "reflect"},
        "f": {"initial": "random()", "boundary": "neumann(0)"},
    }
    monitors = {
        "work": "a = advect(v, v); integral(v.x*a.x) + integral(v.y*a.y)",
        "variance": "integral(f*advect(v, f))",
        "level": "max(abs(advect(v, 1, 5)))",
        "twist": "max(abs(curl(face_grad(f))))",
    }
    found = evaluate(stpipe, grid, fields, monitors | {"damping": "integral(f*advect(v, f, 3))"})
    assert max(abs(found[name]) for name in monitors) < 1e-11
    assert found["damping"] > 0.1


def test_coordinates_meet_a_gradient_on_its_faces(stpipe):
    fields = {"f": {"initial": "x", "boundary": "dirichlet(x)"}}
    found = evaluate(stpipe, {"points": [6, 4]}, fields, {"first": "min(x*face_grad(f).x)"})
    assert found["first"] == 0

"""Local names, and the order within a step that new(f) gives."""

import numpy as np
import pytest
from conftest import evaluate

LINE = {"points": 8, "lower": 0, "upper": 1}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("a = 2; a = a + 1; a = a*a; a", 9),
        ("h = h + 1; h", 101),
        ("(h = 1; h) + h", 101),
        ("max(a = 3; a*a, 2)", 9),
        ("a = 1; (a = a + 1; 10*a) + a", 21),
        ("h = 2; scaled(h)", 300),
        ("same = h == 100; same", 1),
        ("pi = 3; t = 2; pi*t", 6),
    ],
)
def test_who_sees_a_local_name(stpipe, expression, value):
    settings = {"parameters": {"h": 100}, "functions": {"scaled": "(a) -> a = a + 1; a*h"}}
    assert evaluate(stpipe, LINE, {"u": 0}, {"found": expression}, **settings)["found"] == value


def test_local_names_are_tasks(stpipe):
    """They are rounded before use, are one draw, and count as the solution for diffuse."""

    def run(rate, rule, **tasks):
        field = {"initial": "r = random(); r + (r - r)*9", "rate": rate, "boundary": rule}
        return stpipe.run({"grid": LINE, "tasks": tasks, "fields": {"u": field}, "time": {"dt": 1e-4, "steps": 9}})["u"]

    local = run("s = u*u; k = 1 + s; diffuse(k, u) + s", "g = 2*t; g = g + u; dirichlet(g)")
    assert np.array_equal(local, run("diffuse(k, u) + s", "dirichlet(2*t + u)", s="u*u", k="1 + s"))
    assert np.all((local > 0) & (local < 1))


def test_thousands_of_local_names(stpipe):
    chain = "".join(f"a{n + 1} = a{n} + h; " for n in range(50000))
    found = evaluate(stpipe, LINE, {"u": 0}, {"last": f"a0 = 0; {chain} a50000"}, parameters={"h": 2})
    assert found["last"] == 100000


def test_new_values_come_in_the_order_that_they_need(stpipe):
    """`c` is integrated, `b` is integrated and then doubled, and `fixed` never changes."""
    fields = {
        "a": {"next": "add(a, b) + new(fixed)"},
        "b": {"initial": 1, "rate": 1, "next": "add(b, c)"},
        "c": {"rate": "2*t"},
        "fixed": {"initial": 100},
        "v": {"initial": [0, 0], "next": ["g = a; new(g)", "a"]},
        "w": {"next": "new(v.x) - new(v).y"},
    }
    found = stpipe.run({"functions": {"add": "(f, g) -> f + new(g)"}, "fields": fields, "time": {"dt": 1, "steps": 2}})
    expected = {"c": 4, "b": 8, "a": 211, "v_x": 211, "v_y": 103, "w": 108}
    assert {name: found[name].item() for name in expected} == pytest.approx(expected)


def test_a_new_value_has_the_vertices_of_the_end(stpipe):
    fields = {"u": {"next": "u + 1", "boundary": "dirichlet(10*t)"}, "copy": {"next": "new(u)"}}
    found = stpipe.run({"grid": LINE | {"location": "vertex"}, "fields": fields, "time": {"dt": 1, "steps": 3}})
    assert found["copy"].tolist() == [30, *[3] * 6, 30]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("fields.u.next=a = 1", "expected ';'"),
        ("fields.u.next=u + a = 1; a", "to compare, write =="),
        ("fields.u.next=(a = 1; a) + a", "unknown name 'a'"),
        ("fields.u.next=a = a; a", "unknown name 'a'"),
        ("fields.u.next=a = b; 1", "unknown name 'b'"),
        ("fields.u.next=new(u)", "cycle: fields.u.next -> fields.u.next"),
        ("fields.u.next=new(u + 1)", "new takes a field"),
        ("fields.u.next=new(later)", "new takes a field"),
        ("fields.u.rate=later", "only in a `next`"),
        ("fields.u.initial=later", "only in a `next`"),
        ("fields.u.boundary=dirichlet(new(v))", "only in a `next`"),
        ("monitors.m=max(later)", "only in a `next`"),
        ("output.fields=later", "only in a `next`"),
        ("parameters.p=new(v)", "only in a `next`"),
    ],
)
def test_bad_setting(stpipe, setting, words):
    fields = {"u": {"next": "later"}, "v": {"next": "v + 1"}}
    good = {"grid": LINE, "tasks": {"later": "new(v)"}, "fields": fields, "time": {"dt": 1, "steps": 1}}
    assert words in stpipe.error(good, "--set", setting, name="check")

"""Arrays of fields, complex fields, and fields on less than the whole grid."""

import h5py
import numpy as np
import pytest
from conftest import TOP, evaluate, on_backends

BOX = {"points": [7, 5, 4], "lower": 0, "upper": [7, 10, 2]}
WORKLOADS = TOP / "bench" / "workloads"


def test_an_array_is_its_members_written_out(stpipe):
    options = ["--set", "grid.points=[12,10,8]", "--set", "time.steps=6"]
    indexed, plain = (stpipe.run(WORKLOADS / f"lbm-{name}.cfg", *options) for name in ("indexed", "d3q19"))
    for q in range(19):
        np.testing.assert_allclose(indexed[f"f_{q}"], plain[f"f{q}"], rtol=2e-6)


def test_slabs_give_the_same_bytes_in_less_memory(stpipe):
    options = ["--set", "grid.points=[96,96,96]", "--set", "parameters.layer=4", "--set", "time.steps=4"]
    slabs, whole = (
        stpipe.run(WORKLOADS / f"maxwell-{n}.cfg", *options, "--schedule=unfused", backend="cpu")
        for n in ("slabs", "yee")
    )
    assert np.abs(whole["phxy"]).max() > 0
    assert all(np.array_equal(slabs[name], whole[name]) for name in ("Ez", "Hx", "phxy", "pezx"))
    assert slabs["array_bytes"] < 0.6 * whole["array_bytes"]


@on_backends("reference", "cpu", "gpu")
def test_along_an_axis(stpipe, backend):
    fields = {
        "u": "random()",
        "column": {"axes": ["x", "y"], "initial": "integral_z(u)"},
        "profile": {"axes": ["y"], "initial": "max_x(mean_z(u))"},
        "one": {"axes": [], "initial": "sum_x(min_y(column))"},
        "below": "cumulative_y(u)",
    }
    found = evaluate(stpipe, BOX, fields, options=["--blocks", 1 + 2 * (backend != "reference")], backend=backend)
    u = found["u"]
    expected = {"column": u.sum(0) / 2, "profile": u.mean(0).max(1), "below": 2 * u.cumsum(1) - u}
    for name, array in (expected | {"one": expected["column"].min(0).sum()}).items():
        assert found[name].shape == array.shape
        np.testing.assert_allclose(found[name], array, rtol=1e-14)


def test_files_hold_fewer_axes_and_whole_slabs(stpipe):
    fields = {
        "line": {"axes": ["y"], "initial": "y"},
        "edge": {"within": "i < 2", "initial": 3},
        "psi": {"complex": True, "over": "n", "initial": "n + 2j"},
    }
    evaluate(stpipe, BOX, fields, indices={"n": 2}, output={"file": "out.h5"})
    with h5py.File(stpipe.folder / "out.h5") as file:
        assert file["line"][:].tolist() == [[1, 3, 5, 7, 9]]
        assert file["line"].dims[1][0].name == "/y"
        assert file["edge"][0, 0, 0].tolist() == [3, 3, 0, 0, 0, 0, 0]
        assert (file["psi_1_re"][0, 0, 0, 0], file["psi_1_im"][0, 0, 0, 0]) == (1, 2)
    read = {name: field | {"initial": {"file": "out.h5"}} for name, field in fields.items()}
    again = evaluate(stpipe, BOX, read, indices={"n": 2})
    assert again["line"].tolist() == [1, 3, 5, 7, 9] and again["edge"].sum() == 120 and again["psi_0_im"].min() == 2


def test_complex_arithmetic(stpipe):
    formula = "exp(0.3j*z)*w^3/(2 - w) + conj(w)*abs(w) + 1j*arg(w)"
    found = evaluate(stpipe, BOX, {"f": {"complex": True, "initial": formula}}, tasks={"w": "x - 3 + 0.5j*y"})
    z, y, x = np.meshgrid(np.arange(0.25, 2, 0.5), np.arange(1, 10, 2), np.arange(0.5, 7), indexing="ij")
    w = x - 3 + 0.5j * y
    expected = np.exp(0.3j * z) * w**3 / (2 - w) + w.conj() * abs(w) + 1j * np.angle(w)
    np.testing.assert_allclose(found["f_re"] + 1j * found["f_im"], expected, rtol=1e-13)


def test_a_formula_along_one_axis_is_not_computed_by_the_steps(stpipe):
    pipeline = {"grid": BOX, "fields": {"u": {"rate": "exp(-x/3)*erf(z) - u"}}, "time": {"dt": 0.1, "steps": 2}}
    source = stpipe.json("emit", pipeline)["source"]
    assert "exp" not in source and "erf" not in source
    assert stpipe.run(pipeline, backend="cpu")["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("fields.f.next=f{n + 1}", "3"),
        ("fields.f.next=f{n/2}", "whole"),
        ("fields.f.next=f{i}", "constant"),
        ("fields.f.next=f", "subscript"),
        ("fields.f.next=f{n, n}", "subscript"),
        ("fields.f.next=f_0", "write f{0}"),
        ("fields.f.over=m", "index"),
        ("fields.u.next=n", "has no value here"),
        ("fields.u.next=1j", "complex"),
        ("fields.u.next=d{3}(u)", "axes"),
        ("fields.u.within=f{0} > 0", "cannot use the field"),
        ("fields.u.within=t > 0", "cannot use the time"),
        ("fields.line.next=u", "has no x axis"),
        ('fields.line.axes=["y", "y"]', "twice"),
        ("grid.storage=zcurve", "`axes` needs a grid without"),
        ("indices.n=10001", "10000"),
        ("indices.u=2", "also taken"),
    ],
)
def test_bad_setting(stpipe, setting, words):
    fields = {"f": {"over": "n"}, "u": {}, "line": {"axes": ["y"]}}
    good = {"grid": BOX, "indices": {"n": 3}, "fields": fields, "time": {"steps": 1}}
    assert words in stpipe.error(good, "--set", setting, name="check")

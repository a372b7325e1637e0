"""Bad input gets status 2 and a message that names the place, the cause and often the cure."""

import pytest
from conftest import TOP

GOOD = {
    "grid": {"points": [8, 6]},
    "parameters": {"n": 2, "w": [1, 2]},
    "functions": {"loop": "(a) -> loop(a)"},
    "fields": {"u": {"initial": "x", "rate": "laplace(u)", "boundary": "neumann(0)"}, "v": {"initial": [1, 2]}},
    "time": {"dt": 0.1, "steps": 1},
}


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("time.rtol=1e-3", "needs an embedded pair, and rk4 is not one; write method"),
        ("time.method={a=((1), (0, 1)); b=(0.5, 0.5);}", "implicit"),
        ("time.method={a=((), (1)); b=(0.5, 0.6);}", "must sum to 1"),
        ("time.method={a=((), (1)); b=(0.5, 0.5); c=(0, 0.5);}", "its row of a sums to 1"),
        ("time.method=rk5", "did you mean 'rk4'"),
        ("time.dt=-1", "above zero"),
        ("time.dt=u", "reduce it to one number"),
        ("time.end=-1", "before the start"),
        ("fields.u.rate=v", "a vector, where a scalar belongs; write a component"),
        ("fields.u.rate=sin(v)", "a vector, where a scalar belongs"),
        ("fields.v.rate=v*v", "write dot(a, b) or cross(a, b)"),
        ("fields.v.rate=u", "a vector of 2 components"),
        ("fields.u.rate=v.z", "no component 'z'"),
        ('fields.e={location="vertex"; rate="u";}', "move one of them with mid_x"),
        ('fields.e={location="vertex"; rate="forward_x(u)";}', "write backward_x"),
        ("fields.u.rate=d_z(u)", "no z axis"),
        ("fields.u.rate=d_x(u, 3)", "2, 4, 6"),
        ("fields.u.rate=u[1]", "one offset for each axis"),
        ("fields.u.rate=u[n/4, 0]", "whole number"),
        ("fields.u.rate=u[0, 7]", "too small"),
        ("fields.u.rate=v.x[0, -1]", "'v' is read beyond the side y_lower"),
        ("fields.u.rate=laplce(u)", "did you mean 'laplace'"),
        ("fields.u.rate=loop(u)", "functions.loop -> functions.loop"),
        ("fields.u.rate=random()", "only in `initial`"),
        ("fields.u.rate=correlate_x(u, w)", "odd length"),
        ("fields.u.rate=2 u", "expected an operator"),
        ("fields.u.rate=at(u, 9, 1)", "outside the grid"),
        ("fields.u.initial=u", "cycle"),
        ("fields.u.boundary=neuman(0)", "did you mean 'neumann'"),
        ("fields.u.boundary=neumann(u[1, 0])", "no shift"),
        ("fields.v_x={}", "saved under this name"),
        ("parameters.n=n + 1", "cycle"),
        ("parameters.u=1", "also taken"),
        ("parameters.n=1e999", "too large"),
        ("grid.upper=0", "must lie above"),
        ("grid.order=3", "2, 4, 6"),
        ("output.file=frames.vtk", ".h5"),
    ],
)
def test_bad_setting(stpipe, setting, words):
    assert words in stpipe.error(GOOD, "--set", setting, name="check")


def test_a_caret_marks_the_place(stpipe):
    message = stpipe.error('time = { steps = 1; };\n\nfields = { u = { next = "1 + sin(w)"; }; };\n').splitlines()
    assert "test.cfg:3: fields.u.next: unknown name 'w'" in message[0]
    assert message[1][message[2].index("^")] == "w"


def test_an_include_is_relative_and_keeps_its_lines(stpipe):
    (stpipe.folder / "parts").mkdir()
    (stpipe.folder / "parts" / "outer.cfg").write_text('@include "inner.cfg"\n')
    (stpipe.folder / "parts" / "inner.cfg").write_text("# a comment\ntime = { stepz = 1; };")
    assert "parts/inner.cfg:2: time.stepz" in stpipe.error('fields = { u = {}; };\n@include "parts/outer.cfg"\n')


def test_what_libconfig_would_misread(stpipe):
    text = 'grid = { points = [010, 2,]; lower = [0, 0.5]; upper = [1, "2*pi"]; }; parameters = { big = 4294967297; };'
    found = stpipe.run(
        text + 'fields = { u = {}; }; time = { steps = 0; }; monitors = { a = "big"; b = "nx"; }; // end'
    )
    assert (found["a"], found["b"]) == (4294967297, 10)


@pytest.mark.parametrize("rate", ["d_x(d_x(u))", "div(u*grad(u))"])
def test_check_warns_of_a_checkerboard(stpipe, rate):
    assert "checkerboard" in stpipe.error(GOOD, "--set", f"fields.u.rate={rate}", name="check", status=0)
    assert stpipe.error(GOOD, "--set", "fields.u.rate=diffuse(u, u) + d_xy(u)", name="check", status=0) == ""


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["fly"],
        ["run"],
        ["run", "absent.cfg"],
        ["run", "test.cfg", "--fast"],
        ["run", "test.cfg", "--threads", "0"],
        ["run", "test.cfg", "--dot"],
        ["run", "test.cfg", "--backend", "tpu"],
    ],
)
def test_bad_command_line(stpipe, words):
    stpipe.path(GOOD)
    assert stpipe.command(*words, status=2).stderr


def test_a_missing_back_end_is_no_silent_fallback(stpipe, devices):
    missing = [name for name, device in devices.items() if not device["available"]]
    assert missing
    for name in missing:
        assert "not available" in stpipe.error(GOOD, backend=name, status=1)


def test_a_grid_beyond_the_memory_is_refused_with_its_size(stpipe):
    assert "bytes" in stpipe.error(GOOD, "--set", "grid.points=[2000000,2000000]", backend="cpu", status=1)


def test_no_compiler(stpipe):
    assert "cannot run the C compiler" in stpipe.error(GOOD, backend="cpu", status=1, env={"STPIPE_CC": "absent-cc"})


def test_check_touches_nothing(stpipe):
    stpipe.command("check", TOP / "examples" / "rk4-diffusion.cfg", env={"STPIPE_CACHE": stpipe.folder / "cache"})
    assert not list(stpipe.folder.iterdir())


@pytest.mark.parametrize(
    ("assignment", "ours"),
    [
        ("time.method=RK45", "dopri5"),
        ("fields.u.rate=I*u", "1j"),
        ("fields.u.rate=divergence(u)", "div"),
        ("fields.u.bc=0", "boundary"),
        ("time.t_range=1", "end"),
    ],
)
def test_a_peers_word_gets_ours(stpipe, assignment, ours):
    pipeline = {"grid": {"points": 4}, "fields": {"u": {"rate": 0}}, "time": {"dt": 1, "end": 1}}
    assert f"did you mean '{ours}'?" in stpipe.error(pipeline, "--set", assignment)

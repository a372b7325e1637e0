"""Parameters that are added or changed, and the values that follow from them."""

import h5py
import numpy as np
import pytest
from conftest import TOP, on_backends

MEDIUM = {
    "grid": {"points": 8, "location": "vertex"},
    "parameters": {"c0": 1, "twice": "2*c0", "power": 2, "weights": [1, 1, 1], "wall": 0, "spare": 3},
    "tasks": {"speed": "twice + 0*x"},
    "fields": {
        "c": {"initial": "speed"},
        "chained": {"initial": "c*bed"},
        "curve": {"initial": "x^power"},
        "smooth": {"initial": "correlate_x(x, weights)"},
        "share": {"initial": "dt"},
        "bed": {"initial": {"file": "bed.npy"}},
        "u": {"initial": "c0", "rate": "c"},
        "v": {"next": "v[-1]", "boundary": {"x_lower": "dirichlet(wall)", "x_upper": "clamp"}},
    },
    "time": {"dt": 0.5, "end": 1},
    "checkpoint": {"file": "state.h5"},
}
X = np.arange(8)


@pytest.fixture(autouse=True)
def bed(stpipe):
    np.save(stpipe.folder / "bed.npy", 10.0 + X)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("parameters.c00=5", "did you mean 'c0'?"),
        ("parameters.viscosity=5", "c0 twice power"),
        ("parameters={c0=1; twice=2; power=2; weights=[1,1,1]; wall=0; wal=1;}", "did you mean 'wall'?"),
    ],
)
def test_a_parameter_that_nothing_uses_is_refused(stpipe, override, words):
    message = stpipe.error(MEDIUM, "--set", override)
    assert "nothing uses" in message
    assert words in message


def test_a_parameter_that_is_used_or_declared_may_be_set(stpipe):
    options = "--set", "parameters.spare=4", "--set", "parameters.last=2", "--set", "time.end=last"
    assert stpipe.run(MEDIUM, *options)["time"] == 2


def restarted(stpipe, *overrides, **keywords):
    options = [word for override in ("time.end=2", *overrides) for word in ("--set", override)]
    return stpipe.run(MEDIUM, "--restart", "state.h5", *options, **keywords)


@on_backends("reference", "cpu", "gpu")
def test_changes_reach_the_fixed_fields_at_a_restart(stpipe, backend):
    stpipe.run(MEDIUM, backend=backend)
    (stpipe.folder / "bed.npy").unlink()
    changes = "parameters.c0=5", "parameters.power=3", "parameters.weights=[1,2,1]", "time.dt=1", "parameters.wall=7"
    report = restarted(stpipe, *changes, backend=backend)
    expected = {"c": 10, "chained": 10 * (10 + X), "curve": X**3, "smooth": 4 * X, "share": 1, "bed": 10 + X, "u": 13}
    for name, values in (expected | {"v": 7 * (X < 2)}).items():
        np.testing.assert_allclose(report[name], values, rtol=1e-14, err_msg=name)


def test_on_ranks(stpipe, mpirun):
    mpirun(3, MEDIUM)
    mpirun(3, MEDIUM, "--restart", "state.h5", "--set", "parameters.c0=5", "--set", "time.end=2", "--save", "ranks")
    assert np.array_equal(np.load(stpipe.folder / "ranks" / "chained.npy"), 10 * (10 + X))


def test_an_edited_initial_value_changes_nothing(stpipe):
    stpipe.run(MEDIUM)
    assert "edited" not in stpipe.error(MEDIUM, "--restart", "state.h5", "--set", "parameters.c0=2", status=0)
    assert "edited" in stpipe.error(MEDIUM, "--restart", "state.h5", "--set", "fields.c.initial=7", status=0)
    stpipe.run(MEDIUM, "--force")
    assert np.array_equal(restarted(stpipe, "fields.curve.initial=0", "parameters.c0=5")["curve"], X**2)


def test_a_second_restart_knows_the_first_ones_parameters(stpipe):
    stpipe.run(MEDIUM)
    restarted(stpipe, "parameters.c0=5")
    assert np.all(restarted(stpipe, "time.end=3")["c"] == 2)


def test_a_checkpoint_that_lists_no_parameters(stpipe):
    """The sample was written by the first release, with c0 = 2."""
    sample = TOP / "tests" / "samples" / "checkpoint-1-medium.h5"
    with h5py.File(sample) as file:
        pipeline = file.attrs["pipeline"]
    for c0, total in [(2, 4), (5, 7)]:
        options = "--restart", sample, "--set", f"parameters.c0={c0}", "--set", "time.end=2", "--force"
        assert stpipe.run(pipeline, *options)["u"] == pytest.approx(total)


@on_backends("reference", "cpu", "emulator", "gpu")
def test_from_the_library(host, backend):
    assert host("tests/hosts/parameters.c", backend, flags="-lm") == ""

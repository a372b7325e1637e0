"""Updates in place: the same bytes in less memory."""

import pytest
from conftest import on_backends

POINTS = 64 * 48
WAVE = {
    "grid": {"points": [64, 48]},
    "fields": {
        "p": {"initial": "sin(i/5)*cos(j/3)", "next": "2*p - before + 0.2*laplace(p)", "boundary": "dirichlet(0)"},
        "before": {"initial": "0.9*p", "next": "p"},
    },
    "time": {"steps": 9},
}
STAGGERED = {
    "grid": {"points": [64, 48], "periodic": True},
    "fields": {
        "v": {"initial": "cos(j/3)", "next": "v + 0.3*(h[1, 0] - h)"},
        "h": {"initial": "sin(i/5)", "next": "h + 0.3*(new(v) - new(v)[-1, 0])"},
    },
    "time": {"steps": 9},
}


@on_backends("cpu", "emulator", "gpu")
@pytest.mark.parametrize("pipeline", [WAVE, STAGGERED], ids=["two levels", "two stages"])
def test_a_leapfrog_step_needs_no_second_state(stpipe, backend, pipeline):
    expected = stpipe.run(pipeline)
    found = stpipe.run(pipeline, "--schedule", "unfused", backend=backend)
    assert found["array_bytes"] < 1.3 * 2 * 8 * POINTS
    cut = stpipe.run(pipeline, "--schedule", "unfused", "--blocks", 3, backend=backend)
    for name in pipeline["fields"]:
        assert found[name].tobytes() == cut[name].tobytes() == expected[name].tobytes()


def test_a_step_that_may_be_taken_back_keeps_its_state(stpipe):
    pipeline = WAVE | {"time": {"steps": 9, "stop_when": "max(p) > 1e9"}}
    assert stpipe.run(pipeline, "--schedule", "unfused", backend="cpu")["array_bytes"] >= 3 * 8 * POINTS

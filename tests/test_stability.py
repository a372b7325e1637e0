"""An unstable run that stays finite is stopped, and true growth is not."""

import json

import numpy as np
import pytest
from conftest import on_backends

RING = {"points": 32, "periodic": True}
BUMP = "1 + (i == 3)"


def line(rate, time, initial=BUMP, **more):
    return {"grid": RING, "fields": {"u": {"initial": initial, "rate": rate}}, "time": time} | more


UNSTABLE = {
    "just beyond the limit": line("laplace(u)", {"method": "euler", "dt": 0.505, "steps": 1500}),
    "far beyond it": line("laplace(u)", {"dt": 5, "steps": 8}),
    "central advection": line("-d_x(u)", {"method": "euler", "dt": 0.3, "steps": 600}),
    "from zero": line("laplace(u) + (i == 3)", {"dt": 0.75, "steps": 100}, initial=0),
    "after a decay": line("laplace(u)", {"dt": 0.71, "steps": 650}, "sin(2*pi*x/32)", output={"every_steps": 50}),
    "in single precision": line("laplace(u)", {"dt": 0.75, "steps": 100}, precision="single"),
    "with a step from the state": line("laplace(u)", {"dt": "0.75 + 0*max(u)", "steps": 100}),
    "saturating": line("laplace(u)/(1 + (max(abs(u))/1e7)^2)", {"dt": 0.8, "steps": 400}),
    "after true growth": line("t < 20 ? u : laplace(u)", {"dt": 0.72, "steps": 98}, output={"every_steps": 30}),
    "until it is stopped": line("laplace(u)", {"dt": 0.75, "steps": 500, "stop_when": "max(u) > 1e6"}),
    "with a stabilised method": line("laplace(u)", {"method": "rkl2", "stages": 4, "dt": 2.6, "steps": 60}),
}
RIGHT = {
    "exponential growth": line("u", {"dt": 0.01, "end": 30}),
    "in coarse steps": line("u", {"method": "euler", "dt": 0.2, "end": 60}, output={"every": 5}),
    "a front from noise": line("laplace(u) + u - u^3", {"method": "heun", "dt": 0.3, "end": 60}, "1e-12*random()"),
    "a late kick": line("(t > 40)*(i == 3) - upwind_x(1, u)", {"method": "euler", "dt": 0.9, "end": 45}, initial=0),
    "until it is stopped": line("u^2", {"dt": 0.001, "end": 2, "stop_when": "max(u) > 1e4"}, initial=1),
    "toward a singularity": line("u^2", {"method": "euler", "dt": "0.1/max(u)", "steps": 200}),
    "in a growing oscillation": line("0.2*u - d_x(u)", {"method": "ssprk3", "dt": 1, "end": 300}, output={"every": 20}),
}


@pytest.mark.parametrize("name", UNSTABLE)
def test_an_unstable_run_is_stopped(stpipe, name):
    assert "unstable: the field 'u'" in stpipe.error(UNSTABLE[name], status=3)


def untested(pipeline):
    """The test does not apply where a field has a `next`."""
    return pipeline | {"fields": pipeline["fields"] | {"count": {"next": "count + 1"}}}


@pytest.mark.parametrize("name", RIGHT)
def test_true_growth_goes_on_untouched(stpipe, name):
    found, expected = stpipe.run(RIGHT[name]), stpipe.run(untested(RIGHT[name]))
    assert (found["steps"], found["time"]) == (expected["steps"], expected["time"])
    assert found["u"].tobytes() == expected["u"].tobytes()


PLATE = {
    "grid": {"points": [70, 40], "location": "vertex"},
    "fields": {
        "k": {"initial": "1 + x/700"},
        "u": {"initial": "1e-9*random()", "rate": "k*laplace(u) + u", "boundary": "dirichlet(0)"},
    },
    "time": {"method": "euler", "dt": 0.2, "steps": 200},
    "output": {"every_steps": 50},
}


@on_backends("cpu", "emulator", "gpu")
def test_replays_on_several_parts(stpipe, backend):
    found = stpipe.run(PLATE, "--blocks", 2, backend=backend)
    assert found["u"].tobytes() == stpipe.run(untested(PLATE))["u"].tobytes()
    assert "unstable" in stpipe.error(PLATE, "--blocks", 2, "--set", "time.dt=0.4", status=3, backend=backend)


def test_replays_on_ranks(stpipe, mpirun):
    assert json.loads(mpirun(3, PLATE, "--json", "--save", "ranks").stdout)["steps"] == 200
    assert np.load(stpipe.folder / "ranks" / "u.npy").tobytes() == stpipe.run(untested(PLATE))["u"].tobytes()
    assert "unstable" in mpirun(3, PLATE, "--set", "time.dt=0.4", status=3).stderr


@pytest.mark.parametrize("every", [1000, 5], ids=["kept", "replaced"])
def test_the_replay_after_a_restart(stpipe, every):
    """In the second case the restart's file has given way to a later checkpoint."""
    pipeline = line("laplace(u)", {"dt": 0.5, "steps": 10}, checkpoint={"file": "state.h5", "every": every})
    stpipe.run(pipeline)
    options = "--restart", "state.h5", "--set", "time.steps=100", "--set", "time.dt=0.8"
    assert "unstable" in stpipe.error(pipeline, *options, status=3)

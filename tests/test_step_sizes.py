"""Steps that stpipe chooses: their bound, switches in time, steps from the state, and stop_when."""

import numpy as np
import pytest
from conftest import on_backends

CONTROLLED = {"method": "dopri5", "rtol": 1e-8, "atol": 1e-10, "end": 10}
ROD = {"points": 9, "upper": 1, "location": "vertex"}


def tank(rate, **time):
    return {"fields": {"u": {"rate": rate}}, "time": CONTROLLED | time}


@pytest.mark.parametrize(
    ("rate", "total"),
    [
        ("abs(t - 6.03) < 1e-5", 2e-5),
        ("(t - 6.03)^2 <= 1e-8", 2e-4),
        ("exp(-((t - 2.57)/1e-3)^2) > 0.5", 2e-3 * np.sqrt(np.log(2))),
        ("mod(t, 0.7) < 1e-3", 15e-3),
        ("sin(2*pi*t) > 0.9999", 10 * np.arccos(0.9999) / np.pi),
        ("cos(t) < -0.999999", 4 * np.arccos(0.999999)),
        ("tan(t) > 1000", 3 * np.arctan(1e-3)),
        ("floor(1000*t) == 4321", 1e-3),
        ("1/abs(t - 3.33) > 1e4 || sqrt(t - 7.77) < 0.01", 3e-4),
        ("(1 + sign(1e-3 - abs(t - 4.44)))/2", 2e-3),
        ("max(0, 1 - abs(t - 3.73)/0.001)", 1e-3),
        ("t == 5", 0),
        ("(sin(t)^2 + cos(t)^2 < 1.000000001)*(t >= 9.95)", 0.05),
        ("t > 5 ? t : -t", 25),
    ],
)
def test_steps_land_on_switches(stpipe, rate, total):
    report = stpipe.run(tank(rate))
    assert report["u"] == pytest.approx(total, rel=1e-8, abs=1e-13)
    assert report["rejected"] == 0


@pytest.mark.parametrize(
    ("rate", "total"),
    [
        ("t > 0 ? sin(t)/t : 1", 1.658347594),
        ("abs(t - 0.3) < 0.1 ? sqrt(0.01 - (t - 0.3)^2) : 0", 0.005 * np.pi),
        ("abs(t - 3) < 0.7 ? exp(-1/(1 - ((t - 3)/0.7)^2)) : 0", 0.7 * 0.443993816),
        ("sin(t)^2 + cos(t)^2 >= 1 ? 1 : 1.000000001", 10),
        ("max(0, 0.001 - abs(t - 3.73)) ? 1 : 0", 0.002),
    ],
)
def test_switches_that_guard_a_singularity_or_flicker(stpipe, rate, total):
    assert stpipe.run(tank(rate))["u"] == pytest.approx(total, rel=1e-5)


def test_a_stop_in_t_alone_is_not_passed_over(stpipe):
    assert stpipe.run(tank(1, stop_when="abs(t - 3.73) < 0.001"))["time"] == pytest.approx(3.729)


def test_a_switch_at_an_output_time_costs_no_step(stpipe):
    output = {"output": {"every": 1}}
    steps = [stpipe.run(tank(rate, dt=1) | output)["steps"] for rate in ("t > 5", "t >= 5", "0*t")]
    assert steps == [100] * 3


@pytest.mark.parametrize("location", ["cell", "vertex"])
def test_a_switch_in_boundary_data(stpipe, location):
    def rod(data, initial, **time):
        field = {"initial": initial, "rate": "0.01*laplace(u)", "boundary": f"dirichlet({data})"}
        settings = {"grid": ROD | {"location": location}, "tasks": {"on": "abs(t - 9) < 0.01"}, "fields": {"u": field}}
        return stpipe.run(settings | {"time": CONTROLLED | time})

    np.save(stpipe.folder / "heated.npy", rod(1, 0, end=0.02)["u"])
    pulsed = rod("on", 0)
    np.testing.assert_allclose(pulsed["u"], rod(0, {"file": "heated.npy"}, end=0.99)["u"], atol=1e-9)
    assert pulsed["u"].max() > 1e-3


@pytest.mark.parametrize(
    ("settings", "time", "steps"),
    [
        ({}, {"dt": 10}, 1),
        ({}, {"dt": 10, "max_dt": 2}, 5),
        ({}, {"dt": 10, "stop_when": "max(u) > 99"}, 100),
        ({"tasks": {"push": "1 + 0*t"}}, {"dt": 10}, 100),
        ({"tasks": {"push": "1 + 0*t"}}, {"dt": 10, "max_dt": 5}, 2),
        ({"grid": ROD, "fields": {"u": {"rate": 0, "boundary": "dirichlet(t)"}}}, {"dt": 10}, 100),
        ({"monitors": {"late": "t > 5"}, "fields": {"u": {"initial": "t", "rate": 1}}}, {"dt": 10}, 1),
    ],
)
def test_the_longest_controlled_step(stpipe, settings, time, steps):
    assert stpipe.run(tank("push", **time) | {"tasks": {"push": 1}} | settings)["steps"] == steps


@pytest.mark.parametrize(
    ("rate", "time", "steps"),
    [
        ("t", {"dt": 5, "max_dt": 1}, 2),
        ("t", {"dt": "5 + 0*max(u)"}, 100),
        ("1", {"dt": "5 + 0*max(u)"}, 2),
        ("1", {"dt": "5 + 0*max(u)", "max_dt": 1}, 10),
        ("1", {"dt": "11 + 0*max(u)"}, 100),
        ("1", {"dt": "t < 4 ? 2 : 0.5"}, 14),
    ],
)
def test_the_longest_given_step(stpipe, rate, time, steps):
    assert stpipe.run({"fields": {"u": {"rate": rate}}, "time": {"end": 10} | time})["steps"] == steps


def test_an_infinite_step_needs_an_end_or_a_bound(stpipe):
    pipeline = {"fields": {"u": {"rate": 1}}, "time": {"dt": "1/max(u)", "steps": 1}, "output": {"every": 1}}
    assert "max_dt" in stpipe.error(pipeline, status=3)
    assert stpipe.run(pipeline, "--set", "time.max_dt=0.5")["time"] == 0.5


def test_a_step_is_halved_until_its_result_allows_it(stpipe):
    report = stpipe.run({"fields": {"u": {"rate": 1}}, "time": {"dt": "8/(1 + 10*max(u))", "steps": 1}})
    assert (report["time"], report["rejected"]) == (1, 3)


def test_a_step_is_halved_until_its_result_is_finite(stpipe):
    fields = {"u": {"initial": 1, "rate": "-sqrt(u)"}, "clock": {"rate": 1}}
    report = stpipe.run({"fields": fields, "time": {"dt": "4 + max(clock)", "steps": 1}})
    assert (report["time"], report["u"]) == (1, pytest.approx(0.25, abs=0.01))


def test_halving_does_not_hide_a_blow_up(stpipe):
    fields = {"u": {"initial": 1, "rate": "-3*u"}, "count": {"next": "count + 1"}}
    time = {"method": "euler", "dt": "1 + 0*max(count)", "end": 1100}
    assert "no longer finite" in stpipe.error({"fields": fields, "time": time}, status=3)


@on_backends("reference", "cpu", "gpu")
@pytest.mark.parametrize("output", [{}, {"output": {"every": 0.5}}])
def test_stop_when_is_tested_after_every_step(stpipe, output, backend):
    time = {"dt": 0.1, "end": 9, "stop_when": "abs(max(u) - 0.7) < 0.01"}
    pipeline = {"grid": {"points": 4096}, "fields": {"u": {"rate": 1}}, "time": time} | output
    report = stpipe.run(pipeline, backend=backend)
    assert (report["stopped_early"], report["steps"]) == (True, 7)


def test_a_plan_of_several_steps_stops_in_time(stpipe):
    pipeline = {"grid": {"points": 4096}, "fields": {"u": {"rate": 1}}, "time": {"dt": 0.1, "end": 9}}
    plan = stpipe.command("plan", stpipe.path(pipeline), "--json", "--backend", "cpu", "--fuse-steps", 4).stdout
    (stpipe.folder / "plan.json").write_text(plan)
    options = "--plan", "plan.json", "--set", 'time.stop_when="max(u) > 0.65"'
    assert stpipe.run(pipeline, *options, backend="cpu")["steps"] == 7


@pytest.mark.parametrize("rtol", [1e-4, 1e-10])
def test_the_crossing_is_located(stpipe, rtol):
    time = CONTROLLED | {"rtol": rtol, "atol": 0, "stop_when": "max(u) >= 3"}
    report = stpipe.run({"fields": {"u": {"initial": 1, "rate": "u"}}, "time": time})
    assert 3 <= report["u"] < 3 * (1 + rtol)
    assert report["time"] == pytest.approx(np.log(3), abs=rtol)


def test_a_condition_that_holds_from_the_start_stops_after_a_step(stpipe):
    assert stpipe.run(tank(1, dt=0.05, stop_when="max(u) >= 0"))["time"] == 0.05


FLOW = {
    "grid": {"points": 200, "upper": 1, "periodic": True},
    "fields": {"u": {"rate": "(abs(t - 0.3) < 0.21)*(2 + x) - upwind_x(u, u)"}},
    "checkpoint": {"file": "state.h5"},
}
CHOSEN_STEPS = [
    {"dt": "0.4*dx / max(abs(u))", "end": 1},
    {"method": "bs32", "rtol": 1e-4, "atol": 1e-4, "end": 1, "stop_when": "max(u) > 1"},
]


@on_backends("cpu", "emulator", "gpu")
@pytest.mark.parametrize("time", CHOSEN_STEPS, ids=["given", "controlled"])
def test_chosen_steps_are_the_same_across_a_restart(stpipe, time, backend):
    whole = stpipe.run(FLOW | {"time": time})
    stpipe.run(FLOW | {"time": time | {"steps": 20}}, "--force", backend=backend)
    for _ in range(2):  # a run that has stopped stays stopped
        rest = stpipe.run(FLOW | {"time": time}, "--restart", "state.h5", backend=backend)
        assert (rest["time"], rest["steps"], rest["u"].tobytes()) == (
            whole["time"],
            whole["steps"],
            whole["u"].tobytes(),
        )


@pytest.mark.parametrize("time", CHOSEN_STEPS, ids=["given", "controlled"])
def test_chosen_steps_are_the_same_on_ranks(stpipe, mpirun, time):
    whole = stpipe.run(FLOW | {"time": time})
    mpirun(3, FLOW | {"time": time}, "--force", "--save", "ranks")
    assert np.load(stpipe.folder / "ranks" / "u.npy").tobytes() == whole["u"].tobytes()

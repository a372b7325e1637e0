"""Tuning while running. STPIPE_TUNE_SEED stands in for the clock, so that plans change at random steps."""

import json
import signal
import subprocess

import pytest
from compare import Comparison
from conftest import STPIPE, on_backends
from test_compiling import STALL, compiler, eventually, is_alive, leftovers, stalled_ids

HEAT = {
    "grid": {"points": [96, 40], "periodic": True},
    "fields": {"u": {"initial": "random()", "rate": "laplace(u)"}},
    "time": {"method": "heun", "dt": 0.1, "steps": 40},
    "monitors": {"size": "rms(u)"},
}
CHANGE = "% faster: "


def racing(stpipe, seed=1):
    return {"STPIPE_TUNE_SEED": str(seed), "STPIPE_CACHE": str(stpipe.folder / "cache")}


def run(stpipe, env, *options, pipeline=HEAT):
    done = stpipe.command("run", stpipe.path(pipeline), "--backend", "cpu", "--json", *options, env=env)
    return json.loads(done.stdout), [line for line in done.stderr.splitlines() if CHANGE in line]


def tried(stpipe):
    files = (stpipe.folder / "cache").glob("tuned-*.json")
    return max((json.loads(file.read_text())["measured"]["search"]["tried"] for file in files), key=len, default=[])


@on_backends("cpu", "emulator", "gpu")
@pytest.mark.parametrize("seed", [7, 1010])
def test_random_pipeline_under_changing_plans(stpipe, seed, backend):
    assert Comparison(STPIPE, backend, seed, stpipe.folder).faults("changing", 1) == []
    assert tried(stpipe)


@pytest.mark.parametrize("seed", [7, 1010])
def test_random_pipeline_under_changing_plans_on_three_ranks(stpipe, seed, mpirun):
    assert Comparison(STPIPE, "cpu", seed, stpipe.folder, ranks=3).faults("changing", 1) == []
    assert tried(stpipe)


def test_a_change_is_logged_reported_and_remembered(stpipe):
    report, changes = run(stpipe, racing(stpipe))
    assert changes[-1].endswith(CHANGE + report["plan"])
    assert report["best_cell_steps_per_second"] > 0
    assert report["monitors"] == stpipe.run(HEAT)["monitors"]
    header = stpipe.command("plan", stpipe.path(HEAT), "--backend", "cpu", env=racing(stpipe)).stdout
    assert f"{report['plan']} (tuned)" in header


def test_a_later_run_goes_on_with_other_plans(stpipe):
    run(stpipe, racing(stpipe), "--set", "time.steps=24")
    first = tried(stpipe)
    run(stpipe, racing(stpipe), "--set", "time.steps=24")
    both = tried(stpipe)
    assert 0 < len(first) < len(both) == len(set(both))
    assert both[: len(first)] == first


def test_a_near_size_starts_from_what_was_learned(stpipe):
    run(stpipe, racing(stpipe), "--set", "time.steps=24")

    def origin(points, *options):
        return stpipe.json("plan", HEAT, "--set", f"grid.points={points}", *options, env=racing(stpipe))["origin"]

    assert origin([96, 44]) == "tuned at another size"
    assert origin([960, 440]) == origin([96, 40], "--tune", "off") == "model"


@pytest.mark.parametrize("options", [["--tune", "off"], ["--fuse-stages", "2"], ["--plan", "plan.json"]])
def test_tuning_can_be_turned_off(stpipe, options):
    (stpipe.folder / "plan.json").write_text(json.dumps(stpipe.json("plan", HEAT)))
    assert run(stpipe, racing(stpipe), *options)[1] == tried(stpipe) == []


def test_a_short_run_compiles_nothing_more(stpipe):
    def kernels(name, *options):
        run(stpipe, {"STPIPE_CACHE": stpipe.folder / name}, *options)
        return sorted(path.name for path in (stpipe.folder / name).iterdir())

    assert kernels("on") == kernels("off", "--tune", "off")


def test_plans_change_under_error_control_and_between_outputs(stpipe):
    pipeline = HEAT | {"time": {"method": "bs32", "rtol": 1e-5, "atol": 1e-7, "end": 6}, "output": {"every": 0.7}}
    report, changes = run(stpipe, racing(stpipe), pipeline=pipeline)
    expected = stpipe.run(pipeline)
    assert changes
    assert all(report[key] == expected[key] for key in ("steps", "rejected", "monitors"))


def after_the_start(stpipe, action):
    """An environment in which the kernels of the start are in the cache, and any other meets the action."""
    env = compiler(stpipe, f"if [ -e started ]; then {action}; fi") | racing(stpipe)
    run(stpipe, env, "--tune", "off")
    (stpipe.folder / "started").touch()
    return env


def test_a_failing_compiler_is_passed_over_in_silence(stpipe):
    env = after_the_start(stpipe, "touch failed; exit 1")
    done = stpipe.command("run", stpipe.path(HEAT), "--backend", "cpu", "--json", env=env)
    assert (stpipe.folder / "failed").exists()
    assert json.loads(done.stdout)["monitors"] == stpipe.run(HEAT)["monitors"]
    assert "warning" not in done.stderr
    assert leftovers(stpipe) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_while_it_tunes_leaves_nothing_behind(stpipe, number, monkeypatch):
    env = after_the_start(stpipe, STALL)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    words = [STPIPE, "run", stpipe.path(HEAT), "--backend", "cpu", "--quiet"]
    with subprocess.Popen(words, cwd=stpipe.folder, stderr=subprocess.DEVNULL) as process:
        ids = stalled_ids(stpipe)
        process.send_signal(number)
        assert process.wait(60) == (128 + number if number == signal.SIGINT else -number)
    assert eventually(lambda: not any(map(is_alive, ids)) and not leftovers(stpipe))
    (stpipe.folder / "started").unlink()
    assert run(stpipe, env, "--set", "time.steps=8")[0]["steps"] == 8


def test_bench_copies_no_packed_field(stpipe):
    fields = {"u": {"initial": "x", "next": "u[1, 0] + layer"}, "layer": {"within": "j < 2", "next": "layer + u"}}
    pipeline = {"grid": {"points": [512, 512], "periodic": True}, "fields": fields, "time": {"steps": 4}}
    assert stpipe.json("bench", pipeline, "--budget", 0.1)["copy"]["cell_steps_per_second"] > 0

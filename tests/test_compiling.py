"""Compilers as processes: their time limit, and what is left when they or the run are killed."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import STPIPE, on_backends

HEAT = {
    "grid": {"points": [48, 40], "periodic": True},
    "fields": {"u": {"initial": "random()", "rate": "laplace(u)"}},
    "time": {"method": "heun", "dt": 1e-5, "steps": 1},
    "monitors": {"size": "rms(u)"},
}

# As cc does, it has a child and a temporary file. It notes the ids of its supervisor, itself and the child.
STALL = "mktemp; sleep 600 & echo $PPID $$ $! > ids.part; mv ids.part ids; wait"


def compiler(stpipe, action, source="of the step:"):
    """The environment for a compiler that first takes an action if the source is this file's, or has these words."""
    test = f'cmp -s -- "$word" {source}' if source.endswith(".c") else f'grep -qs -- "{source}" "$word"'
    script = stpipe.folder / "odd-cc"
    script.write_text(f'#!/bin/sh\nfor word; do [ -f "$word" ] && {test} && {{ {action}; }}; done\nexec cc "$@"\n')
    script.chmod(0o700)
    (stpipe.folder / "tmp").mkdir(exist_ok=True)
    return {
        "STPIPE_CC": str(script),
        "STPIPE_CACHE": str(stpipe.folder / "cache"),
        "TMPDIR": str(stpipe.folder / "tmp"),
    }


def save_first_choice(stpipe):
    (stpipe.folder / "first.c").write_text(stpipe.command("emit", stpipe.path(HEAT), "--backend", "cpu").stdout)


def run(stpipe, env, *options):
    return stpipe.command("run", stpipe.path(HEAT), "--backend", "cpu", "--json", *options, env=env)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_alive(process):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def stalled_ids(stpipe):
    assert eventually((stpipe.folder / "ids").exists)
    return [int(word) for word in (stpipe.folder / "ids").read_text().split()]


def leftovers(stpipe):
    return [*(stpipe.folder / "cache").glob("*.bin.*"), *(stpipe.folder / "tmp").iterdir()]


@contextlib.contextmanager
def launched(stpipe, env):
    words = [STPIPE, "run", stpipe.path(HEAT), "--backend", "cpu", "--json"]
    with subprocess.Popen(
        words,
        cwd=stpipe.folder,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_slow_plan_gives_way_and_is_remembered(stpipe):
    save_first_choice(stpipe)
    env = compiler(stpipe, STALL, "first.c") | {"STPIPE_COMPILE_SECONDS": "2.5"}
    first = run(stpipe, env)
    assert "more than 2.5 s" in first.stderr and first.stderr.count("compiling kernels") == 1
    assert json.loads(first.stdout)["monitors"] == stpipe.run(HEAT)["monitors"]
    assert not any(map(is_alive, stalled_ids(stpipe))) and not leftovers(stpipe)
    (stpipe.folder / "ids").unlink()
    assert not run(stpipe, env).stderr
    assert not (stpipe.folder / "ids").exists()


def test_ranks_give_up_a_slow_plan_together(stpipe, mpirun):
    env = compiler(stpipe, f"mkdir stalled 2>/dev/null && {{ {STALL}; }}") | {"STPIPE_COMPILE_SECONDS": "1.5"}
    done = mpirun(2, HEAT, "--json", env=env)
    assert done.stderr.count("more than 1.5 s") == 1
    assert json.loads(done.stdout)["monitors"] == stpipe.run(HEAT)["monitors"]


@pytest.mark.parametrize("options", [[], ["--fuse-stages", 2]], ids=["last", "forced"])
def test_a_plan_with_no_alternative_is_waited_for(stpipe, options):
    done = run(stpipe, compiler(stpipe, "sleep 0.2") | {"STPIPE_COMPILE_SECONDS": "0.01"}, *options)
    assert json.loads(done.stdout)["monitors"] == stpipe.run(HEAT)["monitors"]
    assert ("next candidate" in done.stderr) == (not options)


def test_a_slow_plan_is_waited_for_if_all_others_fail(stpipe):
    save_first_choice(stpipe)
    env = compiler(stpipe, 'cmp -s "$word" first.c || exit 1; sleep 0.5') | {"STPIPE_COMPILE_SECONDS": "0.4"}
    assert json.loads(run(stpipe, env).stdout)["monitors"] == stpipe.run(HEAT)["monitors"]


def test_a_limit_must_be_a_number(stpipe):
    assert "STPIPE_COMPILE_SECONDS is 'soon'" in stpipe.error(
        HEAT, backend="cpu", env={"STPIPE_COMPILE_SECONDS": "soon"}
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_while_compiling_leaves_nothing(stpipe, number):
    with launched(stpipe, compiler(stpipe, STALL)) as process:
        ids = stalled_ids(stpipe)
        assert leftovers(stpipe)
        os.killpg(process.pid, number)
        assert process.wait(timeout=5) == -number
    assert eventually(lambda: not any(map(is_alive, ids)))
    assert eventually(lambda: not list(stpipe.folder.rglob("tmp.*")))
    run(stpipe, compiler(stpipe, ":"))  # the signal may have come between making another folder and starting in it
    assert eventually(lambda: not leftovers(stpipe))


@pytest.mark.parametrize("victim", [0, 1], ids=["supervisor", "compiler"])
def test_a_run_survives_a_killed_compiler(stpipe, victim):
    save_first_choice(stpipe)
    with launched(stpipe, compiler(stpipe, STALL, "first.c")) as process:
        ids = stalled_ids(stpipe)
        os.kill(ids[victim], signal.SIGKILL)
        report, notes = process.communicate(timeout=60)
    assert "ended by a signal" in notes and json.loads(report)["monitors"] == stpipe.run(HEAT)["monitors"]
    assert eventually(lambda: not any(map(is_alive, ids))) and not leftovers(stpipe)


def test_a_trim_removes_the_files_of_dead_compilers_only(stpipe):
    with launched(stpipe, compiler(stpipe, STALL, "the monitors")) as process:
        ids = stalled_ids(stpipe)
        run(stpipe, compiler(stpipe, ":") | {"STPIPE_CC": "cc"})
        assert any(list(folder.glob("tmp.*")) for folder in leftovers(stpipe))
        os.kill(process.pid, signal.SIGSTOP)
        for victim in ids[0], ids[2], process.pid:
            os.kill(victim, signal.SIGKILL)
    assert leftovers(stpipe)
    run(stpipe, compiler(stpipe, ":"))
    assert eventually(lambda: not leftovers(stpipe))


def test_a_host_may_ignore_its_children(stpipe):
    done = subprocess.run(
        [STPIPE, "run", stpipe.path(HEAT), "--backend", "cpu", "--json"],
        env=os.environ | {"STPIPE_CACHE": str(stpipe.folder / "cache")},
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["monitors"] == stpipe.run(HEAT)["monitors"]


@on_backends("opencl")
def test_opencl_can_be_stopped(stpipe, backend):
    env = {"STPIPE_CACHE": stpipe.folder / "cache", "STPIPE_COMPILE_SECONDS": "0.01"}
    done = stpipe.command("run", stpipe.path(HEAT), "--backend", backend, "--json", env=env)
    assert "OpenCL needs more than 0.01 s" in done.stderr
    assert json.loads(done.stdout)["monitors"] == stpipe.run(HEAT)["monitors"]

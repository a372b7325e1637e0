"""Signals and time limits stop a run at a checkpoint."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import pytest
from compare import launcher
from conftest import STPIPE, on_backends

ENDLESS = {
    "grid": {"points": 64, "periodic": True},
    "fields": {"u": {"initial": "random()", "rate": "laplace(u)"}},
    "time": {"method": "euler", "dt": 0.1, "end": 1e9},
    "checkpoint": {"file": "state.h5"},
}


@contextmanager
def launched(stpipe, backend, before=(), env=None, pipeline=ENDLESS):
    words = [*before, STPIPE, "run", stpipe.path(pipeline), "--backend", backend, "--schedule", "unfused"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = os.environ | (env or {})
    with subprocess.Popen(words, cwd=stpipe.folder, env=env, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_steps(process):
    """The titles follow the start, during which Ctrl-C ends a run at once. Output files appear too early to tell."""
    assert any(line.split()[:1] == ["step"] for line in process.stdout)


def assert_stopped(stpipe, process, number):
    message = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number, message
    assert "go on with --restart state.h5" in message and "stop_after_minutes" not in message
    with h5py.File(stpipe.folder / "state.h5") as state:
        assert state["time"][0] > 0


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGUSR1, signal.SIGXCPU])
def test_a_request_to_stop_leaves_a_checkpoint(stpipe, number):
    with launched(stpipe, "cpu", ["env", "--default-signal"]) as process:
        wait_for_steps(process)
        process.send_signal(number)
        assert_stopped(stpipe, process, number)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_state_of_an_unbroken_run(stpipe, number):
    pipeline = ENDLESS | {"fields": {"u": {"initial": "random()", "rate": 1}}, "output": {"file": "run.h5"}}
    with launched(stpipe, "cpu", pipeline=pipeline) as process:
        wait_for_steps(process)
        assert "another run" in stpipe.error(pipeline, status=1)
        process.send_signal(number)
        assert_stopped(stpipe, process, number)
    with h5py.File(stpipe.folder / "state.h5") as state:
        steps, stored = round(state["time"][0] / 0.1), state["u"][:]
    same_length = pipeline | {"time": {"method": "euler", "dt": 0.1, "steps": steps}}
    assert stpipe.run(same_length, "--force", backend="cpu")["u"].tobytes() == stored.tobytes()


@on_backends("cpu", "opencl")
def test_nohup_ignores_a_hang_up_and_still_hears_sigterm(stpipe, backend):
    with launched(stpipe, backend, ["nohup"]) as process:
        wait_for_steps(process)
        process.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.terminate()
        assert_stopped(stpipe, process, signal.SIGTERM)


def test_a_signal_to_all_of_a_job_waits_for_the_compiler(stpipe):
    """The compiler is a program in Python, since a shell would unblock the signal."""
    compiler = stpipe.folder / "slow-cc"
    compiler.write_text(
        "#!/usr/bin/env python3\nimport os, sys, time\nopen('compiling', 'w')\n"
        "while not os.path.exists('signalled'): time.sleep(0.02)\nos.execvp('cc', ['cc', *sys.argv[1:]])\n"
    )
    compiler.chmod(0o700)
    with launched(stpipe, "cpu", env={"STPIPE_CC": str(compiler)}) as process:
        while not (stpipe.folder / "compiling").exists() and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGUSR1)
        (stpipe.folder / "signalled").touch()
        assert_stopped(stpipe, process, signal.SIGUSR1)


def test_sigusr1_passes_through_mpirun(stpipe, mpirun):
    with launched(stpipe, "cpu", launcher(2)) as process:
        wait_for_steps(process)
        process.send_signal(signal.SIGUSR1)
        assert_stopped(stpipe, process, signal.SIGUSR1)


def is_running(process):
    with suppress(FileNotFoundError, ProcessLookupError):
        return "\nState:\tZ" not in Path(f"/proc/{process}/status").read_text()
    return False


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_rank_ends_the_others(stpipe, mpirun, victim):
    tell = ["sh", "-c", 'echo $$ >"rank-${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"; exec "$@"', "sh"]
    with launched(stpipe, "cpu", launcher(3) + tell) as process:
        wait_for_steps(process)
        ranks = [int((stpipe.folder / f"rank-{rank}").read_text()) for rank in range(3)]
        assert all(map(is_running, ranks))
        os.kill(ranks[victim], signal.SIGKILL)
        process.communicate(timeout=60)
        assert process.returncode != 0
    deadline = time.monotonic() + 30
    while any(map(is_running, ranks)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_stops_in_time_and_says_why(stpipe):
    limit = ["--set", "checkpoint.stop_after_minutes=0.002", "--backend", "reference", "--json"]
    done = stpipe.command("run", stpipe.path(ENDLESS), *limit, status=143)
    assert "since checkpoint.stop_after_minutes have passed; go on with --restart state.h5" in done.stderr
    with h5py.File(stpipe.folder / "state.h5") as state:
        assert state["time"][0] == json.loads(done.stdout)["time"] > 0

"""Runs that are stopped, killed, or short of disk. STPIPE_KILLS sets how many kills are tried."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from conftest import STPIPE, TOP, on_backends

# Chaotic enough that a lost bit stays lost.
RUN = {
    "grid": {"points": [24, 19], "periodic": True},
    "fields": {
        "u": {"initial": "i*j/400", "rate": "0.1*laplace(u) + v + 0.01*t/(1 + t)"},
        "v": {"initial": 0.3, "rate": "u - u*u*u"},
    },
    "monitors": {"peak": "max(u)"},
    "time": {"dt": 0.07, "end": 6},
    "output": [{"file": "run.h5", "every": 0.5}, {"file": "run.csv", "every": 0.25}, {"file": "f.npy", "every": 2}],
    "checkpoint": {"file": "state.h5", "every": 1.3},
}
ADAPTIVE = RUN | {"time": {"method": "dopri5", "end": 6, "rtol": 1e-8, "atol": 1e-8, "max_dt": 1}}
ENDLESS = RUN | {"time": {"dt": 0.07, "end": 1e9}, "output": {"file": "run.h5"}, "checkpoint": {"file": "state.h5"}}
RESTART = ("--restart", "state.h5")


def read(path, *names):
    with h5py.File(path) as file:
        return [file[name][:] for name in names]


def take_results(folder):
    """Removes the outputs and the checkpoint, and returns their contents."""
    arrays = read(folder / "run.h5", "time", "u", "v") + read(folder / "state.h5", "time", "u", "v")
    others = sorted([*folder.glob("*.csv"), *folder.glob("*.npy"), *folder.glob("*.xdmf")])
    results = [array.tobytes() for array in arrays] + [path.read_bytes() for path in others]
    for path in [*others, *folder.glob("*.h5")]:
        path.unlink()
    return results


def halfway(pipeline):
    return pipeline | {"time": pipeline["time"] | {"end": 2}}


@contextlib.contextmanager
def past_a_checkpoint(stpipe, pipeline):
    words = [STPIPE, "run", stpipe.path(pipeline), "--backend", "cpu", "--threads", "1", "--quiet"]
    with subprocess.Popen(words, cwd=stpipe.folder) as process:
        try:
            while not (stpipe.folder / "state.h5").exists():
                assert process.poll() is None
                time.sleep(0.001)
            yield process
        finally:
            process.kill()


@on_backends("cpu", "cuda")
@pytest.mark.parametrize("pipeline", [RUN, ADAPTIVE], ids=["constant", "adaptive"])
def test_a_restart_on_another_back_end_continues_every_file(stpipe, pipeline, backend):
    unbroken = stpipe.run(pipeline)
    expected = take_results(stpipe.folder)
    stpipe.run(halfway(pipeline), backend=backend)
    found = stpipe.run(pipeline, *RESTART, backend="cpu" if backend == "cuda" else "reference")
    assert take_results(stpipe.folder) == expected and found["steps"] == unbroken["steps"]


def test_three_ranks_restart_on_two(stpipe, mpirun):
    stpipe.run(ADAPTIVE)
    expected = take_results(stpipe.folder)
    mpirun(3, halfway(ADAPTIVE))
    mpirun(2, ADAPTIVE, *RESTART)
    assert take_results(stpipe.folder) == expected


def test_kills_at_random_moments(stpipe):
    pipeline = RUN | {"time": {"dt": 0.07, "end": 60}}
    seconds = 0
    for _ in range(2):  # the first compiles
        with past_a_checkpoint(stpipe, pipeline) as process:
            began = time.monotonic()
            assert process.wait() == 0
            seconds = time.monotonic() - began
        (frames,) = read(stpipe.folder / "run.h5", "u")
        expected = take_results(stpipe.folder)
    moments, kills = random.Random(1), 0
    while kills < int(os.environ.get("STPIPE_KILLS", "5")):
        with past_a_checkpoint(stpipe, pipeline) as process:
            time.sleep(moments.uniform(0, seconds))
        kills += process.returncode == -signal.SIGKILL
        times, found = read(stpipe.folder / "run.h5", "time", "u")
        assert all(np.array_equal(found[n], frames[n]) for n in np.flatnonzero(np.isfinite(times)))
        stpipe.run(pipeline, *RESTART, backend="cpu")
        assert take_results(stpipe.folder) == expected


def test_a_run_stops_in_time_by_itself(stpipe):
    began = time.monotonic()
    assert "--restart state.h5" in stpipe.error(ENDLESS, "--set", "checkpoint.stop_after_minutes=0.02", status=143)
    assert 1.2 < time.monotonic() - began < 30
    times, stored = read(stpipe.folder / "state.h5", "time", "u")
    assert stpipe.run(ENDLESS, *RESTART, "--set", f"time.end={float(times[0])!r}")["u"].tobytes() == stored.tobytes()


def test_unfit_checkpoints_are_refused(stpipe):
    stpipe.run(halfway(RUN))
    assert "another grid" in stpipe.error(RUN, *RESTART, "--set", "grid.points=[24,20]")
    assert "other fields" in stpipe.error(RUN, *RESTART, "--set", "fields.w.initial=0")
    assert "not a checkpoint" in stpipe.error(RUN, "--restart", "run.h5")
    whole = (stpipe.folder / "state.h5").read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (20, len(whole) // 2))
    for damaged in (*flipped, whole[:-100], b""):
        (stpipe.folder / "state.h5").write_bytes(damaged)
        assert "cannot use state.h5" in stpipe.error(RUN, *RESTART)


def test_a_blow_up_keeps_the_last_finite_checkpoint(stpipe):
    stpipe.error(RUN, "--set", 'fields.v.rate="t > 3 ? 1/0 : 0"', status=3)
    times, v = read(stpipe.folder / "state.h5", "time", "v")
    assert 2.6 <= times[0] < 3 and np.isfinite(v).all()


def test_checkpoints_of_version_1_still_restart(stpipe):
    sample = shutil.copy(TOP / "tests" / "samples" / "checkpoint-1.h5", stpipe.folder / "sample.h5")
    pipeline = RUN | {"output": {"every": 0.5}}
    assert stpipe.error(pipeline, "--restart", sample, status=0) == ""
    restarted = stpipe.run(pipeline, "--restart", sample)
    assert restarted["u"].tobytes() == stpipe.run(pipeline, "--force")["u"].tobytes()


def test_nothing_is_touched_by_a_run_that_is_refused(stpipe):
    stpipe.run(RUN)
    before = {path: path.read_bytes() for path in stpipe.folder.glob("*.*")}
    assert "--force" in stpipe.error(RUN)
    for source in ("run.h5", "./f_u_000001.npy"):
        assert "is an input" in stpipe.error(RUN, "--force", "--set", f'fields.u.initial={{file="{source}";}}')
    assert "is an input" in stpipe.error(RUN, "--force", "--trace", "test.cfg")
    assert "two outputs" in stpipe.error(RUN, "--force", "--set", 'checkpoint.file="./run.h5"')
    env = {"STPIPE_CC": "absent-compiler", "STPIPE_CACHE": stpipe.folder / "cache"}
    assert "compiler" in stpipe.error(RUN, "--force", backend="cpu", status=1, env=env)
    assert before == {path: path.read_bytes() for path in stpipe.folder.glob("*.*")}


def test_a_full_disk_keeps_the_earlier_frames(stpipe):
    pipeline = RUN | {"time": {"dt": 0.07, "end": 60}}
    stpipe.run(pipeline)
    (frames,) = read(stpipe.folder / "run.h5", "u")
    expected = take_results(stpipe.folder)
    done = subprocess.run(
        [STPIPE, "run", "test.cfg", "--backend", "reference"],
        cwd=stpipe.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400000, 400000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1 and "cannot write" in done.stderr and "run.h5" in done.stderr
    times, found = read(stpipe.folder / "run.h5", "time", "u")
    assert 5 < len(times) < len(frames) and np.array_equal(found, frames[: len(times)])
    stpipe.run(pipeline, *RESTART)
    assert take_results(stpipe.folder) == expected

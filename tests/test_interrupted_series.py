"""A series is left as a kill, a power failure or a full disk would leave it at each of its writes.

STPIPE_OUTAGES sets how many random outcomes of a power failure are tried between two syncs.
"""

import gzip
import io
import itertools
import os
import random
import struct
import subprocess
import time

import h5py
import numpy as np
import pytest
from conftest import STPIPE, TOP

# A frame is a chunk, and a node of HDF5's index holds 64. So the root splits at frame 64, and a leaf at frame 121.
PIPELINE = {
    "grid": {"points": [16, 16], "periodic": True},
    "fields": {"u": {"initial": 1, "rate": "v"}, "v": {"initial": 0.3, "rate": "-u"}},
    "time": {"dt": 0.0625, "steps": 130},
    "output": {"file": "run.h5", "every_steps": 1},
    "checkpoint": {"file": "state.h5"},
}
RESTART = ("--restart", "early.h5", "--force")
SECTOR, PAGE = 512, 4096
# It uses up the time that is allowed for a commit after each frame, so the frames between checkpoints share one.
SLOW_DISK = {"SYNC_MS": 20}


def arrays(content):
    with h5py.File(io.BytesIO(content)) as file:
        return [file[name][:] for name in ("time", "u", "v")]


def whole_frames(content, expected):
    """Checks those that have a time, and counts those before any that has none."""
    found = arrays(content)
    whole = np.flatnonzero(np.isfinite(found[0]))
    assert all(np.array_equal(a[whole], b[whole]) for a, b in zip(found, expected, strict=True))
    return (whole == np.arange(len(whole))).sum()


def between_syncs(folder, unit):
    """Lists of changes, torn into units. A change is an offset and its bytes, or a new size and none."""
    log, changes = io.BytesIO((folder / "run.changes").read_bytes()), []
    while header := log.read(16):
        offset, count = struct.unpack("qq", header)
        if count < 0:
            yield changes
            changes = []
            continue
        borders = [offset, *range(offset - offset % unit + unit, offset + count, unit), offset + count]
        changes += [(start, log.read(end - start)) for start, end in itertools.pairwise(borders)]
    yield changes


def changed(content, changes):
    content = bytearray(content)
    for offset, written in changes:
        content += bytes(max(0, offset - len(content)))
        content[offset : offset + len(written) if written else None] = written
    return bytes(content)


def after_kills(content, folder):
    """A kill can end a write between any two pages."""
    for change in itertools.chain(*between_syncs(folder, PAGE)):
        yield (content := changed(content, [change]))


def after_outages(content, changes, chance):
    """Any of the sectors that are not synced may reach the disk, in any order."""
    changes = [(at, written) for at, written in changes if not written or content[at : at + len(written)] != written]
    tries = int(os.environ.get("STPIPE_OUTAGES", "4"))
    if 2 ** len(changes) <= 2 * tries:
        choices = [some for size in range(1, len(changes)) for some in itertools.combinations(changes, size)]
    else:
        choices = [chance.sample(changes, chance.randrange(1, len(changes))) for _ in range(tries)]
    return [changed(content, some) for some in choices]


@pytest.fixture
def preloaded(stpipe):
    shim = stpipe.shim(TOP / "tests" / "record_writes.c")
    return {"LD_PRELOAD": shim, "ASAN_OPTIONS": "verify_asan_link_order=0"}


@pytest.fixture
def series(stpipe):
    """The bytes of the series after 62 steps, where early.h5 is the checkpoint, and after all of them."""
    stpipe.run(PIPELINE, "--set", "time.steps=62")
    (stpipe.folder / "state.h5").rename(stpipe.folder / "early.h5")
    early = (stpipe.folder / "run.h5").read_bytes()
    stpipe.run(PIPELINE, "--force")
    return {"early": early, "finished": (stpipe.folder / "run.h5").read_bytes()}


def restart(stpipe, content, status=0, env=None):
    """Returns the series and the messages."""
    (stpipe.folder / "run.h5").write_bytes(content)
    message = stpipe.error(PIPELINE, *RESTART, status=status, env=env)
    return (stpipe.folder / "run.h5").read_bytes(), message


def check_restart(stpipe, content, expected):
    content, warnings = restart(stpipe, content)
    assert whole_frames(content, expected) == 131 and not warnings


# A finished series is first cut back to the checkpoint's 63 frames. Between the splits, all frames are written alike.
@pytest.mark.parametrize(("start", "restarted_at"), [("early", (64, 121)), ("finished", (63,))])
def test_a_kill_within_any_write_loses_nothing(stpipe, preloaded, series, start, restarted_at):
    last = 122 if start == "early" else 64
    (stpipe.folder / "run.h5").write_bytes(series[start])
    settings = ("--set", f"time.steps={last}", "--set", "checkpoint.every=0.0625")
    stpipe.error(PIPELINE, *RESTART, *settings, status=0, env=preloaded)
    expected, counts = arrays(series["finished"]), []
    for number, content in enumerate(after_kills(series[start], stpipe.folder)):
        if counts and 67 < counts[-1] < 119 and number % 5:
            continue
        counts.append(whole_frames(content, expected))
        if counts[-1] in restarted_at and number % 4 == 0:
            check_restart(stpipe, content, expected)
    counts = counts[counts.index(63) :]
    assert counts == sorted(counts) and set(counts) == set(range(63, last + 2))


def replay_outages(stpipe, content, expected, least):
    """No outcome has fewer frames than both the sync before it and the one after. Returns the counts at the syncs."""
    chance, counts = random.Random(1), [least]
    for changes in between_syncs(stpipe.folder, SECTOR):
        outcomes = after_outages(content, changes, chance) if counts[-1] else []
        content = changed(content, changes)
        counts.append(whole_frames(content, expected))
        floor = min(counts[-2:]) if counts[-1] >= counts[-2] else 63
        assert all(whole_frames(outcome, expected) >= floor for outcome in outcomes)
    return counts


# A commit spans the frames between two checkpoints, splits and all. In the last case, a frame is one number.
@pytest.mark.parametrize(("points", "steps", "every"), [(16, 130, 59), (16, 600, 600), (1, 520, 255)])
def test_a_power_failure_loses_no_frame_that_was_committed(stpipe, preloaded, points, steps, every):
    pipeline = PIPELINE | {
        "grid": {"points": [points, points], "periodic": True},
        "time": {"dt": 0.0625, "steps": steps},
        "checkpoint": {"file": "state.h5", "every": every / 16},
    }
    stpipe.error(pipeline, "--set", "time.steps=0", status=0)
    first = (stpipe.folder / "run.h5").read_bytes()
    stpipe.error(pipeline, "--restart", "state.h5", status=0, env=preloaded | SLOW_DISK)
    counts = replay_outages(stpipe, first, arrays((stpipe.folder / "run.h5").read_bytes()), 1)
    assert counts == sorted(counts) and set(counts) >= {*range(1, steps + 1, every), steps + 1}


def test_a_power_failure_while_a_series_is_cut_back(stpipe, preloaded, series):
    restart(stpipe, series["finished"], env=preloaded | SLOW_DISK)
    expected = arrays(series["finished"])
    assert min(replay_outages(stpipe, series["finished"], expected, 131)) == 63
    chance, content = random.Random(2), series["finished"]
    for changes in itertools.islice(between_syncs(stpipe.folder, SECTOR), 12):
        check_restart(stpipe, changed(content, chance.sample(changes, len(changes) // 2)), expected)
        content = changed(content, changes)


def test_frames_reach_the_disk_when_no_other_follows(stpipe, preloaded):
    outputs = [{"file": file, "times": [0, 0.125, 0.25]} for file in ("run.h5", "run.csv", "f.npy")]
    pipeline = PIPELINE | {"time": {"dt": 0.0625, "end": 1e12}, "output": outputs}
    env = os.environ | {name: str(value) for name, value in (preloaded | {"SYNC_MS": 100}).items()}
    words = [STPIPE, "run", stpipe.path(pipeline), "--backend", "reference", "--quiet"]
    wanted, log = {"run.h5", "run.xdmf", "run.csv", "f_v_000002.npy"}, stpipe.folder / "syncs.log"
    with subprocess.Popen(words, cwd=stpipe.folder, env=env) as run:
        try:
            while not (stpipe.folder / "f_v_000002.npy").exists():
                assert run.poll() is None
                time.sleep(0.01)
            deadline, synced = time.monotonic() + 10, []
            while not (wanted <= set(synced) and synced[-1] == stpipe.folder.name):
                assert time.monotonic() < deadline
                time.sleep(0.05)
                synced = [os.path.basename(line) for line in log.read_text().splitlines()]
        finally:
            run.kill()
    assert synced.count("run.csv") > 1
    on_disk = changed(b"", itertools.chain(*list(between_syncs(stpipe.folder, SECTOR))[:-1]))
    assert list(arrays(on_disk)[0]) == [0, 0.125, 0.25]


def test_tiny_frames_share_their_syncs(stpipe, preloaded):
    outputs = [{"file": file, "every_steps": 1} for file in ("run.h5", "run.csv", "f.npy")]
    stpipe.error(PIPELINE | {"output": outputs}, "--set", "time.steps=500", status=0, env=preloaded | SLOW_DISK)
    assert (stpipe.folder / "syncs.log").read_text().count("run.h5") < 250
    assert len(arrays((stpipe.folder / "run.h5").read_bytes())[0]) == 501


def test_a_failed_write_loses_nothing(stpipe, preloaded, series):
    expected, counts = arrays(series["finished"]), set()
    for write in range(8, 26):
        content, message = restart(stpipe, series["early"], status=1, env=preloaded | {"FAILING_WRITE": write})
        assert "cannot write run.h5: No space left" in message
        counts.add(whole_frames(content, expected))
        check_restart(stpipe, content, expected)
    assert min(counts) in (63, 64) and len(counts) > 1


def test_a_journal_of_version_1_is_still_followed(stpipe, series):
    """The sample was killed while a leaf split, when two leaves held the same frames. Unless the split is finished, the
    second restart frees their room and then uses it."""
    stpipe.run(PIPELINE, "--force", "--set", "time.steps=120")
    sample = (TOP / "tests" / "samples" / "series-1-interrupted.h5.gz").read_bytes()
    (stpipe.folder / "run.h5").write_bytes(gzip.decompress(sample))
    assert stpipe.error(PIPELINE, "--restart", "state.h5", status=0) == ""
    check_restart(stpipe, (stpipe.folder / "run.h5").read_bytes(), arrays(series["finished"]))

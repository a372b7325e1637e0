"""A series is left as a kill or a full disk would leave it at each of its writes."""

import gzip
import io
import struct

import h5py
import numpy as np
import pytest
from conftest import TOP

# A frame is a chunk, and a node of HDF5's index holds 64. So the root splits at frame 64, and a leaf at frame 121.
PIPELINE = {
    "grid": {"points": [16, 16], "periodic": True},
    "fields": {"u": {"initial": 1, "rate": "v"}, "v": {"initial": 0.3, "rate": "-u"}},
    "time": {"dt": 0.0625, "steps": 130},
    "output": {"file": "run.h5", "every_steps": 1},
    "checkpoint": {"file": "state.h5"},
}
RESTART = ("--restart", "early.h5")


def arrays(content):
    with h5py.File(io.BytesIO(content)) as file:
        return [file[name][:] for name in ("time", "u", "v")]


def whole_frames(content, expected):
    """Checks those that have a time, and counts them."""
    found = arrays(content)
    count = np.isfinite(found[0]).sum()
    assert all(np.array_equal(a[:count], b[:count]) for a, b in zip(found, expected, strict=True))
    return count


def states(content, changes):
    """The file after each change, and within some. A kill can end a write between two pages, so a node of the index
    is also seen with only its start written."""
    content, changes = bytearray(content), io.BytesIO(changes)
    while header := changes.read(16):
        offset, count = struct.unpack("qq", header)
        content += bytes(max(0, offset - len(content)))
        change = changes.read(count)
        if not count:
            del content[offset:]
        for end in (256, count) if change.startswith(b"TREE") else (count,):
            content[offset : offset + end] = change[:end]
            yield bytes(content)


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
    stpipe.run(PIPELINE)
    return {"early": early, "finished": (stpipe.folder / "run.h5").read_bytes()}


def restart(stpipe, content, status=0, env=None):
    """Returns the series and the messages."""
    (stpipe.folder / "run.h5").write_bytes(content)
    message = stpipe.error(PIPELINE, *RESTART, status=status, env=env)
    return (stpipe.folder / "run.h5").read_bytes(), message


def check_restart(stpipe, content, expected):
    content, warnings = restart(stpipe, content)
    assert whole_frames(content, expected) == 131 and not warnings


# A finished series is first cut back to the checkpoint's 63 frames.
@pytest.mark.parametrize(("start", "restarted_at"), [("early", (64, 121)), ("finished", (63,))])
def test_a_kill_after_any_write_loses_nothing(stpipe, preloaded, series, start, restarted_at):
    restart(stpipe, series[start], env=preloaded)
    expected, counts = arrays(series["finished"]), []
    for content in states(series[start], (stpipe.folder / "run.changes").read_bytes()):
        counts.append(whole_frames(content, expected))
        if counts[-1] in restarted_at:
            check_restart(stpipe, content, expected)
    assert set(counts) == set(range(63, 132))
    assert all(counts.count(frame) > counts.count(70) for frame in restarted_at), "these frames no longer do more"


def test_a_failed_write_loses_nothing(stpipe, preloaded, series):
    expected, counts = arrays(series["finished"]), set()
    for write in range(12, 36):
        content, message = restart(stpipe, series["early"], status=1, env=preloaded | {"FAILING_WRITE": write})
        assert "cannot write run.h5: No space left" in message
        counts.add(whole_frames(content, expected))
        check_restart(stpipe, content, expected)
    assert counts == {63, 64, 65}


def test_a_journal_of_version_1_is_still_followed(stpipe, series):
    """The sample was killed while a leaf split, when two leaves held the same frames. Unless the split is finished, the
    second restart frees their room and then uses it."""
    stpipe.run(PIPELINE, "--force", "--set", "time.steps=120")
    sample = (TOP / "tests" / "samples" / "series-1-interrupted.h5.gz").read_bytes()
    (stpipe.folder / "run.h5").write_bytes(gzip.decompress(sample))
    assert stpipe.error(PIPELINE, "--restart", "state.h5", status=0) == ""
    check_restart(stpipe, (stpipe.folder / "run.h5").read_bytes(), arrays(series["finished"]))

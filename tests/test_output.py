"""What a run prints and writes, through the real readers."""

import fcntl
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import STPIPE, TOP, on_backends

CLOCK = {
    "grid": {"points": [5, 3], "upper": [1, 6]},
    "fields": {"u": {"initial": "x + y", "rate": 1}},
    "time": {"dt": 0.3, "end": 1},
}


@pytest.mark.parametrize(
    ("when", "times"),
    [
        ({}, [0, 1]),
        ({"every": 0.4}, [0, 0.4, 0.8, 1]),
        ({"every": 0.5}, [0, 0.5, 1]),
        ({"every_steps": 2}, [0, 0.6, 1]),
        ({"times": [0.7, 0.1]}, [0.1, 0.7]),
    ],
)
def test_frames_come_at_their_times(stpipe, when, times):
    stpipe.run(CLOCK | {"output": {"file": "run.h5"} | when})
    with h5py.File(stpipe.folder / "run.h5") as file:
        t, y, x = (np.array(dimension[0]) for dimension in file["u"].dims)
        np.testing.assert_allclose(t, times)
        np.testing.assert_allclose(y, [1, 3, 5])
        np.testing.assert_allclose(file["u"], t[:, None, None] + y[:, None] + x)


@on_backends("cpu", "cuda")
def test_tasks_vectors_and_staggered_fields(stpipe, backend):
    fields = {"x": {"initial": 3}, "v": {"initial": ["i", "j"], "location": "face"}}
    output = {"file": "run.h5", "fields": ["x", "v", "twice"]}
    stpipe.run(
        CLOCK | {"precision": "single", "fields": fields, "tasks": {"twice": "2*x"}, "output": output}, backend=backend
    )
    with h5py.File(stpipe.folder / "run.h5") as file:
        assert (file["v_x"].shape, file["v_y"].shape, file["x"].dtype) == ((2, 3, 6), (2, 4, 5), np.float32)
        assert (file["twice"][:] == 6).all() and (file["v_y"][1, :, 0] == range(4)).all()
        assert [file[name].dims[2][0].name for name in ("x", "v_x")] == ["/x_", "/x_vertex"]
        assert "twice" in file.attrs["pipeline"]


@on_backends("cpu", "cuda")
@pytest.mark.parametrize("points", [[1200001], [1001, 1100], [130, 70, 131], [3, 500000]])
def test_large_arrays_are_written_in_pieces(stpipe, points, backend):
    index = ["i", "i + nx*j", "i + nx*(j + ny*k)"][len(points) - 1]
    found = stpipe.run(
        {
            "grid": {"points": points},
            "fields": {"u": {"initial": index}},
            "time": {"steps": 0},
            "output": {"file": "run.h5"},
        },
        backend=backend,
    )
    expected = np.arange(np.prod(points)).reshape(points[::-1])
    with h5py.File(stpipe.folder / "run.h5") as file:
        assert np.array_equal(found["u"], expected) and np.array_equal(file["u"][0], expected)


def test_the_format_is_still_that_of_version_1(stpipe):
    with h5py.File(TOP / "tests" / "samples" / "series-1.h5") as sample:
        stpipe.run(sample.attrs["pipeline"])
        with h5py.File(stpipe.folder / "series-1.h5") as file:
            assert file.attrs["stpipe_format"] == sample.attrs["stpipe_format"] == 1
            assert all(np.array_equal(file[name], sample[name]) for name in ("time", "x", "y", "u"))


def test_another_runs_file_is_left_alone(stpipe):
    with open(stpipe.folder / "run.h5", "w") as live:
        live.write("frames")
        live.flush()
        fcntl.lockf(live, fcntl.LOCK_EX)
        assert "another run" in stpipe.error(CLOCK | {"output": {"file": "run.h5"}}, status=1)
    assert (stpipe.folder / "run.h5").read_text() == "frames"


def test_unwritable_places(stpipe):
    assert "absent/run.h5" in stpipe.error(CLOCK | {"output": {"file": "absent/run.h5"}}, status=1)
    assert "cannot save" in stpipe.error(CLOCK, "--save", "test.cfg", status=1)


def test_run_prints_plan_monitors_and_speed(stpipe):
    words = [
        "run",
        stpipe.path(CLOCK | {"monitors": {"least": "min(u)"}, "output": {"every": 0.5}}),
        "--backend",
        "cpu",
    ]
    lines = [line.split() for line in stpipe.command(*words).stdout.splitlines() if line]
    assert [line[0] for line in lines[:4]] == ["grid", "method", "device", "plan"]
    assert lines[4:8] == [["step", "time", "least"], ["0", "0", "1.1"], ["2", "0.5", "1.6"], ["4", "1", "2.1"]]
    assert lines[8][-1].endswith("cell-steps/s")
    assert stpipe.command(*words, "--quiet").stdout == ""


def peak_memory(*settings):
    words = [
        STPIPE,
        "run",
        TOP / "bench" / "workloads" / "heat2d-walls.cfg",
        "--backend",
        "cpu",
        "--fuse-steps",
        "1",
        "--quiet",
    ]
    words += [word for setting in settings for word in ("--set", setting)]
    subprocess.run(words, check=True)  # so that the compiler is not counted
    # A child's peak starts from its parent's, so a small parent does the measuring.
    measure = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"
    return 1024 * int(subprocess.check_output([sys.executable, "-c", measure, *words]))


def test_memory_is_twice_the_state_and_flat_in_the_steps():
    if b"__asan_init" in STPIPE.read_bytes():
        pytest.skip("ASan holds on to freed memory")
    small, long = (peak_memory("grid.points=[256,128]", f"time.steps={steps}") for steps in (10, 10000))
    assert long < small + (4 << 20)
    assert peak_memory("grid.points=[4000,4000]", "time.steps=5") < small + 2.3 * 8 * 4000**2

"""Ranks, devices and parts: the same bytes however the domain is cut, and failures that end every rank."""

import json
import subprocess

import h5py
import numpy as np
import pytest
from compare import Comparison
from conftest import STPIPE, TOP, on_backends

WORKLOADS = TOP / "bench" / "workloads"


def assert_same(stpipe, expected, report):
    report = json.loads(report.stdout)
    assert all(report[key] == expected[key] for key in ("time", "steps", "rejected", "monitors"))
    assert np.load(stpipe.folder / "cut" / "u.npy").tobytes() == expected["u"].tobytes()
    return report


def diffusion(points, periodic, rate="laplace(u)", **time):
    return {
        "grid": {"points": points, "periodic": periodic},
        "fields": {"u": {"initial": "random()", "rate": rate, "boundary": "robin(1, 2, t)"}},
        "time": {"method": "heun", "dt": 0.05, "steps": 5} | time,
        "monitors": {"size": "rms(u)", "slope": "max(d_x(u))", "probe": f"at(u, {', '.join('1' for _ in points)})"},
    }


CUTS = {
    "corners in three dimensions": (
        8,
        8,
        diffusion([131, 13, 11], ["x", "z"], "laplace(u) + u[1, 1, -1] + delta(3, 4, 5)"),
    ),
    "halos wider than a part": (6, 6, diffusion([9, 7], True, "u[2, -5] - u[0, 3]")),
    "more ranks than points": (4, 3, diffusion([5, 3], False)),
    "adaptive steps": (3, 3, diffusion([101], False, method="dopri5", dt=2, rtol=1e-6)),
}


@pytest.mark.parametrize("name", CUTS)
def test_ranks_give_the_same_bytes(stpipe, mpirun, name):
    ranks, parts, pipeline = CUTS[name]
    report = assert_same(
        stpipe, stpipe.run(pipeline), mpirun(ranks, pipeline, "--json", "--save", "cut", env={"STPIPE_RIMS": "1"})
    )
    assert (report["ranks"], report["parts"]) == (ranks, parts)


@on_backends("cpu", "emulator", "cuda")
@pytest.mark.parametrize(("seed", "ranks"), [(70, 2), (1075, 3)])
def test_random_pipeline_on_ranks(tmp_path, mpirun, seed, ranks, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path, ranks=ranks).faults(plans=3) == []


@on_backends("opencl")
def test_two_devices_in_one_process(stpipe, backend):
    env = {"POCL_DEVICES": "pthread pthread"}
    if json.loads(stpipe.command("devices", "--json", env=env).stdout)[backend]["count"] < 2:
        pytest.skip("there are not two OpenCL devices")
    pipeline = diffusion([37, 41], True) | {"monitors": {}}
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, "--devices", "0,1", backend=backend, env=env)
    assert found["parts"] == 2 and found["u"].tobytes() == expected["u"].tobytes()
    assert "no device 7" in stpipe.error(pipeline, "--devices", "0,7", backend=backend, status=1, env=env)


def test_one_rank_prints_compiles_and_writes(stpipe, mpirun):
    pipeline = diffusion([40, 30], True) | {"output": {"file": "out.h5", "every_steps": 2}}
    done = mpirun(3, pipeline, "--verbose", "--trace", "trace", env={"STPIPE_CACHE": str(stpipe.folder / "cache")})
    assert done.stdout.count("parts ") == 1 and done.stderr.count("compiled the monitors") == 1
    with h5py.File(stpipe.folder / "out.h5") as file:
        frames = file["u"][:]
    stpipe.run(pipeline)
    with h5py.File(stpipe.folder / "out.h5") as file:
        assert len(frames) == 4 and frames.tobytes() == file["u"][:].tobytes()
    assert any(event["name"] == "halo" for event in json.loads((stpipe.folder / "trace.2").read_text()))


def test_a_blow_up_on_one_rank_ends_all(mpirun):
    pipeline = diffusion([20, 30], False, "y > 25 ? 1e200*u*u : 0", steps=10**9)
    assert mpirun(3, pipeline, status=3).stderr.count("no longer finite") == 1


def test_an_error_on_one_rank_ends_all(mpirun):
    pipeline = diffusion([20, 30], False)
    assert mpirun(2, pipeline | {"output": {"file": "absent/out.h5"}}, status=1).stderr.count("cannot write") == 1
    spoil = '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || export STPIPE_CC=absent-compiler; exec "$@"'
    message = mpirun(2, pipeline, status=1, before=["sh", "-c", spoil, "sh"]).stderr
    assert message.count("cannot run the C compiler") >= 1 and "on rank 1" in message


def test_ranks_share_a_tuned_plan(stpipe, mpirun):
    pipeline, env = diffusion([64, 64], True), {"STPIPE_CACHE": str(stpipe.folder / "cache")}
    mpirun(2, pipeline, "--budget", 1, name="tune", env=env)
    assert "(tuned)" in mpirun(2, pipeline, env=env).stdout


def test_the_model_weighs_messages_and_thin_parts(stpipe):
    def steps(points, ranks):
        options = [
            "--set",
            f"grid.points={points}",
            "--set",
            "time.method=euler",
            "--ranks",
            ranks,
            "--target",
            "sm_90",
        ]
        return stpipe.json("plan", WORKLOADS / "heat3d.cfg", *options)["steps"]

    assert steps([128, 128, 128], 8) > steps([128, 128, 16], 1) > 0
    assert steps([16, 1, 16], 8) <= 2


def test_no_rank_holds_the_whole_grid(stpipe, mpirun):
    pipeline = diffusion([256, 256], True)
    whole = stpipe.json("run", pipeline)["array_bytes"]
    assert json.loads(mpirun(4, pipeline, "--json").stdout)["array_bytes"] < 0.4 * whole


@on_backends("cuda")
@pytest.mark.parametrize("points", [[2048, 2048, 1030], [4400000000]])
def test_more_points_than_32_bits_can_count(stpipe, points, backend):
    """Each point holds its own index, modulo a prime, and hands it on along the last axis."""
    index, shift = ("i + nx*(j + ny*{})", "0, 0, 1") if len(points) == 3 else ("{}", "1")
    last = "k" if len(points) == 3 else "i"
    moved = index.format(f"mod({last} + t, {points[-1]})")
    pipeline = {
        "precision": "single",
        "grid": {"points": points, "periodic": True},
        "fields": {"u": {"initial": f"mod({index.format(last)}, 8191)", "next": f"u[{shift}]"}},
        "time": {"steps": 5},
        "monitors": {"wrong": f"sum(u != mod({moved}, 8191))", "counted": "sum(u >= 0)"},
    }
    done = subprocess.run(
        [STPIPE, "run", stpipe.path(pipeline), "--backend", backend, "--json"],
        capture_output=True,
        text=True,
        check=False,
    )
    if "GPU memory" in done.stderr:
        pytest.skip(done.stderr)
    assert json.loads(done.stdout)["monitors"] == {"wrong": 0, "counted": np.prod(points)}


@on_backends("opencl")
def test_an_array_beyond_an_opencl_devices_limit_is_refused(stpipe, backend, devices):
    if devices[backend]["target"] != "opencl":
        pytest.skip("only PoCL's limit can be set")
    pipeline = {"grid": {"points": [8192, 4400]}, "fields": {"u": {"next": "u + 1"}}, "time": {"steps": 1}}
    options = ["--schedule", "unfused"]
    assert "--blocks" in stpipe.error(pipeline, *options, backend=backend, status=1, env={"POCL_MEMORY_LIMIT": 1})


@on_backends("emulator", "cuda")
def test_halos_stay_under_way_across_a_reduction(stpipe, backend):
    pipeline = {
        "grid": {"points": [20, 24], "periodic": True},
        "fields": {
            "u": {"initial": "random()", "next": "a[0, 1] + new(v)[0, -2]"},
            "v": {"initial": "random()", "next": "u[0, 1] - v/2"},
        },
        "tasks": {"a": "new(v)[0, 1]/max(new(v)) + u[0, -1]/4"},
        "time": {"steps": 5},
    }
    found = stpipe.run(pipeline, "--schedule", "unfused", "--blocks", 3, backend=backend, env={"STPIPE_RIMS": 1})
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()

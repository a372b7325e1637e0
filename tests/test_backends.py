"""OpenCL and HIP: the GPU strategies at both warp widths, and what is said when a back end cannot be used."""

import json
import os
import re
from pathlib import Path

import pytest
from conftest import TOP, on_backends

WORKLOADS = sorted((TOP / "bench" / "workloads").glob("*.cfg"))
MARCHING = {"length": 6, "prefetch": 1, "unroll": 1}
STRATEGIES = {
    "registers": ([150, 13], MARCHING | {"cells": 2}),
    "planes": ([21, 13, 9], MARCHING | {"threads": [16, 8], "cells": [1, 2], "inbox": 1}),
    "rings": ([22, 13, 9], {"threads": [16, 4], "cells": [2, 1], "length": 6, "prefetch": 1, "queued": 1}),
    "line": ([900], MARCHING | {"threads": 64, "cells": 1}),
}


def heat(points):
    field = {"initial": "random()", "rate": "laplace(u) / (3 + sqrt(u^2))", "boundary": "neumann(t)"}
    grid = {"points": points, "periodic": ["x"] if len(points) > 1 else False}
    return {"grid": grid, "fields": {"u": field}, "time": {"method": "heun", "dt": 0.1, "steps": 3}}


@on_backends("opencl")
@pytest.mark.parametrize("warp", [32, 64])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_gpu_strategy_under_opencl(stpipe, strategy, warp, backend):
    points, shape = STRATEGIES[strategy]
    pipeline = heat(points) | {"precision": "single" if warp == 64 else "double"}
    pipeline |= {"monitors": {"size": "rms(u)"}} if strategy == "registers" else {}
    group = {"stages": 2, "strategy": strategy, "threads": warp, "occupancy": 1} | shape
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False, "groups": [group]}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    expected = stpipe.run(pipeline)
    found = stpipe.run(pipeline, "--plan", "plan.json", backend=backend, env={"STPIPE_OPENCL_WARP": warp})
    assert (found["u"].tobytes(), found["monitors"]) == (expected["u"].tobytes(), expected["monitors"])


@on_backends("opencl")
def test_opencl_promises_no_progress_and_plan_says_so(stpipe, backend):
    assert "cannot promise" in stpipe.command("plan", stpipe.path(heat([64, 64])), "--backend", backend).stdout
    assert "cannot promise" in stpipe.error(heat([64, 64]), "--schedule", "multi", name="plan", backend=backend)


@on_backends("opencl")
def test_a_kernel_that_does_not_compile_shows_the_log(stpipe, backend):
    message = stpipe.error(heat([64]), backend=backend, status=1, env={"STPIPE_OPENCL_FLAGS": "-Dbarrier=? -Didx=?"})
    assert "could not compile" in message and re.search(r"\d+:\d+", message)


@on_backends("opencl")
def test_a_missing_driver_is_named(stpipe, backend):
    assert "no OpenCL driver" in stpipe.error(
        heat([64]), backend=backend, status=1, env={"OCL_ICD_VENDORS": stpipe.folder}
    )


@on_backends("opencl")
def test_a_device_without_double_precision_is_refused(stpipe, backend):
    shim = stpipe.shim(TOP / "tests" / "no_doubles.c")
    assert "no double precision" in stpipe.error(heat([64]), backend=backend, status=1, env={"LD_PRELOAD": shim})


def test_amd_gpus_get_plans_of_their_own(stpipe):
    def group(name, target):
        return stpipe.json("plan", TOP / "bench" / "workloads" / f"{name}.cfg", "--target", target)["groups"][0]

    for target in ("gfx908", "gfx90a", "gfx942"):
        assert group("heat3d", target)["predicted"]["local_bytes"] <= 64 << 10
        assert "cluster" not in group("flat-ode", target)
        assert group("heat2d", target)["threads"][0] % 64 == 0
    assert group("heat3d", "sm_90")["predicted"]["local_bytes"] > 64 << 10


@pytest.fixture
def hip_build():
    if "STPIPE_HIP" not in os.environ:
        pytest.skip("STPIPE_HIP does not name a build with AMD's HIP")
    return Path(os.environ["STPIPE_HIP"]).resolve()


@pytest.mark.parametrize(
    ("workload", "target"),
    [(workload, "gfx90a") for workload in WORKLOADS] + [(workload, "gfx908") for workload in WORKLOADS[:3]],
    ids=lambda value: getattr(value, "stem", value),
)
def test_workload_compiles_for_amd(stpipe, hip_build, workload, target):
    report = stpipe.json("emit", workload, "--target", target, stpipe=hip_build)
    registers = re.findall(r"group_\d+: (\d+) vector registers.* spills \d+ vector", report["log"])
    assert len(registers) == report["source"].count("/* Group ")
    assert all(0 < int(count) <= 512 for count in registers)
    assert target != "gfx90a" or all(int(count) <= 16 for count in re.findall(r"spills (\d+) vector", report["log"]))
    assert registers or all("vector registers" in solve["log"] for solve in report["solves"])

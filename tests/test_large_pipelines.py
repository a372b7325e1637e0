"""Pipelines of many fields, tasks and monitors: they give the interpreter's bytes, from functions of bounded length."""

import json
import re
import resource
import subprocess

import pytest
from conftest import STPIPE

QUICK = {"STPIPE_CFLAGS": "-O1"}


def coupled(count, grid, term="laplace({u})", method="heun", **field):
    """Every rate reads a sum over all fields, which slices must carry."""
    fields = {
        f"u{i}": {"initial": "random()", "rate": f"1e-3 * {term.format(u=f'u{i}')} + u{(i + 1) % count} * total"}
        | field
        for i in range(count)
    }
    tasks = {"total": "sqrt(" + " + ".join(f"{name}^2" for name in fields) + ")"}
    pipeline = {"tasks": tasks, "fields": fields, "time": {"method": method, "dt": 1e-3, "steps": 2}}
    return pipeline | ({"grid": grid} if grid else {})


def chain(count):
    tasks = {"a0": "u"} | {f"a{i + 1}": f"0.5 * a{i} + 0.25 * u * u" for i in range(count)}
    fields = {"u": {"initial": "random()", "rate": f"a{count}"}}
    return {"grid": {"points": [20]}, "tasks": tasks, "fields": fields, "time": {"dt": 0.1, "steps": 1}}


def source(stpipe, pipeline, *options):
    return stpipe.command("emit", stpipe.path(pipeline), "--backend", "cpu", *options).stdout


def assert_same_bytes(found, expected, pipeline):
    assert found["monitors"] == expected["monitors"]
    assert all(found[name].tobytes() == expected[name].tobytes() for name in pipeline["fields"])


FUSED = ["--fuse-steps", 1]
WEIGHTS = {"parameters": {"w": [0.01 * m for m in range(41)]}}
LARGE = {
    "odes": (coupled(90, None, "{u}", "rk4"), FUSED),
    "walls": (coupled(42, {"points": [600, 5]}, boundary="neumann(t)") | {"precision": "single"}, FUSED),
    "shared-tile": (coupled(42, {"points": [20, 9, 7], "periodic": True}), [*FUSED, "--schedule", "multi"]),
    "sweep": (
        coupled(82, {"points": [70], "order": 4}, "d_x({u})", "euler", boundary="dirichlet(1)"),
        ["--schedule", "unfused"],
    ),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_sliced_kernel_gives_the_interpreters_bytes(stpipe, name):
    pipeline, options = LARGE[name]
    options = [*options, "--threads", 2]
    assert "carried[" in source(stpipe, pipeline, *options).replace("_floats", "")
    assert_same_bytes(stpipe.run(pipeline, *options, backend="cpu", env=QUICK), stpipe.run(pipeline), pipeline)


def test_many_monitors_on_ranks(stpipe, mpirun):
    pipeline = coupled(1, {"points": [90], "periodic": True}) | WEIGHTS | {"precision": "single"}
    kinds = ["mean", "max", "min", "rms"]
    pipeline["monitors"] = {f"m{i}": f"{kinds[i % 4]}(correlate_x(u0, w) * u0[{i}] * x)" for i in range(16)}
    found = json.loads(mpirun(2, pipeline, "--json", env=QUICK).stdout)
    assert found["monitors"] == stpipe.run(pipeline)["monitors"]


def test_functions_do_not_grow_with_the_fields(stpipe):
    def lengths(count):
        text = source(stpipe, coupled(count, {"points": [32, 32], "periodic": True}), *FUSED)
        return [len(body) for body in re.findall(r"^ST_SLICE .*?^}", text, re.DOTALL | re.MULTILINE)]

    few, many = lengths(60), lengths(600)
    assert max(many) < 3 * max(few) and sum(many) < 12 * sum(few)


def test_a_long_chain_of_tasks_runs_on_a_small_stack(stpipe):
    def run(pipeline, backend):
        words = [STPIPE, "run", stpipe.path(pipeline), "--backend", backend, "--json", "--threads", "1"]
        done = subprocess.run(
            words,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, resource.RLIM_INFINITY)),
            capture_output=True,
            check=True,
        )
        return json.loads(done.stdout)["monitors"]["last"]

    def expected(u):
        """The chain's fixed point is u^2 / 2."""
        return u + 0.1 * u * u / 2

    for count, backend in (9000, "reference"), (1000, "cpu"):
        pipeline = chain(count) | {"monitors": {"last": "max(u)"}}
        pipeline["fields"]["u"]["initial"] = 0.75
        pipeline["time"]["method"] = "euler"
        assert run(pipeline, backend) == pytest.approx(expected(0.75), rel=1e-14)


def test_a_long_plan_is_compiled_in_pieces(stpipe):
    pipeline = coupled(1, {"points": [24, 24]}, method="rkl2", boundary="neumann(0)")
    pipeline["time"]["stages"] = 30
    env = {"STPIPE_CFLAGS": "-O0", "STPIPE_CACHE": stpipe.folder / "cache"}
    found = stpipe.run(pipeline, "--schedule", "unfused", backend="cpu", env=env)
    assert_same_bytes(found, stpipe.run(pipeline), pipeline)
    assert sum(b"group_2" in path.read_bytes() for path in (stpipe.folder / "cache").glob("cpu-*.bin")) > 1


def test_helpers_that_a_run_cannot_need_are_not_compiled(stpipe):
    def compiled(*options):
        words = ["run", stpipe.path(pipeline), "--backend", "cpu", "--verbose", *options]
        notes = stpipe.command(*words, env={"STPIPE_CACHE": stpipe.folder / "cache"}).stderr
        return set(re.findall(r"compiled the (.*) in", notes))

    pipeline = coupled(1, {"points": [24], "location": "vertex"}, method="bs32", boundary="dirichlet(t)")
    pipeline["time"] = {"method": "bs32", "dt": 1e-3, "steps": 2, "rtol": 1e-3}
    for reuse in False, True:
        groups = [{"stages": 1, "strategy": "sweep", "cells": 32}] * 4
        plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": reuse, "groups": groups}
        (stpipe.folder / f"{reuse}.json").write_text(json.dumps(plan))
    assert compiled("--plan", "False.json") == {"step", "initial state", "finiteness check"}
    assert compiled("--plan", "True.json") == {"step", "first stage"}

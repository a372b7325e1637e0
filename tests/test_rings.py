"""Tiles that march through rings give the reference interpreter's bytes."""

import json
import random

import numpy as np
import pytest
from compare import Comparison
from conftest import GPUS, STPIPE, TOP, on_backends


def write_plan(stpipe, share, cut, **knobs):
    shape = {"strategy": "rings", "threads": [16, 4], "cells": 1, "occupancy": 1, "length": 7, "prefetch": 1} | knobs
    groups = [{"stages": stages} | shape for stages in cut]
    plan = {"version": 1, "steps": 1, "share": share, "parts": 1, "reuse": False, "groups": groups}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    return "--plan", "plan.json"


@pytest.mark.parametrize(
    ("backend", "seed"),
    [("emulator", seed) for seed in [0, 2, 3, 1004, 1036]]
    + [(gpu, seed) for gpu in GPUS for seed in [*range(20), *range(1000, 1020)]],
    indirect=["backend"],
)
def test_random_pipeline(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults("rings") == []


@on_backends("emulator", "gpu")
@pytest.mark.parametrize(
    ("workload", "share", "cut", "knobs"),
    [
        ("navier-stokes-tgv", "late", [3, 3, 3], {"queued": 9, "hasty": 1}),
        ("hotspot3d", "coefficients", [2, 2, 2, 2, 2, 2, 1], {"queued": 1, "ahead": 1, "threads": [8, 8]}),
        ("elastic3d", "states", [1, 1], {"cells": [2, 1], "queued": 3}),
    ],
)
def test_a_workload_on_a_grid_that_no_tile_divides(stpipe, backend, workload, share, cut, knobs):
    words = [TOP / "bench" / "workloads" / f"{workload}.cfg", "--set=grid.points=[41,19,17]", "--set=time.steps=2"]
    expected = stpipe.run(*words, "--schedule=unfused", backend=backend)
    found = stpipe.run(*words, *write_plan(stpipe, share, cut, **knobs), backend=backend)
    fields = [name for name in expected if isinstance(expected[name], np.ndarray)]
    assert "rings" in found["plan"] and fields
    assert [name for name in fields if found[name].tobytes() != expected[name].tobytes()] == []


@on_backends("emulator", "gpu")
@pytest.mark.parametrize(("precision", "periodic"), [("double", ["x", "z"]), ("single", ["y"])])
def test_profiles_come_from_shared_memory(stpipe, backend, precision, periodic):
    """Each stage reads them in its halo too, and beyond seams, walls and cuts."""
    grid = {"points": [41, 19, 17], "lower": 0, "upper": 1, "periodic": periodic, "order": 4}
    grid["map"] = {axis: f"{axis} + 0.2*{axis}*(1 - {axis})*(1 - 2*{axis})" for axis in "xyz"}
    u = {"initial": "random()", "rate": "laplace(u) + d_z(u*(z^3 + z))", "boundary": "neumann(0.1)"}
    pipeline = {"precision": precision, "grid": grid, "fields": {"u": u}}
    pipeline["time"] = {"method": "heun", "dt": 1e-5, "steps": 2}
    plan = write_plan(stpipe, "states", [2], cells=[2, 1])
    kernels = stpipe.command("emit", stpipe.path(pipeline), "--backend", backend, *plan).stdout
    assert all(f"{axis}0 + n" in kernels for axis in "xyz")
    found = stpipe.run(pipeline, *plan, "--blocks", 2, backend=backend)
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


@on_backends("emulator", "gpu")
@pytest.mark.parametrize("planes", [3, 4])
def test_a_march_that_reads_a_whole_period_away_or_more(stpipe, backend, planes):
    u = {"initial": "random()", "next": "(u[1, 0, 4] + u[0, 1, -4] + k[0, 0, 4] + k[0, 0, -3])/4"}
    grid = {"points": [20, 6, planes], "periodic": True}
    pipeline = {"grid": grid, "fields": {"k": {"initial": "random()"}, "u": u}, "time": {"steps": 2}}
    found = stpipe.run(pipeline, *write_plan(stpipe, "states", [1]), backend=backend)
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


def nearly_halfway(chance):
    """Whole numbers below 2^53, whose quotient lies as near to halfway between two doubles as any can."""
    while True:
        divisor = chance.choice([2**53 - chance.randrange(1, 999), chance.randrange(2**52, 2**53)]) | 1
        miss = chance.choice([-3, -1, 1, 3])
        halfway = miss * pow(divisor, -1, 2**54) % 2**54
        if halfway > 2**53:
            return (halfway * divisor - miss) >> 54, divisor


def hard_operands(count):
    """Hard roundings at every scale, with zeros and subnormal numbers among them. All quotients are finite."""
    chance, numbers = random.Random(1), np.random.default_rng(1)
    pairs = np.array([nearly_halfway(chance) for _ in range(count)], dtype=float).T
    reach = numbers.choice([30, 1100], count)
    pairs = np.ldexp(pairs, np.minimum(numbers.integers(-reach, reach, (2, count)), 1023) - 52)
    pairs[0, ::50] = 0
    pairs *= numbers.choice([-1, 1], (2, count))
    with np.errstate(all="ignore"):
        pairs[1, ~np.isfinite(pairs[0] / pairs[1])] = 3
    return pairs


@on_backends("emulator", "cuda", "hip")
def test_a_division_without_a_branch_rounds_correctly(stpipe, backend):
    a, b = hard_operands(256 * 1024).reshape(2, 256, 1024)
    np.save(stpipe.folder / "a.npy", a)
    np.save(stpipe.folder / "b.npy", b)
    fields = {"a": {"initial": {"file": "a.npy"}}, "b": {"initial": {"file": "b.npy"}}, "q": {"next": "a/b"}}
    pipeline = {"grid": {"points": [1024, 256]}, "fields": fields, "time": {"steps": 1}}
    found = stpipe.run(pipeline, *write_plan(stpipe, "states", [1], threads=64, hasty=1), backend=backend)
    assert np.count_nonzero(found["q"].view(np.int64) != (a / b).view(np.int64)) == 0


def hard_radicands(count):
    """Those whose roots lie nearest to halfway between two numbers, at every scale, among any others and zeros."""
    numbers, radicands = np.random.default_rng(2), []
    for miss in range(1 - 2 * count, 2 * count, 8):
        halfway = 1
        for bit in range(3, 55):  # until its square is miss, modulo 2^55
            halfway += ((halfway * halfway - miss) >> bit & 1) << (bit - 1)
        halfway = max(halfway, 2**54 - halfway)
        radicands.append(float(halfway * halfway - miss))
    radicands = np.concatenate([radicands, numbers.uniform(2.0**106, 2.0**108, count - len(radicands))])
    reach = numbers.choice([15, 550], count)
    radicands = np.ldexp(radicands, 2 * np.minimum(numbers.integers(-reach, reach), 511) - 106)
    radicands[::50], radicands[1::500] = 0.0, -0.0
    return numbers.permutation(radicands)


@on_backends("emulator", "cuda", "hip")
def test_a_root_without_a_branch_rounds_correctly(stpipe, backend):
    a = hard_radicands(128 * 1024).reshape(128, 1024)
    np.save(stpipe.folder / "a.npy", a)
    fields = {"a": {"initial": {"file": "a.npy"}}, "r": {"next": "sqrt(a)"}}
    pipeline = {"grid": {"points": [1024, 128]}, "fields": fields, "time": {"steps": 1}}
    found = stpipe.run(pipeline, *write_plan(stpipe, "states", [1], threads=64, hasty=1), backend=backend)
    assert np.count_nonzero(found["r"].view(np.int64) != np.sqrt(a).view(np.int64)) == 0

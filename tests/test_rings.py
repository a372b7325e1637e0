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
        ("elastic3d", "states", [1, 1], {"cells": [2, 1], "queued": 3, "unroll": 3}),
        ("maxwell-yee-graded", "states", [2], {"hasty": 1}),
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


def nearly_halfway(chance, bits):
    """Whole numbers of so many bits, whose quotient lies as near to halfway between two numbers as any can."""
    top = 2**bits
    while True:
        divisor = chance.choice([top - chance.randrange(1, 999), chance.randrange(top // 2, top)]) | 1
        miss = chance.choice([-3, -1, 1, 3])
        halfway = miss * pow(divisor, -1, 2 * top) % (2 * top)
        if halfway > top:
            return (halfway * divisor - miss) >> (bits + 1), divisor


def powers(numbers, real, shape):
    """Half of them are near zero. The others reach from below the least number to the greatest."""
    greatest = np.finfo(real).maxexp - 1
    reach = numbers.choice([30, greatest + 77], shape[-1])
    return np.minimum(numbers.integers(-reach, reach, shape), greatest)


def hard_operands(real, count):
    """Hard roundings at every scale, with zeros and subnormal numbers among them. All quotients are finite."""
    chance, numbers, bits = random.Random(1), np.random.default_rng(1), np.finfo(real).nmant + 1
    pairs = np.array([nearly_halfway(chance, bits) for _ in range(count)], dtype=float).T
    pairs = np.ldexp(pairs, powers(numbers, real, (2, count)) + 1 - bits).astype(real)
    pairs[0, ::50] = 0
    pairs *= numbers.choice([-1, 1], (2, count))
    with np.errstate(all="ignore"):
        pairs[1, ~np.isfinite(pairs[0] / pairs[1])] = 3
    return pairs


def hard_radicands(real, count):
    """Those whose roots lie nearest to halfway between two numbers, at every scale, among any others and zeros."""
    numbers, radicands, bits = np.random.default_rng(2), [], np.finfo(real).nmant + 1
    for miss in range(1 - 2 * count, 2 * count, 8):
        halfway = 1
        for bit in range(3, bits + 2):  # until its square is miss, modulo 2^(bits + 2)
            halfway += ((halfway * halfway - miss) >> bit & 1) << (bit - 1)
        halfway = max(halfway, 2 ** (bits + 1) - halfway)
        radicands.append(float(halfway * halfway - miss))
    radicands = np.concatenate([radicands, 4.0**bits * numbers.uniform(1, 3.99, count - len(radicands))])
    radicands = np.ldexp(radicands, (powers(numbers, real, [count]) & -2) - 2 * bits).astype(real)
    radicands[::50], radicands[1::500] = 0.0, -0.0
    return numbers.permutation(radicands)


def hastily(stpipe, backend, formula, **operands):
    """The formula's value, from a kernel that takes no branch for it."""
    fields = {name: {"initial": {"file": f"{name}.npy"}} for name in operands} | {"q": {"next": formula}}
    for name, values in operands.items():
        np.save(stpipe.folder / f"{name}.npy", values)
    pipeline = {"grid": {"points": list(operands["a"].shape[::-1])}, "fields": fields, "time": {"steps": 1}}
    pipeline["precision"] = "single" if operands["a"].dtype == np.float32 else "double"
    plan = write_plan(stpipe, "states", [1], threads=64, hasty=1)
    assert "&doubt" in stpipe.command("emit", stpipe.path(pipeline), "--backend", backend, *plan).stdout
    return stpipe.run(pipeline, *plan, backend=backend)["q"]


@on_backends("emulator", "cuda", "hip")
@pytest.mark.parametrize("real", [np.float64, np.float32])
def test_a_division_without_a_branch_rounds_correctly(stpipe, backend, real):
    a, b = hard_operands(real, 256 * 1024).reshape(2, 256, 1024)
    assert hastily(stpipe, backend, "a/b", a=a, b=b).tobytes() == (a / b).tobytes()


@on_backends("emulator", "cuda", "hip")
@pytest.mark.parametrize("real", [np.float64, np.float32])
def test_a_root_without_a_branch_rounds_correctly(stpipe, backend, real):
    a = hard_radicands(real, 128 * 1024).reshape(128, 1024)
    assert hastily(stpipe, backend, "sqrt(a)", a=a).tobytes() == np.sqrt(a).tobytes()

"""Every way of cutting the work gives the reference interpreter's bytes."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from compare import Comparison
from conftest import GPUS, STPIPE, TOP, on_backends

FUNCTIONS = "cbrt exp log log10 sin cos tan asin acos atan sinh cosh tanh erf erfc"


@pytest.mark.parametrize(
    ("backend", "seed"),
    [("cpu", seed) for seed in range(8)] + [(gpu, seed) for gpu in GPUS for seed in range(40)],
    indirect=["backend"],
)
def test_random_pipeline(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults() == []


@pytest.mark.parametrize(
    ("backend", "seed"),
    [("cpu", seed) for seed in range(1000, 1005)]
    + [("emulator", seed) for seed in range(1018, 1020)]
    + [(gpu, seed) for gpu in GPUS for seed in range(1000, 1040)],
    indirect=["backend"],
)
def test_random_pipeline_with_arrays_slabs_and_data(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults(plans=3) == []


@pytest.mark.parametrize(
    ("backend", "seed"),
    [("cpu", seed) for seed in (9001, 9006, 9010)] + [(gpu, seed) for gpu in GPUS for seed in range(9000, 9020)],
    indirect=["backend"],
)
def test_random_pipeline_that_is_stiff_or_incompressible(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults(plans=2) == []


@pytest.mark.parametrize(
    ("backend", "seed"),
    [("cpu", 5003), ("cpu", 5011), ("emulator", 5013)] + [(gpu, seed) for gpu in GPUS for seed in range(5009, 5016)],
    indirect=["backend"],
)
def test_random_pipeline_with_a_map_or_coordinates(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults(plans=2) == []


@pytest.mark.parametrize("seed", range(41, 45))
def test_random_pipeline_with_gpu_kernels(tmp_path, seed):
    assert Comparison(STPIPE, "emulator", seed, tmp_path).faults() == []


@on_backends("cpu", "emulator", "cuda")
@pytest.mark.parametrize("seed", [1, 2, 5])
def test_random_pipeline_with_shared_tiles(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults("multi", plans=2) == []


@pytest.fixture
def sanitized(monkeypatch):
    if "STPIPE_SANITIZED" not in os.environ:
        pytest.skip("STPIPE_SANITIZED does not name a build with ASan and UBSan")
    monkeypatch.setenv("STPIPE_CFLAGS", "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all")
    return Path(os.environ["STPIPE_SANITIZED"]).resolve()


@pytest.mark.parametrize("seed", [60, 61, 1022, 1023])
def test_random_pipeline_under_sanitizers(tmp_path, sanitized, seed):
    assert Comparison(sanitized, "cpu", seed, tmp_path).faults(plans=2) == []


@pytest.mark.parametrize("case", sorted((TOP / "tests" / "cases" / "input").glob("*.cfg")), ids=lambda case: case.stem)
def test_failures_unwind_cleanly_under_sanitizers(stpipe, sanitized, case):
    text = case.read_text(encoding="utf-8")
    status = 2 if "expect exit 2" in text else 3 if "expect exit 3" in text else 0
    assert "Sanitizer" not in stpipe.error(case, status=status, backend="cpu", stpipe=sanitized)


@on_backends("cpu", "gpu")
@pytest.mark.parametrize("precision", ["double", "single"])
def test_maths_functions_do_not_depend_on_the_plan(stpipe, precision, backend):
    terms = " + ".join([*(f"{name}(w)" for name in FUNCTIONS.split()), "pow(w, u)", "atan2(w, u)", "hypot(w, u)"])
    pipeline = {
        "precision": precision,
        "grid": {"points": [83, 21]},
        "tasks": {"w": "0.5 + 0.3*sin(u[1, 0] + u[-1, 1])"},
        "fields": {"u": {"initial": "0.5 + random()", "rate": f"laplace(u) + {terms}", "boundary": "neumann(0.1)"}},
        "time": {"method": "heun", "dt": 0.01, "steps": 4},
    }
    unfused = stpipe.run(pipeline, "--schedule", "unfused", backend=backend)["u"]
    assert stpipe.run(pipeline, "--fuse-steps", 2, "--blocks", 3, backend=backend)["u"].tobytes() == unfused.tobytes()
    np.testing.assert_allclose(unfused, stpipe.run(pipeline)["u"], rtol=50 * np.finfo(unfused.dtype).eps)


@on_backends("cpu", "cuda", "hip")
def test_exp_is_within_an_ulp_from_underflow_to_overflow(stpipe, backend):
    numbers = np.random.default_rng(3)
    spans = [(-1, 1), (-40, 40), (-760, 720), (-747, -707), (707, 711), (-1e-9, 1e-9), (-1e300, 1e300)]
    a = np.concatenate([*(numbers.uniform(*span, 100_000) for span in spans), [0, -0.0, 708, -708, 746, -746]])
    np.save(stpipe.folder / "a.npy", a)
    largest = sys.float_info.max
    fields = {"a": {"initial": {"file": "a.npy"}}, "e": {"next": f"min(exp(a), {largest!r})"}}
    fields["edges"] = {"next": "(exp(1/(a - a)) > 1e308) + 2*(exp(-1/(a - a)) == 0) + 4*(exp(0/(a - a)) >= 0)"}
    found = stpipe.run({"grid": {"points": len(a)}, "fields": fields, "time": {"steps": 1}}, backend=backend)
    exact = np.minimum(np.exp(np.clip(a, -800, 800).astype(np.longdouble)), largest)
    ulp = np.spacing(np.minimum(exact, largest / 1.5).astype(float))
    assert (np.abs(found["e"] - exact) / ulp).max() <= 1
    assert set(found["edges"]) == {3}


@on_backends("cpu", "emulator", "gpu")
def test_adaptive_run_takes_the_same_steps(stpipe, backend):
    shorter = [
        TOP / "examples" / "brusselator.cfg",
        "--set",
        "time.end=0.3",
        "--set",
        "time.dt=1",
        "--set",
        "time.method=bs32",
        "--set",
        "time.rtol=1e-5",
    ]
    expected = stpipe.run(*shorter)
    assert expected["rejected"] > 0
    for options in (["--schedule", "unfused", "--blocks", 5], ["--fuse-steps", 1], ["--fuse-stages", 2, "--blocks", 2]):
        found = stpipe.run(*shorter, *options, backend=backend)
        assert (found["steps"], found["rejected"]) == (expected["steps"], expected["rejected"])
        assert found["u"].tobytes() == expected["u"].tobytes()


@on_backends("cpu", "emulator", "gpu")
@pytest.mark.parametrize("depth", [2, 3])
def test_fused_steps_respect_walls_outputs_and_a_short_last_step(stpipe, depth, backend):
    pipeline = {
        "grid": {"points": [70, 19], "location": "vertex"},
        "fields": {
            "u": {
                "initial": "random()",
                "rate": "laplace(u) + t",
                "boundary": {"x": "dirichlet(cos(t))", "y": "robin(1, 2, t)"},
            }
        },
        "time": {"method": "heun", "dt": 0.1, "end": 1.57},
        "output": {"every": 0.73},
    }
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, "--fuse-steps", depth, backend=backend)
    assert f"of {depth} steps in 1 group" in found["plan"]
    assert found["steps"] == expected["steps"] == 18
    assert found["u"].tobytes() == expected["u"].tobytes()


@on_backends("cpu", "emulator", "gpu")
@pytest.mark.parametrize("rule", ["clamp", "neumann(0.1)"])
def test_distant_reads(stpipe, rule, backend):
    options = [
        "--set",
        "grid.points=5003",
        "--set",
        "parameters.d=130",
        "--set",
        "time.steps=2",
        "--set",
        f"fields.y.boundary={rule}",
        "--set",
        "fields.y.initial=random()/2",
    ]
    pipeline = TOP / "bench" / "workloads" / "flat-ode.cfg"
    assert (
        stpipe.run(pipeline, *options, "--fuse-steps", 1, backend=backend)["y"].tobytes()
        == stpipe.run(pipeline, *options)["y"].tobytes()
    )


@on_backends("emulator", "cuda")
@pytest.mark.parametrize(("cluster", "distance"), [(0, 256), (1, 256), (0, 202)])
def test_a_line_that_a_team_shares(stpipe, cluster, distance, backend):
    """At 256 only the ends of a stride leave their workgroup; at 202 most reads do."""
    group = {
        "stages": 4,
        "strategy": "team-line",
        "threads": 64,
        "cells": 2,
        "occupancy": 1,
        "length": 5,
        "prefetch": 2,
    }
    group |= {"unroll": 4, "team": 2, "stride": 32, "cluster": cluster}
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False, "groups": [group]}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    settings = [
        "grid.points=9001",
        f"parameters.d={distance}",
        "time.steps=2",
        "fields.y.initial=random()/2",
        "fields.y.boundary=neumann(t)",
    ]
    options = [TOP / "bench" / "workloads" / "flat-ode.cfg", *(f"--set={setting}" for setting in settings)]
    assert (
        stpipe.run(*options, "--plan", "plan.json", backend=backend)["y"].tobytes()
        == stpipe.run(*options)["y"].tobytes()
    )


@on_backends("emulator", "cuda")
def test_resident_steps_leave_fields_that_began_equal_apart(stpipe, backend):
    fields = {
        "first": {"initial": "x*y"},
        "u": {"initial": "first", "rate": "laplace(u) + t"},
        "v": {"initial": "first", "rate": "u - v"},
    }
    pipeline = {"grid": {"points": [40, 12], "periodic": True}, "fields": fields, "time": {"dt": 0.1, "steps": 11}}
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, backend=backend)
    assert "resident" in found["plan"]
    assert all(found[name].tobytes() == expected[name].tobytes() for name in fields)


@on_backends("emulator", "gpu")
def test_planes_that_do_not_read_each_other_march_along_y(stpipe, backend):
    settings = ["grid.points=[150,23,5]", "time.steps=5", "fields.q.initial=random()"]
    words = [TOP / "bench" / "workloads" / "hdiff.cfg", *(f"--set={setting}" for setting in settings)]
    group = {"stages": 6, "strategy": "registers", "threads": 32, "cells": 2, "occupancy": 1}
    group |= {"length": 9, "prefetch": 2, "unroll": 2}
    plan = {"version": 1, "steps": 2, "share": "stencils", "parts": 1, "reuse": False, "groups": [group]}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    found = stpipe.run(*words, "--plan", "plan.json", "--blocks", 2, backend=backend)
    assert found["q"].tobytes() == stpipe.run(*words)["q"].tobytes()


@on_backends("emulator", "gpu")
@pytest.mark.parametrize(("points", "precision"), [([1500], "double"), ([333, 4, 3], "single")])
def test_a_long_weight_table_in_a_sliding_window(stpipe, backend, points, precision):
    u = {"initial": "random()", "next": "correlate_x(u, w) + d_x(u)/9", "boundary": "neumann(t)"}
    pipeline = {"precision": precision, "grid": {"points": points, "periodic": len(points) == 1}, "fields": {"u": u}}
    pipeline |= {"parameters": {"w": np.linspace(0, 0.02, 101).tolist()}, "time": {"steps": 3}}
    plan = stpipe.json("plan", pipeline, "--fuse-steps", 1, "--fuse-stages", 1, backend=backend)
    plan["groups"][-1] = {"stages": 1, "strategy": "window", "threads": 64, "cells": 7, "occupancy": 1}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    found = stpipe.run(pipeline, "--plan", "plan.json", "--blocks", 2, backend=backend)
    assert "window" in stpipe.command("plan", "test.cfg", "--plan", "plan.json", "--backend", backend).stdout
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


@on_backends("emulator", "gpu")
@pytest.mark.parametrize(("terms", "forms"), [(5, 3), (150, 1)])
def test_a_sweep_of_heavy_arithmetic_has_one_form(stpipe, terms, forms, backend):
    reaction = " + ".join(f"1/(u + {term})" for term in range(1, terms + 1))
    u = {"initial": "random()", "next": f"u + laplace(u)/9 + ({reaction})/100", "boundary": "neumann(0.1)"}
    pipeline = {"grid": {"points": [301, 29]}, "fields": {"u": u}, "time": {"steps": 2}}
    source = stpipe.json("emit", pipeline, "--schedule", "unfused", backend=backend)["source"]
    assert source.count("for (int cell = 0;") == forms
    found = stpipe.run(pipeline, "--schedule", "unfused", "--blocks", 2, backend=backend)
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


def test_a_constant_field_in_a_halo_of_several_periods(stpipe):
    fields = {"k": {"initial": "random()"}, "u": {"initial": "random()", "rate": "k*laplace(u)", "boundary": "clamp"}}
    pipeline = {"grid": {"points": [40, 3], "periodic": ["y"]}, "fields": fields, "time": {"dt": 0.1, "steps": 2}}
    found = stpipe.run(pipeline, "--fuse-steps", 2, "--schedule", "tile", backend="cpu")
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


@pytest.mark.parametrize("offset", [-2, 2])
def test_a_strip_of_one_row_that_reads_only_another_row(stpipe, offset):
    fields = {"u": {"initial": "random()", "next": f"u[0, {offset}, 1] - u[0, {offset}, -1]"}}
    pipeline = {"grid": {"points": [25, 7, 6], "periodic": True}, "fields": fields, "time": {"steps": 1}}
    group = {"stages": 1, "strategy": "rows", "cells": [16, 1]}
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False, "groups": [group]}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    found = stpipe.run(pipeline, "--plan", "plan.json", backend="cpu")
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


def test_a_weight_table_longer_than_two_periods(stpipe):
    pipeline = {"grid": {"points": 5, "periodic": True}, "parameters": {"w": np.linspace(0, 0.1, 31).tolist()}}
    pipeline |= {"fields": {"u": {"initial": "random()", "next": "correlate_x(u, w)"}}, "time": {"steps": 2}}
    assert (
        stpipe.run(pipeline, "--schedule", "unfused", backend="cpu")["u"].tobytes()
        == stpipe.run(pipeline)["u"].tobytes()
    )


def test_a_sweep_beyond_the_cache_with_padded_planes(stpipe, mpirun):
    settings = ["grid.points=[128,64,200]", "grid.periodic=y", "fields.p.initial=random()"]
    words = [TOP / "bench" / "workloads" / "wave3d.cfg", *(f"--set={each}" for each in [*settings, "time.steps=1"])]
    expected = stpipe.run(*words)["p"].tobytes()
    assert stpipe.run(*words, "--schedule", "unfused", "--threads", 2, backend="cpu")["p"].tobytes() == expected
    mpirun(2, *words, "--schedule", "unfused", "--save", "cut")
    assert np.load(stpipe.folder / "cut" / "p.npy").tobytes() == expected


@pytest.mark.parametrize("periodic", ["false", "true"])
def test_strips_beyond_the_cache(stpipe, periodic):
    """They prefetch the rows that they copy, and those that they read in place, up to the arrays' very ends."""
    settings = ["grid.points=[120,64,240]", f"grid.periodic={periodic}", "precision=double", "time.steps=2"]
    words = [TOP / "bench" / "workloads" / "wave3d.cfg", *(f"--set={each}" for each in settings)]
    words.append("--set=fields.p.initial=random()")
    found = stpipe.run(*words, "--schedule", "tile", "--fuse-steps", 2, backend="cpu")
    assert found["p"].tobytes() == stpipe.run(*words)["p"].tobytes()

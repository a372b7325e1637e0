"""Generated kernels are for people to read."""

import re

import pytest
from conftest import TOP, on_backends

DIFFUSION = {
    "grid": {"points": [96, 64], "periodic": True},
    "parameters": {"kappa": 0.1},
    "tasks": {"pull": "u[1, 0] + u[-1, 0] - 2*u"},
    "fields": {"u": {"initial": "random()", "next": "u + kappa*pull*(1 - u)"}},
    "time": {"steps": 2},
}
NOISE = r"[*/%] 1\b(?!\.)|& -1\b|[-+] 0\b(?![.x])|[(\[=] ?0 \+|\bx0 - \d+ - x0|\b[avp]\d+\b"


def test_a_small_kernel(stpipe):
    source = stpipe.json("emit", DIFFUSION, "--schedule", "unfused")["source"]
    preamble, kernel = source.split("/* Group 1")
    point = re.search(r"ST_SIMD for .*?\n(.*?)\n *\}", kernel, re.S).group(1)
    assert [line.strip() for line in point.splitlines()] == [
        "const long n = done + in_run;",
        "const idx x = run_start + (idx)in_run;",
        "const double u_ = slot0[n];",
        "const double pull_ = fma((-2.0), u_, slot0[n + 1] + slot0[n - 1]);",
        "u_after_the_step_ring[x - x0] = fma(kappa_ * pull_, 1.0 - u_, u_);",
    ]
    assert "u_array = arrays[0]" in kernel
    assert preamble.count("\n") < 80
    assert not re.search("st_mod|st_quotient|st_blend|st_stream_row|st_tally|ST_LIBRARY|st_load_row", preamble)


@pytest.mark.parametrize("backend", ["cpu", "emulator"])
@pytest.mark.parametrize("schedule", ["unfused", "tile", "multi"])
def test_indices_are_folded_and_lines_are_short(stpipe, backend, schedule):
    pipeline = TOP / "bench" / "workloads" / "heat2d-walls.cfg"
    kernels = stpipe.json("emit", pipeline, "--schedule", schedule, backend=backend)["source"].split("/* Group 1")[1]
    assert [line for line in kernels.splitlines() if re.search(NOISE, line)] == []
    assert max(len(line.strip()) for line in kernels.splitlines() if re.match(r" *const (double|float)", line)) < 180


@on_backends("cpu", "emulator", "opencl")
def test_any_name_is_fit_for_a_kernel(stpipe, backend):
    """Keywords, the generator's own words, and names that are alike once they are made identifiers."""
    names = ["u", "u_", "u_2", "u__", "st_in", "double", "shared", "a" * 40, "a" * 41]
    fields = {name: {"initial": "random()", "next": f"{name}[1] + class*first*{name}"} for name in names}
    pipeline = {
        "grid": {"points": 50, "periodic": True},
        "parameters": {"class": 0.5, "kernel": 0.25},
        "tasks": {"first": "kernel*u*u_ + kernel_", "kernel_": "u_2 - u__"},
        "fields": fields,
        "time": {"steps": 2},
    }
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, "--schedule", "tile", backend=backend)
    assert all(found[name].tobytes() == expected[name].tobytes() for name in names)

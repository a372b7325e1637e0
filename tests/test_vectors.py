"""The CPU's inner loops run in vectors."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import TOP

# Keeps each optimised source beside GCC's list of the loops that it vectorised. That would leave out merged
# functions, and loops that become a memset. AVX-512 is off, since its scatters and conversions would hide loops that
# other processors run scalar.
COMPILER = """#!/bin/sh
case "$*" in *" -O0 "*) exec cc "$@" ;; esac
kept=$(mktemp "$(dirname "$0")/piece.XXXXXX")
cp "$(echo "$*" | sed 's/.* -x c \\(.*\\) -x none.*/\\1/')" "$kept.c"
exec cc "$@" -mno-avx512f -fno-ipa-icf -fno-tree-loop-distribute-patterns -fopt-info-vec-optimized="$kept.vectors"
"""


def inner_loops(source):
    """The text of each, and the bytes of its vectors or 0. The compiler names a loop by any of its lines."""
    lines = source.read_text().splitlines()
    report = source.with_suffix(".vectors").read_text()
    widths = re.findall(r":(\d+):\d+: optimized: loop vectorized using (\d+) byte", report)
    for first in (i for i, line in enumerate(lines) if line.lstrip().startswith("ST_SIMD for")):
        closing = lines[first][: lines[first].index("S")] + "}"
        last = lines.index(closing, first) if lines[first].endswith("{") else first
        own = [int(width) for line, width in widths if first < int(line) <= last + 1]
        yield "\n".join(lines[first : last + 1]), max(own, default=0)


def assert_full_vectors(stpipe, pipeline, *options):
    is_gcc = "Free Software Foundation" in subprocess.check_output(["cc", "--version"], text=True)
    if not is_gcc or "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this reads GCC's report, for AVX2 or later")
    compiler = stpipe.folder / "compiler"
    compiler.write_text(COMPILER)
    compiler.chmod(0o755)
    options = [*options, "--set=time.steps=1", "--fuse-steps=1", "--threads=1"]
    stpipe.json("run", pipeline, *options, env={"STPIPE_CC": compiler})
    emitted = stpipe.json("emit", pipeline, *options)
    step = "".join(each["source"] for each in [emitted, *emitted.get("solves", [])])
    found = [loop for source in stpipe.folder.glob("piece.*.c") for loop in inner_loops(source) if loop[0] in step]
    assert found
    assert [(width, text) for text, width in found if width != 32] == []


@pytest.mark.parametrize("workload", sorted((TOP / "bench" / "workloads").glob("*.cfg")), ids=lambda path: path.stem)
def test_every_inner_loop_is_vectorised(stpipe, workload):
    dimensions = re.search(r"points = ([^;]*)", workload.read_text()).group(1).count(",") + 1
    points = [[300000], [512, 256], [128, 48, 48]][dimensions - 1]
    assert_full_vectors(stpipe, workload, f"--set=grid.points={points}")


@pytest.mark.parametrize(
    "update",
    [
        "min(u, u[1, 0]) + sign(u)*floor(u) + (u > 0.2 && u[1, 1] != 3 || u == 1 ? sqrt(u) : tanh(u)) + u/3 + y*u",
        "u[1, 0] + i*u",
        "u[1, 0] + normal()",
    ],
    ids=["doubles", "index", "noise"],
)
def test_indices_among_doubles_do_not_narrow_the_vectors(stpipe, update):
    """A loop of just one vector of doubles would have to take half vectors, if it held an index too."""
    grid = {"points": [256, 64], "lower": 0, "upper": 1, "periodic": False}
    field = {"initial": 1, "next": update, "boundary": "neumann(0)"}
    assert_full_vectors(stpipe, {"grid": grid, "fields": {"u": field}})

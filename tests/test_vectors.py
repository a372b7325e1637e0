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
    """The text of each, and whether it was vectorised. The compiler names a loop by any of its lines."""
    lines = source.read_text().splitlines()
    report = source.with_suffix(".vectors").read_text()
    vectorised = {int(number) - 1 for number in re.findall(r":(\d+):\d+: optimized: loop vectorized", report)}
    for first in (i for i, line in enumerate(lines) if line.lstrip().startswith("ST_SIMD for")):
        closing = lines[first][: lines[first].index("S")] + "}"
        last = lines.index(closing, first) if lines[first].endswith("{") else first
        yield "\n".join(lines[first : last + 1]), bool(vectorised & set(range(first, last + 1)))


@pytest.mark.parametrize("workload", sorted((TOP / "bench" / "workloads").glob("*.cfg")), ids=lambda path: path.stem)
def test_every_inner_loop_is_vectorised(stpipe, workload):
    is_gcc = "Free Software Foundation" in subprocess.check_output(["cc", "--version"], text=True)
    if not is_gcc or "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this reads GCC's report, for AVX2 or later")
    compiler = stpipe.folder / "compiler"
    compiler.write_text(COMPILER)
    compiler.chmod(0o755)
    dimensions = re.search(r"points = ([^;]*)", workload.read_text()).group(1).count(",") + 1
    points = [[300000], [512, 256], [128, 48, 48]][dimensions - 1]
    options = [f"--set=grid.points={points}", "--set=time.steps=1", "--fuse-steps=1", "--threads=1"]
    stpipe.json("run", workload, *options, env={"STPIPE_CC": compiler})
    emitted = stpipe.json("emit", workload, *options)
    step = "".join(each["source"] for each in [emitted, *emitted.get("solves", [])])
    found = [loop for source in stpipe.folder.glob("piece.*.c") for loop in inner_loops(source) if loop[0] in step]
    assert found
    assert [text for text, is_vectorised in found if not is_vectorised] == []

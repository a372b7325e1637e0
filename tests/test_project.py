"""The shape of the tree, and what `make install` gives."""

import os
import re
import subprocess

import pytest
from conftest import STPIPE, TOP

MAY_INCLUDE = {
    "support": ["support/"],
    "pipelines": ["support/", "pipelines/", "<libconfig"],
    "scheduler": ["support/", "scheduler/", "pipelines/graph.h"],
    "codelets": [
        "support/",
        "scheduler/",
        "codelets/",
        "pipelines/graph.h",
        "config.h",
        "<cuda",
        "<nvrtc",
        "<hip/",
        "<CL/",
    ],
    "io": ["support/", "io/", "config.h", "<hdf5"],
    "runtime": [
        "support/",
        "scheduler/",
        "codelets/module.h",
        "pipelines/pipeline.h",
        "io/",
        "runtime/",
        "include/",
        "config.h",
        "<starpu",
    ],
    "cli": ["cli/", "include/", "runtime/tools.h"],
}


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_point_one_way(folder):
    for path in (TOP / folder).rglob("*.[ch]"):
        for name in re.findall(
            r'#include (?:"|(?=<(?:libconfig|starpu|cuda|nvrtc|hip/|CL/|hdf5|mpi)))([^"\n]+)', path.read_text()
        ):
            assert name.startswith(tuple(MAY_INCLUDE[folder])), f"{path} includes {name}"


def test_the_installed_library_and_command(stpipe):
    root = stpipe.folder / "root"
    subprocess.run(["make", "-s", "-C", STPIPE.parent, "install", f"DESTDIR={root}"], check=True, capture_output=True)
    library, header = next(root.rglob("libstpipe.so")), next(root.rglob("stpipe.h"))
    exported = subprocess.check_output(
        ["nm", "-D", "--defined-only", "--format=just-symbols", library], text=True
    ).split()
    assert set(exported) == set(re.findall(r"(stpipe_\w+)\((?!\)|void \*)", header.read_text()))

    program = stpipe.folder / "library"
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{header.parent}", f"-L{library.parent}"]
    subprocess.run(["cc", TOP / "tests" / "library.c", "-o", program, *flags, "-lstpipe", "-lm"], check=True)
    case = TOP / "tests" / "cases" / "core" / "fourier-mode.cfg"
    run = subprocess.run(
        [program, case], env=os.environ | {"LD_LIBRARY_PATH": str(library.parent)}, capture_output=True, check=False
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert stpipe.json("run", case, stpipe=next(root.rglob("bin/stpipe")))["steps"] == 100

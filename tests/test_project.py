"""The shape of the tree."""

import re

import pytest
from conftest import TOP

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
    "io": ["support/", "io/", "config.h", "<hdf5", "<png", "<netcdf"],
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
    "cli": ["cli/", "include/", "runtime/tools.h", "support/clock.h"],
}


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_point_one_way(folder):
    for path in (TOP / folder).rglob("*.[ch]"):
        for name in re.findall(
            r'#include (?:"|(?=<(?:libconfig|starpu|cuda|nvrtc|hip/|CL/|hdf5|png|netcdf|mpi)))([^"\n]+)',
            path.read_text(),
        ):
            assert name.startswith(tuple(MAY_INCLUDE[folder])), f"{path} includes {name}"

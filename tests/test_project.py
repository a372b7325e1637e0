"""The shape of the tree."""

import re

import pytest
from conftest import TOP

MAY_INCLUDE = {
    "support": ["support/", "<jansson"],
    "pipelines": ["support/", "pipelines/", "<libconfig"],
    "scheduler": ["support/", "scheduler/", "pipelines/graph/"],
    "codelets": [
        "support/",
        "scheduler/",
        "codelets/",
        "pipelines/graph/",
        "config.h",
        "<cuda",
        "<nvrtc",
        "<hip/",
        "<CL/",
    ],
    "io": ["support/", "io/", "config.h", "<hdf5", "<cairo", "<netcdf"],
    "runtime": [
        "support/",
        "scheduler/",
        "codelets/module.h",
        "codelets/toolchains/gpu_runtime.h",
        "pipelines/graph/",
        "pipelines/pipeline.h",
        "io/",
        "runtime/",
        "include/",
        "config.h",
        "<starpu",
        "<mpi-ext",
    ],
    "cli": ["cli/", "include/", "runtime/api/tools.h", "support/clock.h"],
}


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_point_one_way(folder):
    for path in (TOP / folder).rglob("*.[ch]"):
        for name in re.findall(
            r'#include (?:"|(?=<(?:libconfig|jansson|starpu|cuda|nvrtc|hip/|CL/|hdf5|cairo|netcdf|mpi)))([^"\n]+)',
            path.read_text(),
        ):
            assert name.startswith(tuple(MAY_INCLUDE[folder])), f"{path} includes {name}"


# A top folder's subfolders and loose files, from the bottom up. Each may include only itself and earlier ones.
LAYERS = {
    "pipelines": [
        "syntax",
        "graph",
        "product",
        "lower",
        "operators",
        "solves",
        "methods",
        "sections",
        "pipeline.h",
        "pipeline.c",
        "describe_methods.c",
    ],
    "io": ["files", "hdf", "journal", "arrays", "meshes", "series", "pictures", "backups.h", "backups.c"],
    "scheduler": ["passes", "machines", "tiling", "model", "strategies", "search"],
    "codelets": [
        "text",
        "texts.h",
        "cache",
        "supervisor",
        "reference",
        "tables",
        "module.h",
        "emit",
        "cpu",
        "gpu",
        "strategies",
        "generate.c",
        "toolchains",
    ],
    "runtime": ["input", "starpu", "arrays", "problem", "device", "stepping", "output", "tuning", "api"],
}


def includes(path):
    return re.findall(r'#include "([^"]+)"', path.read_text())


@pytest.mark.parametrize("folder", LAYERS)
def test_subfolders_depend_on_each_other_in_one_order(folder):
    layers = LAYERS[folder]
    assert {path.relative_to(TOP / folder).parts[0] for path in (TOP / folder).rglob("*.[ch]")} == set(layers)
    for rank, layer in enumerate(layers):
        for path in [TOP / folder / layer] if "." in layer else (TOP / folder / layer).rglob("*.[ch]"):
            for name in includes(path):
                top, *below = name.split("/")
                assert top != folder or below[0] in layers[: rank + 1], f"{path} includes {name}"


@pytest.mark.parametrize(
    ("folder", "exceptions"), [("pipelines", {"lower_call", "lower_solve", "lower_pressure"}), ("io", set())]
)
def test_calls_follow_the_order_of_includes(folder, exceptions):
    """They do if a header declares only what its own folder defines."""

    def functions(paths, ending):
        pattern = rf"^(?!static|typedef)\w[^(\n;]*\b(\w+)\([^;{{]*{ending}"
        return {name for path in paths for name in re.findall(pattern, path.read_text(), re.MULTILINE)}

    foreign = set()
    for home in {path.parent for path in (TOP / folder).rglob("*.h")}:
        declared = functions(home.glob("*.h"), ";")
        assert declared
        foreign |= declared - functions(home.glob("*.c"), "{")
    assert foreign == exceptions


def test_strategies_stand_alone():
    """Only the two tables name a strategy, and only strategies and their generators see their headers."""
    texts = {
        str(path.relative_to(TOP)): path.read_text() for top in MAY_INCLUDE for path in (TOP / top).rglob("*.[ch]")
    }
    tables = {"scheduler/strategies/table.c", "codelets/strategies/table.c"}
    homes = {name: path for path, text in texts.items() for name in re.findall(r"struct strategy (\w+) =", text)}
    assert homes
    for name, home in homes.items():
        assert {path for path, text in texts.items() if re.search(rf"\b{name}\b", text)} == tables | {home}
    for path, text in texts.items():
        assert "/strategies/" in path or not re.search(r'#include "\w+/strategies/(?!table\.h)', text), path
        assert not path.startswith("runtime/") or not re.search(r"group(->|\.)(shape|strategy)\b", text), path


def test_only_one_folder_knows_starpu():
    users = {path.parent for path in (TOP / "runtime").rglob("*.[ch]") if "#include <starpu" in path.read_text()}
    assert users == {TOP / "runtime" / "starpu"}

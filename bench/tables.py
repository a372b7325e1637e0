#!/usr/bin/env python3
"""Times neighbour tables on a GPU, and prints Markdown tables in Gcell-steps/s.

weather      each method of access and form of table against each order of cells; then against the regular grid
mesh         RK4 diffusion on a million triangles
preparation  the time to read meshes of three sizes and make their tables; it needs no GPU
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import ask, speed, table

MESH_PIPELINE = "../mesh-diffusion"
ORDERS = ["row", "zcurve", "stretched_zcurve"]
ACCESSES: dict[str, dict[str, Any]] = {
    "naive": {"threads": [256, 1, 1]},
    "variables": {"threads": [256, 1, 1]},
    "shared-indices": {"threads": [64, 1, 4]},
    "z-loop": {"threads": [256, 1, 1]},
    "z-slices": {"threads": [256, 1, 1], "length": 16},
}
FORMS = {"stored": (0, 0), "stored, compressed": (0, 1), "chased": (1, 0), "chased, compressed": (1, 1)}
# The arrays that a step must read or write.
WEATHER = {"laplap": 2, "hdiff": 3, "fast-waves": 10}


def time_methods(stpipe: str, workload: str, order: str, folder: Path) -> dict[tuple[str, int, int], float]:
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False}
    group = {"stages": 1, "cells": 1, "occupancy": 4}
    trials = [
        plan | {"groups": [group | shape | {"strategy": access, "chase": chase, "compress": compress}]}
        for (access, shape), (chase, compress) in itertools.product(ACCESSES.items(), FORMS.values())
    ]
    (folder / "trials.json").write_text(json.dumps({"trials": trials}))
    report = ask(stpipe, "tune", workload, f"--set=grid.storage={order}", "--plan", folder / "trials.json")
    Path(report["file"]).unlink()
    groups = [(trial["groups"][0], speed(trial["measured"])) for trial in report["trials"]]
    return {(g["strategy"], g.get("chase", 0), g.get("compress", 0)): measured for g, measured in groups}


def print_methods(stpipe: str, folder: Path) -> None:
    columns = list(itertools.product(WEATHER, ORDERS))
    speeds = [time_methods(stpipe, workload, order, folder) for workload, order in columns]
    titles = [f"{workload}, {order.split('_')[0]}" for workload, order in columns]
    rows = [
        [f"`{access}`", form, *(f"{column[access, chase, compress]:.3g}" for column in speeds)]
        for access, (form, (chase, compress)) in itertools.product(ACCESSES, FORMS.items())
    ]
    print(table(["access", "second neighbours", *titles], rows, words=2), end="\n\n", flush=True)


def print_against_regular(stpipe: str) -> None:
    copy = ask(stpipe, "bench", "laplap", "--budget", 0.5)["copy"]
    rows: list[list[Any]] = []
    for workload, arrays in WEATHER.items():
        regular, *through = (
            speed(ask(stpipe, "run", workload, "--fuse-steps", 1, f"--set=grid.storage={order}"))
            for order in ["default", *ORDERS]
        )
        slower = [f"{each:.4g} ({regular / each - 1:+.0%})" for each in through]
        rows.append([workload, regular, f"{regular * arrays / 2 / speed(copy):.2f}", *slower])
    print(table(["workload", "regular", "of a copy", *(f"`{order}` (time)" for order in ORDERS)], rows))


def write_mesh(path: Path, side: int) -> None:
    """A square of jittered triangles in no order, as binary Gmsh 2.2."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[: side + 1, : side + 1]
    nodes = np.zeros(x.size, "i4,3f8")
    nodes["f0"] = np.arange(x.size) + 1
    nodes["f1"][:, :2] = np.c_[x.ravel(), y.ravel()] + random.uniform(-0.15, 0.15, (x.size, 2))
    low = (y * (side + 1) + x + 1)[:side, :side].ravel()
    high = low + side + 1
    cells = random.permutation(np.r_[np.c_[low, low + 1, high + 1], np.c_[low, high + 1, high]])
    elements = np.r_[2, len(cells), 0, np.c_[np.arange(len(cells)) + 1, cells].ravel()].astype("i4")
    path.write_bytes(
        b"$MeshFormat\n2.2 1 8\n\1\0\0\0\n$EndMeshFormat\n$Nodes\n%d\n%b\n$EndNodes\n$Elements\n%d\n%b\n$EndElements\n"
        % (len(nodes), nodes.tobytes(), len(cells), elements.tobytes())
    )


def print_mesh(stpipe: str, folder: Path) -> None:
    mesh = f'--set=mesh.file="{folder / "square.msh"}"'
    write_mesh(folder / "square.msh", 708)
    rows = []
    for order in ["default", "zcurve"]:
        options = [mesh, f"--set=mesh.storage={order}"]
        unfused, fused = (
            speed(ask(stpipe, "run", MESH_PIPELINE, *options, "--schedule", how)) for how in ("unfused", "auto")
        )
        rows.append([f"`{order}`", unfused, fused, f"{fused / unfused:.2f}"])
    print(table(["order", "unfused", "auto", "ratio"], rows))


def print_preparation(stpipe: str, folder: Path) -> None:
    """Emitting reads the mesh and makes all its tables. It also compiles, which takes the same time at any size."""
    rows = []
    for side in (354, 708, 1416):
        write_mesh(folder / "square.msh", side)
        seconds = []
        for _ in range(2):
            start = time.monotonic()
            ask(stpipe, "emit", MESH_PIPELINE, f'--set=mesh.file="{folder / "square.msh"}"', "--target", "sm_90")
            seconds.append(time.monotonic() - start)
        rows.append([2 * side**2, f"{min(seconds):.1f}"])
    print(table(["cells", "seconds"], rows, words=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stpipe")
    parser.add_argument("what", choices=["weather", "mesh", "preparation"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STPIPE_CACHE"] = folder
        {"weather": print_methods, "mesh": print_mesh, "preparation": print_preparation}[arguments.what](
            arguments.stpipe, Path(folder)
        )
        if arguments.what == "weather":
            print_against_regular(arguments.stpipe)


if __name__ == "__main__":
    main()

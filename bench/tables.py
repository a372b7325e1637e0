#!/usr/bin/env python3
"""Times neighbour tables on a GPU, and prints Markdown tables in Gcell-steps/s.

weather      each method of access and form of table against each order of cells; then against the regular grid
mesh         RK4 diffusion on a million triangles, in a plane and on a sphere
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
from triangles import MESH_PIPELINE, MILLION_SIDE, write_mesh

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


def print_mesh(stpipe: str, folder: Path) -> None:
    """On the sphere the square is 45 degrees wide, and its cells are about as large as in the plane."""
    side, degrees = MILLION_SIDE, 45
    write_mesh(folder / "plane.msh", side)
    write_mesh(folder / "sphere.msh", side, degrees / side)
    rows = []
    for shape, order in [("plane", "default"), ("plane", "zcurve"), ("sphere", "default")]:
        options = [f'--set=mesh.file="{folder / shape}.msh"', f"--set=mesh.storage={order}"]
        options += [f"--set=mesh.radius={1.4 * side / np.radians(degrees)}"] * (shape == "sphere")
        unfused, fused = (
            speed(ask(stpipe, "run", MESH_PIPELINE, *options, "--schedule", how)) for how in ("unfused", "auto")
        )
        rows.append([shape, f"`{order}`", unfused, fused, f"{fused / unfused:.2f}"])
    print(table(["shape", "order", "unfused", "auto", "ratio"], rows, words=2))


def print_preparation(stpipe: str, folder: Path) -> None:
    """Emitting reads the mesh and makes all its tables. It also compiles, which takes the same time at any size."""
    rows = []
    for side in (MILLION_SIDE // 2, MILLION_SIDE, 2 * MILLION_SIDE):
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

#!/usr/bin/env python3
"""How speed and memory change with the cells and the steps, and how long a start takes, as Markdown tables.

Memory is the most that is seen in use while a run lasts: the process's on the CPU, and the card's under cuda.
"""

import argparse
import json
import math
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from common import ask, command_line, speed, steps_for, table

GRIDS = {
    "cpu": {"heat2d": [[3072, 3072], [9728, 9728]], "heat3d": [[224, 224, 224], [484, 484, 480]]},
    "cuda": {"heat2d": [[8192, 8192], [25904, 25904]], "heat3d": [[512, 512, 512], [1104, 1104, 1104]]},
}
EXAMPLE = "../../examples/rk4-diffusion"


def mebibytes_in_use(backend: str, process: int) -> float:
    if backend == "cuda":
        query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        return float(subprocess.check_output(query))
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found.group(1)) / 1024 if found else 0


def watch(backend: str, words: list[str]) -> tuple[float, float]:
    """The run's speed, and its memory."""
    most = 0.0
    with subprocess.Popen(words, stdout=subprocess.PIPE) as run:
        while run.poll() is None:
            most = max(most, mebibytes_in_use(backend, run.pid))
            time.sleep(0.05)
        return speed(json.loads(run.communicate()[0])), most


def sizes(arguments: argparse.Namespace) -> list[list[object]]:
    rows: list[list[object]] = []
    for workload, (small, large) in GRIDS[arguments.backend].items():
        for points, seconds in (small, 0.5), (small, 2), (large, 2):
            options = [f"--backend={arguments.backend}", f"--set=grid.points={points}"]
            steps = steps_for(seconds, arguments.stpipe, workload, *options)
            words = command_line(arguments.stpipe, "run", workload, *options, f"--set=time.steps={steps}")
            found, memory = watch(arguments.backend, words)
            state = 8 * math.prod(points) / 2**20
            rows.append([workload, " x ".join(map(str, points)), steps, found, round(state), round(memory - 2 * state)])
    return rows


def seconds_for(stpipe: str, command: str, workload: str, option: str, backend: str) -> str:
    start = time.monotonic()
    ask(stpipe, command, workload, option, f"--backend={backend}")
    return f"{time.monotonic() - start:.2f}"


def starts(stpipe: str) -> list[list[str]]:
    rows = [
        [
            f"rk4-diffusion.cfg, one step, {cache} cache",
            seconds_for(stpipe, "run", EXAMPLE, "--set=time.steps=1", "cpu"),
        ]
        for cache in ("an empty", "a warm")
    ]
    return [
        *rows,
        ["planning and compiling mhd.cfg for sm_90", seconds_for(stpipe, "emit", "mhd", "--target=sm_90", "cuda")],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe", type=os.path.abspath)
    parser.add_argument("backend", choices=list(GRIDS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STPIPE_CACHE"] = folder
        os.chdir(folder)
        if arguments.backend == "cpu":
            print(table(["start", "seconds"], starts(arguments.stpipe)), end="\n\n")
        titles = ["workload", "points", "steps", "speed", "state, MiB", "MiB beyond twice that"]
        print(table(titles, sizes(arguments), words=2))


if __name__ == "__main__":
    main()

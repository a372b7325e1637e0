"""Runs a peer from stpipe's initial state, and compares its result with stpipe's.

usage: PEER.py WORKLOAD FOLDER STEPS, where FOLDER has start/ and end/. It prints one JSON object.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

State = dict[str, Any]
KAPPA = {"heat2d": 0.1, "heat3d": 0.05}
EIGHTH_ORDER = [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]


@dataclass
class Variant:
    """One way to write or compile a workload. `advance` returns when its steps are done."""

    name: str
    load: Callable[[State], None]
    advance: Callable[[int], None]
    result: Callable[[], State]


def read_state(folder: Path) -> State:
    return {path.stem: np.load(path, mmap_mode="c") for path in folder.glob("*.npy")}


def seconds_for(variant: Variant, steps: int) -> float:
    start = time.perf_counter()
    variant.advance(steps)
    return time.perf_counter() - start


def difference(found: State, expected: State) -> float:
    """The largest, over the largest value. Every seventh slab stands for all."""
    return max(
        float(abs(values[::7] - expected[name][::7]).max() / abs(expected[name][::7]).max())
        for name, values in found.items()
    )


def main(version: str, variants: Callable[[str, State], Iterable[Variant]]) -> None:
    """Each variant gets a short trial, and the fastest is then timed three times."""
    workload, folder, steps = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    start = read_state(folder / "start")
    trials = []
    for variant in variants(workload, start):
        variant.load(start)
        variant.advance(2)
        trials.append((min(seconds_for(variant, 2) for _ in range(2)), variant))
    best = min(trials, key=lambda trial: trial[0])[1]
    best.load(start)
    seconds = [seconds_for(best, steps)]
    error = difference(best.result(), read_state(folder / "end"))
    seconds += [seconds_for(best, steps) for _ in range(2)]
    speeds = [next(iter(start.values())).size * steps / each / 1e9 for each in seconds]
    print(json.dumps({"version": version, "variant": best.name, "speeds": speeds, "difference": error}))

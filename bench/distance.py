#!/usr/bin/env python3
"""Times flat-ode against its access distance under each schedule, and draws the result.

usage: distance.py STPIPE BACKEND PICTURE
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import ask, choices, speed, table

METHODS = ["rk4", "verner65"]
DISTANCES = [8, 32, 128, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536]
STYLES = {"unfused": "s-", "tile": "^-", "multi": "D-", "auto": "ko"}


@dataclass(frozen=True)
class Point:
    method: str
    distance: int
    schedule: str


def ask_at(arguments: argparse.Namespace, command: str, point: Point, *options: str) -> Any:
    settings = [f"time.method={point.method}", f"parameters.d={point.distance}", "time.steps=48"]
    words = ["--backend", arguments.backend, "--schedule", point.schedule, *(f"--set={each}" for each in settings)]
    return ask(arguments.stpipe, command, "flat-ode", *words, *options)


def measure(arguments: argparse.Namespace) -> tuple[str, dict[Point, float]]:
    """The device, and Gcell-steps/s. A plan that two schedules share is timed once."""
    points = [Point(method, distance, schedule) for method in METHODS for distance in DISTANCES for schedule in STYLES]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plans = dict(zip(points, pool.map(lambda point: ask_at(arguments, "plan", point), points), strict=True))
        keys = {point: (point.method, point.distance, str(choices(plan))) for point, plan in plans.items() if plan}
        distinct = {key: point for point, key in keys.items()}
        # Compiling takes longer than running, and is best done side by side.
        list(pool.map(lambda point: ask_at(arguments, "run", point, "--set=time.end=0"), distinct.values()))
    speeds = {key: speed(ask_at(arguments, "run", point)) for key, point in distinct.items()}
    return plans[points[0]]["device"], {point: speeds[key] for point, key in keys.items()}


def draw(device: str, speeds: dict[Point, float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, method in zip(figure.subplots(1, len(METHODS)), METHODS, strict=True):
        for schedule, style in STYLES.items():
            line = {p.distance: found for p, found in speeds.items() if (p.method, p.schedule) == (method, schedule)}
            look = {"fillstyle": "none", "markersize": 11} if schedule == "auto" else {"markersize": 4}
            axes.plot(list(line), list(line.values()), style, label=schedule, **look)
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks := [8, 64, 512, 4096, 65536], map(str, ticks))
        axes.set(title=f"{method}, {device}", xlabel="access distance", ylabel="Gcell-steps/s", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe")
    parser.add_argument("backend")
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    device, speeds = measure(arguments)
    rows = [
        [method, distance, *(speeds.get(Point(method, distance, schedule)) for schedule in STYLES)]
        for method in METHODS
        for distance in DISTANCES
    ]
    print(table(["method", "distance", *STYLES], rows))
    draw(device, speeds, arguments.picture)


if __name__ == "__main__":
    main()

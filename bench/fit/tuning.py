#!/usr/bin/env python3
"""Times a first run with an empty cache, and the run after it, beside the fastest plan known.

That is the faster of the one in timings/ and the one that the runs end on, so this means something only on the device
that those timings are from. The first run's speed counts its start. Speeds are in Gcell-steps/s.
"""

import argparse
import os
import tempfile
import time
from typing import Any

import records
from common import ask, row, speed, table
from judging import PROBLEMS


def run(arguments: argparse.Namespace, problem: str, steps: float) -> tuple[Any, float]:
    """The report, and the speed from the command's start to its end."""
    case = PROBLEMS[problem][0]
    options = [*case.options(arguments.backend), f"--schedule={arguments.schedule}", f"--set=time.steps={steps:.0f}"]
    began = time.monotonic()
    report = ask(arguments.stpipe, "run", case.file, *options)
    return report, speed(report) * report["seconds"] / (time.monotonic() - began)


def is_unfused(timing: records.Timing) -> bool:
    return timing.plan["steps"] == 1 and all(group["strategy"] == "sweep" for group in timing.plan["groups"])


def measure(arguments: argparse.Namespace, series: records.Series) -> list[object]:
    timings = [each for each in series.timings if arguments.schedule == "auto" or is_unfused(each)]
    pace = min(timing.seconds for timing in timings)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["STPIPE_CACHE"] = cache
        first, overall = run(arguments, series.problem, arguments.first / pace)
        second, _ = run(arguments, series.problem, arguments.next / pace)
    cells = speed(first) * first["seconds"] / first["steps"]
    best = max(cells / pace, *(report["best_cell_steps_per_second"] / 1e9 for report in (first, second)))
    shares = (f"{figure / best:.2f}" for figure in (overall, speed(first), speed(second)))
    return [PROBLEMS[series.problem][0].name, speed(second), best, *shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe")
    parser.add_argument("backend", choices=["cuda", "cpu"])
    parser.add_argument("names", nargs="+", help="workloads")
    parser.add_argument("--first", type=float, default=20, help="seconds under the fastest plan")
    parser.add_argument("--next", type=float, default=4)
    parser.add_argument("--schedule", choices=["auto", "unfused"], default="auto")
    arguments = parser.parse_args()
    print(table(["workload", "next run", "best known", "first over best", "its stepping alone", "next over best"], []))
    for series in records.read(records.file_for(arguments.backend))[1]:
        case, precision = PROBLEMS[series.problem]
        if case.name in arguments.names and precision == case.precision:
            print(row(*measure(arguments, series)), flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times each workload under `auto`, under forced plans and after tuning, and prints a Markdown table.

Every figure is what `stpipe run --json` reports, in Gcell-steps/s. On the CPU the grids are smaller, though still far
larger than the cache.
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cases import CASES, Case
from common import ask, choices, row, speed, steps_for, table

FORCED = [
    "--schedule unfused",
    "--schedule tile",
    "--fuse-stages 2",
    "--fuse-steps 1",
    "--fuse-steps 2",
    "--fuse-steps 4",
]


class Bench:
    """One workload on one back end."""

    def __init__(self, arguments: argparse.Namespace, case: Case) -> None:
        self.arguments, self.case = arguments, case
        self.where = f"--target={arguments.target}" if arguments.target else ""
        self.options = case.options(arguments.backend)
        steps = steps_for(arguments.seconds, arguments.stpipe, case.file, *self.options, *self.where.split())
        self.options.append(f"--set=time.steps={steps}")
        self.plans = {options: self.ask("plan", f"{options} {self.where}") for options in ["", *FORCED]}

    def ask(self, command: str, options: str = "") -> Any:
        return ask(self.arguments.stpipe, command, self.case.file, *self.options, *options.split())

    def distinct_options(self) -> list[str]:
        plans = [choices(plan) for plan in self.plans.values()]
        return [
            options for index, options in enumerate(self.plans) if plans[index] and plans[index] not in plans[:index]
        ]

    def tune(self) -> str:
        """Moves the tuned plan out of the cache, where `auto` would find it, and returns the options that use it."""
        kept = Path(self.ask("tune", f"--budget {self.arguments.budget}")["file"])
        moved = kept.rename(kept.with_suffix(".plan"))
        self.plans[f"--plan {moved}"] = json.loads(moved.read_text())
        return f"--plan {moved}"

    def speeds(self) -> dict[str, float]:
        """Plans take turns, so that a busy spell of the machine does not fall on one alone."""
        distinct = self.distinct_options()
        runs = [
            (choices(self.plans[options]), speed(self.ask("run", options)))
            for options in distinct * self.arguments.repeats
        ]
        return {
            options: max(found for same, found in runs if same == choices(plan))
            for options, plan in self.plans.items()
            if plan
        }

    def row(self) -> str:
        tuned = self.tune() if self.arguments.budget else None
        speeds = self.speeds()
        best = max(speeds[options] for options in FORCED if options in speeds)
        cells: list[object] = [
            speeds[FORCED[0]],
            speeds.get("--fuse-steps 1"),
            best,
            speed(self.plans[""]["predicted"]),
        ]
        for options in ["", tuned] if tuned else [""]:
            cells += [speeds[options], f"{speeds[options] / best:.2f}"]
        return row(self.case.name, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe")
    parser.add_argument("backend")
    parser.add_argument("names", nargs="*", help="workloads; all by default")
    parser.add_argument("--seconds", type=float, default=0.3, help="the length of a run")
    parser.add_argument("--repeats", type=int, default=1, help="runs, of which the fastest counts")
    parser.add_argument("--budget", type=float, default=20, help="seconds of tuning for each; 0 for none")
    parser.add_argument("--target", help="the GPU's architecture, so that kernels can be compiled side by side")
    arguments = parser.parse_args()
    cases = [case for case in CASES if not case.label and (not arguments.names or case.file in arguments.names)]
    titles = ["workload", "unfused", "one step fused", "best forced", "predicted", "auto", "auto / best"]
    titles += ["tuned", "tuned / best"] if arguments.budget else []
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(os.cpu_count()) as pool:
        os.environ["STPIPE_CACHE"] = cache
        benches = list(pool.map(lambda case: Bench(arguments, case), cases))
        if arguments.target:
            # Compiling takes longer than running, and needs no GPU.
            jobs = [(bench, options) for bench in reversed(benches) for options in bench.distinct_options()]
            list(pool.map(lambda job: job[0].ask("emit", f"{job[1]} {job[0].where}"), jobs))
        print(table(titles, []))
        for bench in benches:
            print(bench.row(), flush=True)


if __name__ == "__main__":
    main()

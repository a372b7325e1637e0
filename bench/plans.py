#!/usr/bin/env python3
"""Times each workload under `auto`, under forced plans and after tuning, and prints a Markdown table.

Every figure is what `stpipe run --json` reports, in Gcell-steps/s. On the CPU the grids are smaller, though still far
larger than the cache.
"""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cases import CASES, Case
from common import WORKLOADS

FORCED = [
    "--schedule unfused",
    "--schedule tile",
    "--fuse-stages 2",
    "--fuse-steps 1",
    "--fuse-steps 2",
    "--fuse-steps 4",
]


def choices(plan: Any) -> Any:
    """What tells one plan from another."""
    groups = (
        [{name: value for name, value in group.items() if name != "predicted"} for group in plan["groups"]]
        if plan
        else None
    )
    return plan and [plan["steps"], plan["share"], plan["parts"], plan["reuse"], groups]


class Bench:
    """One workload on one back end."""

    def __init__(self, arguments: argparse.Namespace, case: Case) -> None:
        self.arguments, self.case = arguments, case
        self.words = [str(WORKLOADS / f"{case.file}.cfg"), "--json", "--quiet", *case.options(arguments.backend)]
        cells = self.ask("check")["cells"]
        speed = self.ask("plan")["predicted"]["cell_steps_per_second"]
        steps = arguments.seconds * speed / cells
        self.words += ["--set", f"time.steps={max(round(steps / 48), 1) * 48 if steps > 16 else 12}"]
        self.plans = {options: self.ask("plan", options) for options in ["", *FORCED]}

    def ask(self, command: str, options: str = "") -> Any:
        """The command's report, or None if the plan is refused."""
        run = subprocess.run(
            [self.arguments.stpipe, command, *self.words, *options.split()], capture_output=True, text=True, check=False
        )
        if run.returncode and not (options and "cannot run as asked" in run.stderr):
            raise SystemExit(f"{self.case.name} {options}: {run.stderr}")
        return None if run.returncode else json.loads(run.stdout)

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
            (choices(self.plans[options]), self.ask("run", options)["cell_steps_per_second"] / 1e9)
            for options in distinct * self.arguments.repeats
        ]
        return {
            options: max(speed for same, speed in runs if same == choices(plan))
            for options, plan in self.plans.items()
            if plan
        }

    def row(self) -> str:
        tuned = self.tune() if self.arguments.budget else None
        speeds = self.speeds()
        best = max(speeds[options] for options in FORCED if options in speeds)
        predicted = self.plans[""]["predicted"]["cell_steps_per_second"] / 1e9
        numbers = [speeds[FORCED[0]], speeds.get("--fuse-steps 1"), best, predicted, speeds[""]]
        cells = [
            self.case.name,
            *("" if number is None else f"{number:.4g}" for number in numbers),
            f"{speeds[''] / best:.2f}",
        ]
        cells += [f"{speeds[tuned]:.4g}", f"{speeds[tuned] / best:.2f}"] if tuned else []
        return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe")
    parser.add_argument("backend")
    parser.add_argument("names", nargs="*", help="workloads; all by default")
    parser.add_argument("--seconds", type=float, default=0.3, help="the length of a run")
    parser.add_argument("--repeats", type=int, default=1, help="runs, of which the fastest counts")
    parser.add_argument("--budget", type=float, default=20, help="seconds of tuning for each; 0 for none")
    arguments = parser.parse_args()
    cases = [case for case in CASES if not case.label and (not arguments.names or case.file in arguments.names)]
    titles = ["workload", "unfused", "one step fused", "best forced", "predicted", "auto", "auto / best"]
    titles += ["tuned", "tuned / best"] if arguments.budget else []
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(os.cpu_count()) as pool:
        os.environ["STPIPE_CACHE"] = cache
        benches = list(pool.map(lambda case: Bench(arguments, case), cases))
        if arguments.backend == "cuda":
            # Compiling takes longer than running, and needs no GPU.
            jobs = [(bench, options) for bench in reversed(benches) for options in bench.distinct_options()]
            list(pool.map(lambda job: job[0].ask("emit", f"{job[1]} --target sm_90"), jobs))
        print(f"| {' | '.join(titles)} |\n|---{'|--:' * (len(titles) - 1)}|")
        for bench in benches:
            print(bench.row(), flush=True)


if __name__ == "__main__":
    main()

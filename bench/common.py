"""What the benchmarks share: running the command, and printing tables."""

import json
import os
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parent / "workloads"


def command_line(stpipe: str, command: str, workload: str, *options: object) -> list[str]:
    return [stpipe, command, str(WORKLOADS / f"{workload}.cfg"), "--json", "--quiet", *map(str, options)]


def ask(stpipe: str, command: str, workload: str, *options: object, ranks: int = 1) -> Any:
    """The command's report, or None if the options ask for a plan that cannot run."""
    launcher = ["mpirun", *(["--allow-run-as-root"] * (os.geteuid() == 0)), "-n", str(ranks)] if ranks > 1 else []
    run = subprocess.run(
        [*launcher, *command_line(stpipe, command, workload, *options)], capture_output=True, text=True, check=False
    )
    if run.returncode and "cannot run as asked" not in run.stderr:
        raise SystemExit(f"{workload}: {run.stderr}")
    return None if run.returncode else json.loads(run.stdout)


def speed(report: Any) -> float:
    """In Gcell-steps/s."""
    return float(report["cell_steps_per_second"]) / 1e9


def choices(plan: Any) -> Any:
    """What tells one plan from another."""
    if not plan:
        return None
    groups = [{name: value for name, value in group.items() if name != "predicted"} for group in plan["groups"]]
    return [plan["steps"], plan["share"], plan["parts"], plan["reuse"], groups]


def steps_for(seconds: float, stpipe: str, workload: str, *options: object) -> int:
    """About as many as the model expects in that time, and a multiple of the common depths of fusion."""
    cells = ask(stpipe, "check", workload, *(option for option in options if "--target" not in str(option)))["cells"]
    steps = seconds * 1e9 * speed(ask(stpipe, "plan", workload, *options)["predicted"]) / cells
    return max(round(steps / 48), 1) * 48 if steps > 16 else 12


def split_cores() -> tuple[set[int], set[int]]:
    """Some to drive a GPU, and the others to compile. A worker that shares its core waits for whole clock ticks."""
    cores = sorted(os.sched_getaffinity(0))
    driving = cores[: max(len(cores) // 4, 1)]
    return set(driving), set(cores[len(driving) :] or cores)


def pool_on(cores: set[int], threads: int) -> ThreadPoolExecutor:
    """What its threads start runs on those cores too."""
    return ThreadPoolExecutor(threads, initializer=os.sched_setaffinity, initargs=(0, cores))


def row(*cells: object) -> str:
    return f"| {' | '.join('' if c is None else f'{c:.4g}' if isinstance(c, float) else str(c) for c in cells)} |"


def table(titles: list[str], rows: Iterable[Iterable[object]], words: int = 1) -> str:
    """Markdown. The first `words` columns hold words, and the others numbers."""
    rule = "|---" * words + "|--:" * (len(titles) - words) + "|"
    return "\n".join([row(*titles), rule, *(row(*cells) for cells in rows)])

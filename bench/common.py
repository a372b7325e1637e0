"""What the benchmarks share: running the command, and printing tables."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parent / "workloads"


def ask(stpipe: str, command: str, workload: str, *options: object) -> Any:
    """The command's report, or None if the options ask for a plan that cannot run."""
    words = [stpipe, command, str(WORKLOADS / f"{workload}.cfg"), "--json", "--quiet", *map(str, options)]
    run = subprocess.run(words, capture_output=True, text=True, check=False)
    if run.returncode and "cannot run as asked" not in run.stderr:
        raise SystemExit(f"{workload}: {run.stderr}")
    return None if run.returncode else json.loads(run.stdout)


def speed(report: Any) -> float:
    """In Gcell-steps/s."""
    return float(report["cell_steps_per_second"]) / 1e9


def row(*cells: object) -> str:
    return f"| {' | '.join('' if c is None else f'{c:.4g}' if isinstance(c, float) else str(c) for c in cells)} |"


def table(titles: list[str], rows: Iterable[Iterable[object]], words: int = 1) -> str:
    """Markdown. The first `words` columns hold words, and the others numbers."""
    rule = "|---" * words + "|--:" * (len(titles) - words) + "|"
    return "\n".join([row(*titles), rule, *(row(*cells) for cells in rows)])

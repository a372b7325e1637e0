#!/usr/bin/env python3
"""Times every workload, beside its roofline and the installed peers, and checks that all agree.

With --repeats 0 it takes all speeds from `stpipe bench`, which is several times quicker and checks nothing.
With --write it replaces the back end's part of docs/performance.md. A peer is a script in peers/, run by the Python
that runs this one.
"""

import argparse
import importlib.util
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cases import CASES, PLAIN_CASES, Case
from common import ask, pool_on, speed, split_cores, steps_for, table

BENCH = Path(__file__).resolve().parent
PEERS = {
    "cpu": {
        "devito": ["heat2d", "heat3d", "wave3d", "elastic3d", "tti3d"],
        "pystencils": ["heat2d", "heat3d", "wave3d"],
        "lbmpy": ["lbm-d3q19"],
    },
    "cuda": {
        "torch": ["heat2d", "heat3d", "wave3d", "euler3d-jiang-shu"],
        "jax": ["heat2d", "heat3d", "wave3d", "euler3d-jiang-shu", "incompressible3d"],
    },
}
TOLERANCES = {"double": 1e-9, "single": 2e-3}
RUNS = {"auto": [], "unfused": ["--schedule", "unfused"]}


@dataclass
class Job:
    case: Case
    precision: str
    options: list[str]
    steps: int = 0
    speeds: dict[str, list[float]] = field(default_factory=dict)
    roofline: float = 0


def prepare(arguments: argparse.Namespace, job: Job) -> Job:
    """Chooses the steps. Compiling takes longer than running, and for a known GPU planning does it with no device."""
    where = [f"--target={arguments.target}"] if arguments.target else []
    if arguments.repeats:
        job.steps = steps_for(arguments.seconds, arguments.stpipe, job.case.file, *job.options, *where)
        job.options.append(f"--set=time.steps={job.steps}")
    for options in RUNS.values() if where else []:
        ask(arguments.stpipe, "plan", job.case.file, *job.options, *options, *where)
    return job


def prepared(arguments: argparse.Namespace, jobs: list[Job]) -> Iterator[Job]:
    """A GPU is timed while later jobs compile."""
    everywhere = os.sched_getaffinity(0)
    driving, compiling = split_cores() if arguments.target else (everywhere, everywhere)
    with pool_on(compiling, len(compiling)) as pool:
        ready = pool.map(lambda job: prepare(arguments, job), jobs)
        os.sched_setaffinity(0, driving)
        yield from ready if arguments.target else list(ready)
    os.sched_setaffinity(0, everywhere)


def time_runs(arguments: argparse.Namespace, job: Job) -> None:
    """Equal monitors stand for equal states, as sums do not depend on the plan."""
    reports = []
    for name in ["unfused", *["auto"] * arguments.repeats]:
        tunes = name == "auto" and arguments.tune == "on"
        reports.append(
            ask(arguments.stpipe, "run", job.case.file, *job.options, *RUNS[name], *["--tune=off"] * (not tunes))
        )
        steady = reports[-1]["best_cell_steps_per_second"] / 1e9 if tunes else 0
        job.speeds.setdefault(name, []).append(steady or speed(reports[-1]))
    if any(report["monitors"] != reports[0]["monitors"] for report in reports):
        raise SystemExit(f"{job.case.name}: the plans disagree")


def time_stpipe(arguments: argparse.Namespace, job: Job) -> Any:
    """The roof is that of the plan that the runs ended on."""
    if arguments.repeats:
        time_runs(arguments, job)
    report = ask(arguments.stpipe, "bench", job.case.file, *job.options, "--budget", arguments.seconds)
    job.speeds = job.speeds or {"auto": [speed(report["plan"])], "unfused": [speed(report["unfused"])]}
    job.roofline = report["plan"]["roofline"] * statistics.median(job.speeds["auto"]) / speed(report["plan"])
    return report["device"]


def time_peers(arguments: argparse.Namespace, job: Job, peers: list[str], folder: Path) -> dict[str, str]:
    """Returns their versions."""
    steps, versions = min(job.steps, 24), {}
    for name, count in (("start", 0), ("end", steps)):
        ask(arguments.stpipe, "run", job.case.file, *job.options, f"--set=time.steps={count}", "--save", folder / name)
    for peer in peers:
        words = [sys.executable, str(BENCH / "peers" / f"with_{peer}.py"), job.case.file, str(folder), str(steps)]
        report = json.loads(subprocess.check_output(words).splitlines()[-1])
        if not report["difference"] < TOLERANCES[job.precision]:
            raise SystemExit(f"{job.case.name}: {peer} differs by {report['difference']:.2g}")
        job.speeds[peer], versions[peer] = report["speeds"], report["version"]
    shutil.rmtree(folder)
    return versions


def figure(speeds: list[float] | None) -> str:
    if not speeds:
        return ""
    middle = statistics.median(speeds)
    return f"{middle:.4g}" if middle >= 1000 else f"{middle:.3g}"


def cells_of(job: Job, peers: list[str]) -> list[str]:
    own = job.speeds["auto"]
    spread = f"{(max(own) - min(own)) / statistics.median(own):.0%}" if len(own) > 1 else ""
    return [
        job.case.name,
        job.precision,
        *(figure(job.speeds.get(name)) for name in ["unfused", *peers, "auto"]),
        spread,
        f"{job.roofline:.0%}",
    ]


def write_manual(name: str, text: str) -> None:
    page = BENCH.parent / "docs" / "performance.md"
    start, end = f"<!-- suite {name} -->", f"<!-- end of suite {name} -->"
    changed, count = re.subn(f"{start}.*{end}", lambda _: f"{start}\n{text}\n{end}", page.read_text(), flags=re.S)
    page.write_text(changed if count else f"{changed}\n{start}\n{text}\n{end}\n")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe")
    parser.add_argument("backend", choices=list(PEERS))
    parser.add_argument("names", nargs="*", help="workloads; all by default")
    parser.add_argument("--precisions", nargs="+", default=["own"], choices=[*TOLERANCES, "own"])
    parser.add_argument("--variations", action="store_true", help="other methods, orders and sizes too")
    parser.add_argument("--seconds", type=float, default=0.3, help="the length of a run")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--tune", choices=["on", "off"], default="off", help="whether runs may change their plan")
    parser.add_argument("--target", help="the GPU's architecture, so that kernels can be compiled side by side")
    parser.add_argument("--write", action="store_true")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    peers = [peer for peer in PEERS[arguments.backend] if arguments.repeats and importlib.util.find_spec(peer)]
    jobs = [
        Job(case, precision, [*case.options(arguments.backend), f"--set=precision={precision}"])
        for case in (CASES if arguments.variations else PLAIN_CASES)
        for precision in dict.fromkeys(case.precision if each == "own" else each for each in arguments.precisions)
        if not arguments.names or case.file in arguments.names
    ]
    versions = {"stpipe": subprocess.check_output([arguments.stpipe, "--version"], text=True).split()[1]}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STPIPE_CACHE"] = folder
        for job in prepared(arguments, jobs):
            device = time_stpipe(arguments, job)
            rivals = [peer for peer in peers if job.case.name in PEERS[arguments.backend][peer]]
            versions |= time_peers(arguments, job, rivals, Path(folder) / "states") if rivals else {}
            print(*cells_of(job, peers), sep="\t", file=sys.stderr, flush=True)
    releases = ", ".join(" ".join(each) for each in versions.items())
    text = f"{device}, with {len(os.sched_getaffinity(0))} cores; {releases}.\n\n"
    text += table(
        ["workload", "precision", "unfused", *peers, "stpipe", "spread", "roofline"],
        [cells_of(job, peers) for job in jobs],
        2,
    )
    print(text)
    if arguments.write:
        write_manual(arguments.backend, text)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Speed of heat3d over cores, ranks and parts, as Markdown tables in Gcell-steps/s.

cpu       threads beside ranks, on this machine's cores
gpu       one GPU's domain cut into parts, and shared among ranks; it also draws a trace
forecast  what the cost model expects of many H100s; it runs nothing
"""

import argparse
import functools
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from common import ask, row, speed, table

LARGE = {"heat3d": ([1024, 512, 512], 192), "navier-stokes-tgv": ([256, 256, 512], 60)}


def fastest(arguments: argparse.Namespace, *options: str, ranks: int = 1, workload: str = "heat3d") -> float:
    return max(speed(ask(arguments.stpipe, "run", workload, *options, ranks=ranks)) for _ in range(arguments.repeats))


def on_cores(arguments: argparse.Namespace) -> None:
    print("| cores | threads | ranks | ranks / threads |\n|--:|--:|--:|--:|")
    for cores in (count for count in (2, 4, 8, 16, 32, 64) if count <= len(os.sched_getaffinity(0))):
        options = ["--backend=cpu", f"--set=time.steps={cores}"]
        threads = fastest(arguments, *options, f"--threads={cores}")
        ranks = fastest(arguments, *options, "--threads=1", ranks=cores)
        print(f"| {cores} | {threads:.3g} | {ranks:.3g} | {ranks / threads:.2f} |", flush=True)


def draw(events: list[Any], path: Path) -> None:
    from matplotlib.figure import Figure

    first = [event for event in events if event["name"] == "rim"][8]["ts"]
    shown = [event for event in events if first <= event["ts"] < first + 20000]
    figure = Figure(figsize=(10, 2.4), layout="constrained")
    axes = figure.subplots()
    for line, name in enumerate(["halo", "interior", "rim"]):
        spans = [((event["ts"] - first) / 1e3, event["dur"] / 1e3) for event in shown if event["name"] == name]
        axes.broken_barh(spans, (line - 0.4, 0.8), color=f"C{line}", edgecolor="white")
    axes.set_yticks([0, 1, 2], ["halos under way", "interior", "unpack, rim, pack"])
    axes.set(xlabel="milliseconds", title="The first of two ranks that share a GPU")
    figure.savefig(path, dpi=90)


def overlapped_share(events: list[Any]) -> float:
    """The share of the messages' time during which the interior was being computed."""
    halos, interiors = ([event for event in events if event["name"] == name] for name in ("halo", "interior"))
    overlaps = (min(a["ts"] + a["dur"], b["ts"] + b["dur"]) - max(a["ts"], b["ts"]) for a in halos for b in interiors)
    return float(sum(max(overlap, 0) for overlap in overlaps) / sum(halo["dur"] for halo in halos))


def on_a_gpu(arguments: argparse.Namespace) -> None:
    print(table(["workload", "one part", "4 parts", "2 ranks", "4 ranks", "2 ranks, through the host"], []))
    with tempfile.TemporaryDirectory() as folder:
        for workload, (points, steps) in LARGE.items():
            options = [f"--set=grid.points={points}", f"--set=time.steps={steps}", "--devices=0", "--tune=off"]
            timed = functools.partial(fastest, arguments, *options, workload=workload)
            os.environ["STPIPE_HALOS"] = ""
            whole, cut = timed(), [timed("--blocks=4"), timed(f"--trace={folder}/{workload}", ranks=2), timed(ranks=4)]
            os.environ["STPIPE_HALOS"] = "host"
            print(row(workload, whole, *(f"{each / whole:.2f}" for each in [*cut, timed(ranks=2)])), flush=True)
        events = json.loads(Path(folder, "heat3d").read_text())
    print(f"\nOn two ranks, {overlapped_share(events):.0%} of the halos' time overlaps the interior.")
    draw(events, arguments.picture)


def forecast(arguments: argparse.Namespace) -> None:
    def predicted(points: list[int], gpus: int) -> float:
        plan = ask(
            arguments.stpipe, "plan", "heat3d", "--target=sm_90", f"--ranks={gpus}", f"--set=grid.points={points}"
        )
        return speed(plan["predicted"])

    print("| GPUs | 1024 cubed in all | efficiency | 1024 cubed each | efficiency |\n|--:|--:|--:|--:|--:|")
    one = predicted([1024] * 3, 1)
    for doublings in range(0, 11, 2):
        gpus, grown = 2**doublings, [1024 << (doublings + axis) // 3 for axis in range(3)]
        cells = [
            f"{each:.0f} | {each / one / gpus:.2f}" for each in (predicted([1024] * 3, gpus), predicted(grown, gpus))
        ]
        print(f"| {gpus} | {' | '.join(cells)} |")


def main() -> None:
    tables = {"cpu": on_cores, "gpu": on_a_gpu, "forecast": forecast}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stpipe")
    parser.add_argument("table", choices=tables)
    parser.add_argument("--repeats", type=int, default=1, help="runs, of which the fastest counts")
    parser.add_argument("--picture", type=Path, default=Path("trace.png"))
    arguments = parser.parse_args()
    tables[arguments.table](arguments)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Speed of heat3d over cores, ranks and parts, as Markdown tables in Gcell-steps/s.

cpu       threads beside ranks, on this machine's cores
gpu       one GPU's domain cut into parts, and shared among ranks; it also draws a trace
forecast  what the cost model expects of many H100s; it runs nothing
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from common import ask, speed

LARGE = "--set=grid.points=[1024,512,512]"


def fastest(arguments: argparse.Namespace, *options: str, ranks: int = 1) -> float:
    return max(speed(ask(arguments.stpipe, "run", "heat3d", *options, ranks=ranks)) for _ in range(arguments.repeats))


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
    for row, name in enumerate(["halo", "interior", "rim"]):
        spans = [((event["ts"] - first) / 1e3, event["dur"] / 1e3) for event in shown if event["name"] == name]
        axes.broken_barh(spans, (row - 0.4, 0.8), color=f"C{row}", edgecolor="white")
    axes.set_yticks([0, 1, 2], ["halos under way", "interior", "unpack, rim, pack"])
    axes.set(xlabel="milliseconds", title="The first of two ranks that share a GPU")
    figure.savefig(path, dpi=90)


def overlapped_share(events: list[Any]) -> float:
    """The share of the messages' time during which the interior was being computed."""
    halos, interiors = ([event for event in events if event["name"] == name] for name in ("halo", "interior"))
    overlaps = (min(a["ts"] + a["dur"], b["ts"] + b["dur"]) - max(a["ts"], b["ts"]) for a in halos for b in interiors)
    return float(sum(max(overlap, 0) for overlap in overlaps) / sum(halo["dur"] for halo in halos))


def on_a_gpu(arguments: argparse.Namespace) -> None:
    options = [LARGE, "--set=time.steps=96", "--devices=0"]
    whole = fastest(arguments, *options)
    print(f"| cut into | speed | over one part |\n|---|--:|--:|\n| one part | {whole:.4g} | 1.00 |")
    for parts in (2, 4, 8):
        found = fastest(arguments, *options, f"--blocks={parts}")
        print(f"| {parts} parts | {found:.4g} | {found / whole:.2f} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for ranks in (4, 2):
            found = fastest(arguments, *options, f"--trace={folder}/trace", ranks=ranks)
            print(f"| {ranks} ranks | {found:.4g} | {found / whole:.2f} |", flush=True)
        events = json.loads(Path(folder, "trace").read_text())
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

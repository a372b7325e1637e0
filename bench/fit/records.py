"""The files in timings/, of which each holds one kind of device.

A line that begins with `=` names a problem and, after a `;`, a processor's figures. Each line below it is one plan: the
seconds for a step and the plan's choices, and after each `|` a group's COLUMNS, less any zeros at the end.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judging import Plan

FOLDER = Path(__file__).resolve().parent / "timings"
COLUMNS = [
    "stages",
    "strategy",
    "cells",
    "threads",
    "registers",
    "spilled_bytes",
    "occupancy",
    "band",
    "length",
    "unroll",
    "prefetch",
    "inbox",
    "direct",
    "resident",
    "team",
    "cluster",
    "stride",
    "height",
    "chase",
    "compress",
    "queued",
    "ahead",
    "hasty",
    "sided",
]


@dataclass
class Timing:
    seconds: float
    plan: Plan
    usages: list[list[int]]  # each kernel's registers and spilled bytes


@dataclass
class Series:
    problem: str
    processor: str  # its cores, vector bytes, own cache and last cache; empty for a GPU
    timings: list[Timing] = field(default_factory=list)


def file_for(backend: str) -> Path:
    return FOLDER / ("cpu.txt" if backend == "cpu" else "gpu.txt")


def read_column(name: str, word: str) -> Any:
    return word if name == "strategy" else [int(n) for n in word.split("x")] if "x" in word else int(word)


def read_timing(line: str) -> Timing:
    head, *parts = (part.split() for part in line.split("|"))
    groups = [{n: read_column(n, w) for n, w in zip(COLUMNS, part, strict=False) if w != "0"} for part in parts]
    usages = [[group.pop("registers", 0), group.pop("spilled_bytes", 0)] for group in groups]
    plan = {"version": 1, "steps": int(head[1]), "share": head[2], "parts": int(head[3]), "reuse": head[4] == "1"}
    return Timing(float(head[0]), plan | {"groups": groups}, usages)


def write_timing(timing: Timing) -> str:
    plan = timing.plan
    parts = [f"{timing.seconds:.4g} {plan['steps']} {plan['share']} {plan['parts']} {plan['reuse']:d}"]
    for group, (registers, spilled_bytes) in zip(plan["groups"], timing.usages, strict=True):
        values = [(group | {"registers": registers, "spilled_bytes": spilled_bytes}).get(name, 0) for name in COLUMNS]
        while not values[-1]:
            values.pop()
        parts.append(" ".join("x".join(map(str, v)) if isinstance(v, list) else str(v) for v in values))
    return "|".join(parts)


def read(path: Path) -> tuple[str, list[Series]]:
    """The first line names the device."""
    device, *lines = path.read_text().splitlines()
    found: list[Series] = []
    for line in lines:
        if line.startswith("="):
            problem, _, processor = line[2:].partition("; ")
            found.append(Series(problem, processor))
        else:
            found[-1].timings.append(read_timing(line))
    return device, found


def write(path: Path, device: str, found: list[Series]) -> None:
    lines = [device]
    for series in (series for series in found if series.timings):
        lines.append("= " + "; ".join(filter(None, [series.problem, series.processor])))
        lines += map(write_timing, sorted(series.timings, key=lambda timing: timing.seconds))
    path.write_text("\n".join(lines) + "\n")

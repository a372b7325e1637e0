#!/usr/bin/env python3
"""How the cost of starting grows with a pipeline: one step on a small grid, on one core and with an empty cache.

Seconds are those of the processor, and memory is that of the largest process. Both include the compiler.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import table

PLANE = "grid = { points = [32, 32]; periodic = true; };"
HEAT = 'fields = { u = { initial = "random()"; rate = "laplace(u)"; }; };'


def timing(method: str = '"rk4"') -> str:
    return f"time = {{ method = {method}; dt = 1e-5; steps = 1; }};"


def group(name: str, count: int, member: Callable[[int], str]) -> str:
    return f"{name} = {{\n" + "\n".join(map(member, range(count))) + "\n};"


def fields(n: int) -> list[str]:
    def field(i: int) -> str:
        rate = f"0.1 * laplace(u{i}) + u{(i + 1) % n} * u{(i - 1) % n} - u{i}"
        return f'u{i} = {{ initial = "sin(x + {i}) * cos(y)"; rate = "{rate}"; }};'

    return [PLANE, timing(), group("fields", n, field)]


def odes(n: int) -> list[str]:
    """Lorenz's model of 1996."""

    def field(i: int) -> str:
        rate = f"(u{(i + 1) % n} - u{(i - 2) % n}) * u{(i - 1) % n} - u{i} + 8"
        return f'u{i} = {{ initial = "{8 + i / n}"; rate = "{rate}"; }};'

    return [timing(), group("fields", n, field)]


def tasks(n: int) -> list[str]:
    chain = group("tasks", n, lambda i: f'a{i + 1} = "0.5 * a{i} + 0.25 * u";' if i else 'a1 = "laplace(u)";')
    return [PLANE, timing(), chain, f'fields = {{ u = {{ initial = "random()"; rate = "a{n}"; }}; }};']


def stencils(n: int) -> list[str]:
    chain = group("tasks", n, lambda i: f'a{i + 1} = "a{i} + 1e-5 * laplace(a{i})";' if i else 'a1 = "laplace(u)";')
    return [PLANE, timing('"euler"'), chain, f'fields = {{ u = {{ initial = "random()"; rate = "a{n}"; }}; }};']


def stages(n: int) -> list[str]:
    return [PLANE, HEAT, f'time = {{ method = "rkl2"; stages = {n}; dt = 1e-5; steps = 1; }};']


def monitors(n: int) -> list[str]:
    return [PLANE, timing(), HEAT, group("monitors", n, lambda i: f'm{i} = "mean(u * cos({i + 1} * x))";')]


def outputs(n: int) -> list[str]:
    files = ", ".join(f'{{ file = "out{i}.npy"; fields = ["a{i}"]; }}' for i in range(n))
    return [PLANE, timing(), HEAT, group("tasks", n, lambda i: f'a{i} = "u * u + {i} * x";'), f"output = ({files});"]


def place(i: int) -> str:
    return f"{i * 0.618 % 1 * 32:.3f}, {i * 0.0317 % 1 * 32:.3f}"


def probes(n: int) -> list[str]:
    return [PLANE, timing(), HEAT, group("monitors", n, lambda i: f'm{i} = "at(u, {place(i)})";')]


def forced(terms: list[str]) -> str:
    return f'fields = {{ u = {{ rate = "laplace(u) + {" + ".join(terms)}"; }}; }};'


def deltas(n: int) -> list[str]:
    return [PLANE, timing(), forced([f"{1 + i / n}*delta({place(i)})" for i in range(n)])]


def sources(n: int) -> list[str]:
    """Each has a value of its own."""
    listed = group("sources", n, lambda i: f's{i} = {{ points = ({place(i)}); value = "sin({i + 1}*t)"; }};')
    return [PLANE, timing(), listed, forced([f"s{i}" for i in range(n)])]


KINDS: dict[str, tuple[Callable[[int], list[str]], int]] = {
    "coupled fields": (fields, 100),
    "coupled ODEs": (odes, 300),
    "pointwise tasks": (tasks, 1000),
    "stencil tasks": (stencils, 100),
    "stages": (stages, 100),
    "monitors": (monitors, 300),
    "outputs": (outputs, 100),
    "at monitors": (probes, 1000),
    "delta terms": (deltas, 1000),
    "sources": (sources, 300),
}


def cost(stpipe: str, lines: list[str]) -> tuple[float, int]:
    """In seconds and in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "start.cfg").write_text("\n".join(lines))
        words = [stpipe, "run", "start.cfg", "--backend=cpu", "--quiet"]
        run = subprocess.Popen(words, cwd=folder, env=os.environ | {"STPIPE_CACHE": folder}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise SystemExit("the run failed")
    return round(usage.ru_utime + usage.ru_stime, 2), round(usage.ru_maxrss * 1024 / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe", type=os.path.abspath)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), metavar="kind", help=", ".join(KINDS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    rows = []
    for kind in arguments.kinds:
        write, usual = KINDS[kind]
        count = round(usual * arguments.scale)
        few, many = (cost(arguments.stpipe, write(n)) for n in (count // 10, count))
        rows.append([kind, count, *many, *few, round(many[0] / few[0], 1), round(many[1] / few[1], 1)])
    titles = ["of", "count", "seconds", "MB", "seconds for a tenth", "MB for a tenth", "time ratio", "memory ratio"]
    print(table(titles, rows))


if __name__ == "__main__":
    main()

"""Devito under OpenMP, with its whole time loop in one operator, and several sizes of block."""

from collections.abc import Iterable
from typing import Any

import devito
from harness import EIGHTH_ORDER, KAPPA, State, Variant, main

BLOCKS = [(8, 8), (16, 16), (32, 16), (32, 32), (64, 8), (128, 16)]


def wrap(f: Any) -> list[Any]:
    """Equations that fill the halo of a periodic field."""
    time, *axes = f.indices
    return [
        devito.Eq(
            f.indexed[(time, *axes[:n], ghost, *axes[n + 1 :])], f.indexed[(time, *axes[:n], source, *axes[n + 1 :])]
        )
        for n, count in enumerate(f.grid.shape)
        for ghost, source in ((-1, count - 1), (count, 0))
    ]


def heat(grid: Any, kappa: float) -> tuple[list[Any], State]:
    u = devito.TimeFunction(name="u", grid=grid, space_order=2)
    a, b, c = (devito.TimeFunction(name=name, grid=grid, space_order=2, time_order=0) for name in "abc")
    rates = [kappa * source.laplace for source in (u, a, b, c)]
    # The stages' states give back their rates, which spares an array for the sum.
    updates = [
        (a, u + rates[0] / 2),
        (b, u + rates[1] / 2),
        (c, u + rates[2]),
        (u.forward, (a + 2 * b + c - u) / 3 + rates[3] / 6),
    ]
    return [
        each
        for source, update in zip((u, a, b, c), updates, strict=True)
        for each in (*wrap(source), devito.Eq(*update))
    ], {"u": u}


def wave(grid: Any) -> tuple[list[Any], State]:
    """Two buffers suffice, since a point of the older one is read only by itself."""
    p = devito.TimeFunction(name="p", grid=grid, space_order=8, time_order=2, save=devito.Buffer(2))
    c2 = devito.Function(name="c2", grid=grid)
    # Devito's own weights have nine digits.
    laplacian = 3 * EIGHTH_ORDER[0] * p + sum(
        weight * sum(p.subs(axis, axis + side * n * axis.spacing) for axis in grid.dimensions for side in (-1, 1))
        for n, weight in enumerate(EIGHTH_ORDER[1:], 1)
    )
    return [devito.Eq(p.forward, 2 * p - p.backward + c2 * laplacian)], {"p": p, "c2": c2}


def variants(workload: str, start: State) -> Iterable[Variant]:
    sample = next(iter(start.values()))
    grid = devito.Grid(sample.shape, extent=[count - 1 for count in sample.shape], dtype=sample.dtype.type)
    equations, fields = heat(grid, KAPPA[workload]) if workload in KAPPA else wave(grid)
    operator = devito.Operator(equations, subs=grid.spacing_map, language="openmp")
    sizes = sorted(parameter.name for parameter in operator.parameters if parameter.name.endswith("blk0_size"))

    def load(state: State) -> None:
        for name, field in fields.items():
            field.data[:] = state[name]

    def result() -> State:
        return {name: field.data[0] for name, field in fields.items() if field.is_TimeFunction}

    for block in BLOCKS if sizes else BLOCKS[:1]:
        chosen = {name: block[name.startswith("y")] for name in sizes}

        def advance(steps: int, chosen: State = chosen) -> None:
            operator.apply(time_m=0, time_M=steps - 1, **chosen)

        yield Variant(f"blocks of {block}" if sizes else "no blocks", load, advance, result)


devito.configuration["log-level"] = "ERROR"
main(devito.__version__, variants)

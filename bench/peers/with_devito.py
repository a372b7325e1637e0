"""Devito under OpenMP, with its whole time loop in one operator, and several sizes of block."""

import itertools
from collections.abc import Iterable
from typing import Any

import devito
import numpy as np
from harness import EIGHTH_ORDER, KAPPA, State, Variant, main

BLOCKS = [(8, 8), (16, 16), (32, 16), (32, 32), (64, 8), (128, 16)]
STAGGERED = [1225 / 1024, -245 / 3072, 49 / 5120, -5 / 7168]
TILTED_MEDIUM = ["v2", "eps", "del", "ax", "ay", "az", "damp"]
SPACING, MOST_STEPS = 0.01, 64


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


def ricker(grid: Any, step: float, scale: float) -> Any:
    """The workloads' shot, in the middle cell."""
    shot = devito.SparseTimeFunction(name="shot", grid=grid, npoint=1, nt=MOST_STEPS)
    shot.coordinates.data[0] = [count // 2 for count in grid.shape]
    argument = (np.pi * (15 * step * np.arange(MOST_STEPS) - 1.2)) ** 2
    shot.data[:, 0] = scale * (1 - 2 * argument) * np.exp(-argument) / SPACING**3
    return shot


def elastic(grid: Any) -> tuple[list[Any], State]:
    """Every field is updated in place. Devito's first axis is z."""
    axes = dict(zip("zyx", grid.dimensions, strict=True))
    f = {name: devito.Function(name=name, grid=grid) for name in ("b", "mu", "lam", "damp")}
    for name in ("vx", "vy", "vz", "sxx", "syy", "szz", "sxy", "sxz", "syz"):
        f[name] = devito.TimeFunction(name=name, grid=grid, space_order=8, time_order=0)

    def slope(name: str, axis: str, forward: bool) -> Any:
        at = [f[name].subs(axes[axis], axes[axis] + (n + forward) * axes[axis].spacing) for n in range(-4, 4)]
        return sum(weight / SPACING * (at[4 + n] - at[3 - n]) for n, weight in enumerate(STAGGERED))

    def advanced(name: str, change: Any) -> Any:
        return devito.Eq(f[name], f["damp"] * (f[name] + change))

    forces = {a: sum(slope("s" + "".join(sorted(a + b)), b, a == b) for b in "xyz") for a in "xyz"}
    strains = {a: slope("v" + a, a, False) for a in "xyz"}
    shot = ricker(grid, 0.0008, 0.0008e-3)
    return [
        *(advanced("v" + a, f["b"] * forces[a]) for a in "xyz"),
        *(advanced("s" + 2 * a, f["lam"] * sum(strains.values()) + 2 * f["mu"] * strains[a]) for a in "xyz"),
        *(
            advanced("s" + a + b, f["mu"] * (slope("v" + a, b, True) + slope("v" + b, a, True)))
            for a, b in itertools.combinations("xyz", 2)
        ),
        shot.inject(field=(f["sxx"], f["syy"], f["szz"]), expr=shot * f["damp"]),
    ], f


def tilted(grid: Any) -> tuple[list[Any], State]:
    """With Devito's own derivatives, so that it finds the inner ones and keeps them in blocks."""
    f = {name: devito.Function(name=f"{name}_", grid=grid, space_order=8) for name in TILTED_MEDIUM}
    p, r = (devito.TimeFunction(name=n, grid=grid, space_order=8, time_order=2, save=devito.Buffer(2)) for n in "pr")

    def axial(u: Any) -> Any:
        g = f["az"] * u.dx + f["ay"] * u.dy + f["ax"] * u.dz
        return ((f["az"] * g).dx + (f["ay"] * g).dy + (f["ax"] * g).dz) / SPACING**2

    across, damp, shot = p.laplace / SPACING**2 - axial(p), f["damp"], ricker(grid, 0.0006, 1)
    forces = {p: f["eps"] * across + f["del"] * axial(r), r: f["del"] * across + axial(r)}
    return [
        *(devito.Eq(u.forward, damp * (2 * u - damp * u.backward + f["v2"] * force)) for u, force in forces.items()),
        shot.inject(field=(p.forward, r.forward), expr=shot * damp * f["v2"]),
    ], f | {"p": p, "r": r}


def variants(workload: str, start: State) -> Iterable[Variant]:
    sample = next(iter(start.values()))
    grid = devito.Grid(sample.shape, extent=[count - 1 for count in sample.shape], dtype=sample.dtype.type)
    seismic = {"wave3d": wave, "elastic3d": elastic, "tti3d": tilted}
    equations, fields = heat(grid, KAPPA[workload]) if workload in KAPPA else seismic[workload](grid)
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

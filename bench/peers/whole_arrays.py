"""The workloads as operations on whole arrays, for compilers that fuse those. Axes are z, y, x."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import EIGHTH_ORDER, KAPPA, State, Variant

GAMMA, FASTEST = 1.4, 5.5
CONSERVED = ["rho", "m_x", "m_y", "m_z", "E"]


@dataclass(frozen=True)
class Arrays:
    """What differs between libraries, and between the ways of reaching neighbours."""

    roll: Callable[[Any, int, int], Any]
    join: Callable[[list[Any], int], Any]
    pad: Callable[[Any, int], Any]
    rolls: bool

    def shifts(self, f: Any, axis: int, reach: int) -> Callable[[int], Any]:
        """A function from a distance to f that far along a periodic axis."""
        if self.rolls:
            return lambda distance: self.roll(f, -distance, axis) if distance else f
        count = f.shape[axis]
        wrapped = self.join([cut(f, axis, count - reach, reach), f, cut(f, axis, 0, reach)], axis)
        return lambda distance: cut(wrapped, axis, reach + distance, count)


def cut(f: Any, axis: int, first: int, count: int) -> Any:
    return f[(slice(None),) * axis + (slice(first, first + count),)]


def heat_step(arrays: Arrays, kappa: float, state: State) -> State:
    def rate(f: Any) -> Any:
        near = [arrays.shifts(f, axis, 1) for axis in range(f.ndim)]
        return kappa * (sum(at(-1) + at(1) for at in near) - 2 * f.ndim * f)

    u = state["u"]
    k1 = rate(u)
    k2 = rate(u + k1 / 2)
    k3 = rate(u + k2 / 2)
    return {"u": u + (k1 + 2 * (k2 + k3) + rate(u + k3)) * (1 / 6)}


def wave_step(arrays: Arrays, state: State) -> Any:
    p = state["p"]
    padded, laplacian = arrays.pad(p, 4), 3 * EIGHTH_ORDER[0] * p
    for axis in range(3):
        for distance in (-4, -3, -2, -1, 1, 2, 3, 4):
            firsts = [4 + distance * (other == axis) for other in range(3)]
            near = padded[tuple(slice(first, first + count) for first, count in zip(firsts, p.shape, strict=True))]
            laplacian = laplacian + EIGHTH_ORDER[abs(distance)] * near
    return 2 * p - state["before"] + state["c2"] * laplacian


def weno(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    """Jiang and Shu's value between c and d, with one division."""
    bends = [a - 2 * b + c, b - 2 * c + d, c - 2 * d + e]
    slopes = [a - 4 * b + 3 * c, b - d, 3 * c - 4 * d + e]
    rough = [(1e-6 + 13 / 12 * bend * bend + slope * slope / 4) ** 2 for bend, slope in zip(bends, slopes, strict=True)]
    weights = [rough[1] * rough[2], 6 * rough[0] * rough[2], 3 * rough[0] * rough[1]]
    values = [2 * a - 7 * b + 11 * c, 5 * c + 2 * d - b, 2 * c + 5 * d - e]
    return sum(weight * value for weight, value in zip(weights, values, strict=True)) / (6 * sum(weights))


def euler_stage(arrays: Arrays, keep: Any, first: Any, q: Any) -> Any:
    """One stage of SSPRK3 on the five conserved fields, which are stacked."""
    dx = 2 * math.pi / q.shape[1]
    pressure = (GAMMA - 1) * (q[4] - (q[1] * q[1] + q[2] * q[2] + q[3] * q[3]) / (2 * q[0]))
    change = 0
    for component in (1, 2, 3):
        v, axis = q[component] / q[0], 4 - component
        rows = [q[n] * v + pressure if n == component else q[n] * v for n in range(4)] + [(q[4] + pressure) * v]
        flux = arrays.join([each[None] for each in rows], 0)
        up, down = (arrays.shifts(flux + sign * FASTEST * q, axis, 3) for sign in (1, -1))
        face = weno(*[up(n) for n in (-2, -1, 0, 1, 2)]) + weno(*[down(n) for n in (3, 2, 1, 0, -1)])
        change = change + face - arrays.shifts(face, axis, 1)(-1)
    return keep * first + (1 - keep) * (q - 0.25 * dx / FASTEST / (2 * dx) * change)


def stepper(
    arrays: Arrays, workload: str, compile_: Callable[[Any], Any], put: Callable[[Any], Any]
) -> Callable[[State], State]:
    if workload in KAPPA:
        heat: Callable[[State], State] = compile_(lambda state: heat_step(arrays, KAPPA[workload], state))
        return heat
    if workload == "wave3d":
        wave = compile_(lambda state: wave_step(arrays, state))
        return lambda state: state | {"p": wave(state), "before": state["p"]}
    stage = compile_(lambda keep, first, q: euler_stage(arrays, keep, first, q))
    keeps = [put(keep) for keep in (0.0, 3 / 4, 1 / 3)]

    def step(state: State) -> State:
        q = state["q"]
        for keep in keeps:
            q = stage(keep, state["q"], q)
        return {"q": q}

    return step


def variant(
    arrays: Arrays, step: Callable[[State], State], put: Callable[[Any], Any], fetch: Callable[[Any], Any]
) -> Variant:
    state: State = {}

    def load(start: State) -> None:
        given = {"q": np.stack([start[name] for name in CONSERVED])} if "rho" in start else start
        state.update({name: put(values) for name, values in given.items()})

    def advance(steps: int) -> None:
        for _ in range(steps):
            state.update(step(state))
        for values in state.values():
            fetch(values[(0,) * values.ndim])  # which waits for the device

    def result() -> State:
        fields = dict(zip(CONSERVED, state["q"], strict=True)) if "q" in state else state
        return {name: fetch(values) for name, values in fields.items()}

    return Variant("rolls" if arrays.rolls else "slices", load, advance, result)

"""incompressible3d on whole arrays: the same stencils and stages, with the pressure by Fourier transforms."""

import math
from typing import Any

import numpy as np
from harness import State
from whole_arrays import Arrays

VISCOSITY, DT = 1 / 1600, 0.01
WILLIAMSON = [(0, 1 / 3), (-5 / 9, 15 / 16), (-153 / 128, 8 / 15)]
COMPONENTS = ["v_z", "v_y", "v_x"]  # in the order of the arrays' axes


def shifted(arrays: Arrays, f: Any, axis: int, distance: int) -> Any:
    return arrays.shifts(f, axis, 1)(distance)


def rate(arrays: Arrays, v: list[Any], own: int, dx: float) -> Any:
    """Face i lies below cell i. Each flux is through the lower side of the component's own cell."""
    f, total = v[own], 0
    for axis in range(3):
        near = arrays.shifts(f, axis, 1)
        flux = (v[axis] + shifted(arrays, v[axis], own, -1)) * (f + near(-1))
        total = total + (flux - shifted(arrays, flux, axis, 1)) / (4 * dx)
        total = total + VISCOSITY / dx**2 * (near(-1) + near(1) - 2 * f)
    return total


def project(arrays: Arrays, fft: Any, v: list[Any]) -> list[Any]:
    """The spacing cancels, so differences stand for derivatives."""
    shape = v[0].shape
    source = fft.rfftn(sum(shifted(arrays, f, axis, 1) - f for axis, f in enumerate(v)))
    z, y, x = (
        (2 * np.cos(2 * math.pi * np.arange(modes) / n) - 2) for modes, n in zip(source.shape, shape, strict=True)
    )
    symbol = arrays.join([z[:, None, None].astype(v[0].dtype)], 0) + (y[:, None] + x).astype(v[0].dtype)
    potential = fft.irfftn(source * (symbol != 0) / (symbol + (symbol == 0)), shape)
    return [f - (potential - shifted(arrays, potential, axis, -1)) for axis, f in enumerate(v)]


def projection_step(arrays: Arrays, fft: Any, state: State) -> State:
    v = [state[name] for name in COMPONENTS]
    dx = 2 * math.pi / v[0].shape[0]
    increments: list[Any] = [0, 0, 0]
    for keep, advance in WILLIAMSON:
        increments = [keep * increments[own] + DT * rate(arrays, v, own, dx) for own in range(3)]
        v = project(arrays, fft, [f + advance * increment for f, increment in zip(v, increments, strict=True)])
    return dict(zip(COMPONENTS, v, strict=True))

"""pystencils under OpenMP, with a kernel for each stage, vectorised by the compiler and by pystencils itself."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pystencils as ps
from harness import EIGHTH_ORDER, KAPPA, State, Variant, main


def laplacian(f: Any, weights: list[float]) -> Any:
    count = f.spatial_dimensions
    return count * weights[0] * f.center + sum(
        weight * sum(f.neighbor(axis, n) + f.neighbor(axis, -n) for axis in range(count))
        for n, weight in enumerate(weights[1:], 1)
    )


def wrap(array: Any) -> None:
    for axis in range(array.ndim):
        along = np.moveaxis(array, axis, 0)
        along[0], along[-1] = along[-2], along[1]


def heat(arrays: State, fields: State, kappa: float, build: Callable[[list[Any]], Any]) -> Callable[[], None]:
    stages = [
        ("u", [("total", "u", 1 / 6), ("a", "u", 1 / 2)]),
        ("a", [("total", "total", 1 / 3), ("b", "u", 1 / 2)]),
        ("b", [("total", "total", 1 / 3), ("a", "u", 1.0)]),
        ("a", [("u", "total", 1 / 6)]),
    ]
    rate, kernels = ps.TypedSymbol("rate", arrays["u"].dtype.name), []
    for source, updates in stages:
        sums = [
            ps.Assignment(fields[to].center, fields[base].center + weight * kappa * rate)
            for to, base, weight in updates
        ]
        kernels.append((source, build([ps.Assignment(rate, laplacian(fields[source], [-2, 1])), *sums])))

    def step() -> None:
        for source, kernel in kernels:
            wrap(arrays[source])
            kernel(**arrays)

    return step


def wave(arrays: State, fields: State, build: Callable[[list[Any]], Any]) -> Callable[[], None]:
    p, before, c2 = fields["p"], fields["before"], fields["c2"]
    kernel = build(
        [ps.Assignment(before.center, 2 * p.center - before.center + c2.center * laplacian(p, EIGHTH_ORDER))]
    )

    def step() -> None:
        kernel(**arrays)
        arrays["p"], arrays["before"] = arrays["before"], arrays["p"]

    return step


def variants(workload: str, start: State) -> Iterable[Variant]:
    sample = next(iter(start.values()))
    names, ghosts = (["u", "total", "a", "b"], 1) if workload in KAPPA else (list(start), 4)
    arrays = {name: np.zeros([count + 2 * ghosts for count in sample.shape], sample.dtype) for name in names}
    fields = {name: ps.Field.create_from_numpy_array(name, array) for name, array in arrays.items()}
    inside = (slice(ghosts, -ghosts),) * sample.ndim

    def load(state: State) -> None:
        for name, values in state.items():
            arrays[name][inside] = values

    for vectorise in (False, True):
        config = ps.CreateKernelConfig(
            target=ps.Target.CurrentCPU, default_dtype=sample.dtype.name, ghost_layers=ghosts
        )
        config.cpu.openmp.enable = config.cpu.vectorize.assume_inner_stride_one = True
        config.cpu.vectorize.enable = vectorise

        def build(assignments: list[Any], config: Any = config) -> Any:
            return ps.create_kernel(assignments, config).compile()

        step = heat(arrays, fields, KAPPA[workload], build) if workload in KAPPA else wave(arrays, fields, build)

        def advance(steps: int, step: Callable[[], None] = step) -> None:
            for _ in range(steps):
                step()

        yield Variant(
            "intrinsics" if vectorise else "loops",
            load,
            advance,
            lambda: {name: arrays[name][inside] for name in start},
        )


main(ps.__version__, variants)

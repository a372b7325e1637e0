"""lbmpy under OpenMP: one kernel that pulls and collides, with ordinary and with streaming stores."""

from collections.abc import Iterable
from importlib.metadata import version
from itertools import product

import lbmpy
import numpy as np
import pystencils as ps
from harness import State, Variant, main
from pystencils.alignedarray import aligned_zeros

AXIAL = [(0, 0, 1), (0, 0, -1), (0, 1, 0), (0, -1, 0), (1, 0, 0), (-1, 0, 0)]
DIAGONAL = [c for c in product((1, 0, -1), repeat=3) if sum(map(abs, c)) == 2]
# The workload's order of directions, as (x, y, z).
DIRECTIONS = [(0, 0, 0), *AXIAL, *(c for c in DIAGONAL if not c[0])]
DIRECTIONS += [c for x in (1, -1) for c in ((x, 0, 1), (x, 0, -1), (x, 1, 0), (x, -1, 0))]
VISCOSITY, PADDING = 0.01, 16


def variants(_: str, start: State) -> Iterable[Variant]:
    stencil = lbmpy.LBStencil(lbmpy.Stencil.D3Q19)
    names = [f"f{DIRECTIONS.index(tuple(c))}" for c in stencil]
    nz, ny, nx = start["f0"].shape
    # Each row's first cell starts a cache line. The axes are (x, y, z, direction), with x the fastest.
    rooms = [aligned_zeros((19, nz + 2, ny + 2, nx + 2 * PADDING), 64, dtype=np.float32) for _ in range(2)]
    arrays = [room[..., PADDING - 1 : PADDING + nx + 1].transpose() for room in rooms]
    source, target = (ps.Field.create_from_numpy_array(name, arrays[0], 1) for name in ("source", "target"))
    method = lbmpy.LBMConfig(
        stencil=stencil,
        relaxation_rate=1 / (3 * VISCOSITY + 0.5),
        compressible=True,
        zero_centered=False,
        continuous_equilibrium=False,
    )
    optimisation = lbmpy.LBMOptimisation(symbolic_field=source, symbolic_temporary_field=target, cse_global=True)
    rule = lbmpy.create_lb_update_rule(lbm_config=method, lbm_optimisation=optimisation)

    def load(state: State) -> None:
        for q, name in enumerate(names):
            arrays[0][1:-1, 1:-1, 1:-1, q] = state[name].T

    def wrap() -> None:
        """Only what will be pulled across each side."""
        for (q, c), axis in product(enumerate(stencil), range(3)):
            along = np.moveaxis(arrays[0][..., q], axis, 0)
            if c[axis]:
                along[0 if c[axis] > 0 else -1] = along[-2 if c[axis] > 0 else 1]

    for vectorise, streams in ((False, False), (True, False), (True, True)):
        config = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype="float32", ghost_layers=1)
        config.cpu.openmp.enable = config.cpu.vectorize.assume_inner_stride_one = True
        config.cpu.vectorize.enable = vectorise
        config.cpu.vectorize.use_nontemporal_stores = config.cpu.vectorize.assume_aligned = streams
        try:
            kernel = ps.create_kernel(rule, config).compile()
        except NotImplementedError:
            continue

        def advance(steps: int, kernel: ps.jit.KernelWrapper = kernel) -> None:
            for _ in range(steps):
                wrap()
                kernel(source=arrays[0], target=arrays[1])
                arrays.reverse()

        yield Variant(
            "streaming stores" if streams else "intrinsics" if vectorise else "loops",
            load,
            advance,
            lambda: {name: arrays[0][1:-1, 1:-1, 1:-1, q].T for q, name in enumerate(names)},
        )


main(version("lbmpy"), variants)

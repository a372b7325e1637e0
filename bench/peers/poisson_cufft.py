"""cuFFT, through CuPy, on bench/workloads/poisson3d.cfg. It prints the best time of a solve, and its residual.

usage: poisson_cufft.py [POINTS...]
"""

import json
import sys
import time
from typing import Any

import cupy


def inverse_eigenvalues(shape: list[int]) -> Any:
    """Of the same stencil on the unit cube, for a real transform. The mean's is 0."""
    total = cupy.zeros([*shape[:-1], shape[-1] // 2 + 1])
    for axis, count in enumerate(shape):
        along = (2 * count * cupy.sin(cupy.pi * cupy.arange(total.shape[axis]) / count)) ** 2
        total -= along.reshape([-1 if other == axis else 1 for other in range(len(shape))])
    total.flat[0] = cupy.inf
    return 1 / total


def main() -> None:
    shape = [int(word) for word in sys.argv[1:]] or [256] * 3
    factors, charge = inverse_eigenvalues(shape), cupy.random.random(shape)
    charge -= charge.mean()
    seconds = []
    for _ in range(20):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        modes = cupy.fft.rfftn(charge)
        modes *= factors
        phi = cupy.fft.irfftn(modes, shape)
        cupy.cuda.Device().synchronize()
        seconds.append(time.perf_counter() - start)
    laplacian = sum(n**2 * (cupy.roll(phi, 1, a) + cupy.roll(phi, -1, a) - 2 * phi) for a, n in enumerate(shape))
    residual = float(cupy.linalg.norm(laplacian - charge) / cupy.linalg.norm(charge))
    print(json.dumps({"version": cupy.__version__, "seconds": min(seconds), "residual": residual}))


if __name__ == "__main__":
    main()

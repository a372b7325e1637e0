"""JAX, with neighbours by rolling and by slicing."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import jax
import numpy as np
from harness import State, Variant, main
from projection import projection_step
from whole_arrays import Arrays, stepper, variant


def variants(workload: str, start: State) -> Iterable[Variant]:
    def put(values: Any) -> Any:
        return jax.device_put(np.asarray(values, next(iter(start.values())).dtype))

    for rolls in (False,) if workload == "wave3d" else (True, False):
        arrays = Arrays(jax.numpy.roll, jax.numpy.concatenate, jax.numpy.pad, rolls)
        flow = jax.jit(partial(projection_step, arrays, jax.numpy.fft))
        step = flow if workload == "incompressible3d" else stepper(arrays, workload, jax.jit, put)
        yield variant(arrays, step, put, np.asarray)


jax.config.update("jax_enable_x64", True)
main(jax.__version__, variants)

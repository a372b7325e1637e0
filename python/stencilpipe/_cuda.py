"""The two things that the package asks of NVIDIA's driver."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from .errors import MachineError


@cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    if status := getattr(driver(), name)(*arguments):
        raise MachineError(f"CUDA's {name} failed with error {status}")


@contextmanager
def primary_context(number: int) -> Iterator[None]:
    """The one that StarPU, PyTorch, JAX and CuPy all use."""
    device, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuDeviceGet", ctypes.byref(device), number)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxPushCurrent_v2", context)
    try:
        yield
    finally:
        call("cuCtxPopCurrent_v2", ctypes.byref(context))
        call("cuDevicePrimaryCtxRelease_v2", device)


def synchronize(number: int) -> None:
    with primary_context(number):
        call("cuCtxSynchronize")


def copy_to_host(number: int, destination: int, source: int, size: int) -> None:
    with primary_context(number):
        call("cuMemcpyDtoH_v2", ctypes.c_void_p(destination), ctypes.c_uint64(source), ctypes.c_size_t(size))

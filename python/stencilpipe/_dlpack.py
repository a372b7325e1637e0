"""Memory that is shared with other libraries."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _cuda
from ._solver import Solver
from .errors import InputError

CUDA = 2
KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}


class Tensor(ctypes.Structure):
    """DLPack's DLTensor, with which a capsule begins."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def tensor_in(capsule: object) -> Tensor:
    pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return Tensor.from_address(pointer_in(capsule, b"dltensor"))


class Loan:
    """A solver's array, as NumPy sees it. It goes back when the last array that uses it has gone."""

    def __init__(self, solver: Solver, address: int, shape: list[int], strides: list[int], kind: np.dtype[Any]) -> None:
        solver.loans += 1
        self.solver, self.address = solver, address
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": tuple(shape),
            "strides": tuple(stride * kind.itemsize for stride in strides),
            "typestr": kind.str,
        }

    def __del__(self) -> None:
        self.solver.give_back(self.address)


class DeviceView:
    """A field in a GPU's memory, for `from_dlpack` in PyTorch, JAX or CuPy."""

    def __init__(self, loan: Loan, device: int) -> None:
        self._loan, self._device = loan, device
        self.__cuda_array_interface__ = loan.__array_interface__

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._device

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        """NumPy makes the capsule and minds its lifetime, without touching the memory. No stream need wait."""
        if copy or tuple(dl_device or self.__dlpack_device__()) != self.__dlpack_device__():
            raise BufferError("a view stays on its GPU; run[name] gives a copy")
        capsule = np.asarray(self._loan).__dlpack__()
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


def is_on_gpu(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == CUDA


class DeviceArray:
    """Another library's array on a GPU, once all work on it has ended. Strides are in elements."""

    def __init__(self, value: Any) -> None:
        self.capsule = value.__dlpack__()
        tensor = tensor_in(self.capsule)
        if tensor.code not in KINDS or tensor.lanes != 1:
            raise InputError("NumPy has no type for this array's numbers; convert it to float32 or float64")
        self.address, self.device = (tensor.data or 0) + tensor.byte_offset, tensor.device_id
        self.kind = np.dtype(f"{KINDS[tensor.code]}{tensor.bits // 8}")
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        packed = [prod(self.shape[axis + 1 :]) for axis in range(tensor.ndim)]
        self.strides: list[int] = tensor.strides[: tensor.ndim] if tensor.strides else packed
        self.is_packed = self.strides == packed
        _cuda.synchronize(self.device)

    def on_host(self) -> NDArray[Any]:
        if not prod(self.shape):
            return np.empty(self.shape, self.kind)
        size = self.kind.itemsize
        reaches = [(count - 1) * stride * size for count, stride in zip(self.shape, self.strides, strict=True)]
        first = sum(reach for reach in reaches if reach < 0)
        memory = np.empty(sum(map(abs, reaches)) + size, np.uint8)
        _cuda.copy_to_host(self.device, memory.ctypes.data, self.address + first, memory.size)
        return np.ndarray(self.shape, self.kind, memory, -first, [stride * size for stride in self.strides])

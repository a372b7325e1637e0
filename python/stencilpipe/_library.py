"""include/stpipe.h, for ctypes."""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from typing import Any

from ._places import find_nvrtc, library_path

WARNING, DETAIL, PROGRESS = range(3)
HOST_MEMORY, DEVICE_MEMORY = range(2)
Triple = c_int64 * 3
Listener = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)


class Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("shape", Triple),
        ("strides", Triple),
        ("first", Triple),
        ("single", c_int),
        ("memory", c_int),
        ("release", c_void_p),
        ("reserved", c_int64 * 4),
    )


class Variable(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "declared", "units", "description")),
        ("indices", c_char_p * 4),
        ("axes", c_char_p * 3),
        ("shape", Triple),
        ("coordinate_axes", c_int * 3),
        *((name, c_int) for name in ("periodic", "descending")),
        *((name, c_int) for name in ("is_task", "has_rate", "single", "component", "components", "part")),
        ("rank", c_int),
        ("subscripts", c_int * 4),
        ("reserved", c_int64 * 4),
    )


class Receivers(ctypes.Structure):
    _fields_ = (
        ("points", c_int64),
        ("frames", c_int64),
        ("variables", c_int),
        ("dimensions", c_int),
        ("positions", POINTER(c_double)),
        ("reserved", c_int64 * 4),
    )


# The type of the result, and then those of the arguments that follow the solver. A status is an int.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "destroy": (None,),
    "message": (c_char_p,),
    "listen": (None, Listener, c_void_p),
    "set_option": (c_int, c_char_p, c_char_p),
    "override": (c_int, c_char_p),
    "load_file": (c_int, c_char_p),
    "load_string": (c_int, c_char_p),
    "settings_json": (c_int, POINTER(c_char_p)),
    "plan_text": (c_int, POINTER(c_char_p)),
    "set_parameter": (c_int, c_char_p, c_double),
    "parameter_count": (c_int,),
    "parameter_name": (c_char_p, c_int),
    "parameter_value": (c_double, c_int),
    "start": (c_int,),
    "step": (c_int, c_int64),
    "advance_to": (c_int, c_double),
    "finished": (c_int,),
    "interrupt": (None,),
    "reset": (c_int,),
    "set_time": (c_int, c_double),
    "set_end": (c_int, c_double),
    "time": (c_double,),
    "share_done": (c_double,),
    "steps": (c_int64,),
    "backend": (c_char_p,),
    "device": (c_int,),
    "monitor_count": (c_int,),
    "monitor_name": (c_char_p, c_int),
    "monitor_value": (c_double, c_int),
    "read_monitor": (c_int, c_char_p, POINTER(c_double)),
    "describe_field": (c_int, c_char_p, POINTER(Array)),
    "read_field": (c_int, c_char_p, POINTER(Array)),
    "write_field": (c_int, c_char_p, POINTER(Array)),
    "set_initial": (c_int, c_char_p, POINTER(Array)),
    "view_field": (c_int, c_char_p, POINTER(Array)),
    "release_view": (c_int, c_void_p),
    "variable_count": (c_int,),
    "describe_variable": (c_int, c_int, POINTER(Variable)),
    "read_coordinates": (c_int, c_char_p, c_int, c_void_p),
    "receivers_count": (c_int,),
    "describe_receivers": (c_int, c_int, POINTER(Receivers)),
    "read_receivers": (c_int, c_int, c_int, POINTER(Variable), c_void_p, c_void_p),
    "compute_rates": (c_int, c_double, c_void_p, c_void_p),
    "rate_reach": (c_int, c_char_p, c_int, c_void_p),
}


def open_library() -> ctypes.CDLL:
    find_nvrtc()
    try:
        opened = ctypes.CDLL(library_path())
    except OSError as error:
        raise ImportError(f"{error}; install stencilpipe with pip, or name libstpipe in STPIPE_LIBRARY") from None
    opened.stpipe_version.restype = c_char_p
    opened.stpipe_create.restype = c_void_p
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(opened, f"stpipe_{name}")
        function.restype, function.argtypes = result, (c_void_p, *arguments)
    return opened


library = open_library()

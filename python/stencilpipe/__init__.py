"""Fused stencil pipelines on CPUs and GPUs. docs/python.md is the manual."""

from ._library import library as _loaded
from .errors import Diverged, Error, InputError, Interrupted, MachineError
from .model import Model, load
from .run import Run

__all__ = ["Diverged", "Error", "InputError", "Interrupted", "MachineError", "Model", "Run", "load"]
__version__: str = _loaded.stpipe_version().decode()

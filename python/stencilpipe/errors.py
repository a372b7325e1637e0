"""The ways in which a call fails. Each carries the library's message."""


class Error(Exception):
    """What all the others derive from."""


class MachineError(Error, RuntimeError):
    """The device, the compiler, memory or the disk has failed."""


class InputError(Error, ValueError):
    """The model, an option or an array is wrong."""


class UnknownName(InputError, KeyError):
    """A mapping has no such entry."""

    __str__ = InputError.__str__


class Diverged(Error, ArithmeticError):
    """The solution is unstable or no longer finite, or its step size has collapsed."""


class Interrupted(Error):
    """`Run.interrupt` or the checkpoint's time limit has stopped the run, which can go on."""

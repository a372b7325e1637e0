"""A C solver: its lifetime, and calls that raise, warn and heed Ctrl-C."""

import ctypes
import os
import re
import signal
import sys
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from . import _cuda
from ._library import PROGRESS, WARNING, Listener, library
from .errors import Diverged, InputError, Interrupted, MachineError

ERRORS = {1: MachineError, 2: InputError, 3: Diverged, 4: Interrupted}
CURES = {
    "was forked after": 'In Python, use multiprocessing.get_context("spawn"), or close all runs before forking.',
    "StarPU is running with no": "In Python, first close the runs on the other device, and drop their views.",
}


def in_words(message: bytes) -> str:
    """The lines of a text that the package wrote mean nothing to its user, and neither do its overrides."""
    text = re.sub(r"the pipeline(:\d+)?: |^--set ([\w.]+)=.*?: (?=\2: )", "", message.decode(errors="replace"))
    return "\n".join([text, *(cure for symptom, cure in CURES.items() if symptom in text)])


def warn(message: str) -> None:
    """Points at the first caller outside the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)


class Listening:
    """What the library says during a call. It does not refer to its solver, which can thus be freed at once."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.warnings: list[str] = []
        self.on_progress: Callable[[], None] | None = None
        self.must_stop = False
        self.failure: BaseException | None = None

    def hear(self, _context: int, kind: int, text: bytes) -> None:
        try:
            if kind == WARNING:
                self.warnings.append(in_words(text))
            if kind == PROGRESS and self.on_progress:
                self.on_progress()
        except BaseException as failure:  # it cannot pass through C, so it is raised when the call returns
            self.failure = failure
        if kind == PROGRESS and (self.must_stop or self.failure):
            library.stpipe_interrupt(self.handle)

    @contextmanager
    def deferring_ctrl_c(self) -> Iterator[None]:
        """Python runs its handler when the library next speaks, and an exception there would be lost."""
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            yield
            return

        def defer(number: int, frame: FrameType | None) -> None:
            try:
                handler(number, frame)
            except BaseException as failure:
                self.failure = failure

        signal.signal(signal.SIGINT, defer)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)


def destroy(handle: int, lock: threading.RLock, _listener: object) -> None:
    if lock.acquire(blocking=False):  # or else Python is exiting, and a daemon thread is still in a call
        library.stpipe_destroy(handle)
        lock.release()


class Solver:
    def __init__(self, quiet: bool = False) -> None:
        self.handle = library.stpipe_create()
        if not self.handle:
            raise MachineError("out of memory")
        self.lock, self.process = threading.RLock(), os.getpid()
        self.quiet, self.closed = quiet, False
        self.loans = 0
        self.returned: deque[int] = deque()
        self.listening = Listening(self.handle)
        listener = Listener(self.listening.hear)
        library.stpipe_listen(self.handle, listener, None)
        self.destroy = weakref.finalize(self, destroy, self.handle, self.lock, listener)

    def ask(self, name: str, *arguments: object) -> Any:
        """For the functions that give no status."""
        if self.process != os.getpid():
            self.lock, self.process = threading.RLock(), os.getpid()  # its holder was not forked
        with self.lock:
            if self.closed:
                raise InputError("the run is closed")
            encoded = [self.encode(each) if isinstance(each, str) else each for each in arguments]
            return getattr(library, f"stpipe_{name}")(self.handle, *encoded)

    @staticmethod
    def encode(text: str) -> bytes:
        if "\0" in text:
            raise InputError("a text may not hold a null character")
        return text.encode(errors="surrogateescape")

    def call(self, name: str, *arguments: object) -> None:
        device = self.ask("device")
        with self.lock:
            if self.loans and device >= 0:
                _cuda.synchronize(device)  # others may still be working on a view
            with self.listening.deferring_ctrl_c():
                self.settle_loans()
                self.listening.must_stop = False
                status = self.ask(name, *arguments)
            failure, self.listening.failure = self.listening.failure, None
            heard, self.listening.warnings = self.listening.warnings, []
            for text in [] if self.quiet else heard:
                warn(text)
            if failure:
                raise failure
            if status:
                raise ERRORS[status](in_words(self.ask("message")))

    def text(self, name: str) -> str:
        answer = ctypes.c_char_p()
        with self.lock:
            self.call(name, answer)
            return (answer.value or b"").decode(errors="replace")

    def settle_loans(self) -> None:
        while self.returned:
            library.stpipe_release_view(self.handle, self.returned.popleft())
            self.loans -= 1

    def give_back(self, address: int) -> None:
        """Any thread may drop a view at any moment, so the library hears of it at the next call."""
        self.returned.append(address)
        if self.closed and len(self.returned) == self.loans:
            self.destroy()

    def close(self) -> None:
        """The memory stays until the last view has gone."""
        with self.lock:
            self.closed = True
            if len(self.returned) == self.loans:
                self.destroy()

"""A model that is running."""

import ctypes
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import fitted
from ._dlpack import DeviceArray, DeviceView, Loan, is_on_gpu
from ._library import DEVICE_MEMORY, Array
from ._progress import Progress
from ._solver import Solver, warn
from ._sparsity import jacobian_pattern
from ._tables import Labelled, Table, coordinates_of, read_receivers
from ._variables import Piece, Quantity, by_name, for_datasets, list_pieces
from .errors import InputError, UnknownName

if TYPE_CHECKING:
    import xarray


def refuse_name(kind: str, name: object, known: Iterable[str]) -> NoReturn:
    nearest = get_close_matches(str(name), list(known), 1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"there are: {', '.join(known) or 'none'}"
    raise UnknownName(f"there is no {kind} '{name}'; {hint}")


class Monitors(dict[str, float]):
    def __missing__(self, name: str) -> NoReturn:
        refuse_name("monitor", name, self)


class Parameters(Mapping[str, float]):
    """Those of a run that are one real number each. Setting one compiles nothing."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        indices = [i for i in range(solver.ask("parameter_count")) if not math.isnan(solver.ask("parameter_value", i))]
        self._indices = {solver.ask("parameter_name", index).decode(): index for index in indices}

    def __getitem__(self, name: str) -> float:
        if name not in self._indices:
            refuse_name("parameter", name, self._indices)
        return float(self._solver.ask("parameter_value", self._indices[name]))

    def __setitem__(self, name: str, value: float) -> None:
        self._solver.call("set_parameter", name, real_number(value, name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)

    def __repr__(self) -> str:
        return repr(dict(self))


def real_number(value: Any, name: str) -> float:
    number = np.asarray(value)
    if number.shape or number.dtype.kind not in "biuf" or np.isnan(number):
        raise InputError(f"{name}: expected a real number, not {value!r}")
    return float(number)


class Run:
    """Made by `Model.start`. Close it, or use it in a `with`. Threads may share it, and take turns."""

    __slots__ = ("_known", "_pieces", "_shows_progress", "_solver", "parameters")

    def __init__(self, solver: Solver, initial: Mapping[str, Any], progress: bool) -> None:
        self._solver, self._shows_progress = solver, progress
        self._pieces = list_pieces(solver)
        self._known = by_name(self._pieces)
        self.parameters = Parameters(solver)
        self._give(initial)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise InputError("a run cannot be copied or sent to another process; send its model, and start that there")

    def close(self) -> None:
        self._solver.close()

    # Time

    @property
    def time(self) -> float:
        return float(self._solver.ask("time"))

    @time.setter
    def time(self, time: float) -> None:
        self._solver.call("set_time", real_number(time, "time"))

    @property
    def steps(self) -> int:
        return int(self._solver.ask("steps"))

    @property
    def finished(self) -> bool:
        """Whether it has reached its end, met its `stop_when`, or diverged."""
        return bool(self._solver.ask("finished"))

    @property
    def backend(self) -> str:
        return str(self._solver.ask("backend").decode())

    def set_end(self, end: float) -> None:
        """In place of the model's `end` or `steps`. It may be infinite."""
        self._solver.call("set_end", real_number(end, "end"))

    def advance(self, to: float | None = None) -> None:
        """Steps to a time, or else to the end. No step goes beyond the end."""
        goal, start = math.inf if to is None else real_number(to, "to"), self.time
        with self._showing(lambda: (self.time - start) / (goal - start) if start < goal < math.inf else self._share()):
            self._solver.call("advance_to", goal)
        if self.finished and self._share() == 1 and self.time < goal < math.inf and not math.isclose(self.time, goal):
            warn(f"the run ended at t = {self.time:g}, before {goal:g}; set_end lets it go on")

    def step(self, count: int = 1) -> None:
        first = self.steps
        if self.finished and self._share() == 1:
            warn(f"the run ended at t = {self.time:g}, and takes no more steps; set_end lets it go on")
        with self._showing(lambda: (self.steps - first) / max(count, 1)):
            self._solver.call("step", min(operator.index(count), 2**62))

    def reset(self, initial: Mapping[str, Any] | None = None) -> None:
        """Goes back to the start, with the present parameters. `initial` replaces arrays that were given then."""
        with self._solver.lock:
            self._give(initial or {})
            self._solver.call("reset")

    def interrupt(self) -> None:
        """From another thread: makes the stepping raise `Interrupted` soon."""
        self._solver.listening.must_stop = True

    def _share(self) -> float:
        return float(self._solver.ask("share_done"))

    @contextmanager
    def _showing(self, share: Callable[[], float]) -> Iterator[None]:
        listening = self._solver.listening
        if listening.on_progress or not self._shows_progress:
            yield
            return
        progress = Progress(share, lambda: self.time)
        listening.on_progress = progress.show
        try:
            yield
        finally:
            listening.on_progress = None
            progress.clear()

    # Arrays

    def _pieces_named(self, name: str) -> list[Piece]:
        if name in self._known:
            return self._known[name].pieces
        pieces = [piece for piece in self._pieces if piece.declared == name]
        try:
            if not pieces:
                self._solver.call("describe_field", str(name), Array())  # the library says what is wrong
        except InputError as error:
            raise UnknownName(*error.args) from None
        return pieces

    def _quantity(self, name: str) -> Quantity:
        pieces = self._pieces_named(name)
        if name not in self._known:
            raise InputError(f"'{name}' has arrays of several shapes: {', '.join(piece.name for piece in pieces)}")
        return self._known[name]

    def _read(self, piece: Piece) -> NDArray[Any]:
        values = np.empty(piece.shape, piece.kind)
        self._solver.call("read_field", piece.name, piece.array_at(values.ctypes.data))
        return values

    def _send(self, function: str, quantity: Quantity, value: Any) -> None:
        whole = fitted(value, quantity)
        for piece in quantity.pieces:
            values = np.require(quantity.part_of(whole, piece), piece.kind, ["C", "A"])
            self._solver.call(function, piece.name, piece.array_at(values.ctypes.data))

    def _give(self, initial: Mapping[str, Any]) -> None:
        is_dataset = hasattr(initial, "data_vars")
        for name, value in initial.items():
            if not is_dataset or (name in self._known and not self._known[name].pieces[0].is_task):
                self._send("set_initial", self._quantity(name), value)

    def _writes_on_gpu(self, quantity: Quantity, value: Any) -> bool:
        """An array that lies just as the field would needs no way through the host."""
        if not is_on_gpu(value) or quantity.counts or quantity.is_complex or self.backend != "cuda":
            return False
        array, piece = DeviceArray(value), quantity.pieces[0]
        if not array.is_packed or (array.shape, array.kind) != (piece.shape, piece.kind):
            return False
        try:
            self._solver.call("write_field", piece.name, piece.array_at(array.address, DEVICE_MEMORY))
        except InputError:
            return False
        return True

    def __contains__(self, name: str) -> bool:
        return name in self._known

    def __iter__(self) -> Iterator[str]:
        """The fields' names."""
        return iter(quantity.name for quantity in self._quantities(None) if not quantity.pieces[0].is_task)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A copy of a field or a task, with the shape (members..., component, z, y, x), less what it lacks."""
        with self._solver.lock:
            return self._quantity(name).assemble(self._read)

    def __setitem__(self, name: str, value: Any) -> None:
        quantity = self._quantity(name)
        with self._solver.lock:
            if not self._writes_on_gpu(quantity, value):
                self._send("write_field", quantity, value)

    def view(self, name: str) -> NDArray[Any] | DeviceView:
        """The field's own memory, to read or write until the next step: a NumPy array, or on a GPU one for DLPack."""
        quantity = self._quantity(name)
        piece, device = quantity.pieces[0], self._solver.ask("device")
        if len(quantity.pieces) > 1:
            raise InputError(f"a view is of one real array: {', '.join(piece.name for piece in quantity.pieces)}")
        if device >= 0 and self.backend != "cuda":
            raise InputError(f"there are no views under {self.backend}; run['{name}'] gives a copy")
        with self._solver.lock:
            self._solver.call("view_field", piece.name, array := Array())
            strides = [array.strides[axis] for axis in piece.axes]
            loan = Loan(self._solver, array.data, list(piece.shape), strides, piece.kind)
        return DeviceView(loan, device) if device >= 0 else np.asarray(loan)

    # Results

    @property
    def monitors(self) -> Mapping[str, float]:
        """Of the present state."""
        ask = self._solver.ask
        with self._solver.lock:
            names = [ask("monitor_name", index).decode() for index in range(ask("monitor_count"))]
            if names:
                self._solver.call("read_monitor", names[0], ctypes.c_double())
            return MappingProxyType(Monitors({name: ask("monitor_value", index) for index, name in enumerate(names)}))

    def _quantities(self, names: str | Iterable[str] | None) -> list[Quantity]:
        if names is None:
            return for_datasets([piece for piece in self._pieces if not piece.is_task] or self._pieces)
        quantities = []
        for name in [names] if isinstance(names, str) else names:
            pieces = self._pieces_named(name)
            quantities += [self._known[name]] if pieces[0].name == name else for_datasets(pieces)
        return quantities

    def _table(self, quantities: list[Quantity], coordinates: dict[str, Labelled] | None = None) -> Table:
        data = {q.name: Labelled(q.dimensions, q.assemble(self._read), q.pieces[0].attributes) for q in quantities}
        table = Table(data, dict(coordinates_of(self._solver, quantities) if coordinates is None else coordinates))
        table.include(Table({name: Labelled((), np.array(value)) for name, value in self.monitors.items()}))
        return table

    def _result(self, quantities: list[Quantity]) -> Table:
        with self._solver.lock:
            table = self._table(quantities)
            table.coordinates["time"] = Labelled((), np.array(self.time))
            table.include(read_receivers(self._solver))
            return table

    def dataset(self, fields: str | Iterable[str] | None = None) -> "xarray.Dataset":
        """The present fields, or the fields and tasks that are named; the monitors; and the receivers so far."""
        return self._result(self._quantities(fields)).dataset({})

    def plan(self) -> str:
        """What is fused, and why."""
        return self._solver.text("plan_text")

    # Other integrators

    def _integrated(self) -> list[Piece]:
        pieces = [piece for piece in self._pieces if piece.has_rate]
        if not pieces:
            raise InputError("no field has a `rate`")
        return pieces

    def _vector(self, y: ArrayLike) -> NDArray[np.float64]:
        vector, size = np.asarray(y), sum(math.prod(piece.shape) for piece in self._integrated())
        if vector.shape != (size,) or vector.dtype.kind not in "biuf":
            raise InputError(f"expected {size} real numbers, as `pack` gives, not {vector.shape} of {vector.dtype}")
        return np.require(vector, np.float64, ["C", "A"])

    def pack(self) -> NDArray[np.float64]:
        """The fields that have a rate, as one real vector."""
        with self._solver.lock:
            return np.concatenate([self._read(piece).ravel() for piece in self._integrated()], dtype=np.float64)

    def unpack(self, y: ArrayLike) -> dict[str, NDArray[Any]]:
        """The fields in such a vector. The run stays as it is."""
        pieces = self._integrated()
        stretches = np.split(self._vector(y), np.cumsum([math.prod(piece.shape) for piece in pieces[:-1]], dtype=int))
        arrays = {piece: stretch.reshape(piece.shape) for piece, stretch in zip(pieces, stretches, strict=True)}
        return {quantity.name: quantity.assemble(arrays.__getitem__) for quantity in for_datasets(pieces)}

    def rates(self, t: float, y: ArrayLike) -> NDArray[np.float64]:
        """The time derivative of such a vector. The run stays as it is."""
        vector = self._vector(y)
        rates = np.empty_like(vector)
        self._solver.call("compute_rates", real_number(t, "t"), vector.ctypes.data, rates.ctypes.data)
        return rates

    def sparsity(self) -> Any:
        """A SciPy matrix that is true wherever the Jacobian of `rates` may not be zero."""
        self._integrated()
        return jacobian_pattern(self._solver, [piece for piece in self._pieces if not piece.is_task])

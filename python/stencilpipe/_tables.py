"""Results with their dimensions, on their way to an xarray.Dataset."""

import importlib
import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import Receivers, Variable
from ._solver import Solver
from ._variables import Piece, Quantity, for_datasets
from .errors import InputError

if TYPE_CHECKING:
    import xarray


class Labelled(NamedTuple):
    dimensions: tuple[str, ...]
    values: NDArray[Any]
    attributes: dict[str, str] | None = None


def unused(name: str, taken: Container[str]) -> str:
    """The user's names stay, and another that would be the same gains underscores, as in a series."""
    return unused(name + "_", taken) if name in taken else name


@dataclass
class Table:
    data: dict[str, Labelled] = field(default_factory=dict)
    coordinates: dict[str, Labelled] = field(default_factory=dict)

    def include(self, other: "Table") -> None:
        self.data |= {unused(name, self.data): entry for name, entry in other.data.items()}
        self.coordinates |= other.coordinates

    def dataset(self, attributes: dict[str, Any]) -> "xarray.Dataset":
        import xarray

        def renamed(entry: Labelled) -> tuple[Any, ...]:
            return tuple(unused(name, self.data) for name in entry.dimensions), entry.values, entry.attributes

        data = {name: renamed(entry) for name, entry in self.data.items()}
        coordinates = {unused(name, self.data): renamed(entry) for name, entry in self.coordinates.items()}
        return xarray.Dataset(data, coordinates, attributes)


def stack(tables: list[Table], along: dict[str, NDArray[Any]]) -> Table:
    """Tables for each combination of the new coordinates. One that they do not agree on gains those dimensions."""
    counts = tuple(len(values) for values in along.values())
    own = {name for entry in tables[0].data.values() for name in entry.dimensions} | set(tables[0].coordinates)
    names = tuple(unused(name, own) for name in along)

    def stacked(name: str, entries: list[Labelled]) -> Labelled:
        if len({entry.values.shape for entry in entries}) > 1:
            raise InputError(f"the shape of '{name}' changes along {', '.join(along)}; solve each case by itself")
        values = np.stack([entry.values for entry in entries]).reshape(counts + entries[0].values.shape)
        return Labelled(names + entries[0].dimensions, values, entries[0].attributes)

    whole = Table({name: stacked(name, [table.data.pop(name) for table in tables]) for name in list(tables[0].data)})
    whole.coordinates = {name: Labelled((name,), values) for name, values in zip(names, along.values(), strict=True)}
    for name, first in tables[0].coordinates.items():
        entries = [table.coordinates[name] for table in tables]
        if all(entry is first or np.array_equal(entry.values, first.values) for entry in entries):
            whole.coordinates[name] = first
        else:
            whole.coordinates[f"{name}_values"] = stacked(name, entries)
    return whole


def coordinates_of(solver: Solver, quantities: list[Quantity]) -> dict[str, Labelled]:
    found = {}
    for piece in {quantity.pieces[0].dimensions: quantity.pieces[0] for quantity in quantities}.values():
        for axis, letter in enumerate("xyz"):
            along = [place for place, own in enumerate(piece.axes) if piece.coordinate_axes[axis] >> own & 1]
            if not along:
                continue
            dimensions = tuple(piece.dimensions[place] for place in along)
            positions = np.empty([piece.shape[place] for place in along])
            solver.call("read_coordinates", piece.name, axis, positions.ctypes.data)
            is_own_axis = len(along) == 1 and dimensions[0].startswith(letter)
            found[dimensions[0] if is_own_axis else letter] = Labelled(dimensions, positions)
    return found


def read_set(solver: Solver, number: int) -> Table:
    solver.call("describe_receivers", number, receivers := Receivers())
    ending = f"_{number + 1}" if number else ""
    time, point = f"receiver_time{ending}", f"receiver{ending}"
    times, traces = np.empty(receivers.frames), {}
    for index in range(receivers.variables):
        values = np.empty((receivers.frames, receivers.points))
        solver.call("read_receivers", number, index, found := Variable(), times.ctypes.data, values.ctypes.data)
        piece = Piece(found)
        traces[piece] = values.astype(piece.kind, copy=False)
    table = Table(coordinates={time: Labelled((time,), times)})
    positions = np.ctypeslib.as_array(receivers.positions, (receivers.points, receivers.dimensions))
    for letter, column in zip("xyz", positions.T, strict=False):
        table.coordinates[f"receiver_{letter}{ending}"] = Labelled((point,), column.copy())
    for each in for_datasets(list(traces)):
        entry = Labelled((*each.leading, time, point), each.assemble(traces.__getitem__), each.pieces[0].attributes)
        table.data[f"{each.name}_receivers{ending}"] = entry
    return table


def read_receivers(solver: Solver) -> Table:
    table = Table()
    for number in range(solver.ask("receivers_count")):
        table.include(read_set(solver, number))
    return table


@contextmanager
def importing_xarray() -> Iterator[None]:
    """That takes as long as compiling a small model, so the two go on side by side."""
    if "xarray" in sys.modules:
        yield
        return
    thread = threading.Thread(target=importlib.import_module, args=["xarray"])
    thread.start()
    try:
        yield
    finally:
        thread.join()

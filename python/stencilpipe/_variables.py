"""The library's real arrays, and the fields and tasks that they make up."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Array, Triple, Variable
from ._solver import Solver

REAL, IMAGINARY = 1, 2


class Piece:
    """One real array. Its shape and dimensions are in NumPy's order, with x last."""

    def __init__(self, found: Variable) -> None:
        self.name: str = found.name.decode()
        self.declared: str = found.declared.decode()
        labels = {"units": found.units, "long_name": found.description}
        self.attributes = {key: text.decode() for key, text in labels.items() if text}
        self.axes = [axis for axis in (2, 1, 0) if found.axes[axis]]
        self.dimensions = tuple(found.axes[axis].decode() for axis in self.axes)
        self.sizes: list[int] = list(found.shape)
        self.shape = tuple(self.sizes[axis] for axis in self.axes)
        self.coordinate_axes: list[int] = list(found.coordinate_axes)
        self.periodic: int = found.periodic
        self.descending = {found.axes[axis].decode() for axis in self.axes if found.descending >> axis & 1}
        self.is_task, self.has_rate = bool(found.is_task), bool(found.has_rate)
        self.kind: np.dtype[Any] = np.dtype("f4" if found.single else "f8")
        self.component: int = found.component
        self.is_component = found.components > 1
        self.part: int = found.part
        self.indices = tuple(name.decode() for name in found.indices[: found.rank])
        self.subscripts = tuple(found.subscripts[: found.rank])

    def array_at(self, address: int, memory: int = 0) -> Array:
        return Array(address, Triple(*self.sizes), single=self.kind.itemsize == 4, memory=memory)


@dataclass
class Quantity:
    """What a name stands for: pieces that are stacked along leading dimensions, and may be parts of complex numbers."""

    name: str
    pieces: list[Piece]
    leading: tuple[str, ...] = ()
    stacks_components: bool = False
    is_complex: bool = False

    def place_of(self, piece: Piece) -> tuple[int, ...]:
        return (piece.subscripts if self.leading else ()) + ((piece.component,) if self.stacks_components else ())

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(max(places) + 1 for places in zip(*map(self.place_of, self.pieces), strict=True))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.counts + self.pieces[0].shape

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self.leading + (("component",) if self.stacks_components else ()) + self.pieces[0].dimensions

    def assemble(self, read: Callable[[Piece], NDArray[Any]]) -> NDArray[Any]:
        whole = first = read(self.pieces[0])
        if self.counts or self.is_complex:
            kind = np.result_type(first.dtype, np.complex64) if self.is_complex else first.dtype
            whole = np.zeros(self.counts + first.shape, kind)
            for piece in self.pieces:
                self.part_of(whole, piece)[...] = first if piece is self.pieces[0] else read(piece)
        return whole

    def part_of(self, whole: NDArray[Any], piece: Piece) -> NDArray[Any]:
        numbers = whole.imag if self.is_complex and piece.part == IMAGINARY else whole.real
        index: Any = (*self.place_of(piece), ...)
        return np.asarray(numbers[index])


def list_pieces(solver: Solver) -> list[Piece]:
    pieces = []
    for index in range(solver.ask("variable_count")):
        solver.call("describe_variable", index, found := Variable())
        pieces.append(Piece(found))
    return pieces


def joined(name: str, pieces: list[Piece], stacks_components: bool = False) -> Quantity:
    return Quantity(name, pieces, pieces[0].indices, stacks_components, any(piece.part for piece in pieces))


def grouped(pieces: Iterable[Piece], key: Callable[[Piece], str]) -> dict[str, list[Piece]]:
    groups = defaultdict(list)
    for piece in pieces:
        groups[key(piece)].append(piece)
    return groups


def for_datasets(pieces: list[Piece]) -> list[Quantity]:
    """A vector's components stay apart, as do members that lie at different points."""
    quantities = []
    for name, group in grouped(pieces, lambda p: p.declared + ("_" + "xyz"[p.component]) * p.is_component).items():
        whole = joined(name, group)
        is_whole = len({whole.place_of(piece) for piece in group}) == np.prod(whole.counts)
        if is_whole and len({piece.dimensions for piece in group}) == 1:
            quantities.append(whole)
        else:
            quantities += [Quantity(piece.name, [piece]) for piece in group]
    return quantities


def by_name(pieces: list[Piece]) -> dict[str, Quantity]:
    """The names in files, those in datasets, and the declared ones."""
    known = {quantity.name: quantity for quantity in for_datasets(pieces)}
    for name, group in grouped(pieces, lambda piece: piece.declared).items():
        if len({(piece.shape, piece.is_component) for piece in group}) == 1:
            known[name] = joined(name, group, group[0].is_component)
    return known | {piece.name: Quantity(piece.name, [piece]) for piece in reversed(pieces)}

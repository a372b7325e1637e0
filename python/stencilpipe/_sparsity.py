"""The pattern of the rates' Jacobian, from how far they reach along each axis."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._solver import Solver
from ._variables import Piece


def along_axis(reach: NDArray[np.int64], count: int, is_periodic: bool) -> Any:
    from scipy import sparse

    first, end = (reach if is_periodic or count == 1 else reach.clip(0, count)).T
    lengths = np.minimum(end - first, count)
    rows = np.repeat(np.arange(len(reach)), lengths)
    columns = first[rows] + np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]
    return sparse.csr_matrix((np.ones(len(rows), bool), (rows, columns % count)), shape=(len(reach), count))


def jacobian_pattern(solver: Solver, fields: list[Piece]) -> Any:
    from scipy import sparse

    def block_row(field: Piece) -> list[Any]:
        reaches = [np.empty((size, len(fields), 2), np.int64) for size in field.sizes]
        for axis, reach in enumerate(reaches):
            solver.call("rate_reach", field.name, axis, reach.ctypes.data)
        return [
            reduce(
                lambda outer, inner: sparse.kron(outer, inner, format="csr"),
                [along_axis(reaches[a][:, number], other.sizes[a], bool(other.periodic >> a & 1)) for a in (2, 1, 0)],
            )
            for number, other in enumerate(fields)
            if other.has_rate
        ]

    return sparse.bmat([block_row(field) for field in fields if field.has_rate], format="csr", dtype=bool)

"""Takes arrays as people have them, and makes them what the library takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dlpack import DeviceArray, is_on_gpu
from ._variables import Quantity
from .errors import InputError


def in_order(labelled: Any, quantity: Quantity) -> NDArray[Any]:
    """An xarray.DataArray, by its dimensions' names. An axis whose coordinates run the other way is turned round."""
    wanted = quantity.dimensions
    own_names = {name.split("_")[0]: name for name in quantity.pieces[0].dimensions} | {name: name for name in wanted}
    labelled = labelled.squeeze([name for name in labelled.dims if name not in own_names and labelled.sizes[name] == 1])
    for name in labelled.dims:
        if name not in own_names:
            raise InputError(f"the array for '{quantity.name}' has the dimension '{name}', but the field has {wanted}")
        if name in labelled.indexes and not labelled.indexes[name].is_monotonic_increasing:
            labelled = labelled.sortby(name)
        if name in labelled.indexes and own_names[name] in quantity.pieces[0].descending:
            labelled = labelled.isel({name: slice(None, None, -1)})
    given = [own_names[name] for name in labelled.dims]
    values = as_numpy(labelled.data).transpose([given.index(name) for name in wanted if name in given])
    return np.expand_dims(values, [axis for axis, name in enumerate(wanted) if name not in given])


def as_numpy(value: Any) -> NDArray[Any]:
    if is_on_gpu(value):
        return DeviceArray(value).on_host()
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise InputError("the array has masked values; choose a number for them with its method `filled`")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    try:
        return np.asarray(value)
    except ValueError as error:
        raise InputError(f"this is no array: {error}") from None


def fitted(value: Any, quantity: Quantity) -> NDArray[Any]:
    """In the quantity's shape, which it may be broadcast to."""
    values = in_order(value, quantity) if hasattr(value, "dims") and hasattr(value, "coords") else as_numpy(value)
    if values.dtype.kind not in "biuf" + "c" * quantity.is_complex:
        needed = "numbers" if quantity.is_complex else "real numbers"
        raise InputError(f"'{quantity.name}' needs {needed}, but the array holds {values.dtype}")
    try:
        return np.broadcast_to(values, quantity.shape)
    except ValueError:
        raise InputError(
            f"the array for '{quantity.name}' has the shape {values.shape}, but ({', '.join(quantity.dimensions)}) = "
            f"{quantity.shape} is needed"
        ) from None

"""Vertex attributes and indices, copied and checked once."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.gl.state import numbers
from facette.jit import address_of
from facette.shader.types import type_of_data

Array = np.ndarray[Any, Any]
_serials = itertools.count()


def padded_copy(array: Array, dtype: Any) -> Array:
    """A copy with room after it, since kernels read rows of three as rows of four."""
    copy = np.empty(array.size + 4, dtype)[: array.size].reshape(array.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        np.copyto(copy, array, casting="unsafe")
    copy.flags.writeable = False
    return copy


def as_numbers(data: Any, what: str) -> Array:
    try:
        array = np.asarray(data)
    except ValueError:
        raise Error(f"{what} must be a regular array; its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        found = array.dtype if isinstance(data, np.ndarray | list | tuple) else type(data).__name__
        raise Error(f"{what} must hold real numbers, not {found}")
    return array


class Buffer:
    """An immutable copy of an array, for use as an attribute or as indices.

    With a `divisor` of n, an attribute advances once every n instances rather than with each
    vertex. `normalized` maps the range of an integer dtype to 0..1, or -1..1 if it is signed.
    """

    def __init__(
        self,
        array: ArrayLike,
        *,
        divisor: int = 0,
        normalized: bool = False,
        name: str = "a buffer",
    ) -> None:
        data = as_numbers(array, name)
        if data.ndim == 0:
            raise Error(f"{name} must be an array with a row for each vertex, not one number")
        if data.ndim == 2 and data.shape[1] == 1:
            data = data[:, 0]
        if divisor != 0:
            (divisor,) = numbers("divisor", [divisor], 1, 0, 2**31 - 1, int)
        if normalized and data.dtype.kind in "iu":
            data = np.maximum(data.astype(np.float32) / np.iinfo(data.dtype).max, -1)

        self.divisor, self.shape, self.source_dtype = divisor, data.shape, data.dtype
        self.type = type_of_data(data.dtype, data.shape[1:])
        if self.type and self.type.kind == "bool":
            self.type = self.type.of("int")
        dtype = self.type.dtype if self.type else np.float32 if data.dtype.kind == "f" else np.int32
        if data.dtype.kind in "iu" and data.itemsize == 8 and data.size:
            if (
                not -(2**31)
                <= int(data.min())
                <= int(data.max())
                < 2**31 + 2**31 * (dtype == np.uint32)
            ):
                raise Error(f"{name} holds integers that do not fit 32 bits")
        # The IR keeps a matrix column after column.
        self.data = padded_copy(
            data.swapaxes(1, 2) if self.type and data.ndim == 3 else data, dtype
        )
        self.address = address_of(self.data)
        self.serial = next(_serials)  # unlike its `id`, no later buffer has the same
        self.assembled: dict[Any, Any] = {}  # as indices: the primitives, for each mode
        self.vertex_arrays: dict[Any, Any] = {}  # those in which it is the first attribute

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> tuple[Any, ...]:
        data = self.data.swapaxes(1, 2) if self.type and self.data.ndim == 3 else self.data
        source = data if self.source_dtype.kind == "f" else data.astype(self.source_dtype)
        return _unpickled, (source, self.divisor)

    def __repr__(self) -> str:
        return f"<gl.Buffer of shape {self.shape}>"


def _unpickled(array: Array, divisor: int) -> Buffer:
    return Buffer(array, divisor=divisor)

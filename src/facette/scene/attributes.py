"""Checks for the arrays of a mesh, each on its own."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from facette.errors import Error
from facette.geometry.polygons import Polygons
from facette.scene.checks import Check, Editable, Field, numbers, optional, private


def rows(width: int | None) -> Check[np.ndarray]:
    """A private float32 array with one row per vertex."""
    return lambda value, name: private(numbers(value, name, (None, width)), np.float32)


def positions(value: Any, name: str) -> np.ndarray:
    array = numbers(value, name, (None, 3))
    single = array.dtype.kind == "f" and array.itemsize <= 4
    return private(array, np.float32 if single else np.float64)


def indices(value: Any, name: str, shape: tuple[int | None, ...] = (None, None)) -> np.ndarray:
    array = numbers(value, name, shape, integers=True)
    if array.size and array.dtype.kind == "i" and array.min() < 0:
        raise Error(f"{name} must not hold negative numbers, but holds {array.min()}")
    if array.size and not np.can_cast(array.dtype, np.int32) and array.max() >= 2**31:
        raise Error(f"{name} holds {array.max()}, which is out of range")
    return private(array, np.int32)


def labels(value: Any, name: str) -> np.ndarray:
    return indices(value, name, (None,))


def faces(value: Any, name: str) -> np.ndarray | Polygons:
    """An (n, k) array if all faces have k corners, and Polygons otherwise."""
    if isinstance(value, list | tuple) and all(hasattr(face, "__len__") for face in value):
        value = Polygons(np.array(list(chain(*value))), np.array([len(face) for face in value]))
    if not isinstance(value, Polygons):
        return indices(value, name)
    corners = labels(value.indices, name)
    sizes = numbers(value.sizes, f"the sizes of {name}", (None,), integers=True)
    if sizes.sum() != len(corners):
        raise Error(f"the sizes of {name} add up to {sizes.sum()}, not to {len(corners)} indices")
    largest = int(sizes.max(initial=0))
    if largest * len(sizes) == len(corners):
        return corners.reshape(len(sizes), largest)
    return Polygons(corners, labels(sizes, f"the sizes of {name}"))


def uv_sets(value: Any, name: str) -> tuple[np.ndarray, ...]:
    """One (n, 2) array, or several, as a tuple of arrays."""
    if value is None:
        return ()
    if isinstance(value, list | tuple):
        several = not value or numbers(value[0], name).ndim == 2
    else:
        several = numbers(value, name).ndim == 3
    return tuple(rows(2)(uvs, name) for uvs in (value if several else [value]))


@dataclass(eq=False)
class MorphTarget(Editable):
    """What is added to each vertex, as (n, 3) arrays, when the target's weight is 1."""

    positions: Field[np.ndarray | None] = Field(optional(rows(3)), None)
    normals: Field[np.ndarray | None] = Field(optional(rows(3)), None)
    tangents: Field[np.ndarray | None] = Field(optional(rows(3)), None)

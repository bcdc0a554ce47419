"""The types of the IR: scalars, vectors and matrices of a few kinds of number."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from facette.shader.values import Value

# In the order of promotion. Shaders have bool, int, uint and float; kernels also have the 64-bit
# kinds, and the narrow ones as formats in memory.
DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(np.bool_),
    "int8": np.dtype(np.int8),
    "uint8": np.dtype(np.uint8),
    "int16": np.dtype(np.int16),
    "uint16": np.dtype(np.uint16),
    "int": np.dtype(np.int32),
    "uint": np.dtype(np.uint32),
    "int64": np.dtype(np.int64),
    "float": np.dtype(np.float32),
    "float64": np.dtype(np.float64),
}
_RANK = {kind: rank for rank, kind in enumerate(DTYPES)}
_VECTOR_PREFIX = {"bool": "b", "int": "i", "uint": "u", "float": "", "float64": "d"}


class Type:
    """`rows` by `columns` numbers of one kind, stored column after column.

    There is one object for each type, made by `type_for`. Calling it builds a value as GLSL's
    constructor of the same name does.
    """

    __slots__ = ("columns", "dtype", "is_float", "kind", "rows", "size")

    def __init__(self, kind: str, rows: int, columns: int) -> None:
        self.kind, self.rows, self.columns = kind, rows, columns
        self.size = rows * columns
        self.dtype = DTYPES[kind]
        self.is_float = self.dtype.kind == "f"

    @property
    def is_matrix(self) -> bool:
        return self.columns > 1

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the NumPy array that holds one such value."""
        return tuple(length for length in (self.rows, self.columns) if length > 1)

    def of(self, kind: str) -> Type:
        """The same shape with another kind of number."""
        return type_for(kind, self.rows, self.columns)

    def __call__(self, *parts: Any) -> Value:
        from facette.shader.values import construct

        return construct(self, parts)

    def __repr__(self) -> str:
        prefix = _VECTOR_PREFIX.get(self.kind, self.kind)
        if self.is_matrix:
            return f"{prefix}mat{self.columns}" + f"x{self.rows}" * (self.rows != self.columns)
        return f"{prefix}vec{self.rows}" if self.rows > 1 else self.kind

    def __reduce__(self) -> tuple[Any, ...]:
        return type_for, (self.kind, self.rows, self.columns)


_interned = cache(Type)


def type_for(kind: str, rows: int = 1, columns: int = 1) -> Type:
    return _interned(kind, rows, columns)


def wider(first: str, second: str) -> str:
    """The kind in which two kinds meet."""
    return first if _RANK[first] >= _RANK[second] else second


def type_of_data(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Type | None:
    """The shader type of NumPy data, or None if there is none."""
    kind = {"b": "bool", "i": "int", "u": "uint", "f": "float"}.get(dtype.kind)
    if kind is None or len(shape) > 2 or not all(2 <= length <= 4 for length in shape):
        return None
    if len(shape) == 2:
        return type_for("float", *shape)
    return type_for("int" if kind == "uint" and dtype.itemsize < 4 else kind, *shape)


bool_, bvec2, bvec3, bvec4 = (type_for("bool", rows) for rows in range(1, 5))
int_, ivec2, ivec3, ivec4 = (type_for("int", rows) for rows in range(1, 5))
uint, uvec2, uvec3, uvec4 = (type_for("uint", rows) for rows in range(1, 5))
float_, vec2, vec3, vec4 = (type_for("float", rows) for rows in range(1, 5))
float64, dvec2, dvec3, dvec4 = (type_for("float64", rows) for rows in range(1, 5))
mat2, mat3, mat4 = (type_for("float", side, side) for side in range(2, 5))
mat2x3, mat2x4 = type_for("float", 3, 2), type_for("float", 4, 2)
mat3x2, mat3x4 = type_for("float", 2, 3), type_for("float", 4, 3)
mat4x2, mat4x3 = type_for("float", 2, 4), type_for("float", 3, 4)
int8, uint8, int16, uint16, int64 = map(type_for, ("int8", "uint8", "int16", "uint16", "int64"))

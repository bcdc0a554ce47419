"""Accessors: typed, strided, quantized and sparse views of buffers, as NumPy arrays."""

import numpy as np

from facette.formats.gltf.buffers import Buffers
from facette.formats.gltf.record import Record
from facette.scene.checks import private

_INDEX_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4"}
_COMPONENT_TYPES = {5120: "i1", 5122: "<i2", 5124: "<i4", 5126: "<f4"} | _INDEX_TYPES
# MAT2 and MAT3, whose columns are padded, have no use in the parts of glTF that are drawn.
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    """Reads each accessor once. The arrays are read-only and have shape (count, width)."""

    def __init__(self, buffers: Buffers) -> None:
        self.buffers = buffers
        self._stored: dict[Record, np.ndarray] = {}
        self._floats: dict[Record, np.ndarray] = {}

    def floats(self, owner: Record, key: str, *widths: int, fraction: bool = False) -> np.ndarray:
        """The accessor that `owner[key]` indexes, as float32.

        A `fraction`, such as a colour, is normalized even if the exporter forgot to say so.
        """
        accessor = self._follow(owner, key, widths)
        if accessor not in self._floats:
            values = self._values(accessor)
            if values.dtype.kind != "f" and (fraction or accessor.flag("normalized")):
                values = np.maximum(values / np.float32(np.iinfo(values.dtype).max), -1)
            self._floats[accessor] = private(values, np.float32)
        return self._floats[accessor]

    def integers(self, owner: Record, key: str, width: int) -> np.ndarray:
        """The accessor that `owner[key]` indexes, in the integer type in which it is stored."""
        accessor = self._follow(owner, key, (width,))
        values = self._values(accessor)
        if values.dtype.kind == "f":
            if not np.all((values >= 0) & (values < 2**31) & (values == np.floor(values))):
                raise accessor.error(f"must hold whole numbers to be used as {owner.path}.{key}")
            return values.astype(np.uint32)
        return values

    def provide(self, accessor: Record, values: np.ndarray) -> None:
        """Give an accessor the values that an extension has decoded for it."""
        width = accessor.choice("type", _WIDTHS)
        if values.ndim != 2 or values.shape[1] != width:
            raise accessor.error("has another type than its compressed data")
        self._stored[accessor] = values
        self._floats.pop(accessor, None)

    def _follow(self, owner: Record, key: str, widths: tuple[int, ...]) -> Record:
        accessor = owner.follow(key, "accessors")
        if accessor.choice("type", _WIDTHS) not in widths:
            wanted = " or ".join(name for name, width in _WIDTHS.items() if width in widths)
            raise accessor.error(f"must be of type {wanted} to be used as {owner.path}.{key}")
        return accessor

    def _values(self, accessor: Record) -> np.ndarray:
        if accessor in self._stored:
            return self._stored[accessor]
        dtype = np.dtype(accessor.choice("componentType", _COMPONENT_TYPES))
        shape = accessor.integer("count"), accessor.choice("type", _WIDTHS)
        values = self._rows(accessor, shape, dtype) if "bufferView" in accessor else None
        # Any number of accessors can view the same bytes, and one with no view costs no bytes.
        accessor.source.reserve(shape[0] * shape[1] * dtype.itemsize, accessor.path)
        if values is None:
            values = np.zeros(shape, dtype)
        if "sparse" in accessor:
            values = self._overlaid(values, accessor.record("sparse"))
        self._stored[accessor] = values
        return values

    def _overlaid(self, base: np.ndarray, sparse: Record) -> np.ndarray:
        count = sparse.integer("count")
        places = sparse.record("indices")
        index_type = np.dtype(places.choice("componentType", _INDEX_TYPES))
        indices = self._rows(places, (count, 1), index_type)[:, 0]
        if count > len(base) or (count and indices.max() >= len(base)):
            raise sparse.error(f"replaces an element beyond the accessor's {len(base):,}")
        values = base.copy()
        values[indices] = self._rows(sparse.record("values"), (count, base.shape[1]), base.dtype)
        return values

    def _rows(self, owner: Record, shape: tuple[int, int], dtype: np.dtype) -> np.ndarray:
        """An array over the buffer view that `owner` names, without a copy."""
        view = owner.follow("bufferView", "bufferViews")
        data = self.buffers.view(view)
        count, width = shape
        row_bytes = width * dtype.itemsize
        stride = view.integer("byteStride", 0) or row_bytes
        if stride < row_bytes:
            raise view.error(f"has a byteStride of {stride} for elements of {row_bytes} bytes")
        if count == 0:
            return np.zeros(shape, dtype)
        offset = owner.integer("byteOffset", 0)
        end = offset + (count - 1) * stride + row_bytes
        if end > len(data):
            raise owner.error(
                f"has a count of {count:,}, which needs {end:,} bytes, "
                f"but {view.path} has only {len(data):,}"
            )
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

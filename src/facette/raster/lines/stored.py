"""A draw's vertices as tables, so that one run of a vertex shader can visit several of them."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from facette import gl
from facette.raster.passes import Draw
from facette.raster.tables import look_up, table
from facette.shader import Int, Value

# Tables have four channels. These attributes use fewer.
_CHANNELS = {"position": 3, "normal": 3, "uv": 2}

_tables: WeakKeyDictionary[gl.Buffer, gl.Texture] = WeakKeyDictionary()


def instance_attributes(draw: Draw) -> dict[str, gl.Buffer]:
    return {name: buffer for name, buffer in draw.attributes.items() if buffer.divisor}


def vertex_tables(draw: Draw) -> gl.UniformBlock:
    """A table for each attribute that advances with the vertex. They are kept with the buffers."""
    buffers = {name: buffer for name, buffer in draw.attributes.items() if not buffer.divisor}
    for buffer in buffers.values():
        if buffer not in _tables:
            _tables[buffer] = table(padded(buffer.data))
    return gl.UniformBlock({name: _tables[buffer] for name, buffer in buffers.items()})


def padded(rows: np.ndarray) -> np.ndarray:
    return np.pad(rows, ((0, 0), (0, 4 - rows.shape[1])))


def fans(count: int, corners: int) -> gl.Buffer:
    """The triangles of `count` convex polygons, each with `corners` consecutive vertices."""
    fan = np.array([(0, n, n + 1) for n in range(1, corners - 1)], np.int32).reshape(-1)
    return gl.Buffer((np.arange(count, dtype=np.int32)[:, None] * corners + fan).reshape(-1))


class StoredVertex:
    """Stands in for a vertex shader's `v`, with the attributes of the vertex at `index`."""

    def __init__(self, v: Any, tables: Any, index: Int) -> None:
        self.placement, self._tables, self.vertex_id = v.placement, tables, index

    def __getattr__(self, name: str) -> Value:
        channels = _CHANNELS.get(name.rstrip("0123456789"), 4)
        return look_up(self._tables[name], self.vertex_id)[:channels]

    __getitem__ = __getattr__

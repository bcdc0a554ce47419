"""Finding the rows of a binary element, each of which starts where the lists before it end."""

import numpy as np

from facette import jit
from facette.formats.ply.header import Element
from facette.jit import Pointer, PointerTo, int64, uint8
from facette.shader import Int, Value, int_, ivec3, min_


def row_starts(data: np.ndarray, element: Element) -> np.ndarray | None:
    """Where each row starts and the last one ends, or None if they do not fit in the data."""
    # A scalar is a list whose size takes no bytes, and is 1.
    layout = [
        (0, 0, item.itemsize)
        if size is None
        else (size.itemsize, size.str[0] == ">", item.itemsize)
        for _, item, size in element.properties
    ]
    starts = np.empty(element.length + 1, np.int64)
    rows = _walk(data, len(data), np.array(layout, np.int32), len(layout), starts, element.length)
    return starts if rows == element.length else None


@jit.kernel(PointerTo(uint8), int64, PointerTo(ivec3), int_, PointerTo(int64), int64, returns=int64)
def _walk(
    data: Pointer, length: Value, layout: Pointer, properties: Int, starts: Pointer, rows: Value
) -> Value:
    """Returns how many rows fit."""
    at = starts[0] = int64(0)
    for row in range(rows):
        for index in range(properties):
            size_bytes, big_endian, item_bytes = layout[index]
            if at + size_bytes > length:
                return int64(row)
            size = int64(size_bytes == 0)
            for byte in range(size_bytes):
                digit = data[at + (byte if big_endian != 0 else size_bytes - 1 - byte)]
                size = min_(size << 8 | digit, length + 1)
            at += size_bytes + size * item_bytes
            if at > length:
                return int64(row)
        starts[row + 1] = at
    return rows

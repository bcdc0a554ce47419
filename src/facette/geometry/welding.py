"""Finding the vertices that are the same."""

import numpy as np

from facette import jit
from facette.geometry.measures import bounding_box, used_points
from facette.jit import Pointer, PointerTo, int64
from facette.shader import Bool, Int, int_

# Points are at one place if they round alike on a grid of this many steps across the model.
_GRID_STEPS = 1 << 20
# 2^64 over the golden ratio squared: Knuth's multiplier for hashing, within 63 bits.
_GOLDEN_RATIO = 0x61C8864680B583EB


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first occurs, and for every row, which of those it equals.

    So `rows[firsts][ids]` is `rows`. Rows are compared bit for bit, and keep their order.
    """
    words = np.ascontiguousarray(rows).view(np.int32)
    count, width = words.shape
    table = np.zeros(1 << (count + count // 3).bit_length(), np.int32)
    firsts, ids = np.empty(count, np.int32), np.empty(count, np.int32)
    found = _number_rows(words.reshape(-1), count, width, table, len(table) - 1, firsts, ids)
    return firsts[:found].copy(), ids


def places(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`distinct_rows` for positions, overlooking rounding such as that of sin(2 pi) at a seam."""
    box = bounding_box(used_points(vertices, None))
    low, high = np.zeros((2, 3)) if box is None else box
    with np.errstate(all="ignore"):
        steps = vertices - low.astype(vertices.dtype)
        steps *= _GRID_STEPS / ((high - low).max() or 1)
        return distinct_rows(np.rint(steps, out=steps).astype(np.int32))


_INTS = PointerTo(int_)


@jit.kernel(_INTS, int_, int_, _INTS, int_, _INTS, _INTS, returns=int_)
def _number_rows(
    words: Pointer, count: Int, width: Int, table: Pointer, mask: Int, firsts: Pointer, ids: Pointer
) -> Int:
    """Hashing with linear probing. A slot holds a row's number plus 1, or 0 if it is free."""
    found = int_(0)
    for row in range(count):
        own = words + int64(row) * width
        slot = _hash(own, width) & mask
        while table[slot] != 0 and not _same(own, words + int64(table[slot] - 1) * width, width):
            slot = (slot + 1) & mask
        if table[slot] == 0:
            table[slot], firsts[found], ids[row] = row + 1, row, found
            found += 1
        else:
            ids[row] = ids[table[slot] - 1]
    return found


def _hash(words: Pointer, width: Int) -> Int:
    mixed = int64(0)
    for index in range(width):
        mixed = (mixed ^ words[index]) * _GOLDEN_RATIO
        mixed ^= mixed >> 32
    return int_((mixed * _GOLDEN_RATIO) >> 32)


def _same(a: Pointer, b: Pointer, width: Int) -> Bool:
    difference = int_(0)
    for index in range(width):
        difference |= a[index] ^ b[index]
    return difference == 0

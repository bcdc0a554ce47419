"""Finding the vertices that are the same."""

from functools import cache, reduce
from operator import or_, xor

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
    found = _numbering(width)(words, count, table, len(table) - 1, firsts, ids)
    return firsts[:found].copy(), ids


def places(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`distinct_rows` for positions, overlooking rounding such as that of sin(2 pi) at a seam."""
    box = bounding_box(used_points(vertices, None))
    low, high = np.zeros((2, 3)) if box is None else box
    with np.errstate(all="ignore"):
        steps = vertices - low.astype(vertices.dtype)
        steps *= _GRID_STEPS / ((high - low).max() or 1)
        return distinct_rows(np.rint(steps, out=steps).astype(np.int32))


def places_within(vertices: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `places` of the finite vertices of meshes of these sizes, and each mesh's extent."""
    starts = sizes.cumsum() - sizes
    low, high = np.minimum.reduceat(vertices, starts), np.maximum.reduceat(vertices, starts)
    rows = np.empty((len(vertices), 4), np.int32)
    with np.errstate(all="ignore"):
        extents = np.subtract(high, low, dtype=float).max(axis=1)
        scales = (_GRID_STEPS / np.where(extents > 0, extents, 1)).repeat(sizes)[:, None]
        rows[:, :3] = np.rint(((vertices - low.repeat(sizes, axis=0)) * scales).astype(low.dtype))
    rows[:, 3] = np.arange(len(sizes)).repeat(sizes)
    return distinct_rows(rows)[1], extents


@cache
def _numbering(width: int) -> jit.Kernel:
    """The kernel for rows of `width` 32-bit words."""

    def number_rows(
        words: Pointer, count: Int, table: Pointer, mask: Int, firsts: Pointer, ids: Pointer
    ) -> Int:
        """Hashing with linear probing. A slot holds a row's number plus 1, or 0 if it is free."""
        found = int_(0)
        for row in range(count):
            own = _row(words, row, width)
            slot = _hash(own) & mask
            while table[slot] != 0 and _differ(own, _row(words, table[slot] - 1, width)):
                slot = (slot + 1) & mask
            if table[slot] == 0:
                table[slot], firsts[found], ids[row] = row + 1, row, found
                found += 1
            else:
                ids[row] = ids[table[slot] - 1]
        return found

    ints = PointerTo(int_)
    return jit.Kernel(number_rows, [ints, int_, ints, int_, ints, ints], int_, variant=str(width))


def _row(words: Pointer, row: Int | int, width: int) -> list[Int]:
    return [words[int64(row) * width + index] for index in range(width)]


def _hash(row: list[Int]) -> Int:
    mixed = int64(0)
    for word in row:
        mixed = (mixed ^ mixed >> 32 ^ word) * _GOLDEN_RATIO
    return int_((mixed ^ mixed >> 32) * _GOLDEN_RATIO >> 32)


def _differ(a: list[Int], b: list[Int]) -> Bool:
    return reduce(or_, map(xor, a, b)) != 0

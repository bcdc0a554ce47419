"""A hierarchy of boxes, laid out so that a search needs no stack.

Nodes are in depth-first order. A search that enters a node goes on to the next one, and one that
misses it jumps to its `skip` (Smits 1998, "Efficiency Issues for Ray Tracing"). All that a search
has to remember is thus one number, and it can be forked.
"""

from typing import NamedTuple

import numpy as np

from facette import jit
from facette.jit import Pointer, PointerTo, Record, dvec3, field, int64
from facette.shader import Bool, Int, Value, all_, int_, max_, min_

_BITS = 20
INNER = -1


class Node(Record):
    low = field(dvec3)
    high = field(dvec3)
    skip = field(int_)
    item = field(int_)
    """What a leaf holds, or `INNER`."""

    def touches(self, low: Value, high: Value) -> Bool:
        return all_((self.low <= high) & (self.high >= low))


class Tree(NamedTuple):
    nodes: np.ndarray
    items: np.ndarray
    """In the order of the leaves, which keeps neighbours together."""


def build_tree(items: np.ndarray, boxes: np.ndarray, places: np.ndarray) -> Tree:
    """A tree over some of the boxes (n, 2, 3), with those of low `places[:, 2]` first.

    Args:
        places: (n, 3), a point for each box, in one unit along all axes.
    """
    nodes = np.empty(max(2 * len(items) - 1, 0), Node.dtype)
    if len(items):
        codes = morton_codes(places.take(items, axis=0))
        order = np.argsort(codes, kind="stable")
        items = items[order].astype(np.int32)
        _build(codes[order], items, len(items), boxes, nodes)
    return Tree(nodes, items)


def morton_codes(places: np.ndarray) -> np.ndarray:
    """Numbers that sort points (n, 3) along a curve that fills space."""
    columns = places.T.copy()
    columns -= columns.min(axis=1, keepdims=True, initial=np.inf)
    cells = (columns * ((2**_BITS - 1) / (columns.max(initial=0) or 1))).astype(np.int64)
    for shift, mask in (
        (32, 0x001F00000000FFFF),
        (16, 0x001F0000FF0000FF),
        (8, 0x100F00F00F00F00F),
        (4, 0x10C30C30C30C30C3),
        (2, 0x1249249249249249),
    ):
        cells = (cells | cells << shift) & mask
    return cells[0] | cells[1] << 1 | cells[2] << 2


@jit.kernel(PointerTo(int64), PointerTo(int_), int_, PointerTo(dvec3), Node)
def _build(codes: Pointer, items: Pointer, count: Int, boxes: Pointer, nodes: Node) -> None:
    """Lauterbach et al. 2009, "Fast BVH Construction on GPUs"."""
    # From the top: a subtree of n leaves has 2n - 1 nodes, so `skip` tells its range of leaves.
    nodes[0].skip, first = 2 * count - 1, int_(0)
    for at in range(2 * count - 1):
        node = nodes[at]
        leaves = (node.skip - at + 1) >> 1
        if leaves == 1:
            node.item = item = items[first]
            node.low, node.high = boxes[2 * int64(item)], boxes[2 * int64(item) + 1]
            first += 1
        else:
            second_child = at + 2 * _first_half(codes + first, leaves)
            node.item, nodes[at + 1].skip, nodes[second_child].skip = INNER, second_child, node.skip

    # From the bottom: a box holds those of its two children.
    for at in range(2 * count - 2, -1, -1):
        if nodes[at].item == INNER:
            a, b = nodes[at + 1], nodes[nodes[at + 1].skip]
            nodes[at].low, nodes[at].high = min_(a.low, b.low), max_(a.high, b.high)


def _first_half(codes: Pointer, count: Int) -> Int:
    """How many of some sorted codes lack the highest bit in which they differ."""
    first, last = codes[0], codes[count - 1]
    if first == last:
        return count >> 1
    low, high = int_(0), count - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if codes[middle] ^ first < codes[middle] ^ last:
            low = middle
        else:
            high = middle
    return high

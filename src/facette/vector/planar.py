"""Pieces joined into a map with no gaps, from which any union of them has a clean outline.

Where one piece's corner lies on another's side, that side gets a vertex too. Neighbours then have
the very same edges, which cancel inside a union, and which stay together however they are rounded.
"""

import numpy as np

from facette import jit
from facette.geometry.welding import distinct_rows
from facette.jit import Pointer, PointerTo, dvec2, dvec3, float64, int64
from facette.shader import Float, Int, dot, int_, ivec2, max_, min_
from facette.vector import convex
from facette.vector.convex import Convex
from facette.vector.paths import Paths
from facette.vector.trails import rings_of
from facette.vector.tree import INNER, Node, build_tree

WELD = 2.0**-15
"""Points are one if they share a cell of this many pixels."""
# Round coordinates, which are common, then lie well inside their cells.
_GRID_OFFSET = 0.371
_OUTSIDE = -1


def welded(points: np.ndarray, cell: float = WELD) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ones of some points (n, 2), and which of those each point is."""
    firsts, ids = distinct_rows((points * (1 / cell) + _GRID_OFFSET).astype(np.int32))
    return points.take(firsts, axis=0), ids


def label_rows(*columns: np.ndarray, ordered: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """One row for each distinct row of 32-bit numbers, sorted if `ordered`, and all labels."""
    rows = np.stack(columns, axis=1, dtype=np.int32, casting="unsafe")
    firsts, ids = distinct_rows(rows)
    if not ordered:
        return firsts, ids
    order = np.lexsort([column[firsts] for column in reversed(columns)])
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return firsts[order], ranks[ids]


class PlanarMap:
    """Patches that do not overlap, each made of some convex pieces.

    Attributes:
        areas: of each patch, in square pixels.
    """

    def __init__(self, pieces: Convex, patches: np.ndarray, count: int) -> None:
        self.areas = np.bincount(patches, pieces.measured()[0], count)
        self._points, tails = welded(pieces.corners)
        heads = np.roll(tails, -1)
        heads[pieces.starts[1:] - 1] = tails[pieces.starts[:-1]]
        edges = np.stack([tails, heads, patches.repeat(pieces.sizes)], dtype=np.int32)
        edges = edges.compress(tails != heads, axis=1)

        # Most edges have their twin already. The others may run past corners.
        across = _patches_across(edges)
        alone = across == _OUTSIDE
        split = split_at_corners(edges.compress(alone, axis=1), self._points, 2 * WELD)
        edges = np.concatenate([edges.compress(~alone, axis=1), split], axis=1)
        across = np.concatenate([across[~alone], _patches_across(split)])
        borders = across != edges[2]
        self._edges, self._across = edges.compress(borders, axis=1), across[borders]

    @property
    def vertex_count(self) -> int:
        return len(self._points)

    def outlines(self, labels: np.ndarray, count: int) -> Paths:
        """For each label below `count`, the union of its patches. Negative labels are left out."""
        tails, heads, patches = self._edges
        labels = np.append(np.maximum(labels, _OUTSIDE), [_OUTSIDE])
        own, other = labels[patches], labels[self._across]
        kept = np.flatnonzero((own != other) & (own != _OUTSIDE))
        tails, heads, rims = tails[kept], heads[kept], other[kept] == _OUTSIDE

        # A vertex where three borders meet stays even on a straight one, or rounding parts them.
        borders = np.bincount(np.concatenate([tails, heads[rims]]), minlength=len(self._points))
        rings = rings_of(tails, heads, own[kept]).straightened(self._points, borders == 2, True)
        return Paths.of(self._points.take(rings.vertices, axis=0), rings.sizes, rings.labels, count)


def _patches_across(edges: np.ndarray) -> np.ndarray:
    """For each edge, the patch whose edge runs the other way between the same vertices."""
    tails, heads, patches = edges
    firsts, ids = distinct_rows(np.stack([np.minimum(tails, heads), np.maximum(tails, heads)], 1))
    slots = 2 * ids + (tails < heads)
    holders = np.full(2 * len(firsts), _OUTSIDE, np.int32)
    holders[slots] = numbers = np.arange(len(slots), dtype=np.int32)
    # Where slivers have collapsed, several edges want one slot. Twins must still come in pairs.
    twins = np.where(holders[slots] == numbers, holders[slots ^ 1], _OUTSIDE)
    return np.append(patches, np.int32(_OUTSIDE))[twins]


def split_at_corners(edges: np.ndarray, points: np.ndarray, reach: float) -> np.ndarray:
    """Edges as int32 rows of tails, heads and labels, cut where an end of one is on another."""
    corners = np.flatnonzero(np.bincount(edges[:2].reshape(-1), minlength=len(points)))
    places = np.column_stack([points[corners], np.zeros(len(corners))])
    tree = build_tree(np.arange(len(corners)), places[:, None].repeat(2, axis=1), places)
    ends, room, count = np.ascontiguousarray(edges[:2].T), -1, 2 * edges.shape[1]
    while count > room:
        room, found = count, np.empty((count, 2), np.int32)
        count = _find_corners(points, ends, len(ends), tree.nodes, reach, found, room)

    # Each edge becomes its tail and the corners on it, in order along it.
    cut, on_edge = found[:count, 0], corners[found[:count, 1]]
    start = points[ends[cut, 0]]
    along = np.einsum("ni,ni->n", points[on_edge] - start, points[ends[cut, 1]] - start)
    sources = np.concatenate([np.arange(len(ends)), cut])
    order = np.lexsort([np.concatenate([np.full(len(ends), -1.0), along]), sources])
    sources, tails = sources[order], np.concatenate([ends[:, 0], on_edge])[order]
    heads = np.where(np.diff(sources, append=-1) != 0, ends[sources, 1], np.roll(tails, -1))
    return np.stack([tails, heads, edges[2, sources]], dtype=np.int32)


@jit.kernel(
    PointerTo(dvec2), PointerTo(ivec2), int_, Node, float64, PointerTo(ivec2), int64, returns=int64
)
def _find_corners(
    points: Pointer,
    edges: Pointer,
    edge_count: Int,
    nodes: Node,
    reach: Float,
    found: Pointer,
    room: Int,
) -> Int:
    """List pairs of an edge and a corner between its ends, and count them even past the room."""
    count = int64(0)
    for edge in range(edge_count):
        a, b = (points[end] for end in edges[edge])
        line, at = convex.line_through(a, b), int_(0)
        low, high = dvec3(min_(a, b) - reach, 0), dvec3(max_(a, b) + reach, 0)
        while at < nodes.skip:
            node = nodes[at]
            middle, half = (node.high.xy + node.low.xy) / 2, (node.high.xy - node.low.xy) / 2
            gap = abs(convex.distance(line, middle)) - dot(abs(line.xy), half)
            if not node.touches(low, high) or gap > reach:
                at = node.skip
                continue
            if node.item != INNER and dot(middle - a, b - a) > 0 and dot(middle - b, a - b) > 0:
                if count < room:
                    found[count] = ivec2(edge, node.item)
                count += 1
            at += 1
    return count

"""Traversal: visits the blocks under each primitive, in order, and evaluates its edges there.

Loops over a small primitive's rows and columns would end too irregularly to predict, and the
wrong guesses would cost more than the work. So the blocks of small primitives are first listed,
without a branch, and then visited in one long loop. Large ones are walked row by row.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from facette.gl.stages.layout import TILE, block_size, block_start, place_in_block
from facette.gl.stages.shapes import Rect, span
from facette.jit import LaneTable, Pointer, lane, lane_count, stack, table, truncate
from facette.shader import Bool, Float, Int, Value, Vec2, float_, floor, int_, vec2, where
from facette.shader.values import Index

GROUP = 64  # primitives that are prepared together
_SMALL = 16  # blocks in the bounding box


class TilePrimitive(NamedTuple):
    """A shape in the coordinates of one tile, in whole pixels."""

    id: Int
    bounds: Rect
    normals: list[Value]
    constants: list[list[Int]]  # for each sample, each edge function at the tile's origin
    depths: list[Float]  # for each sample, at the tile's origin
    depth_slope: Vec2


# Takes a block's start in a plane, the primitive's id, and each sample's coverage and depth.
SampleTaker = Callable[[Index, Int, list[Bool], list[Float]], None]


class _Box(NamedTuple):
    first: Int  # an item of the list: a block's x and y, and the primitive's slot, a byte each
    columns: Int
    blocks: Int


class Group:
    def __init__(self, take: SampleTaker, checks_bounds: bool) -> None:
        self._take, self._checks_bounds = take, checks_bounds
        self._primitives: LaneTable[TilePrimitive] = LaneTable(GROUP)
        self._boxes: LaneTable[_Box] = LaneTable(GROUP)

    def put(self, start: Index, primitive: TilePrimitive, shows: Bool) -> None:
        """Add a vector of primitives."""
        low, high = [corner // block_size() for corner in primitive.bounds]
        (x, y), (columns, rows) = low * block_size(), where(shows, high - low + 1, (1, 0))
        self._primitives.write(start, primitive)
        self._boxes.write(start, _Box(x | y << 8 | (start + lane()) << 16, columns, columns * rows))

    def traverse(self, count: Int) -> None:
        width, height = block_size()
        sizes = [(index, columns) for columns in range(1, _SMALL + 1) for index in range(_SMALL)]
        steps = table(int_, [i % n * width | i // n * height << 8 for i, n in sizes]) + -_SMALL
        items, slot = stack(int_, GROUP * _SMALL), int_(0)

        while slot < count:
            listed = int_(0)
            while slot < count:
                box = self._boxes[slot]
                if box.blocks > _SMALL:
                    break
                for start in range(0, _SMALL, lane_count()):
                    step = steps[box.columns * _SMALL + start + lane()]
                    items[listed + start + lane()] = box.first + step
                listed, slot = listed + box.blocks, slot + 1
            for index in range(listed):
                self._visit_listed(items[index])
            if slot < count:
                self._walk(self._primitives[slot])
                slot += 1

    def _visit_listed(self, item: Int) -> None:
        (width, height), (lane_x, lane_y) = block_size(), place_in_block(lane())
        primitive, pixel = self._primitives[item >> 16], item + (lane_x | lane_y << 8)
        x, y = pixel & 0xFF, pixel >> 8 & 0xFF
        edges = [normal.x * x + normal.y * y for normal in primitive.normals]
        block = block_start((item & 0xFF) // width, (item >> 8 & 0xFF) // height)
        self._visit(primitive, block, x, y, edges)

    def _walk(self, primitive: TilePrimitive) -> None:
        (width, height), (low, high) = block_size(), primitive.bounds
        lane_x, lane_y = place_in_block(lane())
        firsts, lasts = _spans(primitive)
        for row in range(low.y // height, high.y // height + 1):
            first, last = firsts[row], lasts[row]
            x, y = first * width + lane_x, row * height + lane_y
            edges = tuple([normal.x * x + normal.y * y for normal in primitive.normals])
            for block in range(block_start(first, row), block_start(last, row) + 1, lane_count()):
                self._visit(primitive, block, x, y, edges)
                x += width
                edges = tuple(
                    [e + n.x * width for e, n in zip(edges, primitive.normals, strict=True)]
                )

    def _visit(
        self, primitive: TilePrimitive, block: Index, x: Int, y: Int, edges: Sequence[Int]
    ) -> None:
        # A sample is inside where no sign bit is set.
        (low, high), outside = primitive.bounds, int_(0)
        if self._checks_bounds:
            outside = (y - low.y) | (high.y - y) | (x - low.x) | (high.x - x)
        covered = []
        for constants in primitive.constants:
            signs = outside
            for edge, constant in zip(edges, constants, strict=True):
                signs |= edge + constant
            covered.append(signs >= 0)
        rise = primitive.depth_slope.y * y + primitive.depth_slope.x * x
        self._take(block, primitive.id, covered, [depth + rise for depth in primitive.depths])


def _spans(primitive: TilePrimitive) -> tuple[Pointer, Pointer]:
    """For each row of blocks, the first and the last that may be covered."""
    (width, height), (low, high) = block_size(), primitive.bounds
    firsts, lasts = [stack(int_, TILE // height + lane_count()) for _ in range(2)]
    edges = [
        (vec2(normal), float_(max(constants)))
        for normal, *constants in zip(primitive.normals, *primitive.constants, strict=True)
    ]
    for start in range(low.y // height, high.y // height + 1, lane_count()):
        row = start + lane()
        pixels = span(edges, row * height, row * height + (height - 1), vec2(low.x, high.x))
        firsts[row], lasts[row] = truncate(floor(pixels)) // width
    return firsts, lasts

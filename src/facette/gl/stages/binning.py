"""Binning: a counting sort of one job's primitives by tile, which keeps their order.

Each job has its own bins, exactly as large as it needs, so threads share nothing but the arena.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from facette.gl.stages.layout import SUBPIXELS, TILE, TILE_BITS, Batch, Draw
from facette.gl.stages.shapes import Rect, screen_rows, shape_of, span
from facette.jit import Pointer, across_lanes, lane, lane_count, truncate
from facette.shader import Int, Value, float_, floor, int_, ivec2, vec2
from facette.shader.values import Index

NO_TILES = 0xFFFF


class Survivors(NamedTuple):
    entries: Value  # these two are addresses
    boxes: Value
    length: Int


def tile_box(pixels: Rect) -> Int:
    """The tiles under some pixels, as four bytes: low x, low y, high x, high y."""
    return pack_box(Rect(pixels.low >> TILE_BITS, pixels.high >> TILE_BITS))


def pack_box(tiles: Rect) -> Int:
    return tiles.low.x | tiles.low.y << 8 | tiles.high.x << 16 | tiles.high.y << 24


def unpack_box(box: Int) -> Rect:
    return Rect(ivec2(box, box >> 8) & 0xFF, ivec2(box >> 16, box >> 24) & 0xFF)


def place_in(tiles: Rect, column: Index, row: Index) -> Int:
    return (row - tiles.low.y) * (tiles.high.x - tiles.low.x + 1) + (column - tiles.low.x)


def bin_survivors(
    survivors: Survivors, corners: int, samples: tuple[int, ...], batch: Batch, draw: Draw, job: Int
) -> None:
    entries, boxes = Pointer(int_, survivors.entries), Pointer(int_, survivors.boxes)
    batch.job_boxes[job] = NO_TILES
    if survivors.length == 0:
        return
    tiles = _union(boxes, survivors.length)
    tile_count = place_in(tiles, *tiles.high) + 1
    if (start := batch.allocate(tile_count + 1)) < 0:
        return
    starts = batch.arena + start
    for tile in range(tile_count + 1):
        starts[tile] = 0

    def for_each_tile(index: Index, visit: Callable[[Int], None]) -> None:
        box = unpack_box(boxes[index])
        if boxes[index] & 0xFFFF == boxes[index] >> 16 & 0xFFFF:
            visit(place_in(tiles, *box.low))
            return
        for row in range(box.low.y, box.high.y + 1):
            first, last = box.low.x, box.high.x
            if corners > 1 and last - first > 1 and box.high.y > box.low.y:
                rows = screen_rows(entries[index], corners, batch, draw)
                first, last = _columns_crossed(rows, samples, draw, row, first, last)
            for column in range(first, last + 1):
                visit(place_in(tiles, column, row))

    def count(tile: Int) -> None:
        starts[tile] += 1

    for index in range(survivors.length):
        for_each_tile(index, count)

    # Each bin's end is its start once it has been filled from the back.
    total = int_(0)
    for tile in range(tile_count + 1):
        total += starts[tile]
        starts[tile] = total
    if (start := batch.allocate(total)) < 0:
        return
    bins = batch.arena + start

    for index in range(survivors.length - 1, -1, -1):

        def place(tile: Int, entry: Int = entries[index]) -> None:
            starts[tile] = slot = starts[tile] - 1
            bins[slot] = entry

        for_each_tile(index, place)

    record = batch.jobs[job]
    record.draw, record.starts, record.entries = draw, starts, bins
    batch.job_boxes[job] = pack_box(tiles)


def _union(boxes: Pointer, count: Int) -> Rect:
    union = first = unpack_box(boxes[0])
    for start in range(0, count, lane_count()):
        box = unpack_box(boxes[start + lane()])
        union = union.union(box if start + lane() < count else first)
    return Rect(across_lanes("min", union.low), across_lanes("max", union.high))


def _columns_crossed(
    rows: list[Value], samples: tuple[int, ...], draw: Draw, row: Index, first: Int, last: Int
) -> tuple[Int, Int]:
    """Of the tiles from `first` to `last` in a row, those that a large primitive may touch."""
    # A line is up to a pixel wider on one surface than on the other.
    margin = 0.5 if len(rows) == 3 else 2.0
    edges = [
        (normal, float_(edge.at(ivec2(0))) / SUBPIXELS + margin * (abs(normal.x) + abs(normal.y)))
        for edge in shape_of(rows, samples[0], draw.pipelines).edges
        for normal in [vec2(edge.normal)]
    ]
    within = vec2(first * TILE, last * TILE + (TILE - 1))
    columns = truncate(floor(span(edges, row * TILE, row * TILE + (TILE - 1), within))) >> TILE_BITS
    return columns.x, columns.y

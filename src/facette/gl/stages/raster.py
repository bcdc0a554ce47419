"""Rasterization: which samples of a tile each primitive covers, and at what depth.

Primitives are prepared a vector at a time, one in each lane. Then each in turn is tested against
the blocks under it, with a pixel in each lane.
"""

from __future__ import annotations

from typing import NamedTuple

from facette.gl.stages import queue, sorting
from facette.gl.stages.depth_stencil import DEPTH_GROUP, STENCIL_GROUP, Tests, plane, run_tests
from facette.gl.stages.layout import (
    SAMPLE_OFFSETS,
    SUBPIXEL_BITS,
    SUBPIXELS,
    TILE,
    Order,
    Tile,
    Visit,
)
from facette.gl.stages.shapes import (
    Rect,
    Shape,
    is_large,
    prefetch_rows,
    rect,
    screen_rows,
    shape_of,
)
from facette.gl.stages.traversal import GROUP, Group, SampleTaker, TilePrimitive
from facette.jit import (
    across_lanes,
    any_lane,
    lane,
    lane_count,
    truncate,
)
from facette.shader import (
    Bool,
    Float,
    Int,
    Value,
    any_,
    clamp,
    dot,
    floor,
    int_,
    ivec2,
    ivec4,
    min_,
    vec2,
    where,
)
from facette.shader.values import Index

# Within a tile an edge function changes by less than 2**30, since the guard band keeps normals
# below 2**23. So clamping it to this keeps its sign everywhere, and all sums fit 32 bits.
_FAR_FROM_EDGE = 2.0**30


class RasterSpec(NamedTuple):
    corners: int
    samples: int
    order: Order
    tests: Tests  # those that run before shading
    is_shaded: bool = True
    keeps_depth: bool = False  # for tests after shading
    is_scissored: bool = False  # by less than the whole target
    is_offset: bool = False  # by a polygon offset, which can push depths past 0 or 1


def rasterize(spec: RasterSpec, tile: Tile, visit: Visit) -> None:
    draw, pipeline, origin = visit.draw, visit.pipeline, tile.origin
    entries, count = visit.entries, visit.count
    window = rect(pipeline.scissor - origin.xyxy).intersection(Rect(ivec2(0), ivec2(TILE - 1)))
    touched = nothing = Rect(ivec2(TILE), ivec2(-1))
    take = _sample_taker(spec, tile, visit)

    group = Group(take, checks_bounds=spec.is_scissored or spec.corners < 3)

    for first in range(0, count, GROUP):
        stop = min_(first + GROUP, count)
        if is_large(draw):
            _prefetch(spec.corners, tile, visit, stop)
        for start in range(first, stop, lane_count()):
            is_real = start + lane() < stop
            entry = where(is_real, entries[start + lane()], entries[start])
            rows = screen_rows(entry, spec.corners, tile.batch, draw)
            shape = shape_of(rows, spec.samples, pipeline)
            id = (draw.first_id + where(entry < 0, rows[0].w, entry)) * 2 + shape.is_back
            primitive = _in_tile(shape, id, origin, window, spec.samples)

            shows = primitive.bounds.has_area()
            touched = touched.union(primitive.bounds if shows else nothing)
            group.put(start - first, primitive, shows)
        group.traverse(stop - first)

    if spec.order == Order.SUBMITTED:
        queue.flush(tile, visit)
    touched = Rect(across_lanes("min", touched.low), across_lanes("max", touched.high))
    visit.touched = ivec4(*(touched if spec.is_shaded else nothing))


def _prefetch(corners: int, tile: Tile, visit: Visit, first: Int) -> None:
    """Ask for the next group's vertices, and for the indices of the one after it."""
    entries, draw = visit.entries, visit.draw
    for start in range(first, min_(first + GROUP, visit.count - (lane_count() - 1)), lane_count()):
        prefetch_rows(entries[start + lane()], corners, tile.batch, draw)
        if corners > 1 and start + GROUP < visit.count:
            draw.indices.prefetch(entries[start + GROUP + lane()] * corners)


def _in_tile(shape: Shape, id: Int, origin: Value, window: Rect, samples: int) -> TilePrimitive:
    offsets = [ivec2(*offset) for offset in SAMPLE_OFFSETS[samples]]
    bounds = Rect(shape.bounds.low - origin, shape.bounds.high - origin).intersection(window)

    # Samples lie whole pixels apart, so dropping an edge function's subpixel bits, downwards,
    # changes no sign.
    constants: list[list[Int]] = [[] for _ in offsets]
    for edge in shape.edges:
        exact = edge.at(origin)
        whole = floor(exact * (1 / SUBPIXELS))
        constant = truncate(clamp(whole, -_FAR_FROM_EDGE, _FAR_FROM_EDGE))
        rest = truncate(exact - whole * SUBPIXELS) if samples > 1 else int_(0)
        for sample, (x, y) in enumerate(SAMPLE_OFFSETS[samples]):
            shift = edge.normal.x * x + edge.normal.y * y if samples > 1 else 0
            constants[sample].append(constant + ((rest + shift) >> SUBPIXEL_BITS))

    to_origin = (origin << SUBPIXEL_BITS) - shape.origin
    depths = [
        shape.depth + dot(shape.depth_slope, vec2(to_origin + offset) * (1 / SUBPIXELS))
        for offset in offsets
    ]
    normals = [edge.normal for edge in shape.edges]
    return TilePrimitive(id, bounds, normals, constants, depths, shape.depth_slope)


def _sample_taker(spec: RasterSpec, tile: Tile, visit: Visit) -> SampleTaker:
    planes, pipeline, samples = tile.planes, visit.pipeline, spec.samples

    def take(block: Index, id: Int, covered: list[Bool], depths: list[Float]) -> None:
        index, is_back = block + lane(), id & 1 != 0
        if spec.is_offset:
            depths = [clamp(depth, 0, 1) for depth in depths]
        passed = [
            run_tests(
                spec.tests,
                plane(planes, samples, DEPTH_GROUP, sample),
                plane(planes, samples, STENCIL_GROUP, sample),
                index,
                covered[sample],
                depths[sample],
                is_back,
                pipeline,
            ).passed
            for sample in range(samples)
        ]
        if not spec.is_shaded:
            return
        if spec.order == Order.DEFERRED:
            for sample in range(samples):
                ids = plane(tile.ids, samples, 0, sample)
                ids[index] = where(passed[sample], id, ids[index])
        elif spec.order == Order.SORTED:
            sorting.insert(tile, block, id, passed, depths, spec.tests.depth)
        elif any_lane(any_(passed)):
            queue.submit(tile, visit, block, id, passed, depths if spec.keeps_depth else None)

    return take

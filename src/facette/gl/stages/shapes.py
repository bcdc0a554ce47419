"""Points, lines and triangles on the screen, each as a box, some edges and a depth plane.

Positions are integers in subpixels, with pixel centres on multiples of `SUBPIXELS` and y up.
Coverage is decided in exact arithmetic, which is what makes meshes watertight.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from facette.gl.stages.layout import SAMPLE_OFFSETS, SUBPIXEL_BITS, SUBPIXELS, Batch, Draw, Pipeline
from facette.gl.stages.vertex import POINT_SIZE_SHIFT, POINT_SIZE_STEPS, split_instance
from facette.jit import bitcast, dvec2, float64, truncate
from facette.shader import (
    Bool,
    Float,
    Int,
    Value,
    Vec2,
    all_,
    bool_,
    dot,
    ivec2,
    ivec4,
    max_,
    min_,
    normalize,
    round_,
    vec2,
    where,
)


class Rect(NamedTuple):
    """Pixels from `low` to `high`, both included."""

    low: Value
    high: Value

    def intersection(self, other: Rect) -> Rect:
        return Rect(max_(self.low, other.low), min_(self.high, other.high))

    def union(self, other: Rect) -> Rect:
        return Rect(min_(self.low, other.low), max_(self.high, other.high))

    def has_area(self) -> Bool:
        return all_(self.low <= self.high)


def rect(corners: Value) -> Rect:
    return Rect(corners.xy, corners.zw)


class Edge(NamedTuple):
    """The half-plane that `normal` points into."""

    origin: Value
    normal: Value

    def at(self, pixel: Value) -> Value:
        """The edge function at a pixel's centre: at least 0 inside. It is exact in float64."""
        a, b = self.normal
        # Of two primitives that share an edge, the one to its right or above it owns it.
        excluded = float64((a < 0) | ((a == 0) & (b <= 0)))
        return dot(dvec2(self.normal), dvec2((pixel << SUBPIXEL_BITS) - self.origin)) - excluded


class Shape(NamedTuple):
    bounds: Rect  # the pixels that may have a covered sample
    edges: list[Edge]
    origin: Value  # where the depth is `depth`
    depth: Float
    depth_slope: Vec2  # per pixel
    is_back: Bool
    is_degenerate: Bool


def corner_slots(primitive: Int, corners: int, draw: Draw) -> list[Int]:
    """Which of the draw's shaded vertices a primitive has."""
    instance, primitive = split_instance(primitive, draw.primitives, draw)
    if draw.indices.address == 0:
        indices = primitive * corners + ivec4(0, 1, 2, 3)
    else:
        indices = draw.indices.cast(ivec4, stride=4 * corners)[primitive]
    return (indices + (instance * draw.vertices - draw.first_vertex)).components()[:corners]


def screen_rows(entry: Int, corners: int, batch: Batch, draw: Draw) -> list[Value]:
    """The projected vertices of a bin's entry: a whole primitive or a clipped piece."""
    slots = corner_slots(max_(entry, 0), corners, draw)
    rows = [where(entry < 0, ~entry + i, slot + draw.screen) for i, slot in enumerate(slots)]
    return [batch.arena.cast(ivec4)[row] for row in rows]


def is_large(draw: Draw) -> Bool:
    """Whether a draw's vertices outgrow a core's cache, so that it pays to ask for them early."""
    return draw.vertices * draw.instances > 50_000


def prefetch_rows(entry: Int, corners: int, batch: Batch, draw: Draw) -> None:
    for slot in corner_slots(max_(entry, 0), corners, draw):
        batch.arena.cast(ivec4).prefetch(slot + draw.screen)


def shape_of(rows: list[Value], samples: int, pipeline: Pipeline) -> Shape:
    return [_point, _line, _triangle][len(rows) - 1](rows, samples, pipeline)


def _depth(row: Value) -> Float:
    return bitcast(row.z, "float")


def _left_of(direction: Value) -> Value:
    return direction.type(-direction.y, direction.x)


def _pixels_between(low: Value, high: Value, samples: int) -> Rect:
    """The pixels with a sample from `low` up to, but not at, `high`."""
    reach = max([x for x, _ in SAMPLE_OFFSETS[samples]])
    return Rect(
        (low + (SUBPIXELS - 1 - reach)) >> SUBPIXEL_BITS, (high + (reach - 1)) >> SUBPIXEL_BITS
    )


def _triangle(rows: list[Value], samples: int, pipeline: Pipeline) -> Shape:
    a, b, c = [row.xy for row in rows]
    ab, ac = dvec2(b - a), dvec2(c - a)
    doubled_area = vec2(ab.x * ac.y - ab.y * ac.x).x
    is_clockwise = doubled_area < 0
    edges = [
        Edge(start, _left_of(where(is_clockwise, start - end, end - start)))
        for start, end in ((a, b), (b, c), (c, a))
    ]
    bounds = _pixels_between(min_(min_(a, b), c), max_(max_(a, b), c), samples)

    depth, depth_b, depth_c = [_depth(row) for row in rows]
    rise = vec2(b - a) * (depth_c - depth) - vec2(c - a) * (depth_b - depth)
    slope = _left_of(rise) * (SUBPIXELS / doubled_area)
    if pipeline.polygon_offset.x != 0 or pipeline.polygon_offset.y != 0:
        depth += polygon_offset(slope, max_(max_(depth, depth_b), depth_c), pipeline)

    is_back = is_clockwise != (pipeline.front_is_clockwise != 0)
    return Shape(bounds, edges, a, depth, slope, is_back, doubled_area == 0)


def polygon_offset(slope: Vec2, farthest: Float, pipeline: Pipeline) -> Float:
    # Evaluating the depth plane can be off by a step of the float, so a unit is two steps.
    unit = bitcast(bitcast(farthest, "int") & 0x7F800000, "float") * 2.0**-22
    factor, units = pipeline.polygon_offset
    return factor * max_(abs(slope.x), abs(slope.y)) + units * unit


def _line(rows: list[Value], samples: int, pipeline: Pipeline) -> Shape:
    start, end = rows[0].xy, rows[1].xy
    along, across = end - start, _left_of(end - start)
    low, high = min_(start, end), max_(start, end)

    if samples > 1:  # a true rectangle
        side = truncate(round_(normalize(vec2(across)) * (pipeline.line_width * (SUBPIXELS / 2))))
        bounds = _pixels_between(low - abs(side), high + abs(side) + 1, samples)
        ends = [Edge(start, along), Edge(end, -along)]
    else:  # a whole number of pixels in each column, or in each row if it is steep
        is_flat = abs(along.x) >= abs(along.y)
        is_major = ivec2(is_flat, ~is_flat) != 0
        half = truncate(max_(round_(pipeline.line_width), 1)) * (SUBPIXELS // 2)
        side = where(is_major, 0, where(across < 0, -half, half))
        wide = _pixels_between(low - half - SUBPIXELS // 2, high + half + SUBPIXELS // 2, samples)
        first, stop = _next_diamond(start, along), _next_diamond(end, along)
        long = Rect(where(along > 0, first, stop + 1), where(along > 0, stop - 1, first))
        bounds = Rect(where(is_major, long.low, wide.low), where(is_major, long.high, wide.high))
        ends = []

    edges = [Edge(start - side, across), Edge(start + side, -across), *ends]
    # Less than a pixel's length gives no slope that could be trusted a pixel away.
    length_squared = max_(dot(along, along), SUBPIXELS**2)
    slope = vec2(along) * ((_depth(rows[1]) - _depth(rows[0])) * SUBPIXELS / length_squared)
    return Shape(bounds, edges, start, _depth(rows[0]), slope, bool_(False), all_(along == 0))


def _next_diamond(point: Value, along: Value) -> Value:
    """The first pixel that a line draws from a point on, by the diamond-exit rule.

    A line draws a pixel when it leaves the diamond inscribed in it (OpenGL ES 3.0, 3.5.1).
    """
    nearest = (point + (SUBPIXELS // 2 - 1)) >> SUBPIXEL_BITS
    offset = point - (nearest << SUBPIXEL_BITS)
    is_inside = abs(offset.x) + abs(offset.y) - (offset.x > 0) < SUBPIXELS // 2
    ahead = where(
        along > 0, (point + (SUBPIXELS - 1)) >> SUBPIXEL_BITS, (point - 1) >> SUBPIXEL_BITS
    )
    return where(is_inside, nearest, ahead)


def _point(rows: list[Value], samples: int, pipeline: Pipeline) -> Shape:
    centre, size = rows[0].xy, max_(rows[0].w >> POINT_SIZE_SHIFT, POINT_SIZE_STEPS)
    half = size * (SUBPIXELS // 2 // POINT_SIZE_STEPS)
    low, high = centre - half, centre + half
    axes = [ivec2(1, 0), ivec2(0, 1)] if samples > 1 else []
    edges = [Edge(low, axis) for axis in axes] + [Edge(high, -axis) for axis in axes]
    bounds = _pixels_between(low, high, samples)
    return Shape(bounds, edges, centre, _depth(rows[0]), vec2(0), bool_(False), bool_(False))


def span(edges: list[tuple[Vec2, Float]], bottom: Any, top: Any, within: Vec2) -> Vec2:
    """The part of the range `within` where some point of a band of rows may be inside all edges.

    An edge is `dot(normal, pixel) + constant >= 0`. The result errs on the wide side.
    """
    left, right = within
    for (a, b), constant in edges:
        rise = max_(b * bottom, b * top)
        room = constant + rise + (abs(constant) + abs(rise)) * 2.0**-20
        crossing = -room / a
        left = where(a > 0, max_(crossing, left), left)
        right = where(a < 0, min_(crossing, right), where((a == 0) & (room < 0), -1, right))
    return vec2(min_(left, within.y + 1), max_(right, within.x - 1))

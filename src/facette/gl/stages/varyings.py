"""Interpolation: from queued fragments to the inputs of their shader.

The weights of a primitive's vertices come straight from their clip positions (Olano and Greer,
"Triangle scan conversion using 2D homogeneous coordinates", 1997). They are perspective-correct,
need no clipping, and do not see the subpixel grid, so data outputs are exact to a float.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from facette.gl.stages import queue
from facette.gl.stages.layout import (
    CHUNK,
    SAMPLE_OFFSETS,
    SUBPIXELS,
    Batch,
    Pipeline,
    Tile,
    Visit,
)
from facette.gl.stages.queue import Fragments
from facette.gl.stages.shapes import corner_slots, polygon_offset
from facette.gl.stages.vertex import as_words, from_words, split_instance
from facette.jit import call, lane, lane_count, shuffle
from facette.shader import (
    Bool,
    Float,
    Int,
    Value,
    Vec2,
    Vec4,
    clamp,
    cross,
    dot,
    float_,
    ivec2,
    max_,
    min_,
    vec2,
    vec3,
    vec4,
    where,
)
from facette.shader.stage import Input
from facette.shader.types import Type, type_for

POINT_SIZE = "point size"


class Wanted(NamedTuple):
    """An input of the fragment shader, at the fragment or at its neighbour in the quad."""

    input: Input
    axis: int | None = None


class VaryingsSpec(NamedTuple):
    corners: int
    samples: int
    inputs: tuple[Wanted, ...]  # in the order of their rows in a chunk
    offsets: dict[str, int]  # of the varyings in a shaded vertex, in words
    row_words: int
    needs_quads: bool


def interpolate(spec: VaryingsSpec, tile: Tile, visit: Visit) -> None:
    """Take the whole queue through interpolation, shading and merging, a chunk at a time."""
    batch, draw, pipeline = tile.batch, visit.draw, visit.pipeline
    if spec.needs_quads:
        queue.regroup_as_blocks(tile, spec.samples)

    def prepare(id: Int) -> queue.Visitor:
        return partial(_write_inputs, spec, _fetch(spec, id, tile, visit), tile)

    vectors = tile.block_count + (tile.loose_count + (lane_count() - 1)) // lane_count()
    for first in range(0, vectors, CHUNK // lane_count()):
        stop = min_(first + CHUNK // lane_count(), vectors)
        queue.for_each_vector(tile, first, stop, spec.samples, prepare)
        count, limit = (stop - first) * lane_count(), batch.pointer_to(Batch.loop_limit)
        call(pipeline.shade_fragments, tile, batch.data + draw.data, limit, count)
        call(pipeline.merge, tile, visit, first, stop)


class _Primitive(NamedTuple):
    """All that interpolation reads from memory."""

    vertices: list[list[Int]]  # their words
    number: Int  # within its instance
    is_back: Bool
    origin: Value  # of the tile
    window_scale: Value
    window_offset: Value
    pipeline: Pipeline

    def of_vertices(self, offset: int, type: Type) -> list[Value]:
        return [from_words(words[offset : offset + type.size], type) for words in self.vertices]


def _fetch(spec: VaryingsSpec, id: Int, tile: Tile, visit: Visit) -> _Primitive:
    draw, pipeline = visit.draw, visit.pipeline
    primitive = (id >> 1) - draw.first_id
    # Reading on into the next vertex is cheaper than a narrower load for the last words.
    padded = type_for("int", -(-spec.row_words // 4) * 4)
    rows = (tile.batch.arena + draw.rows).cast(padded, stride=4 * spec.row_words)
    vertices = [rows[slot].components() for slot in corner_slots(primitive, spec.corners, draw)]
    number = split_instance(primitive, draw.primitives, draw)[1]
    window = pipeline.window_scale, pipeline.window_offset
    return _Primitive(vertices, number, id & 1 != 0, tile.origin, *window, pipeline)


def _write_inputs(
    spec: VaryingsSpec, primitive: _Primitive, tile: Tile, fragments: Fragments, start: Int
) -> None:
    pixel, words = primitive.origin + fragments.pixel, []
    for input, axis in spec.inputs:
        # A block holds the neighbours already. Loose fragments work theirs out, to the same bits.
        is_at_hand = axis is None or (fragments.is_block and input.interpolation != "centroid")
        where_to = pixel if is_at_hand else pixel ^ ivec2(axis == 0, axis == 1)
        point = fragments.centre if is_at_hand else queue.centre_of(where_to)
        value = _value(spec, input, primitive, where_to, point, fragments.covered)
        words += as_words(across_quad(value, axis) if is_at_hand and axis is not None else value)
    for row, word in enumerate(words):
        (tile.inputs + row * CHUNK)[start + lane()] = word


def _value(
    spec: VaryingsSpec,
    input: Input,
    primitive: _Primitive,
    pixel: Value,
    point: Vec2,
    covered: list[Bool],
) -> Value:
    positions = primitive.of_vertices(0, vec4)
    scale, offset, pipeline = primitive.window_scale, primitive.window_offset, primitive.pipeline
    if input.interpolation == "centroid":
        point += _towards_covered_sample(covered)
    weights = _weights(positions, (point - offset.xy) * (1 / scale.xy), scale.xy)

    if input.role == "varying":
        values = primitive.of_vertices(spec.offsets[input.name], input.type)
        if input.interpolation == "flat":
            return values[-1]
        return _mixed(values, _inside(weights) if input.interpolation == "centroid" else weights)
    if input.name == "coord":
        z, w = _mixed([position.zw for position in positions], weights)
        depth = z / w * scale.z + offset.z
        if len(positions) == 3 and any(pipeline.polygon_offset != 0):
            depth += polygon_offset(_depth_slope(positions, pipeline), depth, pipeline)
        return vec4(point, depth, 1 / w)
    if input.name == "point_coord" and len(positions) == 1:
        has_size = POINT_SIZE in spec.offsets
        size = primitive.of_vertices(spec.offsets[POINT_SIZE], float_)[0] if has_size else 1.0
        centre = positions[0].xy / positions[0].w * scale.xy + offset.xy
        return (point - centre) * vec2(1, -1) / size + 0.5
    others = [*_inside(weights), float_(0), float_(0)][:2]
    return {
        "front_facing": ~primitive.is_back,
        "primitive_id": primitive.number,
        "barycentric": vec3(max_(1 - others[0] - others[1], 0), *others),
        "point_coord": vec2(0),
        "pixel": pixel,
    }[input.name]


def across_quad(value: Value, axis: int) -> Value:
    """The value of the lane beside or above this one in its quad."""
    return shuffle(lambda index: index ^ (1 << axis), value)


def _weights(positions: list[Vec4], ndc: Vec2, scale: Vec2) -> list[Float]:
    """The weights of all vertices but the first, at a point in normalized device coordinates."""
    # The vertices as seen from the point, which keeps the products below small and exact.
    seen = [position.xy - ndc * position.w for position in positions]
    if len(seen) == 3:
        a, b, c = seen
        parts = [p.x * q.y - p.y * q.x for p, q in ((b, c), (c, a), (a, b))]
    elif len(seen) == 2:
        start, end = positions
        along = (end.xy * start.w - start.xy * end.w) * (scale * scale)
        parts = [max_(dot(seen[1], along), 0), max_(-dot(seen[0], along), 0)]
    else:
        return []
    total = sum(parts[1:], parts[0])
    # Snapping can give a sample to a primitive that has no area at all.
    share = where(total == 0, 0, 1 / total)
    return [part * share for part in parts[1:]]


def _depth_slope(positions: list[Vec4], pipeline: Pipeline) -> Vec2:
    """Per pixel, from the plane `z = dot(plane, xyw)` through the vertices, by Cramer's rule."""
    a, b, c = positions
    plane = a.z * cross(b.xyw, c.xyw) + b.z * cross(c.xyw, a.xyw) + c.z * cross(a.xyw, b.xyw)
    scale = pipeline.window_scale
    return plane.xy / dot(a.xyw, cross(b.xyw, c.xyw)) * (scale.z / scale.xy)


def _inside(weights: list[Float]) -> list[Float]:
    """Weights that do not extrapolate. A sliver's can, since coverage is snapped."""
    room, result = float_(1), []
    for weight in weights:
        result.append(clamp(weight, 0, room))
        room = room - result[-1]
    return result


def _mixed(values: list[Value], weights: list[Float]) -> Value:
    """In this form, a value that all vertices share comes out exactly."""
    result = first = values[0]
    for value, weight in zip(values[1:], weights, strict=True):
        result = result + (value - first) * weight
    return result


def _towards_covered_sample(covered: list[Bool]) -> Vec2:
    offset = vec2(0)
    for is_covered, sample in reversed(
        list(zip(covered, SAMPLE_OFFSETS[len(covered)], strict=True))
    ):
        offset = where(is_covered, vec2(*sample) / SUBPIXELS, offset)
    return where(all(covered), 0, offset) if len(covered) > 1 else vec2(0)

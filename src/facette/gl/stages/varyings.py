"""Interpolation: from queued fragments to the inputs of their shader.

The weights of a primitive's vertices come straight from their clip positions (Olano and Greer,
"Triangle scan conversion using 2D homogeneous coordinates", 1997). They are perspective-correct,
need no clipping, and do not see the subpixel grid, so data outputs are exact to a float.
"""

from __future__ import annotations

from typing import NamedTuple

from facette.gl.stages import queue
from facette.gl.stages.layout import (
    CHUNK,
    SAMPLE_OFFSETS,
    SUBPIXELS,
    Batch,
    Draw,
    Pipeline,
    Tile,
    Visit,
    block_corner,
    pixel_at,
    place_in_block,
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

    def write_inputs(fragments: Fragments, start: Int) -> None:
        values = _Interpolator(spec, fragments, tile, draw, pipeline).inputs()
        words = [word for value in values for word in as_words(value)]
        for row, word in enumerate(words):
            (tile.inputs + row * CHUNK)[start + lane()] = word

    vectors = tile.block_count + (tile.loose_count + (lane_count() - 1)) // lane_count()
    for first in range(0, vectors, CHUNK // lane_count()):
        stop = min_(first + CHUNK // lane_count(), vectors)
        queue.for_each_vector(tile, first, stop, spec.samples, write_inputs)
        count, limit = (stop - first) * lane_count(), batch.pointer_to(Batch.loop_limit)
        call(pipeline.shade_fragments, tile, batch.data + draw.data, limit, count)
        call(pipeline.merge, tile, visit, first, stop)


class _Interpolator:
    def __init__(
        self, spec: VaryingsSpec, fragments: Fragments, tile: Tile, draw: Draw, pipeline: Pipeline
    ) -> None:
        self.spec, self.fragments, self.draw, self.pipeline = spec, fragments, draw, pipeline
        self.tile = tile

    def inputs(self) -> list[Value]:
        spec, fragments, draw = self.spec, self.fragments, self.draw
        primitive = (fragments.id >> 1) - draw.first_id
        rows = (self.tile.batch.arena + draw.rows).cast(type_for("int", spec.row_words))
        vertices = [rows[slot].components() for slot in corner_slots(primitive, spec.corners, draw)]
        number = split_instance(primitive, draw.primitives, draw)[1]

        if fragments.block is None:
            pixel = self.tile.origin + pixel_at(fragments.index)
        else:
            corner = self.tile.origin + block_corner(fragments.block)
            pixel = corner + ivec2(*place_in_block(lane()))

        values = []
        for input, axis in spec.inputs:
            if axis is None or (fragments.block is not None and input.interpolation != "centroid"):
                value = self._value(input, vertices, number, pixel)
                values.append(value if axis is None else across_quad(value, axis))
            else:
                values.append(
                    self._value(input, vertices, number, pixel ^ ivec2(axis == 0, axis == 1))
                )
        return values

    def _value(self, input: Input, vertices: list[list[Int]], number: Int, pixel: Value) -> Value:
        def of_vertices(offset: int, type: Type) -> list[Value]:
            return [from_words(words[offset : offset + type.size], type) for words in vertices]

        pipeline, positions, point = self.pipeline, of_vertices(0, vec4), vec2(pixel) + 0.5
        if input.interpolation == "flat":
            return of_vertices(self.spec.offsets[input.name], input.type)[-1]
        if input.interpolation == "centroid":
            point += _towards_covered_sample(self.fragments.covered)
        weights = _weights(positions, point, pipeline)
        if input.interpolation == "centroid":
            weights = _inside(weights)
        if input.role == "varying":
            return _mixed(of_vertices(self.spec.offsets[input.name], input.type), weights)

        if input.name == "coord":
            z, w = _mixed([position.zw for position in positions], weights)
            depth = z / w * pipeline.window_scale.z + pipeline.window_offset.z
            if len(vertices) == 3 and any(pipeline.polygon_offset != 0):
                depth += polygon_offset(_depth_slope(positions, pipeline), depth, pipeline)
            return vec4(point, depth, 1 / w)
        if input.name == "point_coord" and len(vertices) == 1:
            offset = self.spec.offsets.get(POINT_SIZE)
            size = 1.0 if offset is None else of_vertices(offset, float_)[0]
            centre = positions[0].xy / positions[0].w * pipeline.window_scale.xy
            return (point - pipeline.window_offset.xy - centre) * vec2(1, -1) / size + 0.5
        others = [*_inside(weights), float_(0), float_(0)][:2]
        return {
            "front_facing": self.fragments.id & 1 == 0,
            "primitive_id": number,
            "barycentric": vec3(max_(1 - others[0] - others[1], 0), *others),
            "point_coord": vec2(0),
            "pixel": pixel,
        }[input.name]


def across_quad(value: Value, axis: int) -> Value:
    """The value of the lane beside or above this one in its quad."""
    return shuffle(lambda index: index ^ (1 << axis), value)


def _weights(positions: list[Vec4], point: Vec2, pipeline: Pipeline) -> list[Float]:
    """The weights of all vertices but the first at a point of the window."""
    scale = pipeline.window_scale.xy
    ndc = (point - pipeline.window_offset.xy) * (1 / scale)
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

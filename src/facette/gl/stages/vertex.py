"""The vertex stage: each vertex of each instance is shaded once, and projected.

It leaves two rows for a vertex. Setup and rasterization read only the short one:

    screen row    x, y in subpixels | depth | outcode
    shaded row    clip position | varyings | point size | clip distances
"""

from __future__ import annotations

from typing import NamedTuple

from facette.gl.stages.embedding import Bindings, EmbeddedShader
from facette.gl.stages.layout import SUBPIXELS, Batch, Draw, Pipeline
from facette.jit import Pointer, bitcast, call, int64, kernel, lane, lane_count, truncate
from facette.shader import Float, Int, Value, Vec4, all_, clamp, int_, ivec4, min_, round_, where
from facette.shader.ir import Node
from facette.shader.stage import Output, Shader
from facette.shader.types import Type, type_for
from facette.shader.values import binary

VERTEX_TASK = 1024
MAX_POINT_SIZE = 1023

# An outcode has a bit for each plane that the vertex is outside of.
SIDES = 0b1111
NEAR, FAR, GUARD_BAND, NOT_FINITE = 1 << 4, 1 << 5, 1 << 6, 1 << 7
FIRST_CLIP_DISTANCE = 8
MUST_CLIP = NEAR | FAR | GUARD_BAND | 0xFF << FIRST_CLIP_DISTANCE
HIDES = SIDES | MUST_CLIP & ~GUARD_BAND  # if all of a primitive's vertices have it
POINT_SIZE_SHIFT, POINT_SIZE_STEPS = 16, 32  # the upper half holds a point's size


class Attribute(NamedTuple):
    offset: int  # of its buffer's address in the draw's data
    stored: Type
    divisor: int


class VertexSpec(NamedTuple):
    shader: Shader
    bindings: Bindings
    attributes: dict[str, Attribute]
    row: tuple[Output, ...]


@kernel(Batch, int_, int_)
def vertex_task(batch: Batch, task: Int, thread: Int) -> None:
    draw = batch.draw_of(Draw.first_vertex_task, task)
    call(draw.pipelines.shade_vertices, batch, draw, (task - draw.first_vertex_task) * VERTEX_TASK)


def shade_vertices(spec: VertexSpec, batch: Batch, draw: Draw, first: Int) -> None:
    pipeline, stop = draw.pipelines, min_(first + VERTEX_TASK, draw.vertices * draw.instances)
    shader = _VertexShader(spec, batch, draw)
    screen = batch.arena.cast(ivec4) + draw.screen
    rows = batch.arena + draw.rows

    for start in range(first, stop, lane_count()):
        instance, vertex = split_instance(min_(start + lane(), stop - 1), draw.vertices, draw)
        outputs = shader.shade(vertex + draw.first_vertex, instance + draw.first_instance)

        position = outputs[Output("position")]
        distances = [outputs[each] for each in spec.row if each.role == "clip_distance"]
        code = outcode(position, distances, pipeline)
        if (size := outputs.get(Output("point_size"))) is not None:
            outputs[Output("point_size")] = size = clamp(size, 1, MAX_POINT_SIZE)
            code |= truncate(round_(size * POINT_SIZE_STEPS)) << POINT_SIZE_SHIFT

        # Both arrays have room for a last vector that is not full.
        screen[start + lane()] = ivec4(project(position, pipeline), code)
        words = [word for each in spec.row for word in as_words(outputs[each])]
        row = type_for("int", len(words))
        rows.cast(row)[start + lane()] = row(*words)


def split_instance(index: Int, per_instance: Int, draw: Draw) -> tuple[Int, Int]:
    """The instance that a running number falls in, and the number within that instance."""
    instance = int_(0)
    if draw.instances > 1:
        instance = binary("div", index, per_instance)
        index -= instance * per_instance
    return instance, index


def outcode(position: Vec4, distances: list[Float], pipeline: Pipeline) -> Int:
    x, y, z, w = position
    outside = [
        x < -w,
        x > w,
        y < -w,
        y > w,
        z < pipeline.near_plane * w,
        z > w,
        ~all_(abs(position.xy) < pipeline.guard_band * w),
        ~all_(abs(position) < float("inf")),
        *[~(distance >= 0) for distance in distances],
    ]
    return sum([where(is_outside, 1 << bit, 0) for bit, is_outside in enumerate(outside)], int_(0))


def project(position: Vec4, pipeline: Pipeline) -> Value:
    """x and y in subpixels from the first pixel's centre, and the bits of the depth."""
    window = position.xy * (1 / position.w) * pipeline.window_scale.xy + pipeline.window_offset.xy
    xy = truncate(round_((window - 0.5) * SUBPIXELS))
    # Dividing makes a vertex on the far plane land on it exactly.
    depth = position.z / position.w * pipeline.window_scale.z + pipeline.window_offset.z
    return type_for("int", 3)(xy, bitcast(depth, "int"))


def as_words(value: Value) -> list[Int]:
    return (
        bitcast(value, "int") if value.type.is_float else value.type.of("int")(value)
    ).components()


def from_words(words: list[Int], type: Type) -> Value:
    value = type.of("int")(*words)
    return bitcast(value, "float") if type.is_float else type(value)


class _VertexShader(EmbeddedShader):
    def __init__(self, spec: VertexSpec, batch: Batch, draw: Draw) -> None:
        limit = batch.pointer_to(Batch.loop_limit)
        super().__init__(spec.shader, spec.bindings, batch.data + draw.data, limit)
        self._attributes = spec.attributes

    def shade(self, vertex: Int, instance: Int) -> dict[Output, Value]:
        self._built_in = {"vertex_id": vertex, "instance_id": instance}
        return self.invoke()

    def op_input(self, node: Node) -> Value:
        if node.attr.role == "built-in":
            return self._built_in[node.attr.name]
        offset, stored, divisor = self._attributes[node.attr.name]
        vertex, instance = self._built_in.values()
        index = instance // divisor if divisor else vertex
        buffer = Pointer(stored, Pointer(int64, self.data, offset=offset)[0])
        if stored.is_matrix:
            return node.type(buffer[index])
        if stored.size == 3:  # one wide load beats two narrow ones, and buffers have room for it
            buffer = buffer.cast(type_for(stored.kind, 4), stride=12)
        given = buffer[index].components()[: stored.size]
        return node.type(*[*given, *(0, 0, 0, 1)[stored.size :]][: node.type.size])

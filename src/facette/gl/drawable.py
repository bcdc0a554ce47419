"""What a framebuffer and a reel share: their outputs, and the checking of clears and draws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from facette.errors import Error
from facette.gl.contents import DEPTH, STENCIL
from facette.gl.pipeline import BoundPipeline
from facette.gl.program import Link, Program
from facette.gl.queue import Footprint, Owners
from facette.gl.stages.layout import MAX_SIZE, SAMPLE_OFFSETS
from facette.gl.stages.pixels import FORMATS
from facette.gl.state import State, numbers, one_of
from facette.gl.surfaces import Output, SurfaceLayout, clear_words, named_outputs, surfaces_for
from facette.gl.vertex_array import vertex_array

_DEFAULT_STATE = State()
_USUAL_KINDS = (Program, dict, dict, State)
_MAX_PIPELINES = 256  # remembered for one link
_MAX_FOOTPRINTS = 8  # for one vertex array

Bound = tuple[Footprint, bytes, Owners, int, Link]
"""A checked draw: one instance's footprint, its data, their owners, its instances and its link."""


class Drawable:
    def __init__(
        self,
        size: tuple[int, int],
        samples: int = 1,
        outputs: str | Output | Sequence[str | Output] | Mapping[str, str | Output] = "rgba8",
    ) -> None:
        self.size: tuple[int, int] = numbers("size (width, height)", size, 2, 1, MAX_SIZE, int)
        self.samples: int = one_of("samples", samples, SAMPLE_OFFSETS)
        named = named_outputs(outputs)
        self.outputs = dict(named)
        self._surfaces = surfaces_for(named, samples)
        self._key = repr((self.size, samples, named))

    def _clear_words(self, color: Any, depth: Any, stencil: Any) -> list[Mapping[int, int]]:
        if type(color) is not tuple and isinstance(color, Mapping):
            colors = tuple([(self._name(name), _channels(each)) for name, each in color.items()])
        else:
            colors = () if color is None else tuple([(n, _channels(color)) for n in self.outputs])
        if not isinstance(depth, float | None) or not isinstance(stencil, int | None):
            depth = depth if depth is None else numbers("depth", [depth], 1, 0, 1)[0]
            stencil = (
                stencil if stencil is None else numbers("stencil", [stencil], 1, 0, 255, int)[0]
            )
        return _clears(self._surfaces, colors, depth, stencil)

    def _bind(
        self,
        program: Program,
        attributes: Mapping[str, Any] | None,
        indices: Any,
        mode: str,
        uniforms: Mapping[str, Any] | None,
        instances: int,
        state: State | None,
        count: int | None,
        is_inspected: bool = False,
    ) -> Bound:
        attributes = {} if attributes is None else attributes
        uniforms = {} if uniforms is None else uniforms
        state = _DEFAULT_STATE if state is None else state
        if (type(program), type(attributes), type(uniforms), type(state)) != _USUAL_KINDS:
            _check_kinds(program, attributes, uniforms, state)
        vertices, buffers = vertex_array(attributes, indices, mode, count)
        if type(instances) is not int or instances != 1 or vertices.instance_rows:
            (instances,) = numbers("instances", [instances], 1, 0, 2**31 - 1, int)
            vertices.check_instances(instances)
        if program.reads_depth_range:
            near, far = map(float, state.depth_range)
            uniforms = {**uniforms, "gl_DepthRange": {"near": near, "far": far, "diff": far - near}}
        link, data, textures = program.bind(vertices, uniforms)

        key: Any = link, state.key, self._key, is_inspected
        if textures:
            key += tuple([each.variant for each in textures])
        if (footprint := vertices.footprints.get(key)) is None:
            kind, pipelines = (vertices.corners, *key[1:]), link.pipelines
            if (pipeline := pipelines.get(kind)) is None:
                pipeline = _with_room(pipelines, _MAX_PIPELINES)[kind] = BoundPipeline(
                    link, textures, state, vertices.corners, self._surfaces, self.size, is_inspected
                )
            footprint = Footprint(pipeline, vertices.primitives, len(data))
            _with_room(vertices.footprints, _MAX_FOOTPRINTS)[key] = footprint
        return footprint, data, buffers + textures, instances, link

    def _name(self, output: str | int) -> str:
        names = list(self.outputs)
        if isinstance(output, int) and 0 <= output < len(names):
            return names[output]
        return one_of("the output", output, names)


def _with_room(memory: dict[Any, Any], limit: int) -> dict[Any, Any]:
    if len(memory) >= limit:
        memory.clear()
    return memory


def _channels(color: Any) -> tuple[float, ...]:
    try:
        channels = tuple(map(float, color)) if np.iterable(color) else (float(color),)
        if 1 <= len(channels) <= 4 and not isinstance(color, str):
            return channels
    except (TypeError, ValueError):
        pass
    raise Error(f"a clear colour must be 1 to 4 numbers, not {color!r}")


@lru_cache(maxsize=64)
def _clears(
    surfaces: tuple[SurfaceLayout, ...], colors: Any, depth: float | None, stencil: int | None
) -> list[Mapping[int, int]]:
    shared = {}
    if depth is not None:
        shared[DEPTH] = clear_words(numbers("depth", [depth], 1, 0, 1), FORMATS["r32f"])[0]
    if stencil is not None:
        shared[STENCIL] = numbers("stencil", [stencil], 1, 0, 255, int)[0]
    return [
        shared
        | {
            each.group + index: word
            for each in surface.attachments
            if each.name in dict(colors)
            for index, word in enumerate(clear_words(dict(colors)[each.name], each.format))
        }
        for surface in surfaces
    ]


def _check_kinds(program: Any, attributes: Any, uniforms: Any, state: Any) -> None:
    for name, thing, kinds, what in (
        ("program", program, Program, "a gl.Program"),
        ("attributes", attributes, Mapping, "a dict of arrays by name"),
        ("uniforms", uniforms, Mapping, "a dict by name"),
        ("state", state, State, "a gl.State"),
    ):
        if not isinstance(thing, kinds):
            raise Error(f"{name} must be {what}, not {type(thing).__name__}")

"""One draw of a pass as one step."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from facette import gl
from facette.gl.program import Link
from facette.gl.uniforms import ADDRESS
from facette.gl.vertex_array import vertex_array
from facette.raster import passes
from facette.raster.replay import enumerants as GL
from facette.raster.replay import states
from facette.raster.replay.images import image_of, parameters
from facette.raster.replay.programs import Purpose, emitted
from facette.raster.replay.steps import Attribute, Draw, Geometry, Parameters, Surface

_MODES = {1: GL.MODES["points"], 2: GL.MODES["lines"], 3: GL.MODES["triangles"]}

_stood_for: WeakKeyDictionary[gl.Texture, tuple[Surface, Parameters]] = WeakKeyDictionary()
_clipped: WeakKeyDictionary[Link, bool] = WeakKeyDictionary()


@lru_cache(maxsize=256)
def stand_in(surface: Surface, filter: str = "nearest", compare: str | None = None) -> gl.Texture:
    """A texture to trace shaders with. In the steps, the surface takes its place."""
    dtype = "float32" if surface.format.dtype == "uint8" else surface.format.dtype
    texture = gl.Texture(np.zeros((1, 1, 1), dtype), filter, "clamp", compare=compare)
    _stood_for[texture] = surface, parameters(texture.variant, texture.lod_range)
    return texture


def reading(surface: Surface) -> tuple[Surface, Parameters]:
    """An entry of `Draw.textures`."""
    return _stood_for[stand_in(surface)]


def _has_clip_distances(link: Link) -> bool:
    if link not in _clipped:
        _clipped[link] = any(output.role == "clip_distance" for output in link.vertex.outputs)
    return _clipped[link]


class Bound:
    """A draw with its shaders traced and its uniforms packed. Nothing is compiled for the CPU."""

    def __init__(
        self,
        draw: passes.Draw,
        uniforms: Mapping[str, Any],
        state: gl.State,
        own_depth: bool = False,
    ) -> None:
        self._vertices, buffers = vertex_array(draw.attributes, draw.indices, draw.mode, None)
        self._buffers = dict(zip(draw.attributes, buffers, strict=True))
        self._link, data, self._textures = draw.program.bind(self._vertices, uniforms)
        self._data = data[ADDRESS.size * (len(buffers) + len(self._textures)) :]
        self._instances, self.state, self._own_depth = draw.instances, state, own_depth

    @property
    def is_clipped(self) -> bool:
        return _has_clip_distances(self._link)

    def step(
        self,
        outputs: tuple[tuple[str, str], ...],
        state: gl.State,
        jittered: bool = False,
        peeled: bool = False,
    ) -> Draw:
        corners, primitives = self._vertices.corners, self._vertices.primitives
        from_zero, indices = state.clip_depth == "zero_to_one", primitives.indices
        purpose = Purpose(outputs, corners, indices is not None, from_zero, jittered, peeled)
        if self._own_depth:
            purpose = purpose._replace(own_depth=True, polygon_offset=state.polygon_offset)
        program, table, units = emitted(self._link, purpose)

        order = indices if table.needs_unindexed else None
        buffers = {
            variable.name: self._buffers[name] for name, variable in table.attributes.items()
        }
        attributes = [
            Attribute(name, buffer.data, buffer.divisor, None if buffer.divisor else order)
            for name, buffer in buffers.items()
        ]
        if table.vertex_id and order is not None:
            attributes.append(Attribute(table.vertex_id, order))
        geometry = Geometry(
            _MODES[corners],
            tuple(attributes),
            indices if order is None else None,
            primitives.length * corners,
            self._instances,
        )
        textures = [self._textures[unit] for unit in units]
        sources = tuple([_stood_for.get(texture) or image_of(texture) for texture in textures])
        return Draw(program, geometry, self._data, sources, states.calls(state, corners))

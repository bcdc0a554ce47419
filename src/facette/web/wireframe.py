"""The passes behind the page's wireframe switch.

They paint the rim of each triangle, from its barycentric weights, and so share the picture's
buffers. The scene layer's lines need tables of edges, which would double the size of a page.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from facette import gl
from facette.raster.lines.strokes import stroked
from facette.raster.outputs import targets_for
from facette.raster.parts import Needs, Part
from facette.raster.passes import Draw, Pass
from facette.raster.prepare import PreparedScene
from facette.raster.tables import look_up, table
from facette.scene.color import Color
from facette.scene.edges import diagonals
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene
from facette.shader import Vec4, clamp, dfdx, dfdy, ivec3, min_, sqrt, vec4, where

_STATE = gl.State(clip_depth="zero_to_one", blend=("one", "one_minus_src_alpha"))
_BACK_OPACITY = 0.3  # Fainter lines on the far side let the eye sort out the two.


def wireframe_passes(prepared: PreparedScene, scene: Scene, background: Color | None) -> list[Pass]:
    is_dark = background is not None and (1 - np.mean(background[:3])) * background[3] > 0.5
    draws: list[Draw] = []
    for batch in prepared.batches:
        mesh = batch.mesh
        part = Part.sides_of(batch, Needs(prepared.lighting.kind, False, True))[0]
        draw = part.draw(batch)
        if mesh.kind == "triangles":
            pen = {
                "grey": float(is_dark),
                "front": not batch.mirrored,
                "has_diagonals": mesh.triangle_faces is not None,
                "diagonals": _diagonals(mesh),
            }
            uniforms = {**draw.uniforms, "pen": gl.UniformBlock(pen)}
            program = _program(draw.program.vertex)
            draw = draw._replace(program=program, uniforms=uniforms, state=_STATE)
        else:
            draw = stroked(mesh, part.variant_for(batch), draw, scene.line_width, scene.point_size)
        draws.append(draw)
    *earlier, frame = prepared.passes
    return [*earlier, frame._replace(targets=targets_for(("color",)), draws=draws)]


def _diagonals(mesh: Mesh) -> gl.Texture:
    """For each triangle, bit k tells that the side from corner k lies inside a polygon."""

    def build() -> gl.Texture:
        if mesh.triangle_faces is None:
            return table(np.zeros((1, 1), np.int32))
        return table((diagonals(mesh) @ (1, 2, 4)).astype(np.int32)[:, None])

    return mesh.cached("diagonals", build)


@cache
def _program(vertex: Callable[[Any, Any], Any]) -> gl.Program:
    return gl.Program(vertex, _fragment)


def _fragment(f: Any, u: Any) -> Vec4:
    weights = f.barycentric.zxy  # The k-th is 0 along the side from corner k.
    pixels = abs(weights) / sqrt(dfdx(weights) ** 2 + dfdy(weights) ** 2 + 1e-20)
    if u.pen.has_diagonals:
        pixels += (look_up(u.pen.diagonals, f.primitive_id).x & ivec3(1, 2, 4)) * 1.0
    alpha = clamp(1 - min_(min_(pixels.x, pixels.y), pixels.z), 0, 1)
    alpha *= where(f.front_facing == u.pen.front, 1.0, _BACK_OPACITY)
    return vec4(u.pen.grey, u.pen.grey, u.pen.grey, 1) * alpha

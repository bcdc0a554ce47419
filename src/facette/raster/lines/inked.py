"""The edges of a dense mesh, painted by its own faces for little more than the faces cost.

Baerentzen et al. 2006, "Single-Pass Wireframe Rendering". Each triangle paints the half of a line
that lies on it, so this suits only narrow lines, and leaves the outermost ones half as wide.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from facette import gl
from facette.raster import shaders
from facette.raster.lines.pens import covered, ink, is_dense
from facette.raster.lines.stored import StoredVertex, instance_attributes, vertex_tables
from facette.raster.passes import Draw
from facette.raster.shaders import Variant
from facette.scene.edges import diagonals
from facette.scene.effects import Linework
from facette.scene.mesh import Mesh
from facette.shader import Vec4, cross, dot, length, min_, vec3, where

# In pixels
_OUT_OF_REACH, _WIDEST = 100.0, 3.0


def suits(mesh: Mesh, linework: Linework, instances: int) -> bool:
    is_plain = not linework.wireframe and linework.hidden_lines != "dashed"
    edges = 3 * mesh.triangle_count // 2 * instances
    return is_plain and linework.lines == ("edges",) and is_dense(edges, linework, _WIDEST)


def inked(mesh: Mesh, linework: Linework, variant: Variant, faces: Draw) -> Draw:
    """A draw of faces, with their edges on them if that suits the mesh."""
    if not suits(mesh, linework, faces.instances):
        return faces
    corners = mesh.cached("inked corners", dict)
    if faces.indices not in corners:
        corners[faces.indices] = _corners(mesh, faces.indices)
    own = {"vertices": vertex_tables(faces), "pen": gl.UniformBlock(ink(linework))}
    return faces._replace(
        program=_program(variant),
        attributes={**instance_attributes(faces), "corners": corners[faces.indices]},
        indices=None,
        uniforms={**faces.uniforms, **own},
    )


def _corners(mesh: Mesh, indices: gl.Buffer | None) -> gl.Buffer:
    """For each corner of a triangle: its vertex, the next two, and a bit for each side with a line.

    A side has the number of the corner that it is opposite.
    """
    triangles = (mesh.triangles if indices is None else indices.data).reshape(-1, 3)
    rows = np.empty((len(triangles), 3, 4), np.int32)
    rows[..., :3] = triangles[:, [(0, 1, 2), (1, 2, 0), (2, 0, 1)]]
    rows[..., 3] = (~diagonals(mesh) @ (4, 1, 2))[:, None]
    return gl.Buffer(rows.reshape(-1, 4))


@lru_cache(maxsize=shaders.MAX_PROGRAMS)
def _program(variant: Variant) -> gl.Program:
    return gl.Program(partial(_vertex, variant), partial(_fragment, variant))


def _vertex(variant: Variant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    (here, varyings), *others = [
        shaders.vertex(variant, StoredVertex(v, u.vertices, index), u) for index in v.corners.xyz
    ]
    # Pixels times w are linear across a triangle, even one that reaches behind the eye.
    start, stop = [clip.xyw * vec3(u.view.size / 2, 1) / abs(here.w) for clip, _ in others]
    opposite = cross(start, stop - start)
    height = dot(opposite, here.xyw * vec3(u.view.size / 2, 1) - start * abs(here.w))
    height = abs(height) / (length(opposite.xy) + 1e-30)

    heights = [
        where(
            (v.corners.w >> side & 1) == 0,
            _OUT_OF_REACH * here.w,
            where(v.vertex_id % 3 == side, height, 0.0),
        )
        for side in (0, 1, 2)
    ]
    return here, varyings | {"heights": vec3(*heights), "w": here.w}


def _fragment(variant: Variant, f: Any, u: Any) -> dict[str, Any]:
    outputs, (a, b, c) = shaders.fragment(variant, f, u), abs(f.heights)
    line = u.pen.color * covered(min_(a, min_(b, c)) / f.w, u.pen.width)
    return outputs | {"color": line + outputs["color"] * (1 - line.a)}

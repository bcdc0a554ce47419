"""Lines along the edges of a surface. They give a colour and nothing else, not even depth.

Each edge that may show is a quad. The vertex shader drops those that are no silhouette just now,
and the fragment shader works out how much of a pixel the line covers.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from facette import gl
from facette.geometry.edges import FLAT, OPEN, edge_sides, fold_angles, side_vertices
from facette.raster.lines.ribbon import End, Span, cut, dash_axis, side_distances
from facette.raster.lines.stored import StoredVertex, fans, instance_attributes, vertex_tables
from facette.raster.passes import Draw
from facette.raster.shaders import Variant, vertex
from facette.raster.tables import look_up, table
from facette.scene.effects import Linework, dashes
from facette.scene.mesh import Mesh
from facette.shader import (
    Float,
    Vec4,
    clamp,
    dot,
    flat,
    float_,
    length,
    max_,
    min_,
    mod,
    vec2,
    vec4,
    where,
)

# In pixels. Coverage fades out half a pixel beyond a line, and samples lie off the pixel's centre.
_FRINGE = 0.625
# Narrower lines meet well enough without round ends, which would overlap and make them bolder.
_LEAST_ROUNDED = 1.75
# Outside the view
_NOWHERE = (2.0, 2.0, 0.0)


class _Edges(NamedTuple):
    corners: gl.Texture
    """For each edge the vertices at its start and its end, and the wings of its two faces."""
    indices: gl.Buffer
    fixed: int
    """So many always show. The others do while they are silhouettes."""


def linework_of(mesh: Mesh, for_all: Linework | None) -> Linework | None:
    return (mesh.linework or for_all) if mesh.kind == "triangles" else None


def unpainted(faces: Draw, variant: Variant, linework: Linework) -> Draw:
    """A wireframe's faces, which still give the data outputs. They may hide what is behind."""
    hides = linework.hidden_lines is not None
    state = replace(faces.state, blend=("zero", "one"), sort=not hides)
    return faces._replace(state=state)


def among_translucent(lines: Draw) -> Draw:
    """Lines that take their place in depth among the translucent surfaces just before them."""
    return lines._replace(state=_state(hidden=False, sort=True))


def edge_draws(
    mesh: Mesh, linework: Linework, variant: Variant, faces: Draw
) -> Iterator[tuple[bool, Draw]]:
    """The lines on a draw of a mesh's own vertices, each with whether it is of the hidden ones."""
    angle = mesh.crease_angle if linework.crease_angle is None else linework.crease_angle
    kept: dict[Any, _Edges | None] = mesh.cached("edge tables", dict)
    if (key := (linework.lines, angle)) not in kept:
        kept.clear()
        kept[key] = _choose(mesh, *key)
    if (edges := kept[key]) is None:
        return

    for hidden in (True, False)[linework.hidden_lines != "dashed" :]:
        width = linework.line_width / (2 if hidden else 1)
        *rgb, alpha = linework.line_color
        pen = {
            "corners": edges.corners,
            "fixed": edges.fixed,
            "color": np.multiply((*rgb, 1), alpha),
            "width": width,
            "overhang": width / 2 + _FRINGE if width >= _LEAST_ROUNDED else 0.0,
            "dashes": np.array(dashes(width)),
        }
        draw = faces._replace(
            program=_program(variant, hidden),
            attributes=instance_attributes(faces),
            indices=edges.indices,
            uniforms={
                **faces.uniforms,
                "vertices": gl.UniformBlock(vertex_tables(faces)),
                "pen": gl.UniformBlock(pen),
            },
            state=_state(hidden, sort=False),
        )
        yield hidden, draw


def _choose(mesh: Mesh, kinds: tuple[str, ...], crease_angle: float) -> _Edges | None:
    sides = mesh.cached("edge sides", lambda: edge_sides(mesh.vertices, mesh.triangles))
    is_open = sides[:, 1] == OPEN
    sides = np.where(is_open[:, None], sides[:, :1], sides)
    one, other = (side_vertices(mesh.triangles, side) for side in sides.T)
    corners = np.column_stack([one, other[:, 2]])
    faces = sides // 3 if mesh.triangle_faces is None else mesh.triangle_faces[sides // 3]
    between_faces = faces[:, 0] != faces[:, 1]

    fixed = is_open & ("boundaries" in kinds or "edges" in kinds)
    fixed |= between_faces & ("edges" in kinds)
    passing = np.zeros_like(fixed)
    if "creases" in kinds or "silhouettes" in kinds:
        with np.errstate(all="ignore"):
            start, *others = mesh.vertices[corners.T].astype(np.float64)
            folds = fold_angles(*(other - start for other in others))
        fixed |= between_faces & (folds > max(crease_angle, FLAT)) & ("creases" in kinds)
        may_bend = mesh.joints is not None or bool(mesh.morph_targets)
        passing = ~fixed & ((folds > 0) | may_bend) & ("silhouettes" in kinds)

    chosen = np.concatenate([corners[fixed], corners[passing]]).astype(np.int32)
    if not len(chosen):
        return None
    return _Edges(table(chosen), fans(len(chosen), 4), int(fixed.sum()))


@cache
def _program(variant: Variant, dashed: bool) -> gl.Program:
    return gl.Program(partial(_vertex, variant), partial(_fragment, dashed))


@cache
def _state(hidden: bool, sort: bool) -> gl.State:
    return gl.State(
        depth_test="less" if hidden else "gequal",
        depth_write=False,
        clip_depth="zero_to_one",
        blend=("one", "one_minus_src_alpha"),
        sort=sort,
    )


def _vertex(variant: Variant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    edge, corner = v.vertex_id >> 2, v.vertex_id & 3
    reach, overhang = u.pen.width / 2 + _FRINGE, u.pen.overhang
    (start, at_start), (stop, at_stop), *tips = [
        vertex(variant, StoredVertex(v, u.vertices, index), u)
        for index in look_up(u.pen.corners, edge)
    ]

    # Keep what is in view, and on the right side of the clip planes.
    span = Span(float_(0), float_(1)).inside(
        [*side_distances(start, reach, u.view), *at_start.get("clip_distance", ())],
        [*side_distances(stop, reach, u.view), *at_stop.get("clip_distance", ())],
    )
    end = End(*cut(start, stop, span), corner >= 2, u.view)

    # At a silhouette, both faces lie to one side.
    wings = [end.wing(tip) for tip, _ in tips]
    is_wanted = (edge < u.pen.fixed) | (wings[0].side() + wings[1].side() != 0)

    left = where((corner == 0) | (corner == 3), reach, -reach)
    far_end = -(end.length + overhang)
    place = where(is_wanted & (span.first < span.last), end.corner(left, overhang, wings), _NOWHERE)
    return vec4(place, 1), {
        "left": left,
        "past_ends": where(corner >= 2, vec2(far_end, overhang), vec2(overhang, far_end)),
        "dash_axis": flat(dash_axis(end.along)),
    }


def _fragment(dashed: bool, f: Any, u: Any) -> dict[str, Vec4]:
    past = min_(max_(max_(*f.past_ends), 0), u.pen.overhang)
    share = _covered(length(vec2(f.left, past)), u.pen.width)
    if dashed:
        dash, gap = u.pen.dashes
        phase = mod(dot(f.coord.xy, f.dash_axis), dash + gap)
        share *= _covered(abs(phase - (dash + gap) / 2), dash)
    return {"color": u.pen.color * share}


def _covered(distance: Float, width: Float) -> Float:
    """The share of a pixel inside a band, at some distance from the band's middle."""
    return clamp(width / 2 + 0.5 - distance, 0, min_(width, 1))

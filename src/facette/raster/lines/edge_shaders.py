"""The shaders of line work.

Each edge that may show is a quad, and so is each triangle for each plane that may cut it. The
vertex shader drops those that are no line just now and spreads the others on the screen. The
fragment shader works out how much of a pixel the line covers.
"""

from functools import lru_cache, partial
from typing import Any, NamedTuple

from facette import gl
from facette.raster import shaders
from facette.raster.lines.pens import covered
from facette.raster.lines.ribbon import End, Span, dash_axis, side_distances
from facette.raster.lines.sight import is_in_sight
from facette.raster.lines.stored import StoredVertex
from facette.raster.shaders import Variant
from facette.raster.tables import look_up
from facette.shader import (
    Bool,
    Float,
    Int,
    Vec4,
    clamp,
    determinant,
    dot,
    flat,
    float_,
    length,
    min_,
    mix,
    mod,
    vec2,
    vec4,
    where,
)

# In pixels. Coverage fades out half a pixel beyond a line, and samples lie off the pixel's centre.
_FRINGE = 0.5 + 0.4
# Outside the view
_NOWHERE = (2.0, 2.0, 0.0)


class Pen(NamedTuple):
    """All that changes the code."""

    faces: Variant
    is_cut: bool
    """Whether it draws where plane `u.pen.plane` cuts the triangles, and not along edges."""
    hidden: bool
    """Whether it draws the parts that are out of sight, dashed."""
    by_middle: bool
    """Whether `sight` judges it. If not, it has square ends and is left to the depth test."""


class _Point(NamedTuple):
    clip: Vec4
    heights: list[Float]
    """Above the clip planes."""

    def towards(self, other: "_Point", share: Float) -> "_Point":
        heights = [mix(a, b, share) for a, b in zip(self.heights, other.heights, strict=True)]
        return _Point(mix(self.clip, other.clip, share), heights)


@lru_cache(maxsize=shaders.MAX_PROGRAMS)
def program(pen: Pen) -> gl.Program:
    return gl.Program(partial(_vertex, pen), partial(_fragment, pen))


def _vertex(pen: Pen, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    number, corner = v.vertex_id >> 2, v.vertex_id & 3
    reach = u.pen.width / 2 + _FRINGE
    points = [_placed(pen.faces, v, u, index) for index in look_up(u.pen.corners, number)]
    if pen.is_cut:
        is_wanted, (start, stop, *tips) = _cut_across(points[:3], u.pen.plane)
    else:
        start, stop, *tips = points

    # Keep what is in view, and on the right side of the clip planes.
    span = Span(float_(0), float_(1)).inside(
        [*side_distances(start.clip, reach, u.view), *start.heights],
        [*side_distances(stop.clip, reach, u.view), *stop.heights],
    )
    first, last = (mix(start.clip, stop.clip, share) for share in span)
    end = End(first, last, corner >= 2, u.view)
    wings = [end.wing(tip.clip) for tip in tips]
    if not pen.is_cut:
        is_wanted = _shows(number, wings[0].side(), wings[1].side(), u)

    left = where((corner == 0) | (corner == 3), reach, -reach)
    overhang = where(u.pen.is_round, reach, 0.0) if pen.by_middle else float_(0)
    place = where(is_wanted & (span.first < span.last), end.corner(left, overhang, wings), _NOWHERE)
    return vec4(place, 1), {
        "left": left,
        "along": where(corner >= 2, end.length + overhang, -overhang),
        "length": flat(end.length),
        "dash_axis": flat(dash_axis(end.along)),
        **dict(zip(("start", "stop"), map(flat, end.middle_line(wings)), strict=True)),
    }


def _placed(faces: Variant, v: Any, u: Any, index: Int) -> _Point:
    clip, varyings = shaders.vertex(faces, StoredVertex(v, u.vertices, index), u)
    return _Point(clip, varyings.get("clip_distance", []))


def _shows(edge: Int, side: Float, other_side: Float, u: Any) -> Bool:
    """From the side on which each of an edge's faces lies. At a silhouette it is the same."""
    # The first face is counter-clockwise if it lies to the left, and the second if to the right.
    culled = where(determinant(u.view.view_from_world) < 0, -u.pen.culled, u.pen.culled)
    is_boundary = look_up(u.pen.corners, edge).z == look_up(u.pen.corners, edge).w
    is_culled = (side * culled > 0) & (is_boundary | (other_side * culled < 0))
    return ((edge < u.pen.fixed) | (side + other_side != 0)) & ~is_culled


def _cut_across(corners: list[_Point], plane: Int) -> tuple[Bool, list[_Point]]:
    """Whether a plane cuts a triangle; the two ends of the cut, and a corner that is kept."""
    a, b, c = corners
    is_a, is_b, is_c = [corner.heights[plane] >= 0 for corner in corners]
    lone, one, other = (a, b, c) if is_b == is_c else (b, c, a) if is_c == is_a else (c, a, b)
    ends = []
    for far in (one, other):
        end = lone.towards(far, lone.heights[plane] / (lone.heights[plane] - far.heights[plane]))
        # Rounding must not let the plane cut its own line away.
        heights = [where(plane == index, 0.0, height) for index, height in enumerate(end.heights)]
        ends.append(_Point(end.clip, heights))
    kept = lone if lone.heights[plane] >= 0 else one
    return (is_a != is_b) | (is_b != is_c), [*ends, kept, kept]


def _fragment(pen: Pen, f: Any, u: Any) -> dict[str, Vec4]:
    if not pen.by_middle:
        return {"color": u.pen.color * covered(abs(f.left), u.pen.width)}

    nearest = clamp(f.along, 0, f.length)
    past = where(u.pen.is_round, abs(f.along - nearest), 0.0)
    # Round ends are a little small, or on short edges their fringes would add up to a hard rim.
    share = covered(length(vec2(f.left, past)) + min_(past, 0.4), u.pen.width)
    if pen.hidden:
        dash, gap = u.pen.dashes
        phase = mod(dot(f.coord.xy, f.dash_axis), dash + gap)
        share *= covered(abs(phase - (dash + gap) / 2), dash)
    in_sight = is_in_sight(mix(f.start, f.stop, nearest / f.length), u)
    return {"color": u.pen.color * where(in_sight != pen.hidden, share, 0.0)}

"""Meshes of lines and of points. They have materials and data outputs, as surfaces do.

A segment becomes a polygon with round ends, and a point is a segment of no length. The polygons
are opaque, so the samples anti-alias them and they are shaded only where they show.
"""

import math
from functools import lru_cache, partial
from typing import Any, NamedTuple

from facette import gl
from facette.materials.shade import unoccluded
from facette.raster.buffers import centre
from facette.raster.lines.ribbon import lifted
from facette.raster.lines.stored import (
    StoredVertex,
    fans,
    instance_attributes,
    padded,
    vertex_tables,
)
from facette.raster.passes import Draw
from facette.raster.placement import Transform
from facette.raster.shaders import MAX_PROGRAMS, Variant, fragment, vertex
from facette.raster.tables import look_up, table
from facette.scene.edges import DEPTH_CUE, LARGE_CLOUD, LEAST_POINT, is_bare_cloud, standoff
from facette.scene.material import Unlit
from facette.scene.mesh import Mesh
from facette.shader import (
    Bool,
    Float,
    Vec2,
    Vec4,
    clamp,
    cos,
    discard,
    dot,
    flat,
    float_,
    length,
    max_,
    normalize,
    sin,
    sqrt,
    vec2,
    vec3,
    vec4,
    where,
)

# In a larger cloud, a point is one vertex, and a round one's outline follows whole pixels.
_MOST_DISCS = 250_000
# In pixels. Below this an end is as good square as round.
_LEAST_ROUNDED = 2.5
# A polygon's sides stay within this many pixels of their circle.
_SAG = 0.08
# The automatic size of points depends on the picture. Their polygons suit this one.
_USUAL_POINT = 6.0


class _Cues(NamedTuple):
    """What shows the shape of a cloud that no light can shade."""

    depth: bool
    occlusion: bool


def stroked(
    mesh: Mesh,
    variant: Variant,
    draw: Draw,
    line_width: float | None,
    point_size: float | None,
    occlusion: bool = False,
) -> Draw:
    """What takes the place of a draw of GL's own lines or points. Sizes override the mesh's."""
    is_points, cue = mesh.kind == "points", _depth_cue(mesh)
    is_unshaded = is_points and mesh.normals is None and not isinstance(mesh.material, Unlit)
    cues = _Cues(bool(cue), occlusion and is_unshaded)
    width = (point_size or mesh.point_size or 0.0) if is_points else line_width or mesh.line_width
    if is_points and mesh.face_count > (_MOST_DISCS if width >= _LEAST_ROUNDED else LARGE_CLOUD):
        width = width or LEAST_POINT
        is_round = width >= _LEAST_ROUNDED
        # A square stands in for a disc of the same area.
        pen = cue | {"width": width if is_round else width * math.sqrt(math.pi) / 2}
        uniforms = {**draw.uniforms, "pen": gl.UniformBlock(pen)}
        program = _sprite_program(variant, cues, is_round)
        return draw._replace(program=program, uniforms=uniforms)

    steps = _steps(width or _USUAL_POINT) if is_points or width >= _LEAST_ROUNDED else 1
    kept: dict[int, gl.Buffer] = mesh.cached("stroke indices", dict)
    if (indices := kept.get(steps)) is None:
        kept.clear()
        indices = kept[steps] = fans(mesh.face_count, 2 * (steps + 1))
    pen = cue | {
        "ends": mesh.cached("stroke ends", lambda: table(padded(mesh.primitives[:, [0, -1]]))),
        "width": width,
        "steps": steps,
        # A polygon with its corners on a circle has less area than that.
        "growth": math.sqrt(math.pi / steps / math.sin(math.pi / steps)) if is_points else 1.0,
    }
    own = {"vertices": vertex_tables(draw), "pen": gl.UniformBlock(pen)}
    return draw._replace(
        program=_polygon_program(variant, cues),
        attributes=instance_attributes(draw),
        indices=indices,
        mode="triangles",
        uniforms={**draw.uniforms, **own},
    )


def _depth_cue(mesh: Mesh) -> dict[str, Any]:
    """The box of a bare cloud."""
    if not is_bare_cloud(mesh) or mesh.bounds is None:
        return {}
    low, high = mesh.bounds - centre(mesh)
    return {"middle": (low + high) / 2, "half_box": (high - low) / 2}


def _stroke_vertex(
    variant: Variant, cues: _Cues, v: Any, u: Any, width: Float
) -> tuple[Vec4, dict[str, Any]]:
    clip, varyings = vertex(variant, v, u)
    if cues.depth:
        transform = Transform.to_camera(v.placement, u.view)
        reach = length(u.view.forward @ transform.linear * u.pen.half_box)
        offset = dot(varyings["position"] - transform.point(u.pen.middle), u.view.forward)
        varyings["cue"] = flat(1 - DEPTH_CUE * clamp(offset / (reach + 1e-30), -1, 1))
    return lifted(clip, standoff(width), u.view), varyings


def _stroke_fragment(variant: Variant, cues: _Cues, f: Any, u: Any) -> dict[str, Any]:
    outputs = fragment(variant, f, u)
    if cues.depth:
        outputs["color"] *= vec4(vec3(f.cue), 1)
    if cues.occlusion:
        # The colour is encoded by now, and sRGB is nearly a square root.
        outputs["color"] *= vec4(vec3(sqrt(unoccluded(u, f.position))), 1)
    return outputs


def _steps(width: float) -> int:
    """The sides of half a circle."""
    return max(3, math.ceil(math.pi / 4 * math.sqrt(width / _SAG)))


@lru_cache(maxsize=MAX_PROGRAMS)
def _polygon_program(variant: Variant, cues: _Cues) -> gl.Program:
    def polygon_fragment(f: Any, u: Any) -> dict[str, Any]:
        return _stroke_fragment(variant, cues, _StrokeFragment(f), u)

    return gl.Program(partial(_polygon_vertex, variant, cues), polygon_fragment)


def _polygon_vertex(variant: Variant, cues: _Cues, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    width = where(u.pen.width > 0, u.pen.width, u.view.point_size) * u.pen.growth
    steps = u.pen.steps
    stroke, corner = v.vertex_id // (2 * steps + 2), v.vertex_id % (2 * steps + 2)
    is_last, ends = corner > steps, look_up(u.pen.ends, stroke).xy
    own, far = where(is_last, ends.yx, ends)
    here, varyings = _stroke_vertex(variant, cues, StoredVertex(v, u.vertices, own), u, width)
    there, _ = vertex(variant, StoredVertex(v, u.vertices, far), u)

    # With no division by w, this direction holds also for an end behind the eye.
    outward = _unit_or((here.xy * there.w - there.xy * here.w) * u.view.size, is_last)
    angle = float_(corner % (steps + 1)) * math.pi / steps
    offset = outward * sin(angle) - vec2(-outward.y, outward.x) * cos(angle)

    is_second = float_(is_last) if variant.mode == "lines" else 0.0
    varyings |= {"stroke": stroke, "weights": vec3(1 - is_second, is_second, 0)}
    return here + vec4(offset * width / u.view.size * here.w, 0, 0), varyings


def _unit_or(way: Vec2, is_last: Bool) -> Vec2:
    """The direction of a vector of any size. The two ends of a dot face left and right."""
    size = max_(*abs(way))
    return where(size > 0, normalize(way / size), vec2(where(is_last, 1.0, -1.0), 0))


class _StrokeFragment:
    """Stands in for a fragment shader's `f`, as if the primitive were the segment or point."""

    def __init__(self, f: Any) -> None:
        self._f, self.primitive_id, self.barycentric = f, f.stroke, f.weights

    def __getattr__(self, name: str) -> Any:
        return self._f[name]

    __getitem__ = __getattr__


@lru_cache(maxsize=MAX_PROGRAMS)
def _sprite_program(variant: Variant, cues: _Cues, is_round: bool) -> gl.Program:
    def sprite_vertex(v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
        position, varyings = _stroke_vertex(variant, cues, v, u, u.pen.width)
        return position, varyings | {"point_size": u.pen.width}

    def sprite_fragment(f: Any, u: Any) -> dict[str, Any]:
        if is_round and dot(f.point_coord - 0.5, f.point_coord - 0.5) > 0.25:
            discard()
        return _stroke_fragment(variant, cues, f, u)

    return gl.Program(sprite_vertex, sprite_fragment)

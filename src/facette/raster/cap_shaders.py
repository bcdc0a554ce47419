"""The shaders that close a cut.

A point of the plane is inside a solid if the ray through it goes on to leave the solid more often
than it enters. One pass counts that by additive blending, where others use a stencil (Rossignac
et al. 1992, "Interactive Inspection of Solids"). A quad in the plane then shows where the count
is not zero. With several samples, the resolve turns the count into the share of the pixel that is
inside, which becomes the cap's alpha.

Alpha cannot pick samples, so along the rim a little shows of what is behind the cap. Usually that
is the solid's own colour. Where its back faces are culled or have another material, they are drawn
once more in those pixels, painted like the cap. They cover just the samples that are inside.

Each instance has a mat4, `solid`:

    | centre of its box, coarse | object id                    |
    | centre of its box, fine   | the unit of its digit        |
    | half the size of its box  | its counter                  |
    | 1 in the channel that holds its digit                    |
"""

from functools import lru_cache, partial
from typing import Any, NamedTuple

from facette import gl
from facette.materials.coating import surface_color
from facette.materials.hatching import hatched, plane_axes
from facette.materials.maps import Maps
from facette.materials.precision import from_eye
from facette.materials.surfaces import Point, Site
from facette.raster import shaders
from facette.raster.clipping import cutting_plane, height_above, rounding_at
from facette.raster.shaders import Variant
from facette.raster.viewpoint import Viewpoint, clip_varyings
from facette.shader import (
    Float,
    Vec2,
    Vec3,
    Vec4,
    any_,
    bool_,
    cross,
    discard,
    dot,
    flat,
    floor,
    fwidth,
    int_,
    inverse,
    ivec2,
    min_,
    texel_fetch,
    vec2,
    vec3,
    vec4,
    where,
)

BITS = 21
"""Of a float, for its counters. Each is a signed digit: the sum of the counts of four samples."""
_SAMPLES = 4
# How far off the depth of a rasterized plane may be: as a share of itself, and of its change from
# pixel to pixel, since vertices snap to 1/256 pixel and translucent faces are lifted past that.
_DEPTH_ROUNDING, _SNAPPING = 2e-6, 0.02


class CapVariant(NamedTuple):
    look: Variant
    role: str
    """What it writes: "color", "depth" for the depth buffer, "data" for that and the outputs, or
    "rim" for the colour behind its rim."""
    hatched: bool
    is_sorted: bool
    leaves_rim: bool = False
    """Whether a draw with the role "rim" paints the pixels that are partly inside."""


@lru_cache(maxsize=shaders.MAX_PROGRAMS)
def counting_program(variant: Variant) -> gl.Program:
    return gl.Program(partial(_counting_vertex, variant), _counting_fragment)


@lru_cache(maxsize=shaders.MAX_PROGRAMS)
def cap_program(variant: CapVariant) -> gl.Program:
    return gl.Program(partial(_cap_vertex, variant), partial(_cap_fragment, variant))


@lru_cache(maxsize=shaders.MAX_PROGRAMS)
def rim_program(shell: Variant, variant: CapVariant) -> gl.Program:
    def vertex(v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
        clip, position, beyond = _beyond_the_plane(shell, v, u)
        others = clip_varyings(u, position, variant.look.planes, False).get("clip_distance", [])
        distances = [where(_faces_eye(u, shell), beyond, -1.0), *others]
        return clip, _solid_varyings(v, u) | {"clip_distance": distances}

    return gl.Program(vertex, partial(_cap_fragment, variant))


def _beyond_the_plane(variant: Variant, v: Any, u: Any) -> tuple[Vec4, Vec3, Float]:
    """A vertex of a solid, and a distance that keeps what the eye sees through the plane."""
    clip, varyings = shaders.vertex(variant, v, u)
    plane, position = u.planes.equations[u.cap.plane], varyings["position"]
    height = height_above(plane, position) + rounding_at(position)
    beyond = where(_faces_eye(u, variant), height, -height)
    return clip, position, where(_meets(plane, *_box(v, u)), beyond, -1.0)


def _faces_eye(u: Any, variant: Variant) -> Any:
    """Whether the eye is on the side that is cut away."""
    return dot(u.planes.equations[u.cap.plane], Viewpoint.of(u, variant.reflected).eye) < 0


def _counting_vertex(variant: Variant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    clip, _, beyond = _beyond_the_plane(variant, v, u)
    varyings = {"unit": flat(v.solid[3] * v.solid[1, 3]), "clip_distance": [beyond]}
    # The count needs no depth, and must not lose what lies past the camera's far plane.
    return vec4(clip.xy, 0.5 * clip.w, clip.w), varyings


def _counting_fragment(f: Any, u: Any) -> Vec4:
    return where(f.front_facing, -f.unit, f.unit)


def _cap_vertex(variant: CapVariant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    """The rectangle of the plane that holds the object's box, or nothing if they do not meet."""
    look, counter = variant.look, v.solid[2, 3]
    plane, (middle, half) = u.planes.equations[u.cap.plane], _box(v, u)
    position = middle - plane.xyz * height_above(plane, middle)
    if _meets(plane, middle, half):
        right, up = plane_axes(plane.xyz, u.cap.up)
        position += right * (v.position.x * dot(abs(right), half))
        position += up * (v.position.y * dot(abs(up), half))
    viewpoint = Viewpoint.of(u, look.reflected)
    clip = viewpoint.clip_from_world @ vec4(position, 1)
    if variant.is_sorted:
        # Sorted fragments cannot write their depth. Caps that overlap have different counters, and
        # so keep one order all over.
        per_pixel = dot(abs(_depth_slope(plane, viewpoint)), 2 / u.view.size)
        step = clip.z * _DEPTH_ROUNDING + clip.w * per_pixel * _SNAPPING
        clip = vec4(clip.xy, clip.z - (counter + 1) * step, clip.w)
    return clip, _solid_varyings(v, u) | clip_varyings(u, position, look.planes, look.reflected)


def _solid_varyings(v: Any, u: Any) -> dict[str, Any]:
    middle, half = _box(v, u)
    return {
        "middle": flat(middle),
        "half": flat(half),
        "channel": flat(v.solid[3]),
        "per_unit": flat(_SAMPLES / v.solid[1, 3]),
        "lean": flat(1 - v.solid[2, 3] % 2 * 2),
        "object_id": int_(v.solid[0, 3]),
    }


def _cap_fragment(variant: CapVariant, f: Any, u: Any) -> dict[str, Any]:
    look, paints, is_rim = variant.look, variant.role == "color", variant.role == "rim"
    viewpoint, plane = Viewpoint.of(u, look.reflected), _section(u, look)

    # Taken from the pixel and not from the quad, depth is exactly the same for overlapping caps.
    position = _seen_at(f.coord.xy / u.view.size * 2 - 1, plane, viewpoint)
    clip = viewpoint.clip_from_world @ vec4(position, 1)
    depth = clip.z / clip.w
    # It hides a face that lies in the plane, and its paint reaches all samples of the pixel.
    depth += depth * _DEPTH_ROUNDING + fwidth(depth) * (0.5 if paints else _SNAPPING)
    placed = {} if variant.is_sorted else {"frag_depth": depth}

    counts = texel_fetch(u.counts, ivec2(f.coord.xy)) * f.per_unit
    count = _lowest_digit(dot(counts, f.channel), u.cap.base) / _SAMPLES
    coverage = min_(abs(count), 1)
    if coverage < (0.1 if paints or is_rim else 0.5) or any_(abs(position - f.middle) > f.half):
        discard()
    # Where another solid's cap shares the pixel, that may have painted over the rim. Seen from
    # behind, an opaque solid hides its cap, whose alpha would only spill over the outline.
    is_left = variant.leaves_rim and dot(abs(counts), u.channels) == coverage * _SAMPLES
    if paints and coverage < 1 and where(_faces_eye(u, look), is_left, u.is_opaque):
        discard()
    if is_rim:
        others = [height_above(cutting_plane(u, n), position) < 0 for n in list(range(look.planes))]
        if any_([coverage == 1, f.front_facing == (count > 0), *others]):
            discard()

    right, up = plane_axes(u.planes.equations[u.cap.plane].xyz, u.cap.up)
    offset = position - from_eye(u.cap.origin_coarse, u.cap.origin_fine, u.view)
    place = vec2(dot(offset, right), dot(offset, up))
    uvs = [place * vec2(1, -1)] * look.uv_sets
    point = Point(
        viewpoint.direction_from(position),
        plane.xyz,
        vec4(right, dot(cross(plane.xyz, right), up)) if look.tangents else None,
        u.mesh.color,
        Maps(look.maps, u.material, uvs),
        Site(position, uvs, f.coord, bool_(True), u),
    )
    color = surface_color(look.surface, look.lighting, look.alpha_mode, point, u)
    if variant.hatched:
        color = hatched(color, place, f.lean, u.hatching)
    if is_rim:
        return {"color": color}
    if paints:
        return placed | {"color": color * coverage}
    if variant.role == "depth":
        return placed
    return placed | {
        "depth": dot(position, u.view.forward),
        "normal": plane.xyz,
        "object_id": f.object_id,
        "face_id": -1,
        "triangle_id": -1,
        "barycentric": vec3(0),
    }


def _section(u: Any, variant: Variant) -> Vec4:
    return Viewpoint.of(u, variant.reflected).facing(u.planes.equations[u.cap.plane])


def _box(v: Any, u: Any) -> tuple[Vec3, Vec3]:
    return from_eye(v.solid[0, :3], v.solid[1, :3], u.view), v.solid[2, :3]


def _meets(plane: Vec4, middle: Vec3, half: Vec3) -> Any:
    return abs(height_above(plane, middle)) <= dot(abs(plane.xyz), half)


def _seen_at(ndc: Vec2, plane: Vec4, viewpoint: Viewpoint) -> Vec3:
    """Where the plane meets the planes of a pixel's column and of its row."""
    rows = viewpoint.clip_from_world
    column, row = rows[0] - ndc.x * rows[3], rows[1] - ndc.y * rows[3]
    ray = cross(column.xyz, row.xyz)
    across = cross(row.xyz * column.w - column.xyz * row.w, plane.xyz)
    return -(ray * plane.w + across) / dot(plane.xyz, ray)


def _depth_slope(plane: Vec4, viewpoint: Viewpoint) -> Vec2:
    """Of the plane, by normalized device coordinates."""
    in_clip_space = plane @ inverse(viewpoint.clip_from_world)
    return -in_clip_space.xy / in_clip_space.z


def _lowest_digit(number: Float, base: Float) -> Float:
    """From -base / 2 to base / 2. Lower digits, now a fraction, are rounded away."""
    whole = floor(number + 0.5)
    return whole - base * floor(whole / base + 0.5)

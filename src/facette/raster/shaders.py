"""The vertex and fragment shader around every material's surface function."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from facette import gl
from facette.materials.coating import surface_color, toward_eye, unit_or
from facette.materials.lighting import LightingKind, Lights
from facette.materials.maps import MapLayout, Maps
from facette.materials.surfaces import Point, Site
from facette.raster.deformation import morph, skin
from facette.raster.placement import Transform
from facette.raster.tables import look_up
from facette.raster.viewpoint import Viewpoint, clip_varyings
from facette.shader import (
    Float,
    Int,
    Vec3,
    Vec4,
    centroid,
    cross,
    dfdx,
    dfdy,
    dot,
    int_,
    normalize,
    vec4,
    where,
)

MAX_PROGRAMS = 512
"""Kept at a time. Users' own shaders make the number of variants endless."""


class Variant(NamedTuple):
    """All that changes a program's code. Whatever else differs between draws is data."""

    surface: Callable[[Point, Any, Lights], Vec4]
    maps: MapLayout
    lighting: LightingKind | None
    alpha_mode: str
    mode: str
    normals: str | None
    """"vertex" to interpolate them, "face" to take them from the triangle as it is drawn."""
    tangents: bool
    uv_sets: int
    vertex_colors: bool
    face_colors: bool
    morphed: bool = False
    joint_sets: int = 0
    planes: int = 0
    """How many clip planes cut it."""
    reflected: bool = False
    """Whether it is seen in the mirror `u.mirror`."""


@lru_cache(maxsize=MAX_PROGRAMS)
def program(variant: Variant) -> gl.Program:
    return gl.Program(partial(vertex, variant), partial(fragment, variant))


def vertex(variant: Variant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    def morphed(stored: Vec3, name: str) -> Vec3:
        return stored + morph(u, v.vertex_id, name) if variant.morphed else stored

    transform = Transform.to_camera(v.placement, u.view)
    if variant.joint_sets:
        transform = transform.after(skin(v, u, variant.joint_sets))
    position = transform.point(morphed(v.position, "positions"))

    varyings = {f"uv{number}": v[f"uv{number}"] for number in range(variant.uv_sets)}
    varyings |= {"position": position, "object_id": int_(v.placement[3, 3])}
    if variant.normals == "vertex":
        varyings["normal"] = centroid(transform.normal(morphed(v.normal, "normals")))
    if variant.tangents:
        tangent = unit_or(transform.linear @ morphed(v.tangent.xyz, "tangents"), v.tangent.xyz)
        varyings["tangent"] = centroid(vec4(tangent, v.tangent.w * transform.handedness()))
    if variant.vertex_colors:
        varyings["color"] = centroid(v.color)
    varyings |= clip_varyings(u, position, variant.planes, variant.reflected)
    return Viewpoint.of(u, variant.reflected).clip_from_world @ vec4(position, 1), varyings


def fragment(variant: Variant, f: Any, u: Any) -> dict[str, Any]:
    to_eye = Viewpoint.of(u, variant.reflected).direction_from(f.position)
    normal, side = facing_normal(variant, f, to_eye)

    # On the back, the whole tangent frame is turned round.
    tangent = f.tangent * side if variant.tangents else None
    uvs = [f[f"uv{number}"] for number in range(variant.uv_sets)]
    maps = Maps(variant.maps, u.material, uvs)
    site = Site(f.position, uvs, f.coord, f.front_facing, u)
    point = Point(to_eye, normal, tangent, tint(variant, f, u), maps, site)
    return {
        "color": surface_color(variant.surface, variant.lighting, variant.alpha_mode, point, u),
        "depth": dot(f.position, u.view.forward),
        "normal": normal,
        "object_id": f.object_id,
        "face_id": face_id(f, u),
        "triangle_id": f.primitive_id,
        "barycentric": f.barycentric,
    }


def tint(variant: Variant, f: Any, u: Any) -> Vec4:
    color = u.mesh.color
    if variant.vertex_colors:
        color *= f.color
    if variant.face_colors:
        color *= look_up(u.mesh.face_colors, f.primitive_id)
    return color


def face_id(f: Any, u: Any) -> Int:
    return (
        look_up(u.mesh.triangle_faces, f.primitive_id).x if u.mesh.has_polygons else f.primitive_id
    )


def facing_normal(variant: Variant, f: Any, to_eye: Vec3) -> tuple[Vec3, Float | float]:
    """The unit normal on the viewer's side, and -1 if that is the back or else 1."""
    if variant.normals is None:
        return to_eye, 1.0
    if variant.normals == "face":
        normal = unit_or(cross(normalize(dfdx(f.position)), normalize(dfdy(f.position))), to_eye)
        return normal * where(dot(normal, to_eye) < 0, -1.0, 1.0), where(f.front_facing, 1.0, -1.0)

    in_front = f.front_facing if variant.mode == "triangles" else dot(f.normal, to_eye) >= 0
    side = where(in_front, 1.0, -1.0)
    return toward_eye(f.normal * side, to_eye), side

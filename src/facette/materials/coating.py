"""A material as it applies to one mesh, and the colour that it gives a point."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from facette.materials import maps
from facette.materials.appearance import usable_textures
from facette.materials.display import encode_srgb
from facette.materials.lighting import LightingKind, Lights
from facette.materials.models import UNLIT, Model, model_of
from facette.materials.surfaces import Point
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.shader import Vec3, Vec4, discard, dot, inversesqrt, min_, vec4, where


class Coating(NamedTuple):
    model: Model
    maps: maps.MapLayout
    uv_sets: list[int]
    """Those of the mesh that a `Site` must hold, in order."""
    tangent_uv_set: int | None
    """That of the normal map, if there is one."""
    uniforms: Mapping[str, Any]
    """The `material` block."""

    @classmethod
    def of(cls, mesh: Mesh, material: Material, lit: bool) -> "Coating":
        """For what `recipes.plainly` gives. Unless `lit`, only the base colour is kept."""
        model = model_of(material)
        if not (lit or model.custom):
            model = UNLIT
        textures = usable_textures(mesh, material, model.slots)
        layout, uv_sets, uniforms = maps.bind(textures)
        if model.custom and mesh.uvs and uv_sets != [0]:
            uv_sets.append(0)
        bumps = textures.get("normal_map")
        tangent_uv_set = None if bumps is None else bumps.uv_set
        return cls(model, layout, uv_sets, tangent_uv_set, model.uniforms(material) | uniforms)


def surface_color(
    surface: Callable[[Point, Any, Lights], Vec4],
    lighting: LightingKind | None,
    alpha_mode: str,
    point: Point,
    u: Any,
) -> Vec4:
    """Premultiplied sRGB. A mask discards what is below `u.mesh.alpha_cutoff`."""
    lights: Any = lighting and Lights(lighting, u, point.site.position, point.normal)
    color = surface(point, u.material, lights)
    if alpha_mode == "mask" and color.a < u.mesh.alpha_cutoff:
        discard()
    alpha = color.a if alpha_mode == "blend" else 1.0
    return vec4(encode_srgb(color.rgb) * alpha, alpha)


def toward_eye(normal: Vec3, to_eye: Vec3) -> Vec3:
    """A smooth normal at unit length, on the viewer's side."""
    normal = unit_or(normal, to_eye)
    # Near an outline it can point away. Its mirror image joins up with its neighbours.
    return normal - 2 * min_(dot(normal, to_eye), 0) * to_eye


def unit_or(vector: Vec3, fallback: Vec3) -> Vec3:
    """The vector's direction, unless it is zero or NaN."""
    length_squared = dot(vector, vector)
    return where(length_squared > 1e-30, vector * inversesqrt(length_squared), fallback)

"""The materials' own shaders, run at chosen points of surfaces or over chosen triangles."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from facette import gl
from facette.materials import maps
from facette.materials.appearance import usable_textures
from facette.materials.display import encode_srgb
from facette.materials.lighting import LightingKind, Lights
from facette.materials.maps import MapLayout, Maps
from facette.materials.models import UNLIT, Point, model_of
from facette.materials.surfaces import Site
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.shader import Vec4, centroid, dot, min_, normalize, vec4, where


class _Variant(NamedTuple):
    """All that changes a program's code."""

    surface: Callable[[Point, Any, Lights], Vec4]
    maps: MapLayout
    lighting: LightingKind | None
    varyings: tuple[str, ...]


class Look:
    """A material as it is shaded on meshes like `mesh`.

    Attributes:
        varyings: the attributes of a surface that its shader reads, besides the position.
    """

    def __init__(self, material: Material, mesh: Mesh, alpha_mode: str, smooth: bool) -> None:
        is_surface = mesh.kind == "triangles"
        model = model_of(material) if is_surface or mesh.normals is not None else UNLIT
        textures = usable_textures(mesh, material, model.slots)
        if not smooth:
            textures.pop("normal_map", None)
        self._layout, self.uv_sets, texture_uniforms = maps.bind(textures)
        self._model, self.lit, self.textured = model, model.lit, bool(textures)
        self.smooth = smooth
        self.translucent = alpha_mode != "opaque"
        self.tangent_uv_set = textures["normal_map"].uv_set if "normal_map" in textures else None
        self.varyings = (
            "color",
            *["normal"] * self.lit,
            *["tangent"] * (self.tangent_uv_set is not None),
            *(f"uv{number}" for number in range(len(self.uv_sets))),
        )
        self.uniforms = {
            "material": model.uniforms(material) | texture_uniforms,
            "blended": alpha_mode == "blend",
            "alpha_cutoff": material.alpha_cutoff if alpha_mode == "mask" else 0.0,
        }

    def program(self, lighting: LightingKind) -> gl.Program:
        lights = lighting if self.lit else None
        return _program(_Variant(self._model.surface, self._layout, lights, self.varyings))


@cache
def _program(variant: _Variant) -> gl.Program:
    return gl.Program(partial(_vertex, variant), partial(_fragment, variant))


def _vertex(variant: _Variant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    varyings = {name: v[name] if "uv" in name else centroid(v[name]) for name in variant.varyings}
    return v.place, varyings | {"position": v.position, "point_size": 1.0}


def _fragment(variant: _Variant, f: Any, u: Any) -> dict[str, Any]:
    """Normals and tangents arrive already turned to the side that shows."""
    to_eye = normalize(u.eye.xyz - f.position * u.eye.w)
    normal = to_eye
    if "normal" in variant.varyings:
        normal = where(dot(f.normal, f.normal) > 1e-30, normalize(f.normal), to_eye)
        normal -= 2 * min_(dot(normal, to_eye), 0) * to_eye
    tangent = f.tangent if "tangent" in variant.varyings else None
    uvs = [f[name] for name in variant.varyings if "uv" in name]
    site = Site(f.position, uvs, f.coord, f.front_facing, u)
    point = Point(to_eye, normal, tangent, f.color, Maps(variant.maps, u.material, uvs), site)
    lights = variant.lighting and Lights(variant.lighting, u, f.position)
    color = variant.surface(point, u.material, lights)  # type: ignore[arg-type]

    alpha = where(u.blended, color.a, where(color.a < u.alpha_cutoff, 0.0, 1.0))
    rgb = encode_srgb(color.rgb)
    return {"straight": vec4(rgb, alpha), "premultiplied": vec4(rgb, 1) * alpha, "coverage": 1.0}

"""The materials' own shaders, run at chosen points of surfaces or over chosen triangles."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from facette import gl
from facette.materials.coating import Coating, surface_color, toward_eye
from facette.materials.lighting import LightingKind, Lights
from facette.materials.maps import MapLayout, Maps
from facette.materials.surfaces import Point, Site
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.shader import Vec4, centroid, normalize, vec4


class _Variant(NamedTuple):
    """All that changes a program's code."""

    surface: Callable[[Point, Any, Lights], Vec4]
    maps: MapLayout
    lighting: LightingKind | None
    alpha_mode: str
    varyings: tuple[str, ...]


class Look:
    """A material as it is shaded on meshes like `mesh`.

    Args:
        is_ramp: whether its texture is a smooth run of colours, which gradients can follow.

    Attributes:
        patterned: whether its colour may change at any point, so that it needs a picture.
        has_holes: whether a texture or a shader decides where the surface is.
        measures_pixels: whether its shader takes derivatives, and so needs texels to be pixels.
        varyings: the attributes of a surface that its shader reads, besides the position.
    """

    def __init__(
        self, material: Material, mesh: Mesh, alpha_mode: str, smooth: bool, is_ramp: bool
    ) -> None:
        coating = Coating.of(mesh, material, mesh.kind == "triangles" or mesh.normals is not None)
        model, self.uv_sets = coating.model, coating.uv_sets
        self.lit, self.smooth = model.lit, smooth
        self.is_ramp = is_ramp and alpha_mode == "opaque"
        self.patterned = model.custom or (bool(coating.maps.uv_of_slot) and not self.is_ramp)
        discards = getattr(model.surface, "discards", False)
        self.translucent = alpha_mode != "opaque" or discards
        has_alpha_map = material.texture is not None and material.texture.translucent
        self.has_holes = discards or (self.translucent and self.patterned and has_alpha_map)
        self.measures_pixels = getattr(model.surface, "differentiates", False)
        self.tangent_uv_set = coating.tangent_uv_set if smooth else None
        self.varyings = (
            "color",
            *["normal"] * self.lit,
            *["side"] * model.custom,
            *["tangent"] * (self.tangent_uv_set is not None),
            *(f"uv{number}" for number in range(len(self.uv_sets))),
        )
        self.uniforms = {
            "material": coating.uniforms,
            "mesh": {"alpha_cutoff": material.alpha_cutoff},
        }
        self._variant = _Variant(model.surface, coating.maps, None, alpha_mode, self.varyings)

    def program(self, lighting: LightingKind) -> gl.Program:
        return _program(self._variant._replace(lighting=lighting if self.lit else None))


@lru_cache(maxsize=256)
def _program(variant: _Variant) -> gl.Program:
    return gl.Program(partial(_vertex, variant), partial(_fragment, variant))


def _vertex(variant: _Variant, v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    varyings = {name: v[name] if "uv" in name else centroid(v[name]) for name in variant.varyings}
    return v.place, varyings | {"position": v.position, "point_size": 1.0}


def _fragment(variant: _Variant, f: Any, u: Any) -> dict[str, Vec4]:
    """Normals and tangents arrive already turned to the side that shows."""
    to_eye = normalize(u.eye.xyz - f.position * u.eye.w)
    normal = toward_eye(f.normal, to_eye) if "normal" in variant.varyings else to_eye
    tangent = f.tangent if "tangent" in variant.varyings else None
    uvs = [f[name] for name in variant.varyings if "uv" in name]
    window = u.window_from_world @ vec4(f.position, 1)
    in_front = f.side > 0 if "side" in variant.varyings else f.front_facing
    site = Site(f.position, uvs, vec4(window.xy, 0, 1) / window.z, in_front, u)
    point = Point(to_eye, normal, tangent, f.color, Maps(variant.maps, u.material, uvs), site)
    return {"color": surface_color(variant.surface, variant.lighting, variant.alpha_mode, point, u)}

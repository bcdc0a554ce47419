"""The surface functions of the built-in materials.

A surface function takes a `Point`, the material's uniforms and the `Lights`, and returns linear
RGB that is ready for display, with straight alpha. The raster layer wraps it in all that
materials share: alpha modes, sRGB and the data outputs.
"""

from typing import Any, NamedTuple

from facette.materials import brdf, display
from facette.materials.lighting import Lights
from facette.materials.maps import Maps
from facette.shader import (
    Bool,
    Float,
    Vec2,
    Vec3,
    Vec4,
    clamp,
    cross,
    dot,
    max_,
    mix,
    normalize,
    vec3,
    vec4,
    where,
)

# Below this, the highlight of a lamp is too narrow for float32 and for the pixel grid.
_LEAST_ROUGHNESS = 0.05


class Site(NamedTuple):
    """Where a point is and how it is seen, for the materials that depend on more than light."""

    position: Vec3
    """Relative to the eye."""
    uvs: list[Vec2]
    coord: Vec4
    front_facing: Bool
    u: Any
    """All the uniforms of the draw."""


class Point(NamedTuple):
    """A point of a surface. Directions are unit vectors along the world's axes."""

    to_eye: Vec3
    normal: Vec3
    """On the viewer's side."""
    tangent: Vec4 | None
    """As in glTF, if the material has a normal map."""
    color: Vec4
    """The product of the material's and the mesh's plain colours, in linear light."""
    maps: Maps
    site: Site


def unlit(point: Point, material: Any, lights: Lights) -> Vec4:
    return base_color(point)


def normal_as_color(point: Point, material: Any, lights: Lights) -> Vec4:
    in_view = point.site.u.view.view_from_world @ point.normal
    normal = where(material.in_view, in_view, point.normal)
    return vec4(display.decode_srgb(normal * 0.5 + 0.5), 1) * base_color(point)


def matt(point: Point, material: Any, lights: Lights) -> Vec4:
    base = base_color(point)
    return vec4(matt_light(base.rgb, point.normal, lights), base.a)


def matt_light(albedo: Vec3, normal: Vec3, lights: Lights) -> Vec3:
    direct = lights.direct(normal, lambda to_light: brdf.lambert(albedo))
    return albedo * lights.diffuse(normal) + direct


def blinn_phong(point: Point, material: Any, lights: Lights) -> Vec4:
    base, normal = base_color(point), shading_normal(point, material)
    specular = material.specular * point.maps.read("specular_map").rgb

    def reflectance(to_light: Vec3) -> Vec3:
        n_dot_h = dot(normal, normalize(to_light + point.to_eye))
        return brdf.lambert(base.rgb + specular * brdf.blinn_highlight(n_dot_h, material.shininess))

    color = base.rgb * lights.diffuse(normal)
    color += specular * material.gloss * lights.specular(normal, point.to_eye, material.roughness)
    color += lights.direct(normal, reflectance) + emission(point, material)
    return vec4(display.compress_highlights(color), base.a)


def metallic_roughness(point: Point, material: Any, lights: Lights) -> Vec4:
    """The material of the glTF 2.0 specification, appendix B."""
    base, normal = base_color(point), shading_normal(point, material)
    factors = point.maps.read("metallic_roughness_map")
    metallic, roughness = material.metallic * factors.b, material.roughness * factors.g
    albedo = base.rgb * (1 - metallic)
    head_on = mix(brdf.DIELECTRIC_REFLECTANCE, base.rgb, metallic)
    n_dot_v = clamp(dot(normal, point.to_eye), 0, 1)

    def reflectance(to_light: Vec3) -> Vec3:
        halfway = normalize(to_light + point.to_eye + 1e-9 * normal)
        n_dot_l, n_dot_h = (clamp(dot(normal, each), 0, 1) for each in (to_light, halfway))
        v_dot_h = clamp(dot(point.to_eye, halfway), 0, 1)
        alpha = max_(roughness, _LEAST_ROUGHNESS) ** 2
        lobe = brdf.ggx_distribution(n_dot_h, alpha) * brdf.smith_visibility(
            n_dot_v, n_dot_l, alpha
        )
        entering = 1 - brdf.schlick_fresnel(brdf.DIELECTRIC_REFLECTANCE, v_dot_h)
        return brdf.lambert(albedo) * entering + brdf.schlick_fresnel(head_on, v_dot_h) * lobe

    # Light from the surroundings is either reflected at the surface, or enters and is scattered.
    fresnel = brdf.lobe_fresnel(n_dot_v, roughness)
    entering = (1 - brdf.DIELECTRIC_REFLECTANCE) * (1 - fresnel)
    color = albedo * entering * lights.diffuse(normal)
    color += mix(head_on, 1, fresnel) * lights.specular(normal, point.to_eye, roughness)
    color *= occlusion(point, material)
    color += lights.direct(normal, reflectance) + emission(point, material)
    return vec4(display.pbr_neutral(color), base.a)


def base_color(point: Point) -> Vec4:
    return point.color * point.maps.read("texture")


def emission(point: Point, material: Any) -> Vec3:
    return material.emissive * point.maps.read("emissive_map").rgb


def occlusion(point: Point, material: Any) -> Float:
    return 1 + material.occlusion_strength * (point.maps.read("occlusion_map").r - 1)


def shading_normal(point: Point, material: Any) -> Vec3:
    """Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited"."""
    if point.tangent is None:
        return point.normal
    bump = (point.maps.read("normal_map").xyz * 2 - 1) * vec3(*[material.normal_scale] * 2, 1)
    tangent, bitangent = point.tangent.xyz, cross(point.normal, point.tangent.xyz) * point.tangent.w
    return normalize(bump.x * tangent + bump.y * bitangent + (bump.z + 1e-6) * point.normal)

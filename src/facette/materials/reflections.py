"""The surface functions of mirrors and water.

Their draws have two more uniforms: `reflection`, the scene as the camera sees it in their plane,
in premultiplied sRGB; and `sheet`, that plane with the size of the mesh in it.
"""

import math
from typing import Any

from facette.materials import brdf, display
from facette.materials.lighting import Lights
from facette.materials.precision import from_eye
from facette.materials.surfaces import Point, base_color, emission, matt_light, shading_normal
from facette.shader import (
    Vec3,
    Vec4,
    clamp,
    cos,
    dot,
    fract,
    fwidth,
    max_,
    mix,
    normalize,
    texture_lod,
    vec2,
    vec3,
    vec4,
    where,
)

# The heading of each wave in radians, its crests per wavelength, and its cycles per period. Whole
# cycles make the motion loop, and rise as the root of the crests, as on deep water.
_WAVES = ((0.3, 1.0, 1), (2.0, 1.37, 1), (4.1, 2.1, 1), (5.4, 3.3, 2), (1.2, 4.7, 2), (3.1, 7.9, 3))
_GLINT_SHININESS = 300.0


def mirror(point: Point, material: Any, lights: Lights) -> Vec4:
    base, normal = base_color(point), shading_normal(point, material)
    seen = base.rgb * _reflected(point, normal, point.site.u.sheet.size / 8, lights)
    color = mix(matt_light(base.rgb, normal, lights), seen, material.reflectance)
    return vec4(color + emission(point, material), base.a)


def water(point: Point, material: Any, lights: Lights) -> Vec4:
    base, sheet = base_color(point), point.site.u.sheet
    wavelength = where(material.wavelength > 0, material.wavelength, sheet.size / 12)
    slope = _slope(point, wavelength, point.site.u.time * material.frequency) * material.ripple
    normal = normalize(shading_normal(point, material) - slope)

    def glint(to_light: Vec3) -> Vec3:
        n_dot_h = max_(dot(normal, normalize(to_light + point.to_eye)), 0)
        return vec3(brdf.blinn_highlight(n_dot_h, _GLINT_SHININESS))

    # The reflection is a layer over the water's own colour, as opaque as Fresnel says.
    share = brdf.schlick_fresnel(material.reflectance, clamp(dot(normal, point.to_eye), 0, 1))
    # Real water is blue from the sky. A page is white, so the reflection takes on a little colour.
    hue = (base.rgb + 1e-3) / (max_(max_(base.r, base.g), base.b) + 1e-3)
    seen = _reflected(point, normal, 2 * wavelength, lights) * mix(hue, 1, 0.3 + 0.7 * share)
    seen += lights.direct(normal, glint)
    body = matt_light(base.rgb, normal, lights) + emission(point, material)
    alpha = mix(material.opacity, 1, share)
    # The alpha of a texture or of the mesh's colours fades the reflection as well.
    presence = where(material.opacity > 0, base.a / material.opacity, 1)
    return vec4(mix(body * material.opacity, seen, share) / max_(alpha, 1e-6), alpha * presence)


def _slope(point: Point, wavelength: Any, cycles: Any) -> Vec3:
    """The gradient of a sum of sines (Finch 2004, "Effective Water Simulation")."""
    sheet, view = point.site.u.sheet, point.site.u.view
    offset = point.site.position - from_eye(sheet.point_coarse, sheet.point_fine, view)
    place = sheet.axes @ offset / wavelength
    pixel = fwidth(place)
    slope = vec2(0)
    for heading, crests, speed in _WAVES:
        along = vec2(math.cos(heading), math.sin(heading))
        phase = dot(along, place) * crests - fract(cycles) * speed + heading
        # A wave fades out before it becomes too fine for the pixels.
        shown = clamp(1.5 - 4 * crests * dot(abs(along), pixel), 0, 1)
        slope += along * (cos(2 * math.pi * phase) * shown * 0.5 / crests**0.4)
    return slope @ sheet.axes


def _reflected(point: Point, normal: Vec3, reach: Any, lights: Lights) -> Vec3:
    """What the surface reflects, taking the scene to be `reach` away where it is not flat."""
    u = point.site.u
    tilt = normal - u.sheet.normal * dot(normal, u.sheet.normal)
    here = u.view.clip_from_world @ vec4(point.site.position, 1)
    there = here + u.view.clip_from_world @ vec4(tilt * reach, 0)
    # Only the step is projected. On a huge face, some GPUs interpolate positions a pixel off.
    step = there.xy / max_(there.w, 1e-30) - here.xy / max_(here.w, 1e-30)
    seen = texture_lod(u.reflection, point.site.coord.xy / u.view.size + step * 0.5, 0)
    sky = display.encode_srgb(vec3(lights.specular(normal, point.to_eye, 0.4)))
    return display.decode_srgb(seen.rgb + (1 - seen.a) * sky)

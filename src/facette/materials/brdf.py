"""The terms of the reflectance models.

`n` is the normal, `v` points to the viewer, `l` to the light and `h` halfway between those two.
`alpha` is the square of the roughness that users give.
"""

import math

from facette.shader import Float, Vec2, Vec3, exp2, min_, pow_, sqrt, vec2

# ((1.5 - 1) / (1.5 + 1)) ** 2, for glTF's index of refraction of 1.5
DIELECTRIC_REFLECTANCE = 0.04


def lambert(albedo: Vec3) -> Vec3:
    """Lambert 1760, "Photometria"."""
    return albedo * (1 / math.pi)


def blinn_highlight(n_dot_h: Float, shininess: Float) -> Float:
    """Blinn 1977, "Models of Light Reflection for Computer Synthesized Pictures"."""
    return pow_(n_dot_h, shininess)


def ggx_distribution(n_dot_h: Float, alpha: Float) -> Float:
    """Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces"."""
    k = alpha / (1 - n_dot_h * n_dot_h + (n_dot_h * alpha) ** 2)
    return k * k * (1 / math.pi)


def smith_visibility(n_dot_v: Float, n_dot_l: Float, alpha: Float) -> Float:
    """Heitz 2014, "Understanding the Masking-Shadowing Function in Microfacet-Based BRDFs"."""
    masking = n_dot_l * sqrt(n_dot_v * n_dot_v * (1 - alpha * alpha) + alpha * alpha)
    shadowing = n_dot_v * sqrt(n_dot_l * n_dot_l * (1 - alpha * alpha) + alpha * alpha)
    return 0.5 / (masking + shadowing + 1e-7)


def schlick_fresnel(head_on: Vec3 | float, v_dot_h: Float) -> Vec3:
    """Schlick 1994, "An Inexpensive BRDF Model for Physically-Based Rendering"."""
    return head_on + (1 - head_on) * (1 - v_dot_h) ** 5


def split_sum(n_dot_v: Float, roughness: Float) -> Vec2:
    """The scale and bias that turn head-on reflectance into the share of even light reflected.

    Karis 2014, "Physically Based Shading on Mobile".
    """
    smoothness = 1 - roughness
    grazing = min_(smoothness * smoothness, exp2(-9.28 * n_dot_v)) * smoothness
    shift = 1.04 * (grazing + 0.0425 - 0.0275 * roughness)
    return vec2(1.04 - 0.572 * roughness - shift, shift + 0.022 * roughness - 0.04)


def specular_albedo(head_on: Vec3 | float, scale_and_bias: Vec2) -> Vec3:
    """The share of even light reflected, with what bounces between microfacets put back.

    Turquin 2019, "Practical Multiple Scattering Compensation for Microfacet Models".
    """
    scale, bias = scale_and_bias
    return (head_on * scale + bias) * (1 + head_on * (1 / (scale + bias) - 1))

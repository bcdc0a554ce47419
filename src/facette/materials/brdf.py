"""The terms of the reflectance models.

`n` is the normal, `v` points to the viewer, `l` to the light and `h` halfway between those two.
`alpha` is the square of the roughness that users give.
"""

import math

from facette.shader import Float, Vec3, clamp, min_, pow_, sqrt

# ((1.5 - 1) / (1.5 + 1)) ** 2, for glTF's index of refraction of 1.5
DIELECTRIC_REFLECTANCE = 0.04


def lambert(albedo: Vec3) -> Vec3:
    """Lambert 1760, "Photometria"."""
    return albedo * (1 / math.pi)


def blinn_highlight(n_dot_h: Float, shininess: Float | float) -> Float:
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


def lobe_fresnel(n_dot_v: Float, roughness: Float) -> Float:
    """Schlick's weight averaged over the specular lobe, for light from all around.

    It is the bias of the split sum in Karis 2014, "Physically Based Shading on Mobile", with
    Schlick's power for the exponential. Dividing by scale + bias puts back the light that bounces
    between microfacets, so none is lost.
    """
    smoothness = 1 - roughness
    grazing = min_(smoothness * smoothness, (1 - n_dot_v) ** 5) * smoothness
    bias = 1.04 * grazing + 0.0042 - 0.0066 * roughness
    return clamp(bias / (1 - 0.55 * roughness), 0, 1)

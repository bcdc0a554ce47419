"""From linear light to the values of a picture."""

from collections.abc import Mapping
from typing import Any

from facette.shader import Vec3, Vec4, clamp, max_, min_, pow_, sqrt, vec3, vec4, where
from facette.shader.tracer import Mistake
from facette.shader.values import as_value

# Khronos 2024, "PBR Neutral Tone Mapper Specification"
_KNEE = 0.8 - 0.04
_DESATURATION = 0.15

# 1.055 * t ** (4 / 2.4) - 0.055 in powers of t, within 0.01 / 255 on the curved part of sRGB.
# In float32 it must not fall short of 1, or white would round to less than its alpha.
_SRGB_CURVE = (-0.0648009, 0.19781451, 1.11754433, -0.32903013, 0.07847235)


def pbr_neutral(color: Vec3) -> Vec3:
    """Khronos PBR Neutral: under even white light, a material shows its base colour."""
    return compress_highlights(remove_sheen(color))


def remove_sheen(color: Vec3) -> Vec3:
    """Take off the 4% of white that a dielectric reflects, easing to nothing near black."""
    lowest = min_(min_(color.r, color.g), min_(color.b, 0.08))
    return color - (lowest - 6.25 * lowest * lowest)


def compress_highlights(color: Vec3) -> Vec3:
    """Bend what is brighter than the knee towards white, keeping its hue."""
    peak = max_(max_(color.r, color.g), color.b)
    if peak <= _KNEE:
        return color
    new_peak = 1 - (1 - _KNEE) ** 2 / (peak + (1 - 2 * _KNEE))
    kept = 1 / (_DESATURATION * (peak - new_peak) + 1)
    return color * (kept * new_peak / peak) + (1 - kept) * new_peak


def encode_srgb(color: Vec3) -> Vec3:
    """IEC 61966-2-1. Two square roots and a quartic cost a third of a power."""
    color = clamp(color, 0, 1)
    t = sqrt(sqrt(color))
    a, b, c, d, e = _SRGB_CURVE
    return where(color <= 0.0031308, 12.92 * color, a + t * (b + t * (c + t * (d + t * e))))


def decode_srgb(color: Vec3) -> Vec3:
    return where(color <= 0.04045, color / 12.92, pow_((color + 0.055) / 1.055, 2.4))


def as_rgba(result: Any) -> Vec4:
    """What a user's shader returns as its colour."""
    color = None if result is None or isinstance(result, Mapping) else as_value(result)
    if color is None or color.type.shape not in ((), (3,), (4,)):
        found = type(result).__name__ if color is None else color.type
        raise Mistake(f"the shader must return a grey level, a vec3 or a vec4, not {found}")
    return vec4(color) if color.type.size == 4 else vec4(vec3(color), 1)

"""Lines across a cap."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from facette.materials.precision import round_centre
from facette.scene.plane import Hatching
from facette.scene.solids import Solids
from facette.shader import (
    Float,
    Vec2,
    Vec3,
    Vec4,
    cross,
    dot,
    floor,
    fract,
    fwidth,
    max_,
    min_,
    normalize,
    vec2,
    vec3,
    where,
)

_LINES_ALONG_THE_DIAGONAL = 80


def origin_and_diagonal(solids: Sequence[Solids]) -> tuple[np.ndarray, float]:
    """Where the patterns on their caps start, and the size of a box around them all."""
    boxes = np.concatenate([one.boxes for one in solids])
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    return round_centre(low, high), math.dist(low, high)


def hatching_uniforms(hatching: Hatching, diagonal: float) -> dict[str, Any]:
    angle, (*rgb, alpha) = math.radians(hatching.angle), hatching.color
    spacing = hatching.spacing or diagonal / _LINES_ALONG_THE_DIAGONAL or 1.0
    return {
        "across": np.array([-math.sin(angle), math.cos(angle)]) / spacing,
        "width": hatching.width,
        "color": np.array([*rgb, 1.0]) * alpha,
    }


def plane_axes(normal: Vec3, up: Vec3) -> tuple[Vec3, Vec3]:
    """Right and up within a plane, for one who looks at the cut."""
    right = cross(normal, up)
    right = normalize(
        where(dot(right, right) > 1e-6, right, cross(normal, vec3(up.y - up.z, -up.x, up.x)))
    )
    return right, cross(right, normal)


def hatched(under: Vec4, place: Vec2, lean: Float, hatching: Any) -> Vec4:
    """The lines over a premultiplied colour, box-filtered so that fine ones fade to their mean."""

    def ink_before(phase: Float) -> Float:
        return floor(phase) * hatching.width + min_(fract(phase), hatching.width)

    phase = dot(place * vec2(lean, 1), hatching.across)
    pixel, start = max_(fwidth(phase), 1e-4), fract(phase)
    ink = hatching.color * (ink_before(start + pixel / 2) - ink_before(start - pixel / 2)) / pixel
    return ink + under * (1 - ink.a)

"""The built-in environment: three round softboxes in a grey dome with a horizon.

It is a formula and not a picture, so it needs no prefiltering and no texture look-up. It is
colourless, so that one number serves all three channels.
"""

from typing import Any, NamedTuple

import numpy as np

from facette.geometry.transforms import normalized
from facette.shader import Float, Value, Vec3, dot, max_, vec3, where

# Where the key, fill and top lights are, and then the zenith. X is right, Y up and Z the front.
# No face of a box in the three-quarter view mirrors one of them, which would wash out its colour.
_AXES = normalized(np.array([[-0.62, 0.42, 0.66], [0.85, 0.1, 0.5], [0.3, 0.95, 0], [0, 1, 0]]))

# What each softbox adds to a white matt surface that faces it. With the dome, a surface that faces
# the front receives about 0.9, and so shows nearly its own colour.
_STRENGTHS = (0.62, 0.11, 0.14)

# The dome is brightest just above the horizon and darkest just below, as chrome is painted.
_DOME, _HORIZON_STEP, _FADE = 0.38, 0.17, 0.07

# The dome is brighter on the key light's side, so that the flat faces of a metal part differ.
_SPILL = 0.16

_SOFTBOX_SIZE = 0.18  # 1 - cos(35 degrees), where its light ends


class Placed(NamedTuple):
    axes: Value
    intensity: Float
    strengths: Vec3
    """Of the softboxes, as far as they are not in shadow."""


def uniforms(studio_from_world: np.ndarray | None, intensity: float) -> dict[str, Any]:
    """With no rotation of its own, the studio follows the camera."""
    follows_camera = studio_from_world is None
    axes = _AXES if studio_from_world is None else _AXES @ studio_from_world
    return {"axes": axes, "follows_camera": follows_camera, "intensity": intensity}


def placed(studio: Any, view: Any, key: Float | float) -> Placed:
    """The studio along the world's axes, with a share of its key light."""
    axes = where(studio.follows_camera, studio.axes @ view.view_from_world, studio.axes)
    return Placed(axes, studio.intensity, vec3(key, 1, 1) * _STRENGTHS)


def diffuse_light(studio: Any, normal: Vec3) -> Float:
    """What a white matt surface sends back."""
    cosines = studio.axes @ normal
    dome = _DOME + (_HORIZON_STEP - _FADE) * cosines.w + 2 / 3 * _SPILL * cosines.x
    return (dome + dot(max_(cosines.xyz, 0), studio.strengths)) * studio.intensity


def specular_light(studio: Any, direction: Vec3, roughness: Float | float) -> Float:
    """The light from around a direction. At roughness 1 it is close to `diffuse_light`."""
    cosines = studio.axes @ direction
    alpha = roughness * roughness
    horizon = cosines.w / (abs(cosines.w) * (1 - alpha) + 0.02 + alpha)
    dome = _DOME + _HORIZON_STEP * horizon - _FADE * cosines.w + _SPILL * cosines.x

    # A spot that falls off as a fourth power of the cosine covers 2/5 pi / sharpness steradians.
    sharpness = 1 / (_SOFTBOX_SIZE + 2.3 * alpha)
    spots = max_(1 + (cosines.xyz - 1) * sharpness, 0)
    return (dome + dot(spots**4, studio.strengths) * (2.5 * sharpness)) * studio.intensity

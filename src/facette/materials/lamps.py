"""Directional, point and spot lights, as in glTF's KHR_lights_punctual.

All three are one formula over three rows of four numbers:

    place   x      y      z      1, or 0 where (x, y, z) is the direction to the light
    power   red    green  blue   1 / range ** 2
    cone    the axis times the cone's scale      the cone's offset
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from facette.materials.precision import from_eye, split
from facette.scene.light import DirectionalLight, PointLight, SpotLight
from facette.shader import Float, Int, Vec3, Vec4, clamp, dot, inversesqrt, max_, where

Lamp = DirectionalLight | PointLight | SpotLight


class Lamps:
    """The lamps of a scene as arrays."""

    def __init__(self, lamps: Sequence[Lamp]) -> None:
        self._count = len(lamps)
        # An array's length is part of a compiled program, so only a few lengths are used.
        room = 8
        while room < len(lamps):
            room *= 8
        self._place, self._power, self._cone = np.zeros((3, room, 4))
        for row, lamp in enumerate(lamps):
            self._power[row, :3] = np.multiply(lamp.color.linear[:3], lamp.intensity)
            self._cone[row] = _cone(lamp) if isinstance(lamp, SpotLight) else (0, 0, 0, 1)
            if isinstance(lamp, DirectionalLight):
                self._place[row, :3] = np.negative(lamp.direction)
            else:
                self._place[row] = (*lamp.position, 1)
                self._power[row, 3] = max(lamp.range, 1e-15) ** -2 if lamp.range else 0

    def uniforms(self) -> dict[str, Any]:
        place, fine = split(self._place)
        rows = {"place": place, "place_fine": fine, "power": self._power, "cone": self._cone}
        return {"count": self._count, **rows}


def _cone(spot: SpotLight) -> np.ndarray:
    inner, outer = (math.cos(math.radians(a)) for a in (spot.inner_angle, spot.outer_angle))
    return np.append(spot.direction, -outer) / max(inner - outer, 1e-4)


def arriving(lamps: Any, index: Int | int, view: Any, position: Vec3) -> tuple[Vec3, Vec3]:
    """The direction to a lamp, and its illuminance on a surface that faces it."""
    place, power = lamps.place[index], lamps.power[index]
    source = where(place.w > 0, from_eye(place.xyz, lamps.place_fine[index].xyz, view), place.xyz)
    offset = source - position * place.w
    distance_squared = max_(dot(offset, offset), 1e-30)
    to_light = offset * inversesqrt(distance_squared)
    falloff = distance_falloff(distance_squared, power.w) * cone_falloff(
        lamps.cone[index], to_light
    )
    return to_light, power.rgb * falloff


def distance_falloff(distance_squared: Float, inverse_range_squared: Float) -> Float:
    """The inverse square law, brought smoothly to zero at the lamp's range."""
    return max_(1 - (distance_squared * inverse_range_squared) ** 2, 0) / distance_squared


def cone_falloff(cone: Vec4, to_light: Vec3) -> Float:
    return clamp(cone.w - dot(cone.xyz, to_light), 0, 1) ** 2

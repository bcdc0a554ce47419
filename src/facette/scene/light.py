"""Lights, with the parameters and units of glTF's KHR_lights_punctual."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from facette.errors import Error
from facette.geometry.transforms import transform_points
from facette.scene import checks
from facette.scene.checks import Editable, Field, non_negative, number, optional
from facette.scene.color import Color, as_color
from facette.scene.effects import flag
from facette.scene.texture import as_pixels


@dataclass(eq=False, kw_only=True)
class Light(Editable):
    """What all lights share. Positions and directions are in the space of the light's node."""

    color: Field[Color] = Field(as_color, Color(1.0, 1.0, 1.0))
    intensity: Field[float] = Field(non_negative, 1.0)
    name: Field[str] = Field(checks.instance_of(str), "")

    def transformed(self, world_from_node: np.ndarray) -> Self:
        """A copy that is placed and aimed in the world. Scale does not change its strength."""
        light = copy.copy(self)
        if isinstance(light, PointLight | SpotLight):
            light.position = transform_points(world_from_node, light.position)
        if isinstance(light, DirectionalLight | SpotLight):
            aim = world_from_node[:3, :3] @ light.direction
            if aim.any():
                light.direction = aim
        return light


@dataclass(eq=False)
class AmbientLight(Light):
    """Even light from all around. At intensity 1 a matt surface shows its own colour."""


@dataclass(eq=False)
class DirectionalLight(Light):
    """Parallel light that travels along `direction`. The intensity is in lux."""

    direction: Field[np.ndarray] = Field(checks.direction, (0, 0, -1))
    _: KW_ONLY
    cast_shadows: Field[bool] = Field(flag, True)
    """Whether it has shadows in a scene that asks for them."""


@dataclass(eq=False)
class PointLight(Light):
    """Light from a point, fading to nothing at `range` if given. The intensity is in candela."""

    position: Field[np.ndarray] = Field(checks.point, (0, 0, 0))
    range: Field[float | None] = Field(optional(checks.positive), None)


@dataclass(eq=False)
class SpotLight(Light):
    """A point light that fades from `inner_angle` to `outer_angle`, in degrees off its axis."""

    position: Field[np.ndarray] = Field(checks.point, (0, 0, 0))
    direction: Field[np.ndarray] = Field(checks.direction, (0, 0, -1))
    inner_angle: Field[float] = Field(number(0, 90), 0.0)
    outer_angle: Field[float] = Field(number(0, 90), 45.0)
    range: Field[float | None] = Field(optional(checks.positive), None)
    _: KW_ONLY
    cast_shadows: Field[bool] = Field(flag, True)

    def __post_init__(self) -> None:
        if self.inner_angle > self.outer_angle:
            raise Error(
                f"inner_angle ({self.inner_angle:g}) must not exceed "
                f"outer_angle ({self.outer_angle:g})"
            )


@dataclass(eq=False)
class Environment(Editable):
    """Light from a panorama around the scene.

    Args:
        pixels: an equirectangular picture with the scene's up at the top, as sRGB integers or as
            floats in linear light. None is the built-in studio.
        rotation: degrees about the scene's up axis.
    """

    pixels: Field[np.ndarray | None] = Field(optional(as_pixels), None)
    intensity: Field[float] = Field(non_negative, 1.0)
    rotation: Field[float] = Field(checks.real, 0.0)

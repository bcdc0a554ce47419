"""Cameras and punctual lights."""

import math
from typing import Any

from facette.errors import Error
from facette.formats.gltf.record import Record
from facette.scene.camera import Camera
from facette.scene.color import Color
from facette.scene.light import DirectionalLight, Light, PointLight, SpotLight

_LIGHTS = {"directional": DirectionalLight, "point": PointLight, "spot": SpotLight}


def read_camera(camera: Record, node_name: str) -> Camera | None:
    """The camera, or None after a warning if it could take no picture.

    Its aspect ratio is left to the size of the picture, which keeps the vertical extent.
    """
    kind = camera.choice("type", {kind: kind for kind in ("perspective", "orthographic")})
    lens = camera.record(kind)
    settings: dict[str, Any] = {
        "near": lens.number("znear", 0),
        "far": lens.number("zfar", 0) or None,
        "name": camera.name or node_name,
    }
    if kind == "perspective":
        settings |= {"fov": math.degrees(lens.number("yfov")), "near": settings["near"] or None}
    else:
        settings["height"] = 2 * abs(lens.number("ymag"))
    try:
        return Camera(**settings)
    except Error as error:
        camera.source.warn(f"{camera.path} is left out: {error}")
        return None


def read_light(light: Record) -> Light:
    kind = light.choice("type", _LIGHTS)
    color = light.numbers("color", (1, 1, 1))
    excess = max(color.max(), 1)
    settings: dict[str, Any] = {
        "color": Color.from_linear(color / excess),
        "intensity": max(light.number("intensity", 1), 0) * excess,
        "name": light.name,
    }
    if kind is not DirectionalLight and light.number("range", 0) > 0:
        settings["range"] = light.number("range")
    if kind is SpotLight:
        cone = light.record("spot")
        outer = min(abs(math.degrees(cone.number("outerConeAngle", math.pi / 4))), 90)
        inner = min(abs(math.degrees(cone.number("innerConeAngle", 0))), outer)
        settings |= {"inner_angle": inner, "outer_angle": outer}
    return kind(**settings)

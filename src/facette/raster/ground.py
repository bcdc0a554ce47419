"""A plane that is black, and as opaque as the share of light that the scene keeps from it."""

import math
from functools import cache, partial
from typing import Any

import numpy as np

from facette import gl
from facette.materials.lighting import LightingKind, Lights
from facette.materials.precision import from_eye, split
from facette.materials.shade import UNSHADED, Shade
from facette.raster.passes import Draw, Rendered
from facette.scene.camera import upright_axes
from facette.scene.effects import Ground
from facette.scene.scene import Scene
from facette.shader import Float, Vec4, clamp, dot, length, smoothstep, vec3, vec4

# Shadows fade out at this many times the distance from the ground to the scene's farthest corner.
_REACH = 5.0
_LUMINANCE = (0.2126, 0.7152, 0.0722)
_SQUARE = np.float32([(-1, -1), (1, -1), (-1, 1), (1, 1)])


class GroundPlane:
    """A square of ground, centred under a box."""

    def __init__(self, ground: Ground, scene: Scene, box: np.ndarray) -> None:
        right, up, front = upright_axes(scene.up)
        height = scene.objects.lowest(up) if ground.height is None else ground.height
        middle = box.mean(axis=0)
        centre = middle + (height - middle @ up) * up
        reach = _REACH * (math.dist(*box) / 2 + math.dist(middle, centre))
        sides = reach * np.stack([right, -front], axis=1)
        self.corners = centre + _SQUARE @ sides.T

        coarse, fine = split(centre)
        *rgb, alpha = ground.color
        self._uniforms = gl.UniformBlock(
            {
                "centre_coarse": coarse,
                "centre_fine": fine,
                "sides": sides,
                "up": up,
                "color": np.multiply((*rgb, 1), alpha * ground.opacity),
                "softness": ground.softness,
            }
        )

    def depth_draw(self) -> Draw:
        """For the pass from which occlusion is found."""
        return self._draw(_depth_program(), {}, _SOLID)

    def draw(self, lighting: LightingKind) -> Draw:
        maps = range(lighting.shade.maps)
        heights = {f"heights{number}": Rendered(f"shadow{number}", "depth") for number in maps}
        return self._draw(_program(lighting), heights, _BLENDED)

    def _draw(self, program: gl.Program, uniforms: dict[str, Any], state: gl.State) -> Draw:
        uniforms = {"ground": self._uniforms, **uniforms}
        return Draw(
            program, {"corner": gl.Buffer(_SQUARE)}, None, "triangle_strip", uniforms, 1, state
        )


_SOLID = gl.State(depth_test="gequal", clip_depth="zero_to_one", cull="back")
_BLENDED = gl.State(
    depth_test="greater",
    depth_write=False,
    clip_depth="zero_to_one",
    cull="back",
    blend=("one", "one_minus_src_alpha"),
)


@cache
def _depth_program() -> gl.Program:
    return gl.Program(_vertex, lambda f, u: {"depth": dot(f.position, u.view.forward)})


@cache
def _program(lighting: LightingKind) -> gl.Program:
    return gl.Program(_vertex, partial(_fragment, lighting))


def _vertex(v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    centre = from_eye(u.ground.centre_coarse, u.ground.centre_fine, u.view)
    position = centre + u.ground.sides @ v.corner
    return u.view.clip_from_world @ vec4(position, 1), {"position": position, "corner": v.corner}


def _fragment(lighting: LightingKind, f: Any, u: Any) -> dict[str, Vec4]:
    def brightness(shade: Shade) -> Float:
        lights = Lights(lighting, u, f.position, shade=shade)
        direct = lights.direct(u.ground.up, lambda to_light: vec3(1 / math.pi))
        return dot(lights.diffuse(u.ground.up) + direct, _LUMINANCE) + 1e-20

    shade = Shade.at(lighting.shade, u, f.position, None, u.ground.softness)
    lost = clamp(1 - brightness(shade) / brightness(UNSHADED), 0, 1)
    return {"color": u.ground.color * (lost * (1 - smoothstep(0.7, 1, length(f.corner))))}

"""A plane that is black, and as opaque as the share of light that the scene keeps from it.

Its shadows are soft and take many look-ups, so they are worked out in smaller pictures first:

    underside   the scene's depths as seen from below
    contact     how near that comes to the ground, blurred across in one pass and along in the next
    ground      all the light that is lost, as the camera sees it at half size
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from facette import gl
from facette.materials.lighting import Lighting, LightingKind, Lights
from facette.materials.precision import from_eye, split
from facette.materials.shade import UNSHADED, Shade
from facette.materials.shadows import Caster
from facette.raster.covering import whole_view
from facette.raster.passes import Draw, Pass, Rendered, Target
from facette.raster.shadows import map_pass, parallel_view
from facette.scene.camera import upright_axes
from facette.scene.effects import Ground
from facette.scene.scene import Scene
from facette.shader import (
    Float,
    Vec2,
    Vec3,
    Vec4,
    clamp,
    dot,
    float_,
    length,
    min_,
    smoothstep,
    texture_lod,
    vec2,
    vec3,
    vec4,
    where,
)

# Shadows fade out at this many times the distance from the ground to the scene's farthest corner.
_REACH = 5.0
# Of the scene's diagonal: how far from the ground, and along it, a surface still darkens it.
_CONTACT_REACH = 0.14
_CONTACT_TAPS, _CONTACT_SIZE = 16, 160
# Of the picture's shorter side: over this much, the studio's shadows fade out before the border.
_KEY_BORDER, _CONTACT_BORDER = 0.25, 0.05
# Of the scene's diagonal: the ground lies this much lower, under faces that lie in its plane.
_SINK = 2e-4
# Of the scene's diagonal. No shadow shows on a ground that is farther away, and its size would use
# up the precision of an orthographic camera's depth.
_FARTHEST = 300
_LUMINANCE = (0.2126, 0.7152, 0.0722)
_SQUARE = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)], np.float32)
_SHARE = {"share": Target(gl.Output("r8"), (0.0,))}

_FLAT = gl.State(clip_depth="zero_to_one", cull="back")
_SOLID = gl.State(depth_test="gequal", clip_depth="zero_to_one", cull="back")
_BLENDED = gl.State(
    depth_test="greater",
    depth_write=False,
    polygon_offset=(-0.1, -4),
    clip_depth="zero_to_one",
    cull="back",
    blend=("one", "one_minus_src_alpha"),
)


class GroundPlane:
    """A square of ground, centred under a box."""

    def __init__(self, ground: Ground, scene: Scene, box: np.ndarray) -> None:
        right, up, front = upright_axes(scene.up)
        height = scene.objects.lowest(up) if ground.height is None else ground.height
        middle, diagonal = box.mean(axis=0), math.dist(*box)
        centre = middle + (height - _SINK * diagonal - middle @ up) * up
        reach = _REACH * (diagonal / 2 + math.dist(middle, centre))
        sides = reach * np.stack([right, -front], axis=1)
        self.is_near = math.dist(middle, centre) <= _FARTHEST * diagonal
        self.corners = centre + _SQUARE @ sides.T

        contact_reach = _CONTACT_REACH * diagonal or 1.0
        self._from_below = parallel_view(-up, box + np.array([[-1], [1]]) * contact_reach)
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
                "contact_reach": contact_reach,
            }
        )

    def passes(
        self, casting: Sequence[Draw], lighting: Lighting, shadows: dict[str, Any]
    ) -> list[Pass]:
        """Those that `draw` needs. `shadows` are the uniforms of the lights' maps."""
        underside = map_pass("underside", casting, self._from_below, _CONTACT_SIZE)
        shared = {"ground": self._uniforms, "below": underside.uniforms["caster"]}
        across = whole_view(_blur_across, {"underside": Rendered("underside", "depth")})
        along = whole_view(_blur_along, {"across": Rendered("contact across", "share", "linear")})

        maps = range(lighting.kind.shade.maps)
        own = {f"heights{number}": Rendered(f"shadow{number}", "depth") for number in maps}
        own["contact"] = Rendered("contact", "share", "linear")
        lost = self._draw(_lost_program(lighting.kind), own, _FLAT)
        return [
            underside,
            Pass("contact across", _SHARE, [across], shared, underside.size),
            Pass("contact", _SHARE, [along], shared, underside.size),
            Pass("ground", _SHARE, [lost], {"lights": lighting.uniforms, **shadows, **shared}, 0.5),
        ]

    def depth_draw(self) -> Draw:
        """For the pass from which occlusion is found."""
        return self._draw(_program(_depth), {}, _SOLID)

    def draw(self) -> Draw:
        return self._draw(
            _program(_color), {"lost": Rendered("ground", "share", "linear")}, _BLENDED
        )

    def _draw(self, program: gl.Program, uniforms: dict[str, Any], state: gl.State) -> Draw:
        uniforms = {"ground": self._uniforms, **uniforms}
        return Draw(
            program, {"corner": gl.Buffer(_SQUARE)}, None, "triangle_strip", uniforms, 1, state
        )


@cache
def _program(fragment: Any) -> gl.Program:
    return gl.Program(_vertex, fragment)


@cache
def _lost_program(lighting: LightingKind) -> gl.Program:
    return gl.Program(_vertex, partial(_lost, lighting))


def _centre(u: Any) -> Vec3:
    return from_eye(u.ground.centre_coarse, u.ground.centre_fine, u.view)


def _vertex(v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    position = _centre(u) + u.ground.sides @ v.corner
    return u.view.clip_from_world @ vec4(position, 1), {"position": position, "corner": v.corner}


def _depth(f: Any, u: Any) -> dict[str, Float]:
    return {"depth": dot(f.position, u.view.forward)}


def _color(f: Any, u: Any) -> dict[str, Vec4]:
    return {"color": u.ground.color * texture_lod(u.lost, f.coord.xy / u.view.size, 0).x}


def _blur_across(f: Any, u: Any) -> dict[str, Float]:
    below = Caster(u.below, u.view)
    level, reach = below.clip(_centre(u)).z, below.clip_step(u.ground.up * u.ground.contact_reach).z

    def nearness(place: Vec2) -> Float:
        depth = texture_lod(u.underside, place, 0).x
        return where(depth > 0, clamp(1 - (depth - level) / reach, 0, 1) ** 2, 0.0)

    return _blurred(nearness, (1, 0), f, u)


def _blur_along(f: Any, u: Any) -> dict[str, Float]:
    return _blurred(lambda place: texture_lod(u.across, place, 0).x, (0, 1), f, u)


def _blurred(
    value_at: Callable[[Vec2], Float], axis: tuple[int, int], f: Any, u: Any
) -> dict[str, Float]:
    below = Caster(u.below, u.view)
    step = vec2(*axis) * below.clip_step(below.axes[0] * u.ground.contact_reach).x / 2
    total = weights = float_(0)
    for index in range(1 - _CONTACT_TAPS, _CONTACT_TAPS):
        offset = float_(index) * (1 / _CONTACT_TAPS)
        weight = (1 - abs(offset)) ** 3
        total += weight * value_at(f.coord.xy * (1 / _CONTACT_SIZE) + step * offset)
        weights += weight
    return {"share": total / weights}


def _lost(lighting: LightingKind, f: Any, u: Any) -> dict[str, Float]:
    def brightness(shade: Shade) -> Float:
        lights = Lights(lighting, u, f.position, shade=shade)
        direct = lights.direct(u.ground.up, lambda to_light: vec3(1 / math.pi))
        return dot(lights.diffuse(u.ground.up) + direct, _LUMINANCE) + 1e-20

    place = Caster(u.below, u.view).clip(f.position).xy * 0.5 + 0.5
    kind = lighting.shade._replace(occlusion=False)
    shade = Shade.at(kind, u, f.position, None, u.ground.softness)
    key, contact = shade.key, texture_lod(u.contact, place, 0).x
    if kind.key:
        # A light that belongs to the camera should not leave a shadow that the frame cuts off.
        is_own = u.lights.environment.follows_camera
        key = 1 - (1 - key) * where(is_own, _inside_border(_KEY_BORDER, f, u), 1.0)
        contact *= where(is_own, _inside_border(_CONTACT_BORDER, f, u), 1.0)
    lost = 1 - brightness(Shade(shade.lamps, key, 1 - contact)) / brightness(UNSHADED)
    return {"share": clamp(lost, 0, 1) * (1 - smoothstep(0.7, 1, length(f.corner)))}


def _inside_border(width: float, f: Any, u: Any) -> Float:
    clip = u.view.clip_from_world @ vec4(f.position, 1)
    room = (1 - abs(clip.xy / clip.w)) * u.view.size / (2 * min_(*u.view.size))
    x, y = smoothstep(0, width, room)
    return x * y

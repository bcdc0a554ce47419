"""Shadow maps as shaders see them (Williams 1978, "Casting Curved Shadows on Curved Surfaces").

Map `n` is the block `u.caster<n>`, which says how its light looks at the scene, and the texture
`u.shadow<n>`. Its depth is reversed. All distances here are in texels, so no scale of the scene
needs a bias of its own.
"""

import cmath
import math
from collections.abc import Callable
from typing import Any

from facette.materials.precision import from_eye
from facette.shader import (
    Float,
    Vec2,
    Vec3,
    Vec4,
    all_,
    clamp,
    cross,
    dfdx,
    dfdy,
    dot,
    float_,
    floor,
    max_,
    min_,
    texture_lod,
    traced,
    vec2,
    vec3,
    vec4,
    where,
)

# A surface that is steeper than this to a light gets under an eighth of it.
_STEEPEST = 8.0


def _spiral(taps: int, radius: Callable[[float], float]) -> list[tuple[float, float]]:
    """Places in the unit disc (Vogel 1979, "A Better Way to Construct the Sunflower Head")."""
    turn = math.pi * (3 - math.sqrt(5))
    places = [cmath.rect(radius((index + 0.5) / taps), index * turn) for index in range(taps)]
    return [(place.real, place.imag) for place in places]


# The middle is searched most closely, since that is where sharp shadows come from.
_SEARCH = _spiral(24, lambda share: share**1.5)
# Taps thin out towards the rim, which leaves the penumbra with no visible end.
_PENUMBRA = _spiral(48, lambda share: math.sqrt(1 - math.sqrt(1 - share)))


class Caster:
    """A light's view of the scene: from a point if it has a `spread`, and else parallel."""

    def __init__(self, caster: Any, view: Any) -> None:
        self.resolution, self._near = caster.resolution, caster.near
        self._is_spot = caster.spread > 0
        self.axes = where(caster.follows_camera, caster.axes @ view.view_from_world, caster.axes)
        self._origin = from_eye(caster.origin_coarse, caster.origin_fine, view)

        # A parallel light's map just holds a box, and the filter's reach around that.
        x, y, z = [dot(abs(axis), caster.half_box) for axis in self.axes]
        self._half_depth = 1.01 * z + 0.01 * max_(x, y)
        self._half_width = where(self._is_spot, caster.spread, max_(x, y)) * (
            1 + 8 / self.resolution
        )

    def clip(self, position: Vec3) -> Vec4:
        return self.clip_step(position - self._origin) + where(
            self._is_spot, vec4(0, 0, self._near, 0), vec4(0, 0, 0.5, 1)
        )

    def clip_step(self, step: Vec3) -> Vec4:
        x, y, z = self.axes @ step
        zw = where(self._is_spot, vec2(0, -z), vec2(z * (0.5 / self._half_depth), 0))
        return vec4(vec2(x, y) * (1 / self._half_width), zw)

    def texel_width(self, clip: Vec4) -> Float:
        return clip.w * (2 * self._half_width / self.resolution)

    def texel_depth(self, depth: Float) -> Float:
        """The depth that is gained by coming a texel's width nearer to the light."""
        per_width = where(self._is_spot, depth, 0.5 / self._half_depth)
        return per_width * (2 * self._half_width / self.resolution)


class Receiver:
    """A point in a shadow map, with the plane of its surface.

    Each look-up compares with that plane's depth at its own place, so a wide filter needs no wide
    bias (Isidoro 2006, "Shadow Mapping: GPU-based Tips and Techniques").
    """

    def __init__(self, u: Any, number: int, position: Vec3, normal: Vec3 | None) -> None:
        caster = Caster(u[f"caster{number}"], u.view)
        self._u, self._number, self._size = u, number, caster.resolution
        clip = caster.clip(position)
        if normal is not None:
            # Facets that turn from the light would show in the shading of a smooth surface.
            grazing = (1 - abs(dot(normal, caster.axes[2, :]))) ** 4
            clip += caster.clip_step(normal) * (caster.texel_width(clip) * (0.25 + 3 * grazing))
        per_w = 1 / clip.w
        place = clip.xyz * per_w
        self._is_ahead, self._unit = clip.w > 0, caster.texel_depth(place.z)
        self._texel = (place.xy * 0.5 + 0.5) * self._size

        steps = [caster.clip_step(change(position)) * per_w for change in (dfdx, dfdy)]
        in_texels = vec3(vec2(self._size / 2), 1 / self._unit)
        facing = cross(*[(step.xyz - place * step.w) * in_texels for step in steps])
        slope = clamp(-facing.xy / where(facing.z == 0, 1e-30, facing.z), -_STEEPEST, _STEEPEST)
        self._slope = slope * self._unit
        # One look-up reads texels that are up to one away in each direction.
        self._depth = place.z + self._unit * (abs(slope.x) + abs(slope.y) + 0.5)

    @traced
    def lit(self) -> Float:
        """The share of the light that arrives, under a tent of 5 by 5 texels.

        Nine bilinear look-ups make the tent (Castaño 2013, "Shadow Mapping Summary").
        """
        share = float_(1)
        if self._is_within(3.0):
            inner = self._texel + 0.5 - floor(self._texel + 0.5)
            weights = [4 - 3 * inner, vec2(7), 1 + 3 * inner]
            offsets = [
                (3 - 2 * inner) / weights[0] - 2 - inner,
                (3 + inner) / 7 - inner,
                inner / weights[2] + 2 - inner,
            ]
            rows = list(zip(weights, offsets, strict=True))
            taps = [wx.x * wy.y * self._tap(vec2(x.x, y.y)) for wx, x in rows for wy, y in rows]
            share = sum(taps, float_(0)) * (1 / 144)
        return share

    @traced
    def softly_lit(self, softness: Float) -> Float:
        """As `lit`, for a light with an angular radius, whose shadows blur with distance.

        Fernando 2005, "Percentage-Closer Soft Shadows". It reads `u.heights<n>`, the plain depths.
        """
        share = float_(1)
        widest = softness * clamp((1 - self._depth) / self._unit, 0, self._size) + 2
        if self._is_within(widest):
            gaps, count = float_(0), float_(0)
            for index in range(len(_SEARCH)):
                place, depth = self._beside(widest * vec2(_SEARCH[index]))
                above = texture_lod(self._u[f"heights{self._number}"], place, 0).x
                weight = where(above > max_(depth, 0), 1.0, 0.0)
                gaps, count = gaps + weight * (above - depth), count + weight
            if count > 0:
                radius = min_(softness * gaps / (count * self._unit) + 2, widest)
                share = float_(0)
                for index in range(len(_PENUMBRA)):
                    share += self._tap(radius * vec2(_PENUMBRA[index])) * (1 / len(_PENUMBRA))
        return share

    def _is_within(self, margin: Float | float) -> Any:
        return self._is_ahead & all_(abs(self._texel - self._size / 2) < self._size / 2 + margin)

    def _beside(self, offset: Vec2) -> tuple[Vec2, Float]:
        return (self._texel + offset) * (1 / self._size), self._depth + dot(self._slope, offset)

    def _tap(self, offset: Vec2) -> Float:
        # What lies beyond all casters has a negative depth, and is lit where the map is empty.
        place, depth = self._beside(offset)
        return texture_lod(self._u[f"shadow{self._number}"], vec3(place, max_(depth, 0)), 0)

"""Ambient occlusion from the picture's own depths. `materials.shade` reads the result.

McGuire et al. 2012, "Scalable Ambient Obscurance".

Each pixel of a half-size picture looks at a spiral of places around it. The spiral's turn repeats
every 4 by 4 pixels, and two more passes average just so many, which leaves no noise.
"""

import math
from typing import Any

import numpy as np

from facette import gl
from facette.materials.shade import likeness
from facette.raster.covering import whole_view
from facette.raster.passes import Pass, Rendered, Target
from facette.scene.effects import AmbientOcclusion
from facette.shader import (
    Float,
    Vec2,
    Vec3,
    clamp,
    cos,
    cross,
    dot,
    float_,
    floor,
    inverse,
    inversesqrt,
    ivec2,
    length,
    mat3,
    max_,
    min_,
    normalize,
    pow_,
    sin,
    texel_fetch,
    texture_size,
    vec2,
    vec3,
    where,
)

DEPTH_PASS = "occluders"

_TAPS = 16
_TURNS = 7  # of the spiral. Having no factor in common with the taps spreads them evenly.
# Surfaces that rise by a smaller sine do not occlude, or the facets of smooth ones would show.
_LEAST_RISE = 0.12
_NO_DEPTH = 1e30
_TARGETS = {"share": Target(gl.Output("rg32f"), (1.0, _NO_DEPTH))}


def occlusion_passes(
    occlusion: AmbientOcclusion, box: np.ndarray
) -> tuple[list[Pass], dict[str, Any]]:
    """The passes that follow `DEPTH_PASS`, and the uniforms for the draws that they shade."""
    radius = occlusion.radius or math.dist(*box) / 8 or 1.0
    shared = {"occlusion": gl.UniformBlock({"radius": radius})}
    search = whole_view(_search, {"depths": Rendered(DEPTH_PASS, "depth")})
    passes = [Pass("occlusion", _TARGETS, [search], shared, 0.5)]
    # A window of 4 cannot be centred, so the second leans the other way.
    for number, power in enumerate((1.0, occlusion.strength)):
        own = {"rough": Rendered(passes[-1].name, "share"), "back": 1 + number, "power": power}
        passes.append(
            Pass(f"occlusion {number}", _TARGETS, [whole_view(_smooth, own)], shared, 0.5)
        )
    return passes, shared | {"unoccluded": Rendered(passes[-1].name, "share")}


class _Depths:
    """The points that the pixels of the whole picture show, in units of the radius."""

    def __init__(self, u: Any) -> None:
        self._u, self._rows = u, u.view.clip_from_world
        x, y, _, _ = self._rows
        self._world_from_seen = inverse(mat3(x.xyz, y.xyz, u.view.forward).T) / u.occlusion.radius

    def depth(self, pixel: Vec2) -> Float:
        inside = clamp(ivec2(pixel), 0, texture_size(self._u.depths) - 1)
        return min_(texel_fetch(self._u.depths, inside).x, _NO_DEPTH)

    def point(self, pixel: Vec2, depth: Float) -> Vec3:
        x, y, _, _ = self._rows
        clip = ((floor(pixel) + 0.5) * (2 / self._u.view.size) - 1) * self._w(depth)
        return self._world_from_seen @ vec3(clip - vec2(x.w, y.w), depth)

    def pixels_per_radius(self, depth: Float) -> Float:
        _, y, _, _ = self._rows
        return length(y.xyz) * self._u.view.size.y / 2 * self._u.occlusion.radius / self._w(depth)

    def tangent(self, pixel: Vec2, depth: Float, step: Vec2) -> Vec3:
        """Towards the next pixel, judged on the side that is more likely the same surface."""
        before, after = self.depth(pixel - step), self.depth(pixel + step)
        change = where(abs(after - depth) < abs(depth - before), after - depth, depth - before)
        change = clamp(change, -self._u.occlusion.radius, self._u.occlusion.radius)
        return self.point(pixel + step, depth + change) - self.point(pixel, depth)

    def _w(self, depth: Float) -> Float:
        _, _, _, w = self._rows
        return dot(w.xyz, self._u.view.forward) * depth + w.w


def _search(f: Any, u: Any) -> dict[str, Vec2]:
    depths, pixel = _Depths(u), min_(floor(f.coord.xy) * 2, u.view.size - 1) + 0.5
    depth, blocked = depths.depth(pixel), float_(0)
    if depth < _NO_DEPTH:
        here = depths.point(pixel, depth)
        normal = cross(*[depths.tangent(pixel, depth, step) for step in (vec2(1, 0), vec2(0, 1))])
        to_eye = u.view.eye.xyz - here * (u.occlusion.radius * u.view.eye.w)
        normal = normalize(normal) * where(dot(normal, to_eye) < 0, -1.0, 1.0)
        reach = min_(depths.pixels_per_radius(depth), u.view.size.y / 3)

        x, y = ivec2(f.coord.xy) & 3
        turn, start = float_(4 * y + x) / 16, (float_(4 * x + y) + 0.5) / 16
        across, up = cos(2 * math.pi * turn), sin(2 * math.pi * turn)
        for index in range(_TAPS):
            angle = float_(index) * (2 * math.pi * _TURNS / _TAPS)
            way = vec2(across, up) * cos(angle) + vec2(-up, across) * sin(angle)
            there = pixel + way * (1 + reach * (float_(index) + start) * (1 / _TAPS))
            offset = depths.point(there, depths.depth(there)) - here
            distance_squared = dot(offset, offset)
            if distance_squared < 4:
                rise = dot(offset, normal) * inversesqrt(distance_squared + 1e-6)
                blocked += max_(rise - _LEAST_RISE, 0) * (1 - distance_squared / 4)
    # At the foot of a wall, half of the taps rise at a sine of about 0.4, and half is hidden.
    return {"share": vec2(1 - blocked * (2.5 / _TAPS), depth)}


def _smooth(f: Any, u: Any) -> dict[str, Vec2]:
    texel, last = ivec2(f.coord.xy), texture_size(u.rough) - 1
    depth = texel_fetch(u.rough, texel).y
    total = weights = float_(1e-6)
    if depth < _NO_DEPTH:
        for index in range(16):
            beside = clamp(texel + ivec2(index & 3, index >> 2) - u.back, 0, last)
            share, there = texel_fetch(u.rough, beside).xy
            weight = likeness(depth, there, u.occlusion.radius)
            total, weights = total + weight * share, weights + weight
    return {"share": vec2(pow_(clamp(total / weights, 0.01, 1), u.power), depth)}

"""Draws that carry one surface over to another, pixel for pixel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from facette import gl
from facette.raster.covering import whole_view
from facette.raster.replay.draws import Bound, stand_in
from facette.raster.replay.steps import Draw, Surface
from facette.shader import Vec4, discard, ivec2, texel_fetch, vec4, where

# It is large enough to cover the picture when it is jittered.
_TRIANGLE = {"position": gl.Buffer(np.array([(-3, -3), (9, -3), (-3, 9)], np.float32))}
_PLAIN, _ADDING = gl.State(), gl.State(blend=("one", "one"))


def copied(source: Surface) -> Draw:
    return _draw(_weighted, _PLAIN, source=stand_in(source), weight=1.0)


def added(source: Surface, weight: float) -> Draw:
    return _draw(_weighted, _ADDING, source=stand_in(source), weight=weight)


def straightened(source: Surface) -> Draw:
    """Premultiplied colours, divided by their alpha."""
    return _draw(_straight, _PLAIN, source=stand_in(source))


def merged(layer: Surface, keys: Surface, state: gl.State) -> Draw:
    """A peeled layer, where it has a fragment."""
    return _draw(_layer, state, source=stand_in(layer), keys=stand_in(keys))


def _weighted(f: Any, u: Any) -> Vec4:
    return texel_fetch(u.source, ivec2(f.coord.xy)) * u.weight


def _straight(f: Any, u: Any) -> Vec4:
    color = texel_fetch(u.source, ivec2(f.coord.xy))
    return vec4(where(color.a > 0, color.rgb / color.a, 0), color.a)


def _layer(f: Any, u: Any) -> Vec4:
    if ~texel_fetch(u.keys, ivec2(f.coord.xy)).x == 0:
        discard()
    return texel_fetch(u.source, ivec2(f.coord.xy))


def _draw(fragment: Callable[[Any, Any], Vec4], state: gl.State, **uniforms: Any) -> Draw:
    draw = whole_view(fragment, {})._replace(attributes=_TRIANGLE, state=state)
    return Bound(draw, uniforms, state).step((("color", "float"),), state)

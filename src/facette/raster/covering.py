"""A draw that runs a fragment shader for every pixel of its pass."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from facette import gl
from facette.raster.passes import Draw
from facette.shader import vec4

COVERING_TRIANGLE = {"position": gl.Buffer(np.array([(-1, -1), (3, -1), (-1, 3)], np.float32))}

_STATE = gl.State()


def whole_view(fragment: Callable[[Any, Any], Any], uniforms: Mapping[str, Any]) -> Draw:
    return Draw(_program(fragment), COVERING_TRIANGLE, None, "triangles", uniforms, 1, _STATE)


@cache
def _program(fragment: Callable[[Any, Any], Any]) -> gl.Program:
    return gl.Program(lambda v, u: vec4(v.position, 0, 1), fragment)

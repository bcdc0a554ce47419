"""Clip planes: as uniforms, and as distances in a vertex shader.

All of a scene's planes are one array that is filled for each frame. A draw holds only the numbers
of those that cut it, so a plane moves without any pass changing.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from facette.gl import UniformBlock
from facette.scene.plane import MAX_CLIP_PLANES, Plane
from facette.shader import Float, Vec3, Vec4, dot, vec3

# Of the distance from the eye: several times what float32 gets wrong in a height.
_ROUNDING = 1e-6


def plane_uniforms(planes: Sequence[Plane], eye: np.ndarray) -> UniformBlock:
    """The `planes` block, for positions from which `eye` has been taken off."""
    # An array's length is part of a compiled program, so only a few lengths are used.
    room = 8
    while room < len(planes):
        room *= 4
    equations = np.zeros((room, 4))
    equations[: len(planes)] = [(*plane.normal, plane.distance(eye)) for plane in planes]
    return UniformBlock({"equations": equations})


@lru_cache(maxsize=256)
def cut_uniforms(numbers: tuple[int, ...]) -> UniformBlock:
    """The `cut` block of a draw that these planes cut."""
    padded = numbers + (0,) * (MAX_CLIP_PLANES - len(numbers))
    return UniformBlock({"planes": np.array(padded, np.int32)})


def cutting_plane(u: Any, index: int) -> Vec4:
    return u.planes.equations[u.cut.planes[index]]


def height_above(plane: Vec4, position: Vec3) -> Float:
    return dot(plane.xyz, position) + plane.w


def rounding_at(position: Vec3) -> Float:
    """Added to a height, it puts a face that lies in the plane on one side, and not in patches."""
    return dot(abs(position), vec3(_ROUNDING))

"""Where objects are, precisely enough for map coordinates and with no mention of the camera.

A position in the world is the sum of two float32, as in `materials.precision`. All that a shader
needs to know of an object is one mat4 per instance:

    | linear part of the transform, 3x3 | origin, coarse |
    | origin, fine                      | object id      |
"""

from typing import Any, NamedTuple

import numpy as np

from facette.materials.precision import from_eye, split
from facette.shader import Float, Mat3, Mat4, Vec3, cross, dot, mat3, normalize, vec3, where


def pack(world_from_model: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The placements of all objects, whose vertices are stored relative to `centres`."""
    linear = world_from_model[:, :3, :3]
    placements = np.empty((len(linear), 4, 4), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        origins = world_from_model[:, :3, 3] + (linear @ centres[..., None])[..., 0]
        placements[:, :3, :3] = linear
        placements[:, :3, 3], placements[:, 3, :3] = split(origins)
    placements[:, 3, 3] = np.arange(len(linear))  # exact, since a scene has under 2 ** 24 objects
    return placements


class Transform(NamedTuple):
    """An affine transform inside a vertex shader."""

    linear: Mat3
    offset: Vec3

    @classmethod
    def to_camera(cls, placement: Mat4, view: Any) -> "Transform":
        """From the stored vertices to the world's axes with the eye at the origin."""
        return cls(placement[:3, :3], from_eye(placement[:3, 3], placement[3, :3], view))

    def after(self, first: "Transform") -> "Transform":
        return Transform(self.linear @ first.linear, self.point(first.offset))

    def point(self, position: Vec3) -> Vec3:
        return self.linear @ position + self.offset

    def normal(self, normal: Vec3) -> Vec3:
        """By the cofactors, which unlike the inverse exist for an object that is scaled flat."""
        x, y, z = self._axes()
        cofactors = mat3(cross(y, z), cross(z, x), cross(x, y))
        return normalize(cofactors @ normal) * self.handedness()

    def handedness(self) -> Float:
        x, y, z = self._axes()
        return where(dot(x, cross(y, z)) < 0, -1.0, 1.0)

    def _axes(self) -> Mat3:
        """The columns at about unit size, so that their products fit float32 at any scale."""
        x, y, z = abs(self.linear.T)
        return self.linear.T * (1 / dot(x + y + z, vec3(1)))

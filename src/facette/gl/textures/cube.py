"""Cube maps: which face a direction meets, and how the faces join (OpenGL ES 3.0, 3.8.9)."""

from functools import cache

import numpy as np

from facette.shader import Float, Int, Vec2, Vec3, vec2, vec3, where

# The directions of s, of t and of the face itself, for +X, -X, +Y, -Y, +Z and -Z.
_FRAMES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ]
)


class Face:
    """The face that a direction meets, and the coordinate on it."""

    def __init__(self, direction: Vec3) -> None:
        x, y, z = abs(direction)
        self._is_z = (z >= x) & (z >= y)
        self._is_y = ~self._is_z & (y >= x)
        is_negative = self._major(direction) < 0
        self._sign = where(is_negative, -1.0, 1.0)
        self.index: Int = where(self._is_z, 4, where(self._is_y, 2, 0)) + where(is_negative, 1, 0)

        local = self._in_frame(direction)
        self._scale = 0.5 / local.z
        self._from_centre = local.xy * self._scale
        self.coordinate: Vec2 = self._from_centre + 0.5

    def gradient(self, of_direction: Vec3) -> Vec2:
        """How the coordinate changes with the direction, by the quotient rule."""
        change = self._in_frame(of_direction)
        return (change.xy - self._from_centre * (2 * change.z)) * self._scale

    def _major(self, v: Vec3) -> Float:
        return where(self._is_z, v.z, where(self._is_y, v.y, v.x))

    def _in_frame(self, v: Vec3) -> Vec3:
        on_a_side = vec2(where(self._is_z, v.x, -v.z) * self._sign, -v.y)
        on_the_face = where(self._is_y, vec2(v.x, v.z * self._sign), on_a_side)
        return vec3(on_the_face, self._major(v) * self._sign)


@cache
def _seams() -> list[tuple[int, int, int, int, int]]:
    """For each face and edge: the face and edge that it meets, and 1 or -1 for their order.

    Edges 0 to 3 are those at s = 0, s = 1, t = 0 and t = 1.
    """
    edges = {}
    for face, (s, t, normal) in enumerate(_FRAMES):
        for edge, (outward, along) in enumerate(((-s, t), (s, t), (-t, s), (t, s))):
            edges[tuple(normal), tuple(outward)] = face, edge, along
    return [
        (face, edge, *edges[key[::-1]][:2], int(along @ edges[key[::-1]][2]))
        for key, (face, edge, along) in edges.items()
    ]


def join_faces(bordered: np.ndarray) -> None:
    """Fill each face's border from its neighbours, so that filtering shows no seams."""

    def line(face: int, edge: int, inset: int) -> np.ndarray:
        lines = bordered[face] if edge >= 2 else bordered[face].swapaxes(0, 1)
        return lines[-1 - inset if edge % 2 else inset, 1:-1]

    for face, edge, other_face, other_edge, order in _seams():
        line(face, edge, 0)[...] = line(other_face, other_edge, 1)[::order]

    # Only three texels meet at a corner; their mean stands in for the fourth.
    outer, inner = np.array([0, -1]), np.array([1, -2])
    places = (inner, inner), (inner, outer), (outer, inner)
    with np.errstate(invalid="ignore"):
        mean = np.mean([bordered[:, y[:, None], x] for y, x in places], axis=0, dtype=np.float64)
    bordered[:, outer[:, None], outer] = mean if bordered.dtype.kind == "f" else np.rint(mean)

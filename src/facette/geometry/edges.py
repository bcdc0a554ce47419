"""The edges of a triangle mesh, and the triangles on either side of each.

Side `3 * t + k` of triangle `t` runs from its corner `k` to the next one.
"""

import numpy as np

from facette.geometry.welding import distinct_rows, places

OPEN = -1
FLAT = 0.05
"""Degrees. Faces that meet at less are flat but for rounding."""


def edge_sides(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """For each edge, the two sides (n, 2) that meet there, whichever way they are wound.

    The second is `OPEN` on a boundary, and where more than two meet. Vertices in one place count
    as one, and triangles that repeat another or have no third vertex are left out.
    """
    if not len(triangles):
        return np.empty((0, 2), np.int64)
    corners = places(vertices)[1][triangles]
    ordered = np.sort(corners, axis=1)
    kept, _ = distinct_rows(ordered)
    kept = kept[(np.diff(ordered[kept], axis=1) != 0).all(axis=1)]
    sides = (3 * kept[:, None].astype(np.int64) + np.arange(3)).reshape(-1)

    tails, heads = corners[kept].reshape(-1), np.roll(corners[kept], -1, axis=1).reshape(-1)
    firsts, ids = distinct_rows(np.stack([np.minimum(tails, heads), np.maximum(tails, heads)], 1))
    others = np.bincount(ids, sides, len(firsts)).astype(np.int64) - sides[firsts]
    is_pair = np.bincount(ids, minlength=len(firsts)) == 2
    return np.stack([sides[firsts], np.where(is_pair, others, OPEN)], axis=1)


def side_vertices(triangles: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The vertices (n, 3) at the start and the end of each side, and opposite it."""
    first = sides - sides % 3
    return triangles.reshape(-1)[first[:, None] + (sides[:, None] + np.arange(3)) % 3]


def fold_angles(along: np.ndarray, wing: np.ndarray, other_wing: np.ndarray) -> np.ndarray:
    """Degrees by which two triangles fall short of being flat, or 0 if one has no area.

    Args:
        along: (n, 3), their edge.
        wing, other_wing: (n, 3), from its start to their opposite vertices.
    """
    normal, other = np.cross(along, wing), np.cross(other_wing, along)
    sines = np.linalg.norm(np.cross(normal, other), axis=1)
    return np.degrees(np.arctan2(sines, np.einsum("ni,ni->n", normal, other) + 0.0))

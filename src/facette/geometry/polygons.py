"""Polygons of mixed sizes, and their triangulation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Corners handled at a time, so that temporaries stay in cache.
_BATCH = 1 << 16


@dataclass(frozen=True, eq=False)
class Polygons:
    """Polygons laid end to end: the first takes `sizes[0]` of `indices`, and so on."""

    indices: np.ndarray
    sizes: np.ndarray

    @classmethod
    def from_rows(cls, faces: np.ndarray) -> "Polygons":
        return cls(faces.reshape(-1), np.broadcast_to(np.int32(faces.shape[1]), len(faces)))

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each polygon begins in `indices`."""
        return np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    def corners(self, chosen: np.ndarray) -> np.ndarray:
        """The positions in `indices` of all corners of the chosen polygons."""
        return ranges(self.starts[chosen], self.sizes[chosen])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, polygon: int) -> np.ndarray:
        start = self.starts[polygon]
        return self.indices[start : start + self.sizes[polygon]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.__getitem__, range(len(self)))


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(start, start + size)` for each pair, laid end to end."""
    offsets = np.cumsum(sizes, dtype=np.int64) - sizes
    steps = np.repeat(starts - offsets, sizes)
    steps += np.arange(len(steps))
    return steps


def triangle_faces(polygons: Polygons) -> np.ndarray:
    """The polygon that each of `triangulate`'s triangles comes from."""
    return np.repeat(np.arange(len(polygons), dtype=np.int32), polygons.sizes - 2)


def triangulate(vertices: np.ndarray, polygons: Polygons) -> np.ndarray:
    """Triangles (n, 3) in the order of their polygons, wound as those are.

    A polygon of k corners always gives k - 2 triangles. It may be concave, bent, or hold holes
    that are joined to its outline by an edge walked both ways.
    """
    first_triangle = polygons.starts - 2 * np.arange(len(polygons))
    triangles = np.empty((len(polygons.indices) - 2 * len(polygons), 3), np.int32)
    for size in np.flatnonzero(np.bincount(polygons.sizes)).tolist():
        alike = np.flatnonzero(polygons.sizes == size)
        step = max(_BATCH // size, 1)
        for start in range(0, len(alike), step):
            batch = alike[start : start + step, None]
            rings = polygons.indices[polygons.starts[batch] + np.arange(size)]
            triangles[first_triangle[batch] + np.arange(size - 2)] = _split(vertices, rings)
    return triangles


def _split(vertices: np.ndarray, rings: np.ndarray) -> np.ndarray:
    """Triangles (n, k - 2, 3) for n polygons of k corners each."""
    size = rings.shape[1]
    fan = np.stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], axis=1)
    triangles = rings[:, fan]
    if size == 3:
        return triangles

    # A fan is right if none of its triangles faces against the polygon's own (Newell) normal.
    with np.errstate(all="ignore"):
        points = vertices.take(rings, axis=0).astype(np.float64, copy=False)
        points -= points[:, :1].copy()
        blades = np.cross(points[:, 1:-1], points[:, 2:])
        normals = np.einsum("nki->ni", blades)
        folded = (np.einsum("nki,ni->nk", blades, normals) < 0).any(axis=1)
    concave = np.flatnonzero(folded & np.isfinite(normals).all(axis=1))

    if size == 4:  # A quadrilateral has only one other diagonal.
        triangles[concave] = rings[concave][:, (fan + 1) % 4]
    elif concave.size:
        corners = _clip_ears(_flatten(points[concave], normals[concave]))
        triangles[concave] = rings[concave[:, None, None], corners]
    return triangles


def _flatten(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Polygons (n, k, 3) as counter-clockwise outlines (n, k, 2).

    Dropping a coordinate, unlike rotating, keeps coincident and collinear corners exactly so.
    """
    dropped = np.abs(normals).argmax(axis=1)[:, None]
    backward = np.take_along_axis(normals, dropped, axis=1) < 0
    kept = (dropped + np.where(backward, [2, 1], [1, 2])) % 3
    return np.ascontiguousarray(np.take_along_axis(points, kept[:, None, :], axis=2))


def _clip_ears(outlines: np.ndarray) -> np.ndarray:
    """Corner numbers (n, k - 2, 3) of counter-clockwise triangles that fill each outline."""
    from mapbox_earcut import triangulate_float64

    count, size, _ = outlines.shape
    ring_ends = np.array([size], np.uint32)
    # Earcut skips repeated corners. The triangles that it leaves out stay here, with no area.
    corners = np.zeros((count, 3 * (size - 2)), np.int64)
    for outline, row in zip(outlines, corners, strict=True):
        ears = triangulate_float64(outline, ring_ends)[: len(row)]
        row[: len(ears)] = ears
    return corners.reshape(count, -1, 3)

"""Sizes of point sets and surfaces. Vertices that are not finite are left out."""

import numpy as np

# Rows handled at a time, so that temporaries stay in cache.
_BATCH = 1 << 14
_FEW = 256


def used_points(vertices: np.ndarray, indices: np.ndarray | None) -> np.ndarray:
    """The finite vertices that `indices` names, or all finite ones. Not a copy if that is all."""
    keep = np.full(len(vertices), indices is None)
    if indices is not None:
        keep[indices] = True
    if not np.isfinite(vertices).all():
        keep &= np.isfinite(vertices).all(axis=1)
    return vertices if keep.all() else vertices[keep]


def bounding_box(points: np.ndarray) -> np.ndarray | None:
    """The lowest and highest corner as a float64 (2, 3) array, or None for no points."""
    if not len(points):
        return None
    if len(points) <= _FEW:
        return np.array((np.minimum.reduce(points), np.maximum.reduce(points)), np.float64)
    # NumPy reduces long rows many times faster than it does columns.
    batches = (points[at : at + _BATCH].T.copy() for at in range(0, len(points), _BATCH))
    boxes = np.array([(batch.min(axis=1), batch.max(axis=1)) for batch in batches], np.float64)
    return np.stack([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """The corners (..., 8, 3) of boxes (..., 2, 3)."""
    return boxes[..., np.indices((2, 2, 2)).reshape(3, 8).T, np.arange(3)]


def surface_area(
    vertices: np.ndarray, triangles: np.ndarray, linear: np.ndarray | None = None
) -> float:
    """The area of the triangles, after the 3x3 map `linear` if there is one."""
    total = 0.0
    with np.errstate(all="ignore"):
        for at in range(0, len(triangles), _BATCH):
            corners = vertices.take(triangles[at : at + _BATCH].T, axis=0).astype(np.float64)
            edges = corners[1:] - corners[0]
            if linear is not None:
                edges = edges @ linear.T
            doubled = np.linalg.norm(np.cross(edges[0], edges[1]), axis=1)
            total += doubled[np.isfinite(doubled)].sum() / 2
    return float(total)

"""A coarse first cut of a silhouette and of the relief inside it."""

from typing import Any

import numpy as np

from facette.vector.shards.libraries import library
from facette.vector.shards.triangles import areas

_FINEST = 1.4  # pixels; any less would follow the stairs of the mask
_ROUGHNESS = 0.05  # in sides of a triangle; a rounder outline would leave too few for the inside
_RELIEF_CELLS = 96  # across the picture


@np.errstate(all="ignore")  # GEOS leaves floating-point flags set, which NumPy would report
def outline_triangles(mask: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` triangles (n, 3, 2) that fill a simplified outline of the mask."""
    shapely = library("shapely")
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    runs = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
    outline = shapely.union_all(runs)

    tolerance = max(_FINEST, _ROUGHNESS * np.sqrt(outline.area / most))
    while True:
        # Gaps that are narrower than the tolerance close, and stay closed as it grows.
        closed = outline.buffer(tolerance / 2, join_style="mitre", mitre_limit=2)
        outline = closed.buffer(-tolerance / 2, join_style="mitre", mitre_limit=2) | outline
        coarse = _without_specks(outline, (2.5 * tolerance) ** 2).simplify(tolerance)
        if shapely.get_num_coordinates(coarse) <= 2 * most:
            triangles = shapely.constrained_delaunay_triangles(coarse)
            corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
            if len(corners) <= most:
                return np.where(areas(corners)[:, None, None] < 0, corners[:, ::-1], corners)
        tolerance *= 1.2


def _without_specks(outline: Any, area: float) -> Any:
    """The outline without small holes, or islands that are small beside the largest."""
    shapely = library("shapely")
    parts = shapely.get_parts(outline)
    least = min(area, shapely.area(parts).max() / 4)
    return shapely.union_all(
        [
            shapely.Polygon(
                part.exterior,
                [hole for hole in part.interiors if shapely.Polygon(hole).area > area],
            )
            for part in parts[shapely.area(parts) >= least]
        ]
    )


def relief_corners(heights: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """The vertices (n, 2) that quadric decimation to `count` triangles leaves of a height field."""
    step = max(mask.shape) // _RELIEF_CELLS
    y, x = np.mgrid[step // 2 : mask.shape[0] : step, step // 2 : mask.shape[1] : step]
    ids = np.arange(x.size).reshape(x.shape)
    a, b, c, d = ids[:-1, :-1], ids[:-1, 1:], ids[1:, :-1], ids[1:, 1:]
    triangles = np.stack([a, b, c, b, d, c], axis=-1).reshape(-1, 3)
    triangles = triangles[mask[y, x].ravel()[triangles].all(axis=1)]
    if len(triangles) <= count:
        return np.empty((0, 2))
    points = np.stack([x + 0.5, y + 0.5, heights[y, x]], axis=-1).reshape(-1, 3)
    simplify = library("fast_simplification").simplify
    points, _ = simplify(points / max(mask.shape), triangles, target_count=count, agg=3)
    return points[:, :2] * max(mask.shape)

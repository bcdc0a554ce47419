"""The largest distance between any two of some points."""

import numpy as np

from facette.geometry.transforms import normalized

_EXACT_POINTS = 10_000
_GRID = 24  # directions along each edge of a cube, which leaves none 3.6 degrees from the nearest
_BLOCK = 1 << 22


def diameter(points: np.ndarray) -> float:
    """Exact unless over 10,000 points could be its ends, as on a fine ball; then within 0.2%."""
    points = points - (points.min(axis=0) / 2 + points.max(axis=0) / 2)
    radii = np.linalg.norm(points, axis=1)
    known = np.linalg.norm(points - points[radii.argmax()], axis=1).max()
    # A point that is too near the middle cannot be an end of anything longer.
    points = points[radii + radii.max() >= known * (1 - 1e-12)]
    if len(points) > _EXACT_POINTS:
        points = points[np.unique(_extremes(points))]
    squares, step = np.einsum("ij,ij->i", points, points), max(_BLOCK // len(points), 1)
    longest = max(
        (squares[at : at + step, None] + squares - 2 * points[at : at + step] @ points.T).max()
        for at in range(0, len(points), step)
    )
    return float(max(known, np.sqrt(max(longest, 0))))


def _extremes(points: np.ndarray) -> list[np.ndarray]:
    """The numbers of the points that lie farthest along directions all around."""
    u, v = np.meshgrid(*[np.linspace(-1, 1, _GRID)] * 2)
    face = normalized(np.column_stack([u.ravel(), v.ravel(), np.ones(u.size)]))
    directions = np.vstack([np.roll(face, shift, axis=1) for shift in range(3)])
    step, ends = max(_BLOCK // len(points), 1), []
    for at in range(0, len(directions), step):
        reach = directions[at : at + step] @ points.T
        ends += [*reach.argmin(axis=1), *reach.argmax(axis=1)]
    return ends

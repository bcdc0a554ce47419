"""Which shard of one figure becomes which of the next."""

import numpy as np

from facette.vector.shards.libraries import library
from facette.vector.shards.triangles import areas

_TURNS = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])


def matched(figures: list[np.ndarray]) -> list[np.ndarray]:
    """For each figure (n, 3, 2), the numbers (n, 3) of the corners that the shards take in it.

    A corner's number is 3 * triangle + corner. The squared ways that corners travel are least from
    each figure to the next, and then each figure is matched anew to both of its neighbours, because
    the last one leads back to the first.
    """
    numbers = np.arange(3 * len(figures[0])).reshape(-1, 3)
    # Shards that are all wound alike never turn inside out on their way.
    wound = [np.where(areas(each)[:, None] < 0, numbers[:, ::-1], numbers) for each in figures]
    points = [each.reshape(-1, 2) for each in figures]
    orders = wound[:1]
    for index in range(1, len(figures)):
        orders.append(_nearest(points[index - 1][orders[-1]], points[index], wound[index]))
    for index in reversed(range(len(figures)) if len(figures) > 2 else []):
        before, after = index - 1, (index + 1) % len(figures)
        between = (points[before][orders[before]] + points[after][orders[after]]) / 2
        orders[index] = _nearest(between, points[index], wound[index])
    return orders


def _nearest(shards: np.ndarray, points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The triangles, reordered and each turned so as to lie nearest to the shards."""
    turned = triangles[:, _TURNS]
    distances = library("scipy.spatial.distance").cdist(
        shards.reshape(-1, 6), points[turned].reshape(-1, 6), "sqeuclidean"
    )
    distances = distances.reshape(len(shards), -1, len(_TURNS))
    rows, chosen = library("scipy.optimize").linear_sum_assignment(distances.min(axis=2))
    return turned[chosen, distances[rows, chosen].argmin(axis=1)]

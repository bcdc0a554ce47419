"""Closing the holes of a surface, so that it has an inside."""

import numpy as np

from facette.geometry.measures import surface_area
from facette.geometry.welding import distinct_rows, places

# An open box needs a lid of 1/5 of its area, and half a ball one of 1/2.
_LARGEST_LIDS = 0.25


def closed_surface(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """The triangles with a fan across each hole, or None for a sheet, which encloses nothing.

    In the result, each edge is run as often in one direction as in the other, so the number of
    times that it winds around a point is the same along every ray.
    """
    firsts, ids = places(vertices)
    triangles = firsts[ids][triangles[np.isfinite(vertices).all(axis=1)[triangles].all(axis=1)]]
    tails, heads = _unmatched_edges(triangles)
    if not len(tails):
        return triangles if len(triangles) else None
    lids = np.stack([_lowest_connected(tails, heads), heads, tails], axis=1)
    if surface_area(vertices, lids) > _LARGEST_LIDS * surface_area(vertices, triangles):
        return None
    return np.concatenate([triangles, lids], dtype=triangles.dtype)


def _unmatched_edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tails, heads = triangles.reshape(-1), np.roll(triangles, -1, axis=1).reshape(-1)
    edges = np.stack([np.minimum(tails, heads), np.maximum(tails, heads)], axis=1)
    firsts, ids = distinct_rows(edges)
    surplus = np.bincount(ids, np.sign(heads - tails), len(firsts)).astype(int)
    low, high = edges[firsts].repeat(np.abs(surplus), axis=0).T
    rising = surplus.repeat(np.abs(surplus)) > 0
    return np.where(rising, low, high), np.where(rising, high, low)


def _lowest_connected(tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """For each edge, the lowest vertex that it is joined to (Shiloach and Vishkin 1982)."""
    roots = np.arange(max(tails.max(), heads.max()) + 1)
    while ((a := roots[tails]) != (b := roots[heads])).any():
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots[tails]

"""Closing the holes of a surface, so that it has an inside."""

import numpy as np

from facette.geometry.welding import distinct_rows, places

# An open box needs a lid of 1/5 of its area, and half a ball one of 1/2.
_LARGEST_LIDS = 0.25
# Of all directions from a point of the surface, those that may lead out through cracks.
_LARGEST_LEAK = 0.02
_PROBES = 9


def closed_surface(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """The triangles with a fan across each hole, or None for a sheet, which encloses nothing.

    In the result, each edge is run as often in one direction as in the other, so the number of
    times that it winds around a point is the same along every ray.
    """
    firsts, ids = places(vertices)
    triangles = firsts[ids][triangles[np.isfinite(vertices).all(axis=1)[triangles].all(axis=1)]]
    if len(_unmatched_edges(triangles)[0]):
        triangles = _wound_alike(triangles)
        tails, heads = _unmatched_edges(triangles)
        apexes = _components(tails, heads, len(vertices))[tails]
        lids = np.stack([apexes, heads, tails], axis=1).astype(triangles.dtype)
        with np.errstate(all="ignore"):
            triangles = _solid_parts(vertices.astype(np.float64), triangles, lids)
    return triangles if len(triangles) else None


def piece_count(triangles: np.ndarray) -> int:
    """Of a surface whose vertices are welded."""
    roots = _components(triangles[:, :2].ravel(), triangles[:, 1:].ravel(), triangles.max() + 1)
    return len(np.unique(roots[triangles[:, 0]]))


def winding_of_solid(vertices: np.ndarray, triangles: np.ndarray) -> int:
    """1 for a closed surface that faces outwards on the whole, -1 for inwards, and otherwise 0."""
    if not np.isfinite(vertices).all() or len(_unmatched_edges(places(vertices)[1][triangles])[0]):
        return 0
    a, b, c = (vertices.astype(np.float64) - vertices[0]).take(triangles.T, axis=0)
    volume = np.einsum("ni,ni->", a, np.cross(b, c))
    return int(volume > 0) - int(volume < 0)


def _solid_parts(vertices: np.ndarray, triangles: np.ndarray, lids: np.ndarray) -> np.ndarray:
    """All of the surface and its lids, or else those of its connected pieces that are no sheets."""
    both = np.concatenate([triangles, lids])
    a, b, c = vertices[both.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    excess = areas * np.repeat([-_LARGEST_LIDS, 1], [len(triangles), len(lids)])
    if excess.sum() <= 0 or _leak(vertices, triangles, lids) < _LARGEST_LEAK:
        return both
    pieces = _components(both[:, :2].ravel(), both[:, 1:].ravel(), len(vertices))[both[:, 0]]
    return both[np.bincount(pieces, excess)[pieces] < 0]


def _leak(vertices: np.ndarray, triangles: np.ndarray, lids: np.ndarray) -> float:
    """How far the winding number beside the surface is from whole: 0 for a solid, 1/2 for a sheet.

    The lids along a net of cracks may be large, but they cancel. Jacobson et al. 2013, "Robust
    Inside-Outside Segmentation using Generalized Winding Numbers".
    """
    windings, corners = [], vertices[lids.T]
    for p, q, r in vertices[triangles[:: len(triangles) // _PROBES + 1]]:
        normal = np.cross(q - p, r - p)
        rays = corners - ((p + q + r) / 3 + 1e-3 * normal / np.sqrt(np.linalg.norm(normal)))
        a, b, c = rays / np.linalg.norm(rays, axis=2, keepdims=True)
        # Van Oosterom and Strackee 1983, "The Solid Angle of a Plane Triangle"
        halves = np.arctan2(np.vecdot(a, np.cross(b, c)), 1 + (a * b + b * c + c * a).sum(axis=1))
        windings.append(halves.sum() / (2 * np.pi))
    return float(np.median(np.nan_to_num(np.abs(windings - np.round(windings)), nan=0.5)))


def _edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct edges from low to high; and for each side, its edge and its direction."""
    tails, heads = triangles.reshape(-1), np.roll(triangles, -1, axis=1).reshape(-1)
    edges = np.stack([np.minimum(tails, heads), np.maximum(tails, heads)], axis=1)
    firsts, ids = distinct_rows(edges)
    return edges[firsts], ids, np.sign(heads - tails)


def _unmatched_edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges, ids, directions = _edges(triangles)
    surplus = np.bincount(ids, directions, len(edges)).astype(int)
    low, high = edges.repeat(np.abs(surplus), axis=0).T
    tails, heads = np.where(surplus.repeat(np.abs(surplus)) > 0, (low, high), (high, low))
    return tails, heads


def _wound_alike(triangles: np.ndarray) -> np.ndarray:
    """With the triangles turned over that disagree with most of their connected piece."""
    _, ids, directions = _edges(triangles)
    paired = np.flatnonzero((np.bincount(ids)[ids] == 2) & (directions != 0))
    one, other = paired[np.argsort(ids[paired])].reshape(-1, 2).T
    if not (disagree := directions[one] == directions[other]).any():
        return triangles
    # Node 2t is the front of triangle t, and 2t + 1 its back.
    tails, heads = one // 3 * 2, other // 3 * 2 + disagree
    sides = _components(np.r_[tails, tails ^ 1], np.r_[heads, heads ^ 1], 2 * len(triangles))
    support = np.bincount(sides[::2], minlength=len(sides)) + np.linspace(0.5, 0, len(sides))
    is_turned = support[sides[1::2]] > support[sides[::2]]
    return np.where(is_turned[:, None], triangles[:, ::-1], triangles)


def _components(tails: np.ndarray, heads: np.ndarray, count: int) -> np.ndarray:
    """For each node, the lowest that edges join it to (Shiloach and Vishkin 1982)."""
    roots = np.arange(count)
    while ((a := roots[tails]) != (b := roots[heads])).any():
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots

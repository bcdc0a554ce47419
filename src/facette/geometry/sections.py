"""Where a plane cuts a mesh, and the area that the cut encloses."""

import numpy as np

from facette.geometry.polygons import ranges
from facette.geometry.welding import distinct_rows

# Overlapping shells cross each other. Each round finds the crossings of neighbouring outlines.
_UNTANGLING_ROUNDS = 12
# Of the size of a section: features below this are rounding errors.
_RESOLUTION = 1e-11
# Of a vertex's distance from the origin
_ON_PLANE = 1e-14
_MOST_GAPS = 2000


def section(vertices: np.ndarray, triangles: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """The segments (n, 2, 3) along which a plane cuts triangles.

    A vertex on the plane counts as outside, so the segments of a closed mesh form closed loops.
    """
    heights = vertices @ plane[:3] + plane[3]
    rounding = _ON_PLANE * np.abs(vertices).sum(axis=1)
    heights[np.abs(heights) <= rounding] = 0
    counts = np.where(np.isfinite(heights), heights > 0, 4).take(triangles).sum(axis=1)
    cut = triangles[(counts == 1) | (counts == 2)]
    corners, heights = vertices[cut], heights[cut]
    inside = heights > 0
    rows, ends = np.arange(len(corners)), []
    following = np.roll(inside, -1, axis=1)
    for crosses in (inside & ~following, following & ~inside):
        tail = crosses.argmax(axis=1)
        head = (tail + 1) % 3
        a, b = heights[rows, tail, None], heights[rows, head, None]
        # The same from either end, so that neighbours agree on the edge that they share.
        ends.append(corners[rows, head] * (a / (a - b)) - corners[rows, tail] * (b / (a - b)))
    return np.stack(ends, axis=1)


def cap(segments: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """Triangles (n, 3, 3) that fill what a section winds around, and face away from the solid.

    Holes stay open and overlapping shells are filled once. Gaps in an outline are bridged.
    """
    # Dropping a coordinate, unlike rotating, keeps aligned corners exactly so.
    normal = plane[:3]
    dropped = int(np.abs(normal).argmax())
    kept = (dropped + np.array([2, 1] if normal[dropped] > 0 else [1, 2])) % 3
    quads = trapezoids(_bridged(segments)[..., kept])
    corners = np.empty((len(quads), 4, 3))
    corners[..., kept] = quads
    corners[..., dropped] = -(quads @ normal[kept] + plane[3]) / normal[dropped]
    return corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)


def _bridged(segments: np.ndarray) -> np.ndarray:
    """With a segment from each loose end to a loose start, the nearest pairs first."""
    if not len(segments):
        return segments
    points = segments.reshape(-1, 3)
    firsts, ids = distinct_rows(points + 0.0)
    surplus = np.bincount(ids, np.tile([-1, 1], len(segments))).astype(int)
    ends, starts = (points[firsts].repeat(np.maximum(n, 0), axis=0) for n in (surplus, -surplus))
    if len(ends) > _MOST_GAPS:
        return segments
    gaps = np.linalg.norm(ends[:, None] - starts, axis=2)
    bridges = np.stack([ends, ends], axis=1)
    for end in np.argsort(gaps.min(axis=1, initial=np.inf), kind="stable"):
        start = gaps[end].argmin()
        bridges[end, 1], gaps[:, start] = starts[start], np.inf
    return np.concatenate([segments, bridges])


def trapezoids(segments: np.ndarray) -> np.ndarray:
    """Counter-clockwise quadrilaterals (n, 4, 2) where segments (m, 2, 2) wind other than 0 times.

    The plane is cut into rows at the height of every end and crossing, so that within a row the
    segments have one order from left to right. A row across which they do not close stays empty.
    """
    if not len(segments):
        return np.empty((0, 4, 2))
    tiny = _RESOLUTION * np.ptp(segments, axis=(0, 1)).max()
    levels = _distinct(segments[..., 1].reshape(-1), tiny)
    spans = np.searchsorted(levels, segments[..., 1], side="right") - 1
    segments = np.stack([segments[..., 0], levels[spans]], axis=-1)[spans[:, 0] != spans[:, 1]]
    (x0, y0), (x1, y1) = segments.transpose(1, 2, 0)

    def x_at(which: np.ndarray, y: np.ndarray) -> np.ndarray:
        share = (y - y0[which]) / (y1[which] - y0[which])
        return x0[which] * (1 - share) + x1[which] * share

    for rounds_left in reversed(range(_UNTANGLING_ROUNDS)):
        first, last = np.searchsorted(levels, [np.minimum(y0, y1), np.maximum(y0, y1)])
        rows, which = ranges(first, last - first), np.repeat(np.arange(len(first)), last - first)
        low, high = x_at(which, levels[rows]), x_at(which, levels[rows + 1])
        order = np.lexsort([low + high, rows])
        rows, which, low, high = rows[order], which[order], low[order], high[order]
        below, above = np.diff(low), np.diff(high)
        crossed = np.flatnonzero((np.diff(rows) == 0) & (np.minimum(below, above) < -10 * tiny))
        if not len(crossed) or not rounds_left:
            break
        share = below[crossed] / (below[crossed] - above[crossed])
        levels = np.union1d(levels, levels[rows[crossed]] + share * np.diff(levels)[rows[crossed]])

    turns = np.sign(y1 - y0).astype(np.int64)[which]
    closed = (np.bincount(rows, turns, len(levels)) == 0)[rows]
    rows, which, turns = rows[closed], which[closed], turns[closed]
    if not len(rows):
        return np.empty((0, 4, 2))
    winding = np.cumsum(turns)
    rows, lefts, rights = rows[winding == 0], which[winding == turns], which[winding == 0]

    # Rows that follow each other between the same two segments make one trapezoid.
    order = np.lexsort([rows, rights, lefts])
    rows, lefts, rights = rows[order], lefts[order], rights[order]
    begins = np.diff(np.stack([rows - np.arange(len(rows)), lefts, rights]), prepend=-1).any(axis=0)
    bottom, top = levels[rows[begins]], levels[rows[np.roll(begins, -1)] + 1]
    left, right = lefts[begins], rights[begins]
    places = (left, bottom), (right, bottom), (right, top), (left, top)
    return np.stack([np.stack([x_at(side, y), y], axis=1) for side, y in places], axis=1)


def _distinct(values: np.ndarray, tiny: float) -> np.ndarray:
    values = np.sort(values)
    return values[np.diff(values, prepend=-np.inf) > tiny]

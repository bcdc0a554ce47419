"""Where a plane cuts a mesh, and the area that the cut encloses."""

import numpy as np

from facette.geometry.polygons import ranges

# Overlapping shells cross each other. Each round finds the crossings of neighbouring outlines.
_UNTANGLING_ROUNDS = 12
# Of the size of a section: features below this are rounding errors.
_RESOLUTION = 1e-11
# Of a vertex's distance from the origin
_ON_PLANE = 1e-14


def section(
    vertices: np.ndarray, triangles: np.ndarray, plane: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The segments (n, 2, 3) along which a plane cuts triangles, and the triangle of each.

    A vertex on the plane counts as outside, so the segments of a closed mesh form closed loops.
    """
    heights = vertices @ plane[:3] + plane[3]
    rounding = _ON_PLANE * np.abs(vertices).sum(axis=1)
    heights[np.abs(heights) <= rounding] = 0
    counts = np.where(np.isfinite(heights), heights > 0, 4).take(triangles).sum(axis=1)
    cut = np.flatnonzero((counts == 1) | (counts == 2))
    corners, heights = vertices[triangles[cut]], heights[triangles[cut]]
    inside = heights > 0
    rows, ends = np.arange(len(corners)), []
    following = np.roll(inside, -1, axis=1)
    for crosses in (inside & ~following, following & ~inside):
        tail = crosses.argmax(axis=1)
        head = (tail + 1) % 3
        a, b = heights[rows, tail, None], heights[rows, head, None]
        # The same from either end, so that neighbours agree on the edge that they share.
        ends.append(corners[rows, head] * (a / (a - b)) - corners[rows, tail] * (b / (a - b)))
    return np.stack(ends, axis=1), cut


def stripes(quads: np.ndarray, width: float) -> np.ndarray:
    """What `trapezoids` hold of the bands from each whole y up to `width` more, in their form."""
    bottom, top = quads[:, 0, 1], quads[:, 3, 1]
    first = np.floor(bottom - width).astype(np.int64) + 1
    counts = np.ceil(top).astype(np.int64) - first
    lows, quads = ranges(first, counts)[:, None], quads.repeat(counts, axis=0)
    bottom, top = quads[:, :1, 1], quads[:, 3:, 1]
    shares = ((lows + np.array([0, 0, width, width]) - bottom) / (top - bottom)).clip(0, 1)[
        ..., None
    ]
    return quads[:, [0, 1, 1, 0]] * (1 - shares) + quads[:, [3, 2, 2, 3]] * shares


def trapezoids(segments: np.ndarray) -> np.ndarray:
    """Counter-clockwise quadrilaterals (n, 4, 2) where segments (m, 2, 2) wind other than 0 times.

    Each begins at its lower left corner. Holes stay open, and overlaps are filled once.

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

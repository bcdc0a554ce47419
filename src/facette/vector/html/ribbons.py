"""Strokes as filled shapes, because `clip-path` has no lines."""

import numpy as np

from facette.geometry.polygons import ranges
from facette.scene.effects import dashes
from facette.vector.drawing import Strokes
from facette.vector.paths import Paths

_UNSEEN_NOTCH = 0.15  # pixels; a bend that opens a smaller one needs no round join
_DISC = np.array([(np.cos(a), np.sin(a)) for a in np.arange(12) * np.pi / 6])


def ribbons(strokes: Strokes, labels: np.ndarray, count: int) -> Paths:
    """For each label, a box for each segment and a disc for each join or cap, filled `nonzero`."""
    paths = strokes.paths
    sizes = np.diff(paths.run_starts)
    points, shapes = paths.points, paths.run_shapes.repeat(sizes)
    radii = strokes.widths[shapes] / 2
    firsts, lasts = paths.run_starts[:-1], paths.run_starts[1:] - 1

    steps = np.roll(points, -1, axis=0) - points
    steps[lasts] = 0
    lengths = np.hypot(*steps.T)
    headings = steps / np.maximum(lengths, 1e-12)[:, None]
    starts = np.cumsum(lengths) - lengths
    starts -= starts[firsts].repeat(sizes)

    # A solid line is one dash, longer than all lines together.
    dash, gap = np.array([dashes(width) for width in strokes.widths])[shapes].T
    dash = np.where(strokes.hidden[shapes], dash, lengths.sum() + 1)
    period = dash + gap
    low, high = (starts // period).astype(int), ((starts + lengths) // period).astype(int)
    cut = np.arange(len(points)).repeat(high - low + 1)
    begins = ranges(low, high - low + 1) * period[cut] - starts[cut]
    spans = np.stack([begins, begins + dash[cut]], axis=1).clip(0, lengths[cut, None])
    cut, spans = cut[spans[:, 0] < spans[:, 1]], spans[spans[:, 0] < spans[:, 1]]
    ends = points[cut, None] + headings[cut, None] * spans[:, [0, 1, 1, 0], None]
    across = headings[cut, ::-1] * (1, -1) * radii[cut, None]
    boxes = ends + across[:, None] * np.array([[1], [1], [-1], [-1]])

    incoming = np.roll(headings, 1, axis=0)
    is_closed = (points[firsts] == points[lasts]).all(axis=1)
    incoming[firsts] = np.where(is_closed[:, None], headings[lasts - 1], headings[firsts])
    joined = (np.hypot(*(headings - incoming).T) * radii > _UNSEEN_NOTCH) & (starts % period < dash)
    is_rounded = strokes.are_rounded[paths.run_shapes]
    joined[lasts] = False
    joined[firsts[is_rounded]] = joined[lasts[is_rounded]] = True
    discs = points[joined, None] + radii[joined, None, None] * _DISC

    owners = labels[np.concatenate([shapes[cut], shapes[joined]])]
    ring_sizes = np.repeat([4, len(_DISC)], [len(boxes), len(discs)])
    corners = np.concatenate([boxes.reshape(-1, 2), discs.reshape(-1, 2)])
    order = np.argsort(owners, kind="stable")
    corners = corners[ranges((np.cumsum(ring_sizes) - ring_sizes)[order], ring_sizes[order])]
    return Paths.of(corners, ring_sizes[order], owners[order], count)

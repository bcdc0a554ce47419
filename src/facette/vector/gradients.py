"""Smooth colour as linear gradients.

A linear gradient can follow any change of colour along it, and none across it. So a face gets one
in the direction in which its colour changes most, and is cut lengthwise into strips until each is
even enough across. Nothing is assumed about the shader, which is only sampled.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from facette import jit
from facette.geometry.polygons import ranges
from facette.jit import Pointer, PointerTo, dvec2, float64, int64
from facette.shader import Int, dot, int_, max_, min_, mix
from facette.vector import convex
from facette.vector.convex import Convex
from facette.vector.drawing import Gradient
from facette.vector.planar import label_rows

Sampler = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The colours of some faces, each at its own point."""

# In pixels: the most between two stops, and the least and the most across a strip that is cut.
_STOP_SPACING = 8
_NARROWEST, _WIDEST = 1.5, 48
_MOST_STOPS = 65
_SAMPLES_ACROSS_A_STRIP = 5
_ROUNDS = 4
# In pixels: the least length of a sliver, and how near the ends of those in a bundle are.
LONG, _BUNDLE = 16, 4
_QUARTER_TURN = np.array([[0, 1], [-1, 0]])


class Strips(NamedTuple):
    """Parts of faces, each from `low` to `high` across the direction of its gradient."""

    faces: np.ndarray
    across: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def take(self, chosen: np.ndarray) -> "Strips":
        return Strips(*(column[chosen] for column in self))

    def divided(self, counts: np.ndarray) -> "Strips":
        faces, across, low, high = self.take(np.repeat(np.arange(len(counts)), counts))
        step, place = (high - low) / counts.repeat(counts), ranges(np.zeros_like(counts), counts)
        return Strips(faces, across, low + place * step, low + (place + 1) * step)


def survey(outlines: Convex, colors: np.ndarray, sample: Sampler) -> tuple[np.ndarray, np.ndarray]:
    """How far each face strays from a flat colour, and the direction in which it changes most."""
    count = len(outlines.sizes)
    strays, angles = np.empty((2, count))
    spans = [np.ptp(outlines.extents(np.tile(axis, (count, 1))), axis=0) for axis in np.eye(2)]
    ways, lengths = np.eye(2)[np.argmax(spans, axis=0)], np.max(spans, axis=0)
    # A triangle's longest chord is twice its mean one. A sliver needs few samples across it.
    chords = np.minimum(2 * outlines.measured()[0] / lengths, lengths)
    for chosen, (columns, rows) in _by_stops(lengths / 2, chords / 2):
        points = _grid(outlines.take(chosen), ways[chosen], columns, rows)
        points = points.reshape(len(chosen), -1, 2)
        found = sample(chosen.repeat(columns * rows), points.reshape(-1, 2))
        found = found.reshape(len(chosen), -1, 4)
        found -= colors[chosen, None]
        strays[chosen] = np.abs(found).max(axis=(1, 2))

        # The plane that fits each channel best, and then the principal axis of their slopes
        points -= points.mean(axis=1, keepdims=True)
        moments = points.mT @ points + 1e-6 * np.eye(2)
        slopes = np.linalg.solve(moments, points.mT @ found)
        (xx, xy), (_, yy) = (slopes @ slopes.mT).transpose(1, 2, 0)
        angles[chosen] = np.arctan2(2 * xy, xx - yy) / 2
    return strays, np.stack([np.cos(angles), np.sin(angles)], axis=1)


def straightened(
    faces: np.ndarray, outlines: Convex, along: np.ndarray, allowed: np.ndarray, sample: Sampler
) -> np.ndarray:
    """The directions, turned along those of some long faces that then need fewer strips."""
    axes, lengths, widths = _axes_of(outlines)
    long = faces[(lengths > 4 * widths)[faces]]
    counts = np.empty((2, len(long)))
    for count, ways in zip(counts, (along, axes), strict=True):
        whole = _whole(long, outlines, ways), outlines.take(long), ways[long]
        for chosen, _, wanted in _trials(*whole, allowed, sample, True):
            count[chosen] = wanted
    is_turned = _are_slivers(lengths, widths)
    is_turned[long] |= counts[1] < counts[0]
    return np.where(is_turned[:, None], axes, along)


def _axes_of(outlines: Convex) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The direction of each polygon's longest side, and its extents along and across that."""
    corners, starts = outlines
    following = np.arange(1, len(corners) + 1)
    following[starts[1:] - 1] = starts[:-1]
    sides = corners[following] - corners
    lengths = np.hypot(*sides.T)
    longest = np.lexsort([-lengths, np.arange(len(starts) - 1).repeat(outlines.sizes)])[starts[:-1]]
    axes = sides[longest] / lengths[longest, None]
    # The two halves of a thin quad get the same direction, unless it is this rare one.
    axes *= np.where(axes @ (0.37, 0.93) < 0, -1, 1)[:, None]
    along, across = (np.ptp(outlines.extents(way), axis=0) for way in (axes, axes @ _QUARTER_TURN))
    return axes, along, across


def _are_slivers(lengths: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Whether each is long, and too narrow to be cut lengthwise."""
    return (lengths > LONG) & (widths < 1.9 * _NARROWEST)


def bundles(
    outlines: Convex, objects: np.ndarray, tolerance: float, sample: Sampler
) -> tuple[np.ndarray, np.ndarray]:
    """Which faces are slivers, and for each one the sliver whose gradient it can share.

    Slivers of one object share if they lie side by side and have nearly the same colours.
    """
    axes, lengths, widths = _axes_of(outlines)
    slivers = np.flatnonzero(_are_slivers(lengths, widths))
    points = _grid(outlines.take(slivers), axes[slivers], 5, 2).mean(axis=2)
    colors = sample(slivers.repeat(3), points[:, 1:-1].reshape(-1, 2)).reshape(-1, 12)
    ends = points[:, ::4].reshape(-1, 4) // _BUNDLE
    columns = objects[slivers], *ends.T, *(colors // (2 * tolerance)).T
    firsts, labels = label_rows(*columns, ordered=False)
    return slivers, slivers[firsts[labels]]


def fit(
    faces: np.ndarray, outlines: Convex, along: np.ndarray, allowed: np.ndarray, sample: Sampler
) -> tuple[Strips, list[Gradient]]:
    """Strips that cover some of the faces, in order, and a gradient for each."""
    pending = _whole(faces, outlines, along)
    done: list[Strips] = [pending.take(faces[:0])]
    gradients: list[Gradient] = []
    for round in range(_ROUNDS):
        polygons = outlines.take(pending.faces).between(*pending[1:])
        real = np.flatnonzero(polygons.sizes)
        pending, polygons = pending.take(real), polygons.take(real)
        ways, counts = along[pending.faces], np.zeros(len(real), int)
        first, last = polygons.extents(ways)
        for chosen, colors, wanted in _trials(pending, polygons, ways, allowed, sample, round == 0):
            is_done = (wanted < 2) | (round == _ROUNDS - 1)
            counts[chosen], ready = np.where(is_done, 0, wanted), chosen[is_done]
            starts, ends = (ways[ready] * each[ready, None] for each in (first, last))
            gradients += _gradients(
                starts, ends, colors[is_done], allowed[pending.faces[ready]] / 2
            )
            done.append(pending.take(ready))
        pending = pending.divided(counts)

    strips = Strips(*map(np.concatenate, zip(*done, strict=True)))
    order = np.lexsort([strips.low, strips.faces])
    return strips.take(order), [gradients[index] for index in order.tolist()]


def _whole(faces: np.ndarray, outlines: Convex, along: np.ndarray) -> Strips:
    across = along[faces] @ _QUARTER_TURN
    return Strips(faces, across, *outlines.take(faces).extents(across))


def _trials(
    strips: Strips,
    polygons: Convex,
    ways: np.ndarray,
    allowed: np.ndarray,
    sample: Sampler,
    are_whole: bool,
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Groups of strips, with the colours of their stops and how many strips each should be."""
    lengths, widths = np.ptp(polygons.extents(ways), axis=0), strips.high - strips.low
    for chosen, (stops, rows) in _by_stops(lengths, np.minimum(lengths, widths)):
        rows = min(rows, 17) if are_whole else _SAMPLES_ACROSS_A_STRIP
        owners = strips.faces[chosen]
        points = _grid(polygons.take(chosen), ways[chosen], stops, rows)
        found = sample(owners.repeat(stops * rows), points.reshape(-1, 2))
        colors, strays = _middle(found.reshape(-1, rows, 4))
        # sRGB is steep near black, so the very ends of a long strip would ask for too much.
        inner = slice(1, -1) if stops > 5 else slice(None)
        excess = strays.reshape(-1, stops)[:, inner].max(axis=1) / allowed[owners]
        wanted = np.maximum(np.ceil(1.1 * excess), widths[chosen] // _WIDEST)
        wanted = np.clip(widths[chosen] // _NARROWEST, 1, wanted)
        yield chosen, colors.reshape(-1, stops, 4), np.where(excess <= 1, 1, wanted)


def _by_stops(lengths: np.ndarray, widths: np.ndarray) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Groups that need as many samples along and across, each one more than a power of two."""
    steps = np.clip(np.stack([lengths, widths]) / _STOP_SPACING, 2, _MOST_STOPS - 1)
    stops = 2 ** np.ceil(np.log2(steps)).astype(int) + 1
    firsts, groups = label_rows(*stops)
    for group, first in enumerate(firsts):
        yield np.flatnonzero(groups == group), stops[:, first].tolist()


def _middle(colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour that is least far from any in each row (n, k, 4), and how far that is."""
    columns = np.ascontiguousarray(colors.transpose(1, 2, 0))
    low, high = columns.min(axis=0), columns.max(axis=0)
    return (low + high).T / 2, (high - low).max(axis=0) / 2


def _gradients(
    starts: np.ndarray, ends: np.ndarray, colors: np.ndarray, allowed: np.ndarray
) -> Iterator[Gradient]:
    """With every second stop left out, for as long as the rest predict those well enough."""
    strides, stops = np.ones(len(colors), int), np.arange(colors.shape[1])
    for stride in 2 ** np.arange(1, stops[-1].item().bit_length()):
        before = np.minimum(stops // stride * stride, stops[-1] - stride)
        share = ((stops - before) / stride)[:, None]
        predicted = colors[:, before] * (1 - share) + colors[:, before + stride] * share
        strides[np.abs(predicted - colors).max(axis=(1, 2)) <= allowed] = stride
    rounded = np.rint(colors).astype(np.uint8)
    rounded[..., 3] = rounded[:, :1, 3]
    for start, end, row, stride in zip(
        starts.tolist(), ends.tolist(), rounded, strides, strict=True
    ):
        yield Gradient(tuple(start), tuple(end), row[::stride])


def _grid(polygons: Convex, along: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Points (n, columns, rows, 2): each polygon's chords across its direction, evenly spaced."""
    points = np.empty((len(along), columns, rows, 2))
    _fill_grid(*polygons, along, len(along), columns, rows, points)
    return points


@jit.kernel(PointerTo(dvec2), PointerTo(int64), PointerTo(dvec2), *[int_] * 3, PointerTo(dvec2))
def _fill_grid(
    corners: Pointer, starts: Pointer, ways: Pointer, n: Int, columns: Int, rows: Int, out: Pointer
) -> None:
    for index in range(n):
        polygon, way = convex.polygon_at(corners, starts, index), ways[index]
        across = dvec2(-way.y, way.x)
        first, last = convex.distances(jit.dvec3(way, 0), polygon)
        for column in range(columns):
            # A hair inside, so that a side which lies across the direction is not in doubt
            at = mix(first, last, mix(1e-4, 1 - 1e-4, float64(column) / (columns - 1)))
            low, high = float64(1e100), float64(-1e100)
            for corner in range(polygon.size):
                a, b = polygon.corners[corner], polygon.following(corner)
                before, after = dot(a, way) - at, dot(b, way) - at
                if (before < 0) != (after < 0):
                    crossing = dot(mix(a, b, before / (before - after)), across)
                    low, high = min_(low, crossing), max_(high, crossing)
            if low > high:
                low = high = dot(polygon.corners[0], across)
            chord = out + (int64(index) * columns + column) * rows
            for row in range(rows):
                chord[row] = at * way + mix(low, high, float64(row) / (rows - 1)) * across

"""Convex polygons: as arrays, and as a kernel cuts them.

A polygon of two corners is a segment, and one of a single corner is a point.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facette import jit
from facette.geometry.polygons import ranges
from facette.jit import Pointer, PointerTo, dvec2, dvec3, float64, int64
from facette.shader import Float, Int, Value, dot, int_, max_, min_, sqrt
from facette.vector.paths import starts_of

ON_LINE = 1e-7
"""A corner this many pixels from a line is on it. Rounding errors are a thousand times smaller."""

MAX_CORNERS = 64


class Convex(NamedTuple):
    """Polygons laid end to end, in pixels, clockwise in the picture."""

    corners: np.ndarray
    starts: np.ndarray
    """Where each polygon begins in `corners`, and last their number."""

    @classmethod
    def gathered(cls, corners: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> "Convex":
        return cls(corners.take(ranges(firsts, sizes), axis=0), starts_of(sizes))

    @classmethod
    def joined(cls, many: Sequence["Convex"]) -> "Convex":
        corners = np.concatenate([each.corners for each in many])
        return cls(corners, starts_of(np.concatenate([each.sizes for each in many])))

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def take(self, chosen: np.ndarray) -> "Convex":
        return Convex.gathered(self.corners, self.starts[chosen], self.sizes[chosen])

    def measured(self) -> tuple[np.ndarray, np.ndarray]:
        """The area of each polygon, and the mean of its corners."""
        count = len(self.starts) - 1
        areas, middles = np.empty(count), np.empty((count, 2))
        _measure(self.corners, self.starts, count, areas, middles)
        return areas, middles

    def extents(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest product of each polygon's corners with its direction."""
        along = np.einsum("ni,ni->n", self.corners, directions.repeat(self.sizes, axis=0))
        firsts = self.starts[:-1]
        return np.minimum.reduceat(along, firsts), np.maximum.reduceat(along, firsts)

    def between(self, directions: np.ndarray, low: np.ndarray, high: np.ndarray) -> "Convex":
        """What lies of each polygon from `low` to `high` along its unit direction, if anything."""
        count = len(low)
        corners, starts = np.empty((len(self.corners) + 4 * count, 2)), np.zeros(count + 1, int)
        lines = np.column_stack([directions, -low, -directions, high])
        _keep_between(self.corners, self.starts, count, lines, corners, starts)
        return Convex(corners[: starts[-1]], starts)

    def fans(self) -> tuple[np.ndarray, np.ndarray]:
        """Triangles (n, 3) of corner numbers that fill the polygons, and the polygon of each."""
        blades = np.maximum(self.sizes - 2, 0)
        owners = np.repeat(np.arange(len(blades)), blades)
        seconds = ranges(self.starts[:-1] + 1, blades)
        return np.stack([self.starts[owners], seconds, seconds + 1], axis=1), owners


class Polygon(NamedTuple):
    """Inside a kernel: some corners in memory. With none, it is empty."""

    corners: Pointer
    size: Int | int

    def following(self, index: Int | int) -> Value:
        return self.corners[index + 1 if index + 1 < self.size else 0]


def distance(line: Value, point: Value) -> Float:
    """From a line `(a, b, c)`, or in space from a plane, to a point. The inside is positive."""
    return dot(line[:-1], point) + line[len(line) - 1]


def line_through(a: Value, b: Value) -> Value:
    """The line whose inside holds a polygon that has the side from `a` to `b`."""
    normal = dvec2(a.y - b.y, b.x - a.x)
    normal /= sqrt(dot(normal, normal))
    return dvec3(normal, -dot(normal, a))


def distances(line: Value, polygon: Polygon) -> tuple[Float, Float]:
    """The lowest and the highest `distance` of a corner."""
    low = high = distance(line, polygon.corners[0])
    for index in range(1, polygon.size):
        each = distance(line, polygon.corners[index])
        low, high = min_(low, each), max_(high, each)
    return low, high


def bounds(polygon: Polygon) -> tuple[Value, Value]:
    low = high = polygon.corners[0]
    for index in range(1, polygon.size):
        low, high = min_(low, polygon.corners[index]), max_(high, polygon.corners[index])
    return low, high


def width(low: Value, high: Value) -> Float:
    """The longer side in the picture of a box."""
    return max_(high.x - low.x, high.y - low.y)


def doubled_area(polygon: Polygon) -> Float:
    total, first = float64(0), polygon.corners[0]
    for index in range(2, polygon.size):
        a, b = polygon.corners[index - 1] - first, polygon.corners[index] - first
        total += a.x * b.y - a.y * b.x
    return total


def copy(polygon: Polygon, to: Pointer) -> Polygon:
    for index in range(polygon.size):
        to[index] = polygon.corners[index]
    return Polygon(to, polygon.size)


def keep_inside(
    line: Value, polygon: Polygon, to: Pointer, margin: Float | float = ON_LINE
) -> Polygon:
    """Write the part that is inside a line or within `margin` of it, which may be a mere edge.

    Sutherland and Hodgman 1974, "Reentrant Polygon Clipping".
    """
    kept = int_(0)
    for index in range(polygon.size):
        here, following = polygon.corners[index], polygon.following(index)
        a, b = distance(line, here), distance(line, following)
        if a >= -margin and kept < MAX_CORNERS:
            to[kept] = here
            kept += 1
        has_side = (polygon.size > 2) | (index == 0)
        if min_(a, b) < -margin and max_(a, b) > margin and has_side and kept < MAX_CORNERS:
            # The same from either end, so that neighbours agree on the side that they share.
            to[kept] = following * (a / (a - b)) - here * (b / (a - b))
            kept += 1
    return Polygon(to, kept)


def polygon_at(corners: Pointer, starts: Pointer, index: Int | int) -> Polygon:
    return Polygon(corners + starts[index], int_(starts[index + 1] - starts[index]))


_CONVEX = (PointerTo(dvec2), PointerTo(int64))


@jit.kernel(*_CONVEX, int_, PointerTo(float64), PointerTo(dvec2))
def _measure(
    corners: Pointer, starts: Pointer, count: Int, areas: Pointer, middles: Pointer
) -> None:
    for index in range(count):
        polygon, total = polygon_at(corners, starts, index), dvec2(0)
        for corner in range(polygon.size):
            total += polygon.corners[corner]
        areas[index], middles[index] = doubled_area(polygon) / 2, total / max_(polygon.size, 1)


@jit.kernel(*_CONVEX, int_, PointerTo(dvec3), *_CONVEX)
def _keep_between(
    corners: Pointer, starts: Pointer, count: Int, lines: Pointer, kept: Pointer, ends: Pointer
) -> None:
    once, twice = jit.stack(dvec2, MAX_CORNERS), jit.stack(dvec2, MAX_CORNERS)
    for index in range(count):
        whole = polygon_at(corners, starts, index)
        part = keep_inside(lines[2 * index + 1], keep_inside(lines[2 * index], whole, once), twice)
        size = min_(part.size, whole.size + 4) if part.size >= 3 else 0
        copy(Polygon(twice, size), kept + ends[index])
        ends[index + 1] = ends[index] + size

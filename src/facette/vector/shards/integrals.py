"""Sums of a picture's channels over triangles, at a cost of one step for each row."""

import numpy as np

from facette import jit
from facette.jit import Pointer, PointerTo, dvec2, dvec4, float64
from facette.shader import Int, Value, clamp, int_, max_, min_

CHANNELS = 8


class Integrals:
    """Of a picture (height, width, 8). What lies outside it counts for nothing."""

    def __init__(self, picture: np.ndarray) -> None:
        self._height, self._width = picture.shape[:2]
        self._running = np.zeros((self._height, self._width + 1, CHANNELS))
        np.cumsum(picture, axis=1, out=self._running[:, 1:])

    def over(self, corners: np.ndarray) -> np.ndarray:
        """(..., 8) for triangles (..., 3, 2)."""
        sums = np.empty((*corners.shape[:-2], CHANNELS))
        corners = np.ascontiguousarray(corners, np.float64)
        _integrate(corners, sums.size // CHANNELS, self._running, self._width, self._height, sums)
        return sums


def _x_at(a: Value, b: Value, y: Value) -> Value:
    return a.x + (b.x - a.x) * (y - a.y) / max_(b.y - a.y, 1e-9)


def _left_of(running: Pointer, width: Int, row: Int | int, x: Value, half: int) -> Value:
    """Four channels, summed over a row as far as x."""
    column = clamp(int_(x), 0, width - 1)
    at = 2 * (row * (width + 1) + column) + half
    return running[at] + (running[at + 2] - running[at]) * clamp(x - float64(column), 0.0, 1.0)


@jit.kernel(PointerTo(dvec2), int_, PointerTo(dvec4), int_, int_, PointerTo(dvec4))
def _integrate(
    corners: Pointer, count: Int, running: Pointer, width: Int, height: Int, sums: Pointer
) -> None:
    for index in range(count):
        top, middle, bottom = (corners[3 * index + corner] for corner in range(3))
        if middle.y < top.y:
            top, middle = middle, top
        if bottom.y < middle.y:
            middle, bottom = bottom, middle
        if middle.y < top.y:
            top, middle = middle, top

        totals = [dvec4(0.0), dvec4(0.0)]
        for start, end in ((top, middle), (middle, bottom)):
            first, second = totals
            for row in range(max_(int_(start.y), 0), min_(int_(end.y), height - 1) + 1):
                low, high = max_(float64(row), start.y), min_(float64(row + 1), end.y)
                one, other = (
                    _x_at(top, bottom, (low + high) / 2),
                    _x_at(start, end, (low + high) / 2),
                )
                left, right, share = min_(one, other), max_(one, other), max_(high - low, 0.0)
                spans = [
                    _left_of(running, width, row, right, half)
                    - _left_of(running, width, row, left, half)
                    for half in range(2)
                ]
                first, second = first + share * spans[0], second + share * spans[1]
            totals = [first, second]
        sums[2 * index], sums[2 * index + 1] = totals

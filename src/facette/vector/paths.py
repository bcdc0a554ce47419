"""Shapes made of runs of points, and their spelling as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from facette import jit
from facette.geometry.polygons import ranges
from facette.jit import Pointer, PointerTo, int64, uint8
from facette.shader import Int, int_

# A sign, digits, a point and a suffix
_LONGEST_NUMBER = 1 + 18 + 1 + 4


@dataclass(frozen=True, eq=False)
class Paths:
    """Shapes laid end to end. Each is a list of runs, and each run is a list of points.

    In a filled shape the runs are rings, which close by themselves. Holes are wound the other way,
    so either fill rule works. In a stroked shape a closed run ends with its first point.
    """

    points: np.ndarray
    """(n, 2) float64 pixels from the picture's top left corner."""
    run_starts: np.ndarray
    """Where each run begins in `points`, and last their number."""
    shape_starts: np.ndarray
    """Where each shape begins in the runs, and last their number."""

    @classmethod
    def of(
        cls, points: np.ndarray, run_sizes: np.ndarray, run_shapes: np.ndarray, count: int
    ) -> "Paths":
        """From runs that are in the order of their shapes."""
        shape_sizes = np.bincount(run_shapes, minlength=count)
        return cls(points, starts_of(run_sizes), starts_of(shape_sizes))

    @classmethod
    def joined(cls, many: Sequence["Paths"]) -> "Paths":
        return cls(
            np.concatenate([each.points for each in many]),
            starts_of(np.concatenate([np.diff(each.run_starts) for each in many])),
            starts_of(np.concatenate([np.diff(each.shape_starts) for each in many])),
        )

    def __len__(self) -> int:
        return len(self.shape_starts) - 1

    def __getitem__(self, shape: int) -> list[np.ndarray]:
        starts = self.run_starts[self.shape_starts[shape] : self.shape_starts[shape + 1] + 1]
        return [self.points[start:end] for start, end in pairwise(starts)]

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        return map(self.__getitem__, range(len(self)))

    @property
    def run_shapes(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.shape_starts))

    def take(self, shapes: np.ndarray) -> "Paths":
        shape_sizes = np.diff(self.shape_starts)[shapes]
        runs = ranges(self.shape_starts[shapes], shape_sizes)
        run_sizes = np.diff(self.run_starts)[runs]
        points = self.points[ranges(self.run_starts[runs], run_sizes)]
        return Paths(points, starts_of(run_sizes), starts_of(shape_sizes))

    def areas(self) -> np.ndarray:
        """Of each filled shape, in square pixels."""
        following = np.arange(1, len(self.points) + 1)
        following[self.run_starts[1:] - 1] = self.run_starts[:-1]
        (x, y), (next_x, next_y) = self.points.T, self.points[following].T
        shapes = np.repeat(self.run_shapes, np.diff(self.run_starts))
        return np.bincount(shapes, x * next_y - next_x * y, len(self)) / 2

    def rounded(self, step: float, filled: bool) -> "Paths":
        """In whole multiples of `step`, without repeated points or rings that have collapsed."""
        grid = np.rint(self.points / step).astype(np.int64)
        runs = np.repeat(np.arange(len(self.run_starts) - 1), np.diff(self.run_starts))
        previous = np.arange(-1, len(grid) - 1)
        previous[self.run_starts[:-1]] = self.run_starts[1:] - 1
        moves = grid - grid.take(previous, axis=0)
        kept = (moves[:, 0] | moves[:, 1]) != 0
        if not filled:
            kept[self.run_starts[:-1]] = True
        sizes = np.bincount(runs[kept], minlength=len(self.run_starts) - 1)
        whole = sizes >= (3 if filled else 1)
        points = grid.compress(kept & whole[runs], axis=0)
        return Paths.of(points, sizes[whole], self.run_shapes[whole], len(self))

    def svg_data(self, step: float, filled: bool = True, places: int = 0) -> list[str]:
        """Each shape for SVG's `d` or CSS's `path()`, as relative moves.

        They count steps of so many pixels, with a decimal point `places` from the end.
        """
        grid = self.rounded(step, filled)
        points, firsts, lasts = grid.points, grid.run_starts[:-1], grid.run_starts[1:] - 1
        if not len(points):
            return [""] * len(self)
        # A move starts where the pen was left: after `z` at its ring's start, in a new shape at 0.
        pen = np.roll(points, 1, axis=0)
        if filled:
            pen[firsts[1:]] = points[firsts[:-1]]
        pen[grid.run_starts[grid.shape_starts[:-1][np.diff(grid.shape_starts) > 0]]] = 0
        numbers = (points - pen).reshape(-1)
        suffixes = np.roll(np.where(numbers < 0, 0, ord(" ")).astype(np.int32), -1)
        if filled:
            suffixes[2 * lasts + 1] = _packed("zm")
        else:  # A run of one point is a dot, which needs a line of no length for its round caps.
            suffixes[2 * lasts + 1] = np.where(firsts == lasts, _packed("h0m"), _packed("m"))
        return [text and "m" + text[:-1] for text in grid._spelled(numbers, suffixes, places)]

    def pdf_data(self, step: float, filled: bool = True, places: int = 0) -> list[str]:
        """Each shape as PDF's path operators, in the same units as `svg_data`."""
        grid = self.rounded(step, filled)
        if not filled:
            grid = grid._with_dots_doubled()
        suffixes = np.tile(np.array([ord(" "), _packed(" l ")], np.int32), len(grid.points))
        suffixes[2 * grid.run_starts[:-1] + 1] = _packed(" m ")
        if filled:
            suffixes[2 * grid.run_starts[1:] - 1] = _packed(" l h")
        texts = grid._spelled(grid.points.reshape(-1), suffixes, places)
        return [text.replace("h", "h\n") for text in texts]

    def _with_dots_doubled(self) -> "Paths":
        sizes = np.diff(self.run_starts)
        points = self.points.repeat(np.repeat(1 + (sizes == 1), sizes), axis=0)
        return Paths(points, starts_of(np.maximum(sizes, 2)), self.shape_starts)

    def _spelled(self, numbers: np.ndarray, suffixes: np.ndarray, places: int) -> list[str]:
        letters = np.empty(len(numbers) * _LONGEST_NUMBER, np.uint8)
        ends = np.zeros(len(numbers) + 1, np.int64)
        _spell(numbers, suffixes, len(numbers), places, letters, ends[1:])
        text = letters[: ends[-1]].tobytes().decode("ascii")
        bounds = ends[2 * self.run_starts[self.shape_starts]].tolist()
        return [text[start:end] for start, end in pairwise(bounds)]


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each of several things laid end to end begins, and last where they all end."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def _packed(letters: str) -> int:
    return int.from_bytes(letters.encode(), "little")


@jit.kernel(PointerTo(int64), PointerTo(int_), int_, int_, PointerTo(uint8), PointerTo(int64))
def _spell(
    numbers: Pointer, suffixes: Pointer, count: Int, places: Int, text: Pointer, ends: Pointer
) -> None:
    """Write each number in decimal, followed by the up to four letters packed in its suffix."""
    end = int64(0)
    for index in range(count):
        if numbers[index] < 0:
            text[end] = ord("-")
            end += 1
        rest, decimals = abs(numbers[index]), places
        while decimals > 0 and rest % 10 == 0:
            rest, decimals = rest // 10, decimals - 1
        digits, bound = int_(1), int64(10)
        while (rest >= bound or digits < decimals) and digits < 18:
            digits, bound = digits + 1, bound * 10
        length = digits + int_(decimals > 0)
        for place in range(length):
            if place == decimals and decimals > 0:
                text[end + length - 1 - place] = ord(".")
            else:
                text[end + length - 1 - place] = ord("0") + rest % 10
                rest //= 10
        end += length
        suffix = suffixes[index]
        while suffix != 0:
            text[end] = suffix & 0xFF
            end, suffix = end + 1, suffix >> 8
        ends[index] = end

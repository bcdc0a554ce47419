"""What animated formats store: the part of each frame that changes, and for how long it shows."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np


class Patch(NamedTuple):
    """A rectangle of pixels that replaces what is at its place."""

    left: int
    top: int
    pixels: np.ndarray

    @classmethod
    def around(cls, picture: np.ndarray, marked: np.ndarray) -> "Patch":
        """The marked pixels' box, or one pixel. It starts at even coordinates, as WebP asks."""
        rows, columns = (np.flatnonzero(marked.any(axis=axis)).tolist() or [0] for axis in (1, 0))
        left, top = columns[0] & ~1, rows[0] & ~1
        return cls(left, top, picture[top : rows[-1] + 1, left : columns[-1] + 1])

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


def changes(pictures: Iterable[np.ndarray]) -> Iterator[Patch]:
    """The first picture whole, then what differs from the one before. They are RGBA or indices."""
    before = None
    for picture in pictures:
        # A copy, because the caller may draw the next frame into the same array.
        now = picture.copy() if picture.ndim == 2 else picture.copy().view(np.uint32)[..., 0]
        yield Patch(0, 0, picture) if before is None else Patch.around(picture, now != before)
        before = now


def ticks(frame: int, ticks_per_frame: float) -> int:
    """How long a frame lasts on a coarse clock, rounded so that the error does not add up."""
    start, end = (math.floor(number * ticks_per_frame + 0.5) for number in (frame, frame + 1))
    return end - start

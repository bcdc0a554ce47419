"""Fitting triangles to a picture, so that one colour each loses as little as it can.

A triangle costs the variance of the picture's features inside it, plus what it covers of the
background, less what it covers of the figure. Moves, flips and splits each lower the total, as in
Lawonn and Günther's "Stylized Image Triangulation" (2019).
"""

import numpy as np

from facette.vector.shards.integrals import Integrals
from facette.vector.shards.libraries import library
from facette.vector.shards.triangles import areas, cross, sides

# Costs for each pixel, beside squared distances in Oklab.
_OFF_SILHOUETTE = 0.1
_SPRAWL = 0.001  # for the squared sides, which keeps shards of a size
_SLIVER = 0.003  # for the ratio of those to the area, which keeps them plump
_NOTCH = 0.3  # for the square of how far inside the silhouette a corner of the outline lies

_GROWTH = 0.2  # the share of triangles that one round adds
_COMPASS = np.array([(0, 0), *((np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 4)])


class Mosaic:
    """Triangles that share corners and never overlap. A side is numbered 3 * triangle + corner."""

    def __init__(
        self, corners: np.ndarray, features: np.ndarray, mask: np.ndarray, count: int
    ) -> None:
        """Start from `corners` (n, 3, 2), to end as `count`. `features` has six channels."""
        self.points, triangles = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
        self.triangles = triangles.reshape(-1, 3)
        self._count, self._usual_area = count, mask.sum() / count
        self._random = np.random.default_rng(0)
        self._insets = (library("scipy.ndimage").distance_transform_edt(mask) - 1).clip(0)
        linear = (features**2).sum(axis=2) + _OFF_SILHOUETTE * (1 - 2 * mask)
        self._integrals = Integrals(np.dstack([np.ones_like(linear), linear, features]))

    def fit(self, seeds: np.ndarray) -> None:
        """Take in the seeds (n, 2) that suit, and grow to the full count."""
        self._plant(seeds)
        while len(self.triangles) < self._count:
            self._settle(0.3, 0.1)
            self._split(
                min(self._count - len(self.triangles), 2 + int(_GROWTH * len(self.triangles)))
            )
        self._settle(0.4, 0.2, 0.3, 0.1, 0.2, 0.1, 0.05, 0.1, 0.03, 0.015)

    def _costs(self, corners: np.ndarray) -> np.ndarray:
        sums, area = self._integrals.over(corners), areas(corners)
        error = sums[..., 1] - (sums[..., 2:] ** 2).sum(axis=-1) / (sums[..., 0] + 1e-9)
        squares, safe_area = (sides(corners) ** 2).sum(axis=(-1, -2)), np.maximum(area, 1e-9)
        sprawl = _SPRAWL * squares * area / self._usual_area
        sliver = _SLIVER * self._usual_area * squares / (4 * np.sqrt(3) * safe_area)
        return np.where(area > 0, error + (sprawl + sliver) / np.sqrt(self._count), np.inf)

    def _inset(self, points: np.ndarray) -> np.ndarray:
        """How far points (..., 2) lie inside the silhouette."""
        return (
            library("scipy.ndimage").map_coordinates(self._insets, points.T[::-1] - 0.5, order=1).T
        )

    def _ends(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each side's tail and head, and the corner that faces it."""
        return tuple(np.roll(self.triangles, -k, axis=1).ravel() for k in range(3))  # type: ignore[return-value]

    def _twins(self) -> np.ndarray:
        """The side that runs the other way, or -1 on the outline."""
        tails, heads, _ = self._ends()
        numbers = np.full((len(self.points),) * 2, -1, np.int16)
        numbers[tails, heads] = np.arange(len(tails))
        return numbers[heads, tails].astype(int)

    def _apart(self, gains: np.ndarray, twins: np.ndarray) -> np.ndarray:
        """The sides that gain most in both of their triangles, each once and the best first."""
        numbers = np.arange(len(gains))
        is_best = np.repeat(gains.reshape(-1, 3).argmax(axis=1), 3) == numbers % 3
        chosen = numbers[is_best & (is_best[twins] | (twins < 0)) & (twins < numbers)]
        return chosen[np.argsort(-gains[chosen], kind="stable")]

    def _settle(self, *strides: float) -> None:
        for stride in strides:
            self._flip()
            self._move(stride * np.sqrt(self._usual_area))
        self._flip()

    def _plant(self, seeds: np.ndarray) -> None:
        """Make corners of the seeds, in rounds of one for each triangle."""
        clearance = 0.35 * np.sqrt(self._usual_area)
        tails, heads, _ = (self.points[ends[self._twins() < 0]] for ends in self._ends())
        offsets, rims = seeds[:, None] - tails, heads - tails
        along = ((offsets * rims).sum(axis=2) / (rims**2).sum(axis=1)).clip(0, 1)
        gaps = np.linalg.norm(offsets - along[..., None] * rims, axis=2)
        seeds = seeds[gaps.min(axis=1) > clearance]
        while len(seeds) and (room := (self._count * 2 // 3 - len(self.triangles)) // 2) > 0:
            corners = self.points[self.triangles]
            inside = cross(sides(corners), seeds[:, None, None] - corners).min(axis=2) > 1e-3
            seeds, homes = seeds[inside.any(axis=1)], inside[inside.any(axis=1)].argmax(axis=1)
            homes, chosen = (each[:room] for each in np.unique(homes, return_index=True))
            (a, b, c), new = self.triangles[homes].T, self._added(seeds[chosen])
            self.triangles[homes, 2] = new
            self.triangles = np.vstack([self.triangles, np.c_[b, c, new], np.c_[c, a, new]])
            seeds = np.delete(seeds, chosen, axis=0)
            self._flip()

    def _added(self, points: np.ndarray) -> np.ndarray:
        self.points = np.vstack([self.points, points])
        return np.arange(len(self.points) - len(points), len(self.points))

    def _flip(self) -> None:
        """Swap the diagonals of quadrilaterals while that gains."""
        for _ in range(8):
            (a, _, c), twins = self._ends(), self._twins()
            costs = np.repeat(self._costs(self.points[self.triangles]), 3)
            flipped = np.c_[a, c[twins], c]
            after = self._costs(self.points[flipped])
            gains = np.where(twins < 0, -np.inf, costs + costs[twins] - (after + after[twins]))
            chosen = self._apart(gains, twins)
            chosen = chosen[gains[chosen] > 1e-9]
            if not len(chosen):
                return
            pairs = np.r_[chosen, twins[chosen]]
            self.triangles[pairs // 3] = flipped[pairs]

    def _move(self, stride: float) -> None:
        """Let each corner take the best of eight steps. Neighbours never step together."""
        tails, heads, facing = self._ends()
        outline = np.c_[tails, heads][self._twins() < 0]
        ranks = self._random.permutation(len(self.points))
        while (ranks >= 0).any():
            rivals = np.full(len(ranks), -1)
            np.maximum.at(rivals, tails, np.maximum(ranks[heads], ranks[facing]))
            movers = np.flatnonzero(ranks > rivals)
            ranks[movers] = -1

            around = np.flatnonzero(np.isin(tails, movers))
            steps = stride * self._random.uniform(0.5, 1) * _COMPASS
            tried = np.repeat(self.points[np.c_[tails, heads, facing][around]][:, None], 9, axis=1)
            tried[:, :, 0] += steps
            totals = np.zeros((len(ranks), len(steps)))
            np.add.at(totals, tails[around], self._costs(tried))
            rim = np.intersect1d(movers, outline)
            totals[rim] += _NOTCH * self._inset(self.points[rim, None] + steps) ** 2
            before = self.points.copy()
            self.points[movers] += steps[totals[movers].argmin(axis=1)]
            self._undo_crossings(outline, before)

    def _undo_crossings(self, outline: np.ndarray, before: np.ndarray) -> None:
        """Covering the figure twice would pay, so the outline may not run over itself."""
        while True:
            moved = outline[(self.points != before).any(axis=1)[outline].any(axis=1)]
            (a, b), (c, d) = self.points[moved.T][:, :, None], self.points[outline.T]
            straddles = cross(b - a, c - a) * cross(b - a, d - a) < 0
            crosses = straddles & (cross(d - c, a - c) * cross(d - c, b - c) < 0)
            culprits = moved[crosses.any(axis=1)]
            if not len(culprits):
                return
            self.points[culprits] = before[culprits]

    def _split(self, room: int) -> None:
        """Halve the sides where it gains most, for up to `room` more triangles."""
        (a, b, c), twins = self._ends(), self._twins()
        is_inner = twins >= 0
        middles, run = (self.points[a] + self.points[b]) / 2, self.points[b] - self.points[a]

        # The gain is judged with the new corner a little to either side, where it may go next.
        bulges = np.array([0, 0.08, -0.08, 0.2, -0.2])[:, None, None] * run[:, ::-1] * (1, -1)
        halves = np.stack([self.points[np.c_[a, a, c]], self.points[np.c_[b, b, c]][:, [2, 0, 1]]])
        tried = np.repeat(halves[:, None], len(bulges), axis=1)
        tried[:, :, :, 1] = middles + bulges
        gains = np.repeat(self._costs(self.points[self.triangles]), 3) - self._costs(tried).sum(0)
        shared = (gains + gains[[0, 2, 1, 4, 3]][:, twins]) / 2
        gains = np.where(is_inner, shared, gains).max(axis=0)
        if room == 1:
            gains[is_inner] = -np.inf

        chosen = self._apart(gains, twins)
        chosen = chosen[np.isfinite(gains[chosen])]
        chosen = chosen[np.cumsum(1 + is_inner[chosen]) <= room]
        new, inner = self._added(middles[chosen]), is_inner[chosen]
        cut, new = np.r_[chosen, twins[chosen[inner]]], np.r_[new, new[inner]]
        self.triangles[cut // 3] = np.c_[a[cut], new, c[cut]]
        self.triangles = np.vstack([self.triangles, np.c_[new, b[cut], c[cut]]])

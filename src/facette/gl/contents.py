"""What a framebuffer holds: a clear, the draws since, and planes kept from before those.

Most frames are cleared, drawn and read once, and then no depth or sample ever needs to leave the
cache. So at first only the pictures are written, and the draws are remembered. If more is drawn
on top, they are rendered once more into planes that last, and planes are kept from then on.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from facette.errors import Error
from facette.gl import batch
from facette.gl.buffer import Array
from facette.gl.stages.depth_stencil import DEPTH_GROUP, STENCIL_GROUP
from facette.gl.stages.layout import PLANE, TILE
from facette.gl.stages.pixels import FORMATS
from facette.gl.stages.resolve import ResolveSpec
from facette.gl.surfaces import SurfaceLayout
from facette.jit import address_of

# Keys of the pictures that are no outputs. Under multisampling they show the first sample.
DEPTH, STENCIL = DEPTH_GROUP, STENCIL_GROUP
_CLEAR = struct.Struct("2i")
_LEAVE = _CLEAR.pack(False, 0)


class Contents:
    def __init__(self, size: tuple[int, int], surfaces: tuple[SurfaceLayout, ...]) -> None:
        self._size, self._surfaces = size, surfaces
        self._groups = [surface.groups for surface in surfaces]
        self._queue = batch.Queue()
        self._clears: list[Mapping[int, int]] = [{} for _ in surfaces]  # a word for each group
        self._planes: list[Array] = []
        self._keeps_planes = False
        self._is_spoiled = False
        self._pictures: dict[str | int, Array] = {}
        self._also_read: set[int] = set()  # what has been asked for once will be again

    def clear(self, words: list[Mapping[int, int]]) -> None:
        if self._covers_all(words):
            self._queue, self._clears, self._is_spoiled = batch.Queue(), words, False
        else:
            self.settle()
            self._clears = [{**old, **new} for old, new in zip(self._clears, words, strict=True)]
        self._pictures = {}

    def _covers_all(self, clears: list[Mapping[int, int]]) -> bool:
        return [len(words) for words in clears] == self._groups

    def add(self, draw: batch.QueuedDraw, instances: int, first_instance: int = 0) -> None:
        if self._pictures:
            self._pictures, self._keeps_planes = {}, True
        if draw.primitives.length == 0:
            return
        for first, count in draw.parts(instances) if instances != 1 else ((0, 1),):
            if self._queue.load + draw.load * count > batch.BATCH_WORDS:
                self.settle()
            self._queue.add(draw, first_instance + first, count)

    def settle(self, counts: Array | None = None) -> None:
        """Render the waiting draws into planes that last."""
        if self._queue.length:
            self._render([[] for _ in self._surfaces], keep=True, counts=counts)

    def picture(self, key: str | int) -> Array:
        if key not in self._pictures:
            if isinstance(key, int):
                self._also_read.add(key)
            pictures, readouts = self._new_pictures()
            self._render(readouts, keep=self._keeps_planes or not self._covers_all(self._clears))
            self._pictures |= pictures
        return self._pictures[key]

    def _new_pictures(self) -> tuple[dict[str | int, Array], list[list[Any]]]:
        pictures: dict[str | int, Array] = {}
        readouts: list[list[Any]] = [[] for _ in self._surfaces]

        def add(key: str | int, surface: int, group: int, spec: ResolveSpec) -> None:
            if key not in self._pictures:
                channels = (spec.format.channels,) * (spec.format.channels > 1)
                pictures[key] = _allocate((*self._size[::-1], *channels), spec.format.dtype)
                plane = group * self._surfaces[surface].samples
                readouts[surface].append((spec, plane, pictures[key]))

        for index, surface in enumerate(self._surfaces):
            for each in surface.attachments:
                add(
                    each.name,
                    index,
                    each.group,
                    ResolveSpec(each.format, surface.samples, each.straight_alpha),
                )
        for key in self._also_read:
            add(key, 0, key, ResolveSpec(FORMATS["r32f" if key == DEPTH else "r8"], 1))
        return pictures, readouts

    def _render(self, readouts: list[list[Any]], keep: bool, counts: Array | None = None) -> None:
        if self._is_spoiled:
            raise Error("an earlier draw into this framebuffer was stopped midway; clear it first")
        if keep and not self._planes:
            tiles = -(-self._size[0] // TILE) * -(-self._size[1] // TILE)
            lengths = [tiles * each.groups * each.samples * PLANE + 16 for each in self._surfaces]
            self._planes = [_allocate((length,), np.int32) for length in lengths]

        needs_stencil = keep or STENCIL in self._also_read
        needs_stencil = needs_stencil or any(each.uses_stencil for each in self._queue.stages())
        targets = []
        for index, (surface, words) in enumerate(zip(self._surfaces, self._clears, strict=True)):
            clears = [
                _CLEAR.pack(True, words[group])
                if group in words and (group != STENCIL or needs_stencil)
                else _LEAVE
                for group in range(surface.groups)
            ]
            kept = (address_of(self._planes[index]) + 63) & -64 if keep else 0
            targets.append(batch.Target(surface, kept, b"".join(clears), readouts[index]))

        # Draws that start from a clear can be run again after an interruption; others cannot.
        self._is_spoiled = keep and not self._covers_all(self._clears)
        batch.render(self._queue, self._size, targets, counts)
        self._is_spoiled = False
        if keep:
            self._queue, self._clears = batch.Queue(), [{} for _ in self._surfaces]


def _allocate(shape: tuple[int, ...], dtype: Any) -> Array:
    try:
        return np.empty(shape, dtype)
    except MemoryError:
        raise Error("there is not enough memory for a framebuffer of this size") from None

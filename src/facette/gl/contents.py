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
from facette.gl.queue import Footprint, Owners, Queue
from facette.gl.stages.depth_stencil import DEPTH_GROUP, STENCIL_GROUP
from facette.gl.stages.layout import PLANE
from facette.gl.stages.pixels import FORMATS, Format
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
        self._queue = Queue()
        self._clears: list[Mapping[int, int]] = [{} for _ in surfaces]  # a word for each group
        self._planes: list[Array] = []
        self._keeps_planes = False
        self._is_spoiled = False
        self._pictures: dict[str | int, Array] = {}
        self._also_read: set[int] = set()  # what has been asked for once will be again

    def clear(self, words: list[Mapping[int, int]]) -> None:
        if self._covers_all(words):
            self._queue, self._clears, self._is_spoiled = Queue(), words, False
        else:
            self.settle()
            self._clears = [{**old, **new} for old, new in zip(self._clears, words, strict=True)]
        self._pictures = {}

    def _covers_all(self, clears: list[Mapping[int, int]]) -> bool:
        return [len(words) for words in clears] == self._groups

    def add(self, footprint: Footprint, data: bytes, owners: Owners) -> None:
        if self._pictures:
            self._pictures, self._keeps_planes = {}, True
        while footprint.primitives.length and not self._queue.add(footprint, data, owners):
            self.settle()

    def add_queue(self, queue: Queue) -> None:
        """Follow the waiting draws with these. Nothing may have been read since the clear."""
        self.settle()
        self._queue = queue

    def settle(self, counts: Array | None = None) -> None:
        """Render the waiting draws into planes that last."""
        if self._queue.length:
            self._render({}, keep=True, counts=counts)

    def picture(self, key: str | int) -> Array:
        if key not in self._pictures:
            if isinstance(key, int):
                self._also_read.add(key)
            pictures = {
                key: allocate(picture_shape(self._size, spec.format), spec.format.dtype)
                for key, (_, _, spec) in self._sources().items()
                if key not in self._pictures
            }
            self.write(pictures)
            self._pictures |= pictures
        return self._pictures[key]

    def write(self, pictures: Mapping[Any, Array]) -> None:
        """Render into arrays of the right shapes and types."""
        self._render(pictures, keep=self._keeps_planes or not self._covers_all(self._clears))

    def _sources(self) -> dict[str | int, tuple[int, int, ResolveSpec]]:
        """For each picture: its surface, its first group of planes, and how it is resolved."""
        sources: dict[str | int, tuple[int, int, ResolveSpec]] = {
            each.name: (
                index,
                each.group,
                ResolveSpec(each.format, surface.samples, each.straight_alpha),
            )
            for index, surface in enumerate(self._surfaces)
            for each in surface.attachments
        }
        for key in self._also_read:
            sources[key] = 0, key, ResolveSpec(FORMATS["r32f" if key == DEPTH else "r8"], 1)
        return sources

    def targets(self, pictures: Mapping[Any, Array], keep: bool = False) -> list[batch.Target]:
        """What a batch does to each surface to fill these pictures, and with `keep` the planes."""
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
            targets.append(batch.Target(surface, kept, b"".join(clears), []))
        for key, (index, group, spec) in self._sources().items():
            if key in pictures:
                plane = group * self._surfaces[index].samples
                targets[index].readouts.append((spec, plane, pictures[key]))
        return targets

    def _render(
        self, pictures: Mapping[Any, Array], keep: bool, counts: Array | None = None
    ) -> None:
        if self._is_spoiled:
            raise Error("an earlier draw into this framebuffer was stopped midway; clear it first")
        if keep and not self._planes:
            tiles = batch.tile_count(self._size)
            lengths = [tiles * each.groups * each.samples * PLANE + 16 for each in self._surfaces]
            self._planes = [allocate((length,), np.int32) for length in lengths]

        # Draws that start from a clear can be run again after an interruption; others cannot.
        self._is_spoiled = keep and not self._covers_all(self._clears)
        batch.render(self._queue, self._size, self.targets(pictures, keep), counts)
        self._is_spoiled = False
        if keep:
            self._queue, self._clears = Queue(), [{} for _ in self._surfaces]


def picture_shape(size: tuple[int, int], format: Format) -> tuple[int, ...]:
    return (size[1], size[0], format.channels) if format.channels > 1 else (size[1], size[0])


def allocate(shape: tuple[int, ...], dtype: Any) -> Array:
    try:
        return np.empty(shape, dtype)
    except MemoryError:
        raise Error(f"there is not enough memory for pictures of shape {shape}") from None

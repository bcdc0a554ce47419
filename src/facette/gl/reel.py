"""Draws that are checked and packed once, and then played with other uniforms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.gl import frames
from facette.gl.buffer import Array, Buffer, as_numbers
from facette.gl.contents import Contents
from facette.gl.drawable import Bound, Drawable
from facette.gl.framebuffer import Framebuffer
from facette.gl.frames import Patches
from facette.gl.program import Link, Program
from facette.gl.queue import Queue
from facette.gl.state import State
from facette.gl.surfaces import Output
from facette.gl.textures import Texture
from facette.gl.uniforms import ADDRESS, Misfit, find_texture


class _Take(NamedTuple):
    """One batch of a reel, and where in its data each draw begins, by what the draw reads."""

    queue: Queue
    by_link: dict[tuple[Link, tuple[Any, ...]], list[int]]  # with the variants of its textures
    owners: list[tuple[int, Sequence[Buffer | Texture]]]


class Reel(Drawable):
    """One frame's clear and draws, to be rendered again and again with no Python for each draw.

        reel = gl.Reel((128, 128))
        reel.draw(program, attributes, indices, uniforms={"mvp": matrices[0], "image": image})
        reel.play({"mvp": matrices[1]}).color       # one frame
        reel.render({"mvp": matrices})["color"]     # (frames, 128, 128, 4)

    A uniform that is given later replaces that of its name in every draw. Each frame has the
    bytes that a `Framebuffer` would give. Once recorded, a reel may be shared by threads.
    """

    def __init__(
        self,
        size: tuple[int, int],
        samples: int = 1,
        outputs: str | Output | Sequence[str | Output] | Mapping[str, str | Output] = "rgba8",
    ) -> None:
        super().__init__(size, samples, outputs)
        self.clear()

    def clear(
        self,
        color: ArrayLike | Mapping[str, ArrayLike] = (0, 0, 0, 0),
        depth: float = 1.0,
        stencil: int = 0,
    ) -> None:
        """Forget all draws, and start each frame from these values."""
        defaults, given = (
            self._clear_words((0, 0, 0, 0), 1.0, 0),
            self._clear_words(color, depth, stencil),
        )
        self._clears: list[Mapping[int, int]] = [
            {**a, **b} for a, b in zip(defaults, given, strict=True)
        ]
        self._takes = [_Take(Queue(), {}, [])]
        self._draws: list[Bound] = []

    def draw(
        self,
        program: Program,
        attributes: Mapping[str, ArrayLike | Buffer] | None = None,
        indices: ArrayLike | Buffer | None = None,
        mode: str = "triangles",
        uniforms: Mapping[str, Any] | None = None,
        instances: int = 1,
        state: State | None = None,
        *,
        count: int | None = None,
    ) -> None:
        """As `Framebuffer.draw`, for every frame."""
        self._add(self._bind(program, attributes, indices, mode, uniforms, instances, state, count))

    def spliced(self, numbers: Sequence[int], other: Reel) -> Reel:
        """A copy in which the draws with these numbers are those of another reel, in order."""
        if other._key != self._key or len(numbers) != len(other._draws):
            raise Error("a reel to splice in needs the same outputs, and a draw for each number")
        draws, (take, *later) = self._draws.copy(), self._takes
        fits = not later and take.queue.length == len(draws)
        for number, new in zip(numbers, other._draws, strict=True):
            old, draws[number] = draws[number], new
            fits = fits and new[0].fits(old[0]) and new[3:] == old[3:]

        reel = copy(self)
        if not fits:
            reel._takes, reel._draws = [_Take(Queue(), {}, [])], []
            for each in draws:
                reel._add(each)
            return reel
        queue, owners = take.queue.fork(draws), take.owners.copy()
        for number in numbers:
            queue.replace(number % len(draws), *draws[number][:2])
            owners[number] = owners[number][0], draws[number][2]
        by_link = {kind: starts.copy() for kind, starts in take.by_link.items()}
        reel._takes, reel._draws = [_Take(queue, by_link, owners)], draws
        return reel

    def _add(self, draw: Bound) -> None:
        self._draws.append(draw)
        footprint, data, owners, instances, link = draw
        kind = link, tuple([each.variant for each in owners[len(owners) - len(link.samplers) :]])
        for _, part in footprint.parts(instances) if footprint.primitives.length else ():
            while not (take := self._takes[-1]).queue.add(part, data, owners):
                self._takes.append(_Take(Queue(), {}, []))
            start = (len(take.queue.data) - len(data)) // 4
            take.by_link.setdefault(kind, []).append(start)
            take.owners.append((start, owners))

    def play(self, uniforms: Mapping[str, Any] | None = None) -> Framebuffer:
        """A new framebuffer, as it stands after the draws with these uniforms."""
        target = Framebuffer(self.size, self.samples, self.outputs)
        target.contents.clear(self._clears)
        for take in self._takes:
            patches = Patches(1)
            for link, variants, starts in _links(take):
                for offset, data in _replacements(link, variants, uniforms or {}, patches.owners):
                    patches.add(starts + offset // 4, np.frombuffer(data, np.int32))
            target.contents.add_queue(patches.applied(take.queue, 0))
        return target

    def render(
        self,
        uniforms: Mapping[str, Any] | None = None,
        buffers: Mapping[Buffer, ArrayLike] | None = None,
        out: Mapping[str, Array] | None = None,
    ) -> dict[str, Array]:
        """Many frames, as an array with a leading axis for each output.

        Args:
            uniforms: arrays, or dicts of them as structs, with a leading axis for the frame.
            buffers: for an attribute's `Buffer`, what stands in for it, likewise.
            out: arrays to write into, by output.
        """
        uniforms = uniforms or {}
        stand_ins = {old: _stacked(old, new) for old, new in (buffers or {}).items()}
        lengths = {*_lengths(uniforms), *(len(new) // len(old) for old, new in stand_ins.items())}
        if len(lengths) != 1 or 0 in lengths:
            raise Error(f"uniforms and buffers need one number of frames, not {sorted(lengths)}")
        (count,) = lengths

        takes = []
        for take in self._takes:
            patches = Patches(count)
            for link, _, starts in _links(take):
                for uniform, slot in link.slots.items():
                    if uniform.path[0] in uniforms:
                        patches.add(starts + link.offsets[uniform] // 4, slot.pack_each(uniforms))
            for start, owners in take.owners if stand_ins else ():
                for number, old in enumerate(owners):
                    if isinstance(old, Buffer) and old in stand_ins:
                        place = np.array([start + number * ADDRESS.size // 4])
                        patches.add_addresses(place, stand_ins[old].address, old.data.nbytes)
            takes.append((take.queue, patches))

        pictures = frames.stacked_pictures(count, self.size, self.outputs, out)
        frames.render(self._blank, self.size, takes, pictures)
        return pictures

    def _blank(self) -> Contents:
        contents = Contents(self.size, self._surfaces)
        contents.clear(self._clears)
        return contents


def _links(take: _Take) -> Iterator[tuple[Link, tuple[Any, ...], Array]]:
    return ((*kind, np.array(starts)) for kind, starts in take.by_link.items())


def _replacements(
    link: Link, variants: tuple[Any, ...], uniforms: Mapping[str, Any], owners: list[Any]
) -> Iterator[tuple[int, bytes]]:
    """The bytes of those uniforms that a link reads, each with its offset in a draw's data."""
    for sampler, variant in zip(link.samplers, variants, strict=True):
        if sampler.path[0] in uniforms:
            owners.append(texture := find_texture(uniforms, sampler))
            if texture.variant != variant:
                raise Misfit(
                    f"the texture '{sampler.path[0]}' must keep its format, filter and wrap"
                )
            yield link.offsets[sampler], ADDRESS.pack(texture.address)
    for uniform, slot in link.slots.items():
        if uniform.path[0] in uniforms:
            yield link.offsets[uniform], slot.pack(uniforms)


def _lengths(uniforms: Mapping[str, Any]) -> Iterator[int]:
    for name, value in uniforms.items():
        if isinstance(value, Mapping):
            yield from _lengths(value)
        else:
            yield len(np.atleast_1d(as_numbers(value, f"the uniform '{name}'")))


def _stacked(old: Buffer, values: ArrayLike) -> Buffer:
    """All frames' stand-ins for a buffer, one after another."""
    if not isinstance(old, Buffer):
        raise Error(f"the keys of buffers must be gl.Buffer objects, not {type(old).__name__}")
    array = as_numbers(values, f"what stands in for {old!r}")
    if array.shape[1:] != old.shape or not len(old):
        raise Error(
            f"what stands in for {old!r} must have that shape in each frame, not {array.shape}"
        )
    return Buffer(array.reshape(-1, *old.shape[1:]).astype(old.data.dtype, copy=False))

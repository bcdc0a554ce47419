"""The same draws for many frames, with no Python between them.

    reel = gl.Reel(len(matrices), (128, 128), uniforms={"mvp": matrices})
    reel.draw(program, attributes, indices, state=state)
    reel.render()["color"]                  # (frames, 128, 128, 4)

Threads take whole frames, so this suits many small ones. Each has the bytes that a `Framebuffer`
would give.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.gl import batch
from facette.gl.buffer import Array, Buffer, as_numbers
from facette.gl.contents import Contents, allocate, picture_shape
from facette.gl.framebuffer import Framebuffer
from facette.gl.program import Link, Program
from facette.gl.stages.frames import Frames, frame_task
from facette.gl.stages.layout import Readout, Surface
from facette.gl.stages.pixels import FORMATS
from facette.gl.stages.setup import setup_task
from facette.gl.stages.tile import tile_task
from facette.gl.stages.vertex import vertex_task
from facette.gl.state import State, numbers
from facette.gl.uniforms import ADDRESS, UniformBlock
from facette.gl.vertex_array import vertex_array
from facette.jit import address_of, run_tasks, thread_count
from facette.jit.threads import interruptibly


class TooMuchForAReel(Error):
    """Each thread holds a frame's vertices. Frames this heavy do as well one after another."""


class _OneBatch(Contents):
    def settle(self, counts: Array | None = None) -> None:
        if self.queue.length:
            raise TooMuchForAReel("a reel's frame must be one clear and then one batch of draws")


class Reel:
    """`count` frames that differ only in some uniforms and attributes.

    `uniforms` holds arrays, or dicts of them as structs, with a leading axis for the frame. The
    other arguments are those of `Framebuffer`.
    """

    def __init__(
        self,
        count: int,
        size: tuple[int, int],
        samples: int = 1,
        outputs: Any = "rgba8",
        uniforms: Mapping[str, Any] | None = None,
    ) -> None:
        (self.count,) = numbers("count", [count], 1, 1, 2**31 - 1, int)
        self._target = Framebuffer(size, samples, outputs, contents=_OneBatch)
        self.clear = self._target.clear
        self._uniforms = {n: self._stacked(each, n) for n, each in (uniforms or {}).items()}
        self._first = frame_of(self._uniforms, 0)
        self._rows = _Rows(self.count)
        self._uniform_patches: dict[Link, list[tuple[str, int, range]]] = {}
        self._patches: list[tuple[int, range]] = []  # a byte of the queue's data, and its columns
        self._buffers: list[Buffer] = []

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
        per_frame: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """As `Framebuffer.draw`, for every frame.

        `per_frame` replaces attributes by arrays of their shape behind an axis for the frame.
        """
        attributes, own, contents = attributes or {}, uniforms or {}, self._target.contents
        uniforms, start = {**self._first, **own}, len(contents.queue.data)
        self._target.draw(
            program, attributes, indices, mode, uniforms, instances, state, count=count
        )
        if start == len(contents.queue.data):
            return
        vertices, buffers = vertex_array(attributes, indices, mode, count)
        link = program.bind(vertices.streams, uniforms)[0]
        if link not in self._uniform_patches:
            self._uniform_patches[link] = self._patches_for(link)
        patches = [
            (at, columns) for name, at, columns in self._uniform_patches[link] if name not in own
        ]
        for name, values in (per_frame or {}).items():
            if name not in attributes:
                raise Error(f"per_frame names '{name}', which is not among the attributes")
            number = list(attributes).index(name)
            patches.append((ADDRESS.size * number, self._addresses(name, values, buffers[number])))
        self._patches += [(start + at, columns) for at, columns in patches]

    def render(self, out: Mapping[str, Array] | None = None) -> dict[str, Array]:
        """Each output with a leading axis for the frame, in the arrays of `out` where it has any."""
        target = self._target
        pictures = stacked_pictures(self.count, target.size, target.outputs, out)
        targets = target.contents.targets_into({name: each[0] for name, each in pictures.items()})
        rows = self._rows.copy()
        steps = {address_of(each): each.strides[0] for each in pictures.values()}
        readout_columns = [
            [
                rows.add_addresses(address_of(first), steps[address_of(first)])
                for _, _, first in each.readouts
            ]
            for each in targets
        ]
        _render(target.contents.queue, target.size, targets, rows, self._patches, readout_columns)
        return pictures

    def _stacked(self, value: Any, name: str) -> Any:
        if isinstance(value, Mapping):
            return {key: self._stacked(each, f"{name}.{key}") for key, each in value.items()}
        array = as_numbers(value, f"the uniform '{name}'")
        if array.shape[:1] != (self.count,):
            raise Error(f"the uniform '{name}' needs a value for each of {self.count} frames")
        return array.copy()

    def _patches_for(self, link: Link) -> list[tuple[str, int, range]]:
        """Each per-frame uniform that a link reads: its name, its offset and its columns."""
        patches, offsets = [], link.offsets()
        for uniform, slot in link.slots.items():
            if (name := str(uniform.path[0])) in self._uniforms:
                values = reduce(lambda struct, step: struct[step], slot.names, self._uniforms)
                if not isinstance(values, np.ndarray) or values[0].size * 4 != slot.size:
                    raise Error(f"the uniform '{name}' must hold whole arrays of numbers")
                words = values.astype(uniform.type.dtype).astype(slot.dtype, order="C")
                patches.append((name, offsets[uniform], self._rows.add(words, uniform)))
        return patches

    def _addresses(self, name: str, values: ArrayLike, standing: Buffer) -> range:
        array = as_numbers(values, f"the attribute '{name}'")
        if array.shape != (shape := (self.count, *standing.shape)):
            raise Error(f"per_frame['{name}'] must have shape {shape}, not {array.shape}")
        buffer = Buffer(array.reshape(-1, *shape[2:]).astype(standing.data.dtype, copy=False))
        self._buffers.append(buffer)
        return self._rows.add_addresses(buffer.address, standing.data.nbytes)


def frame_of(uniforms: Mapping[str, Any], frame: int) -> dict[str, Any]:
    """One frame's uniforms, from those with a leading axis."""
    return {
        name: UniformBlock(frame_of(each, frame)) if isinstance(each, Mapping) else each[frame]
        for name, each in uniforms.items()
    }


def stacked_pictures(
    count: int, size: tuple[int, int], outputs: Mapping[str, Any], out: Mapping[str, Array] | None
) -> dict[str, Array]:
    """An array for each `Output`: the caller's, checked, or else a new one."""
    if not isinstance(out := {} if out is None else out, Mapping):
        raise Error(f"out must be a dict of arrays by output, not {type(out).__name__}")
    if unknown := out.keys() - outputs.keys():
        raise Error(f"out has {unknown.pop()!r}, but the outputs are {', '.join(outputs)}")
    pictures: dict[str, Array] = {}
    for name, output in outputs.items():
        format = FORMATS[output.format]
        shape, dtype = (count, *picture_shape(size, format)), np.dtype(format.dtype)
        pictures[name] = (
            checked_out(out[name], name, shape, dtype) if name in out else allocate(shape, dtype)
        )
    return pictures


def checked_out(array: Any, name: str, shape: tuple[int, ...], dtype: Any) -> Array:
    if not isinstance(array, np.ndarray) or (array.shape, array.dtype) != (shape, dtype):
        found = f"{array.dtype} {array.shape}" if hasattr(array, "flags") else type(array).__name__
        raise Error(
            f"out[{name!r}] must be a {np.dtype(dtype)} array of shape {shape}, not {found}"
        )
    if not (array.flags.writeable and array.flags.aligned and array[:1].flags.c_contiguous):
        raise Error(f"out[{name!r}] must be writable, and each of its frames contiguous")
    return array


class _Rows:
    """The words that differ between frames, with a row for each frame."""

    def __init__(self, count: int) -> None:
        self.count, self.width = count, 0
        self.blocks: list[Array] = [np.empty((count, 0), np.int32)]
        self._known: dict[Any, range] = {}

    def add(self, values: Array, key: Any = None) -> range:
        """The columns that these values take. Those with the same key are stored once."""
        if key is None or key not in self._known:
            self.blocks.append(values.reshape(self.count, -1).view(np.int32))
            first, self.width = self.width, self.width + self.blocks[-1].shape[1]
            self._known[key] = range(first, self.width)
        return self._known[key]

    def add_addresses(self, first: int, step: int) -> range:
        return self.add(first + step * np.arange(self.count, dtype=np.int64))

    def copy(self) -> _Rows:
        rows = _Rows(self.count)
        rows.blocks, rows.width = list(self.blocks), self.width
        return rows


class _Pinned(dict[int, Array]):
    """Gives the address of a writable copy of some bytes, and keeps that alive."""

    def __call__(self, data: bytes | bytearray) -> int:
        copy = np.frombuffer(bytearray(data) or bytearray(1), np.uint8)
        self[address := address_of(copy)] = copy
        return address


def _render(
    draws: batch.Queue,
    size: tuple[int, int],
    targets: list[batch.Target],
    rows: _Rows,
    patches: list[tuple[int, range]],
    readout_columns: list[list[range]],
) -> None:
    threads, pinned = min(thread_count(), rows.count), _Pinned()
    data_offsets = np.array(
        [at + 4 * n for at, each in patches for n in range(len(each))], np.int64
    )
    spans = [each for _, each in patches] + [each for per in readout_columns for each in per]
    columns = np.array([column for span in spans for column in span], np.int32)

    places, records = np.empty((threads, len(columns)), np.int64), []
    for thread in range(threads):
        surfaces = b"".join([batch.surface_record(target, pinned) for target in targets])
        records.append((pinned(draws.records), data := pinned(draws.data), pinned(surfaces)))
        pixels = [
            first + number * Readout.layout.size + Readout.pixels.offset + half
            for first, count in np.frombuffer(surfaces, Surface.dtype)[
                ["readouts", "readout_count"]
            ].tolist()
            for number in range(count)
            for half in (0, 4)
        ]
        places[thread] = np.concatenate([data + data_offsets, np.array(pixels, np.int64)])

    table, wanted = np.hstack(rows.blocks), np.ones(rows.count, np.int64)
    phases = np.array([each.address for each in (vertex_task, setup_task, tile_task)], np.int64)
    tasks = np.array([draws.vertex_tasks, draws.jobs, batch.tile_count(size, targets)], np.int32)
    with ExitStack() as stack:
        spaces = [stack.enter_context(batch.Workspace.borrowed()) for _ in range(threads)]
        batches = np.array([space.address for space in spaces], np.int64)

        def cancel() -> None:
            for space in spaces:
                space.cancel()

        # As for one frame, a guess at the size of the bins that falls short is run again.
        while used := int(wanted.max()):
            for space, own in zip(spaces, records, strict=True):
                start = space.begin(draws, size, *own, counts=0, threads=1, used=used)
            arrays = map(address_of, (batches, table, columns, places, wanted))
            frames = pinned(
                Frames.layout.pack(
                    *arrays, start, *map(address_of, (phases, tasks)), rows.width, len(columns)
                )
            )
            work = partial(run_tasks, frame_task.address, frames, rows.count, threads)
            interruptibly(work, cancel)
            for space in spaces:
                space.check_loops()

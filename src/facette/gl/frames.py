"""Many frames of the same draws. Small frames go to the threads whole, with no Python between."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from facette.errors import Error
from facette.gl import batch
from facette.gl.buffer import Array
from facette.gl.contents import Contents, allocate, picture_shape
from facette.gl.queue import Queue
from facette.gl.stages.frames import Frames, frame_task
from facette.gl.stages.layout import Readout, Surface
from facette.gl.stages.pixels import FORMATS
from facette.gl.stages.setup import setup_task
from facette.gl.stages.tile import tile_task
from facette.gl.stages.vertex import vertex_task
from facette.gl.surfaces import Output
from facette.gl.workspace import Workspace
from facette.jit import address_of, run_tasks, thread_count
from facette.jit.threads import interruptibly

# A thread that takes whole frames holds a frame's vertices. Beyond this many words for all threads
# together, they share each frame instead: it has plenty of work for them.
_MAX_LOAD = 1 << 24


class Patches:
    """Words that differ from frame to frame, and the places in a queue's data where they go."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.owners: list[Any] = []
        """What the addresses among the words point to."""
        self._blocks: list[tuple[Array, Array]] = []

    def add(self, starts: Array, words: Array) -> None:
        """Each frame's row of `words` goes to all of `starts`."""
        self._blocks.append((starts, words.reshape(self.count, -1)))

    def add_addresses(self, starts: Array, first: int, step: int) -> None:
        self.add(starts, (first + step * np.arange(self.count, dtype=np.int64)).view(np.int32))

    def applied(self, queue: Queue, frame: int) -> Queue:
        patched = queue.fork((queue, self.owners))
        data = np.frombuffer(patched.data, np.int32)
        for starts, words in self._blocks:
            data[starts[:, None] + np.arange(words.shape[1])] = words[frame]
        return patched

    def table(self) -> tuple[Array, Array, Array]:
        """A row of words for each frame; and for each word to write, its column and its place."""
        rows, columns, places = [np.empty((self.count, 0), np.int32)], [], []
        for starts, words in self._blocks:
            steps = np.arange(words.shape[1])
            columns.append(np.tile(sum(each.shape[1] for each in rows) + steps, len(starts)))
            places.append((starts[:, None] + steps).ravel())
            rows.append(words)
        return np.hstack(rows), np.concatenate(columns, dtype=np.int32), np.concatenate(places)


def render(
    blank: Callable[[], Contents],
    size: tuple[int, int],
    takes: Sequence[tuple[Queue, Patches]],
    pictures: Mapping[str, Array],
) -> None:
    """Fill the pictures. Each frame starts `blank`, and is drawn in one batch for each take."""
    (queue, patches), threads = takes[0], thread_count()
    is_shared = patches.count < threads and batch.tile_count(size) >= 4 * threads
    if len(takes) == 1 and queue.load * threads <= _MAX_LOAD and pictures and not is_shared:
        contents = blank()
        contents.add_queue(queue)
        _render_apart(contents, queue, size, patches, pictures)
        return
    for frame in range(patches.count):
        contents = blank()
        for queue, patches in takes:
            contents.add_queue(patches.applied(queue, frame))
        contents.write({name: array[frame] for name, array in pictures.items()})


class _Copies(list[Array]):
    """Gives the address of a writable copy of some bytes, and keeps that alive."""

    def __call__(self, data: bytes | bytearray) -> int:
        self.append(np.frombuffer(bytearray(data) + bytes(4), np.uint8))
        return address_of(self[-1])


def _render_apart(
    contents: Contents,
    queue: Queue,
    size: tuple[int, int],
    patches: Patches,
    pictures: Mapping[str, Array],
) -> None:
    """Each thread has its own copy of the batch, into which it patches the frame that it takes."""
    threads, copy = min(thread_count(), patches.count), _Copies()
    firsts = {name: array[0] for name, array in pictures.items()}
    targets = contents.targets(firsts)

    # The addresses of a frame's pictures are patched too. Their places are filled in below.
    steps = {id(firsts[name]): array.strides[0] for name, array in pictures.items()}
    written = [first for target in targets for _, _, first in target.readouts]
    for first in written:
        patches.add_addresses(np.zeros(1, int), address_of(first), steps[id(first)])
    rows, columns, offsets = patches.table()

    addresses, places = [], np.empty((threads, len(offsets)), np.int64)
    for own in places:
        surfaces, data = batch.surface_records(targets, copy), copy(queue.data)
        addresses.append((copy(queue.records), data, copy(surfaces), 0))
        own[:] = data + 4 * offsets
        own[-2 * len(written) :] = [
            surface["readouts"] + number * Readout.layout.size + Readout.pixels.offset + half
            for surface in np.frombuffer(surfaces, Surface.dtype)
            for number in range(int(surface["readout_count"]))
            for half in (0, 4)
        ]

    phases = np.array([each.address for each in (vertex_task, setup_task, tile_task)], np.int64)
    tiles = batch.tile_count(size) * len(targets)
    tasks, wanted = (
        np.array([queue.totals.vertex_tasks, queue.totals.jobs, tiles], np.int32),
        np.ones(len(rows), np.int64),
    )
    with ExitStack() as stack:
        spaces = [stack.enter_context(Workspace.spare()) for _ in range(threads)]
        batches = np.array([space.address for space in spaces], np.int64)

        def cancel() -> None:
            for space in spaces:
                space.cancel()

        while used := int(wanted.max()):
            for space, own_addresses in zip(spaces, addresses, strict=True):
                bins = space.begin(queue, size, own_addresses, 1, used)
            arrays = map(address_of, (batches, rows, columns, places, wanted, phases, tasks))
            work = copy(Frames.layout.pack(*arrays, bins, rows.shape[1], len(columns)))
            interruptibly(partial(run_tasks, frame_task.address, work, len(rows), threads), cancel)
            for space in spaces:
                space.check_loops()


def stacked_pictures(
    count: int,
    size: tuple[int, int],
    outputs: Mapping[str, Output],
    out: Mapping[str, Array] | None,
) -> dict[str, Array]:
    """An array for each output: the caller's, checked, or else a new one."""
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

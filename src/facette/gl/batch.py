"""Draws that wait to be rendered together, and the three phases that render them."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error, ShaderError
from facette.gl.assembly import Primitives
from facette.gl.buffer import Array
from facette.gl.pipeline import BoundPipeline, Stages
from facette.gl.stages import queue
from facette.gl.stages.layout import (
    FIXED_SCRATCH_BYTES,
    MAX_JOB,
    TILE,
    Batch,
    Counts,
    Draw,
    Job,
    Readout,
    Surface,
    Tile,
    Visit,
)
from facette.gl.stages.resolve import ResolveSpec, resolve
from facette.gl.stages.setup import setup_task
from facette.gl.stages.tile import tile_task
from facette.gl.stages.vertex import VERTEX_TASK, vertex_task
from facette.gl.surfaces import SurfaceLayout
from facette.jit import Kernel, PointerTo, address_of, int64, run_tasks, specialised, thread_count
from facette.jit.threads import interruptibly
from facette.shader import int_

LOOP_LIMIT = 1 << 24  # iterations of all loops in one run of a shader
BATCH_WORDS = 1 << 25  # a batch is rendered when its vertices and bins need about this much
_MAX_ARENA_WORDS = 1 << 33  # so that its rows have 32-bit numbers
_KEPT_ARENA_WORDS = 1 << 26
# So many bin entries take a few tenths of a second at worst, if each fills its tile.
_ENTRIES_BETWEEN_INTERRUPTS = 30_000
_pack_draw = Draw.layout.pack
_ARENA_USED = struct.Struct("q")  # the first field of a `Batch`


class Target(NamedTuple):
    """What a batch does to one surface."""

    layout: SurfaceLayout
    kept: int  # the address of all tiles' planes, or 0
    clears: bytes
    readouts: list[tuple[ResolveSpec, int, Array]]  # with the first plane of each


class QueuedDraw:
    """One instance of a draw. It keeps alive all that the addresses in its data point to."""

    __slots__ = ("data", "load", "owners", "pipeline", "primitives")

    def __init__(
        self, pipeline: BoundPipeline, primitives: Primitives, data: bytes, owners: Sequence[Any]
    ) -> None:
        self.pipeline, self.primitives, self.data, self.owners = pipeline, primitives, data, owners
        self.load = primitives.vertices * (4 + pipeline.stages.row_words) + primitives.length + 1

    def parts(self, instances: int) -> list[tuple[int, int]]:
        """Ranges of instances, as first and count, each of which fits a batch."""
        step = max(BATCH_WORDS // self.load, 1)
        return [(first, min(step, instances - first)) for first in range(0, instances, step)]


class Queue:
    """Draws as the kernels read them."""

    def __init__(self) -> None:
        self.length = 0
        self.pipelines: set[BoundPipeline] = set()
        self._owners: dict[int, Any] = {}  # each once: a list would keep the collector busy
        self.records, self.data = bytearray(), bytearray()
        self.vertex_tasks = self.jobs = self.primitives = self.words = self.load = 0

    def add(self, draw: QueuedDraw, first_instance: int, instances: int) -> None:
        length, first_vertex, vertices, _, indices = draw.primitives
        total, slots, words = length * instances, (vertices * instances + 15) & -16, self.words
        job_size = 512 if total < 4096 else min(total // 8, MAX_JOB)
        self.records += _pack_draw(
            draw.pipeline.address,
            indices,
            len(self.data),
            words + 4 * slots,
            words // 4,
            first_vertex,
            vertices,
            length,
            first_instance,
            instances,
            self.primitives,
            self.vertex_tasks,
            self.jobs,
            job_size,
        )
        self.length += 1
        self.pipelines.add(draw.pipeline)
        self._owners[~indices] = draw.primitives
        for owner in draw.owners:
            self._owners[owner.address] = owner
        self.data += draw.data
        self.vertex_tasks -= -vertices * instances // VERTEX_TASK
        self.jobs -= -total // job_size
        self.primitives += total
        self.words = words + slots * (4 + draw.pipeline.stages.row_words)
        self.load += draw.load * instances + len(draw.data) // 4 + 256

    def stages(self) -> set[Stages]:
        return {pipeline.stages for pipeline in self.pipelines}


def _private_pages(size: int) -> Array:
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)


class _Memory:
    """A block that only grows, and whose pages cost nothing until they are used."""

    def __init__(self, is_sparse: bool = False) -> None:
        self.bytes = self.address = 0
        # NumPy asks for huge pages, which suit only memory that is used throughout.
        self._allocate = _private_pages if is_sparse else partial(np.empty, dtype=np.uint8)

    def reserve(self, size: int) -> int:
        if size > self.bytes:
            self._array = None  # let go first, so that both are never held
            try:
                self._array = self._allocate(size + 64)
            except (MemoryError, OSError):
                self.bytes = 0
                raise Error(
                    f"the draws need {size >> 20:,} MB, which is more than is free"
                ) from None
            self.bytes, self.address = size, (address_of(self._array) + 63) & -64
        return self.address


class _Workspace:
    def __init__(self) -> None:
        self.arena, self.scratch = _Memory(), _Memory(is_sparse=True)
        self.record = bytearray(Batch.layout.size)
        self.fields = np.frombuffer(self.record, Batch.dtype)[0]
        self.address = address_of(np.frombuffer(self.record, np.uint8))


_spare_workspaces: list[_Workspace] = []  # one for each thread that has rendered at the same time


def render(
    draws: Queue, size: tuple[int, int], targets: Sequence[Target], counts: Array | None = None
) -> None:
    try:
        workspace = _spare_workspaces.pop()
    except IndexError:
        workspace = _Workspace()
    is_cancelled = False

    def cancel() -> None:
        nonlocal is_cancelled
        is_cancelled = True
        workspace.fields["loop_limit"] = 0

    def work() -> None:
        _run_phases(workspace, draws, size, targets, counts, lambda: is_cancelled)

    has_loops = any(stages.has_loops for stages in draws.stages())
    interruptibly(work, cancel) if has_loops else work()
    has_run_away = has_loops and workspace.fields["loop_limit"] == 0
    if workspace.arena.bytes <= 4 * _KEPT_ARENA_WORDS:
        _spare_workspaces.append(workspace)
    if has_run_away:
        raise ShaderError(f"a shader's loops ran over {LOOP_LIMIT:,} times for one vertex or pixel")


def _run_phases(
    workspace: _Workspace,
    draws: Queue,
    size: tuple[int, int],
    targets: Sequence[Target],
    counts: Array | None,
    is_cancelled: Callable[[], bool],
) -> None:
    threads, context = thread_count(), workspace.address
    scratch_bytes = (FIXED_SCRATCH_BYTES + (draws.jobs + 1) * Visit.layout.size + 4095) & -4096
    scratch = workspace.scratch.reserve(threads * scratch_bytes)
    pinned = _Pinned()
    records, data = pinned(bytes(draws.records)), pinned(bytes(draws.data))
    surfaces = pinned(b"".join([_surface_record(target, pinned) for target in targets]))
    blank_counts = None if counts is None else counts[: Counts.layout.size].copy()

    # The arena holds the vertices, the jobs' records and their boxes, and then the bins. How
    # large those are shows only by filling them, so a first guess that falls short is run again.
    job_words = (draws.jobs + 16) & -16
    fixed = draws.words + job_words * (1 + Job.layout.size // 4)
    needed = fixed + 3 * draws.primitives + (1 << 20)
    while True:
        if needed > _MAX_ARENA_WORDS:
            raise Error("the draws' primitives touch too many tiles; draw fewer at a time")
        arena = workspace.arena.reserve(4 * needed)
        boxes = arena + 4 * draws.words
        Batch.layout.pack_into(
            workspace.record,
            0,
            fixed,
            workspace.arena.bytes // 4,
            arena,
            records,
            data,
            boxes + 4 * job_words,
            boxes,
            surfaces,
            0 if counts is None else address_of(counts),
            scratch,
            scratch_bytes,
            draws.length,
            draws.jobs,
            *size,
            LOOP_LIMIT,
        )
        if is_cancelled():
            return
        run_tasks(vertex_task.address, context, draws.vertex_tasks, threads, at_once=256)
        run_tasks(setup_task.address, context, draws.jobs, threads, at_once=64)
        (used,) = _ARENA_USED.unpack_from(workspace.record)
        if used <= workspace.arena.bytes // 4 or workspace.fields["loop_limit"] == 0:
            break
        needed = used + used // 4
        if counts is not None:
            counts[: Counts.layout.size] = blank_counts

    tiles = -(-size[0] // TILE) * -(-size[1] // TILE) * len(targets)
    at_once = min(max(_ENTRIES_BETWEEN_INTERRUPTS * tiles // (used - fixed + 1), 1), 2048)
    run_tasks(tile_task.address, context, tiles, threads, at_once)


class _Pinned(list[bytes]):
    """Gives the address of some bytes, and keeps them alive."""

    def __call__(self, data: bytes) -> int:
        self.append(data)
        return address_of(data)


def _surface_record(target: Target, pinned: _Pinned) -> bytes:
    readouts = [
        Readout.layout.pack(_resolver(spec).address, address_of(pixels), plane)
        for spec, plane, pixels in target.readouts
    ]
    layout = target.layout
    return Surface.layout.pack(
        _collector(layout.samples).address,
        target.kept,
        pinned(target.clears),
        pinned(b"".join(readouts)),
        len(readouts),
        layout.groups,
        layout.samples,
    )


@cache
def _collector(samples: int) -> Kernel:
    return specialised(queue.collect, samples, Tile, Visit, PointerTo(int_))


@cache
def _resolver(spec: ResolveSpec) -> Kernel:
    return specialised(resolve, spec, Tile, PointerTo(int_), int64, int_)

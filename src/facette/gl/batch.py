"""The three phases that render a queue of draws."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from facette.gl.buffer import Array
from facette.gl.queue import Queue
from facette.gl.stages import queue
from facette.gl.stages.layout import TILE, Counts, Readout, Surface, Tile, Visit
from facette.gl.stages.resolve import ResolveSpec, resolve
from facette.gl.stages.setup import setup_task
from facette.gl.stages.tile import tile_task
from facette.gl.stages.vertex import vertex_task
from facette.gl.surfaces import SurfaceLayout
from facette.gl.workspace import Workspace
from facette.jit import Kernel, PointerTo, address_of, int64, run_tasks, specialised, thread_count
from facette.jit.threads import interruptibly
from facette.shader import int_

# So many bin entries take a few tenths of a second at worst, if each fills its tile.
_ENTRIES_BETWEEN_INTERRUPTS = 30_000


class Target(NamedTuple):
    """What a batch does to one surface."""

    layout: SurfaceLayout
    kept: int  # the address of all tiles' planes, or 0
    clears: bytes
    readouts: list[tuple[ResolveSpec, int, Array]]  # with the first plane of each


def render(
    draws: Queue, size: tuple[int, int], targets: Sequence[Target], counts: Array | None = None
) -> None:
    with Workspace.spare() as workspace:
        if _may_linger(draws):
            work = partial(_run_phases, workspace, draws, size, targets, counts)
            interruptibly(work, workspace.cancel)
            workspace.check_loops()
        else:
            _run_phases(workspace, draws, size, targets, counts)


def _may_linger(draws: Queue) -> bool:
    """Whether the work between two of Python's looks at Ctrl-C could take too long."""
    # A tile takes microseconds for each primitive, and sorting sweeps over them many times.
    primitives = draws.totals.primitives
    return primitives > 250_000 or any(
        stages.has_loops or (stages.sorts and primitives > 32) for stages in draws.stages()
    )


def _run_phases(
    workspace: Workspace,
    draws: Queue,
    size: tuple[int, int],
    targets: Sequence[Target],
    counts: Array | None,
) -> None:
    threads, context, pinned = thread_count(), workspace.address, Pinned()
    addresses = (
        pinned(bytes(draws.records)),
        pinned(bytes(draws.data)),
        pinned(surface_records(targets, pinned)),
        0 if counts is None else address_of(counts),
    )
    blank_counts = None if counts is None else counts[: Counts.layout.size].copy()

    totals, used, has_fitted = draws.totals, 0, False
    while not has_fitted:
        if counts is not None:
            counts[: Counts.layout.size] = blank_counts
        bins = workspace.begin(draws, size, addresses, threads, used)
        run_tasks(vertex_task.address, context, totals.vertex_tasks, threads, at_once=256)
        run_tasks(setup_task.address, context, totals.jobs, threads, at_once=64)
        used, has_fitted = workspace.usage()
        if not has_fitted:
            workspace.check_loops()

    tiles = tile_count(size) * len(targets)
    at_once = min(max(_ENTRIES_BETWEEN_INTERRUPTS * tiles // (used - bins + 1), 1), 2048)
    run_tasks(tile_task.address, context, tiles, threads, at_once)


def tile_count(size: tuple[int, int]) -> int:
    return -(-size[0] // TILE) * -(-size[1] // TILE)


class Pinned(list[bytes]):
    """Gives the address of some bytes, and keeps them alive."""

    def __call__(self, data: bytes) -> int:
        self.append(data)
        return address_of(data)


def surface_records(targets: Sequence[Target], pin: Callable[[bytes], int]) -> bytes:
    records = []
    for layout, kept, clears, readouts in targets:
        packed = [
            Readout.layout.pack(_resolver(spec).address, address_of(pixels), plane)
            for spec, plane, pixels in readouts
        ]
        addresses = _collector(layout.samples).address, kept, pin(clears), pin(b"".join(packed))
        records.append(Surface.layout.pack(*addresses, len(packed), layout.groups, layout.samples))
    return b"".join(records)


@cache
def _collector(samples: int) -> Kernel:
    return specialised(queue.collect, samples, Tile, Visit, PointerTo(int_))


@cache
def _resolver(spec: ResolveSpec) -> Kernel:
    return specialised(resolve, spec, Tile, PointerTo(int_), int64, int_)

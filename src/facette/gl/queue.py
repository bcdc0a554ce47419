"""Draws that wait to be rendered together."""

from __future__ import annotations

from copy import copy
from typing import Any, NamedTuple

from facette.gl.assembly import Primitives
from facette.gl.pipeline import BoundPipeline, Stages
from facette.gl.stages.layout import MAX_JOB, Draw
from facette.gl.stages.vertex import VERTEX_TASK

BATCH_WORDS = 1 << 25  # a batch is rendered when its vertices and bins need about this much
_RECORD_BYTES, _BLANK = Draw.layout.size, dict.fromkeys(Draw.dtype.names or (), 0)

Owners = tuple[Any, ...]
"""The buffers and then the textures to which the addresses in a draw's data point."""


def _as_number(**fields: int) -> int:
    """A `Draw` record as one long integer, so that a single addition adds all its fields."""
    return int.from_bytes(Draw.layout.pack(*(_BLANK | fields).values()), "little")


class Footprint:
    """What a draw adds to a queue, apart from its data. It is kept for the next one like it."""

    __slots__ = ("_data_bytes", "instances", "load", "pipeline", "primitives", "record", "step")

    def __init__(
        self,
        pipeline: BoundPipeline,
        primitives: Primitives,
        data_bytes: int,
        first_instance: int = 0,
        instances: int = 1,
    ) -> None:
        self.pipeline, self.primitives, self._data_bytes = pipeline, primitives, data_bytes
        self.instances, (length, first_vertex, vertices, _, indices) = instances, primitives
        total, slots = length * instances, (vertices * instances + 15) & -16
        job_size = 512 if total < 4096 else min(total // 8, MAX_JOB)
        vertex_words = 4 + pipeline.stages.row_words
        words, tasks = slots * vertex_words, -(-vertices * instances // VERTEX_TASK)
        self.load = (vertices * vertex_words + length + 1) * instances + data_bytes // 4 + 256

        # The record of a queue's first draw, and how far the places in the next one's move on.
        self.record = _as_number(
            pipelines=pipeline.address,
            indices=indices,
            rows=4 * slots,
            first_vertex=first_vertex,
            vertices=vertices,
            primitives=length,
            first_instance=first_instance,
            instances=instances,
            job_size=job_size,
        )
        self.step = _as_number(
            data=data_bytes,
            rows=words,
            screen=min(words, BATCH_WORDS) // 4,  # no draw follows a larger one
            first_id=total,
            first_vertex_task=tasks,
            first_job=-(-total // job_size),
        )

    def fits(self, other: Footprint) -> bool:
        """Whether the two take the same kernels and the same room."""
        return self.pipeline is other.pipeline and self.primitives[:3] == other.primitives[:3]

    def parts(self, instances: int) -> list[tuple[int, Footprint]]:
        """So many instances in runs that each fit a batch, with the number of each run's first."""
        if instances == 1:
            return [(0, self)]
        step = max(BATCH_WORDS // (self.load - self._data_bytes // 4 - 256), 1)
        shape = self.pipeline, self.primitives, self._data_bytes
        return [
            (first, Footprint(*shape, first, min(step, instances - first)))
            for first in range(0, instances, step)
        ]


class Totals(NamedTuple):
    words: int  # of shaded vertices
    primitives: int
    vertex_tasks: int
    jobs: int


class Queue:
    """Draws as the kernels read them."""

    def __init__(self) -> None:
        self.records, self.data = bytearray(), bytearray()
        self.load = 0
        self._places = 0  # what the next record is moved by
        self._footprints: set[Footprint] = set()
        self._owners: set[Any] = set()
        self._kept: Any = None

    @property
    def length(self) -> int:
        return len(self.records) // _RECORD_BYTES

    @property
    def totals(self) -> Totals:
        _, _, _, words, *_, primitives, vertex_tasks, jobs, _ = Draw.layout.unpack(
            self._places.to_bytes(_RECORD_BYTES, "little")
        )
        return Totals(words, primitives, vertex_tasks, jobs)

    def add(self, footprint: Footprint, data: bytes, owners: Owners) -> bool:
        """Returns False, and adds nothing, if the batch is full."""
        if self.load + footprint.load > BATCH_WORDS and self.load:
            return False
        self.records += (self._places + footprint.record).to_bytes(_RECORD_BYTES, "little")
        self.data += data
        self._places += footprint.step
        self.load += footprint.load
        self._footprints.add(footprint)
        self._owners.update(owners)
        return True

    def replace(self, number: int, footprint: Footprint, data: bytes) -> None:
        """Put a draw in the place of one that it `fits`. The caller keeps it alive."""
        place = number * _RECORD_BYTES
        pipeline, _, start, *rest = Draw.layout.unpack_from(self.records, place)
        Draw.layout.pack_into(self.records, place, pipeline, footprint.primitives[-1], start, *rest)
        self.data[start : start + len(data)] = data

    def stages(self) -> set[Stages]:
        return {footprint.pipeline.stages for footprint in self._footprints}

    def fork(self, owners: Any) -> Queue:
        """A copy that can be changed. It keeps only `owners` alive."""
        other = copy(self)
        other.records, other.data = self.records.copy(), self.data.copy()
        other._footprints, other._owners, other._kept = self._footprints.copy(), set(), owners
        return other

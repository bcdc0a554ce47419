"""Draws that wait to be rendered together."""

from __future__ import annotations

from copy import copy
from typing import Any

from facette.gl.assembly import Primitives
from facette.gl.pipeline import BoundPipeline, Stages
from facette.gl.stages.layout import MAX_JOB, Draw
from facette.gl.stages.vertex import VERTEX_TASK

BATCH_WORDS = 1 << 25  # a batch is rendered when its vertices and bins need about this much
_pack_draw = Draw.layout.pack


class QueuedDraw:
    """One instance of a draw. It keeps alive all that the addresses in its data point to."""

    __slots__ = ("data", "load", "owners", "pipeline", "primitives")

    def __init__(
        self, pipeline: BoundPipeline, primitives: Primitives, data: bytes, owners: tuple[Any, ...]
    ) -> None:
        self.pipeline, self.primitives, self.data, self.owners = pipeline, primitives, data, owners
        self.load = primitives.vertices * (4 + pipeline.stages.row_words) + primitives.length + 1

    def fits(self, other: QueuedDraw) -> bool:
        """Whether the two take the same kernels and the same room."""
        return self.pipeline is other.pipeline and self.primitives[:3] == other.primitives[:3]

    def parts(self, instances: int) -> list[tuple[int, int]]:
        """Ranges of instances, as first and count, each of which fits a batch."""
        step = max(BATCH_WORDS // self.load, 1)
        return [(first, min(step, instances - first)) for first in range(0, instances, step)]


class Queue:
    """Draws as the kernels read them."""

    def __init__(self) -> None:
        self.length = 0
        self.pipelines: set[BoundPipeline] = set()
        self._owners: dict[Any, Any] = {}  # each once: a list would keep the collector busy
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
        self._owners[draw.owners, indices] = draw.primitives
        self.data += draw.data
        self.vertex_tasks -= -vertices * instances // VERTEX_TASK
        self.jobs -= -total // job_size
        self.primitives += total
        self.words = words + slots * (4 + draw.pipeline.stages.row_words)
        self.load += draw.load * instances + len(draw.data) // 4 + 256

    def replace(self, number: int, draw: QueuedDraw) -> None:
        """Put a draw in the place of one that it `fits`. The caller keeps it alive."""
        size = Draw.layout.size
        pipeline, _, start, *rest = Draw.layout.unpack_from(self.records, number * size)
        indices = draw.primitives[-1]
        Draw.layout.pack_into(self.records, number * size, pipeline, indices, start, *rest)
        self.data[start : start + len(draw.data)] = draw.data

    def stages(self) -> set[Stages]:
        return {pipeline.stages for pipeline in self.pipelines}

    def has_room(self, draw: QueuedDraw, instances: int) -> bool:
        return self.load + draw.load * instances <= BATCH_WORDS

    def fork(self, owners: Any) -> Queue:
        """A copy that can be changed. It keeps only `owners` alive."""
        other = copy(self)
        other.records, other.data = self.records.copy(), self.data.copy()
        other.pipelines, other._owners = self.pipelines.copy(), {None: owners}
        return other

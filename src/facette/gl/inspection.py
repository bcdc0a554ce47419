"""What an inspected draw reports: counts for each stage, and the story of one pixel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from facette.gl.buffer import Array
from facette.gl.contents import Contents
from facette.gl.queue import Footprint, Owners
from facette.gl.stages.fragment import FragmentSpec
from facette.gl.stages.layout import Counts
from facette.gl.stages.merge import VERDICTS
from facette.shader.stage import Output
from facette.shader.types import Type


@dataclass(frozen=True)
class Fragment:
    """One primitive's fragment at the inspected pixel."""

    primitive: int
    instance: int
    front_facing: bool
    coord: Array  # x, y, depth and 1/w, as the shader sees them
    varyings: dict[str, Any]
    watched: dict[str, Any]  # the last value of each `watch` that this fragment reached
    outputs: dict[str | int, Any]
    rejected_by: str | None  # "discard", "stencil test" or "depth test"

    def __str__(self) -> str:
        fate = f"rejected by {self.rejected_by}" if self.rejected_by else "written"
        head = f"primitive {self.primitive} of instance {self.instance}, depth {self.coord[2]:.6g}"
        values = self.varyings | self.watched | {f"output {n}": v for n, v in self.outputs.items()}
        with np.printoptions(precision=4, suppress=True):
            lines = [f"  {name} = {np.asarray(value)}" for name, value in values.items()]
        return "\n".join([f"{head}: {fate}", *lines])


@dataclass
class Report:
    """How much each stage handled, in the order of WebGL's pipeline."""

    vertices: int = 0
    primitives: int = 0
    outside: int = 0  # wholly beyond one plane, or with a vertex that is not finite
    clipped: int = 0  # crossing the near or far plane, the guard band or a clip distance
    culled: int = 0  # of the rest: facing the culled way, or without area
    rasterized: int = 0  # of the rest: with a sample in their bounding box
    fragments: int = 0
    discarded: int = 0
    failed_stencil: int = 0
    failed_depth: int = 0
    pixel: list[Fragment] = field(default_factory=list)

    @property
    def written(self) -> int:
        return self.fragments - self.discarded - self.failed_stencil - self.failed_depth

    def __str__(self) -> str:
        counts = {name: n for name, n in vars(self).items() if name != "pixel"}
        rows = [f"{name:<15}{n:>12,}" for name, n in (counts | {"written": self.written}).items()]
        return "\n".join([*rows, *map(str, self.pixel)])


def inspected(
    draw: Footprint,
    data: bytes,
    owners: Owners,
    instances: int,
    contents: Contents,
    pixel: tuple[int, int],
) -> Report:
    """Render a draw by itself. `pixel` is in window coordinates, or negative for none."""
    length = draw.primitives.length
    report = Report(draw.primitives.vertices * instances, length * instances)
    contents.settle()
    for first, part in draw.parts(instances):
        # Clipping can give each of a pixel's four samples to another piece of one primitive.
        capacity = 4 * length * part.instances * (pixel[0] >= 0)
        log = _Log(draw.pipeline.stages.plans[0], pixel, capacity)
        contents.add(part, data, owners)
        contents.settle(log.memory)
        log.add_to(report, length, first)
    return report


class _Log:
    """The memory to which the stages report."""

    def __init__(self, plan: FragmentSpec, pixel: tuple[int, int], capacity: int) -> None:
        self._plan = plan
        types = [wanted.input.type for wanted in plan.inputs] + list(plan.outputs.values())
        self._words = 2 + sum(type.size for type in types)
        self.memory = np.zeros(Counts.layout.size + 4 * self._words * capacity, np.uint8)
        self._counts = self.memory[: Counts.layout.size].view(Counts.dtype)[0]
        self._counts["pixel"] = pixel

    def add_to(self, report: Report, per_instance: int, first_instance: int) -> None:
        for name in (
            "outside",
            "clipped",
            "culled",
            "rasterized",
            "fragments",
            "discarded",
            "failed_stencil",
            "failed_depth",
        ):
            setattr(report, name, getattr(report, name) + int(self._counts[name]))
        rows = self.memory[Counts.layout.size :].view(np.int32).reshape(-1, self._words)
        for row in sorted(rows[: self._counts["logged"]], key=lambda row: row[0]):
            report.pixel.append(self._fragment(row, per_instance, first_instance))

    def _fragment(self, row: Array, per_instance: int, first_instance: int) -> Fragment:
        id, verdict = row[:2].tolist()
        words = iter(row[2:])

        def take(type: Type) -> Any:
            data = np.fromiter(words, np.int32, type.size)
            value = data != 0 if type.kind == "bool" else data.view(type.dtype)
            return value.item() if type.size == 1 else value.reshape(type.shape, order="F")

        inputs = {wanted: take(wanted.input.type) for wanted in self._plan.inputs}
        outputs = {output: take(type) for output, type in self._plan.outputs.items()}
        own = {(i.role, i.name): value for (i, axis), value in inputs.items() if axis is None}
        instance, primitive = divmod(id >> 1, per_instance)
        return Fragment(
            primitive,
            first_instance + instance,
            front_facing=id & 1 == 0,
            coord=own["built-in", "coord"],
            varyings={name: value for (role, name), value in own.items() if role == "varying"},
            watched={
                str(output.name): value
                for output, value in outputs.items()
                if output.role == "watch" and outputs[Output("reached", output.name)]
            },
            outputs={
                output.name if output.role == "color" else "frag_depth": value
                for output, value in outputs.items()
                if output.role in ("color", "depth")
            },
            rejected_by=VERDICTS[verdict],
        )

"""The output merger: takes shaded fragments through the late tests and blending into the tile."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from facette.gl.stages import queue, sorting
from facette.gl.stages.blending import Blend, blended
from facette.gl.stages.depth_stencil import (
    DEPTH_GROUP,
    STENCIL_GROUP,
    Outcome,
    Tests,
    plane,
    run_tests,
)
from facette.gl.stages.fragment import DISCARDED, first_rows, read_rows
from facette.gl.stages.layout import CHUNK, NOWHERE, PLANE, Counts, Pipeline, Tile, Visit
from facette.gl.stages.pixels import FORMATS, Format, decode, encode, with_four_channels
from facette.gl.stages.queue import Fragments
from facette.gl.stages.setup import tally
from facette.jit import Pointer, for_each_lane, int64, lane
from facette.shader import Bool, Int, Value, all_, any_, bool_, clamp, float_, int_, where
from facette.shader.stage import Output
from facette.shader.types import Type

# What became of a logged fragment.
VERDICTS = (None, "depth test", "stencil test", "discard")

_RGBA8 = FORMATS["rgba8"]
_HALF = 128 / 255  # a remainder of 0, as it is stored


class Write(NamedTuple):
    """How one of the shader's colours reaches one output."""

    source: Output
    group: int  # of its first word's planes
    format: Format
    blend: Blend | None
    mask: tuple[bool, ...]


class MergeSpec(NamedTuple):
    samples: int
    outputs: dict[Output, Type]
    writes: tuple[Write, ...]
    tests: Tests  # those that run after shading
    logged_inputs: int | None = None  # for an inspected draw: how many rows of inputs to log
    is_sorted: bool = False


def merge(spec: MergeSpec, tile: Tile, visit: Visit, first: Int, stop: Int) -> None:
    planes, pipeline, samples = tile.planes, visit.pipeline, spec.samples
    rows = first_rows(spec.outputs)
    bytewise = [write for write in spec.writes if write.blend and write.format == _RGBA8]
    carrying = bytewise[0] if spec.is_sorted and bytewise else None

    def merge_vector(fragments: Fragments, start: Int) -> None:
        shaded = {
            output: read_rows(tile.outputs, rows[output], type, start + lane())
            for output, type in spec.outputs.items()
        }
        is_kept = ~shaded.get(DISCARDED, bool_(False))
        outcomes = []
        for sample, is_covered in enumerate(fragments.covered):
            # Two loose fragments may share a pixel, so neither may touch the other's samples.
            index = fragments.place
            if not fragments.is_block:
                index = where(is_covered, index, NOWHERE)

            if Output("depth") in shaded:
                depth = clamp(shaded[Output("depth")], 0, 1)
            else:
                depth = plane(tile.incoming_depth, samples, 0, sample).cast(float_)[index]
            outcome = run_tests(
                spec.tests,
                plane(planes, samples, DEPTH_GROUP, sample),
                plane(planes, samples, STENCIL_GROUP, sample),
                index,
                is_covered & is_kept,
                depth,
                fragments.id & 1 != 0,
                pipeline,
            )
            outcomes.append(outcome)

            for write in spec.writes:
                groups = range(write.group, write.group + write.format.words)
                words = [plane(planes, samples, group, sample) for group in groups]
                color = with_four_channels(shaded[write.source], write.format)
                is_loose = not fragments.is_block
                store = partial(
                    _store, write, color, words, index, outcome.passed, is_loose, pipeline
                )
                if write is carrying and sorting.keeps_remainders(tile):
                    store(tile.remainders + sample * PLANE)
                else:
                    store()
        if spec.logged_inputs is not None:
            _log(spec, tile, fragments, start, is_kept, outcomes)

    queue.for_each_vector(tile, first, stop, samples, lambda id: merge_vector)


def _store(
    write: Write,
    color: Value,
    planes: list[Pointer],
    index: Int,
    passed: Bool,
    is_loose: bool,
    pipeline: Pipeline,
    remainders: Pointer | None = None,
) -> None:
    old_words, is_in_range = [each[index] for each in planes], False
    if write.blend or not all(write.mask):
        old = decode(old_words, write.format)
        if remainders is not None:
            old += (decode([remainders[index]], _RGBA8) - _HALF) * (1 / 255)
        if write.blend:
            constant = pipeline.blend_color
            if write.format.is_packed:
                color, constant = clamp(color, 0, 1), clamp(constant, 0, 1)
            color, is_in_range = blended(write.blend, color, old, constant), write.blend.is_mix
        color = where(write.mask, color, old)
    new_words = encode(color, write.format, is_in_range)
    if remainders is not None:
        lost = clamp(color, 0, 1) - decode(new_words, _RGBA8)
        remainders[where(passed, index, NOWHERE)] = encode(lost * 255 + _HALF, _RGBA8)[0]
    for each, new, old_word in zip(planes, new_words, old_words, strict=True):
        if is_loose:  # a scatter can skip a lane without reading what is there
            each[where(passed, index, NOWHERE)] = new
        else:
            each[index] = where(passed, new, old_word)


def _log(
    spec: MergeSpec,
    tile: Tile,
    fragments: Fragments,
    start: Int,
    is_kept: Bool,
    outcomes: list[Outcome],
) -> None:
    """Count the fragments by their fate, and note all about those of the chosen pixel."""
    batch, exists = tile.batch, any_(fragments.covered)
    passed_stencil, passed = [any_(each) for each in zip(*outcomes, strict=True)]
    verdict = int_(~passed) + ~passed_stencil + ~is_kept
    tally(batch, Counts.fragments, exists)
    for number, counter in enumerate(
        (Counts.failed_depth, Counts.failed_stencil, Counts.discarded)
    ):
        tally(batch, counter, exists & (verdict == number + 1))

    input_rows = spec.logged_inputs or 0
    output_rows = sum([type.size for type in spec.outputs.values()])

    def note(fragment: tuple[Int, Int, Int]) -> None:
        id, verdict, column = fragment
        number = batch.counts.pointer_to(Counts.logged).atomic_add(1)
        log = Pointer(int_, batch.counts[1].address) + number * int64(2 + input_rows + output_rows)
        log[0], log[1] = id, verdict
        for row in range(int_(input_rows)):
            log[2 + row] = tile.inputs[row * CHUNK + column]
        for row in range(int_(output_rows)):
            log[2 + input_rows + row] = tile.outputs[row * CHUNK + column]

    is_chosen = exists & all_(tile.origin + fragments.pixel == batch.counts.pixel)
    for_each_lane(is_chosen, (fragments.id, verdict, start + lane()), note)

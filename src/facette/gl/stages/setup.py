"""Primitive setup: keeps the primitives of a job that can show, with the tiles that they touch."""

from __future__ import annotations

from typing import NamedTuple

from facette.gl.stages.binning import Survivors, bin_survivors, tile_box
from facette.gl.stages.layout import MAX_JOB, MAX_PIECES, Batch, Counts, Draw, Pipeline, Tile
from facette.gl.stages.shapes import (
    Rect,
    Shape,
    is_large,
    prefetch_rows,
    rect,
    screen_rows,
    shape_of,
)
from facette.gl.stages.vertex import HIDES, MUST_CLIP, NOT_FINITE
from facette.jit import Pointer, call, count_lanes, kernel, lane, lane_count
from facette.shader import Bool, Int, Value, int_, min_, where

_LOOK_AHEAD = 32  # primitives
TO_CLIP = 0xFFFF  # in place of a box of tiles; none runs from tile 255 to tile 0


class SetupSpec(NamedTuple):
    corners: int
    samples: tuple[int, ...]  # of each surface
    is_inspected: bool = False


@kernel(Batch, int_, int_)
def setup_task(batch: Batch, job: Int, thread: Int) -> None:
    draw = batch.draw_of(Draw.first_job, job)
    call(draw.pipelines.set_up, batch, draw, Tile.of_thread(batch, thread), job)


def set_up(spec: SetupSpec, batch: Batch, draw: Draw, scratch: Tile, job: Int) -> None:
    pipeline = draw.pipelines
    first = (job - draw.first_job) * draw.job_size
    stop = min_(first + draw.job_size, draw.primitives * draw.instances)
    entries, boxes = unclipped(scratch)
    count = to_clip = int_(0)

    for start in range(first, stop, lane_count()):
        primitive = min_(start + lane(), stop - 1)
        is_real = start + lane() < stop
        if spec.corners > 1 and is_large(draw):
            prefetch_rows(min_(primitive + _LOOK_AHEAD, stop - 1), spec.corners, batch, draw)
        rows = screen_rows(primitive, spec.corners, batch, draw)

        in_any = in_all = rows[0].w
        for row in rows[1:]:
            in_any, in_all = in_any | row.w, in_all & row.w
        is_inside = is_real & (in_all & HIDES == 0) & (in_any & NOT_FINITE == 0)
        must_clip = is_inside & (in_any & MUST_CLIP != 0)
        bounds, is_culled = footprint(spec, rows, pipeline)
        is_whole = is_inside & ~must_clip
        shows = is_whole & ~is_culled & bounds.has_area()

        keep = shows | (must_clip & (spec.corners > 1))
        entries.append(count, primitive, keep)
        count = boxes.append(count, where(shows, tile_box(bounds), TO_CLIP), keep)
        to_clip += count_lanes(keep & ~shows)
        if spec.is_inspected:
            tally(batch, Counts.outside, is_real & ~is_inside)
            tally(batch, Counts.culled, is_whole & is_culled)
            tally(batch, Counts.clipped, must_clip)
            tally(batch, Counts.rasterized, shows)

    lists = Survivors(entries.address, boxes.address, count)
    if to_clip > 0:
        entries, boxes = clipped(scratch)
        count = call(pipeline.clip, batch, draw, scratch, count, returns=int_)
        lists = Survivors(entries.address, boxes.address, count)
    bin_survivors(lists, spec.corners, spec.samples, batch, draw, job)


def footprint(spec: SetupSpec, rows: list[Value], pipeline: Pipeline) -> tuple[Rect, Bool]:
    """The pixels that a primitive may touch on any surface, and whether it is culled."""
    shape, *others = [shape_of(rows, samples, pipeline) for samples in spec.samples]
    bounds = shape.bounds
    for other in others:
        bounds = bounds.union(other.bounds)
    return bounds.intersection(rect(pipeline.scissor)), _is_culled(shape, pipeline)


def _is_culled(shape: Shape, pipeline: Pipeline) -> Bool:
    return shape.is_degenerate | (pipeline.culled_faces & where(shape.is_back, 2, 1) != 0)


def unclipped(scratch: Tile) -> tuple[Pointer, Pointer]:
    """Room for a job's entries and their boxes of tiles."""
    return scratch.survivors, scratch.survivors + (MAX_JOB + 16)


def clipped(scratch: Tile) -> tuple[Pointer, Pointer]:
    return scratch.pieces, scratch.pieces + (MAX_JOB * MAX_PIECES + 16)


def tally(batch: Batch, counter: object, condition: Bool) -> None:
    batch.counts.pointer_to(counter).atomic_add(count_lanes(condition))

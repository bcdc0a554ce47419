"""One tile's way through a batch: clear it, draw all that touches it in order, write it out."""

from __future__ import annotations

from typing import Any

from facette.gl.stages import queue, sorting
from facette.gl.stages.binning import place_in, unpack_box
from facette.gl.stages.layout import (
    PIXELS,
    PLANE,
    TILE,
    Batch,
    Draw,
    Order,
    Surface,
    Tile,
    Visit,
    fill,
)
from facette.gl.stages.shapes import rect
from facette.jit import Pointer, call, int64, kernel, lane, lane_bits, lane_count, lowest_bit
from facette.shader import Int, Value, all_, int_, ivec2, ivec4
from facette.shader.values import Index


@kernel(Batch, int_, int_)
def tile_task(batch: Batch, task: Int, thread: Int) -> None:
    if batch.pointer_to(Batch.loop_limit).atomic_load() == 0:
        return
    columns, rows = (batch.size + (TILE - 1)) // TILE
    surface_number, number = task // (columns * rows), task % (columns * rows)
    position = ivec2(number % columns, number // columns)
    surface, tile = batch.surfaces[surface_number], Tile.of_thread(batch, thread)

    tile.batch, tile.origin, tile.planes = batch, position * TILE, tile.own_planes
    if surface.kept != 0:
        words = int64(number) * (surface.groups * surface.samples * PLANE)
        tile.planes = Pointer(int_, surface.kept) + words

    visit_count = _find_visits(tile, position, surface_number)
    is_blank = visit_count == 0 and surface.kept == 0
    _clear(tile, surface, 64 if is_blank else PIXELS)
    if visit_count > 0:
        _draw(tile, surface, visit_count)
    for index in range(surface.readout_count):
        readout = surface.readouts[index]
        call(
            readout.resolve,
            tile,
            tile.planes + readout.plane * PLANE,
            readout.pixels,
            int_(is_blank),
        )


def _visit(tile: Tile, index: Index) -> Visit:
    return Visit(tile.visits.address)[index]


def _find_visits(tile: Tile, position: Value, surface_number: Int) -> Int:
    """List the jobs that have primitives in this tile, in order."""
    batch, count = tile.batch, int_(0)

    def add(number: Int) -> None:
        nonlocal count
        job = batch.jobs[number]
        starts = job.starts + place_in(unpack_box(batch.job_boxes[number]), *position)
        if starts[1] > starts[0]:
            visit = _visit(tile, count)
            visit.draw, visit.pipeline = job.draw, job.draw.pipelines[surface_number]
            visit.entries, visit.count = job.entries + starts[0], starts[1] - starts[0]
            count += 1

    for start in range(0, batch.job_count, lane_count()):
        number = start + lane()
        low, high = unpack_box(batch.job_boxes[number])
        is_near = (number < batch.job_count) & all_((low <= position) & (position <= high))
        remaining = lane_bits(is_near)
        while remaining != 0:
            add(start + lowest_bit(remaining))
            remaining &= remaining - 1
    return count


def _clear(tile: Tile, surface: Surface, words: Any) -> None:
    for group in range(surface.groups):
        is_cleared, value = surface.clears[group]
        if is_cleared != 0:
            for sample in range(surface.samples):
                fill(tile.planes + (group * surface.samples + sample) * PLANE, words, value)


def _draw(tile: Tile, surface: Surface, visit_count: Int) -> None:
    for sample in range(surface.samples):
        fill(tile.ids + sample * PLANE, PIXELS, -1)
    tile.stamp, tile.block_count, tile.loose_count = -2, 0, 0

    first = int_(0)
    while first < visit_count:
        order, stop = _visit(tile, first).pipeline.order, first + 1
        while stop < visit_count and _visit(tile, stop).pipeline.order == order:
            stop += 1

        tile.has_floor = tile.layers_blended = 0
        while True:
            tile.layer_count = tile.has_overflowed = 0
            for index in range(first, stop):
                if tile.batch.pointer_to(Batch.loop_limit).atomic_load() == 0:
                    return
                call(_visit(tile, index).pipeline.rasterize, tile, _visit(tile, index))
            if order == Order.DEFERRED:
                _shade_visible(tile, surface, tile.ids, first, stop)
            for layer in range(tile.layer_count):
                _shade_visible(tile, surface, sorting.layer_ids(tile, layer), first, stop)
                sorting.count_layer(tile, surface.samples)
            if tile.has_overflowed == 0:
                break
            sorting.raise_floor(tile, surface.samples)
        first = stop


def _shade_visible(tile: Tile, surface: Surface, ids: Pointer, first: Int, stop: Int) -> None:
    """Shade a plane of ids, draw by draw."""
    draws = _visit(tile, stop - 1).draw.address - _visit(tile, first).draw.address
    queue.survey(tile, ids, surface.samples, stop - first > 2 and draws > Draw.layout.size)
    for index in range(first, stop):
        visit, following = _visit(tile, index), _visit(tile, index + 1)
        if index + 1 < stop and following.draw.address == visit.draw.address:
            following.touched = ivec4(*rect(following.touched).union(rect(visit.touched)))
        else:
            call(surface.collect, tile, visit, ids)

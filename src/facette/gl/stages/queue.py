"""The queue of fragments that wait for shading. No two of them share a sample.

A block that one primitive mostly fills is queued whole, and reads its vertices once. All other
fragments are loose: they are packed into full vectors, whatever primitives they come from.

    block    start in a plane | id | for each sample, a bit for each lane that covers it
    loose    code: index in a plane, and above it a bit for each covered sample; and the id
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from facette.gl.stages.layout import (
    PIXELS,
    PLANE,
    TILE,
    Tile,
    Visit,
    block_corner,
    block_size,
    block_start,
    pixel_at,
    place_in_block,
)
from facette.gl.stages.shapes import rect
from facette.jit import (
    Pointer,
    across_lanes,
    all_lanes,
    any_lane,
    call,
    count_lanes,
    lane,
    lane_bits,
    lane_count,
)
from facette.shader import (
    Bool,
    Float,
    Int,
    Value,
    Vec2,
    all_,
    any_,
    float_,
    int_,
    ivec2,
    max_,
    min_,
    vec2,
    where,
)
from facette.shader.values import Index

COVERAGE_SHIFT = PIXELS.bit_length() - 1
BLOCK_WORDS = 6


def block_entry(tile: Tile, index: Index) -> Pointer:
    return tile.blocks + index * BLOCK_WORDS


def _push_block(tile: Tile, block: Index, id: Int, lanes: list[Int]) -> None:
    entry = block_entry(tile, tile.block_count)
    for word, value in enumerate([block, id, *lanes]):
        entry[word] = value
    tile.block_count += 1


def _push_loose(tile: Tile, block: Index, id: Int, covered: list[Bool], wanted: Bool) -> None:
    code = block + lane()
    for sample, is_covered in enumerate(covered):
        code |= where(is_covered, 1 << (COVERAGE_SHIFT + sample), 0)
    count = tile.loose_count
    tile.loose_codes.append(count, code, wanted)
    tile.loose_count = tile.loose_ids.append(count, id, wanted)


def flush(tile: Tile, visit: Visit) -> None:
    """Shade and merge all that is queued."""
    if tile.block_count + tile.loose_count > 0:
        call(visit.pipeline.interpolate, tile, visit)
        tile.block_count = tile.loose_count = 0
        tile.stamp -= 1


def survey(tile: Tile, ids: Pointer, samples: Int, is_worthwhile: Bool) -> None:
    """Note the range of ids in each row of blocks, so that hidden draws need not look there."""
    for row in range(TILE // block_size()[1]):
        lowest, highest = int_(0), int_(2**31 - 1)
        if is_worthwhile:
            lowest, highest = highest, lowest
            for sample in range(samples):
                for block in range(block_start(0, row), block_start(0, row + 1), lane_count()):
                    id = (ids + sample * PLANE)[block + lane()]
                    lowest, highest = min_(lowest, id & (2**31 - 1)), max_(highest, id)
            lowest, highest = across_lanes("min", lowest), across_lanes("max", highest)
        tile.lowest_ids[row], tile.highest_ids[row] = lowest, highest


def collect(samples: int, tile: Tile, visit: Visit, ids: Pointer) -> None:
    """Shade what is visible of a draw: each pixel once for each primitive that shows in it."""
    (width, height), (low, high), draw = block_size(), rect(visit.touched), visit.draw
    first_id, stop_id = 2 * draw.first_id, 2 * (draw.first_id + draw.primitives * draw.instances)

    for row in range(low.y // height, high.y // height + 1):
        if tile.highest_ids[row] < first_id or tile.lowest_ids[row] >= stop_id:
            continue
        first, last = block_start(low.x // width, row), block_start(high.x // width, row)
        for block in range(first, last + 1, lane_count()):
            seen = [(ids + sample * PLANE)[block + lane()] for sample in range(samples)]
            if all_lanes(all_([id == ids[block] for id in seen])):
                if first_id <= ids[block] < stop_id:
                    _push_block(tile, block, ids[block], [int_(-1)] * samples)
                continue
            for sample, id in enumerate(seen):
                is_new = all_(
                    [first_id <= id, id < stop_id, *[id != each for each in seen[:sample]]]
                )
                if sample == 0 or any_lane(is_new):
                    _push_loose(tile, block, id, [id == each for each in seen], is_new)
    flush(tile, visit)


def submit(
    tile: Tile, visit: Visit, block: Index, id: Int, covered: list[Bool], depths: list[Float] | None
) -> None:
    """Queue fragments in their order: any that lie beneath them are merged first."""
    index = block + lane()
    stamps = [tile.ids + sample * PLANE for sample in range(len(covered))]
    waiting = [each[index] == tile.stamp for each in stamps]
    if any_lane(any_([a & b for a, b in zip(covered, waiting, strict=True)])):
        flush(tile, visit)

    for sample, is_covered in enumerate(covered):
        stamps[sample][index] = where(is_covered, tile.stamp, stamps[sample][index])
        if depths:
            incoming = (tile.incoming_depth + sample * PLANE).cast(float_)
            incoming[index] = where(is_covered, depths[sample], incoming[index])
    if count_lanes(any_(covered)) > lane_count() // 2:
        _push_block(tile, block, id, [lane_bits(each) for each in covered])
    else:
        _push_loose(tile, block, id, covered, any_(covered))


def regroup_as_blocks(tile: Tile, samples: int) -> None:
    """Put loose fragments back into blocks, for a shader that needs its real neighbours."""
    for index in range(tile.loose_count):
        code, id = tile.loose_codes[index], tile.loose_ids[index]
        block = code & (PIXELS - lane_count())
        found = tile.block_count - 1
        while (
            found >= 0
            and block_entry(tile, found)[0] == block
            and block_entry(tile, found)[1] != id
        ):
            found -= 1
        if found < 0 or block_entry(tile, found)[0] != block:
            found = tile.block_count
            _push_block(tile, block, id, [int_(0)] * samples)
        for sample in range(samples):
            is_covered = code >> (COVERAGE_SHIFT + sample) & 1
            block_entry(tile, found)[2 + sample] |= is_covered << (code % lane_count())
    tile.loose_count = 0


class Fragments(NamedTuple):
    """One vector of the queue."""

    place: Int  # the index in a plane
    pixel: Value  # in the tile
    centre: Vec2  # of that pixel, in the window
    id: Int
    covered: list[Bool]
    is_block: bool


Visitor = Callable[[Fragments, Any], None]


def for_each_vector(
    tile: Tile, first: Index, stop: Int, samples: int, prepare: Callable[[Int], Visitor]
) -> None:
    """Visit a range of the queue's vectors, each with its start in a chunk's rows.

    `prepare` makes the visitor for an id, once for a whole run of blocks side by side. All that
    depends on the primitive and the row alone is then computed once for the run.
    """
    blocks, number, width = tile.block_count, first, block_size()[0]
    stop_of_blocks = min_(stop, blocks)
    while number < stop_of_blocks:
        block, id = block_entry(tile, number)[0], block_entry(tile, number)[1]
        x, y = block_corner(block) + ivec2(*place_in_block(lane()))
        # Stepping a float spares each block a conversion, at the head of a long chain of latencies.
        across, up = centre_of(tile.origin + ivec2(x, y))
        visit, end_of_row = prepare(id), block | (block_start(0, 1) - 1)
        while True:
            lanes = block_entry(tile, number) + 2
            covered = [lanes[sample] & (1 << lane()) != 0 for sample in range(samples)]
            fragments = Fragments(block + lane(), ivec2(x, y), vec2(across, up), id, covered, True)
            visit(fragments, (number - first) * lane_count())

            number, block, x, across = number + 1, block + lane_count(), x + width, across + width
            following = block_entry(tile, number)
            differs = (following[0] ^ block) | (following[1] ^ id) != 0
            if differs | (block > end_of_row) | (number == stop_of_blocks):
                break

    for loose in range(number, stop):
        fragments = _loose_fragments(tile, loose - blocks, samples)
        prepare(fragments.id)(fragments, (loose - first) * lane_count())


def _loose_fragments(tile: Tile, number: Index, samples: int) -> Fragments:
    """Lanes past the end of the queue repeat the first one's primitive, and cover nothing."""
    start = number * lane_count()
    is_real = start + lane() < tile.loose_count
    code = where(is_real, tile.loose_codes[start + lane()], tile.loose_codes[start] % PIXELS)
    id = where(is_real, tile.loose_ids[start + lane()], tile.loose_ids[start])
    covered = [code & (1 << (COVERAGE_SHIFT + sample)) != 0 for sample in range(samples)]
    pixel = pixel_at(code % PIXELS)
    return Fragments(code % PIXELS, pixel, centre_of(tile.origin + pixel), id, covered, False)


def centre_of(pixel: Value) -> Vec2:
    return vec2(pixel) + 0.5

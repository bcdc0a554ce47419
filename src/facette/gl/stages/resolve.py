"""The resolve: a finished tile's samples become pixels of an array, with row 0 on top."""

from __future__ import annotations

from typing import NamedTuple

from facette.gl.stages.depth_stencil import plane
from facette.gl.stages.layout import TILE, Tile, block_size, block_start, place_in_block
from facette.gl.stages.pixels import Format, decode, encode
from facette.jit import Pointer, all_lanes, int64, lane, lane_count, shuffle
from facette.shader import Int, Value, all_, min_, vec4, where
from facette.shader.types import type_for


class ResolveSpec(NamedTuple):
    format: Format
    samples: int
    divides_by_alpha: bool = False


def resolve(spec: ResolveSpec, tile: Tile, planes: Pointer, pixels: Value, is_blank: Int) -> None:
    """Of a blank tile, only the first block of each plane has been cleared."""
    (width, height), size, origin = block_size(), tile.batch.size, tile.origin
    format, (columns, rows) = spec.format, min_(size - origin, TILE)
    as_bytes = format.is_packed and format.channels < 4
    element = type_for(
        "uint8" if as_bytes else "int", format.channels if as_bytes else format.words
    )
    pitch = int64(size.x) * (element.size * element.dtype.itemsize)
    bottom_left = Pointer(element, pixels + (size.y - 1 - origin.y) * pitch) + origin.x

    for y in range(0, rows, height):
        for x in range(0, columns, lane_count()):
            # Side by side, this many blocks hold one vector of each of their rows.
            start = where(is_blank != 0, 0, block_start(x // width, y // height))
            step = where(is_blank != 0, 0, lane_count())
            blocks = [_resolved(spec, planes, start + each * step) for each in range(height)]
            for row in range(height):
                value = _row_of(blocks, row)
                if as_bytes:
                    value = element.of("int")(*[value >> 8 * i for i in range(element.size)])
                out = Pointer(element, bottom_left.address - (y + row) * pitch)
                if y + row < rows:
                    if x + lane_count() <= columns:
                        out[x + lane()] = value
                    elif x + lane() < columns:
                        out[x + lane()] = value


def _resolved(spec: ResolveSpec, planes: Pointer, block: Int) -> Value:
    format, as_one = spec.format, type_for("int", spec.format.words)
    samples = [
        [plane(planes, spec.samples, word, sample)[block + lane()] for word in range(format.words)]
        for sample in range(spec.samples)
    ]
    first = as_one(*samples[0])
    if spec.samples == 1 and not spec.divides_by_alpha:
        return first
    if format.is_packed:
        is_plain = [first == words[0] for words in samples[1:]]
        if spec.divides_by_alpha:
            is_plain.append((first == 0) | (first >> 24 == -1))
        if all_lanes(all_(is_plain)):
            return first

    colors = [decode(words, format) for words in samples]
    color = (
        colors[0] if spec.samples == 1 else ((colors[0] + colors[1]) + (colors[2] + colors[3])) / 4
    )
    if spec.divides_by_alpha:
        color = vec4(where(color.a > 0, color.rgb / color.a, 0), color.a)
    return as_one(*encode(color, format))


def _row_of(blocks: list[Value], row: int) -> Value:
    width = block_size()[0]
    lane_at = {place_in_block(index): index for index in range(lane_count())}
    result = blocks[0]
    for number, block in enumerate(blocks[1:], 1):

        def source(x: int, number: int = number) -> int:
            if x // width == number:
                return lane_count() + lane_at[x % width, row]
            return lane_at[x % width, row] if number == 1 else x

        result = shuffle(source, result, block)
    return result

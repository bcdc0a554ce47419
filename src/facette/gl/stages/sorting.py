"""Sorted transparency: each sample's fragments in order of depth, however many there are.

A sweep over the tile's translucent primitives keeps the farthest few fragments of each sample,
in layers of depths and ids. The layers are then shaded and blended from the back, like so many
opaque pictures. If any sample had more, the last layer becomes the floor of another sweep.

Rounding to 8 bits after each layer would lose faint ones. So past the first few, where the errors
begin to add up, each sample keeps what rounding took away and hands it to the next layer.
"""

from __future__ import annotations

from typing import Any

from facette.gl.stages.layout import PIXELS, PLANE, SORTED_LAYERS, Tile, fill
from facette.jit import Pointer, any_lane, lane, lane_count
from facette.shader import Bool, Float, Int, float_, where
from facette.shader.values import Index

_FLOOR = SORTED_LAYERS
_LAYER = 2 * 4 * PLANE
_ROUNDED_LAYERS = 4
_NO_REMAINDER = 0x80808080 - 2**32  # four bytes of 128


def layer_ids(tile: Tile, layer: Any) -> Pointer:
    return tile.layers + layer * _LAYER


def _layer(tile: Tile, layer: Any, sample: Any) -> tuple[Pointer, Pointer]:
    ids = layer_ids(tile, layer) + sample * PLANE
    return ids, (ids + 4 * PLANE).cast(float_)


def _is_behind(distance: Float, id: Int, other_distance: Float, other_id: Int) -> Bool:
    """At equal depth, what was drawn later is in front."""
    return (distance > other_distance) | ((distance == other_distance) & (id < other_id))


def insert(
    tile: Tile, block: Index, id: Int, covered: list[Bool], depths: list[Float], depth_test: str
) -> None:
    index = block + lane()
    for sample, depth in enumerate(depths):
        # The fragment in hand sinks through the layers, changing places with each nearer one.
        held_id, held = id, -depth if depth_test == "gequal" else depth
        is_held = covered[sample]
        if tile.has_floor != 0:
            ids, distances = _layer(tile, _FLOOR, sample)
            is_held &= (ids[index] >= 0) & _is_behind(distances[index], ids[index], held, held_id)

        layer = 0
        while any_lane(is_held):
            if layer == tile.layer_count and not _add_layer(tile, len(depths)):
                break
            ids, distances = _layer(tile, layer, sample)
            old_id, old = ids[index], distances[index]
            swaps = is_held & ((old_id < 0) | _is_behind(held, held_id, old, old_id))
            ids[index], distances[index] = where(swaps, held_id, old_id), where(swaps, held, old)
            held_id, held = where(swaps, old_id, held_id), where(swaps, old, held)
            is_held &= old_id >= 0
            layer += 1


def _add_layer(tile: Tile, samples: int) -> Any:
    if tile.layer_count == SORTED_LAYERS:
        tile.has_overflowed = 1
        return False
    fill(layer_ids(tile, tile.layer_count), -(-samples * PLANE // 64) * 64, -1)
    tile.layer_count += 1
    return True


def count_layer(tile: Tile, samples: Int) -> None:
    tile.layers_blended += 1
    if tile.layers_blended == _ROUNDED_LAYERS:
        for sample in range(samples):
            fill(tile.remainders + sample * PLANE, PIXELS, _NO_REMAINDER)


def keeps_remainders(tile: Tile) -> Bool:
    return tile.layers_blended >= _ROUNDED_LAYERS


def raise_floor(tile: Tile, samples: Int) -> None:
    for sample in range(samples):
        for last, floor in zip(
            _layer(tile, _FLOOR - 1, sample), _layer(tile, _FLOOR, sample), strict=True
        ):
            for start in range(0, PIXELS, lane_count()):
                floor[start + lane()] = last[start + lane()]
    tile.has_floor = 1

"""Primitive assembly: every mode becomes a plain list of points, lines or triangles."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facette.errors import Error
from facette.gl.buffer import Array, Buffer, padded_copy
from facette.jit import address_of

CORNERS = {
    "points": 1,
    "lines": 2,
    "line_strip": 2,
    "line_loop": 2,
    "triangles": 3,
    "triangle_strip": 3,
    "triangle_fan": 3,
}
_LISTS = ("points", "lines", "triangles")


class Primitives(NamedTuple):
    length: int
    first_vertex: int  # the range of vertices that they use
    vertices: int
    indices: Array | None = None  # None: the vertices in their order
    address: int = 0


def in_order(count: int, mode: str) -> Primitives:
    if mode in _LISTS:
        return Primitives(count // CORNERS[mode], 0, count)
    return (_connected_in_order if count < 4096 else _connected_in_order.__wrapped__)(count, mode)


@lru_cache(maxsize=64)
def _connected_in_order(count: int, mode: str) -> Primitives:
    return _listed(_corners(np.arange(count), np.zeros(count, bool), mode), mode)


def indexed(buffer: Buffer, mode: str, count: int | None) -> Primitives:
    if (primitives := buffer.assembled.get((mode, count))) is None:
        dtype, indices = buffer.source_dtype, buffer.data.reshape(-1)
        if dtype.kind not in "iu" and indices.size:
            raise Error(f"indices must be integers, not {dtype}")
        if mode in _LISTS and buffer.data.ndim > 1 and buffer.shape[1:] != (CORNERS[mode],):
            if mode == "triangles" or buffer.data.ndim > 2:
                raise Error(
                    f"indices for {mode} must be flat or in rows of {CORNERS[mode]}, "
                    f"not of shape {buffer.shape}"
                )
        if count is not None and count > len(indices):
            raise Error(f"count is {count}, but there are only {len(indices)} indices")
        indices = indices[:count]

        # As in WebGL 2, the largest value of an unsigned type starts a new strip, fan or loop.
        restart = np.iinfo(dtype).max if dtype.kind == "u" else None
        if mode in _LISTS and (restart is None or indices.max(initial=0) != restart):
            primitives = _listed(indices, mode)
        else:
            primitives = _listed(_corners(indices, indices == restart, mode), mode)
        if len(buffer.assembled) > 16:
            buffer.assembled.clear()
        buffer.assembled[mode, count] = primitives
    return primitives


def _corners(indices: Array, is_restart: Array, mode: str) -> Array:
    """The indices of each primitive, one after another. The last of each provokes."""
    at = np.arange(len(indices))
    start = np.maximum.accumulate(np.where(is_restart, at + 1, 0))
    rank, corners = at - start, CORNERS[mode]  # a restart has rank -1
    last = at[
        (rank >= 0) & (rank % corners == corners - 1) if mode in _LISTS else rank >= corners - 1
    ]
    places = [last - back for back in reversed(range(corners))]

    if mode == "triangle_fan":
        places[0] = start[last]
    elif mode == "triangle_strip":  # every other triangle is turned over
        is_odd = rank[last] & 1
        places[0], places[1] = places[0] + is_odd, places[1] - is_odd
    elif mode == "line_loop":
        ends = last[np.append(is_restart, True)[last + 1]]
        order = np.argsort(np.append(places[0], ends), kind="stable")
        places = [np.append(places[0], ends)[order], np.append(last, start[ends])[order]]
    return padded_copy(indices[np.stack(places, axis=1).ravel()], indices.dtype.kind + "4")


def _listed(indices: Array, mode: str) -> Primitives:
    length = len(indices) // CORNERS[mode]
    if length == 0:
        return Primitives(0, 0, 0)
    used = indices[: length * CORNERS[mode]]
    lowest, highest = int(used.min()), int(used.max())
    if lowest < 0:
        raise Error(f"index {lowest} is negative")
    return Primitives(length, lowest, highest - lowest + 1, indices, address_of(indices))

"""A draw's attributes and indices, checked against each other."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

from facette.errors import Error
from facette.gl import assembly
from facette.gl.assembly import CORNERS, Primitives
from facette.gl.buffer import Buffer
from facette.gl.state import numbers, one_of
from facette.shader.types import Type

MAX_LENGTH = 1 << 28  # vertices or primitives in one instance
_REMEMBERED = 8  # for each buffer
_serial = attrgetter("serial")


class Stream(NamedTuple):
    """What shapes the code that reads an attribute."""

    name: str
    type: Type
    divisor: int


class VertexArray(NamedTuple):
    """It holds no buffer, so one can remember it without keeping the others alive."""

    streams: tuple[Stream, ...]
    key: str  # equal for equal streams, and quick to look up
    addresses: bytes  # of the streams, in order
    corners: int
    primitives: Primitives
    instance_rows: dict[str, int]  # how many instances each attribute with a divisor lasts for
    footprints: dict[Any, Any]  # of the latest draws with it

    def check_instances(self, instances: int) -> None:
        for name, supply in self.instance_rows.items():
            if supply < instances:
                raise Error(f"the attribute '{name}' has too few rows for {instances} instances")


def vertex_array(
    attributes: Mapping[str, Any], indices: Any, mode: str, count: int | None
) -> tuple[VertexArray, tuple[Buffer, ...]]:
    """The checked whole, and the buffers that must outlive its use."""
    if count is not None:
        (count,) = numbers("count", [count], 1, 0, MAX_LENGTH, int)
    buffers = tuple(attributes.values())
    try:  # This runs for every draw, and most draws have been seen before.
        order = None if indices is None else indices.serial
        key = mode, count, order, *attributes, *map(_serial, buffers)
        known = buffers[0].vertex_arrays
        if (checked := known.get(key)) is not None:
            return checked, buffers
    except (AttributeError, IndexError, TypeError):  # not all are Buffers, so nothing lasts
        key, known = (), {}

    named = {
        name: data if type(data) is Buffer else Buffer(data, name=f"the attribute '{name}'")
        for name, data in attributes.items()
    }
    if indices is not None and type(indices) is not Buffer:
        indices = Buffer(indices, name="indices")
    if len(known) >= _REMEMBERED:
        known.clear()
    checked = known[key] = _checked(named, indices, mode, count)
    return checked, tuple(named.values())


def _checked(
    buffers: dict[str, Buffer], indices: Buffer | None, mode: str, count: int | None
) -> VertexArray:
    corners = CORNERS[one_of("mode", mode, CORNERS)]
    streams = []
    for name, buffer in buffers.items():
        if buffer.type is None:
            raise Error(
                f"the attribute '{name}' has shape {buffer.shape}; each row must be a number, a "
                "vector of 2 to 4 or a matrix"
            )
        streams.append(Stream(name, buffer.type, buffer.divisor))

    lengths = {name: each.shape[0] for name, each in buffers.items() if not each.divisor}
    if indices is not None:
        primitives = assembly.indexed(indices, mode, count)
    elif count is not None or len(set(lengths.values())) == 1:
        primitives = assembly.in_order(min(lengths.values()) if count is None else count, mode)
    elif lengths:
        raise Error(f"the attributes differ in length: {lengths}")
    else:
        raise Error("a draw with no per-vertex attribute needs count= or indices")

    highest = primitives.first_vertex + primitives.vertices - 1
    for name, length in lengths.items():
        if highest >= length:
            what = "vertex" if indices is None else "index"
            raise Error(
                f"{what} {highest} is out of range: the attribute '{name}' has {length} rows"
            )
    if max(primitives.length, primitives.vertices) > MAX_LENGTH:
        raise Error(f"a draw can have at most {MAX_LENGTH:,} vertices or primitives")

    addresses = struct.pack(f"{len(buffers)}q", *[each.address for each in buffers.values()])
    supplies = {name: b.shape[0] * b.divisor for name, b in buffers.items() if b.divisor}
    return VertexArray(
        tuple(streams), intern(repr(streams)), addresses, corners, primitives, supplies, {}
    )

"""The body of a PLY file, text or binary, as columns."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from facette.errors import FileError
from facette.formats.ply.header import Element, Header
from facette.formats.source import Source
from facette.geometry.polygons import ranges


class Table(NamedTuple):
    """The rows of one element."""

    element: Element
    scalars: dict[str, np.ndarray]
    lists: dict[str, tuple[np.ndarray, np.ndarray]]
    """The items, end to end or as a row each, and the size of each list."""
    error: Callable[[int, str], FileError]
    """The exception for a fault in a row."""


def read_tables(source: Source, header: Header) -> dict[str, Table]:
    elements = [element for element in header.elements if element.length and element.properties]
    # Each value takes a byte at least, so that no count can ask for more memory than the file.
    for element in elements:
        if element.length * len(element.properties) > source.size - header.size:
            raise _truncated(source, element)
    read = _read_text if header.byte_order is None else _read_binary
    return {table.element.name: table for table in read(source, header.size, elements)}


def _truncated(source: Source, element: Element) -> FileError:
    return source.error(
        f'the header counts {element.length:,} of "{element.name}", but the file ends before '
        "they do; it is truncated"
    )


def _read_text(source: Source, origin: int, elements: list[Element]) -> Iterator[Table]:
    from facette.formats.text import Rows

    rest = Rows.read(source, origin, sum(element.length for element in elements))
    for element in elements:
        if len(rest) < element.length:
            raise _truncated(source, element)
        rows, rest = rest[: element.length], rest[element.length :]
        table = Table(element, {}, {}, rows.error)
        what = f'this "{element.name}"'
        column: int | np.ndarray = 0
        for index, (name, _, size_type) in enumerate(element.properties):
            rows.require(column + len(element.properties) - index, what)
            if size_type is None:
                table.scalars[name] = rows.values[rows.starts + column]
            else:
                table.lists[name] = rows.lists(column, what)
                column = column + table.lists[name][1]
            column = column + 1
        yield table


def _read_binary(source: Source, origin: int, elements: list[Element]) -> Iterator[Table]:
    data = np.empty(max(source.size - origin, 0), np.uint8)
    source.file.seek(origin)
    data = data[: source.file.readinto(data)]  # type: ignore[attr-defined]
    for element in elements:
        table = Table(element, {}, {}, lambda row, cause: source.error(cause))
        size = _read_even_rows(data, table)
        if size is None and any(one.size_type is not None for one in element.properties):
            size = _read_uneven_rows(data, table)
        if size is None:
            raise _truncated(source, element)
        data = data[size:]
        yield table


def _read_even_rows(data: np.ndarray, table: Table) -> int | None:
    """Fill a table with views, if all rows are like the first. Returns the bytes that it takes."""
    length = table.element.length
    layout, stride = [], 0
    for name, item_type, size_type in table.element.properties:
        size, size_at = 1, stride
        if size_type is not None:
            stride += size_type.itemsize
            if stride > len(data):
                return None
            size = int(data[size_at:stride].view(size_type)[0])
        layout.append((name, item_type, size_type, size, size_at, stride))
        stride += size * item_type.itemsize
    if stride * length > len(data):
        return None

    rows = data[: stride * length].reshape(length, stride)
    for name, item_type, size_type, size, size_at, items_at in layout:
        items = rows[:, items_at : items_at + size * item_type.itemsize]
        if size_type is None:
            table.scalars[name] = items.view(item_type)[:, 0]
        elif (rows[:, size_at:items_at].view(size_type) != size).any():
            return None
        else:
            # NumPy copies whole rows much faster than it does their few items.
            packed = items.view(f"V{items.shape[1]}").copy() if size else np.empty(0, np.uint8)
            table.lists[name] = (packed.view(item_type), np.broadcast_to(np.int32(size), length))
    return rows.size


def _read_uneven_rows(data: np.ndarray, table: Table) -> int | None:
    """Fill a table whose lists vary in size. Returns the bytes that it takes."""
    from facette.formats.ply.walk import row_starts

    starts = row_starts(data, table.element)
    if starts is None:
        return None

    def values(offsets: np.ndarray, dtype: np.dtype) -> np.ndarray:
        at_each_byte = np.ndarray(max(len(data) - dtype.itemsize + 1, 0), dtype, data, strides=1)
        return at_each_byte[offsets]

    cursors = starts[:-1].copy()
    for name, item_type, size_type in table.element.properties:
        if size_type is None:
            table.scalars[name] = values(cursors, item_type)
            cursors += item_type.itemsize
        else:
            sizes = values(cursors, size_type).astype(np.int64)
            cursors += size_type.itemsize
            offsets = ranges(np.zeros_like(sizes), sizes)
            offsets *= item_type.itemsize
            offsets += np.repeat(cursors, sizes)
            table.lists[name] = (values(offsets, item_type), sizes)
            cursors += sizes * item_type.itemsize
    return int(starts[-1])

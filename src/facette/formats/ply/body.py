"""The body of a PLY file, text or binary, as columns."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from facette.errors import FileError
from facette.formats.ply.header import Element, Header
from facette.formats.source import Source
from facette.geometry.polygons import ranges

# Bytes of lists that are read at a time, so that the file is never in memory twice.
_BLOCK = 1 << 19


class Table(NamedTuple):
    """The rows of one element."""

    element: Element
    scalars: dict[str, np.ndarray]
    together: dict[str, np.ndarray]
    """Scalars that lie side by side already, by their names with spaces between."""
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
        table = Table(element, {}, {}, {}, rows.error)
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
    for element in elements:
        table = Table(element, {}, {}, {}, lambda row, cause: source.error(cause))
        if all(one.size_type is None for one in element.properties):
            size = _read_scalar_rows(source, origin, table)
        elif (size := _read_even_rows(source, origin, table)) is None:
            size = _read_uneven_rows(_bytes(source, origin, source.size - origin), table)
        if size is None:
            raise _truncated(source, element)
        origin += size
        yield table


def _bytes(source: Source, origin: int, size: int) -> np.ndarray:
    data = np.empty(max(size, 0), np.uint8)
    source.file.seek(origin)
    if source.file.readinto(data) != len(data):  # type: ignore[attr-defined]
        raise source.error("the file became shorter while it was being read")
    return data


def _read_scalar_rows(source: Source, origin: int, table: Table) -> int | None:
    """Fill a table that has no lists with views of its bytes. Returns how many those are."""
    length, properties = table.element.length, table.element.properties
    row = np.dtype([("", one.type) for one in properties])
    if origin + length * row.itemsize > source.size:
        return None
    rows = _bytes(source, origin, length * row.itemsize).view(row)
    table.scalars.update({one.name: rows[f"f{at}"] for at, one in enumerate(properties)})
    if len({one.type for one in properties}) == 1:
        names = " ".join(one.name for one in properties)
        table.together[names] = rows.view(properties[0].type).reshape(length, -1)
    return rows.nbytes


def _read_even_rows(source: Source, origin: int, table: Table) -> int | None:
    """Fill a table if its rows are all like the first. Returns the bytes that it takes."""
    length = table.element.length
    layout, stride = [], 0
    for one in table.element.properties:
        size, size_at = 1, stride
        if one.size_type is not None:
            stride += one.size_type.itemsize
            if origin + stride > source.size:
                return None
            size = int(_bytes(source, origin + size_at, stride - size_at).view(one.size_type)[0])
        layout.append((one, size, size_at, stride))
        stride += size * one.type.itemsize
    if origin + stride * length > source.size or stride > _BLOCK:
        return None

    columns = [np.empty((length, size), one.type) for one, size, _, _ in layout]
    for first in range(0, length, step := _BLOCK // stride):
        count = min(step, length - first)
        rows = _bytes(source, origin + first * stride, count * stride).reshape(count, stride)
        for (one, size, size_at, items_at), column in zip(layout, columns, strict=True):
            sizes = rows[:, size_at:items_at]
            if one.size_type is not None and (sizes.view(one.size_type) != size).any():
                return None
            if width := size * one.type.itemsize:
                # NumPy copies whole rows much faster than it does their few items.
                items = rows[:, items_at : items_at + width].view(f"V{width}")
                column[first : first + count].view(items.dtype)[...] = items
    for (one, size, _, _), column in zip(layout, columns, strict=True):
        if one.size_type is None:
            table.scalars[one.name] = column[:, 0]
        else:
            table.lists[one.name] = (column, np.broadcast_to(np.int32(size), length))
    return stride * length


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

"""The long lists of a 3MF model, such as `<vertex x="1" y="2" z="3"/>`, as arrays.

An XML parser would make a Python object of every row. So lists that are written plainly are cut
out of the text first and scanned with NumPy; any others stay in the tree.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from facette.errors import Error
from facette.geometry.polygons import ranges

# By list: the element of a row, and its attributes, which have at most three letters.
_LISTS = {
    "vertices": ("vertex", ("x", "y", "z")),
    "triangles": ("triangle", ("v1", "v2", "v3", "p1", "p2", "p3", "pid")),
    "texture2dgroup": ("tex2coord", ("u", "v")),
}
_OPENING = re.compile(rb"<(\w{1,32}:)?(vertices|triangles|texture2dgroup)(?:\s[^<>]*)?(?<!/)>")
_PLACEHOLDER = "scanned-rows"
_CHUNK_BYTES = 1 << 18
_SPACE, _QUOTE, _EQUALS, _OPEN = b' "=<'

Table = dict[str, np.ndarray]
"""A float64 column for each attribute that occurs, with NaN in the rows that lack it."""


class Tables:
    """The lists of one model part. `remainder` is its XML without those that were scanned."""

    def __init__(self, xml: bytes) -> None:
        self._scanned: dict[str, Table] = {}
        pieces, copied, position = [], 0, 0
        while opening := _OPENING.search(xml, position):
            prefix, name, start = opening[1] or b"", opening[2], opening.end()
            position = xml.find(b"</" + prefix + name, start)
            if position < 0:
                break
            row, columns = _LISTS[name.decode()]
            table = _scan(xml, start, position, b"<" + prefix + row.encode(), columns)
            if table is not None:
                key = str(len(self._scanned))
                self._scanned[key] = table
                pieces += [xml[copied:start], f'<{_PLACEHOLDER} key="{key}"/>'.encode()]
                copied = position
        self.remainder = b"".join([*pieces, xml[copied:]])

    def columns(self, element: Element | None) -> Table:
        """The rows inside one list element."""
        if element is None:
            return {}
        if (placeholder := element.find(_PLACEHOLDER)) is not None:
            return self._scanned.pop(placeholder.get("key", ""), {})
        row, columns = _LISTS[element.tag]
        rows = element.findall(row)
        try:
            return {
                name: np.array([float(one.get(name) or "nan") for one in rows])
                for name in columns
                if any(name in one.attrib for one in rows)
            }
        except ValueError as error:
            raise Error(f"a <{row}> has a bad number: {error}") from error


def _scan(xml: bytes, start: int, end: int, tag: bytes, columns: tuple[str, ...]) -> Table | None:
    """The rows in `xml[start:end]`, or None if they take a real parser."""
    chunks = []
    for text in _chunks(xml, start, end):
        if (rows := _scan_chunk(text, tag, columns)) is None:
            return None
        chunks.append(rows)
    found = [name for name in columns if any(name in table for _, table in chunks)]
    return {
        name: np.concatenate([table.get(name, np.full(count, np.nan)) for count, table in chunks])
        for name in found
    }


def _chunks(xml: bytes, start: int, end: int) -> Iterator[bytes]:
    while start < end:
        cut = xml.find(b"<", start + _CHUNK_BYTES, end)
        yield xml[start : end if cut < 0 else cut]
        start = end if cut < 0 else cut


def _scan_chunk(text: bytes, tag: bytes, columns: tuple[str, ...]) -> tuple[int, Table] | None:
    letters = np.frombuffer(text, np.uint8)
    rows, quotes = np.flatnonzero(letters == _OPEN), np.flatnonzero(letters == _QUOTE)
    if len(rows) != text.count(tag) or len(quotes) % 2 or b"'" in text or b"&" in text:
        return None
    if not len(quotes):
        return (len(rows), {})
    opening, closing = quotes[::2], quotes[1::2]
    if not len(rows) or opening[0] < rows[0] + len(tag):
        return None
    if (letters[opening - 1] != _EQUALS).any() or (letters[opening - 2] <= _SPACE).any():
        return None

    # The four bytes before each `="` hold the name and the white space ahead of it.
    before = np.zeros(len(opening), np.uint32)
    for back in range(5, 1, -1):
        before = before << 8 | np.maximum(letters[opening - back], _SPACE)
    table = {}
    for name in columns:
        spelled = f" {name}".encode()
        own = np.flatnonzero(before & (256 ** len(spelled) - 1) == int.from_bytes(spelled))
        if len(own):
            values = _numbers(letters, opening[own] + 1, closing[own])
            if values is None:
                return None
            table[name] = np.full(len(rows), np.nan)
            table[name][rows.searchsorted(opening[own]) - 1] = values
    return len(rows), table


def _numbers(letters: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray | None:
    """The number in each range of `letters`, which a quote ends."""
    text = letters[ranges(starts, ends + 1 - starts)].tobytes().replace(b'"', b" ")
    others = text.translate(None, b"0123456789 ")
    if (
        others.translate(None, b"+-.eE")
        or text.count(b" ") != len(starts)
        or (starts == ends).any()
    ):
        return None
    try:
        values = np.fromstring(text, np.float64 if others else np.uint64, sep=" ")
    except (ValueError, DeprecationWarning):
        return None
    return values if len(values) == len(starts) else None


def stack(table: Table, names: tuple[str, ...], row: str) -> np.ndarray:
    """Columns that every row must have, side by side."""
    if not table:
        return np.zeros((0, len(names)))
    for name in names:
        if name not in table or np.isnan(table[name]).any():
            raise Error(f"a <{row}> has no number for {name}")
    return np.column_stack([table[name] for name in names])


def as_indices(values: np.ndarray, count: int, things: str) -> np.ndarray:
    """Numbers that must index `count` things."""
    wrong = ~((values >= 0) & (values < count) & (values == np.floor(values)))
    if wrong.any():
        raise Error(f"index {values[wrong][0]:.15g} is used, but there are {count:,} {things}")
    return values.astype(np.int32)

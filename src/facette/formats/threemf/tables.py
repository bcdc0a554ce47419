"""The long lists of a 3MF model, such as `<vertex x="1" y="2" z="3"/>`, as arrays.

An XML parser would make a Python object of every row. So lists that are written plainly are cut
out of the text first and scanned by a kernel; any others stay in the tree.
"""

import re
from xml.etree.ElementTree import Element

import numpy as np

from facette.errors import Error
from facette.formats.source import Source
from facette.formats.threemf.scanner import scan_rows

# By list: the element of a row, and its attributes.
_LISTS = {
    "vertices": ("vertex", ("x", "y", "z")),
    "triangles": ("triangle", ("v1", "v2", "v3", "p1", "p2", "p3", "pid")),
    "texture2dgroup": ("tex2coord", ("u", "v")),
}
_OPENING = re.compile(rb"<(\w{1,32}:)?(vertices|triangles|texture2dgroup)(?:\s[^<>]*)?(?<!/)>")
_PLACEHOLDER = "scanned-rows"
_BYTES_PER_LIST = 1024

Table = dict[str, np.ndarray]
"""A float64 column for each attribute that occurs, with NaN in the rows that lack it."""


class Tables:
    """The lists of one model part. `remainder` is its XML without those that were scanned."""

    def __init__(self, source: Source, xml: bytes) -> None:
        self._scanned: dict[str, Table] = {}
        pieces, copied, position = [], 0, 0
        while opening := _OPENING.search(xml, position):
            prefix, name, start = opening[1] or b"", opening[2], opening.end()
            position = xml.find(b"</" + prefix + name, start)
            if position < 0:
                break
            source.reserve(_BYTES_PER_LIST, "its lists of vertices and triangles")
            row, columns = _LISTS[name.decode()]
            table = scan_rows(xml, start, position, b"<" + prefix + row.encode(), columns)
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
    with np.errstate(invalid="ignore"):
        indices = values.astype(np.int32)
    wrong = (indices != values) | (indices < 0) | (indices >= count)
    if wrong.any():
        raise Error(f"index {values[wrong][0]:.15g} is used, but there are {count:,} {things}")
    return indices

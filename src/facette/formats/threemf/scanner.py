"""The kernel that reads plainly written rows such as `<vertex x="1" y="2" z="3"/>`."""

import math

import numpy as np

from facette import jit
from facette.formats.scanner import keyword, number
from facette.jit import Pointer, PointerTo, float64, int64, uint8
from facette.shader import Int, int_

_BLOCK = 1 << 19
_MAX_BLOCK = 1 << 30
_SPACE, _QUOTE, _EQUALS, _SLASH, _OPEN, _CLOSE = b' "=/<>'
# Every loop over the bytes stops in here.
_PADDING = b"<\0\0\0\0\0\0\0"


def scan_rows(
    xml: bytes, start: int, end: int, tag: bytes, names: tuple[str, ...]
) -> dict[str, np.ndarray] | None:
    """A column for each of the attributes that occurs in `xml[start:end]`, with NaN where a row
    lacks it. None if the rows take a real parser. Each must begin with `tag`."""
    keys = np.array([keyword(name) for name in names], np.int64)
    table: dict[str, np.ndarray] = {}
    done, count = 0, xml.count(b"<", start, end)
    while start < end:
        cut = xml.find(b"<", start + _BLOCK, end)
        text, start = xml[start : end if cut < 0 else cut], end if cut < 0 else cut
        if len(text) > _MAX_BLOCK:
            return None
        room = len(text) // len(tag) + 1
        values, seen = np.empty((len(names), room)), np.zeros(len(names), np.int32)
        rows = _scan(text + _PADDING, len(text), tag, len(tag), keys, len(keys), values, room, seen)
        if rows < 0:
            return None
        for column in np.flatnonzero(seen):
            if names[column] not in table:
                table[names[column]] = np.full(count, np.nan)
            table[names[column]][done : done + rows] = values[column, :rows]
        done += rows
    return table if done == count else None


@jit.kernel(
    *(PointerTo(uint8), int_) * 2,
    *(PointerTo(int64), int_),
    *(PointerTo(float64), int_),
    PointerTo(int_),
    returns=int_,
)
def _scan(
    text: Pointer,
    length: Int,
    tag: Pointer,
    tag_length: Int,
    keys: Pointer,
    columns: Int,
    values: Pointer,
    room: Int,
    seen: Pointer,
) -> Int:
    """Returns the number of rows, or -1."""
    at, row = _skip_space(text, int_(0), length), int_(0)
    while at < length:
        for letter in range(tag_length):
            if text[at] != tag[letter]:
                return int_(-1)
            at += 1
        for column in range(columns):
            values[column * room + row] = math.nan

        while at < length and text[at] <= _SPACE:
            at = _skip_space(text, at, length)
            if text[at] == _SLASH:
                break
            name = int64(0)
            while (text[at] > _SPACE) & (text[at] != _EQUALS):
                name, at = name << 8 | text[at], at + 1
            if (text[at] != _EQUALS) | (text[at + 1] != _QUOTE):
                return int_(-1)
            at += 2
            own: Int | int = int_(-1)
            for column in range(columns):
                if name == keys[column]:
                    own = column
            if own >= 0:
                value, at, is_number = number(text, at)
                if not is_number or text[at] != _QUOTE:
                    return int_(-1)
                values[own * room + row], seen[own] = value, 1
            while text[at] != _QUOTE:
                if text[at] == _OPEN:
                    return int_(-1)
                at += 1
            at += 1

        if (text[at] != _SLASH) | (text[at + 1] != _CLOSE):
            return int_(-1)
        at, row = _skip_space(text, at + 2, length), row + 1
    return row


def _skip_space(text: Pointer, at: Int, length: Int) -> Int:
    while (at < length) & (text[at] <= _SPACE):
        at += 1
    return at

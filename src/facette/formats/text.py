"""Text files of keywords and numbers, as arrays: what OBJ, OFF and ASCII STL and PLY share.

Lines may end in LF, CRLF or CR, and go on after a backslash. `#` starts a comment.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facette.errors import FileError
from facette.formats.meshes import refuse_utf16
from facette.formats.scanner import Scanned, keyword, scan_block
from facette.formats.source import Source
from facette.geometry.polygons import ranges

BOM = b"\xef\xbb\xbf"

# Bytes scanned at a time: what comes of them stays in cache, and is dropped before the next.
_BLOCK = 1 << 19
MAX_LINE_BYTES = 1 << 28
_LINE = re.compile(rb"(?:\\[ \t]*(?:\r\n|\r|\n)|[^\r\n])*+")
_CONTINUATION = re.compile(rb"\\[ \t]*(?:\r\n|\r|\n)")


def decode(text: bytes) -> str:
    """Names keep bytes that are not UTF-8, as Python's file names do."""
    return text.decode(errors="surrogateescape")


def error_at(source: Source, offset: int, cause: str) -> FileError:
    """The exception for the line at a byte offset. Lines are counted only now."""
    before = source.read(offset)
    return source.error(
        cause, 1 + before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")
    )


@dataclass
class Lines:
    """Consecutive lines, without those that are blank or only a comment."""

    source: Source
    text: bytes
    """The file from byte `origin` on, as far as these lines go."""
    origin: int
    scanned: Scanned

    def __len__(self) -> int:
        return len(self.keywords)

    @property
    def keywords(self) -> np.ndarray:
        """Each line's first word (see `keyword`), or 0 if it starts with a number."""
        return self.scanned.keywords

    @property
    def values(self) -> np.ndarray:
        """All other words of all lines as float64. NaN stands for one that is not a number."""
        return self.scanned.values

    @property
    def starts(self) -> np.ndarray:
        """Where each line begins in `values`."""
        return self.scanned.bounds[:-1]

    @cached_property
    def counts(self) -> np.ndarray:
        """How many values each line has."""
        return np.diff(self.scanned.bounds)

    def starting_with(self, *words: str) -> np.ndarray:
        found = self.keywords == keyword(words[0])
        for word in words[1:]:
            found |= self.keywords == keyword(word)
        return np.flatnonzero(found)

    def offset(self, line: int) -> int:
        """Where a line starts in the file."""
        return self.origin + int(self.scanned.offsets[line])

    def argument(self, line: int) -> str:
        """The text after a line's first word."""
        return "".join(self._text(line).split(maxsplit=1)[1:]).strip()

    def error(self, line: int, cause: str) -> FileError:
        return error_at(self.source, self.offset(line), cause)

    def span(self, lines: np.ndarray) -> slice | np.ndarray:
        """Where in `values` the numbers of some lines are. Any other word there is refused."""
        self.require_numbers(lines)
        if lines.size and lines[-1] - lines[0] + 1 == lines.size:
            return slice(self.scanned.bounds[lines[0]], self.scanned.bounds[lines[-1] + 1])
        return ranges(self.starts[lines], self.counts[lines])

    def table(
        self, lines: np.ndarray, width: int, what: str, needed: int | None = None
    ) -> np.ndarray:
        """The first `width` numbers of each line. Those past the `needed` ones default to 0."""
        counts, needed = self.counts[lines], width if needed is None else needed
        if (counts == width).all():
            return self.values[self.span(lines)].reshape(-1, width).copy()
        self.require_numbers(lines)
        if (short := np.flatnonzero(counts < needed)).size:
            found = counts[short[0]]
            raise self.error(lines[short[0]], f"{what} needs {needed} numbers, but has {found}")
        columns = np.arange(width)
        table = self.values.take(self.starts[lines, None] + columns, mode="clip")
        return np.where(columns < counts[:, None], table, 0)

    def require_numbers(self, lines: np.ndarray, keywords: bool = True) -> None:
        """Refuse the first of these lines with a word that is no number, but for its keyword."""
        flaws = self.scanned.flaws[lines]
        if not keywords:
            flaws = np.where(self.keywords[lines] != 0, self.scanned.offsets[lines], flaws)
        if flaws.max(initial=-1) >= 0:
            first = np.argmax(flaws >= 0)
            start = flaws[first]
            word = self.text[start : start + 40].split()[0].decode(errors="replace")
            hint = "; write decimals with a point, and spaces between" if "," in word else ""
            raise self.error(lines[first], f"{word!r} is not a number{hint}")

    def _text(self, line: int) -> str:
        match = _LINE.match(self.text, self.scanned.offsets[line])
        return decode(_CONTINUATION.sub(b" ", match[0] if match else b""))


def scan(source: Source, origin: int = 0) -> Iterator[Lines]:
    """The file from byte `origin` on, a block at a time."""
    refuse_utf16(source)
    if origin == 0 and source.read(len(BOM)) == BOM:
        origin = len(BOM)
    size = _BLOCK
    while origin < source.size:
        source.file.seek(origin)
        text = source.file.read(size)
        last = len(text) < size or origin + size == source.size
        scanned, used = scan_block(text, last)
        if len(scanned.keywords):
            yield Lines(source, text, origin, scanned)
        if last:
            return
        origin += used
        size = _BLOCK if used else 2 * size
        if size > MAX_LINE_BYTES:
            raise error_at(source, origin, f"the line passes the limit of {MAX_LINE_BYTES:,} bytes")


@dataclass
class Rows:
    """Lines of numbers alone, gathered from a whole file."""

    source: Source
    values: np.ndarray
    starts: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray

    @classmethod
    def read(cls, source: Source, origin: int, limit: int) -> "Rows":
        """Up to `limit` lines from byte `origin` on. What follows them is ignored."""
        blocks = [(np.empty(0), np.empty(0, np.int32), np.empty(0, np.int64))]
        for lines in scan(source, origin):
            kept = np.arange(min(limit, len(lines)))
            lines.require_numbers(kept, keywords=False)
            offsets = lines.scanned.offsets[kept] + np.int64(lines.origin)
            blocks.append((lines.values[lines.span(kept)].copy(), lines.counts[kept], offsets))
            limit -= len(kept)
            if not limit:
                break
        values, counts, offsets = map(np.concatenate, zip(*blocks, strict=True))
        return cls(source, values, np.cumsum(counts, dtype=np.int64) - counts, counts, offsets)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice) -> "Rows":
        parts = (self.starts[rows], self.counts[rows], self.offsets[rows])
        return Rows(self.source, self.values, *parts)

    def error(self, row: int, cause: str) -> FileError:
        return error_at(self.source, int(self.offsets[row]), cause)

    def require(self, needed: int | np.ndarray, what: str) -> None:
        """Refuse the first row with fewer numbers than it needs."""
        if (short := np.flatnonzero(self.counts < needed)).size:
            row = int(short[0])
            wanted = np.broadcast_to(needed, len(self))[row]
            raise self.error(row, f"{what} needs {wanted} numbers, but has {self.counts[row]}")

    def lists(self, column: int | np.ndarray, what: str) -> tuple[np.ndarray, np.ndarray]:
        """The items, end to end, and the sizes of lists that start with their size at a column."""
        self.require(column + 1, what)
        sizes = self.values[self.starts + column]
        sound = (sizes >= 0) & (sizes < 2**31) & (sizes == np.rint(sizes))
        if not sound.all():
            row = int(sound.argmin())
            raise self.error(row, f"{what} cannot have {sizes[row]:g} entries")
        sizes = sizes.astype(np.int64)
        self.require(column + 1 + sizes, what)
        return self.values[ranges(self.starts + column + 1, sizes)], sizes

"""The header of a PLY file, which says what the rest holds."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from facette.formats.meshes import printable, refuse_utf16
from facette.formats.source import Source

_MAX_HEADER_BYTES = 1 << 20
_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    **dict.fromkeys(["char", "int8"], "i1"),
    **dict.fromkeys(["uchar", "uint8"], "u1"),
    **dict.fromkeys(["short", "int16"], "i2"),
    **dict.fromkeys(["ushort", "uint16"], "u2"),
    **dict.fromkeys(["int", "int32"], "i4"),
    **dict.fromkeys(["uint", "uint32"], "u4"),
    **dict.fromkeys(["long", "int64"], "i8"),
    **dict.fromkeys(["ulong", "uint64"], "u8"),
    **dict.fromkeys(["half", "float16"], "f2"),
    **dict.fromkeys(["float", "float32"], "f4"),
    **dict.fromkeys(["double", "float64"], "f8"),
}
_END = re.compile(rb"(?i)(?<=[\r\n])[ \t]*end_header[ \t]*(?=[\r\n]|\Z)")


class Property(NamedTuple):
    name: str
    type: np.dtype
    size_type: np.dtype | None
    """For a list, the type of the size that comes before its items."""


class Element(NamedTuple):
    name: str
    length: int
    properties: list[Property]


@dataclass
class Header:
    size: int
    """In bytes."""
    byte_order: str | None = None
    """None for text."""
    elements: list[Element] = field(default_factory=list)
    textures: list[str] = field(default_factory=list)


def read_header(source: Source) -> Header:
    head = source.read(4096)
    refuse_utf16(source)
    if not re.match(rb"(?i)(\xef\xbb\xbf)?\s*ply\s", head):
        raise source.error('the file does not start with "ply"')
    if not _END.search(head[:-2]):
        head = source.read(_MAX_HEADER_BYTES)
    end = _END.search(head)
    if end is None:
        raise source.error('the header has no "end_header"; the file is truncated')

    # Binary data may start with a byte that looks like LF, so only a header of CRLF ends in CRLF.
    lines = head[: end.start()]
    crlf = head.startswith(b"\r\n", end.end()) and (b"\n" in lines)
    header = Header(end.end() + 1 + crlf)
    has_format = False
    for number, line in enumerate(lines.splitlines(), 1):
        text = line.decode(errors="surrogateescape").replace("\0", " ")
        try:
            has_format |= _apply(text, header) == "format"
        except (KeyError, ValueError, IndexError):
            raise source.error(f"cannot understand {text.strip()[:80]!r}", number) from None
    if not has_format:
        raise source.error('the header has no "format" line')
    return header


def _apply(line: str, header: Header) -> str:
    """Add a line to the header, and return its first word. Unknown ones are remarks."""
    word, *rest = line.lower().split() or [""]
    if word == "format":
        header.byte_order = _BYTE_ORDERS[rest[0]]
    elif word == "element":
        name, length = rest[:2]
        if int(length) < 0:
            raise ValueError(length)
        header.elements.append(Element(printable(name), int(length), []))
    elif word == "property":
        header.elements[-1].properties.append(_property(rest, header.byte_order or "="))
    elif word == "comment" and rest[1:] and rest[0] == "texturefile":
        header.textures.append(line.split(maxsplit=2)[2].strip())
    return word


def _property(words: list[str], byte_order: str) -> Property:
    if words[0] != "list":
        return Property(words[1], np.dtype(byte_order + _TYPES[words[0]]), None)
    size_type, item_type = _TYPES[words[1]], _TYPES[words[2]]
    if size_type[0] == "f":
        raise ValueError(size_type)
    # Read as unsigned, a negative size is one that runs past the end of the file.
    unsigned = np.dtype(f"{byte_order}u{size_type[1]}")
    return Property(words[3], np.dtype(byte_order + item_type), unsigned)

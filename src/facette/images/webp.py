"""Animated WebP, a frame at a time: still pictures from Pillow, strung together."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from facette.errors import Error
from facette.images.patches import changes, ticks
from facette.images.writing import webp_bytes

_MAX_BYTES = 2**32 - 2
_ANIMATED, _HAS_ALPHA = 0x02, 0x10
_FASTEST = 0  # of the lossless methods; the next takes several times as long to save little
_REPLACE = b"\x02"  # a frame is not blended with the one before


def write_webp(
    file: BinaryIO, pictures: Iterator[np.ndarray], fps: float, quality: int | None
) -> None:
    for number, patch in enumerate(changes(pictures)):
        width, height = patch.size
        if number == 0:
            canvas = struct.pack("<I", _ANIMATED | _HAS_ALPHA) + _triples(width - 1, height - 1)
            file.write(b"RIFF\0\0\0\0WEBP" + _chunk(b"VP8X", canvas))
            file.write(_chunk(b"ANIM", bytes(6)))  # on a clear background, for ever
        place = _triples(patch.left // 2, patch.top // 2, width - 1, height - 1)
        timing = _triples(ticks(number, 1000 / fps))
        image = _image_chunks(webp_bytes(patch.pixels, quality, _FASTEST))
        file.write(_chunk(b"ANMF", place + timing + _REPLACE + image))
        if file.tell() > _MAX_BYTES:
            raise Error(f"a WebP file holds 4 GiB, which frame {number} passes; use .mp4")
    size = file.tell() - 8
    file.seek(4)
    file.write(struct.pack("<I", size))


def _image_chunks(still: memoryview) -> memoryview:
    """A still file without its RIFF header, and without the VP8X chunk that may follow that."""
    return still[30:] if still[12:16] == b"VP8X" else still[12:]


def _chunk(kind: bytes, body: bytes) -> bytes:
    """The bodies here are all of even length, so none needs padding."""
    return kind + struct.pack("<I", len(body)) + body


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)

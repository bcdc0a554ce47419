"""A PNG encoder that needs no import of Pillow, tries no filters and also has 16-bit RGB."""

import io
import struct
import zlib
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

import numpy as np

from facette.images.patches import changes

_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels: grey, grey and alpha, RGB, RGBA
_FILTER_UP = 2
_BAND_BYTES = 1 << 20


def write_png(file: BinaryIO, pixels: np.ndarray) -> None:
    """Encode uint8 or uint16 pixels of shape (height, width, 1 to 4)."""
    _write_header(file, pixels)
    for data in _compressed(pixels):
        _write_chunk(file, b"IDAT", data)
    _write_chunk(file, b"IEND", b"")


def write_apng(file: BinaryIO, pictures: Iterator[np.ndarray], fps: float) -> None:
    """Encode RGBA pictures as a looping animation, one at a time."""
    from fractions import Fraction

    delay = Fraction(1 / fps).limit_denominator(6000).as_integer_ratio()  # 10 s fit in 16 bits
    sequence = (number.to_bytes(4, "big") for number in count())
    for number, patch in enumerate(changes(pictures)):
        if number == 0:
            _write_header(file, patch.pixels)
            count_at = file.tell()
            _write_chunk(file, b"acTL", bytes(8))
        control = struct.pack(">4I2Hxx", *patch.size, patch.left, patch.top, *delay)
        _write_chunk(file, b"fcTL", next(sequence) + control)
        for data in _compressed(patch.pixels):
            if number == 0:
                _write_chunk(file, b"IDAT", data)
            else:
                _write_chunk(file, b"fdAT", next(sequence) + data)
    _write_chunk(file, b"IEND", b"")
    file.seek(count_at)
    _write_chunk(file, b"acTL", struct.pack(">II", number + 1, 0))


def png_bytes(pixels: np.ndarray) -> bytes:
    write_png(file := io.BytesIO(), pixels)
    return file.getvalue()


def _write_header(file: BinaryIO, pixels: np.ndarray) -> None:
    height, width, channels = pixels.shape
    header = struct.pack(">IIBBxxx", width, height, 8 * pixels.itemsize, _COLOR_TYPES[channels])
    file.write(b"\x89PNG\r\n\x1a\n")
    _write_chunk(file, b"IHDR", header)


def _compressed(pixels: np.ndarray) -> Iterator[bytes]:
    # Bands keep the working copy small. Each row is stored as its difference from the row above.
    row_bytes = pixels[0].nbytes
    band_rows = max(1, _BAND_BYTES // row_bytes)
    compressor = zlib.compressobj(level=2)
    above = np.zeros(row_bytes, np.uint8)
    for top in range(0, len(pixels), band_rows):
        band = np.ascontiguousarray(pixels[top : top + band_rows], pixels.dtype.newbyteorder(">"))
        rows = band.view(np.uint8).reshape(-1, row_bytes)
        filtered = np.empty((len(rows), 1 + row_bytes), np.uint8)
        filtered[:, 0] = _FILTER_UP
        np.subtract(rows[0], above, out=filtered[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
        above = rows[-1]
        if compressed := compressor.compress(filtered.data):
            yield compressed
    yield compressor.flush()


def _write_chunk(file: BinaryIO, kind: bytes, body: bytes) -> None:
    checksum = zlib.crc32(body, zlib.crc32(kind))
    file.writelines([len(body).to_bytes(4, "big"), kind, body, checksum.to_bytes(4, "big")])

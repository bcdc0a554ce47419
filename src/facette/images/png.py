"""A PNG encoder that needs no import of Pillow, tries no filters and also has 16-bit RGB."""

import io
import struct
import zlib
from typing import BinaryIO

import numpy as np

_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels: grey, grey and alpha, RGB, RGBA
_FILTER_UP = 2
_BAND_BYTES = 1 << 20


def write_png(file: BinaryIO, pixels: np.ndarray) -> None:
    """Encode uint8 or uint16 pixels of shape (height, width, 1 to 4)."""
    height, width, channels = pixels.shape
    depth = 8 * pixels.itemsize
    file.write(b"\x89PNG\r\n\x1a\n")
    header = struct.pack(">IIBBBBB", width, height, depth, _COLOR_TYPES[channels], 0, 0, 0)
    _write_chunk(file, b"IHDR", header)

    # Bands keep the working copy small. Each row is stored as its difference from the row above.
    row_bytes = width * channels * pixels.itemsize
    band_rows = max(1, _BAND_BYTES // row_bytes)
    compressor = zlib.compressobj(level=2)
    above = np.zeros(row_bytes, np.uint8)
    for top in range(0, height, band_rows):
        band = np.ascontiguousarray(pixels[top : top + band_rows], pixels.dtype.newbyteorder(">"))
        rows = band.view(np.uint8).reshape(-1, row_bytes)
        filtered = np.empty((len(rows), 1 + row_bytes), np.uint8)
        filtered[:, 0] = _FILTER_UP
        np.subtract(rows[0], above, out=filtered[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
        above = rows[-1]
        if compressed := compressor.compress(filtered.data):
            _write_chunk(file, b"IDAT", compressed)
    _write_chunk(file, b"IDAT", compressor.flush())
    _write_chunk(file, b"IEND", b"")


def png_bytes(pixels: np.ndarray) -> bytes:
    write_png(file := io.BytesIO(), pixels)
    return file.getvalue()


def _write_chunk(file: BinaryIO, kind: bytes, body: bytes) -> None:
    checksum = zlib.crc32(body, zlib.crc32(kind))
    file.writelines([len(body).to_bytes(4, "big"), kind, body, checksum.to_bytes(4, "big")])

"""Radiance .hdr pictures (Ward, "Real Pixels", Graphics Gems II), which Pillow does not read."""

import re
from typing import NamedTuple

import numpy as np

MAGIC = (b"#?RADIANCE", b"#?RGBE")

_RESOLUTION = re.compile(rb"\n\r?\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9})\r?\n")


class Header(NamedTuple):
    width: int
    height: int
    row_step: int
    column_step: int
    pixels_start: int


def read_header(data: bytes) -> Header:
    found = _RESOLUTION.search(data, 0, 65536)
    if found is None:
        raise ValueError("no line such as '-Y 512 +X 1024' follows the header")
    if b"FORMAT=32-bit_rle_xyze" in data[: found.start()]:
        raise ValueError("its colours are XYZ; save it as RGB")
    y_sign, height, x_sign, width = found.groups()
    if int(width) == 0 or int(height) == 0:
        raise ValueError("it has no pixels")
    steps = (1 if y_sign == b"-" else -1), (1 if x_sign == b"+" else -1)
    return Header(int(width), int(height), *steps, found.end())


def read_pixels(data: bytes, header: Header) -> np.ndarray:
    """Linear float32 RGB. Three mantissa bytes share the exponent in the fourth."""
    width, height, position = header.width, header.height, header.pixels_start
    run_length_marker = (0x02020000 + width).to_bytes(4, "big")
    if width < 32768 and data.startswith(run_length_marker, position):
        planes = bytearray()
        for _ in range(height):
            if not data.startswith(run_length_marker, position):
                raise ValueError("the file ends early or a row is corrupt")
            position = _expand_runs(data, position + 4, planes, 4 * width)
        rgbe = np.frombuffer(planes, np.uint8).reshape(height, 4, width).transpose(0, 2, 1)
    elif len(data) - position < 4 * width * height:
        raise ValueError("the file ends early")
    else:
        rgbe = np.frombuffer(data, np.uint8, 4 * width * height, position).reshape(height, width, 4)
    rgbe = rgbe[:: header.row_step, :: header.column_step]
    scales = np.ldexp(1.0, np.arange(256) - 136).astype(np.float32)
    scales[0] = 0
    return np.ascontiguousarray(rgbe[..., :3] * scales[rgbe[..., 3:]])


def _expand_runs(data: bytes, position: int, out: bytearray, length: int) -> int:
    """Append `length` decoded bytes to `out`, and return where their runs end."""
    end = len(out) + length
    while len(out) < end and position < len(data):
        count = data[position]
        if count > 128:
            out += data[position + 1 : position + 2] * (count - 128)
            position += 2
        elif count:
            out += data[position + 1 : position + 1 + count]
            position += 1 + count
        else:
            break
    if len(out) != end:
        raise ValueError("the file ends early or a row is corrupt")
    return position

"""Animated GIF. One palette serves all frames, so that still parts do not flicker."""

import math
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, BinaryIO

import numpy as np

from facette.images.palette import CLEAR_INDEX, Palette
from facette.images.patches import Patch, changes, ticks

_MAX_FPS = 50  # browsers slow any delay under 20 ms to 100 ms
_SPOOL_MEMORY = 32 << 20
_FULL_PALETTE = 0xF7  # a global table of 256 colours of 8 bits a channel
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
_KEEP, _ERASE = 1, 2  # what becomes of a frame when the next one shows


def write_gif(file: BinaryIO, pictures: Iterator[np.ndarray], fps: float) -> None:
    """The palette needs all frames, so they wait in a temporary file beside the output."""
    from tempfile import SpooledTemporaryFile

    step = math.ceil(fps / _MAX_FPS)
    with SpooledTemporaryFile(_SPOOL_MEMORY, dir=str(Path(file.name).parent)) as spool:
        count, has_clear = 0, False
        for picture in islice(pictures, 0, None, step):
            np.save(spool, np.ascontiguousarray(picture))
            count, has_clear = count + 1, has_clear or picture[..., 3].min() < 128
        palette = Palette(_replayed(spool, count), count)
        file.write(b"GIF89a" + struct.pack("<HHBxx", *picture.shape[1::-1], _FULL_PALETTE))
        file.write(palette.colors.tobytes() + _LOOP_FOREVER)
        _write_frames(file, map(palette.indices_of, _replayed(spool, count)), fps / step, has_clear)
    file.write(b";")


def _replayed(spool: IO[bytes], count: int) -> Iterator[np.ndarray]:
    spool.seek(0)
    return (np.load(spool) for _ in range(count))


def _write_frames(
    file: BinaryIO, frames: Iterator[np.ndarray], fps: float, has_clear: bool
) -> None:
    from PIL import GifImagePlugin, Image

    patches: Iterator[Patch]
    if has_clear:  # A clear pixel cannot replace an earlier one, so each frame is erased.
        patches = (Patch.around(frame, frame != CLEAR_INDEX) for frame in frames)
        options = {"transparency": CLEAR_INDEX, "disposal": _ERASE}
    else:
        patches, options = changes(frames), {"disposal": _KEEP}
    for number, (left, top, indices) in enumerate(patches):
        duration = 10 * ticks(number, 100 / fps)
        chunks = GifImagePlugin.getdata(
            Image.fromarray(indices), (left, top), duration=duration, **options
        )
        file.writelines(chunks)

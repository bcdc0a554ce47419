"""Frames to GIF, APNG, WebP, MP4 or numbered pictures."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error, FileError
from facette.images.files import PathLike, check_destination, whole_file
from facette.images.pixels import as_rgba, over_white
from facette.images.png import write_apng
from facette.images.writing import IMAGE_EXTENSIONS, check_quality, check_sides, write_image

ANIMATION_EXTENSIONS = (".gif", ".png", ".apng", ".webp", ".mp4")

_FRAME_NUMBER = re.compile(r"%(0\d)?d|\{(?::(0\d)d?)?\}")


def is_frame_pattern(path: PathLike) -> bool:
    """Whether the file name has a place for a frame number: %d, %04d, {} or {:04d}."""
    return _FRAME_NUMBER.search(Path(path).name) is not None


def write_animation(
    path: PathLike, frames: Iterable[ArrayLike], *, fps: float = 30, quality: int | None = None
) -> None:
    """Write frames as a looping animation, whole or not at all.

    A name such as `frame_%04d.png` gives one picture per frame, counted from 0. Memory does not
    grow with the number of frames. Arguments are checked before the first frame is asked for.
    """
    if not (isinstance(fps, int | float | np.number) and 0.1 <= fps <= 1000):
        raise Error(f"fps must be a number from 0.1 to 1000, not {fps!r}")
    check_quality(quality)
    if isinstance(path, str | Path) and is_frame_pattern(path):
        check_destination(path, IMAGE_EXTENSIONS)
        for number, frame in enumerate(_at_least_one(path, frames)):
            write_image(numbered(path, number), frame, quality=quality)
        return

    extension = check_destination(path, ANIMATION_EXTENSIONS)
    pictures = _same_size(path, frames)
    with whole_file(path) as file:
        if extension == ".mp4":
            _write_mp4(path, file, pictures, float(fps), quality)
        elif extension == ".gif":
            from facette.images.gif import write_gif

            write_gif(file, pictures, float(fps))
        elif extension == ".webp":
            from facette.images.webp import write_webp

            write_webp(file, pictures, float(fps), quality)
        else:
            write_apng(file, pictures, float(fps))


def numbered(pattern: PathLike, number: int) -> Path:
    """The name with a frame's number in its place."""
    pattern = Path(pattern)
    name = _FRAME_NUMBER.sub(lambda place: format(number, place[1] or place[2] or ""), pattern.name)
    return pattern.with_name(name)


def _at_least_one(path: PathLike, frames: Iterable[ArrayLike]) -> Iterator[ArrayLike]:
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise Error(f"{path}: an animation needs at least one frame")
    return chain([first], frames)


def _same_size(path: PathLike, frames: Iterable[ArrayLike]) -> Iterator[np.ndarray]:
    size = None
    for number, frame in enumerate(_at_least_one(path, frames)):
        picture = as_rgba(frame)
        check_sides(path, picture)
        this_size = f"{picture.shape[1]}x{picture.shape[0]}"
        size = size or this_size
        if this_size != size:
            raise Error(f"{path}: frame {number} is {this_size}, but the first is {size}")
        yield picture


def _write_mp4(
    path: PathLike, file: BinaryIO, pictures: Iterator[np.ndarray], fps: float, quality: int | None
) -> None:
    """H.264 in 4:2:0, which plays everywhere. It needs even sides, so odd ones gain a pixel."""
    try:
        import av
    except ImportError as error:
        raise FileError(f"{path}: MP4 needs PyAV: pip install 'facette[video]'") from error

    first = next(pictures)
    height, width = first.shape[:2]
    padding = (0, height % 2), (0, width % 2), (0, 0)
    options = {"crf": str(round(51 - 0.36 * (quality or 92))), "preset": "veryfast"}
    try:
        with av.open(file, "w", format="mp4") as container:
            rate = Fraction(fps).limit_denominator(1001)
            stream = container.add_stream("libx264", rate, options)
            codec = stream.codec_context
            codec.width, codec.height = width + width % 2, height + height % 2
            codec.pix_fmt = "yuv420p"
            # The conversion from RGB uses BT.601; untagged, players assume BT.709 for large frames.
            codec.colorspace = 6
            for picture in chain([first], pictures):
                opaque = np.pad(over_white(picture), padding, mode="edge")
                container.mux(stream.encode(av.VideoFrame.from_ndarray(opaque, format="rgba")))
            container.mux(stream.encode())
    except av.FFmpegError as error:
        raise FileError(f"{path}: cannot write the video: {error}") from error

"""Picture files to arrays."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facette.errors import FileError
from facette.images import radiance
from facette.images.files import PathLike
from facette.images.srgb import linear_to_srgb, srgb_to_linear

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 16384 * 8192
"""The largest picture that is read: 512 MiB as RGBA."""

_BAND_PIXELS = 1 << 16

# Pillow's other formats include some that start outside programs. TGA has no magic number,
# so it comes last.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "PSD", "AVIF", "SGI", "TGA")


class ImageTooLarge(FileError):
    """A picture of more than MAX_PIXELS."""


def read_image(
    source: PathLike | bytes, name: str | None = None, *, upright: bool = True
) -> np.ndarray:
    """A picture file or its bytes as uint8 sRGB RGBA. `name` stands for it in messages.

    `upright` turns a photo as its EXIF orientation says, which models do not do with textures.
    """
    data, name = _contents(source, name)
    if not data.startswith(radiance.MAGIC):
        return _decode(data, name, upright)
    color = linear_to_srgb(np.minimum(_decode_radiance(data, name), 1))
    return np.rint(np.dstack([color, np.ones_like(color[..., 0])]) * 255).astype(np.uint8)


def read_linear_image(source: PathLike | bytes, name: str | None = None) -> np.ndarray:
    """A picture as float32 RGB in linear light, keeping the full range of Radiance .hdr."""
    data, name = _contents(source, name)
    if data.startswith(radiance.MAGIC):
        return _decode_radiance(data, name)
    return srgb_to_linear(_decode(data, name, upright=True)[..., :3])


def pixel_count(data: bytes, name: str) -> int:
    """What a picture's header says, without decoding it."""
    if data.startswith(radiance.MAGIC):
        with _opened_radiance(data, name) as header:
            return header.width * header.height
    with _opened(data, name) as image:
        return image.width * image.height


def rgba_from_pillow(image: "Image") -> np.ndarray:
    """A Pillow image of any mode as uint8 RGBA, which cannot be written to."""
    image.load()  # which may change its size, and finds damage before the room is taken
    width, height = image.size
    pixels = np.empty((height, width, 4), np.uint8)
    # Converting a whole picture at once would hold it in memory four times.
    for top in range(0, height, rows := _BAND_PIXELS // max(width, 1) + 1):
        pixels[top : top + rows] = _as_rgba(image.crop((0, top, width, min(top + rows, height))))
    pixels.flags.writeable = False  # so any number of textures can share it
    return pixels


def _as_rgba(image: "Image") -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these to 255 instead of scaling them.
        values = np.asarray(image)
        scale = np.float32(255 if image.mode == "F" else 255 / 65535)
        grey = np.rint(np.clip(np.nan_to_num(values * scale), 0, 255)).astype(np.uint8)
        clear = values == image.info.get("transparency", np.nan)
        return np.dstack([grey, grey, grey, np.where(clear, np.uint8(0), np.uint8(255))])
    return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))


def _contents(source: PathLike | bytes, name: str | None) -> tuple[bytes, str]:
    if isinstance(source, bytes):
        return source, name or "picture"
    if not isinstance(source, str | os.PathLike):
        raise FileError(f"a picture is read from a path or bytes, not {type(source).__name__}")
    name = name or os.fspath(source)
    try:
        return Path(source).read_bytes(), name
    except OSError as error:
        raise FileError(f"{name}: cannot read: {error.strerror}") from error


def _check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(name, f"{width}x{height} pixels")


def _too_large(name: str, size: str) -> ImageTooLarge:
    return ImageTooLarge(f"{name}: the picture has {size}; the limit is {MAX_PIXELS:,} pixels")


def _decode_radiance(data: bytes, name: str) -> np.ndarray:
    with _opened_radiance(data, name) as header:
        return radiance.read_pixels(data, header)


@contextmanager
def _opened_radiance(data: bytes, name: str) -> Iterator[radiance.Header]:
    try:
        header = radiance.read_header(data)
        _check_size(header.width, header.height, name)
        yield header
    except ValueError as error:
        raise FileError(f"{name}: damaged Radiance picture: {error}") from error


def _decode(data: bytes, name: str, upright: bool) -> np.ndarray:
    with _opened(data, name) as image:
        if upright and "exif" in image.info:
            from PIL import ImageOps

            ImageOps.exif_transpose(image, in_place=True)
        return rgba_from_pillow(image)


@contextmanager
def _opened(data: bytes, name: str) -> Iterator["Image"]:
    """A picture of an allowed size, not yet decoded. What goes wrong with it is a FileError."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            # They concern metadata that is not used here, and a size that is checked below.
            warnings.filterwarnings("ignore", module="PIL")
            image = Image.open(io.BytesIO(data), formats=_formats(data))
            _check_size(*image.size, name)
            yield image
    except ImageTooLarge:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name, "too many pixels") from error
    except MemoryError as error:
        raise ImageTooLarge(f"{name}: not enough memory for the picture") from error
    except Image.UnidentifiedImageError as error:
        raise FileError(f"{name}: not a picture in a format that can be read") from error
    except Exception as error:  # Pillow's decoders raise many kinds for damaged data
        raise FileError(f"{name}: damaged picture: {error}") from error


def _formats(data: bytes) -> list[str]:
    """The formats to try. Pillow imports all its plugins only for the less usual ones."""
    from PIL import Image

    if data.startswith((b"\x89PNG", b"\xff\xd8")):
        return ["PNG", "JPEG"]
    Image.init()
    return [format for format in _FORMATS if format in Image.OPEN]

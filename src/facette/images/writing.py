"""Arrays to picture and data files. The extension picks the format."""

import io
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error, FileError
from facette.images.files import PathLike, check_destination, whole_file
from facette.images.pixels import as_pixels, as_rgba, over_white
from facette.images.png import write_png

IMAGE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".webp", ".npy")

_LONGEST_SIDE = {".jpg": 65500, ".jpeg": 65500, ".webp": 16383, ".gif": 65535}


def write_image(path: PathLike, picture: ArrayLike, *, quality: int | None = None) -> None:
    """Write a grey, RGB or RGBA picture, whole or not at all.

    uint16 gives a 16-bit PNG, and .npy keeps any array as it is. `quality`, from 1 to 100,
    concerns JPEG (92 by default) and WebP (lossless by default).
    """
    extension = check_destination(path, IMAGE_EXTENSIONS)
    check_quality(quality)
    with whole_file(path) as file:
        if extension == ".npy":
            # Given a real file, NumPy writes past Python and loses the cause of a failure.
            np.lib.format.write_array(
                SimpleNamespace(write=file.write), np.asarray(picture), allow_pickle=False
            )
        elif extension == ".png":
            write_png(file, as_pixels(picture))
        else:
            rgba = as_rgba(picture)
            check_sides(path, rgba)
            if extension == ".webp":
                file.write(webp_bytes(rgba, quality))
            else:
                # Full-size chroma keeps coloured edges sharp.
                rgb = over_white(rgba)[..., :3]
                file.write(_encoded(rgb, "Jpeg", quality=quality or 92, subsampling=0))


def write_arrays(path: PathLike, arrays: Mapping[str, ArrayLike]) -> None:
    """Write named arrays as a compressed .npz, whole or not at all."""
    import zipfile

    check_destination(path, (".npz",))
    # np.savez_compressed has no setting for speed, and its default takes several times as long.
    with (
        whole_file(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def check_quality(quality: int | None) -> None:
    if quality is not None and not (isinstance(quality, int) and 1 <= quality <= 100):
        raise Error(f"quality must be a whole number from 1 to 100, not {quality!r}")


def check_sides(path: PathLike, pixels: np.ndarray) -> None:
    extension = Path(path).suffix.lower()
    limit = _LONGEST_SIDE.get(extension)
    if limit and max(pixels.shape[:2]) > limit:
        raise FileError(f"{path}: {extension} holds at most {limit} pixels a side; use .png")


def webp_bytes(rgba: np.ndarray, quality: int | None, method: int = 1) -> memoryview:
    if quality:
        return _encoded(rgba, "WebP", quality=quality)
    # In lossless WebP, quality and method only set the effort.
    return _encoded(rgba, "WebP", lossless=True, quality=0, method=method)


def _encoded(pixels: np.ndarray, plugin: str, **options: Any) -> memoryview:
    """A file's bytes. Given a real file, Pillow does not notice a write that stops short."""
    from PIL import Image

    import_module(f"PIL.{plugin}ImagePlugin")  # or Pillow would import every plugin to find it
    memory = io.BytesIO()
    Image.fromarray(pixels).save(memory, plugin.upper(), **options)
    return memory.getbuffer()

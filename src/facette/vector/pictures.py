"""Pictures as the bytes that files embed."""

import base64
import io

import numpy as np

from facette.images.png import write_png
from facette.vector.drawing import Picture

_JPEG_QUALITY = 92
# Exact colours and sharp edges are worth this many times the bytes, or this many bytes.
_LOSSLESS_PREMIUM = 2
_SMALL = 20_000


def is_opaque(picture: Picture) -> bool:
    return bool(picture.pixels[..., 3].min() == 255)


def as_jpeg(pixels: np.ndarray, lossless_bytes: int) -> bytes | None:
    """RGB pixels as JPEG, if that is much smaller than they are without loss."""
    if pixels.shape[2] != 3 or lossless_bytes < _SMALL:
        return None
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "jpeg", quality=_JPEG_QUALITY, subsampling=0)
    return file.getvalue() if _LOSSLESS_PREMIUM * file.tell() < lossless_bytes else None


def data_url(picture: Picture) -> str:
    pixels, png = picture.pixels[..., :3] if is_opaque(picture) else picture.pixels, io.BytesIO()
    write_png(png, pixels)
    jpeg = as_jpeg(pixels, png.tell())
    letters = base64.b64encode(jpeg or png.getvalue()).decode()
    return f"data:image/{'jpeg' if jpeg else 'png'};base64,{letters}"

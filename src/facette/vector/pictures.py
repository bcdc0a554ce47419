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


def encoded(pixels: np.ndarray) -> tuple[str, bytes]:
    """ "png" or, for RGB that it would make much larger, "jpeg"; and the file."""
    from PIL import Image

    png, jpeg = io.BytesIO(), io.BytesIO()
    write_png(png, pixels)
    if pixels.shape[2] == 3 and png.tell() > _SMALL:
        Image.fromarray(pixels).save(jpeg, "jpeg", quality=_JPEG_QUALITY, subsampling=0)
        if png.tell() > _LOSSLESS_PREMIUM * jpeg.tell():
            return "jpeg", jpeg.getvalue()
    return "png", png.getvalue()


def data_url(picture: Picture) -> str:
    format, data = encoded(picture.pixels[..., :3] if is_opaque(picture) else picture.pixels)
    return f"data:image/{format};base64,{base64.b64encode(data).decode()}"

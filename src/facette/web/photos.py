"""Textures as JPEG or as half floats, where that is far smaller and hard to tell apart.

A model's JPEG files have been decoded by the time they are textures, and stored exactly they would
make its page ten times the size of the model.
"""

import io
from dataclasses import replace

import numpy as np

from facette.raster.replay import enumerants as GL
from facette.raster.replay.steps import Image

_LEAST_TEXELS = 256 * 256
_QUALITY = 93
_LEAST_DECIBELS = 38


def as_jpeg(image: Image, exact_size: int) -> bytes | None:
    """The first level, unless it had better be stored exactly, which takes `exact_size` bytes."""
    from PIL import Image as Pillow
    from PIL import ImageChops, ImageStat

    original, file = Pillow.fromarray(image.levels[0][0]).convert("RGB"), io.BytesIO()
    original.save(file, "JPEG", quality=_QUALITY, subsampling="4:4:4", optimize=True)
    if 2 * file.tell() > exact_size:
        return None
    error = max(ImageStat.Stat(ImageChops.difference(original, Pillow.open(file))).rms)
    return file.getvalue() if error <= 255 * 10 ** (-_LEAST_DECIBELS / 20) else None


def may_be_photo(image: Image) -> bool:
    texels = image.levels[0]
    return (
        image.target == GL.TARGETS["2d"]
        and image.can_generate
        and texels.shape[-1] == 4
        and texels.size >= 4 * _LEAST_TEXELS
        and bool(np.all(texels[..., 3] == 255))
    )


def in_half_floats(image: Image) -> Image:
    """An environment's light, if it fits. The bits that are left over deflate to nothing."""
    is_volume = image.target == GL.TARGETS["3d"] and len(image.levels) == 1
    if not is_volume or image.format != GL.FORMATS["rgba32f"]:
        return image
    light = image.levels[0]
    with np.errstate(over="ignore"):
        rounded = light.astype(np.float16).astype(np.float32)
    if not np.allclose(rounded, light, rtol=1e-3, atol=1e-4 * light[..., :3].mean()):
        return image
    return replace(image, format=GL.FORMATS["rgba16f"], levels=[rounded])

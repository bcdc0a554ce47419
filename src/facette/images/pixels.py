"""Bringing the arrays that people call pictures into one form."""

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error


def as_pixels(picture: ArrayLike) -> np.ndarray:
    """uint8 or uint16 of shape (height, width, 1 to 4). Floats and booleans run from 0 to 1."""
    pixels = np.asarray(picture)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise Error(
            f"a picture has shape (height, width) or (height, width, 1 to 4), "
            f"not {np.shape(picture)}"
        )
    if pixels.dtype.kind in "fb":
        return np.rint(np.nan_to_num(np.clip(pixels, 0, 1)) * 255.0).astype(np.uint8)
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return pixels
    if pixels.dtype.kind in "iu" and pixels.min() >= 0 and pixels.max() <= 255:
        return pixels.astype(np.uint8)
    raise Error(
        f"a picture holds integers from 0 to 255, uint16, or floats from 0 to 1; "
        f"these {pixels.dtype} values can be saved as .npy"
    )


def as_rgba(picture: ArrayLike) -> np.ndarray:
    """uint8 of shape (height, width, 4)."""
    pixels = as_pixels(picture)
    if pixels.itemsize == 2:
        pixels = np.rint(pixels / np.float32(257)).astype(np.uint8)
    channels = pixels.shape[2]
    if channels == 4:
        return pixels
    rgba = np.empty((*pixels.shape[:2], 4), np.uint8)
    rgba[..., :3] = pixels if channels == 3 else pixels[..., :1]
    rgba[..., 3] = pixels[..., 1] if channels == 2 else 255
    return rgba


def over_white(rgba: np.ndarray) -> np.ndarray:
    """Opaque uint8 RGBA for formats without alpha, blended in sRGB as a browser would."""
    packed = np.ascontiguousarray(rgba).view("<u4")[..., 0]
    alpha = packed >> 24
    opaque = np.where(alpha == 0, np.uint32(0xFFFFFFFF), packed).view(np.uint8).reshape(-1, 4)
    partial = np.flatnonzero((alpha != 0) & (alpha != 255))
    ink = (255 - opaque[partial]).astype(np.uint16) * opaque[partial, 3:]
    opaque[partial] = 255 - (ink + 127) // 255
    opaque[partial, 3] = 255
    return opaque.reshape(rgba.shape)

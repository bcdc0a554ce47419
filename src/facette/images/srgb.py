"""The sRGB transfer curve (IEC 61966-2-1) on arrays."""

import numpy as np
from numpy.typing import ArrayLike


def srgb_to_linear(encoded: ArrayLike) -> np.ndarray:
    """Linear light from sRGB values, which are floats in 0-1, or uint8 (giving float32)."""
    values = np.asarray(encoded)
    if values.dtype == np.uint8:
        return srgb_to_linear(np.arange(256) / 255).astype(np.float32)[values]
    curve = ((np.maximum(values, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(values <= 0.04045, values / 12.92, curve)


def linear_to_srgb(linear: ArrayLike) -> np.ndarray:
    """sRGB floats from linear light. Values above 1 follow the curve and are not clipped."""
    values = np.asarray(linear)
    curve = 1 + 1.055 * (np.maximum(values, 0.0031308) ** (1 / 2.4) - 1)  # exact at 1
    return np.where(values <= 0.0031308, values * 12.92, curve)

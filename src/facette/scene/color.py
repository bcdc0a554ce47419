"""Colours. They are given and stored in sRGB, with straight alpha, and shaded in linear light."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.images.srgb import linear_to_srgb, srgb_to_linear
from facette.scene.checks import frozen, numbers, private

ColorLike = str | float | Sequence[float] | np.ndarray


class Color(NamedTuple):
    """An sRGB colour as floats from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float = 1.0

    @classmethod
    def from_linear(cls, values: ArrayLike) -> "Color":
        """From RGB or RGBA floats in linear light, such as glTF's factors."""
        return as_color(from_linear(numbers(values, "a linear color", (3,), (4,))))

    @property
    def linear(self) -> tuple[float, float, float, float]:
        """RGBA in linear light."""
        return (*_linear_rgb(self[:3]), self.alpha)


@lru_cache(maxsize=4096)
def _linear_rgb(srgb: tuple[float, ...]) -> tuple[float, float, float]:
    return tuple(srgb_to_linear(np.array(srgb, float)).tolist())


def to_linear(colors: np.ndarray) -> np.ndarray:
    """Stored colours (n, 4), uint8 or float, as float32 in linear light."""
    linear = srgb_to_linear(colors).astype(np.float32, copy=False)
    linear[:, 3] = colors[:, 3] / np.float32(255 if colors.dtype == np.uint8 else 1)
    return linear


def from_linear(colors: np.ndarray) -> np.ndarray:
    """Linear RGB or RGBA floats as sRGB floats, clamped to 0-1. Nothing is quantized."""
    srgb = np.clip(np.nan_to_num(colors * 1.0), 0, 1)
    srgb[..., :3] = linear_to_srgb(srgb[..., :3])
    return srgb


def as_color(value: Any, name: str = "color") -> Color:
    """One colour: a CSS name or hex string, a grey level, or RGB(A) integers or floats."""
    if isinstance(value, Color) and all(0 <= channel <= 1 for channel in value):
        return value
    if isinstance(value, str):
        value = _parse(value, name)
    channels = numbers(value, name, (3,), (4,), ())
    full = _full_scale(channels, name)
    return Color(*(np.resize(channels, max(channels.size, 3)) / full).tolist())


def as_colors(value: Any, name: str) -> np.ndarray:
    """Colours as a private (n, 4) array: uint8 if they came as integers, else float32."""
    listed = isinstance(value, list | tuple) and any(isinstance(one, str) for one in value)
    if listed or (isinstance(value, np.ndarray) and value.dtype.kind == "U" and value.ndim == 1):
        value = [as_color(one, name) for one in value]
    channels = numbers(value, name, (None, 3), (None, 4))
    full = _full_scale(channels, name)
    dtype = np.uint8 if full == 255 else np.float32
    if channels.shape[1] == 4:
        return private(channels, dtype)
    colors = np.full((len(channels), 4), full, dtype)
    colors[:, :3] = channels
    return frozen(colors)


def is_translucent(colors: np.ndarray) -> bool:
    """Whether any alpha, which is the last channel, is below its full value."""
    full = 1 if colors.dtype.kind == "f" else np.iinfo(colors.dtype).max
    return bool(colors[..., -1].min(initial=full) < full)


def _full_scale(channels: np.ndarray, name: str) -> int:
    full = 1 if channels.dtype.kind == "f" else 255
    if channels.size and not (channels.min() >= 0 and channels.max() <= full):
        raise Error(
            f"{name} must be integers from 0 to 255 or floats from 0 to 1, "
            f"not {channels.dtype} from {channels.min():g} to {channels.max():g}"
        )
    return full


def _parse(text: str, name: str) -> tuple[int, ...]:
    from PIL import ImageColor

    if text.strip().lower() == "transparent":
        return (0, 0, 0, 0)
    try:
        return ImageColor.getrgb(text.strip())
    except ValueError:
        raise Error(f"{name}: {text!r} is not a CSS colour name or a hex colour") from None

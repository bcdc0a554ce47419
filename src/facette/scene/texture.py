"""A picture, and how it is laid on a surface."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Editable, Field, one_of, optional
from facette.scene.color import is_translucent


def as_pixels(value: Any, name: str) -> np.ndarray:
    """An array or a PIL image as a private (height, width, 1 to 4) uint8, uint16 or float32."""
    if hasattr(value, "getbands") and not value.mode.startswith(("I", "F")):
        value = value.convert("RGBA" if value.has_transparency_data else "RGB")
    pixels = checks.numbers(value, name)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or not pixels.size:
        raise Error(
            f"{name} must have shape (height, width) or (height, width, 1 to 4), "
            f"not {np.shape(value)}"
        )
    if pixels.dtype.kind == "f":
        return checks.private(pixels, np.float32)
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return checks.private(pixels, pixels.dtype.type)
    if pixels.min() < 0 or pixels.max() > 255:
        raise Error(f"{name} must hold integers from 0 to 255, uint16, or floats from 0 to 1")
    return checks.private(pixels, np.uint8)


def _wraps(value: Any, name: str) -> tuple[str, str]:
    u, v = value if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
    check = one_of("repeat", "clamp", "mirror")
    return check(u, name), check(v, name)


def _uv_transform(value: Any, name: str) -> np.ndarray:
    return checks.frozen(np.vstack([checks.finite(value, name, (3, 3), (2, 3))[:2], (0, 0, 1)]))


@dataclass(eq=False, repr=False)
class Texture(Editable):
    """A picture whose top left corner is at UV (0, 0) and bottom right corner at (1, 1).

    The channels are grey, grey and alpha, RGB or RGBA. The material's slot says whether they are
    sRGB colours or plain data.

    Args:
        filter: "linear" or "nearest".
        min_filter: the filter where the picture is shrunk, if that differs.
        mipmap: "linear" or "nearest" between mipmap levels, or None for no mipmaps.
        wrap: "repeat", "clamp" or "mirror", or a pair of them for u and v.
        uv_set: which of the mesh's UV sets to use.
        transform: a 3x3 matrix applied to (u, v, 1) before sampling.
    """

    pixels: Field[np.ndarray] = Field(as_pixels)
    _: KW_ONLY
    filter: Field[str] = Field(one_of("linear", "nearest"), "linear")
    min_filter: Field[str | None] = Field(one_of("linear", "nearest", None), None)
    mipmap: Field[str | None] = Field(one_of("linear", "nearest", None), "linear")
    wrap: Field[tuple[str, str]] = Field(_wraps, "repeat")
    uv_set: Field[int] = Field(checks.whole_number(0), 0)
    transform: Field[np.ndarray | None] = Field(optional(_uv_transform), None)

    _translucent_at = (-1, False)

    @property
    def translucent(self) -> bool:
        """Whether any texel is less than opaque."""
        if self._translucent_at[0] != self.version:
            has_alpha = self.pixels.shape[2] in (2, 4)
            self._translucent_at = (self.version, has_alpha and is_translucent(self.pixels))
        return self._translucent_at[1]

    def __repr__(self) -> str:
        height, width, channels = self.pixels.shape
        return f"<Texture {width}x{height}, {channels} x {self.pixels.dtype}>"


def as_texture(value: Any, name: str) -> Texture | None:
    """A Texture, an array or a PIL image as a Texture."""
    if value is None or isinstance(value, Texture):
        return value
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        raise Error(f"{name} must be a Texture, an array or a picture; use PIL.Image.open(path)")
    return Texture(as_pixels(value, name))

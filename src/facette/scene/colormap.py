"""Numbers on a mesh, shown as colours."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Field, one_of, optional
from facette.scene.color import Color, as_color, as_colors
from facette.scene.material import Material

# Evenly spaced samples of maps by van der Walt and Smith (the first four), Nunez et al. (cividis)
# and Moreland (coolwarm).
PALETTES = {
    "viridis": "440154 482878 3e4989 31688e 26828e 1f9e89 35b779 6ece58 b5de2b fde725",
    "plasma": "0d0887 46039f 7201a8 9c179e bd3786 d8576b ed7953 fb9f3a fdca26 f0f921",
    "inferno": "000004 1b0c41 4a0c6b 781c6d a52c60 cf4446 ed6925 fb9b06 f7d13d fcffa4",
    "magma": "000004 180f3d 440f76 721f81 9e2f7f cd4071 f1605d fd9668 feca8d fcfdbf",
    "cividis": "00224e 123570 3b496c 575d6d 707173 8a8678 a59c74 c3b369 e1cc55 fee838",
    "coolwarm": "3b4cc0 6282ea 8db0fe b8d0f9 dddddd f5c4ad f49a7b de604d b40426",
    "grey": "000000 ffffff",
}


def _values(value: Any, name: str) -> np.ndarray:
    return checks.private(checks.numbers(value, name, (None,)), np.float64)


def _palette(value: Any, name: str) -> np.ndarray:
    if isinstance(value, str):
        digits = PALETTES[one_of(*PALETTES)(value.lower().replace("gray", "grey"), name)]
        value = [f"#{color}" for color in digits.split()]
    colors = as_colors(value(np.linspace(0, 1, 256)) if callable(value) else value, name)
    if len(colors) < 2:
        raise Error(f"{name} needs at least two colours")
    return colors


def _range(value: Any, name: str) -> tuple[float, float]:
    low, high = checks.finite(value, name, (2,)).tolist()
    if low == high:
        raise Error(f"the two ends of {name} must differ")
    return low, high


def _levels(value: Any, name: str) -> int:
    return int(checks.number(2, 4096)(checks.whole_number(2)(value, name), name))


@dataclass(eq=False, init=False)
class ColorMap(Material):
    """A number for each vertex or each face of a mesh, shown as a colour.

    Between vertices it is the number that is interpolated, so a face shows every colour on the way.

    Args:
        values: one for each vertex or else for each face. NaN is shown in `missing`.
        palette: a name in `PALETTES`, a list of colours, or a function such as Matplotlib's maps.
        range: the values at the palette's two ends. None is the lowest and the highest.
        levels: so many bands of even colour, rather than a gradient.
        per: "vertex" or "face", for a mesh that has as many of one as of the other.
        lit: whether it is shaded as a matt surface. If not, the colours are exact.
    """

    values: Field[np.ndarray] = Field(_values, None)
    palette: Field[np.ndarray] = Field(_palette, None)
    _: KW_ONLY
    range: Field[tuple[float, float] | None] = Field(optional(_range), None)
    levels: Field[int | None] = Field(optional(_levels), None)
    missing: Field[Color] = Field(as_color, Color(0.6, 0.6, 0.6))
    per: Field[str | None] = Field(one_of("vertex", "face", None), None)
    lit: Field[bool] = Field(checks.instance_of(bool), True)

    def __init__(self, values: Any, palette: Any = "viridis", **settings: Any) -> None:
        for name, value in {"values": values, "palette": palette, **settings}.items():
            self._assign(name, value)

    @property
    def limits(self) -> tuple[float, float]:
        """The values at the palette's two ends, as a legend needs them."""
        if self.range is not None:
            return self.range
        finite = self.values[np.isfinite(self.values)]
        return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)

    def fractions(self) -> np.ndarray:
        """How far along the palette each value is. It may lie beyond either end."""
        low, high = self.limits
        with np.errstate(all="ignore"):
            return self.values * 0 + 0.5 if low == high else (self.values - low) / (high - low)

    def colors_at(self, fractions: np.ndarray) -> np.ndarray:
        """The palette's sRGB floats (n, 4)."""
        stops = self.palette / (255 if self.palette.dtype == np.uint8 else 1)
        if self.levels is not None:
            fractions = np.floor(fractions * self.levels) / (self.levels - 1)
        places = np.linspace(0, 1, len(stops))
        colors = np.stack([np.interp(fractions, places, channel) for channel in stops.T], axis=1)
        colors[np.isnan(fractions)] = self.missing
        return colors

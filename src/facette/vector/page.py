"""What the writers of files share: the size of the page, precision, and the cure for seams."""

import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Editable, Field, optional
from facette.vector.drawing import Drawing

SEAM_WIDTHS = (16, 2)
"""A viewer that anti-aliases each shape by itself lets what is behind show along shared edges, so
that should be their own colours. Every outline is first stroked at these widths in pixels, inside
the silhouette. The narrow stroke has the truer colours; the wide one is for a shrunken picture."""

ALL_BUT_OPAQUE = 0.9999
"""An opacity that makes viewers put a group together first, and so blur its clip only once."""

_POINTS_IN = {"px": 0.75, "pt": 1.0, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0}
_LENGTH = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_POINTS_IN)})\s*", re.IGNORECASE)

# An eighth of a pixel moves no point by as much as a tenth. Drawings with few corners are the ones
# that get enlarged, and can afford more digits.
_FINE, _COARSE = 0.01, 0.125
_FEW_CORNERS = 5_000
# Cairo and PDFium lose gradients and strokes at coordinates past 32,767.
_LARGEST = 20_000


def _length(value: Any, name: str) -> tuple[float, str]:
    match = _LENGTH.fullmatch(value) if isinstance(value, str) else None
    if match is None or not 0 < float(match[1]) < 1e6:
        units = ", ".join(_POINTS_IN)
        raise Error(f"{name} must be a length such as '120mm', in one of {units}, not {value!r}")
    return float(match[1]), match[2].lower()


class Grid(NamedTuple):
    """Coordinates count steps of so many pixels, with a decimal point `places` from the end."""

    step: float
    places: int

    @property
    def unit(self) -> float:
        """In pixels."""
        return self.step * 10**self.places

    def length(self, pixels: float) -> str:
        return decimal(pixels / self.unit, self.places + 2)


@dataclass(eq=False, kw_only=True)
class Page(Editable):
    """
    Args:
        precision: the pixels to which coordinates are rounded. By default 0.01, or 0.125 for a
            drawing with more than 5,000 corners, unless `per_face` has tiny faces to keep.
        page_width: such as "120mm" or "5in". By default a pixel is 1/96 inch, as in CSS.
        per_face: whether each face keeps a shape of its own, rather than merging by colour.
    """

    precision: Field[float | None] = Field(optional(checks.number(1e-4, 10)), None)
    page_width: Field[tuple[float, str] | None] = Field(optional(_length), None)
    per_face: Field[bool] = Field(checks.instance_of(bool), False)

    def grid(self, drawing: Drawing) -> Grid:
        step = self.precision or self._fitting_step(drawing)
        # Whole numbers are shortest, and plain pixels are the easiest to edit.
        places = max(math.ceil(math.log10(max(drawing.size) / step / _LARGEST)), 0)
        if step < 1 and math.log10(step).is_integer():
            places = -round(math.log10(step))
        return Grid(step, places)

    def _fitting_step(self, drawing: Drawing) -> float:
        layers = drawing.layers
        corners = sum(layer.map.vertex_count + len(layer.strokes.paths.points) for layer in layers)
        # Faces that are to keep their identity must not be rounded away.
        specks = sum(each.map.areas[each.map.areas < 0.25].sum() for each in layers)
        has_specks = self.per_face and specks > 0.01 * sum(each.map.areas.sum() for each in layers)
        return _FINE if corners <= _FEW_CORNERS or has_specks else _COARSE

    def extent(self, drawing: Drawing) -> tuple[float, float, str]:
        """The width, the height and their unit."""
        columns, rows = drawing.size
        width, unit = self.page_width or (columns, "px")
        return width, width * rows / columns, unit

    def points_per_pixel(self, drawing: Drawing) -> float:
        width, _, unit = self.extent(drawing)
        return width * _POINTS_IN[unit] / drawing.size[0]


def decimal(value: float, places: int = 4) -> str:
    """Without an exponent, which PDF does not have, or zeros at the end."""
    return f"{value:.{places}f}".rstrip("0").rstrip(".")

"""What the writers of files share: the size of the page, precision, and the cure for seams."""

import re
from dataclasses import dataclass
from typing import Any

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Editable, Field, optional
from facette.vector.drawing import Drawing

SEAM_WIDTH = 2.0
"""A viewer that anti-aliases each shape by itself lets what is behind show along shared edges. So
every outline is first stroked this many pixels wide, inside the silhouette, and then filled."""

_POINTS_IN = {"px": 0.75, "pt": 1.0, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0}
_LENGTH = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_POINTS_IN)})\s*", re.IGNORECASE)

# An eighth of a pixel moves no point by as much as a tenth. Drawings with few corners are the ones
# that get enlarged, and can afford more digits.
_FINE, _COARSE = 0.01, 0.125
_FEW_CORNERS = 5_000


def _length(value: Any, name: str) -> tuple[float, str]:
    match = _LENGTH.fullmatch(value) if isinstance(value, str) else None
    if match is None or not 0 < float(match[1]) < 1e6:
        units = ", ".join(_POINTS_IN)
        raise Error(f"{name} must be a length such as '120mm', in one of {units}, not {value!r}")
    return float(match[1]), match[2].lower()


@dataclass(eq=False, kw_only=True)
class Page(Editable):
    """
    Args:
        precision: the pixels to which coordinates are rounded. By default 0.01, or 0.125 for a
            drawing with more than 5,000 corners.
        page_width: such as "120mm" or "5in". By default a pixel is 1/96 inch, as in CSS.
        per_face: whether each face keeps a shape of its own, rather than merging by colour.
    """

    precision: Field[float | None] = Field(optional(checks.number(1e-4, 10)), None)
    page_width: Field[tuple[float, str] | None] = Field(optional(_length), None)
    per_face: Field[bool] = Field(checks.instance_of(bool), False)

    def step(self, drawing: Drawing) -> float:
        corners = sum(
            layer.map.vertex_count + len(layer.strokes.paths.points) for layer in drawing.layers
        )
        return self.precision or (_FINE if corners <= _FEW_CORNERS else _COARSE)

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

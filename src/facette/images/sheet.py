"""Several pictures laid out as one."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.images.pixels import as_rgba


def contact_sheet(
    pictures: Iterable[ArrayLike],
    *,
    columns: int | None = None,
    labels: Sequence[str] | None = None,
) -> np.ndarray:
    """Pictures in a grid, row by row, as uint8 RGBA, each with its label in the top left corner.

    The grid is near square unless `columns` is given. Spare room takes the colour of the first
    picture's first pixel, which is normally its background.
    """
    cells = [as_rgba(picture) for picture in pictures]
    if not cells:
        raise Error("a contact sheet needs at least one picture")
    if columns is None:
        columns = math.ceil(math.sqrt(len(cells)))
    if not isinstance(columns, int) or columns < 1:
        raise Error(f"columns must be a whole number of at least 1, not {columns!r}")
    if labels is not None:
        if len(labels) != len(cells):
            raise Error(f"there are {len(labels)} labels for {len(cells)} pictures")
        cells = [_labelled(cell, label) for cell, label in zip(cells, labels, strict=True)]

    height = max(cell.shape[0] for cell in cells)
    width = max(cell.shape[1] for cell in cells)
    rows = math.ceil(len(cells) / columns)
    sheet = np.full((rows * height, columns * width, 4), cells[0][0, 0], np.uint8)
    for number, cell in enumerate(cells):
        row, column = divmod(number, columns)
        top = row * height + (height - cell.shape[0]) // 2
        left = column * width + (width - cell.shape[1]) // 2
        sheet[top : top + cell.shape[0], left : left + cell.shape[1]] = cell
    return sheet


def _labelled(rgba: np.ndarray, label: str) -> np.ndarray:
    from PIL import Image, ImageDraw

    size = max(10, min(rgba.shape[:2]) // 20)
    image = Image.fromarray(rgba)
    text = Image.new("RGBA", image.size, (255, 255, 255, 0))
    # A white rim keeps dark text legible on any background.
    ImageDraw.Draw(text).text(
        (size // 2, size // 2), label, "#222", font_size=size, stroke_width=1, stroke_fill="white"
    )
    return np.asarray(Image.alpha_composite(image, text))

"""Small pictures as a grid with one div for each pixel."""

import base64
import zlib
from collections.abc import Iterable

import numpy as np

from facette.errors import Error
from facette.images.pixels import as_rgba
from facette.vector.html import document
from facette.vector.html.options import WebPage

MAX_PIXELS = 256 * 256
DEFAULT_SIZE = (80, 60)


def check_size(size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise Error(
            "{}x{} is too large for a div for each pixel; ".format(*size)
            + f"the limit is {MAX_PIXELS:,} pixels, such as 256x256"
        )


def as_pixels(pictures: Iterable[np.ndarray], fps: float, page: WebPage) -> str:
    """One picture, with no script, or several that a script plays on the same divs."""
    frames: list[np.ndarray] = []
    for picture in map(as_rgba, pictures):
        height, width = picture.shape[:2]
        check_size((width, height))
        if frames and picture.shape != frames[0].shape:
            raise Error(f"frame {len(frames)} is {width}x{height}, unlike those before it")
        frames.append(np.where(picture[..., 3:] > 0, picture, 0))
        document.check_size(len(frames) * picture.size)

    cells = "".join(
        "<div></div>" if color == "#00000000" else f'<div style="background:{color}"></div>'
        for color in document.hex_colors(frames[0])
    )
    inside = f'<div class="facette-pixels">{cells}</div>'
    if len(frames) > 1:
        packed = base64.b64encode(zlib.compress(np.array(frames).tobytes())).decode()
        film = document.data_block({"fps": fps, "count": len(frames), "rgba": packed})
        inside += f"\n{film}\n{document.script('player.js', 'pixels.js')}"
    return document.finished(page, document.asset("pixels.css"), inside, (width, height))

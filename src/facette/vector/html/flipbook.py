"""Frames of divs that take turns, by CSS alone.

    .facette
      .facette-frame            runs the keyframes one frame later than the one before it
      .facette-end

A browser paints each frame once, keeps them all, and leaves the rest to its compositor. Where it
has no room to keep them it would show holes, so there each frame is painted as its turn comes.
"""

from typing import NamedTuple

import numpy as np

from facette.vector.html import document
from facette.vector.html.options import WebPage

# Frames change this many seconds off the display's beat, so that rounding never leaves a blank.
_OFF_BEAT = 0.0001234567
# Chromium keeps 512 MiB: 2,048 tiles of 256x256 pixels with their borders. Some are for the page.
_TILE, _MOST_TILES = 254, 1_920
_LARGEST_FONT = 10_000  # pixels; flipbook.css holds a width as the size of a font


class Flipbook(NamedTuple):
    rules: str
    divs: str
    declarations: str
    """For the box around the divs."""


def flipbook(frames: list[str], size: tuple[int, int], fps: float, page: WebPage) -> Flipbook:
    count = len(frames)
    # The compositor takes only an animation of `opacity` alone. So the pointer, which also finds
    # what is transparent, has one of its own.
    switches = {
        f"facette-{count}": ("opacity", 1, 0),
        f"facette-{count}-pointer": ("pointer-events", "auto", "none"),
        f"facette-{count}-painted": ("--facette-turn", "visible", "hidden"),
    }
    keyframes = "\n".join(
        f"@keyframes {name}{{0%{{{what}:{on}}}{100 / count!r}%,to{{{what}:{off}}}}}"
        for name, (what, on, off) in switches.items()
    )
    kept, pointer, painted = switches
    if page.is_picked:
        kept += f",{pointer}"

    widest = _widest_kept(count, size)
    declarations = (
        f"--period:{count / fps!r}s;--kept:{kept};--painted:{painted};--widest:{widest}px"
    )
    # A page of its own stops growing rather than slow down, if it has all the pixels asked for.
    if not page.fragment and page.page_width is None and widest >= size[0]:
        declarations += ";max-width:1em"

    divs = "".join(
        '<div class="facette-frame" '
        f'style="animation-delay:{(number - count) / fps - _OFF_BEAT!r}s">\n{frame}\n</div>\n'
        for number, frame in enumerate(frames)
    )
    rules = document.asset("flipbook.css") + keyframes
    return Flipbook(rules, divs + '<div class="facette-end"></div>', declarations)


def _widest_kept(count: int, size: tuple[int, int]) -> int:
    """The greatest width, in the device's pixels, at which a browser can keep all frames."""
    widths = np.arange(1, _LARGEST_FONT)
    tiles = np.ceil(widths / _TILE) * np.ceil(widths * size[1] / size[0] / _TILE)
    return int(widths[count * tiles <= _MOST_TILES].max(initial=0))

"""Pictures in a terminal: as coloured half blocks, or by a terminal's own graphics protocol."""

import base64
import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.images.palette import CLEAR_INDEX, Palette
from facette.images.pixels import as_rgba
from facette.images.png import png_bytes

_KITTY_CHUNK = 4096
_RUN = re.compile(r"(.)\1{3,}")
_XTERM_LEVELS = np.array([0, 95, 135, 175, 215, 255])  # of its 6x6x6 colours; 24 greys follow


def show(picture: ArrayLike, style: str | None = None) -> None:
    """Write a picture to standard output, in one of `STYLES` or in what suits the terminal."""
    style = style_for(os.environ) if style is None else style
    check_style(style)
    text = STYLES[style](as_rgba(picture)) + "\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # Under LANG=C, as SSH often is, blocks are UTF-8.
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)
    sys.stdout.flush()


def check_style(style: object) -> None:
    if not isinstance(style, str) or style not in STYLES:
        raise Error(f"there is no terminal style {style!r}; choose from {', '.join(STYLES)}")


def style_for(environment: Mapping[str, str]) -> str:
    """SSH passes on TERM and LC_TERMINAL, so those are what mostly decides."""
    term = environment.get("TERM", "")
    program = environment.get("TERM_PROGRAM") or environment.get("LC_TERMINAL")
    if term.startswith(("screen", "linux")) or program == "Apple_Terminal":
        return "blocks256"
    if term.startswith("tmux"):
        return "blocks"
    if term in ("xterm-kitty", "xterm-ghostty"):
        return "kitty"
    if program in ("iTerm.app", "iTerm2", "WezTerm"):
        return "iterm"
    return "sixel" if term.startswith(("foot", "mlterm")) else "blocks"


def _kitty(rgba: np.ndarray) -> str:
    data = base64.b64encode(png_bytes(rgba)).decode()
    return "".join(
        f"\x1b_G{'a=T,f=100,q=2,' * (at == 0)}m={int(at + _KITTY_CHUNK < len(data))};"
        f"{data[at : at + _KITTY_CHUNK]}\x1b\\"
        for at in range(0, len(data), _KITTY_CHUNK)
    )


def _iterm(rgba: np.ndarray) -> str:
    data = png_bytes(rgba)
    return f"\x1b]1337;File=inline=1;size={len(data)}:{base64.b64encode(data).decode()}\a"


def _sixel(rgba: np.ndarray) -> str:
    """Bands of six rows, each painted once for every colour in it."""
    rgba = np.ascontiguousarray(rgba)
    palette, (height, width) = Palette([rgba], 1), rgba.shape[:2]
    indices = palette.indices_of(rgba)
    percent = np.rint(palette.colors / 2.55).astype(int)
    parts = [f'\x1bP0;1q"1;1;{width};{height}']
    parts += ["#{};2;{};{};{}".format(index, *percent[index]) for index in _used(indices)]
    for top in range(0, height, 6):
        band = indices[top : top + 6]
        for index in _used(band):
            dots = np.packbits(band == index, axis=0, bitorder="little") + ord("?")
            row = dots.tobytes().decode().rstrip("?")
            parts.append(f"#{index}{_RUN.sub(_repeated, row)}$")
        parts.append("-")
    return "".join(parts) + "\x1b\\"


def _used(indices: np.ndarray) -> list[int]:
    return [index for index in np.unique(indices).tolist() if index != CLEAR_INDEX]


def _repeated(run: re.Match[str]) -> str:
    return f"!{len(run[0])}{run[1]}"


def _blocks(rgba: np.ndarray, code_of: Callable[[np.ndarray], str]) -> str:
    """Two pixels in a character. Where they are clear, the terminal's background shows."""
    from PIL import Image

    columns, rows = shutil.get_terminal_size()
    image = Image.fromarray(rgba)
    image.thumbnail((columns, 2 * max(rows - 2, 1)), Image.Resampling.BOX)
    pixels = np.pad(np.asarray(image), ((0, image.height % 2), (0, 0), (0, 0)))

    def cell(upper: np.ndarray, lower: np.ndarray) -> str:
        if upper[3] < 128:
            return "\x1b[0m " if lower[3] < 128 else f"\x1b[0;38;{code_of(lower)}m\u2584"
        behind = "" if lower[3] < 128 else f";48;{code_of(lower)}"
        return f"\x1b[0;38;{code_of(upper)}{behind}m\u2580"

    pairs = zip(pixels[::2], pixels[1::2], strict=True)
    return "\n".join("".join(map(cell, *pair)) + "\x1b[0m" for pair in pairs)


def _true_color(pixel: np.ndarray) -> str:
    return "2;{};{};{}".format(*pixel)


def _indexed_color(pixel: np.ndarray) -> str:
    rgb = pixel[:3].astype(int)
    steps = np.abs(rgb[:, None] - _XTERM_LEVELS).argmin(axis=1)
    grey = min(max(round((rgb.mean() - 8) / 10), 0), 23)
    is_grey = np.abs(rgb - (8 + 10 * grey)).sum() < np.abs(rgb - _XTERM_LEVELS[steps]).sum()
    return f"5;{232 + grey if is_grey else 16 + steps @ (36, 6, 1)}"


STYLES: dict[str, Callable[[np.ndarray], str]] = {
    "blocks": lambda rgba: _blocks(rgba, _true_color),
    "blocks256": lambda rgba: _blocks(rgba, _indexed_color),
    "kitty": _kitty,
    "iterm": _iterm,
    "sixel": _sixel,
}

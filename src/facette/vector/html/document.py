"""What all pages share: the frame around them, their assets, and the spelling of values."""

import html
import json
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from facette.errors import Error
from facette.images.files import PathLike, whole_file
from facette.vector.drawing import Picture
from facette.vector.html.options import WebPage
from facette.vector.pictures import data_url

MAX_BYTES = 250_000_000


@cache
def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def filled(name: str, /, **markup: object) -> str:
    """An asset with its `$places` filled in. Users' words must have gone through `text`."""
    return Template(asset(name)).substitute(markup)


def whole_page(title: str, body: str, background: str = "none") -> str:
    return filled("page.html", title=text(title), body=body, background=background)


def finished(
    page: WebPage,
    style: str,
    inside: str,
    size: tuple[int, int],
    background: Any = None,
    declarations: str = "",
) -> str:
    """A picture in a box that keeps its proportions, as a fragment or as a whole page."""
    box = "--width:{};--height:{}".format(*size) + (declarations and f";{declarations}")
    if page.page_width is not None:
        box += ";width:{:g}{}".format(*page.page_width)
    color = "none" if background is None else hex_colors(background)[0]
    if page.fragment:
        box += f";background:{color}"
    label = f'role="img" aria-label="{text(page.title)}"'
    figure = f'<div class="facette" {label} style="{box}">\n{inside}\n</div>'
    fragment = styled(asset("figure.css") + style, figure)
    return fragment + "\n" if page.fragment else whole_page(page.title, fragment, color)


def styled(style: str, markup: str) -> str:
    return f"<style>\n{style}\n</style>\n{markup}"


def script(*names: str) -> str:
    """Assets that share one scope, and keep it from the rest of the page. They may `await`."""
    return "<script>\n(async () => {\n" + "\n".join(map(asset, names)) + "})();\n</script>"


def data_block(value: Any) -> str:
    """JSON for a script to read. With no `<` in it, nothing in it can end the element."""
    spelled = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{spelled}</script>'


def text(words: str) -> str:
    """Safe in an element or a quoted attribute, and ASCII so as to suit any page's encoding."""
    return html.escape(words).encode("ascii", "xmlcharrefreplace").decode()


def hex_colors(rgba: Any) -> list[str]:
    """CSS for uint8 colours (..., 4), with alpha only where it is not full."""
    digits = np.asarray(rgba, np.uint8).tobytes().hex()
    return ["#" + digits[at : at + 8].removesuffix("ff") for at in range(0, len(digits), 8)]


def picture_urls(picture: Picture) -> list[str]:
    """For a page up to `plain_width` and, if there is a finer picture, for a larger one.

    A browser that shrinks the finer one blends it in sRGB, which darkens fine patterns.
    """
    levels = (picture.plain, picture.pixels)
    return [data_url(Picture(pixels, picture.box)) for pixels in levels if pixels is not None]


def plain_width(size: tuple[int, int]) -> int:
    """In the device's pixels."""
    return size[0] * 9 // 8


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Error(
            f"the page would pass the limit of {MAX_BYTES // 10**6} MB; "
            "use fewer frames, a smaller size or a coarser precision"
        )


def save(path: PathLike, markup: str) -> None:
    with whole_file(path) as file:
        file.write(markup.encode())

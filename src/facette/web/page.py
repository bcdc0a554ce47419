"""The markup around a pack: a page of its own, or a frame to put in another."""

import re
from functools import cache
from importlib.resources import files

from facette.vector.html import document

_IMPORT = re.compile(r'^import .* from "\./(.+)";\n', re.MULTILINE)
_FRAME_HEIGHT, _BAR_HEIGHT = 480, 44  # in CSS pixels


def whole_page(title: str, main: str, pack: str) -> str:
    """`main` is the module in `assets` that runs the page."""
    script = f'<script type="module">\n{_script(main)}</script>'
    body = "\n".join([_asset("viewer.html"), document.data_block(pack), script])
    return document.whole_page(title, document.styled(_asset("viewer.css"), body))


def framed(title: str, page: str, size: tuple[int, int] | None) -> str:
    """The page in a box that keeps its styles, keys and script apart from those around it."""
    width, height = (f"{size[0]}px", size[1]) if size else ("100%", _FRAME_HEIGHT)
    return (
        f'<iframe title="{document.text(title)}" sandbox="allow-scripts" allow="clipboard-write *" '
        f'style="border:0;width:{width};max-width:100%;height:{height + _BAR_HEIGHT}px" '
        f'srcdoc="{document.text(page)}"></iframe>\n'
    )


@cache
def _script(main: str) -> str:
    """A module after all that it imports, as one module. Their names must not clash."""
    sources: dict[str, str] = {}

    def include(name: str) -> None:
        for needed in _IMPORT.findall(source := _asset(name)):
            include(needed)
        sources.setdefault(name, _IMPORT.sub("", source))

    include(main)
    return "\n".join(sources.values())


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")

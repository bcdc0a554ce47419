"""A Drawing as SVG."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from operator import itemgetter

import numpy as np

from facette.scene.effects import dashes
from facette.vector.drawing import BACKGROUND, FLAT, Drawing, Gradient, Layer, Picture, Strokes
from facette.vector.page import ALL_BUT_OPAQUE, SEAM_WIDTHS, Page, decimal
from facette.vector.paths import Paths
from facette.vector.pictures import data_url

# XML has no way to spell these, not even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_svg(drawing: Drawing, page: Page) -> bytes:
    return "\n".join(_Writer(drawing, page).lines()).encode()


class _Writer:
    def __init__(self, drawing: Drawing, page: Page) -> None:
        self._drawing, self._page, self._grid = drawing, page, page.grid(drawing)
        self._length = self._grid.length
        self._groups: Counter[str] = Counter()
        self._used_paints: set[int] = set()
        # Drawings that are pasted into one page share its ids, and must not take each other's.
        checksum = 0
        for layer in drawing.layers:
            for column in (layer.colors, np.rint(layer.map.areas)):
                checksum = zlib.crc32(column.tobytes(), checksum)
        self._prefix = f"f{checksum >> 12:05x}"

    def lines(self) -> Iterator[str]:
        drawing = self._drawing
        (columns, rows), (width, height, unit) = drawing.size, self._page.extent(drawing)
        unit = unit.removesuffix("px")
        yield (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{decimal(width)}{unit}" height="{decimal(height)}{unit}" '
            f'viewBox="0 0 {columns} {rows}">'
        )
        if drawing.background is not None:
            fill = _color("fill", drawing.background)
            yield f'<rect id="background" width="{columns}" height="{rows}" {fill}/>'
        yield f'<g transform="scale({decimal(self._grid.unit, 10)})" stroke-linejoin="round">'
        for number, layer in enumerate(drawing.layers):
            if len(layer.paints):
                yield from self._patches(layer, f"{self._prefix}-layer{number}")
            if len(layer.strokes.paths):
                yield from self._strokes(layer.strokes)
        if self._used_paints:
            yield "<defs>"
            yield from map(self._paint, sorted(self._used_paints))
            yield "</defs>"
        yield "</g>\n</svg>\n"

    def _patches(self, layer: Layer, name: str) -> Iterator[str]:
        fills = layer.fills(self._page.per_face)
        is_sealed = layer.solid and len(fills.paths) > 1
        self._used_paints.update(np.unique(fills.paints[fills.paints != FLAT]).tolist())

        def elements() -> Iterator[tuple[int, str]]:
            columns = (column.tolist() for column in fills[1:])
            for data, id, face, color, paint in zip(self._data(fills.paths), *columns, strict=True):
                if not data:
                    continue
                style = (
                    _color("fill", color)
                    if paint == FLAT
                    else f'fill="url(#{self._prefix}{paint:x})"'
                )
                if is_sealed:
                    style += " stroke" + style.removeprefix("fill")
                if self._page.per_face:
                    style += f' data-face="{face}"'
                yield id, f'<path {style} d="{data}"/>'

        yield "<g>" if layer.opacity == 1 else f'<g opacity="{decimal(layer.opacity)}">'
        if is_sealed:
            # The shapes take the width of their stroke from where they are used: here, or below.
            (silhouette,) = self._data(layer.silhouette())
            yield f'<clipPath id="{name}-inside"><path d="{silhouette}"/></clipPath>'
            clip = f'clip-path="url(#{name}-inside)"'
            yield f'<g class="seams" {clip} opacity="{ALL_BUT_OPAQUE}" fill-opacity="0">'
            for width in SEAM_WIDTHS:
                yield f'<use xlink:href="#{name}" stroke-width="{self._length(width)}"/>'
            yield "</g>"
        yield f'<g stroke-width="0"><g id="{name}">'
        yield from self._by_object(elements(), "")
        yield "</g></g></g>"

    def _strokes(self, strokes: Strokes) -> Iterator[str]:
        columns = (column.tolist() for column in (*strokes[1:], strokes.are_rounded))
        rows = zip(self._data(strokes.paths, filled=False), *columns, strict=True)

        def element(data: str, color: list[int], width: float, hidden: bool, rounded: bool) -> str:
            style = f'{_color("stroke", color)} stroke-width="{self._length(width)}"'
            if hidden:
                style += ' stroke-dasharray="{} {}"'.format(*map(self._length, dashes(width)))
            if rounded:
                style += ' stroke-linecap="round"'
            return f'<path {style} d="{data}"/>'

        yield '<g fill="none">'
        for hidden, group in groupby(rows, itemgetter(4)):
            elements = ((id, element(data, *pen)) for data, id, *pen in group)
            yield from self._by_object(elements, "-hidden" if hidden else "-lines")
        yield "</g>"

    def _by_object(self, elements: Iterable[tuple[int, str]], suffix: str) -> Iterator[str]:
        for id, group in groupby(elements, itemgetter(0)):
            name = "background" if id == BACKGROUND else f"object-{id}{suffix}"
            self._groups[name] += 1
            if self._groups[name] > 1:
                name += f"-part{self._groups[name]}"
            title = escape(_FORBIDDEN.sub("\ufffd", self._drawing.names[id]))
            yield f'<g id="{name}" data-object="{id}">' + (title and f"<title>{title}</title>")
            yield from map(itemgetter(1), group)
            yield "</g>"

    def _paint(self, number: int) -> str:
        paint, id = self._drawing.paints[number], f"{self._prefix}{number:x}"
        return (
            self._gradient(paint, id) if isinstance(paint, Gradient) else self._pattern(paint, id)
        )

    def _gradient(self, gradient: Gradient, id: str) -> str:
        x1, y1, x2, y2 = map(self._length, (*gradient.start, *gradient.end))
        last = len(gradient.colors) - 1
        stops = "".join(
            f'<stop offset="{decimal(index / last)}" {_color("stop-color", color)}/>'
            for index, color in enumerate(gradient.colors.tolist())
        )
        return (
            f'<linearGradient id="{id}" gradientUnits="userSpaceOnUse" '
            f'x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}">{stops}</linearGradient>'
        )

    def _pattern(self, picture: Picture, id: str) -> str:
        left, top, width, height = map(self._length, picture.box)
        size = f'width="{width}" height="{height}"'
        return (
            f'<pattern id="{id}" patternUnits="userSpaceOnUse" x="{left}" y="{top}" {size}>'
            f'<image {size} preserveAspectRatio="none" xlink:href="{data_url(picture)}"/></pattern>'
        )

    def _data(self, paths: Paths, filled: bool = True) -> list[str]:
        return paths.svg_data(self._grid.step, filled, self._grid.places)


def _color(attribute: str, color: Iterable[int]) -> str:
    red, green, blue, alpha = color
    text = f'{attribute}="#{red:02x}{green:02x}{blue:02x}"'
    opacity = attribute.removesuffix("-color") + "-opacity"
    return text if alpha == 255 else f'{text} {opacity}="{decimal(alpha / 255, 3)}"'

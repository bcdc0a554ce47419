"""A Drawing as a PDF of one page, with each object in an optional content group of its own."""

import io
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from pydyf import PDF, Array, Dictionary, Stream  # type: ignore[import-untyped]

from facette.scene.effects import dashes
from facette.vector.drawing import FLAT, Drawing, Gradient, Layer, Picture, Strokes
from facette.vector.page import ALL_BUT_OPAQUE, SEAM_WIDTHS, Page, decimal
from facette.vector.paths import Paths
from facette.vector.pictures import as_jpeg, is_opaque

_SPACES = {1: "/DeviceGray", 3: "/DeviceRGB"}
_FRACTIONS = [decimal(level / 255) for level in range(256)]


def as_pdf(drawing: Drawing, page: Page) -> bytes:
    file = io.BytesIO()
    _Writer(drawing, page).document().write(file, compress=True)
    return file.getvalue()


class _Writer:
    """Paths are in the units of the grid, and paints are in pixels."""

    def __init__(self, drawing: Drawing, page: Page) -> None:
        self._drawing, self._page, self._grid = drawing, page, page.grid(drawing)
        self._length = self._grid.length
        self._scale = page.points_per_pixel(drawing)
        self._box = Array([0, 0, *(self._scale * side for side in drawing.size)])
        self._pdf = PDF()
        self._resources = Dictionary()
        self._pdf.add_object(self._resources)
        # Each is made once, when it is first used.
        self._fade, self._group_of = cache(self._new_fade), cache(self._new_group)
        self._pattern, self._image = cache(self._new_pattern), cache(self._new_image)

    def document(self) -> PDF:
        contents = _content(self._operators(), {})
        page = {
            "Type": "/Page",
            "Parent": self._pdf.pages.reference,
            "MediaBox": self._box,
            "Resources": self._resources.reference,
            "Contents": self._added(contents),
            "Group": Dictionary({"S": "/Transparency", "CS": "/DeviceRGB"}),
        }
        self._pdf.add_page(Dictionary(page))
        if groups := Array(self._resources.get("Properties", {}).values()):
            settings = {"OCGs": groups, "D": Dictionary({"Order": groups})}
            self._pdf.catalog["OCProperties"] = Dictionary(settings)
        return self._pdf

    def _operators(self) -> Iterator[str]:
        if (background := self._drawing.background) is not None:
            area = " ".join(map(decimal, self._box))
            yield f"q {self._fade(background[3] / 255)} {_rgb(background)} rg {area} re f Q"
        for layer in self._drawing.layers:
            if len(layer.paints):
                patches = self._patches(layer)
                yield from patches if layer.opacity == 1 else self._faded(patches, layer.opacity)
            if len(layer.strokes.paths):
                yield from self._on_grid(self._by_object(self._strokes(layer.strokes)))

    def _patches(self, layer: Layer) -> Iterator[str]:
        fills = layer.fills(self._page.per_face)
        columns = (each.tolist() for each in (fills.object_ids, fills.colors, fills.paints))
        paths = self._data(fills.paths)
        rows = [row for row in zip(paths, *columns, strict=True) if row[0]]
        (silhouette,) = self._data(layer.silhouette()) if layer.solid else [""]
        if silhouette and len(rows) > 1:
            seams = self._by_object((id, self._seam(data, *paint)) for data, id, *paint in rows)
            form = self._form(self._on_grid(seams), {})
            passes = [f"{self._length(width)} w {form} Do" for width in SEAM_WIDTHS]
            scale = self._scale * self._grid.unit
            back = (decimal(each / scale, 8) for each in (1, 0, 0, -1, 0, self._box[3]))
            yield from ("q", *self._page_from(self._grid.unit), f"cm {silhouette}W n", *back, "cm")
            yield from (*self._faded(passes, ALL_BUT_OPAQUE), "Q")
        shapes = ((id, self._fill(data, *paint)) for data, id, *paint in rows)
        yield from self._on_grid(self._by_object(shapes))

    def _on_grid(self, operators: Iterable[str]) -> list[str]:
        return ["q", *self._page_from(self._grid.unit), "cm 1 j", *operators, "Q"]

    def _faded(self, operators: Iterable[str], opacity: float) -> list[str]:
        group = Dictionary({"S": "/Transparency", "I": "true", "CS": "/DeviceRGB"})
        return [f"q {self._fade(opacity)} {self._form(operators, {'Group': group})} Do Q"]

    def _form(self, operators: Iterable[str], extra: dict[str, Any]) -> str:
        settings = {"Subtype": "/Form", "BBox": self._box, "Resources": self._resources.reference}
        return self._named("XObject", self._added(_content(operators, settings | extra)))

    def _seam(self, data: str, color: list[int], number: int) -> str:
        if number == FLAT:
            return f"{_rgb(color)} RG {data}S"
        return f"/Pattern CS {self._pattern(number)} SCN {data}S"

    def _fill(self, data: str, color: list[int], number: int) -> str:
        if number == FLAT:
            fill, alpha = f"{_rgb(color)} rg {data}f", color[3]
        elif isinstance(paint := self._drawing.paints[number], Gradient):
            fill, alpha = (
                f"/Pattern cs {self._pattern(number)} scn {data}f",
                int(paint.colors[0, 3]),
            )
        else:
            left, top, width, height = paint.box
            place = " ".join(map(self._length, (width, 0, 0, -height, left, top + height)))
            return f"q {data}W n {place} cm {self._named('XObject', self._image(number))} Do Q"
        return fill if alpha == 255 else f"q {self._fade(alpha / 255)} {fill} Q"

    def _strokes(self, strokes: Strokes) -> Iterator[tuple[int, str]]:
        columns = (column.tolist() for column in (*strokes[1:], strokes.are_rounded))
        paths = self._data(strokes.paths, filled=False)
        for data, id, color, width, hidden, rounded in zip(paths, *columns, strict=True):
            gaps = " ".join(map(self._length, dashes(width) if hidden else ()))
            pen = f"{_rgb(color)} RG {self._length(width)} w [{gaps}] 0 d {int(rounded)} J"
            yield id, f"{self._fade(color[3] / 255)} {pen} {data}S"

    def _by_object(self, operators: Iterable[tuple[int, str]]) -> Iterator[str]:
        for id, group in groupby(operators, itemgetter(0)):
            yield f"/OC {self._group_of(id)} BDC"
            yield from map(itemgetter(1), group)
            yield "EMC"

    def _new_group(self, id: int) -> str:
        # In hexadecimal, a name has no letter that could end its string.
        label = (self._drawing.names[id] or f"object-{id}").encode("utf-16-be", "replace")
        group = self._added(Dictionary({"Type": "/OCG", "Name": f"<feff{label.hex()}>"}))
        return self._named("Properties", group, f"object-{id}")

    def _new_fade(self, opacity: float) -> str:
        state = Dictionary({"ca": opacity, "CA": opacity})
        return f"{self._named('ExtGState', self._added(state))} gs"

    def _new_pattern(self, number: int) -> str:
        paint, matrix = self._drawing.paints[number], Array(self._page_from(1))
        if isinstance(paint, Gradient):
            shading = _shading(paint)
            pattern = Dictionary({"PatternType": 2, "Matrix": matrix, "Shading": shading})
            return self._named("Pattern", self._added(pattern))
        left, top, width, height = paint.box
        settings = {
            **dict.fromkeys(("PatternType", "PaintType", "TilingType"), 1),
            "Matrix": matrix,
            "BBox": Array([left, top, left + width, top + height]),
            "XStep": width,
            "YStep": height,
            "Resources": Dictionary({"XObject": Dictionary({"I": self._image(number)})}),
        }
        tile = Stream([width, 0, 0, -height, left, top + height, "cm /I Do"], settings)
        return self._named("Pattern", self._added(tile))

    def _new_image(self, number: int) -> bytes:
        picture = self._drawing.paints[number]
        assert isinstance(picture, Picture)
        mask = {} if is_opaque(picture) else {"SMask": self._pixels(picture.pixels[..., 3:], {})}
        return self._pixels(picture.pixels[..., :3], mask)

    def _pixels(self, pixels: np.ndarray, extra: dict[str, Any]) -> bytes:
        height, width, channels = pixels.shape
        exact = zlib.compress(pixels.tobytes(), 3)
        jpeg = as_jpeg(pixels, len(exact))
        settings = {
            "Subtype": "/Image",
            "Width": width,
            "Height": height,
            "ColorSpace": _SPACES[channels],
            "BitsPerComponent": 8,
            "Interpolate": "true",
            "Filter": "/DCTDecode" if jpeg else "/FlateDecode",
        }
        return self._added(Stream([jpeg or exact], settings | extra))

    def _added(self, thing: Any) -> bytes:
        self._pdf.add_object(thing)
        return thing.reference

    def _named(self, kind: str, reference: bytes, name: str | None = None) -> str:
        name = name or f"R{int(reference.split()[0])}"
        self._resources.setdefault(kind, Dictionary())[name] = reference
        return f"/{name}"

    def _page_from(self, pixels: float) -> list[str]:
        """The matrix from units of so many pixels, with y down, to the page's points."""
        scale = self._scale * pixels
        return [decimal(each, 12) for each in (scale, 0, 0, -scale, 0, self._box[3])]

    def _data(self, paths: Paths, filled: bool = True) -> list[str]:
        return paths.pdf_data(self._grid.step, filled, self._grid.places)


def _content(operators: Iterable[str], settings: dict[str, Any]) -> Stream:
    deflated = zlib.compress("\n".join(operators).encode(), 3)
    return Stream([deflated], settings | {"Filter": "/FlateDecode"})


def _shading(gradient: Gradient) -> Dictionary:
    """An axial shading, as straight ramps that are stitched together."""
    stops = [_rgb(color) for color in gradient.colors.tolist()]
    count = len(stops) - 1
    ramps = [
        f"<</FunctionType 2/Domain[0 1]/N 1/C0[{stops[at]}]/C1[{stops[at + 1]}]>>"
        for at in range(count)
    ]
    stitched = {
        "FunctionType": 3,
        "Domain": "[0 1]",
        "Functions": Array(ramps),
        "Bounds": Array([at / count for at in range(1, count)]),
        "Encode": Array([0, 1] * count),
    }
    return Dictionary(
        {
            "ShadingType": 2,
            "ColorSpace": "/DeviceRGB",
            "Coords": Array(map(decimal, (*gradient.start, *gradient.end))),
            "Extend": "[true true]",
            "Function": ramps[0] if count == 1 else Dictionary(stitched),
        }
    )


def _rgb(color: Iterable[int]) -> str:
    red, green, blue, _ = color
    return f"{_FRACTIONS[red]} {_FRACTIONS[green]} {_FRACTIONS[blue]}"

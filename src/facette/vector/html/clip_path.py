"""Drawings as divs, each cut to its shape by `clip-path`.

    .facette                    as wide as its container
      .facette-frame            only in an animation
        .facette-layer          measured in steps of the precision, and scaled to fit
          div                   a shape

Shapes in a layer never overlap, so they are added (`plus-lighter`) rather than painted over each
other. Two that share a pixel then fill it exactly, and no seam shows at any zoom.
"""

import math
from collections.abc import Iterable, Iterator
from hashlib import blake2s
from itertools import pairwise

import numpy as np

from facette.vector.drawing import (
    BACKGROUND,
    FLAT,
    Drawing,
    Fills,
    Gradient,
    Layer,
    Picture,
    Strokes,
)
from facette.vector.html import document
from facette.vector.html.document import hex_colors, text
from facette.vector.html.flipbook import flipbook
from facette.vector.html.merging import merged
from facette.vector.html.options import WebPage
from facette.vector.html.ribbons import ribbons
from facette.vector.page import decimal
from facette.vector.paths import Paths
from facette.vector.planar import label_rows

_MOST_STEPS = 1e6  # across a layer; browsers lay out nothing past about 17 million pixels
_HOVER = ":where([data-face]:hover){filter:invert(0.2) brightness(1.2)}"


def as_clip_path(drawings: Iterable[Drawing], fps: float, page: WebPage) -> str:
    """One drawing, or several of one size that play in a loop."""
    frames, rules, size = [], {document.asset("clip-path.css"): None}, 0
    for drawing in drawings:
        writer = _Writer(drawing, page)
        frames.append("\n".join(writer.lines()))
        added = [rule for rule in writer.rules() if rule not in rules]
        rules |= dict.fromkeys(added)
        document.check_size(size := size + len(frames[-1]) + sum(map(len, added)))

    inside, declarations = frames[0], ""
    if len(frames) > 1:
        motion, inside, declarations = flipbook(frames, drawing.size, fps, page)
        rules[motion] = None
    if page.per_face and not page.fragment:
        rules[_HOVER] = None
    style = "\n".join(rules)
    return document.finished(page, style, inside, drawing.size, drawing.background, declarations)


class _Writer:
    def __init__(self, drawing: Drawing, page: WebPage) -> None:
        self._drawing, self._page = drawing, page
        self._step = max(page.grid(drawing).step, max(drawing.size) / _MOST_STEPS)
        self._extent = np.array(drawing.size) / self._step
        self._classes: dict[int, tuple[str, str]] = {}

    def lines(self) -> Iterator[str]:
        for layer in self._drawing.layers:
            if len(layer.paints):
                yield from self._group(self._patches(layer), layer.opacity)
            if len(layer.strokes.paths):
                yield from self._group(self._strokes(layer.strokes), 1)

    def rules(self) -> Iterator[str]:
        """For the paints that `lines` has used."""
        for name, declarations in self._classes.values():
            yield f".{name}{{{declarations}}}"

    def _group(self, divs: Iterator[str], opacity: float) -> Iterator[str]:
        style = f"--steps:{decimal(self._extent[0])}px"
        if opacity != 1:
            style += f";opacity:{decimal(opacity)}"
        yield f'<div class="facette-layer" style="{style}">'
        yield from divs
        yield "</div>"

    def _patches(self, layer: Layer) -> Iterator[str]:
        if not self._page.per_face:
            yield from self._added(merged(self._drawing, layer, self._page), "")
            return
        # Faces are painted in the ordinary way, so that a style such as `:hover` can restyle them
        # freely. Their seams show the merged picture below.
        if layer.solid:
            yield from self._added(merged(self._drawing, layer, WebPage()), " facette-under")
        yield from self._faces(layer)

    def _added(self, fills: Fills, classes: str) -> Iterator[str]:
        # Chromium also clips to a path's bounding box, which would thin the edges that lie on it.
        width, height = np.ceil(self._extent).astype(int)
        wide_box = f"M{-width} {-height}h1M{2 * width} {2 * height}h1M0 0"
        rows = zip(fills.paths.svg_data(self._step), hex_colors(fills.colors), strict=True)
        for (data, color), paint, id in zip(rows, fills.paints, fills.object_ids, strict=True):
            if data:
                clip = f"path('{wide_box}{data}')"
                yield self._div(clip, color, paint, f"facette-add{classes}", self._about(id))

    def _faces(self, layer: Layer) -> Iterator[str]:
        """One div for each face. One that has several paints holds a div for each."""
        firsts, labels = label_rows(layer.object_ids, layer.face_ids)
        polygons = _polygons(layer.map.outlines(labels, len(firsts)), self._step)
        parts = layer.fills(per_face=True)
        _, owners = label_rows(parts.object_ids, parts.face_ids)
        starts = np.searchsorted(owners, np.arange(len(firsts) + 1)).tolist()
        colors, paints = hex_colors(parts.colors), parts.paints.tolist()
        ids, faces = layer.object_ids[firsts].tolist(), layer.face_ids[firsts].tolist()
        data = parts.paths.svg_data(self._step) if len(owners) > len(firsts) else []
        blend = "" if layer.solid else "facette-add"
        for polygon, id, face, (first, end) in zip(
            polygons, ids, faces, pairwise(starts), strict=True
        ):
            if not polygon:
                continue
            about = "" if id == BACKGROUND else f'{self._about(id)} data-face="{face}"'
            if end - first == 1:
                yield self._div(polygon, colors[first], paints[first], blend, about)
                continue
            inside = "".join(
                self._div(f"path('{data[part]}')", colors[part], paints[part], "facette-add", "")
                for part in range(first, end)
                if data[part]
            )
            yield self._div(polygon, "none", FLAT, blend, about, inside)

    def _strokes(self, strokes: Strokes) -> Iterator[str]:
        """Strokes that follow each other in one colour share a div."""
        colors, ids = strokes.colors.view(np.uint32)[:, 0], strokes.object_ids
        if not self._page.is_picked:
            ids = np.full_like(ids, -1)
        begins = np.r_[True, (colors[1:] != colors[:-1]) | (ids[1:] != ids[:-1])]
        shapes = ribbons(strokes, np.cumsum(begins) - 1, begins.sum()).svg_data(self._step)
        for data, color, id in zip(
            shapes, hex_colors(strokes.colors[begins]), ids[begins], strict=True
        ):
            if data:
                yield self._div(f"path('{data}')", color, FLAT, "facette-line", self._about(id))

    def _about(self, object_id: int) -> str:
        if object_id < 0:
            return ""
        name = text(self._drawing.names[object_id])
        return f' data-object="{object_id}"' + (name and f' title="{name}"')

    def _div(
        self, clip: str, color: str, paint: int, classes: str, about: str, inside: str = ""
    ) -> str:
        style = f"clip-path:{clip}"
        if paint == FLAT:
            style = f"background:{color};{style}"
        else:
            classes = f"{classes} {self._class_of(paint)}".strip()
        attributes = f' class="{classes}"{about}' if classes else about
        return f'<div{attributes} style="{style}">{inside}</div>'

    def _class_of(self, number: int) -> str:
        """Named after its contents, so that frames share it and fragments cannot clash."""
        if number not in self._classes:
            paint = self._drawing.paints[number]
            css = self._gradient(paint) if isinstance(paint, Gradient) else self._picture(paint)
            self._classes[number] = f"f{blake2s(css.encode(), digest_size=6).hexdigest()}", css
        return self._classes[number][0]

    def _gradient(self, gradient: Gradient) -> str:
        """CSS measures stops along a line through the box's middle, from its first corner."""
        ends = np.array([gradient.start, gradient.end]) / self._step
        x, y = ends[1] - ends[0]
        angle = round(math.degrees(math.atan2(x, -y)), 2)
        heading = np.array([math.sin(math.radians(angle)), -math.cos(math.radians(angle))])
        start, end = (ends - self._extent / 2) @ heading + self._extent @ np.abs(heading) / 2
        first, *between, last = hex_colors(gradient.colors)
        stops = ",".join([f"{first} {start:.0f}px", *between, f"{last} {end:.0f}px"])
        return f"background:linear-gradient({angle:g}deg,{stops})"

    def _picture(self, picture: Picture) -> str:
        left, top, width, height = (f"{length / self._step:.0f}px" for length in picture.box)
        *plain, fine = document.picture_urls(picture)
        css = f"background:url({fine}) {left} {top}/{width} {height} no-repeat"
        if plain:
            is_small = f"@container (max-width:{document.plain_width(self._drawing.size)}px)"
            css += f";@media (max-resolution:1x){{{is_small}{{background-image:url({plain[0]})}}}}"
        return css


def _polygons(paths: Paths, step: float) -> list[str]:
    """Each shape as one `polygon()`. Further rings hang from the first by bridges of no width."""
    grid = paths.rounded(step, filled=True)
    corners = list(map("{}px {}px".format, *grid.points.T.tolist()))
    rings = [corners[start:end] for start, end in pairwise(grid.run_starts.tolist())]
    polygons = []
    for start, end in pairwise(grid.shape_starts.tolist()):
        ring = rings[start] if start < end else []
        for other in rings[start + 1 : end]:
            ring += [ring[0], *other, other[0]]
        polygons.append(f"polygon({','.join(ring)})" if ring else "")
    return polygons

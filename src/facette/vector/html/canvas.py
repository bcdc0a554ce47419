"""Drawings as data for a script that paints them on a 2D canvas."""

import json
from collections.abc import Iterable
from typing import Any

from facette.scene.effects import dashes
from facette.vector.drawing import FLAT, Drawing, Gradient, Layer, Picture
from facette.vector.html import document
from facette.vector.html.document import hex_colors
from facette.vector.html.merging import merged
from facette.vector.html.options import WebPage

# A canvas, unlike SVG, drops a line of no length, so a dot goes a little way and back.
_DOT = ("h0", "h.0625h-.0625")


def as_canvas(drawings: Iterable[Drawing], fps: float, page: WebPage) -> str:
    """One drawing, or several of one size that play in a loop."""
    frames, size = [], 0
    for drawing in drawings:
        step = page.grid(drawing).step
        layers = [_layer(drawing, layer, page, step) for layer in drawing.layers]
        frames.append({"step": step, "layers": layers})
        document.check_size(size := size + len(json.dumps(layers)))
    film = document.data_block(
        {
            "size": drawing.size,
            "plainWidth": document.plain_width(drawing.size),
            "fps": fps,
            "frames": frames,
        }
    )
    inside = f"<canvas></canvas>\n{film}\n{document.script('player.js', 'canvas.js')}"
    style = document.asset("canvas.css")
    return document.finished(page, style, inside, drawing.size, drawing.background)


def _layer(drawing: Drawing, layer: Layer, page: WebPage, step: float) -> dict[str, Any]:
    """Every length is in steps."""
    fills, lines, strokes = [], [], layer.strokes
    if len(layer.paints):
        shapes = merged(drawing, layer, page)
        rows = zip(
            shapes.paths.svg_data(step), hex_colors(shapes.colors), shapes.paints, strict=True
        )
        fills = [
            [data, color if paint == FLAT else _paint(drawing.paints[paint], step)]
            for data, color, paint in rows
            if data
        ]
    if len(strokes.paths):
        outlines = [data.replace(*_DOT) for data in strokes.paths.svg_data(step, filled=False)]
        pens = strokes.widths.tolist(), strokes.hidden, strokes.are_rounded
        lines = [
            [data, color, width / step, _steps(dashes(width) if hidden else (), step), bool(caps)]
            for data, color, width, hidden, caps in zip(
                outlines, hex_colors(strokes.colors), *pens, strict=True
            )
        ]
    return {"opacity": float(layer.opacity), "fills": fills, "strokes": lines}


def _paint(paint: Gradient | Picture, step: float) -> dict[str, Any]:
    if isinstance(paint, Gradient):
        return {
            "line": _steps((*paint.start, *paint.end), step),
            "colors": hex_colors(paint.colors),
        }
    return {"box": _steps(paint.box, step), "urls": document.picture_urls(paint)}


def _steps(lengths: Iterable[float], step: float) -> list[float]:
    return [round(float(length) / step, 1) for length in lengths]

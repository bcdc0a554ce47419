"""Painted pieces and strokes sorted into layers."""

from collections.abc import Iterator

import numpy as np

from facette.vector.drawing import FLAT, Gradient, Layer, Picture, Strokes
from facette.vector.painting import Painted
from facette.vector.planar import PlanarMap, label_rows
from facette.vector.shading import Shader
from facette.vector.strokes import NO_STROKES, Marks

_VARIES = -1
# Patches of one alpha are painted solid, with no seams, and faded as a group. That takes a layer
# for each alpha, so it is done for only this many.
_MOST_ALPHAS = 8


def layers_of(
    painted: Painted, paints: list[Gradient | Picture], marks: Marks, shader: Shader
) -> Iterator[Layer]:
    """From far to near. Paints lose the alpha that their layer takes over."""
    ranges = [_colors(paint)[..., 3] for paint in paints]
    paint_alphas = [int(each.min()) if each.min() == each.max() else _VARIES for each in ranges]
    alphas = np.array([*paint_alphas, 0])[painted.paints]
    alphas = np.where(painted.paints == FLAT, painted.colors[:, 3], alphas)
    if len(np.unique(alphas[alphas < 255])) > _MOST_ALPHAS:
        alphas[(alphas > 0) & (alphas < 255)] = _VARIES
    painted.colors[alphas > 0, 3] = 255
    for number in np.unique(painted.paints[(alphas > 0) & (painted.paints != FLAT)]).tolist():
        ranges[number][...] = 255
        if (plain := getattr(paints[number], "plain", None)) is not None:
            plain[..., 3] = 255

    # Opaque pieces never overlap, and nothing shows behind them, so they can all go first.
    translucent = shader.shapes.records["translucent"][painted.pieces.shapes] != 0
    deepest = max(painted.pieces.layers.max(initial=0), marks.layers.max(initial=0)) + 1
    depths = np.where(translucent, painted.pieces.layers, deepest)
    for depth in range(deepest, -1, -1):
        here = np.flatnonzero((depths == depth) & (alphas != 0))
        groups = [here[alphas[here] == alpha] for alpha in np.unique(alphas[here])]
        strokes = marks.strokes(depth)
        for group in groups[:-1]:
            yield _layer(painted.take(group), alphas[group[0]], NO_STROKES, shader)
        if groups:
            whole = len(groups[-1]) == len(alphas)
            last = painted if whole else painted.take(groups[-1])
            yield _layer(last, alphas[groups[-1][0]], strokes, shader)
        elif len(strokes.paths):
            yield _layer(painted.take(here), 255, strokes, shader)


def _colors(paint: Gradient | Picture) -> np.ndarray:
    return paint.colors if isinstance(paint, Gradient) else paint.pixels


def _layer(painted: Painted, alpha: int, strokes: Strokes, shader: Shader) -> Layer:
    pieces, soup = painted.pieces, shader.soup
    firsts, patches = label_rows(pieces.shapes, painted.paints, ordered=False)
    primitives = shader.primitives(pieces.shapes[firsts])
    return Layer(
        map=PlanarMap(pieces.polygons, patches, len(firsts)),
        object_ids=soup.object_ids(primitives),
        face_ids=soup.face_ids[primitives],
        colors=painted.colors[firsts],
        paints=painted.paints[firsts],
        opacity=1.0 if alpha == _VARIES else int(alpha) / 255,
        solid=bool(alpha != _VARIES),
        strokes=strokes,
    )

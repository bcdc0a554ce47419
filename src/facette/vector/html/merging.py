"""As few shapes as will do. What a page costs a browser is its number of elements."""

from dataclasses import replace

import numpy as np

from facette.vector.drawing import FLAT, Drawing, Fills, Gradient, Layer
from facette.vector.html.options import WebPage
from facette.vector.planar import label_rows

_USUAL_SHADES = 48
_VISIBLE_ERROR = 5  # 255ths
# Gradients on faces below this many square pixels are dropped, if they are this rare.
_SMALL, _RARE = 160, 0.1


def merged(drawing: Drawing, layer: Layer, page: WebPage) -> Fills:
    """One shape for each paint, or each object and paint, once close colours are pooled."""
    areas, colors = layer.map.areas, layer.colors.copy()
    is_lit = ~np.isin(layer.object_ids, list(drawing.unlit))
    is_gradient = np.array([*(isinstance(each, Gradient) for each in drawing.paints), False])
    dropped = is_gradient[layer.paints] & is_lit
    if page.shades is None and dropped.any():
        _, faces = label_rows(layer.object_ids, layer.face_ids)
        dropped &= np.bincount(faces, areas)[faces] < _SMALL
        dropped &= areas[dropped].sum() < _RARE * areas.sum()
    paints = np.where(dropped, FLAT, layer.paints)

    shaded = np.flatnonzero(is_lit & (paints == FLAT))
    if len(shaded):
        firsts, ids = label_rows(colors[shaded].view(">u4")[:, 0])
        weights = np.bincount(ids, areas[shaded]) + 1e-9
        colors[shaded] = _pooled(colors[shaded[firsts]], weights, page.shades)[ids]
    objects = layer.object_ids if page.per_object else np.full_like(layer.object_ids, -1)
    return replace(layer, object_ids=objects, colors=colors, paints=paints).fills()


def _pooled(colors: np.ndarray, weights: np.ndarray, most: int | None) -> np.ndarray:
    """Each of some distinct colours as the mean of its pool.

    The pool with the most squared error is halved across its widest spread until there are `most`,
    or by default until there are a few dozen and no colour is visibly off.
    """
    if len(colors) <= (most or _USUAL_SHADES):
        return colors
    points, means = colors.astype(float), np.empty(colors.shape)
    pools: list[np.ndarray] = []
    errors: list[float] = []
    strays: list[float] = []

    def add(members: np.ndarray) -> None:
        means[members] = np.average(points[members], axis=0, weights=weights[members])
        offsets = points[members] - means[members]
        pools.append(members)
        errors.append(weights[members] @ (offsets**2).sum(axis=1) if len(members) > 1 else -1)
        # A colour that covers only a few pixels may be further off.
        strays.append(
            (np.abs(offsets).max(axis=1) * np.minimum(weights[members] / 64, 1) ** 0.5).max()
        )

    add(np.arange(len(colors)))
    while True:
        has_room = len(pools) < (most or _USUAL_SHADES)
        if not has_room and (most or max(strays) <= _VISIBLE_ERROR):
            return np.rint(means).astype(np.uint8)
        worst = int(np.argmax(errors if has_room else strays))
        members = pools.pop(worst)
        del errors[worst], strays[worst]
        offsets = points[members] - means[members]
        _, axes = np.linalg.eigh(offsets.T * weights[members] @ offsets)
        places = offsets @ axes[:, -1]
        beyond = places >= min(max(0, np.nextafter(places.min(), np.inf)), places.max())
        add(members[beyond])
        add(members[~beyond])

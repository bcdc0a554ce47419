"""A colour or a photo behind a Drawing."""

from dataclasses import replace

import numpy as np

from facette.scene.color import Color
from facette.vector.convex import Convex
from facette.vector.drawing import BACKGROUND, Drawing, Layer, Picture
from facette.vector.planar import PlanarMap
from facette.vector.strokes import NO_STROKES


def over_color(drawing: Drawing, color: Color) -> Drawing:
    red, green, blue, alpha = (round(255 * each) for each in color)
    return replace(drawing, background=(red, green, blue, alpha)) if alpha else drawing


def over_photo(drawing: Drawing, photo: np.ndarray, stretch: bool) -> Drawing:
    """uint8 RGB or RGBA pixels, which cover the picture and are cropped, or else stretched."""
    pixels = np.insert(photo, 3, 255, axis=2) if photo.shape[2] == 3 else photo
    size, own = np.array(drawing.size, float), np.array(photo.shape[1::-1])
    extent = size if stretch else own * (size / own).max()
    picture = Picture(pixels, (*((size - extent) / 2).tolist(), *extent.tolist()))

    whole = Convex(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size, np.array([0, 4]))
    layer = Layer(
        map=PlanarMap(whole, np.zeros(1, np.int32), 1),
        object_ids=np.array([BACKGROUND], np.int32),
        face_ids=np.array([-1], np.int32),
        colors=pixels.mean(axis=(0, 1)).astype(np.uint8)[None],
        paints=np.array([len(drawing.paints)]),
        opacity=1.0,
        solid=bool(pixels[..., 3].min() == 255),
        strokes=NO_STROKES,
    )
    return replace(
        drawing,
        layers=[layer, *drawing.layers],
        paints=[*drawing.paints, picture],
        names={BACKGROUND: "background"} | drawing.names,
    )

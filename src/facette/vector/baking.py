"""Textured surfaces as pictures, shaded where they are seen.

SVG, PDF and CSS can map a picture only affinely and cannot light it. Shading it in the plane of the
drawing leaves them nothing to do but to clip it, and takes one picture for a whole object.
"""

import numpy as np

from facette import gl
from facette.vector.drawing import Picture
from facette.vector.shading import Shader
from facette.vector.visibility import Pieces

_PADDING = 2
_LONGEST_SIDE = 8192
# This is a draw of its own since a material may discard.
_COVERING = gl.Program(lambda v, u: v.place, lambda f, u: {"covered": 1.0})


def bake(pieces: Pieces, shader: Shader, scale: float) -> Picture | None:
    """The picture behind pieces that do not overlap, or None if they miss all of its samples."""
    corners = pieces.polygons.corners
    low, high = np.floor(corners.min(axis=0)) - _PADDING, np.ceil(corners.max(axis=0)) + _PADDING
    extent = high - low
    if (pixels := _pixels(pieces, shader, low, extent, scale)) is None:
        return None
    plain = _pixels(pieces, shader, low, extent, 1) if pixels.shape[1] > extent[0] else None
    return Picture(pixels, (*low.tolist(), *extent.tolist()), plain)


def _pixels(
    pieces: Pieces, shader: Shader, low: np.ndarray, extent: np.ndarray, scale: float
) -> np.ndarray | None:
    width, height = np.ceil(extent * min(scale, _LONGEST_SIDE / extent.max())).astype(int).tolist()

    triangles, owners = pieces.polygons.fans()
    shapes, points = pieces.shapes[owners].repeat(3), pieces.polygons.corners[triangles.reshape(-1)]
    places = np.zeros((len(points), 4), np.float32)
    places[:, :2], places[:, 3] = ((points - low) / extent * 2 - 1) * (1, -1), 1
    if shader.lens.perspective:
        nearness = shader.shapes.nearness(shapes, points)
        places *= (nearness.max() / nearness)[:, None]
    target = gl.Framebuffer((width, height), samples=4, outputs={"color": "rgba8", "covered": "r8"})
    target.draw(_COVERING, {"place": places})
    shader.draw(target, shapes, points, places, "triangles")

    # Under a coverage of 1, the alpha that is drawn is the material's own.
    coverage = target["covered"].reshape(height, width, 1)
    if not coverage.any():
        return None
    pixels = _spread(target.color.astype(np.float32), coverage.astype(np.float32))
    alpha = pixels[..., 3:]
    if alpha.min() < 0.998:
        _spread(pixels[..., :3], alpha)
    return (255 * pixels.clip(0, 1, out=pixels) + 0.5).astype(np.uint8)


def _spread(weighted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Divide values by their weights in place, and take those around where there is no weight.

    Gortler et al. 1996, "The Lumigraph", call this pull and push.
    """
    known = weights > 0
    if not known.all() and known.size > 1:
        around = _spread(_halved(weighted), _halved(weights))
        for quarter in np.s_[::2, ::2], np.s_[::2, 1::2], np.s_[1::2, ::2], np.s_[1::2, 1::2]:
            rows, columns, _ = (part := weighted[quarter]).shape
            np.copyto(part, around[:rows, :columns], where=~known[quarter])
    return np.divide(weighted, weights, out=weighted, where=known)


def _halved(image: np.ndarray) -> np.ndarray:
    height, width, _ = image.shape
    rows = image[::2].copy()
    rows[: height // 2] += image[1::2]
    sums = rows[:, ::2].copy()
    sums[:, : width // 2] += rows[:, 1::2]
    return sums

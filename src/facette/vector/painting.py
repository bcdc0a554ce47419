"""Visible pieces of faces as patches, each with a flat colour, a gradient or a picture."""

from typing import NamedTuple

import numpy as np

from facette.geometry.polygons import ranges
from facette.geometry.welding import distinct_rows
from facette.vector import gradients
from facette.vector.baking import bake
from facette.vector.convex import Convex
from facette.vector.drawing import FLAT, Gradient, Picture
from facette.vector.planar import label_rows
from facette.vector.shading import Shader
from facette.vector.style import Style
from facette.vector.visibility import Pieces

# The eye takes in the mean colour of what is small. Below this many square pixels, a face may
# stray as much more from its true colours as it is smaller, and at `_SPECK` it is simply flat.
_SMALL = 160
_SPECK = 16
# Where faces are under this many pixels wide, bands of colour need not be as narrow as they are.
# They may be `_BAND` pixels wide, with steps between them of up to `_COARSEST` times the tolerance.
_DUST, _BAND, _COARSEST = 3, 1.5, 8


class Painted(NamedTuple):
    """Pieces, each with its colour and its index into a list of paints."""

    pieces: Pieces
    colors: np.ndarray
    paints: np.ndarray

    def take(self, chosen: np.ndarray) -> "Painted":
        return Painted(self.pieces.take(chosen), self.colors[chosen], self.paints[chosen])


def paint(pieces: Pieces, shader: Shader, style: Style) -> tuple[Painted, list[Gradient | Picture]]:
    begins = np.diff(pieces.shapes, prepend=-1) != 0
    seen, owners = pieces.shapes[begins], np.cumsum(begins) - 1
    outlines = shader.shapes.outlines(seen)
    areas, middles = outlines.measured()
    colors = shader.colors(seen, middles)

    soup, primitives = shader.soup, shader.primitives(seen)
    is_flat = style.shading == "flat"
    kinds = [
        (b.look.lit, b.look.has_holes if is_flat else b.is_baked, b.is_tinted) for b in soup.batches
    ]
    lit, baked, tinted = np.array(kinds, bool).reshape(-1, 3)[soup.batch_numbers(primitives)].T
    small = np.flatnonzero(lit & (areas < _SMALL))
    steps = np.full(len(seen), style.tolerance)
    low, high = shader.shapes.boxes.take(seen, axis=0)[..., :2].transpose(1, 2, 0)
    diagonals = np.hypot(*(high - low))
    if not is_flat:
        dust = small[diagonals[small] < _DUST]
        objects = soup.object_ids(primitives[dust])
        steps[dust] *= _coarseness(colors[dust], middles[dust], objects, style.tolerance)
    colors[small] = _pooled(colors[small], steps[small])
    if is_flat:
        if any(batch.is_cap or batch.mesh.triangle_faces is not None for batch in soup.batches):
            colors = colors[_largest_of_its_face(primitives, areas, shader)]
        painted = Painted(pieces, _bytes(colors).take(owners, axis=0), np.full(len(owners), FLAT))
        return painted, _with_pictures(painted, np.flatnonzero(baked[owners]), shader, style, [])

    def sampler(chosen: np.ndarray) -> gradients.Sampler:
        return lambda faces, points: shader.colors(seen[chosen[faces]], points)

    # Slivers come side by side, so however little each covers, their colours show. One speaks
    # for each bundle of them.
    varies, leaders = (lit | tinted) & ~baked, np.arange(len(seen))
    long = np.flatnonzero(varies & (diagonals > gradients.LONG))
    objects = soup.object_ids(primitives[long])
    slivers, firsts = gradients.bundles(
        outlines.take(long), objects, style.tolerance, sampler(long)
    )
    slivers = long[slivers]
    leaders[slivers] = long[firsts]
    areas[slivers] = np.maximum(areas[slivers], diagonals[slivers])

    large = np.flatnonzero(varies & (areas > _SPECK) & (leaders == np.arange(len(seen))))
    sample = sampler(large)
    outlines, allowed = outlines.take(large), style.tolerance * np.maximum(_SMALL / areas[large], 1)
    strays, along = gradients.survey(outlines, colors[large], sample)
    # Two flat neighbours may stray in opposite ways, which shows most where they are large.
    uneven = np.flatnonzero(strays > np.where(areas[large] > 4 * _SMALL, allowed / 2, allowed))
    along = gradients.straightened(uneven, outlines, along, allowed, sample)
    strips, fitted = gradients.fit(uneven, outlines, along, allowed, sample)
    strips = strips._replace(faces=large[strips.faces])

    sources, polygons, numbers = _cut(pieces.polygons, leaders[owners], strips)
    pieces, owners = (
        Pieces(polygons, pieces.shapes[sources], pieces.layers[sources]),
        owners[sources],
    )
    painted = Painted(pieces, _bytes(colors).take(owners, axis=0), numbers)
    return painted, _with_pictures(painted, np.flatnonzero(baked[owners]), shader, style, fitted)


def _coarseness(
    colors: np.ndarray, middles: np.ndarray, objects: np.ndarray, tolerance: float
) -> np.ndarray:
    """How many times the tolerance the colour changes across a band, round each tiny face."""
    firsts, cells = label_rows(objects, *(middles // _DUST).T, ordered=False)
    counts, variance = np.bincount(cells, minlength=len(firsts)), np.zeros(len(firsts))
    for channel in colors.T[:3]:
        offsets = channel - (np.bincount(cells, channel) / counts)[cells]
        variance = np.maximum(variance, np.bincount(cells, offsets**2) / counts)
    # That of values spread evenly over a range is a twelfth of its square.
    per_band = np.sqrt(12 * variance) * _BAND / _DUST
    return 2 ** np.floor(np.log2(np.clip(per_band / tolerance, 1, _COARSEST)))[cells]


def _pooled(colors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Colours that are nearly the same as their mean, so that their faces merge."""
    cells = np.column_stack(
        [colors[:, :3] / steps[:, None], np.rint(colors[:, 3]), np.log2(steps) + 8]
    )
    _, pools = distinct_rows(cells.astype(np.int32))
    sums = np.stack([np.bincount(pools, channel) for channel in colors.T], axis=1)
    return (sums / np.bincount(pools)[:, None]).take(pools, axis=0)


def _bytes(colors: np.ndarray) -> np.ndarray:
    return np.rint(colors).astype(np.uint8)


def _largest_of_its_face(primitives: np.ndarray, areas: np.ndarray, shader: Shader) -> np.ndarray:
    """For each triangle, the one that speaks for its polygon."""
    parts = shader.soup.primitives.parts[primitives]
    firsts, faces = label_rows(parts, shader.soup.face_ids[primitives], ordered=False)
    order = np.argsort(areas, kind="stable")
    firsts[faces[order]] = order
    return firsts[faces]


def _cut(
    pieces: Convex, owners: np.ndarray, strips: gradients.Strips
) -> tuple[np.ndarray, Convex, np.ndarray]:
    """Pieces cut into the strips of their faces, if any: their sources, polygons and strips."""
    first, last = (
        np.searchsorted(strips.faces, owners),
        np.searchsorted(strips.faces, owners, "right"),
    )
    whole, many = np.flatnonzero(last - first < 2), np.flatnonzero(last - first > 1)
    numbers = np.where(last > first, first, FLAT)[whole]

    # The strips of a face are in order, so a piece meets a run of them. With the faces set far
    # apart, one search finds all runs.
    low, high = pieces.take(many).extents(strips.across[first[many]])
    apart = 1 + 4 * np.abs(pieces.corners).max(initial=0) + np.abs(strips.high).max(initial=0)
    lows, offsets = strips.low + 2 * apart * strips.faces, 2 * apart * owners[many]
    start = np.maximum(np.searchsorted(lows, low + offsets - 0.01) - 1, first[many])
    counts = np.searchsorted(lows, high + offsets + 0.01) - start
    sources, met = many.repeat(counts), ranges(start, counts)
    parts = pieces.take(sources).between(*strips.take(met)[1:])
    real = np.flatnonzero(parts.sizes)
    return (
        np.concatenate([whole, sources[real]]),
        Convex.joined([pieces.take(whole), parts.take(real)]),
        np.concatenate([numbers, met[real]]),
    )


def _with_pictures(
    painted: Painted, chosen: np.ndarray, shader: Shader, style: Style, fitted: list[Gradient]
) -> list[Gradient | Picture]:
    """Give the chosen pieces a picture for each object and layer, and return all paints."""
    pieces, soup, paints = painted.pieces, shader.soup, list[Gradient | Picture](fitted)
    primitives = shader.primitives(pieces.shapes)
    scales = np.array([1 if b.look.measures_pixels else style.texture_scale for b in soup.batches])
    _, labels = label_rows(soup.object_ids(primitives[chosen]), pieces.layers[chosen])
    order = np.argsort(labels, kind="stable")
    for group in np.split(chosen[order], np.cumsum(np.bincount(labels)))[:-1]:
        scale = scales[soup.batch_numbers(primitives[group])].min()
        if (picture := bake(pieces.take(group), shader, scale)) is not None:
            painted.paints[group] = len(paints)
            paints.append(picture)
    return paints

"""From a picture of a model to a figure of facets that sways."""

from typing import NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry.transforms import normalized
from facette.vector.shards import palettes
from facette.vector.shards.decimation import outline_triangles, relief_corners
from facette.vector.shards.figure import Figure
from facette.vector.shards.integrals import Integrals
from facette.vector.shards.libraries import library
from facette.vector.shards.mosaic import Mosaic
from facette.vector.shards.triangles import areas

SIZE = (512, 512)

_KEY_LIGHT = normalized(np.array([-0.55, -0.65, 0.55]))
_SWAY = np.radians([-5.0, 5.0])
_MOST_RELIT = 400  # with more shards, a change of colour in every frame slows the sway
_HUE_WEIGHT, _NORMAL_WEIGHT, _HEIGHT_WEIGHT, _HOLLOW_WEIGHT = 1.5, 0.16, 0.5, 0.22
_PLAIN_WEIGHT = 1.6  # with no colours to follow, shards follow the relief more closely
_GRAIN = 0.022  # the most that a facet is lighter or darker by chance


class Portrait(NamedTuple):
    """A model as the camera sees it. In its space x points right, y down and z at the viewer."""

    color: np.ndarray
    """uint8 RGBA."""
    normals: np.ndarray
    heights: np.ndarray
    """Along z, in pixels. It is not finite on the background."""
    motion: np.ndarray
    """The pixels (height, width, 2) by which the model's own animation moves each place."""


def appeal(portrait: Portrait) -> float:
    """How much one view of a model tells, beside others.

    Outline and changes of colour count, and most near the top, where a face would be. So do a
    variety of hues, and a top that leans towards the viewer, as an animal's head does.
    """
    seen = np.isfinite(portrait.heights)
    rows, _ = np.nonzero(seen)
    if not len(rows):
        return 0.0
    upness = (1 - (np.arange(len(seen)) - rows[0]) / (np.ptp(rows) + 1)).clip(0, 1)
    oklab, alpha = palettes.to_oklab(portrait.color), portrait.color[..., 3:] / 255
    channels = np.dstack([oklab * (1.5, 16, 16) * alpha, alpha])
    steps = (np.linalg.norm(step, axis=2) for step in np.gradient(channels, axis=(0, 1)))
    detail = np.sum([np.minimum(step, 0.5) for step in steps], axis=(0, 2)) @ (0.5 + upness)

    variety = 0.01 + np.linalg.norm(oklab[seen][:, 1:].std(axis=0))
    heights = portrait.heights[seen]
    lean = np.mean((heights - heights.mean()) * (upness[rows] - 0.5)) / np.sqrt(len(rows))
    return float(detail * len(rows) ** 0.25 * variety**0.5 * (1 + 0.12 * np.tanh(60 * lean)))


def figure_of(portrait: Portrait, count: int, name: str, scheme: int | None) -> Figure:
    """Exactly `count` triangles, in the model's own colours or else in those of a scheme."""
    ndimage = library("scipy.ndimage")
    seen = np.isfinite(portrait.heights) & (portrait.color[..., 3] > 0)
    if not seen.any():
        raise Error(f"{name or 'a model'}: nothing of it shows, so there is nothing to cut up")
    # The background repeats the nearest pixel of the model, so a shard may overhang unharmed.
    gaps, nearest = ndimage.distance_transform_edt(~seen, return_indices=True)
    color, normals, heights, motion = (channel[*nearest] for channel in portrait)
    oklab, heights = palettes.to_oklab(color), heights - heights[seen].mean()
    # Lines and points get some body.
    mask = seen if ndimage.binary_erosion(seen, iterations=3).sum() > seen.sum() / 4 else gaps < 5

    hollows = _hollows(heights, seen)
    features = np.dstack(
        [
            oklab[..., 0] - _HOLLOW_WEIGHT * hollows,
            oklab[..., 1:] * _HUE_WEIGHT,
            normals[..., :2] * _NORMAL_WEIGHT,
            heights * (_HEIGHT_WEIGHT / max(max(SIZE), np.ptp(heights))),
        ]
    )
    features *= 1 if scheme is None else _PLAIN_WEIGHT
    outline = outline_triangles(mask, min(count * 2 // 3, round(5 * count**0.6)))
    mosaic = Mosaic(outline, features, mask, count)
    mosaic.fit(relief_corners(heights, mask, count // 3))

    corners = mosaic.points[mosaic.triangles]
    means = _means(np.dstack([oklab, normals, hollows]), seen, corners)
    angles = _SWAY if count <= _MOST_RELIT else 0 * _SWAY
    tones = [_tones(means[:, 3:6], angle) * (1 - 0.8 * means[:, 6]) for angle in angles]
    background = None
    if scheme is None:
        colors = [_relit(means[:, :3], tone) for tone in tones]
    else:
        background, shades = palettes.SCHEMES[scheme % len(palettes.SCHEMES)]
        colors = [palettes.along(shades, 0.02 + 0.96 * tone) for tone in tones]

    # Smooth heights and motion keep neighbours from folding over each other.
    lift = _smoothly_at(mosaic.points, heights.clip(-max(SIZE) / 2, max(SIZE) / 2), max(SIZE) / 24)
    moves = [_smoothly_at(mosaic.points, motion[..., axis], max(SIZE) / 64) for axis in (0, 1)]
    first, second = (_turned(mosaic.points, lift, angle)[mosaic.triangles] for angle in _SWAY)
    poses = [first, _stirred(second, np.transpose(moves)[mosaic.triangles])]
    return Figure(poses, palettes.from_oklab(np.array(colors)), name=name, background=background)


def _hollows(heights: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """From 0 to 1, how deep each place lies between higher ones, as an eye does in its socket."""
    ndimage, side = library("scipy.ndimage"), max(SIZE) // 10
    relief = np.where(seen, heights, heights.min())
    depths = ndimage.grey_closing(relief, size=side) - relief
    return np.tanh(depths / (0.45 * side)) * seen


def _smoothly_at(points: np.ndarray, channel: np.ndarray, reach: float) -> np.ndarray:
    ndimage = library("scipy.ndimage")
    smooth = ndimage.gaussian_filter(channel, reach)
    return ndimage.map_coordinates(smooth, points.T[::-1], order=1, mode="nearest")


def _stirred(corners: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The triangles moved as much of the way as they can go with next to none folding over."""
    before = areas(corners)
    for share in 0.8 ** np.arange(12):
        if before[areas(corners + share * moves) < 0.2 * before].sum() < 0.01 * before.sum():
            return corners + share * moves
    return corners


def _means(channels: np.ndarray, seen: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Of seven channels over each triangle, with the background counting for next to nothing."""
    weights = seen[..., None] + 1e-3
    totals = Integrals(np.dstack([weights * channels, weights])).over(corners)
    return totals[:, :-1] / np.maximum(totals[:, -1:], 1e-12)


def _tones(normals: np.ndarray, angle: float) -> np.ndarray:
    """From 0 to 1, how much of the key light each facet catches once the figure has turned."""
    # Each facet is set a little askew, as in cut glass, so that even flat parts show their shards.
    askew = np.random.default_rng(0).normal(0, 0.3 / len(normals) ** 0.3, normals.shape)
    x, y, z = normalized(normalized(normals) + askew).T
    turned = np.stack([x + angle * z, y, z - angle * x], axis=1)
    return (0.32 + 0.68 * turned @ _KEY_LIGHT).clip(0, 1) ** 1.4


def _relit(oklab: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """Richer colours, with warm lights and cool shadows."""
    lightness = oklab[:, 0] * (0.88 + 0.24 * tones) + 0.1 * tones * (1 - oklab[:, 0])
    lightness = lightness.clip(0, 1 - _GRAIN)
    lightness += np.random.default_rng(0).uniform(-_GRAIN, _GRAIN, len(tones))
    # What is vivid already would leave the gamut, where all facets come out alike.
    chroma = np.linalg.norm(oklab[:, 1:], axis=1, keepdims=True)
    hue = np.interp(chroma, (0.1, 0.25), (1.15, 0.88)) * oklab[:, 1:] + np.outer(
        0.7 - tones, (0.02, -0.04)
    )
    return np.column_stack([lightness, hue])


def _turned(points: np.ndarray, heights: np.ndarray, angle: float) -> np.ndarray:
    """The figure turned about the vertical, and stretched a little as if it drew breath."""
    x, y = (points - (points[:, 0].mean(), points[:, 1].max())).T
    return np.stack([x * np.cos(angle) + heights * np.sin(angle), y * (1 + angle / 10)], axis=1)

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

SIZE = (512, 512)

_KEY_LIGHT = normalized(np.array([-0.55, -0.65, 0.55]))
_SWAY = np.radians([-5.0, 5.0])
_MOST_RELIT = 400  # with more shards, a change of colour in every frame slows the sway
_HUE_WEIGHT, _NORMAL_WEIGHT, _HEIGHT_WEIGHT = 1.5, 0.16, 0.5


class Portrait(NamedTuple):
    """A model as the camera sees it. In its space x points right, y down and z at the viewer."""

    color: np.ndarray
    """uint8 RGBA."""
    normals: np.ndarray
    heights: np.ndarray
    """Along z, in pixels. It is not finite on the background."""


def detail(color: np.ndarray) -> float:
    """How much there is to see in an RGBA picture: its outline, and its changes of colour."""
    alpha = color[..., 3:] / 255
    channels = np.dstack([palettes.to_oklab(color) * (1.5, 16, 16) * alpha, alpha])
    steps = (np.linalg.norm(np.diff(channels, axis=axis), axis=2) for axis in (0, 1))
    return float(sum(np.minimum(step, 1).sum() for step in steps))


def figure_of(portrait: Portrait, count: int, name: str, scheme: int | None) -> Figure:
    """Exactly `count` triangles, in the model's own colours or else in those of a scheme."""
    ndimage = library("scipy.ndimage")
    seen = np.isfinite(portrait.heights) & (portrait.color[..., 3] > 0)
    if not seen.any():
        raise Error(f"{name or 'a model'}: nothing of it shows, so there is nothing to cut up")
    # The background repeats the nearest pixel of the model, so a shard may overhang unharmed.
    gaps, nearest = ndimage.distance_transform_edt(~seen, return_indices=True)
    color, normals, heights = (channel[*nearest] for channel in portrait)
    oklab, heights = palettes.to_oklab(color), heights - heights[seen].mean()
    # Lines and points get some body.
    mask = seen if ndimage.binary_erosion(seen, iterations=3).sum() > seen.sum() / 4 else gaps < 5

    features = np.dstack(
        [
            oklab * (1, _HUE_WEIGHT, _HUE_WEIGHT),
            normals[..., :2] * _NORMAL_WEIGHT,
            heights * (_HEIGHT_WEIGHT / max(max(SIZE), np.ptp(heights))),
        ]
    )
    outline = outline_triangles(mask, min(count * 2 // 3, round(5 * count**0.6)))
    mosaic = Mosaic(outline, features, mask, count)
    mosaic.fit(relief_corners(heights, mask, count // 3))

    corners = mosaic.points[mosaic.triangles]
    means = _means(np.dstack([oklab, normals]), seen, corners)
    tones = [_tones(means[:, 3:], angle if count <= _MOST_RELIT else 0) for angle in _SWAY]
    background = None
    if scheme is None:
        colors = [_relit(means[:, :3], tone) for tone in tones]
    else:
        background, shades = palettes.SCHEMES[scheme % len(palettes.SCHEMES)]
        colors = [palettes.along(shades, 0.02 + 0.96 * tone) for tone in tones]

    # Smooth heights keep neighbours from folding over each other as they turn.
    smooth = ndimage.gaussian_filter(heights.clip(-max(SIZE) / 2, max(SIZE) / 2), max(SIZE) / 24)
    lift = ndimage.map_coordinates(smooth, mosaic.points.T[::-1], order=1, mode="nearest")
    poses = [_turned(mosaic.points, lift, angle)[mosaic.triangles] for angle in _SWAY]
    return Figure(poses, palettes.from_oklab(np.array(colors)), name=name, background=background)


def _means(channels: np.ndarray, seen: np.ndarray, corners: np.ndarray) -> np.ndarray:
    weights = seen[..., None] + 1e-3
    sums = Integrals(weights * np.pad(channels, ((0, 0), (0, 0), (0, 2)), constant_values=1))
    totals = sums.over(corners)
    return totals[:, :6] / np.maximum(totals[:, 6:7], 1e-12)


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
    hue = 1.15 * oklab[:, 1:] + np.outer(0.7 - tones, (0.02, -0.04))
    return np.column_stack([lightness, hue])


def _turned(points: np.ndarray, heights: np.ndarray, angle: float) -> np.ndarray:
    """The figure turned about the vertical, and stretched a little as if it drew breath."""
    x, y = (points - (points[:, 0].mean(), points[:, 1].max())).T
    return np.stack([x * np.cos(angle) + heights * np.sin(angle), y * (1 + angle / 10)], axis=1)

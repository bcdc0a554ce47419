"""The ray through each pixel, and the world positions that a depth picture gives."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facette.geometry.distortion import undistort
from facette.scene.camera import Camera, Size

_BAND = 1 << 14  # pixels worked on at a time, so that temporaries stay in cache


class Lens(NamedTuple):
    """All that decides a camera's rays, in a form that can be a key."""

    K: tuple[float, ...]
    distortion: tuple[float, ...]
    size: Size

    @classmethod
    def of(cls, camera: Camera, size: Size) -> "Lens":
        distortion = () if camera.distortion is None else camera.distortion.tolist()
        return cls(tuple(camera.intrinsics(size).ravel().tolist()), tuple(distortion), size)


def pixel_rays(lens: Lens, rows: range | None = None) -> np.ndarray:
    """(x / z, y / z) along OpenCV's axes for each pixel of some rows; NaN where there is none."""
    (fx, skew, cx, _, fy, cy, *_), (width, height) = lens.K, lens.size
    y = (np.array(rows or range(height))[:, None] - cy) / fy
    rays = np.stack(np.broadcast_arrays((np.arange(width) - cx - skew * y) / fx, y), axis=-1)
    if lens.distortion:
        for band in _bands((width, len(rays))):
            rays[band] = undistort(rays[band], np.array(lens.distortion))
    return rays


def world_positions(depth: np.ndarray, camera: Camera, out: np.ndarray | None = None) -> np.ndarray:
    """float64 (height, width, 3), and NaN on the background."""
    height, width = depth.shape
    out = np.empty((height, width, 3)) if out is None else out
    lens, world_from_camera = (
        Lens.of(camera, (width, height)),
        np.linalg.inv(camera.world_to_camera),
    )
    out[...] = np.nan
    for band in _bands(lens.size):
        covered = np.flatnonzero(np.isfinite(depth[band]))
        seen = np.ones((len(covered), 4))
        seen[:, :2] = _band_of_rays(lens, range(height)[band]).take(covered, axis=0)
        seen[:, 2 if camera.orthographic else 0 : 3] *= depth[band].take(covered)[:, None]
        out[band].reshape(-1, 3)[covered] = seen @ world_from_camera[:3].T
    return out


@lru_cache(maxsize=64)
def _band_of_rays(lens: Lens, rows: range) -> np.ndarray:
    return pixel_rays(lens, rows).reshape(-1, 2)


def _bands(size: Size) -> list[slice]:
    step = max(_BAND // size[0], 1)
    return [slice(top, top + step) for top in range(0, size[1], step)]

"""Frames through a lens that bends straight lines.

A rasterizer draws straight edges on a regular grid, while a distorted picture's rays meet the
pinhole's picture anywhere. So that picture is drawn 8 x 8 times, shifted by eighths of a pixel,
and each pixel is taken from the one with a pixel nearest its ray: within 0.09 pixel. Nothing is
blended, so ids stay ids and all outputs agree, and no triangle is too large.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry.distortion import jacobian
from facette.gl.frames import stacked_pictures
from facette.gl.stages.layout import MAX_SIZE
from facette.jit import thread_count
from facette.raster import device
from facette.raster.many import run_many
from facette.raster.prepare import PreparedScene
from facette.raster.rays import Lens, pixel_rays
from facette.scene.camera import Camera, Size
from facette.scene.color import Color

SHIFTS = 8
MAX_BENT_PIXELS = 1 << 24
_PIXELS_AT_ONCE = 1 << 23


class _Shift(NamedTuple):
    """One of the pinhole's pictures, and the pixels that come from it."""

    K: np.ndarray
    pixels: np.ndarray
    sources: np.ndarray
    remainders: np.ndarray
    """How far each pixel's ray is to the right of its source and below it."""


def run_bent(
    prepared: PreparedScene,
    camera: Camera,
    size: Size,
    samples: int,
    background: Color | None,
    photo: np.ndarray | None,
    time: float,
) -> dict[str, np.ndarray]:
    """The outputs of a frame. Pixels that no ray reaches show the background."""
    if size[0] * size[1] > MAX_BENT_PIXELS:
        raise Error(f"a frame with distortion has at most {MAX_BENT_PIXELS:,} pixels, not {size}")
    pinhole_size, shifts = _plan(Lens.of(camera, size))
    last = prepared.passes[-1]
    outputs = {name: target.output for name, target in last.targets.items()}
    empty = last._replace(draws=[], uniforms={})
    blank = device.run([empty], {}, size, 1, background, False)

    step = min(max(_PIXELS_AT_ONCE // math.prod(pinhole_size), 1), 2 * thread_count(), SHIFTS**2)
    drawn = stacked_pictures(step, pinhole_size, outputs, None)
    for first in range(0, len(shifts), step):
        some = shifts[first : first + step]
        cameras = [replace(camera, K=s.K, size=pinhole_size, distortion=None) for s in some]
        out = {name: array[: len(some)] for name, array in drawn.items()}
        run_many(prepared, cameras, np.full(len(some), time), samples, background, out)
        for name, pictures in out.items():
            for shift, picture in zip(some, pictures, strict=True):
                taken = (
                    _depths(picture, shift) if name == "depth" else _flat(picture)[shift.sources]
                )
                _flat(blank[name])[shift.pixels] = taken
    if photo is not None:
        from PIL import Image

        from facette.raster.photo import over_photo

        backdrop = over_photo([empty], photo, size, stretch=camera.K is not None)
        behind = Image.fromarray(device.run(backdrop, {}, size, 1, None, False)["color"])
        blank["color"] = np.array(Image.alpha_composite(behind, Image.fromarray(blank["color"])))
    return blank


def _flat(picture: np.ndarray) -> np.ndarray:
    """A view with one element for each pixel, whatever its channels."""
    return picture.reshape(-1).view(
        f"V{picture[0, 0].nbytes}" if picture.ndim == 3 else picture.dtype
    )


def _depths(picture: np.ndarray, shift: _Shift) -> np.ndarray:
    """Depth on each ray itself: on a plane, 1 / depth is linear across the picture."""
    depths, sources = picture.reshape(-1), shift.sources
    with np.errstate(all="ignore"):
        inverse, change = 1 / depths[sources].astype(np.float64), 0.0
        for step, remainder in zip((1, picture.shape[1]), shift.remainders.T, strict=True):
            before, after = (
                inverse - 1 / depths[sources - step],
                1 / depths[sources + step] - inverse,
            )
            # At an edge one of the two spans a gap, so the gentler counts (Roe's minmod).
            change += remainder * np.clip(0, np.minimum(before, after), np.maximum(before, after))
        return 1 / (inverse + np.nan_to_num(change))


@lru_cache(maxsize=2)
def _plan(lens: Lens) -> tuple[Size, list[_Shift]]:
    rays = pixel_rays(lens).reshape(-1, 2)
    pixels = np.flatnonzero(np.isfinite(rays[:, 0]))
    if not pixels.size:
        raise Error("with this distortion, no ray reaches the picture")
    rays, K = rays[pixels], np.reshape(lens.K, (3, 3))

    # The pinhole's pixels are nowhere larger than those of the frame.
    probes = rays[:: len(rays) // 4096 + 1]
    stretch = K[:2, :2] @ jacobian(probes, np.array(lens.distortion)) / K.diagonal()[:2]
    focal = K.diagonal()[:2] * np.linalg.matrix_norm(stretch, ord=2).max()
    centre = 2 - np.floor(rays.min(axis=0) * focal)  # leaves a neighbour on each side
    exact = rays * focal + centre
    width, height = np.ceil(exact.max(axis=0)) + 3
    if max(width, height) > MAX_SIZE:
        raise Error(
            f"this distortion needs a pinhole picture of {width:,.0f} x {height:,.0f} pixels, but "
            f"the limit is {MAX_SIZE:,} a side; use a smaller size or a narrower view"
        )

    nearest = np.rint(exact * SHIFTS).astype(np.int64)
    (columns, rows), eighths = (nearest // SHIFTS).T, nearest % SHIFTS
    sources, remainders = rows * int(width) + columns, (exact - nearest / SHIFTS).astype(np.float32)
    kinds = (eighths @ (1, SHIFTS)).astype(np.uint8)
    order = np.argsort(kinds, kind="stable")
    shifts = []
    for chosen in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        cx, cy = centre - eighths[chosen[0]] / SHIFTS
        shifted = np.array([[focal[0], 0, cx], [0, focal[1], cy], [0, 0, 1]])
        shifts.append(_Shift(shifted, pixels[chosen], sources[chosen], remainders[chosen]))
    return (int(width), int(height)), shifts

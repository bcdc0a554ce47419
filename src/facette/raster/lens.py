"""Frames through a lens that bends straight lines.

A rasterizer draws straight edges on a regular grid, while a distorted picture's rays meet the
pinhole's picture anywhere. So that picture is drawn 8 x 8 times, shifted by eighths of a pixel,
and each pixel is taken from the one with a pixel nearest its ray: within 0.09 pixel. Nothing is
blended, so ids stay ids, and no triangle is too large. Anti-aliased colour may be blended, so it
makes do with 4 x 4 pictures, and each pixel mixes the four that lie around its ray.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry.distortion import jacobian
from facette.gl.frames import stacked_pictures
from facette.gl.stages.layout import MAX_SIZE
from facette.jit import thread_count
from facette.raster import device
from facette.raster.many import run_many
from facette.raster.outputs import OUTPUTS
from facette.raster.prepare import PreparedScene
from facette.raster.rays import Lens, pixel_rays
from facette.scene.camera import Camera, Size
from facette.scene.color import Color

MAX_BENT_PIXELS = 1 << 24
_STEPS, _COLOR_STEPS = 8, 4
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
    empty = prepared.passes[-1]._replace(draws=[], uniforms={})
    arrays = device.run([empty], {}, size, 1, background, False)
    lens, exact = Lens.of(camera, size), dict(arrays)
    drawn = partial(_drawn, prepared, camera, background, time)
    if samples > 1 and "color" in arrays:
        _mix(exact.pop("color"), drawn(_plan(lens, _COLOR_STEPS, mixes=True), samples, ["color"]))
    for name, shift, picture in drawn(_plan(lens, _STEPS), 1, exact) if exact else ():
        taken = _depths(picture, shift) if name == "depth" else _flat(picture)[shift.sources]
        _flat(exact[name])[shift.pixels] = taken
    if photo is not None:
        from PIL import Image

        from facette.raster.photo import over_photo

        backdrop = over_photo([empty], photo, size, stretch=camera.K is not None)
        behind = Image.fromarray(device.run(backdrop, {}, size, 1, None, False)["color"])
        arrays["color"] = np.array(Image.alpha_composite(behind, Image.fromarray(arrays["color"])))
    return arrays


def _drawn(
    prepared: PreparedScene,
    camera: Camera,
    background: Color | None,
    time: float,
    plan: tuple[Size, list[_Shift]],
    samples: int,
    outputs: Iterable[str],
) -> Iterator[tuple[str, _Shift, np.ndarray]]:
    """The pinhole's pictures, each of which lasts until the next is asked for."""
    size, shifts = plan
    step = min(max(_PIXELS_AT_ONCE // math.prod(size), 1), 2 * thread_count(), len(shifts))
    room = stacked_pictures(step, size, {name: OUTPUTS[name].output for name in outputs}, None)
    for first in range(0, len(shifts), step):
        some = shifts[first : first + step]
        cameras = [replace(camera, K=shift.K, size=size, distortion=None) for shift in some]
        stacks = {name: array[: len(some)] for name, array in room.items()}
        run_many(prepared, cameras, np.full(len(some), time), samples, background, stacks)
        for name, pictures in stacks.items():
            yield from zip(repeat(name), some, pictures)


def _mix(color: np.ndarray, drawn: Iterable[tuple[str, _Shift, np.ndarray]]) -> None:
    """Bilinear interpolation across the shifts, of colours weighted by their alpha."""
    colors = color.reshape(-1, 4)
    sums, is_reached = np.zeros(colors.shape, np.float32), np.zeros(len(colors), bool)
    for _, shift, picture in drawn:
        taken = picture.reshape(-1, 4).take(shift.sources, axis=0)
        shown = np.flatnonzero(taken[:, 3])
        shares = (1 - _COLOR_STEPS * abs(shift.remainders[shown])).prod(axis=1) * taken[shown, 3]
        taken[:, 3] = 1
        sums[shift.pixels[shown]] += taken[shown] * shares[:, None]
        is_reached[shift.pixels] = True
    sums[:, :3] /= np.maximum(sums[:, 3:], 1e-6)
    np.copyto(colors, np.rint(sums), "unsafe", is_reached[:, None])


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


@lru_cache(maxsize=4)
def _plan(lens: Lens, steps: int, mixes: bool = False) -> tuple[Size, list[_Shift]]:
    """The size of the pinhole's pictures, and their shifts by `steps` parts of a pixel."""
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

    if mixes:
        around = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (len(pixels), 1))
        pixels, exact = pixels.repeat(4), exact.repeat(4, axis=0)
        nearest = np.floor(exact * steps).astype(np.int64) + around
    else:
        nearest = np.rint(exact * steps).astype(np.int64)
    (columns, rows), parts = (nearest // steps).T, nearest % steps
    sources, remainders = rows * int(width) + columns, (exact - nearest / steps).astype(np.float32)
    kinds = (parts @ (1, steps)).astype(np.uint8)
    order = np.argsort(kinds, kind="stable")
    shifts, members = [], (pixels.astype(np.int32), sources.astype(np.int32), remainders)
    for chosen in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        cx, cy = centre - parts[chosen[0]] / steps
        shifted = np.array([[focal[0], 0, cx], [0, focal[1], cy], [0, 0, 1]])
        shifts.append(_Shift(shifted, *(each[chosen] for each in members)))
    return (int(width), int(height)), shifts

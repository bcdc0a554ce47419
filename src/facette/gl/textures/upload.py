"""Copying pixels into a texture's memory, and filling the borders around them."""

from functools import cache

import numpy as np

from facette import jit
from facette.gl.textures.storage import Pyramid
from facette.images.srgb import srgb_to_linear
from facette.shader import Int, int_, ivec4, min_
from facette.shader.types import type_for

_TEXELS_PER_TASK = 1 << 16


def rows_per_task(width: int) -> int:
    return _TEXELS_PER_TASK // width


def run_over_rows(kernel: jit.Kernel, job: np.ndarray, rows: int) -> None:
    tasks = -(-rows // int(job["rows_per_task"]))
    jit.run_tasks(kernel.address, jit.address_of(job), tasks, jit.thread_count())


def upload(pixels: np.ndarray, swizzle: str, srgb: bool, pyramid: Pyramid, level: int) -> None:
    """Normalized pixels become RGBA here. The others keep their channels, three padded to four."""
    interior = pyramid.interior(level)
    if not pyramid.storage.is_normalized:
        interior[..., : pixels.shape[-1]] = pixels
        interior[..., pixels.shape[-1] :] = 1
        if srgb:
            colours = len(set(swizzle[:3]) - {"0"})
            interior[..., :colours] = srgb_to_linear(pixels[..., :colours])
    elif swizzle == "rgba" and not srgb:
        interior[...] = pixels
    else:
        _expand(np.ascontiguousarray(pixels), swizzle, srgb, interior)


class _Expansion(jit.Record):
    source = jit.field(jit.int64)
    target = jit.field(jit.int64)
    tables = jit.field(jit.int64)
    picks = jit.field(ivec4)  # the source's channel for each of the target's
    shape = jit.field(ivec4)  # of the source
    rows_per_task = jit.field(int_)


def _expand(pixels: np.ndarray, swizzle: str, srgb: bool, interior: np.ndarray) -> None:
    source, target = pixels.dtype.name, interior.dtype.name
    depth, height, width, _ = pixels.shape
    addresses = map(jit.address_of, (pixels, interior, _tables(source, target, swizzle, srgb)))
    picks = [max("rgba".find(letter), 0) for letter in swizzle]
    job = np.array((*addresses, picks, pixels.shape, rows_per_task(width)), _Expansion.dtype)
    run_over_rows(_expander(source, target), job, depth * height)


@cache
def _tables(source: str, target: str, swizzle: str, srgb: bool) -> np.ndarray:
    """For each of the four channels, the stored number for every number of the source."""
    values = np.linspace(0, 1, np.iinfo(source).max + 1)
    colours = srgb_to_linear(values) if srgb else values
    tables = [
        np.full_like(values, int(letter)) if letter in "01" else curve
        for letter, curve in zip(swizzle, (colours, colours, colours, values), strict=True)
    ]
    return np.rint(np.stack(tables) * np.iinfo(target).max).astype(target)


@cache
def _expander(source: str, target: str) -> jit.Kernel:
    def expand(job: _Expansion, task: Int, thread: Int) -> None:
        depth, height, width, channels = job.shape
        picks, codes = job.picks, np.iinfo(source).max + 1
        tables = jit.Pointer(type_for(target), job.tables)
        first = task * job.rows_per_task
        for row in range(first, min_(first + job.rows_per_task, depth * height)):
            pixels = jit.Pointer(type_for(source), job.source) + row * width * channels
            border_rows = row // height * 2
            texels = jit.Pointer(type_for(target), job.target)
            texels += jit.int64((row + border_rows) * (width + 2)) * 4
            for x in range(jit.int64(width)):
                pixel, texel = pixels + x * channels, texels + x * 4
                for channel in range(4):
                    texel[channel] = (tables + channel * codes)[pixel[picks[channel]]]

    return jit.Kernel(expand, (_Expansion, int_, int_), variant=f"{source} {target}")


def fill_border(bordered: np.ndarray, wraps: tuple[str, ...]) -> None:
    """Mirroring and clamping agree within one texel of the edge."""
    for axis, wrap in zip((2, 1, 0), wraps, strict=False):
        along = bordered.swapaxes(0, axis)
        along[0], along[-1] = (along[-2], along[1]) if wrap == "repeat" else (along[1], along[-2])

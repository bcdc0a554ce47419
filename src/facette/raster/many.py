"""Many frames of one prepared scene."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from facette import gl
from facette.gl.reel import TooMuchForAReel
from facette.jit import thread_count
from facette.raster import device
from facette.raster.motion import Motion
from facette.raster.passes import Pass, inside_out
from facette.raster.prepare import PreparedScene
from facette.raster.view import Views, views
from facette.scene.camera import Camera, Size
from facette.scene.color import Color

# Frames that go to native code together: enough that Python's share is under a percent.
FRAMES_AT_ONCE = 1024
# A frame of more pixels than this has tiles for many threads.
_SMALL_FRAME = 256 * 256


def run_many(
    prepared: PreparedScene,
    cameras: Sequence[Camera],
    times: np.ndarray,
    samples: int,
    background: Color | None,
    out: Mapping[str, np.ndarray],
    motion: Motion | None = None,
) -> None:
    """Fill `out` with a frame for each camera. Distortion is left out."""
    height, width = next(iter(out.values())).shape[1:3]
    size = width, height
    seen = views(prepared, cameras, size, times, motion.boxes if motion else None)
    for span in _runs(seen.mirrored):
        count = span.stop - span.start
        is_worth_it = count > 1 and (count >= thread_count() or width * height <= _SMALL_FRAME)
        if is_worth_it and len(prepared.passes) == 1:
            with suppress(TooMuchForAReel):
                reel = _reel(
                    prepared.passes[0], seen[span], size, samples, background, motion, span
                )
                reel.render({name: array[span] for name, array in out.items()})
                continue
        for frame in range(span.start, span.stop):
            passes = motion.passes_at(frame) if motion else prepared.passes
            uniforms, mirrored = seen.one(frame)
            arrays = device.run(passes, uniforms, size, samples, background, mirrored)
            for name, array in out.items():
                array[frame] = arrays[name]


def _runs(values: np.ndarray) -> Iterator[slice]:
    """The stretches of equal values."""
    borders = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return (slice(*ends) for ends in pairwise(borders))


def _reel(
    work: Pass,
    seen: Views,
    size: Size,
    samples: int,
    background: Color | None,
    motion: Motion | None,
    span: slice,
) -> gl.Reel:
    outputs = {name: each.output for name, each in work.targets.items()}
    samples = samples if work.multisampled else 1
    reel = gl.Reel(len(seen.mirrored), size, samples, outputs, seen.uniforms)
    reel.clear(color=device.clears(work, background), depth=0.0)
    for program, attributes, indices, mode, own, instances, state in work.draws:
        placements = motion.placements(attributes, span) if motion else None
        reel.draw(
            program,
            attributes,
            indices,
            mode,
            {**work.uniforms, **own},
            instances,
            inside_out(state) if seen.mirrored[0] else state,
            per_frame=None if placements is None else {"placement": placements},
        )
    return reel

"""Many frames of one prepared scene."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from facette import gl
from facette.raster import device
from facette.raster.motion import Motion
from facette.raster.prepare import PreparedScene
from facette.raster.view import VIEW_UNIFORMS, look_through
from facette.scene.camera import Camera
from facette.scene.color import Color


def run_many(
    prepared: PreparedScene,
    cameras: Sequence[Camera],
    times: np.ndarray,
    samples: int,
    background: Color | None,
    out: Mapping[str, np.ndarray],
    motion: Motion | None = None,
) -> None:
    """Fill `out`, some of the outputs, with a frame for each camera. Distortion is left out."""
    height, width = next(iter(out.values())).shape[1:3]
    size, (*earlier, last) = (width, height), prepared.passes
    passes = [*earlier, last._replace(targets={name: last.targets[name] for name in out})]
    views = look_through(prepared, cameras, size, times, motion.boxes if motion else None)
    if not is_one_reel(prepared):
        for frame in range(len(cameras)):
            uniforms, mirrored = views.one(frame)
            for name, array in device.run(
                passes, uniforms, size, samples, background, mirrored
            ).items():
                out[name][frame] = array
        return

    for span in _runs(views.mirrored):
        uniforms, mirrored = views.one(span.start)
        exposure = device.Exposure(size, samples, background, mirrored)
        reel = device.draw_pass(gl.Reel, passes[0], exposure, {**uniforms, **passes[0].uniforms})
        moved = motion.placements(passes[0].draws, span) if motion else None
        reel.render(views.some(span), moved, {name: array[span] for name, array in out.items()})


def is_one_reel(prepared: PreparedScene) -> bool:
    """Whether a frame is one pass, which only the view's uniforms change. `Motion` needs that."""
    return len(prepared.passes) == 1 and device.can_be_played(prepared.passes[0], VIEW_UNIFORMS)


def _runs(values: np.ndarray) -> Iterator[slice]:
    """The stretches of equal values."""
    borders = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return (slice(*ends) for ends in pairwise(borders))

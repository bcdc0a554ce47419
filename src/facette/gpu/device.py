"""Running passes on OpenGL, as `facette.raster.device` does on the CPU."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from facette.gl.stages.pixels import FORMATS
from facette.gpu.context import Context, on_gl_thread
from facette.gpu.replay import Replayer
from facette.raster.passes import Pass
from facette.raster.replay.recording import Recording, record
from facette.scene.color import Color


def run(
    passes: Sequence[Pass],
    uniforms: Mapping[str, Any],
    size: tuple[int, int],
    samples: int,
    background: Color | None,
    mirrored: bool,
) -> dict[str, np.ndarray]:
    """The last pass's targets."""
    own_depth = not context().has_clip_control
    recording = record(
        passes, uniforms, samples, background, mirrored, own_depth=own_depth, blend_format="rgba32f"
    )
    arrays = on_gl_thread(_replayed, recording, size)
    for name, target in passes[-1].targets.items():
        channels = FORMATS[target.output.format].channels
        arrays[name] = arrays[name][::-1, :, 0 if channels == 1 else slice(channels)].copy()
    return arrays


def context() -> Context:
    """To ask what it is and has. It raises where there is no OpenGL."""
    return on_gl_thread(_replayer).context


@cache
def _replayer() -> Replayer:
    return Replayer(Context())


def _replayed(recording: Recording, size: tuple[int, int]) -> dict[str, np.ndarray]:
    replayer = _replayer()
    replayer.objects.start_frame(size)
    replayer.run([*recording.steps, *recording.data_steps])
    return {name: replayer.read(surface) for name, surface in recording.outputs.items()}

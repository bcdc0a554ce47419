"""Running passes on `facette.gl`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from facette import gl
from facette.raster.outputs import OUTPUTS
from facette.raster.passes import Pass
from facette.scene.color import Color


def run(
    work: Pass,
    uniforms: Mapping[str, Any],
    size: tuple[int, int],
    samples: int,
    background: Color | None,
    mirrored: bool,
) -> dict[str, np.ndarray]:
    """The outputs of a pass. `uniforms` go to every draw; a `mirrored` view swaps the sides."""
    clear = {name: OUTPUTS[name].background for name in work.outputs}
    if "color" not in clear:
        samples = 1  # the data are those of the pixel centre in any case
    elif background is not None:
        clear["color"] = (
            *(channel * background.alpha for channel in background[:3]),
            background[3],
        )

    target = gl.Framebuffer(size, samples=samples, outputs=_attachments(work.outputs))
    target.clear(color=clear, depth=0.0)
    for program, attributes, indices, mode, own, instances, state in work.draws:
        state = _seen_in_mirror(state) if mirrored else state
        target.draw(program, attributes, indices, mode, {**uniforms, **own}, instances, state)
    return {name: target[name] for name in work.outputs}


@cache
def _attachments(outputs: tuple[str, ...]) -> dict[str, gl.Output]:
    return {
        name: gl.Output(
            OUTPUTS[name].format, centre=name != "color", straight_alpha=name == "color"
        )
        for name in outputs
    }


@cache
def _seen_in_mirror(state: gl.State) -> gl.State:
    return replace(state, front_face="cw" if state.front_face == "ccw" else "ccw")

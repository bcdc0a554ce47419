"""Running passes on `facette.gl`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from facette import gl
from facette.raster.passes import Pass, Rendered, inside_out
from facette.scene.color import Color


def run(
    passes: Sequence[Pass],
    uniforms: Mapping[str, Any],
    size: tuple[int, int],
    samples: int,
    background: Color | None,
    mirrored: bool,
) -> dict[str, np.ndarray]:
    """The last pass's targets. `uniforms` go to every draw; a `mirrored` view swaps the sides."""
    backdrop, done = premultiplied(background), _Results()
    for work in passes:
        outputs = {name: each.output for name, each in work.targets.items()}
        target = gl.Framebuffer(work.size_in(size), samples if work.multisampled else 1, outputs)
        clears = {n: backdrop if t.clear is None else t.clear for n, t in work.targets.items()}
        target.clear(color=clears, depth=0.0)

        shared = {**uniforms, **done.resolved(work.uniforms)}
        for program, attributes, indices, mode, own, instances, state in work.draws:
            own = done.resolved(own) if done.framebuffers else own
            state = inside_out(state) if mirrored and work.follows_camera else state
            target.draw(program, attributes, indices, mode, {**shared, **own}, instances, state)
        done.framebuffers[work.name] = target
    return {name: target[name] for name in passes[-1].targets}


def premultiplied(background: Color | None) -> tuple[float, ...]:
    red, green, blue, alpha = background or (0.0, 0.0, 0.0, 0.0)
    return red * alpha, green * alpha, blue * alpha, alpha


class _Results:
    """The passes so far. Draws are queued, so one whose picture nothing reads is never rendered."""

    def __init__(self) -> None:
        self.framebuffers: dict[str, gl.Framebuffer] = {}
        self._textures: dict[Rendered, gl.Texture] = {}

    def resolved(self, uniforms: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: self._texture(value) if type(value) is Rendered else value
            for name, value in uniforms.items()
        }

    def _texture(self, wanted: Rendered) -> gl.Texture:
        if wanted not in self._textures:
            self._textures[wanted] = self.framebuffers[wanted.source].texture(
                wanted.target, filter=wanted.filter, wrap="clamp", compare=wanted.compare
            )
        return self._textures[wanted]

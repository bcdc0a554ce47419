"""Running passes on `facette.gl`."""

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import compress
from operator import is_not
from typing import Any, NamedTuple, TypeVar

import numpy as np

from facette import gl
from facette.raster.passes import Draw, Draws, Pass, Rendered, inside_out
from facette.scene.color import Color

Drawable = TypeVar("Drawable", gl.Framebuffer, gl.Reel)

# From about this many draws on, patching a reel costs less than making them again.
_MANY_DRAWS = 12


class Exposure(NamedTuple):
    """How a frame is taken."""

    size: tuple[int, int]
    samples: int
    background: Color | None
    mirrored: bool


def run(
    passes: Sequence[Pass],
    uniforms: Mapping[str, Any],
    size: tuple[int, int],
    samples: int,
    background: Color | None,
    mirrored: bool,
) -> dict[str, np.ndarray]:
    """The last pass's targets. `uniforms` go to every draw; a `mirrored` view swaps the sides."""
    frame, done = Exposure(size, samples, background, mirrored), _Results()
    for work in passes:
        shared = {**uniforms, **done.resolved(work.uniforms)}
        if isinstance(work.draws, Draws) and len(work.draws) >= _MANY_DRAWS:
            target = _played(work, work.draws, frame, shared, done)
        else:
            target = draw_pass(
                gl.Framebuffer, work, frame, shared, done.resolved if done.framebuffers else None
            )
        done.framebuffers[work.name] = target
    return {name: target[name] for name in passes[-1].targets}


def draw_pass(
    kind: type[Drawable],
    work: Pass,
    frame: Exposure,
    shared: Mapping[str, Any],
    resolve: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None,
) -> Drawable:
    """A framebuffer or a reel that holds the draws of a pass."""
    size, samples, background, mirrored = frame
    outputs = {name: each.output for name, each in work.targets.items()}
    target = kind(work.size_in(size), samples if work.multisampled else 1, outputs)
    backdrop = premultiplied(background)
    target.clear(
        {n: backdrop if t.clear is None else t.clear for n, t in work.targets.items()}, 0.0
    )
    for program, attributes, indices, mode, own, instances, state in work.draws:
        uniforms = {**shared, **(resolve(own) if resolve else own)}
        state = inside_out(state) if mirrored and work.follows_camera else state
        target.draw(program, attributes, indices, mode, uniforms, instances, state)
    return target


def can_be_played(work: Pass, uniforms: Container[str]) -> bool:
    """Whether new values for these uniforms are all that its draws need from frame to frame."""
    return not any(
        name in uniforms or type(value) is Rendered
        for draw in work.draws
        for name, value in draw.uniforms.items()
    )


def _played(
    work: Pass, draws: Draws, frame: Exposure, shared: Mapping[str, Any], done: "_Results"
) -> gl.Framebuffer:
    """A pass from the reel that is kept with its draws."""
    kinds = [(name, getattr(value, "variant", None)) for name, value in shared.items()]
    key, kept = (frame, tuple(work.targets), kinds), draws.kept
    if kept is None or kept.key != key or len(kept.draws) != len(draws):
        kept = _Kept(key, tuple(draws), _recorded(work, frame, shared))
    elif changed := [*compress(range(len(draws)), map(is_not, draws, kept.draws))]:
        if kept.reel is None:
            reel = _recorded(work, frame, shared)
        else:
            news = _recorded(work._replace(draws=[draws[n] for n in changed]), frame, shared)
            reel = news and kept.reel.spliced(changed, news)
        kept = _Kept(key, tuple(draws), reel)
    draws.kept = kept
    if kept.reel is None:
        return draw_pass(gl.Framebuffer, work, frame, shared, done.resolved)
    return kept.reel.play(shared)


def _recorded(work: Pass, frame: Exposure, shared: Mapping[str, Any]) -> gl.Reel | None:
    return draw_pass(gl.Reel, work, frame, shared) if can_be_played(work, shared) else None


class _Kept(NamedTuple):
    key: tuple[Any, ...]
    draws: tuple[Draw, ...]
    reel: gl.Reel | None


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

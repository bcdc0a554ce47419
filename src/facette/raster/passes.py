"""The work of a frame as plain data, which any device can carry out.

A prepared scene is a list of passes, of which the last is the frame. All that changes while a user
looks around reaches them through the uniforms of `view.look`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import MappingProxyType
from typing import Any, NamedTuple

from facette import gl


class Draw(NamedTuple):
    """The arguments of `gl.Framebuffer.draw`, less the uniforms of its pass and of the view."""

    program: gl.Program
    attributes: Mapping[str, gl.Buffer]
    indices: gl.Buffer | None
    mode: str
    uniforms: Mapping[str, Any]
    instances: int
    state: gl.State


class Draws(list[Draw]):
    """Draws that will not change, so that a device may keep with them what it makes of them."""

    kept: Any = None
    """It may have been made of the same pass before an edit, which shares the unchanged draws."""


class Target(NamedTuple):
    """One picture that a pass draws."""

    output: gl.Output
    clear: Any
    """What it starts as. None is the frame's background colour, premultiplied."""


class Rendered(NamedTuple):
    """As a top-level uniform of a pass or a draw, it stands for what an earlier pass drew.

    That is a texture with its bottom row at t = 0, clamped, and with no mipmaps.
    """

    source: str
    """The name of the pass."""
    target: str
    """The name of one of its targets, or "depth" for its depth buffer if there is none such."""
    filter: str = "nearest"
    compare: str | None = None


class Pass(NamedTuple):
    """Draws into targets of its own. Depth is reversed: it starts at 0, and nearer is greater."""

    name: str
    targets: Mapping[str, Target]
    draws: Sequence[Draw]
    uniforms: Mapping[str, Any] = MappingProxyType({})
    """For all of its draws."""
    size: tuple[int, int] | float = 1.0
    """Pixels, or for a pass that looks through the camera, a factor of the frame's size."""
    multisampled: bool = False
    """Whether it has the frame's number of samples, and not just one."""

    @property
    def follows_camera(self) -> bool:
        return not isinstance(self.size, tuple)

    def size_in(self, frame: tuple[int, int]) -> tuple[int, int]:
        return scaled_size(self.size, frame)


def succeeding(before: Sequence[Pass], passes: list[Pass]) -> list[Pass]:
    """The passes of a scene after an edit, with what devices have kept for those before it."""
    kept = {work.name: getattr(work.draws, "kept", None) for work in before}
    for work in passes:
        if isinstance(work.draws, Draws):
            work.draws.kept = kept.get(work.name)
    return passes


def scaled_size(size: tuple[int, int] | float, frame: tuple[int, int]) -> tuple[int, int]:
    if isinstance(size, tuple):
        return size
    return math.ceil(frame[0] * size), math.ceil(frame[1] * size)


@cache
def inside_out(state: gl.State) -> gl.State:
    """The state for a draw that is seen in a mirror, which reverses the winding of every face."""
    return replace(state, front_face="cw" if state.front_face == "ccw" else "ccw")

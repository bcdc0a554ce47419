"""The work of a frame as plain data, which any device can carry out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from facette import gl


class Draw(NamedTuple):
    """The arguments of `gl.Framebuffer.draw`, less the uniforms that the camera decides."""

    program: gl.Program
    attributes: Mapping[str, gl.Buffer]
    indices: gl.Buffer | None
    mode: str
    uniforms: Mapping[str, Any]
    instances: int
    state: gl.State


class Pass(NamedTuple):
    """Draws into one target. Depth is reversed: it starts at 0, and nearer is greater."""

    outputs: tuple[str, ...]
    draws: Sequence[Draw]

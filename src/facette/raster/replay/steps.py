"""The steps of a frame. They are so near to GL's own calls that a host needs no judgement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from facette.raster.replay.enumerants import Format

Path = tuple[str | int, ...]
Parameters = tuple[tuple[int, float], ...]
"""The arguments of calls to `samplerParameterf`."""
Calls = tuple[tuple[Any, ...], ...]
"""Each is the name of a WebGL function, and then its arguments."""


class Place(NamedTuple):
    """A uniform of a program, and where its 32-bit words lie among those of a draw."""

    name: str
    setter: str
    """WebGL's function, such as "uniformMatrix4fv". Matrices are stored row after row."""
    length: int
    start: int
    words: int
    path: Path


@dataclass(frozen=True, eq=False)
class Program:
    """GLSL ES 3.00. Besides its `uniforms` it may have two that the host sets.

    `vec2 host_shift` is the offset of `Jittered`. `vec4 host_clip` holds that in clip space, and
    then the factors of z and w that turn a depth from 0 to 1 into the host's clip z: (1, 0) with
    clip control or a depth of the shader's own, and otherwise (2, -1).
    """

    vertex: str
    fragment: str
    uniforms: tuple[Place, ...]
    samplers: tuple[str, ...]
    """In the order of their texture units."""
    writes: tuple[bool, ...]
    """For each attachment, whether the fragment shader has an output for it."""


@dataclass(frozen=True, eq=False)
class Image:
    """A texture to upload. Each level has shape (depth, height, width, channels)."""

    target: int
    format: Format
    levels: Sequence[np.ndarray]
    can_generate: bool
    """Whether `generateMipmap` can stand in for the levels after the first."""


class Surface(NamedTuple):
    """A picture that steps draw into: a texture, or with several samples a renderbuffer."""

    name: str
    format: Format
    size: tuple[int, int] | float = 1.0
    """Pixels, or a factor of the frame's size, which changes with a page's window."""
    samples: int = 1


class Target(NamedTuple):
    """A framebuffer."""

    colors: tuple[Surface, ...] = ()
    depth: Surface | None = None


class Attribute(NamedTuple):
    name: str
    rows: np.ndarray
    """float32, int32 or uint32, of shape (n,), (n, components) or (n, columns, components)."""
    divisor: int = 0
    order: np.ndarray | None = None
    """If given, vertex i reads `rows[order[i]]`. The host spreads them out, so pages stay small."""


class Geometry(NamedTuple):
    mode: int
    attributes: tuple[Attribute, ...]
    indices: np.ndarray | None
    vertices: int
    instances: int


class Begin(NamedTuple):
    """Later draws go to this target. What has a value here is cleared to it first."""

    target: Target
    colors: tuple[tuple[float, ...], ...] = ()
    depth: float | None = None


class Draw(NamedTuple):
    program: Program
    geometry: Geometry
    uniforms: bytes
    textures: tuple[tuple[Image | Surface, Parameters], ...]
    state: Calls


class Copy(NamedTuple):
    """`blitFramebuffer`, which averages the samples if there are several."""

    source: Surface
    destination: Surface


class Jittered(NamedTuple):
    """Steps to repeat for each offset, in pixels, with all geometry moved by that much."""

    offsets: tuple[tuple[float, float], ...]
    steps: Sequence["Step"]
    sums: Sequence["Step"]
    """These follow each time, and add its share to the average."""
    multisampled: Sequence["Step"] = ()
    """If there are any, one run of these gives nearly the average, by the host's own samples."""


class Peeled(NamedTuple):
    """`select` and then `merge`, again and again until no fragment of `select` passes."""

    select: Sequence["Step"]
    merge: Sequence["Step"]


Step = Begin | Draw | Copy | Jittered | Peeled


def flattened(steps: Sequence[Step]) -> Iterator[Begin | Draw | Copy]:
    """Each step once, without the loops around it."""
    for step in steps:
        if isinstance(step, Jittered):
            yield from flattened([*step.steps, *step.sums])
        elif isinstance(step, Peeled):
            yield from flattened([*step.select, *step.merge])
        else:
            yield step

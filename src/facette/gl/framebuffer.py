"""The target of draws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.gl.batch import QueuedDraw
from facette.gl.buffer import Array, Buffer
from facette.gl.contents import DEPTH, STENCIL, Contents
from facette.gl.inspection import Report, inspected
from facette.gl.pipeline import BoundPipeline
from facette.gl.program import Program
from facette.gl.stages.layout import MAX_SIZE, SAMPLE_OFFSETS
from facette.gl.stages.pixels import FORMATS
from facette.gl.state import State, numbers, one_of
from facette.gl.surfaces import Output, SurfaceLayout, clear_words, named_outputs, surfaces_for
from facette.gl.textures import Texture
from facette.gl.vertex_array import vertex_array

_DEFAULT_STATE = State()
_USUAL_KINDS = (Program, dict, dict, State)
_MAX_PIPELINES = 256  # remembered for one link


class Framebuffer:
    """Pictures to draw into, with a float32 depth and an 8-bit stencil. It starts out cleared.

    `outputs` is a format or `Output`, a list of them, or a dict of them by name. Draws are queued,
    and rendered together when a picture is read. One thread at a time may use a framebuffer.
    """

    def __init__(
        self,
        size: tuple[int, int],
        samples: int = 1,
        outputs: str | Output | Sequence[str | Output] | Mapping[str, str | Output] = "rgba8",
    ) -> None:
        self.size: tuple[int, int] = numbers("size (width, height)", size, 2, 1, MAX_SIZE, int)
        self.samples: int = one_of("samples", samples, SAMPLE_OFFSETS)
        named = named_outputs(outputs)
        self.outputs = dict(named)
        self._surfaces = surfaces_for(named, samples)
        self._key = repr((self.size, samples, named))
        self._contents = Contents(self.size, self._surfaces)
        self.clear()

    def clear(
        self,
        color: ArrayLike | Mapping[str, ArrayLike] | None = (0, 0, 0, 0),
        depth: float | None = 1.0,
        stencil: int | None = 0,
    ) -> None:
        """Fill the framebuffer. None leaves a part as it is, as does a dict that lacks its name."""
        if type(color) is not tuple and isinstance(color, Mapping):
            colors = tuple([(self._name(name), _channels(each)) for name, each in color.items()])
        else:
            colors = () if color is None else tuple([(n, _channels(color)) for n in self.outputs])
        if not isinstance(depth, float | None) or not isinstance(stencil, int | None):
            depth = depth if depth is None else numbers("depth", [depth], 1, 0, 1)[0]
            stencil = (
                stencil if stencil is None else numbers("stencil", [stencil], 1, 0, 255, int)[0]
            )
        self._contents.clear(_clears(self._surfaces, colors, depth, stencil))

    def draw(
        self,
        program: Program,
        attributes: Mapping[str, ArrayLike | Buffer] | None = None,
        indices: ArrayLike | Buffer | None = None,
        mode: str = "triangles",
        uniforms: Mapping[str, Any] | None = None,
        instances: int = 1,
        state: State | None = None,
        *,
        count: int | None = None,
        inspect: bool | tuple[int, int] = False,
    ) -> Report | None:
        """Draw primitives. `count` takes only so many vertices or indices, from the first.

        With `inspect`, the draw returns a `Report`; given as `(column, row)` of the picture, that
        lists the pixel's fragments too.
        """
        attributes, uniforms, state = attributes or {}, uniforms or {}, state or _DEFAULT_STATE
        if (type(program), type(attributes), type(uniforms), type(state)) != _USUAL_KINDS:
            _check_kinds(program, attributes, uniforms, state)
        vertices, buffers = vertex_array(attributes, indices, mode, count)
        if type(instances) is not int or instances != 1 or vertices.instance_rows:
            (instances,) = numbers("instances", [instances], 1, 0, 2**31 - 1, int)
            vertices.check_instances(instances)
        if program.reads_depth_range:
            near, far = map(float, state.depth_range)
            uniforms = {**uniforms, "gl_DepthRange": {"near": near, "far": far, "diff": far - near}}
        link, data, textures = program.bind(vertices.streams, uniforms)

        key: Any = (state.key, self._key, vertices.corners, inspect is not False)
        if textures:
            key += tuple([each.variant for each in textures])
        if (pipeline := link.pipelines.get(key)) is None:
            if len(link.pipelines) >= _MAX_PIPELINES:
                link.pipelines.clear()
            pipeline = link.pipelines[key] = BoundPipeline(
                link, textures, state, vertices.corners, self._surfaces, self.size, key[3]
            )

        draw = QueuedDraw(
            pipeline, vertices.primitives, vertices.addresses + data, (*buffers, *textures)
        )
        if inspect is not False:
            return inspected(draw, instances, self._contents, self._window_pixel(inspect))
        self._contents.add(draw, instances)
        return None

    def _window_pixel(self, pixel: Any) -> tuple[int, int]:
        if pixel is True:
            return -1, -1
        column, row = numbers("inspect (column, row)", pixel, 2, 0, MAX_SIZE, int)
        if column >= self.size[0] or row >= self.size[1]:
            raise Error(f"pixel {pixel} is outside the framebuffer of size {self.size}")
        return column, self.size[1] - 1 - row

    def _name(self, output: str | int) -> str:
        names = list(self.outputs)
        if isinstance(output, int) and 0 <= output < len(names):
            return names[output]
        return one_of("the output", output, names)

    def __getitem__(self, output: str | int) -> Array:
        """An output by name or number, with row 0 on top. Later draws do not change the array."""
        return self._contents.picture(output if output in self.outputs else self._name(output))

    @property
    def color(self) -> Array:
        """The output named "color", or else the first."""
        return self["color" if "color" in self.outputs else 0]

    @property
    def depth(self) -> Array:
        return self._contents.picture(DEPTH)

    @property
    def stencil(self) -> Array:
        return self._contents.picture(STENCIL)

    def texture(self, output: str | int = 0, **options: Any) -> Texture:
        """An output, or "depth", as a `Texture` with these options, its bottom row at t = 0."""
        options.setdefault("grey", False)  # one channel reads as red, as in GL
        if output == "depth" and output not in self.outputs:
            return Texture(self.depth[::-1], **options)
        is_srgb = FORMATS[self.outputs[self._name(output)].format].kind == "srgb"
        options.setdefault("srgb", is_srgb)
        return Texture(self[output][::-1], **options)


def _channels(color: Any) -> tuple[float, ...]:
    try:
        channels = tuple(map(float, color)) if np.iterable(color) else (float(color),)
        if 1 <= len(channels) <= 4 and not isinstance(color, str):
            return channels
    except (TypeError, ValueError):
        pass
    raise Error(f"a clear colour must be 1 to 4 numbers, not {color!r}")


@lru_cache(maxsize=64)
def _clears(
    surfaces: tuple[SurfaceLayout, ...], colors: Any, depth: float | None, stencil: int | None
) -> list[Mapping[int, int]]:
    shared = {}
    if depth is not None:
        shared[DEPTH] = clear_words(numbers("depth", [depth], 1, 0, 1), FORMATS["r32f"])[0]
    if stencil is not None:
        shared[STENCIL] = numbers("stencil", [stencil], 1, 0, 255, int)[0]
    return [
        shared
        | {
            each.group + index: word
            for each in surface.attachments
            if each.name in dict(colors)
            for index, word in enumerate(clear_words(dict(colors)[each.name], each.format))
        }
        for surface in surfaces
    ]


def _check_kinds(program: Any, attributes: Any, uniforms: Any, state: Any) -> None:
    for name, thing, kinds, what in (
        ("program", program, Program, "a gl.Program"),
        ("attributes", attributes, Mapping, "a dict of arrays by name"),
        ("uniforms", uniforms, Mapping, "a dict by name"),
        ("state", state, State, "a gl.State"),
    ):
        if not isinstance(thing, kinds):
            raise Error(f"{name} must be {what}, not {type(thing).__name__}")

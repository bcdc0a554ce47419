"""The target of draws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.gl import assembly, batch
from facette.gl.assembly import CORNERS, Primitives
from facette.gl.buffer import Array, Buffer
from facette.gl.contents import DEPTH, STENCIL, Contents
from facette.gl.inspection import Log, Report
from facette.gl.pipeline import BoundPipeline
from facette.gl.program import Link, Program
from facette.gl.stages.layout import MAX_SIZE, SAMPLE_OFFSETS
from facette.gl.stages.pixels import FORMATS
from facette.gl.state import State, numbers, one_of
from facette.gl.surfaces import Output, SurfaceLayout, clear_words, named_outputs, surfaces_for
from facette.gl.textures import Texture

_DEFAULT_STATE = State()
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
        if isinstance(color, Mapping):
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
        state, uniforms = state or _DEFAULT_STATE, uniforms or {}
        _check_kinds(program, attributes, uniforms, state)
        corners = CORNERS.get(mode) if isinstance(mode, str) else None
        corners = corners or one_of("mode", mode, CORNERS)
        if type(instances) is not int or instances < 0:
            (instances,) = numbers("instances", [instances], 1, 0, 2**31 - 1, int)
        if count is not None:
            (count,) = numbers("count", [count], 1, 0, 2**31 - 1, int)

        buffers = {
            name: each if type(each) is Buffer else Buffer(each, name=f"the attribute '{name}'")  # type: ignore[arg-type]
            for name, each in (attributes or {}).items()
        }
        link, data, textures = program.bind(buffers, uniforms)
        primitives = _assemble(link, buffers, indices, mode, count, instances)

        is_inspected = inspect is not False
        key = (state.key, self._key, corners, is_inspected, *[each.variant for each in textures])
        if (pipeline := link.pipelines.get(key)) is None:
            if len(link.pipelines) >= _MAX_PIPELINES:
                link.pipelines.clear()
            pipeline = link.pipelines[key] = BoundPipeline(
                link, textures, state, corners, self._surfaces, self.size, is_inspected
            )

        report = (
            Report(primitives.vertices * instances, primitives.length * instances)
            if is_inspected
            else None
        )
        if primitives.length == 0:
            return report
        # Many instances go in parts, so that memory does not grow with their number.
        load = primitives.vertices * (4 + pipeline.stages.row_words) + primitives.length
        step = max(batch.BATCH_WORDS // load, 1)
        for first in range(0, instances, step):
            part = min(step, instances - first)
            if report:
                self._contents.settle()
            queue = self._contents.queue_for(load * part)
            queue.add(pipeline, primitives, data, first, part, (buffers, textures))
            if report:
                capacity = 0 if inspect is True else primitives.length * part * self.samples
                log = Log(pipeline.stages.plans[0], self._window_pixel(inspect), capacity)
                self._contents.settle(log.memory)
                log.add_to(report, primitives.length, first)
        return report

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
        if output == "depth" and output not in self.outputs:
            return Texture(self.depth[::-1], **options)
        is_srgb = FORMATS[self.outputs[self._name(output)].format].kind == "srgb"
        return Texture(self[output][::-1], **{"srgb": is_srgb} | options)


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
        ("attributes", attributes, (dict, type(None), Mapping), "a dict of arrays by name"),
        ("uniforms", uniforms, (dict, Mapping), "a dict by name"),
        ("state", state, State, "a gl.State"),
    ):
        if not isinstance(thing, kinds):
            raise Error(f"{name} must be {what}, not {type(thing).__name__}")


def _assemble(
    link: Link,
    buffers: dict[str, Buffer],
    indices: Any,
    mode: str,
    count: int | None,
    instances: int,
) -> Primitives:
    """The primitives of a draw, checked against the lengths of its attributes."""
    if indices is not None:
        buffer = indices if type(indices) is Buffer else Buffer(indices, name="indices")
        primitives = assembly.indexed(buffer, mode, count)
    else:
        lengths = {name: len(each) for name, each in buffers.items() if not each.divisor}
        if count is None and len(set(lengths.values())) != 1:
            raise Error(
                f"the attributes differ in length: {lengths}"
                if lengths
                else "a draw with no per-vertex attribute needs count= or indices"
            )
        primitives = assembly.in_order(min(lengths.values()) if count is None else count, mode)

    highest = primitives.first_vertex + primitives.vertices - 1
    for name, buffer in buffers.items():
        if buffer.divisor:
            if len(buffer) * buffer.divisor < instances:
                raise Error(
                    f"the attribute '{name}' has {len(buffer)} rows, too few for {instances} instances"
                )
        elif highest >= len(buffer) and (name in link.attributes or not link.attributes):
            what = "index" if indices is not None else "vertex"
            raise Error(
                f"{what} {highest} is out of range: the attribute '{name}' has {len(buffer)} rows"
            )
    if max(primitives.length, primitives.vertices) >= batch.MAX_PRIMITIVES // 4:
        raise Error(f"a draw can have at most {batch.MAX_PRIMITIVES // 4:,} vertices or primitives")
    return primitives

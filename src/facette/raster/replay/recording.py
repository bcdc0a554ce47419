"""Passes to steps.

A pass is drawn once for its colours and once more, with one sample, for its centre outputs.
Colours use the host's multisampling where that gives the CPU's picture. Sorted transparency and
clip distances need a decision for each sample, which WebGL's shaders cannot make, so such a pass is
drawn at each of the sample positions in turn and averaged. So is one into floats, which not every
host can multisample.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from facette import gl
from facette.errors import Error
from facette.gl.stages.layout import SAMPLE_OFFSETS, SUBPIXELS
from facette.gl.stages.pixels import FORMATS
from facette.raster.device import premultiplied
from facette.raster.passes import Pass, Rendered, inside_out
from facette.raster.replay import enumerants as GL
from facette.raster.replay import quads
from facette.raster.replay.draws import Bound, reading, stand_in
from facette.raster.replay.steps import (
    Begin,
    Copy,
    Draw,
    Image,
    Jittered,
    Peeled,
    Step,
    Surface,
    Target,
    flattened,
)
from facette.scene.color import Color

_LEAVES_AS_IT_IS = ("zero", "one")  # how the faces of a wireframe are blended
_NO_LAYER = (2**32 - 1,) * 4


class Recording(NamedTuple):
    steps: list[Step]
    data_steps: list[Step]
    """These follow, for the centre outputs of the last pass."""
    outputs: dict[str, Surface]


def record(
    work: Sequence[Pass],
    uniforms: Mapping[str, Any],
    samples: int = 1,
    background: Color | None = None,
    mirrored: bool = False,
    always_jitter: bool = False,
    own_depth: bool = False,
    blend_format: str = "rgba16f",
) -> Recording:
    """The counterpart of `device.run`.

    `always_jitter` is for hosts whose samples may lie elsewhere in the pixel than the CPU's.
    `own_depth` is for those without clip control. Shaders then write depths, one for each pixel.
    `blend_format` is that in which sorted layers add up. In 8 bits, faint ones would be lost.
    """
    drawn: dict[str, dict[str, Surface]] = {}
    plans = []
    for each in work:
        shared = {**uniforms, **_with_stand_ins(each.uniforms, drawn)}
        flipped = mirrored and each.follows_camera
        draws = [
            Bound(
                draw,
                {**shared, **_with_stand_ins(draw.uniforms, drawn)},
                inside_out(draw.state) if flipped else draw.state,
                own_depth,
            )
            for draw in each.draws
        ]
        count = samples if each.multisampled else 1
        plan = _Plan(
            each, draws, count, premultiplied(background), always_jitter or own_depth, blend_format
        )
        plans.append(plan)
        drawn[each.name] = plan.results
    *earlier, frame = plans
    steps = _after_their_sources(list(frame.color_steps()), earlier)
    data_steps = _after_their_sources(list(frame.data_steps()), earlier)
    return Recording(steps, data_steps, {name: frame.results[name] for name in work[-1].targets})


def _after_their_sources(steps: list[Step], earlier: list["_Plan"]) -> list[Step]:
    """With the passes that they read ahead of them. Those are taken out of `earlier`."""
    read = set(_read_by(steps))
    for plan in earlier[::-1]:
        if not read.isdisjoint(plan.results.values()):
            earlier.remove(plan)
            own = [*plan.color_steps(), *plan.data_steps()]
            read.update(_read_by(own))
            steps = own + steps
    return steps


def _read_by(steps: Sequence[Step]) -> Iterator[Image | Surface]:
    for step in flattened(steps):
        if isinstance(step, Draw):
            yield from (source for source, _ in step.textures)


def _with_stand_ins(
    uniforms: Mapping[str, Any], drawn: dict[str, dict[str, Surface]]
) -> dict[str, Any]:
    def resolved(source: str, target: str, *sampling: Any) -> gl.Texture:
        if target not in drawn[source]:
            raise Error(f"only the CPU can read the {target} of the multisampled pass {source!r}")
        return stand_in(drawn[source][target], *sampling)

    return {
        name: resolved(*value) if type(value) is Rendered else value
        for name, value in uniforms.items()
    }


class _Plan:
    """The surfaces and steps of one pass. Surfaces without its name in theirs are scratch space."""

    def __init__(
        self,
        work: Pass,
        draws: list[Bound],
        samples: int,
        background: tuple[float, ...],
        always_jitter: bool,
        blend_format: str,
    ) -> None:
        self._work, self._draws, self._background = work, draws, background
        self._always_jitter, self._blend_format = always_jitter, blend_format
        outputs = {name: target.output for name, target in work.targets.items()}
        self._data = [n for n, o in outputs.items() if o.centre or FORMATS[o.format].is_integer]
        self._colors = [name for name in outputs if name not in self._data]
        self._samples = samples if self._colors else 1
        self.results = {
            name: self._surface(f"{work.name} {name}", _renderable(output.format))
            for name, output in outputs.items()
        }
        self._depth = self._surface("depth", "depth")
        if self._samples == 1:
            self._depth = self._surface(f"{work.name} depth buffer", "depth")
            self.results.setdefault("depth", self._depth)

    def data_steps(self) -> Iterator[Step]:
        if self._data:
            target = Target(tuple(self.results[name] for name in self._data), self._depth)
            yield Begin(target, self._clears(self._data), 0.0)
            outputs = self._kinds(self._data)
            yield from (draw.step(outputs, _unblended(draw.state)) for draw in self._draws)

    def color_steps(self) -> Iterator[Step]:
        if self._data and not self._colors:
            return
        results = [self.results[name] for name in self._colors]
        is_straight = [self._work.targets[name].output.straight_alpha for name in self._colors]
        scratch = [each._replace(name=f"samples {index}") for index, each in enumerate(results)]
        sums = [
            scratch[index] if is_straight[index] else each for index, each in enumerate(results)
        ]
        can_multisample = all(each.format.dtype == "uint8" for each in results) and not any(
            draw.state.sort or draw.is_clipped for draw in self._draws
        )
        if self._samples == 1:
            yield from self._drawing(Target(tuple(sums), self._depth), jittered=False)
        elif can_multisample and not self._always_jitter:
            steps = self._drawing(Target(tuple(scratch), self._depth), jittered=False)
            yield from self._multisampled(list(steps), sums)
        else:
            sums = [_for_sums(each) for each in scratch]
            yield from self._averaging(scratch, sums, can_multisample)
        for source, result, straight in zip(sums, results, is_straight, strict=True):
            if source != result:
                yield Begin(Target((result,)))
                yield quads.straightened(source) if straight else quads.copied(source)

    def _multisampled(self, steps: list[Step], averages: list[Surface]) -> list[Step]:
        """The steps of `_drawing`, into surfaces with samples."""
        begin, *draws = steps
        assert isinstance(begin, Begin)
        *colors, depth = (
            s._replace(samples=self._samples) for s in (*begin.target.colors, self._depth)
        )
        return [
            begin._replace(target=Target(tuple(colors), depth)),
            *draws,
            *map(Copy, colors, averages),
        ]

    def _averaging(
        self, colors: list[Surface], sums: list[Surface], can_multisample: bool
    ) -> Iterator[Step]:
        steps = list(self._drawing(Target(tuple(colors), self._depth), jittered=True))
        adding: list[Step] = []
        for color, total in zip(colors, sums, strict=True):
            yield Begin(Target((total,)), ((0.0,) * 4,))
            adding += [Begin(Target((total,))), quads.added(color, 1 / self._samples)]
        offsets = [(-x / SUBPIXELS, -y / SUBPIXELS) for x, y in SAMPLE_OFFSETS[self._samples]]
        quicker = self._multisampled(steps, colors) if can_multisample else []
        yield Jittered(tuple(offsets), steps, adding, quicker)

    def _drawing(self, target: Target, jittered: bool) -> Iterator[Step]:
        yield Begin(target, self._clears(self._colors), 0.0)
        outputs = self._kinds(self._colors)
        for is_sorted, run in groupby(self._draws, lambda draw: draw.state.sort):
            if not is_sorted:
                yield from (draw.step(outputs, draw.state, jittered) for draw in run)
            elif painting := [draw for draw in run if draw.state.blend != _LEAVES_AS_IT_IS]:
                yield from self._peeling(painting, target, jittered)

    def _peeling(self, draws: list[Bound], target: Target, jittered: bool) -> Iterator[Step]:
        """From the back, each layer is the farthest of what is in front of the last."""
        blends = {_blending(draw.state) for draw in draws}
        reversed_depth = all(draw.state.depth_test in ("greater", "gequal") for draw in draws)
        if len(target.colors) != 1 or len(blends) > 1 or not reversed_depth:
            raise Error("only the CPU can sort other than one colour, blended in one way")
        layer, outputs = self._surface("layer", "rgba16f"), self._kinds(self._colors)
        keys, peeled = self._surface("keys", "rgba32ui"), self._surface("peeled", "rgba32ui")
        layer_target = Target((layer, keys), self._surface("layer depth", "depth"))

        select: list[Step] = [Begin(layer_target, ((0.0,) * 4, _NO_LAYER), 1.0)]
        for number, draw in enumerate(draws, 1):
            step = draw.step(outputs, _farthest(draw.state), jittered, peeled=True)
            textures = (*step.textures, reading(peeled), reading(self._depth))
            uniforms = step.uniforms + struct.pack("I", number)
            select.append(step._replace(uniforms=uniforms, textures=textures))
        blended = self._surface("blended", self._blend_format)
        begin = Begin(Target((blended,)))
        merge: list[Step] = [Copy(keys, peeled), begin, quads.merged(layer, keys, blends.pop())]
        yield from (begin, quads.copied(target.colors[0]))
        yield Begin(Target((peeled,)), ((0,) * 4,))
        yield Peeled(select, merge)
        yield from (Begin(target), quads.copied(blended))

    def _surface(self, name: str, format: str) -> Surface:
        return Surface(name, GL.FORMATS[format], self._work.size)

    def _kinds(self, names: list[str]) -> tuple[tuple[str, str], ...]:
        formats = (FORMATS[self._work.targets[name].output.format] for name in names)
        return tuple(zip(names, (format.type.kind for format in formats), strict=True))

    def _clears(self, names: list[str]) -> tuple[tuple[float, ...], ...]:
        given = (self._work.targets[name].clear for name in names)
        return tuple(_four(self._background if clear is None else clear) for clear in given)


def _four(clear: Any) -> tuple[float, ...]:
    channels = tuple(clear) if isinstance(clear, tuple | list) else (clear,)
    return channels + (0, 0, 0, 1)[len(channels) :]


def _renderable(format: str) -> str:
    return format if format in GL.FORMATS else format.replace("rgb", "rgba")


def _for_sums(surface: Surface) -> Surface:
    """Quarters of 8-bit numbers need ten bits."""
    format = GL.FORMATS["rgba16f"] if surface.format.dtype == "uint8" else surface.format
    return surface._replace(name=f"sum of {surface.name}", format=format)


@cache
def _unblended(state: gl.State) -> gl.State:
    """Centre outputs get the nearest fragment, translucent or not."""
    return replace(state, blend=None, sort=False, depth_write=state.depth_write or state.sort)


@cache
def _farthest(state: gl.State) -> gl.State:
    return replace(_unblended(state), depth_test="less", color_mask=(True,) * 4)


@cache
def _blending(state: gl.State) -> gl.State:
    names = ("blend", "blend_equation", "blend_color", "color_mask")
    return gl.State(**{name: getattr(state, name) for name in names})

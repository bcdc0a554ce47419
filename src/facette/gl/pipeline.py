"""Chooses the kernels for a program, a state and a kind of framebuffer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from facette.errors import ShaderError
from facette.gl.program import Link
from facette.gl.stages import fragment
from facette.gl.stages.clipping import clip
from facette.gl.stages.depth_stencil import StencilSpec, Tests
from facette.gl.stages.fragment import FragmentSpec, first_rows
from facette.gl.stages.layout import MAX_ROWS, Batch, Draw, Order, Pipeline, Tile, Visit
from facette.gl.stages.merge import MergeSpec, Write, merge
from facette.gl.stages.raster import RasterSpec, rasterize
from facette.gl.stages.setup import SetupSpec, set_up
from facette.gl.stages.varyings import POINT_SIZE, VaryingsSpec, Wanted, interpolate
from facette.gl.stages.vertex import VertexSpec, shade_vertices
from facette.gl.state import State, Stencil
from facette.gl.surfaces import SurfaceLayout
from facette.gl.textures import Texture
from facette.jit import Kernel, PointerTo, address_of, int64, specialised
from facette.shader import int_
from facette.shader.stage import BUILT_IN_INPUTS, Input, Output, Shader

# Pixels beyond the viewport within which primitives are rasterized without clipping.
_GUARD_BAND = 4096

_SIGNATURES: dict[Callable[..., Any], tuple[Any, ...]] = {
    shade_vertices: (Batch, Draw, int_),
    set_up: (Batch, Draw, Tile, int_),
    clip: (Batch, Draw, Tile, int_),
    rasterize: (Tile, Visit),
    interpolate: (Tile, Visit),
    fragment.shade_fragments: (Tile, int64, PointerTo(int_), int_),
    merge: (Tile, Visit, int_, int_),
}


class BoundPipeline:
    """The `Pipeline` records of a draw, one for each surface, and the kernels that they name."""

    def __init__(
        self,
        link: Link,
        textures: Sequence[Texture],
        state: State,
        corners: int,
        surfaces: tuple[SurfaceLayout, ...],
        size: tuple[int, int],
        is_inspected: bool = False,
    ) -> None:
        key = (
            tuple(each.variant for each in textures),
            _code_shaping(state),
            corners,
            surfaces,
            is_inspected,
        )
        if (stages := link.kernels.get(key)) is None:
            stages = link.kernels[key] = Stages(
                link, textures, state, corners, surfaces, is_inspected
            )
        self.stages: Stages = stages

        self._records = np.zeros(len(surfaces), Pipeline.dtype)
        settings = _numbers(state, size, corners)
        for index, fields in enumerate(stages.fields):
            for name, value in (fields | settings).items():
                self._records[name][index] = value
        self.address = address_of(self._records)


def _code_shaping(state: State) -> tuple[Any, ...]:
    """The part of a state that is compiled in. The rest is numbers in a record."""
    is_scissored = state.viewport is not None or state.scissor is not None
    is_offset = any(state.polygon_offset)
    return _tests(state), state.blending, state.color_mask, state.sort, is_offset, is_scissored


def _faces(state: State) -> tuple[Stencil, Stencil]:
    return state.stencil or Stencil(), state.back_stencil or state.stencil or Stencil()


def _tests(state: State) -> Tests:
    stencil = None
    if state.stencil or state.back_stencil:
        front, back = (
            StencilSpec(s.test, s.fail, s.depth_fail, s.depth_pass) for s in _faces(state)
        )
        stencil = front, back
    if state.sort:
        return Tests("lequal" if state.depth_test in ("less", "lequal") else "gequal")
    return Tests(
        state.depth_test or "always", bool(state.depth_test and state.depth_write), stencil
    )


def _numbers(state: State, size: tuple[int, int], corners: int) -> dict[str, Any]:
    boxes = [(0, 0, *size), state.viewport or (0, 0, *size), state.scissor or (0, 0, *size)]
    low = [max(box[axis] for box in boxes) for axis in (0, 1)]
    high = [min(box[axis] + box[axis + 2] for box in boxes) - 1 for axis in (0, 1)]
    x, y, width, height = boxes[1]
    near, far = state.depth_range
    near_plane = 0 if state.clip_depth == "zero_to_one" else -1
    depth_scale = (far - near) / (1 - near_plane)
    culled = {None: 0, "front": 1, "back": 2, "both": 3}[state.cull]
    return {
        "near_plane": near_plane,
        "window_scale": (width / 2, height / 2, depth_scale),
        "window_offset": (x + width / 2, y + height / 2, near - near_plane * depth_scale),
        "guard_band": [1 + 2 * _GUARD_BAND / max(side, 1) for side in (width, height)],
        "scissor": (*low, *high),
        "front_is_clockwise": state.front_face == "cw",
        "culled_faces": culled if corners == 3 else 0,
        "line_width": state.line_width,
        "polygon_offset": state.polygon_offset,
        "blend_color": state.blend_color,
        "stencil_reference": [face.reference for face in _faces(state)],
        "stencil_read_mask": [face.read_mask for face in _faces(state)],
        "stencil_write_mask": [face.write_mask for face in _faces(state)],
    }


class Stages:
    """The compiled stages. Only the shaders' own kernels differ between most programs."""

    def __init__(
        self,
        link: Link,
        textures: Sequence[Texture],
        state: State,
        corners: int,
        surfaces: tuple[SurfaceLayout, ...],
        is_inspected: bool,
    ) -> None:
        self._kernels: list[Kernel] = []
        self._state, self._corners = state, corners
        self._interpolations = {
            output.name: output.interpolation
            for output in link.vertex.outputs
            if output.role == "varying" and output.interpolation != "smooth"
        }
        writes = [_writes(link.fragment, surface, state) for surface in surfaces]
        _check_something_lands(link.fragment, surfaces)

        # Only the first surface of an inspected draw reports, with all that its fragments know.
        self.plans: list[FragmentSpec] = []
        for index, each in enumerate(writes):
            reports = is_inspected and index == 0
            sources = {write.source for write in each} | {Output("depth")}
            shader = link.fragment.only(lambda o: reports or o in sources, watches=reports)  # noqa: B023
            also = _all_inputs(link.vertex) if reports else ()
            self.plans.append(fragment.plan(shader, link.bindings(shader, textures), also))

        vertex, row = self._vertex_stage(link)
        self._offsets = {
            POINT_SIZE if output.role == "point_size" else str(output.name): offset
            for output, offset in first_rows(row).items()
            if output.role in ("varying", "point_size")
        }
        self.row_words = sum(type.size for type in row.values())
        self.has_loops = any(s.nodes("loop") for s in [vertex, *(p.shader for p in self.plans)])
        self.sorts = state.sort
        self.uses_stencil = _tests(state).stencil is not None

        setup = SetupSpec(corners, tuple(surface.samples for surface in surfaces), is_inspected)
        spec = VertexSpec(vertex, link.bindings(vertex, textures), link.attributes, tuple(row))
        geometry = {
            "shade_vertices": self._address(shade_vertices, spec),
            "set_up": self._address(set_up, setup),
            "clip": self._address(clip, setup._replace(is_inspected=False), returns=int_)
            if corners > 1
            else 0,
            "row_words": self.row_words,
            "clip_distances": sum(output.role == "clip_distance" for output in row),
        }
        self.fields = [
            geometry | self._surface_stages(*each, is_inspected and index == 0)
            for index, each in enumerate(zip(surfaces, self.plans, writes, strict=True))
        ]

    def _vertex_stage(self, link: Link) -> tuple[Shader, dict[Output, Any]]:
        """The vertex shader without what no later stage reads, and the row that it writes."""
        inputs = [wanted.input for plan in self.plans for wanted in plan.inputs]
        read = {input.name for input in inputs if input.role == "varying"}
        is_point = self._corners == 1
        vertex = link.vertex.only(
            lambda o: o.name in read if o.role == "varying" else o.role != "point_size" or is_point
        )
        roles = ["position", "varying", "point_size", "clip_distance"]
        return vertex, dict(
            sorted(vertex.outputs.items(), key=lambda item: roles.index(item[0].role))
        )

    def _surface_stages(
        self, surface: SurfaceLayout, plan: FragmentSpec, writes: tuple[Write, ...], reports: bool
    ) -> dict[str, Any]:
        state, tests = self._state, _tests(self._state)
        is_sorted = state.sort and not surface.is_extra and not reports
        if state.sort and surface.is_extra:
            tests = tests._replace(writes_depth=True)
        writes_depth = Output("depth") in plan.outputs
        if state.sort and writes_depth:
            raise ShaderError("a shader that writes depth cannot be drawn with sort=True")

        # Tests can come first unless the shader decides what they see or whether they count.
        has_effects = tests.writes_depth or tests.stencil is not None
        is_late = reports or writes_depth or (fragment.DISCARDED in plan.outputs and has_effects)
        early, late = (Tests(), tests) if is_late else (tests, Tests())
        if is_late and not (reports or writes_depth or tests.stencil):
            if tests.depth in ("less", "lequal", "greater", "gequal"):
                early = Tests(tests.depth)  # what fails now would fail later too

        replaces = (
            len(writes) == len(surface.attachments) and fragment.DISCARDED not in plan.outputs
        )
        replaces = replaces and all(all(write.mask) and not write.blend for write in writes)
        is_shaded = bool(writes) or is_late
        if is_sorted and is_shaded:
            order = Order.SORTED
        else:
            order = (
                Order.DEFERRED if (replaces and not is_late) or not is_shaded else Order.SUBMITTED
            )

        is_scissored = _code_shaping(state)[-1] or reports
        keeps_depth = is_late and not writes_depth
        raster = RasterSpec(
            self._corners, surface.samples, order, early, is_shaded, keeps_depth, is_scissored
        )._replace(is_offset=any(state.polygon_offset))
        fields = {"order": order, "rasterize": self._address(rasterize, raster)}
        if not is_shaded:
            return fields

        inputs = tuple(map(self._qualified, plan.inputs))
        input_rows = sum(wanted.input.type.size for wanted in inputs)
        if max(input_rows, sum(type.size for type in plan.outputs.values())) > MAX_ROWS:
            raise ShaderError(f"the fragment shader reads or watches over {MAX_ROWS} numbers")
        varyings = VaryingsSpec(
            self._corners, surface.samples, inputs, self._offsets, self.row_words, plan.needs_quads
        )
        merging = MergeSpec(
            surface.samples, plan.outputs, writes, late, input_rows if reports else None, is_sorted
        )
        return fields | {
            "interpolate": self._address(interpolate, varyings),
            "shade_fragments": self._address(
                fragment.shade_fragments, plan, interleave=_interleave(plan.shader)
            ),
            "merge": self._address(merge, merging),
        }

    def _qualified(self, wanted: Wanted) -> Wanted:
        input = wanted.input
        if input.role != "varying":
            return wanted
        interpolation = self._interpolations.get(input.name, input.interpolation)
        return wanted._replace(
            input=input._replace(interpolation=interpolation if input.type.is_float else "flat")
        )

    def _address(self, stage: Callable[..., Any], spec: Any, **options: Any) -> int:
        self._kernels.append(specialised(stage, spec, *_SIGNATURES[stage], **options))
        return self._kernels[-1].address


def _interleave(shader: Shader) -> int:
    """Short shaders wait on their own results, and gain from running vectors side by side."""
    size = sum(1 for _ in shader.body.walk())
    return 1 if size > 400 or shader.nodes("texture") else 2 if size > 150 else 4


def _all_inputs(vertex: Shader) -> tuple[Input, ...]:
    varyings = [
        Input("varying", str(o.name), t) for o, t in vertex.outputs.items() if o.role == "varying"
    ]
    return (Input("built-in", "coord", BUILT_IN_INPUTS["fragment"]["coord"]), *varyings)


def _writes(shader: Shader, surface: SurfaceLayout, state: State) -> tuple[Write, ...]:
    writes, outputs = [], shader.outputs
    for each in surface.attachments:
        source = next(
            (
                o
                for o in outputs
                if o in (Output("color", each.name), Output("color", each.location))
            ),
            None,
        )
        mask = tuple(
            on or channel >= each.format.channels for channel, on in enumerate(state.color_mask)
        )
        if source and any(mask[: each.format.channels]):
            if each.format.is_integer and outputs[source].is_float:
                raise ShaderError(
                    f"the output '{each.name}' holds integers, "
                    f"but the shader writes {outputs[source]}"
                )
            blend = None if each.is_centre else state.blending
            writes.append(Write(source, each.group, each.format, blend, mask))
    return tuple(writes)


def _check_something_lands(shader: Shader, surfaces: tuple[SurfaceLayout, ...]) -> None:
    """Outputs that the framebuffer lacks are dropped, but if that is all of them it is a slip."""
    written = [output.name for output in shader.outputs if output.role == "color"]
    attachments = [each for surface in surfaces for each in surface.attachments]
    if (
        written
        and attachments
        and not any(a.name in written or a.location in written for a in attachments)
    ):
        raise ShaderError(
            f"the fragment shader writes {', '.join(map(repr, written))}, but the framebuffer has "
            f"{', '.join(repr(each.name) for each in attachments)}"
        )

"""What links a shader to the pipeline: its inputs, outputs and uniforms, built in or declared."""

from dataclasses import dataclass
from typing import Any

from facette.glsl.frontend.declarations import BLOCK_LAYOUTS, bare_declarator, members
from facette.glsl.frontend.parser import Syntax
from facette.glsl.frontend.qualifiers import Qualifiers, qualifiers
from facette.glsl.frontend.storage import InUniforms
from facette.glsl.frontend.types import (
    AnyType,
    Array,
    Struct,
    built,
    flattened,
    is_opaque,
    leaf_count,
    named_leaves,
    zero,
)
from facette.glsl.frontend.unit import Symbol, Unit
from facette.shader.stage import (
    BUILT_IN_INPUTS,
    MAX_CLIP_DISTANCES,
    Output,
    read_input,
    write_output,
)
from facette.shader.tracer import Mistake
from facette.shader.types import Type, float_, int_, vec4

_DRAW_BUFFERS = 8
# facette has no such limits of its own. These are for shaders that size their arrays by them.
_CONSTANTS = {
    "gl_MaxVertexAttribs": 16,
    "gl_MaxVertexUniformVectors": 1024,
    "gl_MaxFragmentUniformVectors": 1024,
    "gl_MaxVaryingVectors": 16,
    "gl_MaxVertexOutputVectors": 16,
    "gl_MaxFragmentInputVectors": 16,
    "gl_MaxVertexTextureImageUnits": 16,
    "gl_MaxTextureImageUnits": 16,
    "gl_MaxCombinedTextureImageUnits": 32,
    "gl_MaxDrawBuffers": _DRAW_BUFFERS,
    "gl_MinProgramTexelOffset": -8,
    "gl_MaxProgramTexelOffset": 7,
    "gl_MaxClipDistances": MAX_CLIP_DISTANCES,
}
_INPUTS = {
    "vertex_id": "gl_VertexID",
    "instance_id": "gl_InstanceID",
    "coord": "gl_FragCoord",
    "front_facing": "gl_FrontFacing",
    "point_coord": "gl_PointCoord",
}
# The name, type and role of each output, and the versions that have it.
_OUTPUTS: dict[str, list[tuple[str, AnyType, str, tuple[int, ...]]]] = {
    "vertex": [
        ("gl_Position", vec4, "position", (100, 300)),
        ("gl_PointSize", float_, "point_size", (100, 300)),
        ("gl_ClipDistance", Array(float_, MAX_CLIP_DISTANCES), "clip_distance", (300,)),
    ],
    "fragment": [
        ("gl_FragColor", vec4, "color", (100,)),
        ("gl_FragData", Array(vec4, _DRAW_BUFFERS), "color", (100,)),
        ("gl_FragDepthEXT", float_, "depth", (100,)),
        ("gl_FragDepth", float_, "depth", (300,)),
    ],
}
_INTERPOLATIONS = ("flat", "centroid", "smooth")


@dataclass
class _Outlet:
    """An output variable, with where each of its leaves goes."""

    symbol: Symbol
    outputs: list[Output]
    first_value: Any
    is_optional: bool  # leaves that the shader never assigns are left out


class Interface:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._outlets: dict[str, _Outlet] = {}
        self._locations: dict[str, int | None] = {}  # of the fragment outputs

        for name, number in _CONSTANTS.items():
            self._add(name, int_, "const").storage.store(int_(number))
        for key, type in BUILT_IN_INPUTS[unit.stage].items():
            if key in _INPUTS:
                value = read_input("built-in", key, type)
                self._add(_INPUTS[key], type, "input").storage.store(value)
        depth_range = dict.fromkeys(("near", "far", "diff"), float_)
        self._add("gl_DepthRange", Struct("gl_DepthRangeParameters", {**depth_range}), "uniform")
        for name, output, role, versions in _OUTPUTS[unit.stage]:
            if unit.version in versions:
                self._add_built_in_output(name, output, role)

    def _add(self, name: str, type: AnyType, role: str, is_built_in: bool = True) -> Symbol:
        symbol = self._unit.enrol(Symbol(name, type, role, is_read_only=role != "output"))
        if role == "uniform":
            symbol.storage = InUniforms(type, name)
        if is_built_in:
            self._unit.scopes[0][name] = symbol
        else:
            self._unit.declare(name, symbol)
        return symbol

    def _add_built_in_output(self, name: str, type: AnyType, role: str) -> None:
        first_value = zero(type)
        if role == "depth":
            first_value = read_input("built-in", "coord", vec4).z
        elif role == "point_size":
            first_value = float_(1)
        outputs = [Output(role, at) for at in range(leaf_count(type))]
        symbol = self._add(name, type, "output")
        self._outlets[name] = _Outlet(symbol, outputs, first_value, role != "position")

    def declare(self, words: Qualifiers, base: AnyType, syntax: Syntax) -> None:
        """Declare a uniform, an input or an output."""
        unit, keyword = self._unit, words.one_of("uniform", "attribute", "varying", "in", "out")
        name, type = bare_declarator(unit, base, syntax, f"a variable that is '{keyword}'")
        is_vertex = unit.stage == "vertex"
        if keyword in ("in", "out"):
            unit.require_300(f"a global that is '{keyword}'")
        if keyword == "uniform":
            words.allow("a uniform", keyword)
            self._add(name, type, "uniform", is_built_in=False)
        elif name == "gl_ClipDistance" and keyword == "out" and is_vertex:
            if type not in [Array(float_, n + 1) for n in range(MAX_CLIP_DISTANCES)]:
                raise Mistake(f"{name} is an array of at most {MAX_CLIP_DISTANCES} floats")
            self._add_built_in_output(name, type, "clip_distance")
        elif keyword == "attribute" or (keyword == "in" and is_vertex):
            self._attribute(words, name, type)
        elif keyword == "out" and not is_vertex:
            self._color(words, name, type)
        else:
            self._varying(words, name, type, keyword)

    def _attribute(self, words: Qualifiers, name: str, type: AnyType) -> None:
        if self._unit.stage != "vertex":
            raise Mistake("only a vertex shader has attributes; pass this on as a varying")
        words.allow("an attribute", "attribute", "in", "location")
        if not isinstance(type, Type) or type.kind not in self._kinds():
            raise Mistake(f"an attribute cannot be {type}")
        symbol = self._add(name, type, "input", is_built_in=False)
        symbol.storage.store(read_input("attribute", name, type))

    def _kinds(self) -> tuple[str, ...]:
        return ("float", "int", "uint") if self._unit.version == 300 else ("float",)

    def _varying(self, words: Qualifiers, name: str, type: AnyType, keyword: str) -> None:
        unit = self._unit
        words.allow("this varying", keyword, *_INTERPOLATIONS, "invariant" * (keyword != "in"))
        unit.weigh(leaf_count(type))
        leaves, interpolation = named_leaves(type, name), words.one_of(*_INTERPOLATIONS) or "smooth"
        is_nested = isinstance(type, Struct | Array) and type.depth > 1
        if (
            is_nested
            or is_opaque(type)
            or any(t.kind not in self._kinds() for t in leaves.values())
        ):
            raise Mistake(f"a varying cannot be {type}")
        if interpolation != "flat" and not all(leaf.is_float for leaf in leaves.values()):
            raise Mistake(f"{name} holds integers, so it must be flat")
        if unit.stage == "vertex":
            outputs = [Output("varying", leaf, interpolation) for leaf in leaves]
            symbol = self._add(name, type, "output", is_built_in=False)
            self._outlets[name] = _Outlet(symbol, outputs, zero(type), is_optional=False)
        else:
            value = built(
                type, lambda key, leaf: read_input("varying", key, leaf, interpolation), name
            )
            self._add(name, type, "input", is_built_in=False).storage.store(value)

    def _color(self, words: Qualifiers, name: str, type: AnyType) -> None:
        words.allow("a fragment output", "out", "location", "invariant")
        element = type.element if isinstance(type, Array) else type
        if not isinstance(element, Type) or element.is_matrix or element.kind == "bool":
            raise Mistake(f"a fragment output cannot be {type}")
        first = self._locations[name] = words.layout.get("location")
        if len(self._locations) > 1 and None in self._locations.values():
            raise Mistake("where there are several outputs, each needs a layout(location = N)")
        outputs = [Output("color", (first or 0) + at) for at in range(leaf_count(type))]
        if not 0 <= (first or 0) <= _DRAW_BUFFERS - len(outputs):
            raise Mistake(f"the locations of outputs run from 0 to {_DRAW_BUFFERS - 1}")
        for other in self._outlets.values():
            if {*outputs} & {*other.outputs}:
                raise Mistake(f"{name} has the same location as {other.symbol.name}")
        symbol = self._add(name, type, "output", is_built_in=False)
        self._outlets[name] = _Outlet(symbol, outputs, zero(type), is_optional=False)

    def declare_block(self, syntax: Syntax) -> None:
        """A uniform block is a struct under its instance's name or, with none, plain uniforms."""
        unit, (head, token, inside, instance) = self._unit, syntax.children
        words = qualifiers(unit, head)
        unit.require_300("a uniform block")
        if words.words not in (["uniform"], ["layout", "uniform"]):
            raise Mistake("GLSL ES has only uniform blocks")
        words.allow("a uniform block", "uniform", *BLOCK_LAYOUTS)
        found = dict(members(unit, inside, "uniform", "row_major", "column_major"))
        block = Struct(unit.text_of(token), found)
        if block.is_opaque:
            raise Mistake("a uniform block cannot hold a sampler")
        unit.declare(block.name, "block")
        if instance:
            found = dict([bare_declarator(unit, block, instance, "a uniform block")])
        for name, type in found.items():
            self._add(name, type, "uniform", is_built_in=False)

    def begin(self) -> None:
        outlets = [outlet for outlet in self._outlets.values() if outlet.symbol.is_assigned]
        if {"gl_FragColor", "gl_FragData"} <= {outlet.symbol.name for outlet in outlets}:
            raise Mistake("a shader can assign gl_FragColor or gl_FragData, but not both")
        for outlet in self._outlets.values():
            outlet.symbol.storage.store(outlet.first_value)

    def finish(self) -> None:
        for outlet in self._outlets.values():
            values = flattened(outlet.symbol.storage.load()), flattened(outlet.first_value)
            for output, value, first in zip(outlet.outputs, *values, strict=True):
                if value is not first or not outlet.is_optional:
                    write_output(output, value)

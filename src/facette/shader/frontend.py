"""The Python front end: calls `vertex(v, u)` and `fragment(f, u)` with traced arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from facette.errors import ShaderError
from facette.shader.stage import (
    BUILT_IN_INPUTS,
    MAX_CLIP_DISTANCES,
    Output,
    Shader,
    Uniform,
    read_input,
    read_uniform,
    write_output,
)
from facette.shader.statements import traceable
from facette.shader.textures import Sampler
from facette.shader.tracer import Mistake, blaming_the_caller
from facette.shader.types import Type, float_, vec4
from facette.shader.values import Value, as_value


class ArrayOf(NamedTuple):
    """The layout of an array of uniforms. A struct's is a mapping, and a leaf's is its type."""

    element: Any
    length: int


class TextureOf(NamedTuple):
    target: str
    kind: str
    shadow: bool


class _Qualified(NamedTuple):
    value: Any
    interpolation: str


def flat(value: Any) -> Any:
    """Mark a varying as not interpolated: fragments get the last vertex's value."""
    return _Qualified(value, "flat")


def centroid(value: Any) -> Any:
    """Mark a varying as interpolated within the primitive, also where that misses the centre."""
    return _Qualified(value, "centroid")


class _Namespace:
    """Names that become values as a shader asks for them."""

    def __init__(self, what: str, names: Mapping[str, Any], read: Callable[[str], Any]) -> None:
        self._what, self._names, self._read = what, names, read

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self._names:
            given = ", ".join(self._names) or "none"
            raise Mistake(f"there is no {self._what} '{name}'; there are: {given}")
        return self._read(name)

    __getitem__ = __getattr__


class UniformArray:
    def __init__(self, layout: ArrayOf, place: _Place) -> None:
        self._layout, self._place = layout, place

    def __len__(self) -> int:
        return self._layout.length

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            return self[index[0]][index[1:] if len(index) > 2 else index[1]]
        if isinstance(index, slice):
            return list(self)[index]
        if isinstance(index, int):
            index = range(len(self))[index]
        path, indices = self._place
        return _uniform(self._layout.element, _Place((*path, len(self)), (*indices, index)))


class _Place(NamedTuple):
    path: tuple[str | int, ...] = ()
    indices: tuple[Any, ...] = ()


def _uniform(layout: Any, place: _Place) -> Any:
    path, indices = place
    if isinstance(layout, Type):
        return read_uniform(Uniform(path, layout), indices)
    if isinstance(layout, ArrayOf):
        return UniformArray(layout, place)
    if isinstance(layout, TextureOf):
        known = (index.__index__() for index in indices)
        return Sampler(tuple(next(known) if isinstance(s, int) else s for s in path), *layout)
    return _Namespace(
        "uniform", layout, lambda name: _uniform(layout[name], _Place((*path, name), indices))
    )


def _inputs(stage: str, role: str, types: Mapping[str, Type]) -> _Namespace:
    built_in = BUILT_IN_INPUTS[stage]

    def read(name: str) -> Value:
        if name in types:
            return read_input(role, name, types[name])
        return read_input("built-in", name, built_in[name])

    return _Namespace(role, {**types, **built_in}, read)


def _trace(
    stage: str, function: Any, inputs: _Namespace, uniforms: Any, write: Callable[[Any], None]
) -> Shader:
    def body() -> None:
        _check_parameters(stage, function)
        with blaming_the_caller():
            result = traceable(function)(inputs, _uniform(uniforms, _Place()))
        write(result)

    try:
        return Shader(stage, body)
    except Mistake as error:
        code = getattr(function, "__code__", None)
        place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}: " if code else ""
        raise ShaderError(f"{place}{error}") from None


def _check_parameters(stage: str, function: Any) -> None:
    try:
        inspect.signature(function).bind("inputs", "uniforms")
    except (TypeError, ValueError):
        raise Mistake(f"a shader must take two arguments, as in {stage}({stage[0]}, u)") from None


def trace_vertex(function: Any, attributes: Mapping[str, Type], uniforms: Any) -> Shader:
    inputs = _inputs("vertex", "attribute", attributes)
    return _trace("vertex", function, inputs, uniforms, _write_vertex)


def trace_fragment(
    function: Any,
    varyings: Mapping[str, Type],
    uniforms: Any,
    finish: Callable[[Any], Any] = lambda result: result,
) -> Shader:
    """`finish` turns the function's result into the outputs."""
    inputs = _inputs("fragment", "varying", varyings)
    return _trace("fragment", function, inputs, uniforms, lambda r: _write_fragment(finish(r)))


def _shaped(thing: Any, type: Type, what: str) -> Value:
    if thing is None or (value := as_value(thing)).type.shape != type.shape:
        raise Mistake(f"{what} must be a {type}, not {'None' if thing is None else value.type}")
    return type(value)


def _write_vertex(result: Any) -> None:
    has_varyings = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)
    position, varyings = result if has_varyings else (result, {})
    write_output(Output("position"), _shaped(position, vec4, "a vertex shader's position"))
    for name, thing in varyings.items():
        if name == "point_size":
            write_output(Output(name), _shaped(thing, float_, name))
        elif name == "clip_distance":
            distances = thing if isinstance(thing, list | tuple) else as_value(thing).components()
            if len(distances) > MAX_CLIP_DISTANCES:
                raise Mistake(f"there can be at most {MAX_CLIP_DISTANCES} clip distances")
            for index, distance in enumerate(distances):
                write_output(Output(name, index), _shaped(distance, float_, "a clip distance"))
        else:
            thing, interpolation = thing if isinstance(thing, _Qualified) else (thing, "smooth")
            value = as_value(thing)
            if not isinstance(thing, Value) and not isinstance(thing, int):
                value = value.type.of("float")(value)
            interpolation = interpolation if value.type.is_float else "flat"
            write_output(Output("varying", name, interpolation), value)


def _write_fragment(result: Any) -> None:
    if isinstance(result, list | tuple) and any(as_value(each).type.size > 1 for each in result):
        result = dict(enumerate(result))
    elif not isinstance(result, Mapping):
        result = {} if result is None else {0: result}
    for name, thing in result.items():
        if name == "frag_depth":
            write_output(Output("depth"), _shaped(thing, float_, name))
        elif (value := as_value(thing)).type.is_matrix:
            raise Mistake(f"a fragment shader cannot write a {value.type}")
        else:
            write_output(Output("color", name), value)

"""Uniforms: the types that Python data has in a shader, and its bytes in a draw."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from facette.errors import Error
from facette.gl.buffer import as_numbers
from facette.gl.textures import Texture
from facette.jit.replay import in_memory
from facette.shader.frontend import ArrayOf, TextureOf
from facette.shader.stage import Uniform
from facette.shader.state import children
from facette.shader.textures import Sampler
from facette.shader.tracer import Mistake
from facette.shader.types import type_of_data

MAX_BYTES = 1 << 26
ADDRESS, _FLOAT = struct.Struct("q"), struct.Struct("f")
_ARRAY, _FLOAT32, _FLOAT64 = np.ndarray, np.dtype(np.float32), np.dtype(np.float64)


class Misfit(Error):
    """Uniforms that a traced shader cannot take. Tracing it again for them may help."""


class UniformBlock(Mapping[str, Any]):
    """An immutable copy of a struct of uniforms. Draws that share it check and pack it once."""

    def __init__(self, members: Mapping[str, Any]) -> None:
        self._members = {name: _copied(value) for name, value in members.items()}
        self.packed: dict[SlotGroup, bytes] = {}

    def __getitem__(self, name: str) -> Any:
        return self._members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return UniformBlock, (self._members,)


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, int | float | Texture | UniformBlock):
        return value
    if (members := _members(value)) is not None:
        return UniformBlock(members)
    return tuple(map(_copied, value)) if isinstance(value, list | tuple) else value


class Layouts(Mapping[str, Any]):
    """The layout of each uniform, worked out when a Python shader first names it."""

    def __init__(self, uniforms: Mapping[str, Any]) -> None:
        self._uniforms = uniforms
        self.seen: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.seen:
            self.seen[name] = _layout(self._uniforms[name], name)
        return self.seen[name]

    def __contains__(self, name: object) -> bool:
        return name in self._uniforms

    def __iter__(self) -> Iterator[str]:
        return iter(self._uniforms)

    def __len__(self) -> int:
        return len(self._uniforms)


def _members(value: Any) -> Mapping[str, Any] | None:
    """The members of a struct: a mapping, a named tuple, a dataclass or a namespace."""
    if type(value) in (dict, UniformBlock) or isinstance(value, Mapping):
        return value
    if isinstance(value, tuple | list):
        return value._asdict() if hasattr(value, "_asdict") else None
    return children(value)


def _layout(value: Any, name: str) -> Any:
    if isinstance(value, Texture):
        return value.layout
    if isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
        if any(isinstance(each, Texture) or _is_struct(each) for each in value):
            return ArrayOf(_layout(value[0], f"{name}[0]"), len(value))
    elif (members := _members(value)) is not None:
        return {key: _layout(each, f"{name}.{key}") for key, each in members.items()}
    try:
        array = as_numbers(value, f"the uniform '{name}'")
    except Error as error:
        raise Mistake(str(error)) from None
    return _array_layout(array.dtype, array.shape)


def _is_struct(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        or hasattr(value, "__dataclass_fields__")
        or (not isinstance(value, list | tuple) and _members(value) is not None)
    )


def _array_layout(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    return type_of_data(dtype, shape) or ArrayOf(_array_layout(dtype, shape[1:]), shape[0])


def _name(path: Sequence[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def _find(uniforms: Mapping[str, Any], path: Sequence[str | int]) -> Any:
    """Follow member names and indices; WebGL's flat names, like "lights[0].color", work too."""
    value: Any = uniforms
    try:
        for step in path:
            value = value[step] if isinstance(step, int) else (_members(value) or {})[step]
    except (KeyError, IndexError, TypeError):
        for name in (_name(path), _name(path) + "[0]"):
            if name in uniforms:
                return uniforms[name]
        given = ", ".join(map(str, uniforms)) or "none"
        raise Misfit(f"the shader needs the uniform '{_name(path)}'; there are: {given}") from None
    return value


class Slot:
    """One `Uniform` in a draw's data. Python shaders are exact about types; GLSL converts."""

    def __init__(self, uniform: Uniform, is_exact: bool) -> None:
        self._uniform, self._is_exact = uniform, is_exact
        self._shape = (*uniform.lengths, *uniform.type.shape)
        self._dtype = in_memory(uniform.type).dtype
        self.size = 4 * math.prod(self._shape)
        if self.size > MAX_BYTES:
            raise Error(
                f"the uniform '{uniform.path[0]}' has over {MAX_BYTES >> 20} MB; use a texture"
            )
        # The names that lead to it, if it is not inside an array of structs.
        names = uniform.path[: len(uniform.path) - len(uniform.lengths)]
        self.names = names if all(isinstance(step, str) for step in names) else ()
        self._described = f"the uniform '{_name(names)}'"
        self.float_shape = self._shape if uniform.type.is_float else None
        self._accepted: set[np.dtype[Any]] = set()

    def pack(self, uniforms: Mapping[str, Any]) -> bytes:
        if self.names:  # what has fitted before needs no second look
            array = as_numbers(_find(uniforms, self.names), self._described)
            if array.shape == self._shape and array.dtype in self._accepted:
                return array.astype(self._dtype).tobytes()
        return self._gathered(uniforms, [], self._uniform.path).tobytes()

    def pack_each(self, uniforms: Mapping[str, Any]) -> np.ndarray[Any, Any]:
        """What `pack` gives, as a row of words for each step along a leading axis."""
        if not self.names:
            raise Error(
                f"the uniform '{self._uniform.path[0]}' must hold arrays, not lists of structs"
            )
        array = as_numbers(_find(uniforms, self.names), self._described)
        self._converted(array[0], self._uniform.lengths, _name(self.names))
        stored = array.astype(self._uniform.type.dtype).astype(self._dtype)
        if stored.shape[1:] != self._shape:
            raise Error(f"{self._described} must have its whole length in every frame")
        return np.ascontiguousarray(stored).reshape(len(array), -1).view(np.int32)

    def _gathered(
        self, uniforms: Mapping[str, Any], done: list[str | int], rest: Sequence[str | int]
    ) -> np.ndarray[Any, Any]:
        if all(isinstance(step, int) for step in rest):
            lengths = tuple(map(int, rest))
            return self._converted(_find(uniforms, done), lengths, _name(done))
        step, *rest = rest
        if isinstance(step, str):
            return self._gathered(uniforms, [*done, step], rest)
        if self._is_exact and len(_find(uniforms, done)) != step:
            raise Misfit(f"the uniform '{_name(done)}' has changed its length")
        return np.stack([self._gathered(uniforms, [*done, index], rest) for index in range(step)])

    def _converted(self, value: Any, lengths: tuple[int, ...], name: str) -> np.ndarray[Any, Any]:
        type, what = self._uniform.type, f"the uniform '{name}'"
        array, shape = as_numbers(value, what), (*lengths, *type.shape)
        if (
            not self._is_exact
            and len(lengths) == 1
            and array.shape[1:] == type.shape
            and array.ndim
        ):
            # As in WebGL, an array may be shorter than declared.
            room = np.zeros((max(lengths[0] - len(array), 0), *type.shape), array.dtype)
            array = np.concatenate([array, room])
        if self._is_exact:
            fits = type_of_data(array.dtype, type.shape) is type
        else:
            fits = type.is_float or type.kind == "bool" or array.dtype.kind != "f"
        if array.shape != shape or not fits:
            declared = f"{type}" + "".join(f"[{length}]" for length in lengths)
            raise Misfit(f"{what} must be {declared}, not {array.dtype} of shape {array.shape}")
        if type.kind != "bool":
            self._accepted.add(array.dtype)
        return array.astype(type.dtype).astype(self._dtype)


class SlotGroup:
    """The slots under one name, which follow each other in a draw's data."""

    def __init__(self, name: str, slots: Sequence[Slot]) -> None:
        self.name, self._slots = name, slots
        # If the name stands for one float or one array of them, its shape.
        self.plain_shape = slots[0].float_shape if slots[0].names == (name,) else None
        self.last = b"", b""  # as float64 and as float32; most are the same from draw to draw

    def pack(self, uniforms: Mapping[str, Any]) -> bytes:
        value = uniforms.get(self.name)
        data = b"".join([slot.pack(uniforms) for slot in self._slots])
        if type(value) is UniformBlock:
            value.packed[self] = data
        return data


def pack_groups(data: bytes, groups: Sequence[SlotGroup], uniforms: Mapping[str, Any]) -> bytes:
    """`data`, and after it the groups. This runs for every draw, so common kinds go straight in."""
    parts = [data]
    for group in groups:
        value: Any = uniforms.get(group.name)
        kind = type(value)
        if kind is _ARRAY and value.dtype is _FLOAT64 and value.shape == group.plain_shape:
            given, last = value.tobytes(), group.last
            if given != last[0]:
                last = group.last = given, value.astype(_FLOAT32).tobytes()
            parts.append(last[1])
        elif kind is _ARRAY and value.dtype is _FLOAT32 and value.shape == group.plain_shape:
            parts.append(value.tobytes())
        elif kind is float and group.plain_shape == () and -3e38 < value < 3e38:
            parts.append(_FLOAT.pack(value))
        else:
            parts.append((kind is UniformBlock and value.packed.get(group)) or group.pack(uniforms))
    return b"".join(parts)


def find_texture(uniforms: Mapping[str, Any], sampler: Sampler) -> Texture:
    path = sampler.path
    texture = uniforms.get(path[0]) if len(path) == 1 else None  # type: ignore[arg-type]
    texture = _find(uniforms, path) if texture is None else texture
    if not isinstance(texture, Texture):
        raise Misfit(
            f"the uniform '{_name(path)}' must be a gl.Texture, not {type(texture).__name__}"
        )
    if texture.layout != (wanted := (sampler.target, sampler.kind, sampler.shadow)):
        raise Misfit(
            f"the uniform '{_name(path)}' must be {_described(TextureOf(*wanted))}, "
            f"not {_described(texture.layout)}"
        )
    return texture


def _described(layout: TextureOf) -> str:
    return f"a {layout.target} {'depth-compare' if layout.shadow else layout.kind} texture"

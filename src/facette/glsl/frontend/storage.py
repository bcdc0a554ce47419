"""Where a variable's value lives while a shader is traced, and how to reach a part of it.

A part is given by steps: a member's name, or an array index as a `Value`. Indices are clamped.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import CellType
from typing import Any, NamedTuple, Protocol

from facette.glsl.frontend.types import AnyType, Array, Opaque, Struct, flattened, zero
from facette.shader import flow
from facette.shader.functions import clamp
from facette.shader.stage import Uniform, read_uniform
from facette.shader.state import State
from facette.shader.textures import Sampler
from facette.shader.types import Type, int_
from facette.shader.values import Value, pick, where

Steps = tuple[str | Value, ...]
Path = tuple[str | int, ...]  # as in a `Uniform`: members' names and arrays' lengths


class Reference(Protocol):
    """Something that can be read and assigned, with its indices already evaluated."""

    def get(self) -> Any: ...

    def set(self, value: Any) -> None: ...


class Storage:
    def __init__(self, type: AnyType) -> None:
        self.type = type

    def load(self, steps: Steps = ()) -> Any:
        raise NotImplementedError

    def store(self, value: Any, steps: Steps = ()) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        self.store(zero(self.type))


class Part(NamedTuple):
    """A variable, or a member or an element of it."""

    storage: Storage
    steps: Steps = ()

    def get(self) -> Any:
        return self.storage.load(self.steps)

    def set(self, value: Any) -> None:
        self.storage.store(value, self.steps)


class Swizzle(NamedTuple):
    whole: Reference
    components: Sequence[int]

    def get(self) -> Value:
        return self.whole.get().take(self.components)

    def set(self, value: Value) -> None:
        self.whole.set(self.whole.get().replaced(self.components, value))


class Subscript(NamedTuple):
    """A vector's component or a matrix's column."""

    whole: Reference
    at: Value

    def get(self) -> Value:
        whole = self.whole.get()
        return _chosen(self.at, len(_slices(whole.type)), lambda at: _slice(whole, at))

    def set(self, value: Value) -> None:
        whole = self.whole.get()
        parts = [_slice(whole, at) for at in range(len(_slices(whole.type)))]
        self.whole.set(whole.type(*_with_element(parts, self.at, lambda old: value)))


def _slices(type: Type) -> list[range]:
    step = type.rows if type.is_matrix else 1
    return [range(first, first + step) for first in range(0, type.size, step)]


def _slice(whole: Value, at: int) -> Value:
    return whole.take(_slices(whole.type)[at])


class SamplerChoice:
    """One of several samplers, by an index that is known only at run time."""

    def __init__(self, index: Value, samplers: Sequence[Any]) -> None:
        self.index, self.samplers = index, samplers


def picked(index: Value, choices: Sequence[Any]) -> Any:
    if isinstance(choices[0], tuple):
        return tuple(picked(index, parts) for parts in zip(*choices, strict=True))
    return pick(index, choices) if isinstance(choices[0], Value) else SamplerChoice(index, choices)


def _known(index: Value, length: int) -> int | None:
    return min(max(index.node.attr[0], 0), length - 1) if index.node.op == "const" else None


def _chosen(index: Value, length: int, element: Callable[[int], Any]) -> Any:
    at = _known(index, length)
    return picked(index, [element(at) for at in range(length)]) if at is None else element(at)


def _selected(condition: Value, new: Any, old: Any) -> Any:
    if new is old:
        return old
    if isinstance(old, tuple):
        return tuple(_selected(condition, *pair) for pair in zip(new, old, strict=True))
    return where(condition, new, old)


def _with_element(parts: Sequence[Any], index: Value, change: Callable[[Any], Any]) -> Any:
    if (at := _known(index, len(parts))) is not None:
        return (*parts[:at], change(parts[at]), *parts[at + 1 :])
    index = clamp(index, 0, len(parts) - 1)
    return tuple(_selected(index == at, change(old), old) for at, old in enumerate(parts))


class InCell(Storage):
    """A value in single-assignment form, which `flow` merges where paths meet."""

    def __init__(self, type: AnyType, value: Any = None) -> None:
        super().__init__(type)
        self.cell = CellType(value)

    def load(self, steps: Steps = ()) -> Any:
        return _part_of(self.cell.cell_contents, self.type, steps)

    def store(self, value: Any, steps: Steps = ()) -> None:
        self.cell.cell_contents = _with_part(self.cell.cell_contents, self.type, steps, value)


def _part_of(whole: Any, type: Any, steps: Steps) -> Any:
    if not steps:
        return whole
    if isinstance(step := steps[0], str):
        return _part_of(whole[type.positions[step]], type.members[step], steps[1:])
    return _chosen(step, type.length, lambda at: _part_of(whole[at], type.element, steps[1:]))


def _with_part(whole: Any, type: Any, steps: Steps, new: Any) -> Any:
    if not steps:
        return new
    step = steps[0]
    index, inner = (
        (int_(type.positions[step]), type.members[step])
        if isinstance(step, str)
        else (step, type.element)
    )
    return _with_element(whole, index, lambda old: _with_part(old, inner, steps[1:], new))


@dataclass
class _Leaf:
    type: Any
    path: Path
    indices: tuple[Value, ...]


def _leaves(type: Any, steps: Steps, path: Path, indices: tuple[Value, ...] = ()) -> Any:
    """The part at the end of the steps, with a `_Leaf` in place of each value."""
    if isinstance(type, Struct):
        names: Any = steps[:1] or type.members
        parts = [_leaves(type.members[n], steps[1:], (*path, n), indices) for n in names]
    elif isinstance(type, Array):
        each: Any = steps[:1] or map(int_, range(type.length))
        parts = [
            _leaves(type.element, steps[1:], (*path, type.length), (*indices, i)) for i in each
        ]
    else:
        return _Leaf(type, path, indices)
    return parts[0] if steps else tuple(parts)


def _read(leaves: Any, read: Callable[[_Leaf], Any]) -> Any:
    if isinstance(leaves, tuple):
        return tuple(_read(part, read) for part in leaves)
    return read(leaves)


class InUniforms(Storage):
    def __init__(self, type: AnyType, name: str) -> None:
        super().__init__(type)
        self._name = name

    def load(self, steps: Steps = ()) -> Any:
        return _read(_leaves(self.type, steps, (self._name,)), _uniform)


def _uniform(leaf: _Leaf) -> Any:
    if isinstance(leaf.type, Opaque):
        return _sampler(leaf.type, (), leaf.path, leaf.indices)
    return read_uniform(Uniform(leaf.path, leaf.type), leaf.indices)


def _sampler(type: Opaque, done: Path, rest: Path, indices: Sequence[Value]) -> Any:
    """A sampler's path holds the indices themselves, where a uniform's has the lengths."""
    if not rest:
        return Sampler(done, type.target, type.kind, type.shadow)
    if isinstance(rest[0], str):
        return _sampler(type, (*done, rest[0]), rest[1:], indices)
    return _chosen(
        indices[0], rest[0], lambda at: _sampler(type, (*done, at), rest[1:], indices[1:])
    )


class InMemory(Storage):
    """Arrays of the IR, one for each member that is no struct or array itself.

    GLSL has no recursion, so one set of them serves every call of a function.
    """

    def __init__(self, type: AnyType) -> None:
        super().__init__(type)
        self._arrays = {path: flow.Variable(leaf, count) for path, leaf, count in _columns(type)}

    def load(self, steps: Steps = ()) -> Any:
        leaves = _leaves(self.type, steps, ())
        return _read(leaves, lambda leaf: self._arrays[leaf.path].read(_row(leaf)))

    def store(self, value: Any, steps: Steps = ()) -> None:
        leaves = flattened(_leaves(self.type, steps, ()))
        for leaf, part in zip(leaves, flattened(value), strict=True):
            self._arrays[leaf.path].write(part, _row(leaf))

    def clear(self) -> None:
        counter = CellType(int_(0))
        longest = max(array.node.attr for array in self._arrays.values())

        def clear_row(end: flow.Exit) -> None:
            for array in self._arrays.values():
                array.write(0, counter.cell_contents)
            counter.cell_contents += 1
            flow.branch(counter.cell_contents >= longest, end.jump)

        flow.loop(clear_row, State([counter]))


def _columns(type: Any, path: Path = (), count: int = 1) -> Iterator[tuple[Path, Type, int]]:
    if isinstance(type, Struct):
        for name, member in type.members.items():
            yield from _columns(member, (*path, name), count)
    elif isinstance(type, Array):
        yield from _columns(type.element, (*path, type.length), count * type.length)
    else:
        yield path, type, count


def _row(leaf: _Leaf) -> Value:
    row = int_(0)
    lengths = [step for step in leaf.path if isinstance(step, int)]
    for length, index in zip(lengths, leaf.indices, strict=True):
        # The IR clamps the row, which is enough where there is one index.
        row = row * length + (clamp(index, 0, length - 1) if len(lengths) > 1 else index)
    return row

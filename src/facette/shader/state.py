"""The Python state that per-pixel control flow can change, and how paths through it merge."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from types import CellType, SimpleNamespace
from typing import Any

import numpy as np

from facette.shader.tracer import Mistake
from facette.shader.types import Type, type_of_data
from facette.shader.values import Undefined, Value, common_shape, is_literal, unify

UNBOUND = Undefined(
    "this variable has no value on some path through an `if` or loop above; give it one before"
)


def children(tree: Any) -> dict[Any, Any] | None:
    """The parts of a tuple, list, dict, dataclass or namespace; None for anything else."""
    if isinstance(tree, tuple | list):
        return dict(enumerate(tree))
    if isinstance(tree, dict):
        return dict(tree)
    if isinstance(tree, SimpleNamespace):
        return dict(vars(tree))
    if hasattr(type(tree), "__dataclass_fields__"):
        return {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    return None


def rebuilt(tree: Any, parts: dict[Any, Any]) -> Any:
    """A copy of a container with other parts."""
    if isinstance(tree, tuple | list):
        return getattr(tree, "_make", type(tree))(parts.values())
    tree = copy.copy(tree)
    _refill(tree, parts)
    return tree


def _refill(tree: Any, parts: dict[Any, Any]) -> None:
    if isinstance(tree, list):
        tree[:] = parts.values()
    elif isinstance(tree, dict):
        tree.clear()
        tree.update(parts)
    else:
        for name, part in parts.items():
            object.__setattr__(tree, name, part)


def is_numeric(thing: Any) -> bool:
    if isinstance(thing, np.ndarray):
        return type_of_data(thing.dtype, thing.shape) is not None
    return isinstance(thing, Value) or is_literal(thing)


def is_settled(things: Sequence[Any]) -> bool:
    """Whether the things are one and the same, and usable where the tracer now is."""
    first = things[0]
    if isinstance(first, Value):
        block = first.node.block
        same = all(isinstance(thing, Value) and thing.node is first.node for thing in things)
        return same and (block is None or block.is_open)
    if is_literal(first) or isinstance(first, str):
        return all(type(thing) is type(first) and thing == first for thing in things)
    return all(thing is first for thing in things)


def common_type(things: Sequence[Any]) -> Type | None:
    """The type that can hold each of the things, if any can. It adds nothing to the trace."""
    if not all(map(is_numeric, things)):
        return None
    stand_ins = [thing.type(0) if isinstance(thing, Value) else thing for thing in things]
    try:
        return common_shape(unify(*stand_ins), "merge")
    except Mistake:
        return None


def describe(thing: Any) -> str:
    if isinstance(thing, Value):
        return str(thing.type)
    return f"{type(thing).__name__} of {len(parts)}" if (parts := children(thing)) else repr(thing)


def mismatch(things: Sequence[Any]) -> Undefined:
    for thing in things:
        if isinstance(thing, Undefined):
            return thing
    if any(thing is None for thing in things):
        return Undefined("some per-pixel paths give a value and others None; give one on all")
    found = " and ".join(dict.fromkeys(map(describe, things)))
    return Undefined(f"this is {found} on different per-pixel paths; make it one type on all")


def parallel_parts(trees: Sequence[Any]) -> dict[Any, list[Any]] | None:
    """For containers of one layout, each key with its part in every one of them."""
    layouts = [children(tree) for tree in trees]
    first = layouts[0]
    if first is None or any(type(tree) is not type(trees[0]) for tree in trees):
        return None
    if any(layout is None or layout.keys() != first.keys() for layout in layouts):
        return None
    return {key: [layout[key] for layout in layouts if layout] for key in first}


class State:
    """Variables that a piece of code assigns, and the containers that it might change in place."""

    def __init__(self, cells: Iterable[CellType] = (), reachable: Iterable[Any] = ()) -> None:
        self.cells = list(cells)
        self.containers: dict[int, Any] = {}
        pending = list(reachable)
        while pending:
            thing = pending.pop()
            if id(thing) not in self.containers and (parts := children(thing)) is not None:
                if not isinstance(thing, tuple) and not _is_frozen(thing):
                    self.containers[id(thing)] = thing
                pending += parts.values()

    def capture(self) -> list[Any]:
        """A snapshot: what each variable holds, then a shallow copy of each container."""
        return [*map(cell_value, self.cells), *map(copy.copy, self.containers.values())]

    def restore(self, snapshot: Sequence[Any]) -> None:
        for cell, value in zip(self.cells, snapshot, strict=False):
            cell.cell_contents = value
        copies = snapshot[len(self.cells) :]
        for container, value in zip(self.containers.values(), copies, strict=True):
            if (parts := children(value)) is None:
                raise Mistake(
                    f"a {type(container).__name__} cannot grow or shrink under a per-pixel "
                    "condition; give it all its entries before, and assign to them"
                )
            _refill(container, parts)

    def is_tracked(self, things: Sequence[Any]) -> bool:
        """Whether the things are one container, whose contents a snapshot holds separately."""
        return id(things[0]) in self.containers and all(thing is things[0] for thing in things)

    def merge(self, trees: Sequence[Any], choose: Callable[[Type, Sequence[Any]], Value]) -> Any:
        """One tree from those of several paths; `choose` makes one value of differing numbers."""
        if self.is_tracked(trees):
            return trees[0]
        if (parts := parallel_parts(trees)) is not None:
            merged = {key: self.merge(each, choose) for key, each in parts.items()}
            unchanged = all(merged[key] is each[0] for key, each in parts.items())
            return trees[0] if unchanged else rebuilt(trees[0], merged)
        if is_settled(trees):
            return trees[0]
        type = common_type(trees)
        return choose(type, trees) if type else mismatch(trees)


def _is_frozen(thing: Any) -> bool:
    return getattr(getattr(type(thing), "__dataclass_params__", None), "frozen", False)


def cell_value(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND

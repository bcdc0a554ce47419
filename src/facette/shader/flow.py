"""Control flow on traced values. Both front ends build their statements from these pieces.

Each path is traced once. Where paths meet, whatever differs between them travels through a
variable of the IR, so Python code only ever holds single-assignment values.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from facette.shader.ir import PURE, Block, Node
from facette.shader.state import (
    State,
    children,
    common_type,
    is_settled,
    mismatch,
    parallel_parts,
    rebuilt,
)
from facette.shader.tracer import Mistake, current, emit
from facette.shader.types import Type
from facette.shader.values import Undefined, Value, as_index, as_value, convert, where

# Computing this many operations for nothing costs about as much as a branch around them.
_CHEAP_ARM = 10


class Variable:
    """A mutable value of the IR, or with `length` an array of them. It starts as zero."""

    def __init__(self, type: Type, length: int | None = None) -> None:
        self.type = type
        self.node = emit("declare", type, (), length)

    def read(self, index: Any = None) -> Value:
        return Value(emit("read", self.type, (self.node, *self._at(index))))

    def write(self, value: Any, index: Any = None) -> None:
        emit("write", None, (self.node, fitted(value, self.type).node, *self._at(index)))

    def _at(self, index: Any) -> tuple[Node, ...]:
        return () if index is None else (as_index(index).node,)


def fitted(thing: Any, type: Type) -> Value:
    """A thing as the given type. A scalar fills every component, also those of a matrix."""
    value = convert(as_value(thing, type.kind), type.kind)
    if value.type.size == 1:
        return value.take([0] * type.size, type.rows, type.columns)
    return type(value)


class Unreachable(BaseException):
    """Unwinds the tracer past code that no path reaches, as after a `break`."""


def truth(condition: Any) -> Value | bool:
    """A condition as a traced bool, or as a Python one if it is known already."""
    if not isinstance(condition, Value):
        return bool(condition)
    if condition.type.size > 1:
        raise Mistake(f"a condition must be one bool, not {condition.type}; use any() or all()")
    return bool(condition) if condition.node.op == "const" else convert(condition, "bool")


def branch(
    condition: Any,
    then: Callable[[], Any],
    otherwise: Callable[[], Any] = lambda: None,
    state: State | None = None,
) -> Any:
    """`then() if condition else otherwise()`, with their effects on `state`."""
    condition = truth(condition)
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    tracer, state = current(), state or State()
    node = Node("if", None, (condition.node,))
    node.blocks = (Block(), Block())
    before, arrivals = state.capture(), []
    for block, arm in zip(node.blocks, (then, otherwise), strict=True):
        state.restore(before)
        with tracer.inside(block):
            try:
                arrivals.append((block, [arm(), *state.capture()]))
            except Unreachable:
                pass

    inner = node.blocks[0].nodes + node.blocks[1].nodes
    if len(inner) <= _CHEAP_ARM and all(each.op in PURE and each.op != "builtin" for each in inner):
        tracer.block.extend(inner)
        result, *after = state.merge(
            [tree for _, tree in arrivals],
            lambda type, values: where(condition, *(fitted(value, type) for value in values)),
        )
        state.restore(after)
        return result
    return _join(node, arrivals, state)


def _join(construct: Node, arrivals: Sequence[tuple[Block, list[Any]]], state: State) -> Any:
    """Append a construct, and go on after it with the merged state of the paths that leave it."""
    tracer = current()

    def through_variable(type: Type, values: Sequence[Any]) -> Value:
        variable = Variable(type)
        for (block, _), value in zip(arrivals, values, strict=True):
            with tracer.amending(block):
                variable.write(value)
        reads.append(Node("read", type, (variable.node,)))
        return Value(reads[-1])

    reads: list[Node] = []
    merged = arrivals and state.merge([tree for _, tree in arrivals], through_variable)
    tracer.append(construct)
    tracer.block.extend(reads)
    if not merged:
        raise Unreachable
    state.restore(merged[1:])
    return merged[0]


class Exit:
    """The end of a function, a loop or an iteration, to which the code inside it can jump."""

    def __init__(self, name: str, state: State | None = None) -> None:
        self.node = Node("block", None, (), name)
        self.state = state or State()
        self.arrivals: list[tuple[Node, list[Any]]] = []

    def jump(self, result: Any = None) -> NoReturn:
        leave = emit("leave", None, (), self.node)
        self.arrivals.append((leave, [result, *self.state.capture()]))
        raise Unreachable

    def run(self, body: Callable[[], Any]) -> Any:
        """Trace `body`, and return what it returns or what was passed to `jump`."""
        tracer = current()
        block, start = tracer.block, len(tracer.block.nodes)
        tracer.exits.append(self)
        try:
            self.jump(body())
        except Unreachable:
            if not self.arrivals:
                raise
        finally:
            tracer.exits.pop()

        (leave, (result, *after)), *others = self.arrivals
        if not others and leave.block is block:
            # Python alone has decided the path, and the IR needs no trace of it.
            block.nodes.pop()
            self.state.restore(after)
            return result
        self.node.blocks = (Block(),)
        self.node.blocks[0].extend(block.nodes[start:])
        del block.nodes[start:]
        return self.finish()

    def finish(self) -> Any:
        arrivals = [(leave.block, tree) for leave, tree in self.arrivals if leave.block]
        return _join(self.node, arrivals, self.state)


class _Carried:
    """Stands in a loop's state for a number that changes from one iteration to the next."""

    def __init__(self, type: Type, initial: Any) -> None:
        self.type, self.initial = type, initial


def loop(body: Callable[[Exit], None], state: State) -> Any:
    """Repeat `body` until it jumps to the exit that it is given.

    What the loop carries, and as which type, shows only once the body has been traced:
    `total = 0` may become a float or a vec3. So the body is traced until that has settled.
    """
    tracer = current()
    plan = state.capture()
    plan[: len(state.cells)] = [_assumed_to_change(each) for each in plan[: len(state.cells)]]
    while True:
        attempt = Attempt()
        end, block = Exit("loop", state), Block()
        end.node.op, end.node.blocks = "loop", (block,)
        variables = {}
        for carried, _ in _carried_pairs(plan, plan):
            variables[carried] = Variable(carried.type)
            variables[carried].write(carried.initial)
        end.node.args = tuple(variable.node for variable in variables.values())

        with tracer.inside(block):
            state.restore(_with_reads(plan, variables))
            tracer.exits.append(end)
            try:
                body(end)
            except Unreachable:
                break
            finally:
                tracer.exits.pop()
            after = state.capture()
            if (widened := _widened(plan, after, state)) is plan:
                for carried, value in _carried_pairs(plan, after):
                    variables[carried].write(value)
                break
        attempt.discard()
        plan = widened
    return end.finish()


class Attempt:
    """A point to which the trace can be taken back."""

    def __init__(self) -> None:
        tracer = current()
        self._block, self._length = tracer.block, len(tracer.block.nodes)
        self._arrivals = [(exit, len(exit.arrivals)) for exit in tracer.exits]

    def discard(self) -> None:
        Block().extend(self._block.nodes[self._length :])
        del self._block.nodes[self._length :]
        for exit, count in self._arrivals:
            del exit.arrivals[count:]


def _assumed_to_change(thing: Any) -> Any:
    if isinstance(thing, tuple):
        return rebuilt(thing, dict(enumerate(map(_assumed_to_change, thing))))
    type = common_type([thing])
    return _Carried(type, thing) if type else thing


def _widened(plan: Any, after: Any, state: State) -> Any:
    """A plan that also holds the state after an iteration: the same object, if it does already."""
    if isinstance(plan, Undefined) or state.is_tracked([plan, after]):
        return plan
    if isinstance(plan, _Carried):
        type = common_type([plan.type(0), after])
        if type is plan.type:
            return plan
        return _Carried(type, plan.initial) if type else mismatch([plan.initial, after])
    if (parts := parallel_parts([plan, after])) is not None:
        widened = {key: _widened(old, new, state) for key, (old, new) in parts.items()}
        unchanged = all(widened[key] is old for key, (old, _) in parts.items())
        return plan if unchanged else rebuilt(plan, widened)
    if is_settled([plan, after]):
        return plan
    type = common_type([plan, after])
    return _Carried(type, plan) if type else mismatch([plan, after])


def _carried_pairs(plan: Any, tree: Any) -> list[tuple[_Carried, Any]]:
    if isinstance(plan, _Carried):
        return [(plan, tree)]
    parts = parallel_parts([plan, tree]) or {}
    return [pair for each in parts.values() for pair in _carried_pairs(*each)]


def _with_reads(plan: Any, variables: dict[_Carried, Variable]) -> Any:
    if isinstance(plan, _Carried):
        return variables[plan].read()
    parts = children(plan) or {}
    values = {key: _with_reads(part, variables) for key, part in parts.items()}
    return plan if all(values[key] is parts[key] for key in parts) else rebuilt(plan, values)

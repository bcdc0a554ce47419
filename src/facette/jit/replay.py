"""Runs a traced shader inside a kernel, by tracing its nodes once more.

GLSL's functions turn into their definitions on the way. A subclass gives the meaning of whatever
links the shader to its pipeline, with a method `op_<name>` for each such operation.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from facette.jit.lanes import lane, lane_count
from facette.jit.memory import Pointer, stack, table
from facette.shader.builtin import BUILTINS
from facette.shader.flow import Unreachable
from facette.shader.functions import clamp
from facette.shader.ir import Block, Node
from facette.shader.statements import plain, traceable, traced
from facette.shader.tracer import current, emit
from facette.shader.types import Type, int_, type_for
from facette.shader.values import Value, where


class Replay:
    def __init__(self) -> None:
        self.values: dict[Node, Any] = {}

    def value(self, node: Node) -> Any:
        return Value(node) if node.op == "const" else self.values[node]

    @plain
    def run(self, block: Block) -> None:
        for node in block.nodes:
            self.values[node] = self.evaluate(node, [self.value(arg) for arg in node.args])

    def evaluate(self, node: Node, args: Sequence[Any]) -> Any:
        if handler := getattr(self, f"op_{node.op}", None):
            is_own = hasattr(Replay, f"op_{node.op}")
            return (handler if is_own else traceable(handler))(node, *args)
        return Value(emit(node.op, node.type, tuple(arg.node for arg in args), node.attr))

    def op_builtin(self, node: Node, *args: Value) -> Value:
        return BUILTINS[node.attr](*args)

    def op_pick(self, node: Node, index: Value, *choices: Value) -> Value:
        if len(choices) > 4 and all(choice.node.op == "const" for choice in choices):
            constants = table(in_memory(node.type), [choice.node.attr for choice in choices])
            return node.type(constants[clamp(index, 0, len(choices) - 1)])
        result = choices[0]
        for position, choice in enumerate(choices[1:], 1):
            result = where(index >= position, choice, result)
        return result

    def op_if(self, node: Node, *args: Value) -> None:
        copy = self.values[node] = Node(node.op, None, tuple(arg.node for arg in args), node.attr)
        copy.blocks = tuple(Block() for _ in node.blocks)
        for source, block in zip(node.blocks, copy.blocks, strict=True):
            with current().inside(block), suppress(Unreachable):
                if node.op == "loop":
                    self.start_iteration(copy)
                self.run(source)
        current().append(copy)

    op_block = op_loop = op_if

    def start_iteration(self, loop: Node) -> None:
        """Called at the top of each of the shader's loops."""

    def op_leave(self, node: Node) -> None:
        emit("leave", None, (), self.values[node.attr])

    def op_declare(self, node: Node) -> Any:
        if node.attr is None:
            return Value(emit("declare", node.type, ()))
        return _Array(node.type, node.attr)

    def op_read(self, node: Node, variable: Any, *index: Value) -> Value:
        return variable.read(*index) if index else Value(emit("read", node.type, (variable.node,)))

    def op_write(self, node: Node, variable: Any, value: Value, *index: Value) -> None:
        if index:
            variable.write(*index, value)
        else:
            emit("write", None, (variable.node, value.node))


def in_memory(type: Type) -> Type:
    """The type under which values are stored: bools become integers."""
    return type.of("int") if type.kind == "bool" else type


class _Array:
    """A shader's local array on the stack, with the lanes of each component side by side."""

    def __init__(self, type: Type, length: int) -> None:
        self._type, self._length = type, length
        vectors = length * type.size
        self._memory = stack(type_for(in_memory(type).kind), vectors * lane_count())
        _clear(self._memory, int_(vectors))

    def _places(self, index: Value) -> list[Value]:
        first = clamp(index, 0, self._length - 1) * self._type.size
        return [(first + each) * lane_count() + lane() for each in range(self._type.size)]

    def read(self, index: Value) -> Value:
        return self._type(*(self._memory[place] for place in self._places(index)))

    def write(self, index: Value, value: Value) -> None:
        for place, component in zip(self._places(index), value.components(), strict=True):
            self._memory[place] = component


@traced
def _clear(memory: Pointer, vectors: Value) -> None:
    for index in range(vectors):
        memory[index * lane_count() + lane()] = 0

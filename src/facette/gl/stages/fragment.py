"""The fragment stage: runs the shader over a chunk, from rows of inputs to rows of outputs.

Lanes come from unrelated pixels, so a derivative cannot look at the next lane. Instead, the
part of the shader that feeds it is evaluated again on the inputs of the neighbouring pixel. Only
where that part has control flow or texture look-ups of its own are whole quads shaded, as on a GPU.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from facette.gl.stages.embedding import Bindings, EmbeddedShader, needs_gradients
from facette.gl.stages.layout import CHUNK, Tile
from facette.gl.stages.varyings import Wanted, across_quad
from facette.gl.stages.vertex import as_words, from_words
from facette.jit import Pointer, lane, lane_count
from facette.shader import Int, Value, bool_, int_, ivec2, ivec4, where
from facette.shader.flow import Variable, branch
from facette.shader.ir import PURE, Node
from facette.shader.stage import Input, Output, Shader
from facette.shader.tracer import emit
from facette.shader.types import Type

DISCARDED = Output("discarded")
_PIXEL = Input("built-in", "pixel", ivec2)


class FragmentSpec(NamedTuple):
    shader: Shader
    bindings: Bindings
    inputs: tuple[Wanted, ...]
    needs_quads: bool
    outputs: dict[Output, Type]  # in the order of their rows in a chunk


def plan(shader: Shader, bindings: Bindings, also: tuple[Input, ...] = ()) -> FragmentSpec:
    """Work out which rows a shader reads and writes. `also` are inputs to supply regardless."""
    differentiated = [node.args[0] for node in shader.nodes("derivative")]
    differentiated += [n.args[0] for n in shader.nodes("texture") if needs_gradients(n, bindings)]
    feeding = _ancestors(differentiated)
    needs_quads = any(node.op not in PURE for node in feeding)

    inputs = [Wanted(input) for input in (*also, *shader.attrs("input"))]
    if differentiated and not needs_quads:
        inputs.append(Wanted(_PIXEL))
        inputs += [Wanted(n.attr, axis) for n in feeding if n.op == "input" for axis in (0, 1)]

    outputs = shader.outputs
    if shader.nodes("discard"):
        outputs[DISCARDED] = bool_
    for node in shader.nodes("watch"):
        outputs[Output("watch", node.attr)] = node.args[0].type
        outputs[Output("reached", node.attr)] = bool_
    return FragmentSpec(shader, bindings, tuple(dict.fromkeys(inputs)), needs_quads, outputs)


def _ancestors(nodes: list[Node]) -> list[Node]:
    """The nodes and all that they depend on, each after its arguments."""
    found: dict[Node, None] = {}
    pending = [(node, False) for node in nodes]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            found[node] = None
        elif node not in found:
            pending += [(node, True), *((arg, False) for arg in node.args)]
    return list(found)


def first_rows(types: dict[Any, Type]) -> dict[Any, int]:
    """Where each value begins when their components are laid out one after another."""
    rows, next_row = {}, 0
    for key, type in types.items():
        rows[key], next_row = next_row, next_row + type.size
    return rows


def read_rows(rows: Pointer, first: int, type: Type, index: Int) -> Value:
    return from_words([(rows + (first + i) * CHUNK)[index] for i in range(type.size)], type)


def shade_fragments(
    spec: FragmentSpec, tile: Tile, data: Value, limit: Pointer, count: Int
) -> None:
    shader = _FragmentShader(spec, tile, data, limit)
    # This kernel may have more lanes than the others. The surplus repeats a real quad, since
    # stale inputs could keep a loop running.
    if spec.shader.nodes("loop"):
        for row in range(int_(sum([wanted.input.type.size for wanted in spec.inputs]))):
            quads = (tile.inputs + row * CHUNK).cast(ivec4)
            for quad in range(
                count // 4, (count + lane_count() - 1) // lane_count() * lane_count() // 4
            ):
                quads[quad] = quads[0]

    for start in range(0, count, lane_count()):
        outputs = shader.shade(start + lane())
        words = [word for output in spec.outputs for word in as_words(outputs[output])]
        for row, word in enumerate(words):
            (tile.outputs + row * CHUNK)[start + lane()] = word


class _FragmentShader(EmbeddedShader):
    def __init__(self, spec: FragmentSpec, tile: Tile, data: Value, limit: Pointer) -> None:
        super().__init__(spec.shader, spec.bindings, data, limit)
        self._spec, self._tile = spec, tile
        self._rows = first_rows({wanted: wanted.input.type for wanted in spec.inputs})

    def shade(self, index: Int) -> dict[Output, Value]:
        self._inputs = {
            wanted: read_rows(self._tile.inputs, row, wanted.input.type, index)
            for wanted, row in self._rows.items()
        }
        self._notes = {
            output: Variable(type)
            for output, type in self._spec.outputs.items()
            if output.role in ("discarded", "watch", "reached")
        }
        return self.invoke() | {output: each.read() for output, each in self._notes.items()}

    def op_input(self, node: Node) -> Value:
        return self._inputs[Wanted(node.attr)]

    def op_discard(self, node: Node) -> None:
        self._notes[DISCARDED].write(True)

    def op_watch(self, node: Node, value: Value) -> None:
        self._notes[Output("watch", node.attr)].write(value)
        self._notes[Output("reached", node.attr)].write(True)

    def start_iteration(self, loop: Node) -> None:
        super().start_iteration(loop)
        if DISCARDED in self._notes:  # a loop may count on `discard` to end it
            branch(self._notes[DISCARDED].read(), lambda: emit("leave", None, (), loop))

    def op_derivative(self, node: Node, value: Value) -> Value:
        return self._derivative(node.args[0], node.attr)

    def gradients(self, node: Node) -> tuple[Value, Value]:
        return self._derivative(node, 0), self._derivative(node, 1)

    def _derivative(self, node: Node, axis: int) -> Value:
        own = self.value(node)
        if self._spec.needs_quads:
            other, is_second = across_quad(own, axis), lane() & (1 << axis) != 0
        else:
            pixel = self._inputs[Wanted(_PIXEL)][axis]
            other, is_second = self._at_neighbour(node, axis), pixel & 1 != 0
        return where(is_second, own - other, other - own)

    def _at_neighbour(self, result: Node, axis: int) -> Value:
        values: dict[Node, Value] = {}
        for node in _ancestors([result]):
            if node.op == "const":
                values[node] = Value(node)
            elif node.op == "input":
                values[node] = self._inputs[Wanted(node.attr, axis)]
            else:
                values[node] = self.evaluate(node, [values[arg] for arg in node.args])
        return values[result]

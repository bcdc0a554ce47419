"""Runs shader functions over arrays, through the same IR and compiler as a draw."""

import numpy as np

from facette import jit
from facette.jit.replay import Replay, in_memory
from facette.shader import int_
from facette.shader.frontend import trace_fragment
from facette.shader.types import type_of_data


def evaluate_shader(shader, inputs, count):
    """A shader's outputs by name, for inputs and non-array uniforms given as one row per item."""
    padded = -(-count // 16) * 16
    outputs = {
        output.name: np.zeros((padded, *type.shape[::-1]), in_memory(type).dtype)
        for output, type in shader.outputs.items()
    }
    arrays = {("out", name): array for name, array in outputs.items()}
    for node in shader.nodes("input") + shader.nodes("uniform"):
        name = node.attr.name if node.op == "input" else node.attr.path[0]
        rows = np.asarray(inputs[name])[np.minimum(np.arange(padded), count - 1)]
        rows = rows.swapaxes(1, 2) if rows.ndim == 3 else rows
        arrays["in", name] = np.ascontiguousarray(rows, in_memory(node.type).dtype)

    class Rows(Replay):
        def __init__(self, addresses, index):
            super().__init__()
            self.addresses, self.index = addresses, index

        def rows(self, key, type):
            return jit.Pointer(in_memory(type), self.addresses[list(arrays).index(key)])

        def op_input(self, node):
            return node.type(self.rows(("in", node.attr.name), node.type)[self.index])

        def op_uniform(self, node):
            return node.type(self.rows(("in", node.attr.path[0]), node.type)[self.index])

        def op_output(self, node, value):
            self.rows(("out", node.attr.name), value.type)[self.index] = value

    @jit.kernel(jit.PointerTo(jit.int64), int_)
    def run(addresses, count):
        for first in range(0, count, jit.lane_count()):
            Rows(addresses, first + jit.lane()).run(shader.body)

    run(np.array([jit.address_of(array) for array in arrays.values()]), count)
    return {name: array[:count] for name, array in outputs.items()}


def evaluate(function, *arrays):
    """`function` of each row of the arrays."""
    inputs = {f"a{index}": np.asarray(array) for index, array in enumerate(arrays)}
    types = {name: type_of_data(a.dtype, a.shape[1:]) for name, a in inputs.items()}
    shader = trace_fragment(lambda f, u: {0: function(*(f[name] for name in types))}, types, {})
    return evaluate_shader(shader, inputs, len(arrays[0]))[0]

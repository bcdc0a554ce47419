"""What vertex and fragment shaders have in common inside a kernel: uniforms, textures, loops."""

from __future__ import annotations

from typing import Any, NamedTuple

from facette.gl.textures import look_up
from facette.jit import Pointer, int64, stack
from facette.jit.replay import Replay, in_memory
from facette.shader import Value, clamp, int_
from facette.shader.flow import branch
from facette.shader.ir import Node
from facette.shader.stage import Output, Shader, Uniform
from facette.shader.statements import traceable
from facette.shader.textures import Sampler
from facette.shader.tracer import emit


class Bindings(NamedTuple):
    """Where a shader's uniforms lie in its draw's data, in bytes, and how its textures sample."""

    uniforms: dict[Uniform, int]
    textures: dict[Sampler, tuple[int, Any]]


class EmbeddedShader(Replay):
    """Made once in a kernel, outside its loop; `invoke` then runs the shader for each vector."""

    def __init__(self, shader: Shader, bindings: Bindings, data: Value, limit: Pointer) -> None:
        super().__init__()
        self.shader, self.bindings, self.data, self.limit = shader, bindings, data, limit
        # Loaded up here, uniforms are invariant in the kernel's loop, and so is all maths on them.
        self._loaded = {
            node: self._load(node, *map(Value, node.args))
            for node in shader.nodes("uniform")
            if all(arg.op == "const" for arg in node.args)
        }

    def invoke(self) -> dict[Output, Value]:
        self.outputs: dict[Output, Value] = {}
        self._iterations = stack(int_, 1)
        self._iterations[0] = 0
        self.run(self.shader.body)
        return self.outputs

    def op_output(self, node: Node, value: Value) -> None:
        self.outputs[node.attr] = value

    def op_uniform(self, node: Node, *indices: Value) -> Value:
        return self._loaded[node] if node in self._loaded else self._load(node, *indices)

    def _load(self, node: Node, *indices: Value) -> Value:
        element = int_(0)
        for length, index in zip(node.attr.lengths, indices, strict=True):
            element = element * length + clamp(index, 0, length - 1)
        type, offset = node.type, self.bindings.uniforms[node.attr]
        stored = Pointer(in_memory(type), self.data, offset=offset)[element].components()
        # NumPy has stored a matrix row by row.
        return type(
            *(stored[r * type.columns + c] for c in range(type.columns) for r in range(type.rows))
        )

    def op_texture(self, node: Node, *args: Value) -> Value:
        offset, variant = self.bindings.textures[node.attr.sampler]
        gradients = self.gradients(node.args[0]) if needs_gradients(node, self.bindings) else None
        descriptor = Pointer(int64, self.data, offset=offset)[0]
        return traceable(look_up)(variant, descriptor, node.attr, args, gradients)

    def gradients(self, node: Node) -> tuple[Value, Value] | None:
        """How a node's value changes along x and y, where that has a meaning."""
        return None

    def start_iteration(self, loop: Node) -> None:
        # The count lives in memory, where it stays one scalar however the lanes diverge.
        self._iterations[0] = count = self._iterations[0] + 1

        def give_up() -> None:
            self.limit.atomic_store(0)
            emit("leave", None, (), loop)

        branch(count > self.limit.atomic_load(), give_up)


def needs_gradients(node: Node, bindings: Bindings) -> bool:
    """Whether a texture look-up chooses its level from neighbouring pixels."""
    variant = bindings.textures[node.attr.sampler][1]
    return node.attr.mode in ("implicit", "bias") and variant.needs_lod

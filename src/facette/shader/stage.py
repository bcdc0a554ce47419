"""A shader stage in the IR: what it reads from the pipeline and what it hands back.

op          args             attr
input                        an `Input`: an attribute, a varying or a built-in value
uniform     array indices    a `Uniform`; the indices are clamped
output      value            an `Output`; only in the outermost block
discard                      the fragment is dropped, though it may run on for its neighbours
derivative  value            the axis: 0 for x, 1 for y
watch       value            the name under which inspection reports it
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from facette.shader.flow import Unreachable
from facette.shader.ir import Block, Node, digest, pruned
from facette.shader.tracer import Mistake, emit, tracing
from facette.shader.types import Type, bool_, int_, vec2, vec3, vec4
from facette.shader.values import Value, as_index, as_value, unify

MAX_CLIP_DISTANCES = 8
BUILT_IN_INPUTS: dict[str, dict[str, Type]] = {
    "vertex": {"vertex_id": int_, "instance_id": int_},
    "fragment": {
        "coord": vec4,
        "front_facing": bool_,
        "point_coord": vec2,
        "primitive_id": int_,
        "barycentric": vec3,
    },
}


class Input(NamedTuple):
    role: str  # "attribute", "varying" or "built-in"
    name: str
    type: Type
    interpolation: str = "smooth"  # "flat" or "centroid" applies if either stage says so


class Uniform(NamedTuple):
    """A number, vector or matrix among the uniforms, or arrays of them.

    `path` leads to it through struct members (str) and arrays (their length, an int):
    `lights[i].color` of four lights is `("lights", 4, "color")`.
    """

    path: tuple[str | int, ...]
    type: Type

    @property
    def lengths(self) -> tuple[int, ...]:
        return tuple(step for step in self.path if isinstance(step, int))


class Output(NamedTuple):
    """Roles: "position", "point_size", "clip_distance" and "varying" from a vertex shader;
    "color" and "depth" from a fragment shader.

    A varying has a name, a clip distance a number, and a colour its target's number or name.
    """

    role: str
    name: str | int = 0
    interpolation: str = "smooth"  # or "flat" or "centroid"


class Shader:
    """One traced stage. `body` reads inputs and emits outputs; it is called once."""

    def __init__(self, stage: str, body: Callable[[], None]) -> None:
        self.stage = stage
        with tracing() as block:
            try:
                body()
            except Unreachable:
                raise Mistake(f"the {stage} shader has a loop that never ends") from None
        self.body: Block = pruned(block)
        for node in self.body.walk():
            if stage != "fragment" and node.op in ("discard", "derivative"):
                raise Mistake(f"only a fragment shader can use a {node.op}")

    def nodes(self, op: str) -> list[Node]:
        return [node for node in self.body.walk() if node.op == op]

    def attrs(self, op: str) -> list[Any]:
        """The different attributes of one kind of node, such as all uniforms, in order."""
        return list(dict.fromkeys(node.attr for node in self.nodes(op)))

    @property
    def outputs(self) -> dict[Output, Type]:
        return {node.attr: node.args[0].type for node in self.nodes("output")}

    def only(self, is_wanted: Callable[[Output], bool], watches: bool = False) -> Shader:
        """The shader without its other outputs, and without all that only they need."""
        part = copy.copy(self)
        part.body = pruned(
            self.body,
            lambda node: (
                is_wanted(node.attr) if node.op == "output" else watches or node.op != "watch"
            ),
        )
        return part

    def __repr__(self) -> str:
        """The same for shaders that do the same, so that it can key compiled code."""
        return f"<{self.stage} shader {digest(self.body)}>"


def read_input(role: str, name: str, type: Type, interpolation: str = "smooth") -> Value:
    return Value(emit("input", type, (), Input(role, name, type, interpolation)))


def read_uniform(uniform: Uniform, indices: Sequence[Any] = ()) -> Value:
    return Value(emit("uniform", uniform.type, tuple(as_index(i).node for i in indices), uniform))


def write_output(output: Output, value: Value) -> None:
    emit("output", None, (value.node,), output)


def discard() -> None:
    """Drop this fragment: it changes no colour, depth or stencil."""
    emit("discard", None, ())


def _derivative(x: Any, axis: int) -> Value:
    (x,) = unify(x, least="float")
    return Value(emit("derivative", x.type, (x.node,), axis))


def dfdx(x: Any) -> Value:
    """The change in `x` per pixel to the right, within this pixel's 2x2 quad."""
    return _derivative(x, 0)


def dfdy(x: Any) -> Value:
    """The change in `x` per pixel upwards, within this pixel's 2x2 quad."""
    return _derivative(x, 1)


def fwidth(x: Any) -> Value:
    return abs(dfdx(x)) + abs(dfdy(x))


def watch(name: str, value: Any) -> Any:
    """Mark a value for `Framebuffer.inspect` to report, and return it. Draws do not pay for it."""
    emit("watch", None, (as_value(value).node,), str(name))
    return value

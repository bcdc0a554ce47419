"""Texture look-ups in the IR.

op        args                       attr
texture   coordinate, *level args    a `Lookup`
"""

from typing import Any, NamedTuple

from facette.shader.tracer import Mistake, emit
from facette.shader.types import Type, float_, int_, type_for
from facette.shader.values import Value, as_value

# For each kind of texture: the coordinates that are filtered, and those that a look-up takes.
DIMENSIONS = {"2d": (2, 2), "2d_array": (2, 3), "3d": (3, 3), "cube": (3, 3)}


class Sampler:
    """A texture among the uniforms. `path` leads to it by member names and array indices."""

    def __init__(
        self, path: tuple[str | int, ...], target: str, kind: str = "float", shadow: bool = False
    ) -> None:
        self.path, self.target, self.kind, self.shadow = path, target, kind, shadow

    def __repr__(self) -> str:
        return f"Sampler({self.path}, {self.target!r}, {self.kind!r}, {self.shadow})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sampler) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.path)


def glsl_type(target: str, kind: str, shadow: bool) -> str:
    shape = {"2d": "2D", "2d_array": "2DArray", "3d": "3D", "cube": "Cube"}[target]
    return f"{'' if kind == 'float' else kind[0]}sampler{shape}{'Shadow' * shadow}"


class Lookup(NamedTuple):
    """`mode` tells the arguments after the coordinate.

    "implicit": none; "bias": a bias; "lod": a level; "grad": the two gradients; "fetch": an
    integer level, with an integer coordinate; "size": the level alone, with no coordinate.
    A depth-compare look-up has its reference as the coordinate's last component.
    """

    sampler: Sampler
    mode: str
    offset: tuple[int, ...] | None = None  # in texels


def _checked(thing: Any, type: Type, what: str) -> Value:
    value = as_value(thing)
    if value.type.shape != type.shape or (value.type.is_float and not type.is_float):
        raise Mistake(f"the {what} of this texture look-up must be {type}, not {value.type}")
    return type(value)


def _dimensions(sampler: Any) -> tuple[int, int]:
    if not isinstance(sampler, Sampler):
        raise Mistake("expected a texture; pass a gl.Texture among the uniforms")
    return DIMENSIONS[sampler.target]


def _look_up(sampler: Sampler, mode: str, coord: Any, offset: Any, *rest: Value) -> Value:
    filtered, count = _dimensions(sampler)
    if mode == "fetch":
        if sampler.target == "cube" or sampler.shadow:
            raise Mistake("cube and depth-compare textures have no texel fetch")
        coord = _checked(coord, type_for("int", count), "coordinate")
    else:
        coord = _checked(coord, type_for("float", count + sampler.shadow), "coordinate")
    if offset is not None:
        offset = _checked(offset, type_for("int", filtered), "offset").node
        if offset.op != "const" or sampler.target == "cube":
            raise Mistake("a texel offset must be a constant, and cube textures have none")
    type = float_ if sampler.shadow else type_for(sampler.kind, 4)
    args = tuple(arg.node for arg in (coord, *rest))
    return Value(emit("texture", type, args, Lookup(sampler, mode, offset and offset.attr)))


def texture(sampler: Sampler, coord: Any, bias: Any = None, *, offset: Any = None) -> Value:
    """The filtered texture, at the level of detail that suits this pixel."""
    if bias is None:
        return _look_up(sampler, "implicit", coord, offset)
    return _look_up(sampler, "bias", coord, offset, _checked(bias, float_, "bias"))


def texture_lod(sampler: Sampler, coord: Any, lod: Any, *, offset: Any = None) -> Value:
    return _look_up(sampler, "lod", coord, offset, _checked(lod, float_, "level"))


def texture_grad(sampler: Sampler, coord: Any, dx: Any, dy: Any, *, offset: Any = None) -> Value:
    """The texture at the level for a coordinate that changes by `dx` and `dy` per pixel."""
    type = type_for("float", _dimensions(sampler)[0])
    gradients = (_checked(each, type, "gradient") for each in (dx, dy))
    return _look_up(sampler, "grad", coord, offset, *gradients)


def texel_fetch(sampler: Sampler, texel: Any, lod: Any = 0, *, offset: Any = None) -> Value:
    """One texel, unfiltered; zero outside the texture."""
    return _look_up(sampler, "fetch", texel, offset, _checked(lod, int_, "level"))


def texture_size(sampler: Sampler, lod: Any = 0) -> Value:
    type = type_for("int", 2 if _dimensions(sampler)[1] == 2 or sampler.target == "cube" else 3)
    level = _checked(lod, int_, "level")
    return Value(emit("texture", type, (level.node,), Lookup(sampler, "size")))

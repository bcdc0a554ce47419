"""GLSL's types beyond the IR's numbers, vectors and matrices.

While tracing, a struct or an array is a tuple of its parts, and `void` is None.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from facette.glsl.frontend.limits import MAX_COMPONENTS, MAX_TYPE_DEPTH
from facette.shader.flow import fitted
from facette.shader.tracer import Mistake
from facette.shader.types import Type, type_for


@dataclass(frozen=True)
class Opaque:
    """`void`, or a sampler with the fields of a `textures.Sampler`."""

    name: str
    target: str = ""
    kind: str = "float"
    shadow: bool = False

    def __str__(self) -> str:
        return self.name


class Aggregate:
    def __init__(self, parts: list[AnyType], copies: int = 1) -> None:
        inner = [part for part in parts if isinstance(part, Aggregate)]
        self.leaves: int = copies * sum(map(leaf_count, parts))
        self.size: int = copies * sum(getattr(part, "size", 1) for part in parts)
        self.depth: int = 1 + max((part.depth for part in inner), default=0)
        self.is_opaque: bool = any(map(is_opaque, parts))
        if VOID in parts:
            raise Mistake("a struct or an array cannot hold void")
        if self.size > MAX_COMPONENTS:
            raise Mistake(f"{self} holds more than {MAX_COMPONENTS:,} numbers")
        if self.depth > MAX_TYPE_DEPTH:
            raise Mistake(f"structs and arrays nest more than {MAX_TYPE_DEPTH} deep")


class Struct(Aggregate):
    """Each declaration is a type of its own, whatever its name and members."""

    def __init__(self, name: str, members: dict[str, AnyType]) -> None:
        self.name, self.members = name, members
        self.positions = {member: at for at, member in enumerate(members)}
        super().__init__(list(members.values()))

    def __str__(self) -> str:
        return self.name


class Array(Aggregate):
    def __init__(self, element: AnyType, length: int) -> None:
        self.element, self.length = element, length
        if isinstance(element, Array):
            raise Mistake("GLSL ES has no arrays of arrays")
        super().__init__([element], length)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Array) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.element, self.length))

    def __str__(self) -> str:
        return f"{self.element}[{self.length or ''}]"


AnyType: TypeAlias = Type | Opaque | Struct | Array
VOID = Opaque("void")
UNSIZED = 0  # the length of `float a[]`, until its initializer gives one


def leaf_count(type: AnyType) -> int:
    """How many scalars, vectors, matrices and samplers make up a value."""
    return type.leaves if isinstance(type, Aggregate) else 1


def is_opaque(type: AnyType) -> bool:
    return type.is_opaque if isinstance(type, Aggregate) else isinstance(type, Opaque)


def built(type: AnyType, leaf: Callable[[str, Any], Any], name: str = "") -> Any:
    """A value whose leaves come from `leaf(name, type)`, with names such as `s.x` and `a[0]`."""
    if isinstance(type, Struct):
        return tuple(built(part, leaf, f"{name}.{key}") for key, part in type.members.items())
    if isinstance(type, Array):
        return tuple(built(type.element, leaf, f"{name}[{at}]") for at in range(type.length))
    return leaf(name, type)


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from flattened(part)
    else:
        yield value


def named_leaves(type: AnyType, name: str = "") -> dict[str, Any]:
    """The type of each leaf, by its name."""
    found: dict[str, Any] = {}
    built(type, found.__setitem__, name)
    return found


def zero(type: AnyType) -> Any:
    if isinstance(type, Array):
        return (zero(type.element),) * type.length
    if isinstance(type, Struct):
        return tuple(map(zero, type.members.values()))
    return fitted(0, type) if isinstance(type, Type) else None


def _named_types(version: int) -> Iterator[tuple[str, AnyType]]:
    is_300 = version == 300
    yield "void", VOID
    for kind in ("bool", "int", "float", *["uint"] * is_300):
        for rows in range(1, 5):
            yield str(type_for(kind, rows)), type_for(kind, rows)
    for columns in range(2, 5):
        yield f"mat{columns}", type_for("float", columns, columns)
        for rows in range(2, 5) if is_300 else ():
            yield f"mat{columns}x{rows}", type_for("float", rows, columns)
    targets = {
        "2D": "2d",
        "Cube": "cube",
        **({"3D": "3d", "2DArray": "2d_array"} if is_300 else {}),
    }
    for suffix, target in targets.items():
        for prefix, kind in {"": "float", **({"i": "int", "u": "uint"} if is_300 else {})}.items():
            yield (name := f"{prefix}sampler{suffix}"), Opaque(name, target, kind)
        if is_300 and target != "3d":
            yield (name := f"sampler{suffix}Shadow"), Opaque(name, target, shadow=True)


TYPES = {version: dict(_named_types(version)) for version in (100, 300)}

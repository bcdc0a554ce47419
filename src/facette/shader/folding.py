"""Arithmetic that is done while tracing, with the results that compiled code would give."""

from collections.abc import Callable
from typing import Any

import numpy as np

from facette.shader.ir import Node
from facette.shader.types import Type

Array = np.ndarray[Any, Any]


def constant(type: Type, components: Any) -> Node:
    """A constant, rounded or wrapped to its type."""
    with np.errstate(all="ignore"):
        return Node("const", type, (), tuple(np.asarray(components).astype(type.dtype).tolist()))


def convertible_range(source: Type, target: Type) -> tuple[float, float]:
    """The floats that fit an integer type. Conversion clamps to them, and NaN to the lower."""
    limits = np.iinfo(target.dtype)
    beyond = source.dtype.type(limits.max + 1)
    return float(limits.min), float(np.nextafter(beyond, source.dtype.type(0)))


def _divide(a: Array, b: Array) -> Array:
    return a / b if a.dtype.kind == "f" else (a - _remainder(a, b)) // np.where(b == 0, 1, b)


def _remainder(a: Array, b: Array) -> Array:
    return np.fmod(a, np.where(b == 0, 1, b))


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "rem": _remainder,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": lambda a, b: a << (b & (8 * a.itemsize - 1)),
    "shr": lambda a, b: a >> (b & (8 * a.itemsize - 1)),
    "min": lambda a, b: np.where(a < b, a, b),
    "max": lambda a, b: np.where(a > b, a, b),
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "neg": np.negative,
    "not": np.invert,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "round": np.rint,
    "select": np.where,
}
# The right operand that leaves the left one as it is. Adding 0.0 is absent: it turns -0.0 to 0.0.
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "div": 1, "or": 0, "xor": 0, "shl": 0, "shr": 0}


def fold(op: str, type: Type, args: tuple[Node, ...], attr: Any) -> Node | None:
    """A constant or an existing node that equals the operation's result, if there is one."""
    if all(arg.op == "const" for arg in args):
        return _evaluate(op, type, args, attr)
    if op == "select" and args[0].op == "const" and args[0].type.size == 1:
        chosen = args[1] if args[0].attr[0] else args[2]
        return chosen if chosen.type is type else None
    if op in _NEUTRAL or (op == "and" and type.kind == "bool"):
        for kept, other in (args, args[::-1]) if op in ("add", "mul", "or", "and") else (args,):
            if other.op == "const" and kept.type is type and not (op == "add" and type.is_float):
                if all(component == _NEUTRAL.get(op, True) for component in other.attr):
                    return kept
    if op == "swizzle":
        return _part_taken(args[0], attr, type)
    return None


def _part_taken(whole: Node, components: tuple[int, ...], type: Type) -> Node | None:
    start = 0
    for part in whole.args if whole.op == "construct" else (whole,):
        if part.type is type and components == tuple(range(start, start + type.size)):
            return part
        start += part.type.size
    return None


def _evaluate(op: str, type: Type, args: tuple[Node, ...], attr: Any) -> Node | None:
    if op == "construct":
        return Node("const", type, (), tuple(c for arg in args for c in arg.attr))
    if op == "swizzle":
        return Node("const", type, (), tuple(args[0].attr[index] for index in attr))
    arrays = [np.array(arg.attr, arg.type.dtype) for arg in args]
    if op == "bitcast":
        result = arrays[0].view(type.dtype)
        # A NaN's payload would not survive as a Python float.
        return None if type.is_float and np.isnan(result).any() else constant(type, result)
    if op == "convert":
        if args[0].type.is_float and type.dtype.kind in "iu":
            low, high = convertible_range(args[0].type, type)
            return constant(type, np.fmin(np.fmax(arrays[0], low), high))
        return constant(type, arrays[0])
    if op not in _OPERATIONS:
        return None
    with np.errstate(all="ignore"):
        return constant(type, np.broadcast_to(_OPERATIONS[op](*arrays), type.size))

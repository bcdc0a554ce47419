"""GLSL's operators and constructors: the types that they take and give, and what they trace."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

from facette.glsl.frontend.types import UNSIZED, AnyType, Array, Struct, flattened, is_opaque
from facette.shader.functions import all_, matmul
from facette.shader.tracer import Mistake
from facette.shader.types import Type, bool_, type_for
from facette.shader.values import Value, binary, convert

ONLY_IN_300 = ("%", "<<", ">>", "&", "|", "^", "~")
_NUMBERS, _INTEGERS = ("int", "uint", "float"), ("int", "uint")
_PER_COMPONENT = {
    "+": ("add", _NUMBERS), "-": ("sub", _NUMBERS), "*": ("mul", _NUMBERS), "/": ("div", _NUMBERS),
    "%": ("rem", _INTEGERS), "&": ("and", _INTEGERS), "|": ("or", _INTEGERS),
    "^": ("xor", _INTEGERS),
}  # fmt: skip
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_UNARY: dict[str, tuple[Callable[[Value], Value], tuple[str, ...]]] = {
    "+": (operator.pos, _NUMBERS),
    "-": (operator.neg, _NUMBERS),
    "++": (lambda x: x + 1, _NUMBERS),
    "--": (lambda x: x - 1, _NUMBERS),
    "~": (operator.invert, _INTEGERS),
    "!": (operator.invert, ("bool",)),
}


class Operation(NamedTuple):
    """`trace` takes the operands' values.

    Where some operands are `outputs`, it returns their new values after the result.
    """

    result: AnyType
    trace: Callable[..., Any]
    outputs: tuple[int, ...] = ()


def unary_operation(sign: str, type: AnyType) -> Operation:
    trace, kinds = _UNARY[sign]
    if not isinstance(type, Type) or type.kind not in kinds or (sign == "!" and type.size > 1):
        raise Mistake(f"there is no operator {sign} for {type}")
    return Operation(type, trace)


def binary_operation(sign: str, a: AnyType, b: AnyType) -> Operation:
    if sign in ("==", "!=") and a == b and not is_opaque(a):
        return Operation(bool_, _equal if sign == "==" else lambda a, b: ~_equal(a, b))
    advice = ""
    if isinstance(a, Type) and isinstance(b, Type):
        if found := _numeric_operation(sign, a, b):
            return found
        if a.kind != b.kind:
            advice = conversion_advice(a, b)
        elif sign == "%" and a.is_float:
            advice = "; use mod()"
    raise Mistake(f"there is no operator {sign} for {a} and {b}{advice}")


def conversion_advice(a: AnyType, b: AnyType) -> str:
    if isinstance(a, Type) and isinstance(b, Type) and a.kind != b.kind:
        return "; GLSL converts nothing by itself, so write 1.0 for 1, or float(i) for i"
    return ""


def _numeric_operation(sign: str, a: Type, b: Type) -> Operation | None:
    if sign in ("<<", ">>"):
        if a.kind in _INTEGERS and b.kind in _INTEGERS and b.size in (1, a.size):
            op = "shl" if sign == "<<" else "shr"
            return Operation(a, lambda x, bits: binary(op, x, convert(bits, a.kind)))
    elif sign in ("&&", "||", "^^"):
        if a is b is bool_:
            return Operation(
                bool_, {"&&": operator.and_, "||": operator.or_}.get(sign, operator.ne)
            )
    elif sign in _ORDERS:
        if a is b and a.size == 1 and a is not bool_:
            return Operation(bool_, _ORDERS[sign])
    elif sign in _PER_COMPONENT and a.kind == b.kind and a.kind in _PER_COMPONENT[sign][1]:
        if sign == "*" and a.size > 1 and b.size > 1 and (a.is_matrix or b.is_matrix):
            if (a.columns if a.is_matrix else a.rows) == b.rows:
                shape = (a.rows, b.columns) if a.is_matrix else (b.columns,)
                return Operation(type_for("float", *shape), matmul)
        elif a is b or a.size == 1 or b.size == 1:
            return Operation(b if a.size == 1 else a, partial(binary, _PER_COMPONENT[sign][0]))
    return None


def _equal(a: Any, b: Any) -> Value:
    pairs = zip(flattened(a), flattened(b), strict=True)
    return reduce(operator.and_, (all_(x == y) for x, y in pairs))


def constructor(type: AnyType, given: Sequence[AnyType]) -> Operation:
    found = ", ".join(map(str, given)) or "nothing"
    if is_opaque(type):
        raise Mistake(f"there is no constructor of {type}")
    if isinstance(type, Array) and type.length == UNSIZED and given:
        type = Array(type.element, len(given))
    if isinstance(type, Array):
        if len(given) != type.length or not given or any(t != type.element for t in given):
            found = ", ".join(dict.fromkeys(map(str, given)))
            raise Mistake(f"cannot make {type} of {len(given)} values ({found})")
        return Operation(type, lambda *parts: parts)
    if isinstance(type, Struct):
        if list(given) != list(type.members.values()):
            raise Mistake(f"{type} takes {', '.join(map(str, type.members.values()))}, not {found}")
        return Operation(type, lambda *parts: parts)

    assert isinstance(type, Type)
    parts = [part for part in given if isinstance(part, Type)]
    if not parts or len(parts) < len(given):
        raise Mistake(f"cannot make {type} of {found}")
    if len(parts) == 1 and (parts[0].size == 1 or (parts[0].is_matrix and type.is_matrix)):
        return Operation(type, type)
    # The last argument must add something, and may have components to spare.
    missing = type.size - sum(part.size for part in parts[:-1])
    if not 0 < missing <= parts[-1].size or (type.is_matrix and any(p.is_matrix for p in parts)):
        raise Mistake(f"{type} needs {type.size} components, and cannot be made of {found}")
    return Operation(type, lambda *values: type(*values[:-1], values[-1].take(range(missing))))

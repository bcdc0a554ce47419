"""Python's, `math`'s and NumPy's functions, made to work on traced values."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from facette.shader import flow
from facette.shader import functions as fn
from facette.shader.tracer import Mistake
from facette.shader.types import bool_, float_, int_
from facette.shader.values import Value, as_value, where

_MATHS: dict[str, Callable[..., Any]] = {
    name: getattr(fn, name)
    for name in (
        "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 log2 sqrt "
        "radians degrees isnan isinf"
    ).split()
} | {
    "atan2": fn.atan,
    "log": lambda x, base=None: fn.log(x) if base is None else fn.log(x) / fn.log(base),
    "log10": lambda x: fn.log2(x) * math.log10(2),
    "fmod": lambda x, y: x - y * fn.trunc(x / y),
    "fabs": fn.abs_,
    "pow": fn.power,
    "hypot": lambda *sides: fn.length(sides),
}
_ROUNDING = {"floor": fn.floor, "ceil": fn.ceil, "trunc": fn.trunc}
_OPERATORS = {
    "add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "remainder": "mod",
    "floor_divide": "floordiv", "power": "pow", "matmul": "matmul", "less": "lt", "greater": "gt",
    "less_equal": "le", "greater_equal": "ge", "equal": "eq", "not_equal": "ne", "negative": "neg",
    "absolute": "abs", "bitwise_and": "and_", "bitwise_or": "or_", "bitwise_xor": "xor",
    "left_shift": "lshift", "right_shift": "rshift",
}  # fmt: skip
_UFUNCS = _MATHS | _ROUNDING | {"minimum": fn.min_, "maximum": fn.max_, "sign": fn.sign}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "dot": fn.matmul,
    "cross": fn.cross,
    "clip": fn.clamp,
    "where": where,
    "norm": lambda vector: fn.length(vector),
}


def of_ufunc(ufunc: Any, method: str, options: dict[str, Any]) -> Callable[..., Any]:
    name = ufunc.__name__
    if method == "__call__" and not options:
        if name in _OPERATORS:
            return lambda first, *rest: getattr(operator, _OPERATORS[name])(as_value(first), *rest)
        if function := _UFUNCS.get(name.replace("arc", "a")):
            return function
    raise _refusal(name)


def of_function(function: Any, options: dict[str, Any]) -> Callable[..., Any]:
    if options or function.__name__ not in _FUNCTIONS:
        raise _refusal(function.__name__)
    return _FUNCTIONS[function.__name__]


def _refusal(name: str) -> Mistake:
    return Mistake(f"numpy.{name} does not work on shader values; use facette.shader's functions")


def _for_values(plain: Callable[..., Any], traced: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **keywords: Any) -> Any:
        is_traced = any(isinstance(arg, Value) for arg in args)
        return (traced if is_traced else plain)(*args, **keywords)

    return call


def _reduction(plain: Callable[..., Any], pair: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **keywords: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        if keywords or not any(isinstance(item, Value) for item in items):
            return plain(items, **keywords)
        return reduce(pair, items)

    return call


def _extreme(plain: Callable[..., Any], pair: Callable[..., Any], beats: Any) -> Callable[..., Any]:
    """`min` or `max`. With a key, it chooses among whole records, such as hits by distance."""

    def call(*args: Any, **keywords: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        if not (items and (key := keywords.get("key"))):
            return _reduction(plain, pair)(items, **keywords)

        def better(old: Any, new: Any) -> Any:
            return flow.branch(beats(new[0], old[0]), lambda: new, lambda: old)

        return reduce(better, [(key(item), item) for item in items])[1]

    return call


def _round(x: Value, digits: int | None = None) -> Value:
    return _to_int(fn.round_)(x) if digits is None else fn.round_(x * 10.0**digits) / 10.0**digits


def _to_int(rounding: Callable[..., Value]) -> Callable[..., Value]:
    return lambda x: x.type.of("int")(rounding(x))


_TRACED: dict[Any, Callable[..., Any]] = {
    float: lambda x: float_(x) if x.type.size == 1 else x.type.of("float")(x),
    int: lambda x: int_(x) if x.type.size == 1 else x.type.of("int")(x),
    bool: bool_,
    round: _round,
    divmod: lambda a, b: (a // b, a % b),
    **{getattr(math, name): function for name, function in _MATHS.items()},
    **{getattr(math, name): _to_int(function) for name, function in _ROUNDING.items()},
}

# By identity, since what a shader calls need not be hashable.
COUNTERPARTS: dict[int, Callable[..., Any]] = {
    id(min): _extreme(min, fn.min_, operator.lt),
    id(max): _extreme(max, fn.max_, operator.gt),
    id(any): _reduction(any, lambda a, b: bool_(a) | bool_(b)),
    id(all): _reduction(all, lambda a, b: bool_(a) & bool_(b)),
    **{id(plain): _for_values(plain, traced) for plain, traced in _TRACED.items()},
}

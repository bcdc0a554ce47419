"""The overloads of GLSL's built-in functions. `facette.shader` holds their definitions."""

import operator
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from facette.glsl.frontend.lookups import lookup_overloads
from facette.glsl.frontend.operators import Operation
from facette.glsl.frontend.types import TYPES, AnyType
from facette.shader import functions, packing, stage
from facette.shader.builtin import BUILTINS
from facette.shader.types import type_for

# The specification's generic types: F, I, U and B are scalars or vectors of one length, Fv and
# its like only the vectors. M is any matrix, T its transpose, C a column of it, R a row, and Q a
# square matrix. The result comes last.
_IN_BOTH = {
    "radians degrees sin cos tan asin acos atan exp log exp2 log2 sqrt inversesqrt": "F F",
    "abs sign floor ceil fract normalize": "F F",
    "atan pow mod min max step reflect": "F F F",
    "mod min max": "F float F",
    "step": "float F F",
    "clamp mix smoothstep faceforward": "F F F F",
    "clamp": "F float float F",
    "mix refract": "F F float F",
    "smoothstep": "float float F F",
    "length": "F float",
    "distance dot": "F F float",
    "cross": "vec3 vec3 vec3",
    "matrixCompMult": "M M M",
    "lessThan lessThanEqual greaterThan greaterThanEqual": "Fv Fv Bv, Iv Iv Bv, Uv Uv Bv",
    "equal notEqual": "Fv Fv Bv, Iv Iv Bv, Uv Uv Bv, Bv Bv Bv",
    "any all": "Bv bool",
    "not": "Bv Bv",
}
_IN_300 = {
    "sinh cosh tanh asinh acosh atanh trunc round roundEven": "F F",
    "abs sign": "I I",
    "modf": "F F F",
    "min max": "I I I, I int I, U U U, U uint U",
    "clamp": "I I I I, I int int I, U U U U, U uint uint U",
    "mix": "F F B F",
    "isnan isinf": "F B",
    "floatBitsToInt": "F I",
    "floatBitsToUint": "F U",
    "intBitsToFloat": "I F",
    "uintBitsToFloat": "U F",
    "packSnorm2x16 packUnorm2x16 packHalf2x16": "vec2 uint",
    "unpackSnorm2x16 unpackUnorm2x16 unpackHalf2x16": "uint vec2",
    "outerProduct": "C R M",
    "transpose": "M T",
    "determinant": "Q float",
    "inverse": "Q Q",
}
_IN_FRAGMENTS = {"dFdx dFdy fwidth": "F F"}

# The functions that are not in `BUILTINS` under their own name.
_DEFINITIONS: dict[str, Callable[..., Any]] = {
    "abs": functions.abs_, "min": functions.min_, "max": functions.max_, "sqrt": functions.sqrt,
    "floor": functions.floor, "round": functions.round_, "roundEven": functions.round_,
    "mix": functions.mix, "pow": functions.pow_, "atan": functions.atan,
    "modf": lambda x, whole: functions.modf(x), "any": functions.any_, "all": functions.all_,
    "not": operator.invert, "matrixCompMult": operator.mul, "lessThan": operator.lt,
    "lessThanEqual": operator.le, "greaterThan": operator.gt, "greaterThanEqual": operator.ge,
    "equal": operator.eq, "notEqual": operator.ne,
    "floatBitsToInt": packing.float_bits_to_int, "floatBitsToUint": packing.float_bits_to_uint,
    "intBitsToFloat": packing.int_bits_to_float, "uintBitsToFloat": packing.uint_bits_to_float,
    "dFdx": stage.dfdx, "dFdy": stage.dfdy, "fwidth": stage.fwidth,
}  # fmt: skip


def _generic_types() -> Iterator[dict[str, AnyType]]:
    """Each way to give the generic types a size."""
    for rows in range(1, 5):
        kinds = zip("FIUB", ("float", "int", "uint", "bool"), strict=True)
        generic: dict[str, AnyType] = {letter: type_for(kind, rows) for letter, kind in kinds}
        yield generic
        if rows > 1:
            yield {f"{letter}v": type for letter, type in generic.items()}
            for columns in range(2, 5):
                shapes = {"M": (rows, columns), "T": (columns, rows), "C": (rows,), "R": (columns,)}
                yield {k: type_for("float", *s) for k, s in {**shapes, "Q": (rows, rows)}.items()}


def _signatures(patterns: str) -> Iterator[list[AnyType]]:
    for generic in _generic_types():
        known = {**TYPES[300], **generic}
        for pattern in patterns.split(","):
            if all(word in known for word in pattern.split()):
                yield [known[word] for word in pattern.split()]


@lru_cache(maxsize=1024)
def overloads(name: str, version: int, stage: str) -> dict[tuple[AnyType, ...], Operation]:
    """A built-in function's meaning for each list of argument types; empty if there is none."""
    found = dict(lookup_overloads(name, version, stage))
    tables = [_IN_BOTH] + [_IN_300] * (version == 300) + [_IN_FRAGMENTS] * (stage == "fragment")
    for table in tables:
        for names, patterns in table.items():
            if name in names.split():
                trace = _DEFINITIONS.get(name) or BUILTINS[name]
                for *parameters, result in _signatures(patterns):
                    found[(*parameters,)] = Operation(result, trace, (1,) * (name == "modf"))
    return found


def folds(name: str) -> bool:
    """Whether a built-in function of constants is a constant expression."""
    return not name.startswith(("tex", "dFd", "fwidth"))

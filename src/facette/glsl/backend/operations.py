"""The GLSL expression for each operation of the IR that computes a value."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from facette.errors import ShaderError
from facette.glsl.backend.library import Library
from facette.glsl.backend.syntax import (
    Expression,
    call,
    column_type,
    comparison,
    conditional,
    constructed,
    element,
    infix,
    literal,
    negated,
    part,
    prefix,
    type_name,
)
from facette.shader.textures import Lookup
from facette.shader.types import Type, float_, int_, type_for

_SIGNS = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "shl": "<<", "shr": ">>",
    "and": "&", "or": "|", "xor": "^",
}  # fmt: skip
_COMPARISONS = {
    "lt": ("<", "lessThan"), "le": ("<=", "lessThanEqual"), "eq": ("==", "equal"),
    "ne": ("!=", "notEqual"),
}  # fmt: skip
_BITCASTS = {
    ("float", "int"): "floatBitsToInt", ("float", "uint"): "floatBitsToUint",
    ("int", "float"): "intBitsToFloat", ("uint", "float"): "uintBitsToFloat",
}  # fmt: skip
# The arguments that GLSL lets be scalars beside vectors, as long as all of these are.
_MAY_BE_SCALAR = {
    "min": (1,), "max": (1,), "mod": (1,), "clamp": (1, 2), "mix": (2,), "step": (0,),
    "smoothstep": (0, 1), "refract": (2,),
}  # fmt: skip
# Functions whose arguments need not have the shape of their result.
_OF_WHOLE_VALUES = frozenset(
    "dot length distance outerProduct transpose determinant inverse packUnorm2x16 packSnorm2x16 "
    "packHalf2x16 unpackUnorm2x16 unpackSnorm2x16 unpackHalf2x16".split()
)
_LOOK_UPS = {
    "implicit": "texture", "bias": "texture", "lod": "textureLod", "grad": "textureGrad",
    "fetch": "texelFetch", "size": "textureSize",
}  # fmt: skip
_TEXEL_OFFSETS = range(-8, 8)


class Operations:
    """`held` gives an expression that may be repeated, by putting it in a variable if need be."""

    def __init__(self, library: Library, held: Callable[[Expression], Expression]) -> None:
        self._library, self._held = library, held

    def apply(
        self, op: str, type: Type, args: Sequence[Expression], attr: Any = None
    ) -> Expression:
        if op == "swizzle":
            return self._swizzle(type, args[0], attr)
        if op == "construct":
            return self._construct(type, args)
        if op == "builtin" and attr == "matmul":
            return (
                call(type, "dot", *args) if type is float_ else infix(type, args[0], "*", args[1])
            )
        if op == "builtin" and attr in _OF_WHOLE_VALUES:
            return call(type, attr, *args)
        if type.is_matrix and not _suits_matrices(op, type, args):
            args = [self._held(arg) for arg in args]
            columns = [
                self.apply(op, column_type(type), [_column(arg, at) for arg in args], attr)
                for at in range(type.columns)
            ]
            return constructed(type, *columns)
        if op in _SIGNS:
            return self._arithmetic(op, type, *args)
        if op in _COMPARISONS:
            return self._compare(op, type, *args)
        if op in ("convert", "bitcast", "truncate"):
            return self._cast(op, type, *args)
        if op == "select":
            return self._select(type, *args)
        if op == "pick":
            return self._pick(type, *args)
        return self._function(attr if op == "builtin" else op, type, args)

    def _swizzle(self, type: Type, whole: Expression, components: Sequence[int]) -> Expression:
        if whole.type.size == 1:
            return self._spread(whole, type)
        if not whole.type.is_matrix and not type.is_matrix:
            return part(type, whole, "." + "".join("xyzw"[at] for at in components))
        rows = whole.type.rows
        if type.is_matrix:
            corner = [c * rows + r for c in range(type.columns) for r in range(type.rows)]
            if type.is_float and whole.type.is_matrix and type.rows <= rows:
                if list(components) == corner:
                    return constructed(type, whole)
            whole, starts = self._held(whole), range(0, type.size, type.rows)
            columns = [components[start : start + type.rows] for start in starts]
            return constructed(type, *(self._swizzle(column_type(type), whole, c) for c in columns))
        if len({at // rows for at in components}) > 1:
            whole, scalar = self._held(whole), type_for(type.kind)
            return constructed(type, *(self._swizzle(scalar, whole, [at]) for at in components))
        column, within = _column(whole, components[0] // rows), [at % rows for at in components]
        return column if within == list(range(rows)) else self._swizzle(type, column, within)

    def _construct(self, type: Type, parts: Sequence[Expression]) -> Expression:
        if (type.is_float or not type.is_matrix) and not any(p.type.is_matrix for p in parts):
            return constructed(type, *parts)
        scalar = type_for(type.kind)
        scalars = [
            whole if whole.type is scalar else self._swizzle(scalar, whole, [at])
            for whole in map(self._held, parts)
            for at in range(whole.type.size)
        ]
        starts = range(0, type.size, type.rows)
        columns = [constructed(column_type(type), *scalars[at : at + type.rows]) for at in starts]
        return constructed(type, *columns) if type.is_matrix else columns[0]

    def _spread(self, value: Expression, shape: Type) -> Expression:
        """The value in a shape; a scalar fills all of it."""
        type = shape.of(value.type.kind)
        if value.type is type:
            return value
        if value.constant:
            return literal(type, value.constant)
        if type.is_matrix:
            column = self._held(self._spread(value, column_type(type)))
            return constructed(type, *[column] * type.columns)
        return constructed(type, value)

    def _arithmetic(self, op: str, type: Type, a: Expression, b: Expression) -> Expression:
        sign = _SIGNS[op]
        if type.kind == "bool":
            if type.size == 1:
                return infix(type, a, sign * 2, b)
            a, b = (constructed(each.type.of("int"), each) for each in (a, b))
            return constructed(type, infix(type.of("int"), a, sign, b))
        if op == "mul" and a.type.is_matrix and b.type.is_matrix:
            return call(type, "matrixCompMult", a, b)
        if op in ("shl", "shr"):
            if b.constant:
                b = literal(b.type, [count & 31 for count in b.constant])
            else:
                b = infix(b.type, b, "&", literal(type_for(type.kind), [31]))
            a = self._spread(a, type)
        elif op in ("div", "rem") and not type.is_float:
            # GLSL leaves `%` undefined for negative numbers.
            if not (b.constant and min(b.constant) > 0 and (op == "div" or type.kind == "uint")):
                function = "quotient" if op == "div" else "remainder"
                return self._library.call(type, function, *(self._spread(x, type) for x in (a, b)))
        return infix(type, a, sign, b)

    def _compare(self, op: str, type: Type, a: Expression, b: Expression) -> Expression:
        if op == "ne" and a is b and a.type.is_float:
            return call(type, "isnan", a)  # drivers take `x != x` to be false
        sign, function = _COMPARISONS[op]
        if type.size == 1:
            return comparison(a, sign, b)
        return call(type, function, self._spread(a, type), self._spread(b, type))

    def _cast(self, op: str, type: Type, value: Expression) -> Expression:
        if op == "bitcast" and (function := _BITCASTS.get((value.type.kind, type.kind))):
            return call(type, function, value)
        if op == "convert" and value.type.is_float and type.kind != "bool":
            return self._library.call(type, f"to_{type.kind}", value)
        return constructed(type, value)

    def _select(
        self, type: Type, condition: Expression, a: Expression, b: Expression
    ) -> Expression:
        a, b = self._spread(a, type), self._spread(b, type)
        if condition.type.size == 1:
            return conditional(condition, a, b)
        if type.is_float:
            return call(type, "mix", b, a, condition)
        return self._library.call(type, "choose", condition, a, b)

    def _pick(self, type: Type, index: Expression, *choices: Expression) -> Expression:
        if all(each.constant and not any(map(math.isnan, each.constant)) for each in choices):
            array = self._library.table(choices)
        else:
            array = call(type, f"{type_name(type)}[{len(choices)}]", *choices)
        return element(type, array, clamped(index, len(choices)))

    def _function(self, name: str, type: Type, args: Sequence[Expression]) -> Expression:
        """Those that work on each component, and the geometric ones that give a vector."""
        x = args[0]
        if name == "neg":
            return prefix("-", x)
        if name == "not" and (type.kind != "bool" or type.size == 1):
            return negated(x) if type.kind == "bool" else prefix("~", x)
        if type.kind == "uint" and name in ("abs", "sign"):
            return x if name == "abs" else call(type, "min", x, literal(type, [1]))

        spread = [self._spread(arg, type) for arg in args]
        if name == "pow":
            return self._power(type, *spread)
        if name == "atan" and len(args) == 2:
            return self._library.call(type, "angle", *spread)
        if name == "smoothstep":
            low, high = (edge.constant for edge in args[:2])
            if not (low and high and max(low) < min(high)):
                return self._library.call(type, "smooth_step", *spread)
        if name == "tanh":  # drivers overflow to NaN for large arguments
            spread = [call(type, "clamp", x, literal(float_, [-10]), literal(float_, [10]))]
        loose = _MAY_BE_SCALAR.get(name, ())
        if all(args[at].type.size == 1 for at in loose):
            spread = [args[at] if at in loose else each for at, each in enumerate(spread)]
        return call(type, "roundEven" if name == "round" else name, *spread)

    def _power(self, type: Type, x: Expression, y: Expression) -> Expression:
        exponent, *others = set(y.constant or [math.nan])
        if not others and exponent in range(257):
            if exponent == 0:
                return literal(type, [1.0])
            return x if exponent == 1 else self._library.whole_power(x, int(exponent))
        if y.constant and min(y.constant) > 0:
            return call(type, "pow", call(type, "max", x, literal(float_, [0.0])), y)
        return self._library.call(type, "power", x, y)


def _suits_matrices(op: str, type: Type, args: Sequence[Expression]) -> bool:
    is_native = op in ("add", "sub", "mul", "div", "neg", "pick")
    return type.is_float and (is_native or (op == "select" and args[0].type.size == 1))


def _column(value: Expression, at: int) -> Expression:
    """Anything but a matrix serves every column as it is."""
    type = column_type(value.type)
    if not value.type.is_matrix:
        return value
    if value.constant:
        return literal(type, value.constant[at * type.rows : (at + 1) * type.rows])
    return part(type, value, f"[{at}]")


def clamped(index: Expression, length: int) -> Expression:
    if index.constant:
        return literal(int_, [min(max(index.constant[0], 0), length - 1)])
    return call(int_, "clamp", index, literal(int_, [0]), literal(int_, [length - 1]))


def look_up(
    type: Type, sampler: Expression, lookup: Lookup, args: Sequence[Expression], stage: str
) -> Expression:
    """A texture function, or an error for the few forms that GLSL ES 3.00 lacks."""
    mode, offset, args = lookup.mode, lookup.offset, list(args)
    what = f"the texture '{'.'.join(map(str, lookup.sampler.path))}'"
    if mode == "bias" and stage == "vertex":
        mode = "lod"
    if lookup.sampler.shadow and lookup.sampler.target != "2d" and mode != "size":
        is_array = lookup.sampler.target == "2d_array"
        if mode == "lod" and args[1].constant == (0,):
            mode, args[1:] = "grad", [literal(type_for("float", 2 if is_array else 3), [0.0])] * 2
        if mode == "lod" or (is_array and mode != "grad" and (mode == "bias" or offset)):
            raise ShaderError(f"GLSL ES cannot look up {what} in this way; use texture_grad")
    if offset:
        if not all(each in _TEXEL_OFFSETS for each in offset):
            raise ShaderError(f"GLSL ES takes texel offsets from -8 to 7, but {what} has {offset}")
        args.insert(
            1 if mode == "bias" else len(args), literal(type_for("int", len(offset)), offset)
        )
    return call(type, _LOOK_UPS[mode] + "Offset" * bool(offset), sampler, *args)

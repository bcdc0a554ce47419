"""GLSL's common, geometric and matrix functions, and the Python operators that need them.

Names that Python has taken end in an underscore. Python's own `min`, `max`, `abs`, `any` and
`all` work in shaders too.
"""

import math
import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from facette.shader.builtin import builtin, to_scalar
from facette.shader.tracer import Mistake
from facette.shader.transcendental import (  # noqa: F401
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    cos,
    cosh,
    exp,
    exp2,
    integer_power,
    log,
    log2,
    pow_,
    sin,
    sinh,
    tan,
    tanh,
)  # fmt: skip
from facette.shader.types import Type, type_for, vec3
from facette.shader.values import (
    Bool,
    Float,
    Value,
    Vec3,
    as_value,
    binary,
    convert,
    unary,
    unify,
    where,
)


def divide(a: Any, b: Any) -> Value:
    return binary("div", *unify(a, b, least="float"))


def _is_power_of_two(value: Value) -> bool:
    return value.node.op == "const" and all(n > 0 and n & (n - 1) == 0 for n in value.node.attr)


def floor_divide(a: Any, b: Any) -> Value:
    a, b = unify(a, b, least="int")
    if a.type.is_float:
        return floor(a / b)
    if _is_power_of_two(b):
        return a >> b.type(*(n.bit_length() - 1 for n in b.node.attr))
    quotient = binary("div", a, b)
    return where((quotient * b != a) & ((a < 0) != (b < 0)), quotient - 1, quotient)


def modulo(a: Any, b: Any) -> Value:
    a, b = unify(a, b, least="int")
    if a.type.is_float:
        return mod(a, b)
    return a & (b - 1) if _is_power_of_two(b) else a - floor_divide(a, b) * b


def power(x: Any, y: Any) -> Value:
    if isinstance(y, int) and abs(y) <= 256:
        result = integer_power(as_value(x), abs(y))
        return 1 / result if y < 0 else result
    if isinstance(y, Value) and y.type.kind in ("int", "uint"):
        magnitude = pow_(abs_(x), y)
        return where((as_value(x) < 0) & (y & 1 == 1), -magnitude, magnitude)
    return pow_(x, y)


def abs_(x: Any) -> Value:
    return unary("abs", x)


def min_(a: Any, b: Any) -> Value:
    """The smaller; `b` if either is NaN."""
    return binary("min", a, b)


def max_(a: Any, b: Any) -> Value:
    """The larger; `b` if either is NaN."""
    return binary("max", a, b)


def sqrt(x: Any) -> Float:
    return unary("sqrt", x)


def floor(x: Any) -> Float:
    return unary("floor", x)


def round_(x: Any) -> Float:
    """The nearest whole number; halves go to the even one."""
    return unary("round", x)


@builtin()
def ceil(x: Float) -> Float:
    return -floor(-x)


@builtin()
def trunc(x: Float) -> Float:
    return where(x < 0, ceil(x), floor(x))


@builtin()
def fract(x: Float) -> Float:
    return x - floor(x)


@builtin()
def mod(x: Float, y: Float) -> Float:
    return x - y * floor(x / y)


def modf(x: Any) -> tuple[Float, Float]:
    """The fractional and the whole part, both with the sign of `x`."""
    return x - trunc(x), trunc(x)


@builtin(least="int")
def sign(x: Value) -> Value:
    return where(x > 0, 1, where(x < 0, -1, x))


@builtin(least="int")
def clamp(x: Value, low: Value, high: Value) -> Value:
    """`x` held between the bounds. NaN becomes `low`."""
    return min_(max_(x, low), high)


@builtin(name="mix")
def _blend(a: Float, b: Float, t: Float) -> Float:
    return a * (1 - t) + b * t


def mix(a: Any, b: Any, t: Any) -> Value:
    """`a` at `t` = 0 and `b` at 1. A bool chooses between them."""
    return where(t, b, a) if as_value(t).type.kind == "bool" else _blend(a, b, t)


@builtin()
def step(edge: Float, x: Float) -> Float:
    return where(x < edge, 0.0, 1.0)


@builtin()
def smoothstep(low: Float, high: Float, x: Float) -> Float:
    t = clamp((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


@builtin()
def inversesqrt(x: Float) -> Float:
    return 1 / sqrt(x)


@builtin()
def radians(angle: Float) -> Float:
    return angle * (math.pi / 180)


@builtin()
def degrees(angle: Float) -> Float:
    return angle * (180 / math.pi)


def _to_bools(args: Sequence[Value], verb: str) -> Type:
    return args[0].type.of("bool")


@builtin(_to_bools)
def isnan(x: Float) -> Bool:
    return x != x


@builtin(_to_bools)
def isinf(x: Float) -> Bool:
    return abs(x) == math.inf


def _bools(things: Any) -> list[Bool]:
    values = map(as_value, things if isinstance(things, list | tuple) else [things])
    return [each for value in values for each in convert(value, "bool").components()]


def any_(bools: Any) -> Bool:
    """Whether any component of a vector, or any item of a list, is true."""
    return reduce(operator.or_, _bools(bools))


def all_(bools: Any) -> Bool:
    return reduce(operator.and_, _bools(bools))


@builtin(to_scalar)
def dot(a: Value, b: Value) -> Float:
    return reduce(operator.add, (a * b).components())


@builtin(to_scalar)
def length(v: Value) -> Float:
    return sqrt(dot(v, v)) if v.type.size > 1 else abs(v)


@builtin(to_scalar)
def distance(a: Value, b: Value) -> Float:
    return length(a - b)


@builtin()
def normalize(v: Value) -> Value:
    return v * inversesqrt(dot(v, v))


def _of_two_vec3(args: Sequence[Value], verb: str) -> Type:
    if any(arg.type.shape != vec3.shape for arg in args):
        raise Mistake(f"cross() takes two vec3, not {args[0].type} and {args[1].type}")
    return args[0].type


@builtin(_of_two_vec3)
def cross(a: Vec3, b: Vec3) -> Vec3:
    return a.yzx * b.zxy - a.zxy * b.yzx


@builtin()
def faceforward(normal: Value, incident: Value, reference: Value) -> Value:
    return where(dot(reference, incident) < 0, normal, -normal)


@builtin()
def reflect(incident: Value, normal: Value) -> Value:
    return incident - 2 * dot(normal, incident) * normal


@builtin()
def refract(incident: Value, normal: Value, eta: Float) -> Value:
    """The refracted direction by Snell's law, or zero where all light is reflected."""
    cosine = dot(normal, incident)
    k = 1 - eta * eta * (1 - cosine * cosine)
    return where(k < 0, 0.0, eta * incident - (eta * cosine + sqrt(k)) * normal)


def _columns(m: Value) -> list[Value]:
    return [m[:, column] for column in range(m.type.columns)]


def _of_product(args: Sequence[Value], verb: str) -> Type:
    a, b = (arg.type for arg in args)
    if a.size == 1 or b.size == 1 or (a.columns if a.is_matrix else a.rows) != b.rows:
        advice = "; extend the vector, as in vec4(v, 1)" if a.columns > b.rows > 1 else ""
        raise Mistake(f"cannot multiply {a} @ {b}{advice}")
    return type_for(a.kind, a.rows, b.columns) if a.is_matrix else type_for(a.kind, b.columns)


@builtin(_of_product)
def matmul(a: Value, b: Value) -> Value:
    if b.type.is_matrix:
        return _of_product((a, b), "")(*(matmul(a, column) for column in _columns(b)))
    if not a.type.is_matrix:
        return dot(a, b)
    return reduce(operator.add, map(operator.mul, _columns(a), b))


def _transposed(args: Sequence[Value], verb: str) -> Type:
    type = args[0].type
    if not type.is_matrix:
        raise Mistake(f"cannot {verb} {type}; it takes a matrix")
    return type_for(type.kind, type.columns, type.rows)


def _square(args: Sequence[Value], verb: str) -> Type:
    if _transposed(args, verb) is not args[0].type:
        raise Mistake(f"cannot {verb} {args[0].type}; it takes a square matrix")
    return args[0].type


@builtin(_transposed)
def transpose(m: Value) -> Value:
    return _transposed([m], "")(*m)


def _of_outer_product(args: Sequence[Value], verb: str) -> Type:
    if any(len(arg.type.shape) != 1 for arg in args):
        raise Mistake(f"cannot {verb} {args[0].type} and {args[1].type}; it takes two vectors")
    return type_for(args[0].type.kind, args[0].type.rows, args[1].type.rows)


@builtin(_of_outer_product, "outerProduct")
def outer_product(column: Value, row: Value) -> Value:
    return _of_outer_product((column, row), "")(*(column * each for each in row))


def _minor(m: Value, rows: Sequence[int], columns: Sequence[int]) -> Float:
    """The determinant of a part of the matrix, by expansion along its first row."""
    if len(rows) == 1:
        return m[rows[0], columns[0]]
    terms = [
        m[rows[0], column] * _minor(m, rows[1:], [c for c in columns if c != column])
        for column in columns
    ]
    return reduce(operator.add, terms[::2]) - reduce(operator.add, terms[1::2])


@builtin(lambda args, verb: type_for(_square(args, verb).kind))
def determinant(m: Value) -> Float:
    return _minor(m, range(len(m)), range(len(m)))


@builtin(_square)
def inverse(m: Value) -> Value:
    def cofactor(row: int, column: int) -> Float:
        others = ([index for index in range(len(m)) if index != skip] for skip in (row, column))
        return _minor(m, *others) * (-1) ** (row + column)

    # Components count down the columns, so this is the transpose of the cofactors.
    adjugate = m.type(*(cofactor(row, column) for row in range(len(m)) for column in range(len(m))))
    return adjugate * (1 / determinant(m))

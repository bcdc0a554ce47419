"""sin, exp, log and their kin in single precision, from arithmetic that every CPU rounds alike.

Each reduces its argument to a short interval and evaluates a polynomial there. The coefficients
are near-minimax fits, good to about one part in ten million.
"""

import math
from collections.abc import Sequence

from facette.shader.builtin import builtin
from facette.shader.values import Float, Value, binary, bitcast, convert, unary, where

# Adding this leaves the nearest integer in the low bits of a float's mantissa.
_ROUNDER = 1.5 * 2**23
_SQRT_HALF_BITS = 0x3F3504F3

# (sin(x) / x - 1) / x**2 in powers of x**2, for |x| <= pi / 2
_SINE = (-0.166666605, 0.00833308816, -0.000198111126, 2.60893229e-06)
# (atan(t) / t - 1) / t**2 in powers of t**2, for |t| <= 1
_ARC_TANGENT = (
    -0.33332463,
    0.199756072,
    -0.140503682,
    0.0999543261,
    -0.0606094339,
    0.0250351913,
    -0.0049097774,
)
# 2**x for |x| <= 1 / 2
_EXP2 = (1.0, 0.693146978, 0.240222421, 0.0555073375, 0.00967151287, 0.00132647239)
# log2(1 + t) / t
_LOG2 = (
    1.44269492,
    -0.721352488,
    0.480931158,
    -0.360263448,
    0.286868984,
    -0.248323107,
    0.235708859,
    -0.14973131,
)


def _polynomial(x: Float, coefficients: Sequence[float]) -> Float:
    """Even and odd powers side by side, which halves the chain of dependent operations."""

    def horner(terms: Sequence[float]) -> Value | float:
        return terms[0] if len(terms) == 1 else terms[0] + square * horner(terms[1:])

    square = x * x
    return horner(coefficients[::2]) + x * horner(coefficients[1::2])


def _sine(x: Float, quarter_turns: int) -> Float:
    """sin(x + quarter_turns * pi / 2) for 0 or 1 quarter turns."""
    shifted = x * (1 / math.pi) + 0.5 if quarter_turns else x * (1 / math.pi)
    rounded = shifted + _ROUNDER
    half_turns = rounded - _ROUNDER - 0.5 * quarter_turns
    # Pi in parts so short that their products with a count below 2**13 are exact (Cody and Waite).
    for part in (3.140625, 0.0009675025939941406, 1.509957990978376e-07):
        x = x - half_turns * part
    # Far out the reduction fails; the result stays a sine's size all the same.
    x = binary("min", 1.5707964, binary("max", -1.5707964, x))
    sine = x + x * (x * x) * _polynomial(x * x, _SINE)
    return bitcast(bitcast(sine, "int") ^ (bitcast(rounded, "int") << 31), "float")


@builtin()
def sin(x: Float) -> Float:
    return _sine(x, 0)


@builtin()
def cos(x: Float) -> Float:
    return _sine(x, 1)


@builtin()
def tan(x: Float) -> Float:
    return sin(x) / cos(x)


@builtin()
def atan(y: Float, x: Float | None = None) -> Float:
    """The arc tangent of `y`, or the angle of the point `(x, y)`."""
    x = y.type(1) if x is None else x
    long, short = binary("max", abs(x), abs(y)), binary("min", abs(x), abs(y))
    t = short / where(long == 0, 1, long)
    angle = t + t * (t * t) * _polynomial(t * t, _ARC_TANGENT)
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0, math.pi - angle, angle)
    return where(y < 0, -angle, angle)


@builtin()
def asin(x: Float) -> Float:
    return atan(x, unary("sqrt", (1 - x) * (1 + x))) + _nan_beyond_one(x)


@builtin()
def acos(x: Float) -> Float:
    return atan(unary("sqrt", (1 - x) * (1 + x)), x) + _nan_beyond_one(x)


def _nan_beyond_one(x: Float) -> Float:
    return where(abs(x) <= 1, 0.0, math.nan)


@builtin()
def exp2(x: Float) -> Float:
    # The exponent field saturates to 0 and to infinity at these ends, and NaN passes through.
    x = binary("min", 128, binary("max", -127, x))
    rounded = x + (_ROUNDER + 127)
    fraction = x - (rounded - (_ROUNDER + 127))
    return bitcast(bitcast(rounded, "int") << 23, "float") * _polynomial(fraction, _EXP2)


def _log2_of_positive(x: Float) -> Float:
    # x = 2**exponent * (1 + t), with 1 + t between sqrt(1/2) and sqrt(2).
    bits = bitcast(x, "int") - _SQRT_HALF_BITS
    t = bitcast((bits & 0x7FFFFF) + _SQRT_HALF_BITS, "float") - 1
    return convert(bits >> 23, "float") + t * _polynomial(t, _LOG2)


@builtin()
def log2(x: Float) -> Float:
    finite = where(x < math.inf, _log2_of_positive(x), x)
    return where(x > 0, finite, where(x == 0, -math.inf, math.nan))


@builtin()
def exp(x: Float) -> Float:
    return exp2(x * math.log2(math.e))


@builtin()
def log(x: Float) -> Float:
    return log2(x) * math.log(2)


def integer_power(x: Value, exponent: int) -> Value:
    if exponent < 2:
        return x if exponent else x * 0 + 1
    half = integer_power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


@builtin(name="pow")
def pow_(x: Float, y: Float) -> Float:
    """`x` to the power `y`. A negative `x` counts as zero, unless `y` is a whole constant."""
    if y.node.op == "const" and len(set(y.node.attr)) == 1:
        if y.node.attr[0].is_integer() and 0 <= y.node.attr[0] <= 256:
            return integer_power(x, int(y.node.attr[0]))
    return exp2(y * where(x > 0, _log2_of_positive(x), -1e30))


@builtin()
def sinh(x: Float) -> Float:
    near_zero = x + x * (x * x) * _polynomial(x * x, (1 / 6, 1 / 120, 1 / 5040))
    return where(abs(x) < 0.5, near_zero, (exp(x) - exp(-x)) * 0.5)


@builtin()
def cosh(x: Float) -> Float:
    return (exp(x) + exp(-x)) * 0.5


@builtin()
def tanh(x: Float) -> Float:
    x = binary("min", 10, binary("max", -10, x))
    return sinh(x) / cosh(x)


@builtin()
def asinh(x: Float) -> Float:
    size = log(abs(x) + unary("sqrt", x * x + 1))
    return where(x < 0, -size, size)


@builtin()
def acosh(x: Float) -> Float:
    return log(x + unary("sqrt", x * x - 1))


@builtin()
def atanh(x: Float) -> Float:
    return log((1 + x) / (1 - x)) * 0.5

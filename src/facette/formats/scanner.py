"""The kernel that splits text into lines, keywords and numbers.

The text is followed by line ends, so every loop over the bytes of a word or line stops there.
"""

import math
from typing import NamedTuple

import numpy as np

from facette import jit
from facette.jit import Pointer, PointerTo, float64, int64, uint8
from facette.shader import Bool, Int, Value, int_, max_, min_, where

_LF, _CR, _SPACE, _HASH, _SLASH, _BACKSLASH, _PLUS, _MINUS, _POINT, _ZERO = b"\n\r #/\\+-.0"
_LOWER_CASE = 0x20
_PADDING = b"\n" * 8

# With one more digit, a mantissa below this still fits 63 bits.
_FULL_MANTISSA = 10**17
_MAX_EXACT_POWER, _MAX_PAIRED_POWER, _MAX_POWER = 22, 270, 308
_POWERS_OF_TEN = [float(f"1e{power}") for power in range(_MAX_POWER + 1)]


def keyword(word: str) -> int:
    """How a line's first word is given: its last 8 letters in lower case, as a number."""
    return int.from_bytes(word.encode()[-8:], "big")


# The statements in which slashes join the numbers of one corner.
_WITH_CORNERS = tuple(map(keyword, ("f", "fo", "l", "p")))


class Scanned(NamedTuple):
    """The lines of a block that hold a word."""

    keywords: np.ndarray
    """Each line's first word (see `keyword`), or 0 if it starts with a number."""
    offsets: np.ndarray
    """Where each line's first word is in the block."""
    flaws: np.ndarray
    """Where its first other word that is not a number is, or -1."""
    bounds: np.ndarray
    """Where each line begins in `values`, and where the last ends."""
    values: np.ndarray
    """The words other than keywords. NaN stands for one that is not a number."""
    slashes: np.ndarray
    """How many slashes come before each value in its word: "7//3" gives 0 and 2."""


def scan_block(text: bytes, last: bool) -> tuple[Scanned, int]:
    """The whole lines of a block, and how many bytes they take. The `last` block needs no end."""
    room = len(text) // 2 + 2
    keywords, values = np.empty(room, np.int64), np.empty(room)
    offsets, flaws, bounds = np.empty((3, room), np.int32)
    slashes = np.empty(room, np.uint8)
    count = _scan(
        text + _PADDING, len(text), last, keywords, offsets, flaws, bounds, values, slashes
    )
    lines, numbers = slice(count), slice(bounds[count])
    scanned = Scanned(
        keywords[lines],
        offsets[lines],
        flaws[lines],
        bounds[: count + 1],
        values[numbers],
        slashes[numbers],
    )
    return scanned, int(offsets[count])


@jit.kernel(
    PointerTo(uint8),
    int_,
    int_,
    PointerTo(int64),
    *[PointerTo(int_)] * 3,
    PointerTo(float64),
    PointerTo(uint8),
    returns=int_,
)
def _scan(
    text: Pointer,
    length: Int,
    last: Int,
    keywords: Pointer,
    offsets: Pointer,
    flaws: Pointer,
    bounds: Pointer,
    values: Pointer,
    slashes: Pointer,
) -> Int:
    """Returns the number of lines. The entry after them in `offsets` is where to go on."""
    at, line, count = int_(0), int_(0), int_(0)
    bounds[0] = 0
    while at < length:
        line_start = at
        at = start = _skip_blanks(text, at)
        first_word, flaw, slash_count = int64(0), int_(-1), int_(0)
        has_corners = first_word != 0
        word = at

        while not _ends_line(text[at]) and text[at] != _HASH:
            value, end, is_number = number(text, at)
            joined = is_number and has_corners and text[end] == _SLASH
            if not (joined or (is_number and _ends_word(text, end))) or slash_count > 2:
                letters, end = _word(text, at)
                if at == start:
                    first_word = letters
                    for statement in _WITH_CORNERS:
                        has_corners |= letters == statement
                    at = word = _skip_blanks(text, end)
                    continue
                value, flaw, slash_count = float64(math.nan), where(flaw < 0, word, flaw), int_(0)
            values[count], slashes[count] = value, slash_count
            count += 1

            at = end
            while text[at] == _SLASH:
                at, slash_count = at + 1, slash_count + 1
            if at == end or text[at] <= _SPACE:
                at = word = _skip_blanks(text, at)
                slash_count = int_(0)

        is_blank = at == start
        while not _ends_line(text[at]):
            at += 1
        if at >= length and last == 0:
            at = line_start
            break
        if not is_blank:
            keywords[line], offsets[line], flaws[line] = first_word, start, flaw
            line += 1
            bounds[line] = count
        at += 1
    offsets[line] = at
    return line


def _ends_line(byte: Int) -> Bool:
    return (byte == _LF) | (byte == _CR)


def _ends_word(text: Pointer, at: Int) -> Bool:
    byte = text[at]
    return (byte <= _SPACE) | (byte == _HASH) | ((byte == _BACKSLASH) & _ends_line(text[at + 1]))


def _is_digit(byte: Int) -> Bool:
    return (byte >= _ZERO) & (byte <= _ZERO + 9)


def _skip_blanks(text: Pointer, at: Int) -> Int:
    """Past spaces, control characters, and line ends that follow a backslash."""
    while True:
        byte = text[at]
        if byte == _BACKSLASH:
            end = at + 1
            while (text[end] <= _SPACE) & ~_ends_line(text[end]):
                end += 1
            if not _ends_line(text[end]):
                break
            at = end + int_((text[end] == _CR) & (text[end + 1] == _LF))
        elif (byte > _SPACE) | _ends_line(byte):
            break
        at += 1
    return at


def _word(text: Pointer, at: Int) -> tuple[Value, Int]:
    """The `keyword` of the word that starts here, and its end."""
    letters = int64(0)
    while text[at] > _SPACE:
        letters = letters << 8 | text[at] | _LOWER_CASE
        at += 1
    return letters, at


def _sign(text: Pointer, at: Int) -> tuple[Bool, Int]:
    negative = text[at] == _MINUS
    return negative, at + int_(negative | (text[at] == _PLUS))


def number(text: Pointer, at: Int) -> tuple[Value, Int, Bool]:
    """A decimal number, its end, and whether there is one.

    From 1e-250 to 1e250, a float64 that was printed with enough digits comes back exactly.
    """
    negative, start = _sign(text, at)
    at, mantissa, power = start, int64(0), int_(0)
    while _is_digit(text[at]):
        if mantissa < _FULL_MANTISSA:
            mantissa = mantissa * 10 + (text[at] - _ZERO)
        else:
            power += 1
        at += 1
    value, found = float64(mantissa), at > start

    # Indices, which are most of a file, stop here.
    if not (found & (power == 0) & (text[at] <= _SLASH) & (text[at] != _POINT)):
        if text[at] == _POINT:
            at += 1
            found |= _is_digit(text[at])
            while _is_digit(text[at]):
                if mantissa < _FULL_MANTISSA:
                    mantissa, power = mantissa * 10 + (text[at] - _ZERO), power - 1
                at += 1
        if found:
            exponent, at = _exponent(text, at)
            value = _scaled(mantissa, power + exponent)
        if not found or (text[at] == _HASH and text[at - 1] == _POINT):
            value, at, found = _not_finite(text, start, found)
    return where(negative, -value, value), at, found


def _exponent(text: Pointer, at: Int) -> tuple[Int, Int]:
    """The power of ten after an E, or Fortran's D, and its end; 0 if there is none."""
    exponent, letter = int_(0), text[at] | _LOWER_CASE
    if (letter == ord("e")) | (letter == ord("d")):
        negative, end = _sign(text, at + 1)
        while _is_digit(text[end]):
            exponent = min_(exponent * 10 + (text[end] - _ZERO), 1 << 20)
            at = end = end + 1
        exponent = where(negative, -exponent, exponent)
    return exponent, at


def _scaled(mantissa: Value, power: Int) -> Value:
    powers, value = jit.table(float64, _POWERS_OF_TEN), float64(mantissa)
    size = abs(power)
    if (mantissa > 1 << 53 or size > _MAX_EXACT_POWER) and size <= _MAX_PAIRED_POWER:
        return _scaled_in_pairs(mantissa, power)
    first, rest = powers[min_(size, _MAX_POWER)], powers[min_(max_(size - _MAX_POWER, 0), 99)]
    return value / first / rest if power < 0 else value * first * rest


def _scaled_in_pairs(mantissa: Value, power: Int) -> Value:
    """With each factor as a float64 and what that leaves over, for 100 bits (Dekker 1971)."""
    nearest, leftovers = _paired_powers()
    at = power + _MAX_PAIRED_POWER
    x, y = float64(mantissa), jit.table(float64, nearest)[at]
    x_left, y_left = float64(mantissa - int64(x)), jit.table(float64, leftovers)[at]
    (x_high, x_low), (y_high, y_low), product = _halves(x), _halves(y), x * y
    lost = x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low
    return product + (lost + (x * y_left + x_left * y))


def _halves(value: Value) -> tuple[Value, Value]:
    """Two parts of 26 bits, whose products are exact."""
    spread = value * float64(2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


def _paired_powers() -> tuple[list[float], list[float]]:
    from fractions import Fraction

    exact = [Fraction(10) ** power for power in range(-_MAX_PAIRED_POWER, _MAX_PAIRED_POWER + 1)]
    return list(map(float, exact)), [float(one - Fraction(float(one))) for one in exact]


def _not_finite(text: Pointer, at: Int, after_digits: Bool) -> tuple[Value, Int, Bool]:
    """Words such as nan, nan(ind), inf and infinity or, after digits, Microsoft's 1.#QNAN."""
    start = (text[at] << 16 | text[at + 1] << 8 | text[at + 2]) | 0x202020
    is_infinite = start == keyword("inf")
    found = after_digits | is_infinite | (start == keyword("nan"))
    while found & (text[at] > _SPACE):
        at += 1
    return where(is_infinite, float64(math.inf), math.nan), at, found

"""Ordinary Python in a shader means what it means in Python, or is refused."""

import math
import random
import runpy
import sys

import numpy as np
import pytest
from evaluating import evaluate

import facette as fc

NUMBERS = np.arange(-6, 7)
CORNERS = [float(i * i) for i in range(12)]


class Shape:
    def __init__(self):
        self.__size = 3

    def distance(self, n):
        return self.__size if n > 0 else -n


class Shell(Shape):
    def distance(self, n):
        return 0 if n > 4 else super().distance(n)


def inheritance_and_private_names(n):
    return Shell().distance(n)


def edges_of_a_polygon(n):
    total = n
    for i in range(len(CORNERS)):
        total += CORNERS[i - 1] * i
    return total


def assignment_from_the_end(n):
    slots = [0] * 7
    slots[n] = 1
    return sum(place * each for place, each in enumerate(slots))


def alternating_series(n):
    total = n
    for i in range(30):
        total += (-1) ** i / (2 * i + 1)
    return total


def random_numbers_in_a_long_loop(n):
    ours, numpys, total = random.Random(1), np.random.default_rng(1), n
    for _ in range(20):
        total += ours.random()
    for _ in range(20):
        total += numpys.uniform()
    return total


def an_iterator_in_a_long_loop(n):
    corners = iter(CORNERS)
    for _ in range(10):
        n += next(corners)
    return n


def an_object_changed_in_a_long_loop(n):
    shape = Shape()
    shape.total = n
    for _ in range(20):
        shape.total += 2
    return shape.total


def a_table_filled_in_a_loop(n):
    weights = np.zeros(11)
    for i in range(11):
        weights[i] = i / 4
    return weights[n] / weights.sum()


def nearest_by_key(n):
    hits = [(abs(n + 3), 10), (abs(n - 3), 20)]
    return min(hits, key=lambda hit: hit[0])[1] + max(*hits, key=lambda hit: hit[0])[0]


def identity_of_bools(n):
    is_positive = n > 0
    return (is_positive is True) + 2 * (is_positive is not True) + 4 * (n is None)


def more_of_math(n):
    return math.log10(n + 7) + math.log(n + 7, 3) + math.fmod(n, 4) + round(n / 7, 1)


@pytest.mark.parametrize(
    "function",
    [
        inheritance_and_private_names,
        edges_of_a_polygon,
        assignment_from_the_end,
        alternating_series,
        random_numbers_in_a_long_loop,
        an_iterator_in_a_long_loop,
        an_object_changed_in_a_long_loop,
        a_table_filled_in_a_loop,
        nearest_by_key,
        identity_of_bools,
        more_of_math,
    ],
)
def test_a_shader_gives_what_python_gives(function):
    expected = [function(n) for n in NUMBERS.tolist()]
    assert evaluate(function, NUMBERS) == pytest.approx(expected, abs=1e-4)


def attribute_under_a_condition(n):
    shape = Shape()
    if n > 0:
        shape.size = 1
    return shape.size


def none_on_some_paths(n):
    hit = None
    if n > 0:
        hit = n
    return 0 if hit is None else 1


def global_list_under_a_condition(n):
    if n > 0:
        CORNERS[0] = n
    return CORNERS[0]


def random_numbers_in_a_per_pixel_loop(n):
    while n < 9:
        n += random.random()
    return n


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (attribute_under_a_condition, "make Shape a dataclass"),
        (none_on_some_paths, "give a value and others None"),
        (global_list_under_a_condition, "the global 'CORNERS'"),
        (random_numbers_in_a_per_pixel_loop, "every iteration of this loop the same value"),
    ],
)
def test_what_would_be_the_same_for_all_pixels_is_refused(function, message):
    with pytest.raises(fc.ShaderError, match=message):
        evaluate(function, NUMBERS)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is new in Python 3.12")
def test_a_helper_may_have_type_parameters(tmp_path):
    path = tmp_path / "generic.py"
    path.write_text("def positive[T](n: T) -> T:\n    return n if n > 0 else 0\n")
    helper = runpy.run_path(path, run_name="__main__")["positive"]
    assert evaluate(helper, NUMBERS).tolist() == NUMBERS.clip(0).tolist()

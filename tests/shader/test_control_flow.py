"""A traced function gives, in every lane, what Python gives for that lane's numbers."""

import math
import random
import runpy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from evaluating import evaluate

from facette import jit
from facette.shader import int_, vec3

NUMBERS = np.arange(-9, 28)
PRIMES = [2, 3, 5, 7, 11, 13, 17]
CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def branches(n):
    if n < 0:
        result = -n
    elif n % 2:
        result = n * 3 + 1
    else:
        result = n // 2
    return result


@case
def early_returns(n):
    if n < 0:
        return -1
    for divisor in range(2, n):
        if n % divisor == 0:
            return divisor
    return 0


@case
def collatz(n):
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@case
def break_and_continue(n):
    total = 0
    for i in range(40):
        if i % 3 == 0:
            continue
        if i > n:
            break
        total += i / 4
    return total + i


@case
def nested_loops_with_else(n):
    found = 0
    for i in range(n, 0, -2):
        for prime in PRIMES:
            if i % prime == 0:
                break
        else:
            found += i
            continue
        found += 100
    return found


@case
def logic(n):
    return (0 < n <= 10 and not n % 2) or n == -3 or n in (20, 21)


@case
def short_circuits_keep_values(n):
    return (n % 3 and n) or 99


@case
def helpers(n):
    return collatz(abs(n)) + early_returns(n + 1) + max(n, 2, -n)


@case
def lists_change_in_place(n):
    counts = [0, 0, 0]
    for i in range(n):
        counts[i % 3] += PRIMES[i % 7]
    return counts[0] - counts[1] * 2 + counts[n % 3]


@case
def helper_changes_its_argument(n):
    def bump(totals):
        if n > 20:
            return
        totals["sum"] += 5

    totals = {"sum": 1}
    if n > 3:
        bump(totals)
    return totals["sum"]


@case
def helper_assigns_an_outer_variable(n):
    total = 0

    def add(amount):
        nonlocal total
        total += amount

    for i in range(n):
        if i % 2:
            add(i)
    return total


@case
def long_loop_that_needs_python_numbers(n):
    terms = []
    for i in range(12):
        terms.append({k: k * k for k in range(12)}[i] * n)
    return sum(terms)


class Hit(NamedTuple):
    distance: float
    material: int


@dataclass
class Best:
    value: float = 100.0


@case
def records(n):
    hit, best = Hit(1000, -1), Best()
    for i in range(20):
        distance = abs(n - i * 1.5)
        if distance < hit.distance:
            hit = Hit(distance, i)
            best.value = distance
    return hit.distance + hit.material + best.value


@case
def swaps(n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a


@case
def python_maths(n):
    return math.floor(n / 4) + int(n / 3) + round(n / 2) + float(n) ** 2 + n % -4 + n // -5


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_traced_code_agrees_with_python(function):
    assert evaluate(function, NUMBERS).tolist() == [function(int(n)) for n in NUMBERS]


def test_a_sum_that_starts_as_zero_becomes_a_vector():
    def shader(n):
        total = 0
        for i in range(n):
            total += vec3(1, i, 0.5)
        total.z *= 2
        total[0] += 1
        return total

    assert evaluate(shader, [0, 3]).tolist() == [[1, 0, 0], [4, 3, 3]]


def random_suite(rng, depth, in_loop):
    def term():
        return rng.choice(["a", "b", "c", "n", str(rng.randint(0, 9))])

    lines = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["set", "if", "if", "for", "while"] if depth else ["set"])
        if kind == "set":
            lines.append(f"{rng.choice('abc')} = ({term()} * 3 + {term()} + 1) % 17")
            continue
        test = f"{term()} % 5 < {term()} % 7 {rng.choice(['and', 'or'])} {term()} > 4"
        head = {
            "if": [f"if {test}:"],
            "for": [f"for i{depth} in range({rng.choice(['2', '9', term() + ' % 4'])}):"],
            "while": [f"k{depth} = 0", f"while k{depth} < 3 and ({test}):", f"    k{depth} += 1"],
        }[kind]
        body = random_suite(rng, depth - 1, in_loop or kind != "if")
        if kind == "if" and rng.random() < 0.6:
            body.append(rng.choice(["break", "continue"] * 2 * in_loop + ["return a - b"]))
        lines += head + [f"    {line}" for line in body]
        if rng.random() < 0.3:
            lines += ["else:"] + [f"    {line}" for line in random_suite(rng, depth - 1, in_loop)]
    return lines


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_agree_with_python(seed, tmp_path):
    lines = ["a, b, c = n, 1, 2", *random_suite(random.Random(seed), 3, False)]
    source = "def program(n):\n" + "".join(f"    {line}\n" for line in lines)
    (tmp_path / "program.py").write_text(source + "    return a + 20 * b + 400 * c\n")
    program = runpy.run_path(str(tmp_path / "program.py"))["program"]
    assert evaluate(program, NUMBERS).tolist() == [program(int(n)) for n in NUMBERS]


def test_a_field_is_assigned_through_a_traced_index():
    class Pair(jit.Record):
        first = jit.field(int_)
        second = jit.field(int_)

    def number(pairs, count):
        for index in range(count):
            pairs[index].second = index

    pairs = np.zeros(3, Pair.dtype)
    jit.Kernel(number, [Pair, int_])(pairs, 3)
    assert pairs.tolist() == [(0, 0), (0, 1), (0, 2)]

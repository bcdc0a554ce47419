"""GLSL expressions and statements as small trees, whose variables have no names yet."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from facette.shader.types import Type, bool_, type_for

# How tightly each operator binds, from the loosest.
_LEVELS = ("?:", "||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_BINDING = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
PREFIX, POSTFIX = len(_LEVELS), len(_LEVELS) + 1

_NAME_WIDTH = 3  # about that of a variable's name


@dataclass(eq=False)
class Local:
    """A variable of `main`, or with `length` an array."""

    type: Type
    hint: str = "t"  # the start of its name
    length: int | None = None
    merged_into: Local | None = None

    @property
    def final(self) -> Local:
        """The variable that stands for this one once copies are gone."""
        local = self
        while local.merged_into:
            local.merged_into = local.merged_into.merged_into or local.merged_into
            local = local.merged_into
        return local


@dataclass(eq=False)
class Expression:
    """Text with a `{}` for each operand, or else a variable."""

    type: Type
    form: str
    operands: Sequence[Expression] = ()
    binding: int = POSTFIX
    needs: Sequence[int] = ()  # the binding below which each operand takes parentheses
    variable: Local | None = None
    constant: tuple[Any, ...] | None = None
    sign: str = ""  # of an infix operator
    is_plain: bool = False  # whether it computes nothing, so that it may be repeated

    def __post_init__(self) -> None:
        inside = sum(operand.width - len("{}") for operand in self.operands)
        self.width: int = _NAME_WIDTH if self.variable else len(self.form) + inside

    def variables(self) -> Iterator[Local]:
        if self.variable:
            yield self.variable.final
        for operand in self.operands:
            yield from operand.variables()

    def is_variable(self, local: Local) -> bool:
        return self.variable is not None and self.variable.final is local.final


def use(local: Local) -> Expression:
    return Expression(local.type, "", variable=local, is_plain=True)


def name(type: Type, text: str) -> Expression:
    return Expression(type, text, is_plain=True)


def call(type: Type, function: str, *arguments: Expression) -> Expression:
    return Expression(type, f"{function}({', '.join(['{}'] * len(arguments))})", arguments)


def constructed(type: Type, *parts: Expression) -> Expression:
    return call(type, type_name(type), *parts)


def infix(type: Type, left: Expression, sign: str, right: Expression) -> Expression:
    level = _BINDING[sign]
    return Expression(
        type, f"{{}} {sign} {{}}", (left, right), level, (level, level + 1), sign=sign
    )


def prefix(sign: str, operand: Expression) -> Expression:
    return Expression(operand.type, sign + "{}", (operand,), PREFIX, (POSTFIX,))


def part(type: Type, whole: Expression, selector: str) -> Expression:
    """`whole` followed by a swizzle or a constant index."""
    return Expression(type, "{}" + selector, (whole,), needs=(POSTFIX,), is_plain=whole.is_plain)


def element(type: Type, array: Expression, index: Expression) -> Expression:
    if index.constant:
        return part(type, array, f"[{index.constant[0]}]")
    return Expression(type, "{}[{}]", (array, index), needs=(POSTFIX, 0))


def conditional(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    return Expression(then.type, "{} ? {} : {}", (condition, then, otherwise), 0, (1, 1, 0))


_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def comparison(left: Expression, sign: str, right: Expression) -> Expression:
    """With a constant on the right, and otherwise with the lesser side on the left."""
    if left.constant or (sign[0] == ">" and not right.constant):
        left, sign, right = right, _MIRRORED[sign], left
    return infix(bool_, left, sign, right)


def negated(condition: Expression) -> Expression:
    if condition.form == "!{}":
        return condition.operands[0]
    if opposite := _OPPOSITES.get(condition.sign):
        left, right = condition.operands
        # With a NaN, `a < b` and `a >= b` are both false.
        if not left.type.is_float or opposite in ("==", "!="):
            return comparison(left, opposite, right)
    return prefix("!", condition)


def type_name(type: Type) -> str:
    """GLSL has only matrices of floats. The others are arrays of their columns."""
    if type.is_matrix and not type.is_float:
        return f"{column_type(type)}[{type.columns}]"
    return str(type)


def column_type(type: Type) -> Type:
    return type_for(type.kind, type.rows)


def literal(type: Type, components: Sequence[Any]) -> Expression:
    """A constant. One component stands for all."""
    components = tuple(components) * (type.size // len(components))
    text = _literal_text(type, components)
    binding = PREFIX if text.startswith("-") else POSTFIX
    return Expression(type, text, binding=binding, constant=components, is_plain=True)


def _literal_text(type: Type, components: tuple[Any, ...]) -> str:
    if type.is_matrix:
        starts = range(0, type.size, type.rows)
        words = [_literal_text(column_type(type), components[at : at + type.rows]) for at in starts]
        return f"{type_name(type)}({', '.join(words)})"
    words = [_number(type.kind, each) for each in components]
    if type.size == 1:
        return words[0]
    return f"{type}({', '.join(words if len(set(words)) > 1 else words[:1])})"


def _number(kind: str, number: Any) -> str:
    if kind == "bool":
        return "true" if number else "false"
    if kind != "float":
        return f"{number}{'u' * (kind == 'uint')}"
    if math.isnan(number):
        return "uintBitsToFloat(0x7fc00000u)"
    if math.isinf(number):
        return f"{'-' * (number < 0)}uintBitsToFloat(0x7f800000u)"
    # The fewest digits that read back as the same float.
    if number == 0 or 1e-5 < abs(number) < 1e7:
        return np.format_float_positional(np.float32(number), trim="0")
    return np.format_float_scientific(np.float32(number), trim="0", exp_digits=1)


class Statement:
    """Its `expressions` are those outside its `suites`, the lists of statements within it."""

    @property
    def expressions(self) -> Sequence[Expression]:
        return ()

    @property
    def suites(self) -> Sequence[list[Statement]]:
        return ()


@dataclass(eq=False)
class Assign(Statement):
    target: Expression
    value: Expression

    @property
    def expressions(self) -> Sequence[Expression]:
        return self.target, self.value


@dataclass(eq=False)
class Line(Statement):
    """Text that involves no variable: a discard or a comment."""

    text: str


@dataclass(eq=False)
class If(Statement):
    condition: Expression
    then: list[Statement]
    otherwise: list[Statement] = field(default_factory=list)

    @property
    def expressions(self) -> Sequence[Expression]:
        return (self.condition,)

    @property
    def suites(self) -> Sequence[list[Statement]]:
        return self.then, self.otherwise


@dataclass(eq=False)
class Region(Statement):
    """Statements that a `Jump` can leave."""

    body: list[Statement] = field(default_factory=list)

    @property
    def suites(self) -> Sequence[list[Statement]]:
        return (self.body,)


@dataclass(eq=False)
class Loop(Region):
    """`for (start; condition; step)`, or with `tests_last` a do-while."""

    start: Assign | None = None
    condition: Expression | None = None
    step: Assign | None = None
    tests_last: bool = False

    @property
    def expressions(self) -> Sequence[Expression]:
        heads = [each for head in (self.start, self.step) if head for each in head.expressions]
        return [*heads, self.condition] if self.condition else heads


@dataclass(eq=False)
class Jump(Statement):
    target: Region
    keyword: str = "break"  # or "continue"


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        for suite in statement.suites:
            yield from walk(suite)


def own_variables(statement: Statement) -> list[Local]:
    return [local for expression in statement.expressions for local in expression.variables()]

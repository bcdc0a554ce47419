"""Checks the types of expressions, and makes each a closure that traces it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from facette.glsl.frontend.operators import (
    ONLY_IN_300,
    Operation,
    binary_operation,
    conversion_advice,
    unary_operation,
)
from facette.glsl.frontend.parser import Syntax, grouped, place_of
from facette.glsl.frontend.storage import InCell, Part, Subscript, Swizzle
from facette.glsl.frontend.tokens import Token, number_in
from facette.glsl.frontend.types import TYPES, AnyType, Array, Struct, is_opaque, leaf_count
from facette.glsl.frontend.unit import Action, Region, Symbol, Unit
from facette.shader.flow import branch
from facette.shader.folding import constant
from facette.shader.tracer import Mistake
from facette.shader.types import Type, bool_, int_, type_for, uint
from facette.shader.values import Value

_ADVICE = {
    "gl_FragColor": "; in GLSL ES 3.00, declare `out vec4 color;` in a fragment shader instead",
    "gl_FragData": "; in GLSL ES 3.00, declare `layout(location = 0) out vec4 color;` instead",
}


@dataclass
class Expression:
    """`evaluate` traces it. One that names a variable or a part of one can also `locate` that."""

    type: AnyType
    evaluate: Action
    is_constant: bool = False
    locate: Action | None = None
    symbol: Symbol | None = None

    def reference(self) -> Any:
        return self.locate() if self.locate else Part(InCell(self.type, self.evaluate()))


def known(type: AnyType, value: Any) -> Expression:
    return Expression(type, lambda: value, is_constant=True)


def expression(unit: Unit, syntax: Syntax) -> Expression:
    """A checked expression whose whole value is used."""
    result = operand(unit, syntax)
    unit.weigh(leaf_count(result.type) - 1)
    return result


def operand(unit: Unit, syntax: Syntax) -> Expression:
    """A checked expression of which a part may be enough. A constant one is folded at once."""
    with unit.nested():
        result = _CHECKS[syntax.data](unit, syntax)
    return known(result.type, result.evaluate()) if result.is_constant else result


def typed(unit: Unit, syntax: Syntax, type: AnyType, what: str) -> Expression:
    result = expression(unit, syntax)
    check_type(result.type, type, what)
    return result


def check_type(found: AnyType, wanted: AnyType, what: str) -> None:
    if found != wanted:
        raise Mistake(f"{what} must be {wanted}, not {found}{conversion_advice(found, wanted)}")


def constant_integer(
    unit: Unit, syntax: Syntax, what: str, types: tuple[AnyType, ...] = (int_, uint)
) -> int:
    result = expression(unit, syntax)
    if not result.is_constant or result.type not in types:
        raise Mistake(f"{what} must be a constant {' or '.join(map(str, types))}")
    return int(result.evaluate())


def applied(operation: Operation, operands: list[Expression], folds: bool = True) -> Expression:
    return Expression(
        operation.result,
        lambda: operation.trace(*[each.evaluate() for each in operands]),
        folds and all(each.is_constant for each in operands),
    )


def assigned(unit: Unit, target: Expression) -> Action:
    """Check and note that code assigns to `target`, and return the way to locate it."""
    symbol = target.symbol
    if symbol is None or target.locate is None:
        raise Mistake("cannot assign to this: it is a constant, a result or a repeated component")
    if symbol.is_read_only or is_opaque(target.type):
        raise Mistake(f"cannot assign to {symbol.name}, which is read-only")
    unit.note_assignment(symbol)
    return target.locate


def _literal(unit: Unit, syntax: Syntax) -> Expression:
    (token,) = syntax.children
    text, (kind, number) = unit.text_of(token), number_in(token)
    if kind == "uint":
        unit.require_300(text)
    return known(type_for(kind), Value(constant(type_for(kind), [number])))


def _name(unit: Unit, syntax: Syntax) -> Expression:
    name = unit.text_of(syntax.children[0])
    if name in ("true", "false"):
        return known(bool_, bool_(name == "true"))
    symbol = unit.find(name)
    if symbol is None and name not in TYPES[unit.version]:
        raise Mistake(f"{name} is not declared{_ADVICE.get(name, '') * (unit.version == 300)}")
    if not isinstance(symbol, Symbol):
        raise Mistake(f"{name} is a type or a function, not a value")
    if symbol.role == "const":
        return known(symbol.type, symbol.storage.load())
    unit.note_mention(symbol)
    return _located(symbol.type, lambda: Part(symbol.storage), symbol)


def _located(type: AnyType, locate: Action, symbol: Symbol | None) -> Expression:
    return Expression(type, lambda: locate().get(), locate=locate, symbol=symbol)


def _stepped(part: Part, step: str | Value) -> Part:
    return Part(part.storage, (*part.steps, step))


def _member(unit: Unit, syntax: Syntax) -> Expression:
    whole = operand(unit, syntax.children[0])
    type, name = whole.type, unit.text_of(syntax.children[1])
    if isinstance(type, Struct) and name in type.members:
        result = _located(
            type.members[name], lambda: _stepped(whole.reference(), name), whole.symbol
        )
    elif isinstance(type, Type) and type.size > 1:
        components = type(0).swizzle_indices(name)
        symbol = whole.symbol if len(set(name)) == len(name) else None
        part = type_for(type.kind, len(name))
        result = _located(part, lambda: Swizzle(whole.reference(), components), symbol)
    else:
        raise Mistake(f"{type} has no .{name}")
    result.is_constant = whole.is_constant
    return result


def _element(unit: Unit, syntax: Syntax) -> Expression:
    whole, (_, *inside, _) = operand(unit, syntax.children[0]), syntax.children[1].children
    if not inside:
        raise Mistake("there is no index between [ and ]")
    type, index = whole.type, expression(unit, inside[0])
    if index.type not in (int_, uint):
        raise Mistake(f"an index must be an integer, not {index.type}; convert it with int()")

    step: Callable[[Any, Value], Any]
    if isinstance(type, Array):
        part, length, step = type.element, type.length, _stepped
    elif isinstance(type, Type) and type.size > 1:
        part = type_for(type.kind, type.rows if type.is_matrix else 1)
        length, step = type.size // part.size, Subscript
    else:
        raise Mistake(f"cannot index {type}")
    if index.is_constant and not 0 <= int(index.evaluate()) < length:
        raise Mistake(f"{type} has no index {int(index.evaluate())}")
    if not index.is_constant and isinstance(type, Array):
        _note_indexing(unit, whole.symbol, type)

    result = _located(part, lambda: step(whole.reference(), int_(index.evaluate())), whole.symbol)
    result.is_constant = whole.is_constant and index.is_constant
    return result


def _note_indexing(unit: Unit, symbol: Symbol | None, type: Array) -> None:
    if symbol:
        symbol.is_indexed = True
    has_addresses = symbol and (symbol.is_assigned or symbol.role == "uniform")
    if type.is_opaque or not has_addresses:
        unit.weigh(type.leaves // 4)  # The look-up lists every entry.


def _sign(unit: Unit, token: Token) -> str:
    if unit.text_of(token).removesuffix("=") in ONLY_IN_300:
        unit.require_300(f"the operator {token.text}")
    return token.text


def _unary(unit: Unit, syntax: Syntax) -> Expression:
    target = expression(unit, syntax.children[1])
    sign = _sign(unit, syntax.children[0])
    if sign in ("++", "--"):
        return _count(unit, target, sign, gives_old=False)
    return applied(unary_operation(sign, target.type), [target])


def _step(unit: Unit, syntax: Syntax) -> Expression:
    target = expression(unit, syntax.children[0])
    return _count(unit, target, _sign(unit, syntax.children[1]), gives_old=True)


def _count(unit: Unit, target: Expression, sign: str, gives_old: bool) -> Expression:
    operation, locate = unary_operation(sign, target.type), assigned(unit, target)

    def evaluate() -> Value:
        reference = locate()
        old = reference.get()
        reference.set(new := operation.trace(old))
        return old if gives_old else new

    return Expression(target.type, evaluate)


def _assignment(unit: Unit, syntax: Syntax) -> Expression:
    left, token, right = syntax.children
    target, source = expression(unit, left), expression(unit, right)
    sign = _sign(unit, token).removesuffix("=")
    operation = binary_operation(sign, target.type, source.type) if sign else None
    check_type(operation.result if operation else source.type, target.type, "the assigned value")
    locate = assigned(unit, target)

    def evaluate() -> Any:
        reference = locate()
        value = source.evaluate()
        if operation:
            value = operation.trace(reference.get(), value)
        reference.set(value)
        return value

    return Expression(target.type, evaluate)


def _chain(unit: Unit, syntax: Syntax) -> Expression:
    start, links = grouped(syntax)
    first = expression(unit, start)
    type, is_constant, steps = first.type, first.is_constant, []
    for token, each in links:
        with unit.region() as region:
            right = expression(unit, each)
        operation = binary_operation(_sign(unit, token), type, right.type)
        steps.append(_link(token.text, operation, right, region))
        type, is_constant = operation.result, is_constant and right.is_constant

    def evaluate() -> Any:
        value = first.evaluate()
        for step in steps:
            value = step(value)
        return value

    return Expression(type, evaluate, is_constant)


def _link(sign: str, operation: Operation, right: Expression, region: Region) -> Callable[..., Any]:
    """From the value on the left of an operator to its result.

    Both sides of && and || are computed unless the right one assigns or calls, as only that shows.
    """
    if sign == "&&" and region.effects:
        return lambda left: branch(left, right.evaluate, lambda: left, region.state)
    if sign == "||" and region.effects:
        return lambda left: branch(left, lambda: left, right.evaluate, region.state)
    return lambda left: operation.trace(left, right.evaluate())


def _conditional(unit: Unit, syntax: Syntax) -> Expression:
    condition = typed(unit, syntax.children[0], bool_, "a condition")
    with unit.region() as region:
        then, otherwise = (expression(unit, arm) for arm in syntax.children[1:])
    check_type(otherwise.type, then.type, "like the first choice, the second")
    if is_opaque(then.type) and then.type is not unit.types["void"]:
        raise Mistake(f"?: cannot choose between two {then.type}")
    return Expression(
        then.type,
        lambda: branch(condition.evaluate(), then.evaluate, otherwise.evaluate, region.state),
        condition.is_constant and then.is_constant and otherwise.is_constant,
    )


def _sequence(unit: Unit, syntax: Syntax) -> Expression:
    parts = [expression(unit, each) for each in syntax.children]
    is_constant = unit.version == 100 and all(part.is_constant for part in parts)
    return Expression(parts[-1].type, lambda: [p.evaluate() for p in parts][-1], is_constant)


def _call(unit: Unit, syntax: Syntax) -> Expression:
    from facette.glsl.frontend.calls import call  # whose arguments are expressions in turn

    unit.place = place_of(syntax)
    return call(unit, *syntax.children)


_CHECKS: dict[str, Callable[[Unit, Syntax], Expression]] = {
    "literal": _literal,
    "name": _name,
    "member": _member,
    "element": _element,
    "call": _call,
    "unary": _unary,
    "step": _step,
    "chain": _chain,
    "conditional": _conditional,
    "assignment": _assignment,
    "expression": _sequence,
}

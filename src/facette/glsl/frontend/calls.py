"""Calls of constructors and of built-in and declared functions, and types in expressions."""

from typing import Any

from facette.glsl.frontend import library
from facette.glsl.frontend.expressions import (
    Expression,
    applied,
    assigned,
    constant_integer,
    expression,
    known,
    operand,
)
from facette.glsl.frontend.operators import Operation, constructor
from facette.glsl.frontend.parser import Syntax
from facette.glsl.frontend.types import TYPES, UNSIZED, AnyType, Array, Struct, leaf_count, zero
from facette.glsl.frontend.unit import Function, Unit
from facette.shader.tracer import Mistake
from facette.shader.types import int_

_MAX_LISTED = 6  # overloads in an error


def named_type(unit: Unit, syntax: Syntax) -> AnyType | None:
    """The type that `vec2`, `Light` or `float[3]` stands for; None for any other expression."""
    if syntax.data == "element" and syntax.children[0].data == "name":
        element = named_type(unit, syntax.children[0])
        if element:
            unit.require_300(f"the type {element}[]")
        return element and sized(unit, element, syntax.children[1])
    if syntax.data != "name":
        return None
    name = unit.text_of(syntax.children[0])
    meaning = unit.find(name)
    if meaning is None and name in TYPES[300] and name not in unit.types:
        unit.require_300(name)
    return meaning if isinstance(meaning, Struct) else unit.types.get(name)


def sized(unit: Unit, element: AnyType, size: Syntax | None) -> AnyType:
    """An array of the type if brackets follow it."""
    if size is None:
        return element
    _, *inside, _ = size.children
    if not inside:
        return Array(element, UNSIZED)
    if (length := constant_integer(unit, inside[0], "an array's size")) <= 0:
        raise Mistake(f"an array's size must be positive, not {length}")
    return Array(element, length)


def call(unit: Unit, callee: Syntax, *given: Syntax) -> Expression:
    if callee.data == "member" and callee.children[1].text == "length" and not given:
        return _length(unit, operand(unit, callee.children[0]))
    if len(given) == 1 and given[0].data == "name" and given[0].children[0].text == "void":
        given = ()
    arguments = [expression(unit, each) for each in given]
    types = tuple(argument.type for argument in arguments)
    if type := named_type(unit, callee):
        return applied(constructor(type, types), arguments)
    if callee.data != "name":
        raise Mistake("only a function or a type can be called")

    name = callee.children[0].text
    own = unit.find(name) or {}
    if not isinstance(own, dict):
        raise Mistake(f"{name} is not a function here: another declaration hides it")
    if function := own.get(types):
        unit.note_call(function)
        unit.weigh(leaf_count(function.result))
        return _with_outputs(unit, inlined(function), arguments)
    built_in = library.overloads(name, unit.version, unit.stage)
    if types not in built_in:
        raise Mistake(_no_such_function(unit, name, types, [*own, *built_in]))
    if name.endswith("Offset"):
        offset = next(a for a in reversed(arguments) if getattr(a.type, "kind", "") == "int")
        if not offset.is_constant or not all(-8 <= int(n) <= 7 for n in offset.evaluate()):
            raise Mistake("a texel offset must be a constant from -8 to 7")
    if built_in[types].outputs:
        return _with_outputs(unit, built_in[types], arguments)
    return applied(built_in[types], arguments, library.folds(name))


def _length(unit: Unit, array: Expression) -> Expression:
    unit.require_300(".length()")
    if not isinstance(array.type, Array):
        raise Mistake(f"{array.type} has no .length(); only arrays have")
    length = int_(array.type.length)
    if array.symbol or array.is_constant:
        return known(int_, length)
    return applied(Operation(int_, lambda _: length), [array])


def _no_such_function(
    unit: Unit, name: str, types: tuple[AnyType, ...], overloads: list[tuple[AnyType, ...]]
) -> str:
    if overloads:
        # The most alike come first.
        overloads.sort(key=lambda o: -sum(a == b for a, b in zip(o, types, strict=False)))
        found, *others = (f"({', '.join(map(str, each))})" for each in (types, *overloads))
        more = ", ..." * (len(others) > _MAX_LISTED)
        return f"there is no {name}{found}; it takes {', '.join(others[:_MAX_LISTED])}{more}"
    if library.overloads(name, unit.version, "fragment"):
        return f"only a fragment shader can use {name}()"
    if library.overloads(name, 300, unit.stage):
        return f"{name}() needs #version 300 es on the first line"
    if library.overloads(name, 100, unit.stage):
        return f"GLSL ES 3.00 has no {name}(); use texture() and its variants"
    return f"there is no function {name}(); a function is declared above its first call"


def inlined(function: Function) -> Operation:
    outputs = tuple(at for at, each in enumerate(function.parameters) if each.role != "in")

    def run() -> Any:
        if function.body is None:
            raise Mistake(f"{function.name}() is declared, but never defined")
        function.body()
        return zero(function.result)

    def trace(*values: Any) -> Any:
        for parameter, value in zip(function.parameters, values, strict=True):
            parameter.storage.store(value)
        result = function.landing.run(f"function {function.name}", function.region.state, run)
        changed = [function.parameters[at].storage.load() for at in outputs]
        return (result, *changed) if outputs else result

    return Operation(function.result, trace, outputs)


def _with_outputs(unit: Unit, operation: Operation, arguments: list[Expression]) -> Expression:
    """A call that copies its `out` and `inout` parameters back when it returns.

    An `out` parameter starts with its argument's value too. GLSL leaves that value undefined, but
    shaders that accumulate into one work on most drivers.
    """
    if not operation.outputs:
        return applied(operation, arguments, folds=False)
    locators = {at: assigned(unit, arguments[at]) for at in operation.outputs}

    def evaluate() -> Any:
        references, values = [], []
        for at, argument in enumerate(arguments):
            if at in locators:
                references.append(locators[at]())
            values.append(references[-1].get() if at in locators else argument.evaluate())
        result, *changed = operation.trace(*values)
        for reference, value in zip(references, changed, strict=True):
            reference.set(value)
        return result

    return Expression(operation.result, evaluate)

"""Declarations of structs and variables, and the signatures of functions."""

from collections.abc import Iterator

from facette.glsl.frontend.calls import named_type, sized
from facette.glsl.frontend.expressions import check_type, expression
from facette.glsl.frontend.parser import Syntax, place_of
from facette.glsl.frontend.qualifiers import PRECISIONS, Qualifiers, qualifiers
from facette.glsl.frontend.types import (
    UNSIZED,
    VOID,
    AnyType,
    Array,
    Opaque,
    Struct,
    is_opaque,
    leaf_count,
)
from facette.glsl.frontend.unit import Action, Function, Region, Symbol, Unit
from facette.shader.tracer import Mistake
from facette.shader.types import Type, float_, int_

BLOCK_LAYOUTS = ("shared", "packed", "std140", "row_major", "column_major")


def full_type(unit: Unit, syntax: Syntax) -> tuple[Qualifiers, AnyType]:
    """A type with its qualifiers. A struct that it spells out is declared on the way."""
    words, specifier = qualifiers(unit, syntax.children[0]), syntax.children[1]
    type = _struct(unit, specifier) if specifier.data == "struct" else named_type(unit, specifier)
    if type is None:
        unit.place = place_of(specifier)
        if specifier.data == "name":
            raise Mistake(f"{specifier.children[0].text} is not a type; is a ';' missing?")
        raise Mistake("expected ';' or an operator after this expression")
    element = type.element if isinstance(type, Array) else type
    has_precision = isinstance(element, Opaque | Type) and element.kind != "bool"
    if (precision := words.one_of(*PRECISIONS)) and (element is VOID or not has_precision):
        raise Mistake(f"{type} cannot be '{precision}'")
    return words, type


def _struct(unit: Unit, syntax: Syntax) -> AnyType:
    name, body, size = syntax.children
    struct = Struct(name.text if name else "a nameless struct", dict(members(unit, body)))
    if name:
        unit.declare(unit.text_of(name), struct)
    return sized(unit, struct, size)


def members(unit: Unit, syntax: Syntax, *allowed: str) -> Iterator[tuple[str, AnyType]]:
    """Those of a struct or a uniform block, which may have the allowed qualifiers."""
    names = set()
    for specifier, *declarators in (each.children for each in syntax.children):
        if specifier.children[1].data == "struct":
            unit.place = place_of(specifier)
            raise Mistake("a struct cannot be defined inside another; define it above")
        words, base = full_type(unit, specifier)
        words.allow("a member", *allowed)
        for declarator in declarators:
            name, type = bare_declarator(unit, base, declarator, "a member")
            if unit.check_name(name) in names:
                raise Mistake(f"there are two members called {name}")
            names.add(name)
            yield name, type


def bare_declarator(unit: Unit, base: AnyType, syntax: Syntax, what: str) -> tuple[str, AnyType]:
    """The name and the type of something that cannot have an initializer."""
    name, size, initializer = syntax.children
    type = sized(unit, base, size)
    unit.place = name.place
    if initializer:
        raise Mistake(f"{what} cannot have an initializer")
    return name.text, _complete(type, what)


def _complete(type: AnyType, what: str) -> AnyType:
    if type is VOID:
        raise Mistake(f"{what} cannot be void")
    if isinstance(type, Array) and type.length == UNSIZED:
        raise Mistake(f"{what} that is an array needs a size")
    return type


def variable(unit: Unit, words: Qualifiers, base: AnyType, syntax: Syntax) -> Action:
    """Declare a constant or a plain variable, and return what gives it its first value."""
    words.allow("a plain variable" if unit.is_global else "a local variable", "const")
    token, size, initializer = syntax.children
    type, value = sized(unit, base, size), initializer and expression(unit, initializer)
    name, role = unit.text_of(token), words.one_of("const")
    if value and isinstance(type, Array) and isinstance(value.type, Array):
        type = Array(type.element, type.length or value.type.length)
    if value:
        check_type(value.type, type, f"the first value of {name}")
    if is_opaque(_complete(type, "a variable")):
        raise Mistake(f"{name} holds a sampler, so it must be a uniform or a parameter")
    # WebGL 1 lets a global start from uniforms, and many shaders rely on that.
    needs_constant = role or (value and unit.is_global and unit.version == 300)
    if needs_constant and not (value and value.is_constant):
        raise Mistake(f"{name} must be given a constant expression as its first value")

    symbol = unit.enrol(Symbol(name, type, role, is_read_only=bool(role)))
    unit.declare(name, symbol)
    unit.weigh(leaf_count(type))
    if role and value:
        symbol.storage.store(value.evaluate())
        return lambda: None
    return lambda: symbol.storage.store(value.evaluate()) if value else symbol.storage.clear()


def nameless(unit: Unit, syntax: Syntax) -> None:
    """A declaration that makes no variable: of a struct, a default precision or a qualifier."""
    if syntax.data == "lone_struct":
        full_type(unit, syntax)
    elif syntax.data == "precision":
        precision, name = map(unit.text_of, syntax.children)
        type = unit.types.get(name, VOID)
        is_sampler = isinstance(type, Opaque) and type is not VOID
        if precision not in PRECISIONS or not (type in (float_, int_) or is_sampler):
            raise Mistake(
                "a default precision is lowp, mediump or highp, for float, int or a sampler"
            )
    else:
        words = qualifiers(unit, syntax.children[0])
        names = [token.text for token in syntax.children[1:]]
        if len(names) == 1 and (names[0] in unit.types or isinstance(unit.find(names[0]), Struct)):
            return
        if not unit.is_global:
            raise Mistake("this declares nothing")
        if not names and words.words == ["layout", "uniform"]:
            words.allow("the default layout", "uniform", *BLOCK_LAYOUTS)
        elif not names or words.words != ["invariant"]:
            raise Mistake("this declaration needs a type and a name")
        for name in names:
            symbol = unit.find(name)
            roles = ("output", "input") if unit.version == 100 else ("output",)
            if not isinstance(symbol, Symbol) or symbol.role not in roles:
                raise Mistake(f"{name} cannot be invariant; only an output can")


def signature(unit: Unit, syntax: Syntax) -> Function:
    """A function with no body yet, whose parameters are in no scope yet."""
    specifier, token, *rest = syntax.children
    words, result = full_type(unit, specifier)
    words.allow("a function's result")
    if result is not VOID and is_opaque(_complete(result, "a result")):
        raise Mistake(f"a function cannot return {result}")
    parameters = []
    for specifier, declarator in (each.children for each in rest):
        words, type = full_type(unit, specifier)
        if type is VOID and len(rest) == 1 and not declarator and not words.words:
            break
        role = words.one_of("out", "inout") or "in"
        words.allow(f"an {role} parameter", role, "const" * (role == "in"))
        name = ""
        if declarator:
            name, type = bare_declarator(unit, type, declarator, "a parameter")
        if is_opaque(_complete(type, "a parameter")) and role != "in":
            raise Mistake(f"an {role} parameter cannot hold a sampler")
        parameters.append(Symbol(name, type, role, is_read_only="const" in words.words))
    return Function(unit.text_of(token), result, parameters, Region(unit))

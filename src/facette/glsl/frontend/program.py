"""A whole source: its global declarations and functions, its call graph, and its one trace."""

from collections.abc import Iterator

from facette.errors import ShaderError
from facette.glsl.frontend import library
from facette.glsl.frontend.calls import inlined
from facette.glsl.frontend.declarations import full_type, nameless, signature, variable
from facette.glsl.frontend.interface import Interface
from facette.glsl.frontend.limits import MAX_STORED
from facette.glsl.frontend.parser import Syntax, parse, place_of
from facette.glsl.frontend.preprocessor import preprocess
from facette.glsl.frontend.statements import body
from facette.glsl.frontend.storage import InMemory
from facette.glsl.frontend.types import VOID, Aggregate
from facette.glsl.frontend.unit import Action, Function, Region, Unit, check_depth, check_weight
from facette.shader.stage import BUILT_IN_INPUTS, Shader
from facette.shader.tracer import Mistake

# A variable of more parts than this moves to memory if it is indexed at run time, where every
# access would otherwise select among all of them; or in any case, since each branch merges them.
_MAX_SELECTED, _MAX_MERGED = 8, 64


def trace_source(source: str, stage: str, name: str) -> Shader:
    if stage not in BUILT_IN_INPUTS:
        raise ShaderError(f"a shader's stage is 'vertex' or 'fragment', not {stage!r}")
    version, tokens = preprocess(source, name)
    if not tokens:
        raise ShaderError(f"{name} holds no code")
    tree, unit = parse(tokens, version), Unit(stage, version, tokens[0].place)
    try:
        return Shader(stage, lambda: _trace(unit, tree))
    except Mistake as mistake:
        raise unit.place.error(str(mistake)) from None
    except RecursionError:
        raise unit.place.error("this nests more deeply than Python's stack allows") from None


def _trace(unit: Unit, tree: Syntax) -> None:
    interface = Interface(unit)
    with unit.region() as everything:
        initializers = [
            action for each in tree.children for action in _global(unit, interface, each)
        ]
    overloads = unit.find("main")
    main = overloads.get(()) if isinstance(overloads, dict) else None
    if main is None or main.body is None:
        raise Mistake("the shader has no function void main()")

    depths: dict[Function, int | None] = {}
    for call in everything.calls:
        _depth_with_calls(unit, call.function, depths, 0)
    check_depth(_depth_with_calls(unit, main, depths, 0))
    check_weight(main.region.weight + sum(region.weight for _, region in initializers))
    _place_arrays(unit)

    interface.begin()
    for initialize, _ in initializers:
        initialize()
    inlined(main).trace()
    interface.finish()


def _global(unit: Unit, interface: Interface, syntax: Syntax) -> Iterator[tuple[Action, Region]]:
    """Check a declaration outside functions, and yield what initializes each of its variables."""
    unit.place = place_of(syntax)
    if syntax.data == "variables":
        words, base = full_type(unit, syntax.children[0])
        for declarator in syntax.children[1:]:
            if words.one_of("uniform", "attribute", "varying", "in", "out"):
                interface.declare(words, base, declarator)
            else:
                with unit.region() as region:
                    initialize = variable(unit, words, base, declarator)
                yield initialize, region
    elif syntax.data == "block":
        interface.declare_block(syntax)
    elif syntax.data == "prototype":
        _declared(unit, signature(unit, syntax))
    elif syntax.data == "function":
        _define(unit, *syntax.children)
    elif syntax.data != "empty":
        nameless(unit, syntax)


def _declared(unit: Unit, new: Function) -> Function:
    """The function of this signature, which an earlier prototype may have declared."""
    name, types = new.name, tuple(parameter.type for parameter in new.parameters)
    built_in = library.overloads(name, unit.version, unit.stage)
    if built_in and unit.version == 300:
        raise Mistake(f"{name}() is built in to GLSL ES 3.00; give this function another name")
    if name == "main" and (types or new.result is not VOID):
        raise Mistake("main() takes no parameters and returns void")
    overloads = unit.find(name)
    if not isinstance(overloads, dict):
        overloads = {}
        unit.declare(name, overloads)
    function = overloads.setdefault(types, new)
    old_roles, roles = ([(p.role, p.is_read_only) for p in f.parameters] for f in (function, new))
    if function.result != new.result or old_roles != roles:
        raise Mistake(f"{name}() is declared above with another result or other qualifiers")
    return function


def _define(unit: Unit, head: Syntax, compound: Syntax) -> None:
    new = signature(unit, head)
    function = _declared(unit, new)
    if function.body:
        raise Mistake(f"{function.name}() is already defined with these parameters")
    outer, unit.function, function.parameters = unit.function, function, new.parameters
    with unit.scope():
        for parameter in function.parameters:
            unit.enrol(parameter)
            if parameter.name:
                unit.declare(parameter.name, parameter)
        with unit.region() as function.region:
            function.body = body(unit, compound)
    unit.function = outer


def _depth_with_calls(
    unit: Unit, function: Function, depths: dict[Function, int | None], above: int
) -> int:
    """How deeply a function nests once inlined. `depths` has None for those that led here."""
    check_depth(above)
    if function not in depths:
        depths[function] = None
        deepest = function.depth
        for call in function.region.calls:
            unit.place = call.place
            inner = _depth_with_calls(unit, call.function, depths, above + call.depth)
            deepest = max(deepest, call.depth + inner)
        check_depth(deepest)
        depths[function] = deepest
    if (depth := depths[function]) is None:
        raise Mistake(f"{function.name}() calls itself, and GLSL has no recursion; use a loop")
    return depth


def _place_arrays(unit: Unit) -> None:
    """Move to memory the variables that would be slow as single-assignment values."""
    stored = 0
    for symbol in unit.symbols:
        type = symbol.type
        if symbol.is_assigned and isinstance(type, Aggregate) and not type.is_opaque:
            if type.leaves > (_MAX_SELECTED if symbol.is_indexed else _MAX_MERGED):
                unit.place, stored = symbol.place, stored + type.size
                if stored > MAX_STORED:
                    raise Mistake(f"the arrays that change hold more than {MAX_STORED:,} numbers")
                symbol.storage = InMemory(type)

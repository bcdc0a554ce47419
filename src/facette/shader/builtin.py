"""How a GLSL function is both a name in a shader's IR and a definition in a kernel's."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from facette.shader.tracer import Mistake, current, emit, is_tracing
from facette.shader.types import Type, type_for
from facette.shader.values import Value, common_shape, unify

Rule = Callable[[Sequence[Value], str], Type]  # from arguments and a verb to the result's type

BUILTINS: dict[str, Callable[..., Value]] = {}


def per_component(args: Sequence[Value], verb: str) -> Type:
    return common_shape(args, verb)


def to_scalar(args: Sequence[Value], verb: str) -> Type:
    """Vectors of one length in, a scalar out."""
    if any(arg.type is not args[0].type or arg.type.is_matrix for arg in args):
        raise Mistake(f"cannot {verb} {' and '.join(str(arg.type) for arg in args)}")
    return type_for(args[0].type.kind)


def builtin(
    rule: Rule = per_component, name: str | None = None, least: str = "float"
) -> Callable[[Callable[..., Any]], Callable[..., Value]]:
    """Declare a function whose arguments are first brought to one kind, at least `least`.

    Its definition is straight-line code over the IR's arithmetic. `name` is GLSL's, if it differs.
    """

    def declare(definition: Callable[..., Any]) -> Callable[..., Value]:
        glsl_name = name or definition.__name__

        @wraps(definition)
        def call(*things: Any) -> Value:
            code = definition.__code__
            if not 0 <= code.co_argcount - len(things) <= len(definition.__defaults__ or ()):
                count = f"{code.co_argcount} argument" + "s" * (code.co_argcount > 1)
                raise Mistake(f"{definition.__name__}() takes {count}, not {len(things)}")
            args = unify(*things, least=least)
            type = rule(args, f"call {definition.__name__}() on")
            if all(arg.node.op == "const" for arg in args) or (is_tracing() and current().lanes):
                return type(definition(*args))
            return Value(emit("builtin", type, tuple(arg.node for arg in args), glsl_name))

        BUILTINS[glsl_name] = call
        return call

    return declare

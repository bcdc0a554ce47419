"""GLSL functions for the operations that the IR defines everywhere and GLSL does not."""

import textwrap
from collections.abc import Sequence

from facette.glsl.backend.syntax import Expression, call, literal, name, type_name
from facette.shader.folding import convertible_range
from facette.shader.types import Type, float_, type_for

# The parameters, a comment and the body for scalars. Vectors go through it by component.
_FUNCTIONS = {
    "quotient": (
        "a b",
        "Dividing by zero divides by one.",
        ["return b == {zero} ? a : {negates}a / b;"],
    ),
    "remainder": (
        "a b",
        "It has the sign of a, and is zero if b is.",
        ["return b == {zero} ? b : a - quotient(a, b) * b;"],
    ),
    "power": (
        "x y",
        "A negative x counts as zero.",
        ["return x > 0.0 ? pow(x, y) : exp2(y * -1.0e30);"],
    ),
    "angle": (
        "y x",
        "The angle of the origin is zero.",
        ["return x == 0.0 && y == 0.0 ? 0.0 : atan(y, x);"],
    ),
    "smooth_step": (
        "low high x",
        "The edges may come in either order.",
        ["float t = clamp((x - low) / (high - low), 0.0, 1.0);", "return t * t * (3.0 - 2.0 * t);"],
    ),
    "choose": ("condition a b", "", ["return condition ? a : b;"]),
    **dict.fromkeys(
        ("to_int", "to_uint"),
        (
            "x",
            "Floats that do not fit are clamped, and NaN gives the lowest.",
            ["return {type}(x > {low} ? min(x, {high}) : {low});"],
        ),
    ),
}


class Library:
    """The functions and tables that one shader has asked for, each ahead of its users."""

    def __init__(self) -> None:
        self.definitions: dict[object, str] = {}

    def call(self, type: Type, function: str, *arguments: Expression) -> Expression:
        """All arguments have the shape of the result."""
        self._require(type, function, tuple(argument.type for argument in arguments))
        return call(type, function, *arguments)

    def _require(self, type: Type, function: str, given: tuple[Type, ...]) -> None:
        if (function, given) in self.definitions:
            return
        words, comment, body = _FUNCTIONS[function]
        parameters = words.split()
        if type.size > 1:
            self._require(type_for(type.kind), function, tuple(type_for(t.kind) for t in given))
            calls = [
                f"{function}({', '.join(f'{each}.{letter}' for each in parameters)})"
                for letter in "xyzw"[: type.size]
            ]
            comment, body = "", [f"return {type}({', '.join(calls)});"]
        elif type.kind in ("int", "uint"):
            if function == "remainder":
                self._require(type, "quotient", given)
            low, high = (literal(float_, [end]).form for end in convertible_range(float_, type))
            # The lowest integer divided by -1 does not fit.
            negates = "b == -1 ? -a : " * (type.kind == "int")
            zero = literal(type, [0]).form
            body = [
                s.format(type=type, low=low, high=high, zero=zero, negates=negates) for s in body
            ]
        head = ", ".join(f"{t} {each}" for t, each in zip(given, parameters, strict=True))
        self.definitions[function, given] = _definition(comment, f"{type} {function}({head})", body)

    def whole_power(self, x: Expression, exponent: int) -> Expression:
        """By multiplying, which unlike `pow` is right for a negative `x`."""
        function, body = f"power{exponent}", [f"{x.type} y = x;"]
        body += ["y = y * y * x;" if bit == "1" else "y *= y;" for bit in f"{exponent:b}"[1:]]
        head = f"{x.type} {function}({x.type} x)"
        self.definitions[function, x.type] = _definition("", head, [*body, "return y;"])
        return call(x.type, function, x)

    def table(self, entries: Sequence[Expression]) -> Expression:
        """An array of constants."""
        words = tuple(entry.form for entry in entries)
        type, array = entries[0].type, f"{type_name(entries[0].type)}[{len(words)}]"
        if words not in self.definitions:
            rows = textwrap.indent(
                textwrap.fill(", ".join(words), 96, break_on_hyphens=False), "    "
            )
            self.definitions[words] = (
                f"const {array} table{len(self.definitions)} = {array}(\n{rows}\n);"
            )
        return name(type, f"table{list(self.definitions).index(words)}")


def _definition(comment: str, head: str, body: Sequence[str]) -> str:
    lines = [f"// {comment}"] if comment else []
    return "\n".join([*lines, f"{head} {{", *(f"    {line}" for line in body), "}"])

"""GLSL's directives: which lines count, which macros exist, and where tokens say they are from."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from facette.glsl.frontend.limits import MAX_DEPTH
from facette.glsl.frontend.macros import Macros
from facette.glsl.frontend.parser import Syntax, grouped, parse, place_of
from facette.glsl.frontend.tokens import Place, Token, lines_of_tokens, number_in

# Each is always on: an #extension line only checks that it exists.
EXTENSIONS = {
    100: (
        "GL_OES_standard_derivatives",
        "GL_EXT_frag_depth",
        "GL_EXT_shader_texture_lod",
        "GL_EXT_draw_buffers",
    ),
    300: ("GL_EXT_clip_cull_distance", "GL_ANGLE_clip_cull_distance"),
}


def preprocess(source: str, name: str) -> tuple[int, list[Token]]:
    """The version of a source, 100 or 300, and the tokens that its parser sees."""
    lines = lines_of_tokens(source, name)
    version = 100
    if first := next(lines, None):
        if _texts(first[0][:2]) == ["#", "version"]:
            version = _version(first[0])
        else:
            lines = chain([first], lines)
    preprocessor = _Preprocessor(name, version)
    for tokens, next_line in lines:
        preprocessor.read(tokens, next_line)
    return version, preprocessor.finish()


def _texts(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


def _version(line: list[Token]) -> int:
    stated = " ".join(_texts(line[2:]))
    if stated in ("100", "300 es"):
        return int(stated[:3])
    is_desktop = stated[:3].isdigit() and not stated.endswith("es") and stated[:3] != "300"
    raise line[0].place.error(
        f"#version {stated} is {'desktop GLSL, which is ' * is_desktop}not supported; "
        "facette reads GLSL ES, as WebGL does: write #version 300 es or #version 100"
    )


@dataclass
class _Conditional:
    place: Place
    is_active: bool = False
    is_decided: bool = False  # no later group of it can be active
    has_else: bool = False


class _Preprocessor:
    def __init__(self, name: str, version: int) -> None:
        self._version = version
        predefined = ("GL_ES", "GL_FRAGMENT_PRECISION_HIGH", *EXTENSIONS[version])
        self._macros = Macros({"__VERSION__": version, **dict.fromkeys(predefined, 1)})
        self._file, self._line_offset = name, 0
        self._open: list[_Conditional] = []
        self._unexpanded: list[Token] = []
        self._output: list[Token] = []

    def read(self, tokens: list[Token], next_line: int) -> None:
        for token in tokens:
            token.place = Place(self._file, token.place.line + self._line_offset)
        is_active = not self._open or self._open[-1].is_active
        if tokens[0].text != "#":
            self._unexpanded += tokens * is_active
        elif len(tokens) > 1:
            _, directive, *rest = tokens
            if directive.text in ("if", "ifdef", "ifndef"):
                self._open.append(_Conditional(directive.place, is_decided=not is_active))
                self._next_group(directive, rest)
            elif directive.text in ("elif", "else", "endif"):
                self._next_group(directive, rest)
            elif is_active:
                self._obey(directive, rest, next_line)

    def finish(self) -> list[Token]:
        if self._open:
            raise self._open[-1].place.error("this #if has no #endif")
        self._flush()
        return self._output

    def _flush(self) -> None:
        """Expand the lines so far. They wait, because a macro's arguments can span several."""
        self._output += self._macros.expand(self._unexpanded)
        self._unexpanded = []

    def _next_group(self, directive: Token, rest: list[Token]) -> None:
        kind, place = directive.text, directive.place
        if not self._open:
            raise place.error(f"#{kind} has no #if")
        conditional = self._open[-1]
        if kind in ("else", "endif") and rest and all(c.is_active for c in self._open[-2:-1]):
            raise place.error(f"unexpected '{rest[0].text}' after #{kind}")
        if kind == "endif":
            self._open.pop()
            return
        if conditional.has_else:
            raise place.error(f"#{kind} cannot follow #else")
        conditional.has_else = kind == "else"
        if conditional.is_decided:
            conditional.is_active = False
        elif kind in ("ifdef", "ifndef"):
            is_defined = _only_name(directive, rest).text in self._macros
            conditional.is_active = is_defined == (kind == "ifdef")
        else:
            conditional.is_active = kind == "else" or bool(
                self._integer(directive, self._macros.expand(rest, is_condition=True))
            )
        conditional.is_decided |= conditional.is_active

    def _obey(self, directive: Token, rest: list[Token], next_line: int) -> None:
        kind, place, words = directive.text, directive.place, _texts(rest)
        if kind in ("define", "undef", "line"):
            self._flush()
        if kind == "define":
            self._macros.define(_only_name(directive, rest[:1]), rest[1:])
        elif kind == "undef":
            self._macros.undefine(_only_name(directive, rest))
        elif kind == "line":
            self._renumber(directive, self._macros.expand(rest), next_line)
        elif kind == "extension":
            self._check_extension(place, words)
        elif kind == "error":
            raise place.error("#error" + "".join(" " * t.follows_space + t.text for t in rest))
        elif kind == "version":
            raise place.error("#version must come before everything but comments")
        elif kind != "pragma":
            raise place.error(f"GLSL ES has no directive #{kind}")

    def _renumber(self, directive: Token, tokens: list[Token], next_line: int) -> None:
        """`#line LINE`, followed by a source number or a file's name in quotes, or by nothing."""
        if tokens and tokens[-1].type == "string":
            self._file = tokens.pop().text[1:-1]
        for at in range(1, len(tokens)):
            ends = tokens[at - 1].type == "NUMBER" or tokens[at - 1].text == ")"
            if ends and (tokens[at].type == "NUMBER" or tokens[at].text == "("):
                self._macros.predefined["__FILE__"] = self._integer(directive, tokens[at:])
                del tokens[at:]
                break
        self._line_offset = self._integer(directive, tokens) - next_line

    def _check_extension(self, place: Place, words: list[str]) -> None:
        behaviours = ["warn", "disable"] + ["require", "enable"] * (words[:1] != ["all"])
        is_whole = len(words) == 3 and words[0].isidentifier() and words[1] == ":"
        if not is_whole or words[2] not in behaviours:
            raise place.error(f"expected #extension NAME : {' | '.join(behaviours)}")
        if words[2] == "require" and words[0] not in EXTENSIONS[self._version]:
            known = ", ".join(EXTENSIONS[self._version])
            raise place.error(f"there is no extension {words[0]}; this version has {known}")

    def _integer(self, directive: Token, tokens: list[Token]) -> int:
        if not tokens:
            raise directive.place.error(f"#{directive.text} needs an expression")
        return _evaluate(parse(tokens, self._version, "expression"))


def _only_name(directive: Token, rest: list[Token]) -> Token:
    if len(rest) != 1 or rest[0].type != "NAME":
        raise directive.place.error(f"#{directive.text} takes one name")
    return rest[0]


def _quotient(a: int, b: int) -> int:
    return int(a / b)


_UNARY: dict[str, Callable[[int], Any]] = {
    "+": operator.pos, "-": operator.neg, "~": operator.invert, "!": operator.not_,
}  # fmt: skip
_BINARY: dict[str, Callable[[int, int], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
    "<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63),
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne, "&": operator.and_, "^": operator.xor, "|": operator.or_,
    "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b),
}  # fmt: skip


def _evaluate(syntax: Syntax, depth: int = 0) -> int:
    """The value of a directive's expression, in 64-bit integers."""
    place, (first, *rest) = place_of(syntax), syntax.children
    if depth > MAX_DEPTH:
        raise place.error(f"this expression nests more than {MAX_DEPTH} deep")
    if syntax.data == "name":
        raise place.error(f"{first.text} is not defined; test for that with defined({first.text})")
    if syntax.data == "literal" and isinstance(value := number_in(first)[1], int):
        return value
    if syntax.data == "unary" and first.text in _UNARY:
        return int(_UNARY[first.text](_evaluate(rest[0], depth + 1)))
    if syntax.data == "chain" and all(sign.text in _BINARY for sign in rest[::2]):
        first, links = grouped(syntax)
        result = _evaluate(first, depth + 1)
        for sign, operand in links:
            is_decided = sign.text == ("||" if result else "&&")
            right = 0 if is_decided else _evaluate(operand, depth + 1)
            if sign.text in ("/", "%") and right == 0:
                raise place.error("this divides by zero")
            result = (_BINARY[sign.text](result, right) + 2**63) % 2**64 - 2**63
        return result
    raise place.error("a directive takes only integers, with operators between them")

"""Tokens to a syntax tree, by the LALR grammar in grammar.lark."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from lark import Lark, Tree, UnexpectedToken

from facette.glsl.frontend.tokens import Place, Token
from facette.shader.cache import folder


class Syntax(Protocol):
    """A node of the tree: the name of a rule, and its nodes, tokens and absent parts (None)."""

    data: str
    children: list[Any]


_QUALIFIERS = {
    100: {*"const uniform attribute varying in out inout invariant lowp mediump highp".split()},
}
_QUALIFIERS[300] = _QUALIFIERS[100] - {"attribute", "varying"} | {"centroid", "flat", "smooth"}
_RESERVED = """asm class union enum typedef template this goto inline noinline volatile public
    static extern external interface long short double half fixed unsigned superp input output
    hvec2 hvec3 hvec4 dvec2 dvec3 dvec4 fvec2 fvec3 fvec4 sampler1D sampler1DShadow sampler2DRect
    sampler3DRect sampler2DRectShadow sizeof cast namespace using""".split()
_RESERVED_IN_300 = """attribute varying coherent restrict readonly writeonly resource atomic_uint
    noperspective patch sample subroutine common partition active filter image1D image2D image3D
    imageCube iimage1D iimage2D iimage3D iimageCube uimage1D uimage2D uimage3D uimageCube
    image1DArray image2DArray iimage1DArray iimage2DArray uimage1DArray uimage2DArray imageBuffer
    iimageBuffer uimageBuffer sampler1DArray sampler1DArrayShadow isampler1D isampler1DArray
    usampler1D usampler1DArray isampler2DRect usampler2DRect samplerBuffer isamplerBuffer
    usamplerBuffer sampler2DMS isampler2DMS usampler2DMS sampler2DMSArray isampler2DMSArray
    usampler2DMSArray""".split()
_NEW_IN_300 = ("layout", "switch", "flat", "centroid")
_PRECEDENCE = {
    sign: level
    for level, signs in enumerate("||,^^,&&,|,^,&,== !=,< > <= >=,<< >>,+ -,* / %".split(","))
    for sign in signs.split()
}


@cache
def _parser() -> Lark:
    """Building the tables takes thirty times as long as loading them, so lark keeps them."""
    tables: str | bool = False
    with suppress(OSError, RuntimeError):  # the latter: there is no home folder
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        tables = str(folder() / "glsl.tables")
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=["unit", "expression"], cache=tables)


@cache
def _terminals(version: int) -> dict[str, str]:
    """The grammar's name for each keyword and sign."""
    terminals = {terminal.pattern.value: terminal.name for terminal in _parser().terminals}
    if version == 100:
        del terminals["layout"], terminals["case"]
    reserved = _RESERVED + (_RESERVED_IN_300 if version == 300 else ["switch", "default"])
    terminals |= dict.fromkeys(reserved, "reserved")
    return terminals | dict.fromkeys(_QUALIFIERS[version], "QUALIFIER")


def parse(tokens: list[Token], version: int, start: str = "unit") -> Syntax:
    """The tree of a whole source or of one expression. There must be tokens."""
    terminals, parser = _terminals(version), _parser().parse_interactive("", start=start)
    previous = tokens[0]
    for token in (*tokens, Token("$END", "", tokens[-1].place)):
        token.type = terminals.get(token.text, "NAME" if token.type == "spent" else token.type)
        try:
            tree = parser.feed_token(token)  # type: ignore[arg-type]
        except UnexpectedToken as error:
            newer = {t.text for t in tokens if t.place == token.place} & {*_NEW_IN_300}
            if newer and version == 100:
                cause = f"'{min(newer)}' needs #version 300 es on the first line"
                raise token.place.error(cause) from None
            raise _syntax_error(previous, token, error.expected, version) from None
        previous = token
    return tree


def _syntax_error(previous: Token, token: Token, expected: set[str], version: int) -> Exception:
    if token.type == "$END":
        advice = "; a '}' is missing" if previous.text in "{;}" else ""
        return token.place.error(f"the code ends too early, after '{previous.text}'{advice}")
    if token.text in ("attribute", "varying") and version == 300:
        return token.place.error(f"GLSL ES 3.00 has 'in' and 'out' in place of '{token.text}'")
    if token.type == "reserved":
        return token.place.error(f"'{token.text}' is a reserved word in GLSL")
    if "SEMICOLON" in expected and token.place != previous.place:
        return previous.place.error(f"expected ';' or more of the statement before '{token.text}'")
    return token.place.error(f"unexpected {token.text!r} after '{previous.text}'")


def place_of(syntax: Syntax | Token) -> Place:
    """Where a piece of syntax starts, near enough."""
    while not isinstance(syntax, Token):
        syntax = next(child for child in syntax.children if child is not None)
    return syntax.place


def grouped(chain: Syntax) -> tuple[Syntax, list[tuple[Token, Syntax]]]:
    """A chain cut at its loosest operators: the first operand, and each further one with its own.

    Evaluating the result from left to right needs no recursion, however long a sum is.
    """
    items = chain.children
    loosest = min(_PRECEDENCE[sign.text] for sign in items[1::2])
    cuts = [at for at in range(1, len(items), 2) if _PRECEDENCE[items[at].text] == loosest]
    first, *others = (
        Tree("chain", items[start + 1 : end]) if end - start > 2 else items[start + 1]
        for start, end in zip([-1, *cuts], [*cuts, len(items)], strict=True)
    )
    return first, [(items[at], operand) for at, operand in zip(cuts, others, strict=True)]

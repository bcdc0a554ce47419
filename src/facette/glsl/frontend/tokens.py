"""Source text to lines of tokens, without comments or line continuations."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from facette.errors import ShaderError
from facette.glsl.frontend.limits import MAX_CHARACTERS, MAX_TOKEN_LENGTH, MAX_TOKENS

_TOKEN = re.compile(
    r"""(?P<space> [ \t\v\f\xa0]+ | //[^\n]* | /\*.*?\*/ )
      | (?P<open_comment> /\* )
      | (?P<newline> \n )
      | (?P<NAME> [A-Za-z_]\w* )
      | (?P<NUMBER> 0[xX]\w* | \.?\d (?: [eE][+-] | [\w.] )* )
      | (?P<string> "[^"\n]*" )
      | (?P<symbol> <<=? | >>=? | \+\+ | -- | && | \|\| | \^\^ | [-+*/%&|^<>=!]= | . )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_INTEGER = re.compile(r"(?:0x(?P<hex>[\da-f]+)|(?P<octal>0[0-7]*)|[1-9]\d{0,19})(?P<u>u)?", re.I)
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+)f?", re.I)


class Place(NamedTuple):
    file: str
    line: int

    def error(self, cause: str) -> ShaderError:
        return ShaderError(f"{self.file}, line {self.line}: {cause}")


class Token:
    __slots__ = ("follows_space", "place", "text", "type")

    def __init__(self, type: str, text: str, place: Place, follows_space: bool = False) -> None:
        self.type, self.text, self.place, self.follows_space = type, text, place, follows_space


def lines_of_tokens(source: str, name: str) -> Iterator[tuple[list[Token], int]]:
    """Each line that holds tokens, with the number of the line after it."""
    if len(source) > MAX_CHARACTERS:
        raise ShaderError(f"{name} is longer than {MAX_CHARACTERS:,} characters")
    lines = re.split(r"\r\n?|\n", source.removeprefix("\ufeff"))
    pieces = [line[:-1] if line.endswith("\\") else line + "\n" for line in lines] + ["\n"]
    starts = [0, *accumulate(map(len, pieces))]

    line: list[Token] = []
    count, end = 0, -1
    for match in _TOKEN.finditer("".join(pieces)):
        type = match.lastgroup or ""
        if type == "space" or (type == "newline" and not line):
            continue
        place = Place(name, bisect_right(starts, match.start()))
        if type == "newline":
            yield line, place.line + 1
            line = []
        elif type == "open_comment":
            raise place.error("this comment has no closing */")
        elif len(match[0]) > MAX_TOKEN_LENGTH:
            raise place.error(
                f"a name or a number can have at most {MAX_TOKEN_LENGTH:,} characters"
            )
        elif (count := count + 1) > MAX_TOKENS:
            raise place.error(f"the source has more than {MAX_TOKENS:,} tokens")
        else:
            line.append(Token(type, match[0], place, match.start() != end))
            end = match.end()


def number_in(token: Token) -> tuple[str, int | float]:
    """The kind and the value of a literal."""
    if match := _FLOAT.fullmatch(token.text):
        return "float", float(match[1])
    if not (match := _INTEGER.fullmatch(token.text)):
        raise token.place.error(f"'{token.text}' is not a number")
    value = int(token.text.rstrip("uU"), 16 if match["hex"] else 8 if match["octal"] else 10)
    if value >> 32:
        raise token.place.error(f"{token.text} does not fit a 32-bit integer")
    return "uint" if match["u"] else "int", value

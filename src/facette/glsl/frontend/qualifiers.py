"""The words before a type, such as `flat out highp`, and the order in which GLSL wants them."""

from dataclasses import dataclass, field

from facette.glsl.frontend.expressions import constant_integer
from facette.glsl.frontend.parser import Syntax
from facette.glsl.frontend.tokens import Token
from facette.glsl.frontend.unit import Unit
from facette.shader.tracer import Mistake

PRECISIONS = ("lowp", "mediump", "highp")
_ORDER = (
    ("layout",),
    ("invariant",),
    ("smooth", "flat"),
    ("centroid",),
    ("const", "uniform", "attribute", "varying"),
    ("in", "out", "inout"),
    PRECISIONS,
)
_RANKS = {word: rank for rank, words in enumerate(_ORDER) for word in words}


@dataclass
class Qualifiers:
    """Precision is checked and then dropped: every number has 32 bits."""

    words: list[str] = field(default_factory=list)
    layout: dict[str, int | None] = field(default_factory=dict)

    def one_of(self, *words: str) -> str:
        return next((word for word in words if word in self.words), "")

    def allow(self, what: str, *allowed: str) -> None:
        """Refuse any other word or layout setting."""
        for word in (*self.words, *self.layout):
            if word not in (*allowed, *PRECISIONS, "layout"):
                raise Mistake(f"{what} cannot be '{word}'")


def qualifiers(unit: Unit, syntax: Syntax | None) -> Qualifiers:
    result = Qualifiers()
    for each in syntax.children if syntax else ():
        word = unit.text_of(each) if isinstance(each, Token) else "layout"
        if result.words and _RANKS[word] <= _RANKS[result.words[-1]]:
            if {word, result.words[-1]} != {"layout", "invariant"}:
                raise Mistake(f"'{word}' cannot follow '{result.words[-1]}'")
        result.words.append(word)
        for setting in each.children if word == "layout" else ():
            name, value = unit.text_of(setting.children[0]), setting.children[1]
            if (name == "location") != (value is not None):
                raise Mistake(f"layout({name}) {'takes no' if value else 'needs a'} value")
            result.layout[name] = value and constant_integer(unit, value, "a location")
    return result

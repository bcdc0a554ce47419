"""Blend factors and equations (OpenGL ES 3.0, 4.1.7)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from facette.shader import Vec4, max_, min_, vec4

# From the source, the destination and the constant colour.
_PLAIN_FACTORS: dict[str, Callable[[Vec4, Vec4, Vec4], Any]] = {
    "src_color": lambda s, d, c: s,
    "src_alpha": lambda s, d, c: s.a,
    "dst_color": lambda s, d, c: d,
    "dst_alpha": lambda s, d, c: d.a,
    "constant_color": lambda s, d, c: c,
    "constant_alpha": lambda s, d, c: c.a,
}
FACTORS = ("zero", "one", "src_alpha_saturate", *_PLAIN_FACTORS)
FACTORS += tuple(f"one_minus_{name}" for name in _PLAIN_FACTORS)
EQUATIONS = ("add", "subtract", "reverse_subtract", "min", "max")


class Rule(NamedTuple):
    source: str
    destination: str
    equation: str


class Blend(NamedTuple):
    color: Rule
    alpha: Rule

    @property
    def is_mix(self) -> bool:
        """Whether each result lies between the source and the destination."""
        return all(
            rule.equation == "add" and rule.destination == f"one_minus_{rule.source}"
            for rule in self
        )


def blended(blend: Blend, source: Vec4, destination: Vec4, constant: Vec4) -> Vec4:
    color, alpha = [_applied(rule, source, destination, constant) for rule in blend]
    return vec4(color.rgb, alpha.a)


def _applied(rule: Rule, source: Vec4, destination: Vec4, constant: Vec4) -> Vec4:
    if rule.equation in ("min", "max"):
        return (min_ if rule.equation == "min" else max_)(source, destination)
    new = _scaled(source, rule.source, source, destination, constant)
    old = _scaled(destination, rule.destination, source, destination, constant)
    return {"add": new + old, "subtract": new - old, "reverse_subtract": old - new}[rule.equation]


def _scaled(color: Vec4, factor: str, source: Vec4, destination: Vec4, constant: Vec4) -> Vec4:
    if factor in ("zero", "one"):
        return color if factor == "one" else vec4(0)
    if factor == "src_alpha_saturate":
        return vec4(color.rgb * min_(source.a, 1 - destination.a), color.a)
    plain = _PLAIN_FACTORS[factor.removeprefix("one_minus_")](source, destination, constant)
    return color * (1 - plain if factor.startswith("one_minus_") else plain)

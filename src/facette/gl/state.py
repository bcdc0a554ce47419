"""The fixed-function settings of a draw, with WebGL 2's defaults."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from facette.errors import Error
from facette.gl.stages.blending import EQUATIONS, FACTORS, Blend, Rule
from facette.gl.stages.depth_stencil import COMPARISONS, STENCIL_OPERATIONS
from facette.gl.stages.layout import MAX_SIZE

MAX_LINE_WIDTH = 1024


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if not isinstance(value, str | int | None) or value not in choices:
        raise Error(f"{name} must be one of {', '.join(map(repr, choices))}; not {value!r}")
    return value


def numbers(name: str, value: Any, count: int, low: float, high: float, kind: type = float) -> Any:
    """A tuple of so many numbers within a range."""
    try:
        result = tuple(map(kind, value))
        if len(result) == count and all(low <= each <= high for each in result):
            if kind is not int or result == tuple(value):
                return result
    except (TypeError, ValueError, OverflowError):
        pass
    what = (
        f"{count} {'whole ' * (kind is int)}numbers"
        if count > 1
        else f"a{' whole' * (kind is int)} number"
    )
    limits = f" from {low:.10g} to {high:.10g}" if abs(high) < 1e30 else ""
    raise Error(f"{name} must be {what}{limits}, not {value if count > 1 else value[0]!r}")


@dataclass(frozen=True)
class Stencil:
    """The stencil test of one face: `reference & read_mask` against `stored & read_mask`."""

    test: str = "always"
    reference: int = 0
    read_mask: int = 0xFF
    write_mask: int = 0xFF
    fail: str = "keep"
    depth_fail: str = "keep"
    depth_pass: str = "keep"

    def __post_init__(self) -> None:
        one_of("the stencil test", self.test, COMPARISONS)
        for name in ("fail", "depth_fail", "depth_pass"):
            one_of(f"the stencil's {name}", getattr(self, name), STENCIL_OPERATIONS)
        for name in ("reference", "read_mask", "write_mask"):
            numbers(f"the stencil's {name}", [getattr(self, name)], 1, 0, 255, int)


@dataclass(frozen=True, kw_only=True)
class State:
    """Everything about a draw besides its program and data. See docs/gl.md for each setting."""

    depth_test: str | None = None
    depth_write: bool = True
    cull: str | None = None
    front_face: str = "ccw"
    blend: tuple[str, ...] | None = None
    blend_equation: str | tuple[str, str] = "add"
    blend_color: tuple[float, float, float, float] = (0, 0, 0, 0)
    color_mask: tuple[bool, bool, bool, bool] = (True, True, True, True)
    stencil: Stencil | None = None
    back_stencil: Stencil | None = None
    polygon_offset: tuple[float, float] = (0, 0)
    depth_range: tuple[float, float] = (0, 1)
    clip_depth: str = "negative_one_to_one"
    viewport: tuple[int, int, int, int] | None = None
    scissor: tuple[int, int, int, int] | None = None
    line_width: float = 1.0
    sort: bool = False

    def __post_init__(self) -> None:
        one_of("depth_test", self.depth_test, (None, *COMPARISONS))
        one_of("cull", self.cull, (None, "back", "front", "both"))
        one_of("front_face", self.front_face, ("ccw", "cw"))
        one_of("clip_depth", self.clip_depth, ("negative_one_to_one", "zero_to_one"))
        numbers("line_width", [self.line_width], 1, math.ulp(0), MAX_LINE_WIDTH)
        if not all(isinstance(each, Stencil | None) for each in (self.stencil, self.back_stencil)):
            raise Error("stencil and back_stencil must each be a gl.Stencil or None")
        if self.sort and (self.stencil or self.back_stencil):
            raise Error("sort=True cannot be combined with a stencil test")
        if self.sort and self.depth_test not in ("less", "lequal", "greater", "gequal"):
            raise Error("sort=True needs a depth_test that tells near from far, such as 'less'")

        tidy = vars(self)
        tidy["blend_color"] = numbers("blend_color", self.blend_color, 4, -1e30, 1e30)
        tidy["color_mask"] = numbers("color_mask", self.color_mask, 4, 0, 1, bool)
        tidy["polygon_offset"] = numbers("polygon_offset", self.polygon_offset, 2, -1e30, 1e30)
        tidy["depth_range"] = numbers("depth_range", self.depth_range, 2, 0, 1)
        tidy["blend_equation"] = _names("blend_equation", self.blend_equation, EQUATIONS, (1, 2))
        if self.blend is not None:
            tidy["blend"] = _names("blend", self.blend, FACTORS, (2, 4))
        for name, reach in (("viewport", MAX_SIZE), ("scissor", 2**30)):
            if tidy[name] is not None:
                tidy[name] = numbers(
                    f"{name} (x, y, width, height)", tidy[name], 4, -reach, reach, int
                )
                if min(tidy[name][2:]) < 0:
                    raise Error(f"the {name}'s width and height cannot be negative: {tidy[name]}")

    @property
    def blending(self) -> Blend | None:
        if self.blend is None:
            return None
        factors, equations = self.blend, self.blend_equation
        return Blend(
            Rule(factors[0], factors[1], equations[0]),
            Rule(factors[-2], factors[-1], equations[-1]),
        )

    @cached_property
    def key(self) -> str:
        """Equal for equal states, and quick to look up."""
        return repr([getattr(self, field.name) for field in fields(self)])


def _names(name: str, value: Any, choices: Collection[str], counts: tuple[int, int]) -> Any:
    names = tuple(value) if isinstance(value, tuple | list) else (value,)
    if len(names) not in counts:
        raise Error(f"{name} takes {counts[0]} or {counts[1]} names, not {value!r}")
    return tuple(one_of(name, each, choices) for each in names)

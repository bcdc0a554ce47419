"""Line work, shadows, the ground and ambient occlusion, as settings.

They are immutable values: assign a new one to change it.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Check, number, one_of, optional
from facette.scene.color import Color, as_color

T = TypeVar("T")

OUTLINES = ("silhouettes", "creases", "boundaries")
MAX_WIDTH = 1000
"""Of a line or a point, in pixels."""

LEAST_ROUNDED = 1.75
"""In pixels. Narrower line work meets well without round ends, which would make it bolder."""

stroke_width = number(0, MAX_WIDTH, strict=True)

# Shaders square lengths in float32.
_FARTHEST = 1e18
_BLACK = Color(0.0, 0.0, 0.0)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error(f"{name} must be True or False, not {value!r}")
    return bool(value)


def line_kinds(outlines: tuple[str, ...]) -> Check[tuple[str, ...]]:
    """Any of `outlines` and "edges", in that order. True stands for all of `outlines`."""
    known = (*outlines, "edges")

    def check(value: Any, name: str) -> tuple[str, ...]:
        if isinstance(value, bool):
            return outlines if value else ()
        kinds = [value] if isinstance(value, str) else value
        if not isinstance(kinds, list | tuple | set | frozenset) or any(
            kind not in known for kind in kinds
        ):
            raise Error(f"{name} must be True, False or any of {', '.join(known)}, not {value!r}")
        return tuple(kind for kind in known if kind in kinds)

    return check


def _check(settings: object, **rules: Check[Any]) -> None:
    for name, check in rules.items():
        object.__setattr__(settings, name, check(getattr(settings, name), name))


@dataclass(frozen=True)
class Linework:
    """The lines that are drawn along a surface's edges.

    Args:
        lines: any of "edges" (of every polygon), "silhouettes", "creases" and "boundaries".
            True is the last three, which make an outline, and False is none.
        wireframe: whether the faces are left out.
        hidden_lines: "removed" or "dashed". With None, faces hide lines only if they are drawn.
        crease_angle: the least fold that is a crease, in degrees. By default each mesh's own,
            or 40 if that is 0.
        line_width: in pixels.
    """

    lines: Any = "edges"
    _: KW_ONLY
    wireframe: bool = False
    hidden_lines: str | None = None
    crease_angle: float | None = None
    line_color: Any = _BLACK
    line_width: float = 1.0

    def __post_init__(self) -> None:
        _check(
            self,
            lines=line_kinds(OUTLINES),
            wireframe=flag,
            hidden_lines=one_of("removed", "dashed", None),
            crease_angle=optional(number(0, 180)),
            line_color=as_color,
            line_width=stroke_width,
        )


def dashes(width: float) -> tuple[float, float]:
    """The lengths of a dash and of a gap in a hidden line."""
    return 3 + 2 * width, 2 + 2 * width


@dataclass(frozen=True, kw_only=True)
class Shadows:
    """Shadows from directional and spot lights, and from the studio's key light.

    Args:
        resolution: the texels across each light's map. An edge is blurred over about five, so
            fewer make softer shadows and more make sharper ones.
    """

    resolution: int = 1024

    def __post_init__(self) -> None:
        _check(self, resolution=checks.whole_number(32))
        number(32, 8192)(self.resolution, "resolution")


@dataclass(frozen=True, kw_only=True)
class Ground:
    """A level plane of which only the shadows show.

    Args:
        height: its place along the scene's up axis. By default, that of the lowest point, which for
            an animation is the lowest that it reaches.
        opacity: the alpha of a shadow that takes away all the light.
        softness: how much a shadow spreads with its distance from what casts it.
    """

    height: float | None = None
    color: Any = _BLACK
    opacity: float = 0.8
    softness: float = 0.1

    def __post_init__(self) -> None:
        _check(
            self,
            height=optional(number(-_FARTHEST, _FARTHEST)),
            color=as_color,
            opacity=checks.fraction,
            softness=checks.fraction,
        )


@dataclass(frozen=True, kw_only=True)
class AmbientOcclusion:
    """Less light from the surroundings in corners and under things.

    Args:
        radius: how far away a surface still counts. By default an eighth of the scene's diagonal.
        strength: a power to which the share of light that is left is raised.
    """

    radius: float | None = None
    strength: float = 2.0

    def __post_init__(self) -> None:
        _check(self, radius=optional(number(0, _FARTHEST, strict=True)), strength=number(0, 16))


def switch(kind: Callable[[], T]) -> Check[T | None]:
    """A setting of that class, or True for its defaults, or False or None for none."""

    def check(value: Any, name: str) -> T | None:
        if value is None or type(value) is kind:
            return value
        if not isinstance(value, bool | np.bool_):
            raise Error(f"{name} must be True, False or of type {kind.__name__}, not {value!r}")
        return kind() if value else None

    return check

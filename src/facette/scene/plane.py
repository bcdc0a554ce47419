"""Planes that cut meshes, and how the cuts are closed."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Editable, Field, frozen, optional
from facette.scene.color import Color, as_color
from facette.scene.colormap import ColorMap
from facette.scene.material import PBR, Material, Mirror, Water

MAX_CLIP_PLANES = 7
"""The most planes that may cut one object. A mirror takes the last of GL's eight."""


def _fill(value: Any, name: str) -> Material:
    if isinstance(value, Mirror | Water):
        raise Error(f"{name} cannot be {type(value).__name__}; a cap does not reflect the scene")
    if isinstance(value, ColorMap):
        raise Error(f"{name} cannot be a ColorMap; a cap has no vertices to hold its values")
    return value if isinstance(value, Material) else PBR(as_color(value, name), roughness=0.45)


@dataclass(eq=False)
class Hatching(Editable):
    """Parallel lines across a cap, as in a technical drawing.

    Args:
        color: of the lines.
        fill: the colour or material between them. None is the part's own.
        spacing: from line to line, in world units. None is 1/80 of the solids' diagonal.
        width: of a line, as a share of the spacing.
        angle: in degrees from the horizontal. Neighbouring parts lean opposite ways.
    """

    color: Field[Color] = Field(as_color, Color(0.0, 0.0, 0.0, 0.6))
    _: KW_ONLY
    fill: Field[Material | None] = Field(optional(_fill), None)
    spacing: Field[float | None] = Field(optional(checks.positive), None)
    width: Field[float] = Field(checks.fraction, 0.2)
    angle: Field[float] = Field(checks.real, 45.0)


def _cap(value: Any, name: str) -> bool | Material | Hatching:
    if isinstance(value, bool | np.bool_ | None):
        return bool(value)
    if isinstance(value, str) and value == "hatch":
        return Hatching()
    return value if isinstance(value, Hatching) else _fill(value, name)


class Plane(Editable):
    """The plane `ax + by + cz + d = 0` in the world. As a clip plane, it keeps its front.

    The front is the side to which `normal`, or (a, b, c) at unit length, points. Assign to
    `normal`, `offset` or `point` to move it.

    Args:
        cap: how the cut through a solid is closed: not at all, True for the part's own colour,
            a colour, a Material, "hatch" or a Hatching.
    """

    normal = Field(checks.direction)
    offset = Field(checks.real)
    cap = Field(_cap)

    def __init__(self, a: float, b: float, c: float, d: float = 0.0, *, cap: Any = False) -> None:
        *normal, offset = checks.finite((a, b, c, d), "a plane's coefficients", (4,)).tolist()
        self.normal = checks.direction(normal, "a plane's normal (a, b, c)")
        self.offset = offset / math.hypot(*normal)
        self.cap = cap

    @classmethod
    def from_point_normal(cls, point: ArrayLike, normal: ArrayLike, *, cap: Any = False) -> Self:
        """The plane through a point. The normal is a vector, or an axis such as "-z"."""
        plane = cls(*checks.direction(normal, "a plane's normal"), cap=cap)
        plane.point = point
        return plane

    @classmethod
    def from_points(cls, a: ArrayLike, b: ArrayLike, c: ArrayLike, *, cap: Any = False) -> Self:
        """The plane through three points, which run counter-clockwise as seen from its front."""
        corners = checks.finite([a, b, c], "a plane's three points", (3, 3))
        sides = corners[1:] - corners[0]
        normal = np.cross(*sides)
        if np.linalg.norm(normal) <= 1e-12 * np.linalg.norm(sides, axis=1).prod():
            raise Error("a plane's three points must not lie on one line")
        return cls.from_point_normal(corners[0], normal, cap=cap)

    @property
    def coefficients(self) -> np.ndarray:
        """(a, b, c, d), normalized."""
        return frozen(np.append(self.normal, self.offset))

    @property
    def point(self) -> np.ndarray:
        """Its point nearest the origin. Assigning any point slides the plane to pass through it."""
        return frozen(-self.offset * self.normal + 0.0)

    @point.setter
    def point(self, point: ArrayLike) -> None:
        self.offset = 0.0 - self.normal @ checks.point(point, "a plane's point")

    def distance(self, points: ArrayLike) -> Any:
        """How far a point, or each of (n, 3), is in front. It is negative behind."""
        return checks.numbers(points, "points", (3,), (None, 3)) @ self.normal + self.offset

    def side(self, points: ArrayLike) -> Any:
        """1 in front, -1 behind and 0 exactly on the plane."""
        distance = self.distance(points)
        return (distance > 0) * 1 - (distance < 0)

    def flipped(self) -> Self:
        """A new plane that keeps the other side."""
        return type(self)(*-self.coefficients + 0.0, cap=self.cap)

    def __repr__(self) -> str:
        cap = f", cap={self.cap!r}" if self.cap else ""
        return f"Plane({', '.join(f'{number:g}' for number in self.coefficients)}{cap})"


def as_planes(value: Any, name: str) -> tuple[Plane, ...]:
    """The check of a `clip_planes` setting: a Plane, several, or None."""
    given = () if value is None else value if isinstance(value, Iterable) else [value]
    return checks.tuple_of(Plane)(tuple(given), name)

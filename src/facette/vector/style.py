"""The choices that decide how a scene becomes a Drawing."""

from dataclasses import dataclass
from typing import Any

from facette.errors import Error
from facette.scene import checks
from facette.scene.checks import Editable, Field, number, one_of, optional
from facette.scene.color import Color, as_color

OUTLINES = ("silhouettes", "creases", "boundaries", "intersections")
LINE_KINDS = (*OUTLINES, "edges")


def _line_kinds(value: Any, name: str) -> tuple[str, ...]:
    if isinstance(value, bool):
        return OUTLINES if value else ()
    kinds = [value] if isinstance(value, str) else value
    if not isinstance(kinds, list | tuple | set | frozenset) or any(
        kind not in LINE_KINDS for kind in kinds
    ):
        raise Error(f"{name} must be True, False or any of {', '.join(LINE_KINDS)}, not {value!r}")
    return tuple(kind for kind in LINE_KINDS if kind in kinds)


@dataclass(eq=False, kw_only=True)
class Style(Editable):
    """
    Args:
        shading: "smooth" for the picture that the rasterizer gives, "flat" for one colour for each
            face, or "none" for lines alone.
        tolerance: how many 255ths a smooth colour may be off. Faces of a few pixels get more.
        texture_scale: the texels for each pixel in the pictures of textured surfaces.
        cull: "back" or "front" drops that side of every face, whatever its material.
        lines: any of "silhouettes", "creases", "boundaries", "intersections" and "edges". True is
            the first four, and is the default with no shading or with dashed hidden lines.
        hidden_lines: "removed" or "dashed".
        crease_angle: in degrees. By default each mesh's own.
        line_width: in pixels.
    """

    shading: Field[str] = Field(one_of("smooth", "flat", "none"), "smooth")
    tolerance: Field[float] = Field(number(0.5, 255), 2.0)
    texture_scale: Field[float] = Field(number(0.1, 16), 2.0)
    cull: Field[str | None] = Field(one_of("back", "front", None), None)
    lines: Field[tuple[str, ...] | None] = Field(optional(_line_kinds), None)
    hidden_lines: Field[str] = Field(one_of("removed", "dashed"), "removed")
    crease_angle: Field[float | None] = Field(optional(number(0, 180)), None)
    line_color: Field[Color] = Field(as_color, Color(0.0, 0.0, 0.0))
    line_width: Field[float] = Field(checks.positive, 1.0)

    @property
    def line_kinds(self) -> tuple[str, ...]:
        if self.lines is not None:
            return self.lines
        return OUTLINES if self.shading == "none" or self.hidden_lines == "dashed" else ()

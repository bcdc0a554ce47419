"""What a frame can hold."""

import math
from collections.abc import Iterable
from typing import Any

from facette import gl
from facette.errors import Error
from facette.raster.passes import Target


def _data(format: str, background: Any) -> Target:
    return Target(gl.Output(format, centre=True), background)


OUTPUTS = {
    "color": Target(gl.Output("rgba8", straight_alpha=True), None),
    "depth": _data("r32f", math.inf),
    "normal": _data("rgb32f", (0.0, 0.0, 0.0)),
    "object_id": _data("r32i", -1),
    "face_id": _data("r32i", -1),
    "triangle_id": _data("r32i", -1),
    "barycentric": _data("rgb32f", (0.0, 0.0, 0.0)),
}
OUTPUT_NAMES = (*OUTPUTS, "position")
"""Positions come from the depth, in float64, so that map coordinates keep their digits."""


def drawn_outputs(outputs: tuple[str, ...]) -> tuple[str, ...]:
    """What must be drawn to give these outputs."""
    if "position" not in outputs:
        return outputs
    return tuple(name for name in OUTPUTS if name in outputs or name == "depth")


def targets_for(outputs: tuple[str, ...]) -> dict[str, Target]:
    return {name: OUTPUTS[name] for name in outputs}


def output_names(asked: str | Iterable[str]) -> tuple[str, ...]:
    """Checked, and in one order, so that equal requests share compiled code."""
    several = isinstance(asked, Iterable) and not isinstance(asked, str)
    names: list[Any] = list(asked) if several else [asked]
    for name in names or [None]:
        if not isinstance(name, str) or name not in OUTPUT_NAMES:
            found = f"there is no output {name!r}" if names else "outputs is empty"
            raise Error(f"{found}; choose from {', '.join(OUTPUT_NAMES)}")
    return tuple(name for name in OUTPUT_NAMES if name in names)

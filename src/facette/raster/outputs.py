"""What a frame can hold."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from facette.errors import Error


class Output(NamedTuple):
    format: str
    background: Any


OUTPUTS = {
    "color": Output("rgba8", (0.0, 0.0, 0.0, 0.0)),
    "depth": Output("r32f", math.inf),
    "normal": Output("rgb32f", (0.0, 0.0, 0.0)),
    "object_id": Output("r32i", -1),
    "face_id": Output("r32i", -1),
    "triangle_id": Output("r32i", -1),
    "barycentric": Output("rgb32f", (0.0, 0.0, 0.0)),
}


def output_names(asked: str | Iterable[str]) -> tuple[str, ...]:
    """Checked, and in one order, so that equal requests share compiled code."""
    several = isinstance(asked, Iterable) and not isinstance(asked, str)
    names: list[Any] = list(asked) if several else [asked]
    for name in names or [None]:
        if not isinstance(name, str) or name not in OUTPUTS:
            found = f"there is no output {name!r}" if names else "outputs is empty"
            raise Error(f"{found}; choose from {', '.join(OUTPUTS)}")
    return tuple(name for name in OUTPUTS if name in names)

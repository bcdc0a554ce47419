"""What the ways of drawing line work share."""

from typing import Any

import numpy as np

from facette.scene.effects import LEAST_ROUNDED, Linework, dashes
from facette.shader import Float, clamp, min_

_DENSE = 20_000


def is_dense(edges: int, linework: Linework, widest: float = LEAST_ROUNDED) -> bool:
    """So many narrow lines make a texture, in which speed counts for more than each one's shape."""
    return edges > _DENSE and linework.line_width <= widest


def ink(linework: Linework, hidden: bool = False) -> dict[str, Any]:
    """The uniforms of `u.pen` that say how a line looks."""
    width, (*rgb, alpha) = linework.line_width / (2 if hidden else 1), linework.line_color
    return {
        "color": np.multiply((*rgb, 1), alpha),
        "width": width,
        "is_round": width >= LEAST_ROUNDED,
        "dashes": np.array(dashes(width)),
    }


def covered(distance: Float, width: Float) -> Float:
    """The share of a pixel inside a band, at some distance from the band's middle."""
    return clamp(width / 2 + 0.5 - distance, 0, min_(width, 1))

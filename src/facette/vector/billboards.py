"""Wide lines and large points as polygons that face the camera.

A stroke is hidden by where its middle is. These are hidden as faces are, at every point of them.
"""

import math

import numpy as np

from facette.scene.edges import standoff
from facette.vector.projection import Lens

# In pixels: the widest that is left as a stroke, and how far a polygon may stray from its circle.
_WIDEST_STROKE = 4
_SAG = 0.03
_MOST_TRIANGLES = 500_000


def are_worthwhile(width: float, count: int) -> bool:
    return width > _WIDEST_STROKE and count * 2 * _steps(width) <= _MOST_TRIANGLES


def billboards(
    indices: np.ndarray, attributes: dict[str, np.ndarray], width: float, lens: Lens
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Triangles in place of segments or points, the same number for each, and their attributes."""
    steps, ends = _steps(width), indices[:, [0, -1]]
    linear, shift = lens.lens_from_world[:3, :3], lens.lens_from_world[:3, 3]
    x, y, depth = np.moveaxis(attributes["position"][:, ends] @ linear.T + shift, -1, 0)
    place, w = x + 1j * y, depth if lens.perspective else np.ones_like(depth)

    # With no division by w, this direction holds also for an end behind the eye.
    way = place[..., 0] * w[..., 1] - place[..., 1] * w[..., 0]
    half_turns = np.arange(2)[:, None] + np.linspace(-0.5, 0.5, steps + 1)
    angles = np.angle(way)[..., None, None] + np.pi * half_turns
    offsets = (width / 2 * w[..., None] * np.exp(1j * angles)).reshape(len(way), -1, 1)
    right, down, ahead = np.linalg.inv(linear).T

    sources = ends.repeat(steps + 1)
    spread = {name: values[:, sources] for name, values in attributes.items()}
    spread["position"] += offsets.real * right + offsets.imag * down
    lift = standoff(width) / lens.focal
    if lens.perspective:
        spread["position"] *= 1 - min(lift, 0.5)
    else:
        spread["position"] -= lift * ahead
    # Rungs from side to side, so that no triangle is longer than it has to be
    corners = np.arange(2 * steps + 2)
    zigzag = np.roll(corners, -(steps // 2))[
        np.where(corners % 2, -(corners + 1) // 2, corners // 2)
    ]
    strip = np.lib.stride_tricks.sliding_window_view(zigzag, 3)
    return np.add.outer(np.arange(0, len(sources), len(corners)), strip).reshape(-1, 3), spread


def _steps(width: float) -> int:
    """The sides of half a circle."""
    return math.ceil(math.pi / 4 * math.sqrt(width / _SAG))

"""A floor that reflects what stands on it."""

from typing import Any

import numpy as np

from facette.scene import checks
from facette.scene.camera import upright_axes
from facette.scene.effects import Linework
from facette.scene.material import Mirror, Water
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene

_RINGS, _SPOKES = 16, 64
# Of the scene's diagonal.
_RADIUS, _GAP = 0.9, 1e-4
# Of the scene's height: how much of its reflection an automatic camera makes room for.
_REFLECTED = 0.4


class Floor(Mesh):
    """Automatic cameras frame what stands on it and `focus`, and let it run off the picture."""

    focus: np.ndarray


def reflecting_floor(scene: Scene, kind: str = "mirror", up: Any = None) -> Floor:
    """A disc of "mirror" or "water" just under a scene, which fades out towards its rim."""
    is_water = checks.one_of("mirror", "water")(kind, "kind") == "water"
    right, up, front = upright_axes(scene.up if up is None else checks.direction(up, "up"))
    low, high = np.zeros((2, 3)) if (bounds := scene.bounds) is None else bounds
    middle, diagonal = (low + high) / 2, float(np.linalg.norm(high - low)) or 1.0
    middle += (scene.objects.lowest(up) - _GAP * diagonal - middle @ up) * up

    radii = np.linspace(0, 1, _RINGS)[:, None, None]
    angles = np.linspace(0, 2 * np.pi, _SPOKES, endpoint=False)[:, None]
    offsets = radii * (np.cos(angles) * right - np.sin(angles) * front)
    grid = np.arange(_RINGS * _SPOKES).reshape(_RINGS, _SPOKES)
    turned = np.roll(grid, -1, axis=1)
    colors = np.ones((_RINGS, _SPOKES, 4))
    colors[..., 3:] = np.sin(np.pi / 2 * np.minimum(2.5 * (1 - radii), 1)) ** 2
    floor = Floor(
        middle + _RADIUS * diagonal * offsets.reshape(-1, 3),
        np.dstack([grid[:-1], grid[1:], turned[1:], turned[:-1]]).reshape(-1, 4),
        normals=np.tile(up, (grid.size, 1)),
        vertex_colors=colors.reshape(-1, 4),
        material=Water(cull="back")
        if is_water
        else Mirror("#d8dce2", reflectance=0.7, cull="back"),
        linework=Linework(lines=False),
        name="floor",
    )
    floor.focus = middle - _REFLECTED * ((high - low) @ np.abs(up)) * up
    return floor

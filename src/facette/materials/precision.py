"""World positions as the sum of two float32, which is precise enough for map coordinates.

A shader subtracts the eye from each part before it adds them (Cozzi and Ring 2011, "3D Engine
Design for Virtual Globes").
"""

import math
from typing import Any

import numpy as np

from facette.shader import Vec3


def split(precise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """float64 as the nearest float32, and what that leaves."""
    with np.errstate(over="ignore", invalid="ignore"):
        coarse = precise.astype(np.float32)
        return coarse, (precise - coarse).astype(np.float32)


def round_centre(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A point near a box, on a grid as coarse as that is large: zero if it is near the origin."""
    if not (size := max((high - low).tolist())):
        return low
    step = 2.0 ** (math.frexp(size)[1] + 1)
    return np.rint((low + high) / (2 * step)) * step


def from_eye(coarse: Vec3, fine: Vec3, view: Any) -> Vec3:
    """A position that was split, along the world's axes with the eye at the origin."""
    return (coarse - view.eye_coarse) + (fine - view.eye_fine)

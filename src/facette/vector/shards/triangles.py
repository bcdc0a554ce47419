"""Measures of flat triangles, as arrays of (..., 3, 2)."""

import numpy as np


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def sides(corners: np.ndarray) -> np.ndarray:
    """Side k runs from corner k to the next."""
    return corners[..., [1, 2, 0], :] - corners


def areas(corners: np.ndarray) -> np.ndarray:
    """Signed: positive for a triangle that turns from x towards y."""
    a, b, c = np.moveaxis(corners, -2, 0)
    return cross(b - a, c - a) / 2


def grown(corners: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Each side pushed out by `distance`, or by less where a sharp corner would shoot far out."""
    lengths = np.linalg.norm(sides(corners), axis=-1) + 1e-12
    perimeter = lengths.sum(axis=-1)
    incenter = np.einsum("...k,...ki->...i", lengths[..., [1, 2, 0]], corners)
    spokes = corners - (incenter / perimeter[..., None])[..., None, :]
    inradius = 2 * np.abs(areas(corners)) / perimeter
    reach = np.linalg.norm(spokes, axis=-1).max(axis=-1)
    share = distance / np.maximum(inradius, reach / 6 + 1e-12)
    return corners + spokes * share[..., None, None]

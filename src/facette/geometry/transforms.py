"""Affine transforms as float64 4x4 matrices, applied as `matrix @ column`."""

import numpy as np
from numpy.typing import ArrayLike


def normalized(vectors: ArrayLike) -> np.ndarray:
    """Unit vectors along the last axis. A vector with no direction becomes zero."""
    vectors = np.asarray(vectors)
    with np.errstate(all="ignore"):
        unit = vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.nan_to_num(unit, copy=False, posinf=0, neginf=0)


def transform_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., 3) moved by one affine matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def rotation_from_quaternion(quaternion: ArrayLike) -> np.ndarray:
    """Rotations (..., 3, 3) from quaternions (..., 4), ordered x, y, z, w, of any length."""
    x, y, z, w = np.moveaxis(normalized(np.asarray(quaternion, np.float64)), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def quaternion_from_rotation(rotation: np.ndarray) -> np.ndarray:
    """The unit quaternion nearest to a 3x3 matrix (Bar-Itzhack, 2000), with w >= 0."""
    trace = np.trace(rotation)
    moments = np.empty((4, 4))
    moments[:3, :3] = rotation + rotation.T - trace * np.eye(3)
    moments[3, :3] = moments[:3, 3] = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    moments[3, 3] = trace
    quaternion = np.linalg.eigh(moments)[1][:, -1]
    return -quaternion if quaternion[3] < 0 else quaternion


def compose(translation: ArrayLike, quaternion: ArrayLike, scale: ArrayLike) -> np.ndarray:
    """Matrices (..., 4, 4) that scale, then rotate, then translate. Leading axes broadcast."""
    linear = rotation_from_quaternion(quaternion) * np.asarray(scale)[..., None, :]
    matrix = np.zeros((*np.broadcast_shapes(linear.shape[:-2], np.shape(translation)[:-1]), 4, 4))
    matrix[..., :3, :3] = linear
    matrix[..., :3, 3] = translation
    matrix[..., 3, 3] = 1
    return matrix


def decompose(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The translation, quaternion and scale of a matrix. Shear is lost; a mirror negates x."""
    linear = matrix[:3, :3]
    scale = np.linalg.norm(linear, axis=0)
    if np.linalg.det(linear) < 0:
        scale[0] = -scale[0]
    rotation = np.divide(linear, scale, out=np.zeros((3, 3)), where=scale != 0)
    return matrix[:3, 3].copy(), quaternion_from_rotation(rotation), scale


def quaternion_about(axis: ArrayLike, degrees: float) -> np.ndarray:
    """A turn about an axis, counter-clockwise when the axis points at the viewer."""
    half = np.radians(degrees) / 2
    return np.append(normalized(np.asarray(axis, np.float64)) * np.sin(half), np.cos(half))


def accumulate(parent_from_node: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """`world_from_node` for a forest, given each node's parent, or -1 for a root.

    Each round doubles the length of the chains that are multiplied out, so the work in Python
    grows with the logarithm of the depth.
    """
    ancestor_from_node, ancestors = parent_from_node.copy(), parents.copy()
    while (nodes := np.flatnonzero(ancestors >= 0)).size:
        above = ancestors[nodes]
        ancestor_from_node[nodes] = ancestor_from_node[above] @ ancestor_from_node[nodes]
        ancestors[nodes] = ancestors[above]
    return ancestor_from_node

"""Morph targets and skins in the vertex shader, and the tables that it reads them from."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from facette import gl
from facette.raster.placement import Transform
from facette.raster.tables import look_up, table
from facette.scene.attributes import MorphTarget
from facette.scene.skin import Deformation
from facette.shader import Int, Vec3, int_, mat3, vec3, vec4

# A morph table holds these for the first vertex of the first target, then for the next vertex.
_DELTAS = ("positions", "normals", "tangents")


def morph_table(
    targets: Sequence[MorphTarget], take: Callable[[np.ndarray], np.ndarray], count: int
) -> gl.Texture:
    """The deltas of `count` vertices, which `take` picks from those of the mesh."""
    deltas = np.zeros((len(targets), count, len(_DELTAS), 4), np.float32)
    for row, target in zip(deltas, targets, strict=True):
        for column, name in enumerate(_DELTAS):
            if (values := getattr(target, name)) is not None:
                row[:, column, :3] = take(values)
    return table(deltas.reshape(-1, 4))


def joint_attributes(joints: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Any number of joints per vertex, in sets of four."""
    padding = ((0, 0), (0, -joints.shape[1] % 4))
    return {
        f"{name}{first // 4}": array[:, first : first + 4]
        for name, array in (
            ("joints", np.pad(joints, padding)),
            ("weights", np.pad(weights, padding)),
        )
        for first in range(0, array.shape[1], 4)
    }


def pose_uniforms(deformation: Deformation, centre: np.ndarray) -> dict[str, Any]:
    """For a mesh whose vertices are stored relative to `centre`."""
    uniforms: dict[str, Any] = {}
    if (weights := deformation.morph_weights) is not None:
        # A face may have a hundred targets, of which few are in use at a time.
        active = np.flatnonzero(weights)
        entries = np.zeros((len(active), 4), np.float32)
        entries[:, 0], entries[:, 1] = active, weights[active].clip(-3e38, 3e38)
        uniforms |= {"morphs": table(entries), "morph_count": len(active)}
    if (model_from_bind := deformation.model_from_bind) is not None:
        rows = model_from_bind[:, :3].copy()
        with np.errstate(over="ignore", invalid="ignore"):  # such triangles are dropped
            rows[..., 3] += rows[..., :3] @ centre
            uniforms["joints"] = table(rows.reshape(-1, 4).astype(np.float32))
    return uniforms


def morph(u: Any, vertex: Int, name: str) -> Vec3:
    """What the morph targets add to one of a vertex's positions, normals or tangents."""
    total = vec3(0)
    for index in range(u.pose.morph_count):
        target, weight = look_up(u.pose.morphs, index).xy
        entry = (int_(target) * u.mesh.vertex_count + vertex) * len(_DELTAS) + _DELTAS.index(name)
        total += weight * look_up(u.mesh.morph_deltas, entry).xyz
    return total


def skin(v: Any, u: Any, joint_sets: int) -> Transform:
    """The blend of a vertex's joints.

    Magnenat-Thalmann et al. 1988, "Joint-Dependent Local Deformations".
    """
    x, y, z = vec4(0), vec4(0), vec4(0)
    for number in list(range(joint_sets)):
        joints, weights = v[f"joints{number}"], v[f"weights{number}"]
        for joint, weight in zip(joints, weights, strict=True):
            x += weight * look_up(u.pose.joints, 3 * joint)
            y += weight * look_up(u.pose.joints, 3 * joint + 1)
            z += weight * look_up(u.pose.joints, 3 * joint + 2)
    return Transform(mat3(x.xyz, y.xyz, z.xyz).T, vec3(x.w, y.w, z.w))

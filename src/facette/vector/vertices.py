"""The vertices of a mesh as the vertex shader of the raster path would leave them."""

from typing import Any

import numpy as np

from facette.geometry.transforms import normalized
from facette.scene.attributes import MorphTarget
from facette.scene.color import Color, to_linear
from facette.scene.edges import DEPTH_CUE
from facette.scene.mesh import Mesh
from facette.scene.shading import normals_oppose_winding
from facette.scene.skin import Deformation
from facette.vector.looks import Look


def placed(
    own: dict[str, np.ndarray], linear: np.ndarray, origins: np.ndarray, handedness: np.ndarray
) -> dict[str, np.ndarray]:
    """Attributes under n transforms, as (n, vertices, k), or with 1 for those that they share."""
    attributes = {name: values[None] for name, values in own.items()}
    attributes["position"] = own["position"] @ linear.mT + origins[:, None]
    if "normal" in own:
        # By the cofactors, which unlike the inverse exist for an object that is scaled flat
        cofactors = np.cross(linear.mT[:, [1, 2, 0]], linear.mT[:, [2, 0, 1]])
        attributes["normal"] = normalized(own["normal"] @ (cofactors * handedness[:, None, None]))
    if "tangent" in own:
        signs = own["tangent"][:, 3:] * handedness[:, None, None]
        attributes["tangent"] = np.dstack([normalized(own["tangent"][:, :3] @ linear.mT), signs])
    return attributes


def depth_cues(
    positions: np.ndarray, half_boxes: np.ndarray, middles: np.ndarray, back: np.ndarray, tint: Any
) -> np.ndarray:
    """Vertex colours that make a bare cloud of that tint brighter towards the viewer.

    Args:
        half_boxes, middles: of each object, the half axes (n, 3, 3) of its box and its centre.
    """
    reach = np.linalg.norm(back @ half_boxes, axis=1, keepdims=True) + 1e-30
    cues = 1 + DEPTH_CUE * np.clip((positions - middles[:, None]) @ back / reach, -1, 1)
    colors = np.ones((cues.size, 4), np.float32)
    colors[:, :3] = np.minimum(np.nan_to_num(cues).reshape(-1, 1) * Color.from_linear(tint)[:3], 1)
    return (to_linear(colors) / tint).reshape(*cues.shape, 4)


def in_model(
    mesh: Mesh, pose: Deformation | None, look: Look
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A mesh's primitives, and the attributes of their vertices in its pose."""
    own = {"position": mesh.vertices if pose is None else pose.vertices(mesh)}
    own |= {f"uv{number}": mesh.uvs[uv_set] for number, uv_set in enumerate(look.uv_sets)}
    if mesh.vertex_colors is not None:
        own["color"] = to_linear(mesh.vertex_colors)
    has_normals = mesh.normals is not None or (mesh.kind == "triangles" and mesh.crease_angle > 0)
    if not look.lit or (mesh.kind == "triangles" and not look.smooth):
        return mesh.primitives, own
    if not has_normals and look.tangent_uv_set is None:
        return mesh.primitives, own

    indices, sources, directions = mesh.primitives, None, {"normal": mesh.normals}
    if mesh.kind == "triangles":
        surface = mesh.surface(look.tangent_uv_set)
        indices, sources = surface.triangles, surface.sources
        own = {name: surface.take(values) for name, values in own.items()}
        directions = {"normal": surface.normals, "tangent": surface.tangents}
    for name, values in directions.items():
        if values is not None:
            own[name] = values if pose is None else _posed(values, f"{name}s", mesh, sources, pose)
    if mesh.kind == "triangles" and normals_oppose_winding(mesh):
        own["normal"] = -own["normal"]
        if "tangent" in own:
            own["tangent"] = own["tangent"] * (1, 1, 1, -1)
    return indices, own


def _posed(
    directions: np.ndarray, name: str, mesh: Mesh, sources: np.ndarray | None, pose: Deformation
) -> np.ndarray:
    """Normals or tangents, which are deformed as points are by joints that stay at the origin."""

    def take(values: np.ndarray | None) -> Any:
        return values if values is None or sources is None else values[sources]

    tips = Mesh(
        directions[:, :3],
        kind="points",
        joints=take(mesh.joints),
        joint_weights=take(mesh.joint_weights),
        morph_targets=[MorphTarget(take(getattr(each, name))) for each in mesh.morph_targets],
    )
    if pose.model_from_bind is not None:
        pose = pose._replace(model_from_bind=pose.model_from_bind * (1, 1, 1, 0))
    return np.hstack([pose.vertices(tips), directions[:, 3:]])

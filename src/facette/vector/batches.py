"""The objects of a scene, and the caps on their cuts, in groups that are handled alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from facette.materials.appearance import plain_color, sides_of
from facette.scene.layout import Objects
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.plane import Plane
from facette.scene.scene import Scene
from facette.scene.skin import Deformation
from facette.vector import vertices
from facette.vector.caps import Capper
from facette.vector.looks import Look
from facette.vector.projection import ROUNDING, Lens, Traits
from facette.vector.style import Style

_CULLED = {None: 0, "front": 1, "back": -1}


class Batch(NamedTuple):
    """Objects that show one mesh in one pose and look. Each of them is a part of the soup."""

    mesh: Mesh
    object_ids: np.ndarray
    look: Look
    tint: np.ndarray
    traits: np.ndarray
    handedness: np.ndarray
    """-1 for a mirrored object, whose front faces are clockwise, or else 1."""
    planes: tuple[Plane, ...]
    is_cap: bool
    indices: np.ndarray
    """Into the vertices of one object."""
    attributes: dict[str, np.ndarray]
    """(objects, vertices, k), or with 1 for what they share. Missing normals are the faces' own."""

    @property
    def is_baked(self) -> bool:
        """Whether it needs a picture. Gradients of uneven alpha would have seams between them."""
        colors = self.attributes.get("color")
        is_uneven = self.look.translucent and colors is not None and np.ptp(colors[..., 3]) > 0
        return bool(self.look.textured or is_uneven)


class _Group(NamedTuple):
    mesh: Mesh
    object_ids: np.ndarray
    linear: np.ndarray
    origins: np.ndarray
    """Relative to the eye."""
    pose: Deformation | None
    planes: tuple[Plane, ...]
    is_cap: bool = False


def batches_of(scene: Scene, lens: Lens, style: Style) -> Iterator[Batch]:
    """In the rasterizer's order, so that the same faces win ties."""
    looks: dict[Any, Look] = {}
    capper = Capper(scene, lens)

    def sides(group: _Group) -> Iterator[Batch]:
        mesh = group.mesh
        for material, own_cull in sides_of(mesh):
            culls = {own_cull, style.cull} - {None} if mesh.kind == "triangles" else set()
            if len(culls) < 2:
                alpha_mode = mesh.alpha_mode_with(material)
                key = material, alpha_mode, mesh.kind, len(mesh.uvs), mesh.normals is None
                if key not in looks:
                    looks[key] = Look(material, mesh, alpha_mode, style.shading == "smooth")
                yield _batch(group, material, looks[key], culls.pop() if culls else None)

    for group in _groups(scene.objects, lens):
        batches = list(sides(group))
        yield from batches
        for batch in batches[: group.mesh.kind == "triangles" and any(p.cap for p in group.planes)]:
            for id, positions in zip(batch.object_ids, batch.attributes["position"], strict=True):
                for mesh in capper.caps(int(id), positions, batch.indices):
                    here = np.eye(3)[None], np.zeros((1, 3))
                    yield from sides(_Group(mesh, id[None], *here, None, group.planes, True))


def _groups(objects: Objects, lens: Lens) -> Iterator[_Group]:
    for mesh, all_ids in objects.ids_by_mesh().items():
        if not mesh.face_count:
            continue
        alike: dict[Any, list[int]] = {}
        if mesh.joints is not None or mesh.morph_targets:
            alike = {id: [id] for id in all_ids}
        elif objects.node_planes:
            for id in all_ids:
                alike.setdefault(objects.planes(id), []).append(id)
        for ids in alike.values() or [all_ids]:
            linear, origins = np.split(objects.world_from_model[ids, :3], [3], axis=2)
            place = linear, origins[..., 0] - lens.eye
            yield _Group(
                mesh, np.array(ids), *place, objects.deformation(ids[0]), objects.planes(ids[0])
            )


def _batch(group: _Group, material: Material, look: Look, cull: str | None) -> Batch:
    mesh, object_ids, linear, origins, pose, planes, is_cap = group
    indices, own = vertices.in_model(mesh, pose, look)
    handedness = np.where(np.linalg.det(linear) < 0, -1, 1)
    attributes = vertices.placed(own, linear, origins, handedness)

    low, high = np.zeros((2, 3)) if (bounds := mesh.bounds) is None else bounds
    traits = np.zeros(len(object_ids), Traits.dtype)
    traits["corners"], traits["translucent"] = indices.shape[1], look.translucent
    traits["culled"], traits["plane_count"] = _CULLED[cull] * handedness, len(planes)
    traits["slack"] = ROUNDING * np.linalg.norm(np.abs(linear) @ (high - low), axis=1)
    tint = plain_color(mesh, material)
    return Batch(
        mesh, object_ids, look, tint, traits, handedness, planes, is_cap, indices, attributes
    )

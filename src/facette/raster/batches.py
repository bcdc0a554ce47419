"""A scene's objects, sorted into those that can be instances of one draw."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facette.raster import placement
from facette.raster.buffers import centre
from facette.scene.layout import Objects
from facette.scene.mesh import Mesh
from facette.scene.plane import Plane
from facette.scene.skin import Deformation


class Batch(NamedTuple):
    """Objects that differ only in where they are. One that has a pose stands alone."""

    mesh: Mesh
    ids: list[int]
    placements: np.ndarray
    mirrored: bool
    """Whether their transforms are reflections."""
    pose: Deformation | None
    planes: tuple[int, ...]
    """Which of the scene's clip planes cut them."""

    @property
    def skinned(self) -> bool:
        return self.pose is not None and self.pose.model_from_bind is not None


def batches_of(objects: Objects) -> tuple[list[Batch], list[Plane]]:
    """The batches, and the clip planes that they refer to."""
    ids_by_mesh = {mesh: ids for mesh, ids in objects.ids_by_mesh().items() if mesh.face_count}
    centres = np.zeros((len(objects), 3))
    for mesh, ids in ids_by_mesh.items():
        if mesh.vertices.dtype != np.float32:
            centres[ids] = centre(mesh)
    centres[list(objects.model_from_bind)] = 0  # a skin's joints carry the centre along
    placements = placement.pack(objects.world_from_model, centres)
    with np.errstate(all="ignore"):
        is_mirrored = (np.linalg.det(objects.world_from_model[:, :3, :3]) < 0).tolist()

    numbers: dict[Plane, int] = {}
    batches = []
    for mesh, all_ids in ids_by_mesh.items():
        for ids in _alike(objects, mesh, all_ids, is_mirrored):
            first, placed = ids[0], placements.take(ids, axis=0)
            planes = tuple([numbers.setdefault(p, len(numbers)) for p in objects.planes(first)])
            pose = objects.deformation(first)
            batches.append(Batch(mesh, ids, placed, is_mirrored[first], pose, planes))
    return batches, list(numbers)


def _alike(
    objects: Objects, mesh: Mesh, ids: list[int], is_mirrored: list[bool]
) -> Iterator[list[int]]:
    if len(ids) == 1 or mesh.joints is not None or mesh.morph_targets:
        yield from ([index] for index in ids)
        return
    groups: dict[tuple[bool, object], list[int]] = {}
    for index in ids:
        groups.setdefault((is_mirrored[index], objects.node_planes.get(index)), []).append(index)
    yield from groups.values()

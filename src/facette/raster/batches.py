"""A scene's objects, sorted into those that can be instances of one draw."""

from typing import NamedTuple

import numpy as np

from facette.raster import placement
from facette.raster.buffers import centre
from facette.scene.layout import Objects
from facette.scene.mesh import Mesh
from facette.scene.plane import Plane
from facette.scene.skin import Deformation


class Batch(NamedTuple):
    """Objects that differ only in where they are."""

    mesh: Mesh
    ids: list[int]
    placements: np.ndarray
    mirrored: bool
    """Whether their transforms are reflections."""
    pose: Deformation | None
    planes: tuple[int, ...]
    """Which of the scene's clip planes cut them."""

    @classmethod
    def uncut(cls, mesh: Mesh, ids: list[int], objects: Objects) -> "Batch":
        """Another mesh in the places of some objects that are alike."""
        first = ids[0]
        origin = np.zeros(3) if first in objects.model_from_bind else centre(mesh)
        placements = placement.pack(objects.world_from_model[ids], origin[None])
        placements[:, 3, 3] = ids
        return cls(mesh, ids, placements, objects.mirrored[first], objects.deformation(first), ())

    @property
    def skinned(self) -> bool:
        return self.pose is not None and self.pose.model_from_bind is not None


def batches_of(objects: Objects) -> tuple[list[Batch], list[Plane]]:
    """The batches, and the clip planes that they refer to."""
    groups = [(objects.meshes[ids[0]], ids) for ids in objects.alike()]
    centres = np.zeros((len(objects), 3))
    for mesh, ids in groups:
        if mesh.vertices.dtype != np.float32:
            centres[ids] = centre(mesh)
    centres[list(objects.model_from_bind)] = 0  # a skin's joints carry the centre along
    placements = placement.pack(objects.world_from_model, centres)

    numbers: dict[Plane, int] = {}
    batches = []
    for mesh, ids in groups:
        first, placed = ids[0], placements.take(ids, axis=0)
        planes = tuple([numbers.setdefault(p, len(numbers)) for p in objects.planes(first)])
        pose = objects.deformation(first)
        batches.append(Batch(mesh, ids, placed, objects.mirrored[first], pose, planes))
    return batches, list(numbers)

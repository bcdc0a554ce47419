"""A scene's objects, sorted into those that can be instances of one draw."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from facette.raster import placement
from facette.raster.buffers import centre
from facette.scene.mesh import Mesh
from facette.scene.objects import Objects
from facette.scene.plane import Plane
from facette.scene.skin import Deformation

_ORIGIN = np.zeros(3)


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


def batches_of(
    objects: Objects, among: Iterable[int] | None = None, planes: Sequence[Plane] = ()
) -> tuple[list[Batch], list[Plane]]:
    """The batches, and the clip planes that they refer to, which begin with `planes`."""
    groups = [(objects.meshes[ids[0]], ids) for ids in objects.alike(among)]
    order = np.array([index for _, ids in groups for index in ids], int)
    counts = [len(ids) for _, ids in groups]
    # A skin's joints carry the centre along.
    centres = [_ORIGIN if ids[0] in objects.model_from_bind else centre(m) for m, ids in groups]
    placements = placement.pack(
        objects.world_from_model[order], np.reshape(centres, (-1, 3)).repeat(counts, axis=0)
    )
    placements[:, 3, 3] = order

    numbers = {plane: number for number, plane in enumerate(planes)}
    batches, start = [], 0
    for mesh, ids in groups:
        first, placed = ids[0], placements[start : (start := start + len(ids))].copy()
        cut = tuple([numbers.setdefault(p, len(numbers)) for p in objects.planes(first)])
        pose = objects.deformation(first)
        batches.append(Batch(mesh, ids, placed, objects.mirrored[first], pose, cut))
    return batches, list(numbers)

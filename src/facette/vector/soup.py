"""A scene as one list of primitives, relative to the eye, with all that shading needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facette.scene.color import to_linear
from facette.vector.batches import Batch
from facette.vector.projection import Lens, Primitives, Traits


@dataclass(frozen=True, eq=False)
class Soup:
    batches: list[Batch]
    primitives: Primitives
    attributes: dict[str, np.ndarray]
    """By vertex. Colours are linear, and a normal of 0 stands for that of the face."""
    face_ids: np.ndarray
    tints: np.ndarray
    """The linear colour of each primitive."""
    part_objects: np.ndarray
    part_batches: np.ndarray
    part_handedness: np.ndarray

    def object_ids(self, primitives: np.ndarray) -> np.ndarray:
        return self.part_objects[self.primitives.parts[primitives]]

    def batch_numbers(self, primitives: np.ndarray) -> np.ndarray:
        return self.part_batches[self.primitives.parts[primitives]]


def gather(batches: list[Batch], lens: Lens) -> Soup:
    part_counts = [len(batch.object_ids) for batch in batches]
    vertex_counts = np.repeat([b.attributes["position"].shape[1] for b in batches], part_counts)
    primitive_counts = np.repeat([len(batch.indices) for batch in batches], part_counts).astype(int)
    vertex_count, primitive_count = int(vertex_counts.sum()), int(primitive_counts.sum())

    attributes = {"position": np.empty((vertex_count, 3))}
    indices = np.empty((primitive_count, 3), np.int32)
    face_ids, tints = np.empty(len(indices), np.int32), np.empty((len(indices), 4), np.float32)
    vertices = primitives = slice(0, 0)
    for batch in batches:
        mesh, (count, size, _) = batch.mesh, batch.attributes["position"].shape
        vertices = slice(vertices.stop, vertices.stop + count * size)
        primitives = slice(primitives.stop, primitives.stop + count * len(batch.indices))
        for name, values in batch.attributes.items():
            if name not in attributes:
                blank = float(name == "color")
                attributes[name] = np.full((vertex_count, values.shape[2]), blank, np.float32)
            attributes[name][vertices].reshape(count, size, -1)[:] = values
        corners = batch.indices.take(range(3), axis=1, mode="clip")
        firsts = np.arange(vertices.start, vertices.stop, size, dtype=np.int32)
        np.add(corners, firsts[:, None, None], out=indices[primitives].reshape(count, -1, 3))

        face_ids[primitives].reshape(count, -1)[:] = -1 if batch.is_cap else batch.faces
        colors = 1 if mesh.face_colors is None else to_linear(mesh.face_colors)[batch.faces]
        tints[primitives].reshape(count, -1, 4)[:] = batch.tint * colors

    def by_part(name: str, dtype: Any) -> np.ndarray:
        columns = [getattr(batch, name) for batch in batches]
        return np.concatenate([np.empty(0, dtype), *columns], dtype=dtype)

    parts = np.repeat(np.arange(len(primitive_counts), dtype=np.int32), primitive_counts)
    traits, positions = by_part("traits", Traits.dtype), attributes.pop("position")
    plane_counts = np.array([len(batch.planes) for batch in batches], int)
    traits["first_plane"] = np.repeat(np.cumsum(plane_counts) - plane_counts, part_counts)
    planes = lens.from_eye([plane for batch in batches for plane in batch.planes])
    return Soup(
        batches,
        Primitives(positions, indices, parts, traits, planes),
        attributes,
        face_ids,
        tints,
        by_part("object_ids", np.int32),
        np.repeat(np.arange(len(batches)), part_counts),
        by_part("handedness", np.int32),
    )

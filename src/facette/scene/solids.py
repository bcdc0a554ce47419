"""The objects that have an inside, and the counters by which a picture tells which a point is in.

Objects whose boxes are apart can share a counter, since a cap is drawn only within its object's
box. So even a large assembly needs few.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facette.errors import Error, ModelWarning
from facette.geometry.lids import closed_surface
from facette.scene.checks import frozen
from facette.scene.mesh import Mesh
from facette.scene.objects import Objects
from facette.scene.plane import Plane

MAX_SOLIDS = 20_000
MAX_COUNTERS = 120
# Of a box's size, so that the pixels along the edge of a cap are still inside it.
_MARGIN = 0.03


class Solids(NamedTuple):
    """The instances of one closed surface. They have the same planes, handedness and pose."""

    ids: np.ndarray
    shell: Mesh
    """The closed surface, in the model space of those objects."""
    look: Mesh
    """The mesh from which a cap takes its colour."""
    boxes: np.ndarray
    """(n, 2, 3), in the world."""
    counters: np.ndarray

    @property
    def leans(self) -> np.ndarray:
        """1 or -1 for the slope of each one's hatching, so that neighbours tend to differ."""
        return 1 - self.counters % 2 * 2


def solids_cut_by(plane: Plane, objects: Objects) -> list[Solids]:
    """From the largest to the smallest, so that a part within another is drawn over it."""
    cut = [
        ids
        for ids in objects.alike()
        if objects.meshes[ids[0]].triangle_count and plane in objects.planes(ids[0])
    ]
    corners = objects.corners()
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    found = []
    for pieces in _wholes(cut, objects):
        meshes = tuple(objects.meshes[ids[0]] for ids in pieces)
        low, high = lows[pieces].min(axis=0), highs[pieces].max(axis=0)
        placed = np.isfinite(high - low).all(axis=1)
        if (shell := _closed(meshes)) is not None and placed.any():
            margin = _MARGIN * (high - low).max(axis=1, keepdims=True)
            boxes = np.stack([low - margin, high + margin], axis=1)[placed]
            found.append((np.array(pieces[0])[placed], shell, meshes[0], boxes))
    if not found:
        if cut:
            message = "the cut is left open, since no surface that the plane cuts encloses a solid"
            warnings.warn(message, ModelWarning, stacklevel=2)
        return []
    found.sort(key=lambda one: -np.diff(one[3], axis=1).sum(axis=2).max())
    counters = _counters([boxes for *_, boxes in found])
    return [Solids(*one, own) for one, own in zip(found, counters, strict=True)]


def _wholes(groups: Sequence[list[int]], objects: Objects) -> Iterator[list[list[int]]]:
    """Files split a solid with several materials into open meshes of one node. Join those again."""
    by_node: dict[tuple[object, ...], list[list[int]]] = {}
    for ids in groups:
        first = ids[0]
        may_be_a_piece = len(objects.nodes[first].meshes) > 1 and not objects.deformation(first)
        if may_be_a_piece and not _is_closed(objects.meshes[first]):
            nodes = [objects.nodes[index] for index in ids]
            place = objects.world_from_model[first].tobytes()
            by_node.setdefault((*nodes, place, objects.planes(first)), []).append(ids)
        else:
            yield [ids]
    for pieces in by_node.values():
        pieces.sort(key=lambda ids: -objects.meshes[ids[0]].area)
        if _closed(tuple(objects.meshes[ids[0]] for ids in pieces)) is not None:
            yield pieces
        else:
            yield from ([piece] for piece in pieces)


def _is_closed(mesh: Mesh) -> bool:
    shell = _closed((mesh,))
    return shell is not None and shell.triangle_count <= mesh.triangle_count


def _closed(meshes: tuple[Mesh, ...]) -> Mesh | None:
    """One mesh with the holes of these closed, which is kept with the first."""
    first, *others = meshes
    kept: dict[tuple[object, ...], Mesh | None] = first.cached("closed", dict)
    key = tuple([(other, other.version) for other in others])
    if key not in kept:
        for stale in [old for old in kept if old and key]:
            del kept[stale]
        whole = _joined(meshes) if others else _shape_of(first)
        triangles = closed_surface(whole.vertices, whole.triangles)
        kept[key] = None if triangles is None else whole.replace(faces=frozen(triangles))
    return kept[key]


def _shape_of(mesh: Mesh) -> Mesh:
    deforming = {name: getattr(mesh, name) for name in ("joints", "joint_weights", "morph_targets")}
    return Mesh(mesh.vertices, mesh.triangles, **deforming)


def _joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]], dtype=np.int32)
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(triangles))


def _counters(boxes: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A counter for each box, which no box that meets it has: a greedy colouring."""
    low, high = np.concatenate(boxes).transpose(1, 2, 0).copy()
    count = low.shape[1]
    if count > MAX_SOLIDS:
        raise Error(f"a plane can cap at most {MAX_SOLIDS:,} objects, not {count:,}")
    counters = np.zeros(count, int)
    for index in range(1, count):
        meets = (low[:, :index] <= high[:, index, None]) & (high[:, :index] >= low[:, index, None])
        taken = np.bincount(counters[:index][meets.all(axis=0)], minlength=MAX_COUNTERS + 1)
        counters[index] = taken.argmin()
        if counters[index] == MAX_COUNTERS:
            raise Error(f"a plane cannot cap objects whose boxes overlap over {MAX_COUNTERS} deep")
    return np.split(counters, np.cumsum([len(each) for each in boxes])[:-1])

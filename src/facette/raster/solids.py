"""The objects that have an inside, and the counters with which a pass tells which a point is in.

A counter is one of three signed digits in a float. Objects whose boxes are apart can share one,
since a cap is drawn only within its object's box. So even a large assembly needs few.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry.lids import closed_surface
from facette.raster import placement
from facette.raster.batches import Batch
from facette.raster.buffers import centre
from facette.scene.checks import frozen
from facette.scene.layout import Objects
from facette.scene.mesh import Mesh

MAX_SOLIDS = 20_000
MAX_COUNTERS = 120
# Of a box's size, so that the pixels along the edge of a cap are still inside it.
_MARGIN = 0.03


class Solids(NamedTuple):
    """The instances of one closed surface."""

    batch: Batch
    """Its mesh is the closed surface."""
    look: Mesh
    """The mesh from which a cap takes its colour."""
    boxes: np.ndarray
    """(n, 2, 3), in the world."""


def solids_among(batches: Sequence[Batch], objects: Objects) -> list[Solids]:
    """From the largest to the smallest, so that a part within another is drawn over it."""
    corners = objects.corners()
    boxes = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
    found = []
    for pieces in _wholes(batches, objects):
        shell = _closed(tuple(piece.mesh for piece in pieces))
        own = boxes[[piece.ids for piece in pieces]]
        low, high = own[:, :, 0].min(axis=0), own[:, :, 1].max(axis=0)
        placed = np.isfinite(high - low).all(axis=1)
        if shell is None or not placed.any():
            continue
        batch = pieces[0]._replace(mesh=shell)
        if len(pieces) > 1:
            placements = placement.pack(objects.world_from_model[batch.ids], centre(shell)[None])
            placements[:, 3, 3] = batch.ids
            batch = batch._replace(placements=placements)
        margin = _MARGIN * (high - low).max(axis=1, keepdims=True)
        padded = np.stack([low - margin, high + margin], axis=1)
        found.append(Solids(batch.take(placed), pieces[0].mesh, padded[placed]))
    return sorted(found, key=lambda one: -np.diff(one.boxes, axis=1).sum(axis=2).max())


def _wholes(batches: Sequence[Batch], objects: Objects) -> Iterator[list[Batch]]:
    """Files split a solid with several materials into open meshes of one node. Join those again."""
    by_node: dict[tuple[object, ...], list[Batch]] = {}
    for batch in batches:
        if batch.mesh.kind != "triangles":
            continue
        nodes = [objects.nodes[index] for index in batch.ids]
        shell = (
            _closed((batch.mesh,)) if len(nodes[0].meshes) > 1 and not batch.pose else batch.mesh
        )
        if shell is not None and shell.triangle_count <= batch.mesh.triangle_count:
            yield [batch]
        else:
            by_node.setdefault((*nodes, batch.planes, batch.mirrored), []).append(batch)
    for pieces in by_node.values():
        pieces.sort(key=lambda piece: -piece.mesh.area)
        if _closed(tuple(piece.mesh for piece in pieces)) is not None:
            yield pieces
        else:
            yield from ([piece] for piece in pieces)


def _closed(meshes: tuple[Mesh, ...]) -> Mesh | None:
    """One mesh with the holes of these closed, which is kept with the first."""
    first, *others = meshes
    kept = first.cached("closed", dict)
    key = tuple([(other, other.version) for other in others])
    if key not in kept:
        if others:
            starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes], dtype=np.int32)
            joined = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
            whole = Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(joined))
        else:
            deforming = ("joints", "joint_weights", "morph_targets")
            whole = Mesh(
                first.vertices, first.triangles, **{n: getattr(first, n) for n in deforming}
            )
        triangles = closed_surface(whole.vertices, whole.triangles)
        for stale in [old for old in kept if old and key]:
            del kept[stale]
        kept[key] = None if triangles is None else whole.replace(faces=frozen(triangles))
    return kept[key]


def counters_for(solids: Sequence[Solids]) -> list[np.ndarray]:
    """A counter for each instance, which no box that meets its own has: a greedy colouring."""
    low, high = np.concatenate([one.boxes for one in solids]).transpose(1, 2, 0).copy()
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
    return np.split(counters, np.cumsum([len(one.boxes) for one in solids])[:-1])

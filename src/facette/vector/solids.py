"""Visibility that spares the inner sides of closed solids.

A line of sight meets the outside of a solid first, unless the surface passes through itself or
some of it is wound the other way. Even then, an outer side lies behind each inner one. So the view
is worked out without inner sides, and those that turn out to be in front of it are put back. That
is as exact as cutting every one of them away, and far quicker.
"""

import numpy as np

from facette import jit
from facette.jit import Pointer, Record, dvec2, dvec3, field, int64, pointer_field, record_field
from facette.shader import Bool, Int, bool_, int_, min_
from facette.vector import convex
from facette.vector.convex import MAX_CORNERS, ON_LINE, Convex, Polygon
from facette.vector.hulls import FaceTree, Hulls, misses_hull, tree_of_faces
from facette.vector.projection import Lens, Shape, Shapes, job_of
from facette.vector.tree import INNER, Node
from facette.vector.visibility import Pieces, visible_pieces, where_in_front

_PIECES_PER_TASK = 256


def visible_faces(shapes: Shapes, lens: Lens, is_painted: np.ndarray, hides: np.ndarray) -> Pieces:
    """What shows of the faces that are painted, among those that hide."""
    is_spared = (shapes.records["is_inner"] != 0) & is_painted & hides
    tree = tree_of_faces(shapes, lens, hides & ~is_spared)
    pieces = visible_pieces(tree.items[is_painted[tree.items]], shapes, shapes, tree)
    if not is_spared.any():
        return pieces

    is_upset = _upsets(pieces, shapes, tree_of_faces(shapes, lens, is_spared))
    if not is_upset.any():
        return pieces
    tree = tree_of_faces(shapes, lens, hides & (is_upset | ~is_spared))
    redone = visible_pieces(tree.items[is_upset[tree.items]], shapes, shapes, tree)
    kept = pieces.take(np.flatnonzero(~is_upset[pieces.shapes]))
    return Pieces(
        Convex.joined([kept.polygons, redone.polygons]),
        np.concatenate([kept.shapes, redone.shapes]),
        np.concatenate([kept.layers, redone.layers]),
    )


class _Job(Record):
    shapes = record_field(Shape)
    corners = pointer_field(dvec2)
    sides = pointer_field(dvec3)
    nodes = record_field(Node)
    hulls = record_field(Hulls)
    piece_corners = pointer_field(dvec2)
    piece_starts = pointer_field(int64)
    piece_shapes = pointer_field(int_)
    is_upset = pointer_field(int_)
    piece_count = field(int_)


def _upsets(pieces: Pieces, shapes: Shapes, tree: FaceTree) -> np.ndarray:
    """For each shape, whether it is in the tree and hides a piece, or has a piece so hidden."""
    is_upset, count = np.zeros(len(shapes.records), np.int32), len(pieces.shapes)
    scene = shapes.records, shapes.corners, shapes.sides, tree.nodes, tree.hulls
    job = job_of(_Job, *scene, *pieces.polygons, pieces.shapes, is_upset, count)
    tasks = -(-count // _PIECES_PER_TASK)
    jit.run_tasks(_mark.address, jit.address_of(job), tasks, jit.thread_count(), at_once=64)
    return is_upset != 0


@jit.kernel(_Job, int_, int_)
def _mark(job: _Job, task: Int, thread: Int) -> None:
    scratch, first = jit.stack(dvec2, 2 * MAX_CORNERS), task * _PIECES_PER_TASK
    for index in range(first, min_(first + _PIECES_PER_TASK, job.piece_count)):
        piece = convex.polygon_at(job.piece_corners, job.piece_starts, index)
        own, at = job.piece_shapes[index], int_(0)
        subject = job.shapes[own]
        reach = subject.reach(piece)
        while at < job.nodes.skip:
            node = job.nodes[at]
            if not node.touches(*reach) or misses_hull(job.hulls, at, subject, piece, scratch):
                at = node.skip
                continue
            if node.item != INNER and _hides(job.shapes[node.item], subject, piece, job, scratch):
                job.is_upset[own] = job.is_upset[node.item] = 1
            at += 1


def _hides(face: Shape, subject: Shape, piece: Polygon, job: _Job, scratch: Pointer) -> Bool:
    """Whether a face hides some of a piece of the subject."""
    inside = convex.copy(piece, scratch)
    in_front = where_in_front(face, job.corners, subject, job.corners)
    for index in range(face.size + 1):
        line = job.sides[face.first + index - 1] if index > 0 else in_front
        if convex.distances(line, inside)[1] <= ON_LINE:
            return bool_(False)
        inside = convex.copy(convex.keep_inside(line, inside, scratch + MAX_CORNERS), scratch)
    return bool_(True)

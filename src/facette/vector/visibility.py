"""Exact visibility: the pieces of each shape that no opaque face hides.

A shape starts as one convex piece, which searches a tree of all faces from near to far. A face
hides the region inside its sides and inside the line where both are equally near. Cutting along
those lines in turn leaves convex pieces outside, and each goes on with the search from there.
Since every shape is worked out by itself, crossings and cycles need no care.

A translucent face cuts in the same way, but the piece behind it lives on, one layer deeper.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from facette import jit
from facette.errors import Error
from facette.jit import Pointer, Record, dvec2, dvec3, field, int64, pointer_field, record_field
from facette.shader import Bool, Float, Int, Value, bool_, int_, length, max_, min_
from facette.vector import convex
from facette.vector.convex import MAX_CORNERS, ON_LINE, Convex, Polygon
from facette.vector.hulls import FaceTree, Hulls, misses_hull
from facette.vector.projection import SIDEWAYS_SLACK, Shape, Shapes, job_of
from facette.vector.tree import INNER, Node

MAX_PIECES = 20_000_000

_SHAPES_PER_TASK = 64
_TRIALS = 16
# A piece that is larger than a group of this many faces is halved before it meets them, since
# their sides would shred it into long slivers.
_CROWD = 16
# A face adds a corner for each of its sides, and must find room for them.
_MOST_CORNERS_TO_CUT = MAX_CORNERS // 2


class Pieces(NamedTuple):
    """Convex pieces. Those of one shape follow each other."""

    polygons: Convex
    shapes: np.ndarray
    layers: np.ndarray
    """How many translucent faces are in front of each."""

    def take(self, chosen: np.ndarray) -> "Pieces":
        return Pieces(self.polygons.take(chosen), self.shapes[chosen], self.layers[chosen])


class _Piece(Record):
    first = field(int64)
    size = field(int_)
    layer = field(int_)
    position = field(int_)
    """While it waits, its next node. Once it is found visible, its place among the subjects."""


class _List(Record):
    """Pieces and their corners. The counts run on past the room, to tell how much is needed."""

    pieces = record_field(_Piece)
    corners = pointer_field(dvec2)
    piece_room = field(int64)
    corner_room = field(int64)
    piece_count = field(int64)
    corner_count = field(int64)


class _Job(Record):
    faces = record_field(Shape)
    face_corners = pointer_field(dvec2)
    sides = pointer_field(dvec3)
    nodes = record_field(Node)
    hulls = record_field(Hulls)
    shapes = record_field(Shape)
    corners = pointer_field(dvec2)
    subjects = pointer_field(int_)
    visible = record_field(_List)
    waiting = record_field(_List)
    """A stack for each thread, `_APART` records from the next."""
    piece_limit = field(int64)
    node_count = field(int_)
    subject_count = field(int_)
    stack_overflowed = field(int_)


# Threads that write to the same cache line slow each other down.
_APART = 4


def visible_pieces(subjects: np.ndarray, shapes: Shapes, faces: Shapes, tree: FaceTree) -> Pieces:
    """What shows of some of `shapes` among `faces`, in the order of `subjects`."""
    search = partial(_search, shapes, faces, tree)
    is_hopeless = faces.records["translucent"].any() and _far_too_many(subjects, search)
    if is_hopeless or (pieces := search(subjects, MAX_PIECES)) is None:
        raise Error(
            f"the view breaks into more than the limit of {MAX_PIECES:,} visible pieces; "
            "draw fewer faces, or fewer translucent ones, or render it as pixels"
        )
    return pieces


def _far_too_many(subjects: np.ndarray, search: Callable[[np.ndarray, int], Pieces | None]) -> bool:
    """Whether a few shapes break into well over their share of the limit.

    Counting up to the limit would take minutes where hundreds of translucent faces overlap.
    """
    if len(subjects) < 4 * _TRIALS:
        return False
    share, total = max(MAX_PIECES // len(subjects), 16), 0
    # One floor under everything may have any number of pieces, so each counts only up to here.
    most = 4 * share
    for at in range(1, 2 * _TRIALS, 2):
        pieces = search(subjects[[at * len(subjects) // (2 * _TRIALS)]], most)
        total += most if pieces is None else len(pieces.shapes)
    return total > 1.5 * share * _TRIALS


def _search(
    shapes: Shapes, faces: Shapes, tree: FaceTree, subjects: np.ndarray, limit: int
) -> Pieces | None:
    """None if there are more pieces than the limit."""
    subjects, threads = subjects.astype(np.int32), jit.thread_count()
    room, depth = min(4 * len(subjects) + (1 << 18), limit), 1 << 10
    corner_room = 5 * room
    while True:
        pieces, corners = np.empty(room, _Piece.dtype), np.empty((corner_room, 2))
        visible = job_of(_List, pieces, corners, room, corner_room, 0, 0)
        stacks = [(np.empty(depth, _Piece.dtype), np.empty((8 * depth, 2))) for _ in range(threads)]
        waiting = np.concatenate([job_of(_List, *each, depth, 8 * depth, 0, 0) for each in stacks])
        waiting = waiting.astype(_List.dtype).repeat(_APART)
        scene = faces.records, faces.corners, faces.sides, tree.nodes, tree.hulls
        own = shapes.records, shapes.corners, subjects
        counts = limit, len(tree.nodes), len(subjects)
        job = job_of(_Job, *scene, *own, visible, waiting, *counts, 0)
        tasks = -(-len(subjects) // _SHAPES_PER_TASK)
        jit.run_tasks(_find_visible.address, jit.address_of(job), tasks, threads, at_once=64)

        count, corner_count = int(visible["piece_count"][0]), int(visible["corner_count"][0])
        if count > limit:
            return None
        if job["stack_overflowed"][0]:
            depth *= 16
        elif count <= room and corner_count <= corner_room:
            break
        room, corner_room = max(room, count), max(corner_room, corner_count)

    # Threads take turns at the list, but each shape's own pieces are in a fixed order.
    found = pieces[:count].take(np.argsort(pieces["position"][:count], kind="stable"))
    polygons = Convex.gathered(corners, found["first"], found["size"])
    return Pieces(polygons, subjects[found["position"]], found["layer"])


@jit.kernel(_Job, int_, int_)
def _find_visible(job: _Job, task: Int, thread: Int) -> None:
    waiting, scratch = job.waiting[_APART * thread], jit.stack(dvec2, 3 * MAX_CORNERS)
    first = task * _SHAPES_PER_TASK
    for position in range(first, min_(first + _SHAPES_PER_TASK, job.subject_count)):
        subject = job.shapes[job.subjects[position]]
        _push(job, waiting, subject.outline(job.corners), 0, 0)
        while waiting.piece_count > 0:
            top = waiting.pieces[waiting.piece_count - 1]
            piece = convex.copy(Polygon(waiting.corners + top.first, top.size), scratch)
            waiting.piece_count, waiting.corner_count = waiting.piece_count - 1, top.first
            layer = top.layer
            if job.stack_overflowed or job.visible.piece_count > job.piece_limit:
                return
            if _survives(job, waiting, subject, piece, top.position, layer):
                _keep(job.visible, piece, position, layer)


def _survives(
    job: _Job, waiting: _List, subject: Shape, piece: Polygon, at: Int, layer: Int
) -> Bool:
    """Search on from node `at`. If the piece gets cut, its parts wait in its place.

    The piece is followed in memory by room for two more.
    """
    low, high = convex.bounds(piece)
    reach, scratch = subject.reach(piece), piece.corners + MAX_CORNERS
    while at < job.node_count:
        node = job.nodes[at]
        if not node.touches(*reach) or misses_hull(job.hulls, at, subject, piece, scratch):
            at = node.skip
            continue
        if node.item != INNER:
            if _cut_by(job.faces[node.item], job, waiting, subject, piece, at + 1, layer):
                return bool_(False)
        elif (
            node.skip - at > 2 * _CROWD
            and convex.width(low, high) > convex.width(node.low, node.high) + 1
        ):
            middle = (low + high) / 2
            is_wide = high.x - low.x > high.y - low.y
            line = dvec3(1, 0, -middle.x) if is_wide else dvec3(0, 1, -middle.y)
            for side in (line, -line):
                half = convex.keep_inside(side, piece, piece.corners + MAX_CORNERS)
                _push(job, waiting, half, at, layer)
            return bool_(False)
        at += 1
    return bool_(True)


def _cut_by(
    face: Shape, job: _Job, waiting: _List, subject: Shape, piece: Polygon, after: Int, layer: Int
) -> Bool:
    """If the face hides some of the piece, leave the rest waiting and say so."""
    sides = job.sides + face.first
    # A line along the side that two faces share must not slip through between them.
    swell = dvec3(0, 0, 0.0 if subject.size > 2 else 2 * ON_LINE)
    for index in range(face.size):
        if convex.distances(sides[index] + swell, piece)[1] <= ON_LINE:
            return bool_(False)
    in_front = where_in_front(face, job.face_corners, subject, job.corners)
    if convex.distances(in_front, piece)[1] <= ON_LINE:
        return bool_(False)
    if piece.size > _MOST_CORNERS_TO_CUT:
        half, piece.corners[piece.size] = piece.size >> 1, piece.corners[0]
        _push(job, waiting, Polygon(piece.corners, half + 1), after - 1, layer)
        _push(job, waiting, Polygon(piece.corners + half, piece.size - half + 1), after - 1, layer)
        return bool_(True)

    # Peel off what is outside each line. If nothing is left inside, it was all for nothing.
    piece_count, corner_count = waiting.piece_count, waiting.corner_count
    inside, spare = convex.copy(piece, piece.corners + MAX_CORNERS), piece.corners + 2 * MAX_CORNERS
    for index in range(face.size + 1):
        line = sides[index] + swell if index < face.size else in_front
        lowest, highest = convex.distances(line, inside)
        if highest <= ON_LINE:
            waiting.piece_count, waiting.corner_count = piece_count, corner_count
            return bool_(False)
        if lowest < -ON_LINE:
            _push(job, waiting, convex.keep_inside(-line, inside, spare), after, layer)
            inside = convex.copy(convex.keep_inside(line, inside, spare), inside.corners)
    if face.translucent:
        _push(job, waiting, inside, after, layer + 1)
    return bool_(True)


def where_in_front(face: Shape, face_corners: Pointer, subject: Shape, corners: Pointer) -> Value:
    """The line inside which a face is nearer than the subject. It may be infinitely far away."""
    lead = face.nearness - subject.nearness
    if are_coplanar(face, face.outline(face_corners), subject, subject.outline(corners)):
        wins = subject.size > 2 and face.primitive > subject.primitive
        return dvec3(0, 0, 1.0 if wins else -1.0)
    return lead / max_(length(lead.xy), 1e-100)


def are_coplanar(a: Shape, a_outline: Polygon, b: Shape, b_outline: Polygon) -> Bool:
    """Whether one shape lies in the plane of the other. `a` must be a face."""
    steepness = length(a.nearness.xy)
    if b.size > 2:
        steepness = min_(steepness, length(b.nearness.xy))
    slack, lead = max_(a.slack, b.slack) + SIDEWAYS_SLACK * steepness, a.nearness - b.nearness
    return _largest(lead, b_outline) <= slack or (b.size > 2 and _largest(lead, a_outline) <= slack)


def _largest(linear: Value, polygon: Polygon) -> Float:
    lowest, highest = convex.distances(linear, polygon)
    return max_(-lowest, highest)


def _push(job: _Job, waiting: _List, piece: Polygon, at: Int | int, layer: Int | int) -> None:
    if _store(waiting, waiting.piece_count, waiting.corner_count, piece, at, layer):
        waiting.piece_count += 1
        waiting.corner_count += piece.size
    else:
        job.stack_overflowed = 1


def _keep(visible: _List, piece: Polygon, position: Int | int, layer: Int) -> None:
    index = visible.pointer_to(_List.piece_count).atomic_add(1)
    first = visible.pointer_to(_List.corner_count).atomic_add(piece.size)
    _store(visible, index, first, piece, position, layer)


def _store(
    to: _List, index: Int, first: Int, piece: Polygon, position: Int | int, layer: Int | int
) -> Bool:
    fits = index < to.piece_room and first + piece.size <= to.corner_room
    if fits:
        record = to.pieces[index]
        record.first, record.size, record.position, record.layer = (
            first,
            piece.size,
            position,
            layer,
        )
        convex.copy(piece, to.corners + first)
    return fits

"""The segments along which faces pass through each other."""

import numpy as np

from facette import jit
from facette.jit import Pointer, PointerTo, dvec2, dvec3, int64
from facette.shader import Bool, Int, Value, dot, int_, ivec2, length
from facette.vector import convex
from facette.vector.convex import MAX_CORNERS, ON_LINE, Polygon
from facette.vector.projection import Shape, Shapes
from facette.vector.tree import INNER, Node, Tree
from facette.vector.visibility import are_coplanar, outline

_FACES_AT_ONCE = 1 << 14
# In pixels: a face that reaches no further through another only touches it.
_TOUCHING = 1e-3


def intersections(
    faces: Shapes, tree: Tree, object_ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Their ends (n, 2, 2) in the picture, and the two shapes (n, 2) that make each."""
    results = [(np.empty((0, 2, 2)), np.empty((0, 2), np.int32))]
    scene = faces.records, faces.corners, faces.sides, faces.boxes, object_ids
    for start in range(0, len(tree.items), _FACES_AT_ONCE):
        some, room, count = tree.items[start : start + _FACES_AT_ONCE], -1, _FACES_AT_ONCE
        while count > room:
            room, ends, pairs = count, np.empty((count, 2, 2)), np.empty((count, 2), np.int32)
            count = _find(*scene, tree.nodes, some, len(some), ends, pairs, room)
        results.append((ends[:count], pairs[:count]))
    ends, pairs = map(np.concatenate, zip(*results, strict=True))
    return ends, pairs


@jit.kernel(
    *(Shape, PointerTo(dvec2), PointerTo(dvec3), PointerTo(dvec3), PointerTo(int_)),
    *(Node, PointerTo(int_), int_, PointerTo(dvec2), PointerTo(ivec2), int64),
    returns=int64,
)
def _find(
    faces: Shape,
    corners: Pointer,
    sides: Pointer,
    boxes: Pointer,
    object_ids: Pointer,
    nodes: Node,
    subjects: Pointer,
    subject_count: Int,
    ends: Pointer,
    pairs: Pointer,
    room: Int,
) -> Int:
    """Counts the segments even past the room."""
    count, scratch = int64(0), jit.stack(dvec2, 2 * MAX_CORNERS)
    for index in range(subject_count):
        own, at = subjects[index], int_(0)
        low, high = boxes[2 * int64(own)], boxes[2 * int64(own) + 1]
        while at < nodes.skip:
            node = nodes[at]
            at = at + 1 if node.touches(low, high) else node.skip
            if node.item == INNER or node.item <= own or not node.touches(low, high):
                continue
            apart = object_ids[own] != object_ids[node.item]
            segment = _meeting(faces[own], faces[node.item], apart, corners, sides, scratch)
            if segment.size == 2:
                if count < room:
                    convex.copy(segment, ends + 2 * count)
                    pairs[count] = ivec2(own, node.item)
                count += 1
    return count


def _meeting(
    a: Shape, b: Shape, apart: Bool, corners: Pointer, sides: Pointer, scratch: Pointer
) -> Polygon:
    """The part of the line where two faces are equally near that is inside both."""
    lead, segment = a.nearness - b.nearness, Polygon(scratch, int_(0))
    if are_coplanar(a, outline(a, corners), b, outline(b, corners)) or length(lead.xy) == 0:
        return segment
    line = lead / length(lead.xy)
    if not (
        _reaches(line, outline(a, corners), apart) and _reaches(line, outline(b, corners), apart)
    ):
        return segment

    along = dvec2(line.y, -line.x)
    first, last = convex.distances(dvec3(along, 0), outline(a, corners))
    scratch[0], scratch[1] = first * along - line.z * line.xy, last * along - line.z * line.xy
    segment = Polygon(scratch, int_(2))
    for index in range(a.size + b.size):
        side = sides[a.first + index if index < a.size else b.first + index - a.size]
        segment = convex.copy(convex.keep_inside(side, segment, scratch + MAX_CORNERS), scratch)
    step = scratch[1] - scratch[0]
    return Polygon(scratch, segment.size if dot(step, step) > _TOUCHING**2 else 0)


def _reaches(line: Value, polygon: Polygon, apart: Bool) -> Bool:
    """Faces of one object touch all their neighbours, so there only a crossing counts."""
    lowest, highest = convex.distances(line, polygon)
    least = -ON_LINE if apart else _TOUCHING
    return lowest < -least and highest > least

"""The segments along which faces pass through each other."""

import numpy as np

from facette import jit
from facette.jit import Pointer, PointerTo, dvec2, dvec3, int64
from facette.shader import Bool, Int, Value, dot, int_, ivec3, length, max_
from facette.vector import convex
from facette.vector.convex import MAX_CORNERS, ON_LINE, Polygon
from facette.vector.hulls import FaceTree, Hulls, misses_hull
from facette.vector.projection import Shape, Shapes
from facette.vector.tree import INNER, Node
from facette.vector.visibility import are_coplanar

_FACES_AT_ONCE = 1 << 14
# In pixels: a face that reaches no further through another only touches it.
_TOUCHING = 1e-3


def intersections(
    faces: Shapes, tree: FaceTree, object_ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Their ends (n, 2, 2) in the picture, and the two shapes (n, 2) that make each."""
    results = [(np.empty((0, 2, 2)), np.empty((0, 3), np.int32))]
    is_mated = np.zeros(len(object_ids), np.int32)
    scene = faces.records, faces.corners, faces.sides, faces.boxes, object_ids, is_mated
    for start in range(0, len(tree.items), _FACES_AT_ONCE):
        some, room, count = tree.items[start : start + _FACES_AT_ONCE], -1, _FACES_AT_ONCE
        while count > room:
            room, ends, pairs = count, np.empty((count, 2, 2)), np.empty((count, 3), np.int32)
            count = _find(*scene, tree.nodes, tree.hulls, some, len(some), ends, pairs, room)
        results.append((ends[:count], pairs[:count]))
    ends, pairs = map(np.concatenate, zip(*results, strict=True))
    # A shaft in its bore lies face on face, and there each face touches its mate's neighbours.
    kept = (pairs[:, 2] != 0) | ~is_mated[pairs[:, :2]].all(axis=1)
    return ends[kept], pairs[kept, :2]


@jit.kernel(
    *(Shape, PointerTo(dvec2), PointerTo(dvec3), PointerTo(dvec3), *[PointerTo(int_)] * 2),
    *(Node, Hulls, PointerTo(int_), int_, PointerTo(dvec2), PointerTo(ivec3), int64),
    returns=int64,
)
def _find(
    faces: Shape,
    corners: Pointer,
    sides: Pointer,
    boxes: Pointer,
    object_ids: Pointer,
    is_mated: Pointer,
    nodes: Node,
    hulls: Hulls,
    subjects: Pointer,
    subject_count: Int,
    ends: Pointer,
    pairs: Pointer,
    room: Int,
) -> Int:
    """Counts the segments even past the room. With each pair goes whether it more than touches.

    A face is mated if it lies on one of another object.
    """
    count, scratch = int64(0), jit.stack(dvec2, 2 * MAX_CORNERS)
    for index in range(subject_count):
        own, at = subjects[index], int_(0)
        low, high = boxes[2 * int64(own)], boxes[2 * int64(own) + 1]
        a = faces[own]
        a_outline = a.outline(corners)
        while at < nodes.skip:
            node = nodes[at]
            if not node.touches(low, high) or misses_hull(hulls, at, a, a_outline, scratch, True):
                at = node.skip
                continue
            at += 1
            if node.item == INNER or node.item <= own:
                continue
            apart = object_ids[own] != object_ids[node.item]
            b = faces[node.item]
            b_outline = b.outline(corners)
            if are_coplanar(a, a_outline, b, b_outline):
                if apart:
                    is_mated[own] = is_mated[node.item] = 1
                continue
            lead = a.nearness - b.nearness
            line = lead / max_(length(lead.xy), 1e-100)
            if not (_reaches(line, a_outline, apart) and _reaches(line, b_outline, apart)):
                continue
            segment = _inside_both(line, a, b, corners, sides, scratch)
            if segment.size == 2:
                if count < room:
                    convex.copy(segment, ends + 2 * count)
                    crosses = _reaches(line, a_outline, False) or _reaches(line, b_outline, False)
                    pairs[count] = ivec3(own, node.item, int_(crosses))
                count += 1
    return count


def _inside_both(
    line: Value, a: Shape, b: Shape, corners: Pointer, sides: Pointer, scratch: Pointer
) -> Polygon:
    """The part of a line that is inside two faces."""
    along = dvec2(line.y, -line.x)
    first, last = convex.distances(dvec3(along, 0), a.outline(corners))
    scratch[0], scratch[1] = first * along - line.z * line.xy, last * along - line.z * line.xy
    segment = Polygon(scratch, int_(2))
    for index in range(a.size + b.size):
        side = sides[a.first + index if index < a.size else b.first + index - a.size]
        segment = convex.copy(convex.keep_inside(side, segment, scratch + MAX_CORNERS), scratch)
    step = scratch[1] - scratch[0]
    return Polygon(scratch, segment.size if dot(step, step) > _TOUCHING**2 else 0)


def _reaches(line: Value, polygon: Polygon, apart: Bool | bool) -> Bool:
    """Faces of one object touch all their neighbours, so there only a crossing counts."""
    lowest, highest = convex.distances(line, polygon)
    least = -ON_LINE if apart else _TOUCHING
    return lowest < -least and highest > least

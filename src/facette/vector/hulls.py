"""A tree of faces, with tight bounds round its groups of slivers.

The box of a long sliver holds thousands of its neighbours, as in the fan that closes a cylinder, so
boxes alone would have each of them meet all the others. A hull is a convex polygon in the picture
and a slab of nearness, which fits a bundle of slivers however it is turned.
"""

from typing import NamedTuple

import numpy as np

from facette import jit
from facette.jit import Pointer, Record, dvec2, dvec3, field, float64, int64, pointer_field
from facette.shader import Bool, Float, Int, Value, bool_, dot, int_, length, max_, min_
from facette.vector import convex
from facette.vector.convex import MAX_CORNERS, ON_LINE, Polygon
from facette.vector.projection import SIDEWAYS_SLACK, Lens, Shape, Shapes, job_of
from facette.vector.tree import INNER, Node, build_tree

# A sliver fills less than this share of a square as wide as it is long.
_SLIVER = 1 / 64
_MOST_SIDES = 8
_NO_HULL = -1


class Hull(Record):
    nearness = field(dvec3)
    slack = field(float64)
    """Half the thickness of the slab."""
    first = field(int64)
    size = field(int_)
    side_count = field(int_)
    """Only long sides are kept. The node's box stands in for the rest."""


class Hulls(Record):
    numbers = pointer_field(int_)
    """Of each node's hull, if it has one."""
    records = jit.record_field(Hull)
    corners = pointer_field(dvec2)
    sides = pointer_field(dvec3)


class FaceTree(NamedTuple):
    nodes: np.ndarray
    items: np.ndarray
    hulls: np.ndarray
    """One record of `Hulls`."""
    memory: tuple[np.ndarray, ...]
    """What that record points to."""


def tree_of_faces(shapes: Shapes, lens: Lens, wanted: np.ndarray | bool = True) -> FaceTree:
    places = shapes.boxes[:, 0] / 2 + shapes.boxes[:, 1] / 2
    nearness = places[:, 2]
    places[:, 2] = -lens.focal * (np.log(nearness) if lens.perspective else nearness)
    faces = np.flatnonzero((shapes.records["size"] > 2) & wanted)
    # Of the copies of a face the last one shows, and a search that meets it first is over.
    nodes, items = build_tree(faces[::-1], shapes.boxes, places)

    numbers = np.empty(len(nodes), np.int32)
    faces_of = nodes, len(nodes), shapes.records, shapes.corners
    count = _number_hulls(*faces_of, np.zeros(len(nodes), np.int32), numbers)
    room = count * (_MOST_SIDES + 4) + MAX_CORNERS
    memory = numbers, np.empty(count, Hull.dtype), np.empty((room, 2)), np.empty((room, 3))
    hulls = job_of(Hulls, *memory)
    if count:
        _wrap_nodes(*faces_of, hulls)
    return FaceTree(nodes, items, hulls, memory)


def misses_hull(
    hulls: Hulls,
    at: Int,
    subject: Shape,
    piece: Polygon,
    scratch: Pointer,
    either_side: bool = False,
) -> Bool:
    """Whether a piece of the subject is beside the hull of a node, or in front of it.

    Args:
        scratch: room for two polygons.
        either_side: whether to be behind the hull is to miss it too.
    """
    if hulls.numbers[at] == _NO_HULL:
        return bool_(False)
    hull, shared = hulls.records[hulls.numbers[at]], convex.copy(piece, scratch)
    swell = dvec3(0, 0, 0.0 if subject.size > 2 else 4 * ON_LINE)
    for index in range(hull.side_count):
        side = hulls.sides[hull.first + index] + swell
        shared = convex.copy(convex.keep_inside(side, shared, scratch + MAX_CORNERS), scratch)
        if shared.size == 0:
            return bool_(True)
    # All the blades of a fan touch at its hub.
    if subject.size > 2 and convex.width(*convex.bounds(shared)) < ON_LINE:
        return bool_(True)
    lowest, highest = convex.distances(hull.nearness - subject.nearness, shared)
    slack = hull.slack + subject.slack + SIDEWAYS_SLACK * length(subject.nearness.xy)
    return (highest < -slack) | ((lowest > slack) & either_side)


_FACES = (Node, int_, Shape, jit.PointerTo(dvec2))


@jit.kernel(*_FACES, jit.PointerTo(int_), jit.PointerTo(int_), returns=int_)
def _number_hulls(
    nodes: Node, node_count: Int, faces: Shape, corners: Pointer, slivers: Pointer, numbers: Pointer
) -> Int:
    """Give a number to each group of which a quarter are slivers, and return how many there are."""
    count = int_(0)
    for at in range(node_count - 1, -1, -1):
        node, numbers[at] = nodes[at], _NO_HULL
        if node.item != INNER:
            area = convex.doubled_area(faces[node.item].outline(corners)) / 2
            slivers[at] = int_(area < _SLIVER * convex.width(node.low, node.high) ** 2)
            continue
        slivers[at] = slivers[at + 1] + slivers[nodes[at + 1].skip]
        if slivers[at] > (node.skip - at) >> 3:
            numbers[at] = count
            count += 1
    return count


class _Child(NamedTuple):
    outline: Polygon
    nearness: Value
    slack: Float


@jit.kernel(*_FACES, Hulls)
def _wrap_nodes(nodes: Node, node_count: Int, faces: Shape, corners: Pointer, hulls: Hulls) -> None:
    """From the bottom, each hull round those of its two children."""
    points, used = jit.stack(dvec2, 2 * MAX_CORNERS), int64(0)
    for at in range(node_count - 1, -1, -1):
        if hulls.numbers[at] == _NO_HULL:
            continue
        a = _child(nodes, at + 1, faces, corners, hulls, points)
        b = _child(nodes, nodes[at + 1].skip, faces, corners, hulls, points + a.outline.size)
        hull = hulls.records[hulls.numbers[at]]
        _fit_slab(hull, a, b)

        both, sides = Polygon(points, a.outline.size + b.outline.size), hulls.sides + used
        hull.first, hull.side_count = used, _long_sides(both, sides)
        outline = _box(nodes[at], hulls.corners + used)
        for index in range(hull.side_count):
            part = convex.keep_inside(sides[index], outline, points, 0.0)
            outline = convex.copy(part, outline.corners)
        if outline.size < 3 or outline.size > _MOST_SIDES + 4:
            outline = _box(nodes[at], outline.corners)
        hull.size = outline.size
        used += max_(hull.size, hull.side_count)


def _child(
    nodes: Node, at: Int | int, faces: Shape, corners: Pointer, hulls: Hulls, to: Pointer
) -> _Child:
    """The tightest bounds that a node has."""
    node = nodes[at]
    if node.item != INNER:
        face = faces[node.item]
        return _Child(convex.copy(face.outline(corners), to), face.nearness, face.slack)
    if hulls.numbers[at] != _NO_HULL:
        hull = hulls.records[hulls.numbers[at]]
        outline = Polygon(hulls.corners + hull.first, hull.size)
        return _Child(convex.copy(outline, to), hull.nearness, hull.slack)
    middle = (node.low.z + node.high.z) / 2
    return _Child(_box(node, to), dvec3(0, 0, middle), node.high.z - middle)


def _box(node: Node, to: Pointer) -> Polygon:
    low, high = node.low, node.high
    to[0], to[1], to[2], to[3] = low.xy, dvec2(high.x, low.y), high.xy, dvec2(low.x, high.y)
    return Polygon(to, int_(4))


def _fit_slab(hull: Hull, a: _Child, b: _Child) -> None:
    # A face that is seen edge on is very steep, so each has a say by its area.
    one, other = (abs(convex.doubled_area(each.outline)) + 1e-100 for each in (a, b))
    plane = (one * a.nearness + other * b.nearness) / (one + other)
    low, high = float64(1e300), float64(-1e300)
    for child in (a, b):
        lowest, highest = convex.distances(child.nearness - plane, child.outline)
        low, high = min_(low, lowest - child.slack), max_(high, highest + child.slack)
    hull.nearness, hull.slack = plane + dvec3(0, 0, (low + high) / 2), (high - low) / 2


def _long_sides(cloud: Polygon, to: Pointer) -> Int:
    """Write the long sides of the convex hull of some points, and return their number.

    Jarvis 1973, "On the Identification of the Convex Hull of a Finite Set of Points in the Plane".
    Each side is then moved out to the last point, so rounding can only loosen the hull.
    """
    start, count = cloud.corners[0], int_(0)
    for index in range(cloud.size):
        if cloud.corners[index].x < start.x:
            start = cloud.corners[index]
    here, shortest = start, convex.width(*convex.bounds(cloud)) / 3
    for _ in range(cloud.size):
        following = _next_corner(cloud, here)
        if length(following - here) > shortest and count < _MOST_SIDES:
            line = convex.line_through(here, following)
            to[count] = line - dvec3(0, 0, convex.distances(line, cloud)[0])
            count += 1
        here = following
        if length(here - start) <= ON_LINE:
            break
    return count


def _next_corner(cloud: Polygon, here: Value) -> Value:
    """The point that has no other outside the line to it, or further along that line."""
    best = dvec2(0)
    for index in range(cloud.size):
        step = cloud.corners[index] - here
        inside, doubt = best.x * step.y - best.y * step.x, 1e-10 * length(best)
        is_further = dot(step, best) >= dot(best, best)
        if dot(step, step) > ON_LINE**2 and (inside < -doubt or (inside <= doubt and is_further)):
            best = step
    return here + best

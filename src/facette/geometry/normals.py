"""Vertex normals by crease angle.

Triangles that share an edge and meet at less than the crease angle are smooth. Around a vertex,
each fan of corners joined by smooth edges gets one normal. A corner counts by its angle, times
the area of the whole flat region that its triangle lies in. So a flat face of a CAD part stays
flat right up to a fillet, however thin the triangles that it is cut into.

Corner `3 * t + i` is vertex i of triangle t. It also names the edge that leaves that vertex.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from facette import jit
from facette.geometry.surface import Surface, split_vertices
from facette.geometry.welding import distinct_rows, places, places_within
from facette.jit import Pointer, PointerTo, dvec3, float64
from facette.shader import (
    Float,
    Int,
    Vec3,
    acos,
    clamp,
    cross,
    dot,
    float_,
    int_,
    inversesqrt,
    ivec3,
    length,
    sqrt,
    vec3,
    vec4,
    where,
)

# Unit normals this near each other lie in one plane, to the six digits that text files keep.
_FLAT = 1e-3
# Edges tried in the search for a twin. Only a heap of coincident triangles has more.
_MAX_SEARCH = 256


def crease_surface(
    vertices: np.ndarray,
    triangles: np.ndarray,
    crease_angle: float,
    faces: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    merge: bool = False,
) -> Surface:
    """Triangles with normals, over vertices that are split along creases.

    Smoothness goes by position, so seams in other attributes do not show.

    Args:
        crease_angle: in degrees. An edge of just this angle is sharp.
        faces: each triangle's polygon, which has no creases within it.
        groups: each triangle's smoothing group. 0 is smooth with nothing.
        merge: whether vertices at one position may become one, as they have nothing else.
    """
    kept = None
    if merge:
        kept, ids = distinct_rows(vertices)
        vertices, triangles = vertices.take(kept, axis=0), ids.take(triangles)
        del ids
    firsts, place_of = places(vertices)
    shared = len(firsts) < len(vertices)
    at_places = place_of.take(triangles) if shared else triangles
    fans, normals = _fans(vertices, triangles, at_places, crease_angle, faces, groups)

    if shared:
        triangles, sources, fans = split_vertices(triangles, fans)
        normals = normals.take(fans, axis=0)
    else:
        sources = np.empty(len(normals), np.int32)
        sources[fans] = triangles
        triangles = fans
    return Surface(triangles, normals, sources if kept is None else kept[sources])


def crease_surfaces(
    meshes: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], crease_angle: float
) -> list[Surface]:
    """`crease_surface` for many small meshes, at the overhead of one.

    Each is its vertices, which are finite and of one dtype, its triangles and their faces.
    """
    vertices, triangles, faces = map(np.concatenate, zip(*meshes, strict=True))
    sizes, counts = np.array([(len(mesh[0]), len(mesh[1])) for mesh in meshes], np.int32).T
    first_vertices, first_triangles = sizes.cumsum() - sizes, counts.cumsum() - counts
    triangles += first_vertices.repeat(counts)[:, None]
    place_of, extents = places_within(vertices, sizes)
    at_unit_size = np.ldexp(vertices, -np.frexp(extents)[1].repeat(sizes)[:, None], dtype=float)
    faces = (faces + first_triangles.repeat(counts)).astype(np.int32)
    fans, normals = _fans(at_unit_size, triangles, place_of[triangles], crease_angle, faces, None)

    # New vertices are numbered in the order of their first use, so each mesh's stay together.
    triangles, sources, fans = split_vertices(triangles, fans)
    normals, starts = normals.take(fans, axis=0), triangles[first_triangles, 0]
    sources -= first_vertices.repeat(np.diff(starts, append=len(sources)))
    triangles -= starts.repeat(counts)[:, None]
    spans = pairwise([*starts.tolist(), len(sources)])
    return [
        Surface(own, normals[start:stop], sources[start:stop])
        for own, (start, stop) in zip(np.split(triangles, first_triangles[1:]), spans, strict=True)
    ]


def _fans(
    vertices: np.ndarray,
    triangles: np.ndarray,
    at_places: np.ndarray,
    crease_angle: float,
    faces: np.ndarray | None,
    groups: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The fan (n, 3) of each corner, and the normal of each fan."""
    count = len(triangles)
    with np.errstate(invalid="ignore"):  # a damaged file may hold signalling NaNs
        points = np.ascontiguousarray(vertices, np.float64)
    triangles = np.ascontiguousarray(triangles, np.int32)
    faces = np.arange(count, dtype=np.int32) if faces is None else faces
    groups = np.ones(count, np.int32) if groups is None else groups
    # Working near unit size keeps areas and their products within float32. A power of two
    # changes no digit.
    with np.errstate(all="ignore"):
        sample = np.abs(np.diff(points[triangles[:: count // 64 + 1]], axis=1))
        scale = 2.0 ** -max(math.frexp(sample.max(initial=0, where=np.isfinite(sample)))[1], -1000)
    # The distance between two unit normals at the crease angle, less a margin for rounding.
    crease = max(2 * math.sin(math.radians(crease_angle) / 2) - _FLAT, _FLAT)

    planes = np.empty((count, 4), np.float32)
    fans, regions = np.arange(3 * count, dtype=np.int32), np.arange(count, dtype=np.int32)
    leaving, degrees = np.full(len(points), -1, np.int32), np.zeros(len(points), np.int32)
    corners = np.ascontiguousarray(at_places, np.int32)
    _join(
        *(points, scale, triangles, corners, count, faces, groups, crease),
        *(planes, leaving, degrees, np.empty_like(fans), fans, regions),
    )
    sums = np.zeros((np.count_nonzero(fans == np.arange(3 * count, dtype=np.int32)), 3), np.float32)
    areas = np.zeros(count, np.float32)
    _average(points, scale, triangles, count, planes, regions, areas, fans, sums)
    return fans.reshape(-1, 3), sums


_INTS, _POINTS = PointerTo(int_), PointerTo(dvec3)


@jit.kernel(
    *(_POINTS, float64, PointerTo(ivec3), _INTS, int_, _INTS, _INTS, float_),
    *(PointerTo(vec4), _INTS, _INTS, _INTS, _INTS, _INTS),
)
def _join(
    points: Pointer,
    scale: Float,
    triangles: Pointer,
    place: Pointer,
    count: Int,
    faces: Pointer,
    groups: Pointer,
    crease: Float,
    planes: Pointer,
    leaving: Pointer,
    degrees: Pointer,
    next_leaving: Pointer,
    fans: Pointer,
    regions: Pointer,
) -> None:
    """Unite corners into fans and triangles into flat regions. A plane is a normal and an area."""
    # List the edges that leave each place. A triangle with no area has no neighbours.
    for triangle in range(count):
        a, b, _ = _edges(points, scale, triangles[triangle])
        normal = cross(a, b)
        area = length(normal)
        planes[triangle] = vec4(0, 0, 1, 0)
        if area > 0 and area < math.inf:
            planes[triangle] = vec4(normal / area, area)
            for edge in range(3 * triangle, 3 * triangle + 3):
                start = place[edge]
                next_leaving[edge], leaving[start] = leaving[start], edge
                degrees[start] += 1

    # An edge's twin leaves the place where the edge ends. Of the two, the one with the shorter
    # list to search does so, which keeps the hub of a large fan cheap.
    for edge in range(3 * count):
        triangle, following = edge // 3, _following(edge)
        start, end, plane = place[edge], place[following], planes[triangle]
        longer = degrees[start] - degrees[end]
        if (plane.w == 0) | (where(longer == 0, start - end, longer) <= 0):
            continue
        twin, tries = leaving[end], int_(0)
        while (twin >= 0) & (tries < _MAX_SEARCH):
            if place[_following(twin)] == start:
                other = twin // 3
                bend = length(plane.xyz - planes[other].xyz)
                one_face = faces[triangle] == faces[other]
                one_group = (groups[triangle] == groups[other]) & (groups[other] != 0)
                if one_face | (one_group & (bend <= crease)):
                    _unite(fans, edge, _following(twin))
                    _unite(fans, following, twin)
                    if one_face | (bend <= _FLAT):
                        _unite(regions, triangle, other)
                    break
            twin, tries = next_leaving[twin], tries + 1


@jit.kernel(
    *(_POINTS, float64, PointerTo(ivec3), int_, PointerTo(vec4)),
    *(_INTS, PointerTo(float_), _INTS, PointerTo(vec3)),
)
def _average(
    points: Pointer,
    scale: Float,
    triangles: Pointer,
    count: Int,
    planes: Pointer,
    regions: Pointer,
    areas: Pointer,
    fans: Pointer,
    normals: Pointer,
) -> None:
    """Number the fans in order, and average a normal for each.

    A set's members point to lower members, so one pass in order brings each to its root's value.
    """
    for triangle in range(count):
        regions[triangle] = region = regions[regions[triangle]]
        areas[region] += planes[triangle].w

    fan_count = int_(0)
    for triangle in range(count):
        edges = _edges(points, scale, triangles[triangle])
        normal, area = planes[triangle].xyz, areas[regions[triangle]]
        for index, angle in enumerate(_angles(*edges)):
            corner = 3 * triangle + index
            if fans[corner] == corner:
                fans[corner] = fan_count
                fan_count += 1
            else:
                fans[corner] = fans[fans[corner]]
            # The least weight gives a direction to the corners of slivers too.
            weight = angle * area
            normals[fans[corner]] += normal * where(weight > 1e-18, weight, 1e-18)

    for fan in range(fan_count):
        total = dvec3(normals[fan])
        size = sqrt(dot(total, total))
        normals[fan] = where((size > 0) & (size < math.inf), vec3(total / size), vec3(0, 0, 1))


def _edges(points: Pointer, scale: Float, triangle: Int) -> tuple[Vec3, Vec3, Vec3]:
    """The edges that leave a triangle's corners, subtracted in float64 for map coordinates."""
    a, b, c = points[triangle.x], points[triangle.y], points[triangle.z]
    return vec3((b - a) * scale), vec3((c - b) * scale), vec3((a - c) * scale)


def _angles(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """A triangle's angles, from its edges."""
    scales = inversesqrt(vec3(dot(a, a), dot(b, b), dot(c, c)))
    cosines = -vec3(dot(a, c), dot(b, a), dot(c, b)) * scales * scales.zxy
    return acos(clamp(cosines, -1, 1))


def _following(corner: Int | int) -> Int:
    """The next corner of the same triangle."""
    return corner + where(corner % 3 == 2, -2, 1)


def _unite(parents: Pointer, a: Int | int, b: Int | int) -> None:
    """Join two sets under the lower root (Rem's union-find, which shortens paths as it climbs)."""
    while parents[a] != parents[b]:
        lower = parents[a] < parents[b]
        a, b = where(lower, b, a), where(lower, a, b)
        above, parents[a] = parents[a], parents[b]
        a = above

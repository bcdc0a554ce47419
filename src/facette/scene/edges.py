"""Which lines a mesh gets, and how large its points are. Pixels and vectors agree on this."""

from typing import Any, NamedTuple

import numpy as np

from facette.geometry.edges import FLAT, OPEN, edge_sides, fold_angles, side_vertices
from facette.scene.effects import Linework
from facette.scene.mesh import Mesh

LARGE_CLOUD = 50_000
"""With more points than this, their default size does not grow with the picture."""
LEAST_POINT = 2.0
DEPTH_CUE = 0.55
"""The share by which the nearest points of a bare cloud are brighter, and the farthest darker."""

_USUAL_CREASE = 40.0


class Edges(NamedTuple):
    corners: np.ndarray
    """(n, 4): the vertices at an edge's start and end, and the third one of each triangle."""
    triangles: np.ndarray
    """(n, 2), of which the first runs from the start to the end. A boundary has its one twice."""
    fixed: int
    """So many of the first always show. The others do while they are silhouettes."""


def linework_of(mesh: Mesh, for_all: Linework | None) -> Linework | None:
    return (mesh.linework or for_all) if mesh.kind == "triangles" else None


def default_point_size(size: tuple[int, int], points: int = 1) -> float:
    return LEAST_POINT if points > LARGE_CLOUD else max(LEAST_POINT, float(round(min(size) / 200)))


def is_bare_cloud(mesh: Mesh) -> bool:
    """Whether it has neither normals nor any colour, and would be a flat blot."""
    looks = mesh.material, mesh.color, mesh.vertex_colors, mesh.face_colors, mesh.normals
    return mesh.kind == "points" and all(look is None for look in looks)


def standoff(width: Any) -> Any:
    """The pixels by which a line or point comes nearer, lest its surface hide half of it."""
    return 0.75 * width + 0.5


def chosen_edges(mesh: Mesh, linework: Linework) -> Edges:
    """The edges that may get a line. The last choice is kept with the mesh."""
    # A mesh's angle of 0 asks for flat shading where normals are missing, and not for lines.
    own = mesh.crease_angle or _USUAL_CREASE
    angle = own if linework.crease_angle is None else linework.crease_angle
    kept: dict[Any, Edges] = mesh.cached("chosen edges", dict)
    if (edges := kept.get(key := (linework.lines, angle))) is None:
        kept.clear()
        edges = kept[key] = _choose(mesh, *key)
    return edges


def diagonals(mesh: Mesh) -> np.ndarray:
    """Whether the side from each corner (triangles, 3) to the next lies inside a polygon."""
    is_inside = np.zeros(3 * mesh.triangle_count, bool)
    if mesh.triangle_faces is not None:
        sides = _sides(mesh)
        sides = sides[sides[:, 1] != OPEN]
        is_inside[sides[np.equal(*mesh.triangle_faces[sides.T // 3])]] = True
    return is_inside.reshape(-1, 3)


def _sides(mesh: Mesh) -> np.ndarray:
    return mesh.cached("edge sides", lambda: edge_sides(mesh.vertices, mesh.triangles))


def _choose(mesh: Mesh, kinds: tuple[str, ...], crease_angle: float) -> Edges:
    sides = _sides(mesh)
    is_open = sides[:, 1] == OPEN
    sides = np.where(is_open[:, None], sides[:, :1], sides)
    one, other = (side_vertices(mesh.triangles, side) for side in sides.T)
    corners, triangles = np.column_stack([one, other[:, 2]]), sides // 3
    faces = triangles if mesh.triangle_faces is None else mesh.triangle_faces[triangles]
    between_faces = faces[:, 0] != faces[:, 1]

    fixed = is_open & ("boundaries" in kinds or "edges" in kinds)
    fixed |= between_faces & ("edges" in kinds)
    passing = np.zeros_like(fixed)
    if "creases" in kinds or "silhouettes" in kinds:
        with np.errstate(all="ignore"):
            start, *others = mesh.vertices[corners.T].astype(np.float64)
            folds = fold_angles(*(other - start for other in others))
        fixed |= between_faces & (folds > max(crease_angle, FLAT)) & ("creases" in kinds)
        may_bend = mesh.joints is not None or bool(mesh.morph_targets)
        passing = ~fixed & ((folds > 0) | may_bend) & ("silhouettes" in kinds)

    chosen = np.concatenate([np.flatnonzero(fixed), np.flatnonzero(passing)])
    return Edges(corners[chosen].astype(np.int32), triangles[chosen], int(fixed.sum()))

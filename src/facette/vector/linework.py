"""Silhouettes, creases, boundaries, edges and intersections, with their hidden parts told apart."""

import numpy as np

from facette.geometry.edges import OPEN, edge_sides, fold_angles, side_vertices
from facette.scene.mesh import Mesh
from facette.vector.intersections import intersections
from facette.vector.paths import starts_of
from facette.vector.projection import Lens, Primitives, Shapes, project
from facette.vector.soup import Soup
from facette.vector.strokes import Marks, ends_of, hidden_parts
from facette.vector.style import Style
from facette.vector.tree import Tree, morton_codes
from facette.vector.visibility import visible_pieces

# Degrees. Faces that meet at less are flat but for rounding.
_FLAT = 0.05
# The sine of the angle at which a face is seen edge on
_EDGE_ON = 1e-9


def linework(soup: Soup, faces: Shapes, tree: Tree, lens: Lens, style: Style) -> Marks:
    with np.errstate(all="ignore"):
        ends, parts = _feature_edges(soup, lens, style)
    if "intersections" in style.line_kinds:
        more_ends, more_parts = _intersections(soup, faces, tree, lens)
        ends, parts = np.concatenate([ends, more_ends]), np.concatenate([parts, more_parts])

    traits = soup.primitives.traits.copy()
    traits["corners"], traits["culled"] = 2, 0
    indices = np.arange(0, 2 * len(ends), 2, dtype=np.int32)[:, None] + np.array(
        [0, 1, 1], np.int32
    )
    lines = Primitives(ends.reshape(-1, 3), indices, parts, traits, soup.primitives.clip_planes)
    shapes = project(lines, lens)
    # Neighbours follow each other, which shortens a pen's way between its strokes.
    subjects = np.argsort(morton_codes(shapes.boxes[:, 0] * (1, 1, 0)), kind="stable")
    seen = visible_pieces(subjects, shapes, faces, tree)

    objects = soup.part_objects[parts[shapes.records["primitive"]]]
    color = np.rint(255 * np.array(style.line_color)).astype(np.uint8)
    marks = [
        Marks.of(
            ends_of(seen), objects[seen.shapes], color, style.line_width, seen.layers, False, False
        )
    ]
    if style.hidden_lines == "dashed":
        gaps, owners = hidden_parts(subjects, shapes, seen)
        marks.append(Marks.of(gaps, objects[owners], color, style.line_width / 2, 0, True, False))
    return Marks.joined(marks)


def _feature_edges(soup: Soup, lens: Lens, style: Style) -> tuple[np.ndarray, np.ndarray]:
    """The ends (n, 2, 3) and the parts of the edges that the style asks for."""
    positions, indices, parts, traits, _ = soup.primitives
    sides, kinds = _all_sides(soup), style.line_kinds
    is_open = sides[:, 1] == OPEN
    sides[is_open, 1] = sides[is_open, 0]
    triangles = sides // 3
    start, end, tip = positions[side_vertices(indices, sides[:, 0]).T]
    along, wing = end - start, tip - start
    other_wing = positions[side_vertices(indices, sides[:, 1])[:, 2]] - start
    between_faces = np.not_equal(*soup.face_ids[triangles.T])

    chosen = is_open & ("boundaries" in kinds or "edges" in kinds)
    if "edges" in kinds:
        chosen |= between_faces
    if "creases" in kinds:
        own = np.array([batch.mesh.crease_angle for batch in soup.batches])
        limits = (
            own[soup.batch_numbers(triangles[:, 0])]
            if style.crease_angle is None
            else style.crease_angle
        )
        chosen |= between_faces & (fold_angles(along, wing, other_wing) > np.maximum(limits, _FLAT))
    if "silhouettes" in kinds:
        # Both faces lie to one side of the plane through the edge and the eye.
        sideways = np.cross(along, lens.to_eye(start))
        one, other = (_side_of(sideways, each) for each in (wing, other_wing))
        chosen |= one + other != 0

    chosen = np.flatnonzero(chosen)
    if style.hidden_lines == "removed":  # A face that is culled takes its edges with it.
        a, b, c = positions[indices[triangles[chosen]].transpose(2, 0, 1)]
        facing = (np.cross(b - a, c - a) * lens.to_eye(a)).sum(axis=2)
        chosen = chosen[(facing * traits["culled"][parts[triangles[chosen]]] <= 0).any(axis=1)]
    return np.stack([start[chosen], end[chosen]], axis=1), parts[triangles[chosen, 0]]


def _all_sides(soup: Soup) -> np.ndarray:
    """`edge_sides` for all the triangles of the soup."""
    part_starts = starts_of(np.bincount(soup.primitives.parts))
    found, first_part = [np.empty((0, 2), np.int64)], 0
    for batch in soup.batches:
        count = len(batch.object_ids)
        sides = found[0] if batch.is_cap else _sides_of(batch.mesh)
        offsets = 3 * part_starts[first_part : first_part + count]
        found.append(np.where(sides == OPEN, OPEN, sides + offsets[:, None, None]).reshape(-1, 2))
        first_part += count
    return np.concatenate(found)


def _sides_of(mesh: Mesh) -> np.ndarray:
    return mesh.cached("edge sides", lambda: edge_sides(mesh.vertices, mesh.triangles))


def _side_of(normals: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """1 or -1 for each vector's side of a plane, or 0 if it lies in it."""
    products = np.einsum("ni,ni->n", normals, vectors)
    scales = np.einsum("ni,ni->n", normals, normals) * np.einsum("ni,ni->n", vectors, vectors)
    return np.where(products**2 > _EDGE_ON**2 * scales, np.sign(products), 0)


def _intersections(
    soup: Soup, faces: Shapes, tree: Tree, lens: Lens
) -> tuple[np.ndarray, np.ndarray]:
    primitives = faces.records["primitive"]
    ends, pairs = intersections(faces, tree, soup.object_ids(primitives))
    # Depth is better known from the face that is less steep.
    steepness = np.abs(faces.records["nearness"][pairs, :2]).sum(axis=2)
    gentler = np.where(steepness[:, 0] <= steepness[:, 1], *pairs.T)
    points = ends.reshape(-1, 2)
    positions = lens.positions(points, faces.nearness(gentler.repeat(2), points))
    return positions.reshape(-1, 2, 3), soup.primitives.parts[primitives[pairs[:, 0]]]

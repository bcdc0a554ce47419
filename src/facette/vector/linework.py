"""Silhouettes, creases, boundaries, edges and intersections, with their hidden parts told apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facette.geometry.sections import section
from facette.materials.appearance import side_without_edges
from facette.vector.batches import CULLED, Batch
from facette.vector.hulls import FaceTree, tree_of_faces
from facette.vector.intersections import intersections
from facette.vector.paths import starts_of
from facette.vector.projection import Lens, Primitives, Shapes, project
from facette.vector.soup import Soup
from facette.vector.strokes import Marks, ends_of, hidden_parts
from facette.vector.tree import morton_codes
from facette.vector.visibility import visible_pieces

# The sine of the angle at which a face is seen edge on
_EDGE_ON = 1e-9

_PEN = np.dtype([("dashed", bool), ("width", float), ("color", np.uint8, 4)])

Segments = tuple[np.ndarray, np.ndarray]
"""Their ends (n, 2, 3), and the parts of the soup that they belong to."""


def linework(
    soup: Soup, faces: Shapes, tree: FaceTree, lens: Lens, cull: str | None, crossings: bool
) -> Marks:
    pens = _pens(soup)
    with np.errstate(all="ignore"):
        found = [_feature_edges(soup, lens, cull), *_cut_outlines(soup, lens)]
    if crossings:
        all_hide = all(batch.hides for batch in soup.batches)
        every = tree if all_hide else tree_of_faces(faces, lens)
        found.append(_intersections(soup, pens, faces, every, lens))
    ends, parts = map(np.concatenate, zip(*found, strict=True))

    traits = soup.primitives.traits.copy()
    traits["corners"], traits["culled"] = 2, 0
    indices = np.add.outer(2 * np.arange(len(ends)), (0, 1, 1)).astype(np.int32)
    lines = Primitives(ends.reshape(-1, 3), indices, parts, traits, soup.primitives.clip_planes)
    shapes = project(lines, lens)
    # Neighbours follow each other, which shortens a pen's way between its strokes.
    subjects = np.argsort(morton_codes(shapes.boxes[:, 0] * (1, 1, 0)), kind="stable")
    seen = visible_pieces(subjects, shapes, faces, tree)

    parts = parts[shapes.records["primitive"]]

    def marks(ends: np.ndarray, owners: np.ndarray, layers: Any, hidden: bool) -> Marks:
        pen, objects = pens[parts[owners]], soup.part_objects[parts[owners]]
        widths = pen["width"] / (2 if hidden else 1)
        return Marks.of(ends, objects, pen["color"], widths, layers, hidden, False)

    is_dashed = pens["dashed"][parts]
    of_dashed = seen.take(np.flatnonzero(is_dashed[seen.shapes]))
    gaps = hidden_parts(subjects[is_dashed[subjects]], shapes, of_dashed)
    return Marks.joined(
        [marks(ends_of(seen), seen.shapes, seen.layers, False), marks(*gaps, 0, True)]
    )


def _pens(soup: Soup) -> np.ndarray:
    """The `Linework` of each part as a record. Its width is 0 if there is none."""
    pens = np.zeros(len(soup.batches), _PEN)
    for number, pen in enumerate(batch.pen for batch in soup.batches):
        if pen is not None:
            color = [round(255 * each) for each in pen.line_color]
            pens[number] = pen.hidden_lines == "dashed", pen.line_width, color
    return pens[soup.part_batches]


def _feature_edges(soup: Soup, lens: Lens, cull: str | None) -> Segments:
    positions, indices, parts, _, _ = soup.primitives
    corners, triangles, is_fixed = _candidates(soup)
    parts = parts[triangles[:, 0]]

    # At a silhouette, both faces lie to one side of the plane through the edge and the eye.
    start, end, *tips = positions[corners[~is_fixed].T]
    sideways = np.cross(end - start, lens.to_eye(start))
    one, other = (_side_of(sideways, tip - start) for tip in tips)
    is_chosen = is_fixed.copy()
    is_chosen[~is_fixed] = one + other != 0

    chosen = np.flatnonzero(is_chosen)
    culled = np.array([CULLED[_side_without_edges(batch, cull)] for batch in soup.batches], int)
    if culled.any():
        a, b, c = positions[indices[triangles[chosen]].transpose(2, 0, 1)]
        facing = (np.cross(b - a, c - a) * lens.to_eye(a)).sum(axis=2)
        windings = (culled[soup.part_batches] * soup.part_handedness)[parts[chosen], None]
        chosen = chosen[(facing * windings <= 0).any(axis=1)]
    return positions[corners[chosen, :2]], parts[chosen]


def _side_without_edges(batch: Batch, cull: str | None) -> str | None:
    if batch.pen is None or batch.pen.hidden_lines == "dashed":
        return None
    return cull or side_without_edges(batch.mesh, batch.pen)


def _candidates(soup: Soup) -> Iterator[np.ndarray]:
    """The `corners` and `triangles` of all `Edges` within the soup, and whether each is fixed."""
    found = [(np.empty((0, 4), int), np.empty((0, 2), int), np.empty(0, bool))]
    for batch, primitives in _spans(soup):
        if (edges := batch.edges) is not None:
            count, size, _ = batch.attributes["position"].shape
            # Normals may have split a vertex. Any of its copies will do.
            copies = np.empty(len(batch.mesh.vertices), int)
            copies[batch.mesh.triangles] = soup.primitives.indices[primitives][: len(batch.indices)]
            corners = np.add.outer(size * np.arange(count), copies[edges.corners])
            firsts = np.arange(primitives.start, primitives.stop, len(batch.indices))
            triangles = np.add.outer(firsts, edges.triangles)
            is_fixed = np.tile(np.arange(len(edges.corners)) < edges.fixed, count)
            found.append((corners.reshape(-1, 4), triangles.reshape(-1, 2), is_fixed))
    return map(np.concatenate, zip(*found, strict=True))


def _cut_outlines(soup: Soup, lens: Lens) -> Iterator[Segments]:
    """Where clip planes cut surfaces and each other's caps. These count as boundaries."""
    positions, indices, parts, _, _ = soup.primitives
    for batch, primitives in _spans(soup):
        if batch.pen and {"boundaries", "edges"}.intersection(batch.pen.lines):
            own = indices[primitives]
            first, last = own.min(), own.max()
            for plane in lens.from_eye(batch.planes):
                ends, cut = section(positions[first : last + 1], own - first, plane)
                yield ends, parts[primitives][cut]


def _spans(soup: Soup) -> Iterator[tuple[Batch, slice]]:
    """Each batch with its range of primitives."""
    starts = starts_of(np.array([len(b.object_ids) * len(b.indices) for b in soup.batches]))
    return zip(soup.batches, map(slice, starts[:-1], starts[1:]), strict=True)


def _side_of(normals: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """1 or -1 for each vector's side of a plane, or 0 if it lies in it."""
    products = np.einsum("ni,ni->n", normals, vectors)
    scales = np.einsum("ni,ni->n", normals, normals) * np.einsum("ni,ni->n", vectors, vectors)
    return np.where(products**2 > _EDGE_ON**2 * scales, np.sign(products), 0)


def _intersections(
    soup: Soup, pens: np.ndarray, faces: Shapes, tree: FaceTree, lens: Lens
) -> Segments:
    primitives = faces.records["primitive"]
    ends, pairs = intersections(faces, tree, soup.object_ids(primitives))
    # Depth is better known from the face that is less steep.
    steepness = np.abs(faces.records["nearness"][pairs, :2]).sum(axis=2)
    gentler = np.where(steepness[:, 0] <= steepness[:, 1], *pairs.T)
    points = ends.reshape(-1, 2)
    positions = lens.positions(points, faces.nearness(gentler.repeat(2), points))
    one, other = soup.primitives.parts[primitives[pairs.T]]
    parts = np.where(pens["width"][one] > 0, one, other)
    has_pen = pens["width"][parts] > 0
    return positions.reshape(-1, 2, 3)[has_pen], parts[has_pen]

"""A COLLADA <geometry> as meshes without materials."""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from facette.errors import Error
from facette.formats.dae.document import Document
from facette.formats.meshes import flipped_uvs, path_segments, select
from facette.geometry.polygons import Polygons
from facette.geometry.welding import distinct_rows
from facette.scene.mesh import Mesh

_PRIMITIVES = ("triangles", "polylist", "polygons", "tristrips", "trifans", "lines", "linestrips")

# From about here on, float32 steps show on a building.
_FAR_FROM_ORIGIN = 1e4


class Part(NamedTuple):
    """One primitive, with its material's symbol and the `set` number of each of its UV sets."""

    mesh: Mesh
    symbol: str | None
    uv_sets: list[str | None]


def read_geometry(document: Document, element: Element) -> list[Part]:
    mesh = element.find("mesh")
    if mesh is None:
        document.source.warn(f"geometry {element.get('id')!r} is not a mesh, and is left out")
        return []
    strips, holes = _simplify(mesh)
    name = element.get("name") or element.get("id", "")
    positions: dict[Any, np.ndarray] = {}
    parts = []
    for primitive in document.geometry(element).primitives:
        if not primitive.index.size:
            continue
        *_, points = primitive.sources["VERTEX"][0]
        if points not in positions:
            positions[points] = _precise(document, points)
        try:
            shape = _mesh(primitive, positions[points], strips, holes).replace(name=name)
        except Error as error:
            raise Error(f"geometry {name!r}: {error}") from error
        uv_sets = [entry[3] for entry in primitive.sources.get("TEXCOORD", [])]
        parts.append(Part(shape, primitive.material, uv_sets))
    return parts


def _simplify(mesh: Element) -> tuple[set[Element], dict[Element, list[int]]]:
    """Rewrite what pycollada refuses or drops, as plain <polygons>.

    Returns the primitives that were line strips, and the rings per polygon of those with holes.
    """
    strips, holes = set(), {}
    for primitive in [child for child in mesh if child.tag in _PRIMITIVES]:
        polygons = [[p] if p.tag == "p" else list(p) for p in primitive if p.tag in ("p", "ph")]
        polygons = [[ring for ring in rings if (ring.text or "").strip()] for rings in polygons]
        if not any(polygons):
            mesh.remove(primitive)
            continue
        if primitive.tag == "linestrips":
            primitive.tag = "polygons"
            strips.add(primitive)
        if primitive.tag == "polygons":
            primitive[:] = primitive.findall("input")
            for rings in polygons:
                for ring in rings:
                    SubElement(primitive, "p").text = ring.text
            if any(len(rings) > 1 for rings in polygons):
                holes[primitive] = [len(rings) for rings in polygons if rings]
    return strips, holes


def _precise(document: Document, points: Any) -> np.ndarray:
    """Positions as pycollada's float32 or, for map coordinates, read again in full."""
    if points.data.dtype.kind != "f":
        raise Error(f"source {points.id!r} does not hold positions")
    if np.abs(points.data).max(initial=0) < _FAR_FROM_ORIGIN:
        return points.data
    values = document.numbers(points.xmlnode.find("float_array"))
    return values.reshape(-1, 3) if values.size == points.data.size else points.data


def _mesh(
    primitive: Any, positions: np.ndarray, strips: set[Element], holes: dict[Element, list[int]]
) -> Mesh:
    corners = primitive.index.reshape(-1, primitive.nindices)
    if corners[:, primitive.sources["VERTEX"][0][0]].min() < 0:
        raise Error("a vertex index is negative")
    corners = np.maximum(corners, 0)  # -1 stands for "no UV here"
    chosen, places = distinct_rows(corners)

    def per_vertex(semantic: str, least_width: int) -> list[np.ndarray]:
        arrays = []
        for offset, *_, source in primitive.sources.get(semantic, []):
            values = positions if semantic == "VERTEX" else source.data
            indices = corners[chosen, offset]
            if values.dtype.kind != "f" or values.shape[1] < least_width:
                raise Error(f"source {source.id!r} does not suit {semantic}")
            if indices.max() >= len(values):
                raise Error(f"index {indices.max()} is used, but {source.id!r} has {len(values)}")
            arrays.append(values[indices])
        return arrays

    vertices = per_vertex("VERTEX", 3)[0]
    normals = [values for values in per_vertex("NORMAL", 3) if values.any()]
    colors = [np.nan_to_num(values[:, :3]).clip(0, 1) for values in per_vertex("COLOR", 3)]
    kind, faces = _faces(primitive, places, vertices, strips, holes)
    return Mesh(
        vertices,
        faces,
        kind=kind,
        normals=normals[0] if normals else None,
        uvs=[flipped_uvs(uvs[:, :2]) for uvs in per_vertex("TEXCOORD", 2)],
        vertex_colors=colors[0] if colors else None,
    )


def _faces(
    primitive: Any,
    corners: np.ndarray,
    vertices: np.ndarray,
    strips: set[Element],
    holes: dict[Element, list[int]],
) -> tuple[str, np.ndarray | Polygons]:
    element = primitive.xmlnode
    if element.tag == "lines":
        return "lines", corners.reshape(-1, 2)
    if element.tag.startswith("tri"):
        return "triangles", corners.reshape(-1, 3)
    polygons = Polygons(corners, primitive.vcounts)
    if polygons.sizes.min(initial=0) < 0 or polygons.sizes.sum(dtype=np.int64) != len(corners):
        raise Error(f"its polygons' sizes do not add up to their {len(corners):,} corners")
    if element in strips:
        return "lines", corners[path_segments(polygons.sizes)]
    if element in holes:
        rings = iter(polygons)
        filled = [_fill([next(rings) for _ in range(count)], vertices) for count in holes[element]]
        return "triangles", np.concatenate(filled)
    return "triangles", select(polygons, np.flatnonzero(polygons.sizes >= 3))


def _fill(rings: list[np.ndarray], vertices: np.ndarray) -> np.ndarray:
    """Triangles for an outline, which is the first ring, with holes."""
    from mapbox_earcut import triangulate_float64

    corners = np.concatenate(rings)
    points = vertices[corners].astype(np.float64)
    if len(rings[0]) < 3 or not np.isfinite(points).all():
        return np.zeros((0, 3), np.int64)
    outline = points[: len(rings[0])] - points[0]
    normal = np.cross(outline, np.roll(outline, -1, axis=0)).sum(axis=0)
    axis = np.abs(normal).argmax()
    kept = (axis + np.array([2, 1] if normal[axis] < 0 else [1, 2])) % 3
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    return corners[triangulate_float64(np.ascontiguousarray(points[:, kept]), ends)].reshape(-1, 3)

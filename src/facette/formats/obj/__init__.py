"""Wavefront OBJ. Each combination of object, group and material becomes a mesh."""

from collections.abc import Iterator
from typing import Any, TypeGuard

import numpy as np

from facette.formats.meshes import alike, path_segments, printable
from facette.formats.obj.mtl import Library
from facette.formats.obj.statements import Contents, Elements, parse
from facette.formats.source import Source
from facette.geometry.polygons import Polygons, ranges
from facette.scene.checks import frozen
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene


def read(source: Source) -> Scene:
    contents = parse(source)
    if not contents.elements:
        return Scene(_point_cloud(source, contents), name=source.stem)

    pieces = [
        (part, kind, own)
        for kind, elements in contents.elements.items()
        for part, own in _by_part(elements)
    ]
    pieces.sort(key=lambda piece: piece[0])
    materials = source.with_pictures(lambda: _materials(source, contents, pieces))
    meshes = []
    for (part, kind, elements), material in zip(pieces, materials, strict=True):
        name, _ = contents.parts[part]
        settings, corners = _vertices(elements, contents, keep_numbering=len(pieces) == 1)
        settings["material"] = material
        if kind == "triangles":
            settings["faces"] = Polygons(corners, frozen(elements.sizes))
            if elements.smoothing is not None:
                settings |= {"smoothing_groups": elements.smoothing, "crease_angle": 180}
        elif kind == "lines":
            settings["faces"] = corners[path_segments(elements.sizes)]
        else:
            settings["faces"] = corners[:, None]
        meshes.append(Mesh(kind=kind, name=printable(name) or source.stem, **settings))
    return Scene(meshes, name=source.stem)


def _materials(
    source: Source, contents: Contents, pieces: list[tuple[int, str, Elements]]
) -> list[Material | None]:
    library, colored = Library(source, contents.libraries), contents.colors is not None
    return [
        library.material(contents.parts[part][1], _is_given(elements.indices[1]), colored)
        for part, _, elements in pieces
    ]


def _is_given(column: np.ndarray | None) -> TypeGuard[np.ndarray]:
    return column is not None and column.max() >= 0


def _point_cloud(source: Source, contents: Contents) -> Mesh:
    positions, normals = contents.positions, contents.normals
    if not len(positions):
        raise source.error('there are no vertices ("v" lines); the file is empty or is not OBJ')
    return Mesh(
        positions,
        kind="points",
        normals=normals if len(normals) == len(positions) else None,
        vertex_colors=contents.colors,
        name=source.stem,
    )


def _by_part(elements: Elements) -> Iterator[tuple[int, Elements]]:
    parts, sizes, smoothing = elements.parts, elements.sizes, elements.smoothing
    if parts.min() == parts.max():
        yield int(parts[0]), elements
        return
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    for chosen in alike(parts):
        corners = ranges(starts[chosen], sizes[chosen])
        indices = [None if column is None else column[corners] for column in elements.indices]
        own_smoothing = None if smoothing is None else smoothing[chosen]
        yield int(parts[chosen[0]]), Elements(indices, sizes[chosen], parts[chosen], own_smoothing)


def _vertices(
    elements: Elements, contents: Contents, keep_numbering: bool
) -> tuple[dict[str, Any], np.ndarray]:
    """Mesh's vertex arrays, and the vertex at each corner.

    OBJ indexes positions, UVs and normals apart, so each distinct triple becomes a vertex.
    """
    tables = {"vertices": contents.positions, "uvs": contents.uvs, "normals": contents.normals}
    columns = {
        name: column
        for name, column in zip(tables, elements.indices, strict=True)
        if _is_given(column)
    }
    corners, colors = columns["vertices"], contents.colors
    if keep_numbering and all(
        len(tables[name]) == len(contents.positions) and np.array_equal(column, corners)
        for name, column in columns.items()
    ):
        return {name: tables[name] for name in columns} | {"vertex_colors": colors}, frozen(corners)

    from facette.geometry.welding import distinct_rows

    firsts, ids = distinct_rows(np.stack(list(columns.values()), axis=1))
    arrays = {name: _rows(tables[name], column[firsts]) for name, column in columns.items()}
    if colors is not None:
        arrays["vertex_colors"] = _rows(colors, corners[firsts])
    return arrays, frozen(ids)


def _rows(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Rows of a table, with zeros where a corner names none."""
    rows = table.take(indices, axis=0, mode="clip")
    rows[indices < 0] = 0
    return frozen(rows)

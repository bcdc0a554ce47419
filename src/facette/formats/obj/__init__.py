"""Wavefront OBJ. Each combination of object, group and material becomes a mesh."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facette.formats.indexed import flipped_uvs, guess_colors, path_segments
from facette.formats.obj.mtl import Library
from facette.formats.obj.statements import Contents, Elements, parse
from facette.formats.source import Source
from facette.geometry.polygons import Polygons, ranges
from facette.scene.checks import frozen
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene


def read(source: Source) -> Scene:
    contents = parse(source)
    colors = None if contents.colors is None else _vertex_colors(contents.colors)
    if not contents.elements:
        return Scene(_point_cloud(source, contents, colors), name=source.stem)

    library = Library(source, contents.libraries)
    uvs = flipped_uvs(contents.uvs)
    pieces = [
        (part, kind, own)
        for kind, elements in contents.elements.items()
        for part, own in _by_part(elements)
    ]
    meshes = []
    for part, kind, elements in sorted(pieces, key=lambda piece: piece[0]):
        name, material_name = contents.parts[part]
        tables = [contents.positions, uvs, contents.normals, colors]
        settings = _vertices(elements, *tables, keep_numbering=len(pieces) == 1)
        settings["material"] = library.material(
            material_name, mapped=settings["uvs"] is not None, colored=colors is not None
        )
        corners = settings.pop("corners")
        if kind == "triangles":
            settings["faces"] = Polygons(corners, frozen(elements.sizes))
            if elements.smoothing is not None:
                settings |= {"smoothing_groups": elements.smoothing, "crease_angle": 180}
        elif kind == "lines":
            settings["faces"] = corners[path_segments(elements.sizes)]
        else:
            settings["faces"] = corners[:, None]
        meshes.append(Mesh(kind=kind, name=name or source.stem, **settings))
    return Scene(meshes, name=source.stem)


def _vertex_colors(given: np.ndarray) -> np.ndarray:
    """Vertices with no colour, which are NaN here, are white."""
    colors = guess_colors(given).copy()
    colors[np.isnan(given[:, 0])] = 255 if colors.dtype == np.uint8 else 1
    return frozen(colors)


def _point_cloud(source: Source, contents: Contents, colors: np.ndarray | None) -> Mesh:
    positions, normals = contents.positions, contents.normals
    if not len(positions):
        raise source.error('there are no vertices ("v" lines); the file is empty or is not OBJ')
    return Mesh(
        positions,
        kind="points",
        normals=normals if len(normals) == len(positions) else None,
        vertex_colors=colors,
        name=source.stem,
    )


def _by_part(elements: Elements) -> Iterator[tuple[int, Elements]]:
    parts, sizes, smoothing = elements.parts, elements.sizes, elements.smoothing
    if parts.min() == parts.max():
        yield int(parts[0]), elements
        return
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    order = np.argsort(parts, kind="stable")
    for chosen in np.split(order, np.flatnonzero(np.diff(parts[order])) + 1):
        corners = ranges(starts[chosen], sizes[chosen])
        indices = [None if column is None else column[corners] for column in elements.indices]
        own_smoothing = None if smoothing is None else smoothing[chosen]
        yield int(parts[chosen[0]]), Elements(indices, sizes[chosen], parts[chosen], own_smoothing)


def _vertices(
    elements: Elements,
    positions: np.ndarray,
    uvs: np.ndarray,
    normals: np.ndarray,
    colors: np.ndarray | None,
    keep_numbering: bool,
) -> dict[str, Any]:
    """Mesh's vertex arrays, and the vertex at each corner.

    OBJ indexes positions, UVs and normals apart, so each distinct triple becomes a vertex.
    """
    columns = {
        name: (column, table)
        for name, column, table in zip(
            ("vertices", "uvs", "normals"), elements.indices, (positions, uvs, normals), strict=True
        )
        if column is not None and column.max() >= 0
    }
    corners = columns["vertices"][0]
    if keep_numbering and all(
        column is corners or (len(table) == len(positions) and (column == corners).all())
        for column, table in columns.values()
    ):
        settings = {name: table for name, (_, table) in columns.items()}
        return {"uvs": None, "vertex_colors": colors, "corners": frozen(corners), **settings}

    from facette.geometry.welding import distinct_rows

    firsts, ids = distinct_rows(np.stack([column for column, _ in columns.values()], axis=1))
    settings = {name: _rows(table, column[firsts]) for name, (column, table) in columns.items()}
    own_colors = None if colors is None else _rows(colors, corners[firsts])
    return {"uvs": None, "vertex_colors": own_colors, "corners": frozen(ids), **settings}


def _rows(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Rows of a table, with zeros where a corner names none."""
    rows = table.take(indices, axis=0, mode="clip")
    rows[indices < 0] = 0
    return frozen(rows)

"""Geomview's OFF, with normals (NOFF), colours (COFF), UVs (STOFF) and colours on faces."""

import re
from typing import Any

import numpy as np

from facette.formats.meshes import checked_polygons, flipped_uvs, guess_colors, refuse_utf16, select
from facette.formats.source import Source
from facette.formats.text import Rows
from facette.scene.checks import frozen
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene

# The keyword is optional, and ModelNet's files have the counts directly behind it.
_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|#[^\r\n]*+)*+"
    rb"(?:(?P<flags>[A-Z4]{0,6})OFF[ \t]*(?P<binary>BINARY)?|(?=\d))",
    re.IGNORECASE,
)
_UNCOLORED_FACE = 0.8


def read(source: Source) -> Scene:
    refuse_utf16(source)
    header = _HEADER.match(source.read(1 << 20))
    if header is None:
        raise source.error('the file does not start with "OFF"')
    flags = (header["flags"] or b"").decode()
    # A small n before a capital OFF is a number of dimensions, not the N of normals.
    if header["binary"] or "4" in flags or b"nOFF" in header[0][-8:]:
        raise source.error("only OFF as text and in three dimensions can be read")

    vertex_count, face_count = _counts(source, header.end())
    rows = Rows.read(source, header.end(), 1 + vertex_count + face_count)[1:]
    if len(rows) < vertex_count + face_count:
        raise source.error(
            f"the header counts {vertex_count:,} vertices and {face_count:,} faces, "
            f"but only {len(rows):,} lines follow; the file is truncated"
        )
    settings = _vertices(rows[:vertex_count], flags.upper())
    settings["name"] = source.stem
    if not face_count:
        return Scene(Mesh(kind="points", **settings), name=source.stem)

    faces = rows[vertex_count:]
    indices, sizes = faces.lists(0, "a face")
    polygons = checked_polygons(indices, sizes, vertex_count, faces.error)
    colors = None if "vertex_colors" in settings else _face_colors(faces, sizes)
    meshes = []
    for kind, fits in [("triangles", sizes > 2), ("lines", sizes == 2), ("points", sizes == 1)]:
        if (chosen := np.flatnonzero(fits)).size:
            own = polygons if fits.all() else select(polygons, chosen)
            own_colors = None if colors is None else colors[chosen]
            meshes.append(Mesh(faces=own, kind=kind, face_colors=own_colors, **settings))
    return Scene(meshes, name=source.stem)


def _counts(source: Source, origin: int) -> tuple[int, int]:
    first = Rows.read(source, origin, 1)
    if not len(first):
        raise source.error("the file ends before the counts of vertices and faces")
    first.require(2, "the line of counts")
    vertices, faces = first.values[:2].tolist()
    if not all(count >= 0 and count.is_integer() for count in (vertices, faces)):
        raise first.error(0, f"there cannot be {vertices:g} vertices and {faces:g} faces")
    if vertices + faces > source.size:
        raise first.error(0, f"{vertices:.0f} vertices and {faces:.0f} faces exceed the file")
    return int(vertices), int(faces)


def _vertices(rows: Rows, flags: str) -> dict[str, Any]:
    """Mesh's arguments from rows of x y z [normal] [colour] [u v]."""
    color_at = 6 if "N" in flags else 3
    uv_width = 2 if "ST" in flags else 0
    rows.require(color_at + uv_width, "a vertex")

    def columns(first: int | np.ndarray, width: int) -> np.ndarray:
        return frozen(rows.values[(rows.starts + first)[:, None] + np.arange(width)])

    settings = {"vertices": columns(0, 3)}
    if "N" in flags:
        settings["normals"] = columns(3, 3)
    if uv_width:
        settings["uvs"] = flipped_uvs(columns(rows.counts - 2, 2))
    if "C" in flags and len(rows) and (channels := rows.counts.min() - color_at - uv_width) >= 3:
        settings["vertex_colors"] = guess_colors(columns(color_at, min(channels, 4)))
    return settings


def _face_colors(faces: Rows, sizes: np.ndarray) -> np.ndarray | None:
    """The RGB or RGBA that may follow each face's indices."""
    starts, channels = faces.starts + 1 + sizes, faces.counts - 1 - sizes
    if not (channels >= 3).any():
        return None
    colors = np.tile([_UNCOLORED_FACE] * 3 + [1.0], (len(faces), 1))
    for width, chosen in [(3, channels == 3), (4, channels > 3)]:
        given = guess_colors(faces.values[starts[chosen, None] + np.arange(width)])
        colors[chosen, : given.shape[1]] = given / (255 if given.dtype == np.uint8 else 1)
    return colors

"""PLY: text or binary of either byte order; polygons, strips, edges or a point cloud."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facette.formats.indexed import (
    checked_polygons,
    flipped_uvs,
    guess_colors,
    select,
    without_unset_alpha,
)
from facette.formats.ply.body import Table, read_tables
from facette.formats.ply.header import read_header
from facette.formats.source import Source
from facette.geometry.polygons import Polygons
from facette.scene.checks import frozen
from facette.scene.material import BlinnPhong, Material
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene

_INDEX_NAMES = ("vertex_indices", "vertex_index")
_NORMAL_NAMES = ("nx ny nz", "normal_x normal_y normal_z")
_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLOR_NAMES = (
    "red green blue alpha",
    "red green blue",
    "r g b a",
    "r g b",
    "diffuse_red diffuse_green diffuse_blue",
)
# The constant spherical harmonic, 1 / (2 sqrt(pi)), in which Gaussian splats store their colour.
_HARMONIC_0 = 0.28209479177387814


def read(source: Source) -> Scene:
    header = read_header(source)
    tables = read_tables(source, header)
    if "vertex" not in tables:
        if tables:
            raise source.error('the file has no "vertex" element')
        return Scene(name=source.stem)

    settings = _vertices(source, tables["vertex"])
    vertex_count = len(settings["vertices"])
    meshes: list[Mesh] = []
    if "face" in tables:
        meshes += _face_meshes(source, tables["face"], header.textures, settings)
    if "tristrips" in tables:
        material = _material(source, header.textures, 0) if settings["uvs"] is not None else None
        faces = _strips(source, tables["tristrips"], vertex_count)
        meshes.append(Mesh(faces=faces, material=material, **settings))
    if "edge" in tables and (ends := _columns(tables["edge"], "vertex1 vertex2")) is not None:
        edges = checked_polygons(ends, np.full(len(ends), 2), vertex_count, tables["edge"].error)
        colors = _color_settings(settings["vertex_colors"], _colors(tables["edge"]))
        meshes.append(Mesh(faces=edges, kind="lines", **settings | colors))
    return Scene(meshes or Mesh(kind="points", **settings), name=source.stem)


def _columns(table: Table, *spellings: str) -> np.ndarray | None:
    """The properties of the first spelling that the table has all of, side by side."""
    for spelling in spellings:
        if all(name in table.scalars for name in spelling.split()):
            with np.errstate(invalid="ignore"):
                return frozen(np.stack([table.scalars[name] for name in spelling.split()], axis=1))
    return None


def _vertices(source: Source, table: Table) -> dict[str, Any]:
    positions = _columns(table, "x y z")
    if positions is None:
        raise source.error('the "vertex" element lacks x, y or z')
    uvs = _columns(table, *_UV_NAMES)
    return {
        "name": source.stem,
        "vertices": positions,
        "normals": _columns(table, *_NORMAL_NAMES),
        "uvs": None if uvs is None else flipped_uvs(uvs),
        "vertex_colors": _colors(table),
    }


def _colors(table: Table) -> np.ndarray | None:
    channels = _columns(table, *_COLOR_NAMES)
    if channels is None:
        harmonics = _columns(table, "f_dc_0 f_dc_1 f_dc_2")
        if harmonics is None:
            return None
        return np.clip(0.5 + _HARMONIC_0 * np.nan_to_num(harmonics), 0, 1)
    reds = ("red", "r", "diffuse_red")
    declared = next(one.type for one in table.element.properties if one.name in reds)
    if declared.kind == "f":
        return guess_colors(channels)
    if channels.dtype != np.uint8:
        channels = np.nan_to_num(channels)
        if declared.itemsize == 2 and channels.max() > 255:
            channels = channels / 257
        channels = np.rint(np.clip(channels.astype(np.float64), 0, 255)).astype(np.uint8)
    return without_unset_alpha(channels)


def _color_settings(of_vertices: np.ndarray | None, of_faces: np.ndarray | None) -> dict[str, Any]:
    """Where a file has both, one is usually a filler of one colour, not a tint."""
    if of_faces is not None and (of_vertices is None or (of_vertices == of_vertices[0]).all()):
        return {"vertex_colors": None, "face_colors": of_faces}
    return {"vertex_colors": of_vertices}


def _indices(source: Source, table: Table) -> tuple[np.ndarray, np.ndarray]:
    for name in _INDEX_NAMES:
        if name in table.lists:
            return table.lists[name]
    raise source.error(f'the "{table.element.name}" element has no list called "vertex_indices"')


def _face_meshes(
    source: Source, table: Table, textures: list[str], settings: dict[str, Any]
) -> Iterator[Mesh]:
    """A mesh for each texture that the faces use."""
    polygons = checked_polygons(*_indices(source, table), len(settings["vertices"]), table.error)
    if "texcoord" in table.lists:
        polygons, settings = _with_corner_uvs(polygons, *table.lists["texcoord"], settings)
    colors = _color_settings(settings["vertex_colors"], _colors(table))

    whole = polygons.sizes >= 3
    if not whole.all():
        source.warn("faces with fewer than 3 corners are left out")
    numbers = table.scalars.get("texnumber") if len(textures) > 1 else None
    if numbers is not None:
        numbers = np.where(np.isin(numbers, np.arange(len(textures))), numbers, -1)
    for number in [0] if numbers is None else np.unique(numbers).astype(int).tolist():
        own, faces = settings | colors, polygons
        wanted = whole if numbers is None else whole & (numbers == number)
        if not wanted.all():
            faces = select(polygons, np.flatnonzero(wanted))
            if "face_colors" in own:
                own["face_colors"] = own["face_colors"][wanted]
        if own["uvs"] is not None and (material := _material(source, textures, number)):
            # Colours beside a texture are a stand-in for it.
            own |= {"material": material, "vertex_colors": None, "face_colors": None}
        yield Mesh(faces=faces, **own)


def _material(source: Source, textures: list[str], number: int) -> Material | None:
    pixels = source.image(textures[number]) if 0 <= number < len(textures) else None
    return None if pixels is None else BlinnPhong(texture=pixels, specular="black")


def _with_corner_uvs(
    polygons: Polygons, items: np.ndarray, sizes: np.ndarray, settings: dict[str, Any]
) -> tuple[Polygons, dict[str, Any]]:
    """Vertices split by the UVs that faces give their corners. A face may give none."""
    from facette.geometry.welding import distinct_rows

    mapped = sizes == 2 * polygons.sizes
    uvs = np.zeros((len(polygons.indices), 2), np.float32)
    given = items.reshape(-1)[np.repeat(mapped, sizes)].reshape(-1, 2)
    uvs[np.repeat(mapped, polygons.sizes)] = flipped_uvs(given)
    firsts, ids = distinct_rows(np.column_stack([polygons.indices, uvs.view(np.int32)]))
    sources = polygons.indices[firsts]
    split = {
        name: frozen(value[sources]) if isinstance(value, np.ndarray) else value
        for name, value in settings.items()
    }
    return Polygons(frozen(ids), polygons.sizes), split | {"uvs": frozen(uvs[firsts])}


def _strips(source: Source, table: Table, vertex_count: int) -> Polygons:
    """The triangles of strips, which restart at each -1 and at each row."""
    items, sizes = _indices(source, table)
    run = np.insert(items.reshape(-1).astype(np.float64), np.cumsum(sizes) - sizes, -1)
    at = np.arange(len(run))
    since_restart = at - np.maximum.accumulate(np.where(run == -1, at, 0))
    last = np.flatnonzero(since_restart >= 3)
    odd = since_restart[last] % 2 == 0
    a, b, c = run[last - 2 + odd], run[last - 1 - odd], run[last]
    triangles = np.stack([a, b, c], axis=1)[(a != b) & (b != c) & (c != a)]
    sizes = np.full(len(triangles), 3)
    return checked_polygons(triangles, sizes, vertex_count, lambda _, cause: source.error(cause))

"""PLY: text or binary of either byte order; polygons, strips, edges or a point cloud."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facette.formats.meshes import (
    alike,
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
        if spelling in table.together:
            return frozen(table.together[spelling])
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
    items, sizes = _indices(source, table)
    polygons = checked_polygons(items, sizes, len(settings["vertices"]), table.error)
    settings = settings | _color_settings(settings["vertex_colors"], _colors(table))
    uvs = _corner_uvs(polygons, *table.lists["texcoord"]) if "texcoord" in table.lists else None

    for number, chosen in _by_texture(source, table, polygons, len(textures)):
        own, faces, own_uvs = dict(settings), polygons, uvs
        if chosen is not None:
            faces = select(polygons, chosen)
            own_uvs = None if uvs is None else uvs[polygons.corners(chosen)]
            if "face_colors" in own:
                own["face_colors"] = own["face_colors"][chosen]
        if chosen is not None or uvs is not None:
            faces, own = _with_own_vertices(faces, own_uvs, own)
        if own["uvs"] is not None and (material := _material(source, textures, number)):
            # Colours beside a texture are a stand-in for it.
            own |= {"material": material, "vertex_colors": None, "face_colors": None}
        # Where the file's lists are all as long, Mesh need not add up their sizes.
        is_even = chosen is None and items.ndim == 2
        yield Mesh(faces=faces.indices.reshape(items.shape) if is_even else faces, **own)


def _by_texture(
    source: Source, table: Table, polygons: Polygons, texture_count: int
) -> list[tuple[int, np.ndarray | None]]:
    """Each texture's number, or -1, and the faces that show it; None stands for all faces."""
    whole = None
    if polygons.sizes.min() < 3:
        source.warn("faces with fewer than 3 corners are left out")
        whole = np.flatnonzero(polygons.sizes >= 3)
        if not whole.size:
            return []
    if texture_count < 2 or "texnumber" not in table.scalars:
        return [(0, whole)]
    numbers = table.scalars["texnumber"]
    numbers = np.where((numbers >= 0) & (numbers < texture_count), numbers, np.int64(-1))
    whole = np.arange(len(polygons)) if whole is None else whole
    return [(int(numbers[whole[same[0]]]), whole[same]) for same in alike(numbers[whole])]


def _material(source: Source, textures: list[str], number: int) -> Material | None:
    pixels = source.image(textures[number]) if 0 <= number < len(textures) else None
    return None if pixels is None else BlinnPhong(texture=pixels, specular="black")


def _corner_uvs(polygons: Polygons, items: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The UV at each corner, from a list for each face. A face may give none."""
    mapped = sizes == 2 * polygons.sizes
    uvs = np.zeros((len(polygons.indices), 2), np.float32)
    given = items.reshape(-1)[np.repeat(mapped, sizes)].reshape(-1, 2)
    uvs[np.repeat(mapped, polygons.sizes)] = flipped_uvs(given)
    return uvs


def _with_own_vertices(
    polygons: Polygons, corner_uvs: np.ndarray | None, settings: dict[str, Any]
) -> tuple[Polygons, dict[str, Any]]:
    """Only the vertices that the polygons use, split where their corners differ in UV."""
    from facette.geometry.welding import distinct_rows

    keys = [polygons.indices] + ([] if corner_uvs is None else [corner_uvs.view(np.int32)])
    firsts, ids = distinct_rows(np.column_stack(keys))
    own = {
        name: frozen(settings[name][polygons.indices[firsts]])
        for name in ("vertices", "normals", "uvs", "vertex_colors")
        if settings[name] is not None
    }
    if corner_uvs is not None:
        own["uvs"] = frozen(corner_uvs[firsts])
    return Polygons(frozen(ids), polygons.sizes), settings | own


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

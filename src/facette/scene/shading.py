"""Completing a mesh's normals and tangents, for `Mesh.surface`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from facette.errors import Error
from facette.geometry import surface as surfaces
from facette.geometry.polygons import Polygons, triangulate
from facette.geometry.surface import Surface
from facette.scene.checks import frozen
from facette.scene.mesh import SHAPE, Mesh

_WINDING_SAMPLES = 64
_SMALL, _AT_ONCE = 512, 256  # triangles, and meshes


def with_normals(mesh: Mesh) -> Surface:
    given, triangles = mesh.normals, mesh.triangles
    if given is not None:
        with np.errstate(all="ignore"):
            squares = np.einsum("ni,ni->n", given, given)
        usable = (squares > 0) & (squares < np.inf)
        if usable.all() or usable[triangles].all():
            return Surface(triangles, given)

    from facette.geometry.normals import crease_surface

    faces, groups = mesh.triangle_faces, mesh.smoothing_groups
    if faces is not None and groups is not None:
        groups = groups[faces]
    bare_soup = mesh.faces is None and not any(mesh.vertex_arrays())
    surface = crease_surface(mesh.vertices, triangles, mesh.crease_angle, faces, groups, bare_soup)
    if given is not None:
        np.copyto(surface.normals, surface.take(given), where=surface.take(usable)[:, None])
    return _frozen(surface)


def shade_together(meshes: Sequence[Mesh]) -> None:
    """Make the missing normals of small meshes in bulk, as each alone is mostly overhead."""
    crowds: dict[tuple[float, np.dtype[Any]], list[Mesh]] = {}
    for mesh in meshes:
        if (
            not mesh.has_cached("surface")
            and mesh.normals is None
            and mesh.smoothing_groups is None
            and mesh.faces is not None
            and 0 < mesh.triangle_count <= _SMALL
            and len(mesh.vertices) <= 3 * _SMALL
            and np.isfinite(mesh.vertices).all()
        ):
            crowds.setdefault((mesh.crease_angle, mesh.vertices.dtype), []).append(mesh)
    for (angle, _), crowd in crowds.items():
        from facette.geometry.normals import crease_surfaces

        for start in range(0, len(crowd), _AT_ONCE):
            some = crowd[start : start + _AT_ONCE]
            _triangulate_together([mesh for mesh in some if mesh.triangle_count > mesh.face_count])
            arrays = [(mesh.vertices, mesh.triangles, _faces_of(mesh)) for mesh in some]
            for mesh, surface in zip(some, crease_surfaces(arrays, angle), strict=True):
                mesh.cached("surface", partial(_frozen, surface))


def _triangulate_together(meshes: Sequence[Mesh]) -> None:
    if not (meshes := [mesh for mesh in meshes if not mesh.has_cached("primitives")]):
        return
    polygons = [mesh.polygons for mesh in meshes]
    firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]], dtype=np.int32)
    indices = [each.indices + first for each, first in zip(polygons, firsts, strict=True)]
    joined = Polygons(np.concatenate(indices), np.concatenate([each.sizes for each in polygons]))
    triangles = triangulate(np.concatenate([mesh.vertices for mesh in meshes]), joined)
    counts = [mesh.triangle_count for mesh in meshes]
    triangles -= firsts.repeat(counts)[:, None]
    for mesh, own in zip(meshes, np.split(triangles, np.cumsum(counts)[:-1]), strict=True):
        mesh.cached("primitives", partial(frozen, own), SHAPE)


def _faces_of(mesh: Mesh) -> np.ndarray:
    faces = mesh.triangle_faces
    return np.arange(mesh.face_count) if faces is None else faces


def with_tangents(mesh: Mesh, uv_set: int) -> Surface:
    surface = mesh.surface()
    # Given tangents go with given normals, as glTF has it.
    if mesh.tangents is not None and mesh.normals is not None:
        return _frozen(surface._replace(tangents=surface.take(mesh.tangents)))
    if not 0 <= uv_set < len(mesh.uvs):
        raise Error(f"a normal map needs UV set {uv_set}, but {mesh!r} has {len(mesh.uvs)}")
    return _frozen(surfaces.with_tangents(surface, mesh.vertices, mesh.uvs[uv_set]))


def normals_oppose_winding(mesh: Mesh) -> bool:
    """Whether given normals are mostly on the clockwise side, which would be lit from behind."""
    if (normals := mesh.normals) is None:
        return False
    triangles = mesh.triangles[:: mesh.triangle_count // _WINDING_SAMPLES + 1]
    corners = mesh.vertices.take(triangles, axis=0)
    with np.errstate(all="ignore"):
        corners[:, 1:] -= corners[:, :1]
        corners[:, 0] = normals.take(triangles, axis=0).sum(axis=1)
        volumes = np.linalg.det(corners)
        return bool(np.count_nonzero(volumes < 0) > np.count_nonzero(volumes > 0))


def _frozen(surface: Surface) -> Surface:
    for array in surface:
        if array is not None:
            frozen(array)
    return surface

"""Completing a mesh's normals and tangents, for `Mesh.surface`."""

import numpy as np

from facette.errors import Error
from facette.geometry import surface as surfaces
from facette.geometry.surface import Surface
from facette.scene.checks import frozen
from facette.scene.mesh import Mesh

_WINDING_SAMPLES = 64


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
        return np.count_nonzero(volumes < 0) > np.count_nonzero(volumes > 0)


def _frozen(surface: Surface) -> Surface:
    for array in surface:
        if array is not None:
            frozen(array)
    return surface

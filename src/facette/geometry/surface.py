"""Triangles made ready for shading: each vertex has one normal and, if wanted, one tangent."""

from typing import NamedTuple

import numpy as np

from facette.geometry.transforms import normalized


class Surface(NamedTuple):
    """A mesh's triangles, in their order, over vertices that are split or merged as needed."""

    triangles: np.ndarray
    normals: np.ndarray
    sources: np.ndarray | None = None
    """The mesh's vertex behind each vertex here, or None if they are the same."""
    tangents: np.ndarray | None = None

    def take(self, per_vertex: np.ndarray) -> np.ndarray:
        """An array with a row for each vertex of the mesh, as one for each vertex here."""
        return per_vertex if self.sources is None else per_vertex.take(self.sources, axis=0)


def split_vertices(
    triangles: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A vertex for each distinct pair of a vertex and the label of a corner that uses it.

    Returns the new triangles, and each new vertex's old vertex and label.
    """
    from facette.geometry.welding import distinct_rows

    pairs = np.stack([triangles.reshape(-1), labels.reshape(-1)], axis=1, dtype=np.int32)
    firsts, ids = distinct_rows(pairs)
    return ids.reshape(-1, 3), pairs[firsts, 0], pairs[firsts, 1]


def with_tangents(surface: Surface, vertices: np.ndarray, uvs: np.ndarray) -> Surface:
    """The surface with glTF's tangents: xyz along +u, and `cross(normal, xyz) * w` along -v.

    As in MikkTSpace, each triangle's direction counts by its angle at the vertex, and a vertex
    is split where the texture is mirrored.
    """
    with np.errstate(all="ignore"):
        corners = surface.take(vertices).take(surface.triangles, axis=0)
        edges = (np.roll(corners, -1, axis=1) - corners).astype(np.float32)
        u, v = surface.take(uvs).T[:, surface.triangles]
        du, dv = u[:, 1:] - u[:, :-1], v[:, 1:] - v[:, :-1]

        # With v running down the picture, an unmirrored triangle has a negative area in UV.
        uv_area = np.nan_to_num(du[:, 0] * dv[:, 1] - du[:, 1] * dv[:, 0])
        along_u = normalized(edges[:, 0] * dv[:, 1:] - edges[:, 1] * dv[:, :1])
        along_u *= np.sign(uv_area)[:, None]
        edges = normalized(edges)
        cosines = -np.einsum("nci,nci->nc", edges, np.roll(edges, 1, axis=1))
        angles = np.arccos(np.clip(cosines, -1, 1))

    triangles, kept, mirrored = split_vertices(surface.triangles, np.repeat(uv_area > 0, 3))
    sums = [
        np.bincount(triangles.reshape(-1), (angles * component[:, None]).reshape(-1), len(kept))
        for component in along_u.T
    ]
    normals = surface.normals.take(kept, axis=0)
    tangents = np.empty((len(kept), 4), np.float32)
    tangents[:, :3] = _across(normalized(normals), np.stack(sums, axis=1))
    tangents[:, 3] = 1 - 2 * mirrored
    sources = kept if surface.sources is None else surface.sources[kept]
    return Surface(triangles, normals, sources, tangents)


def _across(normals: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Unit vectors at right angles to the normals, as near to the directions as can be."""
    across = normalized(np.cross(np.cross(normals, directions), normals))
    lost = np.flatnonzero(~across.any(axis=1))
    least_like = np.eye(3)[np.abs(normals[lost]).argmin(axis=1)]
    across[lost] = normalized(np.cross(normals[lost], least_like))
    return across

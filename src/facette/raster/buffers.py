"""A mesh's arrays in the form that the vertex shader reads. They are kept with the mesh."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from facette import gl
from facette.materials.precision import round_centre
from facette.raster.deformation import joint_attributes, morph_table
from facette.raster.tables import table
from facette.scene.color import to_linear
from facette.scene.mesh import Mesh
from facette.scene.shading import normals_oppose_winding

T = TypeVar("T")


class Buffers:
    """The vertices of a mesh: its own, or with `shaded` those that are split to hold normals.

    Args:
        tangent_uv_set: the UV set that tangents follow, or None for no tangents.
    """

    def __init__(self, mesh: Mesh, shaded: bool, tangent_uv_set: int | None) -> None:
        self._mesh, self._shaded, self._tangent_uv_set = mesh, shaded, tangent_uv_set
        self._surface = (
            mesh.surface(tangent_uv_set) if shaded and mesh.kind == "triangles" else None
        )

    def indices(self) -> gl.Buffer | None:
        if self._surface is None and self._mesh.faces is None:
            return None
        primitives = self._mesh.primitives if self._surface is None else self._surface.triangles
        return self._cached("indices", lambda: gl.Buffer(primitives.reshape(-1)))

    def attributes(self, uv_sets: list[int], skinned: bool) -> dict[str, gl.Buffer]:
        mesh = self._mesh
        attributes = dict(self._cached("shape", self._shape))
        for number, uv_set in enumerate(uv_sets):
            attributes[f"uv{number}"] = self._uvs(uv_set)
        if (colors := mesh.vertex_colors) is not None:
            attributes["color"] = self._cached(
                "color", lambda: gl.Buffer(to_linear(self._take(colors)))
            )
        if skinned:
            attributes |= self._cached("skin", self._skin)
        return attributes

    def tables(self, face_ids: bool) -> dict[str, Any]:
        """Uniforms for what is given per face or per morph target."""
        mesh = self._mesh
        uniforms: dict[str, Any] = {}
        if face_ids and (faces := mesh.triangle_faces) is not None:
            uniforms["has_polygons"] = True
            uniforms["triangle_faces"] = mesh.cached("face table", lambda: table(faces[:, None]))
        if (colors := mesh.face_colors) is not None:
            uniforms["face_colors"] = mesh.cached("color table", lambda: self._per_triangle(colors))
        if mesh.morph_targets:
            count = len(mesh.vertices if self._surface is None else self._surface.normals)
            uniforms["vertex_count"] = count
            uniforms["morph_deltas"] = self._cached(
                "morphs", lambda: morph_table(mesh.morph_targets, self._take, count)
            )
        return uniforms

    def _shape(self) -> dict[str, gl.Buffer]:
        mesh, surface, origin = self._mesh, self._surface, centre(self._mesh)
        with np.errstate(over="ignore"):
            vertices = mesh.vertices - origin if origin.any() else mesh.vertices
            arrays = {"position": self._take(vertices.astype(np.float32, copy=False))}
        if surface is not None:
            turned = normals_oppose_winding(mesh)
            arrays["normal"] = -surface.normals if turned else surface.normals
            if surface.tangents is not None:
                arrays["tangent"] = surface.tangents * (1, 1, 1, -1) if turned else surface.tangents
        elif mesh.normals is not None and self._shaded:
            arrays["normal"] = mesh.normals
        return {name: gl.Buffer(array) for name, array in arrays.items()}

    def _uvs(self, uv_set: int) -> gl.Buffer:
        return self._cached(("uv", uv_set), lambda: gl.Buffer(self._take(self._mesh.uvs[uv_set])))

    def _skin(self) -> dict[str, gl.Buffer]:
        joints, weights = self._mesh.joints, self._mesh.joint_weights
        assert joints is not None and weights is not None
        arrays = joint_attributes(self._take(joints), self._take(weights))
        return {name: gl.Buffer(array) for name, array in arrays.items()}

    def _per_triangle(self, face_colors: np.ndarray) -> gl.Texture:
        faces = self._mesh.triangle_faces
        return table(to_linear(face_colors if faces is None else face_colors[faces]))

    def _take(self, per_vertex: np.ndarray) -> np.ndarray:
        return per_vertex if self._surface is None else self._surface.take(per_vertex)

    def _cached(self, name: Any, build: Callable[[], T]) -> T:
        return self._mesh.cached(("buffer", name, self._shaded, self._tangent_uv_set), build)


def centre(mesh: Mesh) -> np.ndarray:
    """What is taken off the vertices so that float32 holds them well."""

    def build() -> np.ndarray:
        bounds = None if mesh.vertices.dtype == np.float32 else mesh.bounds
        if bounds is None or np.abs(bounds).max() > 1e300:
            return np.zeros(3)
        return round_centre(*bounds)

    return mesh.cached("centre", build)

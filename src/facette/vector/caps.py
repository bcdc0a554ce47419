"""The faces that close a solid where a plane cuts it."""

from collections.abc import Iterator

import numpy as np

from facette.geometry.sections import cap, section
from facette.materials.appearance import material_of
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene
from facette.vector.projection import Lens


class Capper:
    def __init__(self, scene: Scene, lens: Lens) -> None:
        self._scene, self._lens = scene, lens

    def caps(self, id: int, positions: np.ndarray, triangles: np.ndarray) -> Iterator[Mesh]:
        """For an object whose vertices are given relative to the eye, as those of the caps are."""
        objects = self._scene.objects
        mesh, planes = objects.meshes[id], [plane for plane in objects.planes(id) if plane.cap]
        for plane, equation in zip(planes, self._lens.from_eye(planes), strict=True):
            corners = cap(section(positions, triangles, equation), equation)
            if len(corners):
                material = plane.cap if isinstance(plane.cap, Material) else material_of(mesh)
                yield Mesh(
                    corners.reshape(-1, 3), material=material, color=mesh.color, crease_angle=0
                )

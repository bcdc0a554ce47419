"""The planes in which a scene's mirrors and water lie. Each gets a pass that looks into it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facette import gl
from facette.errors import Error
from facette.geometry.transforms import normalized, transform_points
from facette.materials.precision import split
from facette.raster.batches import Batch
from facette.raster.passes import Draw, Pass, Rendered, Target
from facette.scene.objects import Objects

MAX_MIRROR_PLANES = 16

# Of a mirror's size: how far it may be from flat, or from another with which it shares a pass.
_FLATNESS = 1e-3
_TARGETS = {"color": Target(gl.Output("rgba8"), None)}
_BACKDROP = Pass("backdrop", _TARGETS, [], size=(1, 1))


class Sheet(NamedTuple):
    """Where a flat object lies in the world."""

    point: np.ndarray
    axes: np.ndarray
    """Two rows along it, and then its normal."""
    size: float

    def uniforms(self) -> gl.UniformBlock:
        coarse, fine = split(self.point)
        place = {"point_coarse": coarse, "point_fine": fine, "size": self.size}
        return gl.UniformBlock(place | {"axes": self.axes[:2], "normal": self.axes[2]})

    def heights(self, points: np.ndarray) -> np.ndarray:
        return (points - self.point) @ self.axes[2]

    def holds(self, points: np.ndarray, size: float) -> bool:
        return bool((np.abs(self.heights(points)) <= _FLATNESS * size).all())


class MirrorPlane:
    """The mirrors that share a plane, and so one pass.

    Attributes:
        ids: of those objects, which that pass leaves out.
        uniforms: for every draw that is seen in this plane.
    """

    targets = _TARGETS

    def __init__(self, name: str, sheet: Sheet) -> None:
        self.name, self.sheet, self.ids = name, sheet, set[int]()
        self.uniforms = {"mirror": sheet.uniforms()}

    def image_of(self, points: np.ndarray) -> np.ndarray:
        return points - 2 * np.outer(self.sheet.heights(points), self.sheet.axes[2])


class Mirrors:
    """The mirrors among some batches.

    Attributes:
        first_passes: to come before those of the planes.
    """

    def __init__(self, batches: Sequence[Batch], objects: Objects) -> None:
        self.planes: list[MirrorPlane] = []
        self._by_object: dict[int, tuple[MirrorPlane, gl.UniformBlock]] = {}
        shapes = objects.shapes()
        for index in [batch.ids[0] for batch in batches if batch.mesh.reflects]:
            points = transform_points(objects.world_from_model[index], shapes[index].points)
            points = points[np.isfinite(points).all(axis=1)]
            sheet = _sheet_of(points)
            if shapes[index].kind != "triangles" or not sheet.holds(points, sheet.size):
                raise Error(
                    f"{objects.meshes[index]!r} is not a flat surface, as a Mirror or Water must "
                    "be; for curved metal, use PBR(metallic=1) and an environment"
                )
            plane = self._plane_for(sheet, points)
            plane.ids.add(index)
            self._by_object[index] = plane, sheet.uniforms()
        self.first_passes = [_BACKDROP] if len(self.planes) > 1 else []

    def _plane_for(self, sheet: Sheet, points: np.ndarray) -> MirrorPlane:
        for plane in self.planes:
            if plane.sheet.holds(points, sheet.size):
                return plane
        if len(self.planes) == MAX_MIRROR_PLANES:
            raise Error(f"mirrors and water may lie in at most {MAX_MIRROR_PLANES} planes")
        self.planes.append(MirrorPlane(f"mirror {len(self.planes)}", sheet))
        return self.planes[-1]

    def includes(self, batch: Batch) -> bool:
        return batch.ids[0] in self._by_object

    def reflecting(self, draw: Draw, batch: Batch, reflected: bool) -> Draw:
        """A mirror's draw. Seen in another mirror it shows the background, so the regress ends."""
        plane, sheet = self._by_object[batch.ids[0]]
        reflection = Rendered(_BACKDROP.name if reflected else plane.name, "color", "linear")
        return draw._replace(uniforms={**draw.uniforms, "sheet": sheet, "reflection": reflection})


def _sheet_of(points: np.ndarray) -> Sheet:
    if not len(points):
        return Sheet(np.zeros(3), np.eye(3), 1.0)
    middle = points.mean(axis=0)
    normal = np.linalg.eigh((points - middle).T @ (points - middle))[1][:, 0]
    # The sign and the other eigenvectors are arbitrary, and the ripples must not be.
    normal *= np.sign(normal[np.abs(normal).round(6).argmax()])
    along = normalized(np.cross(normal, np.eye(3)[np.abs(normal).round(6).argmin()]))
    axes = np.array([along, np.cross(normal, along), normal])
    return Sheet(middle, axes, float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0)

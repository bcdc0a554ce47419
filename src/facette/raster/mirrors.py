"""The planes in which a scene's mirrors and water lie. Each gets a pass that looks into it."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from facette import gl
from facette.errors import Error
from facette.geometry.transforms import normalized, transform_points
from facette.materials.precision import split
from facette.raster.batches import Batch
from facette.raster.passes import Rendered, Target
from facette.scene.layout import Objects

MAX_MIRROR_PLANES = 16
REFLECTION_TARGETS = {"color": Target(gl.Output("rgba8"), None)}

# Of a mirror's size: how far it may be from flat, or from another with which it shares a pass.
_FLATNESS = 1e-3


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

    def holds(self, points: np.ndarray, size: float) -> bool:
        return bool(np.abs((points - self.point) @ self.axes[2]).max() <= _FLATNESS * size)


class Mirrors:
    """The mirrors among some batches.

    Attributes:
        planes: one for each set of mirrors that share a plane.
    """

    def __init__(self, batches: Sequence[Batch], objects: Objects) -> None:
        self.planes: list[Sheet] = []
        self._by_object: dict[int, tuple[int, gl.UniformBlock]] = {}
        ids = [batch.ids[0] for batch in batches if batch.mesh.reflects]
        shapes = objects.shapes() if ids else []
        for index in ids:
            points = transform_points(objects.world_from_model[index], shapes[index].points)
            sheet = _sheet_of(points)
            if shapes[index].kind != "triangles" or (
                len(points) and not sheet.holds(points, sheet.size)
            ):
                raise Error(
                    f"{objects.meshes[index]!r} is not a flat surface, as a Mirror or Water must "
                    "be; for curved metal, use PBR(metallic=1) and an environment"
                )
            self._by_object[index] = self._plane_number(sheet, points), sheet.uniforms()

    def _plane_number(self, sheet: Sheet, points: np.ndarray) -> int:
        for number, plane in enumerate(self.planes):
            if not len(points) or plane.holds(points, sheet.size):
                return number
        if len(self.planes) == MAX_MIRROR_PLANES:
            raise Error(f"mirrors and water may lie in at most {MAX_MIRROR_PLANES} planes")
        self.planes.append(sheet)
        return len(self.planes) - 1

    def plane_of(self, batch: Batch) -> int | None:
        return self._by_object.get(batch.ids[0], (None,))[0]

    def uniforms(self, batch: Batch, reflected: bool) -> dict[str, Any]:
        """For a mirror's draw. Seen in another mirror it reflects no objects, so the regress ends."""
        number, sheet = self._by_object[batch.ids[0]]
        reflection = _nothing() if reflected else Rendered(pass_name(number), "color", "linear")
        return {"sheet": sheet, "reflection": reflection}


def pass_name(plane: int) -> str:
    return f"mirror {plane}"


def _sheet_of(points: np.ndarray) -> Sheet:
    if not len(points) or not np.isfinite(points).all():
        return Sheet(np.zeros(3), np.eye(3), 1.0)
    middle = points.mean(axis=0)
    normal = np.linalg.eigh((points - middle).T @ (points - middle))[1][:, 0]
    # The sign and the other eigenvectors are arbitrary, and the ripples must not be.
    normal *= np.sign(normal[np.abs(normal).round(6).argmax()])
    along = normalized(np.cross(normal, np.eye(3)[np.abs(normal).round(6).argmin()]))
    axes = np.array([along, np.cross(normal, along), normal])
    return Sheet(middle, axes, float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0)


@cache
def _nothing() -> gl.Texture:
    return gl.Texture(np.zeros((1, 1, 4), np.uint8), "linear", "clamp")

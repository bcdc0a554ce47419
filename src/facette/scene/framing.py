"""Cameras that are placed so that a subject just fills the picture."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.geometry.measures import bounding_box, used_points
from facette.geometry.transforms import transform_points
from facette.scene import checks
from facette.scene.camera import Camera, Size, field_of_view, orbit_axes, view_matrix
from facette.scene.floors import Floor
from facette.scene.node import Member
from facette.scene.scene import Scene, as_scene

Subject = Scene | Member | Iterable[Scene | Member]

DEFAULT_SIZE = (640, 480)

VIEWS = {
    "three-quarter": (35.0, 22.0),
    "front": (0.0, 0.0),
    "back": (180.0, 0.0),
    "left": (-90.0, 0.0),
    "right": (90.0, 0.0),
    "top": (0.0, 90.0),
    "bottom": (0.0, -90.0),
    "iso": (45.0, math.degrees(math.atan(math.sqrt(0.5)))),
}
"""The azimuth and elevation of each named view."""

# In a crowd each object is small in the picture, so its box is nearly as tight as its vertices.
_CROWD = 200


def fit(subject: Subject, size: Size | None = None, **options: object) -> Camera:
    """A camera that shows all of the subject, as large as the picture allows.

    Args:
        subject: a scene, or anything that a scene can hold. To hold the framing over an
            animation, pass the scene at several times.
        size: the picture's (width, height).
        view: a name from `VIEWS`.
        azimuth: degrees to the right of the front; overrides the view's.
        elevation: degrees above the horizon; overrides the view's.
        up: overrides the scene's.
        fov: the vertical field of view in degrees.
        orthographic: whether to leave out perspective.
        margin: the part of the picture left free on each side.
    """
    shot = _Shot.of(subject, size, **options)  # type: ignore[arg-type]
    axes = orbit_axes(shot.azimuth, shot.elevation, shot.up)
    directions = shot.sides() @ axes
    reach = shot.reach(lambda offsets: directions @ offsets)
    return shot.camera(axes, reach)


def turntable(subject: Subject, frames: int, size: Size | None, **options: object) -> list[Camera]:
    """Cameras evenly spaced around the subject, at one distance that suits every azimuth."""
    frames = checks.whole_number(1)(frames, "frames")
    shot = _Shot.of(subject, size, **options)  # type: ignore[arg-type]

    # Each point sweeps a circle, which reaches its radius along any horizontal direction.
    directions = shot.sides() @ orbit_axes(0, shot.elevation, np.array([0.0, 1, 0]))
    outward, upward = np.hypot(directions[:, :1], directions[:, 2:]), directions[:, 1:2]
    upright = orbit_axes(0, 0, shot.up)

    def swept(offsets: np.ndarray) -> np.ndarray:
        x, y, z = upright @ offsets
        return outward * np.sqrt(x * x + z * z) + upward * y

    reach = shot.reach(swept)
    azimuths = shot.azimuth - 360 * np.arange(frames) / frames
    return [shot.camera(orbit_axes(turn, shot.elevation, shot.up), reach) for turn in azimuths]


@dataclass
class _Shot:
    """A subject and a lens, with the camera's position still to be found."""

    scene: Scene
    size: Size
    azimuth: float
    elevation: float
    up: np.ndarray
    fov: float
    orthographic: bool
    margin: float

    @classmethod
    def of(
        cls,
        subject: Subject,
        size: Size | None,
        *,
        view: str | None = None,
        azimuth: float | None = None,
        elevation: float | None = None,
        up: ArrayLike | None = None,
        fov: float = 30.0,
        orthographic: bool = False,
        margin: float = 0.05,
    ) -> "_Shot":
        parts = list(subject) if isinstance(subject, Iterable) else [subject]
        scene = as_scene(parts[0] if len(parts) == 1 else parts)  # type: ignore[arg-type]
        if up is None:
            up = next((part.up for part in parts if isinstance(part, Scene)), scene.up)
        angles = VIEWS[checks.one_of(*VIEWS)(view or "three-quarter", "view")]
        return cls(
            scene,
            checks.image_size(DEFAULT_SIZE if size is None else size, "size"),
            angles[0] if azimuth is None else checks.real(azimuth, "azimuth"),
            angles[1] if elevation is None else elevation,
            checks.direction(up, "up"),
            field_of_view(fov, "fov"),
            orthographic,
            checks.number(0, 0.45)(margin, "margin"),
        )

    def __post_init__(self) -> None:
        corners = self.scene.objects.corners().reshape(-1, 3)
        box = bounding_box(used_points(corners, None))
        low, high = np.zeros((2, 3)) if box is None else box
        self.center = low / 2 + high / 2
        self.radius = math.dist(low, high) / 2
        if self.radius > 1e300:
            raise Error("the scene is too large to frame: its coordinates pass 1e300")
        # Half of the picture inside the margins, across and up, where the whole is 2 high.
        self.extent = (1 - 2 * self.margin) * np.array([self.size[0] / self.size[1], 1])
        self.slopes = self.extent * math.tan(math.radians(self.fov) / 2)

    def sides(self) -> np.ndarray:
        """Directions in view space: +Z, then the outward normals of the picture's four sides.

        Those are right, top, left and bottom, first of a box and then of the view's pyramid.
        """
        box = np.array([[1.0, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
        pyramid = np.column_stack([box[:, :2], np.tile(self.slopes, 2)])
        return np.vstack([(0, 0, 1), box, pyramid])

    def reach(self, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """How far the subject reaches along each of `sides`, given how far each point does."""
        if self.radius == 0:  # With nothing or one point to show, show a unit ball.
            return np.linalg.norm(self.sides(), axis=1)
        return np.max([measure(offsets).max(axis=1) for offsets in self._offsets()], axis=0)

    def _offsets(self) -> Iterator[np.ndarray]:
        objects = self.scene.objects
        floors = {n: mesh for n, mesh in enumerate(objects.meshes) if isinstance(mesh, Floor)}
        for points in objects.outline(np.full(len(objects), len(objects) > _CROWD), [*floors]):
            yield points - self.center[:, None]
        for index, floor in floors.items():
            focus = transform_points(objects.world_from_model[index], floor.focus[None])
            yield (focus - self.center).T

    def camera(self, axes: np.ndarray, reach: np.ndarray) -> Camera:
        """The camera whose four sides just clear the subject."""
        nearest, (ahead, behind) = reach[0], reach[1:].reshape(2, 2, 2).swapaxes(0, 1)
        (middle, apex), (half, spread) = (ahead - behind) / 2, (ahead + behind) / 2
        radius, height = self.radius or 1.0, None
        if self.orthographic:
            height = 2 * max((half / self.extent).max(), 1e-3 * radius)
            distance = nearest + 2 * radius
        else:
            # Opposite sides meet in a line; the eye goes back to the farther of the two lines.
            distance = max((spread / self.slopes).max(), nearest + 0.05 * radius)
            # The other way there is room to spare. To centre the subject, narrow the pyramid
            # towards the box until it is tight from this distance too.
            slack = np.maximum(distance * self.slopes - spread, 0)
            middle = apex + (middle - apex) * (slack / np.maximum(half + slack, 1e-300))
        eye = self.center + np.append(middle, distance) @ axes
        return Camera(view_matrix(axes, eye), fov=self.fov, height=height, size=self.size)

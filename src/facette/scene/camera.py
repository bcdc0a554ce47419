"""Cameras: a pose and a lens.

View space is OpenGL's: X right, Y up, looking down -Z. Pixel coordinates are OpenCV's for every
camera: u right, v down, integers at pixel centres. Depth is the distance along the view axis.
"""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.geometry.distortion import COEFFICIENT_COUNTS, distort, undistort
from facette.geometry.transforms import normalized, transform_points
from facette.scene import checks
from facette.scene.checks import Editable, Field, frozen, optional

if TYPE_CHECKING:
    from facette.scene.framing import Subject

Size = tuple[int, int]

# Turns view space into OpenCV's camera space, and back.
_FLIP_Y_AND_Z = np.diag([1.0, -1.0, -1.0, 1.0])

field_of_view = checks.number(0, 180, strict=True)


def _pose(value: Any, name: str) -> np.ndarray:
    matrix = checks.finite(value, name, (4, 4), (3, 4))
    matrix = checks.affine(matrix if len(matrix) == 4 else np.vstack([matrix, (0, 0, 0, 1)]), name)
    if np.linalg.det(matrix[:3, :3]) == 0:
        raise Error(f"{name} cannot be inverted")
    return matrix


def _intrinsics(value: Any, name: str) -> np.ndarray:
    K = checks.finite(value, name, (3, 3))
    if K[1, 0] != 0 or (K[2] != (0, 0, 1)).any() or K[0, 0] <= 0 or K[1, 1] <= 0:
        raise Error(f"{name} must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]] with fx, fy above 0")
    return K


def _distortion(value: Any, name: str) -> np.ndarray | None:
    """In any of the shapes that OpenCV gives. All zeros are no distortion."""
    coefficients = checks.finite(value, name).reshape(-1)
    if len(coefficients) not in COEFFICIENT_COUNTS:
        raise Error(f"{name} must hold 4, 5, 8, 12 or 14 coefficients, not {len(coefficients)}")
    return coefficients if coefficients.any() else None


@dataclass(eq=False)
class Camera(Editable):
    """A viewpoint. Make one with `look_at`, `orbit`, `fit`, `from_opencv` or `from_pose`.

    Args:
        view_from_world: the 4x4 view matrix.
        fov: the vertical field of view in degrees, unless `height` or `K` is given.
        height: how much of the world an orthographic camera sees, from bottom to top.
        K: OpenCV's camera matrix, for a picture of `size`. It is scaled to fit other sizes.
        distortion: OpenCV's coefficients k1, k2, p1, p2 and so on.
        size: the (width, height) that is used where a call gives none.
        near: what is nearer than this is cut away. None keeps all that is in front of the camera.
        far: what is farther than this is cut away.
    """

    view_from_world: Field[np.ndarray] = Field(_pose, tuple(map(tuple, np.eye(4))))
    _: KW_ONLY
    fov: Field[float] = Field(field_of_view, 45.0)
    height: Field[float | None] = Field(optional(checks.positive), None)
    K: Field[np.ndarray | None] = Field(optional(_intrinsics), None)
    distortion: Field[np.ndarray | None] = Field(optional(_distortion), None)
    size: Field[Size | None] = Field(optional(checks.image_size), None)
    near: Field[float | None] = Field(optional(checks.real), None)
    far: Field[float | None] = Field(optional(checks.real), None)
    name: Field[str] = Field(checks.instance_of(str), "")

    def __post_init__(self) -> None:
        if self.K is not None and (self.size is None or self.orthographic):
            raise Error("a camera with K needs the size that K is for, and takes no height")
        if self.distortion is not None and self.orthographic:
            raise Error("an orthographic camera takes no distortion")
        if self.near is not None and self.near <= 0 and not self.orthographic:
            raise Error(f"near must be above 0 for a perspective camera, not {self.near:g}")
        if self.far is not None and self.far <= (self.near or 0):
            raise Error(f"far ({self.far:g}) must be beyond near ({self.near or 0:g})")

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike = (0, 0, 0),
        up: ArrayLike = (0, 1, 0),
        fov: float = 45.0,
        *,
        orthographic: bool = False,
        **lens: Any,
    ) -> "Camera":
        """A camera at `eye` with `target` in the middle. `lens` takes the other settings.

        An orthographic one with no `height` shows the target as large as `fov` would.
        """
        eye, target = checks.point(eye, "eye"), checks.point(target, "target")
        if (eye == target).all():
            raise Error("eye and target are the same point")
        back, upward = checks.direction(eye - target, "eye - target"), checks.direction(up, "up")
        right = np.cross(upward, back)
        if np.linalg.norm(right) < 1e-9:  # Straight down or up: as from the front, tipped over.
            right = upright_axes(upward)[0]
        right = normalized(right)
        if orthographic and lens.get("height") is None:
            half_angle = math.radians(field_of_view(fov, "fov")) / 2
            lens["height"] = 2 * math.dist(eye, target) * math.tan(half_angle)
        return cls(
            view_matrix(np.stack([right, np.cross(back, right), back]), eye), fov=fov, **lens
        )

    @classmethod
    def orbit(
        cls,
        target: ArrayLike = (0, 0, 0),
        distance: float = 3.0,
        azimuth: float = 0.0,
        elevation: float = 0.0,
        up: ArrayLike = (0, 1, 0),
        **lens: Any,
    ) -> "Camera":
        """`look_at` from `azimuth` degrees right of the front and `elevation` degrees above it."""
        _, upward, back = orbit_axes(azimuth, elevation, checks.direction(up, "up"))
        eye = checks.point(target, "target") + checks.positive(distance, "distance") * back
        return cls.look_at(eye, target, upward, **lens)

    @classmethod
    def from_opencv(
        cls, K: ArrayLike, world_to_camera: ArrayLike | None = None, size: Any = None, **lens: Any
    ) -> "Camera":
        """From OpenCV's 3x3 camera matrix and its 4x4 or 3x4 [R | t]."""
        pose = np.eye(4) if world_to_camera is None else _pose(world_to_camera, "world_to_camera")
        return cls(_FLIP_Y_AND_Z @ pose, K=K, size=size, **lens)

    @classmethod
    def from_pose(cls, world_from_view: ArrayLike, **lens: Any) -> "Camera":
        """From the camera's own 4x4 transform, as glTF, Blender and pyrender give it."""
        return cls(**lens).transformed(_pose(world_from_view, "world_from_view"))

    @classmethod
    def fit(cls, subject: "Subject", size: Size | None = None, **options: Any) -> "Camera":
        """A camera whose picture the subject just fills. See `framing.fit` for the options."""
        from facette.scene.framing import fit

        return fit(subject, size, **options)

    @classmethod
    def turntable(
        cls, subject: "Subject", frames: int = 36, size: Size | None = None, **options: Any
    ) -> list["Camera"]:
        """Cameras around the subject, which stays inside every picture. Options as for `fit`."""
        from facette.scene.framing import turntable

        return turntable(subject, frames, size, **options)

    @property
    def orthographic(self) -> bool:
        return self.height is not None

    @property
    def world_from_view(self) -> np.ndarray:
        return np.linalg.inv(self.view_from_world)

    @property
    def world_to_camera(self) -> np.ndarray:
        """The 4x4 pose with OpenCV's axes."""
        return _FLIP_Y_AND_Z @ self.view_from_world

    @property
    def eye(self) -> np.ndarray:
        return self.world_from_view[:3, 3]

    def transformed(self, world_from_node: np.ndarray) -> "Camera":
        """This camera carried by a node, whose scale is ignored so that depth keeps its unit."""
        pose = world_from_node @ self.world_from_view
        back = normalized(pose[:3, 2])
        right = normalized(np.cross(pose[:3, 1], back))
        axes = np.stack([right, np.cross(back, right), back]) if right.any() else np.eye(3)
        return replace(self, view_from_world=view_matrix(axes, pose[:3, 3]))

    def at_each(self, view_from_world: ArrayLike) -> list["Camera"]:
        """Cameras with this lens, one for each of (n, 4, 4) view matrices."""
        matrices = checks.affine(view_from_world, "view_from_world", (None, 4, 4))
        if not np.linalg.det(matrices[:, :3, :3]).all():
            raise Error("view_from_world cannot be inverted")
        # Checking the matrices together is thirty times as fast as making each camera anew.
        cameras = [object.__new__(type(self)) for _ in range(len(matrices))]
        for camera, matrix in zip(cameras, matrices, strict=True):
            vars(camera).update(vars(self), view_from_world=matrix)
        return cameras

    def resized(self, size: Size) -> "Camera":
        """This camera with another size as its own."""
        if self.size == size:
            return self
        return replace(self, size=size, K=None if self.K is None else self.intrinsics(size))

    def intrinsics(self, size: Size | None = None) -> np.ndarray:
        """OpenCV's camera matrix. If orthographic, it takes (x, y, 1) and not (x/z, y/z, 1)."""
        width, height = self._size(size)
        if self.K is not None and self.size is not None:
            # The edges of the picture, at -0.5 and size - 0.5, stay where they are.
            x, y = width / self.size[0], height / self.size[1]
            return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ self.K
        focal = height / (self.height or 2 * math.tan(math.radians(self.fov) / 2))
        return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])

    def clip_from_view(
        self, size: Size | None = None, near: float | None = None, far: float | None = None
    ) -> np.ndarray:
        """OpenGL's projection matrix. `near` and `far` stand in where the camera has none.

        A perspective camera can do without `far`. Only row 2 depends on the two.
        """
        self.__post_init__()
        width, height = self._size(size)
        near = near if self.near is None else self.near
        far = far if self.far is None else self.far
        if near is None or (far is None and self.orthographic):
            raise Error("a projection matrix needs near, and for an orthographic camera far too")
        ndc_from_pixel = np.array([[2, 0, 1 - width], [0, -2, height - 1]]) / [[width], [height]]
        lens = ndc_from_pixel @ self.intrinsics(size)
        matrix = np.zeros((4, 4))
        matrix[:2, :2] = lens[:, :2] * (1, -1)
        if far is not None and self.orthographic:
            matrix[2, 2:] = np.array([2, far + near]) / (near - far)
            matrix[3, 3] = 1
        else:
            ratio = 0 if far is None else near / far
            matrix[:2, 2] = -lens[:, 2]
            matrix[2, 2:] = np.array([1 + ratio, 2 * near]) / (ratio - 1)
            matrix[3, 2] = -1
        return matrix

    def project(self, points: ArrayLike, size: Size | None = None) -> np.ndarray:
        """World points (..., 3) as (u, v, depth). Depth is negative behind the camera."""
        K = self.intrinsics(size)
        with np.errstate(all="ignore"):
            seen = transform_points(self.world_to_camera, _triples(points, "points"))
            flat = seen[..., :2] if self.orthographic else seen[..., :2] / seen[..., 2:]
            if self.distortion is not None:
                flat = distort(flat, self.distortion)
            seen[..., :2] = flat @ K[:2, :2].T + K[:2, 2]
        return seen

    def unproject(
        self, pixels: ArrayLike, depth: ArrayLike | None = None, size: Size | None = None
    ) -> np.ndarray:
        """World points from (u, v) and `depth`, or from (u, v, depth) as `project` gives them."""
        if depth is None:
            triples = _triples(pixels, "pixels with no depth")
            pixels, depth = triples[..., :2], triples[..., 2]
        uv, z = checks.numbers(pixels, "pixels"), checks.numbers(depth, "depth")
        try:
            u, v, z = np.broadcast_arrays(*np.moveaxis(uv, -1, 0), z)
        except ValueError:
            raise Error(
                f"pixels must have shape (..., 2) and depth (...), not {uv.shape} and {z.shape}"
            ) from None
        with np.errstate(all="ignore"):
            seen = np.stack([u, v, np.ones(u.shape)], -1) @ np.linalg.inv(self.intrinsics(size)).T
            if self.distortion is not None:
                seen[..., :2] = undistort(seen[..., :2], self.distortion)
            seen[..., 2 if self.orthographic else 0 :] *= z[..., None]
            return transform_points(np.linalg.inv(self.world_to_camera), seen)

    def _size(self, size: Size | None) -> Size:
        if size is not None:
            return checks.image_size(size, "size")
        if self.size is None:
            raise Error("this camera has no size of its own; pass size=(width, height)")
        return self.size


def _triples(value: Any, name: str) -> np.ndarray:
    array = checks.numbers(value, name)
    if array.shape[-1:] != (3,):
        raise Error(f"{name} must have shape (..., 3), not {array.shape}")
    return array


def view_matrix(axes: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """`view_from_world` for a camera whose right, up and back are the rows of `axes`."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes, -axes @ eye
    return frozen(matrix)


def upright_axes(up: np.ndarray) -> np.ndarray:
    """Right, up and back for the front view, which is from +Z if Y is up and -Y if Z is up."""
    toward = np.array([0, -up[0], 0.0]) if abs(up[0]) > 0.9 else np.array([1.0, 0, 0])
    right = normalized(toward - up * (toward @ up))
    return np.stack([right, up, np.cross(right, up)])


def orbit_axes(azimuth: float, elevation: float, up: np.ndarray) -> np.ndarray:
    """Right, up and back for a camera that has turned from the front view, and then risen."""
    angles = np.radians([checks.real(azimuth, "azimuth"), checks.real(elevation, "elevation")])
    # Rounding makes quarter turns exact, so that a side view shows no sliver of the next side.
    (sin_a, sin_e), (cos_a, cos_e) = np.round([np.sin(angles), np.cos(angles)], 15)
    turn = np.array([[cos_a, 0, -sin_a], [0, 1, 0], [sin_a, 0, cos_a]])
    rise = np.array([[1, 0, 0], [0, cos_e, -sin_e], [0, sin_e, cos_e]])
    return rise @ turn @ upright_axes(up)

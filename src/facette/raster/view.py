"""The uniforms through which a camera, the clip planes and time enter the passes.

Depth is reversed and in floating point, so its precision is relative to the distance and owes
nothing to a near or far plane (Upchurch and Desbrun 2012, "Tightening the Precision of Perspective
Rendering"). A camera's own planes enter only where they cut the scene.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from facette.gl import UniformBlock
from facette.materials.precision import split
from facette.raster.clipping import plane_uniforms
from facette.raster.prepare import PreparedScene
from facette.scene.camera import Camera, Size
from facette.scene.edges import default_point_size

# For a camera with no near plane. As a power of two, it leaves the bits of 1 / depth as they are.
_NEAREST = 2.0**-40

VIEW_UNIFORMS = ("view", "time", "planes")


class View(NamedTuple):
    uniforms: dict[str, Any]
    mirrored: bool
    """Whether the camera's pose is a reflection, which reverses the winding of every triangle."""


class Views(NamedTuple):
    """The members of `View` for many frames, as arrays with a leading axis."""

    uniforms: dict[str, Any]
    mirrored: np.ndarray

    def one(self, frame: int) -> View:
        uniforms = {
            name: UniformBlock(each) if isinstance(each, dict) else float(each)
            for name, each in self.some(frame).items()
        }
        return View(uniforms, bool(self.mirrored[frame]))

    def some(self, frames: int | slice) -> dict[str, Any]:
        return {
            name: {key: values[frames] for key, values in each.items()}
            if isinstance(each, dict)
            else each[frames]
            for name, each in self.uniforms.items()
        }


def look(prepared: PreparedScene, camera: Camera, size: Size, time: float = 0.0) -> View:
    return look_through(prepared, [camera], size, np.array([time], float)).one(0)


def look_through(
    prepared: PreparedScene,
    cameras: Sequence[Camera],
    size: Size,
    times: np.ndarray,
    boxes: Callable[[], np.ndarray] | None = None,
) -> Views:
    """`boxes` gives `prepared.box` for each frame, where things move."""
    view_from_world = np.array([camera.view_from_world for camera in cameras])
    axes, eyes = view_from_world[:, :3, :3], np.linalg.inv(view_from_world)[:, :3, 3]
    forward, count = -axes[:, 2], len(cameras)
    lenses = [_Lens.of(camera) for camera in cameras]
    known = {lens: _clip_from_view(lens, size) for lens in set(lenses)}

    # Positions reach this matrix with the eye already taken off.
    clip_from_world, eye = np.array([known[lens] for lens in lenses]), np.zeros((count, 4))
    eye[:, 3] = 1
    if any(lens.height or lens.near is not None or lens.far is not None for lens in known):
        ranges = _depth_ranges(boxes() if boxes else prepared.box, eyes, forward)
        clip_from_world[:, 2, 2:] = [
            _depth_row(lens, *_planes(lens, *each))
            for lens, each in zip(lenses, ranges, strict=True)
        ]
        is_parallel = np.array([lens.height is not None for lens in lenses])
        eye[is_parallel] = np.pad(axes[is_parallel, 2], ((0, 0), (0, 1)))
    clip_from_world[:, :, :3] = clip_from_world[:, :, :3] @ axes

    coarse, fine = split(eyes)
    view = {
        "clip_from_world": clip_from_world,
        "eye_coarse": coarse,
        "eye_fine": fine,
        "eye": eye,
        "forward": forward,
        "view_from_world": axes,
        "size": np.array([size], float).repeat(count, axis=0),
        "point_size": np.array([default_point_size(size)], float).repeat(count),
    }
    uniforms: dict[str, Any] = {"view": view, "time": times}
    if prepared.planes:
        blocks = [plane_uniforms(prepared.planes, each) for each in eyes]
        uniforms["planes"] = {key: np.array([each[key] for each in blocks]) for key in blocks[0]}
    return Views(uniforms, np.linalg.det(axes) < 0)


class _Lens(NamedTuple):
    """The settings of a camera that its projection depends on, in a form that can be a key."""

    fov: float
    height: float | None
    K: bytes | None
    size: Size | None
    near: float | None
    far: float | None

    @classmethod
    def of(cls, camera: Camera) -> "_Lens":
        K = None if camera.K is None else camera.K.tobytes()
        return cls(camera.fov, camera.height, K, camera.size, camera.near, camera.far)


@lru_cache(maxsize=64)
def _clip_from_view(lens: _Lens, size: Size) -> np.ndarray:
    """With the depth of a perspective camera that has no planes of its own."""
    K = lens.K and np.frombuffer(lens.K).reshape(3, 3)
    matrix = Camera(**lens._asdict() | {"K": K}).clip_from_view(size, near=0.0, far=1.0)
    matrix[2] = 0, 0, 0, _NEAREST
    return matrix


def _depth_ranges(boxes: np.ndarray, eyes: np.ndarray, forward: np.ndarray) -> list[list[float]]:
    """For each frame, depths just before and just behind all that there is."""
    low, high = boxes[..., 0, :], boxes[..., 1, :]
    middle = ((low / 2 + high / 2 - eyes) * forward).sum(axis=1)
    reach = ((high - low) / 2 * np.abs(forward)).sum(axis=1)
    slack = 0.01 * ((high - low).max(axis=-1) + abs(middle))
    reach += np.where(slack == 0, 1.0, slack)
    return np.stack([middle - reach, middle + reach], axis=1).tolist()


def _planes(lens: _Lens, first: float, last: float) -> tuple[float, float | None]:
    """The near and far plane to draw with. A perspective camera needs no far one."""
    near, far = lens.near, lens.far
    if lens.height:
        return max(first, near or 0.0), last if far is None else min(last, far)
    return (
        _NEAREST if near is None or near <= first else near,
        None if far is None or far >= last else far,
    )


def _depth_row(lens: _Lens, near: float, far: float | None) -> tuple[float, float]:
    """The factors of view-space z and of 1 that make depth 1 at `near` and 0 at `far`."""
    if far is None:
        return 0.0, near
    if far <= near:  # The whole scene is outside the camera's range.
        return 0.0, -1.0
    scale = (1.0 if lens.height else near) / (far - near)
    return scale, far * scale

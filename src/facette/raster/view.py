"""The uniforms through which a camera, the clip planes and time enter the passes.

Depth is reversed and in floating point, so its precision is relative to the distance and owes
nothing to a near or far plane (Upchurch and Desbrun 2012, "Tightening the Precision of Perspective
Rendering"). A camera's own planes enter only where they cut the scene.
"""

from typing import Any, NamedTuple

import numpy as np

from facette.gl import UniformBlock
from facette.materials.precision import split
from facette.raster.clipping import plane_uniforms
from facette.raster.prepare import PreparedScene
from facette.scene.camera import Camera, Size

# For a camera with no near plane. As a power of two, it leaves the bits of 1 / depth as they are.
_NEAREST = 2.0**-40


class View(NamedTuple):
    uniforms: dict[str, Any]
    mirrored: bool
    """Whether the camera's pose is a reflection, which reverses the winding of every triangle."""


def look(prepared: PreparedScene, camera: Camera, size: Size, time: float = 0.0) -> View:
    axes, eye = camera.view_from_world[:3, :3], camera.eye
    forward = -axes[2]

    # Positions reach this matrix with the eye already taken off.
    clip_from_world = camera.clip_from_view(size, near=0.0, far=1.0)
    clip_from_world[2] = 0, 0, *_depth_row(camera, *_planes(prepared, camera, eye, forward))
    clip_from_world[:, :3] = clip_from_world[:, :3] @ axes

    coarse, fine = split(eye)
    view = {
        "clip_from_world": clip_from_world,
        "eye_coarse": coarse,
        "eye_fine": fine,
        "eye": np.array([*axes[2], 0.0] if camera.orthographic else [0.0, 0.0, 0.0, 1.0]),
        "forward": forward,
        "view_from_world": axes,
        "size": np.array(size, float),
        "point_size": float(max(2, round(min(size) / 200))),
    }
    uniforms = {"view": UniformBlock(view), "time": float(time)}
    if prepared.planes:
        uniforms["planes"] = plane_uniforms(prepared.planes, eye)
    return View(uniforms, bool(np.linalg.det(axes) < 0))


def _planes(
    prepared: PreparedScene, camera: Camera, eye: np.ndarray, forward: np.ndarray
) -> tuple[float, float | None]:
    """The near and far plane to draw with. A perspective camera needs no far one."""
    near, far = camera.near, camera.far
    if near is None and far is None and not camera.orthographic:
        return _NEAREST, None
    low, high = prepared.box
    middle, reach = (low / 2 + high / 2 - eye) @ forward, (high - low) / 2 @ np.abs(forward)
    reach += 0.01 * (np.max(high - low) + abs(middle)) or 1.0
    first, last = middle - reach, middle + reach
    if camera.orthographic:
        return max(first, near or 0.0), last if far is None else min(last, far)
    return (
        _NEAREST if near is None or near <= first else near,
        None if far is None or far >= last else far,
    )


def _depth_row(camera: Camera, near: float, far: float | None) -> tuple[float, float]:
    """The factors of view-space z and of 1 that make depth 1 at `near` and 0 at `far`."""
    if far is None:
        return 0.0, near
    if far <= near:  # The whole scene is outside the camera's range.
        return 0.0, -1.0
    scale = (1.0 if camera.orthographic else near) / (far - near)
    return scale, far * scale

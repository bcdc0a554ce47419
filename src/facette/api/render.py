"""One picture of a scene."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from facette.api.devices import device_of
from facette.api.effects import with_effects
from facette.api.subjects import CameraLike, Settings, camera_of, render_settings, scene_of
from facette.errors import Error
from facette.raster.frame import Frame
from facette.raster.outputs import drawn_outputs
from facette.raster.prepare import PreparedScene, prepare
from facette.raster.view import look
from facette.scene.animation import Animation
from facette.scene.camera import Camera, Size


def render(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    samples: int = 4,
    background: Any = None,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    outputs: str | Iterable[str] = ("color",),
    device: str = "cpu",
    **options: Any,
) -> Frame:
    """Draw a scene.

    Args:
        scene: a Scene, a Mesh, a Node, a list of those, a model file or a trimesh object.
        camera: a Camera, or the index or name of one in the scene. None frames the whole scene.
        size: (width, height). By default the camera's own, or else (640, 480).
        samples: 4 for anti-aliasing, or 1. Only the colour depends on it.
        background: a colour, or a photo as a file or an array. None is transparent.
        time: the seconds into `animation`, which is a name or an index, and by default the first.
        outputs: any of "color", "depth", "normal", "object_id", "face_id", "triangle_id",
            "barycentric" and "position". They all come from one pass.
        device: "cpu", or "gpu" for OpenGL, which needs the extra `gpu`.
        options: with no camera, those of `Camera.fit`, such as `view="top"`. Also `shadows`,
            `ground`, `ambient_occlusion` and the settings of `Linework`, in place of the scene's.
    """
    settings = render_settings(camera, size, samples, background, outputs)
    posed = with_effects(scene_of(scene), options).at(time, animation)
    camera = camera_of(posed, camera, settings.size, options)
    prepared = prepare(posed, drawn_outputs(settings.outputs))
    arrays = expose(prepared, camera, time, settings, device)
    if "position" in settings.outputs:
        from facette.raster.rays import world_positions

        arrays["position"] = world_positions(arrays["depth"], camera)
        arrays = {name: arrays[name] for name in settings.outputs}
    return Frame(arrays, camera)


def expose(
    prepared: PreparedScene, camera: Camera, time: float, settings: Settings, device: str
) -> dict[str, np.ndarray]:
    """The drawn outputs of one frame."""
    size, samples, background, photo, _ = settings
    passes = prepared.passes
    if camera.distortion is not None:
        from facette.raster.lens import run_bent

        if device != "cpu":
            raise Error("lens distortion needs device='cpu'")
        return run_bent(prepared, camera, size, samples, background, photo, time)
    if photo is not None:
        from facette.raster.photo import over_photo

        passes = over_photo(passes, photo, size, stretch=camera.K is not None)
    uniforms, mirrored = look(prepared, camera, size, time)
    return device_of(device).run(passes, uniforms, size, samples, background, mirrored)

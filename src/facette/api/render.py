"""One picture of a scene."""

from collections.abc import Iterable
from typing import Any

from facette.api.devices import device_of
from facette.api.effects import background_of, with_effects
from facette.api.subjects import CameraLike, camera_of, render_settings, scene_of
from facette.raster.frame import Frame
from facette.raster.prepare import prepare
from facette.raster.view import look
from facette.scene.animation import Animation
from facette.scene.camera import Size
from facette.scene.color import ColorLike


def render(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    samples: int = 4,
    background: ColorLike | None = None,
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
        background: a colour. None is transparent.
        time: the seconds into `animation`, which is a name or an index, and by default the first.
        outputs: any of "color", "depth", "normal", "object_id", "face_id", "triangle_id" and
            "barycentric". They all come from one pass.
        device: "cpu", or "gpu" for OpenGL, which needs the extra `gpu`.
        options: with no camera, those of `Camera.fit`, such as `view="top"`. Also `shadows`,
            `ground`, `ambient_occlusion` and the settings of `Linework`, in place of the scene's.
    """
    color, photo = background_of(background)
    if photo is not None and size is None and getattr(camera, "size", None) is None:
        size = photo.shape[1], photo.shape[0]
    size, samples, color, outputs = render_settings(camera, size, samples, color, outputs)
    run = device_of(device).run

    posed = with_effects(scene_of(scene), options).at(time, animation)
    camera = camera_of(posed, camera, size, options)
    prepared = prepare(posed, outputs)
    passes = prepared.passes
    if photo is not None and "color" in outputs:
        from facette.raster.photo import over_photo

        passes = over_photo(passes, photo, size, stretch=camera.K is not None)
    uniforms, mirrored = look(prepared, camera, size, time)
    return Frame(run(passes, uniforms, size, samples, color, mirrored), camera)

"""One picture of a scene."""

from collections.abc import Iterable
from typing import Any

from facette.api.subjects import CameraLike, camera_of, scene_of, size_of
from facette.errors import Error
from facette.raster import device
from facette.raster.frame import Frame
from facette.raster.outputs import output_names
from facette.raster.prepare import prepare
from facette.raster.view import look
from facette.scene import checks
from facette.scene.animation import Animation
from facette.scene.camera import Size
from facette.scene.color import ColorLike, as_color


def render(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    samples: int = 4,
    background: ColorLike | None = None,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    outputs: str | Iterable[str] = ("color",),
    **framing: Any,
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
        framing: with no camera, the options of `Camera.fit`, such as `view="top"`.
    """
    outputs, size = output_names(outputs), size_of(camera, size)
    samples = checks.whole_number(1)(samples, "samples")
    if samples not in (1, 4):
        raise Error(f"samples must be 1 or 4, not {samples!r}")
    backdrop = None if background is None else as_color(background, "background")

    posed = scene_of(scene).at(time, animation)
    camera = camera_of(posed, camera, size, framing)
    prepared = prepare(posed, outputs)
    uniforms, mirrored = look(prepared, camera, size, time)
    return Frame(device.run(prepared.passes, uniforms, size, samples, backdrop, mirrored), camera)

"""What the calls that draw accept as a scene, a camera and a size."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from facette.api.effects import background_of
from facette.errors import Error
from facette.raster.outputs import output_names
from facette.scene import checks, framing
from facette.scene.camera import Camera, Size
from facette.scene.color import Color
from facette.scene.node import Member
from facette.scene.scene import Scene, as_scene

CameraLike = Camera | int | str | None

FRAMING = ("view", "azimuth", "elevation", "up", "fov", "orthographic", "margin")
"""The options of `Camera.fit`."""


def scene_of(subject: Any) -> Scene:
    """A scene, meshes or nodes, a path, an open file or a trimesh object as a Scene."""
    if isinstance(subject, Scene):
        return subject
    is_file = isinstance(subject, str | bytes | os.PathLike) or hasattr(subject, "read")
    if not is_file and isinstance(subject, Member | Iterable) and not hasattr(subject, "shape"):
        return as_scene(subject)
    from facette.api.load import load

    return load(subject)


def size_of(camera: CameraLike, size: Size | None, photo: np.ndarray | None = None) -> Size:
    """The one that is given, or else the camera's, or else that of the photo behind the scene."""
    own = camera.size if isinstance(camera, Camera) else None
    if size is None and own is None and photo is not None:
        size = photo.shape[1], photo.shape[0]
    return (own or framing.DEFAULT_SIZE) if size is None else checks.image_size(size, "size")


class Settings(NamedTuple):
    """The arguments of `render` that do not depend on the scene, checked."""

    size: Size
    samples: int
    background: Color | None
    photo: np.ndarray | None
    outputs: tuple[str, ...]


def render_settings(
    camera: CameraLike, size: Size | None, samples: Any, background: Any, outputs: Any
) -> Settings:
    samples = checks.whole_number(1)(samples, "samples")
    if samples not in (1, 4):
        raise Error(f"samples must be 1 or 4, not {samples!r}")
    (color, photo), outputs = background_of(background), output_names(outputs)
    size = size_of(camera, size, photo)
    return Settings(size, samples, color, photo if "color" in outputs else None, outputs)


def check_framing(camera: CameraLike, options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name not in FRAMING:
            raise Error(f"there is no option {name!r}; those for framing are {', '.join(FRAMING)}")
        if camera is not None and value is not None:
            raise Error(f"{name} is for automatic framing, so it cannot go with a camera")


def camera_of(scene: Scene, camera: CameraLike, size: Size, options: Mapping[str, Any]) -> Camera:
    """The given camera, one of the scene's own by index or name, or one that frames the scene."""
    check_framing(camera, options)
    if camera is None:
        return framing.fit(scene, size, **options)
    return camera if isinstance(camera, Camera) else _chosen(scene.cameras, camera)


def _chosen(cameras: Sequence[Camera], choice: Any) -> Camera:
    if not isinstance(choice, int | str):
        raise Error(f"camera must be a Camera, an index or a name, not {type(choice).__name__}")
    for index, camera in enumerate(cameras):
        if choice in (index, camera.name):
            return camera
    listed = ", ".join(f"{index} {camera.name!r}" for index, camera in enumerate(cameras[:30]))
    raise Error(f"there is no camera {choice!r}; the scene has {listed or 'none'}")

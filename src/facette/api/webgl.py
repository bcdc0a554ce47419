"""A scene or a shader as a page that runs it in WebGL 2: in a file, a browser or a notebook."""

import os
import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Any

import numpy as np

from facette.api import series
from facette.api.effects import EFFECT_OPTIONS, with_effects
from facette.api.shade import draw_of, is_shader, mouse_of, shader_time
from facette.api.subjects import FRAMING, CameraLike, camera_of, render_settings, scene_of
from facette.errors import Error
from facette.images.files import PathLike, check_destination
from facette.scene import checks, framing
from facette.scene.camera import Camera, Size
from facette.scene.effects import flag
from facette.scene.scene import Scene
from facette.vector.html import document
from facette.web import page
from facette.web.scenes import Settings, Start, clips_of, pack_scene
from facette.web.shaders import pack_shader

MAX_NOTEBOOK_TRIANGLES = 2_000_000

_PAGE = ("title", "fragment")
_SCENE = ("samples", "background", "time", "animation", "fps")
_SWITCHES = ("play", "turntable", "exact_textures")
_SHADER = ("time", "mouse", "fps", "play", "uniforms", "textures")


def write_webgl(
    subject: Any, path: PathLike, camera: CameraLike, size: Size | None, options: dict[str, Any]
) -> None:
    """`export` with kind="webgl"."""
    if not is_shader(subject):
        document.save(
            path, _scene_page(subject, camera, size, {"title": Path(path).stem} | options)
        )
    elif camera is not None:
        raise Error("a shader takes no camera")
    else:
        write_shader(subject, path, size, options)


def write_shader(shader: Any, path: PathLike, size: Size | None, options: dict[str, Any]) -> None:
    _check_names(options, "a shader", (*_PAGE, *_SHADER))
    size = None if size is None else checks.image_size(size, "size")
    pack = pack_shader(
        draw_of(shader, options.get("uniforms"), options.get("textures")),
        size,
        shader_time(options.get("time", 0.0), "time"),
        mouse_of(options.get("mouse")),
        series.frame_rate(options.get("fps", 30.0), "fps"),
        flag(options.get("play", True), "play"),
    )
    document.save(path, _markup("shade.js", pack, size, {"title": Path(path).stem} | options))


def view(
    subject: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    *,
    path: PathLike | None = None,
    browser: bool = True,
    **options: Any,
) -> Path:
    """Write the page of a scene or a shader, and open it if there is a browser.

    Args:
        path: where to write it. By default in a new temporary folder, which is left there.
        options: those of `export` with kind="webgl". Animations start playing.

    Returns:
        The path of the page.
    """
    is_file = isinstance(subject, os.PathLike | str) and os.path.isfile(subject)  # noqa: PTH113
    options = {"play": True} | ({"title": Path(subject).name} if is_file else {}) | options
    if path is not None:
        check_destination(path, (".html", ".htm"))
    written = Path(path or Path(tempfile.mkdtemp(prefix="facette-"), "facette.html")).absolute()
    try:
        write_webgl(subject, written, camera, size, options)
    except BaseException:
        if path is None:
            written.parent.rmdir()
        raise
    if browser and _has_desktop():
        webbrowser.open(written.as_uri())
    return written


def notebook_view(scene: Scene) -> str:
    if sum(mesh.triangle_count for mesh in set(scene.objects.meshes)) > MAX_NOTEBOOK_TRIANGLES:
        advice = "is too large to keep in a notebook; use fc.view or fc.render"
        return f"<p>{document.text(repr(scene))} {advice}</p>"
    options = {"title": scene.name or "A 3D scene", "fragment": True, "play": True}
    return _scene_page(scene, None, None, options)


def _has_desktop() -> bool:
    """Without one, `webbrowser` may pick a text browser, which would take over the terminal."""
    signs = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, signs))


def _scene_page(
    subject: Any, camera: CameraLike, size: Size | None, options: dict[str, Any]
) -> str:
    _check_names(options, "a scene", (*_PAGE, *_SCENE, *_SWITCHES, *FRAMING, *EFFECT_OPTIONS))
    has_size = size is not None or getattr(camera, "size", None) is not None
    size, samples, color, photo, _ = render_settings(
        camera, size, options.get("samples", 4), options.get("background"), "color"
    )
    fills_window = not has_size and photo is None
    time, animation = checks.real(options.get("time", 0.0), "time"), options.get("animation")
    fps = checks.optional(series.frame_rate)(options.get("fps"), "fps")
    switches = {name: flag(options.get(name, False), name) for name in _SWITCHES}

    scene = with_effects(scene_of(subject), options)
    clips, posed = clips_of(scene, animation, fps, time), scene.at(time, animation)
    lens = {name: options[name] for name in FRAMING if name in options}
    up = scene.up if lens.get("up") is None else checks.direction(lens["up"], "up")
    pivot = np.zeros(3) if (bounds := posed.bounds) is None else bounds.mean(axis=0)
    if camera is None:
        poses = series.framed_poses(scene, clips[0].times, animation)
        turns = switches["turntable"]
        camera = (
            framing.turntable(poses, 1, size, **lens)[0]
            if turns
            else framing.fit(poses, size, **lens)
        )
    else:
        camera = camera_of(posed, camera, size, lens)
        pivot, up = _pivot(camera, pivot), _upright(camera, up)
    if camera.distortion is not None:
        raise Error("a WebGL page cannot show a camera's distortion")

    start = Start(camera, size, fills_window, pivot, up)
    pack = pack_scene(scene, clips, start, Settings(samples, color, photo, time, **switches))
    return _markup("scene.js", pack, None if fills_window else size, options)


def _pivot(camera: Camera, middle: np.ndarray) -> np.ndarray:
    """The point straight ahead that is as deep as the middle of the scene."""
    forward, offset = -camera.world_from_view[:3, 2], middle - camera.eye
    return camera.eye + forward * (max(offset @ forward, np.linalg.norm(offset) / 4) or 1.0)


def _upright(camera: Camera, up: np.ndarray) -> np.ndarray:
    """The axis to orbit around: the scene's, or else one that suits how the camera is held."""
    right, above, _ = camera.view_from_world[:3, :3]
    for axis in (up, *np.eye(3)[[1, 2, 0]], *-np.eye(3)[[1, 2, 0]]):
        if abs(axis @ right) < 0.1 and axis @ above > (-1e-6 if axis is up else 0.5):
            return axis
    return above / np.linalg.norm(above)


def _markup(main: str, pack: str, size: Size | None, options: dict[str, Any]) -> str:
    title = checks.instance_of(str)(options["title"], "title")
    whole = page.whole_page(title, main, pack)
    is_fragment = flag(options.get("fragment", False), "fragment")
    return page.framed(title, whole, size) if is_fragment else whole


def _check_names(options: dict[str, Any], what: str, known: tuple[str, ...]) -> None:
    for name in options:
        if name not in known:
            raise Error(
                f"the WebGL page of {what} has no option {name!r}; it has {', '.join(known)}"
            )

"""Pictures from a fragment shader alone."""

import os
import runpy
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from facette import gl
from facette.api.devices import device_of
from facette.api.series import Film, frame_count, frame_rate
from facette.errors import Error, FileError, ShaderError
from facette.images.files import PathLike
from facette.images.pixels import as_pixels
from facette.raster import fullscreen
from facette.raster.frame import Frame
from facette.raster.passes import Draw
from facette.scene import checks
from facette.shader.tracer import blaming_the_caller

Fragment = Callable[[Any, Any], Any] | PathLike

DEFAULT_SECONDS = 3.0

_EXTENSIONS = (".frag", ".fs", ".fsh", ".glsl", ".py")
_MAX_FILE_BYTES = 4_000_000
_duration = checks.number(0, 1e12, strict=True)
shader_time = checks.number(-1e12, 1e12)


def shade(
    fragment: Fragment,
    size: tuple[int, int] = (640, 480),
    time: float = 0.0,
    *,
    mouse: Any = None,
    frame: int | None = None,
    fps: float = 30.0,
    uniforms: Mapping[str, Any] | None = None,
    textures: Mapping[str, Any] | None = None,
    device: str = "cpu",
) -> Frame:
    """Run a shader on every pixel.

    Args:
        fragment: a function `fragment(f, u)`, GLSL text with `main` or `mainImage`, or a file of
            either kind.
        size: (width, height).
        time: in seconds.
        mouse: (x, y) in pixels from the lower left, or the four numbers of `iMouse`.
        frame: the frame's number; by default the one that `time` and `fps` give.
        uniforms: more uniforms by name, as for `gl.Framebuffer.draw`.
        textures: picture files, arrays, PIL images or Frames by name. They stand upright, with
            (0, 0) at the lower left. A `gl.Texture` is taken as it is.
        device: "cpu", or "gpu" for OpenGL, which needs the extra `gpu`.
    """
    size, time = checks.image_size(size, "size"), shader_time(time, "time")
    mouse, fps = mouse_of(mouse), frame_rate(fps, "fps")
    frame = round(time * fps) if frame is None else checks.whole_number(0)(frame, "frame")
    return _shading(draw_of(fragment, uniforms, textures), size, mouse, fps, device)(time, frame)


def shade_animation(
    fragment: Fragment,
    size: tuple[int, int] = (640, 480),
    time: float = 0.0,
    *,
    duration: float | None = None,
    frames: int | None = None,
    fps: float = 30.0,
    mouse: Any = None,
    uniforms: Mapping[str, Any] | None = None,
    textures: Mapping[str, Any] | None = None,
    device: str = "cpu",
) -> Film:
    """A shader from `time` on, for `duration` seconds (by default 3) or a number of `frames`.

    The other arguments are those of `shade`. The shader and its textures are read once, now.
    """
    size, time = checks.image_size(size, "size"), shader_time(time, "time")
    mouse, fps = mouse_of(mouse), frame_rate(fps, "fps")
    if frames is None:
        seconds = DEFAULT_SECONDS if duration is None else _duration(duration, "duration")
        frames = max(1, round(seconds * fps))
    elif duration is not None:
        raise Error("give either duration or frames, not both")
    frames, draw = frame_count(frames), draw_of(fragment, uniforms, textures)
    first, shade_at = round(time * fps), _shading(draw, size, mouse, fps, device)
    return Film(lambda number: shade_at(time + number / fps, first + number), frames, fps)


def draw_of(
    fragment: Fragment,
    uniforms: Mapping[str, Any] | None = None,
    textures: Mapping[str, Any] | None = None,
) -> Draw:
    """What `shade` draws, as plain data for any device."""
    for name, given in (("uniforms", uniforms), ("textures", textures)):
        if not isinstance(given, Mapping | None):
            raise Error(f"{name} must be a dict by name, not {type(given).__name__}")
    pictures = {name: _texture(name, picture) for name, picture in (textures or {}).items()}
    return fullscreen.covering_draw(_shader(fragment), {**(uniforms or {}), **pictures})


def _shading(
    draw: Draw, size: tuple[int, int], mouse: tuple[float, ...], fps: float, device: str
) -> Callable[[float, int], Frame]:
    run, passes = device_of(device).run, fullscreen.passes_of(draw)

    def shade_at(time: float, frame: int) -> Frame:
        live = fullscreen.live_uniforms(size, time, mouse, frame % 2**31, fps)
        return Frame(run(passes, live, size, 1, None, False))

    return shade_at


def mouse_of(mouse: Any) -> tuple[float, ...]:
    """A position alone counts as a click there."""
    if mouse is None:
        return (0.0,) * 4
    return tuple(checks.finite(mouse, "mouse", (2,), (4,)).tolist() * 2)[:4]


def _texture(name: str, picture: Any) -> gl.Texture:
    if isinstance(picture, gl.Texture):
        return picture
    from facette.images.reading import read_image, rgba_from_pillow

    if isinstance(picture, str | os.PathLike):
        picture = read_image(picture)
    elif hasattr(picture, "getbands"):
        picture = rgba_from_pillow(picture)
    pixels = checks.numbers(picture, f"the texture '{name}'", (None, None), (None, None, None))
    try:
        return gl.Texture(as_pixels(pixels[::-1]) if pixels.dtype.kind == "i" else pixels[::-1])
    except Error as error:
        raise Error(f"the texture '{name}': {error}") from None


def is_shader(subject: Any) -> bool:
    """Whether something that could also be a scene is one of the things that `shade` takes."""
    if not isinstance(subject, str | os.PathLike):
        return callable(subject)
    is_source = isinstance(subject, str) and _is_source(subject)
    return is_source or Path(subject).suffix.lower() in _EXTENSIONS


def _is_source(text: str) -> bool:
    return not text or "\n" in text or "\0" in text or {"{", ";"} <= {*text}


def _shader(fragment: Any) -> Callable[[Any, Any], Any] | fullscreen.Glsl:
    if callable(fragment):
        return fragment
    if not isinstance(fragment, str | os.PathLike):
        raise Error(
            f"the shader must be a function, GLSL text or a file, not {type(fragment).__name__}"
        )
    if isinstance(fragment, str) and _is_source(fragment):
        return fullscreen.Glsl(fragment, "the shader")
    path = Path(fragment)
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    if len(data) > _MAX_FILE_BYTES:
        raise FileError(f"{path}: a shader file can have at most {_MAX_FILE_BYTES:,} bytes")
    if path.suffix.lower() == ".py":
        return _python_function(path)
    return fullscreen.Glsl(data.decode("utf-8-sig", "replace"), path.name)


def _python_function(path: Path) -> Callable[[Any, Any], Any]:
    """Run a file as Python would, with its neighbours importable, and take its `fragment`."""
    sys.path.insert(0, folder := str(path.resolve().parent))
    try:
        with blaming_the_caller():
            function = runpy.run_path(str(path)).get("fragment")
    finally:
        sys.path.remove(folder)
    if not callable(function):
        raise ShaderError(f"{path} defines no function fragment(f, u)")
    return function

"""A scene, still or moving, as a web page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from facette.api import series
from facette.api.draw import MOMENT_OPTIONS, STYLE_OPTIONS, check_names, draw, taken
from facette.api.effects import background_of
from facette.api.render import render
from facette.api.subjects import FRAMING, CameraLike, scene_of, size_of
from facette.errors import Error
from facette.images.files import PathLike
from facette.raster.frame import Frame
from facette.raster.frames import Frames
from facette.scene import checks
from facette.scene.camera import Size
from facette.vector.drawing import Drawing
from facette.vector.html import document, pixels
from facette.vector.html.canvas import as_canvas
from facette.vector.html.clip_path import as_clip_path
from facette.vector.html.options import WebPage

MAX_FRAMES = 2_000

_WRITERS: dict[str, Callable[..., str]] = {
    "clip-path": as_clip_path,
    "canvas": as_canvas,
    "pixels": pixels.as_pixels,
}
_NOT_FOR = {
    "clip-path": (),
    "canvas": ("per_face", "per_object"),
    "pixels": ("per_face", "per_object", "shades", "precision", *STYLE_OPTIONS),
}
_PAGE = tuple(field.name for field in fields(WebPage))
_MOTION = ("turntable", "play", "frames")


def write_page(
    subject: Any, path: PathLike, camera: CameraLike, size: Size | None, options: dict[str, Any]
) -> None:
    """`export` for .html."""
    if isinstance(options.get("kind"), str) and options["kind"] == "webgl":
        from facette.api.webgl import write_webgl

        del options["kind"]
        return write_webgl(subject, path, camera, size, options)

    fps = options.pop("fps", None)
    ready = _ready_made(subject)
    has_pixels = ready is not None and not isinstance(_first(subject), Drawing)
    kind = checks.one_of(*_WRITERS, "webgl")(
        options.pop("kind", "pixels" if has_pixels else "clip-path"), "kind"
    )
    for name in options.keys() & _NOT_FOR[kind]:
        raise Error(f"{name} cannot go with kind={kind!r}")
    if options.get("per_face") and options.get("shades"):
        raise Error("shades merges faces, so it cannot go with per_face")
    page = WebPage(**{"title": Path(path).stem} | taken(options, _PAGE))

    if ready is None:
        if fps is not None and not (options.get("turntable") or options.get("play")):
            raise Error("for a moving picture, add turntable=True or play=True")
    elif options or camera is not None or size is not None:
        known = ", ".join(("kind", "fps", *_PAGE))
        raise Error(f"these pictures are made already, so the only options are {known}")
    elif has_pixels != (kind == "pixels"):
        raise Error(f"kind={kind!r} needs a scene, or {'Drawings' if has_pixels else 'Frames'}")
    fps = series.frame_rate(getattr(subject, "fps", 30.0) if fps is None else fps, "fps")
    frames = _made(subject, camera, size, kind, fps, options) if ready is None else _checked(ready)
    document.save(path, _WRITERS[kind](frames, fps, page))


def _first(subject: Any) -> Any:
    return subject[0] if isinstance(subject, list | tuple) and subject else subject


def _ready_made(subject: Any) -> Sequence[Any] | None:
    """The subject as frames, unless it has yet to be drawn."""
    is_stack = isinstance(subject, np.ndarray) and subject.ndim == 4
    if is_stack or isinstance(subject, series.Film | Frames):
        return subject
    if not isinstance(_first(subject), Drawing | Frame | np.ndarray):
        return None
    return subject if isinstance(subject, list | tuple) else [subject]


def _checked(frames: Sequence[Any]) -> Iterator[Any]:
    _check_count(len(frames))
    sizes = set()
    for frame in frames:
        sizes.add(frame.size if isinstance(frame, Drawing) else None)
        if len(sizes) > 1:
            raise Error("the frames of a page must be all pictures, or all Drawings of one size")
        yield frame.picture() if isinstance(frame, Frame) else frame


def _made(
    subject: Any,
    camera: CameraLike,
    size: Size | None,
    kind: str,
    fps: float,
    options: dict[str, Any],
) -> Iterator[Any]:
    """Drawings, or for div pixels rendered pictures, each made as the writer asks for it."""
    own = ("samples",) if kind == "pixels" else STYLE_OPTIONS
    check_names(options, ("kind", "fps", *_MOTION, *_PAGE, *MOMENT_OPTIONS, *own, *FRAMING))
    if kind == "pixels":
        size = size_of(camera, size or getattr(camera, "size", None) or pixels.DEFAULT_SIZE)
        pixels.check_size(size)
    turntable, play, count = (options.pop(name, None) for name in _MOTION)
    if count is not None:
        if not (turntable or play):
            raise Error("for a moving picture, add turntable=True or play=True")
        _check_count(series.frame_count(count))

    scene = scene_of(subject)
    if turntable or play:
        size = _film_size(camera, size, options)
        if kind != "pixels":  # The eye has no time for finer texels, which triple the bytes.
            options.setdefault("texture_scale", 1)
        if turntable:
            options |= {} if camera is None else {"camera": camera}
            count = count or series.TURN_FRAMES
            shots = series.turntable_shots(scene, count, size, fps, bool(play), options)
        else:
            shots = series.animation_shots(scene, camera, size, fps, count, options)
    else:
        shots = [(camera, options.pop("time", 0.0))]
    _check_count(len(shots))
    for view, time in shots:
        if kind == "pixels":
            yield render(scene, view, size, time=time, **options).color
        else:
            yield draw(scene, view, size, time=time, **options)


def _film_size(camera: CameraLike, size: Size | None, options: dict[str, Any]) -> Size:
    """By default a photo's, as for a still. It is read once, into `options`."""
    _, photo = background_of(options.get("background"))
    if photo is not None:
        options["background"] = photo
    return size_of(camera, size, photo)


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_FRAMES:
        raise Error(f"a page holds from 1 to {MAX_FRAMES:,} frames, not {count:,}")

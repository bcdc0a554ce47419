"""Models and drawings as shards that morph from one figure to the next."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facette.api.export import PAGE_EXTENSIONS
from facette.api.render import render
from facette.api.subjects import CameraLike, check_framing, scene_of
from facette.errors import Error
from facette.images.files import PathLike, check_destination
from facette.scene import checks
from facette.scene.animation import Animation
from facette.scene.camera import Camera
from facette.scene.color import ColorLike, as_color
from facette.scene.scene import Scene
from facette.vector.html import document
from facette.vector.shards import portrait
from facette.vector.shards.figure import MAX_SHARDS, MIN_SHARDS, Figure, caption
from facette.vector.shards.libraries import library
from facette.vector.shards.page import shards_page

DEFAULT_COUNT = 200
MAX_FIGURES = 100

_OUTPUTS = ("color", "depth", "normal")
_ELEVATION = 10.0
_SIDES, _GLANCE = 8, (160, 160)  # none of these sides is square on, which looks flat


def shards(
    figures: Sequence[Any],
    path: PathLike,
    *,
    count: int | None = None,
    title: str = "In pieces",
    names: Sequence[str] | None = None,
    backgrounds: Sequence[ColorLike] | None = None,
    azimuth: float | Sequence[float] | None = None,
    interval: float = 5.0,
    **options: Any,
) -> None:
    """Write a page on which the same triangles form each figure in turn.

    Args:
        figures: Figures, SVG files of polygons, and anything that `render` takes.
        count: the number of triangles, from 30 to 1,000. By default as many as the largest drawn
            figure has, and at least 200 if there is a model.
        names: the captions. By default the figures' or files' own.
        backgrounds: the page's colours, which are used in turn.
        azimuth: the side that each model is seen from, likewise. By default what shows most.
        interval: the seconds that a figure rests before the next, or 0 to wait for the reader.
        options: for each model, those of `shatter`, such as `view="left"`.
    """
    check_destination(path, PAGE_EXTENSIONS)
    figures = list(figures) if isinstance(figures, list | tuple) else [figures]
    if not 1 <= len(figures) <= MAX_FIGURES:
        raise Error(f"a page shows from 1 to {MAX_FIGURES} figures, not {len(figures):,}")
    if names is not None and len(checks.tuple_of(str)(names, "names")) != len(figures):
        raise Error(f"there are {len(figures)} figures but {len(names)} names")
    listed = [backgrounds] if isinstance(backgrounds, str) else backgrounds
    colors = [] if listed is None else [as_color(each, "backgrounds") for each in listed]
    azimuths = checks.finite([] if azimuth is None else azimuth, "azimuth", (), (None,)).ravel()
    title = checks.instance_of(str)(title, "title")
    interval = checks.number(0, 86_400)(interval, "interval")
    count = None if count is None else _count(count)
    library("scipy")

    figures = [Figure.from_svg(each) if _is_svg(each) else each for each in figures]
    sizes = [len(each) if isinstance(each, Figure) else DEFAULT_COUNT for each in figures]
    if options and all(isinstance(each, Figure) for each in figures):
        raise Error(f"{next(iter(options))} is for models, and these figures are all drawn")
    count = count or max(MIN_SHARDS, *sizes)
    cut = []
    for number, each in enumerate(figures):
        own: dict[str, Any] = {"scheme": number}
        if len(azimuths):
            own["azimuth"] = azimuths[number % len(azimuths)]
        figure = (
            each.split(count) if isinstance(each, Figure) else shatter(each, count, **own | options)
        )
        figure.name = names[number] if names else figure.name
        figure.background = colors[number % len(colors)] if colors else figure.background
        cut.append(figure)
    document.save(path, shards_page(cut, title, interval))


def shatter(
    model: Any,
    count: int = DEFAULT_COUNT,
    camera: CameraLike = None,
    *,
    name: str | None = None,
    scheme: int = 0,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    **framing: Any,
) -> Figure:
    """One view of a model as exactly `count` triangles, in two poses between which it sways.

    A model without colours takes those of `scheme`, from 0 to 5. The rest is as in `render`,
    except that with no camera, view or azimuth it is seen from the side that shows most.
    """
    count, scene = _count(count), scene_of(model)
    scheme = checks.whole_number(0)(scheme, "scheme")
    check_framing(camera, framing)
    posed = scene.at(time, animation)
    if camera is None and "view" not in framing:
        framing = {"elevation": _ELEVATION} | framing
        if "azimuth" not in framing:
            framing["azimuth"] = _telling_azimuth(posed, framing)
    frame = render(posed, camera, portrait.SIZE, outputs=_OUTPUTS, **framing)
    assert frame.camera is not None
    shown = np.isfinite(frame.depth)
    distance = float(np.median(frame.depth[shown])) if shown.any() else 1.0
    near, far = frame.camera.unproject([(0, 0), (1, 0)], [distance] * 2, portrait.SIZE)
    heights = (distance - frame.depth.astype(float)) / np.linalg.norm(far - near)
    normals = frame.normal @ frame.camera.view_from_world[:3, :3].T * (1, -1, 1)
    return portrait.figure_of(
        portrait.Portrait(frame.color, normals, heights),
        count,
        _name(model, scene) if name is None else name,
        None if _has_colors(scene) else scheme,
    )


def _telling_azimuth(scene: Scene, framing: dict[str, Any]) -> float:
    """The side from which most outline and colour changes show, with a liking for the front."""
    cameras = Camera.turntable(scene, _SIDES, _GLANCE, azimuth=180 / _SIDES, **framing)
    azimuths = (180 - 360 * np.arange(_SIDES)) / _SIDES
    interest = [
        portrait.detail(render(scene, camera, _GLANCE, outputs=_OUTPUTS).color)
        for camera in cameras
    ]
    return float(azimuths[np.argmax(interest * (1 + 0.06 * np.cos(np.radians(azimuths))))])


def _count(count: Any) -> int:
    if not isinstance(count, int | np.integer) or not MIN_SHARDS <= count <= MAX_SHARDS:
        raise Error(f"count must be from {MIN_SHARDS} to {MAX_SHARDS:,}, not {count!r}")
    return int(count)


def _is_svg(figure: Any) -> bool:
    return isinstance(figure, str | os.PathLike) and Path(figure).suffix.lower() == ".svg"


def _name(model: Any, scene: Scene) -> str:
    """A file's name in words, or else the name of the scene or mesh."""
    if not isinstance(model, str | os.PathLike):
        return getattr(model, "name", "") or scene.name or ""
    return caption(Path(model).stem)


def _has_colors(scene: Scene) -> bool:
    return any(
        setting is not None
        for mesh in scene.objects.meshes
        for setting in (mesh.material, mesh.color, mesh.face_colors, mesh.vertex_colors)
    )

"""Models and drawings as shards that morph from one figure to the next."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facette.api.export import PAGE_EXTENSIONS
from facette.api.portraits import portrait_of
from facette.api.subjects import CameraLike, check_framing, scene_of
from facette.errors import Error
from facette.images.files import PathLike, check_destination
from facette.scene import checks
from facette.scene.animation import Animation
from facette.scene.color import ColorLike, as_color
from facette.scene.material import Lit
from facette.scene.scene import Scene
from facette.vector.html import document
from facette.vector.shards import portrait
from facette.vector.shards.figure import MAX_SHARDS, MIN_SHARDS, Figure, caption
from facette.vector.shards.libraries import library
from facette.vector.shards.page import shards_page

DEFAULT_COUNT = 200
MAX_FIGURES = 100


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

    An animated model also makes a little of its own movement. One without colours takes those of
    `scheme`, from 0 to 5. The rest is as in `render`, except that with no camera, view or azimuth
    it is seen from the side that shows most.
    """
    count, scene = _count(count), scene_of(model)
    scheme = checks.whole_number(0)(scheme, "scheme")
    check_framing(camera, framing)
    return portrait.figure_of(
        portrait_of(scene, camera, time, animation, framing),
        count,
        _name(model, scene) if name is None else name,
        scheme if _is_plain(scene) else None,
    )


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


def _is_plain(scene: Scene) -> bool:
    """Whether the user or the file gave it no colours, or only the one grey that exporters do."""
    colors = set()
    for mesh in scene.objects.ids_by_mesh():
        material = mesh.material
        paints = mesh.face_colors, mesh.vertex_colors, getattr(material, "texture", None)
        if mesh.color is not None or any(paint is not None for paint in paints):
            return False
        if material is not None:
            if not isinstance(material, Lit) or material.emissive_map is not None:
                return False
            colors.add(material.color[:3])
    return len(colors) <= 1 and all(min(color) > max(0.4, max(color) - 0.03) for color in colors)

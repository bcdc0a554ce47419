"""A scene as vectors in memory."""

from dataclasses import fields
from typing import Any

from facette.api.effects import EFFECT_OPTIONS, background_of, with_effects
from facette.api.subjects import FRAMING, CameraLike, camera_of, scene_of, size_of
from facette.errors import Error
from facette.scene.animation import Animation
from facette.scene.camera import Size
from facette.scene.effects import OUTLINES, line_kinds
from facette.scene.scene import Scene
from facette.vector import compose
from facette.vector.backdrop import over_color, over_photo
from facette.vector.drawing import Drawing
from facette.vector.style import Style

STYLE_OPTIONS = tuple(field.name for field in fields(Style))
MOMENT_OPTIONS = ("background", "time", "animation", *EFFECT_OPTIONS)
"""Those that `render` has too."""


def draw(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    *,
    background: Any = None,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    **options: Any,
) -> Drawing:
    """The shapes that show of a scene. The arguments mean what they do for `render`.

    Args:
        options: those of `facette.vector.style.Style`, such as `shading="flat"`; those of
            `Linework`, whose `lines` may also name "intersections"; and with no camera those of
            `Camera.fit`, such as `view="top"`.
    """
    check_names(options, (*STYLE_OPTIONS, *MOMENT_OPTIONS, *FRAMING))
    style, (color, photo) = Style(**taken(options, STYLE_OPTIONS)), background_of(background)
    size = size_of(camera, size, photo)
    dressed, intersections = _with_lines(scene_of(scene), style, options)
    posed = dressed.at(time, animation)
    camera = camera_of(posed, camera, size, options)
    drawing = compose.draw(posed, camera, size, time, style, intersections)
    if photo is not None:
        return over_photo(drawing, photo, stretch=camera.K is not None)
    return drawing if color is None else over_color(drawing, color)


def _with_lines(scene: Scene, style: Style, options: dict[str, Any]) -> tuple[Scene, bool]:
    """`with_effects`, and whether to draw intersections, which an outline has only in vectors."""
    if options.get("lines") is not None:
        kinds = line_kinds((*OUTLINES, "intersections"))(options["lines"], "lines")
        options["lines"] = [kind for kind in kinds if kind != "intersections"]
        return with_effects(scene, options), "intersections" in kinds
    if style.shading == "none" and scene.linework is None and not options.get("wireframe"):
        options["lines"] = True
    dressed = with_effects(scene, options)
    return dressed, not scene.linework and getattr(dressed.linework, "lines", ()) == OUTLINES


def check_names(options: dict[str, Any], known: tuple[str, ...]) -> None:
    for name in options:
        if name not in known:
            raise Error(f"vector output has no option {name!r}; it has {', '.join(known)}")


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}

"""A scene as vectors in memory."""

from dataclasses import fields
from typing import Any

from facette.api.subjects import FRAMING, CameraLike, camera_of, scene_of, size_of
from facette.errors import Error
from facette.scene.animation import Animation
from facette.scene.camera import Size
from facette.scene.color import ColorLike, as_color
from facette.vector import compose
from facette.vector.drawing import Drawing
from facette.vector.style import Style

STYLE_OPTIONS = tuple(field.name for field in fields(Style))
MOMENT_OPTIONS = ("background", "time", "animation")


def draw(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    *,
    background: ColorLike | None = None,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    **options: Any,
) -> Drawing:
    """The shapes that show of a scene. The arguments mean what they do for `render`.

    Args:
        options: those of `facette.vector.style.Style`, such as `shading="flat"` or `lines=True`,
            and with no camera those of `Camera.fit`, such as `view="top"`.
    """
    check_names(options, (*STYLE_OPTIONS, *FRAMING))
    style, size = Style(**taken(options, STYLE_OPTIONS)), size_of(camera, size)
    backdrop = None if background is None else as_color(background, "background")
    posed = scene_of(scene).at(time, animation)
    return compose.draw(posed, camera_of(posed, camera, size, options), size, style, backdrop)


def check_names(options: dict[str, Any], known: tuple[str, ...]) -> None:
    for name in options:
        if name not in known:
            raise Error(f"vector output has no option {name!r}; it has {', '.join(known)}")


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}

"""A scene as vectors: in memory, or in a file."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from facette.api.subjects import FRAMING, CameraLike, camera_of, scene_of, size_of
from facette.errors import Error
from facette.images.files import PathLike, check_destination, whole_file
from facette.scene.animation import Animation
from facette.scene.camera import Size
from facette.scene.color import ColorLike, as_color
from facette.vector import compose
from facette.vector.drawing import Drawing
from facette.vector.page import Page
from facette.vector.style import Style

VECTOR_EXTENSIONS = (".svg", ".pdf")

_STYLE = tuple(field.name for field in fields(Style))
_PAGE = tuple(field.name for field in fields(Page))
_MOMENT = ("background", "time", "animation")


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
    _check_names(options, (*_STYLE, *FRAMING))
    style, size = Style(**_taken(options, _STYLE)), size_of(camera, size)
    backdrop = None if background is None else as_color(background, "background")
    posed = scene_of(scene).at(time, animation)
    return compose.draw(posed, camera_of(posed, camera, size, options), size, style, backdrop)


def export(
    scene: Any, path: PathLike, camera: CameraLike = None, size: Size | None = None, **options: Any
) -> None:
    """Write a scene, or a Drawing of one, as vectors. The extension picks the format.

    Args:
        options: those of `draw`, and of `facette.vector.page.Page`, such as `page_width="120mm"`.
    """
    format = check_destination(path, VECTOR_EXTENSIONS).removeprefix(".")
    _check_names(options, (*_MOMENT, *_STYLE, *_PAGE, *FRAMING))
    page = Page(**_taken(options, _PAGE))
    if not isinstance(scene, Drawing):
        scene = draw(scene, camera, size, **options)
    elif options or camera is not None or size is not None:
        raise Error(f"a Drawing is drawn already, so its only options are {', '.join(_PAGE)}")
    contents = getattr(import_module(f"facette.vector.{format}"), f"as_{format}")(scene, page)
    with whole_file(path) as file:
        file.write(contents)


def _check_names(options: dict[str, Any], known: tuple[str, ...]) -> None:
    for name in options:
        if name not in known:
            raise Error(f"vector output has no option {name!r}; it has {', '.join(known)}")


def _taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}

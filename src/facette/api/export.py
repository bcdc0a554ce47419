"""A scene as a file of vectors, or as a web page."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from facette.api.draw import MOMENT_OPTIONS, STYLE_OPTIONS, check_names, draw, taken
from facette.api.subjects import FRAMING, CameraLike
from facette.errors import Error
from facette.images.files import PathLike, check_destination, whole_file
from facette.scene.camera import Size
from facette.vector.drawing import Drawing
from facette.vector.page import Page

VECTOR_EXTENSIONS = (".svg", ".pdf")
PAGE_EXTENSIONS = (".html", ".htm")

_PAGE = tuple(field.name for field in fields(Page))


def export(
    scene: Any, path: PathLike, camera: CameraLike = None, size: Size | None = None, **options: Any
) -> None:
    """Write a scene, or a Drawing of one, as vectors. The extension picks the format.

    Args:
        options: those of `draw`, and of `facette.vector.page.Page`, such as `page_width="120mm"`.

    For .html there are also those of `facette.vector.html.options.WebPage`, and:
        kind: "clip-path" (the default), "canvas", or "pixels", which also takes Frames, a Film or
            arrays in place of a scene.
        turntable, play, frames, fps: as for `render_turntable` and `render_animation`. A list of
            Drawings plays too.
    """
    format = check_destination(path, VECTOR_EXTENSIONS + PAGE_EXTENSIONS).removeprefix(".")
    if f".{format}" in PAGE_EXTENSIONS:
        from facette.api.pages import write_page

        return write_page(scene, path, camera, size, options)
    check_names(options, (*MOMENT_OPTIONS, *STYLE_OPTIONS, *_PAGE, *FRAMING))
    page = Page(**taken(options, _PAGE))
    if not isinstance(scene, Drawing):
        scene = draw(scene, camera, size, **options)
    elif options or camera is not None or size is not None:
        raise Error(f"a Drawing is drawn already, so its only options are {', '.join(_PAGE)}")
    contents = getattr(import_module(f"facette.vector.{format}"), f"as_{format}")(scene, page)
    with whole_file(path) as file:
        file.write(contents)

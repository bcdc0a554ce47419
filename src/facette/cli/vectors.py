"""The part of `facette render` that writes vectors and web pages."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facette.cli import effects, options
from facette.cli.options import given
from facette.errors import Error

if TYPE_CHECKING:
    from facette.scene.scene import Scene

_PAGES = (".html", ".htm")
_EXTENSIONS = (".svg", ".pdf", *_PAGES)
_OWN = (
    *("shading", "cull", "tolerance", "texture_scale"),
    *("precision", "page_width", "per_face"),
)
_FOR_PAGES = ("kind", "fragment", "title", "per_object", "shades")
_MOTION = ("turntable", "play", "frames", "fps")
_FOR_PIXELS = ("quality", "outputs", "depth_scale", "sheet")
_RENDERED_KINDS = ("pixels", "webgl")
_KIND_HELP = (
    "clip-path (default), canvas, webgl: a viewer to orbit, or pixels: a div each, by default 80x60"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = options.group(parser, "vectors")
    add("--shading KIND", str, "smooth (default), flat, or none for a line drawing")
    add("--cull SIDE", str, "drop the back or the front of every face")
    add("--tolerance N", float, "255ths by which smooth colours may be off (default: 2)")
    add("--texture-scale N", float, "texels per pixel (default: 2)")
    add("--precision PIXELS", float, "of coordinates (default: 0.01, or 0.125 for many faces)")
    add("--page-width LENGTH", str, "such as 120mm or 5in")
    add("--per-face", None, "keep a shape for each face")

    add = options.group(parser, "web pages")
    add("--kind KIND", str, _KIND_HELP)
    add("--fragment", None, "write only the picture, to paste into another page")
    add("--title TEXT", str, "(default: the name of OUT)")
    add("--per-object", None, "keep divs for each object")
    add("--shades N", int, "the most colours for lit surfaces (default: as many as show)")


def is_wanted(args: argparse.Namespace) -> bool:
    return Path(args.output).suffix.lower() in _EXTENSIONS


def check(args: argparse.Namespace) -> None:
    """Refuse the options that are for the other kind of output."""
    from facette.images import check_destination

    def refuse(unfit: Iterable[str], cause: str) -> None:
        for name in unfit:
            raise Error(f"--{name.replace('_', '-')} {cause}")

    is_page = Path(args.output).suffix.lower() in _PAGES
    if not is_page:
        refuse(given(args, *_FOR_PAGES), "is only for .html")
    if not is_wanted(args):
        return refuse(given(args, *_OWN), "is only for .svg or .pdf, and for .html")
    check_destination(args.output, _EXTENSIONS)
    if args.kind not in _RENDERED_KINDS:
        cause = "cannot go with vectors; it needs a picture, or .html with --kind webgl or pixels"
        refuse(given(args, *effects.SHADOW_OPTIONS), cause)
    unfit = [*_FOR_PIXELS, *(() if is_page else _MOTION)]
    unfit += ["samples"] * (args.kind not in _RENDERED_KINDS)
    cause = f"cannot go with {'.html' if is_page else '.svg or .pdf'}"
    refuse([*given(args, *unfit), *["bits"] * (args.bits == 16)], cause)
    if not (args.turntable or args.play):
        refuse(
            given(args, "frames", *["fps"] * (args.kind != "webgl")), "needs --turntable or --play"
        )


def write(scene: "Scene", args: argparse.Namespace, settings: dict[str, Any]) -> None:
    from facette.api.export import export

    if args.kind in _RENDERED_KINDS:
        settings["size"] = args.size
    export(scene, args.output, **settings, **given(args, *_OWN, *_FOR_PAGES, *_MOTION))

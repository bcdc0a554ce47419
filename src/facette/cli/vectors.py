"""The part of `facette render` that writes vectors."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facette.cli import options
from facette.cli.options import given
from facette.errors import Error

if TYPE_CHECKING:
    from facette.scene.scene import Scene

_EXTENSIONS = (".svg", ".pdf")
_OWN = (
    *("shading", "cull", "tolerance", "texture_scale"),
    *("lines", "hidden_lines", "crease_angle", "line_color", "line_width"),
    *("precision", "page_width", "per_face"),
)
_FOR_PIXELS = (
    *("samples", "quality", "outputs", "depth_scale"),
    *("sheet", "turntable", "play", "frames", "fps"),
)
_LINES_HELP = "silhouettes, creases, boundaries, intersections or edges (default: all but edges)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = options.group(parser, "vectors")
    add("--shading KIND", str, "smooth (default), flat, or none for a line drawing")
    add("--cull SIDE", str, "drop the back or the front of every face")
    add("--tolerance N", float, "255ths by which smooth colours may be off (default: 2)")
    add("--texture-scale N", float, "texels per pixel (default: 2)")
    add("--lines KIND,...", options.names, _LINES_HELP, nargs="?", const=True)
    add("--hidden-lines HOW", str, "removed (default) or dashed")
    add("--crease-angle DEGREES", float, "the least fold that gets a line (default: 40)")
    add("--line-color COLOR", options.color, "(default: black)")
    add("--line-width PIXELS", float, "(default: 1)")
    add("--precision PIXELS", float, "of coordinates (default: 0.01, or 0.125 for many faces)")
    add("--page-width LENGTH", str, "such as 120mm or 5in")
    add("--per-face", None, "keep a shape for each face")


def is_wanted(args: argparse.Namespace) -> bool:
    return Path(args.output).suffix.lower() in _EXTENSIONS


def check(args: argparse.Namespace) -> None:
    """Refuse the options that are for the other kind of output."""
    from facette.images import check_destination

    if is_wanted(args):
        check_destination(args.output, _EXTENSIONS)
        unfit, cause = [*given(args, *_FOR_PIXELS), *["bits"] * (args.bits == 16)], "cannot go with"
    else:
        unfit, cause = [*given(args, *_OWN)], "is only for"
    if unfit:
        raise Error(f"--{unfit[0].replace('_', '-')} {cause} {' or '.join(_EXTENSIONS)}")


def write(scene: "Scene", args: argparse.Namespace, settings: dict[str, Any]) -> None:
    from facette.api.export import export

    export(scene, args.output, **settings, **given(args, *_OWN))

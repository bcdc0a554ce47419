"""Cut models into coloured triangles, on a page where each figure morphs into the next."""

import argparse
from pathlib import Path
from typing import Any

from facette.cli import options
from facette.cli.options import given

_EACH = "once, or once for each figure"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FIGURE... -o OUT.html [options]"
    parser.add_argument(
        "figures",
        nargs="+",
        metavar="FIGURE",
        help="a model, an SVG file of polygons, or several poses as one.svg,two.svg",
    )
    parser.add_argument("-o", "--output", required=True, metavar="OUT.html")

    add = options.group(parser, "page")
    add("--count 30-1000", int, "triangles in each figure (default: 200 for models)")
    add("--title TEXT", str, "the heading")
    add("--name TEXT", str, "a caption; once for each figure", dest="names", action="append")
    add("--background COLOR", options.color, _EACH, dest="backgrounds", action="append")
    add("--interval SECONDS", float, "of rest; 0 waits for a click (default: 5)")

    add = options.group(parser, "view of each model (default: the side that shows most)")
    add("--view NAME", str, "as in `facette render`")
    add("--azimuth DEGREES", float, _EACH, action="append")
    add("--elevation DEGREES", float, "(default: 10)")
    add("--up AXIS", options.direction, "such as z or -y (default: the format's)")


def run(args: argparse.Namespace) -> None:
    from facette.api.shards import shards

    page = given(args, "count", "title", "names", "backgrounds", "interval")
    view = given(args, "view", "azimuth", "elevation", "up")
    shards([_figure(text) for text in args.figures], args.output, **page, **view)


def _figure(text: str) -> Any:
    from facette.vector.shards.figure import Figure

    has_poses = ".svg," in text.lower() and not Path(text).exists()
    return Figure.from_svg(text.split(",")) if has_poses else text

"""Write the WebGL page of a model or a shader, print its path, and open it in a browser."""

import argparse

from facette.cli import options, staging
from facette.cli.options import given
from facette.errors import Error

_PAGE = ("fps", "turntable", "exact_textures", "title")
_SHADER = ("size", "time", "fps", "title")
_ALWAYS = ("run", "model", "output", "no_browser")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [options]"
    parser.add_argument(
        "-o", "--output", metavar="OUT.html", help="(default: in a new temporary folder)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only write the page")
    staging.add_arguments(parser, size_help="(default: the browser's window)")

    add = options.group(parser, "page")
    add("--turntable", None, "keep turning around the model")
    add("--fps N", float, "poses recorded for each second of an animation (default: 30)")
    add("--exact-textures", None, "store no texture as JPEG or in half floats")
    add("--title TEXT", str, "(default: the name of MODEL)")


def run(args: argparse.Namespace) -> None:
    from pathlib import Path

    from facette.api.export import PAGE_EXTENSIONS
    from facette.api.shade import is_shader
    from facette.api.webgl import view
    from facette.images import check_destination

    if args.output is not None:
        check_destination(args.output, PAGE_EXTENSIONS)
    subject: object = Path(args.model)
    if is_shader(subject):
        for name, value in vars(args).items():
            if value not in (None, []) and name not in (*_ALWAYS, *_SHADER):
                raise Error(f"--{name.replace('_', '-')} is for models, not for a shader")
        settings = given(args, *_SHADER)
    else:
        subject, settings = staging.scene_and_settings(args)
        settings |= {"title": Path(args.model).name} | given(args, *_PAGE)
    print(view(subject, path=args.output, browser=not args.no_browser, **settings))

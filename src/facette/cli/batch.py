"""Render many models to thumbnails or datasets. Run it again to resume or to bring up to date."""

import argparse

from facette.cli import options
from facette.errors import Error

_SETTINGS = (
    *("layout", "size", "background", "samples", "environment", "time", "root", "format"),
    *("quality", "view", "azimuth", "elevation", "orthographic", "up", "fov", "margin", "views"),
    *("cameras", "seed", "outputs", "millimetres", "workers", "threads", "scheduler", "timeout"),
    *("force", "animation", "lines", "shadows", "ground", "ambient_occlusion"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL_OR_FOLDER... -o FOLDER [options]"
    parser.add_argument(
        "models",
        nargs="+",
        metavar="MODEL_OR_FOLDER",
        help="a model, a folder to search for models, or a .txt file with one of those a line",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="where to write")

    add = options.group(parser, "every layout")
    add("--layout NAME", str, "thumbnails (default), nerf (default with --views), bop or npz")
    add("--size WxH", options.size, "(default: 256x256)")
    add("--background COLOR", options.color, "(default: transparent, or black for bop)")
    add("--samples {1,4}", int, "per pixel (default: 4)", choices=(1, 4))
    add("--environment PICTURE", str, "light from a panorama, or `studio`")
    add("--time SECONDS", float, "the moment of an animated model")
    add("--animation NAME", options.index_or_name, "by name or index, for models that have any")
    add("--up AXIS", options.direction, "such as z or -y (default: each format's)")
    add("--elevation DEGREES", _range, "above the horizon; for many views also LOW,HIGH")
    add("--fov DEGREES", float, "the vertical field of view (default: 30)")
    add("--margin SHARE", float, "left free on each side (default: 0.05)")
    add("--root FOLDER", str, "also let the models read files under this folder")

    add = options.group(parser, "thumbnails")
    add("--format NAME", str, "png (default), jpg or webp")
    add("--quality 1-100", int, "of JPEG and WebP")
    add("--view NAME", str, "as for `facette render`")
    add("--azimuth DEGREES", float, "to the right of the front")
    add("--orthographic", None, "no perspective")
    add("--lines", None, "an outline")
    add("--shadows", None, "from the key light")
    add("--ground", None, "catch shadows on an invisible floor")
    add("--ambient-occlusion", None, "darken corners and hollows")

    add = options.group(parser, "many views: nerf, bop and npz")
    add("--views N", int, "of each model (default: 24)")
    add("--cameras NAME", str, "sphere (default), hemisphere or orbit")
    add("--seed N", int, "picks the cameras (default: 0)")
    add("--outputs NAME,...", options.names, "for nerf and npz, as for `facette render`")
    add("--millimetres N", float, "for bop, in a unit (default: 1000 for glTF and DAE, or else 1)")

    add = options.group(parser, "running")
    add("--workers N", int, "local processes (default: one for each core)")
    add("--scheduler ADDRESS", str, "run on a Dask cluster that shares this file system")
    add("--threads N", int, "for each model (default: a worker's share of the cores)")
    add("--timeout SECONDS", float, "after which a model fails")
    add("--force", None, "also render what is up to date")


def run(args: argparse.Namespace) -> None:
    from facette.batch.run import render_files

    settings = options.given(args, *_SETTINGS)
    if args.views is not None:
        settings.setdefault("layout", "nerf")
    report = render_files(args.models, args.output, progress=True, **settings)
    print(report)
    if report.failed:
        raise Error(f"{len(report.failed):,} of {len(report.names):,} models failed")


def _range(text: str) -> float | list[float]:
    try:
        return [float(end) for end in text.split(",", 1)] if "," in text else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not DEGREES or LOW,HIGH") from None

"""Draw a model. The extension of OUT picks the format."""

import argparse
import sys

from facette.cli import options, staging, vectors
from facette.cli.options import given
from facette.errors import Error

_SHEET_HELP = "a contact sheet of views, each of --size (default: six of 400x300)"
_OUTPUTS_HELP = (
    "color (default), depth, normal, object_id, face_id, triangle_id, barycentric, position; "
    ".npz holds all, otherwise the others go to names such as OUT.depth.png"
)
_TERMINAL_HELP = "show it as blocks, blocks256, kitty, iterm or sixel (default: to suit TERM)"

# The options in each pair ask for different cameras, or for different kinds of result.
_CONFLICTS = [
    *((fixed, other) for fixed in ("eye", "camera") for other in ("turntable", "sheet")),
    *(("sheet", other) for other in ("view", "azimuth", "elevation", "turntable", "play")),
    *(("show", other) for other in ("turntable", "play")),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL -o OUT [options]"
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=".png, .jpg, .webp, .svg, .pdf, .html, .npy or .npz; for moving pictures .gif, .png, "
        ".webp, .mp4, .html or a name such as %%04d.png",
    )
    parser.add_argument(
        "--show", action="store_const", const=True, help="show it in the terminal, as with no OUT"
    )
    parser.add_argument("--terminal", metavar="STYLE", help=_TERMINAL_HELP)
    staging.add_arguments(parser)
    options.add_threads(parser)

    add = options.group(parser, "films and sheets")
    add("--play", None, "play the animation")
    add("--turntable", None, "go once around the model")
    add("--frames N", int, "(default: 90 for a turn, or the whole animation)")
    add("--fps N", float, "(default: 30)")
    add("--sheet VIEW,...", options.names, _SHEET_HELP, nargs="?", const=[])

    add = options.group(parser, "pixels and data")
    add("--quality 1-100", int, "of JPEG, WebP and MP4")
    add("--outputs NAME,...", options.names, _OUTPUTS_HELP)
    add("--bits {8,16}", int, "16 writes data to PNG as numbers", choices=(8, 16), default=8)
    add("--depth-scale N", float, "16-bit steps per unit of depth (default: 1000)")
    add("--device {cpu,gpu}", str, "gpu draws with OpenGL (default: cpu)", choices=("cpu", "gpu"))
    vectors.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from facette.api import series
    from facette.api.render import render
    from facette.images import is_frame_pattern
    from facette.jit import set_threads

    moving = _check(args)
    set_threads(args.threads)
    scene, settings = staging.scene_and_settings(args)
    settings |= given(args, "outputs", "device")
    if args.sheet is None:
        settings = staging.default_size(args) | settings
    if vectors.is_wanted(args):
        vectors.write(scene, args, settings)
        return
    saving = given(args, "bits", "depth_scale", "quality")

    if not moving:
        if args.sheet is None:
            frame = render(scene, **settings)
        else:
            frame = series.render_sheet(scene, args.sheet or series.SHEET_VIEWS, **settings)
        if args.output:
            frame.save_all(args.output, **saving)
        if args.show is not None:
            frame.show(style=args.terminal)
        return
    settings |= given(args, "frames", "fps")
    if args.turntable:
        film = series.render_turntable(scene, play=bool(args.play), **settings)
    else:
        film = series.render_animation(scene, **settings)
    if is_frame_pattern(args.output):
        film.save_frames(args.output, progress=True, **saving)
    else:
        film.save(args.output, progress=True, quality=args.quality)


def _check(args: argparse.Namespace) -> bool:
    """Refuse what cannot work before the model is read. Returns whether the result moves."""
    from pathlib import Path

    from facette.images import ANIMATION_EXTENSIONS, check_destination, is_frame_pattern
    from facette.images.terminal import check_style
    from facette.images.writing import check_quality
    from facette.raster.frame import FRAME_EXTENSIONS, check_format
    from facette.raster.outputs import output_names

    if args.terminal is not None:
        check_style(args.terminal)
        args.show = True
    if not args.output:
        if args.show is None and (args.turntable or args.play or not sys.stdout.isatty()):
            raise Error("give -o OUT to write a file, or --show for a still picture in a terminal")
        args.output, args.show = "", True
    options.refuse_pairs(args, _CONFLICTS)
    check_quality(args.quality)
    vectors.check(args)
    if vectors.is_wanted(args):
        if args.show is not None:
            raise Error("--show is for pixels, so it cannot go with .svg, .pdf or .html")
        return False

    moving = bool(args.turntable or args.play)
    is_film = Path(args.output).suffix.lower() in {*ANIMATION_EXTENSIONS} - {*FRAME_EXTENSIONS}
    if not moving and (is_film or given(args, "frames", "fps")):
        raise Error("for a moving picture, add --turntable or --play")
    in_one_file = moving and not is_frame_pattern(args.output)
    if in_one_file:
        check_destination(args.output, ANIMATION_EXTENSIONS)
    elif args.output:
        check_format(args.output, args.bits)
    several = len(output_names(args.outputs or "color")) > 1
    if (in_one_file or args.sheet is not None) and (several or args.bits == 16):
        raise Error("an animation or a sheet holds one output, as a picture to look at")
    return moving

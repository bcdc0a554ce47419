"""Draw a model. The extension of OUT picks the format."""

import argparse
from typing import TYPE_CHECKING, Any

from facette.cli import options, vectors
from facette.cli.options import given
from facette.errors import Error

if TYPE_CHECKING:
    from facette.scene.scene import Scene

_SIZE = (800, 600)
_ORBIT = ("view", "azimuth", "elevation", "margin")
_LENS = ("up", "fov", "orthographic")

_SHEET_HELP = "a contact sheet of views, each of --size (default: six of 400x300)"
_OUTPUTS_HELP = (
    "color (default), depth, normal, object_id, face_id, triangle_id, barycentric; "
    ".npz holds all, otherwise the others go to names such as OUT.depth.png"
)

# The options in each pair ask for different cameras, or for different kinds of result.
_CONFLICTS = [
    *((fixed, other) for fixed in ("eye", "camera") for other in (*_ORBIT, "turntable", "sheet")),
    *(("camera", other) for other in ("eye", *_LENS)),
    *(("sheet", other) for other in ("view", "azimuth", "elevation", "turntable", "play")),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL -o OUT [options]"
    options.add_model(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=".png, .jpg, .webp, .svg, .pdf, .html, .npy or .npz; for moving pictures .gif, .png, "
        ".webp, .mp4, .html or a name such as %%04d.png",
    )
    options.add_threads(parser)

    add = options.group(parser, "picture")
    add("--size WxH", options.size, "(default: 800x600)")
    add("--background COLOR", options.color, "a CSS name, hex or R,G,B (default: transparent)")
    add("--samples {1,4}", int, "per pixel (default: 4)", choices=(1, 4))
    add("--quality 1-100", int, "of JPEG, WebP and MP4")
    add("--environment PICTURE", str, "light from a panorama (.hdr or any picture), or `studio`")

    add("--device NAME", str, "cpu (default), or gpu for OpenGL", choices=("cpu", "gpu"))

    add = options.group(parser, "camera")
    add("--view NAME", str, "three-quarter (default), front, back, left, right, top, bottom or iso")
    add("--azimuth DEGREES", float, "to the right of the front")
    add("--elevation DEGREES", float, "above the horizon")
    add("--margin SHARE", float, "left free on each side (default: 0.05)")
    add("--up AXIS", options.direction, "such as z or -y (default: the format's)")
    add("--fov DEGREES", float, "the vertical field of view")
    add("--orthographic", None, "no perspective")
    add("--eye X,Y,Z", options.vector, "put the camera here")
    add("--target X,Y,Z", options.vector, "where it looks from --eye (default: the middle)")
    add("--camera NAME", options.index_or_name, "the file's own, by name or index")
    add("--sheet VIEW,...", options.names, _SHEET_HELP, nargs="?", const=[])

    add = options.group(parser, "motion")
    add("--animation NAME", options.index_or_name, "by name or index (default: the first)")
    add("--time SECONDS", float, "the moment to show, or to play from")
    add("--play", None, "play the animation")
    add("--turntable", None, "go once around the model")
    add("--frames N", int, "(default: 90 for a turn, or the whole animation)")
    add("--fps N", float, "(default: 30)")

    add = options.group(parser, "data")
    add("--outputs NAME,...", options.names, _OUTPUTS_HELP)
    add("--bits {8,16}", int, "16 writes data to PNG as numbers", choices=(8, 16), default=8)
    add("--depth-scale N", float, "16-bit steps per unit of depth (default: 1000)")
    vectors.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from facette.api import series
    from facette.api.render import render
    from facette.images import is_frame_pattern
    from facette.jit import set_threads

    moving = _check(args)
    set_threads(args.threads)
    scene = options.load_model(args)
    if args.environment is not None:
        _light(scene, args.environment)
    settings = given(args, "size", "samples", "background", "time", "animation", "outputs")
    settings |= given(args, "device")
    settings |= _camera(args, scene)
    if vectors.is_wanted(args):
        vectors.write(scene, args, {"size": _SIZE} | settings)
        return
    saving = given(args, "bits", "depth_scale", "quality")

    if args.sheet is not None:
        sheet = series.render_sheet(scene, args.sheet or series.SHEET_VIEWS, **settings)
        sheet.save(args.output, **saving)
        return
    settings.setdefault("size", _SIZE)
    if not moving:
        render(scene, **settings).save_all(args.output, **saving)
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
    from facette.images.writing import check_quality
    from facette.raster.frame import FRAME_EXTENSIONS, check_format
    from facette.raster.outputs import output_names

    for pair in _CONFLICTS:
        if len(given(args, *pair)) == 2:
            raise Error("--{} cannot go with --{}".format(*pair))
    if args.target is not None and args.eye is None:
        raise Error("--target needs --eye")
    check_quality(args.quality)
    vectors.check(args)
    if vectors.is_wanted(args):
        return False

    moving = bool(args.turntable or args.play)
    is_film = Path(args.output).suffix.lower() in {*ANIMATION_EXTENSIONS} - {*FRAME_EXTENSIONS}
    if not moving and (is_film or given(args, "frames", "fps")):
        raise Error("for a moving picture, add --turntable or --play")
    in_one_file = moving and not is_frame_pattern(args.output)
    if in_one_file:
        check_destination(args.output, ANIMATION_EXTENSIONS)
    else:
        check_format(args.output, args.bits)
    several = len(output_names(args.outputs or "color")) > 1
    if (in_one_file or args.sheet is not None) and (several or args.bits == 16):
        raise Error("an animation or a sheet holds one output, as a picture to look at")
    return moving


def _camera(args: argparse.Namespace, scene: "Scene") -> dict[str, Any]:
    from facette.scene.camera import Camera

    if args.eye is None:
        return given(args, "camera", *_ORBIT, *_LENS)
    target = args.target
    if target is None:
        bounds = scene.at(args.time or 0.0, args.animation).bounds
        target = (0, 0, 0) if bounds is None else bounds.mean(axis=0)
    lens: dict[str, Any] = {"up": scene.up} | given(args, *_LENS)
    return {"camera": Camera.look_at(args.eye, target, **lens)}


def _light(scene: "Scene", picture: str) -> None:
    from facette.images import read_linear_image
    from facette.scene.light import Environment

    scene.environment = Environment(None if picture == "studio" else read_linear_image(picture))

"""Run a fragment shader on every pixel. The extension of OUT picks the format."""

import argparse
from pathlib import Path
from typing import Any

from facette.cli import options
from facette.cli.options import given
from facette.errors import Error

_SIZE = (800, 600)
_PAGES = (".html", ".htm")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s SHADER -o OUT [options]"
    add = parser.add_argument
    add(
        "shader",
        type=Path,
        metavar="SHADER",
        help="GLSL with main() or Shadertoy's mainImage(), or a .py file with fragment(f, u)",
    )
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=".png, .jpg, .webp or .npy; for moving pictures .gif, .apng, .mp4, a name such as "
        "%%04d.png, or .png and .webp with --duration; .html for a page with live time and mouse",
    )
    add("--size", type=options.size, metavar="WxH", help="(default: 800x600, or a page's window)")
    add("--quality", type=int, metavar="1-100", help="of JPEG, WebP and MP4")
    add("--device", choices=("cpu", "gpu"), help="gpu is OpenGL (default: cpu)")
    options.add_threads(parser)

    add = parser.add_argument_group("inputs").add_argument
    add("--time", type=float, metavar="SECONDS", help="the moment to show, or to play from")
    add("--mouse", type=_numbers, metavar="X,Y", help="in pixels from the lower left")
    add(
        "--uniform",
        type=_uniform,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a number or a vector, such as tint=1,0.5,0; may be repeated",
    )
    add(
        "--texture",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="a picture, such as iChannel0=noise.png; may be repeated",
    )

    add = parser.add_argument_group("motion").add_argument
    add("--duration", type=float, metavar="SECONDS", help="(default: 3)")
    add("--frames", type=int, metavar="N", help="in place of --duration")
    add("--fps", type=float, metavar="N", help="(default: 30)")


def run(args: argparse.Namespace) -> None:
    from facette.api.shade import shade, shade_animation
    from facette.images import ANIMATION_EXTENSIONS, check_destination, is_frame_pattern
    from facette.jit import set_threads
    from facette.raster.frame import FRAME_EXTENSIONS

    set_threads(args.threads)
    extensions = sorted({*FRAME_EXTENSIONS, *ANIMATION_EXTENSIONS, *_PAGES})
    extension = check_destination(args.output, extensions)
    settings = given(args, "time", "mouse", "fps")
    settings |= {"uniforms": dict(args.uniform), "textures": dict(args.texture)}
    if extension in _PAGES:
        from facette.api.webgl import write_shader

        for name in given(args, "duration", "frames", "quality", "device"):
            raise Error(f"--{name} cannot go with {extension}, which runs the shader live")
        return write_shader(args.shader, args.output, args.size, settings)

    settings |= {"size": _SIZE} | given(args, "size", "device")
    length = given(args, "duration", "frames")
    if length or extension not in FRAME_EXTENSIONS or is_frame_pattern(args.output):
        film = shade_animation(args.shader, **settings, **length)
        film.save(args.output, quality=args.quality, progress=True)
    else:
        shade(args.shader, **settings).save(args.output, quality=args.quality)


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.strip() or not value:
        raise argparse.ArgumentTypeError(f"{text!r} needs a name, then = and a value")
    return name.strip(), value


def _uniform(text: str) -> tuple[str, Any]:
    name, value = _assignment(text)
    numbers = _numbers(value)
    return name, numbers[0] if len(numbers) == 1 else numbers


def _numbers(text: str) -> list[float]:
    """Whole numbers stay integers, as they would in Python."""
    words = [word.strip() for word in text.lower().split(",")]
    try:
        return [
            word == "true"
            if word in ("true", "false")
            else (int if word.lstrip("+-").isdecimal() else float)(word)
            for word in words
        ]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers, such as 1,0.5,0") from None

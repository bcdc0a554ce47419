"""The options that set up a model and a camera, for every command that shows one."""

import argparse
from typing import TYPE_CHECKING, Any

from facette.cli import effects, options, section
from facette.cli.options import given
from facette.errors import Error

if TYPE_CHECKING:
    from facette.scene.scene import Scene

_SIZE = (800, 600)
_SIZE_HELP = "(default: 800x600, or the photo's)"
_ORBIT = ("view", "azimuth", "elevation", "margin")
_LENS = ("up", "fov", "orthographic")
_BACKGROUND_HELP = "a CSS name, hex, R,G,B or a photo's file (default: transparent)"

# The options in each pair ask for different cameras.
_CONFLICTS = [
    *((fixed, other) for fixed in ("eye", "camera") for other in _ORBIT),
    *(("camera", other) for other in ("eye", *_LENS)),
]


def add_arguments(parser: argparse.ArgumentParser, size_help: str = _SIZE_HELP) -> None:
    options.add_model(parser)
    add = options.group(parser, "picture")
    add("--size WxH", options.size, size_help)
    add("--background COLOR", options.color, _BACKGROUND_HELP)
    add("--samples {1,4}", int, "per pixel (default: 4)", choices=(1, 4))
    add("--environment PICTURE", str, "light from a panorama (.hdr or any picture), or `studio`")
    add("--animation NAME", options.index_or_name, "by name or index (default: the first)")
    add("--time SECONDS", float, "the moment to show, or to play from")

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
    section.add_arguments(parser)
    effects.add_arguments(parser)


def scene_and_settings(args: argparse.Namespace) -> tuple["Scene", dict[str, Any]]:
    """The model, and the keyword arguments for `render` or `export`."""
    options.refuse_pairs(args, _CONFLICTS)
    if args.target is not None and args.eye is None:
        raise Error("--target needs --eye")
    settings = given(args, "size", "samples", "background", "time", "animation")
    settings |= effects.settings(args)
    scene = section.apply(options.load_model(args), args)
    if args.up is not None:
        scene.up = args.up
    if args.environment is not None:
        _light(scene, args.environment)
    return scene, settings | _camera(args, scene)


def default_size(args: argparse.Namespace) -> dict[str, Any]:
    """As a setting. A photo keeps its own."""
    from facette.api.effects import is_file_name

    return {} if is_file_name(args.background) else {"size": _SIZE}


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

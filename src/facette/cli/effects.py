"""The options for line work and shadows. Those for lines serve pixels and vectors alike."""

import argparse
from typing import Any

from facette.cli import options
from facette.cli.options import given

SHADOW_OPTIONS = (
    *("shadows", "shadow_resolution"),
    *("ground", "ground_height"),
    *("ambient_occlusion", "occlusion_radius"),
)
_PEN = ("wireframe", "hidden_lines", "crease_angle", "line_color", "line_width", "point_size")
_LINES_HELP = (
    "an outline: silhouettes, creases and boundaries, and in vectors intersections; "
    "or any of those and edges"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = options.group(parser, "lines and points")
    add("--lines KIND,...", options.names, _LINES_HELP, nargs="?", const=True)
    add("--edges", None, "a line along every edge of the file's polygons")
    add("--wireframe", None, "leave out the faces")
    add("--hidden-lines HOW", str, "removed or dashed", choices=("removed", "dashed"))
    add("--crease-angle DEGREES", float, "the least fold that gets a line (default: 40, STL 30)")
    add("--line-color COLOR", options.color, "(default: black)")
    add("--line-width PIXELS", float, "(default: 1, or 1.5 for a model made of lines)")
    add("--point-size PIXELS", float, "for a model made of points")

    add = options.group(parser, "shadows")
    add("--shadows", None, "from the studio's key light, or the file's directional and spot lights")
    add("--shadow-resolution N", int, "texels across; more make sharper shadows (default: 1024)")
    add("--ground", None, "catch shadows on an invisible floor")
    add("--ground-height N", float, "along the up axis (default: the model's lowest point)")
    add("--ambient-occlusion", None, "darken corners and hollows")
    add("--occlusion-radius N", float, "in the model's units (default: 1/8 of its diagonal)")


def settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword options for `render` and `export`. A detail of an effect turns that on."""
    from facette.scene.effects import OUTLINES, AmbientOcclusion, Ground, Shadows

    chosen = given(args, "lines", *_PEN, "shadows", "ground", "ambient_occlusion")
    if args.edges:
        chosen["lines"] = [*(OUTLINES if args.lines is True else args.lines or ()), "edges"]
    if args.shadow_resolution is not None:
        chosen["shadows"] = Shadows(resolution=args.shadow_resolution)
    if args.ground_height is not None:
        chosen["ground"] = Ground(height=args.ground_height)
    if args.occlusion_radius is not None:
        chosen["ambient_occlusion"] = AmbientOcclusion(radius=args.occlusion_radius)
    return chosen

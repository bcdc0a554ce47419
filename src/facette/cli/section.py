"""The options that cut a model open, change its materials and stand it on a mirror."""

import argparse
import math
import re
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

from facette.cli import options
from facette.errors import Error

if TYPE_CHECKING:
    from facette.scene.mesh import Mesh
    from facette.scene.plane import Plane
    from facette.scene.scene import Scene

_SECTION_HELP = (
    "x, y or z cuts away the half nearer the camera, and +z or -z that side; z=10 or z=40%% says "
    "where; A,B,C,D keeps Ax+By+Cz+D >= 0; may be repeated"
)
_MATERIALS = ("flat", "smooth", "normals", "unlit")
_FLOORS = ("mirror", "water")


class _AxisCut(NamedTuple):
    axis: int
    removed: int
    """The side: 1, -1, or 0 for the camera's."""
    place: float
    is_percent: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = options.group(parser, "sections and materials")
    add("--section PLANE", _section, _SECTION_HELP, action="append")
    add("--cap COLOR", options.color, "of the cut, or `hatch` or `none` (default: the part's)")
    add("--hatch SPACING", float, "draw lines across the cut", nargs="?", const=True)
    add("--color COLOR", options.color, "in place of the model's colours and textures")
    add("--back-color COLOR", options.color, "for the back of the faces")
    add("--opacity 0-1", float, "see through the model")
    add("--material KIND", str, ", ".join(_MATERIALS), choices=_MATERIALS)
    add("--floor KIND", str, "stand the model on a mirror or on water", choices=_FLOORS)


def apply(scene: "Scene", args: argparse.Namespace) -> "Scene":
    """Change the scene in place, and return it."""
    if not args.section:
        for name in options.given(args, "cap", "hatch"):
            raise Error(f"--{name} needs --section")
    if options.given(args, "color", "back_color", "opacity", "material"):
        for mesh in scene.objects.ids_by_mesh():
            _restyle(mesh, args)
    if args.section or args.floor:
        posed = scene.at(args.time or 0.0, args.animation)
        planes = [_plane(cut, posed, args) for cut in args.section or ()]
        for node in scene.root.children:  # so that the floor stays whole
            node.clip_planes += tuple(planes)
        if args.floor:
            from facette.scene.floors import reflecting_floor

            scene.add(reflecting_floor(posed, args.floor, args.up))
    return scene


def _section(text: str) -> _AxisCut | list[float]:
    try:
        if match := re.fullmatch(r"\s*([+-]?)([xyz])\s*(?:=([^%]+)(%?))?", text.lower()):
            sign, axis, place, percent = match.groups("")
            removed = int(f"{sign}1") if sign else 0
            cut = _AxisCut(
                "xyz".index(axis), removed, float(place or 50), not place or percent > ""
            )
            if math.isfinite(cut.place):
                return cut
        elif len(numbers := list(map(float, options.names(text)))) == 4:
            return numbers
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a plane such as x, -z, y=40% or 1,1,0,-2")


def _plane(cut: _AxisCut | list[float], scene: "Scene", args: argparse.Namespace) -> "Plane":
    from facette.scene.plane import Plane

    if not isinstance(cut, _AxisCut):
        return Plane(*cut, cap=_cap(args))
    bounds = scene.bounds
    low, high = (0.0, 0.0) if bounds is None else bounds[:, cut.axis]
    place = low + (high - low) * cut.place / 100 if cut.is_percent else cut.place
    if bounds is not None and not low <= place <= high:
        axis = "xyz"[cut.axis]
        raise Error(
            f"--section at {axis}={place:g} misses the model, which spans {low:g} to {high:g}"
        )
    removed = cut.removed or _side_of_camera(scene, args, cut.axis, place)
    a, b, c = [-removed * (axis == cut.axis) for axis in range(3)]
    return Plane(a, b, c, removed * place, cap=_cap(args))


def _side_of_camera(scene: "Scene", args: argparse.Namespace, axis: int, place: float) -> int:
    from facette.api.subjects import camera_of

    settings = {name: value for name, value in vars(args).items() if value is not None}
    if "eye" in settings:
        return 1 if args.eye[axis] >= place else -1
    orbit = {
        name: settings[name] for name in settings.keys() & {"view", "azimuth", "elevation", "up"}
    }
    camera = camera_of(scene, settings.get("camera"), (4, 3), orbit)
    return 1 if camera.view_from_world[2, axis] > -1e-9 else -1


def _cap(args: argparse.Namespace) -> Any:
    from facette.scene.plane import Hatching

    if args.cap == "none":
        if args.hatch is not None:
            raise Error("--hatch cannot go with --cap none")
        return False
    fill = None if args.cap == "hatch" else args.cap
    if args.hatch is not None or args.cap == "hatch":
        return Hatching(fill=fill, spacing=None if args.hatch is True else args.hatch)
    return True if fill is None else fill


def _restyle(mesh: "Mesh", args: argparse.Namespace) -> None:
    from dataclasses import fields

    from facette.materials.appearance import material_of
    from facette.scene.material import PBR, Flat, Material, Normals, Smooth, Unlit

    front: Material = copy(material_of(mesh))
    kind = {"flat": Flat, "smooth": Smooth, "normals": Normals, "unlit": Unlit}.get(args.material)
    if args.color is not None or kind is Normals:
        mesh.update(color=None, face_colors=None, vertex_colors=None)
        color = "white" if args.color is None else args.color
        front = PBR(color, roughness=0.45, cull=front.cull)
    if kind is not None:
        front = kind(**{field.name: getattr(front, field.name) for field in fields(Material)})
    sides = [front]
    if args.back_color is not None:
        sides.append(
            PBR(args.back_color, roughness=0.45) if kind is None else kind(args.back_color)
        )
    for side in sides:
        if args.opacity is not None:
            side.opacity = args.opacity
            side.alpha_mode = "blend" if args.opacity < 1 else side.alpha_mode
        # Each of these shows the inside, which files often leave out as never seen.
        if args.opacity is not None or args.back_color is not None:
            side.cull = None
    mesh.update(material=front, back_material=sides[1] if len(sides) > 1 else None)

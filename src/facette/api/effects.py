"""The options by which one call changes a scene's line work, shadows and background."""

import os
import re
from dataclasses import fields, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from facette.errors import Error
from facette.scene.color import Color, as_color
from facette.scene.effects import Ground, Linework, switch
from facette.scene.scene import Scene
from facette.scene.texture import as_pixels

LINE_OPTIONS = tuple(field.name for field in fields(Linework))
EFFECT_OPTIONS = (*LINE_OPTIONS, "point_size", "shadows", "ground", "ambient_occlusion")

_dressed: WeakKeyDictionary[Scene, tuple[Any, Scene]] = WeakKeyDictionary()


def with_effects(scene: Scene, options: dict[str, Any]) -> Scene:
    """The scene with the `EFFECT_OPTIONS`, which are taken out of `options`. It is not changed.

    The same options give the same scene again, so that what is prepared for it is kept.
    """
    chosen = {name: options.pop(name) for name in EFFECT_OPTIONS if name in options}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if pen := {name: chosen.pop(name) for name in LINE_OPTIONS if name in chosen}:
        chosen["linework"] = _linework(scene, pen)
        chosen["line_width"] = pen.get("line_width", scene.line_width)
    # The ground is level in the picture.
    has_ground = switch(Ground)(chosen.get("ground", scene.ground), "ground") is not None
    if has_ground and options.get("up") is not None:
        chosen["up"] = options["up"]
    if not chosen:
        return scene

    dressed = object.__new__(type(scene))
    vars(dressed).update(vars(scene))
    for name, value in chosen.items():
        setattr(dressed, name, value)
    settings = {name: getattr(dressed, name) for name in chosen} | {"up": dressed.up.tolist()}
    key = scene.version, scene.root, settings
    if _dressed.get(scene, (None,))[0] != key:
        _dressed[scene] = key, dressed
    return _dressed[scene][1]


def _linework(scene: Scene, pen: dict[str, Any]) -> Linework | None:
    """A wireframe shows every edge. Any other setting of the pen asks for an outline."""
    if scene.linework is not None:
        return replace(scene.linework, **pen)
    linework = replace(Linework("edges" if pen.get("wireframe") else True), **pen)
    # A width alone is meant for the meshes of lines, if there are any.
    has_lines = any(mesh.kind == "lines" for mesh in scene.objects.ids_by_mesh())
    idle = {"line_width"} if has_lines else set()
    idle |= set() if linework.wireframe else {"wireframe"}
    return None if pen.keys() <= idle else linework


def background_of(background: Any) -> tuple[Color | None, np.ndarray | None]:
    """As a colour or else as a photo, whose pixels are uint8 RGB or RGBA."""
    if background is None:
        return None, None
    if isinstance(background, os.PathLike) or is_file_name(background):
        from facette.images import read_image

        return None, read_image(background)
    if not hasattr(background, "__array_interface__") and not hasattr(background, "__array__"):
        return as_color(background, "background"), None
    if not hasattr(background, "getbands") and np.ndim(background) < 2:
        return as_color(background, "background"), None

    pixels = as_pixels(background, "background")
    if pixels.dtype != np.uint8:
        shares = pixels / 65535 if pixels.dtype == np.uint16 else pixels
        if not 0 <= shares.min() <= shares.max() <= 1:
            raise Error("a background of floats must lie from 0 to 1")
        pixels = np.rint(shares * 255).astype(np.uint8)
    channels = pixels.shape[2]
    return None, pixels if channels > 2 else pixels[..., [0, 0, 0, 1][: channels + 2]]


def is_file_name(background: Any) -> bool:
    """No colour ends as the name of a file does, in a dot and a few letters."""
    return isinstance(background, str) and re.search(r"\.[A-Za-z]\w*$", background) is not None

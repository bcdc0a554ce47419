"""Model files to scenes. Each format is a module with `read(source) -> Scene`, imported on use."""

import re
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from facette.errors import Error, FileError
from facette.formats.limits import MAX_PRIMITIVES, check_node_count
from facette.formats.source import Source

if TYPE_CHECKING:
    from facette.scene.scene import Scene

READERS = {
    "3mf": "threemf",
    "dae": "dae",
    "glb": "gltf",
    "gltf": "gltf",
    "obj": "obj",
    "off": "off",
    "ply": "ply",
    "stl": "stl",
    "vrm": "gltf",
}
"""The module that reads each extension."""

_SIGNATURES = {
    "glb": rb"glTF",
    "3mf": rb"PK\x03\x04",
    "ply": rb"ply\s",
    "gltf": rb'\s*\{\s*"',
    "dae": rb"\s*<(?s:.*)COLLADA",
    "stl": rb"(?i)\s*solid",
    "off": rb"(\s|#[^\r\n]*+)*+(ST)?C?N?OFF",
    "obj": rb"((?s:.*)[\r\n])?[ \t]*(v[ \t]+[-+.\d]|mtllib[ \t])",
}


def read(source: Source, format: str | None = None) -> "Scene":
    """The scene in `source`. Its format is `format`, else its extension, else told by its bytes."""
    module = READERS[_format_of(source, format)]
    if source.size == 0:
        raise source.error("the file is empty")
    if source.scene is not None and module != "gltf":
        raise source.error("only glTF files have several scenes to choose from; leave `scene` out")
    source.file.seek(0)
    try:
        reader = import_module(f"facette.formats.{module}")
        scene = source.with_pictures(lambda: reader.read(source))
        _check_size(scene)
        return scene
    except FileError:
        raise
    except Error as error:  # the scene classes know the cause but not the file
        raise source.error(str(error)) from error
    except MemoryError as error:
        raise source.error("there is not enough memory for this model") from error
    except OSError as error:
        raise source.error(f"cannot read: {error.strerror or error}") from error


def _check_size(scene: "Scene") -> None:
    """Refuse cycles, and what instancing has multiplied past the limits."""
    from facette.scene.layout import placements

    check_node_count(placements(scene.root)[scene.root] - 1)
    faces = sum(mesh.face_count * len(ids) for mesh, ids in scene.objects.ids_by_mesh().items())
    if faces > MAX_PRIMITIVES:
        raise Error(f"with every instance it has {faces:,} faces; the limit is {MAX_PRIMITIVES:,}")


def _format_of(source: Source, given: str | None) -> str:
    known = ", ".join(READERS)
    if given is not None:
        format = str(given).lower().removeprefix(".")
        if format not in READERS:
            raise Error(f"format must be one of {known}, not {given!r}")
        return format
    extension = PurePath(source.name).suffix.lower().removeprefix(".")
    if extension in READERS:
        return extension

    head = source.read(8192)
    if source.size == 84 + 50 * int.from_bytes(head[80:84], "little"):
        return "stl"
    for format, signature in _SIGNATURES.items():
        if re.match(signature, head.removeprefix(b"\xef\xbb\xbf")):
            return format
    if source.size == 0:
        raise source.error("the file is empty")
    cause = f".{extension} is not a format that facette reads" if extension else "unknown format"
    raise source.error(f"{cause}; it reads {known} (name one with `format`)")

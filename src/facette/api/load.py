"""Opening models."""

import os
import warnings
from typing import IO, TYPE_CHECKING, Any

from facette import formats
from facette.errors import Error, ModelWarning
from facette.formats.source import open_source

if TYPE_CHECKING:
    from facette.scene.scene import Scene


def load(
    model: str | os.PathLike[str] | IO[Any] | Any,
    *,
    format: str | None = None,
    root: str | os.PathLike[str] | None = None,
    scene: int | str | None = None,
) -> "Scene":
    """Read a glTF, GLB, OBJ, STL, PLY, OFF, 3MF or DAE model.

    Args:
        model: A path, an open file, or a trimesh `Trimesh`, `PointCloud` or `Scene`.
        format: An extension such as "stl". By default the name tells, or else the contents.
        root: A folder under which the model may read textures and buffers, besides its own
            folder and a `textures` folder beside that.
        scene: The name or index of one of a glTF file's scenes, instead of its default one.

    A part that cannot be used, such as a missing texture, gives a `ModelWarning`.
    """
    if not isinstance(model, str | os.PathLike) and not hasattr(model, "read"):
        from facette.formats.trimesh_objects import from_trimesh, trimesh_kinds

        if "Geometry" in trimesh_kinds(model):
            return from_trimesh(model)
        hint = "; wrap bytes in io.BytesIO" if isinstance(model, bytes | bytearray) else ""
        raise Error(
            f"load takes a path, an open file or a trimesh object, not {type(model).__name__}{hint}"
        )
    with open_source(model, root, scene) as source:
        loaded = formats.read(source, format)
    for message in source.warnings:
        warnings.warn(message, ModelWarning, stacklevel=2)
    return loaded

"""What the readers of plain meshes (OBJ, OFF, PLY and STL) have in common."""

from collections.abc import Callable

import numpy as np

from facette.errors import FileError
from facette.formats.source import Source
from facette.geometry.polygons import Polygons, ranges
from facette.scene.checks import frozen


def checked_polygons(
    indices: np.ndarray,
    sizes: np.ndarray,
    vertex_count: int,
    error: Callable[[int, str], FileError],
) -> Polygons:
    """Polygons from indices of any type, or `error(face, cause)` for one that names no vertex."""
    indices = indices.reshape(-1)
    whole = indices.dtype.kind != "f" or (indices == np.rint(indices)).all()
    if indices.size and not (whole and indices.min() >= 0 and indices.max() < vertex_count):
        corner = np.argmin(
            (indices >= 0) & (indices < vertex_count) & (indices == np.rint(indices))
        )
        face = int(np.searchsorted(np.cumsum(sizes), corner, side="right"))
        raise error(
            face,
            f"face {face} uses vertex {indices[corner]:.12g}, "
            f"but the file has {vertex_count} vertices, numbered from 0",
        )
    return Polygons(frozen(indices.astype(np.int32, copy=False)), frozen(sizes))


def select(polygons: Polygons, chosen: np.ndarray) -> Polygons:
    return Polygons(polygons.indices[polygons.corners(chosen)], polygons.sizes[chosen])


def alike(labels: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct label, from the lowest label up."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def refuse_utf16(source: Source) -> None:
    if source.read(2) in (b"\xff\xfe", b"\xfe\xff"):
        raise source.error("the text is UTF-16; save it as UTF-8")


def printable(name: str) -> str:
    """A name from a file, without the bytes that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def path_segments(sizes: np.ndarray) -> np.ndarray:
    """Corner numbers (n, 2) for the segments of paths that are laid end to end."""
    starts = ranges(np.cumsum(sizes) - sizes, np.maximum(sizes - 1, 0))
    return starts[:, None] + np.arange(2)


def guess_colors(channels: np.ndarray) -> np.ndarray:
    """RGB or RGBA in a format that allows both 0-1 and 0-255, as uint8 or float32."""
    channels = np.nan_to_num(channels)
    # Floats overshoot 1 a little where they come from scans or were interpolated.
    if channels[:, :3].max(initial=0) < 2:
        colors = np.clip(channels, 0, 1).astype(np.float32)
    else:
        if channels.shape[1] == 4 and channels[:, 3].max() <= 1:
            channels = channels * (1, 1, 1, 255)
        colors = np.rint(np.clip(channels, 0, 255)).astype(np.uint8)
    return without_unset_alpha(colors)


def without_unset_alpha(colors: np.ndarray) -> np.ndarray:
    """Some writers leave alpha at 0 throughout, and do not mean an invisible model."""
    return frozen(colors[:, :3] if colors.shape[1] == 4 and not colors[:, 3].any() else colors)


def flipped_uvs(uvs: np.ndarray) -> np.ndarray:
    """UVs whose origin is the bottom left of the picture, as a Mesh wants them."""
    with np.errstate(over="ignore", invalid="ignore"):
        flipped = uvs.astype(np.float32)
        flipped[:, 1] = 1 - flipped[:, 1]
    return frozen(flipped)

"""A figure drawn as coloured triangles."""

import re
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.images.files import PathLike
from facette.scene import checks
from facette.scene.color import ColorLike, as_color, as_colors
from facette.vector.shards.triangles import areas, sides

MIN_SHARDS, MAX_SHARDS = 30, 1000
MAX_POSES = 32


class Figure:
    """Coloured 2D triangles in one pose or several. Later triangles cover earlier ones.

    Args:
        triangles: (n, 3, 2) for one pose, or (poses, n, 3, 2). Any units will do; y points down.
        colors: one for each triangle, or a list of those for each pose.
        name: the caption.
        background: the page's colour behind this figure. By default one that sets it off.
    """

    def __init__(
        self,
        triangles: ArrayLike,
        colors: Any,
        *,
        name: str = "",
        background: ColorLike | None = None,
    ) -> None:
        poses = checks.finite(triangles, "triangles", (None, 3, 2), (None, None, 3, 2))
        self.poses = poses if poses.ndim == 4 else poses[None]
        """float64 (poses, n, 3, 2)."""
        pose_count, count = self.poses.shape[:2]
        if count > MAX_SHARDS or pose_count > MAX_POSES:
            raise Error(
                f"a figure has at most {MAX_SHARDS:,} triangles and {MAX_POSES} poses, "
                f"not {count:,} and {pose_count:,}"
            )
        if np.abs(poses).max(initial=0) > 1e100 or not areas(self.poses[:1]).any():
            raise Error("a figure needs a triangle with some area, and coordinates below 1e100")
        self.colors = _colors(colors, pose_count, count)
        """uint8 (poses, n, 4)."""
        self.name = checks.instance_of(str)(name, "name")
        self.background = None if background is None else as_color(background, "background")

    @classmethod
    def from_svg(
        cls, files: PathLike | IO[Any] | Sequence[PathLike | IO[Any]], **options: Any
    ) -> "Figure":
        """From the filled polygons of an SVG file, or of several with one pose each.

        In one file, each group whose id starts with `pose` is a pose. `options` are `name` and
        `background`.
        """
        from facette.vector.shards.svg import read_poses

        triangles, colors, name = read_poses(
            files if isinstance(files, Sequence) and not isinstance(files, str) else [files]
        )
        return cls(triangles, colors, **{"name": name} | options)

    def __len__(self) -> int:
        return self.poses.shape[1]

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}: {len(self)} triangles in {len(self.poses)} poses>"

    def split(self, count: int) -> "Figure":
        """The same picture in `count` triangles, by halving the largest across its longest side."""
        if count < len(self):
            raise Error(
                f"the figure {self.name!r} has {len(self)} triangles, "
                f"so count cannot be as low as {count}"
            )
        poses, sources = self.poses.copy(), np.arange(len(self))
        while len(sources) < count:
            largest = np.abs(areas(poses[0])).argmax()
            start = np.linalg.norm(sides(poses[0, largest]), axis=1).argmax()
            end = (start + 1) % 3
            poses = np.insert(poses, largest, poses[:, largest], axis=1)
            sources = np.insert(sources, largest, sources[largest])
            middle = poses[:, largest, [start, end]].mean(axis=1)
            poses[:, largest, end] = poses[:, largest + 1, start] = middle
        return Figure(poses, self.colors[:, sources], name=self.name, background=self.background)


def caption(stem: str) -> str:
    """A file's name in words: "Flight helmet" for `flight_helmet`."""
    words = re.sub(r"[-_]+|(?<=[a-z])(?=[A-Z])", " ", stem).strip()
    return words[:1].upper() + words[1:]


def _colors(colors: Any, pose_count: int, count: int) -> np.ndarray:
    def is_list(value: Any) -> bool:
        return (
            isinstance(value, list | tuple | np.ndarray) and np.iterable(value) and len(value) > 0
        )

    # A list of colours starts with a string or with a list of numbers.
    first = colors[0][0] if is_list(colors) and is_list(colors[0]) else None
    by_pose = isinstance(first, str) or is_list(first)
    rows = [as_colors(row, "colors") for row in (colors if by_pose else [colors] * pose_count)]
    if len(rows) != pose_count or any(len(row) != count for row in rows):
        raise Error(
            f"colors must hold {count} colours, one for each triangle, "
            f"or that many for each of the {pose_count} poses"
        )
    return np.array(
        [row if row.dtype == np.uint8 else np.rint(255 * row) for row in rows], np.uint8
    )

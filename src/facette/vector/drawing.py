"""A picture as flat shapes, with everything that is hidden already cut away.

Coordinates are pixels from the top left corner, so the centre of the first pixel is (0.5, 0.5).
Colours are uint8 sRGB with straight alpha.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facette.scene.effects import LEAST_ROUNDED
from facette.scene.effects import dashes as dashes
from facette.vector.paths import Paths
from facette.vector.planar import PlanarMap, label_rows

FLAT = -1
"""The paint of a shape that has one colour."""
BACKGROUND = -1
"""The object id of a photo behind the scene."""


class Gradient(NamedTuple):
    """Colours (n, 4), all of one alpha, evenly spaced from `start` to `end` and blended in sRGB."""

    start: tuple[float, float]
    end: tuple[float, float]
    colors: np.ndarray


class Picture(NamedTuple):
    """A surface with a texture or uneven alpha, as it is seen. Shapes are windows onto it."""

    pixels: np.ndarray
    """(height, width, 4). They reach a little past the shapes, so that edges stay clean."""
    box: tuple[float, float, float, float]
    """Left, top, width and height."""
    plain: np.ndarray | None = None
    """The same box at a texel per pixel, as the rasterizer filters it, if `pixels` is finer."""


class Fills(NamedTuple):
    """Filled shapes that do not overlap, by column, in the order of their objects."""

    paths: Paths
    object_ids: np.ndarray
    face_ids: np.ndarray
    """-1 for a cap, and for shapes that are merged across faces."""
    colors: np.ndarray
    """(n, 4). For a gradient or a picture it is a typical colour."""
    paints: np.ndarray
    """An index into `Drawing.paints`, or `FLAT`."""


class Strokes(NamedTuple):
    """Lines with round joins, by column, in paint order. A run of one point is a round dot."""

    paths: Paths
    object_ids: np.ndarray
    colors: np.ndarray
    widths: np.ndarray
    hidden: np.ndarray
    """Whether a line is behind a surface, and so is drawn with `dashes(width)`."""

    @property
    def are_dots(self) -> np.ndarray:
        """Whether each shape is made of dots."""
        return np.diff(self.paths.run_starts)[self.paths.shape_starts[:-1]] == 1

    @property
    def are_rounded(self) -> np.ndarray:
        """Whether each shape has round caps. The others end square."""
        is_solid = ~self.hidden & (self.colors[:, 3] == 255)
        return self.are_dots | (is_solid & (self.widths >= LEAST_ROUNDED))


@dataclass(frozen=True, eq=False)
class Layer:
    """Patches that do not overlap, and then strokes on top of them.

    A patch is what shows of one triangle, or of one strip of it that has a gradient of its own.
    The arrays have a row for each patch, and mean what they do in `Fills`.
    """

    map: PlanarMap
    object_ids: np.ndarray
    face_ids: np.ndarray
    colors: np.ndarray
    paints: np.ndarray
    opacity: float
    """Of all patches as a group. It does not apply to the strokes."""
    solid: bool
    """Whether every colour and paint has full alpha, so that seams can be painted under."""
    strokes: Strokes

    def fills(self, per_face: bool = False) -> Fills:
        """One shape for each object and paint or, with `per_face`, each face and paint."""
        faces = self.face_ids if per_face else np.full_like(self.face_ids, -1)
        colors = np.where(self.paints == FLAT, self.colors.view(">u4")[:, 0], 0)
        firsts, labels = label_rows(self.object_ids, faces, self.paints, colors)
        columns = self.object_ids, faces, self.colors, self.paints
        return Fills(self.map.outlines(labels, len(firsts)), *(each[firsts] for each in columns))

    def silhouette(self) -> Paths:
        """One shape around all patches."""
        return self.map.outlines(np.zeros(len(self.paints), np.int32), 1)


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """Layers in paint order: what is opaque, and then what is translucent, from far to near."""

    size: tuple[int, int]
    background: tuple[int, int, int, int] | None
    layers: list[Layer]
    paints: list[Gradient | Picture]
    names: dict[int, str]
    """The name of each object that shows, by its id. It may be empty, and is not escaped."""
    unlit: frozenset[int] = frozenset()
    """The objects whose colours are the user's own, and so must be kept exactly."""

    def __repr__(self) -> str:
        patches = sum(len(layer.paints) for layer in self.layers)
        return "<Drawing {}x{}: {} patches in {} layers>".format(
            *self.size, patches, len(self.layers)
        )

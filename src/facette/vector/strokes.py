"""What shows of segments and points, joined into strokes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facette.geometry.polygons import ranges
from facette.geometry.welding import distinct_rows
from facette.vector.drawing import Strokes
from facette.vector.paths import Paths
from facette.vector.planar import label_rows, split_at_corners, welded
from facette.vector.projection import Shapes
from facette.vector.shading import Shader
from facette.vector.trails import lines_of
from facette.vector.visibility import Pieces

# In pixels: ends this near are joined, and a segment of changing colour is cut no shorter.
_JOIN = 2.0**-8
_SHORTEST_STEP = 2.0

NO_STROKES = Strokes(
    Paths(np.empty((0, 2)), np.zeros(1, int), np.zeros(1, int)),
    np.empty(0, int),
    np.empty((0, 4), np.uint8),
    np.empty(0),
    np.empty(0, bool),
)


class Marks(NamedTuple):
    """Segments and dots, by column, from the bottom up."""

    ends: np.ndarray
    """(n, 2, 2). Those of a dot are the same."""
    object_ids: np.ndarray
    colors: np.ndarray
    widths: np.ndarray
    layers: np.ndarray
    hidden: np.ndarray
    is_dot: np.ndarray

    @classmethod
    def of(cls, ends: np.ndarray, *columns: np.ndarray | float) -> "Marks":
        """Columns may be given as one value for all."""
        shapes = [(len(ends), 4) if name == "colors" else len(ends) for name in cls._fields[1:]]
        return cls(ends, *map(np.broadcast_to, columns, shapes))

    @classmethod
    def joined(cls, many: Sequence["Marks"]) -> "Marks":
        none = cls.of(np.empty((0, 2, 2)), 0, np.zeros(4, np.uint8), 0.0, 0, False, False)
        return cls(*map(np.concatenate, zip(none, *many, strict=True)))

    def take(self, chosen: np.ndarray) -> "Marks":
        return Marks(*(column[chosen] for column in self))

    def strokes(self, layer: int) -> Strokes:
        """Those of one layer: hidden lines, then visible ones, and dots on top."""
        here = (self.layers == layer) & (self.colors[:, 3] > 0)
        if not here.any():
            return NO_STROKES
        lines, dots = (
            self.take(np.flatnonzero(here & kind)) for kind in (~self.is_dot, self.is_dot)
        )
        (line_firsts, line_paths), (dot_firsts, dot_paths) = lines._as_lines(), dots._as_dots()
        pens = Marks.joined([lines.take(line_firsts), dots.take(dot_firsts)])
        paths = Paths.joined([line_paths, dot_paths])
        drawn = np.flatnonzero(np.diff(paths.shape_starts))
        columns = pens.object_ids, pens.colors, pens.widths, pens.hidden
        return Strokes(paths.take(drawn), *(column[drawn] for column in columns))

    def _pens(self) -> list[np.ndarray]:
        widths = self.widths.astype(np.float32).view(np.int32)
        return [~self.hidden, self.object_ids, widths, self.colors.view(">u4")[:, 0]]

    def _as_lines(self) -> tuple[np.ndarray, Paths]:
        firsts, labels = label_rows(*self._pens())
        points, ids = welded(self.ends.reshape(-1, 2), _JOIN)
        edges = np.vstack([ids.reshape(-1, 2).T, np.arange(len(labels))], dtype=np.int32)
        *pairs, sources = split_at_corners(edges[:, edges[0] != edges[1]], points, _JOIN)
        ends = np.sort(np.stack(pairs, axis=1), axis=1)
        # Where lines coincide, as front and back do in a plan, only the top one is kept.
        order = np.lexsort([-sources, self.hidden[sources]])
        kept = np.sort(order[distinct_rows(ends[order])[0]])
        runs = lines_of(ends[kept], labels[sources[kept]])
        runs = runs.straightened(points, np.ones(len(points), bool), rings=False)
        return firsts, Paths.of(points[runs.vertices], runs.sizes, runs.labels, len(firsts))

    def _as_dots(self) -> tuple[np.ndarray, Paths]:
        """Dots overlap, so they keep their order, and only neighbours in it share a shape."""
        begins = (
            np.count_nonzero(np.diff(np.stack(self._pens(), dtype=int), prepend=-1), axis=0) > 0
        )
        shapes, ones = np.cumsum(begins) - 1, np.ones(len(begins), int)
        return np.flatnonzero(begins), Paths.of(self.ends[:, 0], ones, shapes, int(begins.sum()))


def ends_of(pieces: Pieces) -> np.ndarray:
    starts = pieces.polygons.starts
    return pieces.polygons.corners[np.stack([starts[:-1], starts[1:] - 1], axis=1)]


def hidden_parts(
    subjects: np.ndarray, shapes: Shapes, seen: Pieces
) -> tuple[np.ndarray, np.ndarray]:
    """What the visible pieces leave of some segments: its ends (n, 2, 2), and its shapes."""
    whole = shapes.outlines(subjects).corners.reshape(-1, 2, 2)
    rows = np.empty(len(shapes.records), int)
    rows[subjects] = np.arange(len(subjects))
    rows, ends = rows[seen.shapes], ends_of(seen)
    origins, ways = whole[rows, :1], np.diff(whole[rows], axis=1)
    along = ((ends - origins) * ways).sum(axis=2)
    ends = np.take_along_axis(ends, along.argsort(axis=1)[..., None], axis=1)

    # In order along a segment, its own start and its visible ends pair up around the gaps.
    points = np.concatenate([whole[:, 0], ends.reshape(-1, 2), whole[:, 1]])
    every, far = np.arange(len(subjects)), np.full(len(subjects), np.inf)
    owners = np.concatenate([every, rows.repeat(2), every])
    order = np.lexsort([np.concatenate([-far, along.mean(axis=1).repeat(2), far]), owners])
    return points[order].reshape(-1, 2, 2), subjects[owners[order][::2]]


def mesh_marks(pieces: Pieces, shader: Shader, tolerance: float) -> Marks:
    """The visible pieces of the scene's own lines and points, from far to near, in its colours."""
    ends, shapes, soup = ends_of(pieces), pieces.shapes, shader.soup
    order = np.argsort(shader.shapes.nearness(shapes, ends.mean(axis=1)), kind="stable")
    ends, shapes, layers = ends[order], shapes[order], pieces.layers[order]

    # A segment whose colour changes is cut into steps of even colour.
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    counts, long = np.ones(len(ends), int), np.flatnonzero(lengths >= 2 * _SHORTEST_STEP)
    probes = _between(ends[long], np.linspace(0, 1, 9)[None])
    found = shader.colors(shapes[long].repeat(9), probes.reshape(-1, 2)).reshape(-1, 9, 4)
    steepest = 8 * np.abs(np.diff(found, axis=1)).max(axis=(1, 2))
    counts[long] = np.clip(np.ceil(steepest / (2 * tolerance)), 1, lengths[long] // _SHORTEST_STEP)
    sources, places = np.repeat(np.arange(len(ends)), counts), ranges(np.zeros_like(counts), counts)
    ends = _between(ends[sources], (places[:, None] + [0, 1]) / counts[sources, None])

    primitives = shader.primitives(shapes[sources])
    colors = np.rint(shader.colors(shapes[sources], ends.mean(axis=1))).astype(np.uint8)
    is_dot = shader.shapes.records["size"][shapes[sources]] == 1
    widths = np.array([batch.width for batch in soup.batches])[soup.batch_numbers(primitives)]
    return Marks.of(
        ends, soup.object_ids(primitives), colors, widths, layers[sources], False, is_dot
    )


def _between(ends: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return ends[:, :1] * (1 - shares[..., None]) + ends[:, 1:] * shares[..., None]

"""Figures from the polygons of SVG files."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error, FileError
from facette.formats.markup import parse_xml
from facette.formats.source import Source, open_source
from facette.geometry.polygons import Polygons, triangle_faces, triangulate
from facette.vector.shards.figure import MAX_POSES, MAX_SHARDS, caption
from facette.vector.shards.libraries import library
from facette.vector.shards.triangles import cross

_MAX_BYTES = 16 << 20
_NOT_POLYGONS = {"use", "image", "text"}


class _Polygon(NamedTuple):
    corners: np.ndarray
    color: tuple[int, int, int, int]


def read_poses(files: Sequence[Any]) -> tuple[np.ndarray, np.ndarray, str]:
    """Triangles (poses, n, 3, 2), colours (poses, n, 4) and the first file's title or name."""
    if not files:
        raise Error("a figure needs at least one SVG file")
    poses: list[list[_Polygon]] = []
    names = []
    for file in files:
        with open_source(file) as source:
            name, found = _read(source)
        names.append(name)
        poses += found
        _check(source, poses)

    sizes = np.array([len(polygon.corners) for polygon in poses[0]], np.int32)
    polygons = Polygons(np.arange(sizes.sum(), dtype=np.int32), sizes)
    corners = np.array([np.concatenate([polygon.corners for polygon in pose]) for pose in poses])
    colors = np.array([[polygon.color for polygon in pose] for pose in poses], np.uint8)
    triangles = triangulate(np.pad(corners[0], ((0, 0), (0, 1))), polygons)
    return corners[:, triangles], colors[:, triangle_faces(polygons)], names[0]


def _check(source: Source, poses: list[list[_Polygon]]) -> None:
    first, *others = ([len(polygon.corners) for polygon in pose] for pose in poses)
    count = sum(first) - 2 * len(first)
    if not first:
        raise source.error("it has no filled polygon")
    if count > MAX_SHARDS or len(poses) > MAX_POSES:
        raise source.error(
            f"it makes {count:,} triangles in {len(poses)} poses; "
            f"the limits are {MAX_SHARDS:,} and {MAX_POSES}"
        )
    for number, sizes in enumerate(others, 2):
        if sizes != first:
            raise source.error(
                f"pose {number} has {len(sizes)} polygons with {sum(sizes)} corners, and the "
                f"first has {len(first)} with {sum(first)}; poses must match polygon by polygon"
            )


def _read(source: Source) -> tuple[str, list[list[_Polygon]]]:
    svg = library("svgelements")
    if source.size > _MAX_BYTES:
        raise source.error(f"it is larger than the limit of {_MAX_BYTES >> 20} MB for a figure")
    data = source.read().lstrip()
    root = parse_xml(source, data)
    if root.tag != "svg":
        raise source.error(f"this is not SVG: it starts with <{root.tag}>")
    if others := _NOT_POLYGONS & {element.tag for element in root.iter()}:
        raise source.error(f"a figure is made of polygons, so it cannot hold <{min(others)}>")
    try:
        # Editors hide the poses that are not being worked on.
        document = svg.SVG.parse(io.BytesIO(data), on_error="raise", parse_display_none=True)
        groups = [
            element
            for element in document.elements()
            if isinstance(element, svg.Group) and (element.id or "").lower().startswith("pose")
        ]
        poses = [list(_polygons(source, document, pose, groups)) for pose in groups or [None]]
    except FileError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise source.error(f"not valid SVG: {error or 'a shape cannot be read'}") from error
    return (root.findtext("title") or caption(source.stem)).strip(), poses


def _polygons(source: Source, group: Any, pose: Any, poses: list[Any]) -> Iterator[_Polygon]:
    """What is filled in one pose. Shapes outside all poses belong to each."""
    svg = library("svgelements")
    for element in group:
        if element is pose:
            shapes = (inner for inner in element.select() if isinstance(inner, svg.Shape))
            is_hidden = element.values.get("display") == "none"
            for shape in shapes:
                if is_hidden or shape.values.get("display") != "none":
                    yield from _filled(source, shape)
        elif isinstance(element, svg.Group):
            if not any(element is other for other in poses):
                yield from _polygons(source, element, pose, poses)
        elif isinstance(element, svg.Shape) and element.values.get("display") != "none":
            yield from _filled(source, element)


def _filled(source: Source, shape: Any) -> Iterator[_Polygon]:
    svg = library("svgelements")
    tag, fill = shape.values["tag"], shape.fill
    if str(shape.values.get("fill")).startswith("url("):
        raise source.error(f"a <{tag}> has a gradient or a pattern; give each shard one colour")
    if fill is None or fill.value is None:
        return
    alpha = round(fill.alpha * min(max(float(shape.values.get("opacity", 1)), 0), 1))
    turns = set()
    for ring in abs(svg.Path(shape)).as_subpaths():
        if not all(isinstance(step, svg.Move | svg.Linear) for step in ring):
            raise source.error(f"a <{tag}> has curves; a figure is made of straight-sided shapes")
        corners = np.array([(step.end.x, step.end.y) for step in ring], float)
        # A shard may shrink to a point in some pose, so only the ring's own closing is dropped.
        while len(corners) > 3 and np.allclose(corners[-1], corners[0], rtol=0, atol=1e-9):
            corners = corners[:-1]
        if len(corners) >= 3:
            turns.add(np.sign(cross(corners, np.roll(corners, -1, axis=0)).sum()))
            yield _Polygon(corners, (fill.red, fill.green, fill.blue, alpha))
    if {-1, 1} <= turns:
        raise source.error(f"a <{tag}> has a hole; draw it as separate polygons")

"""Figures from the polygons of SVG files."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, tostring

import numpy as np

from facette.errors import Error
from facette.formats.markup import attribute, parse_xml
from facette.formats.source import Source, open_source
from facette.geometry.polygons import Polygons, triangle_faces, triangulate
from facette.scene import checks
from facette.scene.color import Color, as_color
from facette.vector.shards.figure import MAX_POSES, MAX_SHARDS, caption
from facette.vector.shards.libraries import library

_MAX_BYTES = 8 << 20
_LIMITS = f"the limits are {MAX_SHARDS:,} triangles and {MAX_POSES} poses"
_NEVER_DRAWN = {
    *("clipPath", "defs", "foreignObject", "marker", "mask"),
    *("metadata", "pattern", "style", "symbol"),
}
_NOT_POLYGONS = {"use", "image", "text"}
_GEOMETRY = {"polygon": "points", "path": "d"}
_SIMPLE_SELECTOR = re.compile(r"\*|#[\w-]+|\w*(\.[\w-]+)?")
_INITIAL = {"fill": "black", "fill-opacity": "1", "color": "black", "visibility": "visible"}


class _Polygon(NamedTuple):
    corners: np.ndarray
    color: np.ndarray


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
    if not any(np.linalg.matrix_rank(each.corners - each.corners[0]) == 2 for each in poses[0]):
        raise source.error("it has no filled polygon")
    if count > MAX_SHARDS or len(poses) > MAX_POSES:
        raise source.error(f"it makes {count:,} triangles in {len(poses)} poses; {_LIMITS}")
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
    root = parse_xml(source, source.read())
    _tidy(source, root)
    try:
        # Editors hide the poses that are not being worked on.
        data = io.BytesIO(tostring(root))
        document = svg.SVG.parse(data, on_error="raise", parse_display_none=True)
        # It leaves out what it cannot read.
        found = sum(isinstance(each, svg.Polygon | svg.Path) for each in document.elements())
        if found < sum(1 for each in root.iter() if each.get(_GEOMETRY.get(each.tag, ""))):
            raise Error("a shape has a colour, a transform or corners that cannot be read")
        groups = [
            each
            for each in document.elements()
            if isinstance(each, svg.Group) and _is_pose(each.id)
        ]
        poses = [list(_polygons(document, pose, _INITIAL, 1.0)) for pose in groups or [None]]
    except Error as error:
        raise source.error(str(error)) from error
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        SyntaxError,
    ) as error:
        raise source.error(f"not valid SVG: {error or 'a shape cannot be read'}") from error
    return (root.findtext("title") or caption(source.stem)).strip(), poses


def _tidy(source: Source, root: Element) -> None:
    """Drop what is never drawn, and refuse what is no figure before the slow parser sees it."""
    if root.tag != "svg":
        raise source.error(f"this is not SVG: it starts with <{root.tag}>")
    sheet = _style_sheet(source, root)
    for element in root.iter():
        element[:] = [child for child in element if child.tag not in _NEVER_DRAWN]
        if element.tag in _NOT_POLYGONS:
            raise source.error(f"a figure is made of polygons, so it cannot hold <{element.tag}>")
        if _is_pose(label := attribute(element, "label")):  # the name of a layer in Inkscape
            element.set("id", label or "")
    root.insert(0, sheet)
    pose_count = max(1, sum(_is_pose(group.get("id")) for group in root.iter("g")))
    count = sum(element.tag in ("path", "polygon", "rect") for element in root.iter())
    if count > 2 * MAX_SHARDS * min(pose_count, MAX_POSES) or pose_count > MAX_POSES:
        raise source.error(f"it has {count:,} shapes in {pose_count} poses; {_LIMITS}")


def _style_sheet(source: Source, root: Element) -> Element:
    """All rules together. svgelements applies only those with simple selectors that come first."""
    sheet = Element("style")
    sheet.text = "\n".join(each.text or "" for each in root.iter("style"))
    for rule in re.sub(r"/\*.*?(\*/|$)", "", sheet.text, flags=re.DOTALL).split("}"):
        selectors, _, declarations = rule.partition("{")
        if any(name in declarations for name in (*_INITIAL, "opacity", "display")):
            for selector in map(str.strip, selectors.split(",")):
                if not _SIMPLE_SELECTOR.fullmatch(selector):
                    raise source.error(f"the selector {selector!r} must be one tag, class or id")
    return sheet


def _is_pose(name: str | None) -> bool:
    return (name or "").lower().startswith("pose")


def _polygons(element: Any, pose: Any, style: dict[str, str], opacity: float) -> Iterator[_Polygon]:
    """What is filled in one pose. Shapes outside all poses belong to each."""
    svg = library("svgelements")
    if not isinstance(element, svg.Group | svg.Shape):
        return
    own = element.values.get("attributes", {})
    is_pose = isinstance(element, svg.Group) and _is_pose(element.id)
    if element is not pose and (is_pose or own.get("display") == "none"):
        return
    style = style | {name: own[name] for name in style if own.get(name, "inherit") != "inherit"}
    if element is pose:
        style["visibility"] = "visible"
    opacity *= _fraction(own.get("opacity", "1"))
    if isinstance(element, svg.Group):
        for child in element:
            yield from _polygons(child, pose, style, opacity)
    elif style["visibility"] == "visible" and style["fill"] != "none":
        yield from _filled(element, style, opacity * _fraction(style["fill-opacity"]))


def _color(text: str) -> Color:
    """svgelements takes what it does not know for black, and Pillow lacks CSS's fractions."""
    if re.fullmatch(r"(rgb|hsl)a?\(([\d.\s%]+,){2}[\d.\s%]+(,[\d.\s]+)?\)", text):
        return as_color(library("svgelements").Color(text).hexa, "fill")
    return as_color(text, "fill")


def _fraction(text: str) -> float:
    return min(max(float(text.removesuffix("%")) / (100 if "%" in text else 1), 0), 1)


def _filled(shape: Any, style: dict[str, str], opacity: float) -> Iterator[_Polygon]:
    svg, shapely = library("svgelements"), library("shapely")
    tag, fill = shape.values["tag"], style["fill"]
    if fill.startswith("url("):
        raise Error(f"a <{tag}> has a gradient or a pattern; give each shard one colour")
    color = _color(style["color"] if fill.lower() == "currentcolor" else fill)
    rings = []
    for ring in abs(svg.Path(shape)).as_subpaths():
        if not all(isinstance(step, svg.Move | svg.Linear) for step in ring):
            raise Error(f"a <{tag}> has curves; a figure is made of straight-sided shapes")
        corners = checks.finite(
            [(step.end.x, step.end.y) for step in ring], f"a <{tag}>", (None, 2)
        )
        # A shard may shrink to a point in some pose, so only the ring's own closing is dropped.
        while len(corners) > 3 and np.allclose(corners[-1], corners[0], rtol=0, atol=1e-9):
            corners = corners[:-1]
        if len(corners) >= 3:
            rings.append(corners)
    if 0 < sum(map(len, rings)) <= 3 * MAX_SHARDS:  # any more are refused for their number
        outlines = [shapely.Polygon(ring) for ring in rings]
        parts = shapely.make_valid(outlines)
        if not np.allclose(shapely.area(outlines), shapely.area(parts), rtol=0.01):
            raise Error(f"a <{tag}> crosses itself; draw it as separate polygons")
        if np.not_equal(*shapely.STRtree(parts).query(parts, "contains")).any():
            raise Error(f"a <{tag}> has a hole; draw it as separate polygons")
    rgba = np.rint(np.multiply(color, (255, 255, 255, 255 * opacity)))
    yield from (_Polygon(ring, rgba) for ring in rings)

"""Simple meshes, centred on the origin with Y up.

Each function also takes Mesh's keywords, such as `color`, `material` and `name`. Solids are
closed: vertices that are repeated for their normals or UVs have exactly the same position.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.geometry.polygons import Polygons
from facette.geometry.transforms import normalized
from facette.scene import checks
from facette.scene.checks import positive, whole_number
from facette.scene.mesh import Mesh

__all__ = [
    "box",
    "cone",
    "cylinder",
    "height_field",
    "lines",
    "plane",
    "points",
    "pyramid",
    "sphere",
    "torus",
]

# Counter-clockwise from the bottom left of a picture.
_SQUARE_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])


class _Patch(NamedTuple):
    """Part of a shape. Each array of faces holds polygons of one size."""

    vertices: np.ndarray
    normals: np.ndarray
    uvs: np.ndarray
    faces: list[np.ndarray]


def box(size: ArrayLike = 1.0, **settings: Any) -> Mesh:
    """Six quadrilaterals, facing +X, -X, +Y, -Y, +Z and -Z. `size` is one number or three."""
    half = _lengths(size, 3) / 2
    x, y, z = np.eye(3)
    sides = [(-z, y), (z, y), (x, -z), (x, z), (x, y), (-x, y)]
    across = (2 * _SQUARE_UVS - 1) * (1, -1)
    faces = [(np.cross(right, up) + across @ [right, up]) * half for right, up in sides]
    return _join([_flat(face, _SQUARE_UVS) for face in faces], settings)


def sphere(radius: float = 0.5, segments: int = 64, rings: int = 32, **settings: Any) -> Mesh:
    """A globe, which an equirectangular picture fits."""
    steps = whole_number(2)(rings, "rings")
    normals = _circle(2 * steps)[: steps + 1]
    return _join([_revolve(positive(radius, "radius") * normals, normals, segments)], settings)


def cylinder(radius: float = 0.5, height: float = 1.0, segments: int = 64, **settings: Any) -> Mesh:
    radius, top = positive(radius, "radius"), positive(height, "height") / 2
    side = _revolve(np.array([[radius, top], [radius, -top]]), np.array([[1, 0]] * 2), segments)
    caps = [_cap(radius, level, segments) for level in (top, -top)]
    return _join([side, *caps], settings)


def cone(radius: float = 0.5, height: float = 1.0, segments: int = 64, **settings: Any) -> Mesh:
    radius, top = positive(radius, "radius"), positive(height, "height") / 2
    # No one normal suits the tip. Rings that halve towards it confine that to a speck.
    down = np.append(0, 0.5 ** np.arange(6, -1, -1))
    profile = np.stack([radius * down, top - 2 * top * down], axis=1)
    normals = np.broadcast_to(normalized(np.array([2 * top, radius])), profile.shape)
    side = _revolve(profile, normals, segments, down)
    return _join([side, _cap(radius, -top, segments)], settings)


def pyramid(base: ArrayLike = 1.0, height: float = 1.0, **settings: Any) -> Mesh:
    """Four triangles, facing +Z, +X, -Z and -X, and then the base, of one width or (x, z)."""
    (x, z), top = _lengths(base, 2, "base") / 2, positive(height, "height") / 2
    feet = np.array([[-x, -top, z], [x, -top, z], [x, -top, -z], [-x, -top, -z]])
    sides = [np.array([feet[i], feet[(i + 1) % 4], (0, top, 0)]) for i in range(4)]
    patches = [_flat(side, np.array([[0, 1], [1, 1], [0.5, 0]])) for side in sides]
    return _join([*patches, _flat(feet[::-1], _SQUARE_UVS)], settings)


def torus(
    radius: float = 0.5, tube: float = 0.2, segments: int = 64, rings: int = 32, **settings: Any
) -> Mesh:
    """A ring about Y. `radius` is that of its centre line and `tube` that of its cross-section."""
    normals = _circle(whole_number(3)(rings, "rings"))
    profile = positive(tube, "tube") * normals + np.array([positive(radius, "radius"), 0])
    return _join([_revolve(profile, normals, segments)], settings)


def plane(size: ArrayLike = 1.0, **settings: Any) -> Mesh:
    """A level quadrilateral facing +Y, of one width or (x, z). A texture's top is at -Z."""
    x, z = ((_SQUARE_UVS - 0.5) * _lengths(size, 2)).T
    return _join([_flat(np.stack([x, np.zeros(4), z], axis=1), _SQUARE_UVS)], settings)


def height_field(heights: ArrayLike, size: ArrayLike = 1.0, **settings: Any) -> Mesh:
    """A `plane` raised by a grid of heights, with row 0 at -Z. NaN leaves a hole.

    There is a vertex for each height, row by row, and a quadrilateral for each cell.
    """
    y = checks.numbers(heights, "heights", (None, None))
    if min(y.shape) < 2:
        raise Error(f"heights needs at least 2 rows and 2 columns, not {y.shape}")
    u, v = np.meshgrid(np.linspace(0, 1, y.shape[1]), np.linspace(0, 1, y.shape[0]))
    width, depth = _lengths(size, 2)
    vertices = np.stack([(u - 0.5) * width, y, (v - 0.5) * depth], axis=-1).reshape(-1, 3)
    settings.setdefault("uvs", np.stack([u, v], axis=-1).reshape(-1, 2))
    settings.setdefault("crease_angle", 180)
    return Mesh(checks.frozen(vertices), _cells(*y.shape).reshape(-1, 4), **settings)


def lines(paths: ArrayLike, closed: bool = False, **settings: Any) -> Mesh:
    """A path through points (n, 3), or several paths (m, n, 3); (m, 2, 3) is separate segments."""
    vertices = checks.numbers(paths, "paths", (None, 3), (None, None, 3))
    starts = np.atleast_2d(np.arange(vertices.size // 3).reshape(vertices.shape[:-1]))
    segments = np.stack([starts, np.roll(starts, -1, axis=1)], axis=-1)
    segments = segments if closed else segments[:, :-1]
    return Mesh(vertices.reshape(-1, 3), segments.reshape(-1, 2), kind="lines", **settings)


def points(positions: ArrayLike, **settings: Any) -> Mesh:
    return Mesh(positions, kind="points", **settings)


def _lengths(value: ArrayLike, count: int, name: str = "size") -> np.ndarray:
    lengths = np.broadcast_to(checks.finite(value, name, (), (count,)), count)
    return np.array([positive(length, name) for length in lengths])


def _circle(steps: int) -> np.ndarray:
    """(sin, cos) once around, both ends included. Rounding makes the ends and the axes exact."""
    angles = np.linspace(0, 2 * np.pi, steps + 1)
    return np.round(np.stack([np.sin(angles), np.cos(angles)], axis=1), 15) + 0.0


def _cells(rows: int, columns: int) -> np.ndarray:
    """The quadrilaterals of a grid whose rows run down and columns right, seen from the front."""
    top_left = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1, None]
    return top_left + np.array([0, columns, columns + 1, 1], np.int32)


def _flat(corners: np.ndarray, uvs: np.ndarray) -> _Patch:
    normal = normalized(np.cross(corners[1] - corners[0], corners[2] - corners[0]))
    ring = np.arange(len(corners))[None]
    return _Patch(corners, np.broadcast_to(normal, corners.shape), uvs, [ring])


def _cap(radius: float, level: float, segments: int) -> _Patch:
    """A disc at a height, facing away from the origin."""
    outward = 1 if level > 0 else -1
    x, z = -_circle(segments)[:-1][::outward].T
    corners = np.stack([radius * x, np.full(segments, level), radius * z], axis=1)
    return _flat(corners, np.stack([x, z * outward], axis=1) / 2 + 0.5)


def _revolve(
    profile: np.ndarray, normals: np.ndarray, segments: int, v: np.ndarray | None = None
) -> _Patch:
    """A profile of (radius, y), from the top down, turned about Y with its seam at the back."""
    x, z = -_circle(whole_number(3)(segments, "segments")).T

    def turned(pairs: np.ndarray) -> np.ndarray:
        outward, y = pairs.T[..., None]
        return np.stack(np.broadcast_arrays(outward * x, y, outward * z), -1).reshape(-1, 3) + 0.0

    v = np.linspace(0, 1, len(profile)) if v is None else v
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, segments + 1), v), axis=-1).reshape(-1, 2)
    bands = list(_cells(len(profile), segments + 1))
    # A band that touches the axis is made of triangles.
    if profile[0, 0] == 0:
        bands[0] = bands[0][:, :3]
    if profile[-1, 0] == 0:
        bands[-1] = bands[-1][:, [0, 1, 3]]
    return _Patch(turned(profile), turned(normals), uvs, bands)


def _join(patches: list[_Patch], settings: dict[str, Any]) -> Mesh:
    vertices, normals, uvs, faces = zip(*patches, strict=True)
    offsets = np.cumsum([0, *map(len, vertices[:-1])])
    blocks = [block + offset for own, offset in zip(faces, offsets, strict=True) for block in own]
    polygons = Polygons(
        np.concatenate(blocks, axis=None),
        np.concatenate([np.full(len(block), block.shape[1]) for block in blocks]),
    )
    # The exact normals give way to a crease angle or smoothing groups that the caller asks for.
    if settings.keys().isdisjoint({"crease_angle", "smoothing_groups"}):
        settings.setdefault("normals", np.concatenate(normals))
    settings.setdefault("uvs", np.concatenate(uvs))
    return Mesh(np.concatenate(vertices), polygons, **settings)

"""From primitives in space to convex shapes in the picture.

Lens space has the depth Z ahead of the camera, and X and Y in pixels, times Z under perspective.
Depths are compared as nearness, which is 1 / Z under perspective and -Z without, since that is
linear across the picture of a plane.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facette import jit
from facette.jit import Pointer, Record, dvec2, dvec3, dvec4, field, float64, int64
from facette.scene.camera import Camera, Size
from facette.scene.plane import Plane
from facette.shader import Bool, Int, Value, all_, cross, dot, int_, ivec3, max_, min_
from facette.vector import convex
from facette.vector.convex import MAX_CORNERS, ON_LINE, Convex, Polygon

# For a camera with no near plane
_NEAREST = 2.0**-40

ROUNDING = 2.5e-7
"""How far apart, as a share of their size, float32 may leave surfaces that are meant to be one."""

SIDEWAYS_SLACK = 2e-4
"""The pixels by which rounding may shift a face sideways, which counts where faces are steep."""


class Lens:
    """A camera and a size. Positions are along the world's axes, with the eye at the origin."""

    def __init__(self, camera: Camera, size: Size) -> None:
        self.size, self.eye, self.perspective = size, camera.eye, not camera.orthographic
        self.view_from_world = camera.view_from_world[:3, :3]
        intrinsics = camera.intrinsics(size)
        intrinsics[:2, 2] += 0.5
        self.focal = float(np.sqrt(abs(np.linalg.det(intrinsics))))
        self.lens_from_world = np.eye(4)
        if not self.perspective:
            self.lens_from_world[:2, 3], intrinsics[:2, 2] = intrinsics[:2, 2], 0
        self.lens_from_world[:3, :3] = intrinsics @ camera.world_to_camera[:3, :3]
        self._near, self._far = camera.near or (_NEAREST if self.perspective else 0.0), camera.far

    def frustum(self) -> np.ndarray:
        """Its planes in lens space."""
        width, height = self.size
        sides = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, width], [0, -1, height]], float)
        planes = [*np.insert(sides, 3 if self.perspective else 2, 0, axis=1)]
        planes += [(0, 0, 1, -self._near)]
        return np.array(planes if self._far is None else [*planes, (0, 0, -1, self._far)])

    def spans(self, positions: np.ndarray) -> np.ndarray:
        """Whether each set of positions (n, k, 3) lies wholly between the near and far planes."""
        depths = positions @ self.lens_from_world[2, :3]
        return (depths.min(axis=1) > self._near) & (depths.max(axis=1) < (self._far or np.inf))

    def window_from_world(self) -> np.ndarray:
        """(3, 4), to homogeneous pixels from the lower left, as a shader's `f.coord` counts."""
        x, y, depth, one = self.lens_from_world
        w = depth if self.perspective else one
        return np.array([x, self.size[1] * w - y, w])

    def from_eye(self, planes: Sequence[Plane]) -> np.ndarray:
        """Their equations (n, 4) for positions."""
        return np.array([(*each.normal, each.distance(self.eye)) for each in planes]).reshape(-1, 4)

    def to_eye(self, positions: np.ndarray) -> np.ndarray:
        """Directions to the viewer, of any length."""
        back = np.broadcast_to(self.view_from_world[2], positions.shape)
        return -positions if self.perspective else back

    def positions(self, points: np.ndarray, nearness: np.ndarray) -> np.ndarray:
        """What is seen at points (n, 2) of the picture."""
        seen = np.column_stack([points, np.ones(len(points)) if self.perspective else -nearness])
        if self.perspective:
            seen /= nearness[:, None]
        world_from_lens = np.linalg.inv(self.lens_from_world)
        return seen @ world_from_lens[:3, :3].T + world_from_lens[:3, 3]


class Traits(Record):
    """What the primitives of one part of the scene share."""

    corners = field(int_)
    culled = field(int_)
    """1 to drop counter-clockwise triangles, -1 to drop the others, or 0."""
    inner = field(int_)
    """Likewise for those that look into a closed, opaque solid that nothing cuts open."""
    translucent = field(int_)
    first_plane = field(int_)
    plane_count = field(int_)
    slack = field(float64)
    """How far rounding may have moved the vertices."""


class Primitives(NamedTuple):
    """Triangles, segments and points. Where they tie, the later one shows."""

    positions: np.ndarray
    indices: np.ndarray
    """(n, 3) int32. Segments and points repeat their last vertex."""
    parts: np.ndarray
    """The row of `traits` for each."""
    traits: np.ndarray
    clip_planes: np.ndarray
    """(n, 4), for `traits` to point into."""


class Shape(Record):
    """What is left of a primitive inside the frustum and its clip planes."""

    nearness = field(dvec3)
    """The factors of x, y and 1."""
    slack = field(float64)
    """Differences of nearness below this are ties."""
    first = field(int64)
    size = field(int_)
    translucent = field(int_)
    primitive = field(int_)
    is_inner = field(int_)
    """Whether it is the side of a face that looks into a closed solid."""

    def outline(self, corners: Pointer) -> Polygon:
        return Polygon(corners + self.first, self.size)

    def reach(self, piece: Polygon) -> tuple[Value, Value]:
        """The box that a face must touch to hide any of a piece of this shape."""
        (low, high), (farthest, _) = convex.bounds(piece), convex.distances(self.nearness, piece)
        # Faces that only touch a face hide none of it, but they do hide a line.
        inset = ON_LINE if self.size > 2 else -ON_LINE
        return dvec3(low + inset, farthest - self.slack), dvec3(high - inset, 1e300)


class Shapes(NamedTuple):
    records: np.ndarray
    corners: np.ndarray
    sides: np.ndarray
    """The line from each corner of a face to the next."""
    boxes: np.ndarray
    """(n, 2, 3), the lowest and highest x, y and nearness."""

    def outlines(self, chosen: np.ndarray) -> Convex:
        records = self.records
        return Convex.gathered(self.corners, records["first"][chosen], records["size"][chosen])

    def nearness(self, chosen: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Of some shapes, each at one point of the picture."""
        x, y, constant = self.records["nearness"][chosen].T
        return x * points[:, 0] + y * points[:, 1] + constant


class _Job(Record):
    vertices = jit.pointer_field(dvec3)
    indices = jit.pointer_field(ivec3)
    parts = jit.pointer_field(int_)
    traits = jit.record_field(Traits)
    planes = jit.pointer_field(dvec4)
    shapes = jit.record_field(Shape)
    corners = jit.pointer_field(dvec2)
    sides = jit.pointer_field(dvec3)
    boxes = jit.pointer_field(dvec3)
    corner_room = field(int64)
    primitive_count = field(int_)
    frustum_planes = field(int_)
    perspective = field(int_)


def job_of(record: type[Record], *values: object) -> np.ndarray:
    """A record from its fields' values in order, with arrays standing for their addresses."""
    row = (jit.address_of(each) if isinstance(each, np.ndarray) else each for each in values)
    return np.array([tuple(row)], record.dtype)


def project(primitives: Primitives, lens: Lens) -> Shapes:
    with np.errstate(all="ignore"):
        vertices = primitives.positions @ lens.lens_from_world[:3, :3].T
        vertices += lens.lens_from_world[:3, 3]
    frustum, count = lens.frustum(), len(primitives.indices)
    planes = np.concatenate([frustum, primitives.clip_planes @ np.linalg.inv(lens.lens_from_world)])
    records, boxes = np.empty(count, Shape.dtype), np.empty((count, 2, 3))
    room, found = 4 * count + MAX_CORNERS, -1
    while found < 0:
        corners, sides = np.empty((room, 2)), np.empty((room, 3))
        inputs = vertices, primitives.indices, primitives.parts, primitives.traits, planes
        outputs = records, corners, sides, boxes
        found = _project(
            job_of(_Job, *inputs, *outputs, room, count, len(frustum), lens.perspective)
        )
        room *= 4
    return Shapes(records[:found], corners, sides, boxes[:found])


@jit.kernel(_Job, returns=int_)
def _project(job: _Job) -> Int:
    """Returns the number of shapes, or -1 if their corners need more room."""
    scratch, perspective = jit.stack(dvec3, 2 * MAX_CORNERS), job.perspective != 0
    found, used = int_(0), int64(0)
    for primitive in range(job.primitive_count):
        traits = job.traits[job.parts[primitive]]
        a, b, c = (job.vertices[index] for index in job.indices[primitive])
        normal = cross(b - a, c - a)
        facing = -dot(normal, a) if perspective else -normal.z
        if not all_(abs(a) + abs(b) + abs(c) < 1e100) or facing * traits.culled > 0:
            continue
        scratch[0], scratch[1], scratch[2] = a, b, c
        solid = _clipped(Polygon(scratch, traits.corners), traits, job)
        if solid.size < traits.corners:
            continue
        if used + MAX_CORNERS > job.corner_room:
            return int_(-1)

        flat = _flattened(solid, job.corners + used, perspective, clockwise=facing < 0)
        low, high = convex.bounds(flat)
        farthest, nearest = _nearness_range(solid, perspective)
        if traits.corners == 3:
            is_seen = (
                convex.doubled_area(flat) > ON_LINE * dot(high - low, dvec2(1)) and facing != 0
            )
            nearness = _nearness_of_plane(normal, a, perspective)
        else:
            is_seen = traits.corners == flat.size
            nearness = _nearness_along(solid, perspective)
        if not is_seen:
            continue

        shape, box = job.shapes[found], job.boxes + 2 * int64(found)
        shape.nearness, shape.first, shape.size = nearness, used, flat.size
        shape.primitive, shape.translucent = primitive, traits.translucent
        shape.is_inner = int_(facing * traits.inner > 0)
        # A step in depth changes 1 / Z by 1 / Z ** 2. A vast floor gets no more slack than its
        # distance calls for.
        foreshortened = min_(traits.slack * farthest, ROUNDING) * farthest
        shape.slack = foreshortened if perspective else traits.slack
        box[0], box[1] = dvec3(low, farthest - shape.slack), dvec3(high, nearest + shape.slack)
        for index in range(flat.size):
            job.sides[used + index] = convex.line_through(
                flat.corners[index], flat.following(index)
            )
        found, used = found + 1, used + flat.size
    return found


def _clipped(solid: Polygon, traits: Traits, job: _Job) -> Polygon:
    """`solid` is followed in memory by room for as many corners again."""
    for index in range(job.frustum_planes + traits.plane_count):
        plane = job.planes[index if index < job.frustum_planes else index + traits.first_plane]
        lowest, _ = convex.distances(plane, solid)
        # What lies in a clip plane is kept, whichever way it is rounded.
        rounding = 1e-5 * traits.slack + 1e-13 * abs(solid.corners[0].z)
        margin = rounding if index >= job.frustum_planes else 0.0
        if lowest < -margin:
            part = convex.keep_inside(plane, solid, solid.corners + MAX_CORNERS, margin)
            solid = convex.copy(part, solid.corners)
    return solid


def _in_picture(vertex: Value, perspective: Bool) -> Value:
    """x, y and nearness."""
    return dvec3(vertex.xy, 1) / vertex.z if perspective else dvec3(vertex.xy, -vertex.z)


def _flattened(solid: Polygon, to: Pointer, perspective: Bool, clockwise: Bool) -> Polygon:
    """The polygon in the picture, clockwise, without sides too short to have a direction."""
    size = int_(0)
    for index in range(solid.size):
        source = index if clockwise or solid.size < 3 else solid.size - 1 - index
        point = _in_picture(solid.corners[source], perspective).xy
        if size == 0 or (_are_apart(point, to[size - 1]) and _are_apart(point, to[0])):
            to[size] = point
            size += 1
    return Polygon(to, size)


def _are_apart(a: Value, b: Value) -> Bool:
    return dot(a - b, a - b) > (10 * ON_LINE) ** 2


def _nearness_range(solid: Polygon, perspective: Bool) -> tuple[Value, Value]:
    low, high = convex.bounds(solid)
    return _in_picture(high, perspective).z, _in_picture(low, perspective).z


def _nearness_of_plane(normal: Value, vertex: Value, perspective: Bool) -> Value:
    offset = dot(normal, vertex)
    return normal / offset if perspective else dvec3(normal.xy, -offset) / normal.z


def _nearness_along(segment: Polygon, perspective: Bool) -> Value:
    """Of a plane through a segment or a point, which does not slope across it."""
    start = _in_picture(segment.corners[0], perspective)
    step = _in_picture(segment.corners[segment.size - 1], perspective) - start
    slope = step.xy * (step.z / max_(dot(step.xy, step.xy), 1e-100))
    return dvec3(slope, start.z - dot(slope, start.xy))

"""Camera rays, and where they meet spheres, planes and boxes."""

import math
from functools import reduce
from typing import Any, NamedTuple, NoReturn

from facette.shader import planes
from facette.shader.functions import cross, dot, max_, min_, normalize, radians, sqrt
from facette.shader.tracer import Mistake
from facette.shader.transcendental import tan
from facette.shader.types import vec2, vec3
from facette.shader.values import Bool, Float, Vec2, Vec3, where


class Ray(NamedTuple):
    """With a unit direction, as the cameras give, distances along it are true lengths."""

    origin: Any
    direction: Any

    def at(self, distance: Any) -> Vec3:
        return vec3(self.origin) + distance * vec3(self.direction)


class Hit(NamedTuple):
    """The first surface ahead of a ray. For a miss, `distance` is infinite and the vectors zero."""

    found: Bool
    distance: Float
    position: Vec3
    normal: Vec3  # of unit length: out of a solid, or to a plane's front

    def __bool__(self) -> NoReturn:
        raise Mistake("a Hit is neither true nor false; test its .found")


def perspective_ray(
    coord: Any,
    resolution: Any,
    eye: Any,
    target: Any = (0, 0, 0),
    up: Any = (0, 1, 0),
    fov: Any = 45.0,
) -> Ray:
    """The ray through a pixel, such as `f.coord`. `fov` is vertical, in degrees."""
    right, above, forward = _axes(eye, target, up)
    x, y = _from_centre(coord, resolution) * (2 * tan(radians(fov) / 2))
    return Ray(vec3(eye), normalize(forward + x * right + y * above))


def orthographic_ray(
    coord: Any,
    resolution: Any,
    eye: Any,
    target: Any = (0, 0, 0),
    up: Any = (0, 1, 0),
    height: Any = 2.0,
) -> Ray:
    """The parallel ray through a pixel, for a view that is `height` units high."""
    right, above, forward = _axes(eye, target, up)
    x, y = _from_centre(coord, resolution) * height
    return Ray(vec3(eye) + x * right + y * above, forward)


def _from_centre(coord: Any, resolution: Any) -> Vec2:
    """In units of the picture's height."""
    resolution = vec2(resolution)
    return (vec2(coord) - resolution / 2) / resolution.y


def _axes(eye: Any, target: Any, up: Any) -> tuple[Vec3, Vec3, Vec3]:
    forward, up = normalize(vec3(target) - vec3(eye)), normalize(vec3(up))
    right = cross(forward, up)
    # Looking along `up`, any other axis has to serve: for Y that keeps X to the right.
    right = normalize(where(dot(right, right) > 1e-12, right, cross(up, cross(up.yzx, up))))
    return right, cross(right, forward), forward


def intersect_sphere(ray: Ray, centre: Any, radius: Any) -> Hit:
    to_centre, direction = vec3(centre) - vec3(ray.origin), vec3(ray.direction)
    # Measured from the ray's nearest approach, far spheres lose no digits (Haines et al., 2019).
    middle = dot(to_centre, direction) / dot(direction, direction)
    gap = to_centre - middle * direction
    square = (radius * radius - dot(gap, gap)) / dot(direction, direction)
    half_chord = sqrt(max_(square, 0))
    distance = where(middle > half_chord, middle - half_chord, middle + half_chord)
    return _hit(ray, square >= 0, distance, normalize(distance * direction - to_centre))


def intersect_plane(ray: Ray, plane: Any) -> Hit:
    """Either side of a plane `(a, b, c, d)` can be hit."""
    normal = planes.normalized(plane).xyz
    approach = dot(normal, vec3(ray.direction))
    return _hit(ray, approach != 0, -planes.signed_distance(plane, ray.origin) / approach, normal)


def intersect_box(ray: Ray, low: Any, high: Any) -> Hit:
    """The box between two corners, with its edges along the axes."""
    # The box is where three slabs overlap (Kay and Kajiya, 1986). A ray that runs along a slab
    # enters and leaves it very far away, where dividing by zero could give NaN.
    direction = vec3(ray.direction)
    speed = where(abs(direction) < 1e-20, 1e-20, direction)
    to_low, to_high = ((vec3(corner) - vec3(ray.origin)) / speed for corner in (low, high))
    entries, exits = min_(to_low, to_high), max_(to_low, to_high)
    entry, exit = reduce(max_, entries), reduce(min_, exits)

    from_outside = entry > 0
    distance = where(from_outside, entry, exit)
    crossed = where(from_outside, entries, exits) == distance
    axis = where(crossed.x, vec3(1, 0, 0), where(crossed.y, vec3(0, 1, 0), vec3(0, 0, 1)))
    return _hit(ray, entry <= exit, distance, where((speed > 0) == from_outside, -axis, axis))


def nearest(first: Hit, *others: Hit) -> Hit:
    """The hit with the least distance."""
    for other in others:
        is_nearer = other.distance < first.distance
        first = Hit(*(where(is_nearer, *pair) for pair in zip(other, first, strict=True)))
    return first


def _hit(ray: Ray, meets: Bool, distance: Float, normal: Vec3) -> Hit:
    found = meets & (distance > 0)
    return Hit(
        found,
        where(found, distance, math.inf),
        where(found, ray.at(distance), 0),
        where(found, normal, 0),
    )

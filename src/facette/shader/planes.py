"""Planes in shaders. A plane is four numbers `(a, b, c, d)`, with `ax + by + cz + d = 0` on it.

Its front is the side to which `(a, b, c)` points. That normal may have any length.
"""

from typing import Any

from facette.shader.functions import cross, dot, length, normalize, reflect, sign
from facette.shader.types import vec3, vec4
from facette.shader.values import Float, Vec3, Vec4


def plane_at(point: Any, normal: Any) -> Vec4:
    """The plane through a point, facing along a normal."""
    normal = normalize(vec3(normal))
    return vec4(normal, -dot(normal, vec3(point)))


def plane_through(a: Any, b: Any, c: Any) -> Vec4:
    """The plane of three points, which run counter-clockwise as seen from its front."""
    return plane_at(a, cross(vec3(b) - a, vec3(c) - a))


def normalized(plane: Any) -> Vec4:
    """The same plane with a unit normal."""
    plane = vec4(*plane)
    return plane / length(plane.xyz)


def signed_distance(plane: Any, point: Any) -> Float:
    """How far a point is in front of the plane; negative behind it."""
    plane = normalized(plane)
    return dot(plane.xyz, vec3(point)) + plane.w


def side(plane: Any, point: Any) -> Float:
    """1 in front of the plane, -1 behind it and 0 on it."""
    return sign(dot(vec4(*plane), vec4(vec3(point), 1)))


def project_point(plane: Any, point: Any) -> Vec3:
    """The nearest point on the plane."""
    return vec3(point) - signed_distance(plane, point) * normalized(plane).xyz


def reflect_point(plane: Any, point: Any) -> Vec3:
    """The point's mirror image."""
    return vec3(point) - 2 * signed_distance(plane, point) * normalized(plane).xyz


def reflect_direction(plane: Any, direction: Any) -> Vec3:
    """The direction after bouncing off the plane."""
    return reflect(vec3(direction), normalized(plane).xyz)

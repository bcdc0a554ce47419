"""The camera as a shader sees it: directly, or in a mirror."""

from typing import Any, NamedTuple

from facette.materials.precision import from_eye
from facette.raster.clipping import cutting_plane, height_above, rounding_at
from facette.shader import Float, Mat4, Vec3, Vec4, dot, mat4, normalize, outer_product, vec4, where


class Viewpoint(NamedTuple):
    """Positions are always the true ones. In a mirror, it is the camera that is reflected."""

    clip_from_world: Mat4
    eye: Vec4
    """A point, or with w = 0 the direction to an orthographic camera."""

    @classmethod
    def of(cls, u: Any, reflected: bool) -> "Viewpoint":
        if not reflected:
            return cls(u.view.clip_from_world, u.view.eye)
        plane = mirror_plane(u.mirror, u.view)
        reflection = mat4(1) - 2 * outer_product(vec4(plane.xyz, 0), plane)
        return cls(u.view.clip_from_world @ reflection, reflection @ u.view.eye)

    def direction_from(self, position: Vec3) -> Vec3:
        return normalize(self.eye.xyz - position * self.eye.w)

    def facing(self, plane: Vec4) -> Vec4:
        """The plane, turned so that the eye is in front of it."""
        return where(dot(plane, self.eye) < 0, -plane, plane)


def mirror_plane(mirror: Any, view: Any) -> Vec4:
    """A mirror's plane, with the eye in front."""
    point = from_eye(mirror.point_coarse, mirror.point_fine, view)
    plane = vec4(mirror.normal, -dot(mirror.normal, point))
    return Viewpoint(view.clip_from_world, view.eye).facing(plane)


def clip_varyings(u: Any, position: Vec3, planes: int, reflected: bool) -> dict[str, list[Float]]:
    """What a vertex shader returns to be cut by its draw's planes, and by the mirror it is in."""
    slack = rounding_at(position)
    heights = [height_above(cutting_plane(u, n), position) + slack for n in list(range(planes))]
    if reflected:
        heights.append(height_above(mirror_plane(u.mirror, u.view), position) - slack)
    return {"clip_distance": heights} if heights else {}

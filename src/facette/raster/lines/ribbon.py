r"""The strip of screen that a line along an edge covers, and how far it must stand off the surface.

A line has width and its edge has none, so a face that slopes towards the viewer would cut off one
half of it. No fixed bias suits every slope. Instead each corner of the ribbon rises onto the plane
of the face on its own side, which the face's third vertex, its wing, tells:

                  viewer                     Depth is reversed, so to rise is to grow. It is
       corner o---__                         linear on the screen, as are the faces' planes.
               \    ---__o corner
      wing's    \
      face       o--------------  the other face
               edge
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from facette.shader import (
    Bool,
    Float,
    Vec2,
    Vec3,
    Vec4,
    any_,
    clamp,
    dot,
    float_,
    inversesqrt,
    length,
    max_,
    min_,
    sqrt,
    vec2,
    vec3,
    vec4,
    where,
)

# In pixels: a wing that is this near its edge's line is seen edge on, but for rounding.
_EDGE_ON = 1e-3
# Small faces tell little of the surface beyond them, so this slope is always allowed for.
_ASSUMED_SLOPE = 3.0
# The share by which two ways to the same depth may differ in float32.
_ROUNDING = 2.0**-20


class Span(NamedTuple):
    """The part of a segment from one share of its length to another."""

    first: Float
    last: Float

    def inside(self, at_start: Sequence[Float], at_end: Sequence[Float]) -> "Span":
        """What is left where all of some distances are positive (Liang and Barsky 1984)."""
        first, last = self
        if any_([min_(a, b) < 0 for a, b in zip(at_start, at_end, strict=True)]):
            for a, b in zip(at_start, at_end, strict=True):
                crossing = a / (a - b)
                first = where(a < 0, max_(crossing, first), first)
                last = where(b < 0, min_(crossing, last), last)
        return Span(first, last)


def side_distances(clip: Vec4, margin: Float, view: Any) -> list[Float]:
    """From the four sides of the view, widened by some pixels. Nothing behind the eye is inside."""
    limit = (1 + 2 * margin / view.size) * clip.w
    return [*(limit - clip.xy), *(limit + clip.xy)]


class Wing(NamedTuple):
    """A face's third vertex as seen from an end of its edge."""

    across: Float
    """In pixels, to the left."""
    rise: Float
    """The depth that the face gains on the way there."""

    def side(self) -> Float:
        return where(abs(self.across) > _EDGE_ON, where(self.across > 0, 1.0, -1.0), 0.0)


class End:
    """One end of a segment that is in view, with the other for its direction."""

    def __init__(self, start: Vec4, end: Vec4, is_last: Bool, view: Any) -> None:
        self._view, self._half_size = view, view.size / 2
        first, last = start.xyz / start.w, end.xyz / end.w
        self._w, self.place = where(is_last, end.w, start.w), where(is_last, last, first)
        self.outward = where(is_last, 1.0, -1.0)
        self._ends, self._climb = (first, last), last.z - first.z

        way = (last.xy - first.xy) * self._half_size + vec2(1e-9, 0)
        self._per_pixel = inversesqrt(dot(way, way))
        self.along, self.length = way * self._per_pixel, dot(way, way) * self._per_pixel
        self.left = vec2(-self.along.y, self.along.x)

    def wing(self, tip: Vec4) -> Wing:
        # Slopes and sides do not depend on the divisor, so a tip behind the eye does no harm.
        offset = (tip.xyz - self.place * tip.w) * (1 / max_(tip.w, 1e-4 * self._w))
        pixels = offset.xy * self._half_size
        rise = offset.z - dot(pixels, self.along) * self._per_pixel * self._climb
        return Wing(dot(pixels, self.left), min_(rise, abs(offset.z) + abs(self._climb)))

    def corner(self, left: Float, overhang: Float, wings: Sequence[Wing]) -> Vec3:
        """The corner that lies so many pixels to the left of the line, and beyond this end."""
        reach, pixel = abs(left), _pixel_depth(self.place.z, self._view)
        widest = max_(*[abs(wing.across) for wing in wings])
        # Past narrow faces, a surface is taken to curve away as a sphere does.
        beyond = clamp(sqrt(reach / widest), 1, 4)

        rise = max_(self.outward * self._climb, 0) * min_(overhang * self._per_pixel, 1)
        highest = float_(0)
        for wing in wings:
            limit = max_(wing.rise * beyond, _ASSUMED_SLOPE * reach * pixel)
            on_face = min_(wing.rise * reach / abs(wing.across), limit)
            highest = where(wing.side() * left > 0, max_(on_face, highest), highest)
        rise += highest + 0.5 * reach * pixel + _ROUNDING * self.place.z

        offset = self.left * left + self.along * (self.outward * overhang)
        return self.place + vec3(offset / self._half_size, min_(rise, max_(1 - self.place.z, 0)))

    def middle_line(self, wings: Sequence[Wing]) -> list[Vec3]:
        """The two ends in pixels and depth, raised to clear the pixels that lie around them."""
        one, other = wings
        slopes = [min_(wing.rise / abs(wing.across), wing.rise) for wing in wings]
        groove = where(one.side() * other.side() < 0, max_(min_(*slopes), 0), 0.0)
        rise = groove + abs(self._climb) * min_(self._per_pixel, 1)
        return [
            vec3(
                (end.xy + 1) * self._half_size,
                end.z * (1 + _ROUNDING) + 0.71 * rise + _pixel_depth(end.z, self._view),
            )
            for end in self._ends
        ]


def lifted(clip: Vec4, pixels: Float, view: Any) -> Vec4:
    """A position with the depth that it would have so many pixels nearer."""
    depth = clip.z + pixels * _pixel_depth(clip.z, view, clip.w)
    return vec4(clip.xy, min_(depth, max_(clip.z, clip.w)), clip.w)


def _pixel_depth(z: Float, view: Any, w: Float | float = 1.0) -> Float:
    """What z gains, at the same w, by coming as much nearer as a pixel is wide."""
    step = view.clip_from_world @ vec4(-view.forward, 0)
    pixels_per_unit = length(view.clip_from_world[1, :3]) * view.size.y / 2
    return (step.z * w - z * step.w) * (1 / pixels_per_unit)


def dash_axis(along: Vec2) -> Vec2:
    """The nearest of four directions, so that the dashes of short segments join up."""
    x, y = abs(along)
    diagonal = vec2(1, where(along.x * along.y > 0, 1.0, -1.0)) * 0.5**0.5
    # tan(22.5 degrees) parts the sectors.
    return where(y < 0.414 * x, vec2(1, 0), where(x < 0.414 * y, vec2(0, 1), diagonal))

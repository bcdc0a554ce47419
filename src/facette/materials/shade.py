"""How much of each light gets to a point, past what casts shadows and what occludes."""

from typing import Any, NamedTuple

from facette.materials.shadows import Receiver
from facette.shader import (
    Float,
    Int,
    Vec3,
    clamp,
    dot,
    float_,
    floor,
    ivec2,
    texel_fetch,
    texture_size,
    vec2,
    vec4,
    where,
)

# Surfaces whose depths differ by this share of the occlusion's radius count as half related.
_DEPTH_TOLERANCE = 0.15


class ShadeKind(NamedTuple):
    """What about shadows and occlusion changes a shader's code."""

    lamps: int = 0
    """So many of the first lamps have shadow maps, with their own numbers."""
    key: bool = False
    """Whether the studio's key light has the map after those."""
    occlusion: bool = False

    @property
    def maps(self) -> int:
        return self.lamps + self.key


class Shade(NamedTuple):
    """Shares from 0 to 1."""

    lamps: list[Float]
    key: Float | float
    surroundings: Float | float

    @classmethod
    def at(
        cls,
        kind: ShadeKind,
        u: Any,
        position: Vec3,
        normal: Vec3 | None,
        softness: Float | None = None,
    ) -> "Shade":
        receivers = [Receiver(u, n, position, normal) for n in list(range(kind.maps))]
        shares = [one.lit() if softness is None else one.softly_lit(softness) for one in receivers]
        surroundings = unoccluded(u, position) if kind.occlusion else 1.0
        return cls(shares[: kind.lamps], shares[-1] if kind.key else 1.0, surroundings)

    def of_lamp(self, index: Int | int) -> Float | float:
        share: Float | float = 1.0
        for number, own in enumerate(self.lamps):
            share = where(index == number, own, share)
        return share


UNSHADED = Shade([], 1.0, 1.0)


def likeness(depth: Float, other: Float, radius: Float) -> Float:
    """Near 1 for two depths that are on one surface, and near 0 for those that are not."""
    return 1 / (1 + ((depth - other) * (1 / (_DEPTH_TOLERANCE * radius))) ** 4)


def unoccluded(u: Any, position: Vec3) -> Float:
    """From the picture `u.unoccluded`, which holds the share and the depth that it is for.

    A point that the camera does not see directly matches no depth there, and is left as it is.
    """
    clip = u.view.clip_from_world @ vec4(position, 1)
    depth, size = dot(position, u.view.forward), texture_size(u.unoccluded)
    texel = (clip.xy / clip.w * 0.5 + 0.5) * vec2(size) - 0.5
    total = weights = float_(1e-3)
    for step in [(0, 0), (1, 0), (0, 1), (1, 1)]:
        corner = floor(texel) + step
        share, there = texel_fetch(u.unoccluded, clamp(ivec2(corner), 0, size - 1)).xy
        x, y = 1.01 - abs(texel - corner)
        weight = x * y * likeness(depth, there, u.occlusion.radius)
        total, weights = total + weight * share, weights + weight
    return total / weights

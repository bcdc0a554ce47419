"""The passes that draw shadow maps. `materials.shadows` reads them."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from facette import gl
from facette.errors import Error
from facette.geometry.measures import bounding_box
from facette.geometry.transforms import normalized
from facette.materials.lighting import Lighting
from facette.materials.precision import split
from facette.materials.shadows import Caster
from facette.raster.batches import Batch
from facette.raster.parts import PLAIN, Part
from facette.raster.passes import Draw, Pass, Rendered
from facette.raster.shaders import MAX_PROGRAMS, Variant, fragment, vertex
from facette.scene.effects import Shadows
from facette.scene.light import SpotLight
from facette.shader import Vec4, discard, ivec2, length, max_, vec4

MAX_SHADOWS = 6
"""The ground reads two textures for each and one of its own, and WebGL promises 16."""

# Degrees off its axis up to which a spot light has shadows. A flat map cannot reach 90.
_WIDEST_CONE = 80.0
# Of its cloud's diagonal: the widest shadow of a point.
_WIDEST_POINT = 0.02


def shadow_passes(
    shadows: Shadows, lighting: Lighting, casting: Sequence[Draw], box: np.ndarray
) -> tuple[list[Pass], dict[str, Any]]:
    """The passes, and the uniforms for the draws that they shade. `box` holds all that casts."""
    views = [
        _spot(lamp, box) if isinstance(lamp, SpotLight) else parallel_view(-lamp.direction, box)
        for lamp in lighting.casters
    ]
    if lighting.key is not None:
        to_light, follows_camera = lighting.key
        views.append(parallel_view(to_light, box) | {"follows_camera": follows_camera})
    if len(views) > MAX_SHADOWS:
        raise Error(
            f"{len(views)} lights would cast shadows, but the limit is {MAX_SHADOWS}; "
            "set cast_shadows=False on some"
        )

    passes, uniforms = [], dict[str, Any]()
    for number, view in enumerate(views):
        passes.append(work := map_pass(f"shadow{number}", casting, view, shadows.resolution))
        uniforms[f"caster{number}"] = work.uniforms["caster"]
        uniforms[work.name] = Rendered(work.name, "depth", "linear", compare="gequal")
    return passes, uniforms


def casting_draws(batches: Sequence[Batch]) -> list[Draw]:
    return [_cast(part, batch) for batch in batches for part in Part.sides_of(batch, PLAIN)]


def map_pass(name: str, casting: Sequence[Draw], view: dict[str, Any], resolution: int) -> Pass:
    caster = gl.UniformBlock(view | {"resolution": float(resolution)})
    return Pass(name, {}, casting, {"caster": caster}, (resolution, resolution))


def box_around(corners: np.ndarray) -> np.ndarray:
    box = bounding_box(corners.reshape(-1, 3))
    return np.zeros((2, 3)) if box is None else box


def casting_box(corners: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The box for the maps to hold, from the corners (n, 8, 3) of each object.

    A floor may be far larger than what stands on it, and shades none of that, so it is left out.
    """
    if len(corners) > 1:
        heights = corners @ up
        bottoms, tops = heights.min(axis=1), heights.max(axis=1)
        lowest = tops.argmin()
        others = np.arange(len(corners)) != lowest
        is_flat = tops[lowest] - bottoms[lowest] <= 0.02 * math.dist(*box_around(corners[lowest]))
        if is_flat and tops[lowest] < bottoms[others].min() + 0.02 * (tops.max() - tops[lowest]):
            return box_around(corners[others])
    return box_around(corners)


def _view(
    to_light: np.ndarray, origin: np.ndarray, box: np.ndarray, spread: float
) -> dict[str, Any]:
    right = normalized(np.cross(np.eye(3)[np.abs(to_light).argmin()], to_light))
    half_box, (coarse, fine) = (box[1] - box[0]) / 2, split(origin)
    radius = math.hypot(*half_box) or 1.0
    return {
        "axes": np.stack([right, np.cross(to_light, right), to_light]),
        "follows_camera": False,
        "origin_coarse": coarse,
        "origin_fine": fine,
        "half_box": np.maximum(half_box, 1e-3 * radius),
        "spread": spread,
        "near": 1e-4 * radius,
    }


def parallel_view(to_light: np.ndarray, box: np.ndarray) -> dict[str, Any]:
    return _view(to_light, box.mean(axis=0), box, 0.0)


def _spot(lamp: SpotLight, box: np.ndarray) -> dict[str, Any]:
    """The map holds the lamp's cone or the ball around the box, whichever is narrower."""
    to_light, angle = -lamp.direction, math.radians(min(max(lamp.outer_angle, 0.01), _WIDEST_CONE))
    offset, radius = lamp.position - box.mean(axis=0), math.dist(*box) / 2
    if 0 < radius < math.hypot(*offset) * math.sin(angle):
        to_light, angle = normalized(offset), math.asin(radius / math.hypot(*offset))
    return _view(to_light, lamp.position, box, math.tan(angle))


def _cast(part: Part, batch: Batch) -> Draw:
    # Where a solid is cut open, its back faces stand in for the cap. So nothing is culled.
    draw, mesh = part.draw(batch), batch.mesh
    draw = draw._replace(program=_program(part.variant_for(batch)), state=_STATE)
    if mesh.kind != "points" or mesh.bounds is None:
        return draw
    # Points that are strewn over a surface lie about a diagonal over their count's root apart.
    grain = np.ptp(mesh.bounds, axis=0) * min(1.5 / math.sqrt(mesh.face_count), _WIDEST_POINT)
    return draw._replace(uniforms={**draw.uniforms, "grain": grain})


_STATE = gl.State(depth_test="gequal", clip_depth="zero_to_one")


@lru_cache(maxsize=MAX_PROGRAMS)
def _program(variant: Variant) -> gl.Program:
    def from_the_light(v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
        _, varyings = vertex(variant, v, u)
        caster = Caster(u.caster, u.view)
        clip = caster.clip(varyings["position"])
        if variant.mode == "points":
            texels = length(v.placement[:3, :3] @ u.grain) / caster.texel_width(clip)
            varyings["point_size"] = texels
            # Its square would shade the points beside it, unless it stood back from the light.
            setback = 2 * texels * caster.texel_depth(clip.z / clip.w) * clip.w
            clip = vec4(clip.xy, max_(clip.z - setback, clip.z / 2), clip.w)
        return clip, varyings

    def with_holes(f: Any, u: Any) -> dict[str, Any]:
        color = fragment(variant, f, u)["color"]
        if variant.alpha_mode == "blend":
            # A translucent surface fills some of each 2 by 2 texels, which the filter averages.
            x, y = ivec2(f.coord.xy) & 1
            if 4 * color.a < (2 * (x ^ y) + y) + 0.5:
                discard()
        return {"color": color}

    return gl.Program(from_the_light, with_holes)

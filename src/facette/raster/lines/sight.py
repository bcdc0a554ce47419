"""Whether the middle of a line is in sight, told from a picture of the depths before it.

The depth test judges each sample of a wide line by itself. So a surface eats into the lines of its
own outline, unless they stand so far off it that hidden ones come through thin walls. Judged by
its middle, a line is whole or absent, as it is on paper.
"""

from functools import reduce
from typing import Any

from facette.raster.passes import Pass, Rendered
from facette.shader import Bool, Vec3, clamp, floor, ivec2, min_, texel_fetch, texture_size

NEEDS_DEPTHS = "needs_line_depths"
"""A draw asks for `u.line_depths` by having a uniform of this name."""


def with_line_depths(picture: Pass) -> list[Pass]:
    """A pass, after one with the depths of its opaque draws if its lines need that."""
    if not any(NEEDS_DEPTHS in draw.uniforms for draw in picture.draws):
        return [picture]
    opaque = [
        draw
        for draw in picture.draws
        if draw.state.depth_test and draw.state.depth_write and not draw.state.sort
    ]
    depths = Pass(f"{picture.name}, line depths", {}, opaque, picture.uniforms, picture.size)
    uniforms = {**picture.uniforms, "line_depths": Rendered(depths.name, "depth")}
    return [depths, picture._replace(uniforms=uniforms)]


def is_in_sight(point: Vec3, u: Any) -> Bool:
    """For a point in pixels and depth: whether any of the four pixels around it shows no nearer."""
    first, last = ivec2(floor(point.xy - 0.5)), texture_size(u.line_depths) - 1
    pixels = [clamp(first + step, 0, last) for step in [(0, 0), (1, 0), (0, 1), (1, 1)]]
    return reduce(min_, [texel_fetch(u.line_depths, pixel).x for pixel in pixels]) <= point.z

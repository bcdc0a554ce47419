"""A disc whose radius and colour follow time, with no geometry at all."""

import math

import numpy as np

import facette as fc
from facette.shader import clamp, cos, distance, sin, vec3

SECONDS = 2


def fragment(f, u):
    phase = u.time * math.tau / SECONDS
    radius = u.resolution.y * (0.3 + 0.15 * sin(phase))
    color = 0.5 + 0.5 * cos(phase + vec3(0, 1, 2) * math.tau / 3)
    coverage = clamp(radius - distance(f.coord.xy, u.resolution / 2) + 0.5, 0, 1)
    return color * coverage


def frames():
    return fc.shade_animation(fragment, (160, 120), duration=SECONDS, fps=12)


def test_the_area_and_the_colour_follow_time():
    for time, radius, color in [(0, 60, (1, 0.25, 0.25)), (0.5, 90, (0.5, 0.067, 0.933))]:
        pixels = fc.shade(fragment, (200, 200), time).color[..., :3].astype(float)
        assert np.abs(pixels[100, 100] - np.multiply(color, 255)).max() < 0.6
        area = pixels.sum() / pixels[100, 100].sum()
        assert math.isclose(area, math.pi * radius**2, rel_tol=1e-3)


if __name__ == "__main__":
    frames().save("disc.gif")

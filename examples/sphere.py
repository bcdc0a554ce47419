"""A ray-traced sphere, coloured by its normal, that moves in depth.

It shrinks with distance in perspective, on the left, but not in the orthographic view.
"""

import math

import numpy as np

import facette as fc
from facette.shader import cos, vec2, vec3
from facette.shader.rays import intersect_sphere, orthographic_ray, perspective_ray

EYE = (0, 0, 3)


def fragment(f, u):
    view = u.resolution / vec2(2, 1)
    if f.coord.x < view.x:
        ray = perspective_ray(f.coord, view, EYE, fov=45)
    else:
        ray = orthographic_ray(f.coord.xy - vec2(view.x, 0), view, EYE, height=2.5)
    centre = vec3(0, 0, 2 * cos(u.time * math.pi) - 2)
    hit = intersect_sphere(ray, centre, radius=1)
    return hit.normal * 0.5 + 0.5 if hit.found else vec3(0)


def frames():
    return fc.shade_animation(fragment, (240, 120), duration=2, fps=10)


def test_only_perspective_shrinks_the_sphere():
    for time, distance in [(0, 3), (1, 7)]:
        covered = fc.shade(fragment, (400, 200), time).color[..., 2] > 0
        radii = [math.sqrt(half.sum() / math.pi) for half in np.hsplit(covered, 2)]
        in_perspective = 100 * math.tan(math.asin(1 / distance)) / math.tan(math.radians(22.5))
        assert np.allclose(radii, [in_perspective, 200 / 2.5], atol=0.1)


def test_the_colour_is_the_normal():
    x, y = (330.5 - 300) / 80, (100 - 59.5) / 80
    normal = np.array([x, y, math.sqrt(1 - x * x - y * y)])
    pixel = fc.shade(fragment, (400, 200)).color[59, 330, :3]
    assert np.abs(pixel - (normal * 0.5 + 0.5) * 255).max() < 0.51


if __name__ == "__main__":
    frames().save("sphere.gif")

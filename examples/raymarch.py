"""A ball and a ring on a floor, found by stepping along each ray, with soft shadows."""

import numpy as np

import facette as fc
from facette.shader import clamp, dot, exp, floor, length, mix, normalize, vec2, vec3
from facette.shader.rays import Ray, perspective_ray

EYE, TARGET = (0, 2.4, 5.5), (0, 0.6, 0)
SUN = normalize(vec3(0.6, 0.7, 0.4))
SKY = vec3(0.55, 0.7, 0.9)
FAR = 40.0


def clearance(p):
    """The distance from a point to the nearest surface."""
    ball = length(p - vec3(0, 1, 0)) - 1
    ring = length(vec2(length(p.xz) - 1.7, p.y - 0.25)) - 0.25
    return min(p.y, ball, ring)


def march(ray):
    """The distance along a ray to the first surface. A step of `clearance` cannot pass one."""
    travelled = 0
    for _ in range(128):
        step = clearance(ray.at(travelled))
        if step < 0.0001 * travelled:
            break
        travelled += step
        if travelled > FAR:
            return FAR
    return travelled


def normal_at(p):
    slopes = [clearance(p + step) - clearance(p - step) for step in 0.001 * np.eye(3)]
    return normalize(vec3(*slopes))


def sunlight(p):
    """From 0 in shadow to 1; less where the way to the sun only just misses something."""
    light, travelled = 1, 0.02
    while travelled < 6:
        step = clearance(p + travelled * SUN)
        if step < 0.001:
            return 0
        light = min(light, 12 * step / travelled)
        travelled += step
    return light


def fragment(f, u):
    ray = perspective_ray(f.coord, u.resolution, EYE, TARGET, fov=35)
    distance = march(ray)
    if distance >= FAR:
        return SKY ** (1 / 2.2)

    p = ray.at(distance)
    normal = normal_at(p)
    if p.y < 0.01:
        albedo = vec3(0.35 + 0.2 * ((floor(p.x) + floor(p.z)) % 2))
    else:
        albedo = vec3(0.8, 0.12, 0.08) if length(p.xz) < 1.2 else vec3(0.85, 0.6, 0.1)
    direct = clamp(dot(normal, SUN), 0, 1) * sunlight(p)
    color = albedo * (direct + SKY * (0.25 + 0.15 * normal.y))
    return mix(SKY, color, exp(-((distance / 16) ** 3))) ** (1 / 2.2)


def picture():
    return fc.shade(fragment, (400, 250))


def test_marching_finds_the_ball_the_ring_and_the_floor():
    def height_from_above(f, u):
        return (3 - march(Ray(vec3(f.uv.x * 2.5, 3, 0), vec3(0, -1, 0)))) / 2

    x = (np.arange(50) + 0.5) / 20
    with np.errstate(invalid="ignore"):
        tops = [0 * x, 1 + np.sqrt(1 - x**2), 0.25 + np.sqrt(0.25**2 - (x - 1.7) ** 2)]
    heights = fc.shade(height_from_above, (50, 1)).color[0, :, 0] / 255 * 2
    assert np.abs(heights - np.nanmax(tops, axis=0)).max() < 0.006


def test_the_ball_casts_a_shadow_away_from_the_sun():
    def light_on_the_floor(f, u):
        return sunlight(vec3(-0.6 / 0.7, 0, -0.4 / 0.7) if f.coord.x < 1 else vec3(3, 0.1, 3))

    assert fc.shade(light_on_the_floor, (2, 1)).color[0, :, 0].tolist() == [0, 255]


if __name__ == "__main__":
    picture().save("raymarch.png")

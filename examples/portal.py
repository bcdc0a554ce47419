"""Winged creatures fly out of a portal in the sky.

The portal's plane cuts only those that are coming through, so the others stay whole when they
circle behind it.
"""

import numpy as np

import facette as fc
from facette.images import write_animation
from facette.shader import atan, length, mix, sin, smoothstep, vec3

FRAMES, FLOCK = 12, 7
SIZE = (384, 230)
CAMERA = fc.Camera.look_at((-4.2, 2.2, 7.2), (1.1, 0.42, 0), fov=24)
GATE = fc.Plane(0, 0, 1)
THROUGH = 0.14
"""The share of its flight after which a creature is clear of the portal."""

_WING = [(0, 0, 0.2), (0.35, 0.05, 0.34), (0.95, 0, -0.05), (0.6, 0, -0.06), (0.5, 0, -0.24),
         (0.28, 0, -0.12), (0, 0, -0.22)]  # fmt: skip
WING = fc.Mesh(
    _WING, [range(7)], color="#f0642e", back_material=fc.PBR("#ffc857", emissive="#805820")
)
BODY = fc.shapes.sphere(1, 12, 8, color="#5b1f35")
TAIL = fc.shapes.cone(0.06, 0.55, 8, color="#5b1f35")


def swirl(f, u):
    radius = length(f.position.xy)
    arms = 0.5 + 0.5 * sin(3 * atan(f.position.y, f.position.x) + 10 * radius - np.pi * 2 * u.time)
    glow = mix(vec3(0.25, 0.1, 0.6), vec3(0.3, 0.85, 1), smoothstep(0.45, 0.55, arms))
    return mix(vec3(0.04, 0.02, 0.15), glow, smoothstep(0.15, 1.2, radius))


def portal():
    disc = fc.shapes.cylinder(1.1, 0.001, material=fc.ShaderMaterial(swirl))
    return fc.Node([disc, fc.shapes.torus(1.1, 0.06, color="#f5e6b8")]).rotate("x", 90)


def path(share):
    """Out along +Z, round to the right, and away behind the portal."""
    angle = 4.6 * share - 0.3
    return np.array([1.7 * (1 - np.cos(angle)), 1.7 * share**2 - 0.1, 2 * np.sin(angle)])


def creature(share):
    flap = 15 + 35 * np.sin(2 * np.pi * FLOCK * share + 9 * share)
    parts = [
        fc.Node(BODY, scale=(0.09, 0.09, 0.32)),
        fc.Node(BODY, scale=(0.06, 0.06, 0.13), translation=(0, 0.05, 0.37)),
        fc.Node(TAIL, translation=(0, 0, -0.48)).rotate("x", -90),
        *(fc.Node(WING, scale=(side, 1, 1)).rotate("z", side * flap) for side in (1, -1)),
    ]
    x, _, z = path(share + 0.01) - path(share)
    size = 0.8 * min(1, 6 * (1 - share)) + 1e-3  # it dwindles into the distance
    node = fc.Node(children=parts, translation=path(share), scale=size)
    node.clip_planes = GATE if share < THROUGH else ()
    return node.rotate("z", -20).rotate("y", np.degrees(np.arctan2(x, z)))


def frames():
    sky = np.uint8(np.linspace((96, 150, 214), (226, 232, 236), SIZE[1]))[:, None]
    for time in np.arange(FRAMES) / FRAMES:
        flock = [creature((number + time) / FLOCK) for number in range(FLOCK)]
        yield fc.render([portal(), *flock], CAMERA, background=sky.repeat(SIZE[0], 1), time=time)


def from_the_side(node):
    """Which columns show anything. The portal's plane is between columns 49 and 50."""
    camera = fc.Camera.look_at((-20, 0, 0), height=6, size=(100, 100))
    return np.flatnonzero(fc.render(node, camera).color[..., 3].any(axis=0))


def test_one_that_is_coming_through_shows_only_in_front_of_the_plane():
    node = creature(0.06)
    assert from_the_side(node).min() == 50
    node.clip_planes = ()
    assert from_the_side(node).min() < 45


def test_one_that_is_out_stays_whole_behind_the_plane():
    columns = from_the_side(creature(0.82))
    assert len(columns) > 10 and columns.min() < 40


def test_nothing_jumps_when_the_plane_lets_go():
    assert GATE.distance(fc.Scene(creature(THROUGH)).bounds[0]) > 0


if __name__ == "__main__":
    write_animation("portal.gif", frames(), fps=12)

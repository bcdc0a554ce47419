"""A gate standing in water, which reflects only what is above it."""

import numpy as np

import facette as fc

CAMERA = fc.Camera.look_at((2.6, 1.1, 9), (0, 0.15, 0), fov=32)
SKY = "#cfe3f0"


def gate():
    red, dark = fc.PBR("#e2401c"), fc.PBR("#33262b")

    def beam(size, x, y, material=red):
        return fc.Node(fc.shapes.box(size, material=material), translation=(x, y, 0))

    post, foot = (
        fc.shapes.cylinder(0.11, 3, material=red),
        fc.shapes.cylinder(0.16, 1.2, material=dark),
    )
    return [
        *(fc.Node(post, translation=(x, 0.45, 0)) for x in (-0.85, 0.85)),
        *(fc.Node(foot, translation=(x, -0.4, 0)) for x in (-0.85, 0.85)),
        beam((2.4, 0.14, 0.12), 0, 1.45),
        beam((0.14, 0.4, 0.1), 0, 1.7),
        beam((2.7, 0.15, 0.24), 0, 1.93),
        beam((3.0, 0.08, 0.36), 0, 2.04, dark),
    ]


def scene(ripple=0.02):
    water = fc.Water("#0b4660", reflectance=0.35, ripple=ripple, wavelength=0.9)
    hills = [(-22, 13, 2.6, "#7f9db3"), (-8, 9, 1.5, "#6d8f9f"), (5, 11, 2.0, "#8fabbf")]
    far = [
        fc.Node(
            fc.shapes.sphere(1, material=fc.Unlit(color)), translation=(x, 0, -45), scale=(r, h, 3)
        )
        for x, r, h, color in hills
    ]
    return fc.Scene([*gate(), *far, fc.shapes.plane(600, material=water)])


def picture():
    return fc.render(scene(), CAMERA, (400, 280), background=SKY)


def test_still_water_shows_the_beam_as_far_below_as_it_is_above():
    level = fc.Camera.look_at((0, 1, 10), (0, 1, 0), fov=90, size=(200, 200))
    column = fc.render(scene(ripple=0), level, background="blue").color[:, 104].astype(int)
    rows = np.flatnonzero(column[:, 0] > column[:, 2] + 10) + 0.5
    heights = 1 + (100 - rows) / 10
    for beam in (1.45, -1.45, 1.93, -1.93):
        assert np.abs(heights - beam).min() < 0.1
    assert np.abs(heights).min() > 1.3


if __name__ == "__main__":
    picture().save("water.png")

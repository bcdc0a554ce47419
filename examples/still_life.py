"""Solids on a ground that shows only their shadows, so the picture suits any page."""

import numpy as np

import facette as fc

SIZE = (560, 320)
CAMERA = fc.Camera.look_at((1.6, 2.6, 6.4), (0.3, 0.45, 0), fov=24)
SUN = fc.DirectionalLight((1, -1.3, -0.35), intensity=1.7)
SKY = fc.Environment(intensity=0.55)


def still_life():
    def placed(mesh, *place):
        return fc.Node(mesh, translation=place)

    glass = fc.PBR("skyblue", opacity=0.4, roughness=0.2)
    things = [
        placed(fc.shapes.box(0.9, color="#e9e4da"), -0.2, 0.45, -0.5),
        placed(fc.shapes.sphere(0.3, color="tomato"), -0.2, 1.2, -0.5),
        placed(fc.shapes.cone(0.4, 1.3, color="teal"), -1.2, 0.65, 0.1),
        placed(fc.shapes.torus(0.36, 0.15, color="gold"), -0.1, 0.15, 0.7),
        placed(fc.shapes.pyramid(0.7, 0.9, material=glass), 1.1, 0.45, 0.6),
    ]
    return fc.Scene([*things, SUN], environment=SKY, ground=True, ambient_occlusion=True)


def picture():
    return fc.render(still_life(), CAMERA, SIZE)


def test_the_shadow_of_the_ball_lies_along_the_rays_of_the_sun():
    centre = np.array([-0.2, 1.2, -0.5])
    on_ground = centre - SUN.direction * centre[1] / SUN.direction[1]
    alpha = picture().color[..., 3]
    x, y = np.rint(CAMERA.project(on_ground, SIZE)[:2]).astype(int)
    assert 40 < alpha[y, x] < 160
    assert alpha[0, 0] == 0


if __name__ == "__main__":
    picture().save("still_life.png")

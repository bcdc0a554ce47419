"""A pane that can be seen through from one side only, shown from both."""

import numpy as np

import facette as fc
from facette.images import write_image


def room():
    clear, frosted = fc.PBR("#8fd0f0", opacity=0.3, roughness=0.2), fc.PBR("#5d8fb5")
    glass = fc.shapes.plane((2, 1.6), material=clear, back_material=frosted)
    post, rail = (
        fc.shapes.box(size, color="#39424e") for size in [(0.08, 1.7, 0.08), (2, 0.08, 0.08)]
    )
    return fc.Scene(
        [
            fc.Node(glass, translation=(0, 0.85, 0)).rotate("x", 90),
            *(fc.Node(post, translation=(x, 0.85, 0)) for x in (-1.04, 1.04)),
            *(fc.Node(rail, translation=(0, y, 0)) for y in (0.04, 1.66)),
            fc.Node(fc.shapes.sphere(0.45, color="#e8452c"), translation=(-0.75, 0.45, -0.8)),
            fc.Node(fc.shapes.cone(0.4, 1.1, color="#f2b632"), translation=(0.85, 0.55, 0.8)),
        ],
        ground=fc.Ground(opacity=0.4),
    )


def shot(side):
    camera = fc.Camera.look_at((-1.2 * side, 2, 6 * side), (0, 0.7, 0), fov=30)
    return fc.render(room(), camera, (260, 240), background="white").color


def picture():
    return np.hstack([shot(1), shot(-1)])


def test_the_ball_shows_through_the_front_and_the_cone_is_hidden_by_the_back():
    def through(side, target):
        camera = fc.Camera.look_at((0, target[1], 2 * side), target)
        return fc.render(room(), camera, (9, 9)).color[4, 4].astype(int)

    ball, cone = through(1, (-0.75, 0.45, -0.8)), through(-1, (0.85, 0.4, 0.8))
    assert ball[0] > ball[2] + 30
    assert cone[2] > cone[0] + 30 and cone[3] == 255


if __name__ == "__main__":
    write_image("pane.png", picture())

"""A pyramid and a cube with a colour for each face, under one directional light."""

import numpy as np

import facette as fc

COLORS = ["#ff5a4e", "#a06bff", "#ffd23f", "#ff8fc7", "#35c98b", "#3d8bff"]
TO_LIGHT = np.array([2, 6, 3]) / 7


def scene():
    matt = fc.BlinnPhong(specular="black")
    pyramid = fc.shapes.pyramid(1.3, 1.4, face_colors=np.roll(COLORS, 1)[:5], material=matt)
    return fc.Scene(
        [
            fc.Node(pyramid, translation=(-1, 0.2, 0.5)),
            fc.Node(fc.shapes.box(face_colors=COLORS, material=matt), translation=(0.7, 0, -0.3)),
            fc.DirectionalLight(-TO_LIGHT, intensity=np.pi),
        ]
    )


def picture():
    return fc.render(scene(), size=(400, 240), background="#10161c", azimuth=32, margin=0.1)


def test_each_face_follows_lamberts_law():
    frame = fc.render(scene(), size=(100, 60), outputs=("color", "object_id", "face_id"))
    for face, axis in [(0, 0), (2, 1), (4, 2)]:  # facing +X, +Y and +Z
        shown = np.median(frame.color[(frame.object_id == 1) & (frame.face_id == face)], axis=0)
        linear = np.multiply(fc.Unlit(COLORS[face]).color.linear[:3], TO_LIGHT[axis])
        assert np.abs(shown[:3] - 255 * (1.055 * linear ** (1 / 2.4) - 0.055)).max() < 4


if __name__ == "__main__":
    picture().save("faces.png")

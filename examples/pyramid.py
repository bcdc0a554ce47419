"""A translucent pyramid with outlined faces, turning."""

import numpy as np

import facette as fc

COLORS = ["#ff4d5e", "#ffc233", "#2fd08a", "#3d8bff", "#ffffff"]


def pyramid():
    return fc.shapes.pyramid(
        1.2,
        face_colors=COLORS,
        material=fc.Unlit(opacity=0.5),
        linework=fc.Linework(line_color="white", line_width=2),
    )


def frames():
    return fc.render_turntable(pyramid(), 24, size=(200, 160), background="#10161c", fps=12)


def test_the_far_face_shows_through_the_near_one():
    frame = fc.render(
        pyramid(), size=(100, 100), view="front", orthographic=True, background="black"
    )
    near, far = np.array([255, 77, 94]), np.array([47, 208, 138])
    assert np.abs(frame.color[60, 50, :3] - (near / 2 + far / 4)).max() <= 1


if __name__ == "__main__":
    frames().save("pyramid.gif")

"""A red, a green and a blue corner. The pipeline interpolates all that lies between."""

import numpy as np

from facette import gl
from facette.images import write_image
from facette.shader import vec4

CORNERS = np.array([(-0.8, -0.8), (0.8, -0.8), (0.0, 0.8)])
COLORS = np.eye(3)


def vertex(v, u):
    return vec4(v.position, 0, 1), {"color": v.color}


def fragment(f, u):
    return vec4(f.color, 1)


def picture(size=(240, 200), samples=4):
    target = gl.Framebuffer(size, samples)
    target.clear(color=(0, 0, 0, 1))
    target.draw(gl.Program(vertex, fragment), {"position": CORNERS, "color": COLORS})
    return target.color


def test_each_pixel_has_its_barycentric_weights_as_its_colour():
    y, x = (np.mgrid[:100, :100] + 0.5) / 50 - 1
    blue = (0.8 - y) / 1.6  # rows count downwards
    weights = np.dstack([(1 - blue - x / 0.8) / 2, (1 - blue + x / 0.8) / 2, blue])
    inside = (weights > 0).all(axis=2)
    pixels = picture((100, 100), samples=1)[..., :3]
    assert np.abs(pixels[inside] - weights[inside] * 255).max() < 0.51
    assert not pixels[~inside].any()


if __name__ == "__main__":
    write_image("triangle.png", picture())

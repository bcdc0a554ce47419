"""A square from a strip of four vertices: plain, with a gradient, and as an outline."""

import numpy as np

from facette import gl
from facette.images import write_image
from facette.shader import vec4

SIZE = (600, 300)
STRIP = np.array([(250, 100), (350, 100), (250, 200), (350, 200)], float)
# A line one pixel wide is sharp where it runs through the centres of pixels.
LOOP = np.array([(250.5, 100.5), (349.5, 100.5), (349.5, 199.5), (250.5, 199.5)])


def from_pixels(v, u):
    return vec4(v.position / u.size * 2 - 1, 0, 1)


def green(f, u):
    return vec4(0, 1, 0, 1)


def green_to_yellow(f, u):
    return vec4((f.coord.x - 250) / 100, 1, 0, 1)


def draw(fragment, corners, mode):
    """The pixels, and the report of what each stage did."""
    target = gl.Framebuffer(SIZE)
    target.clear(color=(0, 0, 0, 1))
    report = target.draw(
        gl.Program(from_pixels, fragment),
        {"position": corners},
        mode=mode,
        uniforms={"size": SIZE},
        inspect=True,
    )
    return target.color, report


def picture():
    steps = [
        draw(green, STRIP, "triangle_strip"),
        draw(green_to_yellow, STRIP, "triangle_strip"),
        draw(green_to_yellow, LOOP, "line_loop"),
    ]
    return np.hstack([pixels[75:225, 225:375] for pixels, _ in steps])


def test_the_square_shades_each_of_its_pixels_once():
    pixels, report = draw(green, STRIP, "triangle_strip")
    assert (report.vertices, report.primitives, report.fragments) == (4, 2, 10_000)
    assert (pixels[100:200, 250:350] == (0, 255, 0, 255)).all()


def test_red_rises_with_the_centre_of_each_column():
    pixels, _ = draw(green_to_yellow, STRIP, "triangle_strip")
    assert (pixels[100:200, 250:350, 0] == np.rint((np.arange(100) + 0.5) * 2.55)).all()


def test_the_loop_shades_each_pixel_of_the_border_once():
    pixels, report = draw(green, LOOP, "line_loop")
    assert (report.primitives, report.fragments) == (4, 100**2 - 98**2)
    assert (pixels[100:200, 250:350, 1] > 0).sum() == 100**2 - 98**2
    assert not pixels[101:199, 251:349, 1].any()


if __name__ == "__main__":
    write_image("square.png", picture())

import numpy as np
import pytest
from drawing import ADD, QUAD, paint

import facette as fc
from facette import gl
from facette.shader import vec4

SHIFTED = gl.Program(lambda v, u: vec4(v.position * 0.25 + u.shift, 0, 1), paint)
SHIFTS = np.array([[-0.5, 0.5], [0, 0], [0.5, -0.5]])
CORNERS = gl.Buffer(QUAD)


def squares(kind, shift=(0, 0), corners=CORNERS):
    """A red square of 2x2 pixels, and a green one added on top."""
    target = kind((8, 8))
    for color in (1, 0, 0, 1), (0, 1, 0, 1):
        uniforms = {"shift": np.array(shift, float), "color": np.array(color, float)}
        target.draw(SHIFTED, {"position": corners}, None, "triangle_strip", uniforms, state=ADD)
    return target


def test_a_uniform_that_is_played_reaches_every_draw():
    reel, expected = squares(gl.Reel), np.zeros((8, 8, 4), np.uint8)
    expected[1:3, 1:3] = 255, 255, 0, 255
    assert np.array_equal(reel.play({"shift": SHIFTS[0]}).color, expected)
    assert np.array_equal(reel.play().color, np.roll(expected, (2, 2), (0, 1)))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_many_frames_are_those_of_a_framebuffer(threads):
    sizes = QUAD * np.float32([1, 2, 3])[:, None, None]
    fc.set_threads(threads)
    try:
        frames = squares(gl.Reel).render({"shift": SHIFTS}, {CORNERS: sizes})["color"]
    finally:
        fc.set_threads(None)
    assert [np.count_nonzero(frame[..., 3]) for frame in frames] == [4, 16, 25]
    for frame, shift, corners in zip(frames, SHIFTS, sizes, strict=True):
        assert np.array_equal(frame, squares(gl.Framebuffer, shift, corners).color)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one number of frames"),
        ({"uniforms": {"shift": SHIFTS, "color": np.ones((2, 4))}}, "one number of frames"),
        ({"uniforms": {"shift": np.ones((3, 3))}}, "shift"),
        ({"buffers": {CORNERS: np.ones((3, 5, 2))}}, "that shape in each frame"),
        ({"uniforms": {"shift": SHIFTS}, "out": {"color": np.ones((3, 8, 8, 4))}}, "uint8 array"),
    ],
)
def test_what_does_not_fit_the_recording_is_refused(arguments, message):
    with pytest.raises(fc.Error, match=message):
        squares(gl.Reel).render(**arguments)

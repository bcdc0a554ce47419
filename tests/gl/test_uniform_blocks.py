import numpy as np
import pytest

import facette as fc
from facette import gl
from facette.shader import vec4

PROGRAM = gl.Program(
    lambda v, u: vec4(v.position, 0, 1),
    lambda f, u: vec4(u.paint.tint * u.paint.inner.gain, u.alpha),
)


def pixel(paint):
    target = gl.Framebuffer((1, 1))
    corners = np.float32([[-1, -1], [3, -1], [-1, 3]])
    target.draw(PROGRAM, {"position": corners}, uniforms={"paint": paint, "alpha": 1.0})
    return target.color[0, 0].tolist()


def test_a_block_is_a_struct_that_keeps_the_values_it_was_made_with():
    paint = {"tint": np.array([1, 0.5, 0]), "inner": {"gain": 0.4}}
    block = gl.UniformBlock(paint)
    paint["tint"][0], paint["inner"]["gain"] = 0, 0.8
    assert pixel(block) == pixel(block) == [102, 51, 0, 255]
    assert pixel(paint) == pixel(gl.UniformBlock(paint)) == [0, 102, 0, 255]


def test_a_member_that_a_block_lacks_is_named():
    with pytest.raises(fc.Error, match="no uniform 'inner'"):
        pixel(gl.UniformBlock({"tint": (1.0, 1.0, 1.0)}))

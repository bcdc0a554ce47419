"""Small programs that tests of the pipeline share."""

import numpy as np

from facette import gl
from facette.shader import vec4

QUAD = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)
ADD = gl.State(blend=("one", "one"))


def place(v, u):
    return vec4(v.position, *(0, 0, 1)[len(v.position) - 1 :])


def paint(f, u):
    return u.color


SOLID = gl.Program(place, paint)


def draw_solid(target, positions, color=(1, 1, 1, 1), **options):
    uniforms = {"color": np.array(color, float)}
    return target.draw(
        SOLID, {"position": np.array(positions, float)}, uniforms=uniforms, **options
    )


def fill(target, color=(1, 1, 1, 1), z=0.0, **state):
    corners = np.c_[QUAD, np.full(4, z)]
    draw_solid(target, corners, color, mode="triangle_strip", state=gl.State(**state))


def shade(fragment, size=(8, 8), outputs="rgba32f", uniforms=None, **options):
    """The framebuffer after a fragment shader has run on every pixel."""
    target = gl.Framebuffer(size, outputs=outputs)
    program = gl.Program(lambda v, u: (vec4(v.position, 0, 1), {"ndc": v.position}), fragment)
    target.draw(program, {"position": QUAD}, mode="triangle_strip", uniforms=uniforms, **options)
    return target


def overdraw(positions, size, samples=1, **options):
    """How many primitives cover each pixel, averaged over its samples."""
    target = gl.Framebuffer(size, samples, outputs="r32f")
    draw_solid(target, positions, state=ADD, **options)
    return target.color


def ndc(pixels, size):
    """From window coordinates, with the origin at the lower left."""
    return np.array(pixels, float) / size * 2 - 1

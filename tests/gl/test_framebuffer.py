"""A framebuffer over time, and what it refuses."""

import numpy as np
import pytest
from drawing import ADD, QUAD, SOLID, draw_solid, fill, place, shade

import facette as fc
from facette import gl
from facette.gl import queue
from facette.shader import vec4

WHITE = {"color": np.ones(4)}


def test_a_draw_behaves_as_if_it_ran_at_the_call():
    target, positions, color = gl.Framebuffer((4, 4)), QUAD.copy(), np.ones(4)
    indices = np.array([0, 1, 2, 2, 1, 3], np.int32)
    target.draw(SOLID, {"position": positions}, indices, uniforms={"color": color})
    positions[:] = color[:] = indices[:] = 0
    assert (target.color == 255).all()


def test_drawing_goes_on_after_a_read_and_leaves_that_array_alone():
    target, pictures = gl.Framebuffer((70, 70), 4, "r32f"), []
    for _ in range(3):
        fill(target, blend=("one", "one"))
        pictures.append(target.color)
    target.clear(color=7)
    assert [set(np.unique(each)) for each in (*pictures, target.color)] == [{1}, {2}, {3}, {7}]


def test_a_partial_clear_keeps_the_rest():
    target = gl.Framebuffer((8, 8))
    fill(target, (1, 0, 0, 1), -0.5, depth_test="less")
    target.clear(color=None, depth=1)
    fill(target, (0, 1, 0, 1), 0.5, depth_test="less", scissor=(0, 0, 4, 8))
    assert target.color[0, 3:5].tolist() == [[0, 255, 0, 255], [255, 0, 0, 255]]
    target.clear(color=(0, 0, 1), depth=None)
    assert target.color[0, 3].tolist() == [0, 0, 255, 255]
    assert target.depth[0, 3:5].tolist() == [0.75, 1]


def test_work_too_large_for_one_batch_is_split(monkeypatch):
    monkeypatch.setattr(queue, "BATCH_WORDS", 500)
    target = gl.Framebuffer((8, 8), outputs="r32f")
    program = gl.Program(lambda v, u: (place(v, u), {"n": v.instance_id}), lambda f, u: f.n)
    target.draw(program, {"position": QUAD}, mode="triangle_strip", instances=100, state=ADD)
    assert (target.color == sum(range(100))).all()


def test_an_empty_draw_draws_nothing():
    target = gl.Framebuffer((3, 2))
    draw_solid(target, np.zeros((0, 3)))
    draw_solid(target, QUAD, indices=[])
    draw_solid(target, QUAD, instances=0)
    assert target.color.shape == (2, 3, 4)
    assert not target.color.any()


def test_a_rendered_picture_serves_as_a_texture():
    from facette.shader import texture

    first = shade(lambda f, u: vec4(f.ndc, 0, 1))
    uniforms = {"image": first.texture(filter="nearest")}
    second = shade(lambda f, u: texture(u.image, f.ndc / 2 + 0.5), uniforms=uniforms)
    assert np.array_equal(second.color, first.color)


def test_a_shader_that_never_ends_is_stopped():
    def endless(f, u):
        x = f.coord.x
        while x > 0:
            x += 1
        return vec4(x)

    target = shade(endless, size=(500, 500))
    with pytest.raises(fc.ShaderError, match="loops ran over 16,777,216 times"):
        target.color  # noqa: B018
    target.clear(color=(1, 1, 1, 1))
    assert (target.color == 1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"indices": [0, 1, 4]}, "index 4 is out of range: the attribute 'position' has 4 rows"),
        ({"indices": [0, 1, -1]}, "index -1 is negative"),
        ({"indices": [0, 1, 2**32]}, "do not fit 32 bits"),
        ({"indices": [0.0, 1, 2]}, "indices must be integers"),
        ({"indices": [[0, 1, 2, 3]]}, "flat or in rows of 3"),
        ({"attributes": {"position": np.zeros((3, 5))}}, r"'position' has shape \(3, 5\)"),
        ({"attributes": {"position": [["a", "b"]]}}, "'position' must hold real numbers"),
        ({"attributes": {"position": [[0, 1], [0]]}}, "rows differ in length"),
        ({"attributes": {"position": QUAD, "uv": QUAD[:3]}}, "differ in length"),
        ({"attributes": {"xyz": QUAD}}, r"drawing.py, line \d+: there is no attribute 'position'"),
        (
            {"attributes": {"position": gl.Buffer(QUAD, divisor=1)}, "instances": 5, "count": 3},
            "too few",
        ),
        ({"uniforms": {}}, "there is no uniform 'color'"),
        ({"uniforms": {"color": "red"}}, "'color' must hold real numbers"),
        ({"uniforms": {"color": np.ones(7)}}, "expected a number, vector or matrix"),
        ({"attributes": np.eye(3)}, "attributes must be a dict"),
        ({"uniforms": np.eye(4)}, "uniforms must be a dict"),
        ({"mode": "quads"}, "mode must be one of"),
        ({"instances": -1}, "instances must be"),
        ({"count": 9}, "vertex 8 is out of range"),
        ({"state": {"cull": "back"}}, "state must be a gl.State"),
    ],
)
def test_a_bad_draw_is_refused_and_changes_nothing(options, message):
    target = gl.Framebuffer((4, 4))
    with pytest.raises(fc.Error, match=message):
        target.draw(SOLID, **{"attributes": {"position": QUAD}, "uniforms": WHITE} | options)
    assert not target.color.any()


@pytest.mark.parametrize(
    "make",
    [
        lambda: gl.Framebuffer((0, 10)),
        lambda: gl.Framebuffer((10, 16385)),
        lambda: gl.Framebuffer((10.5, 10)),
        lambda: gl.Framebuffer((10, 10), samples=3),
        lambda: gl.Framebuffer((10, 10), outputs="bgra"),
        lambda: gl.Framebuffer((10, 10))["normal"],
        lambda: gl.Framebuffer((10, 10)).clear(color="red"),
        lambda: gl.Framebuffer((10, 10)).clear(depth=2.0),
        lambda: gl.State(depth_test=True),
        lambda: gl.State(blend=("one",)),
        lambda: gl.State(viewport=(0, 0, -1, 5)),
        lambda: gl.State(line_width=float("nan")),
        lambda: gl.Stencil(reference=256),
        lambda: gl.Program(place, None),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(fc.Error):
        make()

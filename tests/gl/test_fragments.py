"""What fragment shaders see, and what becomes of their results."""

import itertools

import numpy as np
import pytest
from drawing import QUAD, draw_solid, fill, ndc, place, shade

from facette import gl
from facette.shader import dfdx, dfdy, discard, flat, ivec2, mat2, vec2, vec3, vec4, watch

OVER = ("one", "one_minus_src_alpha")


def test_coord_counts_pixel_centres_from_the_lower_left():
    coords = shade(lambda f, u: f.coord, size=(70, 67)).color
    assert coords[66, 0].tolist() == [0.5, 0.5, 0.5, 1]
    assert coords[0, 69].tolist() == [69.5, 66.5, 0.5, 1]


def test_varyings_are_perspective_correct_also_behind_the_camera():
    floor = np.array([[-10, -1, 10], [10, -1, 10], [-10, -1, -10], [10, -1, -10]], float)

    def vertex(v, u):
        x, y, z = v.position
        return vec4(x, y, -z - 0.02, -z), {"distance": -z}

    target = gl.Framebuffer((64, 64), outputs="r32f")
    target.draw(
        gl.Program(vertex, lambda f, u: f.distance), {"position": floor}, mode="triangle_strip"
    )
    np.testing.assert_allclose(target.color[40:, 20], 32 / (np.arange(40, 64) - 31.5), rtol=1e-5)


def test_the_last_vertex_provokes_and_instances_have_their_own_attributes():
    def vertex(v, u):
        position = vec4(v.position * vec2(0.5, 1) + v.shift, 0, 1)
        return position, {"ids": ivec2(v.vertex_id, v.instance_id), "x": flat(v.position.x)}

    target = gl.Framebuffer((8, 8), outputs="rgb32f")
    attributes = {"position": QUAD, "shift": gl.Buffer([[-0.5, 0], [0.5, 0]], divisor=1)}
    program = gl.Program(vertex, lambda f, u: vec3(f.ids, f.x))
    target.draw(program, attributes, mode="triangle_strip", instances=2)
    assert target.color[7, 0].tolist() == [2, 0, -1]
    assert target.color[0, 7].tolist() == [3, 1, 1]


def straight(f):
    return f.coord.x**2 * f.coord.y


def through_a_loop(f):
    total = 0
    for _ in range(int(f.coord.y * 2)):
        total += f.coord.x**2 / 2
    return total


@pytest.mark.parametrize("function", [straight, through_a_loop])
@pytest.mark.parametrize("blend", [None, ("one", "zero")])
def test_derivatives_are_differences_within_quads_also_on_tiny_triangles(function, blend):
    cells = np.array(list(itertools.product(range(8), repeat=2)))
    corners = ndc(cells[:, None] + [[0.1, 0.1], [1.2, 0.1], [0.1, 1.2]], (8, 8)).reshape(-1, 2)
    target = gl.Framebuffer((8, 8), outputs="rg32f")
    program = gl.Program(place, lambda f, u: vec2(dfdx(function(f)), dfdy(function(f))))
    target.draw(program, {"position": corners}, state=gl.State(blend=blend))
    x, y = np.meshgrid(np.arange(8), np.arange(8))
    expected = np.dstack([2 * (x // 2 * 2 + 1) * (y + 0.5), (x + 0.5) ** 2])
    np.testing.assert_allclose(target.color[::-1], expected, rtol=1e-5)


def test_uniforms_may_be_arrays_and_structs():
    def fragment(f, u):
        light = u.lights[int(f.coord.x)]
        return vec4(light.color * light.power + (u.turn @ vec2(1, 0)), u.steps[4], len(u.lights))

    lights = [{"color": (1.0, 2.0), "power": power} for power in (10.0, 20.0)]
    uniforms = {"lights": lights, "turn": [[0, 5], [1, 6]], "steps": np.arange(6)}
    colors = shade(fragment, size=(3, 1), uniforms=uniforms).color[0]
    assert colors.tolist() == [[10, 21, 4, 2], [20, 41, 4, 2], [20, 41, 4, 2]]


def test_matrix_attributes_and_varyings_keep_their_rows():
    target = gl.Framebuffer((2, 2), outputs="rg32f")
    program = gl.Program(lambda v, u: (place(v, u), {"m": mat2(v.m)}), lambda f, u: f.m[0])
    attributes = {"position": QUAD, "m": gl.Buffer([[[1, 2], [3, 4]]], divisor=1)}
    target.draw(program, attributes, mode="triangle_strip")
    assert target.color[0, 0].tolist() == [1, 2]


def test_several_outputs_each_have_their_format():
    outputs = {"color": "rgba8", "id": "r32i", "light": "srgb8_alpha8", "grey": "r8"}
    target = shade(lambda f, u: (vec3(0.2, 2, -1), -7, vec4(0.5), 0.5), outputs=outputs)
    assert target.color[0, 0].tolist() == [51, 255, 0, 255]
    assert (target["id"].dtype, target["id"][0, 0]) == (np.int32, -7)
    assert target["light"][0, 0].tolist() == [188, 188, 188, 128]
    assert target["grey"][0, 0] == 128


def test_centre_outputs_are_the_same_for_any_samples():
    positions = np.random.default_rng(0).uniform(-1, 1, (60, 3))
    program = gl.Program(place, lambda f, u: (vec4(1), f.primitive_id, f.barycentric))
    for mode in ("triangles", "lines", "points"):
        pictures = []
        for samples in (1, 4):
            outputs = ["rgba8", "r32i", gl.Output("rgb32f", centre=True)]
            target = gl.Framebuffer((90, 70), samples, outputs)
            target.draw(
                program, {"position": positions}, mode=mode, state=gl.State(depth_test="less")
            )
            pictures.append(np.dstack([target[1], target[2]]))
        assert pictures[0].any()
        assert np.array_equal(*pictures)


def test_the_nearest_wins_and_ties_go_to_the_first():
    target = gl.Framebuffer((8, 8))
    for color, z in (((1, 0, 0, 1), 0.5), ((0, 1, 0, 1), -0.5), ((0, 0, 1, 1), -0.5)):
        fill(target, color, z, depth_test="less")
    assert target.color[3, 3].tolist() == [0, 255, 0, 255]
    assert (target.depth == 0.25).all()


@pytest.mark.parametrize("samples", [1, 4])
def test_discard_and_blending_follow_opaque_draws_in_order(samples):
    def left_half(f, u):
        if f.coord.x > 4:
            discard()
        return vec4(0, 0.5, 0, 0.5)

    target = gl.Framebuffer((8, 8), samples)
    fill(target, (1, 0, 0, 1), 0.5, depth_test="less")
    state = gl.State(depth_test="less", blend=OVER)
    target.draw(
        gl.Program(place, left_half), {"position": QUAD}, mode="triangle_strip", state=state
    )
    fill(target, (0, 0, 1, 1), 0.25, depth_test="less")
    assert target.color[0, 0].tolist() == [128, 128, 0, 255]
    assert target.color[0, 7].tolist() == [0, 0, 255, 255]


def test_written_depth_is_what_is_tested():
    target = shade(
        lambda f, u: {0: vec4(1), "frag_depth": f.coord.x / 4}, state=gl.State(depth_test="less")
    )
    assert target.depth[0].tolist() == [0.125, 0.375, 0.625, 0.875, 1, 1, 1, 1]
    assert target.color[0, :, 0].tolist() == [1, 1, 1, 1, 0, 0, 0, 0]


def test_a_stencil_masks_later_draws():
    target = gl.Framebuffer((8, 8))
    mark = gl.Stencil(reference=5, depth_pass="replace")
    fill(target, stencil=mark, color_mask=(False,) * 4, scissor=(0, 0, 3, 8))
    fill(
        target,
        stencil=gl.Stencil("equal", 5, fail="decr_wrap"),
        color_mask=(True, False, True, True),
    )
    assert target.color[0, 2:4].tolist() == [[255, 0, 255, 255], [0, 0, 0, 0]]
    assert target.stencil[0, 2:4].tolist() == [5, 255]


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("layers", [2, 40])
def test_sorted_draws_blend_from_far_to_near_in_any_order(samples, layers):
    rng = np.random.default_rng(layers)
    depths, colors = rng.uniform(-1, 0.8, layers), rng.uniform(0, 0.1, (layers, 4))
    target = gl.Framebuffer((70, 8), samples, ["rgba32f", gl.Output("r32f", centre=True)])
    program = gl.Program(place, lambda f, u: (u.color, f.coord.z))
    state = gl.State(depth_test="less", blend=OVER, sort=True)
    for z, color in zip(depths, colors, strict=True):
        corners = {"position": np.c_[QUAD, np.full(4, z)]}
        target.draw(program, corners, mode="triangle_strip", uniforms={"color": color}, state=state)
    expected = np.zeros(4)
    for color in colors[np.argsort(-depths)]:
        expected = color + expected * (1 - color[3])
    np.testing.assert_allclose(target.color, np.broadcast_to(expected, (8, 70, 4)), rtol=1e-5)
    np.testing.assert_allclose(target[1], depths.min() / 2 + 0.5, atol=1e-6)


def test_straight_alpha_leaves_no_dark_fringe():
    target = gl.Framebuffer((32, 32), 4, gl.Output(straight_alpha=True))
    draw_solid(target, [[-0.9, -0.7], [0.8, -0.5], [0.1, 0.9]])
    assert set(np.unique(target.color[..., 3])) == {0, 64, 128, 191, 255}
    assert (target.color[target.color[..., 3] > 0, :3] == 255).all()


def test_inspection_tells_the_fate_of_each_fragment():
    def fragment(f, u):
        if f.primitive_id == 2:
            discard()
        else:
            watch("double", f.z * 2)
        return vec4(1)

    cover, flipped = [[-1, -1], [3, -1], [-1, 3]], [[-1, -1], [-1, 3], [3, -1]]
    layers = [(cover, 0), (cover, 0.5), (cover, -0.5), (flipped, 0), (cover, 2)]
    positions = np.concatenate([np.c_[xy, [z] * 3] for xy, z in layers])
    report = gl.Framebuffer((10, 7)).draw(
        gl.Program(lambda v, u: (place(v, u), {"z": v.position.z}), fragment),
        {"position": positions},
        state=gl.State(depth_test="less", cull="back"),
        inspect=(3, 0),
    )
    assert (report.vertices, report.primitives, report.outside, report.culled) == (15, 5, 1, 1)
    assert (report.fragments, report.discarded, report.failed_depth, report.written) == (
        210,
        70,
        70,
        70,
    )
    assert [each.rejected_by for each in report.pixel] == [None, "depth test", "discard"]
    assert [each.watched for each in report.pixel] == [{"double": 0}, {"double": 1}, {}]
    assert report.pixel[1].varyings == {"z": 0.5}
    assert report.pixel[1].coord.tolist() == [3.5, 6.5, 0.75, 1]
    assert "rejected by depth test" in str(report)


def test_glsl_sees_the_depth_range():
    source = """void main() {
        gl_FragColor = vec4(gl_DepthRange.near, gl_DepthRange.diff, gl_FragCoord.zw);
    }"""
    target = shade(source, state=gl.State(depth_range=(0.25, 1)))
    assert target.color[0, 0].tolist() == [0.25, 0.75, 0.625, 1]

"""Which samples a primitive covers."""

import numpy as np
import pytest
from drawing import QUAD, draw_solid, ndc, overdraw
from hypothesis import given
from hypothesis import strategies as st

from facette import gl
from facette.shader import vec4

SIZE = (150, 100)
seeds = st.integers(0, 2**32)


def grid_triangles(rows, columns):
    at = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, :-1], at[1:, 1:]
    return np.stack([a, b, c, c, b, d], axis=-1).reshape(-1, 3)


@given(seeds, st.integers(3, 60), st.sampled_from([1, 4]), st.sampled_from([1.5, 300]))
def test_a_mesh_that_fills_the_view_covers_every_sample_once(seed, side, samples, reach):
    rng = np.random.default_rng(seed)
    points = np.stack(np.meshgrid(*[np.linspace(-reach, reach, side)] * 2), axis=-1).reshape(-1, 2)
    points += rng.uniform(-0.3, 0.3, points.shape) * reach / side
    if side < 12:  # put vertices, and so edges, right on samples
        points = ndc(np.round((points + 1) / 2 * SIZE * 2) / 2, SIZE)
    w = rng.uniform(0.2, 5, (len(points), 1))
    positions = np.c_[points * w, np.zeros_like(w), w]
    assert (overdraw(positions, SIZE, samples, indices=grid_triangles(side, side)) == 1).all()


@given(seeds, st.sampled_from([1, 4]))
def test_a_closed_solid_around_the_camera_never_leaks(seed, samples):
    rng = np.random.default_rng(seed)
    corners = np.r_[np.eye(3), -np.eye(3)] * rng.uniform(1, 50, (6, 1))
    faces = [[x, y, z] for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    x, y, z = (corners @ np.linalg.qr(rng.normal(size=(3, 3)))[0]).T
    positions = np.c_[x, y, -z - 0.002, -z]
    assert (overdraw(positions, SIZE, samples, indices=faces) == 1).all()


@given(seeds)
def test_clipping_keeps_what_lies_between_near_and_far(seed):
    corners = np.random.default_rng(seed).uniform(-2, 2, (3, 4))
    x, y = np.meshgrid(*[(np.arange(side) + 0.5) / side * 2 - 1 for side in SIZE])
    # The weights that put a point of the triangle's plane on each pixel, scaled by 1 / w.
    weights = np.stack([x, -y, np.ones_like(x)], axis=-1) @ np.linalg.inv(corners[:, [0, 1, 3]])
    z = weights @ corners[:, 2]
    limits = np.dstack([weights, 1 - z, 1 + z])
    slopes = np.hypot(*np.gradient(limits, axis=(0, 1)))
    pixels_inside = (limits / slopes).min(axis=-1)
    covered = overdraw(corners, SIZE)
    assert (covered[pixels_inside > 0.02] == 1).all()
    assert (covered[pixels_inside < -0.02] == 0).all()


def test_a_sample_on_an_edge_belongs_to_the_triangle_right_of_or_above_it():
    square = ndc([[2.5, 1.5], [6.5, 1.5], [2.5, 4.5], [6.5, 4.5]], (8, 8))
    expected = np.zeros((8, 8))
    expected[1:4, 2:6] = 1
    assert np.array_equal(overdraw(square, (8, 8), mode="triangle_strip")[::-1], expected)


def test_multisampling_measures_partial_cover():
    left_half_of_column_3 = ndc([[0, 0], [3.5, 0], [0, 8], [3.5, 8]], (8, 8))
    row = overdraw(left_half_of_column_3, (8, 8), samples=4, mode="triangle_strip")[4]
    assert row.tolist() == [1, 1, 1, 0.5, 0, 0, 0, 0]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("component", range(4))
def test_a_vertex_that_is_not_finite_drops_only_its_triangles(bad, component):
    positions = np.c_[QUAD, np.zeros(4), np.ones(4)]
    alone = overdraw(positions, SIZE, indices=[0, 1, 2])
    positions[3, component] = bad
    assert np.array_equal(overdraw(positions, SIZE, indices=[0, 1, 2, 2, 1, 3, 0, 0, 1]), alone)


@given(seeds, st.sampled_from(["points", "lines", "triangles"]), st.sampled_from([1, 4]))
def test_wild_coordinates_are_harmless(seed, mode, samples):
    rng = np.random.default_rng(seed)
    positions = rng.choice([0, 1, -1, 1e-38, 1e-20, 1e20, 3e38, -3e38, 0.5], (300, 4))
    positions = positions * rng.choice([1, -0.7], (300, 4))
    assert overdraw(positions, SIZE, samples, mode=mode).max() <= 300


def test_bins_hold_any_number_of_primitives():
    target = gl.Framebuffer((1024, 1024), outputs="r32i")
    program = gl.Program(lambda v, u: vec4(v.position, 0, 1), lambda f, u: f.primitive_id)
    cross = [[-1, -1], [1, 1], [1, 0.998], [-1, 1], [1, -1], [1, -0.998]]
    target.draw(program, {"position": cross}, indices=np.tile(np.arange(6), 40_000))
    assert set(np.unique(target.color)) == {0, 79_998, 79_999}


@pytest.mark.parametrize(
    ("cull", "front_face", "shows"),
    [("back", "ccw", True), ("front", "ccw", False), ("back", "cw", False), ("both", "cw", False)],
)
def test_culling(cull, front_face, shows):
    target = gl.Framebuffer(SIZE)
    draw_solid(
        target, QUAD, mode="triangle_strip", state=gl.State(cull=cull, front_face=front_face)
    )
    assert (target.color == 255 * shows).all()


def test_viewport_and_scissor_count_from_the_lower_left():
    target = gl.Framebuffer(SIZE, outputs="r8")
    state = gl.State(viewport=(11, 7, 100, 50), scissor=(-5, 21, 80, 500))
    draw_solid(target, QUAD * 3, mode="triangle_strip", state=state)
    expected = np.zeros(SIZE[::-1])
    expected[21:57, 11:75] = 255
    assert np.array_equal(target.color[::-1], expected)


def test_a_line_loop_through_pixel_centres_draws_each_pixel_once():
    corners = ndc([[10.5, 10.5], [90.5, 10.5], [90.5, 70.5], [10.5, 70.5]], SIZE)
    expected = np.zeros(SIZE[::-1])
    expected[10:71, 10:91] = 1
    expected[11:70, 11:90] = 0
    assert np.array_equal(overdraw(corners, SIZE, mode="line_loop")[::-1], expected)


def test_restart_begins_a_new_strip():
    squares = np.r_[QUAD * 0.25 - 0.5, QUAD * 0.25 + 0.5]
    indices = np.array([0, 1, 2, 3, 65535, 4, 5, 6, 7], np.uint16)
    assert overdraw(squares, (64, 64), indices=indices, mode="triangle_strip").sum() == 2 * 16 * 16


def test_points_are_squares_with_their_own_coordinates():
    target = gl.Framebuffer((8, 8), outputs="rg32f")
    program = gl.Program(
        lambda v, u: (vec4(0, 0, 0, 1), {"point_size": 4}), lambda f, u: f.point_coord
    )
    target.draw(program, mode="points", count=1)
    expected = np.zeros((8, 8, 2))
    expected[2:6, 2:6] = np.dstack(np.meshgrid(*[[0.125, 0.375, 0.625, 0.875]] * 2))
    assert np.array_equal(target.color, expected)


def test_clip_distances_cut_primitives():
    def vertex(v, u):
        return vec4(v.position, 0, 1), {"clip_distance": [v.position.x, 0.5 - v.position.y]}

    target = gl.Framebuffer((8, 8), outputs="r32f")
    target.draw(gl.Program(vertex, lambda f, u: 1), {"position": QUAD}, mode="triangle_strip")
    expected = np.zeros((8, 8))
    expected[2:, 4:] = 1
    assert np.array_equal(target.color, expected)

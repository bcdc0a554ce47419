"""Rays and planes, against answers worked out by hand or in NumPy."""

import math

import numpy as np
import pytest
from evaluating import evaluate

import facette as fc
from facette.shader import planes, rays, vec4
from facette.shader.rays import Ray

MISS = [0, 0, 0, math.inf]


def hits(intersect, *origins_and_directions):
    """The normal and the distance for each ray."""

    def shader(origin, direction):
        hit = intersect(Ray(origin, direction))
        return vec4(hit.normal, hit.distance)

    origins, directions = np.array(origins_and_directions, float).transpose(1, 0, 2)
    return evaluate(shader, origins, directions)


def test_a_sphere_is_hit_from_outside_and_inside_but_not_behind():
    found = hits(
        lambda ray: rays.intersect_sphere(ray, (0, 0, -10), 5),
        [(3, 0, 0), (0, 0, -1)],
        [(3, 0, 0), (0, 0, -2)],
        [(0, 0, -10), (0, 1, 0)],
        [(0, 0, 0), (0, 0, 1)],
        [(5.01, 0, 0), (0, 0, -1)],
    )
    expected = [[0.6, 0, 0.8, 6], [0.6, 0, 0.8, 3], [0, 1, 0, 5], MISS, MISS]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_far_sphere_keeps_its_outline():
    ahead = (0, 0, -1)
    found = hits(
        lambda ray: rays.intersect_sphere(ray, (0, 0, -1e5), 1),
        [(0.99, 0, 0), ahead],
        [(1.01, 0, 0), ahead],
    )
    assert np.isfinite(found[:, 3]).tolist() == [True, False]


def test_a_plane_is_hit_from_either_side():
    found = hits(
        lambda ray: rays.intersect_plane(ray, (0, 2, 0, -2)),
        [(0, 4, 0), (0.8, -0.6, 0)],
        [(0, -1, 0), (0, 1, 0)],
        [(0, 4, 0), (0, 1, 0)],
        [(0, 4, 0), (1, 0, 0)],
        [(0, 1, 0), (1, 0, 0)],
    )
    np.testing.assert_allclose(found, [[0, 1, 0, 5], [0, 1, 0, 2], MISS, MISS, MISS], atol=1e-6)


def test_a_box_has_outward_normals_also_for_rays_along_its_axes():
    found = hits(
        lambda ray: rays.intersect_box(ray, (-1, -2, -3), (1, 2, 3)),
        [(5, 0, 0), (-1, 0, 0)],
        [(0, -6, -3), (0, 0.8, 0.6)],
        [(0, 0, 0), (0, 0, -1)],
        [(5, 0, 0), (1, 0, 0)],
        [(5, 2.5, 0), (-1, 0, 0)],
    )
    expected = [[1, 0, 0, 4], [0, -1, 0, 5], [0, 0, -1, 3], MISS, MISS]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_nearest_hit_wins():
    def scene(ray):
        return rays.nearest(
            rays.intersect_plane(ray, (0, 0, 1, 9)), rays.intersect_sphere(ray, 0, 1)
        )

    found = hits(scene, [(0, 0, 3), (0, 0, -1)], [(2, 0, 3), (0, 0, -1)], [(2, 0, 3), (0, 0, 1)])
    assert found[:, 3].tolist() == [2, 12, math.inf]


def test_perspective_rays_pass_through_what_the_camera_projects_to_their_pixels():
    eye, target, size = (3, 2, 5), (0, 1, 0), (64, 48)
    coords = np.array([(0, 0), (64, 48), (10.5, 30.5)])
    points = evaluate(lambda at: rays.perspective_ray(at, size, eye, target, fov=50).at(2), coords)
    camera = fc.Camera.look_at(eye, target, fov=50)
    clip = (
        np.c_[points, np.ones(3)] @ (camera.clip_from_view(size, 1, 9) @ camera.view_from_world).T
    )
    np.testing.assert_allclose((clip[:, :2] / clip[:, 3:] + 1) / 2 * size, coords, atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(points - eye, axis=1), 2, rtol=1e-6)


def test_an_orthographic_view_can_look_straight_down():
    def ends(at):
        return rays.orthographic_ray(at, (40, 20), eye=(0, 5, 0), height=4).at(5)

    np.testing.assert_allclose(evaluate(ends, [(40.0, 20.0)]), [[4, 0, -2]], atol=1e-6)


@pytest.mark.parametrize(
    "plane",
    [
        (0, 6, 8, -10),
        planes.plane_at((7, 0.6, 0.8), (0, 3, 4)),
        planes.plane_through((0, -1, 2), (1, -1, 2), (0, 3, -1)),
    ],
)
def test_plane_maths(plane):
    points = np.array([(2, 3, 4), (2, 0, 0.0)])

    def each(function):
        return evaluate(lambda point: function(plane, point), points)

    assert each(planes.side).tolist() == [1, -1]
    np.testing.assert_allclose(each(planes.signed_distance), [4, -1], atol=1e-6)
    np.testing.assert_allclose(each(planes.project_point), [(2, 0.6, 0.8)] * 2, atol=1e-6)
    np.testing.assert_allclose(
        each(planes.reflect_point), [(2, -1.8, -2.4), (2, 1.2, 1.6)], atol=1e-5
    )
    np.testing.assert_allclose(each(planes.reflect_direction), [(2, -3, -4), (2, 0, 0)], atol=1e-5)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import facette as fc

K = [(50, 2, 31.5), (0, 40, 20), (0, 0, 1)]
POSE = fc.Node(translation=(0.1, 0.2, 6), rotation=(1, 2, 3, 4)).transform
CAMERAS = [
    fc.Camera.look_at((3, 4, 5), (0, 1, 0), fov=60),
    fc.Camera.look_at((3, 4, 5), (0, 1, 0), orthographic=True),
    fc.Camera.from_opencv(K, POSE, (64, 48)),
    fc.Camera.from_pose(POSE @ np.diag([2, 2, 2, 1]), height=3),
]
POINTS = np.random.default_rng(0).uniform(-1, 1, (5, 4, 3))


def in_picture(camera, points):
    """Where points are, from 0 to 1 across and down, having checked that they are in front."""
    seen = camera.project(points)
    assert seen[:, 2].min() > 0
    return (seen[:, :2] + 0.5) / camera.size


def test_an_opencv_camera_projects_by_its_matrix_and_scales_with_the_picture():
    camera = fc.Camera.from_opencv(K, np.eye(4)[:3], size=(64, 48))
    assert_allclose(camera.project((1, 1, 2)), (25 + 1 + 31.5, 20 + 20, 2))
    assert_allclose(camera.project((1, 1, 2), (128, 96)), (115.5, 80.5, 2))
    assert_allclose(camera.intrinsics(), K)


def test_fov_is_vertical_and_up_is_up():
    camera = fc.Camera.look_at((0, 0, 2), (0, 0, 0), fov=90)
    assert_allclose(camera.project((2, 2, 0), (200, 100)), (149.5, -0.5, 2))


@pytest.mark.parametrize("camera", CAMERAS)
def test_unproject_undoes_project(camera):
    seen = camera.project(POINTS, (30, 20))
    assert_allclose(camera.unproject(seen, size=(30, 20)), POINTS)
    assert_allclose(camera.unproject(seen[..., :2], seen[..., 2], (30, 20)), POINTS)


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_projection_matrix_takes_the_pictures_corners_to_the_unit_cube(camera):
    corners = camera.unproject([(-0.5, -0.5, 2), (29.5, 19.5, 9)], size=(30, 20))
    clip_from_world = camera.clip_from_view((30, 20), near=2, far=9) @ camera.view_from_world
    clip = np.pad(corners, [(0, 0), (0, 1)], constant_values=1) @ clip_from_world.T
    assert_allclose(clip[:, :3] / clip[:, 3:], [(-1, 1, -1), (1, -1, 1)])


@pytest.mark.parametrize(
    ("view", "up", "toward_eye", "right"),
    [
        ("front", "y", (0, 0, 1), (1, 0, 0)),
        ("right", "y", (1, 0, 0), (0, 0, -1)),
        ("top", "y", (0, 1, 0), (1, 0, 0)),
        ("front", "z", (0, -1, 0), (1, 0, 0)),
        ("left", "z", (-1, 0, 0), (0, -1, 0)),
        ("bottom", "z", (0, 0, -1), (1, 0, 0)),
        ("iso", "z", np.array([1, -1, 1]) / 3**0.5, np.array([1, 1, 0]) / 2**0.5),
    ],
)
def test_named_views_follow_the_scenes_up_axis(view, up, toward_eye, right):
    camera = fc.Camera.fit(fc.Scene(fc.shapes.box(), up=up), view=view)
    assert_allclose(camera.view_from_world[[2, 0], :3], [toward_eye, right], atol=1e-12)


def test_orbit_and_looking_straight_down_agree():
    orbiting = fc.Camera.orbit((1, 0, 0), 2, elevation=90)
    assert_allclose(
        orbiting.view_from_world, fc.Camera.look_at((1, 2, 0), (1, 0, 0)).view_from_world
    )
    assert_allclose(fc.Camera.orbit(distance=2, azimuth=90).eye, (2, 0, 0))


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from("xyz"))
def test_fit_holds_everything_and_touches_two_opposite_margins(seed, orthographic, up):
    random = np.random.default_rng(seed)
    points = (
        random.normal(size=(50, 3)) * random.uniform(0.3, 3, 3) * 10.0 ** random.integers(-3, 6)
    )
    points += 1e3 * points[0]
    scene = fc.Scene(fc.shapes.points([*points, (np.nan, 0, 0), (np.inf, 0, 0)]), up=up)
    size = tuple(random.integers(50, 400, 2))
    at = in_picture(fc.Camera.fit(scene, size, orthographic=orthographic, margin=0.1), points)
    assert 0.1 - 1e-6 < at.min() and at.max() < 0.9 + 1e-6
    assert np.ptp(at, axis=0).max() == pytest.approx(0.8)
    assert_allclose(at.min(axis=0) + at.max(axis=0), 1, atol=0.04)


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize(
    "points", [[], [(5, 6, 7)], [(0, 0, 0), (0, 0, 9)], [(0, 0, 0), (9, 0, 0)]]
)
def test_fit_copes_with_nothing_a_point_or_a_line(points, orthographic):
    camera = fc.Camera.fit(fc.shapes.points(points), view="front", orthographic=orthographic)
    assert np.abs(in_picture(camera, points or [(0, 0, 0)]) - 0.5).max() < 0.4501


def test_fit_holds_a_crowd():
    box = fc.shapes.box()
    scene = fc.Scene([fc.Node(box, translation=(i, i % 7, 0)) for i in range(300)])
    points = np.concatenate([box.vertices + one.node.translation for one in scene.objects])
    assert np.abs(in_picture(fc.Camera.fit(scene), points) - 0.5).max() == pytest.approx(0.45)


@pytest.mark.parametrize("orthographic", [False, True])
def test_a_turntable_holds_the_subject_all_the_way_round_a_fixed_axis(orthographic):
    plank = fc.shapes.box((8, 1, 2))
    cameras = fc.Camera.turntable(
        fc.Scene(plank, up="z"), 72, (300, 200), orthographic=orthographic
    )
    at = np.array([in_picture(camera, plank.vertices) for camera in cameras])
    assert 0.445 < np.abs(at - 0.5).max() <= 0.45 + 1e-9
    assert np.ptp([camera.project((0, 0, 1)) for camera in cameras], axis=0).max() < 1e-9


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fc.Camera.look_at((1, 1, 1), (1, 1, 1)), "same point"),
        (lambda: fc.Camera.look_at((1, 1, 1), fov=180), "fov must be above 0 and below 180"),
        (lambda: fc.Camera(near=0), "near must be above 0"),
        (lambda: fc.Camera(near=2, far=1), "beyond near"),
        (lambda: fc.Camera.from_opencv(np.transpose(K), np.eye(4), (64, 48)), "K must be"),
        (lambda: fc.Camera.from_opencv(K, np.eye(4)), "needs the size"),
        (lambda: fc.Camera.from_opencv(K, np.diag([0, 1, 1, 1]), (64, 48)), "cannot be inverted"),
        (lambda: fc.Camera().project((0, 0, 0)), "pass size"),
        (lambda: fc.Camera.fit(fc.Scene(), view="side"), "view must be one of"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(fc.Error, match=message):
        make()

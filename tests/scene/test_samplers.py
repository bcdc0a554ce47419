import numpy as np
import pytest
from numpy.testing import assert_allclose

import facette as fc

MIDDLE = np.array([5.0, -2.0, 1.0])


def subject(up="y"):
    return fc.Scene(fc.Node(fc.shapes.box(), translation=MIDDLE, scale=(1, 2, 3)), up=up)


def offsets(cameras):
    return np.array([camera.world_from_view[:3, 3] for camera in cameras]) - MIDDLE


def test_an_orbit_goes_in_equal_steps_about_the_up_axis():
    cameras = fc.samplers.orbit(subject("z"), 4, azimuth=0, elevation=30, distance=10)
    r = 10 * np.sqrt(3) / 2
    assert_allclose(offsets(cameras), [[0, -r, 5], [r, 0, 5], [0, r, 5], [-r, 0, 5]], atol=1e-9)


@pytest.mark.parametrize(("name", "lowest"), [("sphere", -1), ("hemisphere", 0)])
def test_directions_are_spread_evenly(name, lowest):
    x, y, z = offsets(getattr(fc.samplers, name)(subject(), 1600, distance=1)).T
    # Equal bands of height have equal areas. Random directions would be 10 off in a typical cell.
    counts, *_ = np.histogram2d(y, np.arctan2(x, z), 4, [(lowest, 1), (-np.pi, np.pi)])
    assert counts.sum() == 1600 and np.abs(counts - 100).max() <= 6


@pytest.mark.parametrize("name", ["orbit", "sphere", "hemisphere"])
def test_the_seed_decides_and_the_subject_fits(name):
    sample, scene = getattr(fc.samplers, name), subject()
    cameras, again = (sample(scene, 50, (60, 100), seed=3, roll=(-180, 180)) for _ in range(2))
    assert np.array_equal(offsets(cameras), offsets(again))
    assert not np.allclose(offsets(cameras), offsets(sample(scene, 50, (60, 100), seed=4)))
    corners = scene.objects.corners()[0]
    reach = np.abs([camera.project(corners)[:, :2] - (29.5, 49.5) for camera in cameras])
    assert 24 < reach.max() <= 27  # half the width, less a margin of 5%
    assert_allclose(cameras[7].project([MIDDLE])[0, :2], (29.5, 49.5), atol=1e-6)


def test_more_cameras_keep_the_earlier_ones():
    few, many = (fc.samplers.sphere(subject(), count, distance=(4, 6)) for count in (5, 500))
    assert_allclose(offsets(few), offsets(many[:5]))
    distances = np.linalg.norm(offsets(many), axis=1)
    assert 4 <= distances.min() < 4.1 and 5.9 < distances.max() <= 6


def test_cameras_take_a_lens():
    K = np.array([[500.0, 0, 300], [0, 520, 250], [0, 0, 1]])
    lens = fc.Camera.from_opencv(K, np.eye(4), size=(640, 480))
    for camera in fc.samplers.hemisphere(subject(), 3, lens=lens):
        assert_allclose(camera.intrinsics(), K)
        assert_allclose(camera.project([MIDDLE])[0, :2], (300, 250), atol=1e-6)


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (0, {}, "number of cameras"),
        (10**8, {}, "limit of 10,000,000"),
        (1, {"elevation": (0, 100)}, "elevation"),
        (1, {"distance": 0}, "distance"),
        (1, {"radius": 2}, "no option 'radius'"),
    ],
)
def test_bad_arguments_are_refused(count, options, message):
    with pytest.raises(fc.Error, match=message):
        fc.samplers.sphere(subject(), count, **options)

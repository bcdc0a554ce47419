"""Meshes of lines and of points."""

import math

import numpy as np
import pytest
from plotting import FRONT, X, Y, alpha, card, centroid, distance_to, ink
from staging import camera, data, wall

import facette as fc

BLACK = fc.Unlit("black")


def segment(start, end, width):
    return fc.shapes.lines([start, end], line_width=width, material=BLACK)


@pytest.mark.parametrize("width", [1, 2, 4, 15])
@pytest.mark.parametrize("degrees", [0, 17, 52, 100])
def test_a_line_covers_its_length_times_its_width_and_two_round_ends(width, degrees):
    end = 35 * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])
    shares = alpha(segment(-end, end, width))
    assert shares.sum() == pytest.approx(70 * width + math.pi * width**2 / 4, rel=0.03)
    assert not shares[distance_to(-end[:2], end[:2]) > width / 2 + 0.6].any()


def test_a_slanted_line_is_anti_aliased_unless_one_sample_is_asked_for():
    line = segment((-40, -9, 0), (40, 8, 0), 3)
    assert len(np.unique(alpha(line))) == 5
    assert len(np.unique(alpha(line, samples=1))) == 2


def test_width_does_not_shrink_with_distance():
    columns = alpha(segment((-0.5, 0, 1), (20, 0, 40), 6), camera()).sum(axis=0)
    assert columns[8:56] == pytest.approx(6, abs=0.01)


def test_a_line_that_reaches_behind_the_camera_runs_to_the_border():
    shares = alpha(segment((1, 0, 10), (1, 0, -10), 2), camera())
    assert (shares[23:25, 38:] == 1).all()
    assert not shares[:, :36].any()


def test_a_line_through_a_wall_shows_up_to_the_wall():
    scene = [wall(half=10), segment((-0.5, 0, 1), (1.5, 0, 5), 2)]
    shown = np.flatnonzero(ink(scene, camera())[24] > 0.5)
    # From u = 6.5 to 31.5, and a line stands about its own width off a surface.
    assert shown[0] in (6, 7) and 31 <= shown[-1] <= 33


def test_a_line_on_a_slanted_surface_keeps_its_width():
    scene = [wall(slope=(0, 1)), segment((-0.8, 0, 2), (0.8, 0, 2), 4)]
    assert ink(scene, camera())[:, 32].sum() == pytest.approx(4, abs=0.01)


def test_a_plane_cuts_a_line():
    line = segment((-40, 0, 0), (40, 0, 0), 2)
    shares = alpha(fc.Scene(line, clip_planes=fc.Plane(1, 0, 0, -10)))
    assert shares.sum() == pytest.approx(2 * 30, abs=3)
    assert not shares[X < 9].any()


def test_segments_and_points_have_ids_and_depths():
    path = fc.shapes.lines([(-40, 0, 0), (0, 0, 0), (0, 40, 40)], line_width=4)
    frame = data([path, fc.shapes.points([(0, -30, 7), (30, -30, 9)], point_size=8)], FRONT)
    pixels = [50, 29, 80, 80], [20, 50, 50, 80]
    assert frame.object_id[pixels].tolist() == [0, 0, 1, 1]
    assert frame.face_id[pixels].tolist() == [0, 1, 0, 1]
    assert frame.depth[pixels][[0, 2, 3]] == pytest.approx([500, 493, 491])
    assert frame.depth[pixels][1] == pytest.approx(500 - 20.5, abs=1.1)


@pytest.mark.parametrize("size", [4, 9, 30, 90])
def test_a_point_is_a_disc(size):
    shares = alpha(fc.shapes.points([(0.3, -0.2, 0)], point_size=size, material=BLACK))
    radii = np.hypot(X - 0.3, Y + 0.2)
    assert shares.sum() == pytest.approx(math.pi * size**2 / 4, rel=0.04)
    assert (shares[radii < size / 2 - 0.7] == 1).all() and not shares[radii > size / 2 + 0.7].any()
    assert centroid(shares) == pytest.approx((0.3, -0.2), abs=0.1)


def test_a_point_just_outside_the_picture_reaches_into_it():
    shares = alpha(fc.shapes.points([(50, 0, 0)], point_size=20, material=BLACK))
    assert shares.sum() == pytest.approx(math.pi * 10**2 / 2, rel=0.02)


def test_the_points_of_a_huge_cloud_are_round_too():
    positions = np.full((300_000, 3), 1000.0)
    positions[0] = 0
    shares = alpha(fc.shapes.points(positions, material=BLACK), point_size=20)
    assert shares.sum() == pytest.approx(math.pi * 10**2, rel=0.02)


def test_a_bare_cloud_darkens_with_depth_and_a_coloured_one_keeps_its_colour():
    positions = [(-30, 0, 40), (0, 0, 0), (30, 0, -40)]
    bare, red = (
        fc.render(fc.shapes.points(positions, color=color), FRONT, point_size=8).color[50, 20::30]
        for color in (None, "red")
    )
    assert (np.diff(bare[:, :3].astype(int), axis=0) < -30).all()
    assert (red == (255, 0, 0, 255)).all()


def test_a_point_hides_behind_a_surface():
    points = fc.shapes.points([(-20, 0, -20), (20, 0, 20)], point_size=10, material=BLACK)
    assert centroid(ink([card(90, 90), points])) == pytest.approx((20, 0), abs=0.05)

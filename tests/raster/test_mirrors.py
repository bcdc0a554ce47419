"""Planar mirrors and water."""

import numpy as np
import pytest
from staging import CENTRE, centre_color, data, shot, wall

import facette as fc
from facette.raster.mirrors import MAX_MIRROR_PLANES


def mirror(z=2.0, **settings):
    return wall(z, half=3, material=fc.Mirror(), **settings)


def patch(x, y, z, color="red", half=0.2):
    return fc.Node(wall(0, half, material=fc.Unlit(color)), translation=(x, y, z))


def middle_of(mask):
    rows, columns = np.nonzero(mask)
    return columns.mean(), rows.mean()


def is_red(color):
    return (color[..., 0] > 127) & (color[..., 1] < 127) & (color[..., 3] > 127)


def test_an_image_lies_as_far_behind_the_mirror_as_the_object_is_before_it():
    red = is_red(shot([mirror(), patch(1.0, -0.5, -1)]).color)  # the image is at Z = 5
    assert middle_of(red) == (31.5 + 50 * 1.0 / 5, 23.5 - 50 * 0.5 / 5)
    assert red.sum() == (50 * 0.4 / 5) ** 2


def test_a_slanted_mirror_shows_what_is_to_the_side():
    side = fc.Node(wall(0, 0.25, material=fc.Unlit("red")), translation=(3, 0.5, 2)).rotate("y", 90)
    red = is_red(shot([wall(2, 1, (1, 0), material=fc.Mirror()), side]).color)
    assert middle_of(red) == pytest.approx((31.5, 23.5 + 50 * 0.5 / 5), abs=0.51)


def test_what_is_behind_a_mirror_is_not_reflected():
    assert not is_red(shot([mirror(), patch(0, 0, 2.5, half=1)], background="white").color).any()


def test_a_mirror_shows_the_side_that_faces_it():
    card = wall(1, 0.1, material=fc.Unlit("lime"), back_material=fc.Unlit("red"))
    color = shot([mirror(), fc.Node(card, translation=(0.3, 0, 0))]).color
    assert color[24, 46].tolist() == [0, 255, 0, 255]
    assert color[24, 36].tolist() == [255, 0, 0, 255]


def test_the_data_are_those_of_the_mirror_itself():
    frame = data([mirror(), patch(0, 0, -1)])
    assert is_red(frame.color)[CENTRE]
    assert (frame.depth[CENTRE], frame.object_id[CENTRE]) == (2, 0)


def test_a_mirror_shows_caps_and_transparency():
    cut = fc.Plane(0, 0, -1, -2, cap=fc.Unlit("red"))
    solid = fc.Node(fc.shapes.box(2, clip_planes=cut), translation=(0, 0, -2))
    veil = wall(-0.5, material=fc.Unlit("blue", opacity=0.5))
    assert centre_color([mirror(), solid, veil]) == pytest.approx((128, 0, 128, 255), abs=1)


def test_facing_mirrors_reflect_once_and_then_show_the_background():
    color = shot([mirror(), mirror(-2), patch(1.0, 0, -1)], background="blue").color
    assert middle_of(is_red(color)) == (41.5, 23.5) and is_red(color).sum() == 16
    assert color[CENTRE].tolist() == [0, 0, 255, 255]


def test_water_reflects_more_at_a_glance_and_its_ripples_repeat():
    water = fc.shapes.plane(200, material=fc.Water("black", wavelength=2, period=3))
    scene = fc.Scene([fc.Node(water, translation=(0, 1, 0)), fc.AmbientLight()])
    first, later, again = (shot(scene, background="red", time=t).color for t in (0, 1, 3))
    assert first[26, :, 0].mean() > first[46, :, 0].mean() + 20
    assert np.abs(again - first.astype(int)).max() <= 1 < np.abs(later - first.astype(int)).max()


def test_a_curved_mirror_is_refused():
    with pytest.raises(fc.Error, match="not a flat surface"):
        shot(fc.shapes.sphere(material=fc.Mirror()))


def test_too_many_planes_of_mirrors_are_refused():
    with pytest.raises(fc.Error, match=f"at most {MAX_MIRROR_PLANES} planes"):
        shot([mirror(2 + z) for z in range(MAX_MIRROR_PLANES + 1)])

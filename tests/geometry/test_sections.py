import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import facette as fc
from facette.geometry.edges import OPEN, edge_sides
from facette.geometry.sections import cap, section, trapezoids


def corners_of(mesh):
    return mesh.vertices[mesh.triangles].astype(float)


def capped(corners, plane):
    triangles = np.arange(corners.size // 3).reshape(-1, 3)
    return cap(section(corners.reshape(-1, 3), triangles, plane), plane)


def area_vector(triangles):
    a, b, c = triangles.transpose(1, 0, 2)
    return np.cross(b - a, c - a).sum(axis=0) / 2


@pytest.mark.parametrize("plane", [(0, 1, 0, -3), (0, -1, 0, 0), (0, -0.96, 0.28, 0)])
def test_a_cap_leaves_a_hole_open_and_faces_away_from_what_is_kept(plane):
    inside_out = corners_of(fc.shapes.box((10, 18, 10)))[:, ::-1]
    hollow, plane = np.concatenate([corners_of(fc.shapes.box(20)), inside_out]), np.array(plane)
    filled = capped(hollow, plane)
    assert area_vector(filled) == pytest.approx(-300 / abs(plane[1]) * plane[:3])
    assert filled @ plane[:3] + plane[3] == pytest.approx(0)


def test_a_plane_through_vertices_gives_a_whole_cap():
    plane, ball = np.array([0, 1.0, 0, 0]), corners_of(fc.shapes.sphere(1, segments=4, rings=2))
    assert area_vector(capped(ball, plane)) == pytest.approx([0, -2, 0])


def test_a_gap_in_an_outline_is_bridged():
    plane, box = np.array([0, 1.0, 0, 0]), corners_of(fc.shapes.box(2))
    for missing in range(12):
        assert area_vector(capped(np.delete(box, missing, 0), plane)) == pytest.approx([0, -4, 0])


@given(st.integers(0, 2**32), st.integers(1, 8))
def test_overlapping_outlines_are_filled_once(seed, count):
    triangles = shapely.orient_polygons(
        shapely.polygons(np.random.default_rng(seed).random((count, 3, 2)))
    )
    rings = shapely.get_coordinates(triangles).reshape(count, 4, 2)
    quads = trapezoids(np.stack([rings[:, :-1], rings[:, 1:]], axis=2).reshape(-1, 2, 2))
    assert shapely.area(shapely.polygons(quads)).sum() == pytest.approx(
        shapely.union_all(triangles).area
    )


def test_edges_join_split_vertices_and_tell_boundaries():
    box = fc.shapes.box()
    closed, lidless = (edge_sides(box.vertices, box.triangles[first:]) for first in (0, 2))
    assert (len(closed), (closed == OPEN).sum()) == (18, 0)
    assert (len(lidless), (lidless == OPEN).sum()) == (17, 4)

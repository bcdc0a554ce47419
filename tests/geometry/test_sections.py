import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import facette as fc
from facette.geometry.edges import OPEN, edge_sides
from facette.geometry.sections import section, stripes, trapezoids


def corners_of(mesh):
    return mesh.vertices[mesh.triangles].astype(float)


def level_cut(corners, height=0.0):
    """The trapezoids that fill a section at some y, as x and z."""
    triangles = np.arange(corners.size // 3).reshape(-1, 3)
    segments, _ = section(corners.reshape(-1, 3), triangles, np.array([0, 1, 0, -height]))
    return trapezoids(segments[..., ::2])


def area(quads):
    return shapely.area(shapely.polygons(quads)).sum()


def test_a_hole_stays_open():
    inside_out = corners_of(fc.shapes.box((10, 18, 10)))[:, ::-1]
    hollow = np.concatenate([corners_of(fc.shapes.box(20)), inside_out])
    assert area(level_cut(hollow, 3)) == pytest.approx(300)


def test_a_plane_through_vertices_gives_a_whole_section():
    assert area(level_cut(corners_of(fc.shapes.sphere(1, segments=4, rings=2)))) == pytest.approx(2)


def test_stripes_are_what_bands_cut_from_a_trapezoid():
    quad = np.array([[0, -1.9], [5, -1.9], [3, 2.1], [1, 2.1]])
    bands = shapely.union_all([shapely.box(0, y, 5, y + 0.25) for y in range(-2, 3)])
    found = shapely.union_all(shapely.polygons(stripes(quad[None], 0.25)))
    assert (found ^ (shapely.Polygon(quad) & bands)).area == pytest.approx(0, abs=1e-12)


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

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import facette as fc
from facette.geometry.transforms import rotation_from_quaternion


def area_vectors(mesh):
    a, b, c = mesh.vertices[mesh.triangles].swapaxes(0, 1)
    return np.cross(b - a, c - a) / 2


def flat_polygon(outline):
    return fc.Mesh(np.pad(np.array(outline, float), [(0, 0), (0, 1)]), [range(len(outline))])


@given(st.integers(0, 2**32), st.integers(4, 40))
def test_a_star_in_any_plane_is_filled_once_and_keeps_its_winding(seed, corners):
    random = np.random.default_rng(seed)
    angles = (np.arange(corners) + random.uniform(0, 0.9, corners)) * 2 * np.pi / corners
    outline = random.uniform(0.1, 1, (corners, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
    rotation = rotation_from_quaternion(random.normal(size=4))
    mesh = fc.Mesh(outline @ rotation[:, :2].T + 1e5, [range(corners)])
    facing = area_vectors(mesh) @ rotation[:, 2]
    assert len(facing) == corners - 2
    assert facing.min() > -1e-9
    assert mesh.area == pytest.approx(shapely.Polygon(outline).area)


@pytest.mark.parametrize("start", range(4))
def test_a_dart_is_split_along_its_inner_diagonal(start):
    assert flat_polygon(np.roll([(0, 0), (2, 1), (4, 0), (2, 3)], start, 0)).area == 4


@pytest.mark.parametrize("step", [1, -1])
def test_a_hole_joined_by_a_bridge_stays_open(step):
    outside, hole = [(0, 0), (4, 0), (4, 4), (0, 4)], [(1, 1), (1, 3), (3, 3), (3, 1)]
    mesh = flat_polygon([*outside, outside[0], *hole, hole[0]][::step])
    assert len(mesh.triangles) == 8
    assert mesh.area == 12
    assert area_vectors(mesh)[:, 2].sum() == 12 * step


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (2, 0), (2, 0), (2, 2), (1, 1), (1, 1), (0, 2)],
        [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)],
        [(0, 0), (3, 3), (3, 0), (0, 1), (1, 5)],
        [(0, 0), (2, 0), (np.nan, 1), (1, 1), (0, np.inf)],
    ],
)
def test_even_a_faulty_polygon_gives_two_triangles_fewer_than_it_has_corners(outline):
    assert len(flat_polygon(outline).triangles) == len(outline) - 2


def test_triangles_of_mixed_polygons_stay_in_order_and_know_their_face():
    angles = np.arange(12) * np.pi / 6
    vertices = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    faces = [[0, 1, 2, 3, 4], [5, 6, 7], [8, 9, 10, 11]]
    mesh = fc.Mesh(vertices, faces)
    assert mesh.triangle_faces.tolist() == [0, 0, 0, 1, 2, 2]
    for triangle, face in zip(mesh.triangles, mesh.triangle_faces, strict=True):
        assert set(triangle) <= set(faces[face])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import facette as fc
from facette.geometry.welding import distinct_rows


def soup(mesh, **settings):
    return fc.Mesh(mesh.vertices[mesh.triangles].reshape(-1, 3), **settings)


def corners_and_normals(mesh):
    surface = mesh.surface()
    corners = surface.take(mesh.vertices)[surface.triangles]
    assert_array_equal(corners, mesh.vertices[mesh.triangles])
    return corners, surface.normals[surface.triangles]


def roof(degrees, **settings):
    """Two triangles that share an edge, bent by an angle."""
    bend = np.radians(degrees)
    vertices = [(0, 0, 0), (0, 1, 0), (-1, 0, 0), (np.cos(bend), 0, np.sin(bend))]
    return fc.Mesh(vertices, [(0, 1, 2), (1, 0, 3)], **settings)


@given(st.integers(0, 2**32), st.integers(0, 3000), st.integers(1, 3))
def test_distinct_rows_are_those_of_numpy_in_order_of_appearance(seed, count, width):
    rows = np.random.default_rng(seed).integers(-5, 5, (count, width), np.int32)
    firsts, ids = distinct_rows(rows)
    assert_array_equal(firsts, np.sort(np.unique(rows, axis=0, return_index=True)[1]))
    assert_array_equal(rows[firsts][ids], rows)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-15, 0), (1e15, 0), (1, 6e6)])
def test_a_cylinder_soup_has_flat_caps_and_a_round_side(scale, offset):
    mesh = fc.Mesh(soup(fc.shapes.cylinder(1, 2, segments=24)).vertices * scale + offset)
    corners, normals = corners_and_normals(mesh)
    corners = (corners - offset) / scale
    is_cap = np.ptp(corners[..., 1], axis=1) == 0
    assert_allclose(normals[is_cap], corners[is_cap] * (0, 1, 0), atol=1e-5)
    assert_allclose(normals[~is_cap], corners[~is_cap] * (1, 0, 1), atol=1e-4)
    assert len(mesh.surface().normals) == 4 * 24


def test_a_flat_face_stays_flat_beside_a_fillet_however_it_is_cut():
    turn = np.radians([0, 20, 40, 60])
    profile = [
        (-10, 0),
        (-0.001, 0),
        *zip(0.1 * np.sin(turn), 0.1 * np.cos(turn) - 0.1, strict=True),
    ]
    vertices = [(x, y, z) for x, y in profile for z in (0, 1)]
    mesh = fc.Mesh(vertices, [(i, i + 1, i + 3, i + 2) for i in range(0, 10, 2)])
    _, normals = corners_and_normals(mesh)
    assert_allclose(normals[:4].reshape(-1, 3), [(0, 1, 0)] * 12, atol=0.002)


def test_a_uv_seam_does_not_show_even_if_rounding_parts_its_sides():
    around, y = np.meshgrid(np.linspace(0, 2 * np.pi, 17), [0, 1])
    vertices = np.stack([np.sin(around), y, np.cos(around)], axis=-1).reshape(-1, 3)
    faces = [(i, i + 1, i + 18, i + 17) for i in range(16)]
    mesh = fc.Mesh(vertices, faces, uvs=np.stack([around, y], -1).reshape(-1, 2))
    corners, normals = corners_and_normals(mesh)
    assert_allclose(normals, corners * (1, 0, 1), atol=1e-4)
    assert len(mesh.surface().normals) == 34


@pytest.mark.parametrize(
    ("bend", "settings", "vertex_count"),
    [
        (29, {"crease_angle": 30}, 4),
        (30, {"crease_angle": 30}, 6),
        (1, {"crease_angle": 0}, 6),
        (150, {"crease_angle": 180}, 4),
        (10, {"smoothing_groups": [7, 7]}, 4),
        (10, {"smoothing_groups": [1, 2]}, 6),
        (10, {"smoothing_groups": [0, 0]}, 6),
    ],
)
def test_vertices_are_split_only_along_a_crease(bend, settings, vertex_count):
    assert len(roof(bend, **settings).surface().normals) == vertex_count


def test_a_bent_polygon_has_no_crease_inside():
    bent = fc.Mesh([(0, 0, 0), (1, 0, 1), (1, 1, 0), (0, 1, 1)], [(0, 1, 2, 3)], crease_angle=0)
    assert len(bent.surface().normals) == 4


def test_faulty_triangles_do_not_touch_their_neighbours():
    box = soup(fc.shapes.box()).vertices
    faulty = [box[0], box[1], (np.nan, 0, 0), box[0], box[0], box[1], box[1], box[0], (np.inf,) * 3]
    _, normals = corners_and_normals(fc.Mesh(np.vstack([box, faulty])))
    assert_allclose(np.linalg.norm(normals, axis=-1), 1, atol=1e-6)
    assert_array_equal(np.abs(normals[:12]).max(axis=-1), 1)


def test_given_normals_are_kept_and_only_missing_ones_are_made():
    mesh = fc.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], normals=[(1, 0, 0), (0, 0, 0), (np.nan,) * 3])
    assert corners_and_normals(mesh)[1].tolist() == [[[1, 0, 0], [0, 0, 1], [0, 0, 1]]]


def test_a_soup_with_vertex_colours_keeps_them_apart():
    mesh = soup(fc.shapes.plane(), vertex_colors=["red"] * 3 + ["blue"] * 3)
    surface = mesh.surface()
    assert_array_equal(
        surface.take(mesh.vertex_colors)[surface.triangles.ravel()], mesh.vertex_colors
    )


def test_a_mesh_with_no_triangles_has_an_empty_surface():
    assert fc.Mesh([], uvs=np.empty((0, 2))).surface(0).triangles.shape == (0, 3)


def test_tangents_point_right_and_bitangents_up_the_picture_also_where_it_is_mirrored():
    vertices = [(x, y, 0) for y in (0, 1) for x in (-1, 0, 1)]
    uvs = [(abs(x), 1 - y) for x, y, _ in vertices]
    surface = fc.Mesh(vertices, [(0, 1, 4, 3), (1, 2, 5, 4)], uvs=uvs).surface(0)
    tangents = surface.tangents[surface.triangles]
    assert_allclose(tangents[:2].reshape(-1, 4), [(-1, 0, 0, -1)] * 6, atol=1e-6)
    assert_allclose(tangents[2:].reshape(-1, 4), [(1, 0, 0, 1)] * 6, atol=1e-6)


def test_tangents_exist_even_where_uvs_have_no_area():
    surface = fc.shapes.box(uvs=np.zeros((24, 2))).surface(0)
    assert_allclose(np.linalg.norm(surface.tangents[:, :3], axis=1), 1)
    assert_allclose((surface.tangents[:, :3] * surface.normals).sum(axis=1), 0)

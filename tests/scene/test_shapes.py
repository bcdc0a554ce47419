from collections import Counter
from math import pi

import numpy as np
import pytest
from numpy.testing import assert_allclose

import facette as fc
from facette import shapes

SOLIDS = [
    (shapes.box((1, 2, 3)), 6),
    (shapes.sphere(2), 4 / 3 * pi * 8),
    (shapes.cylinder(2, 3), pi * 4 * 3),
    (shapes.cone(2, 3), pi * 4),
    (shapes.pyramid((2, 4), 3), 8),
    (shapes.torus(2, 0.5), 2 * pi**2 * 2 * 0.25),
]


@pytest.mark.parametrize(("mesh", "volume"), SOLIDS)
def test_solids_are_closed_centred_and_face_outward(mesh, volume):
    corners = mesh.vertices[mesh.triangles]
    edges = Counter((tuple(t[i - 1]), tuple(t[i])) for t in corners.tolist() for i in range(3))
    assert all(count == edges[b, a] == 1 for (a, b), count in edges.items())
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=0.01)
    assert_allclose(mesh.bounds.sum(axis=0), 0, atol=1e-12)


@pytest.mark.parametrize("mesh", [solid for solid, _ in SOLIDS] + [shapes.plane()])
def test_normals_suit_the_faces_and_pictures_are_not_mirrored(mesh):
    a, b, c = mesh.vertices[mesh.triangles].swapaxes(0, 1)
    facing = np.cross(b - a, c - a)
    facing /= np.linalg.norm(facing, axis=1, keepdims=True)
    assert np.einsum("ni,nci->nc", facing, mesh.normals[mesh.triangles]).min() > 0.99
    assert (mesh.surface(0).tangents[:, 3] == 1).all()
    assert mesh.uvs[0].min() >= 0 and mesh.uvs[0].max() <= 1


def test_a_height_field_lays_rows_along_z_and_faces_up():
    mesh = shapes.height_field([[0, 1, 2], [0, 1, 2]], size=(2, 4))
    assert mesh.vertices[[0, 5]].tolist() == [[-1, 0, -2], [1, 2, 2]]
    assert_allclose(mesh.surface().normals, [(-(0.5**0.5), 0.5**0.5, 0)] * 6, atol=1e-6)


def test_lines_join_each_path_and_can_close_it():
    assert shapes.lines(np.eye(3), closed=True).faces.tolist() == [[0, 1], [1, 2], [2, 0]]
    assert shapes.lines(np.zeros((2, 2, 3))).faces.tolist() == [[0, 1], [2, 3]]
    assert shapes.lines([]).face_count == 0


def test_shapes_take_mesh_settings_and_check_their_own():
    assert shapes.box(face_colors=["red"] * 6).face_colors[5].tolist() == [1, 0, 0, 1]
    assert len(shapes.cylinder(segments=8, crease_angle=0).surface().normals) == 8 * 4 + 2 * 8
    with pytest.raises(fc.Error, match="radius must be above 0"):
        shapes.sphere(-1)
    with pytest.raises(fc.Error, match="segments must be an integer of at least 3"):
        shapes.cone(segments=2)

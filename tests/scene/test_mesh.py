import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import facette as fc
from facette.scene.color import from_linear, to_linear

TRIANGLE = [(0, 0, 0), (2, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vertices": [(0, 0)] * 3}, r"vertices must have shape \(n, 3\), not \(3, 2\)"),
        ({"vertices": [(0, 0, 0), (1, 1)]}, "rows of equal length"),
        ({"vertices": "cube.obj"}, "must hold numbers, not 'cube.obj'"),
        ({"vertices": np.zeros((3, 3), complex)}, "not complex128"),
        ({"vertices": TRIANGLE[:2]}, "3 vertices each, but there are 2"),
        ({"faces": [(0, 1, 2), (0, 1, 2, 3)]}, "face 1 uses vertex 3, but there are only 3"),
        ({"faces": [(0, 1, -1)]}, "negative"),
        ({"faces": np.array([(0, 1, 2**32)])}, "4294967296"),
        ({"faces": [(0.0, 1.0, 2.0)]}, "faces must hold integers"),
        ({"faces": [0, 1, 2]}, "faces must have shape"),
        ({"faces": [(0, 1)]}, 'kind="lines"'),
        ({"faces": [(0, 1, 2)], "kind": "lines"}, r"shape \(n, 2\)"),
        ({"normals": [(0, 0, 1)]}, "normals has 1 entries, but the mesh has 3 vertices"),
        ({"uvs": TRIANGLE}, r"uvs must have shape \(n, 2\)"),
        ({"face_colors": ["red", "blue"]}, "face_colors has 2 entries"),
        ({"color": "reddish"}, "'reddish' is not a CSS colour"),
        ({"color": (255.0, 0.0, 0.0)}, "floats from 0 to 1"),
        ({"vertex_colors": [(0, 0, 256)] * 3}, "integers from 0 to 255"),
        ({"material": "red"}, "material must be of type Material"),
        ({"crease_angle": 200}, "at most 180"),
        ({"joints": [(0,)] * 3}, "joint_weights"),
    ],
)
def test_bad_arguments_are_named(settings, message):
    with pytest.raises(fc.Error, match=message):
        fc.Mesh(**{"vertices": TRIANGLE} | settings)


def test_arrays_are_private_and_read_only():
    vertices = np.array(TRIANGLE, float)
    view = vertices[:]
    view.flags.writeable = False
    meshes = [fc.Mesh(vertices), fc.Mesh(view)]
    vertices[:] = 9
    for mesh in meshes:
        assert_array_equal(mesh.vertices, TRIANGLE)
        with pytest.raises(ValueError, match="read-only"):
            mesh.vertices[0] = 1
    assert fc.Mesh(meshes[0].vertices).vertices is meshes[0].vertices


@pytest.mark.parametrize(
    ("given", "kept"), [("f4", "f4"), (">f4", "f4"), ("f8", "f8"), ("i4", "f8")]
)
def test_positions_keep_their_precision(given, kept):
    assert fc.Mesh(np.array(TRIANGLE, given)).vertices.dtype == kept


def test_derived_data_lasts_until_what_it_depends_on_is_replaced():
    mesh = fc.Mesh(TRIANGLE)
    surface = mesh.surface()
    assert mesh.area == 1
    mesh.material = fc.Unlit()
    assert mesh.surface() is surface
    mesh.vertices = mesh.vertices * (2, -2, 2)
    assert mesh.area == 4
    assert mesh.surface().normals[0].tolist() == [0, 0, -1]


def test_a_failed_update_changes_nothing_and_a_replacement_leaves_the_original():
    mesh = fc.Mesh(TRIANGLE, [(0, 1, 2)])
    with pytest.raises(fc.Error):
        mesh.update(vertices=TRIANGLE[:2], name="changed")
    with pytest.raises(fc.Error, match="no setting called 'colour'"):
        mesh.update(colour="red")
    assert mesh.replace(vertices=mesh.vertices * 3).area == 9
    assert (mesh.name, mesh.area) == ("", 1)


def test_bounds_leave_out_unused_and_non_finite_vertices():
    mesh = fc.Mesh([*TRIANGLE, (99, 99, 99), (np.nan, 50, 0)], [(0, 1, 2), (0, 1, 4)])
    assert mesh.bounds.tolist() == [[0, 0, 0], [2, 1, 0]]
    assert mesh.area == 1
    assert fc.Mesh([]).bounds is None


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda mesh: pickle.loads(pickle.dumps(mesh))])
def test_a_copied_mesh_is_equal_and_still_read_only(clone):
    material = fc.PBR("gold", texture=np.zeros((2, 2, 3), np.uint8))
    mesh = clone(fc.shapes.pyramid(material=material))
    assert mesh.area == pytest.approx(1 + 5**0.5)
    assert mesh.material.color == material.color
    arrays = [mesh.vertices, mesh.uvs[0], mesh.faces.indices, mesh.material.texture.pixels]
    assert not any(array.flags.writeable for array in arrays)


@pytest.mark.parametrize(
    "color",
    ["#00c800", "rgb(0, 200, 0)", (0, 200, 0), (0, 200 / 255, 0), np.uint8([0, 200, 0, 255])],
)
def test_all_spellings_of_a_colour_agree(color):
    assert fc.Unlit(color).color == (0, 200 / 255, 0, 1)
    colors = fc.Mesh(TRIANGLE, face_colors=[color]).face_colors
    assert_allclose(to_linear(colors), [(0, 0.577580, 0, 1)], atol=1e-6)


def test_linear_colours_come_back_as_they_went_in():
    linear = np.float32([(0.001, 0.2, 0.9, 0.5), (0, 1, 0.5, 1), (0.3, 0.3, 0.3, 0)])
    assert_allclose(fc.Color.from_linear(linear[0].tolist()).linear, linear[0], rtol=1e-12)
    mesh = fc.Mesh(TRIANGLE, vertex_colors=from_linear(linear))
    assert_allclose(to_linear(mesh.vertex_colors), linear, rtol=1e-6)


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        ({}, "opaque"),
        ({"color": "#ff000080"}, "blend"),
        ({"face_colors": [(0, 0, 0, 9)]}, "blend"),
        ({"material": fc.Unlit(opacity=0.5)}, "blend"),
        ({"material": fc.Unlit(opacity=0.5, alpha_mode="opaque")}, "opaque"),
        ({"material": fc.Unlit(texture=np.ones((1, 1, 4)))}, "opaque"),
        ({"material": fc.Unlit(texture=Image.new("LA", (1, 1)))}, "blend"),
    ],
)
def test_a_mesh_blends_if_anything_about_it_is_translucent(settings, mode):
    assert fc.Mesh(TRIANGLE, **settings).alpha_mode == mode


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fc.Unlit(opacity=2), "opacity must be at least 0 and at most 1, not 2"),
        (lambda: setattr(fc.PBR(), "roughness", float("nan")), "roughness must be a finite number"),
        (lambda: fc.BlinnPhong(cull=True), "cull must be one of 'back', 'front', None"),
        (lambda: fc.Unlit(texture=np.zeros((2, 2, 5))), "texture must have shape"),
        (lambda: fc.Texture(np.zeros((2, 2)), wrap="tile"), "wrap must be one of"),
        (lambda: fc.DirectionalLight((0, 0, 0)), "direction must not be the zero vector"),
        (lambda: fc.SpotLight(inner_angle=50), "must not exceed outer_angle"),
    ],
)
def test_materials_and_lights_check_their_settings(make, message):
    with pytest.raises(fc.Error, match=message):
        make()

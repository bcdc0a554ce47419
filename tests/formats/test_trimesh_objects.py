import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import facette as fc

trimesh = pytest.importorskip("trimesh")

TRIANGLE = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]}


def only_mesh(model):
    (mesh,) = fc.load(model).objects.meshes
    return mesh


def test_a_plain_mesh_is_copied_without_trimesh_s_grey():
    box = trimesh.creation.box((1, 2, 3))
    mesh = only_mesh(box)
    box.vertices *= 2
    assert (mesh.area, mesh.face_colors, mesh.vertex_colors) == (22, None, None)


@pytest.mark.parametrize(("slot", "count"), [("face_colors", 1), ("vertex_colors", 3)])
def test_colours(slot, count):
    mesh = only_mesh(trimesh.Trimesh(**TRIANGLE, **{slot: [[1, 2, 3, 4]] * count}))
    assert getattr(mesh, slot).tolist() == [[1, 2, 3, 4]] * count


def test_a_texture_is_upright_and_untinted():
    image = Image.new("RGB", (2, 2), (0, 200, 0))
    visual = trimesh.visual.TextureVisuals(uv=[[0, 0], [1, 0], [0, 0.75]], image=image)
    mesh = only_mesh(trimesh.Trimesh(**TRIANGLE, visual=visual))
    assert mesh.uvs[0].tolist() == [[0, 1], [1, 1], [0, 0.25]]
    assert mesh.material.color == (1, 1, 1, 1)
    assert mesh.material.texture.pixels[0, 0].tolist() == [0, 200, 0, 255]


def test_a_gltf_scene_agrees_with_the_own_reader(samples):
    path = samples / "gltf/MultiUVTest/MultiUVTest.glb"
    ours, theirs = fc.load(path), fc.load(trimesh.load(path))
    assert_allclose(theirs.bounds, ours.bounds, atol=1e-6)
    expected, mesh = ours.objects[0].mesh, theirs.objects[0].mesh
    assert_allclose(mesh.uvs[0], expected.uvs[0], atol=1e-6)
    assert np.array_equal(mesh.material.texture.pixels, expected.material.texture.pixels)


def test_instances_share_a_mesh():
    scene = trimesh.Scene({"box": trimesh.creation.box()})
    moved = trimesh.transformations.translation_matrix([5, 0, 0])
    scene.graph.update("copy", matrix=moved, geometry="box")
    loaded = fc.load(scene)
    assert loaded.bounds[:, 0].tolist() == [-0.5, 5.5]
    assert loaded.objects[0].mesh is loaded.objects[1].mesh


def test_points_and_paths():
    cloud = only_mesh(trimesh.PointCloud([[1, 2, 3]], colors=[[9, 8, 7, 255]]))
    assert (cloud.kind, cloud.vertex_colors.tolist()) == ("points", [[9, 8, 7, 255]])
    assert only_mesh(trimesh.PointCloud([[1, 2, 3]])).vertex_colors is None
    path = only_mesh(trimesh.load_path([[0, 0], [1, 0], [1, 1]]))
    assert (path.kind, path.face_count, path.bounds[1].tolist()) == ("lines", 2, [1, 1, 0])

"""SVG files as they are written, against the rasterizer's ids."""

import numpy as np
import pytest
from vector_accuracy import crossing_boxes, cyclic_bars, on_a_floor, random_boxes, wrong_faces

import facette as fc

SIZE = (800, 800)
ALLOWED = 0.0005


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("make", [crossing_boxes, cyclic_bars, random_boxes])
def test_crossings_and_cycles(make, orthographic, tmp_path):
    scene = make()
    camera = fc.Camera.fit(scene, SIZE, orthographic=orthographic)
    assert wrong_faces(tmp_path / "a.svg", scene, camera, SIZE) <= ALLOWED


def test_a_model_on_a_floor(tmp_path):
    model = fc.Scene(fc.shapes.torus())
    camera = fc.Camera.fit(model, SIZE)
    assert wrong_faces(tmp_path / "a.svg", on_a_floor(model), camera, SIZE) <= ALLOWED


@pytest.mark.parametrize("name", ["featuretype.STL", "suzanne.ply", "teapot.stl"])
def test_sample_models(name, samples, tmp_path):
    scene = fc.load(samples / "models" / name)
    assert wrong_faces(tmp_path / "a.svg", scene, fc.Camera.fit(scene, SIZE), SIZE) <= ALLOWED


def test_coarse_coordinates_show_as_wrong_pixels(tmp_path):
    scene = random_boxes(100)
    camera = fc.Camera.fit(scene, SIZE)
    assert wrong_faces(tmp_path / "a.svg", scene, camera, SIZE, precision=2) > 10 * ALLOWED


def test_the_bunny_is_small(samples, tmp_path):
    bunny, path = fc.load(samples / "models" / "stanford-bunny.obj"), tmp_path / "bunny.svg"
    fc.export(bunny, path, size=SIZE, shading="flat", cull="back")
    assert path.stat().st_size <= 500_000
    fc.export(bunny, path, size=SIZE)
    assert path.stat().st_size < 1_000_000


def test_a_skinned_and_morphed_pose_is_drawn(tmp_path):
    tube = fc.shapes.cylinder(0.2, 2, segments=12)
    is_top = tube.vertices[:, 1:2] > 0
    tube.update(
        joints=is_top.astype(int),
        joint_weights=np.ones(is_top.shape),
        morph_targets=[fc.MorphTarget(tube.vertices * (1, 0, 1))],
        morph_weights=[0.7],
    )
    joints = [fc.Node(), fc.Node(translation=(0.8, 0, 0), rotation=(0, 0, 0.3, 1))]
    scene = fc.Scene([fc.Node(tube, skin=fc.Skin(joints)), *joints])
    assert wrong_faces(tmp_path / "a.svg", scene, fc.Camera.fit(scene, SIZE), SIZE) <= ALLOWED

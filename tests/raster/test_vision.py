"""Lens distortion, world positions, picking and masks."""

import cv2
import numpy as np
import pytest
from staging import camera, shot, wall

import facette as fc

K = np.array([[150, 0, 81.3], [0, 147, 58.6], [0, 0, 1]])
ROTATION, TRANSLATION = np.array([0.2, -0.3, 0.1]), np.array([0.1, -0.05, 3.0])
LENSES = {
    "none": None,
    "barrel": [-0.3, 0.1, 0.002, -0.003, 0.0],
    "pincushion": [0.2, 0.05, -0.001, 0.004],
    "rational": [0.5, -0.1, 0.001, 0.002, 0.02, 0.7, 0.05, 0.01],
}


def calibrated(distortion):
    pose = np.column_stack([cv2.Rodrigues(ROTATION)[0], TRANSLATION])
    return fc.Camera.from_opencv(K, pose, size=(160, 120), distortion=distortion)


def opencv_pixels(points, distortion):
    coefficients = None if distortion is None else np.array(distortion)
    return cv2.projectPoints(np.array(points, float), ROTATION, TRANSLATION, K, coefficients)[0][
        :, 0
    ]


@pytest.mark.parametrize("distortion", LENSES.values(), ids=LENSES)
def test_every_pixel_shows_the_point_that_opencv_projects_there(distortion):
    # One large square: its edges must bend, which moving its corners alone would not do.
    board = wall(z=0, half=1.2)
    frame = shot(board, calibrated(distortion), outputs=("triangle_id", "barycentric", "position"))
    rows, columns = np.nonzero(frame.triangle_id >= 0)
    corners = board.vertices[board.primitives[frame.triangle_id[rows, columns]]]
    points = np.einsum("nc,ncx->nx", frame.barycentric[rows, columns], corners)
    pixels = np.column_stack([columns, rows])
    assert len(pixels) > 9000
    assert np.linalg.norm(opencv_pixels(points, distortion) - pixels, axis=1).max() < 0.1
    positions = frame.position[rows, columns]
    assert opencv_pixels(positions, distortion) == pytest.approx(pixels, abs=1e-3)
    assert np.median(abs(positions[:, 2])) < 1e-5
    assert np.isnan(frame.position[frame.triangle_id < 0]).all()


@pytest.mark.parametrize("distortion", LENSES.values(), ids=LENSES)
def test_spots_of_colour_lie_where_opencv_projects_them(distortion):
    centres = [(x, y, 0) for x in (-1, 0, 1) for y in (-0.7, 0.1, 0.7)]
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    rim = 0.06 * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    spots = [fc.Mesh(rim + each, [range(32)], material=fc.Unlit()) for each in centres]
    alpha = shot(spots, calibrated(distortion)).color[..., 3]
    for expected in opencv_pixels(centres, distortion):
        left, top = np.rint(expected).astype(int) - 7
        moments = cv2.moments(alpha[top : top + 15, left : left + 15].copy())
        found = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + (left, top)
        assert np.linalg.norm(found - expected) < 0.1


def test_any_camera_reads_back_as_opencvs():
    frame = fc.render(fc.shapes.torus(), size=(60, 40), outputs="position")
    rows, columns = np.nonzero(np.isfinite(frame.position[..., 0]))
    seen = frame.position[rows, columns] @ frame.world_to_camera[:3, :3].T
    pixels = (seen + frame.world_to_camera[:3, 3]) @ frame.K.T
    assert len(rows) > 300
    assert pixels[:, :2] / pixels[:, 2:] == pytest.approx(np.column_stack([columns, rows]))


def test_a_pick_gives_the_object_the_face_and_the_point():
    scene = [wall(z=3, half=0.1), fc.Node(fc.shapes.box(), translation=(0, 0, 2.5))]
    frame = shot(scene, outputs=("depth", "object_id", "face_id"))
    pick, box = frame.pick(41, 19), scene[1].meshes[0]
    assert pick.object_id == 1 and pick.depth == pytest.approx(2)
    assert pick.point == pytest.approx([(41 - 31.5) / 25, (19 - 23.5) / 25, 2])
    assert (box.vertices[box.faces[pick.face_id], 2] == -0.5).all()
    assert frame.pick(0, 0) is None
    with pytest.raises(fc.Error, match="outside the frame"):
        frame.pick(64, 0)
    with pytest.raises(fc.Error, match="render it with outputs="):
        shot(scene).pick(1, 1)


def test_masks_tell_how_much_of_each_object_is_hidden():
    # At z = 2, a unit is 25 pixels.
    far = fc.Node(wall(z=2, half=0.4), name="far")
    near = fc.Node(wall(z=1, half=0.2), translation=(0.1, 0, 0), name="near")
    behind, outside = wall(z=4, half=0.4), fc.Node(wall(), translation=(9, 0, 0))
    masks = fc.render_masks([far, near, behind, outside], camera())
    assert [each.visible_fraction for each in masks] == [0.25, 1, 0, 0]
    assert [each.whole_box for each in masks] == [
        *((22, 14, 20, 20), (27, 14, 20, 20), (27, 19, 10, 10), None)
    ]
    assert [each.visible_box for each in masks] == [(22, 14, 5, 20), (27, 14, 20, 20), None, None]
    assert masks[0].name == "far" and masks[0].visible[14:34, 22:27].all()


@pytest.mark.parametrize("distortion", [None, LENSES["barrel"]])
def test_a_whole_mask_is_that_of_the_object_alone(distortion):
    random, cut = np.random.default_rng(0), fc.Plane(0, 1, 0, 0.6, cap=True)
    places = np.tile(np.eye(4), (12, 1, 1))
    places[:, :3, 3] = random.uniform(-1, 1, (12, 3))
    places[0, :3, 3] = -cv2.Rodrigues(ROTATION)[0].T @ TRANSLATION + (0.4, 0, 0.3)  # by the eye
    box, view = fc.shapes.box(0.6), calibrated(distortion).resized((80, 60))
    masks = fc.render_masks(fc.Scene(fc.Node(box, instances=places), clip_planes=cut), view)
    assert sum(0 < mask.visible_fraction < 1 for mask in masks) > 2
    for mask, place in zip(masks, places, strict=True):
        alone = fc.Scene(fc.Node(box, transform=place), clip_planes=cut)
        assert np.array_equal(mask.whole, shot(alone, view, outputs="object_id").object_id == 0)


def test_a_whole_mask_follows_the_objects_pose():
    grown = wall(half=0.2, morph_targets=[fc.MorphTarget(wall(z=0, half=0.2).vertices)])
    masks = fc.render_masks([fc.Node(grown, morph_weights=[1]), wall(z=1)], camera())
    assert masks[0].whole_box == (22, 14, 20, 20) and masks[0].visible_pixels == 0


def test_masks_take_no_samples():
    with pytest.raises(fc.Error, match="no samples="):
        fc.render_masks(fc.shapes.box(), samples=1)

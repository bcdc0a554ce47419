"""`render_many` gives the bytes of `render`."""

import numpy as np
import pytest
from staging import camera, wall

import facette as fc

OUTPUTS = ("color", "depth", "object_id")
SIZE = (48, 40)


def still_life(**settings):
    ring = fc.Node(fc.shapes.torus(color="gold"), translation=(0, 0.6, 0), name="ring")
    boxes = [fc.Node(box, translation=(x, 0, 0)) for box in [fc.shapes.box(0.6)] for x in (-1, 1)]
    return fc.Scene([fc.Node(children=[ring, boxes[0]], name="pair"), boxes[1]], **settings)


def assert_same(frames, singles):
    assert len(frames) == len(singles) > 1
    assert len({frame.color.tobytes() for frame in frames}) > 1
    for frame, single in zip(frames, singles, strict=True):
        assert frame.outputs == single.outputs
        assert all(np.array_equal(frame[n], single[n], equal_nan=True) for n in frame.outputs)


def moves(count, scale=1.0):
    matrices = np.tile(np.diag([scale, 1, 1, 1.0]), (count, 1, 1))
    matrices[:, :3, 3] = np.linspace(0, 0.5, count)[:, None]
    return matrices


@pytest.mark.parametrize(
    "settings",
    [{}, {"samples": 1}, {"outputs": ("color", "position")}, {"ground": True}],
    ids=str,
)
def test_each_camera_gives_its_frame(settings):
    scene, settings = still_life(), {"outputs": OUTPUTS, "background": "navy"} | settings
    cameras = fc.samplers.sphere(scene, 3, SIZE)
    cameras.append(fc.Camera.look_at((3, 2, 1), (0, 0, 0), orthographic=True))
    cameras.append(cameras[0].transformed(np.diag([-1.0, 1, 1, 1])))
    assert_same(
        fc.render_many(scene, cameras, SIZE, **settings),
        [fc.render(scene, each, SIZE, **settings) for each in cameras],
    )


@pytest.mark.parametrize(
    ("name", "scale", "settings"),
    [("ring", 1, {}), ("pair", 1, {}), ("pair", -1, {}), ("ring", 1, {"ground": True})],
)
def test_a_node_takes_each_pose_and_the_scene_stays(name, scale, settings):
    scene, poses = still_life(**settings), moves(4, scale)
    view, before = fc.Camera.fit(scene, SIZE), scene.find(name).transform
    frames = fc.render_many(scene, view, SIZE, outputs=OUTPUTS, poses={name: poses})
    assert np.array_equal(scene.find(name).transform, before)
    singles = []
    for scene.find(name).transform in poses:
        singles.append(fc.render(scene, view, SIZE, outputs=OUTPUTS))
    assert_same(frames, singles)


def test_a_mesh_takes_each_set_of_vertices():
    mesh = wall()
    depths = np.array([2.0, 3.0, 4.0])
    vertices = mesh.vertices * np.column_stack([np.ones((3, 2)), depths / 2])[:, None]
    frames = fc.render_many(mesh, camera(), outputs="depth", vertices={mesh: vertices})
    assert frames.depth[:, 24, 32] == pytest.approx(depths)
    assert (mesh.vertices[:, 2] == 2).all()


def test_each_time_shows_its_moment():
    node = fc.Node(wall())
    away = fc.Channel(node, "translation", [0, 1], [[0, 0, 0], [0, 0, 2]])
    scene = fc.Scene(node, animations=[fc.Animation([away])])
    frames = fc.render_many(scene, camera(), time=[0, 0.25, 1], outputs="depth")
    assert frames.depth[:, 24, 32] == pytest.approx([2, 2.5, 4])


def test_frames_go_into_the_callers_arrays():
    scene, dataset = still_life(), np.zeros((6, 40, 48), np.float32)
    cameras = fc.samplers.orbit(scene, 3, SIZE)
    frames = fc.render_many(scene, cameras, SIZE, outputs=OUTPUTS, out={"depth": dataset[::2]})
    assert np.shares_memory(frames.depth, dataset) and not dataset[1::2].any()
    assert np.array_equal(dataset[2], fc.render(scene, cameras[1], SIZE, outputs=OUTPUTS).depth)


def test_no_cameras_give_no_frames():
    assert fc.render_many(still_life(), [], SIZE).color.shape == (0, 40, 48, 4)


def test_an_archive_holds_the_cameras_too(tmp_path):
    fc.render_many(wall(), [camera()] * 2, outputs="depth").save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as saved:
        assert saved["depth"].shape == (2, 48, 64) and saved["K"][1, 0, 2] == 31.5
        assert np.array_equal(saved["world_to_camera"][1], np.eye(4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time": [0, 1, 2]}, "cameras has 2, time has 3"),
        ({"poses": {"nobody": moves(2)}}, "'nobody' in poses is not in the scene"),
        ({"poses": {"ring": np.ones((2, 3))}}, "poses.'ring'."),
        ({"vertices": {wall(): np.ones((2, 4, 3))}}, "not a Mesh of the scene"),
        ({"out": {"color": np.ones((2, 40, 48, 3), np.uint8)}}, r"shape \(2, 40, 48, 4\)"),
        ({"out": {"depth": np.ones((2, 40, 48), np.float32)}}, "the outputs are color"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(fc.Error, match=message):
        fc.render_many(still_life(), [camera()] * 2, SIZE, **arguments)

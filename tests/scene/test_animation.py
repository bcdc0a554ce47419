import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import facette as fc

STILL, QUARTER_TURN = [0, 0, 0, 1], [0, 0, math.sqrt(0.5), math.sqrt(0.5)]


def dot(**settings):
    return fc.Mesh([[1, 0, 0]], kind="points", **settings)


def slide(node, distance, name=""):
    return fc.Animation([fc.Channel(node, "translation", [0, 2], [[0, 0, 0], distance])], name)


def arm():
    """A point at x = 1, shared by a still joint and one that turns about the origin in 1 s."""
    shoulder, elbow = fc.Node(), fc.Node()
    mesh = dot(joints=[[0, 1]], joint_weights=[[0.25, 0.75]])
    body = fc.Node(mesh, skin=fc.Skin([shoulder, elbow]), translation=(50, 50, 50))
    turn = fc.Channel(elbow, "rotation", [0, 1], [STILL, QUARTER_TURN])
    return fc.Scene([body, shoulder.add(elbow)], animations=[fc.Animation([turn])])


@pytest.mark.parametrize(
    ("interpolation", "expected"), [("linear", [2, 2, 3, 6, 6]), ("step", [2, 2, 2, 6, 6])]
)
def test_keys_hold_before_and_after(interpolation, expected):
    channel = fc.Channel(fc.Node(), "morph_weights", [1, 3], [[2], [6]], interpolation)
    assert [channel.sample(time)[0] for time in (-1, 1, 1.5, 3, 9)] == expected


def test_a_step_falls_at_the_time_that_a_float32_key_stands_for():
    channel = fc.Channel(fc.Node(), "morph_weights", np.float32([0, 0.1]), [[0], [1]], "step")
    assert channel.sample(0.1) == 1


def test_a_cubic_spline_reproduces_a_cubic():
    keys = [[[3 * t * t], [t**3], [3 * t * t]] for t in (1, 3)]
    channel = fc.Channel(fc.Node(), "morph_weights", [1, 3], keys, "cubic")
    assert channel.sample(1.5) == pytest.approx([1.5**3])


@pytest.mark.parametrize("sign", [1, -1])
def test_rotations_turn_evenly_along_the_shorter_arc(sign):
    node = fc.Node(dot())
    turn = fc.Channel(node, "rotation", [0, 3], [STILL, np.multiply(sign, QUARTER_TURN)])
    posed = fc.Scene(node, animations=[fc.Animation([turn])]).at(1)
    assert_allclose(posed.bounds[0], [math.sqrt(0.75), 0.5, 0])


def test_posing_leaves_the_scene_alone_and_shares_its_meshes():
    node = fc.Node(dot(), [fc.PointLight()], scale=3)
    scene = fc.Scene(node, animations=[slide(node, [0, 8, 0])], up="z")
    objects, posed = scene.objects, scene.at(1)
    assert posed.bounds[0].tolist() == posed.at(0).bounds[0].tolist() == [3, 4, 0]
    assert posed.lights[0].position.tolist() == [0, 4, 0]
    assert posed.objects[0].mesh is objects[0].mesh
    assert posed.up.tolist() == [0, 0, 1]
    assert scene.bounds[0].tolist() == [3, 0, 0]


def test_the_default_plays_all_that_do_not_clash():
    a, b = fc.Node(dot()), fc.Node(dot())
    animations = [slide(a, [0, 2, 0], "up"), slide(a, [0, -2, 0], "down"), slide(b, [0, 6, 0])]
    scene = fc.Scene([a, b], animations=animations)
    heights = [
        scene.at(1, key).objects.world_from_model[:, 1, 3].tolist() for key in (None, "down", 2)
    ]
    assert heights == [[1, 3], [-1, 0], [0, 3]]
    assert scene.duration("down") == 2
    with pytest.raises(fc.Error, match="no animation 'jump'; the scene has 0 'up', 1 'down'"):
        scene.at(0, "jump")


def test_joints_alone_place_a_skinned_mesh():
    assert_allclose(arm().at(1).bounds[0], [0.25, 0.75, 0], atol=1e-7)


def test_a_renderer_s_matrices_give_the_same_point():
    objects = arm().at(1).objects
    blended = np.tensordot([0.25, 0.75], objects.deformation(0).model_from_bind, 1)
    assert_allclose(objects[0].world_from_model @ blended @ [1, 0, 0, 1], [0.25, 0.75, 0, 1])


def test_each_copy_of_a_model_follows_its_own_joints():
    model = arm()
    far = fc.Node(children=model, translation=(0, 0, 5e6), scale=(1, -1, 1))
    scene = pickle.loads(pickle.dumps(fc.Scene([model, far]))).at(1)
    assert_allclose(scene.objects.corners()[:, 0], [[0.25, 0.75, 0], [0.25, -0.75, 5e6]], atol=1e-7)
    assert np.linalg.det(scene.objects.world_from_model).tolist() == [1, -1]


def test_morphs_come_before_skins():
    joint = fc.Node(rotation=QUARTER_TURN)
    target = fc.MorphTarget([[4, 0, 0]])
    mesh = dot(joints=[[0]], joint_weights=[[1]], morph_targets=[target], morph_weights=[0.5])
    scene = fc.Scene([joint, fc.Node(mesh, skin=fc.Skin([joint]))])
    assert_allclose(scene.bounds[0], [0, 3, 0], atol=1e-7)
    mesh.morph_weights = [1]
    assert_allclose(scene.bounds[0], [0, 5, 0], atol=1e-7)


def test_framing_follows_the_pose():
    posed = arm().at(1)
    assert_allclose(fc.Camera.fit(posed, (9, 9)).project([0.25, 0.75, 0])[:2], [4, 4], atol=1e-5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fc.Channel(fc.Node(), "scale", [1, 0], np.ones((2, 3))), "never go back"),
        (lambda: fc.Channel(fc.Node(), "rotation", [0], [[0, 0, 1]]), r"shape \(1, 4\)"),
        (lambda: fc.Channel(dot(), "scale", [0], [[1, 1, 1]]), "type Node, not Mesh"),
        (lambda: arm().at(math.nan), "time must be a finite number"),
        (lambda: fc.Scene(arm().root.children[0]).bounds, "joint that is not in the scene"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(fc.Error, match=message):
        make()

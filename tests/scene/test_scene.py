import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import facette as fc


def chain(length):
    node = fc.Node(fc.shapes.box())
    for _ in range(length):
        node = fc.Node(children=node, translation=(1, 0, 0))
    return node


def test_objects_come_depth_first_with_one_for_each_instance():
    a, b, c = (fc.shapes.box(name=name) for name in "abc")
    instances = np.stack([np.eye(4)] * 2)
    instances[1, 0, 3] = 5
    scene = fc.Scene([fc.Node(a, [fc.Node(b, instances=instances, scale=2)]), c, a])
    assert [one.name for one in scene.objects] == ["a", "b", "b", "c", "a"]
    assert scene.objects[2].world_from_model[0, 3] == 10
    assert scene.triangle_count == 60
    assert scene.area == 3 * 6 + 2 * 24
    assert scene.bounds.tolist() == [[-1, -1, -1], [11, 1, 1]]


def test_a_node_scales_then_rotates_then_translates():
    node = fc.Node(translation=(0, 0, 7), rotation=(0, 0, 1, 1), scale=(2, 1, 1))
    assert_allclose(node.transform @ (1, 0, 0, 1), (0, 2, 7, 1), atol=1e-12)
    assert_allclose(node.rotate("z", 90).transform @ (1, 0, 0, 1), (-2, 0, 7, 1), atol=1e-12)


@given(st.integers(0, 2**32))
def test_a_matrix_can_be_rebuilt_from_its_parts(seed):
    random = np.random.default_rng(seed)
    t, r, s = random.normal(size=3), random.normal(size=4), random.normal(size=3)
    node = fc.Node(transform=fc.Node(translation=t, rotation=r, scale=s).transform)
    rebuilt = fc.Node(translation=node.translation, rotation=node.rotation, scale=node.scale)
    assert_allclose(rebuilt.transform, node.transform, atol=1e-9)


def test_bounds_and_area_are_exact_under_rotation_and_uneven_scale():
    ball = fc.Scene(fc.Node(fc.shapes.sphere(1)).rotate("y", 45))
    assert_allclose(ball.bounds, [[-1] * 3, [1] * 3])
    assert fc.Scene(fc.Node(fc.shapes.box(), scale=(1, 2, -3))).area == pytest.approx(22)


def test_the_scene_follows_changes_to_nodes_and_meshes():
    box = fc.shapes.box()
    scene = fc.Scene(fc.Node(box, name="box"))
    assert scene.objects is scene.objects
    scene.find("box").translation = (6e6, 0, 0)
    box.vertices = box.vertices / 1024
    assert scene.bounds[1, 0] == 6e6 + 1 / 2048
    scene.remove(box)
    assert (len(scene.objects), scene.bounds, scene.area) == (0, None, 0)


def test_lights_and_cameras_are_carried_by_their_nodes():
    held = [fc.SpotLight((0, 0, 1), (0, 0, -1)), fc.Camera(fov=20)]
    scene = fc.Scene(fc.Node(children=held, translation=(5, 0, 0), scale=3).rotate("y", 90))
    (light,), (camera,) = scene.lights, scene.cameras
    assert_allclose([light.position, light.direction], [(8, 0, 0), (-1, 0, 0)], atol=1e-12)
    assert_allclose(camera.project((1, 0, 0), (11, 11)), (5, 5, 4))


def test_a_tree_deeper_than_pythons_stack_is_laid_out_and_pickled():
    scene = pickle.loads(pickle.dumps(fc.Scene(chain(1500), up="z")))
    assert scene.objects[0].world_from_model[0, 3] == 1500
    assert scene.up.tolist() == [0, 0, 1]


def test_a_cycle_is_refused():
    top = chain(3)
    top.children[0].children[0].add(top)
    with pytest.raises(fc.Error, match="cycle"):
        len(fc.Scene(top).objects)


def test_sharing_that_multiplies_past_the_limit_is_refused_before_it_is_laid_out():
    node = fc.Node()
    for _ in range(60):
        node = fc.Node(children=[node, node])
    with pytest.raises(fc.Error, match="limit of 10,000,000"):
        len(fc.Scene(node).objects)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fc.Scene("part.stl"), "not str; facette.load reads files"),
        (lambda: fc.Scene(up="w"), "up must be one of"),
        (lambda: fc.Node(transform=fc.Node(translation=(1, 2, 3)).transform.T), "transpose"),
        (lambda: fc.Node(transform=np.eye(4), scale=2), "either transform"),
        (lambda: fc.Node(translation=(0, np.nan, 0)), "translation must not hold NaN"),
        (lambda: fc.Node(rotation=2 * np.eye(3)), "not a rotation matrix"),
        (lambda: fc.Scene().find("wheel"), "no node called 'wheel'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(fc.Error, match=message):
        make()

"""An edit between two frames gives the picture of a fresh scene, and redoes only its own part."""

import copy
import gc
import weakref

import numpy as np
import pytest

import facette as fc
from facette.gl.drawable import Drawable
from facette.raster.prepare import prepare

CAMERA = fc.Camera.look_at((2, 3, 9), (2, 2, 0))
OUTPUTS = ("color", "depth", "object_id")


def crowd(**settings):
    """Twenty boxes of their own, two that share a mesh, one that morphs and one with a skin."""
    boxes = [fc.shapes.box(0.6, color=(10 * n, 90, 200)) for n in range(20)]
    shared, box = fc.shapes.box(0.5, color="red"), fc.shapes.box(0.5, color="gold")
    bulge = fc.MorphTarget(positions=box.vertices)
    nodes = [fc.Node(mesh) for mesh in [*boxes, shared, shared, box.replace(morph_targets=[bulge])]]
    count, joint = len(box.vertices), fc.Node(name="joint", translation=(3, 4, 0))
    bound = box.replace(joints=np.zeros((count, 1), int), joint_weights=np.ones((count, 1)))
    for number, node in enumerate(nodes):
        node.name, node.translation = str(number), (number % 5, number // 5, 0)
    group = fc.Node(children=nodes[:3], name="group")
    return fc.Scene([group, *nodes[3:], joint, fc.Node(bound, skin=fc.Skin([joint]))], **settings)


def setting(name, slot, value, on_mesh=False):
    def edit(scene):
        node = scene.find(name)
        setattr(node.meshes[0] if on_mesh else node, slot, value)

    return edit


BALL = fc.shapes.sphere(0.4, 8, 4)
LOCAL_EDITS = {
    "a move": (setting("7", "translation", (2.3, 1.2, 1)), 1),
    "a parent's move": (setting("group", "translation", (0.3, 0.2, 1)), 3),
    "an instance's move": (setting("20", "scale", 1.5), 1),
    "vertices": (setting("7", "vertices", fc.shapes.box((1, 0.3, 2)).vertices, True), 1),
    "a node's morph weights": (setting("22", "morph_weights", [0.7]), 1),
    "a mesh's morph weights": (setting("22", "morph_weights", [0.7], True), 1),
    "a joint": (setting("joint", "translation", (4, 4, 0)), 1),
    "a material": (setting("7", "material", fc.Unlit("lime"), True), 1),
    "faces": (setting("7", "faces", fc.shapes.box().triangles[::2], True), 1),
}
OTHER_EDITS = {
    "an instance turned inside out": setting("20", "scale", (-1.5, 1, 1)),
    "another mesh": setting("7", "meshes", BALL),
    "a plane": setting("7", "clip_planes", fc.Plane(1, 0, 0, -2), True),
    "no faces": setting("7", "faces", np.zeros((0, 3), int), True),
    "translucency": setting("7", "color", (1.0, 0.0, 0.0, 0.5), True),
    "a child": lambda scene: scene.find("7").add(BALL),
    "line work": lambda scene: setattr(scene, "linework", True),
}


def pictures(scene):
    frame = fc.render(scene, CAMERA, size=(64, 48), outputs=OUTPUTS)
    return [frame.color.tobytes(), frame.depth.tobytes(), frame.object_id.tobytes()]


@pytest.mark.parametrize("name", [*LOCAL_EDITS, *OTHER_EDITS])
def test_an_edit_gives_the_picture_of_a_fresh_scene(name):
    scene = crowd()
    before, _ = pictures(scene), scene.bounds
    (OTHER_EDITS.get(name) or LOCAL_EDITS[name][0])(scene)
    fresh = copy.deepcopy(scene)
    assert before != pictures(scene) == pictures(fresh)
    assert np.array_equal(scene.objects.corners(), fresh.objects.corners(), equal_nan=True)


def test_edits_add_up_among_shadows_a_mirror_and_a_cap():
    scene = crowd(shadows=True, clip_planes=fc.Plane(0, 0, -1, 0.1, cap=True))
    floor = fc.Node(fc.shapes.plane(20, material=fc.Mirror()), translation=(0, -0.4, 0))
    pictures(scene.add(floor))
    floor.translation = (0, 0.8, 0)
    for name in ("a move", "vertices", "a node's morph weights"):
        pictures(scene)
        LOCAL_EDITS[name][0](scene)
    assert pictures(scene) == pictures(copy.deepcopy(scene))


@pytest.mark.parametrize(("edit", "draws"), LOCAL_EDITS.values(), ids=LOCAL_EDITS)
def test_an_edit_binds_only_its_own_draws_again(edit, draws, monkeypatch):
    scene, bound, bind = crowd(), [], Drawable._bind
    pictures(scene)
    edit(scene)
    monkeypatch.setattr(Drawable, "_bind", lambda *given: bound.append(1) or bind(*given))
    pictures(scene)
    assert len(bound) == draws


def test_an_edit_to_another_scene_costs_nothing():
    scene = crowd()
    prepared = prepare(scene, OUTPUTS)
    crowd().find("7").translation = (1, 2, 3)
    assert prepare(scene, OUTPUTS) is prepared


def test_what_an_edit_replaces_is_freed():
    scene = crowd()
    pictures(scene)
    old = weakref.ref(prepare(scene, OUTPUTS).passes[-1].draws[7].attributes["position"])
    LOCAL_EDITS["vertices"][0](scene)
    pictures(scene)
    gc.collect()
    assert old() is None

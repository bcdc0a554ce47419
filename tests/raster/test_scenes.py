"""Scenes that change, move, are empty or broken, and are rendered many times over."""

import gc
import multiprocessing
import os
import pickle
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from staging import CENTRE, centre_color, data, shot, wall

import facette as fc
from facette.raster import shaders
from facette.raster.prepare import prepare


def ring(number):
    return fc.shapes.torus(color=(40 * number, 100, 200))


def ring_bytes(number):
    return fc.render(ring(number), size=(200, 150)).color.tobytes()


@pytest.mark.parametrize("scene", [[], fc.Scene(), fc.Mesh(np.zeros((0, 3)))])
def test_an_empty_scene_gives_an_empty_picture(scene):
    frame = fc.render(scene, size=(8, 6), outputs=("color", "depth"))
    assert frame.color.shape == (6, 8, 4) and not frame.color.any() and np.isinf(frame.depth).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_vertex_drops_only_its_triangles(bad):
    good = wall(material=None, uvs=None, half=0.5).replace(faces=[[0, 1, 2], [0, 2, 3]])
    vertices = [*good.vertices, (bad, 0, 2)]
    broken = fc.Mesh(vertices, [*good.faces, (2, 3, 4), (0, 0, 1)])
    assert np.array_equal(shot(broken).color, shot(good).color)


def test_every_kind_of_edit_shows_in_the_next_frame():
    mesh = wall(material=fc.Unlit(texture=np.full((1, 1, 3), 255, np.uint8)))
    node = fc.Node(mesh)
    scene = fc.Scene(node)
    assert centre_color(scene) == (255, 255, 255, 255)
    mesh.material.color = (255, 255, 0)
    assert centre_color(scene) == (255, 255, 0, 255)
    mesh.material.texture.pixels = np.uint8([[(255, 9, 255)]])
    assert centre_color(scene) == (255, 9, 0, 255)
    mesh.color = (7, 255, 255)
    assert centre_color(scene) == (7, 9, 0, 255)
    mesh.material = fc.Unlit()
    assert centre_color(scene) == (7, 255, 255, 255)
    mesh.vertices = mesh.vertices + np.array([5, 0, 0])
    assert centre_color(scene)[3] == 0
    node.translation = (-5, 0, 0)
    assert centre_color(scene)[3] == 255


def test_edits_to_lights_show_in_the_next_frame():
    light = fc.AmbientLight(color=(90, 90, 90))
    scene = fc.Scene([wall(material=fc.BlinnPhong(specular="black")), light])
    assert centre_color(scene)[0] == 90
    light.color = (30, 30, 30)
    assert centre_color(scene)[0] == 30


def test_a_scene_is_prepared_once_and_shared_meshes_are_instanced():
    box = fc.shapes.box()
    scene = fc.Scene([fc.Node(box, translation=(x, 0, 0)) for x in range(500)])
    prepared = prepare(scene, ("color",))
    fc.render(scene, size=(8, 8), view="top")
    assert prepare(scene, ("color",)) is prepared
    assert [draw.instances for draw in prepared.passes[-1].draws] == [500]


def test_other_meshes_colours_and_sizes_need_no_other_program():
    fc.render(fc.shapes.box(), size=(8, 8))
    programs = shaders.program.cache_info().currsize
    gold = fc.PBR("gold", metallic=1, emissive="red")
    fc.render([ring(1), fc.shapes.cone(material=gold)], size=(30, 9), orthographic=True)
    assert shaders.program.cache_info().currsize == programs


def test_buffers_and_textures_go_with_their_scene():
    scene = fc.Scene(wall(material=fc.Unlit(texture=np.zeros((2, 2, 3), np.uint8))))
    shot(scene)
    (draw,) = prepare(scene, ("color",)).passes[-1].draws
    watched = [weakref.ref(draw.indices), weakref.ref(draw.uniforms["material"]["texture"])]
    del scene, draw
    gc.collect()
    assert [reference() for reference in watched] == [None, None]


def test_memory_stays_flat_over_many_scenes():
    def cycles(count):
        for _ in range(count):
            color = shot(wall(material=fc.Unlit(texture=np.full((8, 8, 3), 99, np.uint8)))).color
        gc.collect()
        return color, tracemalloc.get_traced_memory()[0]

    first, _ = cycles(1500)
    tracemalloc.start()
    try:
        _, before = cycles(100)
        last, after = cycles(400)
    finally:
        tracemalloc.stop()
    assert after - before < 400 * 100
    assert np.array_equal(first, last)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_renders_the_same_bytes():
    expected = ring_bytes(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ring_bytes, (1,)).get(60) == expected


def test_threads_render_the_same_bytes_as_one_after_another():
    numbers = list(range(4)) * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ring_bytes, numbers)) == list(map(ring_bytes, numbers))


def test_the_thread_count_does_not_change_the_bytes():
    try:
        pictures = {fc.set_threads(count) or ring_bytes(2) for count in (1, 2, 7)}
    finally:
        fc.set_threads(None)
    assert len(pictures) == 1


def test_a_rendered_scene_and_its_frame_pickle():
    scene = fc.Scene(ring(3))
    frame = fc.render(scene, size=(20, 20))
    scene_copy, frame_copy = pickle.loads(pickle.dumps((scene, frame)))
    assert np.array_equal(fc.render(scene_copy, frame_copy.camera).color, frame_copy.color)


def test_morph_targets_move_vertices_and_flat_normals_follow():
    away = fc.MorphTarget([(0, 0, 4)] * 4)
    tilt = fc.MorphTarget(wall(0, slope=(1, 0)).vertices * (0, 0, 1))
    mesh = wall(morph_targets=[away, away, tilt], morph_weights=[0.25, 0, 0.5], crease_angle=0)
    frame = data(mesh)
    assert frame.depth[CENTRE] == pytest.approx(3 / (1 - 0.5 * 0.01), abs=1e-4)
    assert frame.normal[CENTRE] == pytest.approx(np.array([0.5, 0, -1]) / np.sqrt(1.25), abs=1e-3)


@pytest.mark.parametrize("per_vertex", [2, 6])
def test_a_skin_blends_its_joints(per_vertex):
    joints = [fc.Node(translation=(0, 0, 4 * number)) for number in range(2)]
    weights = np.zeros((4, per_vertex))
    weights[:, 0], weights[:, -1] = 0.75, 0.25
    indices = np.zeros((4, per_vertex), int)
    indices[:, -1] = 1
    mesh = wall(100, half=10, joints=indices, joint_weights=weights)
    frame = data([fc.Node(mesh, skin=fc.Skin(joints)), *joints])
    assert frame.depth[CENTRE] == pytest.approx(101)
    assert frame.normal[CENTRE] == pytest.approx((0, 0, -1))

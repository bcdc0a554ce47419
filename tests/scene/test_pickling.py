"""Scenes, cameras and materials reach another process whole."""

import copy
import linecache
import pickle
import subprocess
import sys

import numpy as np

import facette as fc

CELL = """
from facette.shader import vec3

def stripe(x):
    if x < 0:
        return vec3(1, 0, 0)
    return vec3(0, 0, 1)

def dimmed(level):
    return lambda f, u: stripe(f.position.x - u.edge) * level
"""
RENDER = """
import pickle, sys, facette
pickle.dump(facette.render(*pickle.load(sys.stdin.buffer)).color, sys.stdout.buffer)
"""


def test_a_notebook_s_closure_that_branches_renders_in_another_process(monkeypatch):
    name, namespace = "<cell 1>", {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, name, (0, None, CELL.splitlines(True), name))
    exec(compile(CELL, name, "exec"), namespace)
    material = fc.ShaderMaterial(namespace["dimmed"](0.8), {"edge": 0.0})
    scene = fc.Scene(fc.shapes.box().replace(material=material))
    (camera,) = fc.samplers.orbit(scene, 1, (40, 40), azimuth=0, elevation=0)

    sent = pickle.dumps((scene, camera))
    answer = subprocess.check_output([sys.executable, "-c", RENDER], input=sent)
    assert pickle.loads(answer)[20, [15, 25]].tolist() == [[204, 0, 0, 255], [0, 0, 204, 255]]
    assert copy.copy(material).fragment is copy.deepcopy(material).fragment is material.fragment


def test_an_animated_model_that_has_been_rendered_pickles_without_what_was_prepared(samples):
    scene = fc.load(samples / "gltf" / "Fox" / "Fox.glb")
    size = len(pickle.dumps(scene))
    frame = fc.render(scene, size=(48, 48), time=0.5, animation="Run")
    sent = pickle.dumps(scene)
    assert len(sent) < 1.02 * size
    camera = pickle.loads(pickle.dumps(frame.camera))
    again = fc.render(pickle.loads(sent), camera, size=(48, 48), time=0.5, animation="Run")
    assert np.array_equal(again.color, frame.color)

"""Scenes that between them use every effect, for comparing other devices with the CPU.

Each function gives a scene and the options with which to render it.
"""

import numpy as np

import facette as fc
from facette.scene.floors import reflecting_floor
from facette.shader import discard, fract, sin, vec3

SIZE = (200, 150)
OUTPUTS = ("color", "depth", "normal", "object_id", "face_id", "triangle_id")


def still_life(**settings):
    ring = fc.shapes.torus(0.5, 0.2, 24, 12, color="orange", **settings)
    block = fc.shapes.box(color="teal", **settings)
    return [fc.Node(ring, translation=(-0.7, -0.3, 0)), fc.Node(block, translation=(0.6, 0, 0))]


def caps_and_lines():
    plane = fc.Plane(0, 0, -1, 0.1, cap="hatch")
    path = np.random.default_rng(0).uniform(-1, 1, (8, 3))
    strokes = [
        fc.shapes.lines(path, color="red", line_width=3),
        fc.shapes.points(-path, color="blue", point_size=7),
    ]
    options = {"lines": True, "hidden_lines": "dashed", "line_width": 2, "orthographic": True}
    ring, block = still_life(clip_planes=plane)
    ring.meshes[0].back_material = fc.Unlit("lime")
    return [ring, block, *strokes], options


def water_and_transparency():
    scene = fc.Scene(still_life(material=fc.Unlit(opacity=0.6)))
    return scene.add(reflecting_floor(scene, "water")), {"time": 0.4, "background": "skyblue"}


def shadows_on_a_photo():
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    photo = np.uint8(np.dstack([x, y, (x + y) % 2 * 255]))
    options = {"ground": True, "ambient_occlusion": True, "shadows": fc.Shadows(resolution=256)}
    return still_life(), options | {"background": photo}


def mirror_and_skin():
    tube = fc.shapes.cylinder(0.2, 2, 12, linework=fc.Linework("edges"))
    upper = tube.vertices[:, 1:2] > 0
    tube.update(
        joints=upper.astype(int),
        joint_weights=np.ones(upper.shape),
        morph_targets=[fc.MorphTarget(tube.vertices * (1, 0, 1) * upper)],
        morph_weights=[0.7],
    )
    joints = [fc.Node(), fc.Node().rotate("z", 40)]
    floor = fc.Node(fc.shapes.plane(2, material=fc.Mirror("silver")), translation=(0, -1.1, 0))
    return [fc.Node(tube, skin=fc.Skin(joints)), *joints, floor], {}


def _stripes(f, u):
    if fract(f.uv.x * 8) < 0.25:
        discard()
    return f.lit(vec3(f.uv, sin(u.time)))


def materials():
    ring = fc.shapes.torus(0.9, 0.15, 24, 12)
    ring.material = fc.ColorMap(ring.vertices[:, 0])
    ball = fc.shapes.sphere(0.6, 24, 12, material=fc.ShaderMaterial(_stripes))
    metal = fc.shapes.sphere(0.3, 24, 12, material=fc.PBR(metallic=1, roughness=0.2))
    sky = np.kron(np.random.default_rng(0).uniform(0, 2, (4, 8, 3)), np.ones((8, 8, 1)))
    members = [ring, ball, fc.Node(metal, translation=(0, 0.9, 0))]
    return fc.Scene(members, environment=sky), {"time": 1.0}


EFFECTS = [caps_and_lines, water_and_transparency, shadows_on_a_photo, mirror_and_skin, materials]

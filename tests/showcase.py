"""Scenes that between them use every effect, for comparing other devices with the CPU.

Each function gives a scene and the options with which to render it.
"""

import numpy as np

import facette as fc
from facette.scene.floors import reflecting_floor
from facette.shader import discard, fract, sin, vec3

SIZE = (200, 150)
OUTPUTS = ("color", "depth", "normal", "object_id", "face_id")


def still_life(**settings):
    ring = fc.shapes.torus(0.5, 0.2, 24, 12, color="orange", **settings)
    return [fc.Node(ring, translation=(-0.7, -0.3, 0)), fc.Node(block(), translation=(0.6, 0, 0))]


def block(**settings):
    return fc.shapes.box(color="teal", **settings)


def on_floor(kind):
    scene = fc.Scene(still_life())
    return scene.add(reflecting_floor(scene, kind))


def caps():
    planes = fc.Plane(0, 0, -1, 0.1, cap="hatch"), fc.Plane(0, -1, 0, 0.3, cap="crimson")
    return fc.Scene(still_life(), clip_planes=planes), {}


def mirror():
    return on_floor("mirror"), {}


def water():
    return on_floor("water"), {"time": 0.4, "background": "skyblue"}


def transparency():
    glass = fc.shapes.sphere(0.7, 24, 12, material=fc.PBR("blue", opacity=0.4))
    return [*still_life(material=fc.PBR(opacity=0.6)), glass], {}


def hidden_lines():
    return still_life(), {"lines": True, "hidden_lines": "dashed", "line_width": 2}


def edges():
    return still_life(), {"lines": "edges", "orthographic": True}


def wireframe():
    return still_life(), {"wireframe": True}


def strokes():
    path = np.random.default_rng(0).uniform(-1, 1, (12, 3))
    return [
        fc.shapes.lines(path, color="red", line_width=3),
        fc.shapes.points(-path, color="blue", point_size=7),
        block(),
    ], {}


def shadows():
    lights = [
        fc.DirectionalLight((1, -2, -1), intensity=2),
        fc.SpotLight((1, 3, 2), (-1, -3, -2), intensity=20),
    ]
    floor = fc.Node(fc.shapes.plane(3), translation=(0, -0.5, 0))
    return [*still_life(), floor, *lights], {"shadows": fc.Shadows(resolution=256)}


def ground_and_occlusion():
    return still_life(), {"ground": True, "ambient_occlusion": True, "background": "white"}


def photo():
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    return still_life(), {"background": np.uint8(np.dstack([x, y, (x + y) % 2 * 255]))}


def environment():
    sky = np.kron(np.random.default_rng(0).uniform(0, 2, (4, 8, 3)), np.ones((8, 8, 1)))
    metal = fc.PBR(metallic=1, roughness=0.2)
    return fc.Scene(still_life(material=metal), environment=sky), {}


def skin_and_morph():
    tube = fc.shapes.cylinder(0.2, 2, 12)
    upper = tube.vertices[:, 1:2] > 0
    tube.update(
        joints=upper.astype(int),
        joint_weights=np.ones(upper.shape),
        morph_targets=[fc.MorphTarget(tube.vertices * (1, 0, 1) * upper)],
        morph_weights=[0.7],
    )
    joints = [fc.Node(), fc.Node().rotate("z", 40)]
    return [fc.Node(tube, skin=fc.Skin(joints)), *joints], {}


def _stripes(f, u):
    if fract(f.uv.x * 8) < 0.25:
        discard()
    return f.lit(vec3(f.uv, sin(u.time)))


def own_shader_and_color_map():
    ring = fc.shapes.torus(0.9, 0.15, 24, 12)
    ring.material = fc.ColorMap(ring.vertices[:, 0])
    ball = fc.shapes.sphere(0.5, 24, 12, material=fc.ShaderMaterial(_stripes))
    return [ring, ball], {"time": 1.0}


EFFECTS = [
    *(caps, mirror, water, transparency, hidden_lines, edges, wireframe, strokes, shadows),
    *(ground_and_occlusion, photo, environment, skin_and_morph, own_shader_and_color_map),
]

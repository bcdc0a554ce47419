"""Small frames of colour, depth and mask, beside pyrender and hand-written moderngl on llvmpipe.

    python benchmarks/datasets.py [--seconds 2]

All draw spot (5,856 triangles) with a mipmapped texture and one light from 256 directions, on all
cores, into stacked NumPy arrays. pyrender always takes 4 samples, and its mask is `depth > 0`,
which spares it a second render. A time counts only if the masks and depths agree.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from models import model, move, pattern, perspective, turn
from timing import best_times

import facette as fc

POSES = np.array([turn(137.5 * i, 60 * np.sin(i)) @ move(0, 0, 3.2) for i in range(256)])
LIGHT = np.array([-1.0, -2.0, -2.0]) / 3
Dataset = Callable[[], tuple[np.ndarray, np.ndarray, np.ndarray]]  # colours, depths and masks


def _arrays(side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = len(POSES), side, side
    return np.ones((*shape, 4), np.uint8), np.ones(shape, np.float32), np.ones(shape, np.int32)


def with_facette(side: int, samples: int) -> Dataset:
    spot, material = model("spot"), fc.BlinnPhong(texture=pattern(1024)[..., :3])
    mesh = fc.Mesh(spot.position, spot.faces, normals=spot.normal, uvs=spot.uv, material=material)
    lights = fc.DirectionalLight(direction=LIGHT, intensity=3), fc.AmbientLight(intensity=0.1)
    scene, arrays = fc.Scene([mesh, *lights]), _arrays(side)
    out = dict(zip(("color", "depth", "object_id"), arrays, strict=True))

    def dataset() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cameras = fc.Camera(fov=45).at_each(np.linalg.inv(POSES))
        fc.render_many(scene, cameras, (side, side), samples, outputs=out, out=out)
        return arrays

    return dataset


def with_pyrender(side: int, samples: int) -> Dataset:
    os.environ["PYOPENGL_PLATFORM"] = "egl"
    np.infty = np.inf  # pyrender still uses the old name
    import pyrender

    spot, texture = model("spot"), pattern(1024)[..., :3].copy()
    material = pyrender.MetallicRoughnessMaterial(metallicFactor=0, baseColorTexture=texture)
    part = pyrender.Primitive(
        spot.position, spot.normal, texcoord_0=spot.uv, indices=spot.faces, material=material
    )
    scene = pyrender.Scene(bg_color=(0, 0, 0, 0), ambient_light=(0.1, 0.1, 0.1))
    scene.add(pyrender.Mesh([part]))
    scene.add(pyrender.DirectionalLight(intensity=3.0))
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(45), 0.5, 50))
    renderer, arrays = pyrender.OffscreenRenderer(side, side), _arrays(side)

    def dataset() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        for pose, color, depth, mask in zip(POSES, *arrays, strict=True):
            scene.set_pose(camera, pose)
            color[:], depth[:] = renderer.render(scene, pyrender.RenderFlags.RGBA)
            mask[:] = depth > 0
        return arrays

    return dataset


VERTEX = """#version 330
uniform mat4 clip_from_world;
in vec3 position, normal;
in vec2 uv;
out vec3 v_position, v_normal;
out vec2 v_uv;
out float v_depth;
void main() {
    gl_Position = clip_from_world * vec4(position, 1);
    gl_Position.y = -gl_Position.y;  // so that row 0 is on top
    v_position = position, v_normal = normal, v_uv = uv, v_depth = gl_Position.w;
}"""
FRAGMENT = """#version 330
uniform sampler2D image;
uniform vec3 eye, light;
in vec3 v_position, v_normal;
in vec2 v_uv;
in float v_depth;
layout(location = 0) out vec4 color;
layout(location = 1) out float depth;
layout(location = 2) out int mask;
void main() {
    vec3 n = normalize(v_normal), halfway = normalize(normalize(eye - v_position) - light);
    vec3 diffuse = texture(image, v_uv).rgb * (0.1 + max(dot(n, -light), 0));
    color = vec4(pow(diffuse + 0.25 * pow(max(dot(n, halfway), 0), 32), vec3(1 / 2.2)), 1);
    depth = v_depth, mask = 1;
}"""


def with_moderngl(side: int, samples: int) -> Dataset:
    """One pass into three targets, which are read straight into the arrays."""
    import moderngl

    context, spot = moderngl.create_context(standalone=True, backend="egl"), model("spot")
    context.enable(moderngl.DEPTH_TEST)
    program = context.program(VERTEX, FRAGMENT)
    program["light"] = tuple(LIGHT)
    columns = zip(spot[:3], ("3f", "3f", "2f"), ("position", "normal", "uv"), strict=True)
    buffers = [(context.buffer(data.tobytes()), kind, name) for data, kind, name in columns]
    mesh = context.vertex_array(program, buffers, context.buffer(spot.faces.tobytes()))
    srgb8_alpha8 = 0x8C43
    image = context.texture((1024, 1024), 4, pattern(1024).tobytes(), internal_format=srgb8_alpha8)
    image.build_mipmaps()
    image.use()

    size, formats = (side, side), ((4, "f1"), (1, "f4"), (1, "i4"))

    def framebuffer(samples: int) -> moderngl.Framebuffer:
        targets = [context.renderbuffer(size, n, samples, dtype) for n, dtype in formats]
        return context.framebuffer(targets, context.depth_renderbuffer(size, samples=samples))

    resolved, arrays = framebuffer(0), _arrays(side)
    drawn = framebuffer(samples) if samples > 1 else resolved

    def dataset() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        matrices = np.float32(perspective(size) @ np.linalg.inv(POSES)).mT.copy()
        drawn.use()
        for frame, matrix in enumerate(matrices):
            program["clip_from_world"].write(matrix)
            program["eye"] = tuple(POSES[frame, :3, 3])
            drawn.clear()
            mesh.render()
            if drawn is not resolved:
                context.copy_framebuffer(resolved, drawn)
            for number, (count, dtype) in enumerate(formats):
                resolved.read_into(arrays[number][frame], None, count, number, dtype=dtype)
        return arrays

    return dataset


_dataset: Dataset


def _start(build: Callable[[int, int], Dataset], side: int, samples: int) -> np.ndarray:
    """The depths of a few frames, NaN outside the masks."""
    global _dataset
    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
    _dataset = build(side, samples)
    _, depths, masks = _dataset()
    return np.where(masks[:8] > (-1 if build is with_facette else 0), depths[:8], np.nan)


def _frames_per_second(seconds: float) -> float:
    return len(POSES) / best_times({"dataset": _dataset}, seconds, rounds=1)["dataset"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each library and setting")
    seconds, spawn = parser.parse_args().seconds, multiprocessing.get_context("spawn")

    print("| Frames | facette, fps | moderngl, fps | Times faster | pyrender, fps | Times faster |")
    print("|---|--:|--:|--:|--:|--:|")
    for side, samples in ((128, 1), (128, 4), (256, 1), (256, 4)):
        builds = [with_facette, with_moderngl] + [with_pyrender] * (samples == 4)
        workers = [ProcessPoolExecutor(1, spawn) for _ in builds]
        ours, *others = [
            w.submit(_start, b, side, samples).result()
            for w, b in zip(workers, builds, strict=True)
        ]
        for build, theirs in zip(builds[1:], others, strict=True):
            agree = (abs(ours - theirs) < 0.05).sum() / np.isfinite(np.fmin(ours, theirs)).sum()
            if agree < 0.9:
                raise SystemExit(f"the depths {build.__name__} agree in only {agree:.1%} of pixels")
        rounds = [
            [w.submit(_frames_per_second, seconds / 3).result() for w in workers] for _ in range(3)
        ]
        own, *peers = np.max(rounds, axis=0)
        cells = [f"{rate:,.0f} | {own / rate:.1f}" for rate in peers] + ["|"] * (samples == 1)
        name = f"{side}x{side}, {samples} sample{'s' * (samples > 1)}"
        print(f"| {name} | {own:,.0f} | {' | '.join(cells)} |")
        for worker in workers:
            worker.shutdown()


if __name__ == "__main__":
    main()

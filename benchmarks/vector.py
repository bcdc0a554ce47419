"""Time, size and accuracy of flat-shaded SVG, beside gl2ps and matplotlib.

    python benchmarks/vector.py stanford-bunny.obj [MORE MODELS ...] [--rounds 3]

Each contender goes from a mesh in memory to a file, at 800x800. facette and gl2ps cull back faces.
gl2ps sorts by a BSP tree with best root, and is fed by Mesa through EGL: it needs Debian's
libgl2ps-dev, libegl1 and libgl1 or their like. Seams are counted with `rsvg-convert`.
The time of facette includes its shading; the others are handed their colours and projected
vertices.
"""

import argparse
import ctypes
import ctypes.util
import tempfile
from ctypes import c_char_p, c_int, c_void_p
from functools import cache, partial
from pathlib import Path

import numpy as np
from timing import best_times
from vector_accuracy import (
    crossing_boxes,
    cyclic_bars,
    on_a_floor,
    random_boxes,
    seam_pixels,
    wrong_faces,
    wrong_share,
)

import facette as fc

SIZE = (800, 800)
PEERS = ("gl2ps", "gl2ps, occlusion culling", "matplotlib")
FLAT = {"shading": "flat", "cull": "back"}


def library(name):
    return ctypes.CDLL(ctypes.util.find_library(name) or name, ctypes.RTLD_GLOBAL)


@cache
def legacy_opengl():
    """OpenGL with a current context of the compatibility profile, which has feedback mode."""
    egl, surfaceless, opengl_api = library("EGL"), 0x31DD, 0x30A2
    for name in ("GetPlatformDisplay", "CreateContext", "CreatePbufferSurface"):
        getattr(egl, f"egl{name}").restype = c_void_p
    display, config = c_void_p(egl.eglGetPlatformDisplay(surfaceless, None, None)), c_void_p()
    egl.eglInitialize(display, None, None)
    egl.eglBindAPI(opengl_api)
    offscreen = (c_int * 5)(0x3033, 1, 0x3040, 8, 0x3038)  # a pixel buffer, for OpenGL
    egl.eglChooseConfig(display, offscreen, ctypes.byref(config), 1, ctypes.byref(c_int()))
    extent = (c_int * 5)(0x3057, SIZE[0], 0x3056, SIZE[1], 0x3038)
    surface = c_void_p(egl.eglCreatePbufferSurface(display, config, extent))
    context = c_void_p(egl.eglCreateContext(display, config, None, None))
    if not egl.eglMakeCurrent(display, surface, surface, context):
        raise SystemExit("EGL gives no OpenGL context")
    return library("GL")


def with_gl2ps(path, corners, colors, drop_hidden):
    """Triangles (n, 3, 4) in clip space, with a colour (n, 3, 3) at each corner."""
    gl, gl2ps, libc = legacy_opengl(), library("gl2ps"), library("c")
    svg, bsp_sort, silent, best_root, rgba, floats = 4, 3, 1 << 2, 1 << 3, 0x1908, 0x1406
    libc.fopen.restype = c_void_p
    file, viewport = c_void_p(libc.fopen(bytes(path), b"wb")), (c_int * 4)(0, 0, *SIZE)
    room = 32 * len(corners) + 1000
    settings = svg, bsp_sort, silent | best_root | drop_hidden << 4, rgba, 0, None, 0, 0, 0, room
    gl2ps.gl2psBeginPage(c_char_p(b""), c_char_p(b""), viewport, *settings, file, c_char_p(b""))
    gl.glEnable(0xB44)  # culling
    for array in (0x8074, 0x8076):  # positions and colours
        gl.glEnableClientState(array)
    gl.glVertexPointer(4, floats, 0, c_void_p(corners.ctypes.data))
    gl.glColorPointer(3, floats, 0, c_void_p(colors.ctypes.data))
    gl.glDrawArrays(4, 0, 3 * len(corners))
    status = gl2ps.gl2psEndPage()
    libc.fclose(file)
    if status != 0:
        raise SystemExit(f"gl2ps ends with status {status}")


def with_matplotlib(path, corners, colors):
    from matplotlib.figure import Figure
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    figure = Figure(figsize=np.divide(SIZE, 72), dpi=72)
    axes = figure.add_axes((0, 0, 1, 1), projection="3d", proj_type="ortho", elev=90, azim=-90)
    points = corners[..., :3] / corners[..., 3:] * (1, 1, -1)
    axes.add_collection3d(Poly3DCollection(points, facecolors=colors[:, 0], linewidths=0))
    axes.set(xlim=(-1, 1), ylim=(-1, 1), zlim=(-1, 1))
    axes.set_axis_off()
    figure.savefig(path)


def projected(scene, camera):
    """The arguments of the other two contenders."""
    world = np.concatenate(
        [
            each.mesh.vertices[each.mesh.triangles] @ each.world_from_model[:3, :3].T
            + each.world_from_model[:3, 3]
            for each in scene.objects
        ]
    )
    depths = camera.project(world, SIZE)[..., 2]
    clip_from_view = camera.clip_from_view(SIZE, 0.9 * depths.min(), 1.1 * depths.max())
    corners = np.insert(world, 3, 1, axis=2) @ (clip_from_view @ camera.view_from_world).T
    normals = np.cross(world[:, 1] - world[:, 0], world[:, 2] - world[:, 0])
    light = np.abs(normals @ camera.view_from_world[2, :3]) / (np.hypot.reduce(normals, 1) + 1e-30)
    colors = np.broadcast_to(0.2 + 0.7 * light[:, None, None], world.shape)
    return corners.astype(np.float32), np.ascontiguousarray(colors, np.float32)


def wrong_colors(path, scene, camera):
    """For a file whose faces are merged: where it lacks the colour of the face that shows."""
    frame = fc.render(scene, camera, SIZE, samples=1, outputs=("object_id", "face_id"))
    (layer,) = fc.draw(scene, camera, SIZE, shading="flat").layers
    colors = np.full((len(scene.objects), frame.face_id.max() + layer.face_ids.max() + 2), -2)
    colors[layer.object_ids, layer.face_ids] = layer.colors[:, :3] @ [1 << 16, 1 << 8, 1]
    expected = np.where(frame.object_id < 0, -1, colors[frame.object_id, frame.face_id])
    return wrong_share(path, expected, lambda _, shape: int(shape["fill"][1:], 16))


def compare(name, scene, folder, rounds):
    camera = fc.Camera.fit(scene, SIZE)
    paths = {each: folder / f"{each}.svg" for each in ("facette", *PEERS)}
    arrays = projected(scene, camera)
    contenders = {
        "facette": partial(fc.export, scene, paths["facette"], camera, SIZE, **FLAT),
        "gl2ps": partial(with_gl2ps, paths["gl2ps"], *arrays, False),
        "gl2ps, occlusion culling": partial(with_gl2ps, paths[PEERS[1]], *arrays, True),
        "matplotlib": partial(with_matplotlib, paths["matplotlib"], *arrays),
    }
    contenders["facette"]()
    legacy_opengl()
    times = best_times(contenders, seconds=0.5 * rounds, rounds=rounds)
    for each, path in paths.items():
        size, ratio = path.stat().st_size / 1e3, times[each] / times["facette"]
        print(f"| {name} | {each} | {times[each]:.3f} | {size:,.0f} | {ratio:.1f} |", flush=True)


def seams(folder, scene, camera):
    """With default settings, as SVG and as PDF, summed over three zooms."""
    drawing = fc.draw(scene, camera, SIZE)
    for path in (folder / "seams.svg", folder / "seams.pdf"):
        fc.export(drawing, path)
        yield sum(seam_pixels(path, scene, camera, (side, side)) for side in (200, 800, 1600))


def bumpy_ball(triangles):
    rings = round((triangles / 4) ** 0.5)
    ball = fc.shapes.sphere(segments=2 * rings, rings=rings)
    bumps = 1 + 0.25 * np.sin(19 * ball.vertices).prod(axis=1, keepdims=True)
    return fc.Scene(fc.Mesh(ball.vertices * bumps, ball.triangles))


def sliver_rod(segments):
    return fc.Scene(fc.shapes.cylinder(segments=segments))


def growth(name, make, count, path, rounds):
    contenders = {}
    for each in (count, 10 * count):
        scene = make(each)
        contenders[each] = partial(fc.export, scene, path, fc.Camera.fit(scene, SIZE), SIZE, **FLAT)
    few, many = best_times(contenders, seconds=0.5 * rounds, rounds=rounds).values()
    print(f"| {count:,} {name} | {few:.3f} s | {many:.3f} s | {many / few:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path, help="the first is timed; all are checked")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    models = {path.name: fc.load(path) for path in options.models}
    (name, model), boxes = next(iter(models.items())), random_boxes()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        path = folder / "drawing.svg"
        print("| Scene | Tool | Seconds | kB | Times the time of facette |\n|---|---|---|---|---|")
        compare("1,000 crossing boxes", boxes, folder, options.rounds)
        compare(name, model, folder, options.rounds)
        camera = fc.Camera.fit(model, SIZE)
        fc.export(model, path, camera, SIZE, shading="flat")
        print(f"\n{name}, merged by colour: {wrong_colors(path, model, camera):.4%} wrong pixels")
        fc.export(model, path, size=SIZE)
        print(f"{name} with default settings: {path.stat().st_size / 1e3:,.0f} kB\n")

        print("| Scene | Time | With ten times as many | Ratio |\n|---|---|---|---|")
        growth("triangles on a bumpy ball", bumpy_ball, 70_000, path, options.rounds)
        growth("crossing boxes", random_boxes, 1000, path, options.rounds)
        growth("segments of a cylinder", sliver_rod, 1000, path, options.rounds)

        print("\n| Scene | Wrong pixels | Seam pixels, librsvg | PDFium |\n|---|---|---|---|")
        made = {"Crossing boxes": crossing_boxes(), "Three cyclic bars": cyclic_bars()}
        scenes = made | {"1,000 crossing boxes": boxes} | models
        views = {label: (scene, fc.Camera.fit(scene, SIZE)) for label, scene in scenes.items()}
        for label, view in (views | {f"{name} on a floor": (on_a_floor(model), camera)}).items():
            wrong, (svg, pdf) = wrong_faces(path, *view, SIZE), seams(folder, *view)
            print(f"| {label} | {wrong:.4%} | {svg} | {pdf} |", flush=True)


if __name__ == "__main__":
    main()

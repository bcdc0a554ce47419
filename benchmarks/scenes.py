"""`fc.render` beside pyrender and PyVista on llvmpipe, all with 4 samples in each pixel.

    python benchmarks/scenes.py [--seconds 1] [PART_OF_A_NAME ...]

Each library gets the same meshes, transforms and camera, and shades with its own default material
and one light. The camera moves between frames, and pixels are read into NumPy. A time counts only
if the silhouettes agree. Each peer runs in a process of its own, turn about with facette.
"""

import argparse
import itertools
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from models import Model, cube, model, move, pattern, subdivided, turn
from timing import best_times

import facette as fc

FOV = 45
Frame = Callable[[np.ndarray], np.ndarray]  # from the camera's pose to RGBA


class Setting(NamedTuple):
    size: tuple[int, int]
    objects: list[tuple[Model, np.ndarray]]
    is_textured: bool = False


def _swarm(meshes: list[Model], count: int, scale: float) -> list[tuple[Model, np.ndarray]]:
    rng = np.random.default_rng(0)
    centres, angles = rng.uniform(-1, 1, (count, 3)) * (1.8, 1, 1), rng.uniform(0, 360, (count, 2))
    places = [move(*at, scale) @ turn(*angle) for at, angle in zip(centres, angles, strict=True)]
    return list(zip(itertools.cycle(meshes), places, strict=False))


HD = (1920, 1080)
SETTINGS: dict[str, Callable[[], Setting]] = {
    "textured spot, 640x480": lambda: Setting((640, 480), [(model("spot"), turn(140))], True),
    "CAD part, 1080p": lambda: Setting(HD, [(model("tray"), turn(20, -40))]),
    "bunny, 1080p": lambda: Setting(HD, [(model("bunny"), np.eye(4))]),
    "1.1M triangles, 1080p": lambda: Setting(
        HD, [(subdivided(subdivided(model("bunny"))), np.eye(4))]
    ),
    "100 spots, 1080p": lambda: Setting(HD, _swarm([model("spot")], 100, 0.25)),
    "5,000 nodes, one mesh": lambda: Setting(HD, _swarm([cube()], 5000, 0.015)),
    "5,000 nodes, each its own mesh": lambda: Setting(
        HD, _swarm([cube() for _ in range(5000)], 5000, 0.015)
    ),
}


def _once_each(
    setting: Setting, make: Callable[[Model], object]
) -> list[tuple[object, np.ndarray]]:
    made = {id(mesh): mesh for mesh, _ in setting.objects}
    made = {key: make(mesh) for key, mesh in made.items()}
    return [(made[id(mesh)], place) for mesh, place in setting.objects]


def with_facette(setting: Setting, device: str = "cpu") -> Frame:
    material = fc.PBR(texture=pattern(1024)[..., :3]) if setting.is_textured else None

    def make(m: Model) -> fc.Mesh:
        return fc.Mesh(m.position, m.faces, normals=m.normal, uvs=m.uv, material=material)

    scene = fc.Scene([fc.Node(mesh, transform=place) for mesh, place in _once_each(setting, make)])
    render = partial(fc.render, scene, size=setting.size, device=device)
    return lambda pose: render(fc.Camera.from_pose(pose, fov=FOV)).color


def with_pyrender(setting: Setting) -> Frame:
    os.environ["PYOPENGL_PLATFORM"] = "egl"
    np.infty = np.inf  # pyrender still uses the old name
    import pyrender

    texture = {"baseColorTexture": pattern(1024)[..., :3].copy()} if setting.is_textured else {}
    material = pyrender.MetallicRoughnessMaterial(metallicFactor=0, **texture)

    def make(m: Model) -> pyrender.Mesh:
        uv = m.uv if setting.is_textured else None
        part = pyrender.Primitive(
            m.position, m.normal, texcoord_0=uv, indices=m.faces, material=material
        )
        return pyrender.Mesh([part])

    scene = pyrender.Scene(bg_color=(0, 0, 0, 0), ambient_light=(0.1, 0.1, 0.1))
    for mesh, place in _once_each(setting, make):
        scene.add(mesh, pose=place)
    scene.add(pyrender.DirectionalLight(intensity=3.0))
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(FOV)))
    renderer = pyrender.OffscreenRenderer(*setting.size)  # always 4 samples

    def frame(pose: np.ndarray) -> np.ndarray:
        scene.set_pose(camera, pose)
        return renderer.render(scene, pyrender.RenderFlags.RGBA)[0]

    return frame


def with_pyvista(setting: Setting) -> Frame:
    os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = "vtkEGLRenderWindow"
    import pyvista

    def make(m: Model) -> pyvista.DataSetMapper:
        data = pyvista.PolyData.from_regular_faces(m.position, m.faces)
        data.point_data.active_normals, data.active_texture_coordinates = m.normal, m.uv
        return pyvista.DataSetMapper(data)

    plotter = pyvista.Plotter(off_screen=True, window_size=list(setting.size), lighting="none")
    plotter.add_light(pyvista.Light(light_type="headlight"))
    plotter.enable_anti_aliasing("msaa", multi_samples=4)
    for mapper, place in _once_each(setting, make):
        actor = pyvista.Actor(mapper)
        actor.user_matrix, actor.prop.interpolation = place, "phong"
        if setting.is_textured:
            actor.texture = pyvista.Texture(pattern(1024)[..., :3], mipmap=True, interpolate=True)
        plotter.renderer.AddActor(actor)
    plotter.show(auto_close=False)

    return lambda pose: pyvista_picture(plotter, pose, FOV, (0.1, 20))


def pyvista_picture(
    plotter: Any, pose: np.ndarray, fov: float, depths: tuple[float, float]
) -> np.ndarray:
    camera = plotter.renderer.GetActiveCamera()
    camera.SetPosition(pose[:3, 3])
    camera.SetFocalPoint(pose[:3, 3] - pose[:3, 2])
    camera.SetViewUp(pose[:3, 1])
    camera.SetViewAngle(fov)
    camera.SetClippingRange(*depths)
    plotter.render()
    return plotter.screenshot(transparent_background=True)


_frame: Frame


def _pose(step: int) -> np.ndarray:
    return turn(step % 7, -10) @ move(0, 0, 3.5)


def _start(build: Callable[[Setting], Frame], name: str) -> np.ndarray:
    global _frame
    _frame = build(SETTINGS[name]())
    return _frame(_pose(0))[..., 3] > 127


def _best_time(seconds: float) -> float:
    poses = itertools.cycle(map(_pose, range(7)))
    return best_times({"frame": lambda: _frame(next(poses))}, seconds, rounds=1)["frame"]


def compare(builds: dict[str, Callable[[Setting], Frame]], description: str) -> None:
    """Print a table of the first of `builds` against each of the others."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each library and scene")
    options = parser.parse_args()

    (first, *rivals), spawn = builds, multiprocessing.get_context("spawn")
    print(f"| Scene | {first}, ms |" + "".join(f" {each}, ms | Times faster |" for each in rivals))
    print("|---|--:|" + "--:|--:|" * len(rivals))
    for name in SETTINGS:
        if options.only and not any(part in name for part in options.only):
            continue
        workers = [ProcessPoolExecutor(1, spawn) for _ in builds]
        ours, *others = [
            w.submit(_start, b, name).result()
            for w, b in zip(workers, builds.values(), strict=True)
        ]
        for rival, theirs in zip(rivals, others, strict=True):
            if (overlap := (ours & theirs).sum() / (ours | theirs).sum()) < 0.95:
                raise SystemExit(f"{name}: the silhouette of {rival} overlaps by {overlap:.1%}")
        rounds = [
            [w.submit(_best_time, options.seconds / 3).result() for w in workers] for _ in range(3)
        ]
        own, *peers = np.min(rounds, axis=0) * 1e3
        print(
            f"| {name} | {own:.1f} | "
            + " | ".join(f"{t:.1f} | {t / own:.1f}" for t in peers)
            + " |"
        )
        for worker in workers:
            worker.shutdown()


if __name__ == "__main__":
    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
    compare({"facette": with_facette, "pyrender": with_pyrender, "PyVista": with_pyvista}, __doc__)

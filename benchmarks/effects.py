"""What a capped section, edges, shadows and transparency cost, on the bunny at 1080p.

    python benchmarks/effects.py [--seconds 1.5] [--alone] [PART_OF_A_NAME ...]

Each is timed against facette's plain frame, and against the same picture from PyVista on llvmpipe.
facette always takes 4 samples in a pixel; PyVista takes 4 where it can, and 1 with depth peeling.
It misplaces shadows in a wide window, so for those it draws only the square that holds the bunny.
The camera moves between frames, and pixels are read into NumPy. A time counts only if the
silhouettes agree, and if the effect changes both pictures alike.
"""

import argparse
import itertools
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from models import model, move, turn
from scenes import pyvista_picture
from timing import best_times

import facette as fc
from facette.geometry.lids import closed_surface

SIZE, FOV, STEPS = (1920, 1080), 45, 7
TO_LIGHT, COLOR, CAP_COLOR, OPACITY = (-2.0, 2.0, 1.0), "#acb8c8", "#c03020", 0.4
CASES = ("capped section", "capped section, moving", "edges", "shadows", "transparency")
Frame = Callable[[int], np.ndarray]  # from a step to RGBA


def pose(step: int) -> np.ndarray:
    return turn(step + 10, -10) @ move(0, 0, 3.5)


def cut_at(case: str, step: int) -> float:
    """What lies beyond this z is taken away."""
    return 0.3 + 0.02 * step * ("moving" in case)


def with_facette(case: str) -> Frame:
    bunny, plane = model("bunny"), fc.Plane(0, 0, -1, cap=CAP_COLOR)
    material = fc.PBR(COLOR, opacity=OPACITY if case == "transparency" else 1)
    scene = fc.Scene(
        [
            fc.Mesh(bunny.position, bunny.faces, normals=bunny.normal, material=material),
            fc.DirectionalLight(np.negative(TO_LIGHT), intensity=2.5),
            fc.AmbientLight(intensity=0.1),
        ],
        clip_planes=plane if "section" in case else (),
        linework=case == "edges",
        shadows=case == "shadows",
    )

    def frame(step: int) -> np.ndarray:
        plane.offset = cut_at(case, step)
        return fc.render(scene, fc.Camera.from_pose(pose(step), fov=FOV), SIZE).color

    return frame


def with_pyvista(case: str) -> Frame:
    os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = "vtkEGLRenderWindow"
    import pyvista
    from vtkmodules.vtkCommonDataModel import vtkPlane
    from vtkmodules.vtkFiltersCore import vtkPolyDataPlaneCutter
    from vtkmodules.vtkFiltersGeneral import vtkContourTriangulator

    bunny = model("bunny")
    data = pyvista.PolyData.from_regular_faces(bunny.position, bunny.faces)
    data.point_data.active_normals = bunny.normal
    window = [SIZE[1]] * 2 if case == "shadows" else list(SIZE)
    plotter = pyvista.Plotter(off_screen=True, window_size=window, lighting="none")
    plotter.add_light(pyvista.Light(position=np.multiply(TO_LIGHT, 2), light_type="scene light"))
    plotter.enable_anti_aliasing("msaa", multi_samples=4)

    def show(shape: object, color: str) -> pyvista.Actor:
        actor = plotter.add_mesh(shape, color=color, ambient=0.3, diffuse=0.7)
        actor.prop.interpolation = "phong"
        return actor

    plane = vtkPlane(origin=(0, 0, cut_at(case, 0)), normal=(0, 0, -1))
    if case == "capped section":  # a plane that stands still cuts the mesh once, ahead of time
        data = data.clip(normal="z", origin=plane.GetOrigin())
    actor = show(data, COLOR)
    if "section" in case:
        closed = closed_surface(bunny.position, bunny.faces)
        cutter, cap = vtkPolyDataPlaneCutter(plane=plane), vtkContourTriangulator()
        cutter.SetInputData(pyvista.PolyData.from_regular_faces(bunny.position, closed))
        cap.SetInputConnection(cutter.GetOutputPort())
        show(cap, CAP_COLOR)
    if "moving" in case:
        actor.mapper.AddClippingPlane(plane)
    actor.prop.show_edges = case == "edges"
    if case == "shadows":
        plotter.enable_shadows()
    if case == "transparency":
        actor.prop.opacity = OPACITY
        plotter.disable_anti_aliasing()  # or it draws nothing
        plotter.enable_depth_peeling(number_of_peels=0, occlusion_ratio=0)  # until none is left
    plotter.show(auto_close=False)

    def frame(step: int) -> np.ndarray:
        plane.SetOrigin(0, 0, cut_at(case, step))
        return pyvista_picture(plotter, pose(step), FOV, (1, 10))

    return frame


_frame: Frame


def _start(build: Callable[[str], Frame], case: str) -> np.ndarray:
    global _frame
    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
    _frame = build(case)
    picture = _frame(0)
    side = (SIZE[0] - picture.shape[1]) // 2
    return np.pad(picture, ((0, 0), (side, side), (0, 0)))


def _best_time(seconds: float) -> float:
    steps = itertools.cycle(range(STEPS))
    return best_times({"frame": lambda: _frame(next(steps))}, seconds, rounds=1)["frame"]


def _check(case: str, plain: list[np.ndarray], pictures: list[np.ndarray]) -> None:
    """Each list has facette's picture and PyVista's."""
    ours, theirs = (picture[..., 3] > 50 for picture in pictures)
    if (overlap := (ours & theirs).sum() / (ours | theirs).sum()) < 0.97:
        raise SystemExit(f"{case}: the silhouettes overlap by only {overlap:.1%}")

    def coarse(picture: np.ndarray) -> np.ndarray:
        shown = np.dstack([picture[..., :3] * (ours & theirs)[..., None], picture[..., 3]])
        return shown.reshape(SIZE[1] // 8, 8, -1, 8, 4).mean(axis=(1, 3)).ravel()

    a, b = (coarse(new) - coarse(old) for new, old in zip(pictures, plain, strict=True))
    if not (likeness := a @ b / np.sqrt((a @ a) * (b @ b))) > 0.6:
        raise SystemExit(f"{case}: the effect differs; the cosine of the changes is {likeness:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each library and case")
    parser.add_argument("--alone", action="store_true", help="leave out PyVista")
    options = parser.parse_args()
    builds = [with_facette] if options.alone else [with_facette, with_pyvista]

    def started(case: str) -> tuple[list[ProcessPoolExecutor], list[np.ndarray]]:
        workers = [ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for _ in builds]
        pairs = zip(workers, builds, strict=True)
        return workers, [worker.submit(_start, build, case).result() for worker, build in pairs]

    print("| Effect | Plain, ms | With it, ms | Times the plain | PyVista, ms | Times faster |")
    print("|---|--:|--:|--:|--:|--:|")
    plain_workers, plain = started("plain")
    for case in CASES:
        if options.only and not any(part in case for part in options.only):
            continue
        workers, pictures = started(case)
        if not options.alone:
            _check(case, plain, pictures)
        timed = [plain_workers[0], *workers]
        rounds = [
            [each.submit(_best_time, options.seconds / 3).result() for each in timed]
            for _ in range(3)
        ]
        base, own, *peer = np.min(rounds, axis=0) * 1e3
        theirs = f"{peer[0]:.1f} | {peer[0] / own:.1f}" if peer else " | "
        print(f"| {case} | {base:.1f} | {own:.1f} | {own / base:.2f} | {theirs} |", flush=True)
        for worker in workers:
            worker.shutdown()
    for worker in plain_workers:
        worker.shutdown()


if __name__ == "__main__":
    main()

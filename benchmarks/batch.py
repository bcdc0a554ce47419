"""`facette batch` as a whole command, beside a loop over f3d's wheel in a pool of processes.

    python benchmarks/batch.py [--models 20] [--repeats 3]

Both use every core to write 256x256 anti-aliased PNGs of a collection that repeats a few real
models, at the usual size and at ten times that. f3d runs on llvmpipe through EGL with one engine
for each process. Its framing differs, so the pictures are compared by the shape of their outlines.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"
MODELS = (
    "models/stanford-bunny.obj",
    "models/spot/spot_quadrangulated.obj",
    "models/flight_helmet.ply",
    "models/teapot.stl",
    "gltf/Fox/Fox.glb",
)
VIEWS = 24


@cache
def engine() -> Any:
    import f3d

    f3d.Log.set_verbose_level(f3d.Log.ERROR)
    f3d.Engine.autoload_plugins()
    made = f3d.Engine.create_egl()
    made.window.size = 256, 256
    made.options["render.effect.antialiasing.mode"] = "fxaa"
    return made


def draw_with_f3d(model: Path, folder: Path, views: int) -> None:
    engine().scene.clear()
    engine().scene.add(model)
    engine().scene.animation.load_time(0)  # facette shows this moment, and not the rest pose
    engine().window.camera.reset_to_bounds()
    for view in range(views):
        name = f"{model.stem}-{view}.png" if view else f"{model.stem}.png"
        engine().window.render_to_image(no_background=True).save(folder / name)
        engine().window.camera.azimuth(360 / views)


def loop_with_f3d(models: str, folder: str, views: str) -> None:
    Path(folder).mkdir()
    paths = sorted(Path(models).iterdir())
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(draw_with_f3d, paths, [Path(folder)] * len(paths), [int(views)] * len(paths)))


def seconds(*arguments: object, fresh: Path | None = None) -> float:
    if fresh:
        shutil.rmtree(fresh, ignore_errors=True)
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def outline(path: Path) -> np.ndarray:
    alpha = Image.open(path).getchannel("A")
    return np.array(alpha.crop(alpha.getbbox()).resize((32, 32))) > 127


def compare(models: Path, views: int, repeats: int) -> str:
    ours, theirs = models.with_name("ours"), models.with_name("theirs")
    pose = ["--views", views, "--cameras", "orbit"] if views > 1 else ["--view", "front"]
    command = ["-m", "facette", "batch", models, "-o", ours, "--up", "y", *pose]
    peer = [__file__, "--f3d", models, theirs, views]
    runs = [
        (seconds(*command, fresh=ours), seconds(*peer, fresh=theirs), seconds(*command))
        for _ in range(repeats)
    ]
    count = views * len(list(models.iterdir()))
    if any(len(list(folder.rglob("*.png"))) != count for folder in (ours, theirs)):
        sys.exit(f"there should be {count} pictures")
    for path in ours.glob("*.png"):
        if (outline(path) != outline(theirs / path.name)).mean() > 0.15:
            sys.exit(f"the pictures of {path.stem} differ")
    own, other, again = np.min(runs, axis=0)
    cells = f"{own:.2f} s, {count / own:.0f}/s | {other:.2f} s | {other / own:.1f} | {again:.2f} s"
    return f"| {count // views:,} | {count:,} | {cells} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--f3d", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.f3d:
        return loop_with_f3d(*options.f3d)

    print("| Models | Pictures | facette | f3d | Times faster | facette, up to date |")
    print("|--:|--:|--:|--:|--:|--:|")
    for views, usual in ((1, options.models), (VIEWS, max(options.models // 10, 1))):
        for count, repeats in ((usual, options.repeats), (10 * usual, 1)):
            with tempfile.TemporaryDirectory() as folder:
                (models := Path(folder, "models")).mkdir()
                for number in range(count):
                    model = SAMPLES / MODELS[number % len(MODELS)]
                    (models / f"{number}{model.suffix}").symlink_to(model)
                print(compare(models, views, repeats), flush=True)


if __name__ == "__main__":
    main()

"""`facette render` as a whole process, beside a script that does the same with f3d's wheel.

    python benchmarks/command.py [--repeats 7] [MODEL ...]

Both write an anti-aliased 640x480 PNG; f3d runs on llvmpipe through EGL, with its default fast
anti-aliasing filter. Times are the shortest of the runs, and memory is the process's peak.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"
MODELS = ("models/stanford-bunny.obj", "models/spot/spot.obj", "gltf/CesiumMan/CesiumMan.glb")
F3D = """
import sys, f3d
f3d.Log.set_verbose_level(f3d.Log.ERROR)
f3d.Engine.autoload_plugins()
engine = f3d.Engine.create_egl()
engine.window.size = 640, 480
engine.options["render.effect.antialiasing.mode"] = "fxaa"
engine.scene.add(sys.argv[1])
engine.window.render_to_image().save(sys.argv[2])
"""


def measure(command: list[object], **environment: object) -> tuple[float, float]:
    """Seconds, and peak megabytes. This process stays small, since a child starts at its size."""
    unset = ("PYTHONDONTWRITEBYTECODE", "FACETTE_CACHE_DIR")
    inherited = {name: value for name, value in os.environ.items() if name not in unset}
    settings = inherited | {name: str(value) for name, value in environment.items()}
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], env=settings)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[SAMPLES / m for m in MODELS])
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()

    print("| Model | f3d | facette | Share of f3d's time | Of its memory | With an empty cache |")
    print("|---|--:|--:|--:|--:|--:|")
    for model in options.models:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out.png")
            ours = ["-m", "facette", "render", model, "-o", out, "--size", "640x480"]
            runs = [
                (
                    measure(["-c", F3D, model, out], LIBGL_ALWAYS_SOFTWARE=1),
                    measure(ours, XDG_CACHE_HOME=Path(folder, str(run))),
                    measure(ours, XDG_CACHE_HOME=Path(folder, str(run))),
                )
                for run in range(options.repeats)
            ]
        peer, cold, warm = map(min, zip(*runs, strict=True))
        print(
            f"| {model.name} | {peer[0]:.2f} s, {peer[1]:.0f} MB "
            f"| {warm[0]:.2f} s, {warm[1]:.0f} MB "
            f"| {warm[0] / peer[0]:.2f} | {warm[1] / peer[1]:.2f} | +{cold[0] - warm[0]:.2f} s |"
        )


if __name__ == "__main__":
    main()

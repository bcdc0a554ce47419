"""Web pages in Chromium: frame rates, accuracy and size.

python benchmarks/pages.py [rates] [accuracy] [pictures]
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import fast_simplification
import models
from page_accuracy import decibels, opened, screenshot, wrong_as_written, wrong_picks
from playwright.sync_api import sync_playwright
from vector_accuracy import crossing_boxes, cyclic_bars, face_keys, on_a_floor, random_boxes

import facette as fc

SIZE = (800, 800)
SECONDS = 3
# Trace events, with their categories. A script cannot count the frames of the compositor's
# animations, and the display's would flatter shards, beside which a caption fades on its own.
DISPLAYED, PAINTED = ("viz", "Display::DrawAndSwap"), ("devtools.timeline", "PrePaint")


def frames_per_second(browser, path, counted=DISPLAYED, act=lambda page: None, seconds=SECONDS):
    category, name = counted
    with opened(browser, path, SIZE) as page:
        page.screenshot(timeout=0)  # returns once an animation has all its frames painted
        page.wait_for_timeout(1000 * SECONDS)
        act(page)
        browser.start_tracing(page=page, categories=[category])
        page.wait_for_timeout(1000 * seconds)
        events = json.loads(browser.stop_tracing())["traceEvents"]
    times = sorted(event["ts"] for event in events if event["name"] == name)
    return 1e6 * (len(times) - 1) / (times[-1] - times[0])


def scripted_faces(path, count):
    bunny = models.model("bunny")
    points, faces = fast_simplification.simplify(
        bunny.position.astype(float), bunny.faces.copy(), target_count=count
    )
    script = Path(__file__).with_name("scripted_faces.js").read_text()
    triangles = json.dumps(points[faces].round(4).tolist())
    path.write_text(f"<!doctype html><body><script>const triangles = {triangles};{script}</script>")
    return len(faces)


def rates(browser, path):
    def report(name, *how):
        rate = frames_per_second(browser, path, *how)
        print(f"{name:58} {rate:5.1f} fps {path.stat().st_size / 1e6:6.2f} MB", flush=True)

    bunny = fc.load(models.path_of("bunny"))
    report(f"one scripted div for each of {scripted_faces(path, 1300):,} faces")
    for kind in ("clip-path", "canvas"):
        fc.export(bunny, path, size=SIZE, kind=kind, turntable=True, frames=60, fps=60)
        report(f"{kind} turntable of {bunny.triangle_count:,} faces, 60 frames")
    for count in (200, 1000):
        fc.shards([bunny, models.path_of("spot")], path, count=count, interval=0)
        report(f"{count:,} shards at rest", PAINTED)
        report(f"{count:,} shards in flight", PAINTED, lambda page: page.click(".next"), 1.6)


def accuracy(browser, path):
    loaded = {name: fc.load(models.path_of(name)) for name in models.FILES}
    scenes = {
        "crossing boxes": crossing_boxes(),
        "cyclic bars": cyclic_bars(),
        "1,000 boxes": random_boxes(),
        "spot on a floor": on_a_floor(loaded["spot"]),
        **loaded,
    }
    print(f"{'wrong pixels':18} {'merged':>9} {'per face':>9} {'picked':>9}")
    for name, scene in scenes.items():
        camera = fc.Camera.fit(loaded["spot"] if "floor" in name else scene, SIZE)
        shares = [
            wrong_as_written(path, scene, camera, SIZE, per_face) for per_face in (False, True)
        ]
        with opened(browser, path, SIZE) as page:
            count = 20_000_000 // max(page.locator("div").count(), 1000)
            shares.append(wrong_picks(page, face_keys(scene, camera, SIZE), count))
        print(f"{name:18}", *(f"{share:9.4%}" for share in shares), flush=True)


def pictures(browser, path):
    gltf = models.SAMPLES.parent / "gltf"
    files = [*map(models.path_of, ("bunny", "spot")), gltf / "Avocado/Avocado.gltf"]
    files += [gltf / "Fox/Fox.glb", gltf / "CesiumMan/CesiumMan.glb"]
    files += [
        next(gltf.glob(f"{name}Test/*.gl*")) for name in ("AlphaBlendMode", "TextureSettings")
    ]
    for file in files:
        scene = fc.load(file)
        for name, options in {
            "merged": {},
            "per face": {"per_face": True},
            "canvas": {"kind": "canvas"},
        }.items():
            fc.export(scene, path, size=SIZE, **options)
            with opened(browser, path, SIZE) as page:
                quality, divs = decibels(screenshot(page), scene, SIZE), page.locator("div").count()
            size = path.stat().st_size / 1000
            print(f"{file.stem:20} {name:9} {quality:5.1f} dB {divs:7,} divs {size:7,.0f} kB")


def main():
    parts = {part.__name__: part for part in (rates, accuracy, pictures)}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        print("Chromium", browser.version)
        for name in sys.argv[1:] or parts:
            parts[name](browser, Path(folder, "page.html"))


if __name__ == "__main__":
    main()

"""Time, size and peak memory of writing an animation, beside Pillow's own `save`.

    python benchmarks/encoding.py [--frames 24] [--repeats 3] [FORMAT ...]

The frames are a 640x480 turntable on white, at the usual number and at ten times that. Each write
runs in a process of its own, which reads them from a file one at a time. Pillow has its defaults,
but lossless WebP like facette's. It writes no MP4, so there the peer is a plain loop over PyAV.
The error is the mean difference from the frames, out of 255, once the file is decoded.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

MODEL = Path(__file__).resolve().parents[2] / "shared/samples/models/spot/spot.obj"
FORMATS = ("gif", "apng", "webp", "mp4")
SIZE, FPS = (640, 480), 25


def stored(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while data := file.read(SIZE[0] * SIZE[1] * 4):
            yield np.frombuffer(data, np.uint8).reshape(SIZE[1], SIZE[0], 4)


def write_as_peer(path: Path, frames: Iterator[np.ndarray]) -> None:
    if path.suffix != ".mp4":
        first, *rest = (Image.fromarray(frame).convert("RGB") for frame in frames)
        first.save(path, save_all=True, append_images=rest, duration=1000 / FPS, lossless=True)
        return
    import av

    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, width=SIZE[0], height=SIZE[1])
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgba")))
        container.mux(stream.encode())


def decoded(path: Path) -> Iterator[np.ndarray]:
    if path.suffix == ".mp4":
        import av

        with av.open(path) as container:
            yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
    else:
        with Image.open(path) as image:
            yield from (np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(image))


def measure(writer: str, source: str, target: str) -> None:
    """Runs in the child: prints seconds and peak megabytes."""
    from readers import peak_megabytes

    from facette.images import write_animation

    start = time.perf_counter()
    if writer == "facette":
        write_animation(target, stored(Path(source)), fps=FPS)
    else:
        write_as_peer(Path(target), stored(Path(source)))
    print(json.dumps([time.perf_counter() - start, peak_megabytes()]))


def compare(source: Path, format: str, repeats: int) -> str:
    targets = {writer: source.with_name(f"{writer}.{format}") for writer in ("facette", "peer")}
    commands = [[sys.executable, __file__, "--measure", w, source, t] for w, t in targets.items()]
    runs = [[json.loads(subprocess.check_output(one)) for one in commands] for _ in range(repeats)]
    best, cells = np.min(runs, axis=0), []
    for (seconds, peak), target in zip(best, targets.values(), strict=True):
        pairs = zip(decoded(target), stored(source), strict=True)
        error = np.mean([np.abs(np.int16(read) - frame[..., :3]).mean() for read, frame in pairs])
        if error > 3:
            sys.exit(f"{target.name} is {error:.1f} from its frames")
        size = target.stat().st_size / 1e6
        cells.append(f"{seconds:.2f} s, {peak:.0f} MB | {size:.2f} MB, {error:.2f}")
    return f"{' | '.join(cells)} | {best[1, 0] / best[0, 0]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=f"of {', '.join(FORMATS)}")
    parser.add_argument("--frames", type=int, default=24)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(*options.measure)
    import facette as fc

    scene = fc.load(MODEL)
    print("| Format | Frames | facette | File, error | Peer | File, error | Times faster |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for count, repeats in ((options.frames, options.repeats), (10 * options.frames, 1)):
        with tempfile.TemporaryDirectory() as folder:
            with (source := Path(folder, "frames")).open("wb") as file:
                for camera in fc.samplers.orbit(scene, count, SIZE):
                    file.write(fc.render(scene, camera, background="white").color.tobytes())
            for format in options.formats or FORMATS:
                print(f"| {format} | {count} | {compare(source, format, repeats)} |", flush=True)


if __name__ == "__main__":
    main()

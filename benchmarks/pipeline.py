"""`gl` beside llvmpipe: the same GLSL, both on all cores, pixels read into NumPy.

    python benchmarks/pipeline.py [--seconds 1] [GROUP_OR_PART_OF_A_NAME ...]

The groups are core, more and wide. Frames are 1920x1080 unless their name says otherwise. A time
counts only if the two pictures agree.
"""

import argparse

import llvmpipe
import numpy as np
from timing import best_times, geometric_mean
from workloads import WORKLOADS, Frame

import facette as fc
from facette import gl


def share_that_differs(ours: np.ndarray, theirs: np.ndarray, levels: int) -> float:
    covered = ours.any(axis=2) | theirs.any(axis=2)
    differs = (np.abs(ours.astype(int) - theirs) > levels).any(axis=2)
    return differs.sum() / covered.sum()


def on_one_thread(frame: Frame) -> None:
    fc.set_threads(1)
    frame()
    fc.set_threads(None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each renderer and workload")
    parser.add_argument("--scaling", action="store_true", help="also time facette on one thread")
    options = parser.parse_args()

    info = llvmpipe.context().info
    print(f"{info['GL_RENDERER']}, {info['GL_VERSION']}\n")
    columns = ["Workload", "llvmpipe, ms", "facette, ms", "Times faster", "Pixels that differ"]
    columns += ["All threads over one"] * options.scaling
    print("| " + " | ".join(columns) + " |\n|---" + "|--:" * (len(columns) - 1) + "|")
    ratios: dict[str, list[float]] = {}
    for name, (build, group, levels, limit) in WORKLOADS.items():
        if options.only and not any(part == group or part in name for part in options.only):
            continue
        frames = {"llvmpipe": build(llvmpipe), "facette": build(gl)}
        share = share_that_differs(frames["facette"](), frames["llvmpipe"](), levels)
        if not share <= limit:
            raise SystemExit(f"{name}: {share:.3%} of pixels differ by more than {levels}/255")
        alone = {"alone": lambda frame=frames["facette"]: on_one_thread(frame)}
        best = best_times(frames | alone if options.scaling else frames, options.seconds)
        ratio = best["llvmpipe"] / best["facette"]
        ratios.setdefault(group, []).append(ratio)
        cells = [
            name,
            f"{best['llvmpipe'] * 1e3:.2f}",
            f"{best['facette'] * 1e3:.2f}",
            f"{ratio:.1f}",
        ]
        cells.append(f"{share:.3%} over {levels}/255")
        cells += [f"{best['alone'] / best['facette']:.2f}"] if options.scaling else []
        print("| " + " | ".join(cells) + " |")

    print()
    for group, values in (ratios | {"all": [r for each in ratios.values() for r in each]}).items():
        print(f"{group}: geometric mean {geometric_mean(values):.2f}, lowest {min(values):.2f}")


if __name__ == "__main__":
    main()

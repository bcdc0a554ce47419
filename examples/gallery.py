"""Regenerate docs/gallery from the examples in this folder, or from those that are named.

An example has `picture()`, which returns a Frame or an array, or `frames()`, which returns a Film
or a list of those. Its `test_` functions run with the other tests.
"""

import runpy
import sys
from pathlib import Path

import numpy as np

from facette.images import write_animation, write_image

HERE = Path(__file__).resolve().parent
EXAMPLES = {path.stem: path for path in sorted(HERE.glob("*.py")) if path.stem != "gallery"}
GALLERY = HERE.parent / "docs" / "gallery"


def regenerate(name, folder=GALLERY):
    example = runpy.run_path(str(EXAMPLES[name]))
    if "frames" in example:
        frames, path = example["frames"](), folder / f"{name}.gif"
        write_animation(path, map(np.asarray, frames), fps=getattr(frames, "fps", 12))
    else:
        path = folder / f"{name}.png"
        write_image(path, np.asarray(example["picture"]()))
    return path


if __name__ == "__main__":
    for unknown in set(sys.argv[1:]) - set(EXAMPLES):
        sys.exit(f"there is no example {unknown!r}; there are: {', '.join(EXAMPLES)}")
    GALLERY.mkdir(exist_ok=True)
    for name in sys.argv[1:] or EXAMPLES:
        path = regenerate(name)
        print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")

"""Small models, and ways to look at what a batch has made of them."""

import numpy as np
from PIL import Image

SIZE = (32, 24)


def write_quad(path, color="1 0 0", library=None):
    """A square in the plane z = 0, in a vertex colour or else with the library's material."""
    path.parent.mkdir(parents=True, exist_ok=True)
    head, color = (f"mtllib {library}\nusemtl skin\n", "") if library else ("", color)
    corners = "".join(f"v {x} {y} 0 {color}\n" for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)])
    path.write_text(f"{head}{corners}vt .5 .5\nf 1/1 2/1 3/1 4/1\n")
    return path


def strongest_channel(path):
    """0, 1 or 2 for a picture whose middle is red, green or blue."""
    pixels = np.array(Image.open(path))
    return pixels[len(pixels) // 2, pixels.shape[1] // 2, :3].argmax()


def results(folder):
    """The bytes of each file outside the batch's own books."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if name[:9] != ".facette/"}

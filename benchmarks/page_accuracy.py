"""Web pages beside the rasterizer: as they are written, and as Chromium shows and picks them."""

import io
import re
from contextlib import contextmanager

import numpy as np
from PIL import Image
from vector_accuracy import REACH, face_keys, runs_of, wrong_share_of

import facette as fc

# Whether each point, or else one in reach of it, picks the face with the expected key.
_PICK = """([points, reach]) => points.filter(([x, y, key]) => {
  const finds = (dx, dy) => {
    const { object, face } = document.elementFromPoint(x + dx, y + dy).dataset;
    return key === (face === undefined ? -1 : object * 2 ** 32 + Number(face) + 1);
  };
  const around = (i) => [reach, reach / 2].some((r) => finds(r * Math.cos(i), r * Math.sin(i)));
  return !finds(0, 0) && ![...Array(26).keys()].some(around);
}).length"""


@contextmanager
def opened(browser, path, size, **settings):
    """A page in a window of this size. It may raise no error, and ask for nothing but itself."""
    faults, viewport = [], {"width": size[0], "height": size[1]}
    with browser.new_page(viewport=viewport, **settings) as page:
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        own = ("data:", "blob:", path.as_uri())
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(path.as_uri())
        if page.query_selector("canvas"):
            page.wait_for_selector("[data-frame]")
        yield page
    assert not faults, faults


def screenshot(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)


def decibels(picture, scene, size, **options):
    """The peak signal-to-noise ratio beside the raster picture on white."""
    expected = fc.render(scene, size=size, **{"background": "white"} | options).color[..., :3]
    error = np.mean((picture - expected) ** 2.0)
    return 10 * np.log10(255**2 / error) if error else np.inf


def shapes_as_written(path, width):
    """The key and rings of each div that names an object, read with none of the writer's code."""
    markup = path.read_text()
    step = width / float(re.search(r"--steps:([\d.]+)px", markup)[1])
    div = r'data-object="(\d+)"[^>]*?(?:data-face="(-?\d+)")? style="[^"]*clip-path:(\w+)\((.*?)\)'
    shapes = []
    for id, face, function, data in re.findall(div, markup):
        if function == "polygon":
            rings = [np.array(re.findall(r"-?\d+", data), float).reshape(-1, 2)]
        else:
            rings = runs_of(data.strip("'").rpartition("M0 0")[2])
        shapes.append(((int(id) << 32) + int(face or -1) + 1, [step * ring for ring in rings]))
    return shapes


def wrong_as_written(path, scene, camera, size, per_face):
    """Write a page, and measure it against the face ids, or if merged the object ids."""
    fc.export(scene, path, camera, size, per_face=per_face, per_object=True)
    keys = face_keys(scene, camera, size)
    expected = keys if per_face else np.where(keys < 0, -1, keys >> 32 << 32)
    return wrong_share_of(shapes_as_written(path, size[0]), expected)


def wrong_picks(page, keys, count):
    """Of some random pixels, the share of those covered where the pointer finds another face."""
    # Chromium takes the last half pixel of a window to be outside it.
    rows, columns = np.random.default_rng(0).integers(np.subtract(keys.shape, 1), size=(count, 2)).T
    zoom = page.viewport_size["width"] / keys.shape[1]
    points = np.column_stack([zoom * (columns + 0.5), zoom * (rows + 0.5), keys[rows, columns]])
    return page.evaluate(_PICK, [points.tolist(), zoom * REACH]) / (keys[rows, columns] >= 0).sum()

"""Hard scenes for vector output, and a reader that compares an SVG file with the id buffers.

The reader shares no code with the writer: it parses the paths as they are written, and finds the
shapes around each pixel's centre by their winding numbers.
"""

import io
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
from PIL import Image

import facette as fc

SVG = "{http://www.w3.org/2000/svg}"
REACH = 0.1


def crossing_boxes():
    bar = fc.shapes.box((2, 0.6, 1))
    turned = fc.Node(bar.replace(color="steelblue"), translation=(0.1, 0.1, 0))
    turned.rotate((1, 2, 3), 50)
    return fc.Scene([bar.replace(color="tomato"), turned])


def cyclic_bars():
    """Each bar lies over the next and under the one before."""
    nodes = []
    for index, color in enumerate(["tomato", "seagreen", "steelblue"]):
        bar = fc.Node(fc.shapes.box((3, 0.3, 0.1), color=color), translation=(0, -0.6, 0))
        bar.rotate((0, 1, 0), 12)
        nodes.append(fc.Node(children=[bar]))
        nodes[-1].rotate((0, 0, 1), 120 * index)
    return fc.Scene(nodes)


def random_boxes(count=1000, seed=1):
    random = np.random.default_rng(seed)
    box = fc.shapes.box()
    return fc.Scene(
        fc.Node(
            box.replace(color=random.random(3)),
            translation=random.uniform(-1, 1, 3),
            rotation=random.normal(size=4),
            scale=random.uniform(0.1, 0.6, 3),
        )
        for _ in range(count)
    )


def on_a_floor(model):
    """The floor reaches past the picture, and cuts the model a little above its base."""
    low, high = model.bounds
    (x, _, z), reach = (low + high) / 2, 20 * (high - low).max()
    y = low[1] + 0.05 * (high[1] - low[1])
    corners = [(x + a * reach, y, z + b * reach) for a, b in [(-1, -1), (-1, 1), (1, 1), (1, -1)]]
    return fc.Scene([model, fc.Mesh(corners, [[0, 1, 2, 3]], color="tan")])


def runs_of(data):
    """The runs of points in path data, which must have only relative moves, lines and closes."""
    pen, runs = np.zeros(2), []
    for run in data.split("m")[1:]:
        numbers = re.findall(r"-?[\d.]+", run.replace("h0", ""))
        assert re.fullmatch(r"[-\d. ]+(z|h0)?", run), run
        runs.append(pen + np.cumsum(np.array(numbers, float).reshape(-1, 2), axis=0))
        pen = runs[-1][0 if run.endswith("z") else -1]
    return runs


def read_paths(path):
    """For each path of each object: the object's id, the path's attributes, its runs in pixels."""
    (everything,) = ElementTree.parse(path).getroot().findall(f"{SVG}g")
    step = float(re.fullmatch(r"scale\((.*)\)", everything.get("transform"))[1])
    return [
        (int(group.get("data-object")), each.attrib, [run * step for run in runs_of(each.get("d"))])
        for group in everything.findall(f".//{SVG}g[@data-object]")
        for each in group.findall(f"{SVG}path")
    ]


def wrong_share(path, expected, key_of):
    """The share of covered pixels at which the file has no shape with the expected key in reach.

    Args:
        expected: a key for each pixel, or -1 for the background.
        key_of: gives the key of a shape from its object's id and its attributes.
    """
    fills = [each for each in read_paths(path) if "fill" in each[1]]
    return wrong_share_of([(key_of(id, shape), runs) for id, shape, runs in fills], expected)


def wrong_share_of(fills, expected):
    """`wrong_share` for shapes in paint order, each given as its key and its rings."""
    height, width = expected.shape
    keys = np.array([key for key, _ in fills] + [-1])
    rings = [(shape, ring) for shape, (_, runs) in enumerate(fills) for ring in runs]
    shapes = np.concatenate([np.full(len(ring), shape) for shape, ring in rings])
    tails = np.concatenate([ring for _, ring in rings])
    heads = np.concatenate([np.roll(ring, -1, axis=0) for _, ring in rings])

    found = keys[_top_shapes(tails, heads, shapes, width, height)]
    wrong = 0
    for row, column in np.argwhere(found != expected).tolist():
        centre, key = np.array([column + 0.5, row + 0.5]), expected[row, column]
        # The background is in reach where the shape that covers the pixel ends.
        own = keys[shapes] == (found[row, column] if key == -1 else key)
        starts, ways = tails[own] - centre, heads[own] - tails[own]
        shares = np.clip(-(starts * ways).sum(axis=1) / (ways * ways).sum(axis=1), 0, 1)
        wrong += np.hypot(*(starts + shares[:, None] * ways).T).min(initial=np.inf) > REACH
    return wrong / (expected != -1).sum()


def _top_shapes(tails, heads, shapes, width, height):
    """For each pixel, the last shape that winds around its centre, or -1."""
    first, last = np.ceil(np.sort([tails[:, 1], heads[:, 1]], axis=0) - 0.5).astype(int)
    edges, rows = _spans(first, last)
    share = (rows + 0.5 - tails[edges, 1]) / (heads[edges, 1] - tails[edges, 1])
    xs = tails[edges, 0] + share * (heads[edges, 0] - tails[edges, 0])
    order = np.lexsort([xs, rows, shapes[edges]])
    edges, rows, columns = edges[order], rows[order], np.ceil(xs[order] - 0.5).astype(int)
    inside = np.flatnonzero(np.cumsum(np.sign(heads[edges, 1] - tails[edges, 1])))
    spans, xs = _spans(columns[inside], columns[inside + 1])
    top = np.full((height, width), -1)
    np.maximum.at(top, (rows[inside][spans], xs), shapes[edges[inside]][spans])
    return top


def _spans(starts, stops):
    """Each integer in each of some ranges, after the number of its range."""
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, starts[owners] + np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]


def wrong_faces(path, scene, camera, size, **options):
    """Write a scene with a shape for each face, and measure it against the face ids."""
    fc.export(scene, path, camera, size, shading="flat", per_face=True, **options)
    expected = face_keys(scene, camera, size)
    return wrong_share(path, expected, lambda id, shape: (id << 32) + int(shape["data-face"]) + 1)


def face_keys(scene, camera, size):
    """For each pixel, its object above bit 32 and one plus its face below, or -1."""
    frame = fc.render(scene, camera, size, samples=1, outputs=("object_id", "face_id"))
    objects = frame.object_id.astype(np.int64)
    return np.where(objects < 0, -1, (objects << 32) + frame.face_id + 1)


def inner(mask):
    """The pixels whose neighbours within 2 are all in the mask."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(mask, 2), (5, 5)).all(axis=(2, 3))


def well_covered(scene, camera, size):
    """The pixels well inside a scene. A finer picture finds the real gaps between its objects."""
    (width, height), scale = size, -(-1200 // size[0])
    alpha = fc.render(scene, camera, (scale * width, scale * height)).color[..., 3]
    return inner(alpha.reshape(height, scale, width, scale).min(axis=(1, 3)) == 255)


def seam_pixels(path, scene, camera, size):
    """Inside an opaque scene, the pixels at which librsvg or PDFium lets 1% of the page through."""
    if path.suffix == ".svg":
        command = ["rsvg-convert", f"--width={size[0]}", f"--height={size[1]}", path]
        seen = Image.open(io.BytesIO(subprocess.check_output(command)))
    else:
        import pypdfium2

        with pypdfium2.PdfDocument(path) as document:
            scale = (size[0] - 1e-3) / document[0].get_width()
            seen = document[0].render(scale, fill_color=(0, 0, 0, 0)).to_pil()
    covered = well_covered(scene, camera, size)
    return int((np.asarray(seen.convert("RGBA"))[covered, 3] < 0.99 * 255).sum())

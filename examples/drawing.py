"""A pulley on its shaft as exact vectors: shaded, with hidden lines, and cut open.

Run this to write each view as SVG and PDF, 80 mm wide.
"""

import tempfile
from pathlib import Path

import numpy as np

import facette as fc

SIZE, SEGMENTS = (300, 300), 64
HALF_PULLEY = [(5, 12), (10, 12), (11, 11), (11, 4), (13, 2), (21, 2), (23, 4), (23, 8), (32, 8)]
GROOVE = [(32, 6), (26, 2)]
SHAFT = [(0, -26), (4, -26), (5, -25), (5, 25), (4, 26), (0, 26)]


def turned(profile, **settings):
    """A closed outline of radii and heights, counter-clockwise, turned around the Z axis."""
    radii, heights = np.array(profile, float).T[..., None]
    angles = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    vertices = np.dstack([radii * np.cos(angles), radii * np.sin(angles), heights + 0 * angles])
    here = np.arange(len(profile) * SEGMENTS).reshape(-1, SEGMENTS)
    ahead = np.roll(here, -1, axis=0)
    quads = np.dstack([here, np.roll(here, -1, axis=1), np.roll(ahead, -1, axis=1), ahead])
    return fc.Mesh(vertices.reshape(-1, 3), quads.reshape(-1, 4), crease_angle=25, **settings)


def assembly(**settings):
    upper = HALF_PULLEY + GROOVE
    outline = [(radius, -height) for radius, height in upper] + upper[::-1]
    pulley = turned(outline, color="goldenrod", name="pulley")
    return fc.Scene([pulley, turned(SHAFT, color="steelblue", name="shaft")], **settings)


def drawings():
    view = {"size": SIZE, "orthographic": True, "azimuth": 55, "elevation": 20}
    cut = assembly(clip_planes=fc.Plane(-1, 0, 0, cap=fc.Hatching(spacing=1.6)))
    return {
        "shaded": fc.draw(assembly(), lines=True, **view),
        "hidden-lines": fc.draw(assembly(), shading="none", hidden_lines="dashed", **view),
        "section": fc.draw(cut, lines=True, **view),
    }


def as_pdfium_shows(drawing):
    import pypdfium2

    with tempfile.TemporaryDirectory() as folder:
        fc.export(drawing, path := Path(folder) / "view.pdf", page_width=f"{SIZE[0]}pt")
        with pypdfium2.PdfDocument(path) as document:
            return np.array(document[0].render().to_pil().convert("RGB"))


def picture():
    return np.hstack([as_pdfium_shows(drawing) for drawing in drawings().values()])


def test_the_cut_through_the_shaft_has_the_area_of_its_profile():
    cut = assembly(clip_planes=fc.Plane(-1, 0, 0, cap=True))
    camera = fc.Camera(fc.Camera.look_at((99, 0, 0), (0, 0, 0)).view_from_world, height=100)
    (layer,) = fc.draw(cut, camera, (100, 100)).layers
    is_shaft = (layer.object_ids == 1) & (layer.face_ids == -1)
    assert abs(layer.map.areas[is_shaft].sum() - (10 * 52 - 4 * 0.5)) < 1e-3


if __name__ == "__main__":
    for name, drawing in drawings().items():
        for extension in ("svg", "pdf"):
            fc.export(drawing, f"{name}.{extension}", page_width="80mm")

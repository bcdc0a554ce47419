"""A trefoil knot with a colour at each vertex. Run this to write it to knot.ply."""

from pathlib import Path

import numpy as np

import facette as fc

ALONG, AROUND, RADIUS = 480, 40, 0.45


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def knot():
    """Vertices, quads and 8-bit colours."""
    t = np.linspace(0, 2 * np.pi, ALONG, endpoint=False)[:, None, None]
    s = np.linspace(0, 2 * np.pi, AROUND, endpoint=False)[None, :, None]
    curve = np.dstack(
        [np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    )
    forward = unit(np.roll(curve, -1, axis=0) - np.roll(curve, 1, axis=0))
    side = unit(np.cross(forward, (0, 0, 1)))
    vertices = curve + RADIUS * (np.cos(s) * side + np.sin(s) * np.cross(forward, side))

    here = np.arange(ALONG * AROUND).reshape(ALONG, AROUND)
    ahead = np.roll(here, -1, axis=0)
    quads = np.dstack([here, np.roll(here, -1, axis=1), np.roll(ahead, -1, axis=1), ahead])
    colors = (150, 135, 165) + (100, 70, -85) * np.cos(t + np.array([0, -1.3, 0.3])) + 0 * s
    return vertices.reshape(-1, 3), quads.reshape(-1, 4), colors.reshape(-1, 3).astype(np.uint8)


def write_ply(path):
    vertices, quads, colors = knot()
    lines = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property float {axis}" for axis in "xyz"]
    lines += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    lines += [f"element face {len(quads)}", "property list uchar int vertex_indices", "end_header"]
    lines += [
        "{:.5f} {:.5f} {:.5f} {} {} {}".format(*v, *c)
        for v, c in zip(vertices, colors, strict=True)
    ]
    lines += ["4 {} {} {} {}".format(*quad) for quad in quads]
    Path(path).write_text("\n".join(lines) + "\n")


def mesh():
    vertices, quads, colors = knot()
    return fc.Mesh(vertices, quads, vertex_colors=colors)


def picture():
    return fc.render(mesh(), size=(400, 320))


def test_the_tube_has_the_area_that_pappus_gives():
    length = 28.8263  # of the curve, by quadrature
    assert abs(mesh().area / (2 * np.pi * RADIUS * length) - 1) < 0.005


if __name__ == "__main__":
    write_ply("knot.ply")

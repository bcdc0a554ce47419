"""Small scenes whose pictures can be worked out by hand."""

import numpy as np

import facette as fc

K = [[50, 0, 31.5], [0, 50, 23.5], [0, 0, 1]]
CENTRE = (24, 32)


def camera(**lens):
    """64x48 at the origin, with OpenCV's axes: X right, Y down, Z forward."""
    return fc.Camera.from_opencv(K, np.eye(4), size=(64, 48), **lens)


def wall(z=2.0, half=1.0, slope=(0, 0), **settings):
    """A square on the plane Z = z + slope . (X, Y), whose front faces `camera`."""
    corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1.0]])
    vertices = np.column_stack([corners * half, z + corners * half @ slope])
    settings = {"material": fc.Unlit(), "uvs": (corners + 1) / 2} | settings
    return fc.Mesh(vertices, [[0, 1, 2, 3]], **settings)


def shot(scene, view=None, **options):
    return fc.render(scene, view or camera(), **options)


def data(scene, view=None, **options):
    """A frame with every output, so that tests share compiled code."""
    names = ("color", "depth", "normal", "object_id", "face_id", "triangle_id", "barycentric")
    return shot(scene, view, outputs=names, **options)


def centre_color(scene, **options):
    return tuple(shot(scene, **options).color[CENTRE].tolist())


def srgb(linear):
    """The 8-bit code of a linear value on the curved part of sRGB."""
    return 255 * (1.055 * np.asarray(linear) ** (1 / 2.4) - 0.055)

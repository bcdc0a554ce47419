"""Pictures of 100 x 100 pixels in which a unit is a pixel, and what can be measured in them."""

import numpy as np

import facette as fc

FRONT = fc.Camera.look_at((0, 0, 500), height=100, size=(100, 100))
ABOVE = fc.Camera.look_at((0, 500, 0), up=(0, 0, -1), height=100, size=(100, 100))

# Each pixel's centre, right of the picture's and above it
X, Y = np.meshgrid(np.arange(100) - 49.5, 49.5 - np.arange(100))


def card(width, height, at=(0, 0, 0), **settings):
    """A white rectangle that faces `FRONT`."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (width, height, 0) / 2
    return fc.Mesh(corners + at, [[0, 1, 2, 3]], **{"material": fc.Unlit("white")} | settings)


def alpha(scene, camera=FRONT, **options):
    return fc.render(scene, camera, **options).color[..., 3] / 255


def ink(scene, camera=FRONT, **options):
    """How far each pixel is from white paper, in the green channel."""
    return 1 - fc.render(scene, camera, background="white", **options).color[..., 1] / 255


def centroid(shares):
    return np.array([(shares * X).sum(), (shares * Y).sum()]) / shares.sum()


def distance_to(start, end):
    """From each pixel's centre to a segment."""
    offsets, way = np.dstack([X, Y]) - start, np.subtract(end, start)
    along = np.clip(offsets @ way / (way @ way), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * way, axis=2)

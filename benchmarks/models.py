"""Meshes, pictures and matrices for the benchmarks."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import facette as fc

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples" / "models"
FILES = {
    "spot": "spot/spot.obj",
    "bunny": "stanford-bunny.obj",
    "helmet": "flight_helmet.ply",
    "tray": "1002_tray_bottom.STL",
}


class Model(NamedTuple):
    """Centred, and scaled to reach 1 along its longest axis."""

    position: np.ndarray
    normal: np.ndarray
    uv: np.ndarray
    faces: np.ndarray


def path_of(name: str) -> Path:
    if not (path := SAMPLES / FILES[name]).is_file():
        raise SystemExit(f"the benchmarks need {path}; see docs/performance.md")
    return path


@cache
def model(name: str) -> Model:
    scene = fc.load(path_of(name))
    mesh = scene.objects.meshes[0]
    surface = mesh.surface()
    position = surface.take(mesh.vertices)
    low, high = mesh.bounds
    position = (position - (low + high) / 2) / (high - low).max() * 2
    uv = surface.take(mesh.uvs[0]) if mesh.uvs else position[:, :2]
    return Model(np.float32(position), surface.normals, np.float32(uv), surface.triangles)


def subdivided(coarse: Model) -> Model:
    """Each triangle as four, with the new vertices shared."""
    a, b, c = coarse.faces.T.astype(np.int64)
    ends = np.sort(np.stack([np.r_[a, b, c], np.r_[b, c, a]]), axis=0)
    keys, middles = np.unique(ends[0] << 32 | ends[1], return_inverse=True)
    ab, bc, ca = middles.reshape(3, -1) + len(coarse.position)
    faces = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=1).reshape(-1, 3)
    grown = [np.r_[x, (x[keys >> 32] + x[keys & 0xFFFFFFFF]) / 2] for x in coarse[:3]]
    return Model(*grown, np.int32(faces))


def square() -> Model:
    position = np.float32([[-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 1, 0]])
    normal = position + np.float32([0, 0, 1])
    return Model(position, normal, position[:, :2] / 2 + 0.5, np.int32([[0, 1, 2], [2, 1, 3]]))


def cube() -> Model:
    face, turns = square(), [turn(90 * i) for i in range(4)] + [turn(0, 90), turn(0, -90)]
    position = np.concatenate(
        [(face.position + np.float32([0, 0, 1])) @ t[:3, :3].T for t in turns]
    )
    normal = np.repeat([t[:3, 2] for t in turns], 4, axis=0)
    faces = np.concatenate([face.faces + 4 * i for i in range(6)])
    return Model(np.float32(position), np.float32(normal), np.tile(face.uv, (6, 1)), faces)


@cache
def pattern(side: int) -> np.ndarray:
    """Smooth colours with detail at several scales, and an alpha channel of leafy blobs."""
    x, y = np.meshgrid(*[np.arange(side) * (2 * np.pi / side)] * 2)
    waves = [np.sin(a * x) * np.cos(b * y) for a, b in ((3, 5), (17, 11), (side // 16, side // 8))]
    alpha = np.sin(4 * x + np.sin(3 * y)) * np.sin(4 * y) + 0.1
    return np.uint8(np.clip(np.dstack([*waves, alpha]) / 2 + 0.5, 0, 1) * 255)


def turn(yaw: float, pitch: float = 0) -> np.ndarray:
    (s, t), (c, d) = np.sin(np.radians([yaw, pitch])), np.cos(np.radians([yaw, pitch]))
    about_y = np.array([[c, 0, s, 0], [0, 1, 0, 0], [-s, 0, c, 0], [0, 0, 0, 1]])
    return np.array([[1, 0, 0, 0], [0, d, -t, 0], [0, t, d, 0], [0, 0, 0, 1]]) @ about_y


def move(x: float, y: float, z: float, scale: float = 1) -> np.ndarray:
    return np.array([[scale, 0, 0, x], [0, scale, 0, y], [0, 0, scale, z], [0, 0, 0, 1]], float)


def perspective(size: tuple[int, int], near: float = 0.5, far: float = 50) -> np.ndarray:
    """A vertical field of view of 45 degrees."""
    f, depth = 1 / np.tan(np.pi / 8), near - far
    rows = (
        [f * size[1] / size[0], 0, 0, 0],
        [0, f, 0, 0],
        [0, 0, (far + near) / depth, 2 * far * near / depth],
    )
    return np.array([*rows, [0, 0, -1, 0]])

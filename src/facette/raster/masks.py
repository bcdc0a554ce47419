"""Where each object shows in a picture, and where it would show if nothing hid it."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from facette.scene.camera import Camera, Size
from facette.scene.node import Node
from facette.scene.objects import Objects
from facette.scene.scene import Scene

Box = tuple[int, int, int, int]

_GRID = 64  # cells a side, on which objects are found to lie apart


@dataclass(frozen=True, eq=False)
class ObjectMask:
    """One object in one picture. Boxes are (x, y, width, height) in whole pixels, as in COCO."""

    object_id: int
    name: str
    size: Size
    # Places in the flattened picture, so that many objects take no more room than they cover.
    _visible: np.ndarray = field(repr=False)
    _whole: np.ndarray = field(repr=False)

    @property
    def visible(self) -> np.ndarray:
        """Boolean (height, width): where the object is the nearest surface."""
        return self._mask(self._visible)

    @property
    def whole(self) -> np.ndarray:
        """Boolean (height, width): where it would show with all other objects taken away."""
        return self._mask(self._whole)

    @property
    def visible_box(self) -> Box | None:
        return self._box(self._visible)

    @property
    def whole_box(self) -> Box | None:
        return self._box(self._whole)

    @property
    def visible_pixels(self) -> int:
        return len(self._visible)

    @property
    def whole_pixels(self) -> int:
        return len(self._whole)

    @property
    def visible_fraction(self) -> float:
        """The share of `whole` that is visible; 0 for an object outside the picture."""
        return self.visible_pixels / max(self.whole_pixels, 1)

    def _mask(self, places: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.size[::-1], bool)
        mask.reshape(-1)[places] = True
        return mask

    def _box(self, places: np.ndarray) -> Box | None:
        if not len(places):
            return None
        rows, columns = np.divmod(places, self.size[0])
        return int(columns.min()), int(rows.min()), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1


def places_by_id(object_id: np.ndarray, count: int) -> list[np.ndarray]:
    """For each id below `count`, its ascending places in the flattened picture."""
    covered = np.flatnonzero(object_id >= 0).astype(np.int32)
    ids = object_id.reshape(-1)[covered]
    ends = np.bincount(ids, minlength=count).cumsum()
    return np.split(covered[np.argsort(ids, kind="stable")], ends)[:count]


def groups_apart(objects: Objects, camera: Camera, size: Size) -> list[list[int]]:
    """The objects in few groups, within which none can hide another."""
    groups: list[list[int]] = []
    taken: list[int] = []
    for index, cells in enumerate(_cells(objects, camera, size)):
        if not np.isfinite(objects.world_from_model[index]).all():
            continue
        group = next((n for n, others in enumerate(taken) if not others & cells), len(taken))
        if group == len(taken):
            groups.append([])
            taken.append(0)
        groups[group].append(index)
        taken[group] |= cells
    return groups


def _cells(objects: Objects, camera: Camera, size: Size) -> Iterator[int]:
    """For each object, a bit for each cell that it may touch. The outer cells reach on for ever."""
    # A lens moves what overlaps together, so a pinhole tells as much.
    corners = replace(camera, distortion=None).project(objects.corners(), size)
    is_bounded = np.isfinite(corners).all(axis=(1, 2)) & (corners[..., 2] > 0).all(axis=1)
    is_bounded &= np.array([mesh.kind == "triangles" for mesh in objects.meshes], bool)
    ends = np.stack([corners[..., :2].min(axis=1) - 1, corners[..., :2].max(axis=1) + 1], axis=1)
    ends = np.where(is_bounded[:, None, None], ends * _GRID / size, [[0], [_GRID]])
    for (left, top), (right, bottom) in ends.clip(0, _GRID - 1).astype(int).tolist():
        row = (2 << right) - (1 << left)
        yield sum(row << _GRID * y for y in range(top, bottom + 1))


def with_only(scene: Scene, ids: list[int]) -> Scene:
    """A scene of some objects, in this order, each where it stands and in its pose."""
    objects, nodes = scene.objects, []
    for index in ids:
        mesh, world_from_model, _ = objects[index]
        if deformation := objects.deformation(index):
            still = dict.fromkeys(("joints", "joint_weights", "morph_weights"))
            mesh = mesh.replace(vertices=deformation.vertices(mesh), morph_targets=(), **still)
        planes = objects.node_planes.get(index)
        nodes.append(Node(mesh, transform=world_from_model, clip_planes=planes))
    part = copy(scene)
    part.root = Node(children=nodes)
    return part

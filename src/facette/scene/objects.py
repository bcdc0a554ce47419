"""Each place where a mesh appears, and measures of them all."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry import measures
from facette.scene.checks import frozen
from facette.scene.layout import Layout, versions_of, within_limit
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.plane import MAX_CLIP_PLANES, Plane
from facette.scene.skin import Deformation

# Points moved at a time, so that temporaries stay in cache.
_BATCH = 1 << 13


class SceneObject(NamedTuple):
    """One mesh in one place."""

    mesh: Mesh
    world_from_model: np.ndarray
    node: Node

    @property
    def name(self) -> str:
        return self.node.name or self.mesh.name


class _Seating(NamedTuple):
    """How objects hang on the places of a layout."""

    places: np.ndarray
    instanced: list[tuple[slice, np.ndarray]]
    skinned: dict[int, list[int]]
    """The objects that each place's skin carries."""

    def posed(self, layout: Layout) -> dict[str, Any]:
        """The members of `Objects` that change when nodes move."""
        world_from_model = layout.world_from_node.take(self.places, axis=0)
        for span, node_from_instance in self.instanced:
            world_from_model[span] = world_from_model[span] @ node_from_instance
        model_from_bind: dict[int, np.ndarray] = {}
        for place, world_from_skin, joint_matrices in _bound_skins(layout, list(self.skinned)):
            world_from_model[self.skinned[place]] = world_from_skin
            model_from_bind |= dict.fromkeys(self.skinned[place], joint_matrices)
        return {
            "world_from_model": frozen(world_from_model),
            "model_from_bind": model_from_bind,
            "_node_versions": layout.versions[self.places],
        }


@dataclass(frozen=True, eq=False, repr=False)
class Objects(Sequence[SceneObject]):
    """A list of `SceneObject`, indexed by object id, and stored by column for renderers."""

    meshes: list[Mesh]
    world_from_model: np.ndarray
    nodes: list[Node]
    model_from_bind: dict[int, np.ndarray]
    """The joint matrices of the objects that are skinned."""
    node_planes: dict[int, tuple[Plane, ...]]
    """The clip planes that objects get from their nodes and from the nodes above those."""
    _seating: _Seating
    _node_versions: np.ndarray
    _measured: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, layout: Layout) -> "Objects":
        meshes: list[Mesh] = []
        nodes: list[Node] = []
        places: list[int] = []
        instanced = []
        skinned: dict[int, list[int]] = {}
        for place, node in enumerate(layout.nodes):
            for mesh in node.meshes:
                count = 1
                if node.instances is not None:
                    count = len(node.instances)
                    within_limit(len(meshes) + count)
                    instanced.append((slice(len(meshes), len(meshes) + count), node.instances))
                elif node.skin is not None and mesh.joints is not None:
                    skinned.setdefault(place, []).append(len(meshes))
                meshes += [mesh] * count
                nodes += [node] * count
                places += [place] * count
        seating, planes = (
            _Seating(np.array(places, int), instanced, skinned),
            _planes(layout, places),
        )
        return cls(
            meshes=meshes,
            nodes=nodes,
            node_planes=planes,
            _seating=seating,
            **seating.posed(layout),
        )

    def moved(self, layout: Layout) -> "Objects":
        """The same objects in a layout that is `refreshed`."""
        return replace(self, **self._seating.posed(layout))

    def moved_since(self, before: "Objects") -> np.ndarray | None:
        """The ids of those with another place or pose, or None if these are other objects."""
        if before._seating is not self._seating:
            return None
        differs = (self.world_from_model != before.world_from_model).any(axis=(1, 2))
        for index, joints in self.model_from_bind.items():
            differs[index] |= not np.array_equal(joints, before.model_from_bind[index])
        return np.flatnonzero(differs | (self._node_versions != before._node_versions))

    def __len__(self) -> int:
        return len(self.meshes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        return SceneObject(self.meshes[index], self.world_from_model[index], self.nodes[index])

    def __repr__(self) -> str:
        return f"<{len(self)} objects>"

    def ids_by_mesh(self) -> dict[Mesh, list[int]]:
        """The objects that show each distinct mesh."""
        return _ids_by_mesh(self.meshes)

    def alike(self, among: Iterable[int] | None = None) -> Iterator[list[int]]:
        """The objects that have faces, in groups that differ only in where they are.

        One that has a pose or reflects stands alone.
        """
        for mesh, ids in _ids_by_mesh(self.meshes, among).items():
            if not mesh.face_count:
                continue
            if len(ids) == 1 or mesh.joints is not None or mesh.morph_targets or mesh.reflects:
                yield from ([index] for index in ids)
                continue
            groups: dict[tuple[bool, object], list[int]] = {}
            for index in ids:
                key = self.mirrored[index], self.node_planes.get(index)
                groups.setdefault(key, []).append(index)
            yield from groups.values()

    @cached_property
    def mirrored(self) -> list[bool]:
        """Whether each object's transform is a reflection."""
        (a, b, c), (d, e, f), (g, h, i) = self.world_from_model[:, :3, :3].transpose(1, 2, 0)
        with np.errstate(all="ignore"):  # several times as fast as np.linalg.det
            return (a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0).tolist()

    def planes(self, index: int) -> tuple[Plane, ...]:
        """All the clip planes that cut an object: the scene's, its nodes' and its mesh's."""
        planes = self.node_planes.get(index, ()) + self.meshes[index].clip_planes
        planes = tuple(dict.fromkeys(planes)) if planes else ()
        if len(planes) > MAX_CLIP_PLANES:
            raise Error(
                f"{self.meshes[index]!r} is cut by {len(planes)} clip planes, counting those of "
                f"its nodes and the scene; the limit is {MAX_CLIP_PLANES}"
            )
        return planes

    def deformation(self, index: int) -> Deformation | None:
        """How an object's mesh is morphed and skinned, or None if it is neither."""
        mesh, joint_matrices = self.meshes[index], self.model_from_bind.get(index)
        if joint_matrices is None and not mesh.morph_targets:
            return None
        mesh.notice_morph_edits()
        return Deformation.of(mesh, self.nodes[index], joint_matrices)

    def shapes(self) -> list[Mesh]:
        """Each object's surface in model space, with any deformation carried out, for measuring."""
        shapes = list(self.meshes)
        for index in np.flatnonzero(self._at_rest()[1]).tolist():
            mesh = shapes[index]
            if deformation := self.deformation(index):
                key = (mesh, self.nodes[index], id(deformation.model_from_bind))
                if self._shapes.get(key, (None,))[0] != mesh.version:
                    shape = Mesh(
                        frozen(deformation.vertices(mesh)), mesh.primitives, kind=mesh.kind
                    )
                    self._shapes[key] = mesh.version, shape
                shapes[index] = self._shapes[key][1]
        return shapes

    def _at_rest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each object's box in model space, and whether it can bend. Only edits are measured."""
        versions, count = versions_of(self.meshes), len(self)
        seen, boxes, bends = self._measured.get("at rest") or (
            -1,
            np.empty((count, 2, 3)),
            np.empty(count, bool),
        )
        if edited := np.flatnonzero(versions != seen).tolist():
            boxes, bends = boxes.copy(), bends.copy()
            for mesh, ids in _ids_by_mesh(self.meshes, edited).items():
                rows = ids if len(ids) > 1 else ids[0]
                boxes[rows] = _box(mesh)
                bends[rows] = bool(mesh.morph_targets) or mesh.joints is not None
            self._measured["at rest"] = versions, boxes, bends
        return boxes, bends

    @cached_property
    def _shapes(self) -> dict[Any, tuple[int, Mesh]]:
        return {}

    def corners(self) -> np.ndarray:
        """Each object's own bounding box in the world, (n, 8, 3); NaN where it has no points."""
        boxes, bends = self._at_rest()
        if bends.any():
            boxes, shapes = boxes.copy(), self.shapes()
            boxes[bends] = [_box(shapes[index]) for index in np.flatnonzero(bends)]
        linear, offset = self.world_from_model[:, :3, :3], self.world_from_model[:, None, :3, 3]
        with np.errstate(over="ignore", invalid="ignore"):
            return measures.box_corners(boxes) @ linear.mT + offset

    def outline(self, boxed: np.ndarray, without: Sequence[int] = ()) -> Iterator[np.ndarray]:
        """Batches (3, n) of world points whose hull holds everything.

        They are the vertices of the objects or, where `boxed` is true, the corners of their boxes.
        """
        corners, shapes = self.corners(), self.shapes()
        placed = np.isfinite(corners).all(axis=(1, 2))
        placed[list(without)] = False
        if (placed & boxed).any():
            yield corners[placed & boxed].reshape(-1, 3).T
        for index in np.flatnonzero(placed & ~boxed):
            points, matrix = shapes[index].points, self.world_from_model[index]
            for at in range(0, len(points), _BATCH):
                yield matrix[:3, :3] @ points[at : at + _BATCH].T + matrix[:3, 3:]

    def bounds(self) -> np.ndarray | None:
        # A box stays tight if each world axis follows a single axis of the model.
        aligned = (np.count_nonzero(self.world_from_model[:, :3, :3], axis=2) <= 1).all(axis=1)
        boxes = [measures.bounding_box(points.T) for points in self.outline(boxed=aligned)]
        return measures.bounding_box(np.array(boxes).reshape(-1, 3))

    def lowest(self, up: np.ndarray) -> float:
        """The least height of any vertex along a unit vector, or 0 if there is none."""
        aligned = np.count_nonzero(up @ self.world_from_model[:, :3, :3], axis=1) <= 1
        return min((float((up @ points).min()) for points in self.outline(aligned)), default=0.0)

    def area(self) -> float:
        # Where a transform scales evenly, its metric is that scale squared times the identity.
        linear = self.world_from_model[:, :3, :3]
        with np.errstate(over="ignore", invalid="ignore"):
            metric = linear.mT @ linear
            stretch = np.einsum("nii->n", metric) / 3
            skew = np.abs(metric - stretch[:, None, None] * np.eye(3)).max(axis=(1, 2))
        return sum(
            mesh.area * float(stretch[index])
            if skew[index] <= 1e-7 * stretch[index]
            else measures.surface_area(mesh.vertices, mesh.triangles, linear[index])
            for index, mesh in enumerate(self.shapes())
        )


def _box(mesh: Mesh) -> np.ndarray:
    bounds = mesh.bounds
    return np.full((2, 3), np.nan) if bounds is None else bounds


def _ids_by_mesh(meshes: list[Mesh], among: Iterable[int] | None = None) -> dict[Mesh, list[int]]:
    ids: dict[Mesh, list[int]] = {}
    for index in range(len(meshes)) if among is None else among:
        ids.setdefault(meshes[index], []).append(index)
    return ids


def _planes(layout: Layout, places: list[int]) -> dict[int, tuple[Plane, ...]]:
    """The clip planes that are in force at each of these places, where there are any."""
    own = [vars(node).get("clip_planes", ()) for node in layout.nodes]
    if not any(own):
        return {}
    for place, parent in enumerate(layout.parents.tolist()[1:], 1):
        own[place] = tuple(dict.fromkeys(own[parent] + own[place])) if own[place] else own[parent]
    return {index: own[place] for index, place in enumerate(places) if own[place]}


def _bound_skins(layout: Layout, places: list[int]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """`Skin.bind` for the nodes at these places.

    Where a whole model appears several times, each appearance follows its own joints.
    """
    appearances: dict[Node, list[int]] = {}
    for place, node in enumerate(layout.nodes if places else ()):
        appearances.setdefault(node, []).append(place)
    bound = {}
    for place in places:
        node = layout.nodes[place]
        skin, turn = node.skin, bisect_left(appearances[node], place)
        assert skin is not None
        if (skin, turn) not in bound:
            for joint in skin.joints:
                if joint not in appearances:
                    raise Error(f"the skin of {node!r} has a joint that is not in the scene")
            joints = [appearances[joint][turn % len(appearances[joint])] for joint in skin.joints]
            with np.errstate(all="ignore"):
                bound[skin, turn] = skin.bind(layout.world_from_node[joints])
        yield place, *bound[skin, turn]

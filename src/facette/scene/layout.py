"""The node tree laid out flat, with everything placed in the world."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry import measures
from facette.geometry.transforms import accumulate, transform_points
from facette.scene.checks import frozen
from facette.scene.mesh import Mesh
from facette.scene.node import Node

MAX_PLACEMENTS = 10_000_000
"""The most nodes and objects in a scene, counting each place where a shared one appears."""

# Points moved at a time, so that temporaries stay in cache.
_BATCH = 1 << 13


class Layout(NamedTuple):
    """Each place where a node appears, depth first. A root's parent is -1."""

    nodes: list[Node]
    parents: np.ndarray
    world_from_node: np.ndarray


def lay_out(root: Node) -> Layout:
    nodes: list[Node] = []
    parents: list[int] = []
    seen: set[Node] = set()
    checked = False
    pending = [(root, -1)]
    while pending:
        node, parent = pending.pop()
        if node in seen and not checked:
            _check_shared_nodes(root)
            checked = True
        seen.add(node)
        if children := node.children:
            pending += [(child, len(nodes)) for child in reversed(children)]
        nodes.append(node)
        parents.append(parent)
    parent_of = np.array(parents)
    with np.errstate(over="ignore", invalid="ignore"):
        world_from_node = accumulate(np.array([node.transform for node in nodes]), parent_of)
    return Layout(nodes, parent_of, frozen(world_from_node))


def _check_shared_nodes(root: Node) -> None:
    """Refuse cycles, and sharing that multiplies beyond the limit, visiting each node once."""
    sizes: dict[Node, int] = {}
    entered = {root}
    path = [(root, iter(root.children))]
    while path:
        node, children = path[-1]
        child = next(children, None)
        if child is None:
            sizes[node] = _within_limit(1 + sum(sizes[below] for below in node.children))
            path.pop()
        elif child not in entered:
            entered.add(child)
            path.append((child, iter(child.children)))
        elif child not in sizes:
            raise Error(f"the nodes form a cycle: {child!r} is its own descendant")


def _within_limit(count: int) -> int:
    if count > MAX_PLACEMENTS:
        raise Error(f"the scene has more than the limit of {MAX_PLACEMENTS:,} nodes or objects")
    return count


class SceneObject(NamedTuple):
    """One mesh in one place."""

    mesh: Mesh
    world_from_model: np.ndarray
    node: Node

    @property
    def name(self) -> str:
        return self.node.name or self.mesh.name


@dataclass(frozen=True, eq=False, repr=False)
class Objects(Sequence[SceneObject]):
    """A list of `SceneObject`, indexed by object id, and stored by column for renderers."""

    meshes: list[Mesh]
    world_from_model: np.ndarray
    nodes: list[Node]

    @classmethod
    def of(cls, layout: Layout) -> "Objects":
        meshes: list[Mesh] = []
        nodes: list[Node] = []
        places: list[int] = []
        instanced = []
        for place, node in enumerate(layout.nodes):
            for mesh in node.meshes:
                count = 1
                if node.instances is not None:
                    count = len(node.instances)
                    _within_limit(len(meshes) + count)
                    instanced.append((slice(len(meshes), len(meshes) + count), node.instances))
                meshes += [mesh] * count
                nodes += [node] * count
                places += [place] * count
        world_from_model = layout.world_from_node[places]
        for span, node_from_instance in instanced:
            world_from_model[span] = world_from_model[span] @ node_from_instance
        return cls(meshes, frozen(world_from_model), nodes)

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
        ids: dict[Mesh, list[int]] = {}
        for index, mesh in enumerate(self.meshes):
            ids.setdefault(mesh, []).append(index)
        return ids

    def corners(self) -> np.ndarray:
        """Each object's own bounding box in the world, (n, 8, 3); NaN where it has no points."""
        boxes = np.full((len(self), 2, 3), np.nan)
        for mesh, ids in self.ids_by_mesh().items():
            if (bounds := mesh.bounds) is not None:
                boxes[ids] = bounds
        linear, offset = self.world_from_model[:, :3, :3], self.world_from_model[:, None, :3, 3]
        with np.errstate(over="ignore", invalid="ignore"):
            return measures.box_corners(boxes) @ linear.mT + offset

    def outline(self, boxed: np.ndarray) -> Iterator[np.ndarray]:
        """Batches of world points whose hull holds everything.

        They are the vertices of the objects or, where `boxed` is true, the corners of their boxes.
        """
        corners = self.corners()
        placed = np.isfinite(corners).all(axis=(1, 2))
        if (placed & boxed).any():
            yield corners[placed & boxed].reshape(-1, 3)
        for index in np.flatnonzero(placed & ~boxed):
            points = self.meshes[index].points
            for at in range(0, len(points), _BATCH):
                yield transform_points(self.world_from_model[index], points[at : at + _BATCH])

    def bounds(self) -> np.ndarray | None:
        # A box stays tight if each world axis follows a single axis of the model.
        aligned = (np.count_nonzero(self.world_from_model[:, :3, :3], axis=2) <= 1).all(axis=1)
        boxes = [measures.bounding_box(points) for points in self.outline(boxed=aligned)]
        return measures.bounding_box(np.array(boxes).reshape(-1, 3))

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
            for index, mesh in enumerate(self.meshes)
        )

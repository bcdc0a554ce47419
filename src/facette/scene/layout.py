"""The node tree laid out flat, with everything placed in the world."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.geometry.transforms import accumulate
from facette.scene.animation import Animation
from facette.scene.camera import Camera
from facette.scene.checks import Editable, frozen
from facette.scene.light import Light
from facette.scene.node import Node

MAX_PLACEMENTS = 10_000_000
"""The most nodes and objects in a scene, counting each place where a shared one appears."""


class Layout(NamedTuple):
    """Each place where a node appears, depth first. A root's parent is -1."""

    nodes: list[Node]
    parents: np.ndarray
    parent_from_node: np.ndarray
    world_from_node: np.ndarray
    versions: np.ndarray
    rearrangements: list[int]
    lights: dict[int, Light]
    cameras: dict[int, Camera]
    animations: tuple[Animation, ...]

    def refreshed(self) -> "Layout | None":
        """With the nodes where they are now, or None if more than their poses has changed."""
        versions = versions_of(self.nodes)
        moved = np.flatnonzero(versions != self.versions).tolist()
        if not moved:
            return self
        if any(self.nodes[place].rearrangements != self.rearrangements[place] for place in moved):
            return None
        parent_from_node = self.parent_from_node.copy()
        parent_from_node[moved] = Node.transforms([self.nodes[place] for place in moved])
        return self._replace(
            parent_from_node=parent_from_node,
            world_from_node=_in_world(parent_from_node, self.parents),
            versions=versions,
        )


def _in_world(parent_from_node: np.ndarray, parents: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        return frozen(accumulate(parent_from_node, parents))


def versions_of(things: Sequence[Editable]) -> np.ndarray:
    return np.fromiter([thing.version for thing in things], int, len(things))


def lay_out(root: Node) -> Layout:
    nodes: list[Node] = []
    parents: list[int] = []
    seen: set[Node] = set()
    checked = False
    pending = [(root, -1)]
    while pending:
        node, parent = pending.pop()
        if node in seen and not checked:
            within_limit(placements(root)[root])
            checked = True
        seen.add(node)
        if children := node.children:
            pending += [(child, len(nodes)) for child in reversed(children)]
        nodes.append(node)
        parents.append(parent)
    parent_of, parent_from_node = np.array(parents), Node.transforms(nodes)
    return Layout(
        nodes,
        parent_of,
        parent_from_node,
        _in_world(parent_from_node, parent_of),
        versions_of(nodes),
        [node.rearrangements for node in nodes],
        _held(nodes, "light"),
        _held(nodes, "camera"),
        tuple(dict.fromkeys(chain.from_iterable(_held(nodes, "animations").values()))),
    )


def _held(nodes: list[Node], slot: str) -> dict[int, Any]:
    return {
        place: held
        for place, node in enumerate(nodes)
        if (held := vars(node).get(slot)) is not None
    }


def placements(root: Node) -> dict[Node, int]:
    """How many nodes and objects each node stands for, up to just past the limit.

    Sharing can make that exponential, so each node is visited only once. Cycles are refused.
    """
    sizes: dict[Node, int] = {}
    entered = {root}
    path = [(root, iter(root.children))]
    while path:
        node, children = path[-1]
        child = next(children, None)
        if child is None:
            own = max(1, len(node.meshes) * (1 if node.instances is None else len(node.instances)))
            sizes[node] = min(own + sum(map(sizes.__getitem__, node.children)), MAX_PLACEMENTS + 1)
            path.pop()
        elif child not in entered:
            entered.add(child)
            path.append((child, iter(child.children)))
        elif child not in sizes:
            raise Error(f"the nodes form a cycle: {child!r} is its own descendant")
    return sizes


def within_limit(count: int) -> int:
    if count > MAX_PLACEMENTS:
        raise Error(f"the scene has more than the limit of {MAX_PLACEMENTS:,} nodes or objects")
    return count

"""Poses and vertices for each of many frames, applied without touching the scene itself."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from facette.errors import Error
from facette.scene import checks
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.scene import Scene


class Changes:
    """The `poses` and `vertices` of `render_many`, checked against a scene."""

    def __init__(self, scene: Scene, poses: Any, vertices: Any) -> None:
        poses, vertices = _mapping(poses, "poses"), _mapping(vertices, "vertices")
        self._nodes = list(scene.root.walk()) if poses or vertices else []
        owners: dict[Any, list[Node]] = {}
        for node in self._nodes:
            for key in (node, node.name, *dict.fromkeys(node.meshes)):
                owners.setdefault(key, []).append(node)

        self.poses: dict[Node, np.ndarray] = {}
        self.vertices: dict[Mesh, np.ndarray] = {}
        self.lengths: dict[str, int] = {}
        """The number of frames that each gives."""
        for key, matrices in poses.items():
            name, nodes = f"poses[{key!r}]", owners.get(key, [])
            if len(nodes) != 1:
                cause = (
                    f"fits {len(nodes)} nodes; give the Node" if nodes else "is not in the scene"
                )
                raise Error(f"{key!r} in poses {cause}")
            self.poses[nodes[0]] = checks.affine(matrices, name, (None, 4, 4))
            self._count(name, self.poses[nodes[0]])
        for mesh, points in vertices.items():
            if not isinstance(mesh, Mesh) or mesh not in owners:
                raise Error(f"{mesh!r} in vertices is not a Mesh of the scene")
            name = f"vertices[{mesh!r}]"
            self.vertices[mesh] = checks.numbers(points, name, (None, len(mesh.vertices), 3))
            self._count(name, self.vertices[mesh])
        self._holders = [node for mesh in self.vertices for node in owners[mesh]]
        self._shaped: dict[Mesh, Mesh] = {}
        self._stand_in: tuple[Scene, Scene, dict[Node, Node]] | None = None

    def _count(self, name: str, values: np.ndarray) -> None:
        if len(values) not in self.lengths.values():
            self.lengths[name + "'" * (name in self.lengths)] = len(values)

    def poses_in(self, posed: Scene) -> dict[Node, np.ndarray]:
        """`poses` for the nodes of the scene at some time of its animation, which are copies."""
        twins = self._twins(posed)
        return {twins[node]: matrices for node, matrices in self.poses.items()}

    def applied(self, posed: Scene, frame: int) -> Scene:
        """That scene with one frame's changes. It lasts until the next call."""
        if not (self.poses or self.vertices):
            return posed
        if self._stand_in is None or self._stand_in[0] is not posed:
            own = copy(posed)
            own.root = posed.root.posed({})
            self._stand_in = posed, own, (twins := self._twins(own))
            self._shaped = {mesh: mesh.replace(vertices=mesh.vertices) for mesh in self.vertices}
            for node in self._holders:
                twins[node].meshes = [self._shaped.get(mesh, mesh) for mesh in node.meshes]
        _, own, twins = self._stand_in
        for node, matrices in self.poses.items():
            twins[node].transform = matrices[frame]
        for mesh, points in self.vertices.items():
            self._shaped[mesh].vertices = points[frame]
        return own

    def _twins(self, posed: Scene) -> dict[Node, Node]:
        return dict(zip(self._nodes, posed.root.walk(), strict=True))


def _mapping(value: Any, name: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping | None):
        raise Error(f"{name} must be a dict by node or mesh, not {type(value).__name__}")
    return value or {}

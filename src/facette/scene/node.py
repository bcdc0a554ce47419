"""Nodes place meshes, cameras and lights, and other nodes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facette.errors import Error
from facette.geometry.transforms import (
    compose,
    decompose,
    quaternion_about,
    quaternion_from_rotation,
)
from facette.scene import checks
from facette.scene.animation import Animation, Pose
from facette.scene.camera import Camera
from facette.scene.checks import Editable, Field, frozen, instance_of, optional
from facette.scene.light import Light
from facette.scene.mesh import Mesh
from facette.scene.plane import Plane, as_planes
from facette.scene.skin import Skin

_PARTS = ("translation", "rotation", "scale")
_IDENTITY = frozen(np.eye(4))
_AT_REST = tuple(frozen(np.array(part, float)) for part in [(0, 0, 0), (0, 0, 0, 1), (1, 1, 1)])


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _meshes(value: Any, name: str) -> tuple[Mesh, ...]:
    return tuple(instance_of(Mesh)(mesh, name) for mesh in _several(value))


def _instances(value: Any, name: str) -> np.ndarray:
    return checks.affine(value, name, (None, 4, 4))


def _quaternion(value: Any) -> np.ndarray:
    rotation = checks.finite(value, "rotation", (4,), (3, 3))
    if rotation.ndim == 1:
        return rotation
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) or np.linalg.det(rotation) < 0:
        raise Error("rotation is not a rotation matrix; put scale, shear or a mirror in transform")
    return frozen(quaternion_from_rotation(rotation))


def _scale(value: Any) -> np.ndarray:
    return frozen(checks.finite(value, "scale", (3,), ()) * np.ones(3))


class Node(Editable):
    """A coordinate system within its parent's. A node or mesh may appear in several places.

    Args:
        meshes: a Mesh, or several.
        children: nodes; a mesh, light or camera among them gets a node of its own.
        transform: the 4x4 `parent_from_node`. Or give any of the next three.
        translation: applied last.
        rotation: a quaternion (x, y, z, w) or a 3x3 matrix. See also `rotate`.
        scale: one number or three, applied first.
        instances: (n, 4, 4) `node_from_instance`. The meshes are drawn once for each.
        morph_weights: these override those of the meshes.
        skin: the joints that carry those of the meshes that have `joints`.
        animations: of nodes here or below. They go wherever this node goes.
        clip_planes: these cut all meshes here and below. They are in world space.
    """

    last_edit: ClassVar[object] = object()
    """A new object after any change to any node. A scene keeps its layout while this lasts."""
    rearrangements = 0
    """How many of its edits were to more than its transform and its morph weights."""

    meshes = Field(_meshes, ())
    camera = Field(optional(instance_of(Camera)), None)
    light = Field(optional(instance_of(Light)), None)
    instances = Field(optional(_instances), None)
    morph_weights = Field(optional(checks.series), None)
    skin = Field(optional(instance_of(Skin)), None)
    animations = Field(checks.tuple_of(Animation), ())
    clip_planes = Field(as_planes, ())
    name = Field(instance_of(str), "")

    def __init__(
        self,
        meshes: Mesh | Iterable[Mesh] | None = None,
        children: "Member | Iterable[Member]" = (),
        *,
        transform: ArrayLike | None = None,
        translation: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        camera: Camera | None = None,
        light: Light | None = None,
        instances: ArrayLike | None = None,
        morph_weights: ArrayLike | None = None,
        skin: Skin | None = None,
        animations: Sequence[Animation] | None = None,
        clip_planes: Plane | Sequence[Plane] | None = None,
        name: str = "",
    ) -> None:
        self._children: list[Node] = []
        # The transform is kept as a matrix, as parts, or both; the missing one is made on demand.
        self._matrix: np.ndarray | None = _IDENTITY
        self._parts: tuple[np.ndarray, ...] | None = _AT_REST
        if transform is not None and any(p is not None for p in (translation, rotation, scale)):
            raise Error("give a node either transform, or translation, rotation and scale")
        settings = {
            "meshes": meshes,
            "transform": transform,
            "translation": translation,
            "rotation": rotation,
            "scale": scale,
            "camera": camera,
            "light": light,
            "instances": instances,
            "morph_weights": morph_weights,
            "skin": skin,
            "animations": animations,
            "clip_planes": clip_planes,
            "name": name,
        }
        for key, value in settings.items():
            if value is not None:
                setattr(self, key, value)
        self.add(*_several(children))

    @property
    def children(self) -> tuple["Node", ...]:
        return tuple(self._children)

    @children.setter
    def children(self, members: "Iterable[Member]") -> None:
        self._children = [as_node(member) for member in _several(members)]
        self._edited()

    def add(self, *members: "Member") -> Self:
        """Append children."""
        self._children += [as_node(member) for member in members]
        self._edited()
        return self

    def remove(self, member: "Member") -> None:
        """Take out a node, mesh, light or camera, wherever it is in this node or below it."""
        found = False
        for node in list(self.walk()):
            for slot in ("children", "meshes"):
                if any(one is member for one in getattr(node, slot)):
                    setattr(node, slot, [one for one in getattr(node, slot) if one is not member])
                    found = True
            for slot in ("light", "camera"):
                if getattr(node, slot) is member:
                    setattr(node, slot, None)
                    found = True
        if not found:
            raise Error(f"cannot remove {member!r}: it is not there")

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, depth first, each once."""
        seen, pending = set(), [self]
        while pending:
            node = pending.pop()
            if node not in seen:
                seen.add(node)
                yield node
                pending += reversed(node._children)

    def find(self, name: str) -> "Node":
        """The first node of that name, here or below."""
        for node in self.walk():
            if node.name == name:
                return node
        raise Error(f"there is no node called {name!r}")

    @property
    def transform(self) -> np.ndarray:
        """The 4x4 `parent_from_node`."""
        if self._matrix is None:
            self._matrix = frozen(compose(self.translation, self.rotation, self.scale))
        return self._matrix

    @transform.setter
    def transform(self, value: ArrayLike) -> None:
        self._matrix, self._parts = checks.affine(value, "transform"), None
        self._moved()

    @staticmethod
    def transforms(nodes: Sequence["Node"]) -> np.ndarray:
        """The `transform` of each node. Those that are still in parts are composed together."""
        if in_parts := [node for node in nodes if node._matrix is None]:
            parts = map(np.array, zip(*(node._decomposed() for node in in_parts), strict=True))
            for node, matrix in zip(in_parts, frozen(compose(*parts)), strict=True):
                node._matrix = matrix
        return np.array([node._matrix for node in nodes])

    @staticmethod
    def place_all(
        nodes: Sequence["Node"], translations: ArrayLike, rotations: ArrayLike, scales: ArrayLike
    ) -> None:
        """Give each node a row of each array, with one check for all. Rotations are quaternions."""
        given = zip((translations, rotations, scales), _PARTS, _AT_REST, strict=True)
        parts = [checks.finite(rows, name, (len(nodes), len(rest))) for rows, name, rest in given]
        for node, own in zip(nodes, zip(*parts, strict=True), strict=True):
            node._parts, node._matrix = own, None
            node._moved()

    @property
    def translation(self) -> np.ndarray:
        return self._decomposed()[0]

    @translation.setter
    def translation(self, value: ArrayLike) -> None:
        # The other columns stay as they are, so that a matrix keeps its shear.
        translation = checks.point(value, "translation")
        if self._parts is not None:
            self._parts = (translation, *self._parts[1:])
        if self._matrix is not None:
            matrix = self._matrix.copy()
            matrix[:3, 3] = translation
            self._matrix = frozen(matrix)
        self._moved()

    @property
    def rotation(self) -> np.ndarray:
        """A quaternion (x, y, z, w)."""
        return self._decomposed()[1]

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        self._parts, self._matrix = (self.translation, _quaternion(value), self.scale), None
        self._moved()

    @property
    def scale(self) -> np.ndarray:
        return self._decomposed()[2]

    @scale.setter
    def scale(self, value: ArrayLike) -> None:
        self._parts, self._matrix = (self.translation, self.rotation, _scale(value)), None
        self._moved()

    def rotate(self, axis: ArrayLike, degrees: float) -> Self:
        """Turn the node in place, about a direction of its parent's space such as "y"."""
        turn = quaternion_about(checks.direction(axis, "axis"), checks.real(degrees, "degrees"))
        matrix = compose((0, 0, 0), turn, (1, 1, 1)) @ self.transform
        matrix[:3, 3] = self.transform[:3, 3]
        self.transform = matrix
        return self

    def posed(self, pose: Pose) -> "Node":
        """A still copy of this node and all below it, with the settings that `pose` gives."""
        copies = {node: object.__new__(type(node)) for node in self.walk()}
        skins: dict[Skin, Skin] = {}
        for node, copy in copies.items():
            settings = pose.get(node, {})
            state = vars(copy)
            state.update(vars(node), _children=[copies[child] for child in node._children])
            state.pop("animations", None)
            if (skin := node.skin) is not None:
                if skin not in skins:
                    skins[skin] = replace(
                        skin, joints=[copies.get(one, one) for one in skin.joints]
                    )
                state["skin"] = skins[skin]
            if "morph_weights" in settings:
                state["morph_weights"] = frozen(settings["morph_weights"])
            if not settings.keys().isdisjoint(_PARTS):
                copy._parts = tuple(map(frozen, map(settings.get, _PARTS, node._decomposed())))
                copy._matrix = None
        return copies[self]

    def _decomposed(self) -> tuple[np.ndarray, ...]:
        if self._parts is None:
            self._parts = tuple(map(frozen, decompose(self.transform)))
        return self._parts

    def _assign(self, name: str, value: Any) -> None:
        self.__dict__[name] = self._checked(name, value)
        self.rearrangements += name != "morph_weights"
        self._moved()

    def _edited(self) -> None:
        self.rearrangements += 1
        self._moved()

    def _moved(self) -> None:
        self.version += 1
        Node.last_edit = object()

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Node{name}: {len(self.meshes)} meshes, {len(self._children)} children>"


Member = Node | Mesh | Light | Camera


def as_node(member: Member) -> Node:
    """A node as it is; anything else in a node of its own."""
    if isinstance(member, Node):
        return member
    if isinstance(member, Mesh):
        return Node(member, name=member.name)
    if isinstance(member, Light):
        return Node(light=member, name=member.name)
    if isinstance(member, Camera):
        return Node(camera=member, name=member.name)
    if isinstance(root := getattr(member, "root", None), Node):
        return root
    raise Error(
        f"a scene holds meshes, nodes, lights, cameras and scenes, not {type(member).__name__}; "
        "facette.load reads files and trimesh objects"
    )

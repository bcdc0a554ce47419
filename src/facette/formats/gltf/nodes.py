"""The node tree of one scene, with its skins and instances."""

import numpy as np

from facette.errors import Error
from facette.formats.gltf.accessors import Accessors
from facette.formats.gltf.fixtures import read_camera, read_light
from facette.formats.gltf.meshes import Meshes
from facette.formats.gltf.record import Record
from facette.formats.limits import OBJECT_BYTES, check_node_count
from facette.geometry.transforms import compose
from facette.scene.checks import frozen
from facette.scene.layout import placements
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.skin import Skin

_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_IDENTITY = tuple(np.eye(4).ravel().tolist())
_INSTANCING = "EXT_mesh_gpu_instancing"


class Nodes:
    """Links all nodes first, so that a cycle is refused before any array is read."""

    def __init__(self, document: Record, accessors: Accessors, meshes: Meshes) -> None:
        self._accessors, self._meshes = accessors, meshes
        self._skins: dict[Record, Skin] = {}
        check_node_count(document.length("nodes"))
        records = document.records("nodes")
        self._nodes = {record: Node(name=record.name) for record in records}
        self._parents: dict[Node, Node] = {}
        for record, node in self._nodes.items():
            if "children" in record:
                node.children = children = self._follow(record, "children")
                self._parents |= dict.fromkeys(children, node)
        sizes = placements(Node(children=self._nodes.values()))

        scene = _chosen_scene(document)
        self.scene_name = "" if scene is None else scene.name
        self.roots = self._roots(document, scene)
        check_node_count(sum(sizes.get(root, 1) for root in self.roots))

        self._members = set(Node(children=self.roots).walk())
        hidden = self._hidden()
        for record, node in self._nodes.items():
            if node in self._members and node not in hidden:
                self._fill(record, node)
        self._adopt_joints()
        self.in_scene = {key: node for key, node in self._nodes.items() if node in self._members}
        """The scene's nodes by their records."""
        _place(self.in_scene)
        for record, node in self.in_scene.items():
            if "camera" in record:
                node.camera = read_camera(record.follow("camera", "cameras"), record.name)

    def _follow(self, record: Record, key: str) -> list[Node]:
        return [self._nodes[node] for node in record.follow_all(key, "nodes")]

    def _roots(self, document: Record, scene: Record | None) -> list[Node]:
        if scene is not None:
            listed = list(dict.fromkeys(self._follow(scene, "nodes")))
            # Some exporters list every node, not only the roots.
            below = Node(children=[child for node in listed for child in node.children])
            descendants = set(below.walk())
            return [node for node in listed if node not in descendants]
        # A file with no scene is a library of parts; show all that it has.
        if self._nodes:
            return [node for node in self._nodes.values() if node not in self._parents]
        meshes = document.records("meshes")
        return [Node(self._meshes.primitives(mesh), name=mesh.name) for mesh in meshes]

    def _hidden(self) -> set[Node]:
        tops = [
            node
            for record, node in self._nodes.items()
            if "extensions" in record
            and not record.extension("KHR_node_visibility").flag("visible", True)
        ]
        return set(Node(children=tops).walk())

    def _fill(self, record: Record, node: Node) -> None:
        if record.has_extension("KHR_lights_punctual"):
            lights = record.root.extension("KHR_lights_punctual")
            light = record.extension("KHR_lights_punctual").follow("light", "lights", lights)
            node.light = read_light(light)
        if "mesh" not in record:
            return
        node.meshes = self._meshes.primitives(record.follow("mesh", "meshes"))
        record.source.reserve(sum(map(_bytes_per_object, node.meshes)), record.path)
        if "weights" in record:
            node.morph_weights = record.numbers("weights", ())
        if record.has_extension(_INSTANCING):
            node.instances = self._instances(record.extension(_INSTANCING).record("attributes"))
        if "skin" in record and any(mesh.joints is not None for mesh in node.meshes):
            node.skin = skin = self._skin(record.follow("skin", "skins"))
            for mesh in node.meshes:
                skin.check(mesh)

    def _instances(self, attributes: Record) -> np.ndarray | None:
        parts = {
            key: self._accessors.floats(attributes, key.upper(), len(rest))
            for key, rest in _AT_REST.items()
            if key.upper() in attributes
        }
        counts = {len(values) for values in parts.values()}
        if len(counts) > 1:
            raise attributes.error("have different counts")
        if not counts:  # only the application's own attributes
            return None
        check_node_count(max(counts))
        attributes.source.reserve(OBJECT_BYTES * max(counts), attributes.path)
        return frozen(compose(*(_AT_REST | parts).values()))

    def _skin(self, record: Record) -> Skin:
        if record not in self._skins:
            joints, matrices = self._follow(record, "joints"), None
            if not joints:
                raise record.error("has no joints")
            if "inverseBindMatrices" in record:
                columns = self._accessors.floats(record, "inverseBindMatrices", 16)
                if len(columns) < len(joints):
                    raise record.error(f"has {len(joints)} joints but {len(columns)} matrices")
                matrices = _from_columns(columns[: len(joints)])
            self._skins[record] = Skin(joints, matrices)
        return self._skins[record]

    def _adopt_joints(self) -> None:
        """Add skeletons that an exporter has left out of the scene's list of nodes."""
        for skin in self._skins.values():
            for top in skin.joints:
                if top not in self._members:
                    while top in self._parents:
                        top = self._parents[top]
                    skeleton = set(top.walk())
                    self.roots = [root for root in self.roots if root not in skeleton] + [top]
                    self._members |= skeleton


def _bytes_per_object(mesh: Mesh) -> int:
    """A mesh that bends is measured anew for each node that shows it."""
    bends = mesh.morph_targets or mesh.joints is not None
    return OBJECT_BYTES + (mesh.vertices.nbytes if bends else 0)


def _chosen_scene(document: Record) -> Record | None:
    scenes, choice = document.records("scenes"), document.source.scene
    if choice is None:
        if scenes and "scene" in document:
            return document.follow("scene", "scenes")
        return scenes[0] if scenes else None
    for index, scene in enumerate(scenes):
        if choice in (index, scene.name):
            return scene
    listed = ", ".join(f"{index} {scene.name!r}" for index, scene in enumerate(scenes[:30]))
    raise Error(f"there is no scene {choice!r}; the file has {listed or 'none'}")


def _place(nodes: dict[Record, Node]) -> None:
    in_parts = {}
    for record, node in nodes.items():
        # Some exporters write an identity matrix beside the parts that they mean.
        if "matrix" in record and (matrix := record.floats("matrix", _IDENTITY)) != _IDENTITY:
            node.transform = _from_columns(np.array(matrix))[0]
        elif any(key in record for key in _AT_REST):
            in_parts[node] = [record.floats(key, rest) for key, rest in _AT_REST.items()]
    if in_parts:
        Node.place_all(list(in_parts), *zip(*in_parts.values(), strict=True))


def _from_columns(columns: np.ndarray) -> np.ndarray:
    """Column-major matrices as (n, 4, 4). Rounding noise in the last row is dropped."""
    matrices = columns.reshape(-1, 4, 4).mT.astype(np.float64, order="C")
    matrices[:, 3] = 0, 0, 0, 1
    return frozen(matrices)

"""COLLADA (.dae), through pycollada. A skinned or morphed mesh shows in its base shape."""

from collections.abc import Hashable
from xml.etree.ElementTree import Element

import numpy as np

from facette.formats.dae.document import TRANSFORMS, Document
from facette.formats.dae.effects import read_material
from facette.formats.dae.geometry import Part, read_geometry
from facette.formats.limits import OBJECT_BYTES
from facette.formats.source import Source
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.scene import Scene

_UP_AXES = {"X_UP": "x", "Z_UP": "z"}


def read(source: Source) -> Scene:
    document = Document(source)
    root = document.root
    instance = root.find("scene/instance_visual_scene")
    visual = None if instance is None else document.find("visual_scene", instance.get("url"))
    if visual is None:
        visual = root.find("*/visual_scene")
    if visual is None:  # a library of parts: show all that it has
        visual = Element("visual_scene")
        for geometry in root.findall("*/geometry"):
            visual.append(Element("instance_geometry", url=geometry.get("id", "")))
    with np.errstate(all="ignore"):
        top = _Nodes(document).tree(visual)
    up = _UP_AXES.get(root.findtext("asset/up_axis", "").strip().upper(), "y")
    return Scene(top, up=up, name=source.stem)


class _Nodes:
    """Builds each node, geometry and material once; instances share them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._nodes: dict[Element, Node] = {}
        self._unfilled: list[Element] = []
        self._geometries: dict[Element, list[Part]] = {}
        self._materials: dict[Hashable, Material | None] = {}
        self._meshes: dict[tuple[Mesh, Material | None], Mesh] = {}

    def tree(self, top: Element) -> Node:
        root = self._node(top)
        while self._unfilled:
            self._fill(self._unfilled.pop())
        return root

    def _node(self, element: Element) -> Node:
        if element not in self._nodes:
            self._nodes[element] = Node(name=element.get("name") or element.get("id", ""))
            self._unfilled.append(element)
        return self._nodes[element]

    def _fill(self, element: Element) -> None:
        document, node = self._document, self._nodes[element]
        meshes = []
        for child in element:
            if child.tag in TRANSFORMS:
                node.transform = node.transform @ document.transform(child)
            elif child.tag == "node":
                node.add(self._node(child))
            elif child.tag == "instance_node":
                if (target := document.required("node", child.get("url"))) is not None:
                    node.add(self._node(target))
            elif child.tag == "instance_geometry":
                meshes += self._bound(child, child.get("url"))
            elif child.tag == "instance_controller":
                node.add(self._controlled(child, node.name))
        node.meshes = meshes

    def _controlled(self, instance: Element, name: str) -> Node:
        """The geometry beneath a skin, a morph, or a skin on a morph."""
        url, transform = instance.get("url"), None
        for tag in ("skin", "morph"):
            controller = self._document.find("controller", url)
            if controller is not None and (step := controller.find(tag)) is not None:
                url = step.get("source")
                if (matrix := step.find("bind_shape_matrix")) is not None:
                    transform = self._document.transform(matrix)
        return Node(self._bound(instance, url), transform=transform, name=name)

    def _bound(self, instance: Element, url: str | None) -> list[Mesh]:
        """A geometry's meshes, with the materials that one instance of it binds."""
        geometry = self._document.required("geometry", url)
        if geometry is None:
            return []
        if geometry not in self._geometries:
            self._geometries[geometry] = read_geometry(self._document, geometry)
        parts = self._geometries[geometry]
        self._document.source.reserve(OBJECT_BYTES * len(parts), "its instances")
        bindings = {one.get("symbol"): one for one in instance.iter("instance_material")}
        meshes = []
        for part in parts:
            key = part.mesh, self._material(part, bindings.get(part.symbol))
            if key not in self._meshes:
                self._meshes[key] = part.mesh.replace(material=key[1])
            meshes.append(self._meshes[key])
        return meshes

    def _material(self, part: Part, binding: Element | None) -> Material | None:
        if binding is None:  # some exporters use the material's id as the symbol
            material = self._document.find("material", part.symbol)
        else:
            material = self._document.required("material", binding.get("target"))
        if material is None:
            return None
        uv_sets = {
            link.get("semantic"): part.uv_sets.index(link.get("input_set"))
            for link in (() if binding is None else binding.findall("bind_vertex_input"))
            if link.get("input_set") in part.uv_sets
        }
        key = material, bool(part.uv_sets), *uv_sets.items()
        if key not in self._materials:
            usable = uv_sets if part.uv_sets else None
            self._materials[key] = read_material(self._document, material, usable)
        return self._materials[key]

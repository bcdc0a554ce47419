"""3MF, with its materials and production extensions. The scene is in millimetres, with Z up."""

from xml.etree.ElementTree import Element

import numpy as np

from facette.errors import Error, FileError
from facette.formats.limits import OBJECT_BYTES
from facette.formats.markup import attribute, parse_xml
from facette.formats.source import Source
from facette.formats.threemf.meshes import read_meshes
from facette.formats.threemf.package import Package, part_key
from facette.formats.threemf.properties import Properties, numbers, whole_number
from facette.formats.threemf.tables import Tables
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.scene import Scene

_MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1.0,
    "centimeter": 10.0,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000.0,
}
# Parts of the namespaces whose meaning is kept. Slices only repeat what the meshes say.
_SUPPORTED = ("/core/", "/material/", "/production/", "/slice/", "/trianglesets/")


class _Model:
    """One model part."""

    def __init__(self, package: Package, name: str) -> None:
        self.name = name
        self.tables = Tables(package.source, package.read(name))
        self.root = parse_xml(package.source, self.tables.remainder, name)
        if self.root.tag != "model":
            raise Error(f"part {name!r} is not a 3MF model")
        for prefix in self.root.get("requiredextensions", "").split():
            namespace = self.root.get(f"xmlns:{prefix}", prefix)
            if not any(known in namespace for known in _SUPPORTED):
                raise Error(
                    f"it requires an extension that facette does not support: {namespace!r}"
                )
        listed = self.root.findall("resources/*[@id]")
        self.resources = {whole_number(element, "id"): element for element in listed}
        self.properties = Properties(package, self.resources, self.tables)


class _Assembly:
    """Turns build items and components into nodes. Each object is read once and then shared."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._models: dict[str, _Model] = {}
        self._contents: dict[Element, tuple[list[Mesh], Node | None]] = {}
        self._unfilled: list[tuple[Node, _Model, Element]] = []

    def model(self, name: str) -> _Model:
        if part_key(name) not in self._models:
            self._models[part_key(name)] = _Model(self._package, name)
        return self._models[part_key(name)]

    def build(self, model: _Model) -> list[Node]:
        items = [self._placed(model, item) for item in model.root.findall("build/item")]
        while self._unfilled:
            group, home, part = self._unfilled.pop()
            group.children = [self._placed(home, one) for one in part.findall("*/component")]
        return items

    def _placed(self, model: _Model, reference: Element) -> Node:
        if path := attribute(reference, "path"):
            model = self.model(path)
        id = whole_number(reference, "objectid")
        part = model.resources.get(id)
        if part is None or part.tag != "object":
            raise Error(f"object {id} is used, but {model.name!r} does not define it")
        if part not in self._contents:
            group = None
            if part.find("components") is not None:
                group = Node()
                self._unfilled.append((group, model, part))
            try:
                self._contents[part] = read_meshes(part, model.tables, model.properties), group
            except FileError:
                raise
            except Error as error:
                raise Error(f"object {id}: {error}") from error
        meshes, group = self._contents[part]
        self._package.source.reserve(OBJECT_BYTES * len(meshes), "its components")
        transform = _transform(reference)
        return Node(meshes, group or (), transform=transform, name=part.get("name", ""))


def _transform(reference: Element) -> np.ndarray | None:
    values = numbers(reference, "transform")
    if len(values) not in (0, 12):
        raise Error(f"a transform has {len(values)} numbers instead of 12")
    return np.vstack([values.reshape(4, 3).T, (0, 0, 0, 1)]) if len(values) else None


def read(source: Source) -> Scene:
    package = Package(source)
    assembly = _Assembly(package)
    model = assembly.model(package.main_model())
    unit = model.root.get("unit", "millimeter").strip().lower()
    if unit not in _MILLIMETRES:
        raise Error(f"the unit must be one of {', '.join(_MILLIMETRES)}, not {unit!r:.40}")
    with np.errstate(all="ignore"):
        scene = Scene(assembly.build(model), up="z", name=source.stem)
    scene.root.scale = _MILLIMETRES[unit]
    return scene

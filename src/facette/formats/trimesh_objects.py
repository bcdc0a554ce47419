"""trimesh's objects as scenes. They are known by their class names; trimesh is never imported."""

from typing import Any

import numpy as np

from facette.errors import Error
from facette.formats.meshes import flipped_uvs
from facette.images.reading import rgba_from_pillow
from facette.scene.checks import frozen
from facette.scene.color import Color
from facette.scene.material import PBR, BlinnPhong, Material
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.scene import Scene
from facette.scene.texture import Texture

# What trimesh reports for a colour that nobody has set.
_UNSET = (102, 102, 102, 255)


def trimesh_kinds(value: object) -> set[str]:
    """The names of the trimesh classes that `value` is an instance of."""
    classes = type(value).__mro__
    return {cls.__name__ for cls in classes if cls.__module__.partition(".")[0] == "trimesh"}


def from_trimesh(model: Any) -> Scene:
    """A copy of a `Trimesh`, `PointCloud`, `Path` or `Scene`."""
    converter = _Converter()
    if "Scene" not in trimesh_kinds(model):
        return Scene(converter.meshes(model, str(model.metadata.get("name", ""))))
    meshes = {key: converter.meshes(part, str(key)) for key, part in model.geometry.items()}
    nodes = []
    for name in model.graph.nodes_geometry:
        world_from_model, key = model.graph[name]
        nodes.append(Node(meshes.get(key), transform=world_from_model, name=str(name)))
    return Scene(nodes)


class _Converter:
    """Converts each material and picture once."""

    def __init__(self) -> None:
        self._materials: dict[int, Material] = {}
        self._textures: dict[int, Texture] = {}

    def meshes(self, part: Any, name: str) -> list[Mesh]:
        kinds = trimesh_kinds(part)
        if "Trimesh" in kinds:
            return [mesh.replace(name=name) for mesh in self._surfaces(part)]
        if "PointCloud" in kinds:
            colors = part.colors if len(part.colors) == len(part.vertices) else None
            return [Mesh(part.vertices, kind="points", vertex_colors=colors, name=name)]
        if "Path" in kinds:
            return [_path(part).replace(name=name)] if len(part.entities) else []
        raise Error(f"a trimesh {type(part).__name__} cannot be shown; make a Trimesh of it first")

    def _surfaces(self, part: Any) -> list[Mesh]:
        mesh, visual = Mesh(part.vertices, part.faces), part.visual
        if visual.kind == "face":
            return [mesh.replace(face_colors=visual.face_colors)]
        if visual.kind == "vertex":
            return [mesh.replace(vertex_colors=visual.vertex_colors)]
        if visual.kind != "texture":
            return [mesh]

        has_uvs = visual.uv is not None and len(visual.uv) == len(mesh.vertices)
        mesh.uvs = flipped_uvs(visual.uv[:, :2] if has_uvs else np.zeros((len(mesh.vertices), 2)))
        materials = getattr(visual.material, "materials", [visual.material])
        if visual.face_materials is None or len(materials) < 2:
            return [mesh.replace(material=self._material(materials[0]) if materials else None)]
        assigned = np.asarray(visual.face_materials)
        return [
            mesh.replace(faces=mesh.triangles[assigned == index], material=self._material(material))
            for index, material in enumerate(materials)
            if (assigned == index).any()
        ]

    def _material(self, material: Any) -> Material:
        if id(material) not in self._materials:
            physical = "PBRMaterial" in trimesh_kinds(material)
            self._materials[id(material)] = (self._pbr if physical else self._simple)(material)
        return self._materials[id(material)]

    def _simple(self, material: Any) -> Material:
        texture = self._texture(material.image)
        untinted = texture is not None and tuple(material.diffuse) == _UNSET
        color = Color(1, 1, 1) if untinted else material.diffuse
        converted = BlinnPhong(color, texture=texture, name=str(material.name or ""))
        if tuple(material.specular) != _UNSET and material.glossiness > 1:
            converted.specular, converted.shininess = material.specular, material.glossiness
        return converted

    def _pbr(self, material: Any) -> Material:
        def given(name: str, default: Any) -> Any:
            value = getattr(material, name)
            return default if value is None else value

        glow = self._texture(material.emissiveTexture)
        return PBR(
            # trimesh keeps glTF's linear factor, as bytes.
            Color.from_linear(np.divide(given("baseColorFactor", (255,) * 4), 255)),
            texture=self._texture(material.baseColorTexture),
            metallic=float(np.clip(given("metallicFactor", 1), 0, 1)),
            roughness=float(np.clip(given("roughnessFactor", 1), 0, 1)),
            metallic_roughness_map=self._texture(material.metallicRoughnessTexture),
            normal_map=self._texture(material.normalTexture),
            occlusion_map=self._texture(material.occlusionTexture),
            emissive=Color.from_linear(given("emissiveFactor", (float(glow is not None),) * 3)),
            emissive_map=glow,
            alpha_mode=given("alphaMode", "opaque").lower(),
            alpha_cutoff=given("alphaCutoff", 0.5),
            name=str(material.name or ""),
        )

    def _texture(self, image: Any) -> Texture | None:
        if image is None:
            return None
        if id(image) not in self._textures:
            pixels = frozen(rgba_from_pillow(image)) if hasattr(image, "getbands") else image
            self._textures[id(image)] = Texture(pixels)
        return self._textures[id(image)]


def _path(path: Any) -> Mesh:
    """Curves as segments, in the plane z = 0 if they are flat."""
    curves = [entity.discrete(path.vertices) for entity in path.entities]
    ends = np.concatenate([np.repeat(curve, 2, axis=0)[1:-1] for curve in curves])
    colors = path.colors
    if colors is not None:
        colors = np.repeat(colors, [max(len(curve) - 1, 0) for curve in curves], axis=0)
    return Mesh(np.pad(ends, [(0, 0), (0, 3 - ends.shape[1])]), kind="lines", face_colors=colors)

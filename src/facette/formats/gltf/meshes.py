"""Meshes: each primitive becomes one facette Mesh."""

from collections.abc import Hashable
from itertools import count, takewhile

import numpy as np

from facette.formats.gltf import draco
from facette.formats.gltf.accessors import Accessors
from facette.formats.gltf.materials import Materials
from facette.formats.gltf.record import Record
from facette.formats.gltf.topology import MODES, assemble
from facette.scene.attributes import MorphTarget
from facette.scene.checks import frozen
from facette.scene.color import from_linear
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.texture import Texture


class Meshes:
    """Builds each mesh once. Primitives that differ only in material share their arrays."""

    def __init__(self, accessors: Accessors, materials: Materials) -> None:
        self._accessors = accessors
        self._materials = materials
        self._built: dict[Record, tuple[Mesh, ...]] = {}
        self._shapes: dict[Hashable, Mesh] = {}

    def primitives(self, mesh: Record) -> tuple[Mesh, ...]:
        if mesh not in self._built:
            drawn = [p for p in mesh.records("primitives") if "POSITION" in p.record("attributes")]
            self._built[mesh] = tuple(self._primitive(primitive, mesh) for primitive in drawn)
        return self._built[mesh]

    def _primitive(self, primitive: Record, mesh: Record) -> Mesh:
        key = primitive.fingerprint("attributes", "indices", "mode", "targets", "extensions")
        if key not in self._shapes:
            self._shapes[key] = _Shape(primitive, self._accessors).mesh()
        shape = self._shapes[key]

        changes: dict[str, object] = {"name": mesh.name}
        if "material" in primitive:
            material = self._materials.material(primitive.follow("material", "materials"))
            changes["material"] = material
            if missing := max(_uv_sets_used(material) - len(shape.uvs), 0):
                stand_in = shape.uvs[:1] or (frozen(np.zeros_like(shape.vertices[:, :2])),)
                changes["uvs"] = shape.uvs + stand_in * missing
        elif shape.alpha_mode != "opaque" and shape.vertex_colors is not None:
            primitive.source.reserve(shape.vertex_colors.nbytes, primitive.path)
            changes["vertex_colors"] = shape.vertex_colors[:, :3]  # the default material is opaque
        if shape.morph_targets:
            weights = mesh.numbers("weights", ())[: len(shape.morph_targets)]
            changes["morph_weights"] = np.pad(weights, (0, len(shape.morph_targets) - len(weights)))
        return shape.replace(**changes)


def _uv_sets_used(material: Material) -> int:
    textures = [value for value in vars(material).values() if isinstance(value, Texture)]
    return max((texture.uv_set + 1 for texture in textures), default=0)


class _Shape:
    """The arrays of one primitive."""

    def __init__(self, primitive: Record, accessors: Accessors) -> None:
        self._primitive, self._accessors = primitive, accessors
        self._attributes = primitive.record("attributes")
        self._kept: np.ndarray | None = None

        indices = draco.decompress(primitive, accessors)
        mode = primitive.choice("mode", MODES, 4) if indices is None else "triangles"
        self._count = len(accessors.floats(self._attributes, "POSITION", 3))
        if indices is None and "indices" in primitive:
            indices = accessors.integers(primitive, "indices", 1)
        self._kind, self._faces = assemble(primitive, mode, indices, self._count)

        # Some exporters point every primitive at one array of all the model's vertices.
        if self._faces is not None and 2 * self._faces.size < self._count:
            self._kept, self._faces = np.unique(self._faces, return_inverse=True)

    def mesh(self) -> Mesh:
        attributes = self._attributes
        normals = self._column(attributes, "NORMAL", 3)
        colors = self._column(attributes, "COLOR_0", 3, 4, fraction=True)
        joints, joint_weights = self._influences()
        return Mesh(
            self._needed(attributes, "POSITION", 3),
            self._faces,
            kind=self._kind,
            normals=normals,
            # Without normals, glTF asks for flat shading and for tangents to be ignored.
            crease_angle=0,
            tangents=None if normals is None else self._column(attributes, "TANGENT", 4),
            uvs=[self._needed(attributes, name, 2) for name in self._numbered("TEXCOORD")],
            vertex_colors=None if colors is None else frozen(from_linear(colors)),
            joints=joints,
            joint_weights=joint_weights,
            morph_targets=[self._target(target) for target in self._primitive.records("targets")],
        )

    def _target(self, target: Record) -> MorphTarget:
        positions = self._column(target, "POSITION", 3)
        if "NORMAL" not in self._attributes:
            return MorphTarget(positions)
        tangents = self._column(target, "TANGENT", 3, 4) if "TANGENT" in self._attributes else None
        normals = self._column(target, "NORMAL", 3)
        return MorphTarget(positions, normals, None if tangents is None else tangents[:, :3])

    def _influences(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Joints and their weights, with all sets side by side and weights that add up to 1."""
        attributes = self._attributes
        sets = list(zip(self._numbered("JOINTS"), self._numbered("WEIGHTS"), strict=False))
        if not sets:
            return None, None
        joints = np.hstack(
            [self._rows(name, self._accessors.integers(attributes, name, 4)) for name, _ in sets]
        )
        weights = np.hstack([self._needed(attributes, name, 4, fraction=True) for _, name in sets])
        weights = np.nan_to_num(weights, posinf=0, neginf=0).clip(min=0)
        weights[~weights.any(axis=1), 0] = 1
        # A joint with no weight is often given an index that is out of range.
        return np.where(weights > 0, joints, 0), frozen(weights / weights.sum(1, keepdims=True))

    def _numbered(self, prefix: str) -> list[str]:
        names = (f"{prefix}_{number}" for number in count())
        return list(takewhile(self._attributes.__contains__, names))

    def _column(
        self, owner: Record, name: str, *widths: int, fraction: bool = False
    ) -> np.ndarray | None:
        return self._needed(owner, name, *widths, fraction=fraction) if name in owner else None

    def _needed(self, owner: Record, name: str, *widths: int, fraction: bool = False) -> np.ndarray:
        return self._rows(name, self._accessors.floats(owner, name, *widths, fraction=fraction))

    def _rows(self, name: str, values: np.ndarray) -> np.ndarray:
        """An attribute's rows for the vertices that are kept."""
        primitive = self._primitive
        if len(values) != self._count:
            raise primitive.error(f"has {len(values):,} of {name} for {self._count:,} vertices")
        if self._kept is not None:
            values = frozen(values[self._kept])
        # Other arrays stay shared with their accessor, which has been counted.
        if self._kept is not None or name.startswith(("COLOR", "JOINTS", "WEIGHTS")):
            primitive.source.reserve(4 * values.size, primitive.path)
        return values

"""A scene as one list of primitives, relative to the eye, with all that shading needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from facette.geometry.transforms import normalized
from facette.materials.appearance import material_of
from facette.scene.attributes import MorphTarget
from facette.scene.color import to_linear
from facette.scene.layout import Objects
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene
from facette.scene.skin import Deformation
from facette.vector.looks import Look
from facette.vector.projection import ROUNDING, Lens, Primitives, Traits
from facette.vector.style import Style

_CULLED = {None: 0, "front": 1, "back": -1}


class Batch(NamedTuple):
    """Objects that show one mesh in one pose and look. Each of them is a part of the soup."""

    mesh: Mesh
    object_ids: np.ndarray
    look: Look
    tint: np.ndarray
    traits: np.ndarray
    handedness: np.ndarray
    """-1 for a mirrored object, whose front faces are clockwise, or else 1."""
    indices: np.ndarray
    """Into the vertices of one object."""
    attributes: dict[str, np.ndarray]
    """(objects, vertices, k), or with 1 for what they share. Missing normals are the faces' own."""

    @property
    def is_baked(self) -> bool:
        """Whether it needs a picture. Gradients of uneven alpha would have seams between them."""
        colors = self.attributes.get("color")
        is_uneven = self.look.translucent and colors is not None and np.ptp(colors[..., 3]) > 0
        return bool(self.look.textured or is_uneven)


@dataclass(frozen=True, eq=False)
class Soup:
    batches: list[Batch]
    primitives: Primitives
    attributes: dict[str, np.ndarray]
    """By vertex. Colours are linear, and a normal of 0 stands for that of the face."""
    face_ids: np.ndarray
    tints: np.ndarray
    """The linear colour of each primitive."""
    part_objects: np.ndarray
    part_batches: np.ndarray
    part_handedness: np.ndarray

    def object_ids(self, primitives: np.ndarray) -> np.ndarray:
        return self.part_objects[self.primitives.parts[primitives]]

    def batch_numbers(self, primitives: np.ndarray) -> np.ndarray:
        return self.part_batches[self.primitives.parts[primitives]]


def gather(scene: Scene, lens: Lens, style: Style) -> Soup:
    with np.errstate(all="ignore"):
        return _joined(list(_batches(scene.objects, lens, style)))


def _batches(objects: Objects, lens: Lens, style: Style) -> Iterator[Batch]:
    looks: dict[Any, Look] = {}
    for mesh, all_ids in objects.ids_by_mesh().items():
        if not mesh.face_count:
            continue
        material, alpha_mode = material_of(mesh), mesh.alpha_mode
        key = material, alpha_mode, mesh.kind, len(mesh.uvs), mesh.normals is None
        look = looks[key] = looks.get(key) or Look(material, mesh, alpha_mode)
        is_posed = mesh.joints is not None or mesh.morph_targets
        for ids in [[index] for index in all_ids] if is_posed else [all_ids]:
            yield from _batch(objects, ids, material, look, lens, style)


def _batch(
    objects: Objects, ids: list[int], material: Material, look: Look, lens: Lens, style: Style
) -> Iterator[Batch]:
    mesh, culls = objects.meshes[ids[0]], {material.cull, style.cull} - {None}
    if mesh.kind != "triangles":
        culls = set()
    if len(culls) > 1:
        return
    indices, own = _in_model(mesh, objects.deformation(ids[0]), look, style.shading == "smooth")
    linear, origins = objects.world_from_model[ids, :3, :3], objects.world_from_model[ids, :3, 3]
    handedness = np.where(np.linalg.det(linear) < 0, -1, 1)

    attributes = {name: values[None] for name, values in own.items()}
    attributes["position"] = own["position"] @ linear.mT + (origins - lens.eye)[:, None]
    if "normal" in own:
        # By the cofactors, which unlike the inverse exist for an object that is scaled flat
        cofactors = np.cross(linear.mT[:, [1, 2, 0]], linear.mT[:, [2, 0, 1]])
        attributes["normal"] = normalized(own["normal"] @ (cofactors * handedness[:, None, None]))
    if "tangent" in own:
        signs = own["tangent"][:, 3:] * handedness[:, None, None]
        attributes["tangent"] = np.dstack([normalized(own["tangent"][:, :3] @ linear.mT), signs])

    bounds = np.zeros((2, 3)) if mesh.bounds is None else mesh.bounds
    traits = np.zeros(len(ids), Traits.dtype)
    traits["corners"], traits["translucent"] = indices.shape[1], look.translucent
    traits["culled"] = _CULLED[culls.pop() if culls else None] * handedness
    traits["slack"] = ROUNDING * np.linalg.norm(np.abs(linear) @ (bounds[1] - bounds[0]), axis=1)

    tint = np.multiply(material.color.linear, (1, 1, 1, material.opacity))
    if mesh.color is not None:
        tint *= mesh.color.linear
    yield Batch(mesh, np.array(ids), look, tint, traits, handedness, indices, attributes)


def _in_model(
    mesh: Mesh, pose: Deformation | None, look: Look, smooth: bool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A mesh's primitives, and the attributes of their vertices in its pose."""
    own = {"position": mesh.vertices if pose is None else pose.vertices(mesh)}
    own |= {f"uv{number}": mesh.uvs[uv_set] for number, uv_set in enumerate(look.uv_sets)}
    if mesh.vertex_colors is not None:
        own["color"] = to_linear(mesh.vertex_colors)
    has_normals = mesh.normals is not None or (mesh.kind == "triangles" and mesh.crease_angle > 0)
    if not look.lit or (mesh.kind == "triangles" and not smooth):
        return mesh.primitives, own
    if not has_normals and look.tangent_uv_set is None:
        return mesh.primitives, own

    indices, sources, directions = mesh.primitives, None, {"normal": mesh.normals}
    if mesh.kind == "triangles":
        surface = mesh.surface(look.tangent_uv_set)
        indices, sources = surface.triangles, surface.sources
        own = {name: surface.take(values) for name, values in own.items()}
        directions = {"normal": surface.normals, "tangent": surface.tangents}
    for name, values in directions.items():
        if values is not None:
            own[name] = values if pose is None else _posed(values, f"{name}s", mesh, sources, pose)
    if mesh.kind == "triangles" and mesh.normals is not None and _oppose(own, indices):
        own["normal"] = -own["normal"]
        if "tangent" in own:
            own["tangent"] = own["tangent"] * (1, 1, 1, -1)
    return indices, own


def _posed(
    directions: np.ndarray, name: str, mesh: Mesh, sources: np.ndarray | None, pose: Deformation
) -> np.ndarray:
    """Normals or tangents, which are deformed as points are by joints that stay at the origin."""

    def take(values: np.ndarray | None) -> Any:
        return values if values is None or sources is None else values[sources]

    tips = Mesh(
        directions[:, :3],
        kind="points",
        joints=take(mesh.joints),
        joint_weights=take(mesh.joint_weights),
        morph_targets=[MorphTarget(take(getattr(each, name))) for each in mesh.morph_targets],
    )
    if pose.model_from_bind is not None:
        pose = pose._replace(model_from_bind=pose.model_from_bind * (1, 1, 1, 0))
    return np.hstack([pose.vertices(tips), directions[:, 3:]])


def _oppose(own: dict[str, np.ndarray], triangles: np.ndarray) -> bool:
    """Whether the normals are mostly on the clockwise side, which would be lit from behind."""
    some = triangles[:: len(triangles) // 64 + 1]
    a, b, c = own["position"][some.T]
    agreement = np.einsum("ni,ni->n", np.cross(b - a, c - a), own["normal"][some].sum(axis=1))
    return bool(np.nansum(np.sign(agreement)) < 0)


def _joined(batches: list[Batch]) -> Soup:
    part_counts = [len(batch.object_ids) for batch in batches]
    vertex_counts = np.repeat([b.attributes["position"].shape[1] for b in batches], part_counts)
    primitive_counts = np.repeat([len(batch.indices) for batch in batches], part_counts).astype(int)
    vertex_count, primitive_count = int(vertex_counts.sum()), int(primitive_counts.sum())

    attributes = {"position": np.empty((vertex_count, 3))}
    indices = np.empty((primitive_count, 3), np.int32)
    face_ids, tints = np.empty(len(indices), np.int32), np.empty((len(indices), 4), np.float32)
    vertices = primitives = slice(0, 0)
    for batch in batches:
        mesh, (count, size, _) = batch.mesh, batch.attributes["position"].shape
        vertices = slice(vertices.stop, vertices.stop + count * size)
        primitives = slice(primitives.stop, primitives.stop + count * len(batch.indices))
        for name, values in batch.attributes.items():
            if name not in attributes:
                blank = float(name == "color")
                attributes[name] = np.full((vertex_count, values.shape[2]), blank, np.float32)
            attributes[name][vertices].reshape(count, size, -1)[:] = values
        corners = batch.indices.take(range(3), axis=1, mode="clip")
        firsts = np.arange(vertices.start, vertices.stop, size, dtype=np.int32)
        np.add(corners, firsts[:, None, None], out=indices[primitives].reshape(count, -1, 3))

        faces = np.arange(len(corners)) if mesh.triangle_faces is None else mesh.triangle_faces
        face_ids[primitives].reshape(count, -1)[:] = faces
        colors = 1 if mesh.face_colors is None else to_linear(mesh.face_colors)[faces]
        tints[primitives].reshape(count, -1, 4)[:] = batch.tint * colors

    def by_part(name: str, dtype: Any) -> np.ndarray:
        columns = [getattr(batch, name) for batch in batches]
        return np.concatenate([np.empty(0, dtype), *columns], dtype=dtype)

    parts = np.repeat(np.arange(len(primitive_counts), dtype=np.int32), primitive_counts)
    traits, positions = by_part("traits", Traits.dtype), attributes.pop("position")
    return Soup(
        batches,
        Primitives(positions, indices, parts, traits, np.empty((0, 4))),
        attributes,
        face_ids,
        tints,
        by_part("object_ids", np.int32),
        np.repeat(np.arange(len(batches)), part_counts),
        by_part("handedness", np.int32),
    )

"""The objects of a scene, and the caps on their cuts, in groups that are handled alike."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from facette.geometry.lids import winding_of_solid
from facette.materials.appearance import plain_color, sides_of
from facette.materials.recipes import plainly
from facette.scene.colormap import ColorMap
from facette.scene.edges import Edges, chosen_edges, default_point_size, is_bare_cloud, linework_of
from facette.scene.effects import Linework
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.objects import Objects
from facette.scene.plane import Plane
from facette.scene.scene import Scene
from facette.scene.skin import Deformation
from facette.vector import vertices
from facette.vector.billboards import are_worthwhile, billboards
from facette.vector.looks import Look
from facette.vector.projection import ROUNDING, Lens, Traits
from facette.vector.style import Style, check_material

CULLED = {None: 0, "front": 1, "back": -1}
_MANY_FACES = 200


class Batch(NamedTuple):
    """Objects that show one mesh in one pose and look. Each of them is a part of the soup."""

    mesh: Mesh
    object_ids: np.ndarray
    look: Look
    tint: np.ndarray
    traits: np.ndarray
    handedness: np.ndarray
    """-1 for a mirrored object, whose front faces are clockwise; 0 for billboards; or else 1."""
    planes: tuple[Plane, ...]
    indices: np.ndarray
    """Into the vertices of one object."""
    attributes: dict[str, np.ndarray]
    """(objects, vertices, k), or with 1 for what they share. Missing normals are the faces' own."""
    faces: np.ndarray
    """The mesh's face for each primitive."""
    is_cap: bool
    is_painted: bool
    hides: bool
    pen: Linework | None
    edges: Edges | None
    """Those that the pen may follow. A mesh with two materials has them once."""
    width: float
    """Of lines and points, in pixels."""

    @property
    def has_own_colors(self) -> bool:
        """Whether its colours are the user's, untouched by light."""
        return not (self.look.lit or self.is_cap)

    @property
    def is_tinted(self) -> bool:
        """Whether its own colour changes smoothly across a face."""
        return "color" in self.attributes or self.look.is_ramp

    @property
    def is_baked(self) -> bool:
        """Whether it needs a picture. Gradients of uneven alpha would have seams between them."""
        colors = self.attributes.get("color")
        is_uneven = self.look.translucent and colors is not None and np.ptp(colors[..., 3]) > 0
        return bool(self.look.patterned or is_uneven)


class _Group(NamedTuple):
    mesh: Mesh
    object_ids: np.ndarray
    linear: np.ndarray
    origins: np.ndarray
    """Relative to the eye."""
    pose: Deformation | None
    planes: tuple[Plane, ...]
    is_cap: bool = False


def batches_of(scene: Scene, lens: Lens, style: Style) -> list[Batch]:
    """In the rasterizer's order, so that the same faces win ties."""
    batches = list(_batches(scene, lens, style))
    # Only an opaque cap closes a cut.
    if any(batch.is_cap and batch.look.translucent for batch in batches):
        for batch in (batch for batch in batches if batch.planes):
            batch.traits["inner"] = 0
    return batches


def _batches(scene: Scene, lens: Lens, style: Style) -> Iterator[Batch]:
    batcher, planes = _Batcher(scene, lens, style), dict[Plane, None]()
    for group in _groups(scene.objects, lens):
        planes |= dict.fromkeys(group.planes)
        yield from batcher.sides(group)

    for plane in (plane for plane in planes if plane.cap):
        from facette.vector.caps import caps_of

        for id, mesh in caps_of(plane, scene, lens, batcher.is_painted):
            others = tuple(other for other in scene.objects.planes(id) if other is not plane)
            here = np.eye(3)[None], np.zeros((1, 3))
            yield from batcher.sides(_Group(mesh, np.array([id]), *here, None, others, True))


def _groups(objects: Objects, lens: Lens) -> Iterator[_Group]:
    for ids in objects.alike():
        linear, origins = np.split(objects.world_from_model[ids, :3], [3], axis=2)
        own = objects.deformation(ids[0]), objects.planes(ids[0])
        yield _Group(
            objects.meshes[ids[0]], np.array(ids), linear, origins[..., 0] - lens.eye, *own
        )


class _Batcher:
    def __init__(self, scene: Scene, lens: Lens, style: Style) -> None:
        self._scene, self._lens, self._style = scene, lens, style
        self._looks: dict[Any, Look] = {}

    def is_painted(self, mesh: Mesh) -> bool:
        pen = self._pen(mesh)
        return mesh.kind != "triangles" or not (
            self._style.shading == "none" or (pen and pen.wireframe)
        )

    def sides(self, group: _Group) -> Iterator[Batch]:
        """A batch for each of the mesh's materials that can show."""
        has_edges = not group.is_cap
        for material, own_cull in sides_of(group.mesh):
            culls = {own_cull, self._style.cull} - {None}
            if group.is_cap or group.mesh.kind != "triangles":
                culls = set()
            if len(culls) < 2:
                yield self._batch(group, material, culls.pop() if culls else None, has_edges)
                has_edges = False

    def _batch(self, group: _Group, given: Material, cull: str | None, has_edges: bool) -> Batch:
        is_painted, pen = self.is_painted(group.mesh), self._pen(group.mesh)
        if is_painted:
            check_material(group.mesh, given)
        mesh, material = plainly(group.mesh, given)
        is_ramp = isinstance(given, ColorMap) and _is_continuous(given)
        look = self._look(mesh, material, is_painted and self._style.shading == "smooth", is_ramp)

        indices, own = vertices.in_model(mesh, group.pose, look)
        handedness = np.where(np.linalg.det(group.linear) < 0, -1, 1)
        attributes = vertices.placed(own, group.linear, group.origins, handedness)
        low, high = np.zeros((2, 3)) if (bounds := mesh.bounds) is None else bounds
        tint = plain_color(mesh, material)
        if is_bare_cloud(mesh):
            box = group.linear * (high - low) / 2, group.linear @ (low + high) / 2 + group.origins
            back = self._lens.view_from_world[2]
            attributes["color"] = vertices.depth_cues(attributes["position"], *box, back, tint)
        faces = np.arange(len(indices)) if mesh.triangle_faces is None else mesh.triangle_faces
        width = mesh.line_width if group.is_cap else self._width(mesh)
        count = len(indices) * len(handedness)
        if mesh.kind != "triangles" and are_worthwhile(width, count) and self._has_painted_faces:
            indices, attributes = billboards(indices, attributes, width, self._lens)
            faces, handedness = faces.repeat(len(indices) // len(faces)), 0 * handedness

        is_wireframe = bool(pen and pen.wireframe)
        traits = np.zeros(len(handedness), Traits.dtype)
        traits["corners"] = indices.shape[1]
        traits["translucent"] = look.translucent and not is_wireframe
        traits["culled"], traits["plane_count"] = CULLED[cull] * handedness, len(group.planes)
        is_whole = cull is None and group.pose is None and all(plane.cap for plane in group.planes)
        if is_whole and is_painted and not look.translucent and _is_worth_sparing(group):
            spanned = self._lens.spans(attributes["position"])
            traits["inner"] = (
                -winding_of_solid(mesh.vertices, mesh.triangles) * handedness * spanned
            )
        traits["slack"] = ROUNDING * np.linalg.norm(np.abs(group.linear) @ (high - low), axis=1)
        return Batch(
            mesh=mesh,
            object_ids=group.object_ids,
            look=look,
            tint=tint,
            traits=traits,
            handedness=handedness,
            planes=group.planes,
            indices=indices,
            attributes=attributes,
            faces=faces,
            is_cap=group.is_cap,
            is_painted=is_painted,
            hides=not (pen and pen.wireframe and pen.hidden_lines is None),
            pen=pen,
            edges=chosen_edges(group.mesh, pen) if has_edges and pen else None,
            width=width,
        )

    def _look(self, mesh: Mesh, material: Material, smooth: bool, is_ramp: bool) -> Look:
        alpha_mode = mesh.alpha_mode_with(material)
        key = material, alpha_mode, smooth, mesh.kind, len(mesh.uvs), mesh.normals is None
        if key not in self._looks:
            self._looks[key] = Look(material, mesh, alpha_mode, smooth, is_ramp)
        return self._looks[key]

    def _pen(self, mesh: Mesh) -> Linework | None:
        return linework_of(mesh, self._scene.linework)

    @cached_property
    def _has_painted_faces(self) -> bool:
        return self._style.shading != "none" and self._scene.triangle_count > 0

    def _width(self, mesh: Mesh) -> float:
        if mesh.kind == "points":
            usual = default_point_size(self._lens.size, mesh.face_count)
            return self._scene.point_size or mesh.point_size or usual
        return self._scene.line_width or mesh.line_width


def _is_worth_sparing(group: _Group) -> bool:
    """Whether its inner sides would take longer to cut away than to tell that it is closed."""
    mesh = group.mesh
    if group.is_cap:
        return False
    return mesh.kind == "triangles" and len(mesh.triangles) * len(group.object_ids) >= _MANY_FACES


def _is_continuous(colors: ColorMap) -> bool:
    return colors.levels is None and bool(np.isfinite(colors.values).all())

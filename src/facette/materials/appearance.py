"""What a mesh looks like, where it or its material leaves that open."""

import warnings
from collections.abc import Sequence

import numpy as np

from facette.errors import ModelWarning
from facette.scene.effects import Linework
from facette.scene.material import PBR, Material
from facette.scene.mesh import Mesh
from facette.scene.texture import Texture

# For meshes with no material. The greys show on both white and dark pages.
_TINTED = PBR(roughness=0.45)
_PLAIN_SURFACE = PBR((172, 184, 200), roughness=0.45)
_PLAIN_LINES = PBR((112, 128, 152), roughness=0.45)


def material_of(mesh: Mesh) -> Material:
    if mesh.material is not None:
        return mesh.material
    if any(colors is not None for colors in (mesh.color, mesh.face_colors, mesh.vertex_colors)):
        return _TINTED
    return _PLAIN_SURFACE if mesh.kind == "triangles" else _PLAIN_LINES


def sides_of(mesh: Mesh) -> list[tuple[Material, str | None]]:
    """The materials that show, each with the side on which it does not: "front", "back" or None."""
    front, back = material_of(mesh), mesh.back_material
    if back is None or mesh.kind != "triangles":
        return [(front, front.cull)]
    sides: list[tuple[Material, str | None]] = [(front, "back"), (back, "front")]
    return [(material, cull) for material, cull in sides if material.cull in (None, cull)]


def side_without_edges(mesh: Mesh, linework: Linework) -> str | None:
    """The side, if any, on which a culled face takes its edges with it."""
    culls = [cull for _, cull in sides_of(mesh)]
    shows_all = linework.wireframe or linework.hidden_lines == "dashed"
    return None if shows_all or len(culls) != 1 else culls[0]


def plain_color(mesh: Mesh, material: Material) -> np.ndarray:
    """The product of the material's and the mesh's own colour, as linear RGBA."""
    red, green, blue, alpha = (1.0,) * 4 if mesh.color is None else mesh.color.linear
    return np.multiply(material.color.linear, (red, green, blue, alpha * material.opacity))


def usable_textures(mesh: Mesh, material: Material, slots: Sequence[str]) -> dict[str, Texture]:
    """The textures in the slots that this mesh can show."""
    textures = {}
    for slot in slots:
        texture = getattr(material, slot)
        if texture is None or (slot == "normal_map" and mesh.kind != "triangles"):
            continue
        if texture.uv_set < len(mesh.uvs):
            textures[slot] = texture
        else:
            warnings.warn(
                f"{mesh!r} has no UV set {texture.uv_set}, so its material's {slot} is not shown",
                ModelWarning,
                stacklevel=2,
            )
    return textures

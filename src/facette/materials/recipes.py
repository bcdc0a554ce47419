"""Materials that come down to another material on a variant of the mesh."""

from copy import copy
from dataclasses import fields
from typing import Any

import numpy as np

from facette.errors import Error
from facette.scene.checks import Editable, frozen
from facette.scene.color import to_linear
from facette.scene.colormap import ColorMap
from facette.scene.material import Flat, Material, Smooth, Unlit
from facette.scene.mesh import Mesh
from facette.scene.shader_material import ShaderMaterial
from facette.scene.texture import Texture

_RAMP_TEXELS = 1024
_TINTS = ("color", "face_colors", "vertex_colors")


def plainly(mesh: Mesh, material: Material) -> tuple[Mesh, Material]:
    """A mesh and a material that look the same, and that `model_of` can shade as they are."""
    if material is mesh.back_material and material is not mesh.material:
        mesh = _untinted(mesh)
    if isinstance(material, Flat) and mesh.kind == "triangles":
        return _faceted(mesh), material
    if isinstance(material, ColorMap):
        return _color_mapped(mesh, material)
    if isinstance(material, ShaderMaterial) and material.alpha_mode is None:
        from facette.materials.custom import CustomSurface

        if CustomSurface.of(material).has_alpha:
            material = copy(material)
            material.alpha_mode = "blend"
    return mesh, material


def sources_of(material: Material) -> list[Editable]:
    """The material and all that it holds which can be edited in place."""
    held = [material, *(one for one in vars(material).values() if isinstance(one, Editable))]
    if isinstance(material, ShaderMaterial):
        from facette.materials.custom import GlobalsWatch

        held += [one for one in material.uniforms.values() if isinstance(one, Texture)]
        held.append(GlobalsWatch.of(material))
    return held


def _untinted(mesh: Mesh) -> Mesh:
    tints = [name for name in _TINTS if getattr(mesh, name) is not None]
    return mesh.replace(**dict.fromkeys(tints)) if tints else mesh


def _faceted(mesh: Mesh) -> Mesh:
    def build() -> Mesh:
        return mesh.replace(normals=None, tangents=None, smoothing_groups=None, crease_angle=0)

    return mesh.cached("faceted", build, depends=frozenset(vars(Mesh)))


def _color_mapped(mesh: Mesh, colors: ColorMap) -> tuple[Mesh, Material]:
    if colors.texture is not None:
        raise Error("a ColorMap cannot have a texture as well")
    settings: dict[str, Any] = {one.name: getattr(colors, one.name) for one in fields(Material)}
    kind, fractions = Smooth if colors.lit else Unlit, colors.fractions()
    counts = {"vertex": len(mesh.vertices), "face": mesh.face_count}
    fitting = [per for per in counts if counts[per] == len(fractions) and colors.per in (None, per)]
    if not fitting:
        raise Error(
            f"the ColorMap has {len(fractions)} values, but {mesh!r} needs one for each "
            f"{colors.per or 'vertex or for each face'}"
        )
    mesh = _untinted(mesh)
    if fitting[0] == "face":
        return mesh.replace(face_colors=colors.colors_at(fractions)), kind(**settings)

    # The value becomes a texture coordinate. A second row holds the colour of missing values.
    count = colors.levels or _RAMP_TEXELS
    places = np.linspace(0, 1, count) if colors.levels is None else (np.arange(count) + 0.5) / count
    ramp = colors.colors_at(np.concatenate([places, places * np.nan])).reshape(2, count, 4)
    if colors.levels is None:
        fractions = (fractions * (count - 1) + 0.5) / count
    known = ~np.isnan(fractions)
    uvs = np.stack([np.where(known, fractions, 0.5).clip(-1e6, 1e6), 0.75 - 0.5 * known], axis=1)
    filter = "linear" if colors.levels is None else "nearest"
    settings["texture"] = Texture(ramp, filter=filter, mipmap=None, wrap="clamp")
    return mesh.replace(uvs=frozen(uvs.astype(np.float32))), kind(**settings)


def cap_look(mesh: Mesh, material: Material) -> tuple[Material, np.ndarray]:
    """A part's material without its maps, and in linear light the mean of what else tints it."""
    mesh, material = plainly(mesh, material)
    tint = np.ones(4) if mesh.color is None else np.array(mesh.color.linear)
    for colors in (mesh.face_colors, mesh.vertex_colors):
        if colors is not None and len(colors):
            tint *= to_linear(colors[:: len(colors) // 4096 + 1]).mean(axis=0)
    if material.texture is not None and material.texture.uv_set < len(mesh.uvs):
        tint *= _mean_texel(material.texture, mesh.uvs[material.texture.uv_set])

    bare: Any = copy(material)
    for name, value in vars(material).items():
        if isinstance(value, Texture):
            setattr(bare, name, None)
    if getattr(material, "emissive_map", None) is not None:
        bare.emissive = "black"
    if getattr(material, "metallic_roughness_map", None) is not None:
        bare.metallic, bare.roughness = 0.0, 0.6
    bare.alpha_mode = "blend" if mesh.alpha_mode_with(material) == "blend" else "opaque"
    return bare, tint


def _mean_texel(texture: Texture, uvs: np.ndarray) -> np.ndarray:
    """At the vertices, since the unused parts of an atlas may be any colour."""
    uvs = np.nan_to_num(uvs[:: len(uvs) // 4096 + 1])
    if texture.transform is not None:
        uvs = uvs @ texture.transform[:2, :2].T + texture.transform[:2, 2]
    pixels = texture.pixels
    inside = np.where(np.equal(texture.wrap, "clamp"), uvs.clip(0, 1), uvs % 1)
    columns, rows = (inside * np.subtract(pixels.shape[1::-1], 0.01)).astype(int).T
    texels = pixels[rows, columns] / (np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1)
    channels = {1: [0, 0, 0, 1], 2: [0, 0, 0, 1], 3: [0, 1, 2, 3], 4: [0, 1, 2, 3]}[pixels.shape[2]]
    rgba = np.hstack([texels, np.ones((len(texels), 1))])[:, channels]
    return to_linear(np.nan_to_num(rgba).clip(0, 1)).mean(axis=0)

"""KHR_materials_pbrSpecularGlossiness, which is retired but common, as metallic-roughness."""

from dataclasses import replace
from typing import Any

import numpy as np

from facette.formats.gltf.record import Record
from facette.formats.gltf.textures import Textures
from facette.scene.checks import frozen
from facette.scene.color import Color, from_linear, to_linear
from facette.scene.texture import Texture

_DIELECTRIC_REFLECTANCE = 0.04
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
_BAND_TEXELS = 1 << 15


def as_metallic_roughness(material: Record, textures: Textures) -> dict[str, Any]:
    """The settings of a PBR material that reflects about the same light."""
    diffuse = material.numbers("diffuseFactor", (1, 1, 1, 1)).clip(0, 1).astype(np.float32)
    specular = material.numbers("specularFactor", (1, 1, 1)).clip(0, 1)
    gloss = np.append(specular, [material.fraction("glossinessFactor", 1)]).astype(np.float32)
    diffuse_map = textures.texture(material.record("diffuseTexture"))
    gloss_map = textures.texture(material.record("specularGlossinessTexture"))

    if diffuse_map is None and gloss_map is None:
        color, metallic = _solve(diffuse[None], gloss[None])
        plain = {"color": Color.from_linear(color[0]), "metallic": float(metallic[0])}
        return plain | {"roughness": 1 - float(gloss[3])}
    # Exporters leave the specular factor at its default of white on plain textured surfaces.
    if gloss_map is None:
        plain = {"color": Color.from_linear(diffuse), "texture": diffuse_map, "metallic": 0.0}
        return plain | {"roughness": 1 - float(gloss[3])}

    layout = gloss_map if diffuse_map is None else diffuse_map
    material.source.count_pixels(2 * layout.pixels[..., 0].size)
    colors, surface = _solve_maps(diffuse, diffuse_map, gloss, gloss_map, layout.pixels.shape[:2])
    return {
        "texture": replace(layout, pixels=colors),
        "metallic_roughness_map": replace(gloss_map, pixels=surface),
        "metallic": 1.0,
        "roughness": 1.0,
    }


def _solve_maps(
    diffuse: np.ndarray,
    diffuse_map: Texture | None,
    gloss: np.ndarray,
    gloss_map: Texture,
    shape: tuple[int, ...],
) -> tuple[np.ndarray, np.ndarray]:
    height, width = shape
    colors, surface = np.empty((height, width, 4), np.uint8), np.zeros((*shape, 3), np.uint8)

    def texels(texture: Texture | None, rows: np.ndarray) -> np.ndarray:
        if texture is None:
            return np.ones((len(rows) * width, 4), np.float32)
        own_height, own_width = texture.pixels.shape[:2]
        band = texture.pixels[rows * own_height // height]
        return to_linear(band.take(np.arange(width) * own_width // width, axis=1).reshape(-1, 4))

    for rows in np.array_split(np.arange(height), min(height, height * width // _BAND_TEXELS + 1)):
        shine = texels(gloss_map, rows) * gloss
        color, metallic = _solve(texels(diffuse_map, rows) * diffuse, shine)
        colors[rows] = np.rint(from_linear(color) * 255).reshape(-1, width, 4)
        surface[rows, :, 1] = np.rint((1 - shine[:, 3]) * 255).reshape(-1, width)
        surface[rows, :, 2] = np.rint(metallic * 255).reshape(-1, width)
    return frozen(colors), frozen(surface)


def _solve(diffuse: np.ndarray, shine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Base colours c and metalness m, from rows of linear RGBA.

    They must give the same diffuse part, c (1 - m) (1 - F0), and the same specular part,
    F0 (1 - m) + c m. Eliminating c leaves a quadratic in m.
    """
    f0, specular = _DIELECTRIC_REFLECTANCE, shine[:, :3]
    strongest = np.maximum(np.maximum(specular[:, :1], specular[:, 1:2]), specular[:, 2:])
    matt = diffuse[:, :3] * (1 - strongest) / (1 - f0)
    brightness = np.maximum(specular @ _LUMINANCE, f0)
    b = matt @ _LUMINANCE + brightness - 2 * f0
    metallic = np.clip((np.sqrt(b * b + 4 * f0 * (brightness - f0)) - b) / (2 * f0), 0, 1)
    # Adding the two conditions gives c with no division.
    color = matt + np.maximum(specular - f0 * (1 - metallic[:, None]), 0)
    return np.column_stack([color, diffuse[:, 3]]), metallic

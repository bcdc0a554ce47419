"""MTL's separate pictures (uint8 RGBA), packed as the materials want them."""

from dataclasses import replace

import numpy as np

from facette.geometry.transforms import normalized
from facette.scene.checks import frozen
from facette.scene.texture import Texture

# MTL gives heights no unit. Black to white is taken as this part of the picture's width.
_BUMP_HEIGHT = 1 / 200


def with_opacity(color: Texture | None, opacity: Texture | None) -> Texture | None:
    """A colour texture whose alpha is the opacity map's alpha or, if it has none, its grey."""
    if opacity is None or (color is not None and color.pixels is opacity.pixels):
        return color
    alpha = opacity.pixels[..., 3 if opacity.translucent else 0]
    rgb = [None] * 3 if color is None else list(np.moveaxis(color.pixels[..., :3], -1, 0))
    return _packed(color or opacity, [*rgb, alpha])


def metallic_roughness(metallic: Texture | None, roughness: Texture | None) -> Texture | None:
    if roughness is None:
        return metallic and _packed(metallic, [None, None, metallic.pixels[..., 0], None])
    if metallic is not None and metallic.pixels is roughness.pixels:
        return roughness  # Packed already, as glTF has it.
    blue = None if metallic is None else metallic.pixels[..., 0]
    return _packed(roughness, [None, roughness.pixels[..., 1], blue, None])


def as_normal_map(bump: Texture) -> Texture:
    """A bump statement may name heights or normals. Only normals are mostly blue."""
    red, green, blue, _ = bump.pixels[::4, ::4].mean(axis=(0, 1))
    if blue > max(red, green) + 32:
        return bump
    heights = bump.pixels[..., 0] * np.float32(_BUMP_HEIGHT * bump.pixels.shape[1] / 255)
    rightward, downward = ((np.roll(heights, -1, a) - np.roll(heights, 1, a)) / 2 for a in (1, 0))
    normals = normalized(np.stack([-rightward, downward, np.ones_like(heights)], axis=-1))
    return replace(bump, pixels=frozen(np.rint(normals * 127.5 + 127.5).astype(np.uint8)))


def _packed(like: Texture, channels: list[np.ndarray | None]) -> Texture:
    """Four channels, stretched to the largest. A missing one is white."""
    from PIL import Image

    shape = max((one.shape for one in channels if one is not None), key=np.prod)
    pixels = np.full((*shape, 4), 255, np.uint8)
    for index, channel in enumerate(channels):
        if channel is not None:
            pixels[..., index] = np.asarray(Image.fromarray(channel).resize(shape[::-1]))
    return replace(like, pixels=frozen(pixels))

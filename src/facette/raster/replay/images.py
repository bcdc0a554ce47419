"""Textures in formats that WebGL 2 has."""

from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from facette import gl
from facette.gl.textures.variant import Variant
from facette.images.srgb import linear_to_srgb
from facette.raster.replay import enumerants as GL
from facette.raster.replay.steps import Image, Parameters

_SUFFIXES = {"uint8": "8", "float32": "32f", "int32": "32i", "uint32": "32ui"}

_images: WeakKeyDictionary[gl.Texture, tuple[Image, Parameters]] = WeakKeyDictionary()


def image_of(texture: gl.Texture) -> tuple[Image, Parameters]:
    """The same objects for as long as the texture lives, so that a host uploads it once."""
    if texture not in _images:
        levels = [_converted(texture, level) for level in range(texture.levels)]
        image = Image(
            GL.TARGETS[texture.layout.target],
            GL.FORMATS[_format(texture, levels[0])],
            levels,
            levels[0].dtype == np.uint8 and not texture.has_given_mipmaps,
        )
        _images[texture] = image, parameters(texture.variant, texture.lod_range)
    return _images[texture]


def parameters(variant: Variant, lod_range: tuple[float, float]) -> Parameters:
    between = f"_mipmap_{variant.mip_filter}" if variant.mip_filter else ""
    values = {
        GL.MAG_FILTER: GL.FILTER_MODES[variant.mag_filter],
        GL.MIN_FILTER: GL.FILTER_MODES[variant.min_filter + between],
        GL.MIN_LOD: lod_range[0],
        GL.MAX_LOD: lod_range[1],
        **dict(zip(GL.WRAP_AXES, map(GL.WRAP_MODES.__getitem__, variant.wraps), strict=False)),
    }
    if variant.compare:
        values[GL.COMPARE_MODE] = GL.COMPARE_TO_REFERENCE
        values[GL.COMPARE_FUNC] = GL.COMPARISONS[variant.compare]
    return tuple(values.items())


def _converted(texture: gl.Texture, level: int) -> np.ndarray:
    texels, swizzle = texture.texels(level), texture.variant.swizzle
    if texels.dtype == np.uint16 and texture.srgb:
        colors, alphas = _eight_bit_codes()
        codes = colors[texels]
        codes[..., 3] = alphas[texels[..., 3]]
        return codes
    if texels.dtype == np.uint16:
        return texels / np.float32(65535)
    if swizzle.startswith("rrr"):  # WebGL cannot swizzle.
        alpha = texels[..., 1:] if swizzle == "rrrg" else np.ones_like(texels)
        return np.concatenate([texels[..., :1]] * 3 + [alpha], axis=-1)
    return texels


@cache
def _eight_bit_codes() -> tuple[np.ndarray, np.ndarray]:
    linear = np.linspace(0, 1, 1 << 16)
    return np.rint(255 * linear_to_srgb(linear)).astype("u1"), np.rint(255 * linear).astype("u1")


def _format(texture: gl.Texture, texels: np.ndarray) -> str:
    if texture.layout.shadow:
        return "depth"
    if texture.srgb and texels.dtype == np.uint8:
        return "srgb8_alpha8"
    return "rgba"[: texels.shape[-1]] + _SUFFIXES[texels.dtype.name]

"""Light from an equirectangular picture, blurred beforehand for each roughness.

Karis 2013, "Real Shading in Unreal Engine 4". At roughness 1 the lobe is a plain cosine, so the
last layer also gives the diffuse light.
"""

import math
from typing import Any

import numpy as np

from facette import gl
from facette.images.srgb import srgb_to_linear
from facette.shader import Float, Vec3, atan, length, texture_lod, vec3

# For roughness 0, 0.2 ... 1, the rows that resolve its lobe. The first is the height of the result.
_ROWS = (256, 128, 64, 32, 32, 32)


def prefiltered(pixels: np.ndarray) -> gl.Texture:
    """A 3D texture of longitude, latitude and roughness."""
    light = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1].repeat(3, axis=2)
    if light.dtype.kind != "f":
        light = srgb_to_linear(light if light.dtype == np.uint8 else light / np.float32(65535))
    sharp = _resized(np.nan_to_num(light, posinf=65504).clip(0), _ROWS[0])
    layers = [sharp]
    for layer, rows in enumerate(_ROWS[1:], 1):
        blurred = _blurred(_resized(sharp, rows), roughness=layer / (len(_ROWS) - 1))
        layers.append(_resized(blurred, _ROWS[0]))
    return gl.Texture(np.stack(layers), "linear", ("repeat", "clamp", "clamp"), target="3d")


def _resized(light: np.ndarray, rows: int) -> np.ndarray:
    from PIL import Image

    channels = [Image.fromarray(light[..., index].astype(np.float32)) for index in range(3)]
    resized = [one.resize((2 * rows, rows), Image.Resampling.BILINEAR) for one in channels]
    return np.dstack([np.asarray(one) for one in resized])


def _blurred(light: np.ndarray, roughness: float) -> np.ndarray:
    """Convolved with GGX. Between two rows that is a circular convolution, which an FFT does."""
    rows, columns = light.shape[:2]
    polar = (np.arange(rows, dtype=np.float32) + 0.5) * (math.pi / rows)
    turn = np.cos(np.arange(columns, dtype=np.float32) * (2 * math.pi / columns))
    height, radius = np.cos(polar), np.sin(polar)
    spectrum = np.fft.rfft(light, axis=1)
    blurred = np.empty_like(light)
    for row in range(rows):
        cosine = height[row] * height[:, None] + radius[row] * radius[:, None] * turn
        lobe = cosine.clip(0) / ((1 + cosine) / 2 * (roughness**4 - 1) + 1) ** 2
        weights = lobe * radius[:, None]
        response = np.fft.rfft(weights / weights.sum()).real
        blurred[row] = np.fft.irfft(np.einsum("rf,rfc->fc", response, spectrum), axis=0)
    return blurred.clip(0)


def uniforms(
    layers: gl.Texture, picture_from_world: np.ndarray, intensity: float
) -> dict[str, Any]:
    return {"layers": layers, "picture_from_world": picture_from_world, "intensity": intensity}


def diffuse_light(panorama: Any, normal: Vec3) -> Vec3:
    """What a white matt surface sends back."""
    return specular_light(panorama, normal, 1.0)


def specular_light(panorama: Any, direction: Vec3, roughness: Float | float) -> Vec3:
    """The light from around a direction. The middle of the picture lies along -Z."""
    direction = panorama.picture_from_world @ direction
    u = atan(direction.x, -direction.z) * (0.5 / math.pi) + 0.5
    v = atan(length(direction.xz), direction.y) * (1 / math.pi)
    layer = (roughness * (len(_ROWS) - 1) + 0.5) * (1 / len(_ROWS))
    return texture_lod(panorama.layers, vec3(u, v, layer), 0).rgb * panorama.intensity

"""A material's textures: as uniforms, and as a shader reads them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from facette import gl
from facette.scene.texture import Texture
from facette.shader import Vec2, Vec4, texture, vec3, vec4

_COLOR_SLOTS = frozenset({"texture", "emissive_map", "specular_map"})
_NO_TRANSFORM = np.eye(2, 3)


class MapLayout(NamedTuple):
    """What about a material's textures changes a shader's code."""

    uv_of_slot: tuple[tuple[str, int], ...]
    """For each slot that is filled, which of the UV sets in use it reads."""
    transformed: bool


def bind(textures: Mapping[str, Texture]) -> tuple[MapLayout, list[int], dict[str, Any]]:
    """The layout, the UV sets in use and the uniforms, for the textures in a material's slots."""
    uv_sets = list(dict.fromkeys(one.uv_set for one in textures.values()))
    transformed = any(one.transform is not None for one in textures.values())
    uniforms: dict[str, Any] = {}
    for slot, one in textures.items():
        uniforms[slot] = uploaded(one, srgb=slot in _COLOR_SLOTS)
        if transformed:
            transform = _NO_TRANSFORM if one.transform is None else one.transform[:2]
            uniforms[f"{slot}_transform"] = transform
    uv_of_slot = tuple((slot, uv_sets.index(one.uv_set)) for slot, one in textures.items())
    return MapLayout(uv_of_slot, transformed), uv_sets, uniforms


class Maps:
    """The textures at one point of a surface, inside a fragment shader."""

    def __init__(self, layout: MapLayout, material: Any, uvs: Sequence[Vec2]) -> None:
        self._layout, self._material, self._uvs = layout, material, uvs

    def read(self, slot: str) -> Vec4:
        """The texture in a slot, with colours in linear light. An empty slot is white."""
        uv_of_slot = dict(self._layout.uv_of_slot)
        if slot not in uv_of_slot:
            return vec4(1)
        uv = self._uvs[uv_of_slot[slot]]
        if self._layout.transformed:
            uv = self._material[f"{slot}_transform"] @ vec3(uv, 1)
        return texture(self._material[slot], uv)


class _Upload:
    """It holds the pixels, so that their id means the same for as long as it lives."""

    def __init__(self, pixels: np.ndarray, texture: gl.Texture) -> None:
        self.pixels, self.texture = pixels, texture


# Textures with the same pixels and sampling share an upload, which lives as long as they do.
_uploads: WeakValueDictionary[tuple[Any, ...], _Upload] = WeakValueDictionary()
_owners: WeakKeyDictionary[Texture, dict[bool, _Upload]] = WeakKeyDictionary()


def uploaded(source: Texture, srgb: bool) -> gl.Texture:
    sampling = (source.filter, source.min_filter, source.mipmap, source.wrap)
    key = (id(source.pixels), srgb, sampling)
    upload = _uploads.get(key)
    if upload is None:
        upload = _uploads[key] = _Upload(source.pixels, _gl_texture(source, srgb))
    _owners.setdefault(source, {})[srgb] = upload
    return upload.texture


def _gl_texture(source: Texture, srgb: bool) -> gl.Texture:
    shrunk = source.min_filter or source.filter
    if source.mipmap is not None:
        shrunk += f"_mipmap_{source.mipmap}"
    return gl.Texture(
        source.pixels, shrunk, source.wrap, mag_filter=source.filter, srgb=srgb, grey=True
    )

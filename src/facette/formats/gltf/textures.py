"""Textures: images with their samplers and UV transforms."""

import math

import numpy as np

from facette.formats.gltf.buffers import Buffers, embedded_bytes
from facette.formats.gltf.record import Record
from facette.scene.texture import Texture

_MAX_UV_SETS = 16

_MAG_FILTERS = {9728: "nearest", 9729: "linear"}
_MIN_FILTERS = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}


class Textures:
    """Decodes each image once, when a material first shows it."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._pixels: dict[Record, np.ndarray | None] = {}

    def texture(self, info: Record) -> Texture | None:
        """What a material's texture slot holds; None if it is empty or its image is unusable."""
        if not info:
            return None
        texture = info.follow("index", "textures")
        pixels = self._image_of(texture)
        if pixels is None:
            return None

        placement = info.extension("KHR_texture_transform")
        uv_set = placement.integer("texCoord", info.integer("texCoord", 0))
        if uv_set >= _MAX_UV_SETS:
            raise info.error(f"uses UV set {uv_set}; the limit is {_MAX_UV_SETS} sets")
        sampler = Record(info.source, {})
        if "sampler" in texture:
            sampler = texture.follow("sampler", "samplers")

        # Exporters put mipmap modes and -1 where they do not belong; viewers take the default.
        def setting(key: str) -> int:
            return int(sampler.number(key, 0))

        min_filter, mipmap = _MIN_FILTERS.get(setting("minFilter"), ("linear", "linear"))
        return Texture(
            pixels,
            filter=_MAG_FILTERS.get(setting("magFilter"), "linear"),
            min_filter=min_filter,
            mipmap=mipmap,
            wrap=tuple(_WRAPS.get(setting(key), "repeat") for key in ("wrapS", "wrapT")),
            uv_set=uv_set,
            transform=_uv_transform(placement) if placement else None,
        )

    def _image_of(self, texture: Record) -> np.ndarray | None:
        holders = [texture.extension("EXT_texture_webp"), texture]
        holders.append(texture.extension("EXT_texture_avif"))
        for holder in holders:
            if "source" in holder:
                image = holder.follow("source", "images")
                if image not in self._pixels:
                    self._pixels[image] = self._decode(image)
                if self._pixels[image] is not None:
                    return self._pixels[image]
        if not any("source" in holder for holder in holders):
            others = ", ".join(map(repr, texture.record("extensions").keys()))
            texture.source.warn(f"{texture.path} has no image that can be read {others}".strip())
        return None

    def _decode(self, image: Record) -> np.ndarray | None:
        if "bufferView" in image:
            data = bytes(self._buffers.view(image.follow("bufferView", "bufferViews")))
        elif (embedded := embedded_bytes(image)) is not None:
            data = embedded
        else:
            return image.source.image(image.text("uri"), uri=True)
        return image.source.decode(data, repr(image.name) if image.name else image.path)


def _uv_transform(placement: Record) -> np.ndarray:
    """Scale, then turn counter-clockwise in a picture whose v runs down, then offset."""
    angle = placement.number("rotation", 0)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    linear = turn * placement.numbers("scale", (1, 1))
    return np.column_stack([linear, placement.numbers("offset", (0, 0))])

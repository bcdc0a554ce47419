"""Formats of outputs, and how a shader's colours become their words and back."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from facette.gl.stages.vertex import as_words, from_words
from facette.images import srgb_to_linear
from facette.jit import table, truncate
from facette.shader import Int, Value, Vec3, clamp, float_, int_, vec4, where
from facette.shader.types import Type, type_for


class Format(NamedTuple):
    kind: str  # "unorm", "srgb", or the IR's "float", "int" or "uint"
    channels: int

    @property
    def is_packed(self) -> bool:
        """Whether all channels are bytes of one word."""
        return self.kind in ("unorm", "srgb")

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def words(self) -> int:
        return 1 if self.is_packed else self.channels

    @property
    def type(self) -> Type:
        """What shaders write to it."""
        return type_for("float" if self.is_packed else self.kind, 4)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8) if self.is_packed else self.type.dtype


FORMATS = {"srgb8_alpha8": Format("srgb", 4)} | {
    "rgba"[:channels] + suffix: Format(kind, channels)
    for suffix, kind in (("8", "unorm"), ("32f", "float"), ("32i", "int"), ("32ui", "uint"))
    for channels in (1, 2, 3, 4)
}


def with_four_channels(value: Value, format: Format) -> Value:
    given = value.components()
    return format.type(*given, *(0, 0, 0, 1)[len(given) :])


def encode(color: Value, format: Format, is_in_range: bool = False) -> list[Int]:
    if not format.is_packed:
        return as_words(color)[: format.channels]
    color = color if is_in_range else clamp(color, 0, 1)
    if format.kind == "srgb":
        color = vec4(_to_srgb(color.rgb), color.a)
    bytes = truncate(color * 255 + 0.5)
    return [sum([bytes[i] << 8 * i for i in range(format.channels)], int_(0))]


def decode(words: list[Int], format: Format) -> Value:
    if not format.is_packed:
        return with_four_channels(from_words(words, type_for(format.kind, len(words))), format)
    bytes = [words[0] >> 8 * i & 0xFF for i in range(format.channels)]
    channels = [byte * (1 / 255) for byte in bytes]
    if format.kind == "srgb":
        linear = table(float_, srgb_to_linear(np.arange(256, dtype=np.uint8)))
        channels[:3] = [linear[byte] for byte in bytes[:3]]
    return with_four_channels(type_for("float", len(channels))(*channels), format)


def _to_srgb(linear: Vec3) -> Vec3:
    return where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)

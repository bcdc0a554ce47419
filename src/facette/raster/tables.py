"""Arrays of any length that shaders index. They are textures, so no length is compiled in."""

from typing import Any

import numpy as np

from facette import gl
from facette.shader import Int, Value, ivec2, texel_fetch

_ROW_BITS = 13
_ROW = 1 << _ROW_BITS


def table(entries: np.ndarray) -> gl.Texture:
    """From float32 or int32 entries of shape (n, 1) or (n, 4)."""
    count, channels = entries.shape
    width = min(max(count, 1), _ROW)
    texels = np.zeros((-(-max(count, 1) // width) * width, channels), entries.dtype)
    texels[:count] = entries
    return gl.Texture(texels.reshape(-1, width, channels), filter="nearest")


def look_up(table: Any, index: Int | int) -> Value:
    return texel_fetch(table, ivec2(index & (_ROW - 1), index >> _ROW_BITS))

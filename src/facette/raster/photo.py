"""A photo behind the scene."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facette import gl
from facette.raster.covering import whole_view
from facette.raster.passes import Pass
from facette.scene.camera import Size
from facette.shader import Vec4, ivec2, texel_fetch, texture_size, vec4


def over_photo(passes: Sequence[Pass], photo: np.ndarray, size: Size, stretch: bool) -> list[Pass]:
    """The passes, with a frame that starts from uint8 RGB or RGBA pixels.

    A photo of another size is scaled to cover the frame and cropped, or else stretched.
    """
    if photo.shape[1::-1] != size:
        from PIL import Image, ImageOps

        scale = Image.Image.resize if stretch else ImageOps.fit
        photo = np.asarray(scale(Image.fromarray(photo), size, Image.Resampling.LANCZOS))
    *others, frame = passes
    backdrop = whole_view(_fragment, {"photo": gl.Texture(photo, "nearest")})
    return [*others, frame._replace(draws=[backdrop, *frame.draws])]


def _fragment(f: Any, u: Any) -> dict[str, Vec4]:
    x, y = ivec2(f.coord.xy)
    color = texel_fetch(u.photo, ivec2(x, texture_size(u.photo).y - 1 - y))
    return {"color": vec4(color.rgb * color.a, color.a)}

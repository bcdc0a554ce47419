"""A photo behind the scene."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facette import gl
from facette.raster.covering import whole_view
from facette.raster.passes import Draw, Pass
from facette.scene.camera import Size
from facette.shader import Vec4, ivec2, texel_fetch, texture_size, vec4


def over_photo(passes: Sequence[Pass], photo: np.ndarray, size: Size, stretch: bool) -> list[Pass]:
    """The passes, with a frame that starts from a `backdrop`."""
    return starting_with(backdrop(photo, size, stretch), passes)


def starting_with(draw: Draw, passes: Sequence[Pass]) -> list[Pass]:
    *others, frame = passes
    return [*others, frame._replace(draws=[draw, *frame.draws])]


def backdrop(photo: np.ndarray, size: Size, stretch: bool, rescaled: bool = False) -> Draw:
    """A draw of uint8 RGB or RGBA pixels, for a frame of that size or, if `rescaled`, that shape.

    A photo of another size is scaled to cover the frame and cropped, or else stretched.
    """
    if photo.shape[1::-1] != size:
        from PIL import Image, ImageOps

        scale = Image.Image.resize if stretch else ImageOps.fit
        photo = np.asarray(scale(Image.fromarray(photo), size, Image.Resampling.LANCZOS))
    return whole_view(_rescaled if rescaled else _exact, {"photo": gl.Texture(photo, "nearest")})


def _exact(f: Any, u: Any) -> dict[str, Vec4]:
    return _pixel(u.photo, f.coord.xy)


def _rescaled(f: Any, u: Any) -> dict[str, Vec4]:
    return _pixel(u.photo, f.coord.xy * texture_size(u.photo) / u.view.size)


def _pixel(photo: Any, place: Any) -> dict[str, Vec4]:
    x, y = ivec2(place)
    color = texel_fetch(photo, ivec2(x, texture_size(photo).y - 1 - y))
    return {"color": vec4(color.rgb * color.a, color.a)}

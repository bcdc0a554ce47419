"""The texture that users make."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from facette import jit
from facette.errors import Error
from facette.gl.stages.depth_stencil import COMPARISONS
from facette.gl.state import one_of
from facette.gl.textures.cube import join_faces
from facette.gl.textures.mipmaps import generate_level, level_sizes
from facette.gl.textures.pixels import Pixels, as_pixels, storage_for
from facette.gl.textures.storage import Descriptor, Pyramid, Storage
from facette.gl.textures.upload import fill_border, upload
from facette.gl.textures.variant import Variant, filters_for, wraps_for
from facette.shader.frontend import TextureOf
from facette.shader.textures import DIMENSIONS


class Texture:
    """An immutable copy of some pixels, with the settings by which shaders sample them.

    Args:
        pixels: an array of shape (height, width) or (height, width, 1 to 4), or a PIL image, with
            row 0 at t = 0. Other targets have a leading axis, or a list, of layers, slices or the
            faces +X, -X, +Y, -Y, +Z, -Z. uint8 and uint16 read as 0 to 1 and floats as they are;
            signed integers and uint32 make an integer texture.
        filter: "nearest", "linear", "trilinear" or one of GL's four mipmap filters, such as
            "linear_mipmap_nearest". The default is "trilinear", but "nearest" for integers and
            "linear" with `compare`.
        wrap: "repeat", "clamp" or "mirror", or one of them for each axis. A cube has no edges.
        target: "2d", "2d_array", "3d" or "cube".
        mag_filter: "nearest" or "linear", if magnifying differs from `filter`.
        srgb: whether the colours are sRGB, to be filtered and read as linear light.
        grey: whether one or two channels are grey and alpha, rather than red and green. By default
            they are for an array with no channel axis, and for a grey PIL image.
        compare: a depth function such as "lequal". A look-up then gives the share of texels for
            which `reference <= texel`.
        mipmaps: levels 1, 2 and so on, in place of generated ones. They may stop early.
        min_lod, max_lod: bounds on the level of detail.
    """

    def __init__(
        self,
        pixels: Any,
        filter: str | None = None,
        wrap: str | Sequence[str] = "repeat",
        *,
        target: str = "2d",
        mag_filter: str | None = None,
        srgb: bool = False,
        grey: bool | None = None,
        compare: str | None = None,
        mipmaps: Sequence[Any] | None = None,
        min_lod: float = 0.0,
        max_lod: float = math.inf,
    ) -> None:
        target = one_of("target", target, DIMENSIONS)
        base = as_pixels(pixels, target, "pixels")
        storage, swizzle = storage_for(base.array, srgb, base.is_grey if grey is None else grey)
        if compare is not None:
            compare = one_of("compare", compare, COMPARISONS)
            if storage != Storage("float", 1) or target == "3d":
                raise Error("a depth-compare texture has one channel of floats, and is not 3d")
        if filter is None:
            filter = "nearest" if storage.kind != "float" else "linear" if compare else "trilinear"
        wraps = wraps_for(wrap, DIMENSIONS[target][0])

        self.layout = TextureOf(target, storage.kind, compare is not None)
        self.variant = Variant(
            storage,
            "rgba" if storage.is_normalized or storage.channels == 4 or compare else swizzle,
            *filters_for(filter, mag_filter, storage.kind),
            () if target == "cube" else wraps,
            compare,
        )
        self.lod_range = _lod_range(min_lod, max_lod)
        self.srgb, self.has_given_mipmaps = bool(srgb), mipmaps is not None
        self._pyramid = self._build(base, mipmaps, swizzle, bool(srgb))
        self._describe()

    @property
    def size(self) -> tuple[int, ...]:
        """(width, height), and the layers or the depth where there are any."""
        axes = 2 if self.layout.target in ("2d", "cube") else 3
        return tuple(self._pyramid.levels[0, :axes].tolist())

    @property
    def levels(self) -> int:
        """How many mipmap levels there are, the full-size one included."""
        return len(self._pyramid.levels)

    def texels(self, level: int = 0) -> np.ndarray:
        """A level as it is stored, of shape (depth, height, width, channels). sRGB is decoded."""
        view = self._pyramid.interior(level)
        view.flags.writeable = False
        return view

    def _build(self, base: Pixels, mipmaps: Any, swizzle: str, srgb: bool) -> Pyramid:
        target = self.layout.target
        sizes = level_sizes(base.size, target == "3d")
        given = [base] if mipmaps is None else [base, *_given_levels(mipmaps, base, sizes, target)]
        if mipmaps is not None or self.variant.mip_filter is None:
            del sizes[len(given) :]
        pyramid = Pyramid(self.variant.storage, sizes, target == "3d")
        for level in range(len(sizes)):
            if level < len(given):
                upload(given[level].array, swizzle, srgb, pyramid, level)
            else:
                generate_level(pyramid, level)
            if target == "cube":
                join_faces(pyramid.bordered(level))
            else:
                fill_border(pyramid.bordered(level), self.variant.wraps)
        return pyramid

    def _describe(self) -> None:
        texels, levels = self._pyramid.texels, self._pyramid.levels
        addresses = jit.address_of(texels), jit.address_of(levels)
        fields = *addresses, levels[0, :3], len(levels) - 1, *self.lod_range
        self._descriptor = np.array(fields, Descriptor.dtype)
        self.address = jit.address_of(self._descriptor)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._describe()  # the addresses that were pickled belong to another copy

    def __repr__(self) -> str:
        size, storage = "x".join(map(str, self.size)), self.variant.storage
        return f"<gl.Texture {self.layout.target} {size}, {storage.channels} x {storage.dtype}>"


def _lod_range(low: Any, high: Any) -> tuple[float, float]:
    if not (isinstance(low, Real) and isinstance(high, Real) and low <= high):
        raise Error(f"min_lod and max_lod must be numbers in that order, not {low!r} and {high!r}")
    # All levels of detail up to 0 mean the same, as do all past the last level.
    return min(max(float(low), 0), 1000), min(max(float(high), 0), 1000)


def _given_levels(
    mipmaps: Any, base: Pixels, sizes: list[tuple[int, ...]], target: str
) -> list[Pixels]:
    if not isinstance(mipmaps, list | tuple):
        raise Error("mipmaps must be a list of the levels after the first; `filter` turns them on")
    if len(mipmaps) >= len(sizes):
        raise Error(f"this texture has room for {len(sizes) - 1} mipmaps, not {len(mipmaps)}")

    def described(size: tuple[int, ...], array: np.ndarray) -> str:
        sides = "x".join(map(str, size[: 2 if target == "2d" else 3]))
        return f"{sides} with {array.shape[-1]} x {array.dtype}"

    levels = [as_pixels(each, target, f"mipmaps[{index}]") for index, each in enumerate(mipmaps)]
    for index, (level, size) in enumerate(zip(levels, sizes[1:], strict=False)):
        expected, found = described(size, base.array), described(level.size, level.array)
        if found != expected:
            raise Error(f"mipmaps[{index}] must be {expected}, not {found}")
    return levels

"""Checking the arrays and pictures that textures are made from."""

from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.gl.textures.storage import Storage

MAX_SIDE = 16384
MAX_DEPTH = 2048  # layers of an array, and each side of a 3D texture
MAX_TEXELS = MAX_SIDE**2  # so that an index into all levels fits 32 bits

_AXES = {
    "2d": "height, width",
    "2d_array": "layers, height, width",
    "3d": "depth, height, width",
    "cube": "6, side, side",
}


class Pixels(NamedTuple):
    array: np.ndarray  # (depth, height, width, channels)
    is_grey: bool  # whether its form says that it is a grey picture

    @property
    def size(self) -> tuple[int, ...]:
        return self.array.shape[2::-1]


def as_pixels(given: Any, target: str, name: str) -> Pixels:
    """An array, a PIL image, or a sequence of either for layers, slices and faces."""
    axes = 2 if target == "2d" else 3
    first = given[0] if axes == 3 and isinstance(given, list | tuple) and given else given
    is_grey = hasattr(first, "getbands") and first.mode == "LA"
    try:
        array = _as_array(given) if first is given else np.stack(list(map(_as_array, given)))
    except ValueError:
        raise Error(f"the parts of a texture's {name} differ in size or channels") from None
    if array.dtype.kind not in "buif":
        raise Error(
            f"a texture's {name} must be an array of numbers or a PIL image, "
            f"not {type(first).__name__}"
        )
    shape = array.shape
    if array.ndim == axes:
        array, is_grey = array[..., None], True
    is_no_cube = target == "cube" and shape[:3] != (6, *shape[1:2] * 2)
    if array.ndim != axes + 1 or array.shape[-1] > 4 or array.size == 0 or is_no_cube:
        raise Error(
            f"a {target} texture's {name} must have shape ({_AXES[target]}) or "
            f"({_AXES[target]}, 1 to 4), not {shape}"
        )
    array = array[None] if axes == 2 else array
    _check_limits(array.shape[:3], target)
    return Pixels(_in_a_known_type(array, name), is_grey)


def _as_array(picture: Any) -> np.ndarray:
    if hasattr(picture, "getbands") and not picture.mode.startswith(("I", "F")):
        opaque = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        mode = opaque + "A" * picture.has_transparency_data
        picture = picture if picture.mode == mode else picture.convert(mode)
    return np.asarray(picture)


def _check_limits(shape: tuple[int, ...], target: str) -> None:
    depth, height, width = shape
    side = MAX_DEPTH if target == "3d" else MAX_SIDE
    if max(width, height) > side or depth > MAX_DEPTH or depth * height * width > MAX_TEXELS:
        size = f"{width}x{height}" + f"x{depth}" * (target != "2d")
        layers = f", {MAX_DEPTH} layers" * (target == "2d_array")
        raise Error(
            f"a {target} texture of {size} is too large; the limits are {side} on a side{layers} "
            f"and {MAX_TEXELS:,} texels"
        )


def _in_a_known_type(array: np.ndarray, name: str) -> np.ndarray:
    kind, size = array.dtype.kind, array.itemsize
    if kind == "b":
        return array * np.uint8(255)
    if kind in "iu" and size == 8:
        raise Error(
            f"a texture's {name} cannot be {array.dtype}; convert them to uint8 for colours "
            "from 0 to 255, or to int32 or uint32 for an integer texture"
        )
    with np.errstate(over="ignore"):  # what float32 cannot hold becomes infinite, as in GL
        return array.astype(f"{kind}{size if kind == 'u' else 4}", copy=False)


def storage_for(array: np.ndarray, srgb: bool, grey: bool) -> tuple[Storage, str]:
    """How to store these pixels, and which of their channels is red, green, blue and alpha."""
    channels = array.shape[-1]
    swizzle = ("rrr1", "rrrg") if grey and channels < 3 else ("r001", "rg01", "rgb1", "rgba")
    if array.itemsize < 4:
        # Linear light in 16 bits tells all sRGB codes apart, and needs no decoding to be filtered.
        storage = Storage("uint16" if srgb else array.dtype.name, 4)
    else:
        scalar = {"f": "float", "i": "int", "u": "uint"}[array.dtype.kind]
        storage = Storage(scalar, 4 if channels == 3 else channels)
    if srgb and storage.kind != "float":
        raise Error(f"an sRGB texture holds uint8, uint16 or floats, not {array.dtype}")
    return storage, swizzle[channels - 1]

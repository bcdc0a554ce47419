"""The numbers by which OpenGL and WebGL know things, for the names that `facette.gl` has."""

from typing import NamedTuple


def numbered(first: int, names: str) -> dict[str, int]:
    return {name: first + index for index, name in enumerate(names.split())}


MODES = numbered(0, "points lines line_loop line_strip triangles triangle_strip triangle_fan")
COMPARISONS = numbered(0x200, "never less equal lequal greater notequal gequal always")
FACTORS = {
    **numbered(0, "zero one"),
    **numbered(0x300, "src_color one_minus_src_color src_alpha one_minus_src_alpha dst_alpha"),
    **numbered(0x305, "one_minus_dst_alpha dst_color one_minus_dst_color src_alpha_saturate"),
    **numbered(0x8001, "constant_color one_minus_constant_color"),
    **numbered(0x8003, "constant_alpha one_minus_constant_alpha"),
}
EQUATIONS = numbered(0x8006, "add min max") | numbered(0x800A, "subtract reverse_subtract")
FACES = {"front": 0x404, "back": 0x405, "both": 0x408}
WINDINGS = numbered(0x900, "cw ccw")
TARGETS = {"2d": 0xDE1, "2d_array": 0x8C1A, "3d": 0x806F, "cube": 0x8513}
WRAP_MODES = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
FILTER_MODES = {
    **numbered(0x2600, "nearest linear"),
    **numbered(0x2700, "nearest_mipmap_nearest linear_mipmap_nearest"),
    **numbered(0x2702, "nearest_mipmap_linear linear_mipmap_linear"),
}
TYPES = numbered(0x1400, "int8 uint8 int16 uint16 int32 uint32 float32")

CULL_FACE, DEPTH_TEST, BLEND, POLYGON_OFFSET_FILL = 0xB44, 0xB71, 0xBE2, 0x8037
MAG_FILTER, MIN_FILTER, WRAP_AXES = 0x2800, 0x2801, (0x2802, 0x2803, 0x8072)
MIN_LOD, MAX_LOD = 0x813A, 0x813B
COMPARE_MODE, COMPARE_FUNC, COMPARE_TO_REFERENCE = 0x884C, 0x884D, 0x884E
RED, RG, RGBA, RED_INTEGER, RG_INTEGER, RGBA_INTEGER = (
    0x1903,
    0x8227,
    0x1908,
    0x8D94,
    0x8228,
    0x8D99,
)
DEPTH_COMPONENT = 0x1902


class Format(NamedTuple):
    """How texels are stored, and the layout and NumPy type in which they are handed over."""

    internal: int
    layout: int
    dtype: str
    channels: int


# WebGL cannot draw into three channels, so there are no such formats.
FORMATS = {
    "r8": Format(0x8229, RED, "uint8", 1),
    "rg8": Format(0x822B, RG, "uint8", 2),
    "rgba8": Format(0x8058, RGBA, "uint8", 4),
    "srgb8_alpha8": Format(0x8C43, RGBA, "uint8", 4),
    "rgba16f": Format(0x881A, RGBA, "float32", 4),
    "r32f": Format(0x822E, RED, "float32", 1),
    "rg32f": Format(0x8230, RG, "float32", 2),
    "rgba32f": Format(0x8814, RGBA, "float32", 4),
    "r32i": Format(0x8235, RED_INTEGER, "int32", 1),
    "rg32i": Format(0x823B, RG_INTEGER, "int32", 2),
    "rgba32i": Format(0x8D82, RGBA_INTEGER, "int32", 4),
    "r32ui": Format(0x8236, RED_INTEGER, "uint32", 1),
    "rg32ui": Format(0x823C, RG_INTEGER, "uint32", 2),
    "rgba32ui": Format(0x8D70, RGBA_INTEGER, "uint32", 4),
    "depth": Format(0x8CAC, DEPTH_COMPONENT, "float32", 1),
}

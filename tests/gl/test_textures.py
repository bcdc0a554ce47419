"""Look-ups beside a NumPy model of OpenGL ES 3.0's section 3.8, which has no borders or lanes."""

import itertools
import operator
import pickle
from functools import cache

import numpy as np
import pytest
from PIL import Image

from facette import jit
from facette.errors import Error
from facette.gl.textures import Texture, look_up
from facette.images.srgb import linear_to_srgb, srgb_to_linear
from facette.jit.target import host
from facette.shader import int_
from facette.shader.textures import Lookup, Sampler
from facette.shader.types import type_for, type_of_data


@cache
def kernel_for(variant, lookup, types, result, masked, machine):
    def run(texture, arrays, out, count):
        for first in range(0, count, jit.lane_count()):
            at = first + jit.lane()
            args = [jit.Pointer(type, arrays[i])[at] for i, type in enumerate(types)]
            gradients = None
            if lookup.mode in ("implicit", "bias") and len(args) > 2:
                args, gradients = args[:-2], tuple(args[-2:])
            if not masked or at % 3 == 0:
                jit.Pointer(result, out)[at] = look_up(variant, texture, lookup, args, gradients)

    return jit.Kernel(run, (jit.int64, jit.PointerTo(jit.int64), jit.int64, int_))


def sample(texture, mode, *args, offset=None, masked=False):
    """One look-up for each row of the arguments. Implicit gradients come last."""
    count = len(args[0])
    rows = np.arange(-(-count // 16) * 16) % count
    integers = mode in ("fetch", "size")
    arrays = [np.asarray(arg, np.int32 if integers else np.float32)[rows] for arg in args]
    types = tuple(type_of_data(array.dtype, array.shape[1:]) for array in arrays)
    result = type_for(texture.layout.kind, 1 if texture.layout.shadow else 4)
    if mode == "size":
        result = type_for("int", len(texture.size))
    lookup = Lookup(Sampler(("image",), *texture.layout), mode, offset)
    out = np.zeros((len(rows), *result.shape), result.dtype)
    addresses = np.array([jit.address_of(array) for array in arrays])
    kernel = kernel_for(texture.variant, lookup, types, result, masked, host())
    kernel(texture.address, addresses, jit.address_of(out), len(rows))
    return out[:count]


def stored(texture, level=0):
    """A level as shaders see it, with shape ([depth,] height, width, 4)."""
    shape = sample(texture, "size", [level])[0][::-1]
    places = np.indices(shape).reshape(len(shape), -1).T[:, ::-1]
    return sample(texture, "fetch", places, np.full(len(places), level)).reshape(*shape, 4)


# The model


def wrap_index(i, size, wrap):
    if wrap == "mirror":
        a = i % (2 * size) - size
        return size - 1 - np.where(a >= 0, a, -(1 + a))
    return i % size if wrap == "repeat" else np.clip(i, 0, size - 1)


def filter_level(image, coordinate, filter, wraps, offset):
    sizes = image.shape[-2::-1]
    u = coordinate * sizes + offset

    def texel(at):
        return image[tuple(map(wrap_index, at.astype(int), sizes, wraps))[::-1]]

    if filter == "nearest":
        return texel(np.floor(u))
    low, weight = np.floor(u - 0.5), (u - 0.5) % 1
    corners = map(np.array, itertools.product((0, 1), repeat=len(sizes)))
    return sum(np.where(c, weight, 1 - weight).prod() * texel(low + c) for c in corners)


def model(levels, coordinate, lod, filter, mag_filter, wraps, offset=0):
    within, _, between = filter.partition("_mipmap_")
    last = len(levels) - 1

    def at(level, filter=within):
        return filter_level(levels[min(int(level), last)], coordinate, filter, wraps, offset)

    if lod <= 0:
        return at(0, mag_filter)
    if between == "linear":
        return (1 - lod % 1) * at(lod) + lod % 1 * at(lod + 1)
    return at(np.ceil(lod + 0.5) - 1 if between else 0)


def random_levels(rng, shape, dtype, channels=4):
    """A full chain of unrelated levels, and the same as numbers that shaders should see."""
    shapes = [[max(n >> level, 1) for n in shape] for level in range(max(shape).bit_length())]
    one = 1 if dtype == np.float32 else np.iinfo(dtype).max
    levels = [(rng.random((*each, channels)) * one).astype(dtype) for each in shapes]
    return levels, [level / one for level in levels]


def coordinates(rng, count, axes):
    return rng.uniform(-2.5, 2.5, (count, axes)).astype(np.float32)


@pytest.mark.parametrize(
    ("shape", "dtype", "filter", "mag_filter", "wraps", "offset"),
    [
        ((5, 7), np.uint8, "nearest", "nearest", ("repeat", "mirror"), None),
        ((5, 7), np.uint16, "linear", "linear", ("mirror", "clamp"), None),
        ((1, 9), np.float32, "linear", "nearest", ("clamp", "repeat"), None),
        ((16, 16), np.uint8, "linear_mipmap_linear", "linear", ("repeat", "repeat"), None),
        ((13, 6), np.uint16, "nearest_mipmap_linear", "linear", ("mirror", "repeat"), None),
        ((13, 6), np.float32, "linear_mipmap_nearest", "nearest", ("clamp", "mirror"), None),
        ((9, 20), np.uint8, "nearest_mipmap_nearest", "nearest", ("clamp", "repeat"), (-8, 7)),
        ((9, 20), np.uint8, "linear_mipmap_linear", "linear", ("mirror", "clamp"), (3, -2)),
        (
            (3, 5, 9),
            np.uint8,
            "linear_mipmap_linear",
            "linear",
            ("clamp", "mirror", "repeat"),
            None,
        ),
        ((6, 2, 3), np.float32, "nearest", "nearest", ("repeat", "clamp", "mirror"), (1, 2, -3)),
    ],
)
def test_filters_and_wraps_follow_the_spec(shape, dtype, filter, mag_filter, wraps, offset):
    rng = np.random.default_rng(1)
    levels, values = random_levels(rng, shape, dtype)
    options = {"target": f"{len(shape)}d", "mag_filter": mag_filter, "mipmaps": levels[1:]}
    texture = Texture(levels[0], filter, wraps, **options)
    places, lods = coordinates(rng, 300, len(shape)), rng.uniform(-1, 5, 300)
    expected = [
        model(values, *each, filter, mag_filter, wraps, offset or 0)
        for each in zip(places, lods, strict=True)
    ]
    found = sample(texture, "lod", places, lods, offset=offset)
    np.testing.assert_allclose(found, expected, atol=2e-5)


LOD_ERROR = 0.044  # as docs/textures.md states; the spec allows half a level


def numbered_levels(shape, **options):
    """A texture whose value is the level of detail."""
    halved = 3 if options.get("target") == "3d" else 2
    shapes = [
        (*shape[:-halved], *(max(n >> level, 1) for n in shape[-halved:]))
        for level in range(max(shape[-halved:]).bit_length())
    ]
    levels = [np.full(each, float(level)) for level, each in enumerate(shapes)]
    return Texture(levels[0], mipmaps=levels[1:], **options)


@pytest.mark.parametrize("shape", [(64, 256), (8, 32, 256)])
def test_the_level_comes_from_the_longer_gradient(shape):
    rng, axes = np.random.default_rng(2), len(shape)
    texture = numbered_levels(shape, target=f"{axes}d")
    dx, dy = rng.normal(size=(2, 500, axes)) * 2 ** rng.uniform(-10, 1, (500, 1))
    places, bias = coordinates(rng, 500, axes), rng.uniform(-2, 2, 500)
    lod = np.log2(np.linalg.norm(np.array([dx, dy]) * shape[::-1], axis=2).max(axis=0))
    for found, expected in [
        (sample(texture, "grad", places, dx, dy), lod),
        (sample(texture, "implicit", places, dx, dy), lod),
        (sample(texture, "bias", places, bias, dx, dy), lod + bias),
        (sample(texture, "implicit", places), 0),
    ]:
        np.testing.assert_allclose(found[:, 0], np.clip(expected, 0, 8), atol=LOD_ERROR)
    whole = np.eye(axes)[0] * 2.0 ** np.arange(9)[:, None] / 256
    assert sample(texture, "grad", places[:9], whole, 0 * whole)[:, 0].tolist() == list(range(9))


def test_lod_bounds_and_a_short_chain_limit_the_level():
    lods, places = [-3, 1.25, 2, 9], np.zeros((4, 2))
    bounded = numbered_levels((32, 32), min_lod=0.5, max_lod=3.5)
    assert sample(bounded, "lod", places, lods)[:, 0].tolist() == [0.5, 1.25, 2, 3.5]
    short = Texture(np.zeros((8, 8)), mipmaps=[np.ones((4, 4))])
    assert sample(short, "lod", places, lods)[:, 0].tolist() == [0, 1, 1, 1]


def test_an_array_takes_the_nearest_layer_and_never_mixes_two():
    layers = np.arange(3.0)[:, None, None] * np.ones((3, 5, 4))
    places = [(0.01, 0.99, layer) for layer in (-4, 0.49, 0.5, 1.4, 1.6, 70)]
    found = sample(Texture(layers, target="2d_array"), "lod", places, np.full(6, 1.5))
    np.testing.assert_allclose(found[:, 0], [0, 0, 1, 1, 2, 2], atol=1e-6)


def cube_directions(side):
    """Table 3.21 of the spec, solved for the direction at each texel's centre."""
    t, s = (np.indices((side, side)) + 0.5) / side * 2 - 1
    one = np.ones_like(s)
    faces = (one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)
    return np.moveaxis(faces, 1, -1)


@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_cube_faces_lie_as_in_gl(filter):
    faces = np.random.default_rng(3).random((6, 4, 4, 4))
    directions = cube_directions(4).reshape(-1, 3) * 7
    found = sample(Texture(faces, filter, target="cube"), "implicit", directions)
    np.testing.assert_allclose(found, faces.reshape(-1, 4), atol=1e-6)


@pytest.mark.parametrize("lod", [0, 1, 2])
def test_a_cube_has_no_seams_at_edges_or_corners(lod):
    rng = np.random.default_rng(4)
    texture = Texture(rng.random((6, 5, 5, 4)), target="cube")
    on_seams = np.clip(rng.uniform(-3, 3, (3000, 3)), -1, 1)
    on_seams = on_seams[(abs(on_seams) == 1).sum(axis=1) >= 2]
    one, other = (
        sample(texture, "lod", on_seams + nudge, np.full(len(on_seams), lod))
        for nudge in rng.normal(0, 1e-5, (2, *on_seams.shape))
    )
    np.testing.assert_allclose(one, other, atol=1e-3)


def test_a_cube_takes_its_level_from_the_motion_across_the_face():
    rng = np.random.default_rng(5)
    directions, change = rng.normal(size=(2, 200, 3))
    major = abs(directions).argmax(axis=1)[:, None]
    near, far = (
        d / abs(np.take_along_axis(d, major, 1)) for d in (directions, directions + 1e-7 * change)
    )
    texels = np.linalg.norm(far - near, axis=1) / 1e-7 * 0.1 * 64 / 2
    texture = numbered_levels((6, 64, 64), target="cube")
    found = sample(texture, "grad", directions, 0.1 * change, 0 * change)
    np.testing.assert_allclose(found[:, 0], np.clip(np.log2(texels), 0, 6), atol=LOD_ERROR)


@pytest.mark.parametrize(
    ("compare", "test"),
    [("lequal", operator.le), ("greater", operator.gt), ("always", lambda a, b: b == b)],
)
def test_depths_are_compared_and_then_filtered(compare, test):
    rng = np.random.default_rng(6)
    depths, places = rng.integers(0, 4, (5, 6, 1)) / 4, coordinates(rng, 100, 3)
    places[:, 2] = rng.integers(0, 5, 100) / 4
    expected = [
        filter_level(test(place[2], depths), place[:2], "linear", ["clamp"] * 2, 0)[0]
        for place in places
    ]
    found = sample(Texture(depths, wrap="clamp_to_edge", compare=compare), "implicit", places)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("target", ["2d_array", "cube"])
def test_layers_and_cubes_compare_depths_too(target):
    depths = np.arange(6.0)[:, None, None] * np.ones((6, 2, 2))
    second = (0.5, 0.5, 1) if target == "2d_array" else (-1, 0, 0)
    texture = Texture(depths, "trilinear", target=target, compare="less")
    found = sample(texture, "lod", [(*second, 0.9), (*second, 1.1)], [0.5, 0.5])
    assert found.tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.int16, np.uint32])
def test_missing_channels_are_filled_as_in_gl(dtype):
    one = np.iinfo(dtype).max if dtype in (np.uint8, np.uint16) else 1
    texel = np.array([[[2, 3, 4, 5]]], dtype)
    r, g, b, a = texel[0, 0] / one
    for pixels, options, expected in [
        (texel[..., 0], {}, (r, r, r, 1)),
        (texel[..., :1], {}, (r, 0, 0, 1)),
        (texel[..., :2], {}, (r, g, 0, 1)),
        (texel[..., :2], {"grey": True}, (r, r, r, g)),
        (texel[..., :3], {}, (r, g, b, 1)),
        (texel, {}, (r, g, b, a)),
    ]:
        found = sample(Texture(pixels, "nearest", **options), "fetch", [(0, 0)], [0])
        np.testing.assert_allclose(found[0], expected, rtol=1e-6)


def test_integers_come_back_exactly():
    pixels = np.array([[[2**31 - 1], [-(2**31)]], [[16_777_217], [-1]]], np.int32)
    texture = Texture(pixels, "nearest_mipmap_nearest")
    found = sample(texture, "lod", [(0.2, 0.2), (0.7, 0.2), (0.2, 0.7), (0.7, 0.7)], [0, 0, 0, 1])
    assert found[:, 0].tolist() == [2**31 - 1, -(2**31), 16_777_217, 2**31 - 1]


@pytest.mark.parametrize("target", ["2d_array", "3d"])
def test_a_fetch_outside_the_texture_gives_zero(target):
    pixels = np.random.default_rng(7).integers(1, 256, (2, 3, 4, 3), np.uint8)
    texture = Texture(pixels, target=target)
    np.testing.assert_allclose(stored(texture)[..., :3], pixels / 255, atol=1e-6)
    places = [(-1, 0, 0), (4, 0, 0), (0, 3, 0), (0, 0, 2), (2**31 - 1, 0, 0), (2, 0, 0)]
    places += [(0, 0, 0)] * 2
    assert not sample(texture, "fetch", places, [0, 0, 0, 0, 0, 1, -1, 3]).any()


def test_a_fetch_adds_its_offset_and_sizes_halve():
    texture = Texture(np.arange(60.0).reshape(6, 10))
    assert sample(texture, "fetch", [(4, 1)], [0], offset=(-1, 2))[0, 0] == 33
    assert sample(texture, "size", range(4)).tolist() == [[10, 6], [5, 3], [2, 1], [1, 1]]
    assert (texture.size, texture.levels) == ((10, 6), 4)


def area_mean(image, axis):
    before = image.shape[axis]
    after = max(before // 2, 1)
    fine = np.moveaxis(np.repeat(image, after, axis), axis, 0)
    return np.moveaxis(fine.reshape(after, before, *fine.shape[1:]).mean(axis=1), 0, axis)


@pytest.mark.parametrize(
    ("target", "shape"),
    [
        ("2d", (16, 64)),
        ("2d", (37, 22)),
        ("2d", (1, 7)),
        ("2d_array", (3, 6, 5)),
        ("3d", (7, 4, 9)),
    ],
)
@pytest.mark.parametrize(("dtype", "step"), [(np.uint8, 1 / 255), (np.float32, 1e-6)])
def test_each_mipmap_is_the_area_mean_of_the_one_before(target, shape, dtype, step):
    pixels = random_levels(np.random.default_rng(8), shape, dtype)[0][0]
    texture = Texture(pixels, target=target)
    for level in range(1, texture.levels):
        expected = stored(texture, level - 1).astype(float)
        for axis in range(target == "2d_array", len(shape)):
            expected = area_mean(expected, axis)
        np.testing.assert_allclose(stored(texture, level), expected, atol=0.501 * step)
    assert stored(texture, texture.levels - 1).shape[-3:] == (1, 1, 4)


def test_a_large_texture_is_copied_and_halved_whole():
    pixels = np.random.default_rng(9).integers(0, 256, (2, 300, 1000, 3), np.uint8)
    texture = Texture(pixels, target="2d_array")
    assert (np.rint(stored(texture)[..., :3] * 255) == pixels).all()
    halved = area_mean(area_mean(pixels, 1), 2)
    np.testing.assert_allclose(stored(texture, 1)[..., :3] * 255, halved, atol=0.501)


def test_every_srgb_code_survives_and_alpha_stays_linear():
    codes = np.arange(256, dtype=np.uint8).reshape(1, 256, 1).repeat(4, axis=2)
    for pixels in codes, codes.astype(np.uint16) * 257, codes / 255:
        found = stored(Texture(pixels, srgb=True))
        assert (np.rint(linear_to_srgb(found[..., :3]) * 255) == codes[..., :3]).all()
        np.testing.assert_allclose(found[..., 3], codes[..., 3] / 255, atol=1e-6)


def test_srgb_is_filtered_and_halved_in_linear_light():
    texture = Texture(np.array([[10, 255]], np.uint8), srgb=True)
    found = sample(texture, "lod", [(0.5, 0.5)] * 2, [0, 1])
    np.testing.assert_allclose(found[:, :3], (1 + srgb_to_linear(10 / 255)) / 2, atol=2e-5)


@pytest.mark.parametrize("width", range(1, 6))
def test_a_plain_texture_of_any_width_is_that_colour_everywhere(width):
    rng = np.random.default_rng(10)
    texture = Texture(np.full((3, width, 3), 77, np.uint8))
    found = sample(texture, "lod", coordinates(rng, 200, 2), rng.uniform(-1, 3, 200))
    assert (found == found[0]).all()
    assert found[0].tolist() == [pytest.approx(77 / 255)] * 3 + [1]


WILD = [np.nan, -np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, -1e-30, 1e-45, 0, -0.0, 1, -1, 0.3]


@pytest.mark.parametrize(
    ("target", "shape", "wrap"),
    [
        ("2d", (5, 3), ("repeat", "mirror")),
        ("2d_array", (2, 5, 3), "clamp"),
        ("3d", (2, 5, 3), ("mirror", "clamp", "repeat")),
        ("cube", (6, 3, 3), "repeat"),
    ],
)
def test_any_number_at_all_reads_a_texel_of_the_texture(target, shape, wrap):
    rng, axes = np.random.default_rng(11), 3 if target in ("3d", "cube") else 2
    texture = Texture(np.full(shape, 0.625), "nearest_mipmap_linear", wrap, target=target)
    mixed = Texture(np.full(shape, 0.625), "trilinear", wrap, target=target, mag_filter="nearest")
    places, gradients = rng.choice(WILD, (4000, len(shape))), rng.choice(WILD, (2, 4000, axes))
    found = sample(texture, "lod", places, rng.choice(WILD, 4000))
    np.testing.assert_allclose(found[:, 0], 0.625, atol=1e-6)
    np.testing.assert_allclose(sample(mixed, "grad", places, *gradients)[:, 0], 0.625, atol=1e-6)


def test_a_lane_does_not_depend_on_its_neighbours():
    rng = np.random.default_rng(12)
    levels = random_levels(rng, (8, 8), np.float32)[0]
    levels[2][...] = np.inf
    texture = Texture(levels[0], mipmaps=levels[1:])
    places, lods = coordinates(rng, 96, 2), rng.choice([0, 0.3, 1], 96)
    together = sample(texture, "lod", places, lods)
    alone = sample(texture, "lod", places.repeat(16, axis=0), lods.repeat(16))[::16]
    masked = sample(texture, "lod", places, lods, masked=True)
    assert np.isfinite(together).all()
    assert together.tobytes() == alone.tobytes()
    assert masked[::3].tobytes() == together[::3].tobytes()


def test_the_bytes_are_the_same_at_every_lane_count(monkeypatch):
    rng = np.random.default_rng(14)
    texture = Texture(rng.integers(0, 256, (6, 7, 7, 3), np.uint8), target="cube", srgb=True)
    args, results = rng.normal(size=(3, 500, 3)) * [[[4]], [[1]], [[0.5]]], set()
    for lanes in "4", "8", "16":
        monkeypatch.setenv("FACETTE_LANES", lanes)
        results.add(sample(texture, "grad", *args).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
def test_a_pil_image_reads_as_it_looks(mode):
    pixels = np.random.default_rng(13).integers(0, 256, (3, 5, 4), np.uint8)
    image = Image.fromarray(pixels).convert(mode)
    assert (np.rint(stored(Texture(image)) * 255) == np.asarray(image.convert("RGBA"))).all()
    assert Texture([image, image], target="2d_array").size == (5, 3, 2)


def test_a_texture_is_a_copy_and_pickles():
    pixels = np.arange(24, dtype=">u2").reshape(4, 6)[::-1, ::2]
    expected, texture = pixels / 65535, Texture(pixels)
    pixels[...] = 0
    copy = pickle.loads(pickle.dumps(texture))
    texture._pyramid.texels[...] = 0
    np.testing.assert_allclose(stored(copy)[..., 0], expected, atol=1e-9)


def test_sizes_and_channel_counts_of_pictures_share_code():
    shapes = (1, 1), (7, 300, 3), (64, 64, 4)
    assert len({Texture(np.zeros(shape, np.uint8)).variant for shape in shapes}) == 1


GREY = np.zeros((4, 4), np.uint8)


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        ("wood.png", {}, "array of numbers or a PIL image, not str"),
        (np.zeros(5), {}, r"shape \(height, width\) or"),
        (np.zeros((4, 4, 5)), {}, r"not \(4, 4, 5\)"),
        (np.zeros((0, 4)), {}, r"not \(0, 4\)"),
        ([[255, 0]], {}, "convert them to uint8"),
        ([GREY, GREY[1:]], {"target": "2d_array"}, "differ in size"),
        (np.zeros((6, 4, 3)), {"target": "cube"}, "6, side, side"),
        (np.broadcast_to(0.0, (20000, 20000)), {}, "too large.*16384"),
        (np.broadcast_to(0.0, (1024,) * 3), {"target": "3d"}, "too large.*268,435,456"),
        (GREY, {"target": "1d"}, "target must be one of"),
        (GREY, {"filter": "cubic"}, "filter must be one of.*trilinear"),
        (GREY, {"mag_filter": "trilinear"}, "mag_filter must be one of 'nearest', 'linear';"),
        (GREY, {"wrap": "border"}, "wrap must be one of"),
        (GREY, {"wrap": ("clamp",) * 3}, "one name or 2"),
        (GREY, {"compare": "less"}, "one channel of floats"),
        (GREY, {"min_lod": 2, "max_lod": 1}, "in that order"),
        (GREY, {"max_lod": np.nan}, "in that order"),
        (GREY, {"mipmaps": True}, "must be a list"),
        (GREY, {"mipmaps": [GREY]}, r"mipmaps\[0\] must be 2x2 with 1 x uint8, not 4x4"),
        (GREY, {"mipmaps": [GREY] * 3}, "room for 2"),
        (GREY.astype(np.int32), {"filter": "linear"}, "cannot be interpolated"),
        (GREY.astype(np.int32), {"srgb": True}, "sRGB texture holds"),
    ],
)
def test_bad_input_is_named(pixels, options, message):
    with pytest.raises(Error, match=message):
        Texture(pixels, **options)

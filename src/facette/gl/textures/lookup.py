"""A texture look-up inside a kernel: from the coordinate to the levels, and on to a colour.

Lanes may come from unrelated pixels and hold any number, NaN included. Every level, layer and
coordinate is clamped before it becomes an index, and no lane's result depends on another's.
"""

from collections.abc import Sequence

from facette import jit
from facette.gl.textures.cube import Face
from facette.gl.textures.filtering import Filter, lerp, wrapped
from facette.gl.textures.storage import Descriptor, Level, Texels
from facette.gl.textures.variant import Variant
from facette.shader import (
    Float,
    Int,
    Value,
    all_,
    ceil,
    clamp,
    dot,
    float_,
    floor,
    int_,
    max_,
    min_,
    traced,
    where,
)
from facette.shader.textures import DIMENSIONS, Lookup
from facette.shader.types import type_for


@traced
def look_up(
    variant: Variant,
    address: Value,
    lookup: Lookup,
    args: Sequence[Value],
    gradients: tuple[Value, Value] | None,
) -> Value:
    """The result of a "texture" node with these arguments, from the descriptor at `address`.

    `gradients` tell how the first argument changes from pixel to pixel in x and y. Without them,
    a look-up that names no level starts from level 0.
    """
    texture = Descriptor(address)
    if lookup.mode == "size":
        size = Level(texture.levels[clamp(args[0], 0, texture.last_level)]).size
        return size if lookup.sampler.target in ("2d_array", "3d") else size.xy
    if lookup.mode == "fetch":
        return _fetch(variant, texture, lookup, *args)
    if lookup.mode == "grad":
        gradients = args[1], args[2]
    return _as_color(variant, _sample(variant, texture, lookup, args, gradients))


def _fetch(variant: Variant, texture: Descriptor, lookup: Lookup, at: Value, lod: Int) -> Value:
    if lookup.offset:
        at += at.type(*(*lookup.offset, 0)[: len(at)])
    known_lod = clamp(lod, 0, texture.last_level)
    level = Level(texture.levels[known_lod])
    inside = clamp(at, 0, at.type(level.size) - 1)
    z = None if len(at) == 2 else inside.z + int(lookup.sampler.target == "3d")
    index = level.index(inside.x + 1, inside.y + 1, z)
    texel = Texels(variant.storage, texture.texels).read(index)
    return where(all_(inside == at) & (known_lod == lod), _as_color(variant, texel), 0)


def _sample(
    variant: Variant,
    texture: Descriptor,
    lookup: Lookup,
    args: Sequence[Value],
    gradients: Sequence[Value] | None,
) -> Value:
    # Tell the coordinate's parts apart.
    target, layer, wraps = lookup.sampler.target, None, variant.wraps
    axes = DIMENSIONS[target][0]
    coordinate, gradients = args[0][:axes], [each[:axes] for each in gradients or ()]
    if target == "cube":
        face = Face(coordinate)
        coordinate, layer, wraps = face.coordinate, face.index, ("clamp", "clamp")
        gradients = [face.gradient(each) for each in gradients]
    elif target == "2d_array":
        layer = jit.truncate(clamp(floor(args[0].z + 0.5), 0, texture.size.z - 1))
    reference = args[0][-1] if variant.compare else None
    filter = Filter(variant, Texels(variant.storage, texture.texels), layer, reference)

    lod = _level_of_detail(texture, lookup, args, gradients)
    if lookup.offset is None:
        coordinate = wrapped(coordinate, wraps)

    def sample_level(index: Int) -> Value:
        level, place = Level(texture.levels[index]), coordinate
        if lookup.offset:
            place = wrapped(place + place.type(*lookup.offset) / place.type(level.size), wraps)
        return filter.sample(level, place, is_magnified=lod <= 0)

    if variant.mip_filter is None:
        return sample_level(int_(0))
    among_levels = min_(lod, texture.last_level)
    if variant.mip_filter == "nearest":
        among_levels = ceil(among_levels - 0.5)
    finer, coarser = jit.truncate(among_levels), jit.truncate(ceil(among_levels))

    # Neighbouring lanes nearly always want the same levels, so all lanes visit each level that any
    # of them wants. A level's layout is then scalar, and branch prediction lets the processor load
    # texels before it knows the level of detail. That beats a level per lane by a third.
    result, index = type_for(variant.storage.kind, variant.storage.channels)(0), int_(0)
    while jit.any_lane(index <= coarser):
        is_wanted = (index == finer) | (index == coarser)
        if jit.any_lane(is_wanted):
            value = sample_level(index)
            if variant.mip_filter == "linear":
                value = where(index == finer, value, lerp(result, value, among_levels - finer))
            result = where(is_wanted, value, result)
        index += 1
    return result


def _level_of_detail(
    texture: Descriptor, lookup: Lookup, args: Sequence[Value], gradients: Sequence[Value]
) -> Float:
    """The spec's lambda, which is 0 wherever the texture is magnified."""
    lod = args[1] if lookup.mode in ("bias", "lod") else None
    if gradients and lookup.mode != "lod":
        dx, dy = [each * each.type(texture.size) for each in gradients]
        of_footprint = 0.5 * _rough_log2(max_(max_(dot(dx, dx), dot(dy, dy)), 0))  # never of NaN
        lod = of_footprint if lod is None else of_footprint + lod
    return clamp(0.0 if lod is None else lod, texture.min_lod, texture.max_lod)


def _rough_log2(x: Float) -> Float:
    """A float's bits as a fixed-point number: exact at powers of two, and at most 0.09 short."""
    return float_(jit.bitcast(x, "int") - (127 << 23)) * 2.0**-23


def _as_color(variant: Variant, texel: Value) -> Value:
    storage = variant.storage
    if variant.compare:
        return texel
    if storage.is_normalized:
        return texel * (1 / storage.one)
    parts = dict(zip("rgba", texel.components(), strict=False))
    return type_for(storage.kind, 4)(*[{**parts, "0": 0, "1": 1}[each] for each in variant.swizzle])

"""GLSL's texture functions, whose names spell out their arguments."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from facette.glsl.frontend.operators import Operation
from facette.glsl.frontend.storage import SamplerChoice, picked
from facette.glsl.frontend.types import TYPES, AnyType, Opaque
from facette.shader import textures
from facette.shader.types import float_, int_, type_for
from facette.shader.values import Value

_NAMES = {
    100: re.compile(r"texture(?P<target>2D|Cube)(?P<proj>Proj)?((?P<level>Lod|Grad)(EXT)?)?"),
    300: re.compile(r"texture(?P<proj>Proj)?(?P<level>Lod|Grad)?(?P<offset>Offset)?"),
}
_LOOK_UP: dict[str | None, Callable[..., Value]] = {
    None: textures.texture,
    "Lod": textures.texture_lod,
    "Grad": textures.texture_grad,
    "Fetch": textures.texel_fetch,
}
Overload = tuple[tuple[AnyType, ...], Operation]


def lookup_overloads(name: str, version: int, stage: str) -> Iterator[Overload]:
    match = _NAMES[version].fullmatch(name)
    for sampler in TYPES[version].values():
        if not isinstance(sampler, Opaque) or not sampler.target:
            continue
        if match:
            yield from _filtered(sampler, match.groupdict(), stage)
        elif version == 300 and name == "textureSize":
            result = type_for("int", 2 if sampler.target in ("2d", "cube") else 3)
            yield (sampler, int_), Operation(result, partial(_of_each, textures.texture_size))
        elif version == 300 and name in ("texelFetch", "texelFetchOffset"):
            if sampler.target != "cube" and not sampler.shadow:
                texel = type_for("int", textures.DIMENSIONS[sampler.target][1])
                yield _overload(sampler, [texel, int_], "Fetch", name.endswith("Offset"))


def _filtered(sampler: Opaque, words: dict[str, Any], stage: str) -> Iterator[Overload]:
    level, has_offset = words["level"], bool(words.get("offset"))
    filtered, count = textures.DIMENSIONS[sampler.target]
    count += sampler.shadow
    if (
        words.get("target", sampler.target).lower() != sampler.target
        or (words["proj"] and sampler.target in ("cube", "2d_array"))
        or (has_offset and sampler.target == "cube")
        or (count == 4 and level != "Grad" and (level or has_offset))
    ):
        return
    levels = {None: [], "Lod": [float_], "Grad": [type_for("float", filtered)] * 2}[level]
    for given in {count + 1, 4} if words["proj"] else {count}:
        types = [type_for("float", given), *levels]
        parameters, operation = _overload(sampler, types, level, has_offset, count)
        yield parameters, operation
        if not level and stage == "fragment" and (sampler.target != "2d_array" or count < 4):
            yield (*parameters, float_), operation  # with a bias


def _overload(
    sampler: Opaque, types: list[Any], level: str | None, has_offset: bool, count: int = 4
) -> Overload:
    """A coordinate of more than `count` components is projected."""

    def trace(chosen: Any, coordinate: Value, *rest: Value) -> Value:
        if coordinate.type.size > count:
            coordinate = coordinate[:count] / coordinate[-1]
        others = list(rest)
        offset = others.pop(len(types) - 1) if has_offset else None
        return _of_each(partial(_LOOK_UP[level], offset=offset), chosen, coordinate, *others)

    offset = [type_for("int", textures.DIMENSIONS[sampler.target][0])] * has_offset
    result = float_ if sampler.shadow else type_for(sampler.kind, 4)
    return (sampler, *types, *offset), Operation(result, trace)


def _of_each(look_up: Callable[..., Value], sampler: Any, *arguments: Value) -> Value:
    if isinstance(sampler, SamplerChoice):
        return picked(sampler.index, [_of_each(look_up, s, *arguments) for s in sampler.samplers])
    return look_up(sampler, *arguments)

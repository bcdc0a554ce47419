"""A framebuffer's outputs, grouped into surfaces by the samples that they take."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.gl.stages.depth_stencil import FIRST_OUTPUT_GROUP
from facette.gl.stages.layout import MAX_OUTPUTS
from facette.gl.stages.pixels import FORMATS, Format
from facette.gl.state import one_of
from facette.images import linear_to_srgb


@dataclass(frozen=True)
class Output:
    """One picture that a framebuffer holds.

    With `centre`, as always for integers, it is taken at pixel centres whatever the framebuffer's
    samples, and is never blended or averaged. With `straight_alpha` it holds premultiplied
    colours, which are divided by their alpha as they are read.
    """

    format: str = "rgba8"
    centre: bool = False
    straight_alpha: bool = False

    def __post_init__(self) -> None:
        format = FORMATS[one_of("an output's format", self.format, FORMATS)]
        if self.straight_alpha and (format.channels < 4 or format.is_integer):
            raise Error(f"straight_alpha needs a format with alpha, not {self.format}")


class Attachment(NamedTuple):
    name: str
    location: int  # among all outputs of the framebuffer
    group: int  # of its first word's planes
    format: Format
    is_centre: bool
    straight_alpha: bool


class SurfaceLayout(NamedTuple):
    samples: int
    attachments: tuple[Attachment, ...]
    groups: int
    is_extra: bool  # the centre samples beside a multisampled surface


def named_outputs(outputs: Any) -> tuple[tuple[str, Output], ...]:
    if isinstance(outputs, str | Output):
        outputs = [outputs]
    if isinstance(outputs, Sequence):
        outputs = {f"color{index or ''}": each for index, each in enumerate(outputs)}
    if not isinstance(outputs, Mapping) or len(outputs) > MAX_OUTPUTS:
        raise Error(f"outputs must be a format, or a list or dict of up to {MAX_OUTPUTS}")
    return tuple(
        (n, each if isinstance(each, Output) else Output(each)) for n, each in outputs.items()
    )


@lru_cache(maxsize=64)
def surfaces_for(
    outputs: tuple[tuple[str, Output], ...], samples: int
) -> tuple[SurfaceLayout, ...]:
    groups: dict[int, list[Attachment]] = {samples: []}
    for location, (name, output) in enumerate(outputs):
        format = FORMATS[output.format]
        is_centre = output.centre or format.is_integer
        members = groups.setdefault(1 if is_centre else samples, [])
        first = _group_after(members)
        members.append(Attachment(name, location, first, format, is_centre, output.straight_alpha))
    return tuple(
        SurfaceLayout(count, tuple(members), _group_after(members), count != samples)
        for count, members in groups.items()
    )


def _group_after(attachments: list[Attachment]) -> int:
    return FIRST_OUTPUT_GROUP + sum(each.format.words for each in attachments)


@lru_cache(maxsize=256)
def clear_words(color: tuple[float, ...], format: Format) -> tuple[int, ...]:
    """A colour as the words of a format, on the Python side."""
    values = np.array([*color, *(0, 0, 0, 1)[len(color) :]])
    if format.kind == "srgb":
        values = np.append(linear_to_srgb(np.clip(values[:3], 0, 1)), values[3])
    if format.is_packed:
        values = np.floor(np.clip(np.nan_to_num(values), 0, 1) * 255 + 0.5)
    with np.errstate(all="ignore"):
        stored = (values.astype(np.int64) if format.is_integer else values).astype(format.dtype)
    return struct.unpack_from(f"{format.words}i", stored[: format.channels].tobytes() + bytes(3))

"""Making each level from the one before, as the mean over the area that a texel covers.

Along an even side that is two texels. Along an odd one it is parts of three, so that every texel
counts equally and nothing shifts:

    |  a  |  b  |  c  |  d  |  e  |
    |  2a + 2b + c | c + 2d + 2e  |   / 5
"""

from functools import cache

import numpy as np

from facette import jit
from facette.gl.textures.storage import Level, Pyramid, Storage, Texels
from facette.gl.textures.upload import rows_per_task, run_over_rows
from facette.shader import Float, Int, float_, int_, ivec4, min_, where
from facette.shader.types import type_for


def level_sizes(size: tuple[int, ...], is_volume: bool) -> list[tuple[int, ...]]:
    """The (width, height, depth) of all levels down to one texel. Layers and faces stay."""
    halved = size if is_volume else size[:2]
    levels = range(max(halved).bit_length())
    return [(*(max(side >> level, 1) for side in halved), *size[len(halved) :]) for level in levels]


class _Reduction(jit.Record):
    texels = jit.field(jit.int64)
    source = jit.field(ivec4)
    target = jit.field(ivec4)
    border_slices = jit.field(int_)
    rows_per_task = jit.field(int_)


def generate_level(pyramid: Pyramid, level: int) -> None:
    source, target = pyramid.levels[level - 1 : level + 1]
    width, height, depth, _ = target.tolist()
    if pyramid.storage.kind != "float":  # a mean of ids or flags has no meaning
        steps = [slice(0, n * (m // n), m // n) for m, n in zip(source, target[:3], strict=False)]
        pyramid.interior(level)[...] = pyramid.interior(level - 1)[tuple(steps[::-1])]
        return
    fields = jit.address_of(pyramid.texels), source, target, pyramid.is_volume, rows_per_task(width)
    run_over_rows(_reducer(pyramid.storage), np.array(fields, _Reduction.dtype), depth * height)


class _Axis:
    """Which of `before` texels make up texel `at` of `after`."""

    def __init__(self, at: Int, before: Int, after: Int) -> None:
        self._at, self._before, self._after = at, before, after
        self.first = at * where(before == after, 1, 2)
        self.count = where(before == after, 1, 2 + (before & 1))

    def weight(self, tap: Int | int) -> Float:
        outer = where(tap == 0, self._after - self._at, self._at + 1)
        share = where((self.count == 3) & (tap != 1), outer, self._after)
        return float_(share) / float_(self._before)


@cache
def _reducer(storage: Storage) -> jit.Kernel:
    def reduce(job: _Reduction, task: Int, thread: Int) -> None:
        texels, source, target = Texels(storage, job.texels), Level(job.source), Level(job.target)
        width, height, depth = target.size
        border, first = job.border_slices, task * job.rows_per_task
        for row in range(first, min_(first + job.rows_per_task, depth * height)):
            y, z = row % height, row // height
            rows, slices = _Axis(y, source.size.y, height), _Axis(z, source.size.z, depth)
            for start in range(0, width, jit.lane_count()):
                x = min_(start + jit.lane(), width - 1)
                columns = _Axis(x, source.size.x, width)
                mean = type_for("float", storage.channels)(0)
                for k in range(slices.count):
                    for j in range(rows.count):
                        at = source.index(1, 1 + rows.first + j, border + slices.first + k)
                        weight = slices.weight(k) * rows.weight(j)
                        for i in range(columns.count):
                            texel = texels.read(at + i + columns.first)
                            mean += texel * (weight * columns.weight(i))
                texels.write(target.index(1, 1 + y, border + z) + x, mean)

    return jit.Kernel(reduce, (_Reduction, int_, int_), variant=repr(storage))

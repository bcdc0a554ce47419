"""The stencil and depth tests. They run before shading, unless the shader can change them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from facette.gl.stages.layout import PLANE, Pipeline
from facette.jit import Pointer
from facette.shader import Bool, Float, Int, bool_, float_, max_, min_, where

COMPARISONS: dict[str, Callable[[Any, Any], Bool]] = {
    "never": lambda new, old: bool_(False),
    "less": operator.lt,
    "equal": operator.eq,
    "lequal": operator.le,
    "greater": operator.gt,
    "notequal": operator.ne,
    "gequal": operator.ge,
    "always": lambda new, old: bool_(True),
}
STENCIL_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "keep": lambda old, reference: old,
    "zero": lambda old, reference: 0,
    "replace": lambda old, reference: reference,
    "incr": lambda old, reference: min_(old + 1, 255),
    "incr_wrap": lambda old, reference: old + 1,
    "decr": lambda old, reference: max_(old - 1, 0),
    "decr_wrap": lambda old, reference: old - 1,
    "invert": lambda old, reference: ~old,
}
DEPTH_GROUP, STENCIL_GROUP, FIRST_OUTPUT_GROUP = 0, 1, 2


class StencilSpec(NamedTuple):
    test: str
    fail: str
    depth_fail: str
    depth_pass: str


class Tests(NamedTuple):
    depth: str = "always"
    writes_depth: bool = False
    stencil: tuple[StencilSpec, StencilSpec] | None = None  # front and back


class Outcome(NamedTuple):
    passed_stencil: Bool
    passed: Bool  # both tests


def plane(planes: Pointer, samples: int, group: int, sample: Any) -> Pointer:
    return planes + (group * samples + sample) * PLANE


def run_tests(
    tests: Tests,
    depths: Pointer,
    stencils: Pointer,
    index: Int,
    covered: Bool,
    depth: Float,
    is_back: Bool,
    pipeline: Pipeline,
) -> Outcome:
    """Test one sample in each lane, and update its depth and stencil."""
    depths = depths.cast(float_)
    old_depth = depths[index]
    passes_depth = COMPARISONS[tests.depth](depth, old_depth)

    if tests.stencil:
        old = stencils[index]
        front, back = [
            _stencil(spec, face, old, passes_depth, pipeline)
            for face, spec in enumerate(tests.stencil)
        ]
        stencils[index] = where(covered, where(is_back, back[1], front[1]), old)
        covered &= where(is_back, back[0], front[0])

    passed = covered & passes_depth
    if tests.writes_depth:
        depths[index] = where(passed, depth, old_depth)
    return Outcome(covered, passed)


def _stencil(
    spec: StencilSpec, face: int, old: Int, passes_depth: Bool, pipeline: Pipeline
) -> tuple[Bool, Int]:
    reference, mask = pipeline.stencil_reference[face], pipeline.stencil_read_mask[face]
    passes = COMPARISONS[spec.test](reference & mask, old & mask)
    failed, depth_failed, passed = [STENCIL_OPERATIONS[name](old, reference) for name in spec[1:]]
    new = where(passes, where(passes_depth, passed, depth_failed), failed)
    return passes, old ^ ((old ^ new) & pipeline.stencil_write_mask[face])

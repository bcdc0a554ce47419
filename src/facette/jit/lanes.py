"""Operations across the lanes of a kernel.

A kernel is scalar code until it uses `lane()`. Whatever depends on that differs between lanes,
and a condition on such a value masks lanes off rather than jumping.

    op          args            attr
    lane
    lane_bits   bool
    from_lane   value, lane
    shuffle     a, b            for each lane, which of a's and then b's lanes it takes
    reduce      int             "min", "max" or "add"
    bits        int             "ctpop" or "cttz"
"""

from collections.abc import Callable
from typing import Any

from facette.shader.tracer import current, emit
from facette.shader.types import int_
from facette.shader.values import Bool, Int, Value, as_value


def lane_count() -> int:
    """How many lanes the kernel that is being traced has: 4, 8 or 16."""
    lanes = current().lanes
    assert lanes is not None, "only kernels have lanes"
    return lanes


def lane() -> Int:
    return Value(emit("lane", int_, ()))


def lane_bits(condition: Bool) -> Int:
    """A bit for each active lane that meets the condition."""
    return Value(emit("lane_bits", int_, (as_value(condition).node,)))


def any_lane(condition: Bool) -> Bool:
    return lane_bits(condition) != 0


def all_lanes(condition: Bool) -> Bool:
    return lane_bits(condition) == int_((1 << lane_count()) - 1)


def count_lanes(condition: Bool) -> Int:
    return Value(emit("bits", int_, (lane_bits(condition).node,), "ctpop"))


def lowest_bit(bits: Int) -> Int:
    """The position of the lowest bit that is set."""
    return Value(emit("bits", int_, (bits.node,), "cttz"))


def from_lane(value: Value, index: Any) -> Value:
    """One lane's value, for all."""
    return Value(emit("from_lane", value.type, (value.node, int_(index).node)))


def shuffle(source_of: Callable[[int], int], a: Value, b: Value | None = None) -> Value:
    """Lane i takes lane `source_of(i)` of `a`; numbers from the lane count on mean `b`."""
    pattern = tuple(map(source_of, range(lane_count())))
    return Value(emit("shuffle", a.type, (a.node, (a if b is None else b).node), pattern))


def across_lanes(op: str, value: Value) -> Value:
    """The "min", "max" or "add" of integers over all lanes, active or not."""
    return Value(emit("reduce", value.type, (value.node,), op))

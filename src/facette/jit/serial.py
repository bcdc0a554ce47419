"""From vector code back to scalar code, one lane at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

from facette.jit.lanes import lane, lane_bits, lane_count, lowest_bit
from facette.jit.memory import stack
from facette.jit.replay import in_memory
from facette.shader.state import children, rebuilt
from facette.shader.types import type_for
from facette.shader.values import Bool, Int, Value

T = TypeVar("T")


def for_each_lane(active: Bool, tree: T, body: Callable[[T], None]) -> None:
    """Call `body` for each active lane in order, with that lane's values in place of the tree's."""
    of_lane = _spilled(tree)
    remaining = lane_bits(active)
    while remaining != 0:
        body(of_lane(lowest_bit(remaining)))
        remaining &= remaining - 1


def _spilled(tree: Any) -> Callable[[Int], Any]:
    if (parts := children(tree)) is not None:
        readers = {key: _spilled(part) for key, part in parts.items()}
        return lambda index: rebuilt(tree, {key: read(index) for key, read in readers.items()})
    if not isinstance(tree, Value) or tree.node.op == "const":
        return lambda index: tree
    slots = [stack(type_for(in_memory(tree.type).kind), lane_count()) for _ in tree.components()]
    for slot, component in zip(slots, tree.components(), strict=True):
        slot[lane()] = component
    return lambda index: tree.type(*[slot[index] for slot in slots])

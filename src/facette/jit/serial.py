"""From vector code back to scalar code, one lane at a time."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from facette.jit.lanes import lane, lane_bits, lane_count, lowest_bit
from facette.jit.memory import Pointer, stack
from facette.jit.replay import in_memory
from facette.shader.state import children, rebuilt
from facette.shader.types import type_for
from facette.shader.values import Bool, Int, Value

T = TypeVar("T")


class LaneTable(Generic[T]):
    """Trees of values on the stack, written a vector at a time and read one by one."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._read: Callable[[Int], Any]

    def write(self, start: Any, tree: T) -> None:
        """One place in a kernel writes to a table; that gives it its layout."""
        self._read = self._written(start + lane(), tree)

    def __getitem__(self, index: Int) -> T:
        return self._read(index)

    def _written(self, rows: Int, tree: Any) -> Callable[[Int], Any]:
        if (parts := children(tree)) is not None:
            readers = {key: self._written(rows, part) for key, part in parts.items()}
            return lambda index: rebuilt(tree, {key: read(index) for key, read in readers.items()})
        if not isinstance(tree, Value) or tree.node.op == "const":
            return lambda index: tree
        columns: list[Pointer] = []
        for component in tree.components():
            columns.append(stack(type_for(in_memory(tree.type).kind), self._capacity))
            columns[-1][rows] = component
        return lambda index: tree.type(*[column[index] for column in columns])


def for_each_lane(active: Bool, tree: T, body: Callable[[T], None]) -> None:
    """Call `body` for each active lane in order, with that lane's values in place of the tree's."""
    table: LaneTable[T] = LaneTable(lane_count())
    table.write(0, tree)
    remaining = lane_bits(active)
    while remaining != 0:
        body(table[lowest_bit(remaining)])
        remaining &= remaining - 1

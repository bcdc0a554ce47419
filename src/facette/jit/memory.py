"""Memory in kernels: typed pointers, records, atomics and calls between kernels.

    op        args                     attr
    load      address, index           the stride of the index and a fixed offset, in bytes
    store     address, index, value    the same
    append    address, index, value, condition    the lanes that meet it, packed from the index on
    prefetch  address, index           the same
    atomic    address[, values]        "load", "store", "add" or "exchange"
    call      address, arguments
    stack                              a number of bytes, which last as long as the kernel runs
    table                              the bytes of a constant

Nothing here checks bounds: a kernel clamps whatever index it cannot prove to be in range.
"""

from __future__ import annotations

import struct
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from facette.jit.lanes import count_lanes
from facette.shader.flow import fitted
from facette.shader.ir import Node
from facette.shader.tracer import current, emit
from facette.shader.types import Type, int64, int_
from facette.shader.values import Bool, Int, Value, as_value, convert

_NARROW = ("int8", "uint8", "int16", "uint16")


class Pointer:
    """Elements of one type, `stride` bytes apart. Narrow integers are read as `int`.

    An index that differs between lanes gathers or scatters. `base + lane()` is one plain vector
    access, and vectors of 32-bit numbers are read row by row and transposed.
    """

    def __init__(self, element: Type, address: Any, stride: int = 0, offset: int = 0) -> None:
        self.element, self.base, self.offset = element, int64(address), offset
        self.stride = stride or element.size * element.dtype.itemsize

    @property
    def address(self) -> Value:
        return self.base + self.offset

    def __getitem__(self, index: Any) -> Value:
        value = Value(emit("load", self.element, self._at(index), (self.stride, self.offset)))
        return convert(value, "int") if self.element.kind in _NARROW else value

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.element.kind in _NARROW:
            value = convert(as_value(value), "int")
        stored = fitted(value, self.element).node
        emit("store", None, (*self._at(index), stored), (self.stride, self.offset))

    def __add__(self, count: Any) -> Pointer:
        if isinstance(count, int):
            return Pointer(self.element, self.base, self.stride, self.offset + count * self.stride)
        address = self.base + int64(count) * self.stride
        return Pointer(self.element, address, self.stride, self.offset)

    def cast(self, element: Type, stride: int = 0, offset: int = 0) -> Pointer:
        """The same memory, from `offset` bytes on, as other elements."""
        return Pointer(element, self.base, stride, self.offset + offset)

    def prefetch(self, index: Any) -> None:
        """Start bringing elements into the cache. Any index is harmless."""
        emit("prefetch", None, self._at(index), (self.stride, self.offset))

    def append(self, count: Int, value: Any, where: Bool) -> Int:
        """Store the 32-bit values of some lanes from `count` on, and return the new count.

        Up to a full vector of elements may be overwritten.
        """
        args = (*self._at(count), fitted(value, self.element).node, where.node)
        emit("append", None, args, (self.stride, self.offset))
        return count + count_lanes(where)

    def _at(self, index: Any) -> tuple[Any, Any]:
        index = as_value(index)
        return self.base.node, (index if index.type is int64 else int_(index)).node

    # The atomics act on the first element, are sequentially consistent, and are not per lane.

    def atomic_load(self) -> Value:
        return self._atomic("load")

    def atomic_store(self, value: Any) -> None:
        self._atomic("store", value)

    def atomic_add(self, amount: Any) -> Value:
        """Add, and return the value from before."""
        return self._atomic("add", amount)

    def compare_exchange(self, expected: Any, new: Any) -> Bool:
        """Store `new` if the element is `expected`, and tell whether it was."""
        return self._atomic("exchange", expected, new) == expected

    def _atomic(self, kind: str, *values: Any) -> Value:
        args = (self.address.node, *(self.element(value).node for value in values))
        return Value(emit("atomic", self.element, args, kind))


class PointerTo:
    """A pointer as the type of a kernel's parameter or a record's field."""

    def __init__(self, element: Type) -> None:
        self.element = element

    def __call__(self, address: Any) -> Pointer:
        return Pointer(self.element, address)


def stack(element: Type, length: int) -> Pointer:
    """A small scratch array, shared by all lanes and not initialised."""
    size = length * element.size * element.dtype.itemsize
    # It goes in the outermost block, so that its address is of use everywhere.
    node = Node("stack", int64, (), size)
    current().prepend(node)
    return Pointer(element, Value(node))


def table(element: Type, values: Any) -> Pointer:
    """A constant array."""
    data = np.asarray(values, element.dtype).tobytes()
    return Pointer(element, Value(emit("table", int64, (), data)))


def call(address: Value, *args: Any, returns: Type | None = None) -> Any:
    """Call another kernel by its address, with arguments that are the same in all lanes."""
    values = (arg.address if isinstance(arg, Pointer | Record) else as_value(arg) for arg in args)
    node = emit("call", returns, (address.node, *(value.node for value in values)))
    return Value(node) if returns else None


T = TypeVar("T")


class Field(Generic[T]):
    """A member of a record. Reading and assigning it load and store."""

    offset: int

    def __init__(self, stored: Type, wrap: Any = None) -> None:
        self.stored, self._wrap = stored, wrap

    def __get__(self, record: Any, owner: Any = None) -> T:
        if record is None:
            return self  # type: ignore[return-value]
        value: Any = self._place(record)[0]
        return self._wrap(value) if self._wrap else value

    def __set__(self, record: Record, value: Any) -> None:
        self._place(record)[0] = getattr(value, "address") if self._wrap else value  # noqa: B009

    def _place(self, record: Record) -> Pointer:
        return Pointer(self.stored, record.address, offset=self.offset)


def field(type: Type) -> Field[Value]:
    return Field(type)


def pointer_field(element: Type) -> Field[Pointer]:
    return Field(int64, PointerTo(element))


R = TypeVar("R", bound="Record")


def record_field(record: type[R]) -> Field[R]:
    """The address of another record, or of the first in an array of them."""
    return Field(int64, record)


class Record:
    """A C struct that Python and kernels share. A subclass lists its fields.

    An instance is a traced pointer to one. On the Python side, `layout` packs the fields in
    order, vectors component by component, and `dtype` makes NumPy arrays of the record.
    """

    layout: ClassVar[struct.Struct]
    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        fields = {name: each for name, each in vars(cls).items() if isinstance(each, Field)}
        codes = {"int": "i", "uint": "I", "int64": "q", "float": "f", "float64": "d"}
        format = "@"
        for each in fields.values():
            code = codes[each.stored.kind]
            each.offset = struct.calcsize(f"{format}0{code}")
            format += f"{each.stored.size}{code}"
        cls.layout = struct.Struct(format + "0q")
        cls.dtype = np.dtype(
            {
                "names": list(fields),
                "formats": [(f.stored.dtype, f.stored.shape[::-1]) for f in fields.values()],
                "offsets": [each.offset for each in fields.values()],
                "itemsize": cls.layout.size,
            }
        )

    def __init__(self, address: Any) -> None:
        self.address: Value = int64(address)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.address + int64(index) * self.layout.size)

    def pointer_to(self, member: Any) -> Pointer:
        """A pointer to a field, given as `Class.name`, that steps from record to record."""
        return Pointer(member.stored, self.address, self.layout.size, member.offset)

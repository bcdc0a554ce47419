"""Writes the text of one LLVM function."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

from facette.jit.target import Target
from facette.shader.types import DTYPES

# A bool is an `i1`, but a vector of them has 0 or -1 in 32 bits for each lane. Vectors of `i1`
# would be packed and unpacked at every branch on machines without mask registers.
SCALAR_TYPES = {
    "bool": "i1", "int8": "i8", "uint8": "i8", "int16": "i16", "uint16": "i16", "int": "i32",
    "uint": "i32", "int64": "i64", "float": "float", "float64": "double",
}  # fmt: skip


class Register(NamedTuple):
    """An LLVM value. It formats as an operand with its type."""

    name: str
    scalar: str
    width: int = 1  # more than 1 for a vector

    @property
    def type(self) -> str:
        return f"<{self.width} x {self.scalar}>" if self.width > 1 else self.scalar

    @property
    def suffix(self) -> str:
        """The type as the names of intrinsics spell it."""
        scalar = {"float": "f32", "double": "f64", "ptr": "p0"}.get(self.scalar, self.scalar)
        return f"v{self.width}{scalar}" if self.width > 1 else scalar

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def literal(kind: str, value: Any) -> Register:
    if DTYPES[kind].kind == "f":
        return Register(f"0x{struct.pack('>d', value).hex()}", SCALAR_TYPES[kind])
    return Register(str(int(value)), SCALAR_TYPES[kind])


def integers(values: Iterable[int]) -> Register:
    texts = [f"i32 {value}" for value in values]
    return Register(f"<{', '.join(texts)}>", "i32", len(texts))


class Writer:
    def __init__(self, target: Target) -> None:
        self.target, self.lanes = target, target.lanes
        self._globals: dict[str, None] = {}
        self._entry: list[str] = []
        self._lines: list[str] = []
        self._numbers = count()
        self._definitions: dict[str, int] = {}  # the line of each scalar
        self._spread: dict[Register, Register] = {}

    def statement(self, text: str) -> None:
        self._lines.append(text)

    def value(self, text: str, scalar: str, width: int = 1) -> Register:
        name = f"%v{next(self._numbers)}"
        self._definitions[name] = len(self._lines)
        self._lines.append(f"{name} = {text}")
        return Register(name, scalar, width)

    def allocate(self, type: str) -> str:
        name = f"%s{next(self._numbers)}"
        self._entry.append(f"{name} = alloca {type}, align 64")
        return name

    def constant_data(self, data: bytes) -> str:
        name = f"@t{next(self._numbers)}"
        text = "".join(f"\\{byte:02x}" for byte in data)
        self._globals[f'{name} = private constant [{len(data)} x i8] c"{text}", align 64'] = None
        return name

    def new_label(self) -> str:
        return f"b{next(self._numbers)}"

    def jump(self, label: str) -> None:
        """Jump, and let any further code fall into a block that nothing reaches."""
        self._lines += [f"br label %{label}", f"{self.new_label()}:"]

    def place(self, label: str) -> None:
        self._lines += [f"br label %{label}", f"{label}:"]

    def jump_unless(self, bit: Register, label: str) -> None:
        onward = self.new_label()
        self._lines += [f"br {bit}, label %{onward}, label %{label}", f"{onward}:"]

    @contextmanager
    def only_if(self, bit: Register) -> Iterator[None]:
        end = self.new_label()
        self.jump_unless(bit, end)
        yield
        self.place(end)

    def intrinsic(self, name: str, result: Register | None, *args: Register) -> Any:
        """Call `llvm.<name>`. The result has the type of `result`."""
        returned = result.type if result else "void"
        self._globals[f"declare {returned} @llvm.{name}({', '.join(a.type for a in args)})"] = None
        text = f"call {returned} @llvm.{name}({', '.join(map(str, args))})"
        return self.value(text, result.scalar, result.width) if result else self.statement(text)

    def spread(self, register: Register, width: int | None = None) -> Register:
        """A scalar in every lane. It is spread once, where it is defined, and so outside loops."""
        if register.width == (width or self.lanes):
            return register
        if not register.name.startswith("%"):
            if register.scalar == "i1":
                register = literal("int", -abs(int(register.name)))
            return Register(f"splat ({register})", register.scalar, self.lanes)
        if register not in self._spread:
            start = len(self._lines)
            scalar = self.cast("sext", register, "i32") if register.scalar == "i1" else register
            self._spread[register] = self.shuffle(self.vector([scalar]), None, [0] * self.lanes)
            text, self._lines[start:] = "\n".join(self._lines[start:]), []
            if register.name in self._definitions:
                self._lines[self._definitions[register.name]] += f"\n{text}"
            else:
                self._entry.append(text)
        return self._spread[register]

    def alike(self, *registers: Register) -> list[Register]:
        width = max(register.width for register in registers)
        return [self.spread(register, width) for register in registers]

    def vector(self, scalars: Sequence[Register]) -> Register:
        result = Register("poison", scalars[0].scalar, max(len(scalars), self.lanes))
        for index, scalar in enumerate(scalars):
            result = self.value(f"insertelement {result}, {scalar}, i32 {index}", *result[1:])
        return result

    def element(self, vector: Register, index: int | str) -> Register:
        if vector.width == 1:
            return vector
        return self.value(f"extractelement {vector}, i32 {index}", vector.scalar)

    def shuffle(self, a: Register, b: Register | None, pattern: Sequence[int]) -> Register:
        b = b or a._replace(name="poison")
        return self.value(f"shufflevector {a}, {b}, {integers(pattern)}", a.scalar, len(pattern))

    def binary(self, instruction: str, a: Register, b: Register) -> Register:
        a, b = self.alike(a, b)
        scalar = "i1" if "cmp" in instruction else a.scalar
        return self.value(f"{instruction} {a}, {b.name}", scalar, a.width)

    def cast(self, instruction: str, a: Register, scalar: str) -> Register:
        result = a._replace(scalar=scalar)
        return self.value(f"{instruction} {a} to {result.type}", scalar, a.width)

    def select(self, bit: Register, a: Register, b: Register) -> Register:
        a, b = self.alike(a, b, bit)[:2] if bit.width > 1 else self.alike(a, b)
        return self.value(f"select {bit}, {a}, {b}", a.scalar, a.width)

    def bit(self, boolean: Register) -> Register:
        """As `i1`, which is what selects and branches take."""
        if boolean.scalar == "i1":
            return boolean
        return self.binary("icmp slt", boolean, literal("int", 0))

    def boolean(self, bit: Register) -> Register:
        return self.cast("sext", bit, "i32") if bit.width > 1 else bit

    def lane_bits(self, boolean: Register) -> Register:
        bits = self.value(
            f"bitcast {self.bit(self.spread(boolean))} to i{self.lanes}", f"i{self.lanes}"
        )
        return self.cast("zext", bits, "i32") if self.lanes < 32 else bits

    def any_lane(self, boolean: Register) -> Register:
        return self.binary("icmp ne", self.lane_bits(boolean), literal("int", 0))

    def module(self, name: str, parameters: Sequence[Register], result: Register | None) -> str:
        # Without the last two, LLVM splits 512-bit vectors and turns loops into calls to memset.
        attributes = f'nounwind "min-legal-vector-width"="{32 * self.lanes}" "no-builtins"'
        signature = (
            f"{result.type if result else 'void'} @{name}({', '.join(map(str, parameters))})"
        )
        head = [f'target triple = "{self.target.triple}"', *self._globals]
        body = [*self._entry, *self._lines, f"ret {result or 'void'}"]
        return "\n".join([*head, f"define {signature} {attributes} {{", *body, "}"])

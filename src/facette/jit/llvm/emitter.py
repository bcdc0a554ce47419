"""Walks a kernel's IR and writes it for all lanes at once.

What is the same in all lanes stays scalar and branches as usual. Where lanes part ways, both
sides run in turn under a mask of the active lanes, and are skipped if that is empty.
"""

from collections.abc import Sequence
from contextlib import ExitStack

from facette.jit.analysis import Divergence, hoist_invariants
from facette.jit.llvm import access
from facette.jit.llvm.access import Place
from facette.jit.llvm.arithmetic import operate
from facette.jit.llvm.writer import SCALAR_TYPES, Register, Writer, integers, literal
from facette.jit.target import Target
from facette.shader.ir import ARITHMETIC, PURE, Block, Node, pruned
from facette.shader.types import Type

# Up to this many harmless operations run under an empty mask rather than behind a test for one.
_NOT_WORTH_SKIPPING = 12
_HARMLESS = PURE | {"declare", "read", "write", "leave"}


def assembly(body: Block, parameters: Sequence[Type], name: str, target: Target) -> str:
    """An LLVM module that defines the kernel as a C function."""
    body = pruned(body)
    emitter = _Emitter(body, target)
    hoist_invariants(body, emitter.lanes.varying)
    emitter.block(body)
    registers = [Register(f"%p{i}", SCALAR_TYPES[type.kind]) for i, type in enumerate(parameters)]
    return emitter.out.module(name, registers, emitter.result)


class _Slot:
    """A variable on the stack, which LLVM then keeps in registers."""

    def __init__(self, out: Writer, scalar: str, width: int) -> None:
        scalar = "i32" if scalar == "i1" and width > 1 else scalar
        self._out, self._shape = out, Register("zeroinitializer", scalar, width)
        self._address = out.allocate(self._shape.type)
        self.set(self._shape)

    def get(self) -> Register:
        return self._out.value(f"load {self._shape.type}, ptr {self._address}", *self._shape[1:])

    def set(self, value: Register) -> None:
        value = self._out.spread(value, self._shape.width)
        self._out.statement(f"store {value}, ptr {self._address}")


class _Emitter:
    def __init__(self, body: Block, target: Target) -> None:
        self.out, self.lanes = Writer(target), Divergence(body)
        self.result: Register | None = None
        self._registers: dict[Node, list[Register]] = {}  # one for each component
        self._slots: dict[Node, list[_Slot]] = {}
        self._ends: dict[Node, str] = {}
        self._arrived: dict[Node, _Slot] = {}  # the lanes that have left to a construct's end
        self._mask = _Slot(self.out, "i32", target.lanes)
        self._mask.set(literal("bool", True))
        self._divergent_depth = 0

    def of(self, node: Node) -> list[Register]:
        if node.op == "const":
            return [literal(node.type.kind, value) for value in node.attr]
        return self._registers[node]

    def block(self, block: Block, may_be_empty: bool = False) -> None:
        """Write a block, which never does anything that is not harmless under an empty mask."""
        with ExitStack() as guards:
            for position, node in enumerate(block.nodes):
                if may_be_empty and not self._is_harmless(block.nodes, position):
                    guards.enter_context(self.out.only_if(self.out.any_lane(self._mask.get())))
                write = self._arithmetic if node.op in ARITHMETIC else getattr(self, f"_{node.op}")
                self._registers[node] = write(node)
                may_be_empty = node in self.lanes.leaky

    def _is_harmless(self, nodes: list[Node], start: int) -> bool:
        return len(nodes) - start <= _NOT_WORTH_SKIPPING and all(
            node.op in _HARMLESS and (node.op != "leave" or node in self.lanes.masked)
            for node in nodes[start:]
        )

    # Values

    def _arithmetic(self, node: Node) -> list[Register]:
        args = [self.of(arg) for arg in node.args]
        kinds = node.args[-1].type.kind, node.type.kind
        return [
            operate(self.out, node.op, *kinds, *(arg[index % len(arg)] for arg in args))
            for index in range(node.type.size)
        ]

    def _construct(self, node: Node) -> list[Register]:
        return [register for arg in node.args for register in self.of(arg)]

    def _swizzle(self, node: Node) -> list[Register]:
        source = self.of(node.args[0])
        return [source[index] for index in node.attr]

    def _input(self, node: Node) -> list[Register]:
        return [Register(f"%p{node.attr}", SCALAR_TYPES[node.type.kind])]

    def _output(self, node: Node) -> None:
        self.result = self._uniform(node.args[0])

    def _uniform(self, node: Node) -> Register:
        (register,) = self.of(node)
        assert register.width == 1, "calls, atomics and results must be the same in all lanes"
        return register

    # Variables

    def _declare(self, node: Node) -> None:
        width = self.out.lanes if node in self.lanes.varying else 1
        scalar = SCALAR_TYPES[node.type.kind]
        self._slots[node] = [_Slot(self.out, scalar, width) for _ in range(node.type.size)]

    def _read(self, node: Node) -> list[Register]:
        return [slot.get() for slot in self._slots[node.args[0]]]

    def _write(self, node: Node) -> None:
        active = self.out.bit(self._mask.get()) if node in self.lanes.masked else None
        for slot, value in zip(self._slots[node.args[0]], self.of(node.args[1]), strict=True):
            slot.set(self.out.select(active, value, slot.get()) if active else value)

    # Control flow

    def _if(self, node: Node) -> None:
        out, (condition,) = self.out, self.of(node.args[0])
        if node not in self.lanes.divergent:
            otherwise, end = out.new_label(), out.new_label()
            out.jump_unless(out.bit(condition), otherwise)
            self.block(node.blocks[0])
            out.jump(end)
            out.place(otherwise)
            self.block(node.blocks[1])
            out.place(end)
            return

        entry, remaining = self._mask.get(), []
        taken = out.binary("and", entry, condition)
        self._divergent_depth += 1
        for block, mask in zip(node.blocks, (taken, out.binary("xor", entry, taken)), strict=True):
            self._mask.set(mask)
            self.block(block, may_be_empty=True)
            remaining.append(self._mask.get())
        self._divergent_depth -= 1
        self._mask.set(out.binary("or", *remaining) if node in self.lanes.leaky else entry)

    def _block(self, node: Node) -> None:
        out, diverges = self.out, node in self.lanes.divergent
        start = out.new_label()
        end = self._ends[node] = out.new_label()
        entry = self._mask.get()
        if node in self.lanes.leaky:
            self._arrived[node] = _Slot(out, "i32", out.lanes)

        self._divergent_depth += diverges
        out.place(start)
        self.block(node.blocks[0])
        if node.op == "loop":
            if diverges:
                out.jump_unless(out.any_lane(self._mask.get()), end)
            out.jump(start)
        out.place(end)
        self._divergent_depth -= diverges
        self._mask.set(self._arrived[node].get() if node in self._arrived else entry)

    _loop = _block

    def _leave(self, node: Node) -> None:
        if arrived := self._arrived.get(node.attr):
            arrived.set(self.out.binary("or", arrived.get(), self._mask.get()))
        if node in self.lanes.masked:
            self._mask.set(literal("bool", False))
        else:
            self.out.jump(self._ends[node.attr])

    def _active(self, condition: Node) -> Register:
        (register,) = self.of(condition)
        return (
            self.out.binary("and", register, self._mask.get())
            if self._divergent_depth
            else register
        )

    # Memory

    def _place(self, node: Node) -> Place:
        return Place(self.of(node.args[0])[0], self.of(node.args[1])[0], *node.attr)

    def _consecutive(self, node: Node, type: Type) -> Place | None:
        """Lane 0's place, if the other lanes' follow it without gaps."""
        address, index = node.args[:2]
        if address in self.lanes.varying or type.size > 1 or node.attr[0] != type.dtype.itemsize:
            return None
        start = self._in_lane_zero(index)
        return start and self._place(node)._replace(position=start)

    def _in_lane_zero(self, index: Node) -> Register | None:
        """For `lane()` plus uniform terms, the sum of those."""
        if index.op == "lane":
            return literal("int", 0)
        if index.op == "convert" and index.args[0].type.kind == "int":
            start = self._in_lane_zero(index.args[0])
            return start and operate(self.out, "convert", "int", index.type.kind, start)
        for term, rest in (index.args, index.args[::-1]) if index.op == "add" else ():
            if term not in self.lanes.varying and (start := self._in_lane_zero(rest)):
                return self.out.binary("add", start, self.of(term)[0])
        return None

    def _load(self, node: Node) -> list[Register]:
        out, place, scalar = self.out, self._place(node), SCALAR_TYPES[node.type.kind]
        if place.base.width == place.position.width == 1:
            components = range(node.type.size)
            return [access.load(out, place.component(i, scalar), scalar) for i in components]
        mask = self._mask.get() if self._divergent_depth else None
        if first := self._consecutive(node, node.type):
            if mask:
                return [access.masked_load(out, first, scalar, mask)]
            return [access.load(out, first, scalar, out.lanes)]
        if mask:  # the other lanes' indices may be anything, so they read element 0
            assert place.base.width == 1, "under a mask, only the index may differ between lanes"
            zero = Register("0", place.position.scalar)
            place = place._replace(position=out.select(out.bit(mask), place.position, zero))
        return access.gather(out, place, scalar, node.type.size)

    def _store(self, node: Node) -> None:
        out, place, values = self.out, self._place(node), self.of(node.args[2])
        if place.base.width == place.position.width == 1:
            assert all(value.width == 1 for value in values), "lanes would overwrite each other"
            for index, value in enumerate(values):
                access.store(out, place.component(index, value.scalar), value)
            return
        values = [out.spread(value) for value in values]
        first = self._consecutive(node, node.args[2].type)
        if self._divergent_depth:
            for index, value in enumerate(values):
                target = (first or place).component(index, value.scalar)
                access.masked_store(out, target, value, self._mask.get())
        elif first:
            access.store(out, first, values[0])
        else:
            access.scatter(out, place, values)

    def _append(self, node: Node) -> None:
        value, mask = self.of(node.args[2])[0], self._active(node.args[3])
        access.append(self.out, self._place(node), self.out.spread(value), self.out.spread(mask))

    def _prefetch(self, node: Node) -> None:
        to_read, keep_close, as_data = (literal("int", each) for each in (0, 3, 1))
        for place in self._place(node).of_lanes(self.out):
            self.out.intrinsic(
                "prefetch.p0", None, place.pointer(self.out), to_read, keep_close, as_data
            )

    def _stack(self, node: Node) -> list[Register]:
        return self._address_of(self.out.allocate(f"[{node.attr} x i8]"))

    def _table(self, node: Node) -> list[Register]:
        return self._address_of(self.out.constant_data(node.attr))

    def _address_of(self, pointer: str) -> list[Register]:
        return [self.out.cast("ptrtoint", Register(pointer, "ptr"), "i64")]

    def _atomic(self, node: Node) -> list[Register]:
        out, scalar = self.out, SCALAR_TYPES[node.type.kind]
        address, *values = map(self._uniform, node.args)
        pointer, order = (
            out.cast("inttoptr", address, "ptr"),
            f"seq_cst, align {node.type.dtype.itemsize}",
        )
        match node.attr:
            case "load":
                return [out.value(f"load atomic {scalar}, {pointer} {order}", scalar)]
            case "store":
                out.statement(f"store atomic {values[0]}, {pointer} {order}")
                return values
            case "add":
                return [out.value(f"atomicrmw add {pointer}, {values[0]} {order}", scalar)]
        pair = out.value(f"cmpxchg {pointer}, {values[0]}, {values[1]} seq_cst {order}", scalar)
        return [out.value(f"extractvalue {{{scalar}, i1}} {pair.name}, 0", scalar)]

    def _call(self, node: Node) -> list[Register]:
        address, *args = map(self._uniform, node.args)
        function = self.out.cast("inttoptr", address, "ptr")
        returned = SCALAR_TYPES[node.type.kind] if node.type else "void"
        text = f"call {returned} {function.name}({', '.join(map(str, args))})"
        if node.type:
            return [self.out.value(text, returned)]
        self.out.statement(text)
        return []

    # Lanes

    def _lane(self, node: Node) -> list[Register]:
        return [integers(range(self.out.lanes))]

    def _lane_bits(self, node: Node) -> list[Register]:
        return [self.out.lane_bits(self._active(node.args[0]))]

    def _from_lane(self, node: Node) -> list[Register]:
        index = self._uniform(node.args[1]).name
        values = [self.out.element(register, index) for register in self.of(node.args[0])]
        return list(map(self.out.bit, values)) if node.type.kind == "bool" else values

    def _shuffle(self, node: Node) -> list[Register]:
        pairs = zip(*map(self.of, node.args), strict=True)
        if node not in self.lanes.varying:
            assert node.args[0] is node.args[1], (
                "a shuffle of two scalars would differ between lanes"
            )
            return self.of(node.args[0])
        return [
            self.out.shuffle(self.out.spread(a), self.out.spread(b), node.attr) for a, b in pairs
        ]

    def _reduce(self, node: Node) -> list[Register]:
        name = "add" if node.attr == "add" else f"s{node.attr}"
        vectors = map(self.out.spread, self.of(node.args[0]))
        return [
            self.out.intrinsic(f"vector.reduce.{name}.{v.suffix}", v._replace(width=1), v)
            for v in vectors
        ]

    def _bits(self, node: Node) -> list[Register]:
        (bits,) = self.of(node.args[0])
        zero_is_poison = [Register("0", "i1")] * (node.attr == "cttz")
        return [self.out.intrinsic(f"{node.attr}.{bits.suffix}", bits, bits, *zero_is_poison)]

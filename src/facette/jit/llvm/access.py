"""Loads and stores whose addresses differ between lanes.

Gather instructions are slow or absent on most CPUs. Instead each lane reads its own row of up to
four numbers in one piece, and shuffles turn the rows into one vector for each column:

    lane 0: x0 y0 z0 w0        x0 x1 x2 x3
    lane 1: x1 y1 z1 w1   ->   y0 y1 y2 y3
    lane 2: x2 y2 z2 w2        z0 z1 z2 z3
    lane 3: x3 y3 z3 w3        w0 w1 w2 w3
"""

from collections.abc import Sequence
from typing import NamedTuple

from facette.jit.llvm.writer import Register, Writer, integers, literal

_BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8}
_ALIGNMENT = literal("int", 1)


class Place(NamedTuple):
    """The address `base + position * stride + offset`."""

    base: Register
    position: Register
    stride: int
    offset: int

    def pointer(self, out: Writer) -> Register:
        base = out.cast("inttoptr", self.base, "ptr")
        width = max(base.width, self.position.width)
        step = f"getelementptr [{self.stride} x i8], {base}, {self.position}"
        start = out.value(step, "ptr", width)
        return out.value(f"getelementptr i8, {start}, i64 {self.offset}", "ptr", width)

    def of_lanes(self, out: Writer) -> list["Place"]:
        bases, indices = _through_memory(out, self.base), _through_memory(out, self.position)
        return [Place(*pair, self.stride, self.offset) for pair in zip(bases, indices, strict=True)]

    def component(self, index: int, scalar: str) -> "Place":
        return self._replace(offset=self.offset + index * _BYTES[scalar])


def _scalars(out: Writer, vector: Register) -> list[Register]:
    return [out.element(vector, lane) for lane in range(out.lanes)]


def _through_memory(out: Writer, vector: Register) -> list[Register]:
    """The lanes in general registers. One store and plain loads beat extracting each."""
    if vector.width == 1:
        return [vector] * out.lanes
    slot = out.allocate(vector.type)
    out.statement(f"store volatile {vector}, ptr {slot}")
    places = [
        out.value(f"getelementptr {vector.scalar}, ptr {slot}, i32 {i}", "ptr")
        for i in range(out.lanes)
    ]
    return [out.value(f"load volatile {vector.scalar}, {place}", vector.scalar) for place in places]


def load(out: Writer, place: Place, scalar: str, width: int = 1) -> Register:
    """Neighbouring numbers from one address."""
    type = Register("", scalar, width).type
    return out.value(f"load {type}, {place.pointer(out)}, align 1", scalar, width)


def store(out: Writer, place: Place, value: Register) -> None:
    # Volatile, or LLVM makes a masked store of load, select and store: ten times slower on Zen.
    volatile = "volatile " if value.width == out.lanes else ""
    out.statement(f"store {volatile}{value}, {place.pointer(out)}, align 1")


def masked_load(out: Writer, place: Place, scalar: str, mask: Register) -> Register:
    zeros = Register("zeroinitializer", scalar, out.lanes)
    args = (place.pointer(out), _ALIGNMENT, out.bit(mask), zeros)
    return out.intrinsic(f"masked.load.{zeros.suffix}.p0", zeros, *args)


def masked_store(out: Writer, place: Place, value: Register, mask: Register) -> None:
    """To one address or to one for each lane."""
    pointer = place.pointer(out)
    name = f"masked.{'store' if pointer.width == 1 else 'scatter'}.{value.suffix}.{pointer.suffix}"
    out.intrinsic(name, None, value, pointer, _ALIGNMENT, out.bit(mask))


def gather(out: Writer, place: Place, scalar: str, count: int) -> list[Register]:
    """`count` neighbouring numbers for each lane, as one vector for each."""
    places = place.of_lanes(out)
    columns: list[Register] = []
    while (done := len(columns)) < count:
        width = max(w for w in (1, 2, 4) if w <= count - done and (w == 1 or _BYTES[scalar] == 4))
        rows = [load(out, each.component(done, scalar), scalar, width) for each in places]
        if width == 4:
            columns += _transposed(out, [_joined(out, rows[first::4]) for first in range(4)])
        elif width == 2:
            pairs = _joined(out, rows)
            columns += [out.shuffle(pairs, None, range(first, pairs.width, 2)) for first in (0, 1)]
        else:
            columns.append(out.vector(rows))
    return columns


def scatter(out: Writer, place: Place, columns: Sequence[Register]) -> None:
    """The reverse of `gather`. Where addresses coincide, the last lane wins."""
    places, scalar, done = place.of_lanes(out), columns[0].scalar, 0
    while done < len(columns):
        if len(columns) - done >= 4 and _BYTES[scalar] == 4:
            quads = _transposed(out, columns[done : done + 4])
            starts = ((lane % 4, lane - lane % 4) for lane in range(out.lanes))
            rows = [out.shuffle(quads[q], None, range(start, start + 4)) for q, start in starts]
        elif len(columns) - done >= 2 and _BYTES[scalar] == 4:
            pairs = ((lane, lane + out.lanes) for lane in range(out.lanes))
            rows = [out.shuffle(columns[done], columns[done + 1], pair) for pair in pairs]
        else:
            rows = _scalars(out, columns[done])
        for each, row in zip(places, rows, strict=True):
            store(out, each.component(done, scalar), row)
        done += rows[0].width


def _joined(out: Writer, parts: Sequence[Register]) -> Register:
    if len(parts) == 1:
        return parts[0]
    low, high = _joined(out, parts[: len(parts) // 2]), _joined(out, parts[len(parts) // 2 :])
    return out.shuffle(low, high, range(2 * low.width))


def _transposed(out: Writer, vectors: Sequence[Register]) -> list[Register]:
    """A 4x4 transpose within each group of four lanes, where shuffles are cheapest."""

    def mixed(a: Register, b: Register, *picks: int) -> Register:
        starts = range(0, out.lanes, 4)
        return out.shuffle(a, b, [s + p % 4 + p // 4 * out.lanes for s in starts for p in picks])

    a, b, c, d = vectors
    low = mixed(a, b, 0, 4, 1, 5), mixed(c, d, 0, 4, 1, 5)
    high = mixed(a, b, 2, 6, 3, 7), mixed(c, d, 2, 6, 3, 7)
    return [mixed(*pair, *picks) for pair in (low, high) for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


def append(out: Writer, place: Place, value: Register, mask: Register) -> None:
    """Store the lanes of the mask side by side."""
    value = out.cast("bitcast", value, "i32")
    if out.lanes == 16 and out.target.has("avx512f"):
        zeros = value._replace(name="zeroinitializer")
        name = "x86.avx512.mask.compress.v16i32"
        store(out, place, out.intrinsic(name, value, value, zeros, out.bit(mask)))
    elif out.lanes == 8 and out.target.has("avx2"):
        # For each mask, the numbers of its lanes as eight nibbles.
        lanes_of = ([lane for lane in range(8) if bits >> lane & 1] for bits in range(256))
        words = (sum(lane << 4 * rank for rank, lane in enumerate(each)) for each in lanes_of)
        table = out.constant_data(b"".join(word.to_bytes(4, "little") for word in words))
        address = out.cast("ptrtoint", Register(table, "ptr"), "i64")
        nibbles = load(out, Place(address, out.lane_bits(mask), 4, 0), "i32")
        order = out.binary("lshr", nibbles, integers(range(0, 32, 4)))
        store(out, place, out.intrinsic("x86.avx2.permd", value, value, order))
    else:
        for lane in range(out.lanes):
            store(out, place, out.element(value, lane))
            place = place._replace(
                position=out.binary("sub", place.position, out.element(mask, lane))
            )

"""How texels lie in memory.

The levels follow one another in one array. Each image has a border one texel wide, which holds
what lies beyond that edge: the opposite edge, the edge itself, or the next face of a cube.

    d | c d | c        The four texels of a bilinear footprint are then always two pairs of
    --+-----+--        neighbours in memory. A look-up wraps its coordinate once, for all levels
    b | a b | a        and texels, and needs no special case at the edges.
    d | c d | c
    --+-----+--        The layers of an array and the faces of a cube follow one another. So do the
    b | a b | a        slices of a 3D texture, with a slice of border at each end.
"""

from typing import Any, NamedTuple

import numpy as np

from facette import jit
from facette.shader import Int, Value, float_, int_, ivec4, round_, vec3
from facette.shader.types import DTYPES, type_for


class Storage(NamedTuple):
    """The format of a texel, which is 1, 2 or 4 words of 32 bits."""

    scalar: str  # "uint8" and "uint16" stand for 0 to 1; "float", "int" and "uint" for themselves
    channels: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.scalar]

    @property
    def is_normalized(self) -> bool:
        return self.dtype.itemsize < 4

    @property
    def kind(self) -> str:
        """The kind of number that a shader gets."""
        return "float" if self.is_normalized else self.scalar

    @property
    def one(self) -> int:
        """The stored number that a shader sees as 1."""
        return np.iinfo(self.dtype).max if self.is_normalized else 1

    @property
    def words(self) -> int:
        return self.channels * self.dtype.itemsize // 4


class Texels:
    """The texels of all levels, in a kernel. Normalized ones are floats up to `storage.one`."""

    def __init__(self, storage: Storage, address: Value) -> None:
        self._storage, self._address = storage, address
        self._bits = 8 * storage.dtype.itemsize

    def __add__(self, count: Int) -> "Texels":
        return Texels(self._storage, (self._words(1) + count).address)

    def read(self, index: Int) -> Value:
        return self._unpack(self._words(1)[index].components())

    def read_pair(self, index: Int) -> tuple[Value, Value]:
        """A texel and the next, in one load for each lane where they fit."""
        count = self._storage.words
        if count == 4:
            return self.read(index), self.read(index + 1)
        words = self._words(2)[index].components()
        return self._unpack(words[:count]), self._unpack(words[count:])

    def write(self, index: Int, texel: Value) -> None:
        if self._storage.is_normalized:
            fields, per_word = jit.truncate(round_(texel)).components(), 32 // self._bits
            fields = [each << place % per_word * self._bits for place, each in enumerate(fields)]
            words = [sum(fields[at : at + per_word]) for at in range(0, len(fields), per_word)]
            texel = type_for("int", len(words))(*words)
        self._words(1)[index] = jit.bitcast(texel, "int")

    def _words(self, texels: int) -> jit.Pointer:
        count = self._storage.words
        return jit.Pointer(type_for("int", count * texels), self._address, stride=4 * count)

    def _unpack(self, words: list[Value]) -> Value:
        storage = self._storage
        type = type_for(storage.kind, storage.channels)
        if not storage.is_normalized:
            return jit.bitcast(type.of("int")(*words), storage.kind)
        shifts = range(0, 32, self._bits)
        return type(*[word >> shift & storage.one for word in words for shift in shifts])


class Level:
    """One mipmap level, in a kernel, from a row of width, height, depth and first texel."""

    def __init__(self, row: Value) -> None:
        self.size, self._first = row.xyz, row.w
        self.row_step = row.x + 2
        self.slice_step = self.row_step * (row.y + 2)

    def index(self, x: Any, y: Any, z: Any = None) -> Int:
        """The place of a texel. The coordinates count from the border."""
        index = self._first + y * self.row_step + x
        return index if z is None else index + z * self.slice_step


class Descriptor(jit.Record):
    """All that a look-up needs to know at run time."""

    texels = jit.field(jit.int64)
    levels = jit.pointer_field(ivec4)
    size = jit.field(vec3)
    last_level = jit.field(int_)
    min_lod = jit.field(float_)
    max_lod = jit.field(float_)


class Pyramid:
    """The memory of a texture, for levels of the given (width, height, depth)."""

    def __init__(self, storage: Storage, sizes: list[tuple[int, ...]], is_volume: bool) -> None:
        self.storage, self.is_volume = storage, is_volume
        self._shapes = [(d + 2 * is_volume, h + 2, w + 2) for w, h, d in sizes]
        self._starts = [0]
        for depth, height, width in self._shapes:
            self._starts.append(self._starts[-1] + depth * height * width)
        rows = [(*size, first) for size, first in zip(sizes, self._starts, strict=False)]
        self.levels = np.array(rows, np.int32)
        self.texels = np.empty((self._starts[-1], storage.channels), storage.dtype)

    def bordered(self, level: int) -> np.ndarray:
        """A view of shape (depth, height, width, channels)."""
        start, end = self._starts[level : level + 2]
        return self.texels[start:end].reshape(*self._shapes[level], -1)

    def interior(self, level: int) -> np.ndarray:
        return self.bordered(level)[slice(1, -1) if self.is_volume else slice(None), 1:-1, 1:-1]

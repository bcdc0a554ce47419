"""The memory in which a batch is rendered. It is kept from frame to frame."""

from __future__ import annotations

import mmap
import struct
from functools import partial

import numpy as np

from facette.errors import Error, ShaderError
from facette.gl.buffer import Array
from facette.gl.queue import Queue
from facette.gl.stages.layout import FIXED_SCRATCH_BYTES, Batch, Job, Visit
from facette.jit import address_of

LOOP_LIMIT = 1 << 24  # iterations of all loops in one run of a shader
_MAX_ARENA_WORDS = 1 << 33  # so that its rows have 32-bit numbers
_KEPT_ARENA_BYTES = 1 << 28
_ARENA = struct.Struct("2q")  # the first fields of a `Batch`: words used, and words in all


def _private_pages(size: int) -> Array:
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)


class _Memory:
    """A block that only grows, and whose pages cost nothing until they are used."""

    def __init__(self, is_sparse: bool = False) -> None:
        self.bytes = self.address = 0
        # NumPy asks for huge pages, which suit only memory that is used throughout.
        self._allocate = _private_pages if is_sparse else partial(np.empty, dtype=np.uint8)

    def reserve(self, size: int) -> int:
        if size > self.bytes:
            self._array = None  # let go first, so that both are never held
            try:
                self._array = self._allocate(size + 64)
            except (MemoryError, OSError):
                self.bytes = 0
                raise Error(
                    f"the draws need {size >> 20:,} MB, which is more than is free"
                ) from None
            self.bytes, self.address = size, (address_of(self._array) + 63) & -64
        return self.address


class Workspace:
    """A `Batch` record at `address`, with its arena and each thread's scratch memory.

    Use it as `with Workspace.spare() as workspace`, which gives it back for the next batch.
    """

    def __init__(self) -> None:
        self._arena, self._scratch = _Memory(), _Memory(is_sparse=True)
        self._record = bytearray(Batch.layout.size)
        self._fields = np.frombuffer(self._record, Batch.dtype)[0]
        self.address = address_of(np.frombuffer(self._record, np.uint8))
        self._is_cancelled = False

    @staticmethod
    def spare() -> Workspace:
        try:
            return _spares.pop()
        except IndexError:
            return Workspace()

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._arena.bytes <= _KEPT_ARENA_BYTES and not self._is_cancelled:
            _spares.append(self)

    def begin(
        self,
        draws: Queue,
        size: tuple[int, int],
        addresses: tuple[int, int, int, int],
        threads: int,
        used: int = 0,
    ) -> int:
        """Fill in the record, given the addresses of draws, data, surfaces and counts.

        The arena holds the vertices, the jobs' boxes and records, and then the bins, whose start
        is returned. How large those are shows only by filling them, so a batch for which the
        first guess falls short begins again with what it `used`.
        """
        words, primitives, _, jobs = draws.totals
        scratch_bytes = (FIXED_SCRATCH_BYTES + (jobs + 1) * Visit.layout.size + 4095) & -4096
        job_words = (jobs + 16) & -16
        bins = words + job_words * (1 + Job.layout.size // 4)
        needed = max(bins + 3 * primitives + (1 << 20), used + used // 4)
        if needed > _MAX_ARENA_WORDS:
            raise Error("the draws' primitives touch too many tiles; draw fewer at a time")

        arena, (records, data, surfaces, counts) = self._arena.reserve(4 * needed), addresses
        boxes = arena + 4 * words
        Batch.layout.pack_into(
            self._record,
            0,
            bins,
            self._arena.bytes // 4,
            arena,
            records,
            data,
            boxes + 4 * job_words,
            boxes,
            surfaces,
            counts,
            self._scratch.reserve(threads * scratch_bytes),
            scratch_bytes,
            draws.length,
            jobs,
            *size,
            LOOP_LIMIT,
        )
        if self._is_cancelled:  # another thread's `cancel` has just been overwritten
            self.cancel()
        return bins

    def usage(self) -> tuple[int, bool]:
        """The words of arena that the batch has asked for, and whether it had them."""
        used, size = _ARENA.unpack_from(self._record)
        return used, used <= size

    def cancel(self) -> None:
        """Make the kernels end soon. Any thread may call this."""
        self._is_cancelled = True
        self._fields["loop_limit"] = 0

    def check_loops(self) -> None:
        if self._fields["loop_limit"] == 0:
            raise ShaderError(
                f"a shader's loops ran over {LOOP_LIMIT:,} times for one vertex or pixel"
            )


_spares: list[Workspace] = []  # one for each thread that has rendered at the same time

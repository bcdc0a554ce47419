"""A whole frame as one task, for frames too small to share among threads.

Each thread has a batch of its own. Before a frame, it patches that frame's row of words into the
batch: uniforms, and the addresses of attributes and of the pictures to write.
"""

from __future__ import annotations

from facette.gl.stages.layout import Batch
from facette.jit import Pointer, Record, call, field, int64, kernel, pointer_field
from facette.shader import Int, Value, int_


class Frames(Record):
    batches = pointer_field(int64)  # the address of each thread's
    rows = pointer_field(int_)
    columns = pointer_field(int_)  # for each patch, its word in a row
    places = pointer_field(int64)  # for each thread and patch, where that word goes
    wanted = pointer_field(int64)  # for each frame: 0 once it is done, or else words of arena
    phases = pointer_field(int64)  # the kernels for vertices, setup and tiles
    tasks = pointer_field(int_)  # how many each of those has
    arena_start = field(int64)
    row_words = field(int_)
    patches = field(int_)


@kernel(Frames, int_, int_)
def frame_task(frames: Frames, frame: Int, thread: Int) -> None:
    batch = Batch(frames.batches[thread])
    if frames.wanted[frame] == 0 or _is_stopped(batch):
        return
    row = frames.rows + int64(frame) * frames.row_words
    places = frames.places + int64(thread) * frames.patches
    for patch in range(frames.patches):
        Pointer(int_, places[patch])[0] = row[frames.columns[patch]]

    batch.arena_used = frames.arena_start
    _run_phase(frames, batch, 0)
    _run_phase(frames, batch, 1)
    if batch.arena_used > batch.arena_size:
        frames.wanted[frame] = batch.arena_used
        return
    _run_phase(frames, batch, 2)
    frames.wanted[frame] = 0


def _run_phase(frames: Frames, batch: Batch, phase: int) -> None:
    for task in range(frames.tasks[phase]):
        if _is_stopped(batch):
            break
        call(frames.phases[phase], batch, task, int_(0))


def _is_stopped(batch: Batch) -> Value:
    return batch.pointer_to(Batch.loop_limit).atomic_load() == 0

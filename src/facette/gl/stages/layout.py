"""What the stages share in memory: records that Python fills in, and the layout of a tile."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from facette.jit import (
    Pointer,
    Record,
    field,
    int64,
    lane,
    lane_count,
    pointer_field,
    record_field,
)
from facette.shader import Int, Value, float_, int_, ivec2, ivec4, vec2, vec3, vec4, where

SUBPIXEL_BITS = 8
SUBPIXELS = 1 << SUBPIXEL_BITS
TILE_BITS = 6
TILE = 1 << TILE_BITS
MAX_SIZE = 256 * TILE  # a tile's column and row each fit a byte

# From the pixel's centre in subpixels, y up: the rotated grid that GPUs use.
SAMPLE_OFFSETS = {1: ((0, 0),), 4: ((-32, -96), (96, -32), (-96, 32), (32, 96))}

# A plane holds one 32-bit word for one sample of each pixel in a tile. The slack after it takes
# the stores of idle lanes, and keeps planes from competing for the same cache sets.
PIXELS = TILE * TILE
PLANE = PIXELS + 48
NOWHERE = PIXELS

MAX_OUTPUTS = 8
MAX_JOB = 16384  # primitives
MAX_PIECES = 15  # a triangle that 14 planes have cut has up to 17 corners
MAX_ROWS = 512  # words for each fragment, into or out of its shader
CHUNK = 128  # fragments that pass from stage to stage together
SORTED_LAYERS = 12  # that one sweep over a tile's translucent primitives keeps


class Order(IntEnum):
    """When a draw's fragments are shaded."""

    DEFERRED = 0  # after visibility is known
    SUBMITTED = 1  # in the order of their primitives
    SORTED = 2  # from far to near


class Pipeline(Record):
    """The kernels for one program and state, and the numbers in that state."""

    shade_vertices = field(int64)
    set_up = field(int64)
    clip = field(int64)
    rasterize = field(int64)
    interpolate = field(int64)
    shade_fragments = field(int64)
    merge = field(int64)
    order = field(int_)
    row_words = field(int_)  # of a shaded vertex: position, varyings, clip distances
    clip_distances = field(int_)
    near_plane = field(float_)  # z >= near_plane * w is inside
    window_scale = field(vec3)  # window = ndc * scale + offset
    window_offset = field(vec3)
    guard_band = field(vec2)  # in normalized device coordinates
    scissor = field(ivec4)  # the lowest and the highest pixel
    front_is_clockwise = field(int_)
    culled_faces = field(int_)  # bit 0: front, bit 1: back
    line_width = field(float_)
    polygon_offset = field(vec2)
    blend_color = field(vec4)
    stencil_reference = field(ivec2)  # these three for the front and the back
    stencil_read_mask = field(ivec2)
    stencil_write_mask = field(ivec2)


class Draw(Record):
    pipelines = record_field(Pipeline)  # one for each surface
    indices = pointer_field(int_)  # null: vertices in their order
    data = field(int64)  # in `Batch.data`: attribute addresses, then uniforms
    rows = field(int64)  # in the arena, in words: the shaded vertices
    screen = field(int_)  # in the arena, in rows of four words: the projected vertices
    first_vertex = field(int_)
    vertices = field(int_)  # for each instance, as are the primitives
    primitives = field(int_)
    first_instance = field(int_)
    instances = field(int_)
    first_id = field(int_)  # ids count primitives through the batch, twice: front and back
    first_vertex_task = field(int_)
    first_job = field(int_)
    job_size = field(int_)


class Job(Record):
    """A run of one draw's primitives, sorted into the tiles of their bounding box."""

    draw = record_field(Draw)
    starts = pointer_field(int_)  # for each tile of the box and one more, into `entries`
    entries = pointer_field(int_)  # a primitive's number, or ~row of a clipped piece in the arena


class Readout(Record):
    """An array to which finished tiles are written."""

    resolve = field(int64)
    pixels = field(int64)
    plane = field(int_)


class Surface(Record):
    """Outputs that share a sample pattern, with their own depth and stencil.

    Its planes come sample by sample: depth, stencil, then each word of each output.
    """

    collect = field(int64)
    kept = field(int64)  # all tiles' planes, or null if no later draw needs them
    clears = pointer_field(ivec2)  # for each group of planes: whether to clear it, and to what
    readouts = record_field(Readout)
    readout_count = field(int_)
    groups = field(int_)
    samples = field(int_)


class Counts(Record):
    """What an inspected draw did. A log of one pixel's fragments follows it."""

    outside = field(int64)
    culled = field(int64)
    clipped = field(int64)
    rasterized = field(int64)
    fragments = field(int64)
    discarded = field(int64)
    failed_stencil = field(int64)
    failed_depth = field(int64)
    logged = field(int64)
    pixel = field(ivec2)


class Batch(Record):
    arena_used = field(int64)  # in words; beyond the size, it is how many were needed
    arena_size = field(int64)
    arena = pointer_field(int_)
    draws = record_field(Draw)
    data = field(int64)
    jobs = record_field(Job)
    job_boxes = pointer_field(int_)
    surfaces = record_field(Surface)
    counts = record_field(Counts)
    scratch = field(int64)
    scratch_bytes = field(int64)  # for each thread
    draw_count = field(int_)
    job_count = field(int_)
    size = field(ivec2)
    loop_limit = field(int_)  # set to 0 to stop all work

    def allocate(self, words: Any) -> Value:
        """The start of so many words in the arena, on a row's border, or -1 if it is full."""
        words = (int64(words) + 3) & -4
        start = self.pointer_to(Batch.arena_used).atomic_add(words)
        return where(start + words <= self.arena_size, start, -1)

    def draw_of(self, first: Any, task: Int) -> Draw:
        """The last draw whose field `first` is at most `task`."""
        firsts = self.draws.pointer_to(first)
        low, high = int_(0), self.draw_count
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if firsts[middle] <= task else (low, middle)
        return self.draws[low]


class Visit(Record):
    """A job's primitives in the current tile."""

    draw = record_field(Draw)
    pipeline = record_field(Pipeline)
    entries = pointer_field(int_)
    count = field(int_)
    touched = field(ivec4)  # the lowest and the highest pixel that they may have drawn


class _Area:
    """A part of a thread's scratch memory. Pages that are never used cost nothing."""

    end = 64  # in words, past the fields of `Tile`

    def __init__(self, words: int) -> None:
        self.start = _Area.end
        _Area.end += -(-words // 16) * 16

    def __get__(self, tile: Any, owner: Any = None) -> Pointer:
        return Pointer(int_, tile.address, offset=4 * self.start)


class Tile(Record):
    """A thread's working memory, and the tile that it is working on."""

    batch = record_field(Batch)
    planes = pointer_field(int_)
    origin = field(ivec2)
    block_count = field(int_)  # these two: how full the queue is
    loose_count = field(int_)
    stamp = field(int_)  # marks samples that wait in the queue; always below -1
    layer_count = field(int_)
    has_floor = field(int_)
    has_overflowed = field(int_)
    layers_blended = field(int_)

    own_planes = _Area((2 + 4 * MAX_OUTPUTS) * 4 * PLANE)
    ids = _Area(4 * PLANE)
    lowest_ids = _Area(TILE)  # these two: in each row of blocks
    highest_ids = _Area(TILE)
    incoming_depth = _Area(4 * PLANE)
    blocks = _Area(6 * 4 * PIXELS)
    loose_codes = _Area(4 * PIXELS + CHUNK)
    loose_ids = _Area(4 * PIXELS + CHUNK)
    inputs = _Area(MAX_ROWS * CHUNK)
    outputs = _Area(MAX_ROWS * CHUNK)
    layers = _Area((SORTED_LAYERS + 1) * 2 * 4 * PLANE)
    remainders = _Area(4 * PLANE)
    survivors = _Area(2 * (MAX_JOB + 16))
    pieces = _Area(2 * (MAX_JOB * MAX_PIECES + 16))
    visits = _Area(0)  # as many as there are jobs

    @staticmethod
    def of_thread(batch: Batch, thread: Int) -> Tile:
        return Tile(batch.scratch + batch.scratch_bytes * thread)


FIXED_SCRATCH_BYTES = 4 * _Area.end


# A plane is stored in blocks of one vector each: 2x2, 4x2 or 4x4 pixels. Within a block the
# lanes run in Z order, so that every four are a quad, as derivatives need:
#
#     10 11 14 15
#      8  9 12 13
#      2  3  6  7
#      0  1  4  5


def block_size() -> tuple[int, int]:
    return {4: (2, 2), 8: (4, 2), 16: (4, 4)}[lane_count()]


def place_in_block(index: Any) -> tuple[Any, Any]:
    return (index & 1) | (index >> 1 & 2), (index >> 1 & 1) | (index >> 2 & 2)


def block_start(column: Any, row: Any) -> Int:
    """Where a block begins in a plane."""
    return (row * (TILE // block_size()[0]) + column) * lane_count()


def block_corner(start: Int) -> Value:
    """The lowest pixel of the block that an index into a plane lies in."""
    width, height = block_size()
    block = start // lane_count()
    return ivec2(block % (TILE // width) * width, block // (TILE // width) * height)


def pixel_at(index: Int) -> Value:
    """The pixel in the tile for an index into a plane."""
    return block_corner(index) + ivec2(*place_in_block(index % lane_count()))


def fill(words: Pointer, count: Any, value: Any) -> None:
    """`count` is a multiple of 64."""
    for start in range(0, int_(count), 4 * lane_count()):
        for vector in range(4):
            (words + vector * lane_count())[start + lane()] = value

"""Compiles the IR to vector code, and runs it: kernels, their vocabulary, the cache, threads."""

from facette.jit.kernels import Kernel, address_of, kernel, specialised
from facette.jit.lanes import (
    across_lanes,
    all_lanes,
    any_lane,
    count_lanes,
    from_lane,
    lane,
    lane_bits,
    lane_count,
    lowest_bit,
    shuffle,
)
from facette.jit.memory import (
    Pointer,
    PointerTo,
    Record,
    call,
    field,
    pointer_field,
    record_field,
    stack,
    table,
)
from facette.jit.serial import LaneTable, for_each_lane
from facette.jit.threads import run_tasks, set_threads, thread_count
from facette.shader.types import dvec2, dvec3, dvec4, float64, int8, int16, int64, uint8, uint16
from facette.shader.values import bitcast, truncate

__all__ = [
    "Kernel", "LaneTable", "Pointer", "PointerTo", "Record", "across_lanes", "address_of",
    "all_lanes", "any_lane", "bitcast", "call", "count_lanes", "dvec2", "dvec3", "dvec4", "field",
    "float64", "for_each_lane", "from_lane", "int8", "int16", "int64", "kernel", "lane",
    "lane_bits", "lane_count", "lowest_bit", "pointer_field", "record_field", "run_tasks",
    "set_threads", "shuffle", "specialised", "stack", "table", "thread_count", "truncate", "uint8",
    "uint16",
]  # fmt: skip

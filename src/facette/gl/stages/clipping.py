"""Clipping against the near and far planes, the guard band and the shader's clip distances.

Only positions are clipped. Varyings are interpolated over the original primitive in homogeneous
coordinates, so a piece needs no more than its screen rows, with that primitive's number where
the outcode would be.
"""

from __future__ import annotations

from facette.gl.stages.binning import tile_box
from facette.gl.stages.layout import MAX_PIECES, Batch, Draw, Pipeline, Tile
from facette.gl.stages.setup import TO_CLIP, SetupSpec, clipped, footprint, unclipped
from facette.gl.stages.shapes import corner_slots
from facette.gl.stages.vertex import project
from facette.jit import Pointer, dvec4, stack
from facette.shader import Int, Value, clamp, dot, float_, int_, ivec4, vec4
from facette.shader.types import type_for

_MAX_CORNERS = MAX_PIECES + 2
_FRUSTUM_PLANES = 6
# A corner of the polygon: its clip position, then its weights in the original primitive.
_CORNER = type_for("float64", 7)


def clip(spec: SetupSpec, batch: Batch, draw: Draw, scratch: Tile, count: Int) -> Int:
    """Copy a job's survivors, with the visible pieces in place of each primitive to clip."""
    (entries, boxes), (new_entries, new_boxes) = unclipped(scratch), clipped(scratch)
    polygon, kept = stack(_CORNER, 2 * _MAX_CORNERS), int_(0)
    for index in range(count):
        primitive = entries[index]
        if boxes[index] != TO_CLIP:
            new_entries[kept], new_boxes[kept] = primitive, boxes[index]
            kept += 1
            continue

        corners = _cut(polygon, primitive, spec.corners, batch, draw)
        for last in range(spec.corners - 1, corners):
            piece = [0, last - 1, last] if spec.corners == 3 else [0, last]
            rows = [ivec4(_projected(polygon[each], draw.pipelines), primitive) for each in piece]
            bounds, is_culled = footprint(spec, rows, draw.pipelines)
            if bounds.has_area() and not is_culled:
                start = batch.allocate(4 * len(rows))
                if start >= 0:
                    for offset, row in enumerate(rows):
                        (batch.arena + start).cast(ivec4)[offset] = row
                    new_entries[kept], new_boxes[kept] = ~int_(start >> 2), tile_box(bounds)
                    kept += 1
    return kept


def _cut(polygon: Pointer, primitive: Int, corners: int, batch: Batch, draw: Draw) -> Int:
    """Leave the visible part of a primitive in `polygon`, and return its number of corners."""
    pipeline, spare = draw.pipelines, polygon + _MAX_CORNERS
    slots = corner_slots(primitive, corners, draw)
    shaded = [batch.arena.cast(float_) + (draw.rows + slot * pipeline.row_words) for slot in slots]
    for index, row in enumerate(shaded):
        polygon[index] = _CORNER(row.cast(vec4)[0], *[index == each for each in range(3)])

    (gx, gy), count = pipeline.guard_band, int_(corners)
    frustum = [
        (0, 0, 1, -pipeline.near_plane),
        (0, 0, -1, 1),
        (1, 0, 0, gx),
        (-1, 0, 0, gx),
        (0, 1, 0, gy),
        (0, -1, 0, gy),
    ]
    planes = stack(_CORNER, _FRUSTUM_PLANES + 1)
    for index, coefficients in enumerate(frustum):
        planes[index] = _CORNER(*coefficients, 0, 0, 0)

    for index in range(_FRUSTUM_PLANES + pipeline.clip_distances):
        if index >= _FRUSTUM_PLANES:  # a clip distance is a plane in the space of the weights
            distances = [row[pipeline.row_words - 1 - (index - _FRUSTUM_PLANES)] for row in shaded]
            planes[_FRUSTUM_PLANES] = _CORNER(dvec4(0), *distances, *[0] * (3 - corners))
        plane = planes[min(index, _FRUSTUM_PLANES)]
        count = _keep_inside(plane, polygon, count, spare, is_closed=corners == 3)
        for each in range(count):
            polygon[each] = spare[each]
    return count


def _keep_inside(plane: Value, source: Pointer, count: Int, out: Pointer, is_closed: bool) -> Int:
    """One step of Sutherland and Hodgman's algorithm."""
    kept = int_(0)
    for index in range(count):
        here, following = source[index], source[index + 1 if index + 1 < count else 0]
        distance, next_distance = dot(plane, here), dot(plane, following)
        if distance >= 0 and kept < _MAX_CORNERS:
            out[kept] = here
            kept += 1
        crosses = (distance >= 0) != (next_distance >= 0)
        if crosses and kept < _MAX_CORNERS and (is_closed or index + 1 < count):
            # The same for either direction, so that neighbours agree on a shared edge.
            span = distance - next_distance
            out[kept] = following * (distance / span) - here * (next_distance / span)
            kept += 1
    return kept


def _projected(corner: Value, pipeline: Pipeline) -> Value:
    position = vec4(corner[:4])
    # Rounding may have left the corner just outside the planes that bound the arithmetic.
    w = max(position.w, 1e-30)
    reach = pipeline.guard_band * w
    position = vec4(
        clamp(position.xy, -reach, reach), clamp(position.z, pipeline.near_plane * w, w), w
    )
    return project(position, pipeline)

"""Edges joined end to end into long runs."""

from typing import NamedTuple

import numpy as np

from facette import jit
from facette.jit import Pointer, PointerTo, Record, field, int64, pointer_field, uint8
from facette.shader import Int, int_
from facette.vector.paths import starts_of

_NONE = -1
# The sine of a turn that is no turn
_STRAIGHT = 1e-6


class Trails(NamedTuple):
    """Runs of vertices laid end to end, in the order of their labels."""

    vertices: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray

    def straightened(self, points: np.ndarray, loose: np.ndarray, rings: bool) -> "Trails":
        """Without the vertices that are `loose` and at which a run goes straight on."""
        starts = starts_of(self.sizes)
        at = np.flatnonzero(loose[self.vertices])
        runs = np.searchsorted(starts, at, side="right") - 1
        first, last = starts[runs], starts[runs + 1] - 1
        around = np.where(at == first, last, at - 1), at, np.where(at == last, first, at + 1)
        before, here, after = (points[self.vertices[each]] for each in around)
        (ax, ay), (bx, by) = (here - before).T, (after - here).T
        dropped = np.abs(ax * by - ay * bx) < _STRAIGHT * (ax * bx + ay * by)
        if not rings:
            dropped &= (at != first) & (at != last)
        sizes = self.sizes - np.bincount(runs[dropped], minlength=len(self.sizes))
        return Trails(
            np.delete(self.vertices, at[dropped]), sizes[sizes > 0], self.labels[sizes > 0]
        )


class _Graph(Record):
    tails = pointer_field(int_)
    heads = pointer_field(int_)
    is_used = pointer_field(uint8)
    next_from_tail = pointer_field(int_)
    """With `first_from`, a linked list of the edges that leave each vertex."""
    first_from = pointer_field(int_)
    is_odd = pointer_field(uint8)
    two_way = field(int_)


def rings_of(tails: np.ndarray, heads: np.ndarray, labels: np.ndarray) -> Trails:
    """From one-way edges, of which each label has as many into a vertex as out of it."""
    return _trails(tails, heads, labels, two_way=False)


def lines_of(ends: np.ndarray, labels: np.ndarray) -> Trails:
    """From edges (n, 2) that may be walked either way. A closed run repeats its first vertex."""
    return _trails(ends.reshape(-1), ends[:, ::-1].reshape(-1), labels.repeat(2), two_way=True)


def _trails(tails: np.ndarray, heads: np.ndarray, labels: np.ndarray, two_way: bool) -> Trails:
    count, vertex_count = len(tails), int(tails.max(initial=0)) + 1
    # NumPy sorts 16-bit numbers by radix, in linear time.
    keys = labels.astype(np.uint16) if labels.max(initial=0) < 1 << 16 else labels
    order = np.argsort(keys, kind="stable")
    arrays: list[np.ndarray] = [
        tails[order].astype(np.int32),
        heads[order].astype(np.int32),
        np.zeros(count, np.uint8),
        np.empty(count, np.int32),
        np.full(vertex_count, _NONE, np.int32),
        np.zeros(vertex_count, np.uint8),
    ]
    graph = np.array([(*map(jit.address_of, arrays), two_way)], _Graph.dtype)
    groups = starts_of(np.bincount(labels))
    vertices, sizes, run_labels = np.empty((3, count), np.int32)
    runs = _walk_all(graph, groups, len(groups) - 1, vertices, sizes, run_labels)
    return Trails(vertices[: sizes[:runs].sum()], sizes[:runs], run_labels[:runs])


@jit.kernel(_Graph, PointerTo(int64), int_, *[PointerTo(int_)] * 3, returns=int_)
def _walk_all(
    graph: _Graph, groups: Pointer, count: Int, vertices: Pointer, sizes: Pointer, labels: Pointer
) -> Int:
    runs, used = int_(0), int_(0)
    for label in range(count):
        first, last = int_(groups[label]), int_(groups[label + 1])
        for edge in range(first, last):
            tail = graph.tails[edge]
            graph.next_from_tail[edge], graph.first_from[tail] = graph.first_from[tail], edge
            graph.is_odd[tail] ^= graph.two_way

        # A line has to end where an odd number of edges meet, so those are the places to start.
        for anywhere in range(1 - graph.two_way, 2):
            for edge in range(first, last):
                if not graph.is_used[edge] and (anywhere or graph.is_odd[graph.tails[edge]]):
                    sizes[runs], labels[runs] = _walk(graph, edge, vertices + used), label
                    used += sizes[runs]
                    runs += 1
    return runs


def _walk(graph: _Graph, edge: Int | int, vertices: Pointer) -> Int:
    """Follow unused edges for as long as there is one, and return the number of vertices."""
    size, vertex = int_(0), graph.tails[edge]
    graph.is_odd[vertex] ^= graph.two_way
    while edge != _NONE:
        vertices[size] = vertex
        size += 1
        graph.is_used[edge] = graph.is_used[edge ^ graph.two_way] = 1
        vertex = graph.heads[edge]
        edge = graph.first_from[vertex]
        while edge != _NONE and graph.is_used[edge]:
            edge = graph.next_from_tail[edge]
        graph.first_from[vertex] = edge
    if graph.two_way:
        graph.is_odd[vertex] ^= 1
        vertices[size] = vertex
    return size + graph.two_way

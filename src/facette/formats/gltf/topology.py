"""The seven primitive modes, as separate points, segments or triangles."""

import numpy as np

from facette.formats.gltf.record import Record

MODES = dict(
    enumerate(["points", "lines", "line loop", "line strip", "triangles", "strip", "fan"]),
)

_CORNERS = {"points": 1, "lines": 2, "triangles": 3}


def assemble(
    primitive: Record, mode: str, indices: np.ndarray | None, vertex_count: int
) -> tuple[str, np.ndarray | None]:
    """A Mesh's `kind` and `faces`. As in OpenGL, indices left over at the end are ignored."""
    if indices is None:
        if mode in _CORNERS and vertex_count % _CORNERS[mode] == 0:
            return mode, None
        indices = np.arange(vertex_count, dtype=np.int32)
    indices = indices.reshape(-1)
    primitive.source.reserve(indices.size * (4 if mode in _CORNERS else 12), primitive.path)
    if indices.size and not 0 <= indices.min() <= indices.max() < vertex_count:
        wrong = indices.min() if indices.min() < 0 else indices.max()
        raise primitive.error(f"uses vertex {wrong}, but has only {vertex_count:,} vertices")

    if mode in _CORNERS:
        corners = _CORNERS[mode]
        return mode, indices[: len(indices) // corners * corners].reshape(-1, corners)
    if mode == "line loop" and len(indices) > 1:
        return "lines", np.column_stack([indices, np.roll(indices, -1)])
    if mode.startswith("line"):
        return "lines", np.column_stack([indices[:-1], indices[1:]])
    if mode == "fan":
        hub = np.repeat(indices[:1], len(indices[2:]))
        return "triangles", np.column_stack([indices[1:-1], indices[2:], hub])
    triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
    triangles[1::2, 1:] = triangles[1::2, :0:-1]  # every other one would face backwards
    return "triangles", triangles

"""What a model file may ask for. Each limit bounds something that a small file can inflate."""

from facette.errors import Error

MAX_TEXTURE_PIXELS = 1 << 30
"""All of a model's pictures together. One picture has at most `images.MAX_PIXELS`."""

MAX_NODES = 1_000_000
"""Nodes and objects of a scene, with every instance counted."""

MAX_PRIMITIVES = 2_000_000_000
"""Faces, segments and points of a scene, with every instance counted."""

MAX_INFLATION = 100
FREE_BYTES = 32 << 20

OBJECT_BYTES = 128
"""What placing a mesh once counts for: its matrix."""


def inflation_limit(stored_bytes: int) -> int:
    """How many bytes of arrays or text may be unpacked from `stored_bytes` of file."""
    return FREE_BYTES + MAX_INFLATION * stored_bytes


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise Error(f"with every instance counted, it passes the limit of {MAX_NODES:,} nodes")

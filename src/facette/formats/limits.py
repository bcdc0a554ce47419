"""What a model file may ask for. Each limit bounds something that a small file can inflate."""

MAX_TEXTURE_PIXELS = 1 << 30
"""All of a model's pictures together. One picture has at most `images.MAX_PIXELS`."""

MAX_NODES = 1_000_000
"""Nodes of a scene, with every instance counted."""

MAX_DEPTH = 200
"""Levels of nodes inside nodes."""

MAX_INFLATION = 200
FREE_BYTES = 32 << 20


def inflation_limit(stored_bytes: int) -> int:
    """How many bytes of arrays or text may be unpacked from `stored_bytes` of file."""
    return FREE_BYTES + MAX_INFLATION * stored_bytes

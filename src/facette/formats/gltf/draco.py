"""KHR_draco_mesh_compression."""

import numpy as np

from facette.formats.extras import import_extra
from facette.formats.gltf.accessors import Accessors
from facette.formats.gltf.buffers import needs_decoder
from facette.formats.gltf.record import Record

EXTENSION = "KHR_draco_mesh_compression"


def decompress(primitive: Record, accessors: Accessors) -> np.ndarray | None:
    """Fill the accessors of a compressed primitive, and return its triangles if it has any."""
    if not primitive.has_extension(EXTENSION):
        return None
    attributes = primitive.record("attributes")
    has_plain_copy = "bufferView" in attributes.follow("POSITION", "accessors")
    if has_plain_copy and not needs_decoder(primitive, EXTENSION, "DracoPy"):
        return None

    source, packed = primitive.source, primitive.extension(EXTENSION)
    draco = import_extra(source, "DracoPy", extra="draco", needed_for=EXTENSION)
    source.reserve(12 * attributes.follow("POSITION", "accessors").integer("count"), packed.path)
    data = bytes(accessors.buffers.view(packed.follow("bufferView", "bufferViews")))
    try:
        decoded = draco.decode(data)
    except Exception as error:  # the binding has no common base for what damaged data raises
        raise packed.error(f"cannot be decompressed: {error}") from error

    arrays = {attribute["unique_id"]: attribute["data"] for attribute in decoded.attributes}
    ids = packed.record("attributes")
    for name in ids.keys():
        values = arrays.get(ids.integer(name))
        if values is None:
            raise packed.error(f"holds no data for {name!r}")
        if name in attributes:
            accessors.provide(attributes.follow(name, "accessors"), values)
    return np.reshape(decoded.faces, (-1, 3)) if isinstance(decoded, draco.DracoMesh) else None

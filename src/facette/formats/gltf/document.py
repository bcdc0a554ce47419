"""The JSON of a .gltf or .glb file, its binary chunk, and whether this reader can honour it."""

import json
import struct
from typing import Any

from facette.formats.gltf.record import Record
from facette.formats.source import Source

SUPPORTED_EXTENSIONS = frozenset(
    {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_avif",
        "EXT_texture_webp",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_emissive_strength",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_unlit",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_node_visibility",
        "KHR_texture_transform",
    }
)


def read_document(source: Source) -> tuple[Record, memoryview | None]:
    """The root object, and a GLB's binary chunk if it has one."""
    data = source.read()
    text, binary = _split_glb(source, data) if data.startswith(b"glTF") else (data, None)
    members = _parse_json(source, text)
    if not isinstance(members, dict) or not isinstance(members.get("asset"), dict):
        is_old = isinstance(members, dict) and isinstance(members.get("meshes"), dict)
        raise source.error(_wrong_version(1) if is_old else "not a glTF file: it has no asset")
    root = Record(source, members)

    version = str(members["asset"].get("version"))
    if version.partition(".")[0] != "2":
        raise source.error(_wrong_version(version[:20]))
    unsupported = sorted(set(root.texts("extensionsRequired")) - SUPPORTED_EXTENSIONS)
    if unsupported:
        names = ", ".join(map(repr, unsupported[:10]))
        raise source.error(f"it requires an extension that facette does not support: {names}")
    return root, binary


def _wrong_version(version: object) -> str:
    return f"this is glTF version {version}; only version 2 is supported"


def _split_glb(source: Source, data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < 20:
        raise source.error("the file is truncated inside its header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise source.error(_wrong_version(version))
    if length > len(data):
        raise source.error(f"the file is truncated: it has {len(data):,} of {length:,} bytes")

    # The JSON comes first and the binary chunk second. Later chunks belong to extensions.
    chunks: dict[bytes, memoryview] = {}
    position = 12
    for _ in range(2):
        if position + 8 > length:
            break
        size, kind = struct.unpack_from("<I4s", data, position)
        position += 8 + size
        if position > len(data):
            raise source.error(f"the file is truncated: a chunk of {size:,} bytes passes its end")
        chunks[kind] = memoryview(data)[position - size : position]
    if b"JSON" not in chunks:
        raise source.error("the file has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse_json(source: Source, text: bytes) -> Any:
    try:
        return json.loads(text.decode("utf-8-sig", errors="replace"), strict=False)
    except json.JSONDecodeError as error:
        ends_early = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is truncated" if ends_early else f"not valid JSON in UTF-8: {error.msg}"
        raise source.error(cause, error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise source.error("the JSON is nested too deeply or has an endless number") from error

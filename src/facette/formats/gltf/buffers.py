"""Buffers and buffer views: bytes from a GLB, a data URI or a file, decompressed if need be."""

import binascii
from importlib.util import find_spec
from urllib.parse import unquote_to_bytes

import numpy as np

from facette.formats.extras import import_extra
from facette.formats.gltf.record import Record

_MESHOPT_EXTENSIONS = ("KHR_meshopt_compression", "EXT_meshopt_compression")
_MESHOPT_MODES = {mode: mode for mode in ("ATTRIBUTES", "TRIANGLES", "INDICES")}
_MESHOPT_FILTERS = {
    name: name for name in ("NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR")
}


class Buffers:
    """Reads each buffer on first use, so that unused and fallback ones may be absent."""

    def __init__(self, binary_chunk: memoryview | None) -> None:
        self._binary_chunk = binary_chunk
        self._loaded: dict[Record, memoryview] = {}

    def view(self, view: Record) -> memoryview:
        """The bytes of a buffer view."""
        if view not in self._loaded:
            name = next(filter(view.has_extension, _MESHOPT_EXTENSIONS), None)
            if name and needs_decoder(view, name, "meshopt"):
                self._loaded[view] = self._decompress(view.extension(name), name)
            else:
                self._loaded[view] = self._range(view)
        return self._loaded[view]

    def _range(self, view: Record) -> memoryview:
        buffer = view.follow("buffer", "buffers")
        if buffer not in self._loaded:
            self._loaded[buffer] = self._read(buffer)
        data = self._loaded[buffer]
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(data):
            raise view.error(
                f"ends at byte {end:,}, but {buffer.path} has only {len(data):,}; "
                f"the file may be truncated"
            )
        return data[start:end]

    def _read(self, buffer: Record) -> memoryview:
        if "uri" in buffer:
            data = embedded_bytes(buffer)
            if data is None:
                data = buffer.source.required(buffer.text("uri"), "buffer")
            return memoryview(data)
        if self._binary_chunk is None or buffer is not buffer.root.records("buffers")[0]:
            raise buffer.error("has no uri, and is not the binary chunk of a GLB")
        return self._binary_chunk

    def _decompress(self, packed: Record, extension: str) -> memoryview:
        meshopt = import_extra(packed.source, "meshopt", extra="meshopt", needed_for=extension)
        count, stride = packed.integer("count"), packed.integer("byteStride")
        mode = packed.choice("mode", _MESHOPT_MODES)
        filter = packed.choice("filter", _MESHOPT_FILTERS, "NONE")
        packed.source.reserve(count * stride, packed.path)
        data = bytes(self._range(packed))
        try:
            rows = meshopt.decode_gltf_buffer(data, count, stride, mode, filter)
        except (ValueError, RuntimeError, TypeError) as error:
            raise packed.error(f"cannot be decompressed: {error}") from error
        return np.ascontiguousarray(rows).view(np.uint8).reshape(-1).data


def needs_decoder(record: Record, extension: str, module: str) -> bool:
    """Whether to use compressed data. A file that does not require it also holds a plain copy."""
    return extension in record.root.texts("extensionsRequired") or find_spec(module) is not None


def embedded_bytes(record: Record) -> bytes | None:
    """What a buffer's or an image's `uri` holds, or None if it names a file."""
    uri = record.text("uri")
    if uri[:5].lower() != "data:":
        return None
    header, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload)
        # Spare padding is ignored, and some exporters leave theirs out.
        return binascii.a2b_base64(data + b"==") if header.lower().endswith(";base64") else data
    except ValueError as error:
        raise record.error(f"has a damaged data URI: {error}") from error

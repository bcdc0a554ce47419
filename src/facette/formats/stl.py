"""STL, binary and ASCII. Facet normals are often wrong, so the winding decides."""

import re
from typing import Any

import numpy as np

from facette.formats.meshes import printable
from facette.formats.source import Source
from facette.scene.checks import frozen
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "<u2")])
# Facets read at a time: the buffer stays in cache, and the file is never in memory twice.
_BATCH = 1 << 12
# STL mostly holds finely divided CAD parts, whose 30 degree chamfers are to stay sharp.
_CREASE_ANGLE = 30
# Binary headers may start with "solid" too, but then a zero byte follows, in the count at least.
_TEXT = re.compile(rb"(?i)facet\s+normal|\A[^\0]*solid[^\0]*\Z|\A\xff\xfe|\A\xfe\xff")


def read(source: Source) -> Scene:
    head = source.read(512)
    count = int.from_bytes(head[80:_HEADER_BYTES], "little")
    if source.size != _HEADER_BYTES + count * _FACET.itemsize and _TEXT.search(head):
        meshes = _read_text(source)
    else:
        meshes = [_read_binary(source, head[:80], count)]
    return Scene(meshes, up="z", name=source.stem)


def _read_binary(source: Source, header: bytes, count: int) -> Mesh:
    if source.size < _HEADER_BYTES:
        raise source.error('the file does not start with "solid", and is too short for binary STL')
    present, spare = divmod(source.size - _HEADER_BYTES, _FACET.itemsize)
    if count == 0 and not spare:  # A writer that streams may never go back to fill in the count.
        count = present
    if count > present or (present and not count):
        raise source.error(
            f"the header counts {count:,} triangles, but the file holds {present:,}; "
            "it is truncated, or is not STL"
        )

    corners, attributes = np.empty(count, _FACET["corners"]), np.empty(count, np.uint16)
    buffer = np.empty(_BATCH, _FACET)
    source.file.seek(_HEADER_BYTES)
    for at in range(0, count, _BATCH):
        facets = buffer[: count - at]
        if source.file.readinto(facets) != facets.nbytes:  # type: ignore[attr-defined]
            raise source.error("the file became shorter while it was being read")
        corners[at : at + _BATCH] = facets["corners"]
        attributes[at : at + _BATCH] = facets["attribute"]
    vertices = frozen(corners.view("<f4").reshape(-1, 3))
    return Mesh(
        vertices, crease_angle=_CREASE_ANGLE, name=source.stem, **_colors(header, attributes)
    )


def _colors(header: bytes, attributes: np.ndarray) -> dict[str, Any]:
    """Colours of 5 bits a channel, in either of two conventions.

    Magics has "COLOR=" and a default in the header, red in the low bits, and bit 15 clear on a
    facet with its own colour. VisCAM has blue in the low bits, and sets bit 15 on such a facet.
    """
    default = header.partition(b"COLOR=")[2][:3]
    magics = len(default) == 3
    own = attributes < 0x8000 if magics else attributes >= 0x8000
    if not own.any() or not attributes.any():
        return {"color": tuple(default)} if magics else {}
    shifts = [0, 5, 10] if magics else [10, 5, 0]
    palette = np.full((1 << 16, 4), 255, np.uint8)
    palette[:, :3] = np.rint((np.arange(1 << 16)[:, None] >> shifts & 31) * (255 / 31))
    unused = palette[0x8000:] if magics else palette[:0x8000]
    unused[:, :3] = tuple(default) if magics else 200
    if attributes.min() == attributes.max():
        return {"color": palette[attributes[0]]}
    return {"face_colors": frozen(palette[attributes])}


def _read_text(source: Source) -> list[Mesh]:
    from facette.formats.scanner import keyword
    from facette.formats.text import scan

    blocks = []
    solids: list[tuple[str, int]] = []
    vertex_count = facet_start = 0
    closed = False
    for lines in scan(source):
        is_vertex = lines.keywords == keyword("vertex")
        blocks.append(lines.table(np.flatnonzero(is_vertex), 3, "a vertex"))
        vertices_before = vertex_count + np.cumsum(is_vertex)
        vertex_count += len(blocks[-1])

        ends = lines.starting_with("endfacet")
        sizes = np.diff(vertices_before[ends], prepend=facet_start)
        if (wrong := np.flatnonzero(sizes != 3)).size:
            raise lines.error(ends[wrong[0]], f"a facet has {sizes[wrong[0]]} vertices, not 3")
        facet_start += 3 * len(ends)

        for line in lines.starting_with("solid"):
            solids.append((lines.argument(line), vertices_before[line]))
        marks = lines.starting_with("solid", "vertex", "endsolid", "end")
        if marks.size:
            closed = lines.keywords[marks[-1]] in (keyword("endsolid"), keyword("end"))
    if not closed or vertex_count != facet_start:
        raise source.error('the file ends before "endsolid"; it is truncated, or is not STL')

    names = [printable(name) or source.stem for name, _ in solids] or [source.stem]
    parts = np.split(frozen(np.concatenate(blocks)), [start for _, start in solids[1:]])
    return [
        Mesh(part, crease_angle=_CREASE_ANGLE, name=name)
        for name, part in zip(names, parts, strict=True)
        if len(part)
    ]

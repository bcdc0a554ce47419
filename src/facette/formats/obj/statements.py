"""The statements of an OBJ file, gathered into arrays a block of lines at a time."""

from typing import NamedTuple

import numpy as np

from facette.formats.meshes import flipped_uvs, guess_colors
from facette.formats.scanner import keyword
from facette.formats.source import Source
from facette.formats.text import Lines, error_at, scan
from facette.scene.checks import frozen

# What a corner's three numbers, as in "f 7/3/1 ...", refer to.
_TABLES = ("v", "vt", "vn")
_NOUNS = (("vertex", "vertices"), ("UV", "UVs"), ("normal", "normals"))
_KINDS = {"triangles": ("f", "fo"), "lines": ("l",), "points": ("p",)}


class Elements(NamedTuple):
    """Faces, paths or sets of points, laid end to end."""

    indices: list[np.ndarray | None]
    """Each corner's position, UV and normal, from 0. -1 where it has none; None if none has."""
    sizes: np.ndarray
    parts: np.ndarray
    smoothing: np.ndarray | None


class Contents(NamedTuple):
    positions: np.ndarray
    colors: np.ndarray | None
    uvs: np.ndarray
    normals: np.ndarray
    elements: dict[str, Elements]
    """By the kind of mesh that they make."""
    parts: list[tuple[str, str]]
    """The name and the material of each part."""
    libraries: list[str]


def parse(source: Source) -> Contents:
    parser = _Parser(source)
    for lines in scan(source):
        parser.feed(lines)
    return parser.finish()


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tables: list[list[np.ndarray]] = [
            [np.empty((0, width), np.float32)] for width in (3, 2, 3)
        ]
        self.colors: list[tuple[np.ndarray, np.ndarray]] = []
        self.elements: dict[str, list[Elements]] = {kind: [] for kind in _KINDS}
        self.libraries: list[str] = []
        self.defined = [0, 0, 0]
        # Indices may point ahead, so each table's highest, with its offset, is checked at the end.
        self.highest = [(0.0, 0)] * 3
        self.state = {"o": "", "g": "", "usemtl": ""}
        self.parts = {("", "", ""): 0}
        self.smoothing: int | None = None

    def feed(self, lines: Lines) -> None:
        definitions = [lines.starting_with(table) for table in _TABLES]
        self._add_tables(lines, *definitions)
        parts, smoothing = self._parts(lines), self._smoothing(lines)
        for kind, words in _KINDS.items():
            chosen = lines.starting_with(*words)
            if chosen.size:
                indices, sizes = self._corners(lines, chosen, definitions)
                own_smoothing = None if smoothing is None else smoothing[chosen]
                elements = Elements(indices, sizes, parts[chosen], own_smoothing)
                if kind == "triangles" and sizes.min() < 3:
                    elements = self._without_short_faces(lines, chosen, elements)
                self.elements[kind].append(elements)
        self.defined = [old + len(new) for old, new in zip(self.defined, definitions, strict=True)]
        self.libraries += map(lines.argument, lines.starting_with("mtllib"))
        if lines.starting_with("curv", "surf").size:
            self.source.warn("free-form curves and surfaces are left out; export them as polygons")

    def finish(self) -> Contents:
        for table, (index, offset) in enumerate(self.highest):
            if index > self.defined[table]:
                one, many = _NOUNS[table]
                if table and not self.defined[table]:
                    continue  # Exporters that are told to leave out a table may still point to it.
                cause = f"face uses {one} {index:.0f}, but the file has only {self.defined[table]}"
                raise error_at(self.source, offset, f"{cause} {many}")

        positions, uvs, normals = (_joined(blocks) for blocks in self.tables)
        colors = self._vertex_colors() if self.colors else None
        elements = {
            kind: self._join(blocks)
            for kind, blocks in self.elements.items()
            if any(block.sizes.any() for block in blocks)
        }
        parts = [(o if g in ("", "default") and o else g, usemtl) for o, g, usemtl in self.parts]
        return Contents(positions, colors, uvs, normals, elements, parts, self.libraries)

    def _vertex_colors(self) -> np.ndarray:
        """Vertices that have no colour, in a file where some do, are white."""
        vertices, given = map(np.concatenate, zip(*self.colors, strict=True))
        given = guess_colors(given)
        colors = np.full((self.defined[0], 4), 255 if given.dtype == np.uint8 else 1, given.dtype)
        colors[vertices, :3] = given
        return frozen(colors)

    def _add_tables(self, lines: Lines, v: np.ndarray, vt: np.ndarray, vn: np.ndarray) -> None:
        self.tables[0].append(lines.table(v, 3, "a vertex"))
        self.tables[1].append(flipped_uvs(lines.table(vt, 2, "a texture coordinate", needed=1)))
        with np.errstate(over="ignore"):
            self.tables[2].append(lines.table(vn, 3, "a normal").astype(np.float32))
            if (colored := np.flatnonzero(lines.counts[v] >= 6)).size:
                colors = lines.table(v[colored], 6, "a vertex")[:, 3:].astype(np.float32)
                self.colors.append((self.defined[0] + colored, colors))

    def _parts(self, lines: Lines) -> np.ndarray:
        """The part that each line belongs to."""
        words = {keyword(word): word for word in self.state}
        changes = lines.starting_with(*self.state)
        parts = [self._part()]
        for line in changes:
            word = words[lines.keywords[line]]
            self.state[word] = lines.argument(line)
            if word == "o":
                self.state["g"] = ""
            parts.append(self._part())
        return _held(np.array(parts, np.int32), changes, len(lines))

    def _part(self) -> int:
        key = (self.state["o"], self.state["g"], self.state["usemtl"])
        return self.parts.setdefault(key, len(self.parts))

    def _smoothing(self, lines: Lines) -> np.ndarray | None:
        """The smoothing group at each line, or None if the file has named none so far."""
        changes = lines.starting_with("s")
        changes = changes[lines.counts[changes] > 0]
        if self.smoothing is None and not changes.size:
            return None
        # "off" is not a number, and so means 0. Groups may be masks of 32 bits.
        given = np.nan_to_num(lines.values[lines.starts[changes]], posinf=0, neginf=0)
        for change in np.flatnonzero(lines.scanned.flaws[changes] >= 0):
            given[change] = lines.argument(changes[change]).lower() == "on"
        groups = np.append([self.smoothing or 0], np.abs(given) % (2**31 - 1)).astype(np.int32)
        self.smoothing = int(groups[-1])
        return _held(groups, changes, len(lines))

    def _corners(
        self, lines: Lines, chosen: np.ndarray, definitions: list[np.ndarray]
    ) -> tuple[list[np.ndarray | None], np.ndarray]:
        """`Elements.indices` and `sizes` for some lines."""
        span = lines.span(chosen)
        values, slashes = lines.values[span], lines.scanned.slashes[span]
        columns, sizes = _columns(values, slashes, lines.counts[chosen])
        indices: list[np.ndarray | None] = [None] * 3
        for table, column in columns.items():
            defined = self.defined[table], definitions[table]
            indices[table] = self._resolve(lines, chosen, sizes, column, table, *defined)
        return indices, sizes

    def _resolve(
        self,
        lines: Lines,
        chosen: np.ndarray,
        sizes: np.ndarray,
        numbers: np.ndarray,
        table: int,
        defined_earlier: int,
        definitions: np.ndarray,
    ) -> np.ndarray:
        """Indices from 0, from numbers that count up from 1 or back from their own line."""
        if not numbers.size:
            return numbers.astype(np.int32)

        def line_of(corner: np.intp) -> int:
            return chosen[np.searchsorted(np.cumsum(sizes), corner, side="right")]

        with np.errstate(invalid="ignore"):
            indices = numbers.astype(np.int32)
        wrong = indices != numbers
        if indices.min() <= 0:
            defined = np.repeat(defined_earlier + np.searchsorted(definitions, chosen), sizes)
            wrong |= (numbers < -defined) | ((numbers == 0) & (table == 0))
            indices += np.where(indices < 0, defined + 1, 0)
        if wrong.any():
            corner, (one, many) = wrong.argmax(), _NOUNS[table]
            line, number = line_of(corner), numbers[corner]
            before = defined_earlier + np.searchsorted(definitions, line)
            cause = f"{before} {many} come before it, numbered from 1"
            raise lines.error(line, f"face uses {one} {number:.12g}, but {cause}")
        corner = indices.argmax()
        if indices[corner] > self.highest[table][0]:
            self.highest[table] = (indices[corner], lines.offset(line_of(corner)))
        indices -= 1
        return indices

    def _without_short_faces(self, lines: Lines, chosen: np.ndarray, faces: Elements) -> Elements:
        kept = faces.sizes >= 3
        is_cut_off = chosen[-1] == len(lines) - 1 and not lines.text.endswith((b"\n", b"\r"))
        if not kept[-1] and is_cut_off and lines.origin + len(lines.text) == self.source.size:
            raise lines.error(chosen[-1], "the file ends inside a face; it is truncated")
        self.source.warn("faces with fewer than 3 corners are left out")
        corners = np.repeat(kept, faces.sizes)
        indices = [None if column is None else column[corners] for column in faces.indices]
        smoothing = None if faces.smoothing is None else faces.smoothing[kept]
        return Elements(indices, faces.sizes[kept], faces.parts[kept], smoothing)

    def _join(self, blocks: list[Elements]) -> Elements:
        corner_counts = [block.sizes.sum() for block in blocks]
        indices = [
            _filled([block.indices[table] for block in blocks], corner_counts, -1)
            if self.defined[table]
            else None
            for table in range(3)
        ]
        sizes, parts = [block.sizes for block in blocks], [block.parts for block in blocks]
        smoothing = _filled([block.smoothing for block in blocks], list(map(len, sizes)), 0)
        blocks.clear()
        sizes_joined, parts_joined = np.concatenate(sizes), np.concatenate(parts)
        if not sizes_joined.all():  # An "l" or "p" with nothing behind it.
            kept = sizes_joined > 0
            return Elements(indices, sizes_joined[kept], parts_joined[kept], None)
        return Elements(indices, sizes_joined, parts_joined, smoothing)


def _columns(
    values: np.ndarray, slashes: np.ndarray, counts: np.ndarray
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Each corner's number in each table that is used, or 0, and each line's count of corners."""
    if not slashes.any():
        return {0: values}, counts

    # Nearly always, every corner is written like the first.
    width = 1 + int(np.argmax(np.append(slashes[1:3], [0]) == 0))
    form = slashes[:width].tolist()
    if len(slashes) % width == 0 and slashes.tobytes() == bytes(form) * (len(slashes) // width):
        return {table: values[at::width] for at, table in enumerate(form)}, counts // width

    corners_so_far = np.append([0], np.cumsum(slashes == 0))
    numbers = np.zeros((3, corners_so_far[-1]))
    numbers[slashes, corners_so_far[1:] - 1] = values
    sizes = np.diff(corners_so_far[np.cumsum(counts)], prepend=0).astype(np.int32)
    return dict(enumerate(numbers)), sizes


def _held(states: np.ndarray, changes: np.ndarray, length: int) -> np.ndarray:
    """The state at each line: the first until the first change, and so on."""
    return np.repeat(states, np.diff(changes, prepend=0, append=length))


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    """One array from blocks, which are let go."""
    whole = frozen(np.concatenate(blocks))
    blocks.clear()
    return whole


def _filled(blocks: list[np.ndarray | None], lengths: list[int], fill: int) -> np.ndarray | None:
    """One array from blocks, of which some may be missing; None if all are."""
    if all(block is None for block in blocks):
        return None
    pairs = zip(blocks, lengths, strict=True)
    return np.concatenate(
        [np.full(length, fill, np.int32) if block is None else block for block, length in pairs]
    )

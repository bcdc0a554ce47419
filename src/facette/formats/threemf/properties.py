"""Property groups: the colours and texture coordinates that triangles index."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from facette.errors import Error
from facette.formats.meshes import flipped_uvs
from facette.formats.threemf.package import Package, part_key
from facette.formats.threemf.tables import Tables, as_indices, stack
from facette.scene.checks import frozen
from facette.scene.color import from_linear, to_linear
from facette.scene.material import PBR
from facette.scene.texture import Texture

PLAIN = np.array([[200, 200, 200, 255]], np.uint8)
"""The colour of what has no property, beside what has."""

_COLOR = re.compile(r"\s*#([0-9a-f]{6})([0-9a-f]{2})?\s*", re.IGNORECASE)
_WRAPS = {"wrap": "repeat", "mirror": "mirror", "clamp": "clamp", "none": "clamp"}


@dataclass
class Group:
    """One colour for each entry, or else a UV for each and the material with their texture."""

    values: np.ndarray
    material: PBR | None = None


class Properties:
    """The groups of one model part, each read on first use."""

    def __init__(self, package: Package, resources: dict[int, Element], tables: Tables) -> None:
        self._package, self._resources, self._tables = package, resources, tables
        self._groups: dict[int, Group] = {}
        self._layers: dict[int, np.ndarray] = {}
        self._pictures: dict[str, np.ndarray | None] = {}
        self._materials: dict[Hashable, PBR | None] = {}

    def group(self, id: int) -> Group | None:
        """A group, or None after a warning if it is not there."""
        if id not in self._groups:
            element = self._resources.get(id)
            if element is None or element.tag == "object":
                self._package.source.warn(f"property group {id} is used but not defined")
                return None
            if element.tag == "multiproperties":
                self._groups[id] = self._layered(element)
            elif element.tag == "texture2dgroup":
                self._groups[id] = self._textured(self._layer(id), element, None, "mix")
            else:
                colors = self._layer(id).copy()
                # The lowest layer is opaque, but a base material may show as translucent.
                opaque = colors[:, 3] == 0 if element.tag == "basematerials" else slice(None)
                colors[opaque, 3] = 255
                self._groups[id] = Group(colors)
        return self._groups[id]

    def _layer(self, id: int) -> np.ndarray:
        """The UVs or the uint8 RGBA colours of a simple group."""
        if id not in self._layers:
            element = self._resources.get(id, Element("nothing"))
            if element.tag == "texture2dgroup":
                values = flipped_uvs(stack(self._tables.columns(element), ("u", "v"), "tex2coord"))
            elif element.tag == "basematerials":
                values = _colors(element.findall("base"), "displaycolor")
            elif element.tag == "colorgroup":
                values = _colors(element.findall("color"), "color")
            elif element.tag == "compositematerials":
                values = self._mixtures(element)
            else:
                raise Error(f"resource {id} is not a group of colours or texture coordinates")
            self._layers[id] = values
        return self._layers[id]

    def _mixtures(self, element: Element) -> np.ndarray:
        bases = self._resources.get(whole_number(element, "matid"), Element("nothing"))
        colors = _colors(bases.findall("base"), "displaycolor")
        chosen = as_indices(numbers(element, "matindices"), len(colors), "base materials")
        shares = self._rows(element.findall("composite"), "values", len(chosen)).clip(0, 1)
        shares[~shares.any(axis=1)] = 1
        return _encoded(shares / shares.sum(axis=1, keepdims=True) @ to_linear(colors[chosen]))

    def _layered(self, element: Element) -> Group:
        """Colour layers are blended. Of the textures the top one shows, over what lies below."""
        ids = [int(id) for id in numbers(element, "pids")]
        methods = ["mix", *element.get("blendmethods", "").split()] + ["mix"] * len(ids)
        entries = self._rows(element.findall("multi"), "pindices", len(ids))
        color, top = to_linear(PLAIN.repeat(len(entries), axis=0)), None
        for level, id in enumerate(ids):
            layer = self._layer(id)
            values = layer[as_indices(entries[:, level], len(layer), f"entries in group {id}")]
            if values.shape[1] == 2:
                below = np.median(color, axis=0) if level and len(color) else None
                top = values, self._resources[id], below, methods[level]
            else:
                over = to_linear(values)
                color = _blend(color, over, methods[level] if level else "cover")
        return Group(_encoded(color)) if top is None else self._textured(*top)

    def _textured(
        self, uvs: np.ndarray, group: Element, below: np.ndarray | None, method: str
    ) -> Group:
        id = whole_number(group, "texid")
        key = id, None if below is None else below.tobytes(), method
        if key not in self._materials:
            texture = self._texture(self._resources.get(id, Element("nothing")), below, method)
            textured = PBR(texture=texture, alpha_mode="opaque")
            self._materials[key] = None if texture is None else textured
        material = self._materials[key]
        return Group(uvs, material) if material else Group(PLAIN.repeat(len(uvs), axis=0))

    def _texture(self, element: Element, below: np.ndarray | None, method: str) -> Texture | None:
        pixels = self._picture(element.get("path", ""))
        if pixels is None:
            return None
        styles = [element.get(key, "wrap").lower() for key in ("tilestyleu", "tilestylev")]
        height, width = pixels.shape[:2]
        if below is not None or "none" in styles:
            self._package.source.count_pixels(height * width)
        if below is not None:
            rows = [_encoded(_blend(below[None], to_linear(row), method)) for row in pixels]
            pixels = np.array(rows)

        # An untiled picture gets a border in the colour beneath it, which clamping then spreads.
        transform = None
        if "none" in styles:
            u, v = (int(style == "none") for style in styles)
            outside = PLAIN if below is None else _encoded(below[None])
            bordered = np.full((height + 2 * v, width + 2 * u, 4), outside, np.uint8)
            bordered[v : v + height, u : u + width] = pixels
            pixels = bordered
            transform = np.array([[width, 0, u], [0, height, v]]) / np.c_[[*pixels.shape[1::-1]]]
        return Texture(
            frozen(pixels),
            filter="nearest" if element.get("filter") == "nearest" else "linear",
            wrap=tuple(_WRAPS.get(style, "repeat") for style in styles),
            transform=transform,
        )

    def _picture(self, path: str) -> np.ndarray | None:
        package, key = self._package, part_key(path)
        if path not in package:
            package.source.warn(f"texture {path!r} was not found in the archive")
            return None
        if key not in self._pictures:
            self._pictures[key] = package.source.decode(package.read(path), repr(path))
        return self._pictures[key]

    def _rows(self, elements: list[Element], name: str, width: int) -> np.ndarray:
        """A list of numbers from each element, cut or filled with zeros to one width."""
        self._package.source.reserve(8 * len(elements) * width, f"the {name} lists")
        rows = np.zeros((len(elements), width))
        for row, element in zip(rows, elements, strict=True):
            values = numbers(element, name)[:width]
            row[: len(values)] = values
        return rows


def _colors(elements: list[Element], name: str) -> np.ndarray:
    digits = []
    for element in elements:
        found = _COLOR.fullmatch(element.get(name, "#C8C8C8"))
        if found is None:
            raise Error(f"{element.get(name)!r:.40} is not a colour such as #RRGGBB or #RRGGBBAA")
        digits.append(found[1] + (found[2] or "FF"))
    return np.frombuffer(bytes.fromhex("".join(digits)), np.uint8).reshape(-1, 4)


def _blend(below: np.ndarray, over: np.ndarray, method: str) -> np.ndarray:
    """Opaque linear RGBA."""
    if method == "multiply":
        blended = below * over
    else:
        blended = below + (over - below) * (over[:, 3:] if method == "mix" else 1)
    blended[:, 3] = 1
    return blended


def _encoded(linear: np.ndarray) -> np.ndarray:
    return np.rint(from_linear(linear) * 255).astype(np.uint8)


def numbers(element: Element, name: str) -> np.ndarray:
    """An attribute that lists finite numbers."""
    try:
        values = np.array(element.get(name, "").split(), np.float64)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    raise Error(f"<{element.tag}> needs numbers for {name}, not {element.get(name)!r:.80}")


def whole_number(element: Element, name: str) -> int:
    values = numbers(element, name)
    if len(values) != 1 or values[0] != int(values[0]):
        raise Error(f"<{element.tag}> needs a whole number for {name}")
    return int(values[0])

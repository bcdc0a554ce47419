"""A COLLADA document: its elements by id, and pycollada's loaders for single elements."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from facette.formats.extras import import_extra
from facette.formats.markup import parse_xml
from facette.formats.source import Source

TRANSFORMS = ("matrix", "translate", "rotate", "scale", "lookat")
_NUMERIC_TAGS = {*TRANSFORMS, "bind_shape_matrix", "color", "float", "float_array"}


class Document:
    """pycollada gives up a whole file for one light, animation or effect that it cannot read.

    So it is handed only the elements that are drawn, one at a time, and it never opens a file.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.collada = import_extra(source, "collada", extra="dae", needed_for="DAE")
        self.root = parse_xml(source, source.read())
        if self.root.tag != "COLLADA":
            raise source.error(f"not a COLLADA file: its root element is {self.root.tag!r:.40}")
        # Exporters that follow their machine's locale write decimal commas.
        for element in self.root.iter():
            if element.text and element.tag in _NUMERIC_TAGS:
                element.text = element.text.replace(",", ".")
        self._context = self.collada.Collada()
        self._context.tag = str  # the tags have no namespaces
        self._context.ignoreErrors(self.collada.common.DaeUnsupportedError)
        # Exporters reuse an id between, say, a node and its geometry.
        self._elements = {
            (element.tag, element.get("id")): element
            for element in reversed(self.root.findall(".//*[@id]"))
        }

    def find(self, tag: str, url: str | None) -> Element | None:
        """The element that a URL such as "#id", or a bare id, names in this document."""
        id = (url or "").strip().removeprefix("#")
        return self._elements.get((tag, id), self._elements.get((tag, unquote(id))))

    def required(self, tag: str, url: str | None) -> Element | None:
        """Like `find`, with a warning if the element is not there."""
        element = self.find(tag, url)
        if element is None:
            self.source.warn(f"{tag} {url!r:.200} is not in this file, and is left out")
        return element

    def geometry(self, element: Element) -> Any:
        return self._load(
            element, lambda: self.collada.geometry.Geometry.load(self._context, {}, element)
        )

    def transform(self, element: Element) -> np.ndarray:
        """The matrix of a <matrix>, <translate>, <rotate>, <scale> or <lookat>."""
        # pycollada keeps float32, which is too coarse for a translation to map coordinates.
        if element.tag.endswith("matrix"):
            return np.vstack([self.numbers(element, 16).reshape(4, 4)[:3], (0, 0, 0, 1)])
        if element.tag == "translate":
            return np.column_stack([np.eye(4, 3), (*self.numbers(element, 3), 1)])
        loaded = self._load(
            element, lambda: self.collada.scene.loadNode(self._context, element, {})
        )
        return np.vstack([loaded.matrix[:3], (0, 0, 0, 1)])

    def numbers(self, element: Element, count: int | None = None) -> np.ndarray:
        """The numbers in an element's text."""
        try:
            values = np.array((element.text or "").split(), np.float64)
        except ValueError as error:
            raise self.source.error(f"a <{element.tag}> has a bad number: {error!s:.90}") from error
        if count not in (None, len(values)):
            raise self.source.error(f"a <{element.tag}> has {len(values)} numbers, not {count}")
        return values

    def _load(self, element: Element, load: Callable[[], Any]) -> Any:
        try:
            with np.errstate(all="ignore"):
                return load()
        except MemoryError:
            raise
        except Exception as error:  # beside its own, pycollada lets many kinds through
            cause = " ".join(str(getattr(error, "msg", error)).split())[:200]
            label = f"{element.tag} {element.get('id', '')!r}".removesuffix(" ''")
            raise self.source.error(f"{label} cannot be read: {cause}") from error

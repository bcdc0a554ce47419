"""XML for the formats that use it, with no entities and no prefixes on its tags."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from facette.formats.source import Source

_BYTES_PER_ELEMENT = 150


def parse_xml(source: Source, data: bytes, part: str = "") -> Element:
    """The root element. `part` names the member of an archive.

    Namespaces are not resolved, since real files use prefixes that they never declare.
    """
    where = f"{part}: " if part else ""
    source.reserve(_BYTES_PER_ELEMENT * data.count(b"<"), part or "the XML")

    def refuse(*_: object) -> None:
        cause = "it declares XML entities or attribute defaults, which can expand without limit"
        raise source.error(where + cause)

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    try:
        parser.Parse(data.removeprefix(b"\xef\xbb\xbf").lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        ends_early = str(error).startswith(("no element found", "unclosed token"))
        cause = "the file is truncated" if ends_early else "not valid XML"
        raise source.error(f"{where}{cause}: {error}") from error

    root = builder.close()
    for element in root.iter():
        element.tag = element.tag.rpartition(":")[2]
    return root


def attribute(element: Element, name: str) -> str | None:
    """An attribute, whatever its prefix."""
    return next((value for key, value in element.items() if key.rpartition(":")[2] == name), None)

"""IR to GLSL ES 3.00.

    translation -> copies -> structure -> printing

`translation` makes statements of the IR's nodes, with `operations` for each expression and
`interface` for all that a host binds. `copies` merges the variables that single assignment has
split, and `structure` turns the IR's jumps into GLSL's loops and branches.
"""

from collections.abc import Mapping
from typing import NamedTuple

from facette.errors import ShaderError
from facette.glsl.backend.copies import without_copies
from facette.glsl.backend.interface import Interface, Table
from facette.glsl.backend.printing import lines_of
from facette.glsl.backend.structure import structured
from facette.glsl.backend.translation import Translation
from facette.shader.stage import Shader

_HEAD = ["#version 300 es", "precision highp float;", "precision highp int;"]


class Emitted(NamedTuple):
    source: str
    table: Table


class EmittedProgram(NamedTuple):
    vertex: str
    fragment: str
    table: Table


def emit(shader: Shader, outputs: Mapping[str, str] | None = None) -> Emitted:
    """One stage as GLSL ES 3.00. `emit_program` makes two that are sure to link."""
    interface = Interface({shader.stage: shader}, outputs, corners=3)
    return Emitted(_source(interface, shader.stage), interface.table)


def emit_program(
    vertex: Shader,
    fragment: Shader,
    outputs: Mapping[str, str] | None = None,
    corners: int = 3,
    unindexed: bool = False,
) -> EmittedProgram:
    """Both stages as GLSL ES 3.00, without what neither needs.

    Args:
        outputs: the targets in order, each with its kind of number: "float", "int" or "uint".
            By default every output of the shader has a target of its own kind.
        corners: 3 to draw triangles, 2 for lines and 1 for points.
        unindexed: sets the table's `needs_unindexed` even if the shaders could do without.
    """
    if (vertex.stage, fragment.stage) != ("vertex", "fragment"):
        raise ShaderError("a program is a vertex shader and then a fragment shader")
    interface = Interface({"vertex": vertex, "fragment": fragment}, outputs, corners, unindexed)
    sources = _source(interface, "vertex"), _source(interface, "fragment")
    return EmittedProgram(*sources, interface.table)


def _source(interface: Interface, stage: str) -> str:
    translation = Translation(interface, stage)
    main = lines_of(structured(without_copies(translation.statements)))
    paragraphs = [
        _HEAD,
        interface.declarations(stage),
        *([text] for text in translation.library.definitions.values()),
        ["void main() {", *main, "}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"

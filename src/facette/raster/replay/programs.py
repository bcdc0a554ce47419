"""Emitted shaders, inside a `main` that makes up for what GL lacks.

The emitted `main` becomes a function whose parameters hide the varyings of the same names.
"""

import math
from collections.abc import Iterator
from string import Template
from typing import NamedTuple
from weakref import WeakKeyDictionary

from facette import glsl
from facette.gl.program import Link
from facette.glsl.backend.interface import Table
from facette.raster.replay.steps import Place, Program
from facette.shader.stage import Output, Shader
from facette.shader.types import Type

_VERTEX = Template("""
uniform vec4 host_clip;
$declarations
void main() {
    emitted();
    gl_Position.xy += host_clip.xy * gl_Position.w;
    gl_Position.z = $depth * host_clip.z + gl_Position.w * host_clip.w;$epilogue
}
""")
_FRAGMENT = Template("""
$declarations
void main() {$prologue
    emitted($arguments);$epilogue
}
""")

# Multisampling shades at the centre of the pixel, whichever sample the geometry was moved to.
_CENTRED = "uniform vec2 host_shift;  // in pixels"
_AT_CENTRE = "{0} + dFdx({0}) * host_shift.x + dFdy({0}) * host_shift.y"

# Without clip control, GL adds 1 to a depth on its way to the buffer, and a reversed one is lost.
_OWN_DEPTH = "{} float host_z;"
_DEPTH_OF_VERTEX = "\n    host_z = gl_Position.z;"
_OWN_COORD = "vec4 host_coord;"
_SET_DEPTH = """
    float depth = host_z * gl_FragCoord.w;
    depth += float({}) * max(abs(dFdx(depth)), abs(dFdy(depth))) + float({}) * depth * exp2(-23.0);
    host_coord = vec4(gl_FragCoord.xy, depth, gl_FragCoord.w);
    gl_FragDepth = depth;"""
_CLIP_DEPTH = "\n    if (host_z < 0.0) discard;"

# Everitt 2001, "Interactive Order-Independent Transparency". The key goes on from depth to the
# order of submission, so that fragments at equal depth are layers of their own.
_ORDER = "flat {} uvec2 host_order;"
_ORDER_OF_VERTEX = "\n    host_order = uvec2(gl_InstanceID, gl_VertexID);"
_PEELING = """
uniform uint host_draw;
uniform highp usampler2D host_peeled;
uniform highp sampler2D host_opaque;
layout(location = 1) out uvec4 host_key;

bool host_follows(uvec4 a, uvec4 b) {
    return a.x != b.x ? a.x > b.x : a.y != b.y ? a.y > b.y : a.z != b.z ? a.z > b.z : a.w > b.w;
}
"""
_PEEL = """
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    host_key = uvec4(floatBitsToUint(abs({0})), host_draw, host_order);
    if ({0} < texelFetch(host_opaque, pixel, 0).r) discard;
    if (!host_follows(host_key, texelFetch(host_peeled, pixel, 0))) discard;"""


class Purpose(NamedTuple):
    """What a program is emitted for."""

    outputs: tuple[tuple[str, str], ...]
    """The name and the kind of number of each attachment."""
    corners: int
    indexed: bool
    depth_from_zero: bool
    jittered: bool = False
    peeled: bool = False
    """It then reads `host_peeled` and `host_opaque`, and `host_draw` follows its uniforms."""
    own_depth: bool = False
    """It then works out each fragment's depth itself, and takes `host_clip.zw` to be (1, 0)."""
    polygon_offset: tuple[float, float] = (0.0, 0.0)
    """For `own_depth`, since GL adds none to a depth that a shader writes."""


class Emitted(NamedTuple):
    program: Program
    table: Table
    units: tuple[int, ...]
    """For each of the program's own samplers, which of the link's textures it reads."""


_emitted: WeakKeyDictionary[Link, dict[Purpose, Emitted]] = WeakKeyDictionary()


def emitted(link: Link, purpose: Purpose) -> Emitted:
    known = _emitted.setdefault(link, {})
    if purpose not in known:
        known[purpose] = _emit(link, purpose)
    return known[purpose]


def _emit(link: Link, purpose: Purpose) -> Emitted:
    outputs = dict(purpose.outputs)
    vertex, fragment, table = glsl.emit_program(
        link.vertex, link.fragment, outputs, purpose.corners, unindexed=purpose.peeled
    )
    if table.vertex_id and not purpose.indexed:
        name, table.vertex_id = table.vertex_id, None
        vertex = vertex.replace(f"in int {name};", f"#define {name} gl_VertexID")
    places, samplers = list(_places(link, table)), list(table.samplers.values())
    writes = [name in table.outputs for name in outputs]
    if purpose.peeled:
        end = sum(slot.size for slot in link.slots.values()) // 4
        places.append(Place("host_draw", "uniform1uiv", 1, end, 1, ()))
        samplers += ["host_peeled", "host_opaque"]
        writes.append(True)
    program = Program(
        _vertex(vertex, purpose),
        _fragment(fragment, link.fragment, table, purpose),
        tuple(places),
        tuple(samplers),
        tuple(writes),
    )
    return Emitted(program, table, tuple(map(link.samplers.index, table.samplers)))


def _vertex(source: str, purpose: Purpose) -> str:
    depth = "gl_Position.z" if purpose.depth_from_zero else "dot(gl_Position.zw, vec2(0.5))"
    peeled, own_depth = purpose.peeled, purpose.own_depth
    return _renamed(source, []) + _VERTEX.substitute(
        declarations=_ORDER.format("out") * peeled + _OWN_DEPTH.format("out") * own_depth,
        depth=depth,
        epilogue=_ORDER_OF_VERTEX * peeled + _DEPTH_OF_VERTEX * own_depth,
    )


def _fragment(source: str, shader: Shader, table: Table, purpose: Purpose) -> str:
    smooth = [
        variable
        for variable in (table.varyings.values() if purpose.jittered else ())
        if f"\nin {variable.type} {variable.name};" in source and not variable.type.is_matrix
    ]
    peeled, own_depth = purpose.peeled, purpose.own_depth
    if not (smooth or peeled or own_depth):
        return source
    if own_depth:
        source = source.replace("gl_FragCoord", "host_coord")
        source = source.replace("\nvoid main() {", f"\n{_OWN_COORD}\n\nvoid main() {{")
    declarations = [_CENTRED] * bool(smooth) + [_ORDER.format("in") + _PEELING] * peeled
    declarations += [_OWN_DEPTH.format("in")] * own_depth
    depth = "gl_FragDepth" if own_depth or Output("depth") in shader.outputs else "gl_FragCoord.z"
    return _renamed(source, [f"{type} {name}" for name, type in smooth]) + _FRAGMENT.substitute(
        declarations="\n".join(declarations),
        prologue=_SET_DEPTH.format(*purpose.polygon_offset) * own_depth,
        arguments=",\n            ".join(_AT_CENTRE.format(name) for name, _ in smooth),
        epilogue=_CLIP_DEPTH * own_depth + _PEEL.format(depth) * peeled,
    )


def _renamed(source: str, parameters: list[str]) -> str:
    return source.replace("\nvoid main() {", f"\nvoid emitted({', '.join(parameters)}) {{")


def _places(link: Link, table: Table) -> Iterator[Place]:
    start = 0
    for uniform, slot in link.slots.items():
        if name := table.uniforms.get(uniform):
            length, setter = math.prod(uniform.lengths), _setter(uniform.type)
            yield Place(name, setter, length, start, slot.size // 4, uniform.path)
        start += slot.size // 4


def _setter(type: Type) -> str:
    if type.is_matrix:
        return f"uniformMatrix{str(type).removeprefix('mat')}fv"
    suffix = {"float": "f", "uint": "ui"}.get(type.kind, "i")
    return f"uniform{type.rows}{suffix}v"

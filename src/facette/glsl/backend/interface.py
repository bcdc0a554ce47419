"""What emitted shaders declare, and the table by which a host binds it.

WebGL 2 has no primitive id, barycentric weights or clip distances. They become varyings.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from facette.errors import ShaderError
from facette.glsl.backend import syntax
from facette.glsl.backend.names import Names
from facette.glsl.backend.syntax import Assign, Expression, Line, Statement
from facette.shader.stage import Input, Output, Shader, Uniform
from facette.shader.textures import Sampler, glsl_type
from facette.shader.types import Type, float_, int_, type_for, vec3

_BUILT_IN = {
    "vertex_id": "gl_VertexID", "instance_id": "gl_InstanceID", "coord": "gl_FragCoord",
    "front_facing": "gl_FrontFacing", "point_coord": "gl_PointCoord", "position": "gl_Position",
    "point_size": "gl_PointSize", "depth": "gl_FragDepth",
}  # fmt: skip
_PER_PRIMITIVE = ("primitive_id", "barycentric")


class Variable(NamedTuple):
    name: str
    type: Type


class Target(NamedTuple):
    name: str
    type: Type
    location: int


@dataclass
class Table:
    """The GLSL name of everything that a host binds, by what the IR calls it."""

    attributes: dict[str, Variable] = field(default_factory=dict)
    uniforms: dict[Uniform, str] = field(default_factory=dict)
    """Structs are taken apart, and nested arrays are one array with the last index fastest."""
    samplers: dict[Sampler, str] = field(default_factory=dict)
    varyings: dict[str, Variable] = field(default_factory=dict)
    outputs: dict[str | int, Target] = field(default_factory=dict)
    needs_unindexed: bool = False
    """Whether each primitive must have vertices of its own, in order, starting from vertex 0."""
    vertex_id: str | None = None
    """An int attribute that then has to hold the index that each vertex had before."""


class Interface:
    """The names that the stages of a program share. `shaders` have only what it needs."""

    def __init__(
        self,
        shaders: Mapping[str, Shader],
        targets: Mapping[str, str] | None,
        corners: int,
        unindexed: bool = False,
    ) -> None:
        self.table, self.shaders = Table(needs_unindexed=unindexed), dict(shaders)
        self._names, self._corners = Names(), corners
        self._qualifiers: dict[Variable, set[str]] = {}  # of every varying
        self._stand_ins: dict[str, Variable] = {}
        self._clip_distances: dict[str | int, Variable] = {}
        self._targets: dict[str | int, Target] = {}

        if "fragment" in shaders:
            self._link_fragment(shaders["fragment"], targets)
        if "vertex" in shaders:
            self._link_vertex(shaders["vertex"])
        for shader in self.shaders.values():
            for uniform in shader.attrs("uniform"):
                members = [step for step in uniform.path if isinstance(step, str)]
                if uniform not in self.table.uniforms:
                    self.table.uniforms[uniform] = self._names.new("u", *members)
            for sampler in _samplers(shader):
                if sampler not in self.table.samplers:
                    self.table.samplers[sampler] = self._names.new("u", *sampler.path)

    def _link_fragment(self, shader: Shader, targets: Mapping[str, str] | None) -> None:
        colors = {o.name: type for o, type in shader.outputs.items() if o.role == "color"}
        free = (location for location in count() if location not in colors)
        for key, type in colors.items():
            if targets is None:
                name, location = key, key if isinstance(key, int) else next(free)
                kind = "float" if type.kind == "bool" else type.kind
            elif key in targets or key in range(len(targets)):
                location = key if isinstance(key, int) else list(targets).index(key)
                name, kind = list(targets.items())[location]
            else:
                continue
            if name not in self.table.outputs:
                variable = self._names.new("out", name or "color")
                self.table.outputs[name] = Target(variable, type_for(kind, 4), location)
            self._targets[key] = self.table.outputs[name]

        shader = shader.only(lambda output: output.role != "color" or output.name in self._targets)
        self.shaders["fragment"] = shader
        for role, name, type, interpolation in shader.attrs("input"):
            if role == "varying":
                self._add_varying(name, type, interpolation)
            elif name in _PER_PRIMITIVE:
                self._stand_ins[name] = self._new_varying(name, type)
                self.table.needs_unindexed = True

    def _link_vertex(self, shader: Shader) -> None:
        is_alone = "fragment" not in self.shaders
        shader = self.shaders["vertex"] = shader.only(
            lambda output: (
                is_alone or output.role != "varying" or output.name in self.table.varyings
            )
        )
        for output, type in shader.outputs.items():
            if output.role == "varying":
                self._add_varying(str(output.name), type, output.interpolation)
            elif output.role == "clip_distance":
                name = f"clip_distance{output.name}"
                self._clip_distances[output.name] = self._new_varying(name, type)
        for role, name, type, _ in shader.attrs("input"):
            if role == "attribute":
                self.table.attributes[name] = Variable(self._names.new("a", name), type)
            elif name == "vertex_id" and self.table.needs_unindexed:
                self.table.vertex_id = self._names.new("a", name)

    def _add_varying(self, name: str, type: Type, interpolation: str) -> None:
        if name not in self.table.varyings:
            self.table.varyings[name] = self._new_varying(name, type)
        self._qualifiers[self.table.varyings[name]].add(interpolation)

    def _new_varying(self, name: str, type: Type) -> Variable:
        if type.is_matrix and not type.is_float:
            raise ShaderError(f"GLSL cannot have a varying such as '{name}', which is {type}")
        variable = Variable(
            self._names.new("v", name), type.of("int") if type.kind == "bool" else type
        )
        self._qualifiers[variable] = set() if type.is_float else {"flat"}
        return variable

    def declarations(self, stage: str) -> list[str]:
        shader, table, lines = self.shaders[stage], self.table, []
        for uniform in shader.attrs("uniform"):
            length = f"[{math.prod(uniform.lengths)}]" if uniform.lengths else ""
            lines.append(f"uniform {uniform.type} {table.uniforms[uniform]}{length};")
        for sampler in _samplers(shader):
            type = glsl_type(sampler.target, sampler.kind, sampler.shadow)
            lines.append(f"uniform highp {type} {table.samplers[sampler]};")
        if stage == "vertex":
            lines += [f"in {type} {name};" for name, type in table.attributes.values()]
            lines += [f"in int {table.vertex_id};"] if table.vertex_id else []
        for variable, asked in self._qualifiers.items():
            qualifier = "flat " if "flat" in asked else "centroid " if "centroid" in asked else ""
            direction = "out" if stage == "vertex" else "in"
            lines.append(f"{qualifier}{direction} {variable.type} {variable.name};")
        if stage == "fragment":
            lines += [
                f"layout(location = {target.location}) out {target.type} {target.name};"
                for target in table.outputs.values()
            ]
        return lines

    def input(self, input: Input) -> Expression:
        """It has the declared type, which for a bool is int."""
        if input.role != "built-in":
            variables = self.table.varyings if input.role == "varying" else self.table.attributes
            return _named(variables[input.name])
        if input.name in self._stand_ins:
            return _named(self._stand_ins[input.name])
        stand_in = input.name == "vertex_id" and self.table.vertex_id
        return syntax.name(input.type, stand_in or _BUILT_IN[input.name])

    def output(self, output: Output, type: Type) -> Expression:
        if output.role == "varying":
            return _named(self.table.varyings[str(output.name)])
        if output.role == "clip_distance":
            return _named(self._clip_distances[output.name])
        if output.role == "color":
            return _named(self._targets[output.name])
        return syntax.name(type, _BUILT_IN[output.role])

    def clipped(self) -> list[Expression]:
        """For a fragment: whether it is beyond each clip distance."""
        zero = syntax.literal(float_, [0.0])
        return [syntax.comparison(_named(v), "<", zero) for v in self._clip_distances.values()]

    def vertex_stand_ins(self) -> list[Statement]:
        """The assignments by which a vertex makes up for what WebGL lacks."""
        corners = self._corners
        values = {
            "primitive_id": Expression(int_, f"gl_VertexID / {corners}"),
            "barycentric": Expression(
                vec3, f"vec3(equal(ivec3(gl_VertexID % {corners}), ivec3(0, 1, 2)))"
            ),
        }
        statements: list[Statement] = [
            Assign(_named(variable), values[name]) for name, variable in self._stand_ins.items()
        ]
        if corners == 1 and Output("point_size") not in self.shaders["vertex"].outputs:
            statements.append(Line("gl_PointSize = 1.0;"))
        return statements


def _named(variable: Variable | Target) -> Expression:
    return syntax.name(variable.type, variable.name)


def _samplers(shader: Shader) -> Iterable[Sampler]:
    return dict.fromkeys(lookup.sampler for lookup in shader.attrs("texture"))

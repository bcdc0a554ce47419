"""Reads the shader-language cases of Khronos's VK-GL-CTS, and makes a whole program of each.

A case is a template with rows of inputs and expected outputs. The programs made here fill one
pixel with each component of the outputs, so that the comparison happens outside the shader.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np

from facette.glsl.frontend.types import TYPES
from facette.shader.types import Type

_TOKEN = re.compile(r'#[^\n]*|""(?:\\.|(?!"").)*""|"(?:\\.|[^"])*"|[\w.+-]+|\S', re.DOTALL)


@dataclass
class Values:
    role: str  # "input", "uniform" or "output"
    type: Type
    name: str
    rows: np.ndarray  # float64, with matrices column after column

    def row(self, index: int) -> np.ndarray:
        return self.rows[index % len(self.rows)]


@dataclass
class Case:
    name: str
    version: int = 100
    expectation: str = "pass"
    values: list[Values] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)

    def of_role(self, role: str) -> list[Values]:
        return [values for values in self.values if values.role == role]


def read_cases(path: Path) -> Iterator[Case]:
    """The file's cases. One that is written for both stages makes a case for each."""
    tokens = (t for t in _TOKEN.findall(path.read_text(encoding="utf-8")) if t[0] != "#")
    groups = [path.stem]
    for token in tokens:
        if token == "group":
            groups.append(next(tokens))
        elif token == "end":
            groups.pop()
        elif token == "case":
            case = _read_case(".".join([*groups, next(tokens)]), tokens)
            if "both" in case.sources:
                yield from (_for_one_stage(case, stage) for stage in ("vertex", "fragment"))
            else:
                yield _completed(case)


def _read_case(name: str, tokens: Iterator[str]) -> Case:
    case = Case(name)
    for token in iter(tokens.__next__, "end"):
        if token == "version":
            case.version = int(next(tokens))
        elif token == "expect":
            case.expectation = next(tokens)
        elif token in ("both", "vertex", "fragment"):
            text = re.sub(r"\A *\n", "", next(tokens)[2:-2])
            text = re.sub(
                r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), text, flags=re.S
            )
            case.sources[token] = textwrap.dedent(text)
        elif token in ("input", "uniform", "output"):
            type, name, _, *rest = iter(tokens.__next__, ";")
            numeric = cast(Type, TYPES[300][type])
            case.values.append(Values(token, numeric, name, _rows(rest, numeric)))
    return case


def _rows(tokens: list[str], type: Type) -> np.ndarray:
    words = {"true": "1", "false": "0"}
    numbers = [words.get(t, t) for t in tokens if t in words or re.match(r"[-+]?\.?\d", t)]
    return np.array([float(number.rstrip("uf")) for number in numbers]).reshape(-1, type.size)


def _filled(template: str, **parts: str) -> str:
    def part(match: re.Match[str]) -> str:
        return parts[match[1]].replace("\n", " ") if match[2] else parts[match[1]]

    return re.sub(r"\$\{(\w+)(:single-line)?\}", part, template)


class _Pieces:
    """The GLSL that the templates of one case ask for."""

    def __init__(self, case: Case) -> None:
        self.inputs, self.outputs = case.of_role("input"), case.of_role("output")
        is_300 = case.version == 300
        self.version = "#version 300 es\n" if is_300 else ""
        self.attribute = "in" if is_300 else "attribute"
        self.sent, self.received = ("flat out", "flat in") if is_300 else ("varying", "varying")
        self.color = "cts_color" if is_300 else "gl_FragColor"
        self.position = f"{self.attribute} highp vec4 dEQP_Position;\n"
        self.place = "gl_Position = dEQP_Position;\n"
        self.target = "layout(location = 0) out mediump vec4 cts_color;\n" * is_300
        self.uniforms = "".join(
            f"uniform {v.type} {v.name};\n" for v in case.of_role("uniform") if "." not in v.name
        )
        self.plain_outputs = "".join(f"{v.type} {v.name};\n" for v in self.outputs)
        self.setup = "".join(
            f"{v.type} {v.name} = {v.type}({carrier(v)});\n"
            for v in self.inputs
            if not v.type.is_float
        )
        self.report = self._report()

    def declared(self, keyword: str, values: list[Values], prefix: str = "") -> str:
        return "".join(f"{keyword} {v.type.of('float')} {prefix}{carrier(v)};\n" for v in values)

    def _report(self, carried: bool = False) -> str:
        """Pixel x gets component x of the outputs; an integer as its high and low 16 bits."""
        colors = []
        for values in self.outputs:
            type, name = values.type, carrier(values) if carried else values.name
            for column, row in np.ndindex(type.columns, type.rows):
                part = name + f"[{column}]" * type.is_matrix + f"[{row}]" * (type.size > 1)
                halves = f"{part} & {type.kind}(65535), {part} >> 16"
                is_wide = type.kind in ("int", "uint") and self.version and not carried
                colors.append(f"vec4({halves if is_wide else f'{part}, 0'}, 0, 1)")
        return "".join(
            f"if (int(gl_FragCoord.x) == {x}) {self.color} = {color};\n"
            for x, color in enumerate(colors or ["vec4(1)"])
        )

    def reporting_fragment_shader(self) -> str:
        head = self.version + self.target + self.declared(self.received, self.outputs)
        return f"{head}void main() {{\n{self._report(carried=True)}}}"


def carrier(values: Values) -> str:
    """The attribute or varying that holds some values. As in the CTS, it is made of floats."""
    return values.name if values.type.is_float else f"cts_{values.name}"


def _for_one_stage(case: Case, stage: str) -> Case:
    pieces, template = _Pieces(case), case.sources["both"]
    inputs, outputs = pieces.inputs, pieces.outputs
    if stage == "vertex":
        converted = [values for values in outputs if not values.type.is_float]
        declarations = pieces.position + pieces.declared(pieces.attribute, inputs)
        declarations += pieces.declared(pieces.sent, outputs)
        declarations += "".join(f"{v.type} {v.name};\n" for v in converted)
        output = pieces.place + "".join(
            f"{carrier(v)} = {v.type.of('float')}({v.name});\n" for v in converted
        )
        target, other = "gl_Position", {"fragment": pieces.reporting_fragment_shader()}
    else:
        declarations = pieces.target + pieces.declared(pieces.received, inputs)
        declarations += pieces.plain_outputs
        head = pieces.version + pieces.position + pieces.declared(pieces.attribute, inputs, "a_")
        copies = "".join(f"{carrier(v)} = a_{carrier(v)};\n" for v in inputs)
        head += pieces.declared(pieces.sent, inputs)
        output, target = pieces.report, pieces.color
        other = {"vertex": f"{head}void main() {{\n{pieces.place}{copies}}}"}
    source = _filled(
        template,
        DECLARATIONS=declarations,
        SETUP=pieces.setup,
        OUTPUT=output,
        POSITION_FRAG_COLOR=target,
    )
    return replace(case, name=f"{case.name}_{stage}", sources={stage: source, **other})


def _completed(case: Case) -> Case:
    pieces = _Pieces(case)
    attributes = pieces.position + pieces.declared(pieces.attribute, pieces.inputs)
    parts = {
        "VERTEX_DECLARATIONS": attributes + pieces.uniforms,
        "VERTEX_SETUP": pieces.setup,
        "VERTEX_OUTPUT": pieces.place,
        "FRAGMENT_DECLARATIONS": pieces.target + pieces.plain_outputs + pieces.uniforms,
        "FRAGMENT_OUTPUT": pieces.report,
        "FRAG_COLOR": pieces.color,
    }
    sources = {stage: _filled(source, **parts) for stage, source in case.sources.items()}
    return replace(case, sources=sources)

"""The same source gives the same numbers here and on Mesa."""

import numpy as np
import pytest
from evaluating import evaluate_shader
from glsl.random_programs import random_program

from facette import glsl
from facette.glsl.frontend import library

SIDE = 16
FILLING_TRIANGLE = """#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"""


def on_llvmpipe(context, source, dtype):
    program = context.program(vertex_shader=FILLING_TRIANGLE, fragment_shader=source)
    target = context.framebuffer(context.renderbuffer((SIDE, SIDE), 4, dtype=dtype))
    target.use()
    context.vertex_array(program, []).render(vertices=3)
    return np.frombuffer(target.read(components=4, dtype=dtype), dtype).reshape(-1, 4)


def on_facette(source):
    y, x = np.divmod(np.arange(SIDE * SIDE), SIDE)
    coord = np.stack([x + 0.5, y + 0.5, np.full(x.shape, 0.5), np.ones(x.shape)], axis=1)
    return evaluate_shader(glsl.trace(source, "fragment"), {"coord": coord}, len(coord))[0]


@pytest.mark.parametrize("seed", [1, 4, 5, 6, 7, 8, 9])
def test_random_programs_agree(llvmpipe, seed):
    source = random_program(seed)
    expected = on_llvmpipe(llvmpipe, source, "u4")
    assert len(np.unique(expected[:, 0])) > 1
    assert np.array_equal(on_facette(source), expected)


def argument(type, position):
    """Numbers that vary by pixel and component; the floats lie between 0 and 1."""
    numbers = [f"((n * {7 + 4 * position + 2 * at} + {at * at}) % 31)" for at in range(type.size)]
    form = {
        "float": "(float({}) + 0.7) / 33.0",
        "int": "{} - 9",
        "uint": "{} * 9",
        "bool": "{} & 1",
    }
    return f"{type}({', '.join(form[type.kind].format(number) for number in numbers)})"


# Each argument is brought to where the function is defined.
DOMAINS = {
    "acosh": ["{} + 1.0"],
    "smoothstep": ["{} - 1.0", "{} + 0.5", "{}"],
    "inverse": ["{} + {type}(4)"],
}


NAMES = sorted({name for names in (*library._IN_BOTH, *library._IN_300) for name in names.split()})


@pytest.mark.parametrize("first", range(0, len(NAMES), 10))
def test_built_in_functions_agree(llvmpipe, first):
    terms = []
    for name in NAMES[first : first + 10]:
        for types, operation in list(library.overloads(name, 300, "fragment").items())[::-3]:
            given = [argument(type, position) for position, type in enumerate(types)]
            if name == "clamp":
                given[1:] = f"min({given[1]}, {given[2]})", f"max({given[1]}, {given[2]})"
            elif name in DOMAINS:
                given = [
                    f.format(g, type=types[0]) for f, g in zip(DOMAINS[name], given, strict=True)
                ]
            type, whole = operation.result, ""
            if name == "modf":
                given, whole = [f"{given[0]} * 7.0 - 3.0", "whole"], f"{type} whole;"
            parts = [
                "r" + f"[{column}]" * type.is_matrix + f"[{row}]" * (type.size > 1)
                for column, row in np.ndindex(type.columns, type.rows)
            ]
            total = " + ".join(f"float({part}) * {at + 1}.0" for at, part in enumerate(parts))
            total += " + float(whole)" * bool(whole)
            terms.append(
                f"{{ {whole} {type} r = {name}({', '.join(given)}); color = vec4({total}); }}"
            )
    cases = "".join(f"case {at}: {term} break;\n" for at, term in enumerate(terms))
    source = f"""#version 300 es
        precision highp float; precision highp int; out vec4 color;
        void main() {{
            int n = int(gl_FragCoord.x) + {SIDE} * int(gl_FragCoord.y);
            switch (n % {len(terms)}) {{ {cases} }}
        }}"""
    expected = on_llvmpipe(llvmpipe, source, "f4")
    # Mesa's inverse trigonometric functions are the least exact.
    np.testing.assert_allclose(on_facette(source), expected, rtol=1e-3, atol=2e-4)

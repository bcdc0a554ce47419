"""Mistakes name their line and cause, and no source gets past the limits."""

import random
import re

import pytest
from evaluating import evaluate_shader
from glsl.random_programs import random_program

from facette import ShaderError, glsl

ES3 = "#version 300 es\n"


def message(source, stage="fragment"):
    with pytest.raises(ShaderError) as caught:
        glsl.trace(source, stage, "a.frag")
    return str(caught.value)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("float x = 1;", "must be float, not int; GLSL converts nothing"),
        ("vec3(1) + vec2(1);", "no operator + for vec3 and vec2"),
        ("1.0 % 2.0;", "use mod()"),
        ("vec2(1).z;", "vec2 has no .z"),
        ("vec4(1, 2, 3);", "vec4 needs 4 components"),
        ("colour = 1.0;", "colour is not declared"),
        ("gl_FragColor = vec4(1);", "declare `out vec4 color;`"),
        ("texture2D(1);", "use texture()"),
        ("pow(vec2(1), 2.0);", "there is no pow(vec2, float); it takes"),
        ("u = 1.0;", "u, which is read-only"),
        ("int a[2]; a[2];", "int[2] has no index 2"),
        ("float a[int(u)];", "must be a constant"),
        ("if (false) { break; }", "outside any loop"),
        ("float half;", "'half' is a reserved word"),
        ("float x = 1.0\nreturn;", "expected ';'"),
        ("float x = 1.0\nx = 2.0;", "expected ';'"),
        ("int x = 09;", "'09' is not a number"),
        ("int x = 1 \u2212 2;", "unexpected '\u2212'"),
        ("/* open", "no closing */"),
        ("#error too few lights", "#error too few lights"),
        ('#include "noise.glsl"', "no directive #include"),
        ("#if QUALITY > 1", "QUALITY is not defined"),
        ("#ifdef A", "no #endif"),
        ("#extension GL_EXT_geometry_shader : require", "no extension GL_EXT_geometry_shader"),
    ],
)
def test_a_mistake_is_reported_at_its_line_even_in_an_uncalled_function(statement, cause):
    found = message(f"{ES3}uniform float u;\nvoid unused() {{\n{statement}\n}}\nvoid main() {{}}")
    assert found.startswith("a.frag, line 4: ")
    assert cause in found


@pytest.mark.parametrize(
    "line", ["in vec2 uv;", "uint n;", "int n = 5 % 2;", "layout(location = 0) out vec4 c;"]
)
def test_newer_syntax_without_a_version_asks_for_one(line):
    assert "needs #version 300 es" in message(line + "void main() {}")


@pytest.mark.parametrize("version", ["120", "330", "330 core", "450"])
def test_desktop_glsl_is_refused_by_name(version):
    assert f"line 1: #version {version} is desktop GLSL" in message(f"#version {version}\n")


def test_a_name_is_declared_once_in_a_scope():
    assert "B is already declared" in message(ES3 + "uniform B { int a; }; uniform B { int b; };")


def test_a_line_directive_renames_and_renumbers():
    assert message('#line 70 "noise.glsl"\n\nvec5 v;').startswith("noise.glsl, line 71: ")


def test_stages_keep_to_their_own_features():
    assert "only a fragment shader" in message("void main() { dFdx(1.0); }", "vertex")
    assert "only a fragment shader" in message("void main() { discard; }", "vertex")
    assert "not 'geometry'" in message("void main() {}", "geometry")


def doubling(first, next):
    return first + "".join(next.format(n + 1, n) for n in range(40))


TOO_MUCH = {
    "longer than 1,000,000 characters": "//" + "x" * 10**6,
    "the source has more than 200,000 tokens": ";" * 200_001,
    "expand to more than 200,000 tokens": doubling("#define A0\n", "#define A{0} A{1} A{1}\n")
    + "A40",
    "macros expand to more": "#define D(x) x x\n" + "D(" * 40 + "1" + ")" * 40,
    "macro calls nest more than 64 deep": "#define F(x) x\n" + "F(" * 99 + ")" * 99,
    "this expression nests more than 128 deep": "#if " + "!" * 5000 + "1",
    "nest more than 128 deep": "void main() " + "{" * 5000 + "}" * 5000,
    "calls nest more than 128": "void f0() {}"
    + "".join(f"void f{n + 1}() {{ f{n}(); }}" for n in range(999))
    + "void main() { f999(); }",
    "expressions and calls nest": "int n = " + "-(" * 5000 + "1" + ")" * 5000 + ";",
    "once its calls are inlined": doubling("void f0() {}", "void f{0}() {{ f{1}(); f{1}(); }}")
    + "void main() { f40(); }",
    "calls itself": "void g(); void f() { g(); } void g() { f(); } void main() {}",
    "holds more than 16,384 numbers": "float a[2000000000];",
    "S15 holds more": doubling("struct S0 { int a; };", "struct S{0} {{ S{1} a, b; }};"),
    "structs and arrays nest": doubling("struct S0 { int a; };", "struct S{0} {{ S{1} a; }};"),
    "hold more than 8,192 numbers": "void main() { vec4 a[3000]; a[1].x = 1.0; }",
    "carry more than 2,000,000 values": f"{ES3}void main() {{ int "
    + ", ".join(f"a{n}[64]" for n in range(200))
    + "; for (;;) {"
    + "".join(f"a{n}[0]++; if (gl_FrontFacing) break;" for n in range(200))
    + "} }",
    "at most 1,024 characters": "float x = " + "0" * 2000 + ".0;",
    "a loop that never ends": "void main() { for (;;) {} }",
    "holds no code": "// nothing\n",
}


@pytest.mark.parametrize("cause", TOO_MUCH)
def test_source_past_a_limit_is_refused(cause):
    assert cause in message(TOO_MUCH[cause])


@pytest.mark.parametrize(
    ("opening", "count"),
    [("if (x > 1.) ", 120), ("while (x > 1.) ", 60), ("switch (1) { default: ", 120)],
)
def test_source_just_within_the_nesting_limit_is_traced(opening, count):
    closing = "}" * opening.count("{")
    nest = f"{opening * count} x--; {closing * count}"
    source = f"{ES3}in float start; out float x; void main() {{ x = start; {nest} }}"
    assert evaluate_shader(glsl.trace(source, "fragment"), {"start": [2.0]}, 1)[0] == 1


def test_damaged_source_raises_nothing_but_shader_errors():
    choose, refused = random.Random(0), 0
    words = re.findall(r"\w+|\s+|.", random_program(4))
    for _ in range(40):
        damaged = list(words)
        damaged[choose.randrange(len(words))] = choose.choice(words)
        try:
            glsl.trace("".join(damaged), "fragment")
        except ShaderError:
            refused += 1
    assert refused > 20

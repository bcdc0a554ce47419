"""What GLSL source computes, and how it links to the pipeline."""

import subprocess
import sys

import numpy as np
import pytest
from evaluating import evaluate_shader

from facette import ShaderError, gl, glsl
from facette.shader import float_, ivec2, mat4, vec2, vec3, vec4
from facette.shader.stage import Input, Output, Uniform

ES3 = "#version 300 es\n"


def results(statements, above="", n=(0, 1, 2, 3)):
    """`r` after the statements, for each value of the input `n`."""
    source = f"{ES3}flat in int n; out int r;\n{above}\nvoid main() {{ {statements} }}"
    return evaluate_shader(glsl.trace(source, "fragment"), {"n": n}, len(n))[0].tolist()


def color(source):
    """The first component of an output that folds to a constant."""
    (output,) = glsl.trace(source, "fragment").nodes("output")
    assert output.args[0].op == "const"
    return output.args[0].attr[0]


def expanded(directives, expression):
    return color(f"{directives}\nvoid main() {{ gl_FragColor = vec4({expression}); }}")


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("r = (n - 5) / 2;", [-2, -2, -1, -1]),
        ("r = 1 + n * 2 << 1 | 16 - 4 - 4;", [10, 14, 10, 14]),
        ("r = int(mat2(1, 2, 3, 4)[n / 2][n % 2]);", [1, 2, 3, 4]),
        ("r = int((mat2(1, 2, 3, 4) * vec2(n, 1)).y);", [4, 6, 8, 10]),
        ("r = int((vec2(n, 1) * mat2(1, 2, 3, 4)).y);", [4, 7, 10, 13]),
        ("ivec3 v = ivec3(1, 2, 3); v.zx[n & 1] = 0; r = v.x * 10 + v.z;", [10, 3, 10, 3]),
        ("int a[2] = int[](5, 7), i = n & 1; a[i++] += 10; r = a[0] + i;", [16, 7, 16, 7]),
        ("int k = 0; if (n > 1 && ++k > 0 || (k += 10) < 0) k *= 2; r = k;", [10, 10, 2, 2]),
        ("switch (n) { case 1: r += 1; default: r += 10; break; case 2: r = 5; }", [10, 11, 5, 10]),
        ("switch (n) { case 0: int k = 4; case 1: k += 1; r = k; }", [5, 1, 0, 0]),
        ("for (int i = 0; i < 3; i++) { if (i == n) i++; r += 1; }", [2, 2, 3, 3]),
        ("int k = n; do { r++; if (r == 1) continue; } while (--k > 0);", [1, 1, 2, 3]),
        ("int k = n; while (bool more = k > 0) { k--; r += int(more); }", [0, 1, 2, 3]),
        ("for (int i = 0; i < 2; i++) { int a[40]; a[n] += 3; r += a[1]; }", [0, 6, 0, 0]),
    ],
)
def test_statements_mean_what_the_specification_says(statements, expected):
    assert results(statements) == expected


def test_parameters_are_copied_in_and_out():
    above = """int total = 0;
        int twice(int x, inout int count, out ivec2 pair);
        int outer(int x) { ivec2 p; return twice(twice(x, total, p), total, p) + p.y + x; }
        int twice(int x, inout int count, out ivec2 pair) {
            pair = ivec2(0, x);
            if (x == 0) return 0;
            count++;
            return x *= 2;
        }"""
    assert results("r = outer(n); r += 100 * total;", above) == [0, 207, 214, 221]


@pytest.mark.parametrize("length", [3, 300])
def test_indices_out_of_range_are_clamped(length):
    statements = f"int a[{length}]; a[0] = 1; a[{length - 1}] = 2; a[n] += 10; r = a[n] + a[1];"
    assert results(statements, n=[-(2**31), -1, length, 2**31 - 1]) == [11, 11, 12, 12]


def test_integer_division_by_zero_is_harmless():
    assert results("r = 6 / n + 7 % n + 0 * (1 / 0 + (-2147483647 - 1) / (n - 1));")[2:] == [4, 3]


def test_long_sums_and_long_else_if_chains_do_not_count_as_nesting():
    assert results("r = n" + " + 1" * 2000 + ";") == [2000, 2001, 2002, 2003]
    chain = " else ".join(f"if (n * 50 <= {at}) r = {at};" for at in range(200))
    assert results(chain) == [0, 50, 100, 150]


@pytest.mark.parametrize(("count", "loops"), [(3, 0), (100, 1)])
def test_only_tiny_loops_are_unrolled(count, loops):
    source = f"void main() {{ for (int i = 0; i < {count}; i++) gl_FragColor += gl_FragCoord; }}"
    assert len(glsl.trace(source, "fragment").nodes("loop")) == loops


@pytest.mark.parametrize(
    ("directives", "expression", "expected"),
    [
        ("#define F(a, b) a * b\n#define G F", "G((1 + 1), F(3,\n4) + 1)", 25),
        ("const int A = 2;\n#define A A + 1\n#define ID(x) x", "ID(ID(A))", 3),
        ("#define A 1\n#undef A\n#ifndef A\n#define A 2\n#endif", "A", 2),
        ("#if -7 / 2 == -3 && !defined B || B\n#define A 1\n#else\n#error\n#endif", "A", 1),
        ("#if 0\n#if junk '\n#endif\n#elif 1 << 2 == 4\n#define A 5\n#endif", "A", 5),
        ("#define A 1 + \\\n  2 /* two\nlines */ + 3", "A + 10 * __LINE__", 46),
        ("#define F(a) a + 10 * __LINE__", "F(__LINE__\n)", 32),
        ("#line 40 2", "__LINE__ + __FILE__", 42),
        ("#pragma debug(on)\n#extension GL_unknown : enable", "__VERSION__ + GL_ES", 101),
        ("#extension GL_OES_standard_derivatives : require", "GL_OES_standard_derivatives", 1),
    ],
)
def test_the_preprocessor(directives, expression, expected):
    assert expanded(directives, expression) == expected


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_line_ends_and_a_byte_order_mark_change_nothing(start, end):
    lines = ["#version 300 es", "// Größe", "#define A \\", "10", "out int r;", "void main() {"]
    assert color(start + end.join([*lines, "r = A + __LINE__; }"])) == 17


def test_version_100_leaves_the_later_names_free():
    above = "float round(float smooth) { float texture = 0.5; return floor(smooth + texture); }"
    assert expanded(above, "round(2.5)") == 3


def test_a_vertex_shader_names_its_outputs():
    source = f"""{ES3}
        struct S {{ vec2 uv; ivec2 cell; }};
        layout(location = 3) in vec3 p; in vec4 unused;
        centroid out float a[2]; flat out S s;
        void main() {{ gl_Position = vec4(p, gl_VertexID); gl_ClipDistance[1] = p.x; }}"""
    shader = glsl.trace(source, "vertex")
    assert shader.outputs == {
        Output("position"): vec4,
        Output("clip_distance", 1): float_,
        Output("varying", "a[0]", "centroid"): float_,
        Output("varying", "a[1]", "centroid"): float_,
        Output("varying", "s.uv", "flat"): vec2,
        Output("varying", "s.cell", "flat"): ivec2,
    }
    assert {each.name for each in shader.attrs("input")} == {"p", "vertex_id"}


def test_a_fragment_shader_writes_depth_and_targets_only_where_it_assigns_them():
    plain = glsl.trace("varying vec4 c; void main() { gl_FragData[2] = c; }", "fragment")
    assert list(plain.outputs) == [Output("color", 2)]
    assert plain.attrs("input") == [Input("varying", "c", vec4)]
    source = "void main() { if (gl_FragCoord.x > 1.0) gl_FragDepthEXT = 0.25; }"
    coord = [[0.5, 0.5, 0.75, 1], [1.5, 0.5, 0.75, 1]]
    shader = glsl.trace(source, "fragment")
    assert list(shader.outputs) == [Output("depth")]
    assert np.array_equal(evaluate_shader(shader, {"coord": coord}, 2)[0], [0.75, 0.25])


def test_uniforms_are_found_by_their_paths():
    source = f"""{ES3}
        struct Light {{ vec3 color; sampler2D map; }};
        uniform Light lights[4];
        layout(std140) uniform Camera {{ mat4 view; }} camera;
        uniform Loose {{ float gain; float unused; }};
        flat in int n; out vec4 c;
        void main() {{
            c = camera.view * vec4(lights[n].color, gain) * texture(lights[2].map, vec2(0));
        }}"""
    shader = glsl.trace(source, "fragment")
    assert set(shader.attrs("uniform")) == {
        Uniform(("lights", 4, "color"), vec3),
        Uniform(("camera", "view"), mat4),
        Uniform(("gain",), float_),
    }
    assert [lookup.sampler.path for lookup in shader.attrs("texture")] == [("lights", 2, "map")]


@pytest.mark.parametrize(
    ("sampler", "call", "mode", "arguments", "offset"),
    [
        ("sampler2D", "textureProj(t, vec4(1, 2, 9, 4))", "implicit", [(0.25, 0.5)], None),
        (
            "sampler2DShadow",
            "textureProjLod(t, vec4(1, 2, 3, 4), 2.)",
            "lod",
            [(0.25, 0.5, 0.75), (2,)],
            None,
        ),
        (
            "isampler2D",
            "textureOffset(t, vec2(1), ivec2(-8, 7), 3.)",
            "bias",
            [(1, 1), (3,)],
            (-8, 7),
        ),
        (
            "sampler2DArray",
            "textureGrad(t, vec3(1), vec2(2), vec2(3))",
            "grad",
            [(1, 1, 1), (2, 2), (3, 3)],
            None,
        ),
        (
            "usampler3D",
            "texelFetchOffset(t, ivec3(5), 2, ivec3(1))",
            "fetch",
            [(5, 5, 5), (2,)],
            (1, 1, 1),
        ),
        ("samplerCube", "textureSize(t, 1).y", "size", [(1,)], None),
    ],
)
def test_texture_functions_pass_their_arguments_on(sampler, call, mode, arguments, offset):
    source = f"{ES3}uniform {sampler} t; out vec4 c; void main() {{ c = vec4({call}); }}"
    (node,) = glsl.trace(source, "fragment").nodes("texture")
    assert (node.attr.mode, node.attr.offset) == (mode, offset)
    assert [arg.attr for arg in node.args] == arguments


def test_surrounding_code_keeps_the_name_and_the_lines_of_a_source():
    def program(source):
        epilogue = "void main() { mainImage(color); }"
        return glsl.surround(source, "glow.frag", "out vec4 color;\n\n", epilogue, version=300)

    source = "void mainImage(out vec4 c) {\n  c = vec4(__LINE__ % 5);\n} // the end"
    assert color(program(source)) == 2
    assert color(program("\ufeff/* a */ #version 300 es\r\n" + source)) == 3
    with pytest.raises(ShaderError, match=r"^glow\.frag, line 2: vec5"):
        color(program(source.replace("vec4(", "vec5 * (")))


def test_the_parser_is_loaded_only_for_glsl():
    code = "import sys, facette.glsl, facette.gl; sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_python_vertex_shader_links_with_a_glsl_fragment_shader():
    fragment = """varying float x; uniform sampler2D images[2];
        void main() {
            if (x > 0.5) discard;
            gl_FragColor = texture2D(images[int(x > 0.0)], vec2(0.5)) * dFdx(x);
        }"""
    program = gl.Program(lambda v, u: (vec4(v.p, 0, 1), {"x": v.p.x}), fragment)
    images = [gl.Texture(np.full((1, 1, 4), level, np.uint8)) for level in (100, 200)]
    target = gl.Framebuffer((4, 1))
    target.draw(program, {"p": [[-1.0, -1], [3, -1], [-1, 3]]}, uniforms={"images": images})
    assert target.color[0, :, 0].tolist() == [50, 50, 100, 0]

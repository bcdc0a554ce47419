"""Emitted GLSL gives the values of the shader that it came from, read back here and on Mesa."""

import math
import random
import runpy

import numpy as np
import pytest
from evaluating import evaluate_shader
from glsl.random_programs import random_program
from glsl.test_against_llvmpipe import SIDE, on_facette, on_llvmpipe
from shader.test_control_flow import CASES, random_suite

from facette import ShaderError, glsl
from facette import shader as s
from facette.shader import float_, int_, ivec2, mat2, mat3, uint, vec2, vec3, vec4, where
from facette.shader.builtin import BUILTINS
from facette.shader.frontend import TextureOf, trace_fragment

N = np.arange(SIDE * SIDE) % 37 - 9


def traced(function):
    """A shader of a number from -9 to 27, which differs from pixel to pixel."""

    def fragment(f, u):
        n = int(f.coord.x + SIDE * (f.coord.y - 0.5)) % 37 - 9
        return {0: s.traced(function)(n) * 1.0}

    return trace_fragment(fragment, {}, {})


def source_of(function):
    return glsl.emit(traced(function)).source


def directly(shader):
    y, x = np.divmod(np.arange(SIDE * SIDE), SIDE)
    coord = np.stack([x + 0.5, y + 0.5, 0 * x, 0 * x], axis=1)
    return evaluate_shader(shader, {"coord": coord}, len(coord))[0].reshape(len(coord), -1)


def random_python(seed, folder):
    lines = ["a, b, c = n, 1, 2", *random_suite(random.Random(seed), 3, False)]
    lines.append("return a + 20 * b + 400 * c")
    (folder / "program.py").write_text("\n    ".join(["def program(n):", *lines]))
    return runpy.run_path(str(folder / "program.py"))["program"]


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_control_flow_gives_on_mesa_what_python_gives(function, llvmpipe):
    found = on_llvmpipe(llvmpipe, source_of(function), "f4")[:, 0]
    assert found.tolist() == [function(int(n)) for n in N]


@pytest.mark.parametrize("seed", range(100, 130))
def test_random_python_on_mesa(seed, tmp_path, llvmpipe):
    program = random_python(seed, tmp_path)
    found = on_llvmpipe(llvmpipe, source_of(program), "f4")[:, 0]
    assert found.tolist() == [program(int(n)) for n in N]


@pytest.mark.parametrize("seed", range(10))
def test_random_python_read_back(seed, tmp_path):
    program = random_python(seed, tmp_path)
    assert on_facette(source_of(program))[:, 0].tolist() == [program(int(n)) for n in N]


@pytest.mark.parametrize("seed", [4, 5, 6])
def test_random_glsl_is_unchanged_on_mesa(seed, llvmpipe):
    source = random_program(seed)
    emitted = glsl.emit(glsl.trace(source, "fragment")).source
    assert np.array_equal(*(on_llvmpipe(llvmpipe, each, "u4") for each in (source, emitted)))


def matrix(n):
    return mat3(n, 1, 2, 3, n - 4, 5, 6, 7, 30)


def replaced_in_part(n):
    m = matrix(n)
    m[1, n % 3] = 8
    m[:2, 0] = vec2(n, 0.5)
    return m @ vec3(1, 2, 3)


# Where GLSL has no such operation, or leaves the result open.
CORNERS = {
    "division by zero": lambda n: vec4(100 // n, 100 % n, n // -3, (uint(n) % uint(n & 3)) * 1.0),
    "vector division": lambda n: vec4(ivec2(50, -50) // ivec2(n, n - 1), 7 % ivec2(n, -n)),
    "lowest by minus one": lambda n: (-(2**31) // where(n > 0, -1, n)) >> 8,
    "long shifts": lambda n: vec4(1 << n * 3, (n << 35) >> 1, 256 >> ivec2(n, 33)),
    "conversions": lambda n: vec4(int(n * 1e9) >> 8, uint(n * 1e9) >> 8, ivec2(vec2(n / 4, -n))),
    "NaN to int": lambda n: int_(s.sqrt(n)) >> 4,
    "NaN and infinity": lambda n: where(n > 0, vec3(math.inf, -math.inf, math.nan), 1e-30),
    "NaN is scrubbed": lambda n: vec2(max(s.sqrt(n), 1), min(s.sqrt(n), 2)),
    "NaN is clamped": lambda n: s.clamp(s.sqrt(n), 1, 3),
    "NaN compares false": lambda n: vec3(not s.sqrt(n) < 2, s.sqrt(n) != s.sqrt(n), s.isnan(n / n)),
    "powers": lambda n: vec4(s.pow_(n, 5), s.pow_(n, 0.5), s.pow_(n, n % 3), s.pow_(n, -1.5)),
    "vector powers": lambda n: vec4(s.pow_(vec2(n, 2), 3), s.pow_(2, vec2(n, 1))),
    "mod": lambda n: vec4(n / 2 % 3, n / 2 % -3, 5 % vec2(n + 0.5, 2)),
    "angles": lambda n: vec3(s.atan(n // 9, n % 2), s.tanh(n * 50), s.round_(n / 2)),
    "falling smoothstep": lambda n: vec3(s.smoothstep(9, 1, n), s.smoothstep(0, vec2(9, -9), n)),
    "clamped indices": lambda n: vec3([3, 1, 4, 1, 5, 9][n], vec3(n, 2, 3)[n], matrix(n)[n, 1]),
    "bools": lambda n: vec4((vec2(n, 3) > 2) ^ ~(vec2(4, n) < 9), (n > 0) & (vec2(n) < 5)),
    "choosing by lane": lambda n: vec4(where(vec2(n, 1) > 3, n, 7), where(vec2(n, 4) > 3, 0.5, n)),
    "unsigned": lambda n: vec4(abs(uint(n)) >> 8, s.sign(uint(n)), -uint(n) & 255, ~n),
    "signs": lambda n: vec3(-(-n * 2), n - (n - 3) - -1, (n & 6 | 1) * 2),
    "nested quotients": lambda n: 60 / (n * (n + 0.5) + 0.1) / (2 / (n + 0.5)),
    "matrix by component": lambda n: abs(matrix(n) * matrix(2) - 3) @ vec3(1, 2, 3),
    "matrix comparison": lambda n: where(matrix(n) > 3, 1.0, matrix(n))[1],
    "matrix equality": lambda n: s.all_(matrix(n) == matrix(2)),
    "matrix parts": lambda n: vec4(mat2(matrix(n)) @ vec2(1, 2), matrix(n)[1:, 1:] @ vec2(1, 2)),
    "matrix to vector": lambda n: vec4(mat2(vec4(n, 1, 2, 3)).T) + vec4(mat2(n, 1, 2, 3)),
    "matrix assignment": replaced_in_part,
    "products": lambda n: vec4(vec3(n, 1, 2) @ matrix(n), vec2(n, 1) @ vec2(2, 3)),
    "bits": lambda n: s.int_bits_to_float(s.float_bits_to_int(n + 0.5) ^ 1 << 22),
}  # fmt: skip


@pytest.mark.parametrize("name", CORNERS)
def test_corners_mean_the_same_everywhere(name, llvmpipe):
    shader = traced(CORNERS[name])
    expected, source = directly(shader), glsl.emit(shader).source
    for found in on_facette(source), on_llvmpipe(llvmpipe, source, "f4"):
        np.testing.assert_allclose(found[:, : expected.shape[1]], expected, rtol=1e-4, atol=1e-4)


def test_every_built_in_function_is_spelled_as_glsl_has_it(llvmpipe):
    def all_of_them(n):
        x = (n + 10) / 40
        total = float_(0)
        for name, function in BUILTINS.items():
            count = function.__wrapped__.__code__.co_argcount
            args = [vec3(x, 0.3, 0.9), vec3(1.1, 2, x + 1), 0.75][:count]
            if "pack" in name:
                args = [uint(n + 9) * 5000] if name.startswith("un") else [vec2(x, 0)]
            elif name in ("transpose", "determinant", "inverse", "matmul"):
                args = [matrix(x)] * count
            elif name in ("acosh", "faceforward", "clamp"):
                args = [args[0] + 1, vec3(1.2), vec3(1.5)][:count]
            total += sum(map(float_, function(*args).components())) % 1000
        return total

    shader = traced(all_of_them)
    found = on_llvmpipe(llvmpipe, glsl.emit(shader).source, "f4")[:, :1]
    np.testing.assert_allclose(found, directly(shader), atol=0.01)


def test_arrays_start_as_zero_and_clamp_their_indices(llvmpipe):
    source = """#version 300 es
        out vec4 color;
        void main() {
            int n = int(gl_FragCoord.x) - 2;
            float a[12];
            a[n] = 5.0;
            float before = a[3];
            a[3] = 7.0;
            color = vec4(before, a[n + 1], a[0], a[11]);
        }"""
    emitted = glsl.emit(glsl.trace(source, "fragment")).source
    assert on_llvmpipe(llvmpipe, emitted, "f4")[[0, 4, 5, 15]].tolist() == [
        [0, 5, 5, 0], [0, 7, 0, 0], [5, 0, 0, 0], [0, 5, 0, 5],
    ]  # fmt: skip


def test_the_source_reads_as_a_person_would_write_it():
    def fragment(f, u):
        total = 0
        for i in range(100):
            if f.uv.x * i < 1:
                continue
            total += (f.uv.y + 1) * u.gain
            if total > 9 and f.uv.y < 0.5:
                break
        return vec4(vec3(total), 1)

    source = glsl.emit(trace_fragment(fragment, {"uv": vec2}, {"gain": float_})).source
    assert source[source.index("uniform") :] == (
        "uniform float u_gain;\n"
        "in vec2 v_uv;\n"
        "layout(location = 0) out vec4 out_color;\n"
        "\n"
        "void main() {\n"
        "    float x1 = 0.0;\n"
        "    for (int i1 = 0; i1 < 100; i1++) {\n"
        "        if (v_uv.x * float(i1) < 1.0) continue;\n"
        "        x1 += (v_uv.y + 1.0) * u_gain;\n"
        "        if (x1 > 9.0 && v_uv.y < 0.5) break;\n"
        "    }\n"
        "    out_color = vec4(vec3(x1), 1.0);\n"
        "}\n"
    )


def test_hundreds_of_early_exits_do_not_nest():
    def first_above(n):
        for step in list(range(300)):
            if step * step > n * 50:
                return step
        return -1

    source = source_of(first_above)
    assert " " * 16 not in source
    assert on_facette(source)[:, 0].tolist() == [first_above(n) for n in N]


def test_a_discard_waits_for_derivatives():
    def fragment(f, u):
        if f.coord.x < 3:
            s.discard()
        return s.dfdx(f.coord.x * f.coord.y)

    source = glsl.emit(trace_fragment(fragment, {}, {})).source
    assert source.index("dFdx") < source.index("discard;")


@pytest.mark.parametrize(
    ("layout", "look_up", "message"),
    [
        (("2d", "float", False), lambda t: s.texture(t, (0, 0), offset=(9, 0)), "from -8 to 7"),
        (("cube", "float", True), lambda t: s.texture_lod(t, vec4(1), 2), "use texture_grad"),
    ],
)
def test_look_ups_that_glsl_lacks_are_refused_by_name(layout, look_up, message):
    shader = trace_fragment(lambda f, u: look_up(u.map), {}, {"map": TextureOf(*layout)})
    with pytest.raises(ShaderError, match=message) as caught:
        glsl.emit(shader)
    assert "'map'" in str(caught.value)

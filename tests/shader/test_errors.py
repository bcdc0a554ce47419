"""A mistake in a shader is reported at the line that made it, with its cause."""

import importlib
import inspect
import linecache
import math
import subprocess
import sys

import numpy as np
import pytest

import facette as fc
from facette.shader import cross, float_, length, texture, vec2, vec3, vec4
from facette.shader.frontend import trace_fragment
from facette.shader.rays import Ray, intersect_sphere

MISTAKES = []


def mistake(message):
    """The function has a mistake on the line that it marks."""
    return lambda function: MISTAKES.append(pytest.param(function, message, id=function.__name__))


@mistake("cannot add vec3 and vec2; take .xy of the first")
def unlike_vectors(f, u):
    color = vec3(1)
    return color + f.uv  # here


@mistake("vec4 needs 4 components, but got 3")
def too_few_components(f, u):
    return vec4(
        1,
        vec4(f.uv, 1).x,  # here
        0,
        1,
    )


@mistake("vec2 has no .z")
def missing_component(f, u):
    return f.uv.z  # here


@mistake("name 'colour' is not defined")
def missing_name(f, u):
    return colour  # noqa: F821  # here


@mistake("there is no uniform 'speed'; there are: time")
def missing_uniform(f, u):
    return u.speed  # here


@mistake("there is no varying 'normal'; there are: uv, coord")
def missing_varying(f, u):
    return f.normal  # here


@mistake("cross.. takes two vec3, not vec2 and vec2")
def inside_a_helper(f, u):
    def normal(p):
        if p.x > 0:
            return cross(p, p.yx)  # here
        return vec3(0)

    return normal(f.uv)


@mistake("cannot multiply vec2 and vec3")
def inside_nested_control_flow(f, u):
    total = 0
    for i in range(100):
        while total < i:
            if f.uv.x > 0.5 and i > 3:
                total += length(f.uv * vec3(i))  # here
            total += 1
    return total


@mistake("vec3 needs 3 components, but got 2")
def inside_a_library_helper(f, u):
    return intersect_sphere(Ray(vec3(0), vec3(1)), f.uv, 1).distance  # here


@mistake("test its .found")
def a_hit_as_a_condition(f, u):
    if intersect_sphere(Ray(vec3(0), vec3(f.uv, 1)), (0, 0, 3), 1):  # here
        return 1
    return 0


@mistake("a condition must be one bool, not bvec2; use any.. or all")
def vector_condition(f, u):
    if f.uv > 0.5:  # here
        return 1
    return 0


@mistake("a condition must be one bool")
def vector_condition_of_a_loop(f, u):
    p = f.uv
    while p < 9:  # here
        p *= 2
    return p.x


@mistake("cannot assign the global 'LEVEL' under a per-pixel condition")
def global_on_one_path(f, u):
    global LEVEL
    if f.uv.x > 0.5:
        LEVEL = 1  # here
    return vec3(1)


@mistake("no value on some path")
def assigned_on_one_path(f, u):
    if f.uv.x > 0.5:
        level = 1
    return vec3(level)  # here


@mistake("no value on some path")
def returned_from_one_path(f, u):
    if f.uv.x > 0.5:
        level = 1
    return level  # here


@mistake("no value on some path")
def assigned_on_one_path_and_raised(f, u):
    if f.uv.x > 0.5:
        level = 1
    return math.sin(level**2 % 2)  # here


@mistake("vec2 and vec3 on different per-pixel paths")
def two_types(f, u):
    color = f.uv if f.uv.x > 0.5 else vec3(1)
    return color * 2  # here


@mistake("some per-pixel paths give a value and others None")
def missing_return(f, u):  # here
    if f.uv.x > 0.5:
        return vec3(1)


@mistake("a list cannot grow or shrink")
def growing_list(f, u):
    found = []
    if f.uv.x > 0.5:  # here
        found.append(1)
    return len(found)


@mistake("an index must be an integer, not float")
def float_index(f, u):
    return [1, 2, 3][f.uv.x]  # here


@mistake("a shader cannot recurse")
def recursion(f, u):
    def halvings(x):
        return 1 + halvings(x / 2) if x > 1 else 0  # here

    return halvings(f.uv.x)


@mistake("numpy.cumsum does not work on shader values")
def numpy_function(f, u):
    return np.cumsum(f.uv)  # here


@mistake("expected a texture")
def not_a_texture(f, u):
    return texture(u.time, f.uv)  # here


@mistake("in place of match, assert or a comprehension's filter write an if")
def comprehension_filter(f, u):
    return sum([x for x in f.uv if x > 0.5])  # here


@mistake("ValueError: outside")
def both_arms_are_traced(f, u):
    if f.uv.x > 2:
        raise ValueError("outside")  # here
    return 1


@mistake("must take two arguments")  # here
def one_parameter(f):
    return 1


@mistake("loop that never ends")  # here
def endless(f, u):
    x = f.uv.x
    while True:
        x += 1


@pytest.mark.parametrize(("function", "message"), MISTAKES)
def test_the_message_names_the_line_and_the_cause(function, message):
    lines, first = inspect.getsourcelines(function)
    (line,) = [first + at for at, text in enumerate(lines) if text.endswith("# here\n")]
    with pytest.raises(fc.ShaderError, match=rf"^test_errors.py, line {line}: .*({message})"):
        trace_fragment(function, {"uv": vec2}, {"time": float_})


def test_some_of_numpys_functions_work():
    def fragment(f, u):
        across = np.cross(vec3(f.uv, 0), np.array([0, 0, f.uv.x * 2]))
        return np.where(across < 0, np.dot(across, across), np.clip(across, 0, 0.2))

    assert fc.shade(fragment, (1, 1)).color[0, 0].tolist() == [51, 128, 0, 255]


def cell(monkeypatch, name, source):
    """Run source as a notebook does: it has no file, but linecache knows it."""
    monkeypatch.setitem(linecache.cache, name, (len(source), None, source.splitlines(True), name))
    exec(compile(source, name, "exec"), namespace := {})
    return namespace["fragment"]


HALVES = "def fragment(f, u):\n    if f.uv.x > 0.5:\n        return {}\n    return 0\n"


def test_notebook_cells_can_branch(monkeypatch):
    for number, level in enumerate([1, 0.2]):
        fragment = cell(monkeypatch, f"<ipython-input-{number}>", HALVES.format(level))
        assert fc.shade(fragment, (2, 1)).color[0, :, 0].tolist() == [0, 255 * level]


def test_a_mistake_in_a_notebook_cell_has_its_line(monkeypatch):
    with pytest.raises(fc.ShaderError, match=r"^<ipython-input-7>, line 3: vec2 has no .w"):
        fc.shade(cell(monkeypatch, "<ipython-input-7>", HALVES.format("f.uv.w")))


def test_a_reloaded_module_is_read_again(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    for level in (1, 0.2):
        (tmp_path / "edited_shader.py").write_text(HALVES.format(level))
        fragment = importlib.import_module("edited_shader").fragment
        del sys.modules["edited_shader"]
        assert fc.shade(fragment, (2, 1)).color[0, 1, 0] == 255 * level


def test_without_source_only_a_per_pixel_branch_is_refused():
    script = """
import linecache
import facette as fc
from facette.shader import where
linecache.cache.clear()  # from Python 3.13 on, it has the text of -c
print(fc.shade(lambda f, u: where(f.uv.x > 0.5, 1, u.time), (2, 1), 0.2).color[0, :, 0])
try:
    fc.shade(lambda f, u: 1 if f.uv.x > 0.5 else 0)
except fc.ShaderError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    pixels, message = run.stdout.splitlines()
    assert pixels == "[ 51 255]"
    assert message.startswith("<string>, line 8: cannot branch on a per-pixel value")
    assert "put it in a file or a notebook cell" in message
    assert "use where(" in message

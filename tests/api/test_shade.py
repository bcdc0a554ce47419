"""`fc.shade`, `fc.shade_animation` and the command that calls them."""

import io
import sys
import types

import numpy as np
import pytest
from PIL import Image, ImageSequence

import facette as fc
from facette import gl
from facette.api.shade import draw_of
from facette.cli import main
from facette.raster import fullscreen
from facette.shader import discard, texture, vec3, vec4

SIZE = (4, 2)
# Red follows x and green y, from the lower left; blue is a time of 0.2.
GRADIENT = [[[x, y, 51, 255] for x in (32, 96, 159, 223)] for y in (191, 64)]

PYTHON = "from facette.shader import vec3\ndef fragment(f, u):\n    return vec3(f.uv, u.time)\n"
BOOK = """
#ifdef GL_ES
precision mediump float;
#endif
uniform vec2 u_resolution;
uniform float u_time;
void main() { gl_FragColor = vec4(gl_FragCoord.xy / u_resolution, u_time, 1.0); }
"""
TOY = """// void main() is not needed
void mainImage(out vec4 color, in vec2 at) { color = vec4(at / iResolution.xy, iTime, 0); }
"""
MODERN = """#version 300 es
precision highp float;
uniform float u_time; in vec2 v_texcoord; out vec4 color;
void main() { color = vec4(v_texcoord, u_time, 1); }
"""


def gradient(f, u):
    return vec3(f.coord.xy / u.resolution, u.time)


def pixel(fragment, **options):
    return fc.shade(fragment, (1, 1), **options).color[0, 0].tolist()


def toy(expression):
    return f"void mainImage(out vec4 c, vec2 at) {{ c = vec4({expression}, 1); }}"


@pytest.mark.parametrize("fragment", [gradient, BOOK, TOY, MODERN, "uniform float iTime;\n" + TOY])
def test_every_style_gives_the_same_frame(fragment):
    frame = fc.shade(fragment, SIZE, time=0.2)
    assert isinstance(frame, fc.Frame)
    assert frame.color.tolist() == GRADIENT


@pytest.mark.parametrize(("name", "text"), [("a.py", PYTHON), ("a.frag", BOOK), ("a b.GLSL", TOY)])
def test_files_may_be_saved_as_on_windows(name, text, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert fc.shade(str(tmp_path / name), SIZE, 0.2).color.tolist() == GRADIENT


def test_a_python_file_is_read_anew_and_can_import_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "palette", None)
    del sys.modules["palette"]
    (tmp_path / "palette.py").write_text("GREY = 0.2")
    for factor in (1, 2.0):
        source = f"from palette import GREY\ndef fragment(f, u): return GREY * {factor}"
        (tmp_path / "a.py").write_text(source)
        assert pixel(tmp_path / "a.py")[0] == 51 * factor


def test_results_are_grey_rgb_or_rgba_with_straight_alpha():
    def discarding(f, u):
        discard()
        return 1

    assert pixel(lambda f, u: 0.2) == [51, 51, 51, 255]
    assert pixel(lambda f, u: (2, -1, 0.2)) == [255, 0, 51, 255]
    assert pixel(lambda f, u: vec4(1, 0.4, 0, 0.2)) == [255, 102, 0, 51]
    assert pixel(discarding) == [0, 0, 0, 0]


def test_mouse_frame_and_uniforms_arrive():
    settings = {"mouse": (3, 4), "time": 2, "fps": 10, "uniforms": {"gain": 2}}
    assert pixel(lambda f, u: vec3(u.mouse, u.frame) * u.gain / 255, **settings)[:3] == [6, 8, 40]
    inputs = "vec3(iMouse.y + iMouse.z, iFrame, iFrameRate + 1.0 / iTimeDelta) / 255.0"
    assert pixel(toy(inputs), **settings)[:3] == [7, 20, 20]


def test_pictures_stand_upright_whatever_form_they_have(tmp_path):
    picture = np.array(GRADIENT, np.uint8)
    Image.fromarray(picture).save(tmp_path / "a.png")
    forms = [GRADIENT, picture / 255, Image.fromarray(picture), tmp_path / "a.png"]
    for form in [*forms, fc.shade(gradient, SIZE, 0.2), gl.Texture(picture[::-1])]:
        shown = fc.shade(lambda f, u: texture(u.image, f.uv), SIZE, textures={"image": form})
        assert shown.color.tolist() == GRADIENT
    source = toy("texture(iChannel2, at / iChannelResolution[2].xy).rgb")
    assert fc.shade(source, SIZE, textures={"iChannel2": picture}).color.tolist() == GRADIENT


@pytest.mark.parametrize("shim", ["", "uniform float iGlobalTime;", "#define iGlobalTime (iTime)"])
def test_old_shadertoy_names_work_with_or_without_a_shim(shim):
    source = shim + "\n" + toy("texture2D(iChannel0, at).rgb * iGlobalTime")
    assert pixel(source, time=0.5, textures={"iChannel0": [[100]]})[0] == 50


def test_a_channel_takes_the_type_of_its_texture():
    cube = gl.Texture(np.arange(6, dtype=np.uint8).reshape(6, 1, 1), "nearest", target="cube")
    source = toy("texture(iChannel0, vec3(0, 0, 1)).rgb")
    assert pixel(source, textures={"iChannel0": cube})[0] == 4


def test_repeated_calls_neither_trace_nor_link_again(monkeypatch):
    for fragment in (gradient, TOY):
        program = draw_of(fragment).program
        fc.shade(fragment, SIZE, 0.5)
        with monkeypatch.context() as patch:
            patch.setattr(fullscreen, "trace_fragment", None)
            patch.setattr("facette.gl.program.Link", None)
            assert pixel(fragment, time=1, mouse=(1, 2))[2] == 255
            assert pixel(fragment, time=np.float32(0.2))[2] == 51
            assert draw_of(fragment).program is program


LEVEL = 0.0


def level():
    return LEVEL


def test_a_changed_global_takes_effect_at_the_next_call(monkeypatch):
    for value in (0.2, 0.4):
        monkeypatch.setitem(globals(), "LEVEL", value)
        assert pixel(lambda f, u: level())[0] == value * 255


class Settings:
    level = 0.0


def test_whatever_else_a_shader_reads_takes_effect_too():
    module, array, table, own = types.ModuleType("settings"), np.zeros(3), {}, Settings()

    def read(settings):
        return settings.level

    fragments = [
        lambda f, u: value,
        lambda f, u: read(module),
        lambda f, u: array,
        lambda f, u: table["levels"][0],
        lambda f, u: own.level,
        lambda f, u: Settings.level,
        lambda f, u: next(stream),
    ]
    for value in (0.2, 0.4):
        module.level = Settings.level = array[0] = value
        table["levels"], stream = [value], iter([value])
        assert [pixel(fragment)[0] for fragment in fragments] == [value * 255] * len(fragments)


def test_a_uniform_may_change_its_type():
    def fragment(f, u):
        return u.color

    assert pixel(fragment, uniforms={"color": 0.2}) == [51, 51, 51, 255]
    assert pixel(fragment, uniforms={"color": (1, 0, 0)}) == [255, 0, 0, 255]


@pytest.mark.parametrize(
    ("fragment", "options", "message"),
    [
        (lambda f, u: f.uv, {}, r"line \d+: .* a grey level, a vec3 or a vec4, not vec2"),
        (lambda f, u: None, {}, "must return"),
        ("\n\n" + toy("tint"), {}, "the shader, line 3: .*tint"),
        (toy("texture(iChannel1, at).rgb"), {}, "reads the texture iChannel1; pass textures="),
        ("uniform vec3 tint;" + toy("tint"), {}, "reads the uniform tint; pass uniforms="),
        ("absent.frag", {}, "absent.frag: No such file"),
        ("", {}, "the shader holds no code"),
        ("a\0b", {}, "the shader, line 1"),
        (7, {}, "a function, GLSL text or a file, not int"),
        (gradient, {"size": (0, 4)}, "size"),
        (gradient, {"time": float("nan")}, "time"),
        (gradient, {"time": 1e308}, "time"),
        (gradient, {"mouse": (1, 2, 3)}, "mouse"),
        (gradient, {"uniforms": {"time": 1}}, "'time' is built in"),
        (gradient, {"textures": {"a": np.zeros((2, 2, 7))}}, "the texture 'a'"),
    ],
)
def test_bad_input_is_named(fragment, options, message):
    with pytest.raises(fc.Error, match=message):
        fc.shade(fragment, **options)


def test_an_animation_counts_time_and_frames():
    film = fc.shade_animation(
        toy("iTime, float(iFrame) / 255.0, 0"), SIZE, 0.2, duration=0.6, fps=5
    )
    assert [frame.color[0, 0, :2].tolist() for frame in film] == [[51, 1], [102, 2], [153, 3]]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, options, name="a.frag"):
        (tmp_path / name).write_text(source)
        return main(["shade", name, *options.split()])

    return run


def test_the_command_writes_a_picture(command):
    Image.new("RGB", (2, 2), (200, 100, 50)).save("in.png")
    source = "uniform vec3 tint;" + toy("texture(iChannel0, at).rgb * tint * iTime")
    options = "--size 4x2 --time 0.5 --uniform tint=1,2,0 --texture iChannel0=in.png"
    assert command(source, f"-o a.png {options}") == 0
    with Image.open("a.png") as picture:
        assert (picture.size, picture.getpixel((0, 0))) == (SIZE, (100, 100, 0, 255))


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.apng", "a.webp", "%02d.png", "a.mp4"])
def test_the_command_writes_animations(command, name, tmp_path):
    av = pytest.importorskip("av") if name == "a.mp4" else None
    assert command(toy("vec3(iTime)"), f"-o {name} --size 16 --frames 3 --fps 5") == 0
    levels = []
    for path in sorted(set(tmp_path.iterdir()) - {tmp_path / "a.frag"}):
        with av.open(path) if av else Image.open(path) as file:
            frames = [f.to_image() for f in file.decode()] if av else ImageSequence.Iterator(file)
            levels += [frame.convert("RGB").getpixel((8, 8))[0] for frame in frames]
    assert levels == pytest.approx([0, 51, 102], abs=3)


def test_progress_shows_only_on_a_terminal(command, monkeypatch):
    for is_terminal in (True, False):
        monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
        stream.isatty = lambda answer=is_terminal: answer
        command(TOY, "-o a.gif --size 4x2")
        assert ("0/90" in stream.getvalue()) == is_terminal


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("a.frag", "\n" + toy("at + vec3(1)"), "a.frag, line 2: "),
        ("a.frag", "", "a.frag holds no code"),
        ("a.py", "x = 1\ndef fragment(f, u:\n", "a.py, line 2: "),
        ("a.py", "\n\nimport absent", "a.py, line 3: ModuleNotFoundError"),
        ("a.py", "x = 1", "defines no function fragment(f, u)"),
    ],
)
def test_the_command_reports_a_bad_shader_in_one_line(command, capsys, name, source, message):
    assert command(source, "-o a.png", name) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line

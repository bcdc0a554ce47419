"""Commands, terminals and notebooks."""

import base64
import io
import re
import tempfile
import webbrowser
from pathlib import Path

import numpy as np
import pytest
from browsing import decibels
from PIL import Image
from staging import shot, wall

import facette as fc
from facette.cli import main
from facette.images import terminal

NAME = '"></iframe></script><img src=x>'
MODEL = f"o {NAME}\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "a.obj").write_text(MODEL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def visits(monkeypatch):
    """The addresses that are opened, on a Linux machine with no display."""
    addresses = []
    monkeypatch.setattr(webbrowser, "open", addresses.append)
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return addresses


def test_view_prints_the_path_and_opens_it_only_on_a_desktop(visits, capsys, monkeypatch):
    assert main(["view", "a.obj"]) == 0
    assert "<title>a.obj</title>" in Path(capsys.readouterr().out.strip()).read_text()
    monkeypatch.setenv("DISPLAY", ":0")
    assert main(["view", "a.obj", "--no-browser"]) == 0
    assert visits == []
    assert main(["view", "a.obj", "-o", "my page.html"]) == 0
    assert visits == [Path("my page.html").absolute().as_uri()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none.obj", "none.obj"),
        ("a.obj -o a.png", ".html"),
        ("a.obj --fps 0", "fps"),
        ("a.obj --animation walk", "walk"),
    ],
)
def test_view_names_a_mistake_and_leaves_nothing(arguments, message, visits, capsys):
    assert main(["view", *arguments.split()]) == 1
    assert message in capsys.readouterr().err and [*Path().iterdir()] == [Path("a.obj")]


def test_view_takes_a_shader_and_refuses_the_options_of_models(visits, capsys):
    Path("a.py").write_text("def fragment(f, u):\n    return f.uv.x\n")
    assert main("view a.py -o a.html --size 40x30".split()) == 0
    fc.export("a.py", "b.html", size=(40, 30), kind="webgl", title="a.py")
    assert Path("a.html").read_text() == Path("b.html").read_text()
    assert main("view a.py --azimuth 0".split()) == 1
    assert "--azimuth is for models" in capsys.readouterr().err


def test_what_a_page_cannot_do_is_refused_by_name():
    bent = fc.Camera.from_opencv(np.eye(3), np.eye(4), (8, 8), distortion=(0.1, 0, 0, 0))
    with pytest.raises(fc.Error, match="distortion"):
        fc.view(wall(), bent, browser=False)
    with pytest.raises(fc.Error, match="no option 'outputs'"):
        fc.view(wall(), outputs="depth", browser=False)


def test_the_shade_command_writes_a_page(tab):
    Path("a.py").write_text("def fragment(f, u):\n    return f.uv.x * u.gain\n")
    assert main("shade a.py -o a.html --size 40x30 --uniform gain=0.5".split()) == 0
    expected = fc.shade("a.py", (40, 30), uniforms={"gain": 0.5})
    assert decibels(tab.open(Path("a.html").absolute()).picture(), expected) > 45


def test_blocks_hold_two_pixels_each_and_leave_clear_ones_alone(capsys):
    red, blue, clear = (255, 0, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)
    frame = fc.Frame({"color": np.uint8([[red, clear, clear], [blue, blue, clear]])})
    frame.show(style="blocks")
    frame.show(style="blocks256")
    assert capsys.readouterr().out.replace("\x1b[", "<").splitlines() == [
        "<0;38;2;255;0;0;48;2;0;0;255m▀<0;38;2;0;0;255m▄<0m <0m",
        "<0;38;5;196;48;5;21m▀<0;38;5;21m▄<0m <0m",
    ]


def test_render_fits_its_picture_to_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("LINES", "50")
    assert main("render a.obj --terminal blocks".split()) == 0
    lines = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out).splitlines()
    assert [len(line) for line in lines] == [40] * 15 and "▀" in lines[7]


def test_show_may_come_before_the_model(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "linux")
    assert main("render --show a.obj --size 16x16".split()) == 0
    assert "▀" in capsys.readouterr().out


def test_an_unknown_style_is_refused_before_anything_is_written(capsys):
    assert main("render a.obj -o a.png --terminal ascii".split()) == 1
    assert "'ascii'" in capsys.readouterr().err and not Path("a.png").exists()


@pytest.mark.parametrize(
    ("style", "payload"), [("kitty", r"m=[01];([^\x1b]*)"), ("iterm", r":([^\a]*)")]
)
def test_graphics_protocols_carry_the_whole_picture(style, payload, capsys):
    assert main(f"render a.obj -o a.png --terminal {style}".split()) == 0
    data = base64.b64decode("".join(re.findall(payload, capsys.readouterr().out)))
    with Image.open(io.BytesIO(data)) as shown, Image.open("a.png") as saved:
        assert np.array_equal(shown, saved)


def test_sixels_are_columns_of_six_pixels(capsys):
    pixels = np.zeros((7, 5, 4), np.uint8)
    pixels[[0, 2]] = pixels[6, 1] = 255, 0, 0, 255
    terminal.show(pixels, "sixel")
    # Rows 0 and 2 are the bits 1 + 4, which from "?" make "D".
    expected = r'\x1bP0;1q"1;1;5;7#(\d+);2;100;0;0#\1!5D\$-#\1\?@\$-\x1b\\\n'
    assert re.fullmatch(expected, capsys.readouterr().out)


def test_a_frame_goes_to_pillow_numpy_and_matplotlib():
    from matplotlib.figure import Figure

    frame = shot(wall(half=0.5, color="red"))
    drawn = Figure().subplots().imshow(frame).get_array()
    assert all(np.array_equal(each, frame.color) for each in (frame, frame.to_pil(), drawn))


def test_a_notebook_shows_a_picture_a_film_and_a_view(tab, tmp_path, monkeypatch):
    import nbclient
    from nbformat.v4 import new_code_cell, new_notebook

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = [
        "import facette as fc\nscene = fc.load('a.obj')\nfc.render(scene, size=(40, 30))",
        "fc.render_turntable(scene, 3, (40, 30))",
        "scene",
    ]
    notebook = nbclient.execute(new_notebook(cells=[*map(new_code_cell, cells)]))
    (frame,), (film,), (view,) = (cell.outputs for cell in notebook.cells)

    with Image.open(io.BytesIO(base64.b64decode(frame.data["image/png"]))) as picture:
        assert np.array_equal(picture, fc.render("a.obj", size=(40, 30)))
    moving = re.search(r'base64,([^"]+)', film.data["text/html"])[1]
    with Image.open(io.BytesIO(base64.b64decode(moving))) as picture:
        assert (picture.n_frames, picture.size) == (3, (40, 30))

    (tmp_path / "cell.html").write_text(view.data["text/html"])
    inner = tab.open(tmp_path / "cell.html").page.frame_locator("iframe")
    inner.locator("canvas[aria-busy=false]").click()
    assert inner.locator("#report").text_content().startswith(f"{NAME}: object 0, face 0")
    assert tab.page.locator("img").count() == inner.locator("img").count() == 0

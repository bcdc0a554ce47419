import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import facette as fc
from facette.cli import main

TETRAHEDRON = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "part.obj").write_text(TETRAHEDRON)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    fc.set_threads(None)


def render(options):
    assert main(["render", "part.obj", "--size", "40x30", *options.split()]) == 0


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def test_the_main_job_gives_a_framed_smooth_picture_and_prints_nothing():
    result = python("-m", "facette", "render", "part.obj", "-o", "part.png")
    alpha = np.array(Image.open("part.png"))[..., 3]
    rows = np.flatnonzero(alpha.any(axis=1))
    assert alpha.shape == (600, 800) and len(np.unique(alpha)) == 5
    assert 0 < rows[0] < 60 and 540 < rows[-1] < 599
    assert result.stdout == result.stderr == ""


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("--view top --orthographic --threads 1", {"view": "top", "orthographic": True}),
        ("--azimuth -30 --elevation -1e1", {"azimuth": -30, "elevation": -10}),
        ("--up -z --fov 60 --margin 0.2", {"up": "-z", "fov": 60, "margin": 0.2}),
        ("--background 102030 --samples 1", {"background": "#102030", "samples": 1}),
        ("--background 255,0,9", {"background": (255, 0, 9)}),
        ("--eye -3,1,4", {"camera": fc.Camera.look_at((-3, 1, 4), (1, 1, 1))}),
        ("--eye 3,1,4 --target 0,0,0 --up z", {"camera": fc.Camera.look_at((3, 1, 4), up="z")}),
    ],
)
def test_options_mean_what_they_do_in_the_library(options, settings):
    render(f"-o out.png {options}")
    assert np.array_equal(Image.open("out.png"), fc.render("part.obj", size=(40, 30), **settings))


def test_an_environment_picture_colours_the_light():
    Image.new("RGB", (8, 4), "red").save("sky.png")
    render("-o out.png --environment sky.png")
    red, green, blue, _ = Image.open("out.png").getpixel((20, 18))
    assert red > 150 and green == blue == 0


def test_data_outputs_go_to_one_archive_or_to_a_file_each(folder):
    render("-o out.npz --outputs color,depth,face_id")
    render("-o out.png --outputs color,depth,face_id --bits 16 --depth-scale 100")
    with np.load("out.npz") as archive:
        assert np.array_equal(Image.open("out.png"), archive["color"])
        assert np.array_equal(Image.open("out.face_id.png"), archive["face_id"] + 1)
        assert Image.open("out.depth.png").getpixel((20, 18)) == round(
            archive["depth"][18, 20] * 100
        )


@pytest.mark.parametrize("name", ["turn.gif", "turn.png", "turn.webp"])
def test_a_turntable_is_an_animation(name):
    render(f"-o {name} --turntable --frames 5")
    with Image.open(name) as film:
        assert (film.n_frames, film.size) == (5, (40, 30))


def test_a_turntable_can_be_numbered_frames(folder):
    render("-o %02d.npy --turntable --frames 2")
    assert sorted(path.name for path in folder.glob("*.npy")) == ["00.npy", "01.npy"]


def test_a_sheet_has_a_cell_for_each_view():
    render("-o out.jpg --sheet")
    with Image.open("out.jpg") as sheet:
        assert sheet.size == (120, 60)


def test_a_files_animation_and_camera(samples):
    fox = str(samples / "gltf/Fox/Fox.glb")
    assert (
        main(["render", fox, *"-o run.gif --size 40 --play --animation Run --fps 5".split()]) == 0
    )
    with Image.open("run.gif") as film:
        assert film.n_frames == 6
    cameras = samples / "gltf/Cameras/Cameras.gltf"
    assert main(["render", str(cameras), *"-o own.png --size 40 --camera 1".split()]) == 0
    assert np.array_equal(Image.open("own.png"), fc.render(cameras, 1, (40, 40)))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.obj -o out.png", "absent.obj"),
        ("absent.obj -o out.tiff", "cannot write .tiff"),
        ("absent.obj -o nowhere/out.png", "folder nowhere does not exist"),
        ("absent.obj -o out.jpg --turntable", "cannot write .jpg"),
        ("part.obj -o out.gif", "add --turntable or --play"),
        ("part.obj -o out.gif --play", "no animation to play"),
        ("part.obj -o out.png --view above", "view must be one of"),
        ("part.obj -o out.png --eye 1,2,3 --view top", "--eye cannot go with --view"),
        ("part.obj -o out.png --camera 0", "no camera 0"),
        ("part.obj -o out.jpg --outputs depth --bits 16", "only .png holds 16 bits"),
        ("part.obj -o out.png --threads 0", "number of threads"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(line, message, capsys, folder):
    assert main(["render", *line.split()]) == 1
    (printed,) = capsys.readouterr().err.splitlines()
    assert printed.startswith("facette: error: ") and message in printed
    assert [path.name for path in folder.iterdir()] == ["part.obj"]


def test_a_misspelt_value_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["render", "part.obj", "-o", "out.png", "--size", "big"])
    (printed,) = capsys.readouterr().err.splitlines()
    assert "'big' is not WIDTHxHEIGHT" in printed


def test_a_warning_is_one_line_and_the_model_still_shows(capsys, folder):
    (folder / "part.obj").write_text("mtllib lost.mtl\n" + TETRAHEDRON)
    render("-o out.png")
    (printed,) = capsys.readouterr().err.splitlines()
    assert printed.startswith("facette: warning: ") and "lost.mtl" in printed
    assert np.any(Image.open("out.png"))


def test_ctrl_c_ends_quietly(capsys, monkeypatch):
    def interrupted(args):
        raise KeyboardInterrupt

    monkeypatch.setattr("facette.cli.options.load_model", interrupted)
    assert main(["info", "part.obj"]) == 130
    assert capsys.readouterr() == ("", "")


def test_info_gives_counts_and_measures(capsys):
    assert main(["info", "part.obj", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["triangles"], facts["bounds"]) == (4, [[0, 0, 0], [2, 2, 2]])
    assert facts["area"] == pytest.approx(6 + 2 * 3**0.5)
    assert main(["info", "part.obj"]) == 0
    assert "triangles   4\n" in capsys.readouterr().out


@pytest.mark.parametrize("line", ["--version", "render --help"])
def test_help_and_version_load_no_numpy(line):
    result = python("-X", "importtime", "-m", "facette", *line.split())
    assert "facette" in result.stdout and "numpy" not in result.stderr

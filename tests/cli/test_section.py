import numpy as np
import pytest
from PIL import Image

import facette as fc
from facette.cli import main

BOX = fc.shapes.box(2)


@pytest.fixture(autouse=True)
def cube(tmp_path, monkeypatch):
    lines = ["v {} {} {}".format(*vertex) for vertex in BOX.vertices]
    lines += ["f {} {} {} {}".format(*face + 1) for face in BOX.faces]
    (tmp_path / "cube.obj").write_text("\n".join(lines))
    monkeypatch.chdir(tmp_path)


def render(options):
    return main(["render", "cube.obj", "-o", "cube.png", "--size", "40x30", *options.split()])


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("--section z", {"clip_planes": fc.Plane(0, 0, -1, cap=True)}),
        ("--section=-z=75% --cap red", {"clip_planes": fc.Plane(0, 0, 1, -0.5, cap="red")}),
        ("--section x=0.25 --cap none", {"clip_planes": fc.Plane(-1, 0, 0, 0.25)}),
        ("--section 0,-1,-1,0 --hatch", {"clip_planes": fc.Plane(0, -1, -1, cap="hatch")}),
        ("--color red --material unlit --opacity 0.5", {"material": fc.Unlit("red", opacity=0.5)}),
    ],
)
def test_options_give_the_picture_of_the_library(options, settings):
    assert render(options) == 0
    expected = fc.render(fc.Mesh(BOX.vertices, BOX.faces, **settings), size=(40, 30)).color
    assert np.abs(np.asarray(Image.open("cube.png"), int) - expected).max() <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--section z=5", "misses the model, which spans -1 to 1"),
        ("--section 0,0,0,1", "normal"),
        ("--cap red", "--cap needs --section"),
    ],
)
def test_a_section_that_cannot_be_made_is_refused(options, message, capsys):
    assert render(options) != 0
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("lens", ["", "--orthographic"])
def test_a_floor_leaves_the_model_large_and_whole(lens):
    def rows(options):
        assert render(f"--size 120x90 --color red --outputs object_id -o ids.npy {options}") == 0
        return np.flatnonzero((np.load("ids.npy") == 0).any(axis=1))

    alone, standing = rows(lens), rows(f"{lens} --floor mirror")
    assert len(standing) > 0.8 * len(alone)
    assert 0 < standing[0] < standing[-1] < 89

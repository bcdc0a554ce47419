"""A photo as the background."""

import numpy as np
import pytest
from PIL import Image
from staging import data, shot, wall

import facette as fc
from facette.cli import main

PHOTO = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
STRIPES = np.uint8([[(255, 0, 0), (0, 255, 0), (0, 0, 255)]]).repeat(40, 1).repeat(40, 0)


@pytest.mark.parametrize("samples", [1, 4])
def test_the_photo_comes_through_exactly_and_the_data_ignore_it(samples):
    square = wall(half=0.4, material=fc.Unlit("red"))
    frame = data(square, background=PHOTO, samples=samples)
    expected = PHOTO.copy()
    expected[14:34, 22:42] = 255, 0, 0
    assert np.array_equal(frame.color[..., :3], expected) and (frame.color[..., 3] == 255).all()
    assert np.array_equal(frame.depth, data(square).depth)


def test_a_translucent_overlay_is_blended_with_it():
    color = shot(wall(half=5, material=fc.Unlit("white", opacity=0.5)), background=PHOTO).color
    assert np.abs(color[..., :3] - (PHOTO / 2 + 127.5)).max() <= 1


@pytest.mark.parametrize(
    "convert", [Image.fromarray, lambda p: p / 255, lambda p: p * np.uint16(257)]
)
def test_any_kind_of_pixels_gives_the_frame_its_size(convert):
    assert np.array_equal(fc.render([], background=convert(PHOTO)).color[..., :3], PHOTO)


def test_a_grey_photo_and_one_with_alpha():
    grey = fc.render([], background=PHOTO[..., 0]).color
    assert (grey[..., :3] == PHOTO[..., :1]).all()
    veil = np.full((4, 4, 4), (255, 255, 0, 100), np.uint8)
    assert np.array_equal(fc.render([], background=veil).color, veil)


def test_it_is_cropped_to_cover_the_frame_but_stretched_with_a_calibrated_camera():
    cropped = fc.render([], size=(20, 40), background=STRIPES).color
    assert (cropped[..., :3] == (0, 255, 0)).all()
    stretched = shot([], background=STRIPES).color[24, [5, 32, 58], :3]
    assert np.array_equal(stretched, 255 * np.eye(3))


def test_the_command_keeps_the_size_of_the_photo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")
    (tmp_path / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert main(["render", "part.obj", "-o", "out.png", "--background", "photo.png"]) == 0
    assert np.array_equal(np.array(Image.open("out.png"))[0, :, :3], PHOTO[0])
    assert main(["render", "part.obj", "-o", "out.png", "--background", "absent.jpg"]) == 1
    assert "absent.jpg" in capsys.readouterr().err


def test_floats_beyond_1_are_refused():
    with pytest.raises(fc.Error, match="from 0 to 1"):
        fc.render([], background=PHOTO.astype(float))

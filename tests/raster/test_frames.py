"""Frames, films and the arguments of the calls that make them."""

import numpy as np
import pytest
from PIL import Image
from staging import CENTRE, camera, data, shot, wall

import facette as fc


@pytest.fixture
def frame():
    return data(wall(half=0.5, slope=(0.5, 0), color="red"))


def sliding_box():
    node = fc.Node(fc.shapes.box())
    slide = fc.Channel(node, "translation", [0, 1], [(0, 0, 0), (5, 0, 0)])
    return fc.Scene(node, animations=[fc.Animation([slide], "slide")])


def touches_the_border(frame):
    alpha = frame.color[..., 3]
    return alpha[[0, -1]].any() or alpha[:, [0, -1]].any()


def test_the_size_is_the_calls_or_the_cameras_or_640_by_480():
    assert shot(wall(), size=(32, 24)).size == (32, 24)
    assert shot(wall()).size == (64, 48)
    assert np.asarray(fc.render(wall())).shape == (480, 640, 4)


def test_a_scenes_own_camera_is_chosen_by_name_or_index():
    scene = fc.Scene([wall(half=0.3), fc.Camera(), camera(name="probe")])
    for choice in (1, "probe"):
        assert np.array_equal(fc.render(scene, choice, (64, 48)).color, shot(scene).color)


def test_a_trimesh_object_renders():
    trimesh = pytest.importorskip("trimesh")
    assert fc.render(trimesh.creation.box(), size=(9, 9)).color[4, 4, 3] == 255


def test_an_output_that_was_not_asked_for_says_how_to_get_it():
    with pytest.raises(fc.Error, match=r"no depth; render it with outputs=\('color', 'depth'\)"):
        _ = shot(wall()).depth


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": ("depht",)}, "no output 'depht'"),
        ({"outputs": ()}, "outputs is empty"),
        ({"samples": 3}, "samples must be 1 or 4"),
        ({"size": (0, 4)}, "size must be a positive"),
        ({"size": (10**6, 10**6)}, "from 1 to 16384"),
        ({"background": "blurple"}, "background: 'blurple'"),
        ({"camera": 0}, "no camera 0"),
        ({"camera": np.eye(4)}, "camera must be a Camera"),
        ({"camera": camera(), "view": "top"}, "cannot go with a camera"),
        ({"veiw": "top"}, "no option 'veiw'"),
        ({"animation": "walk"}, "no animation 'walk'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(fc.Error, match=message):
        fc.render(wall(), **options)


def test_films_and_sheets_take_no_camera():
    for call in (fc.render_turntable, fc.render_sheet):
        with pytest.raises(fc.Error, match="cameras"):
            call(wall(), camera=camera())


def test_arrays_are_saved_exactly(frame, tmp_path):
    frame.save(tmp_path / "a.png")
    frame.save(tmp_path / "a.npy", "depth")
    frame.save(tmp_path / "a.npz")
    assert np.array_equal(Image.open(tmp_path / "a.png"), frame.color)
    assert np.array_equal(np.load(tmp_path / "a.npy"), frame.depth)
    with np.load(tmp_path / "a.npz") as archive:
        assert tuple(archive) == frame.outputs
        assert np.array_equal(archive["normal"], frame.normal)


def test_sixteen_bit_depth_is_in_millimetres_and_ids_count_from_one(frame, tmp_path):
    frame.save_all(tmp_path / "a.png", bits=16)
    depth, ids = (np.array(Image.open(tmp_path / f"a.{n}.png")) for n in ("depth", "object_id"))
    assert (depth[CENTRE], depth[0, 0], ids[CENTRE], ids[0, 0]) == (2010, 0, 1, 0)


def test_depth_that_does_not_fit_sixteen_bits_is_refused(frame, tmp_path):
    with pytest.raises(fc.Error, match="does not fit 16 bits; give a depth scale below"):
        frame.save(tmp_path / "a.png", "depth", bits=16, depth_scale=1e5)
    assert not list(tmp_path.iterdir())


def test_pictures_of_data_are_legible(frame):
    depth = frame.picture("depth")
    assert depth[24, 22, 0] > depth[24, 40, 0] + 100
    assert frame.picture("normal")[CENTRE].tolist() == [185, 128, 13, 255]
    assert len(np.unique(frame.picture("triangle_id").reshape(-1, 4), axis=0)) == 3
    for name in frame.outputs[1:]:
        assert np.array_equal(frame.picture(name)[..., 3] > 0, frame.object_id == 0)


def test_a_turntable_keeps_a_long_model_in_every_picture():
    film = fc.render_turntable(fc.shapes.box((5, 1, 0.3)), 12, (64, 48))
    assert len({frame.color.tobytes() for frame in film[:6]}) == 6
    assert not any(map(touches_the_border, film))


def test_an_animation_plays_within_one_framing(tmp_path):
    film = fc.render_animation(sliding_box(), size=(64, 48), fps=10, view="front")
    columns = [np.nonzero(frame.color[..., 3])[1].mean() for frame in film]
    assert len(film) == 10 and (np.diff(columns) > 2).all()
    assert not any(map(touches_the_border, film))
    film.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (10, 100)


def test_a_turntable_can_play_the_animation():
    still, playing = (
        fc.render_turntable(sliding_box(), 8, (64, 48), play=play) for play in (False, True)
    )
    assert not any(map(touches_the_border, playing))
    assert playing[4].color[..., 3].sum() < still[4].color[..., 3].sum() / 2


def test_a_sheet_holds_each_view():
    cone = fc.shapes.cone()
    sheet = fc.render_sheet(cone, ["front", "top"], (40, 30), labels=False)
    assert np.array_equal(sheet.color[:, 40:], fc.render(cone, size=(40, 30), view="top").color)

import sys
import tracemalloc
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image, ImageSequence

import facette as fc
from facette import images


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(1, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def opened(path):
    with Image.open(path) as image:
        return np.asarray(image)


@contextmanager
def room_for(size):
    """A limit on file size cuts a write short as a full disk does."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch.object(sys, "dont_write_bytecode", True):  # an import would leave half a .pyc
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def moving_square(count=4, background=(0, 0, 0, 0)):
    for number in range(count):
        frame = np.full((9, 17, 4), background, np.uint8)
        frame[2:6, 4 * number : 4 * number + 4] = (201, 30 + number, 7, 255)
        yield frame


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 2), (5, 7, 3), (1, 1, 4), (700, 500, 4)])
def test_png_is_lossless(tmp_path, shape):
    images.write_image(tmp_path / "a.PNG", noise(*shape)[::-1])
    assert np.array_equal(opened(tmp_path / "a.PNG"), noise(*shape)[::-1])


def test_png_keeps_sixteen_bits(tmp_path):
    images.write_image(tmp_path / "a.png", noise(6, 5, dtype=np.uint16))
    assert np.array_equal(opened(tmp_path / "a.png"), noise(6, 5, dtype=np.uint16))


def test_floats_run_from_zero_to_one(tmp_path):
    images.write_image(tmp_path / "a.png", [[0.0, 0.2, 7.0, np.nan]])
    assert opened(tmp_path / "a.png").tolist() == [[0, 51, 255, 0]]


def test_webp_is_lossless_by_default(tmp_path):
    images.write_image(tmp_path / "a.webp", noise(9, 9, 4))
    assert np.array_equal(opened(tmp_path / "a.webp"), noise(9, 9, 4))


def test_jpeg_shows_white_behind_translucent_pixels(tmp_path):
    images.write_image(tmp_path / "a.jpg", np.full((8, 8, 4), (255, 0, 0, 128), np.uint8))
    assert opened(tmp_path / "a.jpg")[4, 4].tolist() == pytest.approx([255, 127, 127], abs=2)


def test_arrays_are_kept_as_they_are(tmp_path):
    depth = np.array([[1.5, np.inf]], np.float32)
    images.write_image(tmp_path / "a.NPY", depth)
    images.write_arrays(tmp_path / "a.npz", {"depth": depth})
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["depth"].tolist() == np.load(tmp_path / "a.NPY").tolist() == [[1.5, np.inf]]


@pytest.mark.parametrize(
    ("name", "picture", "message"),
    [
        ("none/a.png", noise(2, 2), "folder .*none does not exist"),
        ("a.xyz", noise(2, 2), r"cannot write \.xyz.*\.png"),
        ("a", noise(2, 2), "no extension"),
        ("a.png", noise(2, 2, 5), r"not \(2, 2, 5\)"),
        ("a.png", np.array([[-1]]), r"\.npy"),
        ("a.webp", noise(1, 16384), "at most 16383"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_nothing(tmp_path, name, picture, message):
    with pytest.raises(fc.Error, match=message):
        images.write_image(tmp_path / name, picture)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.npy", "a.gif", "a.mp4"])
def test_a_write_that_stops_short_leaves_the_earlier_file(tmp_path, name):
    path, frames = tmp_path / name, noise(2, 99, 99, 3)
    path.write_bytes(b"earlier")
    with pytest.raises(fc.FileError, match=f"{name}: cannot write"), room_for(3000):
        if path.suffix in images.IMAGE_EXTENSIONS:
            images.write_image(path, frames[0])
        else:
            images.write_animation(path, frames)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_a_new_file_has_ordinary_permissions(tmp_path):
    (tmp_path / "plain").write_bytes(b"")
    images.write_image(tmp_path / "a.png", noise(2, 2))
    assert (tmp_path / "a.png").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("background", [(0, 0, 0, 0), (9, 9, 9, 255)])
@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.apng", "a.WEBP"])
def test_animations_keep_frames_timing_and_transparency(tmp_path, name, background):
    images.write_animation(tmp_path / name, moving_square(4, background), fps=20)
    with Image.open(tmp_path / name) as image:
        frames = [np.array(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image)]
        assert (image.info["duration"], image.info["loop"]) == (50, 0)
    for frame, expected in zip(frames, moving_square(4, background), strict=True):
        frame[frame[..., 3] == 0] = 0
        assert np.array_equal(frame, expected)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_frames_may_repeat_be_empty_and_share_one_array(tmp_path, name):
    spots = [None, (3, 5), (3, 5), (8, 0), None, (0, 10)]

    def frames():
        picture = np.zeros((9, 11, 4), np.uint8)
        for spot in spots:
            picture[:] = 0
            if spot:
                picture[spot] = 200, 30, 0, 255
            yield picture

    images.write_animation(tmp_path / name, frames())
    with Image.open(tmp_path / name) as image:
        alphas = [
            np.array(frame.convert("RGBA"))[..., 3] for frame in ImageSequence.Iterator(image)
        ]
    assert [tuple(np.argwhere(alpha).ravel()) or None for alpha in alphas] == spots


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_a_long_animation_is_not_held_in_memory(tmp_path, name):
    def peak(count):
        frames = (np.full((512, 512, 4), 255 - number, np.uint8) for number in range(count))
        tracemalloc.start()
        try:
            images.write_animation(tmp_path / name, frames)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(60) < peak(36) + 4 * 2**20  # a frame takes 1 MiB
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_lossy_webp_animations_keep_alpha(tmp_path):
    images.write_animation(tmp_path / "a.webp", moving_square(4, (0, 0, 0, 0)), quality=80)
    with Image.open(tmp_path / "a.webp") as image:
        alphas = [np.array(frame)[..., 3] for frame in ImageSequence.Iterator(image)]
    assert np.array_equal(alphas, [frame[..., 3] for frame in moving_square(4, (0, 0, 0, 0))])


def test_a_gif_lasts_as_long_as_asked_despite_its_coarse_clock(tmp_path):
    frames = (np.full((2, 2), level, np.uint8) for level in range(60))
    images.write_animation(tmp_path / "a.gif", frames, fps=60)
    with Image.open(tmp_path / "a.gif") as image:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(image)]
    assert sum(delays) == 1000
    assert min(delays) >= 20


def test_a_gif_keeps_smooth_shading(tmp_path):
    shaded = np.rint(np.linspace(0, 1, 600)[None, :, None] * [250, 180, 90]).astype(np.uint8)
    images.write_animation(tmp_path / "a.gif", [shaded, shaded[:, ::-1]])
    error = images.read_image(tmp_path / "a.gif")[..., :3].astype(int) - shaded
    assert np.abs(error).max() <= 2


def test_a_gif_of_many_colours_is_dithered_to_the_right_average(tmp_path):
    colors = noise(40, 40, 3) // 2 + 64
    images.write_animation(tmp_path / "a.gif", [colors.repeat(4, axis=0).repeat(4, axis=1)])
    blocks = images.read_image(tmp_path / "a.gif")[..., :3].reshape(40, 4, 40, 4, 3).astype(int)
    mixed = np.linalg.norm(blocks.mean(axis=(1, 3)) - colors, axis=-1)
    nearest = np.linalg.norm(blocks - colors[:, None, :, None], axis=-1).min(axis=(1, 3))
    assert mixed.mean() < 0.8 * nearest.mean()


@pytest.mark.parametrize("pattern", ["f%03d.png", "f{:03d}.png"])
def test_numbered_frames(tmp_path, pattern):
    images.write_animation(tmp_path / pattern, moving_square(2))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f000.png", "f001.png"]
    assert opened(tmp_path / "f001.png")[3, 5].tolist() == [201, 31, 7, 255]


def test_mp4_takes_odd_sizes(tmp_path):
    av = pytest.importorskip("av")
    images.write_animation(tmp_path / "a.mp4", moving_square(), fps=25)
    with av.open(tmp_path / "a.mp4") as video:
        assert video.streams.video[0].average_rate == 25
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert np.shape(frames) == (4, 10, 18, 3)
    assert frames[3][3, 14].tolist() == pytest.approx([201, 33, 7], abs=25)
    assert frames[3][8, 1].min() > 240


def test_mp4_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(fc.FileError, match=r"facette\[video\]"):
        images.write_animation(tmp_path / "a.mp4", moving_square())


@pytest.mark.parametrize(
    ("frames", "message"), [([], "at least one frame"), ([noise(2, 2), noise(2, 3)], "1 is 3x2")]
)
def test_a_failed_animation_leaves_nothing(tmp_path, frames, message):
    with pytest.raises(fc.Error, match=message):
        images.write_animation(tmp_path / "a.gif", frames)
    assert list(tmp_path.iterdir()) == []


def test_a_contact_sheet_fills_rows_first():
    sheet = images.contact_sheet(np.full((1, 1), level, np.uint8) for level in (1, 2, 3))
    assert sheet[..., 0].tolist() == [[1, 2], [3, 1]]


def test_labels_mark_only_the_corner():
    sheet = images.contact_sheet([np.full((60, 60), 128, np.uint8)], labels=["top"])
    assert sheet[:25, :, 0].min() < 100
    assert (sheet[25:, :, 0] == 128).all()

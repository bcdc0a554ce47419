import io
import random
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import facette as fc
from facette import images


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "value", "format", "rgba"),
    [
        ("1", 1, "PNG", (255, 255, 255, 255)),
        ("L", 70, "PNG", (70, 70, 70, 255)),
        ("LA", (70, 9), "PNG", (70, 70, 70, 9)),
        ("I;16", 100 * 257, "PNG", (100, 100, 100, 255)),
        ("F", 0.2, "TIFF", (51, 51, 51, 255)),
        ("RGB", (1, 2, 3), "BMP", (1, 2, 3, 255)),
        ("RGBA", (1, 2, 3, 4), "TGA", (1, 2, 3, 4)),
        ("CMYK", (255, 0, 0, 0), "TIFF", (0, 255, 255, 255)),
    ],
)
def test_every_mode_becomes_rgba(mode, value, format, rgba):
    pixels = images.read_image(encoded(Image.new(mode, (3, 2), value), format))
    assert pixels.dtype == np.uint8
    assert pixels.tolist() == [[list(rgba)] * 3] * 2


@pytest.mark.parametrize("shape", [(701, 300), (3, 70_000)])
def test_a_large_picture_keeps_every_row(shape):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    image = image.convert("P")
    pixels = images.read_image(encoded(image, transparency=40, compress_level=0))
    assert np.array_equal(pixels[..., :3], image.convert("RGB"))
    assert np.array_equal(pixels[..., 3] == 0, np.array(image) == 40)


def test_a_palette_keeps_its_transparency():
    image = Image.fromarray(np.array([[0, 1]], np.uint8))
    image.putpalette([10, 20, 30, 40, 50, 60])
    pixels = images.read_image(encoded(image, transparency=bytes([7, 255])))
    assert pixels.tolist() == [[[10, 20, 30, 7], [40, 50, 60, 255]]]


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_an_oversized_picture_is_refused_from_its_header(side):
    data = bytearray(encoded(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(images.ImageTooLarge, match=r"big\.png.*limit is 134,217,728"):
        images.read_image(bytes(data), "big.png")


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(fc.FileError, match=r"none\.png: cannot read"):
        images.read_image(tmp_path / "none.png")


HDR_HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
# Red is a run, green is spelled out, blue is two runs and the exponent is a run.
HDR_ROW = bytes([2, 2, 0, 8, 136, 128, 8, *range(8), 132, 0, 132, 64, 136, 131])


def test_radiance_runs_keep_values_above_one():
    pixels = images.read_linear_image(HDR_HEADER + b"-Y 2 +X 8\n" + HDR_ROW * 2)
    assert pixels.shape == (2, 8, 3)
    assert pixels[1, 5].tolist() == [4, 5 / 32, 2]


def test_flat_radiance_may_start_at_the_bottom():
    data = HDR_HEADER + b"+Y 2 +X 1\n" + bytes([128, 0, 0, 129, 0, 0, 128, 128])
    assert images.read_linear_image(data).tolist() == [[[0, 0, 0.5]], [[1, 0, 0]]]
    assert images.read_image(data).tolist() == [[[0, 0, 188, 255]], [[255, 0, 0, 255]]]


def test_a_truncated_radiance_picture_is_refused():
    with pytest.raises(fc.FileError, match="ends early"):
        images.read_linear_image(HDR_HEADER + b"-Y 2 +X 8\n" + HDR_ROW + HDR_ROW[:-3])


def test_damaged_pictures_raise_only_facette_errors():
    rng = random.Random(1)
    image = Image.linear_gradient("L").resize((16, 16)).convert("RGB")
    seeds = [encoded(image, format) for format in ("PNG", "JPEG", "WEBP", "GIF")]
    refused = 0
    for seed in [*seeds, HDR_HEADER + b"-Y 2 +X 8\n" + HDR_ROW * 2] * 30:
        data = bytearray(seed[: rng.randrange(20, 2 * len(seed))])
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(4)
        try:
            assert images.read_image(bytes(data)).shape[2] == 4
        except fc.FileError:
            refused += 1
    assert refused > 30


def test_srgb_curve():
    assert images.srgb_to_linear([0, 0.02, 0.5, 1]) == pytest.approx(
        [0, 0.001548, 0.214041, 1], 1e-4
    )
    levels = np.arange(256, dtype=np.uint8)
    assert (np.rint(images.linear_to_srgb(images.srgb_to_linear(levels)) * 255) == levels).all()


def test_a_photo_is_turned_as_its_exif_says(tmp_path):
    photo, exif = Image.new("RGB", (32, 16), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 16, 16))
    exif[0x0112] = 6  # the stored left side is the top
    photo.save(tmp_path / "photo.jpg", exif=exif)
    assert images.read_image(tmp_path / "photo.jpg")[[4, 28], 8, :3].argmax(axis=1).tolist() == [
        0,
        2,
    ]
    assert images.read_image(tmp_path / "photo.jpg", upright=False).shape == (16, 32, 4)

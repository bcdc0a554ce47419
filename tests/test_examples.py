"""Every script in examples/ passes its own tests, and has an up-to-date picture in the gallery."""

import importlib

import gallery
import numpy as np
import pytest
from PIL import Image

TESTS = [
    pytest.param(test, id=f"{example}.{name}")
    for example in gallery.EXAMPLES
    for name, test in vars(importlib.import_module(example)).items()
    if name.startswith("test_")
]


@pytest.mark.parametrize("test", TESTS)
def test_example(test):
    test()


@pytest.mark.parametrize("example", gallery.EXAMPLES)
def test_the_gallery_shows_what_the_example_draws(example, tmp_path):
    path = gallery.regenerate(example, tmp_path)
    with Image.open(path) as new, Image.open(gallery.GALLERY / path.name) as old:
        assert new.size == old.size
        difference = np.asarray(new.convert("RGBA"), int) - np.asarray(old.convert("RGBA"))
    # A GIF's palette and dithering may differ between versions of Pillow.
    allowed = 4 if path.suffix == ".gif" else 0.25
    assert np.abs(difference).mean() < allowed, f"run `python examples/gallery.py {example}`"

"""The page shows what the CPU renders."""

import importlib
import inspect

import gallery
import numpy as np
import pytest
import showcase
from browsing import Tab, decibels
from staging import camera, wall

import facette as fc
from facette import gl
from facette.api import series
from facette.shader import texture, vec3, vec4

SIZE = (200, 150)
WITHOUT_EXTENSIONS = """
    const { getExtension } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getExtension = function (name) {
        return /clip_control|float_linear/.test(name) ? null : getExtension.call(this, name);
    };"""


class Called(Exception):
    pass


def first_call(example, monkeypatch):
    """How an example first calls for a picture: the function, and its arguments by name."""
    render, shade = fc.render, fc.shade

    def stop(called, stand_in):
        def stopped(*arguments, **options):
            given = inspect.signature(called).bind(*arguments, **options).arguments
            raise Called(stand_in, given | given.pop("options", {}))

        return stopped

    module = importlib.import_module(example)
    with monkeypatch.context() as patch:
        for owner in (fc, series):
            patch.setattr(owner, "render", stop(render, render))
        for name in ("shade", "shade_animation"):
            patch.setattr(fc, name, stop(getattr(fc, name), shade))
        with pytest.raises(Called) as called:
            next(iter(module.frames())) if hasattr(module, "frames") else module.picture()
    function, given = called.value.args
    unwanted = ("options", "outputs", "duration", "frames")
    return function, {name: value for name, value in given.items() if name not in unwanted}


@pytest.mark.parametrize(
    "example",
    [
        name
        for name, path in gallery.EXAMPLES.items()
        if any(call in path.read_text() for call in ("fc.render(", "fc.render_turn", "fc.shade"))
    ],
)
def test_the_gallery(example, opened, monkeypatch):
    function, given = first_call(example, monkeypatch)
    subject = given.pop("scene" if function is fc.render else "fragment")
    frame = function(subject, **given | {"size": SIZE})
    if function is fc.render:
        given = {name: given[name] for name in given.keys() - set(series.FRAMING)}
        given["camera"] = frame.camera
    tab = opened(subject, **given | {"size": frame.size, "play": False})
    assert decibels(tab.picture(), frame) > 35


@pytest.mark.parametrize("effect", showcase.EFFECTS)
def test_every_effect_follows_the_camera(effect, opened):
    (scene, options), first = effect(), WITHOUT_EXTENSIONS * (effect is showcase.materials)
    tab = opened(scene, size=showcase.SIZE, first=first, **options)
    tab.drag((100, 70), (40, 80))
    picture = tab.picture()
    view = eval(tab.copied("Copy Python"), {"fc": fc})
    options.pop("orthographic", None)
    frame = fc.render(scene, view, outputs=showcase.OUTPUTS, **options)
    assert view.eye[0] > abs(view.eye[2]) and decibels(picture, frame) > 35


def test_a_fine_screen_gets_more_pixels_and_lines_as_wide(chromium, tmp_path):
    line = fc.shapes.lines([(-1, 0, 2), (1, 0, 2)], color="red", line_width=4)
    photo = np.uint8(np.random.default_rng(0).integers(0, 256, (48, 64, 3)) * (0, 1, 1))
    fc.export(line, tmp_path / "a.html", camera(), kind="webgl", background=photo)
    with chromium.new_context(device_scale_factor=2) as context:
        tab = Tab(context.new_page()).open(tmp_path / "a.html")
        picture = tab.picture()
        assert "size=(64, 48)" in tab.copied("Copy Python")
    assert picture[:, 64, 0].sum() / 255 == pytest.approx(8, abs=0.1)
    assert np.array_equal(picture[:40, :, :3], photo[:20].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("CesiumMan/CesiumMan.glb", {"time": 0.71}),
        ("AlphaBlendModeTest/AlphaBlendModeTest.glb", {"background": "navy"}),
        ("MeshPrimitiveModes/MeshPrimitiveModes.gltf", {"orthographic": True}),
    ],
)
def test_textured_skinned_and_translucent_samples(name, options, samples, opened):
    scene = fc.load(samples / "gltf" / name)
    frame = fc.render(scene, size=SIZE, **options)
    options = {name: value for name, value in options.items() if name != "orthographic"}
    assert decibels(opened(scene, frame.camera, **options).picture(), frame) > 35


def test_the_bunny_is_small_and_whole(samples, opened, tmp_path):
    scene = fc.load(samples / "models" / "stanford-bunny.obj")
    assert decibels(opened(scene, size=SIZE).picture(), fc.render(scene, size=SIZE)) > 35
    assert (tmp_path / "page.html").stat().st_size < 1_500_000


def test_layers_are_peeled_until_none_is_left(opened):
    colors = ["red", "lime"] * 10
    walls = [wall(2 + z / 10, material=fc.Unlit(c, opacity=0.25)) for z, c in enumerate(colors)]
    picture = opened(walls, camera(), samples=1, background="black").picture()
    red = 255 * sum(0.25 * 0.75**layer for layer in range(0, 20, 2))
    assert picture[24, 32].tolist() == pytest.approx([red, 0.75 * red, 0, 255], abs=2)


def test_depth_holds_far_from_the_origin_without_clip_control(opened):
    near, far = wall(100, 20, material=fc.Unlit("red")), wall(100.01, 90, material=fc.Unlit("blue"))
    scene = fc.Node(children=[near, far], translation=(5e6, 0, 0))
    view = fc.Camera.look_at((5e6, 0, 0), (5e6, 0, 1), size=(64, 48))
    picture = opened(scene, view, first=WITHOUT_EXTENSIONS).picture()
    assert picture[24, 32].tolist() == [255, 0, 0, 255]
    assert decibels(picture, fc.render(scene, view)) > 35


def test_textures_can_be_kept_exact(opened, tmp_path):
    y, x = np.mgrid[:256, :256]
    grain = np.random.default_rng(0).integers(0, 4, (256, 256, 3))
    photo = np.uint8(np.dstack([x, y, x + y]) * 0.45 + grain)
    scene = wall(material=fc.Unlit(texture=fc.Texture(photo, filter="nearest", mipmap=None)))
    view = fc.Camera.look_at((0, 0, 0), (0, 0, 1), (0, -1, 0), height=2, size=(256, 256))
    assert 38 < decibels(opened(scene, view).picture(), fc.render(scene, view)) < 60
    small = (tmp_path / "page.html").stat().st_size
    assert np.array_equal(opened(scene, view, exact_textures=True).picture()[..., :3], photo)
    assert small < (tmp_path / "page.html").stat().st_size - 40_000


def test_a_shader_reads_every_kind_of_texture(opened):
    rng = np.random.default_rng(0)
    textures = {
        "flat": rng.integers(0, 256, (5, 3, 3), np.uint8),
        "cube": gl.Texture(rng.integers(0, 256, (6, 4, 4, 3), np.uint8), "linear", target="cube"),
        "volume": gl.Texture(rng.random((2, 3, 4), np.float32), "linear", target="3d"),
    }

    def fragment(f, u):
        place = vec3(f.uv * 2 - 1, 0.4)
        reads = texture(u.flat, f.uv).r, texture(u.cube, place).g, texture(u.volume, place).r
        return vec4(u.mixing @ vec3(*reads), 1)

    inputs = {"textures": textures, "uniforms": {"mixing": np.triu(np.ones((3, 3))) / 2}}
    picture = opened(fragment, size=SIZE, **inputs).picture()
    assert decibels(picture, fc.shade(fragment, SIZE, **inputs)) > 45

"""Real models. What is asserted of the Khronos and 3MF ones is what their references show."""

import warnings

import numpy as np
import pytest

import facette as fc

RED, GREEN, BLUE, YELLOW, CYAN = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1)
EXTENSIONS = (".obj", ".stl", ".ply", ".off", ".3mf", ".dae", ".gltf", ".glb")


@pytest.fixture
def khronos(samples):
    def render(name, view="front", **options):
        (path,) = (samples / "gltf" / name).glob("*.gl[bt]*")
        return fc.render(path, size=(400, 330), view=view, **options).color.astype(int)

    return render


def hue(picture, x, y):
    """Which channels are strong at a pixel."""
    rgb = picture[y, x, :3]
    return tuple(int(channel > 0.62 * rgb.max()) for channel in rgb)


def patch(picture, x, y, reach):
    return picture[y - reach : y + reach + 1, x - reach : x + reach + 1, :3]


def share(pixels, channel):
    """How many of the pixels are clearly of one primary colour."""
    return np.mean(pixels[..., channel] > np.delete(pixels[..., :3], channel, -1).max(-1) + 60)


def test_every_model_shows_within_its_picture(samples):
    paths = [path for path in sorted(samples.rglob("*")) if path.suffix.lower() in EXTENSIONS]
    assert len(paths) > 80
    for path in paths:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", fc.ModelWarning)
            alpha = fc.render(path, size=(96, 72)).color[..., 3]
        assert alpha.any(), path
        assert not (alpha[[0, -1]].any() or alpha[:, [0, -1]].any()), path


def test_texture_coordinates(khronos):
    picture = khronos("TextureCoordinateTest")
    corners = [hue(picture, x, y) for y in (105, 222) for x in (99, 275)]
    assert corners == [YELLOW, RED, BLUE, GREEN]


def test_unlit(khronos):
    picture = khronos("UnlitTest")
    assert picture[160, 103].tolist() == pytest.approx([255, 128, 0, 255], abs=1)
    assert picture[160, 295].tolist() == pytest.approx([0, 128, 255, 255], abs=1)


def test_textures_are_filtered_in_linear_light(khronos):
    picture = khronos("TextureLinearInterpolationTest")
    assert picture[253, [110, 290], 1].tolist() == pytest.approx([188, 188], abs=2)


def test_sidedness_and_wrap_modes_show_green_marks(khronos):
    picture = khronos("TextureSettingsTest")
    marks = [patch(picture, 213, y, 12) for y in (72, 103, 134, 165, 196, 227, 256, 287)]
    assert min(share(mark, 1) for mark in marks) > 0.1
    assert share(picture, 0) == 0


def test_vertex_colours_multiply_the_texture(khronos):
    picture = khronos("VertexColorTest")
    for channel, x in enumerate((118, 193, 273)):
        shares = [share(patch(picture, x, 113, 25), each) for each in range(3)]
        assert shares.pop(channel) > 0.1 and shares == [0, 0]


def test_texture_transforms_point_at_the_green_marks(khronos):
    picture = khronos("TextureTransformTest")
    assert [hue(picture, x, 55) for x in (35, 160, 283)] == [GREEN, BLUE, CYAN]
    for x, y in ((56, 245), (185, 208), (310, 230)):
        assert picture[y, x, :3].max() < 60


def test_negative_scale_keeps_sides_and_lighting(khronos):
    picture = khronos("NegativeScaleTest")
    assert min(share(patch(picture, x, y, 13), 1) for x in (200, 263) for y in (73, 113)) > 0.1
    assert share(picture, 0) == 0
    for x in (233, 304):
        assert picture[190, x - 7, 0] > picture[208, x + 7, 0] + 30


def test_normal_maps_match_real_bumps_at_every_rotation(khronos):
    picture = khronos("NormalTangentTest")
    for y in (37, 92, 147, 202, 257):
        for x in (66, 110):
            assert picture[y - 7, x - 8, 1] > picture[y + 7, x + 8, 1] + 15


def test_alpha_modes_and_cutoffs(samples):
    scene = fc.load(samples / "gltf/AlphaBlendModeTest/AlphaBlendModeTest.glb")

    def alphas(name):
        alpha = fc.render(scene.find(name), size=(100, 100), view="front").color[..., 3]
        return alpha[[20, 38, 55, 72], 55].tolist()

    assert alphas("TestOpaque") == [255] * 4
    assert alphas("TestCutoff25") == [0, 255, 255, 255]
    assert alphas("TestCutoffDefault") == [0, 0, 255, 255]
    assert alphas("TestCutoff75") == [0, 0, 0, 255]
    assert np.diff([0, *alphas("TestBlend"), 255]).min() > 20


def test_emissive_strength_brightens_each_cube(khronos):
    reds = khronos("EmissiveStrengthTest")[143, [74, 136, 200, 263, 327], 0]
    assert np.diff(reds).min() > 10


def test_a_second_uv_set_places_the_logo(khronos):
    picture = khronos("MultiUVTest", view="right")
    on_logo, beside = picture[165, 105], picture[165, 70]
    assert on_logo[1] > on_logo[2] + 20 and beside[2] > beside[1] + 20


def test_each_arrow_points_at_its_target(khronos):
    picture = khronos("OrientationTest", view="three-quarter")
    assert [hue(picture, *at) for at in ((130, 165), (303, 155), (235, 40))] == [BLUE, RED, GREEN]


def test_smooth_metal_has_more_contrast_than_rough_plastic(khronos):
    picture = khronos("MetalRoughSpheresNoTextures")
    assert np.ptp(patch(picture, 90, 35, 9)) > 2 * np.ptp(patch(picture, 326, 273, 9))


def test_points_lines_and_triangles_all_show(khronos):
    alpha = khronos("MeshPrimitiveModes")[..., 3]
    assert 7 * 4 <= np.count_nonzero(alpha[:100]) <= 7 * 9
    assert alpha[165, 125] > 0 and alpha[165, 200] > 0
    assert alpha[278, [125, 200, 275]].tolist() == [255] * 3


@pytest.mark.parametrize(
    "name", ["Fox", "CesiumMan", "SimpleSkin", "SimpleMorph", "AnimatedMorphCube"]
)
def test_the_vertex_shader_deforms_as_the_scene_layer_does(samples, name):
    (path,) = (samples / "gltf" / name).glob("*.gl[bt]*")
    posed = fc.load(path).at(0.9)
    shapes = zip(posed.objects.shapes(), posed.objects.world_from_model, strict=True)
    baked = [fc.Node(shape, transform=placed) for shape, placed in shapes]
    frame = fc.render(posed, size=(96, 72), outputs="depth")
    expected = fc.render(baked, frame.camera, outputs="depth").depth
    assert np.isfinite(expected).sum() > 300
    assert np.isclose(frame.depth, expected, rtol=1e-4).mean() > 0.999


def test_3mf_vertex_colours_reach_their_corners(samples):
    scene = fc.load(samples / "formats/3mf/pyramid_vertexcolor.3mf")
    picture = fc.render(scene, size=(250, 200)).color.astype(int)
    assert [hue(picture, *at) for at in ((32, 182), (160, 68), (212, 166))] == [RED, GREEN, BLUE]


def test_a_3mf_logo_is_blue_on_white(samples):
    picture = fc.render(samples / "formats/3mf/sphere_logo.3mf", size=(250, 200)).color.astype(int)
    assert picture[62, 112, 2] > picture[62, 112, 0] + 50 and picture[120, 100].min() > 200

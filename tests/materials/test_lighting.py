"""Lit materials, in scenes with closed-form answers."""

import math

import numpy as np
import pytest
from staging import CENTRE, centre_color, shot, srgb, wall

import facette as fc

GREY = fc.Color.from_linear((0.5, 0.5, 0.5))
MATT = fc.BlinnPhong(GREY, specular="black")
HEADLIGHT = fc.DirectionalLight((0, 0, 1), intensity=math.pi)
HEAD_ON = fc.Camera.look_at((0, 0, 0), (0, 0, 1), (0, -1, 0), height=1.92, size=(64, 48))


def head_on(scene):
    """The orthographic picture, in which a pixel is 0.04 wide."""
    return shot(scene, HEAD_ON).color[..., :3]


@pytest.mark.parametrize("degrees", [0, 60])
def test_matt_surfaces_follow_lamberts_law(degrees):
    angle = math.radians(degrees)
    sun = fc.DirectionalLight((math.sin(angle), 0, math.cos(angle)), intensity=math.pi)
    assert centre_color([wall(material=MATT), sun])[0] == pytest.approx(
        srgb(0.5 * math.cos(angle)), abs=0.6
    )


def test_many_lights_add_up():
    suns = [fc.DirectionalLight((0, 0, 1), intensity=math.pi / 20) for _ in range(20)]
    assert centre_color([wall(material=MATT), *suns])[0] == pytest.approx(srgb(0.5), abs=0.6)


@pytest.mark.parametrize("material", [MATT, fc.PBR(GREY)])
def test_back_faces_are_lit_like_front_faces(material):
    front = wall(material=material, normals=[(0, 0, -1)] * 4)
    back = front.replace(faces=front.faces[:, ::-1], normals=-front.normals)
    assert centre_color([front, HEADLIGHT]) == centre_color([back, HEADLIGHT])
    assert centre_color([back, HEADLIGHT])[0] > 150


@pytest.mark.parametrize(("reach", "window"), [(None, 1), (4, 1 - 0.5**4), (1.9, 0)])
def test_a_point_light_fades_with_distance(reach, window):
    lamp = fc.PointLight((0.02, 0.02, 0), range=reach, intensity=4 * math.pi)
    expected = max(srgb(0.5 * window), 0)
    assert head_on([wall(material=MATT), lamp])[CENTRE][0] == pytest.approx(expected, abs=0.6)


def test_a_spot_light_fades_between_its_cones():
    spot = fc.SpotLight((0.02, 0.02, 0), (0, 0, 1), 5, 20, intensity=4 * math.pi)
    row = head_on([wall(material=MATT), spot])[24, :, 0]
    cosine, inner, outer = math.cos(math.atan(0.2)), *np.cos(np.radians([5, 20]))
    between = 0.5 * cosine**3 * ((cosine - outer) / (inner - outer)) ** 2
    assert row[[32, 42, 52]].tolist() == pytest.approx([srgb(0.5), srgb(between), 0], abs=0.6)


def test_a_blinn_phong_highlight_has_its_exponent():
    material = fc.BlinnPhong("black", specular=GREY, shininess=20)
    sun = fc.DirectionalLight((0.6, 0, 0.8), intensity=math.pi)
    expected = 0.5 * math.cos(math.acos(0.8) / 2) ** 20 * 0.8
    assert head_on([wall(material=material), sun])[CENTRE][0] == pytest.approx(
        srgb(expected), abs=0.6
    )


def test_a_metal_highlight_is_gltfs():
    # Head on, D = 1 / (pi alpha^2), V = 1 / 4 and F = 0.5. The tone mapper takes off 0.04.
    material = fc.PBR(GREY, metallic=1, roughness=0.8)
    expected = 0.5 / (4 * 0.8**4) - 0.04
    assert head_on([wall(material=material), HEADLIGHT])[CENTRE][0] == pytest.approx(
        srgb(expected), abs=0.6
    )


def test_under_even_light_materials_show_their_own_colour():
    def seen(material):
        return centre_color([wall(material=material), fc.AmbientLight()])[:3]

    color = (200, 120, 60)
    assert seen(fc.BlinnPhong(color, specular="black")) == color
    assert seen(fc.PBR(color)) == pytest.approx(color, abs=5)


def test_emission_needs_no_light():
    glow = fc.BlinnPhong(emissive=fc.Color.from_linear((0.1, 0.2, 0.3)), emissive_strength=2)
    color = centre_color([wall(material=glow), fc.AmbientLight(intensity=0)])
    assert color[:3] == pytest.approx(srgb([0.2, 0.4, 0.6]), abs=0.6)


def test_occlusion_dims_ambient_light_as_far_as_its_strength():
    def seen(light, **settings):
        material = fc.PBR(GREY, occlusion_map=np.zeros((1, 1), np.uint8), **settings)
        return centre_color([wall(material=material), fc.AmbientLight(intensity=light)])[0]

    assert seen(1) == 0
    assert seen(1, occlusion_strength=0.5) == seen(0.5, occlusion_strength=0) > 100


@pytest.mark.parametrize("scale", [1, (-1, 1, 1)])
@pytest.mark.parametrize(
    ("texel", "lean"), [((0.8, 0.5, 0.9), (0.6, 0)), ((0.5, 0.8, 0.9), (0, -0.6))]
)
def test_normal_maps_have_red_to_the_right_and_green_up(texel, lean, scale):
    material = fc.BlinnPhong(GREY, specular="black", normal_map=np.float32([[texel]]))
    facing = fc.DirectionalLight((-lean[0], -lean[1], 0.8), intensity=math.pi)
    node = fc.Node(wall(material=material), [facing], scale=scale)
    assert centre_color(node)[0] == pytest.approx(srgb(0.5), abs=0.6)


def test_the_default_light_follows_the_camera():
    ball = fc.shapes.sphere()
    front, below = (fc.render(ball, size=(48, 48), view=view).color for view in ("front", "bottom"))
    assert np.abs(front.astype(int) - below)[12:36, 12:36].max() <= 6
    assert front[14, 14, 0] > front[34, 34, 0] + 40


def test_the_default_light_tells_the_sides_of_a_box_apart():
    frame = fc.render(fc.shapes.box(), size=(64, 48), outputs=("color", "face_id"))
    faces = np.unique(frame.face_id)[1:]
    shades = sorted(np.median(frame.color[frame.face_id == face, 1]) for face in faces)
    assert np.diff(shades).min() > 15 and shades[0] > 90 and shades[-1] < 225


def test_polished_metal_has_highlights_and_shadows_by_default():
    ball = fc.shapes.sphere(material=fc.PBR(metallic=1, roughness=0.1))
    color = fc.render(ball, size=(64, 64)).color
    shades = color[color[..., 3] == 255, 0]
    assert shades.max() > 245 and 40 < shades.min() < 110 and np.median(shades) > 110


def six_sided_panorama():
    """Red ahead (-Z), green to the right (+X), blue above and dark elsewhere."""
    pixels = np.zeros((64, 128, 3), np.float32)
    pixels[20:44, 52:76, 0] = pixels[20:44, 84:108, 1] = pixels[:12, :, 2] = 0.5
    return pixels


@pytest.mark.parametrize(
    ("view", "rotation", "channel"),
    [("back", 0, 0), ("right", 0, 1), ("top", 0, 2), ("back", 90, 1)],
)
def test_a_mirror_shows_the_panorama_behind_the_viewer(view, rotation, channel):
    ball = fc.shapes.sphere(material=fc.PBR(metallic=1, roughness=0))
    scene = fc.Scene(ball, environment=fc.Environment(six_sided_panorama(), rotation=rotation))
    color = fc.render(scene, size=(33, 33), view=view).color[16, 16, :3]
    assert color.tolist() == pytest.approx(np.eye(3)[channel] * srgb(0.5), abs=3)


def test_a_matt_surface_gathers_a_panorama_by_the_cosine():
    sky = np.zeros((64, 128), np.uint8)
    sky[:32] = 255
    scene = fc.Scene(fc.shapes.box(material=MATT), environment=sky)
    seen = [fc.render(scene, size=(9, 9), view=view).color[4, 4, 0] for view in ("top", "front")]
    assert seen == pytest.approx([srgb(0.5), srgb(0.25)], abs=1)

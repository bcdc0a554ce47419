"""Colours, textures, alpha and sides."""

import numpy as np
import pytest
from staging import CENTRE, camera, centre_color, shot, srgb, wall

import facette as fc

GREEN = (0, 200, 0)


def textured(pixels, **settings):
    return wall(material=fc.Unlit(texture=fc.Texture(np.uint8(pixels), **settings)))


@pytest.mark.parametrize("color", [GREEN, (1, 127, 254), (13, 10, 255)])
def test_unlit_colours_come_out_as_they_went_in(color):
    meshes = [
        wall(material=fc.Unlit(color)),
        wall(color=color),
        wall(vertex_colors=[color] * 4),
        wall(face_colors=[color]),
        textured([[color]]),
    ]
    assert [centre_color(mesh) for mesh in meshes] == [(*color, 255)] * 5


def test_a_texture_shown_pixel_for_pixel_is_unchanged():
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32, 3))
    mesh = textured(pixels).replace(vertices=wall(half=0.64).vertices)
    assert np.array_equal(shot(mesh).color[8:40, 16:48, :3], pixels)


def test_edges_on_a_transparent_background_have_no_dark_fringe():
    color = shot(fc.Node(wall(half=0.5)).rotate("z", 37)).color
    assert set(np.unique(color[..., 3])) >= {0, 255} and len(np.unique(color[..., 3])) == 5
    assert (color[color[..., 3] > 0, :3] == 255).all()


def test_edges_are_resolved_in_srgb_as_a_browser_would():
    color = shot(fc.Node(wall(half=0.5)).rotate("z", 37), background="black").color
    assert np.unique(color[..., 0]) == pytest.approx([0, 64, 128, 191, 255], abs=1)


def test_vertex_colours_are_interpolated_in_linear_light():
    mesh = wall(vertex_colors=["black", "black", "white", "white"])
    assert shot(mesh).color[10, 32, 0] == pytest.approx(srgb(0.51), abs=0.6)


def test_face_colours_follow_polygons():
    box = fc.shapes.box(
        material=fc.Unlit(), face_colors=np.uint8([[40 * n, 0, 0] for n in range(6)])
    )
    frame = fc.render(box, size=(64, 48), samples=1, outputs=("color", "face_id"))
    seen = frame.face_id >= 0
    assert len(np.unique(frame.face_id[seen])) == 3
    assert np.array_equal(frame.color[seen, 0], 40 * frame.face_id[seen])


@pytest.mark.parametrize("order", [1, -1])
def test_transparency_does_not_depend_on_order(order):
    sheets = [wall(z, material=fc.Unlit(c, opacity=0.5)) for z, c in ((2, "red"), (3, "#00ff00"))]
    assert centre_color(sheets[::order], background="black") == pytest.approx(
        (128, 64, 0, 255), abs=1
    )


def test_crossing_translucent_sheets_are_right_on_both_sides():
    sheets = [
        wall(slope=(slope, 0), material=fc.Unlit(color, opacity=0.5))
        for slope, color in ((0.5, "red"), (-0.5, "blue"))
    ]
    color = shot(sheets, background="black").color
    assert color[24, 26].tolist() == pytest.approx([128, 0, 64, 255], abs=1)
    assert color[24, 38].tolist() == pytest.approx([64, 0, 128, 255], abs=1)


def test_alpha_is_straight():
    assert centre_color(wall(color=(0, 200, 0, 128))) == pytest.approx((0, 200, 0, 128), abs=1)
    assert centre_color([], background=(255, 100, 0, 128)) == pytest.approx(
        (255, 100, 0, 128), abs=1
    )


@pytest.mark.parametrize(
    ("settings", "alpha"),
    [
        ({"alpha_mode": "opaque"}, 255),
        ({"alpha_mode": "mask"}, 0),
        ({"alpha_mode": "mask", "alpha_cutoff": 0.3}, 255),
        ({}, 102),
    ],
)
def test_alpha_modes(settings, alpha):
    assert centre_color(wall(material=fc.Unlit(opacity=0.4, **settings)))[3] == alpha


@pytest.mark.parametrize("width", range(1, 6))
@pytest.mark.parametrize("channels", [(), (3,)])
def test_narrow_textures_keep_their_rows(width, channels):
    color = shot(textured(np.full((3, width, *channels), 77))).color
    assert (color[2:-2, 10:-10] == (77, 77, 77, 255)).all()


def test_v_is_zero_at_the_top_of_a_texture():
    color = shot(textured([[(255, 0, 0)]] * 4 + [[(0, 0, 255)]] * 4)).color
    assert color[6, 32].tolist() == [255, 0, 0, 255] and color[42, 32].tolist() == [0, 0, 255, 255]


def test_v_is_zero_at_the_bottom_in_an_obj_file(tmp_path):
    fc.Frame({"color": np.uint8([[(255, 0, 0)]] * 4 + [[(0, 0, 255)]] * 4)}).save(
        tmp_path / "t.png"
    )
    (tmp_path / "t.mtl").write_text("newmtl m\nKd 1 1 1\nmap_Kd t.png\n")
    (tmp_path / "t.obj").write_text(
        "mtllib t.mtl\nusemtl m\nv -1 -1 2\nv 0 1 2\nv 1 -1 2\nvt 0.5 0.1\nf 1/1 2/1 3/1\n"
    )
    red, _, blue, _ = centre_color(tmp_path / "t.obj")
    assert blue > 200 and red < 60


def test_a_texture_takes_its_uv_set_and_transform():
    shift = [[1, 0, 0.5], [0, 1, 0], [0, 0, 1]]
    mesh = textured([[(255, 0, 0), (255, 0, 0), GREEN, GREEN]], uv_set=1, transform=shift)
    mesh.uvs = [np.full((4, 2), 0.75), np.full((4, 2), 0.25)]
    assert centre_color(mesh) == (*GREEN, 255)


def test_a_texture_with_no_uvs_is_left_out_with_a_warning():
    with pytest.warns(fc.ModelWarning, match="no UV set 0"):
        assert centre_color(textured([[GREEN]]).replace(uvs=None)) == (255, 255, 255, 255)


@pytest.mark.parametrize("mirror_camera", [False, True])
@pytest.mark.parametrize("scale", [1, (-1, 1, 1)])
@pytest.mark.parametrize(("cull", "alpha"), [("back", 255), ("front", 0)])
def test_mirroring_keeps_the_front_in_front(cull, alpha, scale, mirror_camera):
    pose = np.diag([-1.0 if mirror_camera else 1.0, 1, 1, 1])
    view = fc.Camera.from_opencv(camera().K, pose, size=(64, 48))
    node = fc.Node(wall(material=fc.Unlit(cull=cull)), scale=scale)
    assert shot(node, view).color[CENTRE][3] == alpha


def test_lines_and_points_show_in_their_colours():
    line = fc.Mesh([[-1, 0.02, 2], [1, 0.02, 2]], kind="lines", color="red")
    point = fc.Mesh([[0, -0.4, 2]], kind="points", color="blue", point_size=4)
    color = shot([line, point]).color
    assert (color[24, 10:54] == (255, 0, 0, 255)).all()
    assert (color[13:15, 31:33] == (0, 0, 255, 255)).all()
    assert not color[30:].any()

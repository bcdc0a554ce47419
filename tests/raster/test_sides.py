"""Two-sided surfaces, and many translucent layers."""

import numpy as np
import pytest
from staging import centre_color, srgb, wall

import facette as fc

RED, BLUE, NOTHING = (255, 0, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)


def both_sides(mesh, *others):
    turned = mesh.replace(faces=mesh.faces[:, ::-1])
    return centre_color([mesh, *others]), centre_color([turned, *others])


def test_each_side_has_its_own_colour_texture_and_opacity():
    back = fc.Unlit(texture=np.uint8([[(0, 0, 255)]]), opacity=0.2)
    assert both_sides(wall(color="red", back_material=back)) == (RED, (0, 0, 255, 51))


@pytest.mark.parametrize(
    ("front", "back", "seen"),
    [(None, None, (RED, BLUE)), ("front", None, (NOTHING, BLUE)), (None, "back", (RED, NOTHING))],
)
def test_each_material_culls_for_itself(front, back, seen):
    mesh = wall(material=fc.Unlit("red", cull=front), back_material=fc.Unlit("blue", cull=back))
    assert both_sides(mesh) == seen


def test_the_back_is_lit_with_its_normal_flipped():
    matt = {"specular": "black"}
    mesh = wall(material=fc.BlinnPhong("red", **matt), back_material=fc.BlinnPhong("blue", **matt))
    sun = fc.DirectionalLight((3**0.5, 0, 1), intensity=np.pi)  # 60 degrees off the normal
    front, back = both_sides(mesh, sun)
    assert front == pytest.approx((srgb(0.5), 0, 0, 255), abs=1)
    assert back == pytest.approx((0, 0, srgb(0.5), 255), abs=1)


def test_the_front_wins_where_a_sheet_is_doubled():
    mesh = wall(material=fc.Unlit("red"), back_material=fc.Unlit("blue"))
    assert centre_color(mesh.replace(faces=[[0, 1, 2], [2, 1, 0], [0, 2, 3], [3, 2, 0]])) == RED


def test_a_surface_that_overlaps_itself_is_blended_in_order():
    outside, inside = fc.Unlit("red", opacity=0.5), fc.Unlit("lime", opacity=0.5)
    box = fc.Node(fc.shapes.box(material=outside, back_material=inside), translation=(0, 0, 3))
    assert centre_color(box, background="black") == pytest.approx((128, 64, 0, 255), abs=1)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(("count", "opacity"), [(60, 0.05), (200, 0.02), (600, 0.001)])
def test_many_faint_layers_add_up(count, opacity, samples):
    sheet = wall(material=fc.Unlit((200, 100, 50), opacity=opacity))
    stack = [fc.Node(sheet, translation=(0, 0, layer / 1000)) for layer in range(count)]
    through = (1 - opacity) ** count
    expected = np.multiply((200, 100, 50), 1 - through) + 255 * through
    found = centre_color(stack, background="white", samples=samples)
    assert found[:3] == pytest.approx(expected, abs=1.5)


def test_no_layer_of_hundreds_is_dropped():
    rng = np.random.default_rng(0)
    colors, expected, sheets = rng.integers(0, 256, (300, 3)), np.zeros(3), []
    for layer, color in enumerate(colors):  # from the back; most are clear, so that all count
        opacity = 0.25 * (layer in (0, 100, 200, 299))
        sheets.append(wall(5 - layer / 100, material=fc.Unlit(color.tolist(), opacity=opacity)))
        expected = np.rint(expected + opacity * (color - expected))
    rng.shuffle(sheets)
    assert centre_color(sheets, background="black")[:3] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("orthographic", [False, True])
def test_a_translucent_face_that_lies_on_an_opaque_one_shows_all_over(orthographic):
    cone = fc.shapes.cone(material=fc.Unlit("red", opacity=0.5, cull="front"))
    floor = fc.Node(fc.shapes.plane(3, material=fc.Unlit("blue")), translation=(0, -0.5, 0))
    view = fc.Camera.fit([cone, floor], (96, 72), orthographic=orthographic)
    alone = fc.render(cone, view, background="blue").color
    assert np.array_equal(fc.render([cone, floor], view, background="blue").color, alone)

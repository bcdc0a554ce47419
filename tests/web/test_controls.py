"""What a user can do on the page."""

import re
import shlex

import numpy as np
import pytest
from browsing import decibels
from PIL import Image
from staging import camera, wall

import facette as fc
from facette.cli import main

SIZE = (200, 100)
HOSTILE = '</script><img src="x" onerror="document.title=1">&amp; $title'


def blocks():
    red = fc.Node(fc.shapes.box(material=fc.Unlit("red")), translation=(-1, 0, 0), name=HOSTILE)
    return fc.Scene([red, fc.Node(fc.shapes.box(material=fc.Unlit("blue")), translation=(1, 0, 0))])


def front(**lens):
    return fc.Camera.look_at((0, 0, 5), fov=30, size=SIZE, **lens)


def copied_camera(tab):
    return eval(tab.copied("Copy Python"), {"fc": fc})


def test_a_drag_orbits_by_half_a_turn_across_the_shorter_side(opened):
    tab = opened(blocks(), front())
    tab.drag((100, 50), (50, 50))
    assert copied_camera(tab).eye == pytest.approx([5, 0, 0], abs=1e-4)
    tab.drag((100, 10), (100, 90))  # It stops above the pivot.
    view = copied_camera(tab)
    assert view.eye == pytest.approx([0, 5, 0], abs=1e-4)
    assert decibels(tab.picture(), fc.render(blocks(), view)) > 35


@pytest.mark.parametrize("lens", [{}, {"orthographic": True}])
def test_panning_and_zooming_keep_a_point_under_the_pointer(lens, opened):
    tab, point = opened(blocks(), front(**lens)), front(**lens).unproject((60, 30), 5)
    tab.drag((60, 30), (80, 60), button="right")
    assert copied_camera(tab).project(point)[:2] == pytest.approx([80, 60], abs=0.01)
    tab.page.mouse.move(*tab.at(80, 60))
    tab.page.mouse.wheel(0, -300)
    tab.picture()
    view = copied_camera(tab)
    assert view.project(point)[:2] == pytest.approx([80, 60], abs=0.6)  # Wheels tell whole pixels.
    step = front(**lens).unproject((70, 30), 5)
    assert (view.project(step) - view.project(point))[0] == pytest.approx(10 * np.exp(0.5), 1e-3)
    assert decibels(tab.picture(), fc.render(blocks(), view)) > 35


def test_one_finger_orbits_and_two_pinch(opened, browser_context):
    tab = opened(blocks(), front())
    session = browser_context.new_cdp_session(tab.page)

    def swipe(*stops):
        for kind, pixels in zip(("Start", "Move", "End"), (*stops, []), strict=True):
            points = [dict(zip("xy", tab.at(*pixel), strict=True)) for pixel in pixels]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
        tab.picture()

    swipe([(100, 50)], [(150, 50)])
    assert copied_camera(tab).eye == pytest.approx([-5, 0, 0], abs=1e-4)
    swipe([(80, 50), (120, 50)], [(60, 50), (140, 50)])
    assert copied_camera(tab).eye == pytest.approx([-2.5, 0, 0], abs=0.02)


def test_keys_orbit_zoom_pan_and_reset(opened):
    tab = opened(blocks(), front())
    tab.picture()
    for key in ["ArrowLeft"] * 12 + ["+", "Shift+ArrowUp", "c"]:
        tab.page.keyboard.press(key)
    distance = 5 / 1.2
    expected = [distance, -0.1 * distance * np.tan(np.radians(15)), 0]
    assert eval(tab.report, {"fc": fc}).eye == pytest.approx(expected, abs=1e-4)
    tab.page.keyboard.press("r")
    assert copied_camera(tab).eye == pytest.approx([0, 0, 5])


def test_a_click_names_the_object_and_the_face_as_text(opened):
    tab = opened(blocks(), front(), title=HOSTILE)
    frame = fc.render(blocks(), front(), outputs=("depth", "face_id"))
    tab.picture()
    for u, v, name, number in [(60, 40, f"{HOSTILE}: ", 0), (119, 60, "", 1)]:
        tab.page.mouse.click(*tab.at(u, v))
        said, _, point = tab.report.partition(", at ")
        assert said == f"{name}object {number}, face {frame.face_id[v, u]}"
        assert eval(point) == pytest.approx(front().unproject((u, v), frame.depth[v, u]), abs=1e-3)
    tab.page.mouse.click(*tab.at(5, 5))
    assert tab.report == ""
    assert tab.page.title() == HOSTILE and tab.page.locator("img").count() == 0


def test_each_plane_has_a_slider_and_its_cap_follows(opened):
    scene = blocks()
    scene.clip_planes = fc.Plane(0, -1, 0, 0.2), fc.Plane(0, 0, -1, 0.4, cap=fc.Unlit("lime"))
    tab = opened(scene, front())
    before = tab.picture()
    tab.slide(".plane input >> nth=0", -0.1)
    tab.slide(".plane input >> nth=1", 0.1)
    assert tab.report == "fc.Plane(0, 0, -1, 0.1)"
    scene.clip_planes[0].offset, scene.clip_planes[1].offset = -0.1, 0.1
    moved = fc.render(scene, front())
    assert decibels(before, moved) < 25 and decibels(tab.picture(), moved) > 35
    tab.page.mouse.click(*tab.at(140, 60))
    assert re.fullmatch(r"object 1, cap, at \(.*, 0\.1\)", tab.report)


def test_the_wireframe_shows_the_edges_of_polygons_and_no_diagonals(opened):
    tab = opened(wall(half=0.5), camera())
    tab.page.get_by_label("Wireframe").check()
    alpha = tab.picture()[..., 3]  # The square spans 19 to 44 and 11 to 36.
    assert not alpha[13:35, 21:43].any()
    assert alpha[[11, 36], 21:43].min() > 100 and alpha[13:35, [19, 44]].min() > 100


def test_animations_play_seek_and_can_be_chosen(opened):
    node = fc.Node(fc.shapes.box(material=fc.Unlit("red")))
    moves = {"across": [(-1, 0, 0), (1, 0, 0)], HOSTILE: [(0, -1, 0), (0, 1, 0)]}
    animations = [
        fc.Animation([fc.Channel(node, "translation", [0, 2], v)], n) for n, v in moves.items()
    ]
    scene = fc.Scene(node, animations=animations)
    tab = opened(scene, front())
    assert decibels(tab.picture(), fc.render(scene, front())) > 35

    tab.page.get_by_role("button", name="Play").click()
    tab.page.wait_for_function("time.value > 0.2")
    tab.page.get_by_role("button", name="Pause").click()
    time = float(re.search(r"time=([^,]+), animation=0", tab.copied("Copy Python"))[1])
    assert decibels(tab.picture(), fc.render(scene, front(), time=time)) > 35

    tab.page.get_by_label("Animation").select_option(label=HOSTILE)
    tab.slide("#time", 1.5)
    assert decibels(tab.picture(), fc.render(scene, front(), time=1.5, animation=1)) > 35


@pytest.mark.parametrize("lens", [[], ["--orthographic"]])
def test_the_copied_options_reproduce_a_window(lens, tab, tmp_path):
    model, page, picture = (str(tmp_path / name) for name in ("a.obj", "a.html", "a.png"))
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\nf 1 3 4\nf 1 4 2")
    assert main(["render", model, "-o", page, "--kind", "webgl", "--up", "z", *lens]) == 0
    tab.open(tmp_path / "a.html").picture()
    tab.drag((100, 100), (130, 140))
    assert main(["render", model, "-o", picture, *shlex.split(tab.copied("Copy CLI"))]) == 0
    with Image.open(picture) as rendered:
        assert rendered.width == 660 and decibels(tab.picture(), rendered) > 35


def test_a_calibrated_camera_is_copied_with_its_matrix(opened):
    K = [[150, 4, 80], [0, 170, 60], [0, 0, 1]]
    tab = opened(blocks(), fc.Camera.from_opencv(K, front().world_to_camera, SIZE, near=4.6))
    tab.drag((100, 50), (110, 55))
    view = copied_camera(tab)
    assert view.K == pytest.approx(np.array(K)) and view.near == 4.6
    assert decibels(tab.picture(), fc.render(blocks(), view)) > 35
    assert "as Python" in tab.copied("Copy CLI")


def test_a_shader_follows_time_and_the_mouse(opened):
    source = """void mainImage(out vec4 color, vec2 place) {
        color = vec4(iMouse.xy / iResolution.xy, min(iTime, 1.0), 1);
    }"""
    tab = opened(source, size=SIZE, time=0.2, play=False)
    assert tab.picture()[0, 0].tolist() == [0, 0, 51, 255]
    tab.drag((10, 10), (149.5, 79.5))
    tab.page.keyboard.press(" ")
    tab.page.wait_for_function("parseFloat(seconds.textContent) > 1")
    tab.page.keyboard.press(" ")
    assert tab.picture()[0, 0].tolist() == [191, 51, 255, 255]


def test_the_page_says_when_there_is_no_webgl(opened):
    tab = opened(blocks(), first="HTMLCanvasElement.prototype.getContext = () => null")
    tab.page.get_by_text("needs WebGL 2").wait_for()

import numpy as np
import pytest
from page_accuracy import decibels, opened, screenshot
from vector_accuracy import crossing_boxes

import facette as fc
from facette.cli import main

SIZE = (240, 180)
SEEK = "time => document.getAnimations().forEach(each => { each.pause(); each.currentTime = time })"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.html"


def held(path):
    """Chromium's compositor keeps a stale opacity if a script seeks an animation that it runs."""
    with path.open("a") as file:
        file.write("<style>.facette-frame{animation-play-state:paused!important}</style>")
    return path


def test_a_turntable_plays_in_pure_css(chromium, path):
    scene = crossing_boxes()
    fc.export(scene, path, size=SIZE, turntable=True, frames=6, fps=10)
    cameras = fc.Camera.turntable(scene, 6, SIZE)
    assert "<script" not in path.read_text()
    with opened(chromium, held(path), SIZE) as page:
        for time, frame in [(0, 0), (100, 1), (450, 4), (599, 5), (600, 0), (850, 2)]:
            page.evaluate(SEEK, time)
            assert decibels(screenshot(page), scene, SIZE, camera=cameras[frame]) > 35


def test_a_running_animation_always_shows_exactly_one_frame(chromium, path):
    drawings = [
        fc.draw(fc.shapes.box(material=fc.Unlit(color, opacity=0.5, cull="back")), size=SIZE)
        for color in ("red", "lime", "blue")
    ]
    fc.export(drawings, path, fps=7)
    seen = set()
    with opened(chromium, path, SIZE, java_script_enabled=False) as page:
        for _ in range(200):
            color = screenshot(page)[90, 120]
            assert sorted(color) == pytest.approx([127, 127, 255], abs=1)
            seen.add(color.argmax())
            if len(seen) == 3:
                break
    assert len(seen) == 3


def test_frames_wait_for_the_last_so_as_to_start_together(chromium, path):
    scene = crossing_boxes()
    fc.export(scene, path, size=SIZE, turntable=True, frames=4)
    path.write_text(path.read_text().rpartition('<div class="facette-frame"')[0])
    with opened(chromium, path, SIZE) as page:
        assert page.evaluate("document.getAnimations().length") == 0
        first = fc.Camera.turntable(scene, 4, SIZE)[0]
        assert decibels(screenshot(page), scene, SIZE, camera=first) > 35


@pytest.mark.parametrize("density", [1, 2])
def test_no_more_frames_are_kept_than_the_browser_has_room_for(chromium, path, density):
    red, blue = (fc.draw(fc.shapes.box(material=fc.Unlit(c)), size=SIZE) for c in ("red", "blue"))
    drawings, window = [red, blue] * 100, (1200 // density, 900 // density)
    names = "document.getAnimations().map(each => each.animationName)"

    fc.export(drawings, path)
    with opened(chromium, path, window, device_scale_factor=density) as page:
        box = page.locator(".facette").bounding_box()
        assert 250 << 20 < 200 * 4 * box["width"] * box["height"] * density**2 < 512 << 20
        assert page.evaluate(names) == ["facette-200"] * 200

    fc.export(drawings, path, fps=10, page_width=f"{window[0]}px")
    with opened(chromium, path, window, device_scale_factor=density) as page:
        assert page.evaluate(names) == ["facette-200-painted"] * 200
        for time, color in [(0, [255, 0, 0]), (150, [0, 0, 255])]:
            page.evaluate(SEEK, time)
            assert screenshot(page)[450, 600].tolist() == color


def test_reduced_motion_holds_the_first_frame(chromium, path):
    scene = crossing_boxes()
    first = fc.Camera.turntable(scene, 4, SIZE)[0]
    for kind in ("clip-path", "canvas"):
        fc.export(scene, path, size=SIZE, kind=kind, turntable=True, frames=4, fps=7)
        with opened(chromium, path, SIZE, reduced_motion="reduce") as page:
            page.wait_for_timeout(200)
            assert page.evaluate("document.getAnimations().length") == 0
            assert decibels(screenshot(page), scene, SIZE, camera=first) > 35


def test_only_the_frame_that_is_on_takes_the_pointer(chromium, path):
    node = fc.Node(fc.shapes.box())
    slide = fc.Channel(node, "translation", [0, 1], [(-2, 0, 0), (6, 0, 0)])
    scene = fc.Scene([node], animations=[fc.Animation([slide])])
    fc.export(scene, path, size=SIZE, play=True, fps=2, per_face=True, view="front")
    picked = "[35, 205].map(x => 'face' in document.elementFromPoint(x, 90).dataset)"
    with opened(chromium, path, SIZE) as page:
        page.evaluate(SEEK, 250)
        assert page.evaluate(picked) == [True, False]
        page.evaluate(SEEK, 750)
        assert page.evaluate(picked) == [False, True]


def test_a_canvas_plays_drawings_and_pauses_at_a_click(chromium, path):
    colors = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    drawings = [fc.draw(fc.shapes.box(material=fc.Unlit(color)), size=SIZE) for color in colors]
    fc.export(drawings, path, kind="canvas", fps=20)
    with opened(chromium, path, SIZE) as page:
        page.wait_for_function("document.querySelector('.facette').dataset.frame == 2")
        page.mouse.click(100, 100)
        frame = int(page.get_attribute(".facette", "data-frame"))
        page.wait_for_timeout(70)
        assert tuple(screenshot(page)[90, 120]) == colors[frame]


def test_each_pixel_is_a_div_of_its_colour(chromium, path):
    picture = np.random.default_rng(0).integers(0, 256, (6, 9, 4), np.uint8)
    picture[..., 3] = 255
    picture[2, 3, 3] = 0
    fc.export(picture, path)
    expected = np.where(picture[..., 3:], picture[..., :3], 255)
    with opened(chromium, path, (90, 60)) as page:
        assert page.locator(".facette-pixels > div").count() == 54
        assert (screenshot(page) == expected.repeat(10, axis=0).repeat(10, axis=1)).all()


def test_div_pixels_play_a_film(chromium, path):
    film = fc.render_turntable(crossing_boxes(), 5, (24, 18), fps=20, background="white")
    fc.export(film, path)
    with opened(chromium, path, SIZE) as page:
        page.wait_for_function("document.querySelector('.facette').dataset.frame == 3")
        page.mouse.click(100, 100)
        frame = film[int(page.get_attribute(".facette", "data-frame"))]
        assert (screenshot(page)[5::10, 5::10] == frame.color[..., :3]).all()


def test_the_frames_of_render_many_make_the_page_that_a_list_of_them_does(path):
    scene = crossing_boxes()
    frames = fc.render_many(scene, fc.Camera.turntable(scene, 3, (16, 12)), size=(16, 12))
    fc.export(list(frames), path)
    expected = path.read_text()
    fc.export(frames, path)
    assert path.read_text() == expected and '"count":3' in expected


def test_frames_must_agree(path):
    with pytest.raises(fc.Error, match="frame 1 is 3x2"):
        fc.export([np.zeros((2, 2)), np.zeros((2, 3))], path)
    with pytest.raises(fc.Error, match="Drawings of one size"):
        fc.export([fc.draw(fc.shapes.box(), size=(side, 9)) for side in (8, 9)], path)
    with pytest.raises(fc.Error, match="needs a scene"):
        fc.export(np.zeros((2, 2)), path, kind="canvas")


def test_the_command_writes_each_kind(tmp_path, path, capsys):
    model = tmp_path / "triangle.obj"
    model.write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")

    def run(*options):
        return main(["render", str(model), "-o", str(path), *options])

    assert run("--turntable", "--frames", "3", "--fragment") == 0
    assert path.read_text().startswith("<style>")
    assert path.read_text().count('class="facette-frame"') == 3
    assert run("--kind", "pixels", "--samples", "1") == 0
    assert "--width:80;--height:60" in path.read_text()
    assert run("--kind", "canvas", "--title", "A part") == 0
    assert "<title>A part</title>" in path.read_text()
    assert run("--samples", "1") == 1
    assert "--samples cannot go with .html" in capsys.readouterr().err

import re

import numpy as np
import pytest
from page_accuracy import decibels, opened, screenshot, wrong_as_written, wrong_picks
from vector_accuracy import crossing_boxes, cyclic_bars, face_keys, random_boxes

import facette as fc

SIZE = (240, 180)
HOSTILE = "</style></script><script>alert(1)</script>\"'$title \u00e9\ud800"
FRONT = {"view": "front", "orthographic": True, "margin": 0}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.html"


def square(low, high, z=0, **settings):
    corners = [(low, low, z), (high, low, z), (high, high, z), (low, high, z)]
    return fc.Mesh(corners, [[0, 1, 2, 3]], **settings)


def grid(side, **settings):
    """Triangles with level, upright and slanted edges that fill a square."""
    y, x = np.mgrid[: side + 1, : side + 1]
    a = (x + y * (side + 1))[:-1, :-1].ravel()
    faces = np.c_[a, a + 1, a + side + 1, a + 1, a + side + 2, a + side + 1].reshape(-1, 3)
    return fc.Mesh(np.c_[x.ravel(), y.ravel(), 0 * x.ravel()], faces, **settings)


@pytest.mark.parametrize("per_face", [False, True])
@pytest.mark.parametrize("make", [crossing_boxes, cyclic_bars, lambda: random_boxes(150)])
def test_the_file_as_written_agrees_with_the_id_buffer(path, make, per_face):
    scene = make()
    assert wrong_as_written(path, scene, fc.Camera.fit(scene, SIZE), SIZE, per_face) <= 0.0005


@pytest.mark.parametrize("zoom", [1, 3.3])
def test_the_pointer_finds_exactly_the_visible_face(chromium, path, zoom):
    scene = random_boxes(40)
    camera = fc.Camera.fit(scene, SIZE)
    fc.export(scene, path, camera, SIZE, per_face=True)
    keys = face_keys(scene, camera, SIZE)
    with opened(chromium, path, [round(zoom * side) for side in SIZE]) as page:
        assert wrong_picks(page, keys, 4000) == 0
        assert wrong_picks(page, np.roll(keys, 2, axis=1), 1000) > 0.05


def test_a_face_with_a_hole_is_one_polygon_and_hovers_around_it(chromium, path):
    scene = [square(0, 3, material=fc.Unlit("red")), square(1, 2, 1, material=fc.Unlit("blue"))]
    fc.export(scene, path, size=(90, 90), per_face=True, **FRONT)
    assert path.read_text().count("polygon(") == 2
    with opened(chromium, path, (90, 90)) as page:
        page.mouse.move(29, 45)
        ring, middle = screenshot(page)[45, [80, 45]].tolist()
        assert ring != [255, 0, 0] and middle == [0, 0, 255]
        page.add_style_tag(content="[data-face]:hover{background:lime!important;filter:none}")
        assert screenshot(page)[45, [10, 45, 80]].tolist() == [
            [0, 255, 0],
            [0, 0, 255],
            [0, 255, 0],
        ]
        page.mouse.move(31, 45)
        assert screenshot(page)[45, [10, 45, 80]].tolist() == [
            [255, 0, 0],
            [0, 255, 0],
            [255, 0, 0],
        ]


@pytest.mark.parametrize("options", [{}, {"per_face": True}, {"kind": "canvas"}])
def test_no_seam_shows_between_dark_faces_at_any_zoom(chromium, path, options):
    colors = np.c_[np.arange(98) % 14, np.arange(98) // 14, np.zeros(98, int)]
    mesh = grid(7, face_colors=colors, material=fc.Unlit("white"))
    fc.export(mesh, path, size=(200, 200), **FRONT, **options)
    for side in (97, 333):
        with opened(chromium, path, (side, side)) as page:
            assert screenshot(page)[1:-1, 1:-1].max() < 48


@pytest.mark.parametrize("kind", ["clip-path", "canvas"])
def test_crossing_planes_meet_in_the_middle(chromium, path, kind):
    camera = fc.Camera.from_opencv([[50, 0, 31.5], [0, 50, 23.5], [0, 0, 1]], np.eye(4), (64, 48))
    corners = np.array([(-3, -3), (3, -3), (3, 3), (-3, 3)])
    planes = [
        fc.Mesh(np.c_[corners, 2 + slope * corners[:, 0]], [[0, 1, 2, 3]], material=fc.Unlit(color))
        for slope, color in [(0.5, "red"), (-0.5, "blue")]
    ]
    fc.export(planes, path, camera, kind=kind)
    with opened(chromium, path, (64, 48)) as page:
        picture = screenshot(page)
    assert (picture[:, :32] == (255, 0, 0)).all()
    assert (picture[:, 32:] == (0, 0, 255)).all()


@pytest.mark.parametrize("options", [{}, {"per_face": True}, {"kind": "canvas"}])
def test_textures_gradients_and_glass_match_the_raster_picture(chromium, path, options):
    y, x = np.mgrid[:32, :32]
    texture = fc.Texture(np.uint8(np.dstack([8 * x, 8 * y, 200 * ((x // 8 + y // 8) % 2)])))
    scene = [
        square(0, 2, uvs=[(0, 1), (1, 1), (1, 0), (0, 0)], material=fc.PBR(texture=texture)),
        square(1.5, 4, -0.5, vertex_colors=["red", "lime", "blue", "white"]),
        square(1, 2.5, 0.5, material=fc.Unlit("orange", opacity=0.5)),
    ]
    fc.export(scene, path, size=(400, 300), **options)
    with opened(chromium, path, (400, 300)) as page:
        assert decibels(screenshot(page), scene, (400, 300)) >= 35


@pytest.mark.parametrize("kind", ["clip-path", "canvas"])
def test_a_fine_texture_matches_the_raster_picture_at_its_own_size_and_twice_it(
    chromium, path, kind
):
    checks = fc.Texture(np.uint8((np.indices((256, 256)) // 8).sum(axis=0) % 2 * 255))
    uvs = [(0, 1), (1, 1), (1, 0), (0, 0)]
    scene = square(0, 2, uvs=uvs, material=fc.Unlit(texture=checks))
    fc.export(scene, path, size=SIZE, kind=kind)
    for size in (SIZE, (2 * SIZE[0], 2 * SIZE[1])):
        with opened(chromium, path, size) as page:
            assert decibels(screenshot(page), scene, size) >= 35


@pytest.mark.parametrize(
    "options", [{}, {"per_face": True}, {"kind": "canvas"}, {"kind": "pixels"}]
)
def test_sections_lines_and_a_photo_match_the_raster_picture(chromium, path, options):
    y, x = np.mgrid[:90, :120]
    look = {"background": np.uint8(np.dstack([2 * x, 2 * y, 0 * x + 200])), "lines": True}
    scene = fc.shapes.box(clip_planes=[fc.Plane(0, 0, -1, 0.1, cap=True)], color="orange")
    fc.export(scene, path, size=(120, 90), **look, **options)
    with opened(chromium, path, (120, 90)) as page:
        assert decibels(screenshot(page), scene, (120, 90), **look) >= 32


@pytest.mark.parametrize("options", [{}, {"per_face": True}, {"kind": "canvas"}])
def test_points_show(chromium, path, options):
    places = np.random.default_rng(0).random((200, 3))
    cloud = fc.Mesh(places, kind="points", material=fc.Unlit("black"), point_size=6)
    fc.export(cloud, path, size=SIZE, **options)
    with opened(chromium, path, SIZE) as page:
        ink = 255 - screenshot(page)[..., 0]
    expected = fc.render(cloud, size=SIZE).color[..., 3]
    assert ink.mean() == pytest.approx(expected.mean(), rel=0.1)
    assert ink[expected == 255].min() > 128


def test_the_bunny_is_at_most_64_divs_and_nothing_else(chromium, path, samples):
    bunny = fc.load(samples / "models/stanford-bunny.obj")
    fc.export(bunny, path, size=(800, 800))
    with opened(chromium, path, (800, 800)) as page:
        assert page.locator("div").count() <= 64
        assert page.locator("body :not(div, style), script").count() == 0
        assert decibels(screenshot(page), bunny, (800, 800)) >= 38
    assert "url(" not in path.read_text()


def test_shades_limits_lit_colours_and_leaves_unlit_ones_exact(path):
    def colors():
        return set(re.findall(r"background:(#\w+)", path.read_text()))

    fc.export(fc.shapes.sphere(), path, shades=5)
    assert len(colors()) == 5
    assert path.read_text().count("clip-path:") == 5
    greys = np.arange(200)[:, None].repeat(3, axis=1)
    fc.export(grid(10, face_colors=greys, material=fc.Unlit("white")), path, shades=5)
    assert colors() == {"#" + f"{grey:02x}" * 3 for grey in range(200)}


def test_lines_as_divs_look_like_the_browsers_own_strokes(chromium, path):
    drawing = fc.draw(
        crossing_boxes(), size=SIZE, shading="none", hidden_lines="dashed", line_width=5
    )
    pictures = []
    for kind in ("clip-path", "canvas"):
        fc.export(drawing, path, kind=kind)
        with opened(chromium, path, (480, 360)) as page:
            pictures.append(screenshot(page)[..., 0])
    assert (np.abs(pictures[0] - pictures[1]) > 128).sum() < 0.01 * (pictures[1] < 128).sum()


def test_fragments_of_every_kind_share_a_page_and_fill_their_containers(chromium, path):
    parts = []
    for kind, color in [("clip-path", "red"), ("canvas", "lime"), ("pixels", "blue")] * 2:
        mesh = square(0, 1, material=fc.Unlit(color))
        fc.export(mesh, path, size=(40, 20), kind=kind, fragment=True, background="black", **FRONT)
        assert "<body" not in path.read_text()
        parts.append(f'<div style="width:80px;zoom:1.5">{path.read_text()}</div>')
    path.write_text('<!doctype html><body style="margin:0">' + "".join(parts))
    with opened(chromium, path, (140, 360)) as page:
        page.wait_for_function("document.querySelectorAll('[data-frame]').length == 2")
        picture = screenshot(page)
    for row, color in zip(picture[30::60], [*255 * np.eye(3)] * 2, strict=True):
        assert (row[31:89] == color).all()
        assert not row[:29].any() and not row[91:120].any() and (row[120:] == 255).all()


@pytest.mark.parametrize("options", [{"per_face": True}, {"kind": "canvas"}, {"kind": "pixels"}])
def test_names_and_titles_stay_text(chromium, path, options):
    fc.export(fc.shapes.box(name=HOSTILE), path, title=HOSTILE, **options)
    shown = HOSTILE.replace("\ud800", "\ufffd")
    with opened(chromium, path, SIZE) as page:
        assert page.title() == page.get_attribute(".facette", "aria-label") == shown
        assert page.locator("script").count() == 2 * (options.get("kind") == "canvas")
        if "per_face" in options:
            assert page.get_attribute("[data-face]", "title") == shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "flash"}, "kind must be one of"),
        ({"kind": "canvas", "per_face": True}, "per_face cannot go with kind='canvas'"),
        ({"kind": "pixels", "shading": "flat"}, "shading cannot go with kind='pixels'"),
        ({"kind": "pixels", "size": (800, 600)}, "limit is 65,536 pixels"),
        ({"samples": 4}, "no option 'samples'"),
        ({"shades": 0}, "shades must be"),
        ({"shades": 4, "per_face": True}, "cannot go with per_face"),
        ({"fps": 10}, "add turntable=True or play=True"),
        ({"frames": 10}, "add turntable=True or play=True"),
        ({"turntable": True, "frames": 5000}, "2,000 frames"),
        ({"play": True}, "no animation"),
    ],
)
def test_what_cannot_work_is_refused_by_name(path, options, message):
    with pytest.raises(fc.Error, match=message):
        fc.export(fc.shapes.box(), path, **options)
    assert not path.exists()

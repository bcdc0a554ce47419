import io
import re
import sys
from itertools import permutations

import numpy as np
import pytest
import shapely
from page_accuracy import opened, screenshot
from vector_accuracy import crossing_boxes, cyclic_bars

import facette as fc
from facette.cli import main
from facette.vector.shards.integrals import Integrals
from facette.vector.shards.matching import matched

SQUARE = np.array([[(0, 0), (4, 0), (0, 4)], [(4, 0), (0, 4), (4, 4)]], float)
FINISH = "document.getAnimations().forEach(each => each.finish())"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.html"


def svg(body):
    return io.StringIO(f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>')


def normalized(shape):
    left, top, right, bottom = shape.bounds
    return shapely.transform(shape, lambda xy: (xy - (left, top)) / (right - left, bottom - top))


@pytest.mark.parametrize("count", [30, 211, 1000])
def test_shards_tile_the_silhouette_exactly_once(count):
    figure = fc.shatter(cyclic_bars(), count, view="front", orthographic=True)
    assert len(figure) == count
    shards = shapely.polygons(figure.poses.mean(axis=0))
    union = shapely.union_all(shards)
    assert union.area == pytest.approx(shapely.area(shards).sum(), rel=1e-6)

    objects = cyclic_bars().objects
    corners = [
        (mesh.vertices @ matrix[:2, :3].T + matrix[:2, 3]) * (1, -1)
        for mesh, matrix in zip(objects.meshes, objects.world_from_model, strict=True)
    ]
    bars = normalized(shapely.union_all([shapely.MultiPoint(each).convex_hull for each in corners]))
    overlap = (bars & normalized(union)).area / (bars | normalized(union)).area
    assert overlap > (0.7 if count == 30 else 0.93)


def test_shards_keep_a_models_colours_and_the_line_between_them():
    halves = fc.Mesh(
        [(0, 0, 0), (1, 0, 0), (3, 0, 0), (0, 2, 0), (1, 2, 0), (3, 2, 0)],
        [[0, 1, 4, 3], [1, 2, 5, 4]],
        face_colors=["red", "blue"],
    )
    figure = fc.shatter(halves, 40, view="front")
    red, _, blue, _ = figure.colors[0].T.astype(int)
    areas = shapely.area(shapely.polygons(figure.poses[0]))
    assert areas[red > blue + 80].sum() / areas.sum() == pytest.approx(1 / 3, abs=0.02)
    assert areas[blue > red + 80].sum() / areas.sum() == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize("kind", ["points", "lines"])
def test_points_and_lines_make_figures_too(kind):
    points = np.random.default_rng(0).normal(size=(120, 3))
    assert len(fc.shatter(fc.Mesh(points, kind=kind), 30, view="front")) == 30


def test_the_same_model_gives_the_same_shards():
    first, second = (fc.shatter(crossing_boxes(), 50, view="iso") for _ in range(2))
    assert np.array_equal(first.poses, second.poses)


def test_integrals_give_a_triangles_area_and_its_centroid_to_half_a_pixel():
    y, x = np.mgrid[:50, :60] + 0.5
    corners = np.random.default_rng(0).uniform(0, 50, (20, 3, 2))
    sums = Integrals(np.dstack([np.ones_like(x)] * 6 + [x, y])).over(corners)
    assert sums[:, 0] == pytest.approx(shapely.area(shapely.polygons(corners)))
    assert sums[:, 6:] / sums[:, :1] == pytest.approx(corners.mean(axis=1), abs=0.5)


def test_no_other_matching_has_shorter_ways():
    def travel(a, b):
        return min(((a - np.roll(b, turn, axis=0)) ** 2).sum() for turn in range(3))

    random = np.random.default_rng(0)
    first, second = SQUARE[0] + random.uniform(0, 9, (2, 5, 1, 2)) + random.random((2, 5, 3, 2))
    second = np.roll(second, 1, axis=1)
    least = min(sum(map(travel, first, second[list(order)])) for order in permutations(range(5)))
    one, other = matched([first, second[:, ::-1]])
    ways = first.reshape(-1, 2)[one] - second[:, ::-1].reshape(-1, 2)[other]
    assert (ways**2).sum() == pytest.approx(least)


def test_splitting_keeps_each_colours_area_in_every_pose():
    figure = fc.Figure([SQUARE, SQUARE * (2, 1)], [["red", "blue"], ["lime", "blue"]]).split(31)
    areas = shapely.area(shapely.polygons(figure.poses))
    assert len(figure) == 31
    assert (areas * (figure.colors[..., 2] == 255)).sum(axis=1).tolist() == [8, 16]
    assert areas[1, figure.colors[1, :, 1] == 255].sum() == 16


def test_svg_is_read_as_editors_save_it():
    figure = fc.Figure.from_svg(
        svg("""<title>Bird</title><style>.wing{fill:#0F0}</style>
        <rect width="2" height="1" fill="navy" opacity=".5"/>
        <g id="pose-1" transform="translate(10)">
          <polygon class="wing" points="0,0 1,0 0,1 0,0"/>
        </g>
        <g id="Pose_2" style="display:none" fill="red"><path d="m1 1h2v2z"/></g>
        <polygon points="0 0 9 0 9 9" fill="none"/>
        <polygon points="0 0 9 0 9 9" display="none"/>""")
    )
    assert figure.name == "Bird"
    assert figure.poses[:, 2].tolist() == [[[10, 0], [11, 0], [10, 1]], [[1, 1], [3, 1], [3, 3]]]
    assert figure.colors[0].tolist() == [[0, 0, 128, 128]] * 2 + [[0, 255, 0, 255]]
    assert figure.colors[1, 2].tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize(
    ("body", "colors"),
    [
        ('<g opacity=".5"><g style="opacity:50%"><@ fill="red"/></g></g>', [[255, 0, 0, 64]]),
        ('<g fill="blue" fill-opacity="20%"><@ fill="inherit"/></g>', [[0, 0, 255, 51]]),
        ('<@ fill="rgba(0, 0, 255, 0.2)"/>', [[0, 0, 255, 51]]),
        ('<defs><style>.a{fill:red}</style></defs><@ class="a"/>', [[255, 0, 0, 255]]),
        ('<@ class="a"/><style>/* b c */ .b, .a{fill:red}</style>', [[255, 0, 0, 255]]),
        ('<@ fill="rgb(99.9%, 0%, 20%)"/>', [[255, 0, 51, 255]]),
        ('<g color="lime"><@ fill="currentColor"/></g>', [[0, 255, 0, 255]]),
        ('<mask><@/></mask><symbol><@/></symbol><defs><@/></defs><@ fill="#fff"/>', [[255] * 4]),
        ('<g visibility="hidden"><@/><@ fill="#fff" visibility="visible"/></g>', [[255] * 4]),
        ('<path fill="#fff" d="M0 0h9v9zM20 0v9h9z"/>', [[255] * 4] * 2),
    ],
)
def test_svg_shapes_get_the_colours_that_a_viewer_shows(body, colors):
    figure = fc.Figure.from_svg(svg(body.replace("@", 'polygon points="0 0 9 0 0 9"')))
    assert figure.colors.tolist() == [colors]


def test_inkscape_layers_are_poses():
    layer = '<g xmlns:i="inkscape" id="layer{0}" i:label="Pose {0}"><path d="M0 0h{0}v1z"/></g>'
    figure = fc.Figure.from_svg(svg(layer.format(1) + layer.format(2)))
    assert figure.poses[..., 0].max(axis=(1, 2)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "no filled polygon"),
        ("<g>", "not valid XML"),
        ('<circle r="3"/>', "has curves"),
        ('<use href="#a"/>', "cannot hold <use>"),
        ('<rect width="1" height="1" fill="url(#a)"/>', "has a gradient"),
        ('<path d="M0 0h9v9h-9zM1 1v2h2z"/>', "has a hole"),
        ('<path fill-rule="evenodd" d="M0 0h9v9h-9zM1 1h2v2z"/>', "has a hole"),
        ('<rect width="1" height="1" fill="blurple"/>', "blurple"),
        ('<path d="M0 0h1v1z"/><path d="M0 0h1v1z" fill="rgb(.5,0,0)"/>', "cannot be read"),
        ('<polygon points="0 0 9 9 9 0 0 9"/>', "crosses itself"),
        ('<style>g path{fill:red}</style><path d="M0 0h1v1z"/>', "selector 'g path'"),
        ("<path/>" * 2001, "2,001 shapes"),
        ('<g id="pose1"><rect width="1" height="1"/></g><g id="pose2"/>', "pose 2 has 0 polygons"),
        ('<rect width="1" height="1"/>' * 501, "1,002 triangles"),
    ],
    ids=lambda value: value[:20],
)
def test_svg_that_is_no_figure_is_refused_with_the_cause(body, message):
    with pytest.raises(fc.Error, match=message):
        fc.Figure.from_svg(svg(body))


def test_bad_arguments_are_refused(path):
    square = fc.Figure(SQUARE, ["red", "blue"])
    for call, message in [
        (lambda: fc.shards([square], path, count=29), "from 30 to 1,000"),
        (lambda: fc.shards([square], path, count=1001), "from 30 to 1,000"),
        (lambda: fc.shards([square.split(40)], path, count=30), "has 40 triangles"),
        (lambda: fc.shards([], path), "from 1 to 100 figures"),
        (lambda: fc.shards([square], path, names=["a", "b"]), "1 figures but 2 names"),
        (lambda: fc.shards([square], path.with_suffix(".png")), "cannot write .png"),
        (lambda: fc.shatter(fc.Scene([]), view="front"), "nothing of it shows"),
        (lambda: fc.Figure(SQUARE, ["red"]), "must hold 2 colours"),
        (lambda: fc.Figure(SQUARE * 0, ["red", "blue"]), "some area"),
        (lambda: fc.Figure(SQUARE * np.nan, ["red", "blue"]), "NaN"),
    ]:
        with pytest.raises(fc.Error, match=message):
            call()
    assert not path.exists()


def test_a_missing_extra_is_named(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(fc.Error, match=re.escape("facette[shards]")):
        fc.shards([fc.shapes.box()], path)


def test_the_page_morphs_by_staggered_transitions(chromium, path):
    name = "</style><script>alert(1)</script>$title"
    figures = [fc.Figure([SQUARE, SQUARE * 0.9], ["red"] * 2), fc.Figure(SQUARE, ["blue"] * 2)]
    fc.shards(figures, path, names=["Red", name], title=name, interval=0, backgrounds=["black"])
    delays = """document.getAnimations().filter(each => each.transitionProperty == "clip-path")
        .map(each => each.effect.getTiming().delay)"""
    with opened(chromium, path, (480, 320)) as page:
        assert page.locator(".shards > div").count() == 30
        assert page.evaluate(delays) == [0] * 30, "it sways in one piece"
        page.keyboard.press("ArrowRight")
        assert len(set(page.evaluate(delays))) > 25
        page.wait_for_function("!document.querySelector('.morphing')")
        page.evaluate(FINISH)
        assert page.text_content("h2") == page.text_content("h1") == page.title() == name
        assert (np.abs(screenshot(page)[80:230, 160:320] - (0, 0, 255)) < 24).all()


def test_with_reduced_motion_figures_change_only_when_asked(chromium, path):
    figures = [fc.Figure([SQUARE, SQUARE * 0.9], [color] * 2) for color in ("red", "blue")]
    fc.shards(figures, path, interval=0.01)
    with opened(chromium, path, (480, 320), reduced_motion="reduce") as page:
        page.wait_for_timeout(100)
        assert screenshot(page)[150, 250].tolist() == pytest.approx([255, 0, 0], abs=24)
        page.click(".next")
        assert page.evaluate("document.getAnimations().length") == 0
        assert screenshot(page)[150, 250].tolist() == pytest.approx([0, 0, 255], abs=24)


def test_the_command_takes_models_and_poses_together(tmp_path, path):
    (tmp_path / "tiny_part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    poses = [tmp_path / "kite.svg", tmp_path / "kite2.svg"]
    for tip, file in enumerate(poses):
        file.write_text(svg(f'<polygon points="{tip} 0 5 9 -5 9"/>').read())
    figures = [str(tmp_path / "tiny_part.obj"), ",".join(map(str, poses))]
    assert main(["shards", *figures, "-o", str(path), "--count", "33"]) == 0
    markup = path.read_text()
    assert re.findall(r'data-poses="2" title="(.*?)"', markup) == ["Tiny part", "Kite"]
    assert markup.count("--p0-1:") == markup.count("--p1-1:") == 33

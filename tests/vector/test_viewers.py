"""Files in librsvg, Chromium and PDFium."""

import numpy as np
import pytest
import staging
from vector_accuracy import inner, random_boxes, well_covered

import facette as fc

SIZE = (160, 120)


def beside_the_raster(view, scene, size=(320, 240), **options):
    """The root mean square of the difference in 255ths, away from the edges of objects."""
    frame = fc.render(scene, size=size, background="white", outputs=("color", "object_id"))
    even = np.any([inner(frame.object_id == id) for id in np.unique(frame.object_id)[1:]], axis=0)
    seen = view(fc.draw(scene, size=size, **options))
    return np.sqrt(np.mean((seen - frame.color[..., :3])[even] ** 2))


def test_crossing_surfaces_meet_in_the_middle(view):
    red = staging.wall(half=3, slope=(0.5, 0), material=fc.Unlit("red"))
    blue = staging.wall(half=3, slope=(-0.5, 0), material=fc.Unlit("blue"))
    seen = view(fc.draw([red, blue], staging.camera()))
    assert (seen[:, :32] == (255, 0, 0)).all()
    assert (seen[:, 32:] == (0, 0, 255)).all()


@pytest.mark.parametrize("zoom", [0.25, 1, 5])
def test_a_black_grid_has_no_cracks(view, zoom):
    random = np.random.default_rng(0)
    grid = fc.shapes.height_field(random.random((7, 7)) * 0.05, material=fc.Unlit("black"))
    grid = grid.replace(faces=grid.triangles)
    seen = view(fc.draw(grid, size=SIZE, elevation=60), zoom, per_face=True)
    covered = fc.render(grid, size=seen.shape[1::-1], elevation=60).color[..., 3] == 255
    assert inner(covered).sum() > 100
    assert seen[inner(covered)].max() <= 2
    assert seen[inner(~covered)].min() == 255


@pytest.mark.parametrize("zoom", [0.5, 1, 4])
def test_the_page_shows_nowhere_through_crossing_boxes(view, zoom):
    scene = random_boxes(60)
    black, white = (view(fc.draw(scene, size=SIZE, background=c), zoom) for c in ("black", "white"))
    covered = well_covered(scene, fc.Camera.fit(scene, SIZE), black.shape[1::-1])
    assert covered.sum() > 100
    assert np.abs(white - black)[covered].max() <= 2


@pytest.mark.parametrize("order", [1, -1])
def test_translucent_sheets_blend_in_depth_order(view, order):
    red = staging.wall(2, 3, material=fc.Unlit("red", opacity=0.5))
    green = staging.wall(3, 3, material=fc.Unlit("lime", opacity=0.5))
    drawing = fc.draw([red, green][::order], staging.camera(), background="black")
    assert np.abs(view(drawing, per_face=True) - (128, 64, 0)).max() <= 1


def test_faces_of_many_alphas_keep_them(view):
    tiles = [
        fc.Node(staging.wall(1, 0.06, color=(0.0, 0, 0, index / 11)), translation=(x, 0, 0))
        for index, x in enumerate(np.arange(-0.54, 0.55, 0.12), 1)
    ]
    seen = view(fc.draw(tiles, staging.camera()))[24, 5:60:6, 0]
    assert seen == pytest.approx(255 * (1 - np.arange(1, 11) / 11), abs=1.5)


def test_smooth_shading_matches_the_raster(view):
    ball = fc.shapes.sphere(segments=16, rings=8, material=fc.PBR("tomato", roughness=0.3))
    assert beside_the_raster(view, ball) < 2
    assert beside_the_raster(view, ball, shading="flat") > 4


def test_vertex_colours_are_gradients_that_match_the_raster(view):
    corners = [[0, 0, 0], [1, 0, 0], [0.5, 1, 0]]
    triangle = fc.Mesh(corners, vertex_colors=["red", "lime", "blue"], material=fc.Unlit())
    assert {type(paint).__name__ for paint in fc.draw(triangle).paints} == {"Gradient"}
    assert beside_the_raster(view, triangle) < 2


@pytest.mark.parametrize("alpha_mode", ["opaque", "blend"])
def test_a_texture_in_perspective_matches_the_raster(view, alpha_mode):
    y, x = np.mgrid[:16, :16] / 15
    material = fc.Unlit(texture=np.dstack([x, y, np.sin(9 * x) ** 2, 1 - x * y]).astype(np.float32))
    material.alpha_mode = alpha_mode
    assert beside_the_raster(view, fc.shapes.plane(material=material)) < 3


def test_lines_dashes_and_dots_show(view):
    dot = fc.shapes.points([[0, -0.3, 1]], color="red")
    line = fc.shapes.lines([[-0.5, 0.01, 1], [0.5, 0.01, 1]], color="blue")
    seen = view(fc.draw([dot, line], staging.camera()), zoom=4)
    assert (seen[4 * 9, 4 * 32] == (255, 0, 0)).all()
    assert (seen[4 * 24 + 2, 4 * 7 : 4 * 57] == (0, 0, 255)).all()

    walls = [staging.wall(2, 0.9), staging.wall(5, 1)]
    dashed = fc.draw(walls, staging.camera(), shading="none", hidden_lines="dashed", line_width=2)
    is_ink = view(dashed, zoom=4)[4 * 14, 4 * 22 : 4 * 42, 0] < 128
    assert 0.4 < is_ink.mean() < 0.7


@pytest.mark.parametrize("segments", [64, 4000])
def test_colours_run_along_slivers_in_few_gradients(view, segments):
    rod = fc.shapes.cylinder(segments=segments)
    height = rod.vertices[:, 1] + 0.5
    rod.vertex_colors = np.stack([height, 0 * height, 1 - height], axis=1)
    drawing = fc.draw(rod, size=(200, 150))
    expected = fc.render(rod, size=(200, 150), background="white").color[..., :3]
    assert np.percentile(np.abs(view(drawing) - expected).max(axis=2), 95) <= 8
    assert len(drawing.paints) < 500

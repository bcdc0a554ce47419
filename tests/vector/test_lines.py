"""Lines and points behind faces, and line drawings."""

import numpy as np
import pytest
import staging
from vector_accuracy import read_paths

import facette as fc

SIZE = (200, 200)


def runs(drawing, hidden=False):
    return [
        run
        for layer in drawing.layers
        for shape, is_hidden in zip(layer.strokes.paths, layer.strokes.hidden, strict=True)
        if is_hidden == hidden
        for run in shape
    ]


def length(drawing, hidden=False):
    return sum(np.hypot(*np.diff(run, axis=0).T).sum() for run in runs(drawing, hidden))


def plan(scene, eye=(1, 1, 1), **options):
    """A line drawing at 50 pixels to the unit."""
    camera = fc.Camera(fc.Camera.look_at(np.multiply(eye, 9), (0, 0, 0)).view_from_world, height=4)
    return fc.draw(scene, camera, SIZE, **{"shading": "none"} | options)


# The length in the picture of a unit along any axis, seen from (1, 1, 1)
EDGE = 50 * (2 / 3) ** 0.5


def test_a_line_is_cut_where_it_passes_through_a_face(tmp_path):
    line = fc.shapes.lines([[-0.5, 0, 1], [1.5, 0, 5]])
    fc.export([staging.wall(half=3), line], tmp_path / "line.svg", staging.camera())
    ((run,),) = [found for id, _, found in read_paths(tmp_path / "line.svg") if id == 1]
    assert np.sort(run[:, 0]) - 0.5 == pytest.approx([6.5, 31.5])


def test_a_line_on_a_face_shows_and_one_behind_its_diagonal_does_not():
    on, behind = (fc.shapes.lines([[-0.2, -0.2, z], [0.2, 0.2, z]]) for z in (2, 3))
    assert length(fc.draw([on, staging.wall()], staging.camera())) == pytest.approx(10 * 2**0.5)
    assert length(fc.draw([staging.wall(), behind], staging.camera())) == 0


def test_points_are_hidden_by_faces_and_painted_from_far_to_near():
    points = fc.shapes.points([[0.1, 0, 1], [0, 0, 3], [0.3, 0, 1.5]])
    dots = runs(fc.draw([points, staging.wall()], staging.camera()))
    assert np.concatenate(dots) == pytest.approx(np.array([[42, 24], [37, 24]]))


def test_a_line_goes_under_a_translucent_face_and_then_over_it():
    line = fc.shapes.lines([[-0.5, 0, 1], [1.5, 0, 5]])
    glass = staging.wall(half=3, material=fc.Unlit(opacity=0.5))
    under, over = fc.draw([glass, line], staging.camera()).layers
    assert (len(under.paints), over.opacity) == (0, pytest.approx(0.5, abs=0.01))
    assert np.sort(under.strokes.paths.points[:, 0]) == pytest.approx([32, 47])
    assert np.sort(over.strokes.paths.points[:, 0]) == pytest.approx([7, 32])


def test_a_line_changes_colour_in_linear_light():
    line = fc.shapes.lines([[-0.5, 0, 1], [0.5, 0, 1]], vertex_colors=["black", "white"])
    strokes = fc.draw(line, staging.camera()).layers[0].strokes
    middles = np.array([shape[0][:, 0].mean() for shape in strokes.paths])
    assert len(middles) > 20
    assert strokes.colors[:, 0] == pytest.approx(staging.srgb((middles - 7) / 50), abs=1)


def test_a_cube_shows_nine_edges_in_two_strokes_and_hides_three():
    drawing = plan(fc.shapes.box(), hidden_lines="dashed")
    assert (length(drawing), length(drawing, hidden=True)) == pytest.approx((9 * EDGE, 3 * EDGE))
    assert len(runs(drawing)) == 2  # Four corners have an odd number of lines.
    assert length(plan(fc.shapes.box()), hidden=True) == 0


def test_edges_that_coincide_in_a_front_view_are_drawn_once():
    drawing = plan(fc.shapes.box(), eye=(0, 0, 1), hidden_lines="dashed")
    (square,) = runs(drawing)
    assert len(square) == 5 and (square[0] == square[-1]).all()
    assert (length(drawing), length(drawing, hidden=True)) == pytest.approx((200, 0))


def test_a_hidden_edge_is_not_dashed_under_a_longer_visible_one():
    behind = fc.Node(fc.shapes.box((0.5, 1, 1)), translation=(0, 0, -2))
    drawing = plan([fc.shapes.box(), behind], eye=(0, 0, 1), hidden_lines="dashed")
    assert (length(drawing), length(drawing, hidden=True)) == pytest.approx((200, 100))


def test_the_outline_of_a_ball_is_one_closed_path():
    (outline,) = runs(plan(fc.shapes.sphere(1), eye=(1, 2, 3)))
    assert (outline[0] == outline[-1]).all()
    assert np.hypot(*(outline - 100).T) == pytest.approx(50, abs=0.2)


def test_each_kind_of_line_can_be_had_alone():
    box = fc.shapes.box()
    assert length(plan(box, lines="silhouettes")) == pytest.approx(6 * EDGE)
    assert length(plan(box, lines="creases")) == pytest.approx(9 * EDGE)
    assert length(plan(box, lines="creases", crease_angle=91)) == 0
    assert length(plan(box, lines="boundaries")) == 0
    assert length(plan(fc.shapes.plane(), lines="boundaries")) == pytest.approx(4 * EDGE)


def test_edges_follow_polygons_and_not_their_triangles():
    grid = fc.shapes.height_field(np.zeros((3, 3)))
    assert length(plan(grid, lines="edges")) == pytest.approx(6 * EDGE)


def test_a_soup_of_triangles_wound_any_way_has_the_same_creases():
    box = fc.shapes.box()
    corners = box.vertices[box.triangles]
    corners[::3] = corners[::3, ::-1]
    assert length(plan(fc.Mesh(corners.reshape(-1, 3)))) == pytest.approx(9 * EDGE)


@pytest.mark.parametrize("as_one_mesh", [False, True])
def test_a_post_through_a_sheet_has_a_line_where_they_meet(as_one_mesh):
    meshes = [fc.shapes.plane(3), fc.shapes.box((0.5, 2, 0.5))]
    if as_one_mesh:
        meshes = fc.Mesh(np.concatenate([m.vertices[m.triangles] for m in meshes]).reshape(-1, 3))
    drawing = plan(meshes, lines="intersections", hidden_lines="dashed")
    assert (length(drawing), length(drawing, hidden=True)) == pytest.approx((EDGE, EDGE))


def test_a_ball_that_meets_a_sheet_along_its_own_edges_has_a_line_there():
    scene = [fc.shapes.plane(3), fc.shapes.sphere(1, segments=8, rings=4)]
    drawing = plan(scene, eye=(0.1, 1, 0.2), lines="intersections", hidden_lines="dashed")
    around = 8 * 50 * 2 * np.sin(np.pi / 8)
    assert length(drawing) + length(drawing, hidden=True) == pytest.approx(around, rel=0.02)


def test_a_tube_that_fits_around_a_shaft_does_not_intersect_it():
    scene = [fc.shapes.cylinder(0.5, 2, segments=24), fc.shapes.cylinder(0.5, 1, segments=24)]
    found = plan(scene, lines="intersections", hidden_lines="dashed")
    rim = length(plan(scene[1], lines="creases", hidden_lines="dashed"), hidden=True)
    rim += length(plan(scene[1], lines="creases", hidden_lines="dashed"))
    assert length(found) + length(found, hidden=True) == pytest.approx(rim)


def test_an_edge_between_faces_that_a_material_culls_is_left_out():
    room = fc.shapes.box(material=fc.PBR(cull="front"))
    corners = np.vstack(runs(plan(room, eye=(1, 2, 3))))
    camera = fc.Camera(fc.Camera.look_at((9, 18, 27), (0, 0, 0)).view_from_world, height=4)
    nearest = camera.project([[0.5, 0.5, 0.5]], SIZE)[0, :2]
    assert np.hypot(*(corners - nearest).T).min() > 5
    assert length(plan(room)) == pytest.approx(9 * EDGE)


def test_a_culled_sheet_has_no_outline():
    assert length(plan(fc.shapes.plane(), eye=(1, -1, 1), cull="back")) == 0


def test_a_line_drawing_has_only_strokes_for_a_plotter(tmp_path):
    fc.export(fc.shapes.torus(), tmp_path / "ring.svg", shading="none", line_color="navy")
    text = (tmp_path / "ring.svg").read_text()
    assert "<use" not in text and "clip" not in text and text.count("fill=") == 1
    ((_, attributes, found),) = read_paths(tmp_path / "ring.svg")
    assert attributes["stroke"] == "#000080" and len(found) < 15

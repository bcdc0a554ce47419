"""Depth, normals, ids and barycentrics."""

import numpy as np
import pytest
from staging import CENTRE, camera, data, shot, wall

import facette as fc

DATA = ("depth", "normal", "object_id", "face_id", "triangle_id", "barycentric")


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("slope", [(0.5, 0), (0, 0.5)])
def test_depth_is_taken_at_the_pixel_centre(slope, samples):
    frame = data(wall(slope=slope), samples=samples)
    assert frame.depth[CENTRE] == pytest.approx(2 / (1 - 0.5 * 0.01), abs=1e-5)


def test_orthographic_depth_is_the_distance():
    view = fc.Camera.look_at((0, 0, 4), height=1, near=0.05, far=100, size=(64, 48))
    assert data(wall(), view).depth == pytest.approx(2, abs=1e-6)


def test_depth_stays_precise_with_a_wide_range():
    frame = data(wall(100, half=100), camera(near=0.001, far=1000))
    assert frame.depth == pytest.approx(100, abs=1e-4)


@pytest.mark.parametrize("lens", [{}, {"near": 0.001, "far": 1000}, {"height": 9, "far": 1e9}])
@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_of_two_far_planes_wins(order, lens):
    view = fc.Camera.look_at((0, 0, 0), (0, 0, 1), size=(64, 48), **lens)
    frame = data([wall(100, half=100), wall(100.01, half=90)][::order], view)
    assert (frame.object_id == (0 if order == 1 else 1)).all()


@pytest.mark.parametrize("lens", [{}, {"near": 1, "far": 3}, {"near": 1e-4}, {"far": 1e8}])
def test_depth_is_along_the_axis_and_not_the_ray(lens):
    assert data(wall(half=2), camera(**lens)).depth == pytest.approx(2, abs=1e-6)


def test_near_and_far_cut_the_scene():
    depth = data(wall(slope=(0.5, 0)), camera(near=1.8, far=2.2)).depth
    seen = depth[np.isfinite(depth)]
    assert 1.8 <= seen.min() < 1.83 and 2.17 < seen.max() <= 2.2


@pytest.mark.parametrize("lens", [{}, {"height": 1}])
def test_nothing_shows_behind_the_camera_or_past_far(lens):
    for z, far in ((-2, None), (9, 5)):
        view = fc.Camera.look_at((0, 0, 0), (0, 0, 1), size=(64, 48), far=far, **lens)
        assert (data(wall(z), view).object_id == -1).all()


@pytest.mark.parametrize("reach", [10, 1e4])
def test_a_floor_may_reach_behind_the_camera(reach):
    corners = [[-reach, 1, -reach], [reach, 1, -reach], [reach, 1, reach], [-reach, 1, reach]]
    depth = data(fc.Mesh(corners, [[0, 1, 2, 3]], material=fc.Unlit())).depth
    assert depth[40, 32] == pytest.approx(50 / 16.5, rel=1e-6 * reach)
    assert np.isinf(depth[:24]).all() and np.isfinite(depth[30:]).all()


def test_crossing_surfaces_meet_at_the_right_column_and_mix_no_ids():
    red = wall(slope=(0.5, 0), half=0.5, color="red")
    frame = data([red, wall(slope=(-0.5, 0), half=0.5, color="blue")])
    assert set(np.unique(frame.object_id)) == {-1, 0, 1}
    assert (frame.color[20:28, 24:32] == (255, 0, 0, 255)).all()
    assert (frame.color[20:28, 32:40] == (0, 0, 255, 255)).all()
    assert frame.object_id[24, 30:34].tolist() == [0, 0, 1, 1]


def test_barycentrics_are_perspective_correct():
    mesh = wall(slope=(0.5, 0))
    frame = data(mesh)
    corners = mesh.vertices[mesh.triangles[frame.triangle_id[CENTRE]]]
    assert (frame.barycentric[CENTRE] @ corners)[0] == pytest.approx(0.0201005, abs=2e-5)


def test_the_background_has_its_own_values():
    frame = data(wall(half=0.2))
    assert frame.depth[0, 0] == np.inf
    assert frame.object_id[0, 0] == frame.face_id[0, 0] == frame.triangle_id[0, 0] == -1
    assert not (
        frame.normal[0, 0].any() or frame.barycentric[0, 0].any() or frame.color[0, 0].any()
    )
    types = [frame[name].dtype.name for name in DATA]
    assert types == ["float32", "float32", "int32", "int32", "int32", "float32"]


def test_data_are_the_same_for_any_samples():
    scene = [fc.shapes.torus(material=fc.Unlit()), fc.shapes.sphere(0.3, material=fc.Unlit())]
    view = fc.Camera.fit(scene, (101, 77))
    one, four = (data(scene, view, samples=samples) for samples in (1, 4))
    for name in DATA:
        assert np.array_equal(one[name], four[name]), name
    assert np.array_equal(shot(scene, view, outputs="depth").depth, one.depth)
    assert ((four.color[..., 3] > 0) & (four.object_id == -1)).any()


def test_normals_are_unit_in_the_world_and_face_the_viewer():
    ball = fc.Node(fc.shapes.sphere(1, 16, 8, material=fc.Unlit()), scale=(1, -0.5, 2))
    view = fc.Camera.look_at((3, 2, 4), size=(64, 48))
    frame = data(ball, view)
    rows, columns = np.nonzero(frame.object_id == 0)
    points = view.unproject(np.column_stack([columns, rows]), frame.depth[rows, columns])
    normals, to_eye = frame.normal[rows, columns], view.eye - points
    assert np.linalg.norm(normals, axis=1) == pytest.approx(1, abs=1e-5)
    assert (normals * to_eye).sum(axis=1).min() > -1e-4
    gradient = points / (1, 0.25, 4)
    cosines = (normals * gradient).sum(axis=1) / np.linalg.norm(gradient, axis=1)
    assert np.median(cosines) > 0.995


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("winding", [1, -1])
def test_normals_face_the_viewer_however_they_were_given(winding, sign):
    normal = np.array([0.5, 0, -1]) / np.sqrt(1.25)
    mesh = wall(slope=(0.5, 0), normals=[sign * normal] * 4)
    mesh.faces = mesh.faces[:, ::winding]
    assert data(mesh).normal[CENTRE] == pytest.approx(normal, abs=1e-6)


def test_face_ids_count_polygons_and_object_ids_instances():
    vertices = [[-1, -1, 4], [-1, 1, 4], [0, 1, 4], [0, -1, 4], [1, 0, 4]]
    mesh = fc.Mesh(vertices, [[0, 1, 2, 3], [3, 2, 4]], material=fc.Unlit())
    left, right = (fc.Node(mesh, translation=(x, 0, 0)) for x in (-1.2, 1.2))
    frame = data([left, wall(9, half=0.2), right])
    assert frame.object_id[24, [10, 20, 32, 40, 50]].tolist() == [0, 0, 1, 2, 2]
    assert frame.face_id[24, [5, 15, 20, 35, 45, 50]].tolist() == [0, 0, 1, 0, 0, 1]
    assert set(frame.triangle_id[frame.face_id == 1]) == {2}


def test_a_translucent_surface_gives_data_and_a_masked_hole_does_not():
    glass = wall(2, material=fc.Unlit(opacity=0.2))
    hole = wall(1, material=fc.Unlit(opacity=0.2, alpha_mode="mask"))
    frame = data([wall(3), hole, glass, wall(2.5, material=glass.material)])
    assert (frame.object_id[CENTRE], frame.depth[CENTRE]) == (2, pytest.approx(2))


@pytest.mark.parametrize("in_vertices", [True, False])
def test_map_coordinates_keep_their_millimetres(in_vertices):
    place = np.array([4_500_000.123, 5_700_000.456, 312.789])
    mesh = wall(0.02, half=0.01, slope=(0.5, 0))
    if in_vertices:
        mesh.vertices = mesh.vertices + place
    pose = np.eye(4)
    pose[:3, 3] = -place
    view = fc.Camera.from_opencv(camera().K, pose, size=(64, 48))
    far_away = data(mesh if in_vertices else fc.Node(mesh, translation=place), view)
    at_home = data(wall(0.02, half=0.01, slope=(0.5, 0)))
    assert np.array_equal(far_away.object_id, at_home.object_id)
    assert far_away.depth == pytest.approx(at_home.depth, abs=1e-6)


@pytest.mark.parametrize("scale", [1e-11, 1e12])
def test_the_unit_does_not_matter(scale):
    mesh = wall(slope=(0.5, 0))
    frame, scaled = data(mesh), data(fc.Node(mesh, scale=scale))
    assert scaled.depth[CENTRE] == pytest.approx(frame.depth[CENTRE] * scale, rel=1e-5)
    assert scaled.normal == pytest.approx(frame.normal, abs=1e-5)

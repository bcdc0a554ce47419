"""Lines along the edges of surfaces."""

import math

import numpy as np
import pytest
from plotting import FRONT, X, Y, alpha, card, distance_to, ink
from staging import data

import facette as fc
from facette.cli import main

WHITE = fc.Unlit("white")
RADII = np.hypot(X, Y)


def ball():
    return fc.shapes.sphere(40, material=WHITE)


def grid(cells, size):
    """A square of so many quads across, facing `FRONT`."""
    y, x = (np.mgrid[: cells + 1, : cells + 1].reshape(2, -1) / cells - 0.5) * size
    corners = np.arange((cells + 1) ** 2).reshape(cells + 1, -1)
    quads = np.dstack([corners[:-1, :-1], corners[1:, :-1], corners[1:, 1:], corners[:-1, 1:]])
    return fc.Mesh(np.column_stack([x, y, 0 * x]), quads.reshape(-1, 4), material=WHITE)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("width", [0.3, 1, 2.5, 11])
@pytest.mark.parametrize("shift", [0, 0.3])
def test_an_edge_has_its_width_and_its_place(width, shift, samples):
    row = ink(card(60, 60, (shift, 0, 0)), lines="edges", line_width=width, samples=samples)[
        50, 50:
    ]
    assert row.sum() == pytest.approx(width, abs=0.21 if width < 1 else 0.02)
    assert row @ X[0, 50:] / row.sum() == pytest.approx(30 + shift, abs=0.21)


def test_edges_follow_polygons_and_not_their_triangles():
    corners = [(-40, -40), (40, -40), (40, 0), (0, 0), (0, 40), (-40, 40)]
    ell = fc.Mesh(np.pad(corners, ((0, 0), (0, 1))), [range(6)], material=WHITE)
    rim = np.min([distance_to(corners[n - 1], corners[n]) for n in range(6)], axis=0)
    shares = ink(ell, lines="edges")
    assert not shares[rim > 1].any()
    assert shares.sum() == pytest.approx(320, rel=0.02)
    cut_up = fc.Mesh(ell.vertices, ell.triangles, material=WHITE)
    assert ink(cut_up, lines="edges")[rim > 1].sum() > 100
    assert not ink(cut_up, lines=True)[rim > 1].any()


@pytest.mark.parametrize("width", [1, 2])
def test_a_dense_mesh_shows_its_quads_too(width):
    shares = ink(grid(200, 2000), lines="edges", line_width=width)
    on_lines = (np.abs(X) + 1) % 10 < 2, (np.abs(Y) + 1) % 10 < 2
    assert shares[on_lines[0] & ~on_lines[1]] == pytest.approx(width / 2, abs=0.01)
    assert not shares[~on_lines[0] & ~on_lines[1]].any()


@pytest.mark.parametrize("degrees", [0, 45, 80])
@pytest.mark.parametrize("distance", [200, 1e5])
def test_edges_do_not_fight_with_their_faces(degrees, distance):
    fov = math.degrees(2 * math.atan(50 / distance))
    view = fc.Camera.orbit(
        distance=distance, azimuth=degrees, elevation=7, fov=fov, size=(100, 100)
    )
    pen = {"lines": "edges", "line_width": 3}
    with_faces, alone = ink(grid(4, 70), view, **pen), ink(grid(4, 70), view, wireframe=True, **pen)
    assert alone.sum() > 500
    assert np.abs(with_faces - alone).max() < 0.01


@pytest.mark.parametrize(("crease_angle", "expected"), [(None, 0), (29, 1), (31, 0)])
def test_a_fold_is_a_crease_above_the_angle(crease_angle, expected):
    drop = -30 * math.tan(math.radians(15))
    vertices = [(x, y, drop * abs(x) / 30) for x in (-30, 0, 30) for y in (-30, 30)]
    roof = fc.Mesh(vertices, [[0, 2, 3, 1], [2, 4, 5, 3]], material=WHITE)
    shares = ink(roof, lines="creases", crease_angle=crease_angle)
    assert shares[50].sum() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("beside_glass", [False, True])
def test_a_silhouette_is_a_whole_ring(beside_glass):
    glass = card(2, 2, (48, 48, 0), material=fc.Unlit("white", opacity=0.5))
    glass.linework = fc.Linework(lines=False)
    view = fc.Camera.orbit(distance=500, azimuth=20, elevation=25, height=100, size=(100, 100))
    shares = ink([ball(), *[glass] * beside_glass], view, lines="silhouettes", line_width=6)
    assert (shares[np.abs(RADII - 40) < 2] > 0.98).all()
    assert not shares[np.abs(RADII - 40) > 3.7].any()


@pytest.mark.parametrize(
    ("options", "behind"),
    [
        ({}, 0),
        ({"wireframe": True}, 4),
        ({"wireframe": True, "hidden_lines": "removed"}, 0),
        # Half as wide, in dashes of 7 with gaps of 6
        ({"hidden_lines": "dashed"}, 2 * 7 / 13),
        ({"wireframe": True, "hidden_lines": "dashed"}, 2 * 7 / 13),
    ],
)
def test_hidden_lines(options, behind):
    scene = [card(60, 60), card(90, 200, (45, 0, -20))]
    rows = ink(scene, lines="edges", line_width=4, **options)[:, 40:60].sum(axis=1)
    assert rows[:15] == pytest.approx(4, abs=0.02)
    assert rows[30:69].mean() == pytest.approx(behind, abs=0.02)
    assert (rows[30:69].min() == 0) == (behind < 4)


def test_wide_lines_do_not_come_through_a_thin_wall():
    scene = [card(200, 200), card(40, 40, (0, 0, -2))]
    assert not ink(scene, lines="edges", line_width=12).any()


def test_a_wireframe_is_clear_between_its_lines_and_has_no_dark_fringe():
    color = fc.render(card(60, 60), FRONT, wireframe=True, line_color="white").color
    assert not color[25:75, 25:75, 3].any()
    assert (color[color[..., 3] > 0][:, :3] == 255).all() and color[..., 3].any()


def test_glass_tints_the_lines_behind_it_and_not_those_in_front():
    glass = card(200, 200, material=fc.Unlit("white", opacity=0.5))
    scene = [card(20, 20, (-25, 0, -20)), glass, card(20, 20, (25, 0, 20))]
    row = ink(scene, lines="edges", line_width=2)[50]
    assert row[[15, 35, 65, 85]] == pytest.approx([0.5, 0.5, 1, 1], abs=0.01)


def test_a_cut_gets_a_line_and_what_is_cut_away_has_none():
    scene = fc.Scene(card(60, 60), clip_planes=fc.Plane(-1, 0, 0, 10))
    shares = ink(scene, lines=True, line_width=2)
    assert shares[50, 59:61] == pytest.approx(1) and not shares[X > 12].any()


def test_a_cap_has_an_outline():
    solid = fc.Scene(ball(), clip_planes=fc.Plane(0, 0, -1, 32, cap=True))
    shares = ink(solid, lines="boundaries", line_width=3)
    assert (shares[np.abs(RADII - 24) < 0.7] > 0.95).all()
    assert not shares[np.abs(RADII - 24) > 2.3].any()


@pytest.mark.parametrize("options", [{}, {"wireframe": True}, {"hidden_lines": "dashed"}])
def test_lines_leave_the_data_outputs_alone(options):
    plain, lined = data(ball(), FRONT), data(ball(), FRONT, lines="edges", line_width=5, **options)
    for name in ("depth", "normal", "object_id", "face_id"):
        assert np.array_equal(plain[name], lined[name])


def test_a_mesh_keeps_its_own_lines_and_a_call_leaves_the_scene_as_it_was():
    own = card(20, 20, (-25, 0, 0), linework=fc.Linework(line_width=4))
    scene = fc.Scene([own, card(20, 20, (25, 0, 0))])
    assert ink(scene, lines=True)[50].reshape(2, 50).sum(axis=1) == pytest.approx([8, 2], abs=0.02)
    assert not ink(scene)[:, 50:].any()


def test_each_instance_has_lines_and_they_follow_a_morph():
    grow = fc.MorphTarget(positions=card(10, 10).vertices)
    mesh = card(10, 10, morph_targets=[grow], morph_weights=[1])
    nodes = [fc.Node(mesh, translation=(x, 0, 0)) for x in (-25, 25)]
    row = alpha(nodes, wireframe=True, line_width=2)[50]
    assert np.flatnonzero(row > 0.5).tolist() == [14, 15, 34, 35, 64, 65, 84, 85]


def test_a_real_part_is_outlined_wherever_its_normal_jumps(samples):
    part = fc.load(samples / "models" / "featuretype.STL")
    frame = data(part, fc.Camera.fit(part, (400, 300)), size=(400, 300))
    shares = alpha(
        part, frame.camera, size=(400, 300), wireframe=True, lines=True, hidden_lines="removed"
    )
    jumps = (frame.normal[1:] * frame.normal[:-1]).sum(axis=2) < 0.5
    jumps &= (frame.object_id[1:] == 0) | (frame.object_id[:-1] == 0)
    assert jumps.sum() > 2000
    assert ((shares[1:] + shares[:-1])[jumps] > 0.4).mean() > 0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lines": "rims"}, "any of silhouettes, creases, boundaries, edges"),
        ({"line_width": 0}, "line_width"),
        ({"line_width": 1000}, "line_width"),
        ({"point_size": float("nan")}, "point_size"),
        ({"hidden_lines": "dotted"}, "hidden_lines"),
        ({"wireframe": "yes"}, "True or False"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(fc.Error, match=message):
        fc.render(card(1, 1), **options)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("--lines", {"lines": True}),
        (
            "--edges --line-color red --line-width 3",
            {"lines": "edges", "line_color": "red", "line_width": 3},
        ),
        ("--wireframe", {"wireframe": True}),
        (
            "--lines creases --crease-angle 100 --hidden-lines dashed",
            {"lines": "creases", "crease_angle": 100, "hidden_lines": "dashed"},
        ),
        ("--shadows", {"shadows": True}),
        ("--shadow-resolution 64 --ground", {"shadows": fc.Shadows(resolution=64), "ground": True}),
        ("--ground-height -0.5 --up z", {"ground": fc.Ground(height=-0.5), "up": "z"}),
        ("--occlusion-radius 2", {"ambient_occlusion": fc.AmbientOcclusion(radius=2)}),
    ],
)
def test_the_command_draws_what_the_library_does(options, settings, tmp_path):
    model, picture = tmp_path / "part.obj", tmp_path / "part.npy"
    tetrahedron = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    model.write_text(tetrahedron + "v -1 0 -1\nv -1 0 3\nv 3 0 3\nv 3 0 -1\nf 5 6 7 8\n")
    assert (
        main(["render", str(model), "-o", str(picture), "--size", "60x40", *options.split()]) == 0
    )
    assert np.array_equal(np.load(picture), fc.render(model, size=(60, 40), **settings).color)
    assert not np.array_equal(np.load(picture), fc.render(model, size=(60, 40)).color)

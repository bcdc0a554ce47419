"""Clip planes and caps."""

import numpy as np
import pytest
from staging import CENTRE, centre_color, data, shot, wall

import facette as fc
from facette.raster import shaders
from facette.raster.prepare import prepare
from facette.scene.plane import MAX_CLIP_PLANES

RED = fc.Unlit("red")
ABOVE = fc.Camera.from_pose(
    [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 30], [0, 0, 0, 1]], height=32, size=(64, 64)
)
PIXEL_AREA = (32 / 64) ** 2


def tube(**settings):
    """A cube of side 20 with a 10 by 10 hole along Z."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    rings = [(10, -10), (10, 10), (5, 10), (5, -10)]
    vertices = [(*(half * corner), z) for half, z in rings for corner in square]
    here = np.arange(16).reshape(4, 4)
    after = np.roll(here, -1, axis=1)
    faces = np.dstack([here, after, np.roll(after, -1, axis=0), np.roll(here, -1, axis=0)])
    return fc.Mesh(vertices, faces.reshape(-1, 4), **{"material": fc.Unlit("blue")} | settings)


def cube(size=2.0, at=(0, 0, 4), **settings):
    return fc.Node(fc.shapes.box(size, **{"material": fc.Unlit("blue")} | settings), translation=at)


def beyond(z, cap=RED):
    return fc.Plane(0, 0, 1, -z, cap=cap)


def cap_area(frame):
    return ((frame.object_id >= 0) & (frame.face_id < 0)).sum() * PIXEL_AREA


def test_a_plane_is_the_same_however_it_is_given():
    planes = [
        fc.Plane(0, 0, 2, -6),
        fc.Plane.from_point_normal((5, 1, 3), "z"),
        fc.Plane.from_points((0, 0, 3), (1, 0, 3), (0, 1, 3)),
    ]
    for plane in planes:
        assert plane.coefficients.tolist() == [0, 0, 1, -3]
        assert plane.distance((7, 7, 1)) == -2
        assert plane.side([(0, 0, 4), (0, 0, 3), (0, 0, 0)]).tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fc.Plane(0, 0, 0, 1), "normal"),
        (lambda: fc.Plane.from_point_normal((1, 2, 3), (0, 0, 0)), "normal"),
        (lambda: setattr(fc.Plane(1, 0, 0), "normal", (0, 0, 0)), "normal"),
        (lambda: fc.Plane(np.nan, 0, 1), "coefficients"),
        (lambda: fc.Plane.from_points((0, 0, 0), (1, 1, 1), (2, 2, 2)), "one line"),
        (lambda: fc.Plane(1, 0, 0, cap=fc.Mirror()), "does not reflect"),
        (
            lambda: shot(wall(clip_planes=[beyond(0, None) for _ in range(MAX_CLIP_PLANES + 1)])),
            "the limit is 7",
        ),
    ],
)
def test_a_bad_plane_is_refused(make, message):
    with pytest.raises(fc.Error, match=message):
        make()


def test_the_planes_of_the_mesh_its_node_and_the_scene_all_cut():
    node = fc.Node(wall(clip_planes=fc.Plane(1, 0, 0, 0.4)), clip_planes=fc.Plane(-1, 0, 0, 0.2))
    frame = data(fc.Scene([node, wall(z=3, half=9)], clip_planes=fc.Plane(0, 1, 0)))
    expected = np.full((48, 64), -1)
    expected[24:] = 1
    expected[24:, 22:37] = 0  # 25 pixels to the unit
    assert np.array_equal(frame.object_id, expected)


def test_a_plane_moves_without_a_new_pass_or_program():
    plane = beyond(3.5)
    scene = fc.Scene(cube(), clip_planes=plane)
    prepared = prepare(scene, ("depth",))
    programs = shaders.program.cache_info().misses
    for z in (3.25, 4.5):
        plane.point = (0, 0, z)
        assert shot(scene, outputs="depth").depth[CENTRE] == pytest.approx(z)
    assert prepare(scene, ("depth",)) is prepared
    assert shaders.program.cache_info().misses == programs


@pytest.mark.parametrize("samples", [1, 4])
def test_a_cap_has_the_area_of_the_section_and_leaves_the_hole_open(samples):
    frame = data(tube(clip_planes=fc.Plane(0, 0, -1, 3, cap=RED)), ABOVE, samples=samples)
    assert cap_area(frame) == 300
    assert (frame.color == (255, 0, 0, 255)).all(axis=2).sum() * PIXEL_AREA == 300
    assert not frame.color[22:42, 22:42].any()
    assert frame.depth[15, 15] == pytest.approx(27)
    assert frame.normal[15, 15].tolist() == [0, 0, 1]


def test_the_edge_of_a_cap_is_anti_aliased():
    turned = fc.Node(tube(material=fc.Unlit(cull="back"))).rotate("z", 20)
    color = shot(fc.Scene(turned, clip_planes=fc.Plane(0, 0, -1, cap=RED)), ABOVE).color
    assert color[..., 3].sum() / 255 * PIXEL_AREA == pytest.approx(300, abs=1)
    assert ((color[..., 3] > 0) & (color[..., 3] < 255)).sum() > 100


def test_a_slanted_cap_lies_in_its_plane():
    frame = data(fc.Scene(cube(), clip_planes=fc.Plane(-0.5, 0, 1, -4, cap=RED)))
    assert frame.depth[CENTRE] == pytest.approx(4 / (1 - 0.5 * 0.01))
    assert frame.normal[CENTRE] == pytest.approx(np.array([0.5, 0, -1]) / 1.25**0.5, abs=1e-6)


def test_a_cap_is_cut_by_the_other_planes():
    planes = fc.Plane(0, 0, -1, cap=RED), fc.Plane(1, 0, 0, cap=RED)
    assert cap_area(data(tube(clip_planes=planes), ABOVE)) == 150


def test_each_part_of_an_assembly_has_its_own_cap():
    pin = fc.shapes.box((10, 10, 24), material=fc.Unlit("lime"))
    frame = data(fc.Scene([tube(), pin], clip_planes=fc.Plane(0, 0, -1, cap=True)), ABOVE)
    assert cap_area(frame) == 400 and (frame.object_id == 1).sum() * PIXEL_AREA == 100
    assert frame.color[32, 32].tolist() == [0, 255, 0, 255]
    assert frame.color[15, 15].tolist() == [0, 0, 255, 255]


def test_hatching_covers_its_share_of_the_cap():
    hatching = fc.Hatching("black", fill=fc.Unlit("white"), spacing=2.5, width=0.25)
    scene = fc.Scene(cube(40, (0, 0, 0)), clip_planes=fc.Plane(0, 0, -1, cap=hatching))
    red = shot(scene, ABOVE).color[..., 0]
    assert red.mean() / 255 == pytest.approx(0.75, abs=0.02)
    assert red.max() == 255 and red.min() < 100


def test_without_a_cap_the_inside_shows():
    scene = fc.Scene(cube(back_material=fc.Unlit("lime")), clip_planes=beyond(4, None))
    assert centre_color(scene) == (0, 255, 0, 255)


def test_a_translucent_cap_is_sorted_with_what_is_before_and_behind_it():
    plane = beyond(4, fc.Unlit("red", opacity=0.5))
    veil = wall(material=fc.Unlit("lime", opacity=0.5))
    color = centre_color([cube(clip_planes=plane), veil])
    assert color == pytest.approx((64, 128, 64, 255), abs=1)


def test_a_solid_with_a_missing_face_is_capped_as_if_it_were_whole():
    box = fc.shapes.box(20)
    holed = fc.Mesh(box.vertices, box.faces[:5], clip_planes=fc.Plane(0, 0, -1, cap=RED))
    assert cap_area(data(holed, ABOVE)) == 400


def test_a_sheet_has_no_inside_so_it_is_cut_and_left_open():
    with pytest.warns(fc.ModelWarning, match="left open"):
        capped = shot(wall(slope=(0.5, 0), clip_planes=beyond(2)))
    assert np.array_equal(
        capped.color, shot(wall(slope=(0.5, 0), clip_planes=beyond(2, None))).color
    )


def test_the_bunnys_cap_has_the_area_that_trimesh_finds(samples):
    trimesh = pytest.importorskip("trimesh")
    (bunny,) = fc.load(samples / "models/stanford-bunny.obj").objects.meshes
    mesh = fc.Mesh((bunny.vertices - bunny.bounds.mean(axis=0))[:, [2, 0, 1]] * 160, bunny.faces)
    outline = trimesh.Trimesh(mesh.vertices, mesh.triangles).section((0, 0, 1), (0, 0, 0))
    mesh.clip_planes = fc.Plane(0, 0, -1, cap=RED)
    area = sum(trimesh.path.polygons.Polygon(ring[:, :2]).area for ring in outline.discrete)
    assert cap_area(data(mesh, ABOVE)) == pytest.approx(area, rel=0.02)


def test_what_is_cut_away_casts_no_shadow():
    def floor(*planes):
        sheet = fc.shapes.plane(40, material=fc.Smooth())
        block = cube(8, (-10, 0, 10), clip_planes=planes)
        sun = fc.DirectionalLight((1, 0, -1), intensity=2)
        scene = fc.Scene([fc.Node(sheet).rotate("x", 90), block, sun], shadows=True)
        return shot(scene, ABOVE).color[[28, 36], 32, 0]  # at y = 2 and -2

    whole, cut = floor(), floor(fc.Plane(0, -1, 0, cap=True))
    assert whole.tolist() == [0, 0] and cut[0] > 100 and cut[1] == 0


@pytest.mark.parametrize("cap", [RED, fc.Hatching("red", fill=RED)])
@pytest.mark.parametrize(
    "sides", [{"back_material": fc.Unlit("lime")}, {"material": fc.Unlit("blue", cull="back")}]
)
def test_the_rim_of_a_cap_shows_nothing_of_the_inside(sides, cap):
    ball = fc.shapes.sphere(1.5, **{"material": fc.Unlit("blue")} | sides)
    scene = fc.Scene(fc.Node(ball, translation=(0, 0, 5)), clip_planes=beyond(3.9, cap))
    whole, cut = (shot(each).color for each in (fc.Node(ball, translation=(0, 0, 5)), scene))
    assert cut[CENTRE].tolist() == [255, 0, 0, 255]
    assert cut[..., 1].max() == 0
    assert np.array_equal(cut[..., 3], whole[..., 3])


@pytest.mark.parametrize("neighbours", [0, 2])
@pytest.mark.parametrize("shells", [32, 300])
def test_any_number_of_shells_may_lie_inside_each_other(shells, neighbours):
    box = fc.shapes.box(1.0)
    vertices = [box.vertices * size for size in np.linspace(10, 20, shells)]
    faces = [box.triangles + len(box.vertices) * number for number in range(shells)]
    onion = fc.Mesh(np.concatenate(vertices), np.concatenate(faces), material=fc.Unlit("blue"))
    others = [cube(4, (12.1, 0, 0)), cube(4, (12.1, 4, 0))][:neighbours]
    frame = data(fc.Scene([onion, *others], clip_planes=fc.Plane(0, 0, -1, cap=RED)), ABOVE)
    assert cap_area(frame) == 400 + 16 * neighbours
    assert (frame.color[frame.object_id == 0] == (255, 0, 0, 255)).all()


@pytest.mark.parametrize("cull", [None, "back"])
def test_a_cap_that_faces_away_leaves_no_trace_on_the_outline(cull):
    ball = fc.Node(
        fc.shapes.sphere(1.5, material=fc.Unlit("blue", cull=cull)), translation=(0, 0, 5)
    )
    color = shot(fc.Scene(ball, clip_planes=fc.Plane(0, 0, -1, 4, cap=RED))).color
    assert color[CENTRE].tolist() == [0, 0, 255, 255]
    assert color[..., 0].max() == 0

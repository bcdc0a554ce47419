"""What shows is what a ray through each point meets first."""

import numpy as np
import pytest
import shapely
import staging
import vector_accuracy
from hypothesis import given
from hypothesis import strategies as st

import facette as fc
from facette.vector import visibility

SIZE = (64, 48)


def shown(scene, camera=None, **options):
    """For each layer, the shape of each object and face."""
    drawing = fc.draw(scene, camera or staging.camera(), SIZE, shading="flat", **options)
    return [layer.fills(per_face=True) for layer in drawing.layers]


def areas_by_object(scene, camera=None, **options):
    (fills,) = shown(scene, camera, **options)
    return np.bincount(fills.object_ids, fills.paths.areas(), len(fc.Scene(scene).objects))


def windings(paths, points):
    """(shapes, points)."""
    total = np.zeros((len(paths), len(points)), int)
    for shape, rings in enumerate(paths):
        for ring in rings:
            a, b = ring[:, None] - points, np.roll(ring, -1, axis=0)[:, None] - points
            side = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
            up, down = (a[..., 1] <= 0) & (b[..., 1] > 0), (a[..., 1] > 0) & (b[..., 1] <= 0)
            total[shape] += (up & (side > 0)).sum(axis=0) - (down & (side < 0)).sum(axis=0)
    return total


def ray_depths(corners, points, camera):
    """(triangles, points): how far along each point's ray it meets each triangle, if it does."""
    origins = camera.unproject(points - 0.5, 0.0, SIZE)
    ways = camera.unproject(points - 0.5, 1.0, SIZE) - origins
    a, b, c = corners.transpose(1, 0, 2)[:, :, None]
    with np.errstate(all="ignore"):
        across, offset = np.cross(ways, c - a), origins - a
        other, volume = np.cross(offset, b - a), ((b - a) * across).sum(axis=2)
        u, v, depth = (
            (x * y).sum(axis=2) / volume
            for x, y in ((offset, across), (ways, other), (c - a, other))
        )
        met = (u >= 0) & (v >= 0) & (u + v <= 1) & (depth > 0) & (np.abs(volume) > 1e-13)
    return np.where(met, depth, np.inf)


def soup(random, kind, count):
    if kind == "lattice":  # full of shared edges and corners, and of coplanar and repeated faces
        return random.integers(-1, 2, (count, 3, 3)) * 0.5 + (0, 0, 2)
    if kind == "coplanar":
        flat = random.uniform(-1, 1, (count, 3, 2))
        return np.dstack([flat, 2 + flat @ [0.3, -0.4] + random.integers(2, size=(count, 1))])
    corners = random.uniform(-1, 1, (count, 3, 3)) + np.array([0, 0, 2])
    if kind == "slivers":
        thinness = 10.0 ** random.uniform(-12, -1, (count // 2, 1))
        halves = corners[: count // 2]
        halves[:, 2] = halves[:, :2].mean(axis=1) + thinness * random.normal(size=(count // 2, 3))
    if kind == "around the eye":
        corners = (corners - (0, 0, 1.8)) * 3
    return corners


SOUPS = {
    "seed": st.integers(0, 2**32),
    "count": st.integers(1, 40),
    "orthographic": st.booleans(),
}


def soup_camera(orthographic):
    axes = np.diag([1.0, -1, -1, 1])
    return fc.Camera(axes, height=2.0) if orthographic else staging.camera()


@pytest.mark.parametrize("kind", ["loose", "lattice", "coplanar", "slivers", "around the eye"])
@given(**SOUPS)
def test_each_point_is_in_the_first_face_on_its_ray_and_no_other(kind, seed, count, orthographic):
    random, camera = np.random.default_rng(seed), soup_camera(orthographic)
    corners, points = soup(random, kind, count), random.random((300, 2)) * SIZE
    depths = ray_depths(corners, points, camera)
    # Of faces in one plane, the last is on top.
    nearest = np.isfinite(depths) & (depths <= depths.min(axis=0) + 1e-9)
    expected = nearest & (np.cumsum(nearest[::-1], axis=0)[::-1] == 1)

    found = np.zeros(depths.shape, int)
    for fills in shown(fc.Mesh(corners.reshape(-1, 3), material=fc.Unlit()), camera):
        found[fills.face_ids] = windings(fills.paths, points)
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("kind", ["loose", "lattice", "slivers"])
@given(**SOUPS)
def test_the_pieces_add_up_to_the_union_of_the_faces(kind, seed, count, orthographic):
    camera, corners = soup_camera(orthographic), soup(np.random.default_rng(seed), kind, count)
    triangles = shapely.make_valid(shapely.polygons(camera.project(corners, SIZE)[..., :2] + 0.5))
    solid = triangles[shapely.area(triangles) > 1e-6]
    union = shapely.union_all(solid, grid_size=1e-9) & shapely.box(0, 0, *SIZE)
    layers = fc.draw(fc.Mesh(corners.reshape(-1, 3), material=fc.Unlit()), camera, SIZE).layers
    assert sum(layer.map.areas.sum() for layer in layers) == pytest.approx(union.area, abs=1e-3)
    outlined = sum(layer.silhouette().areas()[0] for layer in layers)
    assert outlined == pytest.approx(union.area, abs=5e-3)


@pytest.mark.parametrize("kind", ["loose", "lattice"])
@given(seed=st.integers(0, 2**32), count=st.integers(1, 12))
def test_translucent_faces_are_painted_from_far_to_near(kind, seed, count):
    random = np.random.default_rng(seed)
    corners, points = soup(random, kind, count), random.random((100, 2)) * SIZE
    depths = ray_depths(corners, points, staging.camera())
    stacks = [[] for _ in points]
    for fills in shown(fc.Mesh(corners.reshape(-1, 3), material=fc.Unlit(opacity=0.5))):
        for shape, point in np.argwhere(windings(fills.paths, points)):
            stacks[point].append(fills.face_ids[shape])
    order = np.argsort(-depths.round(9), axis=0, kind="stable").T
    assert stacks == [row[np.isfinite(depths[row, at])].tolist() for at, row in enumerate(order)]


def test_a_face_cut_by_a_thousand_others_merges_into_its_own_outline():
    ring = fc.shapes.torus(0.4, 0.1, segments=100, rings=8, material=fc.Unlit("red"))
    facing = fc.Node(ring, translation=(0, 0, 1.7))
    facing.rotate((1, 0, 0), 90)
    (layer,) = fc.draw([staging.wall(half=0.9), facing], staging.camera()).layers
    wall, torus = layer.fills().paths
    assert sorted(map(len, wall)) == [4, 100, 100]
    assert sorted(map(len, torus)) == [100, 100]


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_of_two_far_planes_wins(order):
    walls = [staging.wall(100, 200), staging.wall(100.01, 200)][::order]
    assert areas_by_object(walls)[::order] == pytest.approx([64 * 48, 0])


def test_a_decal_in_float32_lies_on_its_slanted_wall():
    wall, decal = (staging.wall(half=half, slope=(0.37, 0.21)) for half in (0.9, 0.1))
    wall.vertices, decal.vertices = np.float32(wall.vertices), np.float32(decal.vertices)
    assert areas_by_object([wall, decal])[1] == pytest.approx(areas_by_object([decal])[0])
    assert areas_by_object([decal, wall])[0] == 0


def test_a_floor_that_reaches_behind_the_camera_ends_at_its_far_edge():
    floor = fc.Node(fc.shapes.plane(20, material=fc.Unlit()), translation=(0, 1, 0))
    assert areas_by_object([floor]) == pytest.approx([64 * (24 - 50 / 10)])


def test_the_camera_s_own_planes_cut():
    floor = fc.Node(fc.shapes.plane(20, material=fc.Unlit()), translation=(0, 1, 0))
    areas = areas_by_object([floor], staging.camera(near=2.5, far=5))
    assert areas == pytest.approx([64 * (50 / 2.5 - 50 / 5)])


@pytest.mark.parametrize("mirrored", [False, True])
def test_culling_follows_the_front_of_a_face_also_in_a_mirror_image(mirrored):
    def count(material, **options):
        node = fc.Node(staging.wall(material=material), scale=(-1 if mirrored else 1, 1, 1))
        return len(shown(node, **options))

    assert (count(fc.Unlit(cull="back")), count(fc.Unlit(cull="front"))) == (1, 0)
    assert (count(fc.Unlit(), cull="back"), count(fc.Unlit(), cull="front")) == (1, 0)


def test_map_coordinates_keep_their_precision():
    far = np.array([5e6, 4e6, 1e3])
    camera = fc.Camera.look_at(np.add(far, (0, 0, 2)), far, fov=90)
    square = fc.Mesh(staging.wall(0, 0.5).vertices + far, [[0, 1, 2, 3]], material=fc.Unlit())
    assert areas_by_object([square], camera) == pytest.approx([12 * 12])


def test_faces_that_are_not_finite_are_left_out():
    corners = np.tile(staging.wall().vertices[:3], (3, 1))
    corners[0, 0], corners[4, 2] = np.nan, np.inf
    (fills,) = shown(fc.Mesh(corners, material=fc.Unlit()))
    assert fills.face_ids.tolist() == [2]


@pytest.mark.parametrize("scene", [[], [staging.wall(-2)]])
def test_with_nothing_in_view_there_are_no_layers(scene):
    assert fc.draw(scene, staging.camera(), lines=True, hidden_lines="dashed").layers == []


def test_the_file_is_the_same_on_any_number_of_threads(tmp_path):
    scene, files = vector_accuracy.random_boxes(60), []
    try:
        for threads in (1, 3):
            fc.set_threads(threads)
            fc.export(scene, tmp_path / "boxes.svg", lines=True)
            files.append((tmp_path / "boxes.svg").read_bytes())
    finally:
        fc.set_threads(None)
    assert files[0] == files[1]


def test_a_view_of_too_many_pieces_is_refused(monkeypatch):
    monkeypatch.setattr("facette.vector.visibility.MAX_PIECES", 100)
    with pytest.raises(fc.Error, match="limit of 100 visible pieces"):
        fc.draw(vector_accuracy.random_boxes(60))


def test_a_thicket_of_translucent_faces_is_refused_from_a_few_of_them(monkeypatch):
    search, counts = visibility._search, []

    def counted(shapes, faces, tree, subjects, limit):
        counts.append(len(subjects))
        return search(shapes, faces, tree, subjects, limit)

    monkeypatch.setattr(visibility, "_search", counted)
    monkeypatch.setattr(visibility, "MAX_PIECES", 20_000)
    corners = np.random.default_rng(0).normal(size=(900, 3))
    with pytest.raises(fc.Error, match="fewer translucent"):
        fc.draw(fc.Mesh(corners, material=fc.Unlit(opacity=0.5)))
    assert sum(counts) < 30
    assert fc.draw(fc.shapes.sphere(material=fc.Unlit(opacity=0.5))).layers

"""Datasets are read here as other tools read them, with none of facette's cameras."""

import json

import numpy as np
import pytest
import trimesh
from batches.collection import results, write_quad
from numpy.testing import assert_allclose
from PIL import Image

import facette as fc
from facette.geometry.diameter import diameter

EXTENTS, MIDDLE = np.array([0.2, 0.4, 0.6]), np.array([3.0, -1.0, 2.0])
SIZE = (64, 48)


@pytest.fixture
def box(tmp_path):
    mesh = trimesh.creation.box(EXTENTS).apply_translation(MIDDLE)
    mesh.export(tmp_path / "box.glb")
    return tmp_path / "box.glb"


def picture(path):
    return np.array(Image.open(path))


def distance_to_box(points, extents):
    """For points near the surface of a box about the origin."""
    assert len(points) > 100
    return np.abs((np.abs(points) - extents / 2).max(axis=1)).max()


def lifted(depth, K):
    """Points in an OpenCV camera's space."""
    v, u = np.nonzero(np.isfinite(depth) & (depth > 0))
    return np.column_stack([u, v, np.ones(len(u))]) @ np.linalg.inv(K).T * depth[v, u, None]


def test_nerf_rays_end_on_the_model(box, tmp_path):
    fc.render_files(box, tmp_path / "out", "nerf", views=4, size=SIZE, outputs=["depth"])
    folder = tmp_path / "out" / "box"
    meta = json.loads((folder / "transforms.json").read_text())
    assert (meta["w"], meta["h"], len(meta["frames"])) == (64, 48, 4)
    assert meta["camera_angle_y"] == pytest.approx(np.radians(30))
    assert 32 / np.tan(meta["camera_angle_x"] / 2) == pytest.approx(meta["fl_x"])
    assert_allclose(MIDDLE * meta["scale"] + meta["offset"], 0.5, atol=1e-6)
    assert meta["integer_depth_scale"] == 0.001
    for frame in meta["frames"]:
        depth = picture(folder / frame["depth_file_path"]) * 0.001
        v, u = np.nonzero(depth)
        # Rays pass through pixel centres at .5, and the camera looks along -Z with Y up.
        x, y = (u + 0.5 - meta["cx"]) / meta["fl_x"], (v + 0.5 - meta["cy"]) / meta["fl_y"]
        rays, pose = np.column_stack([x, -y, -np.ones(len(u))]), np.array(frame["transform_matrix"])
        points = rays * depth[v, u, None] @ pose[:3, :3].T + pose[:3, 3]
        assert distance_to_box(points - MIDDLE, EXTENTS) < 0.0007  # a pixel is 0.017 wide
        alpha = picture(folder / frame["file_path"])[..., 3]
        assert alpha[v, u].all() and not alpha[[0, -1]].any()
        assert frame["depth_path"] == frame["depth_file_path"]


def test_bop_poses_put_the_written_model_on_the_depth(box, tmp_path):
    out = tmp_path / "out"
    fc.render_files(box, out, "bop", views=4, size=SIZE)
    upright = 1000 * EXTENTS[[0, 2, 1]]  # millimetres, and glTF's Y along Z
    model = trimesh.load(out / "models" / "obj_000001.ply")
    assert_allclose(model.bounds, [-upright / 2, upright / 2], atol=1e-3)
    assert model.volume == pytest.approx(upright.prod(), rel=1e-5)
    info = json.loads((out / "models" / "models_info.json").read_text())["1"]
    expected = [np.sqrt(200**2 + 400**2 + 600**2), -100, 400]
    assert_allclose([info["diameter"], info["min_x"], info["size_z"]], expected, rtol=1e-5)

    scene = out / "train" / "000001"
    cameras, truths, infos = (
        json.loads((scene / f"scene_{name}.json").read_text())
        for name in ("camera", "gt", "gt_info")
    )
    assert list(cameras) == ["0", "1", "2", "3"]
    for key, camera in cameras.items():
        (truth,), (info,), name = truths[key], infos[key], key.zfill(6)
        depth = picture(scene / "depth" / f"{name}.png") * camera["depth_scale"]
        points = lifted(depth, np.reshape(camera["cam_K"], (3, 3))) - truth["cam_t_m2c"]
        assert distance_to_box(points @ np.reshape(truth["cam_R_m2c"], (3, 3)), upright) < 0.2

        v, u = np.nonzero(picture(scene / "mask_visib" / f"{name}_000000.png") == 255)
        assert info["bbox_visib"] == [u.min(), v.min(), u.max() - u.min(), v.max() - v.min()]
        assert (truth["obj_id"], info["px_count_all"], info["visib_fract"]) == (1, len(points), 1)
        assert picture(scene / "rgb" / f"{name}.png").shape == (48, 64, 3)


def test_a_bop_dataset_grows_by_later_runs_and_is_not_its_own_input(box, tmp_path):
    options = {"views": 1, "size": SIZE}
    fc.render_files(tmp_path, tmp_path, "bop", **options)
    trimesh.creation.box((3, 4, 12)).export(tmp_path / "added.stl")
    assert len(fc.render_files(tmp_path, tmp_path, "bop", **options).rendered) == 1
    models = json.loads((tmp_path / "models" / "models_info.json").read_text())
    diameters = {key: round(model["diameter"]) for key, model in models.items()}
    assert diameters == {"1": 748, "2": 13}
    sources = json.loads((tmp_path / "dataset_info.json").read_text())["models"]
    assert sources["2"] == {"name": "added", "file": "added.stl"}


def test_bop_pictures_leave_out_the_lines_that_its_models_cannot_hold(tmp_path):
    plain, wired = write_quad(tmp_path / "a.obj"), write_quad(tmp_path / "b.obj")
    wired.write_text(wired.read_text() + "v 3 3 3\nl 1 5\n")
    (bare := tmp_path / "c.obj").write_text("v 0 0 0\nv 3 3 3\nl 1 2\n")
    report = fc.render_files([plain, wired, bare], tmp_path, "bop", views=2, size=SIZE, workers=1)
    for kind in ("rgb", "depth", "mask"):
        first, second = (results(scene / kind) for scene in (tmp_path / "train").iterdir())
        assert first == second != {}
    assert "needs triangles" in report.failed[bare]


def test_npz_holds_opencv_cameras(box, tmp_path):
    fc.render_files(box, tmp_path / "out", "npz", views=2, size=SIZE, outputs=["color", "depth"])
    with np.load(tmp_path / "out" / "box.npz") as arrays:
        assert arrays["color"].shape == (2, 48, 64, 4)
        views = zip(arrays["depth"], arrays["K"], arrays["world_to_camera"], strict=True)
        for depth, K, pose in views:
            points = (lifted(depth, K) - pose[:3, 3]) @ pose[:3, :3]
            assert distance_to_box(points - MIDDLE, EXTENTS) < 2e-4


def test_the_diameter_of_a_cloud_and_of_a_fine_ball():
    random = np.random.default_rng(0)
    cloud = random.normal(size=(400, 3)) + 1e6
    assert diameter(cloud) == pytest.approx(np.linalg.norm(cloud[:, None] - cloud, axis=2).max())
    ball = random.normal(size=(12_000, 3))
    ball /= np.linalg.norm(ball, axis=1, keepdims=True)
    assert diameter(ball) == pytest.approx(2, rel=0.002)
    assert diameter(np.ones((1, 3))) == 0

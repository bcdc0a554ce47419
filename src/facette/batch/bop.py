"""One dataset in the BOP format (Hodan et al. 2018), with a training scene for each model.

BOP measures in millimetres, and stands each model on its Z axis with the origin in its middle.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facette.batch.layouts import new_file
from facette.batch.store import Job, read_receipt, write_json
from facette.batch.views import Views, farthest_depth
from facette.errors import Error
from facette.geometry.diameter import diameter
from facette.geometry.transforms import normalized, transform_points
from facette.images import linear_to_srgb, whole_file, write_image
from facette.images.pixels import as_rgba
from facette.materials.appearance import material_of, plain_color
from facette.raster.pictures import sixteen_bit
from facette.scene import checks
from facette.scene.camera import upright_axes
from facette.scene.color import to_linear
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene

_IN_METRES = (".gltf", ".glb", ".vrm", ".dae")
_NO_TRIANGLES = "a BOP model needs triangles, and this one has none"
_VERTEX = np.dtype([("position", "<f4", 3), ("normal", "<f4", 3), ("color", "u1", 3)])
_FACE = np.dtype([("count", "u1"), ("corners", "<i4", 3)])


@dataclass(frozen=True)
class Bop(Views):
    background: Any = "black"
    outputs: Any = ("color", "depth")
    millimetres: float | None = None
    """How many are in a unit of the model. By default 1000 for glTF and DAE, and otherwise 1."""

    def check(self) -> None:
        super().check()
        checks.optional(checks.positive)(self.millimetres, "millimetres")
        if tuple(self.outputs) != Bop.outputs:
            raise Error("the layout 'bop' always holds colour, depth and masks; leave outputs out")

    def prepared(self, scene: Scene) -> Scene:
        # The pictures must show the written model, which holds only triangles.
        if scene.bounds is not None and not scene.triangle_count:
            raise Error(_NO_TRIANGLES)
        for node in scene.root.walk():
            node.meshes = [mesh for mesh in node.meshes if mesh.kind == "triangles"]
        return super().prepared(scene)

    def place(self, job: Job) -> str:
        return f"train/{job.number:06}"

    def write(self, scene: Scene, job: Job, folder: Path) -> dict[str, Any]:
        assert scene.bounds is not None
        scale = self.millimetres or (1000.0 if job.model.suffix.lower() in _IN_METRES else 1.0)
        right, up, back = upright_axes(scene.up)
        axes = np.stack([right, -back, up])
        vertices, faces, middle = _merged(scene, axes)
        vertices["position"] *= scale
        _write_ply(new_file(folder / "models" / f"obj_{job.number:06}.ply"), vertices, faces)

        cameras, folder = self.cameras_for(scene), folder / self.place(job)
        depth_scale = farthest_depth(scene, cameras) * scale / 65_000
        tables: dict[str, dict[int, Any]] = {"camera": {}, "gt": {}, "gt_info": {}}
        for number, frame in enumerate(self.frames(scene, cameras, self.outputs)):
            depth = sixteen_bit("depth", frame.depth, scale / depth_scale)
            mask = np.where(depth, np.uint8(255), np.uint8(0))
            write_image(new_file(folder / "rgb" / f"{number:06}.png"), frame.color[..., :3])
            write_image(new_file(folder / "depth" / f"{number:06}.png"), depth)
            for kind in ("mask", "mask_visib"):  # nothing hides the one object
                write_image(new_file(folder / kind / f"{number:06}_000000.png"), mask)

            pose = cameras[number].world_to_camera
            rotation = (pose[:3, :3] @ axes.T).ravel().tolist()
            translation = (transform_points(pose, middle) * scale).tolist()
            tables["camera"][number] = {
                "cam_K": cameras[number].intrinsics().ravel().tolist(),
                "depth_scale": depth_scale,
                "cam_R_w2c": rotation,
                "cam_t_w2c": translation,
            }
            truth = {"obj_id": job.number, "cam_R_m2c": rotation, "cam_t_m2c": translation}
            tables["gt"][number], tables["gt_info"][number] = [truth], [_visibility(mask)]
        for name, table in tables.items():
            write_json(folder / f"scene_{name}.json", table)
        return _measures(vertices["position"].astype(np.float64))

    def write_index(self, jobs: Iterable[Job], folder: Path) -> None:
        receipts = ((job, read_receipt(job.folder, job.number)) for job in jobs)
        done = [(job, receipt) for job, receipt in receipts if receipt and receipt.is_whole]
        models = {job.number: receipt.summary for job, receipt in done}
        write_json(folder / "models" / "models_info.json", models)
        sources = {job.number: {"name": job.name, "file": job.model.name} for job, _ in done}
        write_json(folder / "dataset_info.json", {"models": sources})
        (fx, _, cx), (_, fy, cy), _ = self.cameras_for(Scene())[0].intrinsics().tolist()
        lens = {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
        write_json(folder / "camera.json", lens | {"width": self.size[0], "height": self.size[1]})


def _visibility(mask: np.ndarray) -> dict[str, Any]:
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    count, box = int(np.count_nonzero(mask)), [-1] * 4
    if count:  # BOP's own tools measure a box between the centres of its outer pixels.
        box = np.array([columns[0], rows[0], np.ptp(columns), np.ptp(rows)]).tolist()
    counts = dict.fromkeys(("px_count_all", "px_count_valid", "px_count_visib"), count)
    return {"bbox_obj": box, "bbox_visib": box, **counts, "visib_fract": float(count > 0)}


def _measures(points: np.ndarray) -> dict[str, float]:
    measures = {"diameter": diameter(points)}
    for name, values in (("min", points.min(axis=0)), ("size", np.ptp(points, axis=0))):
        measures |= {f"{name}_{axis}": float(n) for axis, n in zip("xyz", values, strict=True)}
    return measures


def _merged(scene: Scene, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All triangles along `axes` and about the middle of their box, and that point of the world."""
    positions, normals, colors, faces, count = [], [], [], [], 0
    for (mesh, placed, _), shape in zip(scene.objects, scene.objects.shapes(), strict=True):
        if shape.triangle_count:
            surface, linear = shape.surface(), axes @ placed[:3, :3]
            positions.append(transform_points(placed, surface.take(shape.vertices)) @ axes.T)
            normals.append(normalized(surface.normals @ np.linalg.pinv(linear)))
            colors.append(surface.take(_vertex_colors(mesh)))
            faces.append(surface.triangles[:, :: -1 if np.linalg.det(linear) < 0 else 1] + count)
            count += len(positions[-1])
    points, triangles = np.vstack([np.empty((0, 3)), *positions]), np.empty((0, 3), int)
    triangles = np.vstack([triangles, *faces])
    triangles = triangles[np.isfinite(points.sum(axis=1))[triangles].all(axis=1)]
    if not len(triangles):
        raise Error(_NO_TRIANGLES)
    used, corners = np.unique(triangles, return_inverse=True)
    middle = points[used].min(axis=0) / 2 + points[used].max(axis=0) / 2
    vertices = np.empty(len(used), _VERTEX)
    vertices["position"], vertices["normal"] = points[used] - middle, np.vstack(normals)[used]
    vertices["color"] = np.rint(255 * linear_to_srgb(np.vstack(colors)[used, :3].clip(0, 1)))
    return vertices, corners.reshape(-1, 3), middle @ axes


def _vertex_colors(mesh: Mesh) -> np.ndarray:
    """The linear base colour at each vertex."""
    material = material_of(mesh)
    colors = np.tile(plain_color(mesh, material), (len(mesh.vertices), 1))
    if mesh.face_colors is not None:
        colors[mesh.polygons.indices] *= to_linear(mesh.face_colors).repeat(mesh.polygons.sizes, 0)
    if mesh.vertex_colors is not None:
        colors *= to_linear(mesh.vertex_colors)
    if (texture := material.texture) is not None and texture.uv_set < len(mesh.uvs):
        uvs = np.nan_to_num(mesh.uvs[texture.uv_set], posinf=0, neginf=0)
        if texture.transform is not None:
            uvs = uvs @ texture.transform[:2, :2].T + texture.transform[:2, 2]
        last = np.array(texture.pixels.shape[1::-1]) - 1
        columns, rows = np.rint(np.where(uvs == 1, 1, uvs % 1) * last).astype(int).T
        texels = as_rgba(texture.pixels[rows, columns][None])[0]
        colors *= to_linear(texels)
    return colors


def _write_ply(path: Path, vertices: np.ndarray, triangles: np.ndarray) -> None:
    faces = np.empty(len(triangles), _FACE)
    faces["count"], faces["corners"] = 3, triangles
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        *(f"property uchar {name}" for name in ("red", "green", "blue")),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    with whole_file(path) as file:
        file.writelines(["\n".join(header).encode(), vertices.tobytes(), faces.tobytes()])

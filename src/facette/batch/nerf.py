"""A folder for each model with a `transforms.json`, as nerfstudio and Instant NGP read it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facette.batch.layouts import new_file
from facette.batch.store import Job, write_json
from facette.batch.views import Views, farthest_depth
from facette.raster.outputs import output_names
from facette.scene.camera import Camera
from facette.scene.scene import Scene

_FOLDERS = {"color": "images"}
_KEYS = {"color": "file_path"}


@dataclass(frozen=True)
class Nerf(Views):
    def write(self, scene: Scene, job: Job, folder: Path) -> None:
        folder, cameras = folder / job.name, self.cameras_for(scene)
        outputs = output_names(["color", *output_names(self.outputs)])
        depth_unit = _depth_unit(farthest_depth(scene, cameras))
        entries = []
        for number, frame in enumerate(self.frames(scene, cameras, outputs)):
            entry: dict[str, Any] = {}
            for output in outputs:
                # A PNG holds neither negative numbers nor the faces of a large mesh.
                is_picture = output in ("color", "depth", "normal")
                name = (
                    f"{_FOLDERS.get(output, output)}/{number:05}.{'png' if is_picture else 'npy'}"
                )
                bits = 16 if is_picture else 8
                frame.save(new_file(folder / name), output, bits=bits, depth_scale=1 / depth_unit)
                entry[_KEYS.get(output, f"{output}_file_path")] = name
            if "depth" in outputs:  # Instant NGP's name for it
                entry["depth_path"] = entry["depth_file_path"]
            entries.append(entry | {"transform_matrix": cameras[number].world_from_view.tolist()})

        header = _lens(cameras[0]) | _unit_cube(scene)
        if "depth" in outputs:
            header["integer_depth_scale"] = depth_unit
        write_json(folder / "transforms.json", header | {"frames": entries})


def _lens(camera: Camera) -> dict[str, Any]:
    assert camera.size is not None
    (width, height), ((fx, _, cx), (_, fy, cy), _) = camera.size, camera.intrinsics().tolist()
    return {
        "camera_model": "OPENCV",
        "camera_angle_x": 2 * math.atan(width / 2 / fx),
        "camera_angle_y": 2 * math.atan(height / 2 / fy),
        "fl_x": fx,
        "fl_y": fy,
        # In this format the first pixel's centre is at 0.5.
        "cx": cx + 0.5,
        "cy": cy + 0.5,
        "w": width,
        "h": height,
    }


def _unit_cube(scene: Scene) -> dict[str, Any]:
    """The poses keep the model's coordinates. These tell Instant NGP how to fit it in its cube."""
    assert scene.bounds is not None
    low, high = scene.bounds
    scale = 0.9 / (float(np.max(high - low)) or 1.0)
    offset = 0.5 - scale * (low + high) / 2
    return {"aabb_scale": 1, "scale": scale, "offset": offset.tolist(), "up": scene.up.tolist()}


def _depth_unit(farthest: float) -> float:
    """What one step of a 16-bit depth is. Readers assume a thousandth, so that is preferred."""
    return 1e-3 if 0.5 <= farthest <= 65 else 10.0 ** math.ceil(math.log10(farthest / 65_000))

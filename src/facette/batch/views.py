"""The layouts that hold many views of each model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facette.api.render_many import render_many
from facette.api.subjects import render_settings
from facette.batch.layouts import Layout, new_file
from facette.batch.store import Job
from facette.errors import Error
from facette.raster.frame import Frame
from facette.scene import checks, samplers
from facette.scene.camera import Camera
from facette.scene.light import Environment
from facette.scene.scene import Scene

MAX_VIEWS = 100_000

_SAMPLERS = ("orbit", "sphere", "hemisphere")
_PIXELS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Views(Layout):
    views: int = 24
    cameras: str = "sphere"
    seed: int = 0
    outputs: Any = ("color",)

    def check(self) -> None:
        super().check()
        render_settings(None, self.size, self.samples, self.background, self.outputs)
        if checks.whole_number(1)(self.views, "views") > MAX_VIEWS:
            raise Error(f"{self.views:,} views are more than the limit of {MAX_VIEWS:,}")
        checks.one_of(*_SAMPLERS)(self.cameras, "cameras")
        self.cameras_for(Scene())

    def dress(self, scene: Scene) -> None:
        # The default light follows the camera, but a surface must look the same in all views.
        if not scene.lights and scene.environment is None:
            scene.environment = Environment()
        super().dress(scene)

    def cameras_for(self, scene: Scene) -> list[Camera]:
        options = self.given("seed", "fov", "margin", "elevation")
        return getattr(samplers, self.cameras)(scene, self.views, self.size, **options)

    def frames(self, scene: Scene, cameras: list[Camera], outputs: Any) -> Iterator[Frame]:
        step = max(_PIXELS_AT_ONCE // (self.size[0] * self.size[1]), 1)
        settings = self.given("samples", "background")
        for first in range(0, len(cameras), step):
            yield from render_many(
                scene, cameras[first : first + step], outputs=outputs, **settings
            )


@dataclass(frozen=True)
class Arrays(Views):
    """One .npz for each model: its stacked outputs, with `K` and `world_to_camera`."""

    def place(self, job: Job) -> str:
        return f"{job.name}.npz"

    def write(self, scene: Scene, job: Job, folder: Path) -> None:
        cameras = self.cameras_for(scene)
        frames = render_many(scene, cameras, **self.given("samples", "background", "outputs"))
        frames.save(new_file(folder / self.place(job)))


def farthest_depth(scene: Scene, cameras: list[Camera]) -> float:
    """A depth that no point of the scene exceeds in any view."""
    corners = scene.objects.corners().reshape(-1, 3)
    low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
    rows = np.array([camera.world_to_camera[2] for camera in cameras])
    return float((np.maximum(rows[:, :3] * low, rows[:, :3] * high).sum(1) + rows[:, 3]).max())

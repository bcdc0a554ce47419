"""What a batch writes for each model. A layout is a dataclass whose fields are its settings."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from facette.api.render import render
from facette.api.render_many import render_many
from facette.api.subjects import FRAMING, render_settings
from facette.batch.store import Job
from facette.errors import Error
from facette.images import read_linear_image, write_arrays
from facette.images.writing import check_quality
from facette.raster.frame import Frame
from facette.scene import checks, framing, samplers
from facette.scene.camera import Camera, Size
from facette.scene.light import Environment
from facette.scene.scene import Scene

_LAYOUTS = {
    "thumbnails": ("layouts", "Thumbnails"),
    "nerf": ("nerf", "Nerf"),
    "bop": ("bop", "Bop"),
    "npz": ("layouts", "Arrays"),
}
_SAMPLERS = ("orbit", "sphere", "hemisphere")
_PIXELS_AT_ONCE = 1 << 22
MAX_VIEWS = 100_000


@dataclass(frozen=True)
class Layout:
    size: Size = (256, 256)
    samples: int = 4
    background: Any = None
    environment: str | None = None
    root: str | None = None
    time: float = 0.0
    up: Any = None
    fov: float | None = None
    margin: float | None = None
    elevation: Any = None

    def check(self) -> None:
        """Refuse settings with which every model would fail."""
        render_settings(None, self.size, self.samples, self.background, "color")
        if self.root is not None and not Path(self.root).is_dir():
            raise Error(f"root must be an existing folder, not {self.root!r}")
        self.prepared(Scene(), is_model=False)

    def place(self, job: Job) -> str:
        """The model's file or folder, below the output folder."""
        return job.name

    def write(self, scene: Scene, job: Job, folder: Path) -> Any:
        """Write a model's files. What it returns goes into the model's receipt."""
        raise NotImplementedError

    def write_index(self, jobs: Iterable[Job], folder: Path) -> None:
        """Write the files that concern all models, if the layout has any."""

    @property
    def environment_file(self) -> Path | None:
        return None if self.environment in (None, "studio") else Path(f"{self.environment}")

    def prepared(self, scene: Scene, is_model: bool = True) -> Scene:
        """A model posed, lit and stood up as the settings say."""
        if is_model and scene.bounds is None:
            raise Error("the model has nothing to show")
        if (picture := self.environment_file) is not None:
            scene.environment = _panorama(picture, picture.exists() and picture.stat().st_mtime_ns)
        elif self.environment == "studio":
            scene.environment = Environment()
        if self.up is not None:
            scene.up = self.up
        return scene.at(self.time)

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@lru_cache(maxsize=1)
def _panorama(picture: Path, modified: int) -> Environment:
    """One for all models, since filtering it takes longer than most of them."""
    return Environment(read_linear_image(picture))


@dataclass(frozen=True)
class Thumbnails(Layout):
    """One picture of each model."""

    format: str = "png"
    quality: int | None = None
    view: str | None = None
    azimuth: float | None = None
    orthographic: bool | None = None

    def check(self) -> None:
        super().check()
        checks.one_of("png", "jpg", "webp")(self.format, "format")
        check_quality(self.quality)
        framing.fit(Scene(), self.size, **self.given(*FRAMING))

    def place(self, job: Job) -> str:
        return f"{job.name}.{self.format}"

    def write(self, scene: Scene, job: Job, folder: Path) -> None:
        frame = render(scene, **self.given("size", "samples", "background", *FRAMING))
        frame.save(new_file(folder / self.place(job)), quality=self.quality)


@dataclass(frozen=True)
class Views(Layout):
    """The layouts that hold many views of each model."""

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

    def prepared(self, scene: Scene, is_model: bool = True) -> Scene:
        # The default light follows the camera, but a surface must look the same in all views.
        if not scene.lights and scene.environment is None:
            scene.environment = Environment()
        return super().prepared(scene, is_model)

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
        arrays = {name: frames[name] for name in frames.outputs}
        arrays |= {"K": frames.K, "world_to_camera": frames.world_to_camera}
        write_arrays(new_file(folder / self.place(job)), arrays)


def new_file(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def farthest_depth(scene: Scene, cameras: list[Camera]) -> float:
    """A depth that no point of the scene exceeds in any view."""
    corners = scene.objects.corners().reshape(-1, 3)
    low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
    rows = np.array([camera.world_to_camera[2] for camera in cameras])
    return float((np.maximum(rows[:, :3] * low, rows[:, :3] * high).sum(1) + rows[:, 3]).max())


def checked_settings(layout: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """All of a layout's settings as JSON holds them. Results are outdated when these change."""
    kind = _kind(layout)
    settings = {field.name: field.default for field in fields(kind)}
    for name, value in given.items():
        if name not in settings:
            raise Error(
                f"the layout {layout!r} has no setting {name}; it has {', '.join(settings)}"
            )
        is_path = name in ("root", "environment") and isinstance(value, str | os.PathLike)
        settings[name] = str(Path(value).resolve()) if is_path and value != "studio" else value
    settings = json.loads(json.dumps(settings, default=_as_json))
    kind(**settings).check()
    return {"layout": layout, "version": version("facette"), **settings}


def layout_for(settings: Mapping[str, Any]) -> Layout:
    kind = _kind(settings["layout"])
    return kind(**{field.name: settings[field.name] for field in fields(kind)})


def _kind(layout: str) -> type[Layout]:
    module, name = _LAYOUTS[checks.one_of(*_LAYOUTS)(layout, "layout")]
    return getattr(import_module(f"facette.batch.{module}"), name)


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise Error(f"a batch's settings are numbers, text and lists, not {type(value).__name__}")

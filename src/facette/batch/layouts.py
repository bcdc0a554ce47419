"""What a batch writes for each model. A layout is a dataclass whose fields are its settings."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from facette.api.effects import with_effects
from facette.api.render import render
from facette.api.subjects import FRAMING, render_settings
from facette.batch.store import Job
from facette.errors import Error
from facette.geometry.measures import surface_area
from facette.gl.stages.layout import MAX_SIZE
from facette.images import read_linear_image
from facette.images.writing import check_quality
from facette.scene import checks, framing
from facette.scene.camera import Size
from facette.scene.light import Environment
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene

_LAYOUTS = {
    "thumbnails": ("layouts", "Thumbnails"),
    "nerf": ("nerf", "Nerf"),
    "bop": ("bop", "Bop"),
    "npz": ("views", "Arrays"),
}
_EFFECTS = ("lines", "shadows", "ground", "ambient_occlusion")


@dataclass(frozen=True)
class Layout:
    size: Size = (256, 256)
    samples: int = 4
    background: Any = None
    environment: str | None = None
    root: str | None = None
    time: float = 0.0
    animation: int | str | None = None
    up: Any = None
    fov: float | None = None
    margin: float | None = None
    elevation: Any = None

    def check(self) -> None:
        """Refuse settings with which every model would fail."""
        render_settings(None, self.size, self.samples, self.background, "color")
        if max(self.size) > MAX_SIZE:
            raise Error(f"size must be at most {MAX_SIZE:,} pixels a side, not {max(self.size):,}")
        if self.root is not None and not Path(self.root).is_dir():
            raise Error(f"root must be an existing folder, not {self.root!r}")
        checks.real(self.time, "time")
        self.dress(Scene())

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

    def prepared(self, scene: Scene) -> Scene:
        """A model posed, lit and stood up as the settings say."""
        self.dress(scene)
        posed = scene.at(self.time, self.animation if scene.animations else None)
        if posed.bounds is None or not any(map(_can_show, posed.objects.shapes())):
            raise Error("the model has nothing to show")
        return posed

    def dress(self, scene: Scene) -> None:
        if (picture := self.environment_file) is not None:
            scene.environment = _panorama(picture, picture.exists() and picture.stat().st_mtime_ns)
        elif self.environment == "studio":
            scene.environment = Environment()
        if self.up is not None:
            scene.up = self.up

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


def _can_show(mesh: Mesh) -> bool:
    if mesh.kind != "triangles":
        return mesh.face_count > 0
    # The first few triangles nearly always settle it.
    return bool(surface_area(mesh.vertices, mesh.triangles[:16]) or mesh.area)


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
    lines: Any = None
    shadows: bool | None = None
    ground: bool | None = None
    ambient_occlusion: bool | None = None

    def check(self) -> None:
        super().check()
        checks.one_of("png", "jpg", "webp")(self.format, "format")
        check_quality(self.quality)
        if self.quality is not None and self.format == "png":
            raise Error("quality is for the formats jpg and webp")
        with_effects(Scene(), self.given(*_EFFECTS))
        framing.fit(Scene(), self.size, **self.given(*FRAMING))

    def place(self, job: Job) -> str:
        return f"{job.name}.{self.format}"

    def write(self, scene: Scene, job: Job, folder: Path) -> None:
        frame = render(scene, **self.given("size", "samples", "background", *FRAMING, *_EFFECTS))
        frame.save(new_file(folder / self.place(job)), quality=self.quality)


def new_file(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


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

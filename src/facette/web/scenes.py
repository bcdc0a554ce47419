"""A scene as the pack of `assets/scene.js`.

The camera, the clip planes and time are live uniforms. An animation moves nodes, which only Python
can do, so the steps are recorded for each of its poses.
"""

import math
import warnings
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error, ModelWarning
from facette.geometry.measures import bounding_box, box_corners
from facette.raster.passes import Pass
from facette.raster.photo import backdrop, starting_with
from facette.raster.prepare import PreparedScene, prepare
from facette.raster.replay.recording import Recording, record
from facette.raster.replay.steps import Path
from facette.raster.view import VIEW_UNIFORMS, View, look
from facette.scene.animation import Animation, choose
from facette.scene.camera import Camera, Size
from facette.scene.color import Color
from facette.scene.scene import Scene
from facette.web.packing import Pack
from facette.web.wireframe import wireframe_passes

MAX_POSES = 2_000
MAX_POSED_DRAWS = 100_000
"""The draws of a frame times the poses. Each takes some tenths of a millisecond to record."""

_OUTPUTS = ("color", "depth", "object_id", "face_id")
_FPS, _JERKY_FPS = 30.0, 10.0

AnimationLike = int | str | Animation | None


class Start(NamedTuple):
    """The view with which the page opens, and the point and axis around which it orbits."""

    camera: Camera
    size: Size
    fills_window: bool
    pivot: np.ndarray
    up: np.ndarray


class Settings(NamedTuple):
    samples: int
    background: Color | None
    photo: np.ndarray | None
    time: float
    play: bool
    turntable: bool
    exact_textures: bool


class Clip(NamedTuple):
    """An animation, and the moments at which it is recorded."""

    animation: AnimationLike
    name: str
    times: list[float]


def clips_of(scene: Scene, animation: AnimationLike, fps: float | None, start: float) -> list[Clip]:
    """The one that is asked for. By default the scene's others follow, while there is room."""
    draws = sum(len(each.draws) for each in prepare(scene.at(start, animation), _OUTPUTS).passes)
    room = max(min(MAX_POSES, MAX_POSED_DRAWS // max(draws, 1)), 2)
    duration = scene.duration(animation)
    if duration * (fps or _FPS) > room:
        limit = f"a page has room for {room:,} poses of this scene"
        if fps is not None:
            raise Error(f"{limit}, but {duration:g} s at fps={fps:g} take more")
        if (fps := room / duration) < _JERKY_FPS:
            warnings.warn(f"{limit}, so it plays at {fps:.2g} fps", ModelWarning, stacklevel=2)
    fps = fps or _FPS

    def clip(choice: AnimationLike, name: str) -> Clip:
        length = scene.duration(choice)
        return Clip(choice, name, np.linspace(0, length, round(length * fps) + 1).tolist())

    playing = choose(scene.animations, animation)
    if len(playing) == 1 and playing[0] in scene.animations:
        first = clip(scene.animations.index(playing[0]), playing[0].name)
    else:
        first = clip(animation, animation if isinstance(animation, str) else "")
    # The page opens on exactly the pose that was asked for.
    clips = [first._replace(times=sorted({*first.times, min(max(start, 0.0), duration)}))]
    room -= len(first.times)
    for index, other in enumerate(scene.animations if animation is None else ()):
        if other not in playing and other.duration * fps < room:
            clips.append(clip(index, other.name))
            room -= len(clips[-1].times)
    return clips


def pack_scene(scene: Scene, clips: list[Clip], start: Start, settings: Settings) -> str:
    pack, boxes = Pack(_live_name, settings.exact_textures), []
    behind = None
    if settings.photo is not None:
        behind = backdrop(settings.photo, start.size, start.camera.K is not None, rescaled=True)

    def steps(passes: list[Pass], view: View, always_jitter: bool) -> Recording:
        passes = passes if behind is None else starting_with(behind, passes)
        frame = settings.samples, settings.background, view.mirrored
        return record(passes, view.uniforms, *frame, always_jitter)

    def pose(time: float, animation: AnimationLike) -> Any:
        prepared = prepare(scene.at(time, animation), _OUTPUTS)
        boxes.append(prepared.box)
        view = look(prepared, start.camera, start.size)
        solid = steps(prepared.passes, view, True)
        wireframe = steps(wireframe_passes(prepared, scene, settings.background), view, False)
        return pack.add({"solid": solid, "wireframe": wireframe})

    recorded = [
        {
            "name": name,
            "choice": animation if isinstance(animation, int) else None,
            "times": times,
            "poses": [pose(time, animation) for time in times],
        }
        for animation, name, times in clips
    ]
    prepared = prepare(scene.at(settings.time, clips[0].animation), _OUTPUTS)
    box = bounding_box(np.concatenate(boxes))
    assert box is not None
    return pack.text(
        {
            "clips": recorded,
            "camera": _camera(start),
            "box": box.tolist(),
            "planes": _planes(prepared),
            "names": _names(prepared),
            "size": None if start.fills_window else start.size,
            "timed": "time" in pack.live_names,
            **{name: getattr(settings, name) for name in ("time", "play", "turntable")},
        }
    )


def _live_name(path: Path) -> str | None:
    if path and path[0] in VIEW_UNIFORMS:
        return ".".join(step for step in path if isinstance(step, str))
    return None


def _camera(start: Start) -> dict[str, Any]:
    camera, (width, height) = start.camera, start.size
    axes = camera.view_from_world[:3, :3]
    is_rigid = np.allclose(axes @ axes.T, np.eye(3), atol=1e-6) and np.linalg.det(axes) > 0
    return {
        "axes": axes.tolist(),
        "eye": camera.eye.tolist(),
        "pivot": start.pivot.tolist(),
        "up": start.up.tolist(),
        "lens": camera.clip_from_view(start.size, near=0.0, far=1.0)[:2, :3].tolist(),
        "aspect": width / height,
        "orthographic": camera.orthographic,
        "calibrated": camera.K is not None,
        "rigid": bool(is_rigid),
        "near": camera.near,
        "far": camera.far,
    }


def _planes(prepared: PreparedScene) -> list[dict[str, Any]]:
    """Each with the offsets at which it just keeps nothing and everything of what it cuts."""
    planes, corners = [], prepared.objects.corners() if prepared.planes else np.empty(0)
    for number, plane in enumerate(prepared.planes):
        ids = [index for batch in prepared.batches if number in batch.planes for index in batch.ids]
        box = bounding_box(corners[ids].reshape(-1, 3))
        offsets = -box_corners(prepared.box if box is None else box) @ plane.normal
        slack = 0.01 * np.ptp(offsets) or math.ulp(plane.offset)
        ends = min(offsets.min() - slack, plane.offset), max(offsets.max() + slack, plane.offset)
        planes.append({"normal": plane.normal.tolist(), "offset": plane.offset, "range": ends})
    return planes


def _names(prepared: PreparedScene) -> list[tuple[int, str]]:
    """Runs of objects with one name, each with its first id."""
    objects = prepared.objects
    names = (
        node.name or mesh.name for node, mesh in zip(objects.nodes, objects.meshes, strict=True)
    )
    return [next(run) for _, run in groupby(enumerate(names), lambda entry: entry[1])]

"""Many pictures of a scene in one call."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.api.effects import with_effects
from facette.api.render import expose
from facette.api.subjects import (
    CameraLike,
    Settings,
    camera_of,
    check_framing,
    render_settings,
    scene_of,
)
from facette.errors import Error
from facette.gl.buffer import Array
from facette.gl.contents import allocate
from facette.gl.frames import checked_out, stacked_pictures
from facette.raster.frames import Frames
from facette.raster.many import is_one_reel, run_many
from facette.raster.motion import Motion, Rig
from facette.raster.outputs import OUTPUTS, drawn_outputs
from facette.raster.prepare import prepare
from facette.raster.rays import world_positions
from facette.scene import checks
from facette.scene.animation import Animation
from facette.scene.camera import Camera, Size
from facette.scene.changes import Changes
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.scene import Scene

# Frames that go to native code together: enough that Python's share is under a percent.
_FRAMES_AT_ONCE = 1024


def render_many(
    scene: Any,
    cameras: Iterable[CameraLike] | CameraLike = None,
    size: Size | None = None,
    samples: int = 4,
    background: Any = None,
    time: ArrayLike = 0.0,
    animation: int | str | Animation | None = None,
    outputs: str | Iterable[str] = ("color",),
    *,
    poses: Mapping[Node | Mesh | str, ArrayLike] | None = None,
    vertices: Mapping[Mesh, ArrayLike] | None = None,
    out: Mapping[str, np.ndarray] | None = None,
    device: str = "cpu",
    **options: Any,
) -> Frames:
    """Draw a frame for each camera, pose or time. Each has the bytes that `render` gives.

    The scene is not changed. The arguments that `render` has too mean the same.

    Args:
        cameras: one for each frame, or one for all.
        time: one number, or one for each frame.
        poses: the (n, 4, 4) `transform` of nodes, given as themselves, by name or by their mesh.
        vertices: the (n, vertices, 3) `vertices` of meshes.
        out: arrays to write into, by output, of the shape and type that the result would have.
    """
    scene = with_effects(scene_of(scene), options)
    is_one = isinstance(cameras, Camera | int | str | None) or not isinstance(cameras, Iterable)
    choices: list[Any] = [cameras] if is_one else list(cameras)  # type: ignore[arg-type]
    times, changes = checks.finite(time, "time", (), (None,)), Changes(scene, poses, vertices)
    lengths = {} if is_one else {"cameras": len(choices)}
    count = _frame_count(lengths | ({"time": len(times)} if times.ndim else {}) | changes.lengths)
    times = np.broadcast_to(times, count)

    size = _common_size(choices) if size is None else size
    settings = render_settings(None, size, samples, background, outputs)
    drawn, arrays = drawn_outputs(settings.outputs), _arrays(count, settings, out)
    if count and (options or any(choice is None for choice in choices)):
        # One framing holds for all frames: that of the first.
        first = changes.applied(scene.at(times[0], animation), 0)
        check_framing(next((each for each in choices if each is not None), None), options)
        whole = camera_of(first, None, settings.size, options)
        choices = [whole if choice is None else choice for choice in choices]
    choices = choices * count if is_one else choices

    is_plain = all(type(each) is Camera and each.distortion is None for each in choices)
    is_plain = is_plain and settings.photo is None and device == "cpu"
    for span, posed, motion in _stretches(scene, changes, times, animation, drawn, is_plain):
        prepared, into = prepare(posed, drawn), {name: arrays[name][span] for name in drawn}
        if span.stop - span.start > 1 or motion:
            run_many(prepared, choices[span], times[span], *settings[1:3], into, motion)
            continue
        camera = choices[span.start] = camera_of(posed, choices[span.start], settings.size, {})
        for name, array in expose(prepared, camera, times[span.start], settings, device).items():
            into[name][0] = array

    if "position" in settings.outputs:
        for depth, camera, positions in zip(
            arrays["depth"], choices, arrays["position"], strict=True
        ):
            world_positions(depth, camera, positions)
    return Frames({name: arrays[name] for name in settings.outputs}, choices)


def _stretches(
    scene: Scene,
    changes: Changes,
    times: np.ndarray,
    animation: Any,
    outputs: tuple[str, ...],
    is_plain: bool,
) -> Iterator[tuple[slice, Scene, Motion | None]]:
    """The frames in runs that share one prepared scene. Only plain frames go together."""
    if not len(times):
        return
    posed, step, rig = scene.at(times[0], animation), _FRAMES_AT_ONCE, None
    is_still = is_plain and (posed is scene or (times == times[0]).all()) and not changes.vertices
    if is_still and changes.poses:
        poses = changes.poses_in(posed)
        rig = Rig(prepare(posed, outputs), posed.layout, list(poses))
        is_still, step = is_one_reel(rig.prepared) and rig.is_rigid, min(step, rig.frames_at_once)

    for first in range(0, len(times), step):
        span, motion = slice(first, min(first + step, len(times))), None
        if is_still and rig is not None:
            motion = Motion(rig, {node: matrices[span] for node, matrices in poses.items()})
        if is_still and (motion is None or motion.keeps_handedness):
            yield span, posed, motion
            continue
        for frame in range(span.start, span.stop):
            yield (
                slice(frame, frame + 1),
                changes.applied(scene.at(times[frame], animation), frame),
                None,
            )


def _frame_count(lengths: dict[str, int]) -> int:
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise Error(f"each argument needs as many frames as the others, but {listed}")
    return next(iter(lengths.values()), 1)


def _common_size(cameras: list[Any]) -> Size | None:
    sizes = {camera.size for camera in cameras if isinstance(camera, Camera)} - {None}
    if len(sizes) > 1:
        raise Error("the cameras differ in size; give one size for all frames")
    return sizes.pop() if sizes else None


def _arrays(count: int, settings: Settings, out: Any) -> dict[str, Array]:
    """What is asked for, and what that is computed from."""
    size, outputs = settings.size, settings.outputs
    given = dict(checks.instance_of(Mapping)({} if out is None else out, "out"))  # type: ignore[type-abstract]
    if unknown := given.keys() - outputs:
        raise Error(f"out has {unknown.pop()!r}, but the outputs are {', '.join(outputs)}")
    positions, shape = given.pop("position", None), (count, *size[::-1], 3)
    formats = {name: OUTPUTS[name].output for name in drawn_outputs(outputs)}
    arrays = stacked_pictures(count, size, formats, given)
    if positions is not None:
        arrays["position"] = checked_out(positions, "position", shape, np.float64)
    elif "position" in outputs:
        arrays["position"] = allocate(shape, np.float64)
    return arrays

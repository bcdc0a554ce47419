"""Many pictures of a scene in one call."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facette.api.subjects import CameraLike, camera_of, render_settings, scene_of
from facette.errors import Error
from facette.gl.buffer import Array
from facette.gl.contents import allocate
from facette.gl.reel import checked_out, stacked_pictures
from facette.raster.frames import Frames
from facette.raster.lens import run_bent
from facette.raster.many import FRAMES_AT_ONCE, run_many
from facette.raster.motion import Motion, Rig
from facette.raster.outputs import OUTPUTS, drawn_outputs
from facette.raster.prepare import PreparedScene, prepare
from facette.raster.rays import world_positions
from facette.scene import checks
from facette.scene.animation import Animation
from facette.scene.camera import Camera, Size
from facette.scene.changes import Changes
from facette.scene.color import ColorLike
from facette.scene.mesh import Mesh
from facette.scene.node import Node
from facette.scene.scene import Scene


def render_many(
    scene: Any,
    cameras: Iterable[CameraLike] | CameraLike = None,
    size: Size | None = None,
    samples: int = 4,
    background: ColorLike | None = None,
    time: ArrayLike = 0.0,
    animation: int | str | Animation | None = None,
    outputs: str | Iterable[str] = ("color",),
    *,
    poses: Mapping[Node | Mesh | str, ArrayLike] | None = None,
    vertices: Mapping[Mesh, ArrayLike] | None = None,
    out: Mapping[str, np.ndarray] | None = None,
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
    scene = scene_of(scene)
    is_one = isinstance(cameras, Camera | int | str | None) or not isinstance(cameras, Iterable)
    choices: list[Any] = [cameras] if is_one else list(cameras)  # type: ignore[arg-type]
    times, changes = checks.finite(time, "time", (), (None,)), Changes(scene, poses, vertices)
    lengths = {} if is_one else {"cameras": len(choices)}
    count = _frame_count(lengths | ({"time": len(times)} if times.ndim else {}) | changes.lengths)
    choices, times = choices * count if is_one else choices, np.broadcast_to(times, count)

    size, samples, backdrop, outputs = render_settings(
        None, _common_size(choices) if size is None else size, samples, background, outputs
    )
    drawn = drawn_outputs(outputs)
    arrays = _arrays(count, size, outputs, out)
    chosen: list[Camera] = []
    for span, posed, prepared, motion in _stretches(
        scene, changes, times, animation, drawn, choices
    ):
        if isinstance(choices[span.start], Camera | None) and None in choices[span]:
            whole = camera_of(scene.at(times[0], animation), None, size, {})
            choices = [whole if choice is None else choice for choice in choices]
        chosen += [c if type(c) is Camera else camera_of(posed, c, size, {}) for c in choices[span]]
        into = {name: arrays[name][span] for name in drawn}
        if (camera := chosen[span.start]).distortion is None:
            run_many(prepared, chosen[span], times[span], samples, backdrop, into, motion)
        else:
            bent = run_bent(prepared, camera, size, samples, backdrop, times[span.start])
            for name, array in into.items():
                array[0] = bent[name]

    if "position" in outputs:
        for depth, camera, positions in zip(
            arrays["depth"], chosen, arrays["position"], strict=True
        ):
            world_positions(depth, camera, positions)
    return Frames({name: arrays[name] for name in outputs}, chosen)


def _stretches(
    scene: Scene,
    changes: Changes,
    times: np.ndarray,
    animation: Any,
    outputs: tuple[str, ...],
    cameras: list[Any],
) -> Iterator[tuple[slice, Scene, PreparedScene, Motion | None]]:
    """The frames in runs that share one prepared scene."""
    if not len(times):
        return
    is_plain = all(type(c) is Camera and c.distortion is None for c in cameras)
    posed = scene.at(times[0], animation)
    step, rig = FRAMES_AT_ONCE if is_plain else 1, None
    is_still = (posed is scene or (times == times[0]).all()) and not changes.vertices
    if is_still and changes.poses:
        poses = changes.poses_in(posed)
        rig = Rig(prepare(posed, outputs), posed.layout, list(poses))
        is_still, step = is_plain and rig.is_rigid, min(step, rig.frames_at_once)

    for first in range(0, len(times), step):
        span, motion = slice(first, min(first + step, len(times))), None
        if is_still and rig is not None:
            motion = Motion(rig, {node: matrices[span] for node, matrices in poses.items()})
        if is_still and (motion is None or motion.keeps_handedness):
            yield span, posed, rig.prepared if rig else prepare(posed, outputs), motion
            continue
        for frame in range(span.start, span.stop):
            changed = changes.applied(scene.at(times[frame], animation), frame)
            yield slice(frame, frame + 1), changed, prepare(changed, outputs), None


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


def _arrays(count: int, size: Size, outputs: tuple[str, ...], out: Any) -> dict[str, Array]:
    """What is asked for, and what that is computed from."""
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

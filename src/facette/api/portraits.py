"""A model as the picture that its shards are fitted to."""

from typing import Any

import numpy as np

from facette.api.render import render
from facette.api.subjects import CameraLike
from facette.geometry.transforms import transform_points
from facette.raster.frame import Frame
from facette.scene.animation import Animation
from facette.scene.camera import Camera
from facette.scene.scene import Scene
from facette.vector.shards.portrait import SIZE, Portrait, appeal

_OUTPUTS = ("color", "depth", "normal")
_TRACKING = ("object_id", "triangle_id", "barycentric")
_GLANCE = (128, 128)
_AZIMUTHS = np.arange(22.5, 360, 45)  # none of these is square on, which looks flat
_ELEVATIONS = {10.0: 1.0, 35.0: 0.75}  # and the liking for each: only flat things gain from above
_GESTURE = 0.06 * max(SIZE)  # the pixels that an idle figure's liveliest parts move
_MOMENTS = np.geomspace(1 / 200, 1 / 2, 16)  # as shares of an animation


def portrait_of(
    scene: Scene,
    camera: CameraLike,
    time: float,
    animation: int | str | Animation | None,
    framing: dict[str, Any],
) -> Portrait:
    posed, duration = scene.at(time, animation), scene.duration(animation)
    if camera is None and framing.get("view") is None:
        framing = _telling_side(posed, framing)
    outputs = _OUTPUTS + _TRACKING if duration else _OUTPUTS
    frame = render(posed, camera, SIZE, outputs=outputs, **framing)
    portrait = _portrait(frame)
    if duration:
        start = _tracked(frame, posed)
        for moment in _MOMENTS:
            later = scene.at((time + moment * duration) % duration, animation)
            moves = np.nan_to_num(_tracked(frame, later) - start, posinf=0, neginf=0)
            if (reach := np.percentile(np.hypot(*moves.T), 95) if len(moves) else 0) > _GESTURE:
                break
        portrait.motion[frame.triangle_id >= 0] = moves * _GESTURE / max(reach, _GESTURE)
    return portrait


def _portrait(frame: Frame) -> Portrait:
    assert frame.camera is not None
    shown = np.isfinite(frame.depth)
    distance = float(np.median(frame.depth[shown])) if shown.any() else 1.0
    near, far = frame.camera.unproject([(0, 0), (1, 0)], [distance] * 2, frame.size)
    heights = (distance - frame.depth.astype(float)) / np.linalg.norm(far - near)
    normals = frame.normal @ frame.camera.view_from_world[:3, :3].T * (1, -1, 1)
    return Portrait(frame.color, normals, heights, np.zeros((*shown.shape, 2)))


def _telling_side(scene: Scene, framing: dict[str, Any]) -> dict[str, Any]:
    """The framing with the angles it lacks: those that show most, with a liking for the front."""
    given = {name: value for name, value in framing.items() if value is not None}
    likings = {
        (azimuth, elevation): liking * (1 + 0.05 * np.cos(np.radians(azimuth)))
        for azimuth in _AZIMUTHS[: 1 if "azimuth" in given else None]
        for elevation, liking in list(_ELEVATIONS.items())[: 1 if "elevation" in given else None]
    }

    def side(angles: tuple[float, float]) -> dict[str, Any]:
        return {"azimuth": angles[0], "elevation": angles[1]} | given

    def worth(angles: tuple[float, float]) -> float:
        # A turntable keeps one distance, so a narrow side does not gain by being enlarged.
        (camera,) = Camera.turntable(scene, 1, _GLANCE, **side(angles))
        return likings[angles] * appeal(_portrait(render(scene, camera, _GLANCE, outputs=_OUTPUTS)))

    return side(max(likings, key=worth))


def _tracked(frame: Frame, posed: Scene) -> np.ndarray:
    """The pixels (n, 2) at which the places that show in a frame are in some pose of its scene."""
    assert frame.camera is not None
    shown, objects = frame.triangle_id >= 0, posed.objects
    ids, triangles, weights = (frame[name][shown] for name in _TRACKING)
    places, shapes = np.empty((len(ids), 3)), objects.shapes()
    order = np.argsort(ids, kind="stable")
    found, starts = np.unique(ids[order], return_index=True)
    for id, own in zip(found, np.split(order, starts)[1:], strict=True):
        corners = shapes[id].vertices[shapes[id].primitives[triangles[own]]]
        # The pixels of lines and points go with their middles.
        is_face = corners.shape[1] == 3
        points = np.einsum("nk,nki->ni", weights[own], corners) if is_face else corners.mean(axis=1)
        places[own] = transform_points(objects.world_from_model[id], points)
    return frame.camera.project(places, frame.size)[:, :2]

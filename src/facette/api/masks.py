"""A mask for each object in a picture."""

from typing import Any

import numpy as np

from facette.api.effects import with_effects
from facette.api.render import render
from facette.api.subjects import CameraLike, scene_of
from facette.errors import Error
from facette.raster.masks import ObjectMask, groups_apart, places_by_id, with_only
from facette.scene.animation import Animation
from facette.scene.camera import Size


def render_masks(
    scene: Any,
    camera: CameraLike = None,
    size: Size | None = None,
    *,
    time: float = 0.0,
    animation: int | str | Animation | None = None,
    **options: Any,
) -> list[ObjectMask]:
    """The masks, boxes and visible fraction of each of `scene.objects`, in that order.

    The arguments are those of `render`, and the visible masks are its `object_id`.
    """
    if unused := sorted(options.keys() & {"samples", "outputs"}):
        raise Error(f"masks are taken at pixel centres, so render_masks has no {unused[0]}=")
    posed = with_effects(scene_of(scene), options).at(time, animation)
    frame = render(posed, camera, size, 1, time=time, outputs="object_id", **options)
    assert frame.camera is not None
    objects, camera, size = posed.objects, frame.camera, frame.size
    visible = places_by_id(frame.object_id, len(objects))

    whole, groups = list(visible), groups_apart(objects, camera, size)
    for ids in groups if len(groups) > 1 else ():
        alone = render(with_only(posed, ids), camera, size, 1, time=time, outputs="object_id")
        for index, places in zip(ids, places_by_id(alone.object_id, len(ids)), strict=True):
            hidden = places[frame.object_id.reshape(-1)[places] != index]
            whole[index] = np.concatenate([visible[index], hidden])
    return [
        ObjectMask(index, each.name, size, visible[index], whole[index])
        for index, each in enumerate(objects)
    ]

"""Puts shadows, ambient occlusion and the ground together, ahead of the frame that they shade."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facette.errors import ModelWarning
from facette.raster.ground import GroundPlane
from facette.raster.occlusion import DEPTH_PASS, occlusion_passes
from facette.raster.passes import Draw
from facette.raster.shadows import casting_box, shadow_passes
from facette.scene.edges import linework_of
from facette.scene.effects import Shadows
from facette.scene.scene import Scene

if TYPE_CHECKING:
    from facette.raster.prepare import PreparedScene


class Scenery(NamedTuple):
    uniforms: dict[str, Any]
    """For every draw that is lit."""
    ground: list[Draw]
    corners: np.ndarray
    """Of what is drawn beyond the scene's own objects."""


NO_SCENERY = Scenery({}, [], np.empty((0, 3)))


def add_scenery(prepared: "PreparedScene", scene: Scene) -> Scenery:
    """Append the passes that the scene's settings need."""
    solids = [
        batch
        for batch in prepared.batches
        if batch.mesh.kind == "triangles"
        and not getattr(linework_of(batch.mesh, scene.linework), "wireframe", False)
    ]
    corners = prepared.objects.corners()[[index for batch in solids for index in batch.ids]]
    box, kind = casting_box(corners, scene.up), prepared.lighting.kind
    ground = scene.ground and GroundPlane(scene.ground, scene, box)
    uniforms: dict[str, Any] = {}

    if kind.shade.maps:
        passes, uniforms = shadow_passes(scene.shadows or Shadows(), prepared.lighting, solids, box)
        prepared.passes += passes
    elif scene.shadows or not scene.ambient_occlusion:
        warnings.warn(
            "no light casts shadows; that takes a directional light, a spot light or the studio",
            ModelWarning,
            stacklevel=2,
        )

    if scene.ambient_occlusion:
        prepared.add_picture(DEPTH_PASS, ("depth",))
        depths = prepared.passes.pop()
        # What can be seen through neither occludes nor hides what does.
        draws = [draw for draw in depths.draws if not draw.state.sort]
        draws += [ground.depth_draw()] if ground else []
        passes, shared = occlusion_passes(scene.ambient_occlusion, box)
        prepared.passes += [depths._replace(draws=draws), *passes]
        uniforms |= shared

    if ground is None:
        return NO_SCENERY._replace(uniforms=uniforms)
    return Scenery(uniforms, [ground.draw(kind)], ground.corners)

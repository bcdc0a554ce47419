"""Puts shadows, ambient occlusion and the ground together, ahead of the frame that they shade."""

from itertools import chain, compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.raster.batches import Batch
from facette.raster.passes import Draw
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
    from facette.raster.ground import GroundPlane
    from facette.raster.occlusion import DEPTH_PASS, occlusion_passes
    from facette.raster.shadows import box_around, casting_box, casting_draws, shadow_passes

    lighting = prepared.lighting
    if scene.shadows and not lighting.kind.shade.maps:
        raise Error(
            "shadows need a directional light, a spot light or the studio, but this scene has "
            "only other light; ambient_occlusion and ground work with any"
        )

    def is_solid(batch: Batch) -> bool:
        linework = linework_of(batch.mesh, scene.linework)
        return batch.mesh.kind != "lines" and not (linework and linework.wireframe)

    def cast(batch: Batch) -> list[Draw]:
        return casting_draws([batch]) if is_solid(batch) else []

    solids = compress(prepared.batches, prepared.roster.each("solid", is_solid, scene.linework))
    corners = prepared.objects.corners()[[index for batch in solids for index in batch.ids]]
    corners = corners[np.isfinite(corners).all(axis=(1, 2))]
    box = casting_box(corners, scene.up)
    ground = GroundPlane(scene.ground, scene, box_around(corners)) if scene.ground else None
    ground = ground if ground and ground.is_near else None

    casting: list[Draw] = []
    if scene.shadows or scene.ground:
        casting += chain(*prepared.roster.each("casting", cast, scene.linework))
    passes, uniforms = shadow_passes(scene.shadows or Shadows(), lighting, casting, box)
    prepared.passes += passes + (ground.passes(casting, lighting, uniforms) if ground else [])

    if scene.ambient_occlusion:
        prepared.add_picture(DEPTH_PASS, ("depth",))
        depths = prepared.passes.pop()
        # What can be seen through neither occludes nor hides what does.
        draws = [draw for draw in depths.draws if not draw.state.sort]
        draws += [ground.depth_draw()] if ground else []
        passes, shared = occlusion_passes(scene.ambient_occlusion, box)
        prepared.passes += [depths._replace(draws=draws), *passes]
        uniforms = uniforms | shared

    if ground is None:
        return NO_SCENERY._replace(uniforms=uniforms)
    return Scenery(uniforms, [ground.draw()], ground.corners)

"""A scene as passes, which serve any camera, any size and any place of the clip planes."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from facette.geometry.measures import bounding_box
from facette.materials.lighting import Lighting
from facette.raster.batches import batches_of
from facette.raster.lines.edges import among_translucent, edge_draws, linework_of, unpainted
from facette.raster.outputs import targets_for
from facette.raster.parts import PLAIN, Needs, Part, count_edits
from facette.raster.passes import Draw, Pass
from facette.raster.scenery import NO_SCENERY, add_scenery
from facette.scene.checks import Editable
from facette.scene.scene import Scene

# In the order of drawing. Opaque draws come early, so that what they hide is never shaded.
_LAYERS = ("unpainted", "opaque", "mask", "ground", "hidden lines", "see-through", "blend", "lines")

_prepared: "WeakKeyDictionary[Scene, dict[tuple[str, ...], PreparedScene]]" = WeakKeyDictionary()


def prepare(scene: Scene, outputs: tuple[str, ...]) -> "PreparedScene":
    """The scene made ready to draw. It is kept with the scene until something in that changes."""
    kept = _prepared.setdefault(scene, {})
    prepared = kept.get(outputs)
    if prepared is None or not prepared.still_shows(scene):
        prepared = kept[outputs] = PreparedScene(scene, outputs)
    return prepared


class PreparedScene:
    """A scene's passes, as it stood when this was made.

    Attributes:
        passes: in order. The last is the frame.
        planes: the clip planes, in the order of the `planes` block. They may still be moved.
    """

    def __init__(self, scene: Scene, outputs: tuple[str, ...]) -> None:
        self.objects, self._version = scene.objects, scene.version
        self.batches, self.planes = batches_of(self.objects)
        shadows, occlusion = bool(scene.shadows or scene.ground), bool(scene.ambient_occlusion)
        self.lighting = Lighting(scene.lights, scene.environment, scene.up, shadows, occlusion)
        self._linework, self._scenery = scene.linework, NO_SCENERY
        self.passes: list[Pass] = []
        self.sources: list[Editable | None] = [scene.environment, *self.objects.meshes]
        self.sources += [node.light for node in scene.layout.nodes]

        if "color" in outputs and (shadows or occlusion):
            self._scenery = add_scenery(self, scene)
        self.add_picture("frame", outputs)

        self._watched: list[Editable] = list(filter(None, dict.fromkeys(self.sources)))
        self._edits = count_edits(self._watched)

    def add_picture(self, name: str, outputs: tuple[str, ...]) -> None:
        """Append a pass that shows the whole scene through the camera, after any that it needs."""
        has_color = "color" in outputs
        lit = self.lighting.kind if has_color else None
        draws = self._draws(Needs(lit, "normal" in outputs, "face_id" in outputs))
        uniforms = {"lights": self.lighting.uniforms, **self._scenery.uniforms}
        self.passes.append(Pass(name, targets_for(outputs), draws, uniforms, 1.0, has_color))

    def _draws(self, needs: Needs, reflected: bool = False) -> list[Draw]:
        layers: dict[str, list[Draw]] = {name: [] for name in _LAYERS}
        for batch in self.batches:
            self.sources += batch.mesh.material, batch.mesh.back_material
            linework = linework_of(batch.mesh, self._linework)
            for part in Part.sides_of(batch, needs):
                layer, draw = part.variant.alpha_mode, part.draw(batch, reflected)
                if linework and linework.wireframe:
                    draw = unpainted(draw, part.variant_for(batch, reflected), linework)
                    layer = "see-through" if draw.state.sort else "unpainted"
                layers[layer].append(draw)
                self.sources += part.sources
            for part in Part.sides_of(batch, PLAIN)[:1] if linework and needs.lighting else ():
                faces = part.variant_for(batch, reflected), part.draw(batch, reflected)
                for hidden, draw in edge_draws(batch.mesh, linework, *faces):
                    layers["hidden lines" if hidden else "lines"].append(draw)
        if needs.lighting and not reflected:
            layers["ground"] = self._scenery.ground
        if layers["blend"]:
            layers["lines"] = list(map(among_translucent, layers["lines"]))
        return [draw for layer in layers.values() for draw in layer]

    def still_shows(self, scene: Scene) -> bool:
        return (
            scene.objects is self.objects
            and scene.version == self._version
            and count_edits(self._watched) == self._edits
        )

    @cached_property
    def box(self) -> np.ndarray:
        """The lowest and highest corner of a box around everything."""
        corners = np.concatenate([self.objects.corners().reshape(-1, 3), self._scenery.corners])
        box = bounding_box(corners[np.isfinite(corners).all(axis=1)])
        return np.zeros((2, 3)) if box is None else box

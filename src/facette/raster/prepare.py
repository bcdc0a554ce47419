"""A scene as passes, which serve any camera, any size and any place of the clip planes."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from facette.geometry.measures import bounding_box
from facette.materials.lighting import Lighting
from facette.raster.batches import Batch
from facette.raster.lines.edges import among_translucent, edge_draws, unpainted
from facette.raster.lines.inked import inked
from facette.raster.lines.sight import with_line_depths
from facette.raster.lines.strokes import stroked
from facette.raster.outputs import targets_for
from facette.raster.parts import Layers, Needs, Part
from facette.raster.passes import Draw, Draws, Pass, Target, succeeding
from facette.raster.roster import Roster
from facette.raster.scenery import NO_SCENERY, add_scenery
from facette.scene.checks import Editable, count_edits
from facette.scene.edges import linework_of
from facette.scene.scene import Scene
from facette.scene.shading import shade_together

if TYPE_CHECKING:
    from facette.raster.caps import Section
    from facette.raster.mirrors import MirrorPlane, Mirrors

# In the order of drawing. Opaque draws come early, so that what they hide is never shaded.
_LAYERS = (
    *("unpainted", "opaque", "mask", "cap rims", "cap depths", "cap colors", "ground"),
    *("hidden lines", "see-through", "blend", "lines"),
)
_FEW = 8

_prepared: "WeakKeyDictionary[Scene, dict[tuple[str, ...], PreparedScene]]" = WeakKeyDictionary()


def prepare(scene: Scene, outputs: tuple[str, ...]) -> "PreparedScene":
    """The scene made ready to draw. It is kept with the scene until something in that changes."""
    kept = _prepared.setdefault(scene, {})
    before = kept.get(outputs)
    roster = before.roster.refreshed(scene.objects) if before else None
    has_settings = before is not None and before.has_settings_of(scene)
    if before and has_settings and roster is before.roster:
        return before
    prepared = kept[outputs] = PreparedScene(scene, outputs, roster)
    if before and has_settings and roster:
        prepared.passes = succeeding(before.passes, prepared.passes)
    return prepared


class PreparedScene:
    """A scene's passes, as it stood when this was made.

    Attributes:
        passes: in order. The last is the frame.
        planes: the clip planes, in the order of the `planes` block. They may still be moved.
    """

    def __init__(
        self, scene: Scene, outputs: tuple[str, ...], roster: Roster | None = None
    ) -> None:
        self.objects, self._version = scene.objects, scene.version
        self.roster = roster or Roster(self.objects)
        self.batches, self.planes = self.roster.batches, self.roster.planes
        if not roster and len(self.batches) > _FEW and {"color", "normal"} & {*outputs}:
            shade_together([batch.mesh for batch in self.batches])
        shadows, occlusion = bool(scene.shadows or scene.ground), bool(scene.ambient_occlusion)
        self.lighting = Lighting(scene.lights, scene.environment, scene.up, shadows, occlusion)
        self._linework, self._scenery = scene.linework, NO_SCENERY
        self._stroke_sizes = scene.line_width, scene.point_size
        self.passes: list[Pass] = []

        self._caps = [plane.cap for plane in self.planes]
        self._sections: list[Section] = []
        if any(self._caps):
            from facette.raster.caps import sections_of

            self._sections = sections_of(self.planes, scene)
        self._mirrors: Mirrors | None = None
        if "color" in outputs and any(self.roster.each("reflects", lambda b: b.mesh.reflects)):
            from facette.raster import mirrors

            self._mirrors = mirrors.Mirrors(self.batches, self.objects)
            self.passes += self._mirrors.first_passes
        if "color" in outputs and (shadows or occlusion):
            self._scenery = add_scenery(self, scene)
        self.add_picture("frame", outputs)

        self.passes = [work._replace(draws=Draws(work.draws)) for work in self.passes]

        sources = [scene.environment, *scene.layout.lights.values()]
        self._watched: list[Editable] = [source for source in sources if source is not None]
        self._watched += [source for each in self._sections for source in each.sources if source]
        self._edits = count_edits(self._watched)

    def add_picture(self, name: str, outputs: tuple[str, ...]) -> None:
        """Append a pass that shows the whole scene through the camera, after any that it needs."""
        lit = self.lighting.kind if "color" in outputs else None
        for mirror in self._mirrors.planes if self._mirrors and lit else ():
            self._add_pass(mirror.name, mirror.targets, Needs(lit, False, False), mirror)
        needs = Needs(lit, "normal" in outputs, "face_id" in outputs)
        self._add_pass(name, targets_for(outputs), needs, None)

    def _add_pass(
        self, name: str, targets: Mapping[str, Target], needs: Needs, mirror: "MirrorPlane | None"
    ) -> None:
        layers: Layers = {name: [] for name in _LAYERS}
        make = partial(self._draws_of, needs=needs, reflected=mirror is not None)
        settings = self._linework, self._stroke_sizes
        made = self.roster.each(("reflected" if mirror else "direct", needs), make, settings)
        for batch, own in zip(self.batches, made, strict=True):
            if self._mirrors and self._mirrors.includes(batch):  # whose planes may have moved
                own = [] if mirror and batch.ids[0] in mirror.ids else make(batch)
            for layer, draw in own:
                layers[layer].append(draw)
        if needs.lighting and mirror is None:
            layers["ground"] = self._scenery.ground
        for section in self._sections:
            counting = section.add_to(layers, needs, set(targets) != {"color"}, mirror)
            present = {work.name for work in self.passes}
            self.passes += [work for work in counting if work.name not in present]
        if (
            len(self._sections) == 1
            and set(targets) == {"color"}
            and not any(layers[name] for name in _LAYERS[_LAYERS.index("cap colors") + 1 :])
        ):
            layers["cap depths"] = []  # nothing would be tested against them
        if layers["blend"]:
            dipping, layers["lines"] = among_translucent(layers["lines"])
            layers["hidden lines"] += dipping

        draws = [draw for layer in layers.values() for draw in layer]
        uniforms = {"lights": self.lighting.uniforms, **self._scenery.uniforms}
        uniforms |= mirror.uniforms if mirror else {}
        picture = Pass(name, targets, draws, uniforms, 1.0, needs.lighting is not None)
        self.passes += with_line_depths(picture)

    def _draws_of(self, batch: Batch, needs: Needs, reflected: bool) -> list[tuple[str, Draw]]:
        """Each with its layer."""
        mesh, draws = batch.mesh, []
        linework = linework_of(mesh, self._linework)
        for part in reversed(Part.sides_of(batch, needs)):  # the front comes last, and wins ties
            layer, draw = part.variant.alpha_mode, part.draw(batch, reflected)
            if mesh.kind != "triangles":
                variant = part.variant_for(batch, reflected)
                occluded = needs.lighting is not None and needs.lighting.shade.occlusion
                draw = stroked(mesh, variant, draw, *self._stroke_sizes, occluded)
            if self._mirrors and needs.lighting and mesh.reflects:
                draw = self._mirrors.reflecting(draw, batch, reflected)
            if linework and linework.wireframe:
                draw = unpainted(draw, linework)
                layer = "see-through" if draw.state.sort else "unpainted"
            elif linework and needs.lighting:
                draw = inked(mesh, linework, part.variant_for(batch, reflected), draw)
            draws.append((layer, draw))
        if linework and needs.lighting:
            part = Part.bare(batch)
            faces = part.variant_for(batch, reflected), part.draw(batch, reflected)
            for hidden, draw in edge_draws(mesh, linework, *faces):
                draws.append(("hidden lines" if hidden else "lines", draw))
        return draws

    def has_settings_of(self, scene: Scene) -> bool:
        """Whether all is unchanged that the roster does not watch."""
        return (
            scene.version == self._version
            and count_edits(self._watched) == self._edits
            and [plane.cap for plane in self.planes] == self._caps
        )

    @cached_property
    def box(self) -> np.ndarray:
        """The lowest and highest corner of a box around everything, and its mirror images."""
        corners = np.concatenate([self.objects.corners().reshape(-1, 3), self._scenery.corners])
        corners = corners[np.isfinite(corners).all(axis=1)]
        images = [each.image_of(corners) for each in self._mirrors.planes] if self._mirrors else []
        box = bounding_box(np.concatenate([corners, *images]))
        return np.zeros((2, 3)) if box is None else box

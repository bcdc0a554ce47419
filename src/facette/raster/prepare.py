"""A scene as passes, which serve any camera and any size."""

from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from facette.geometry.measures import bounding_box
from facette.materials.lighting import Lighting
from facette.raster import placement
from facette.raster.parts import Needs, Part, count_edits
from facette.raster.passes import Draw, Pass
from facette.scene.checks import Editable
from facette.scene.layout import Objects
from facette.scene.scene import Scene

# Opaque draws come first, so that what they hide is never shaded.
_ORDER = {"opaque": 0, "mask": 1, "blend": 2}

_prepared: "WeakKeyDictionary[Scene, dict[tuple[str, ...], PreparedScene]]" = WeakKeyDictionary()


def prepare(scene: Scene, outputs: tuple[str, ...]) -> "PreparedScene":
    """The scene made ready to draw. It is kept with the scene until something in that changes."""
    kept = _prepared.setdefault(scene, {})
    prepared = kept.get(outputs)
    if prepared is None or not prepared.still_shows(scene):
        prepared = kept[outputs] = PreparedScene(scene, outputs)
    return prepared


class PreparedScene:
    """A scene's pass and lighting, as they stood when this was made."""

    def __init__(self, scene: Scene, outputs: tuple[str, ...]) -> None:
        self._objects, self._version = scene.objects, scene.version
        self.lighting = Lighting(scene.lights, scene.environment, scene.up)
        lit = self.lighting.kind if "color" in outputs else None
        groups = list(_groups(self._objects, Needs(lit, "normal" in outputs, "face_id" in outputs)))
        groups.sort(key=lambda group: _ORDER[group[0].variant.alpha_mode])
        self.main_pass = Pass(outputs, list(_draws(self._objects, groups)))

        sources: list[Editable | None] = [scene.environment, *self._objects.meshes]
        sources += [node.light for node in scene.layout.nodes]
        sources += [source for part, _ in groups for source in part.sources]
        self._sources: list[Editable] = list(filter(None, dict.fromkeys(sources)))
        self._edits = count_edits(self._sources)

    def still_shows(self, scene: Scene) -> bool:
        return (
            scene.objects is self._objects
            and scene.version == self._version
            and count_edits(self._sources) == self._edits
        )

    @cached_property
    def box(self) -> np.ndarray:
        """The lowest and highest corner of a box around everything."""
        corners = self._objects.corners().reshape(-1, 3)
        box = bounding_box(corners[np.isfinite(corners).all(axis=1)])
        return np.zeros((2, 3)) if box is None else box


def _groups(objects: Objects, needs: Needs) -> Iterator[tuple[Part, list[int]]]:
    """The objects that can be instances of one draw. One that has a pose stands alone."""
    for mesh, ids in objects.ids_by_mesh().items():
        if not mesh.face_count:
            continue
        if mesh.joints is None and not mesh.morph_targets:
            yield Part.of(mesh, needs, skinned=False), ids
        else:
            for index in ids:
                yield Part.of(mesh, needs, skinned=index in objects.model_from_bind), [index]


def _draws(objects: Objects, groups: list[tuple[Part, list[int]]]) -> Iterator[Draw]:
    centres = np.zeros((len(objects), 3))
    for part, ids in groups:
        if part.placed_centre is not None:
            centres[ids] = part.placed_centre
    placements = placement.pack(objects.world_from_model, centres)
    with np.errstate(all="ignore"):
        is_mirrored = (np.linalg.det(objects.world_from_model[:, :3, :3]) < 0).tolist()
    for part, ids in groups:
        pose = objects.deformation(ids[0])
        for mirrored in (False, True):
            if alike := [index for index in ids if is_mirrored[index] == mirrored]:
                yield part.draw(placements.take(alike, axis=0), mirrored, pose)

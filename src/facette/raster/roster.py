"""A scene's batches with what has been made of each, so that an edit costs only its own."""

from collections.abc import Callable, Hashable
from copy import copy
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from facette.materials.appearance import sides_of
from facette.materials.recipes import sources_of
from facette.raster.batches import Batch, batches_of
from facette.scene.checks import Editable
from facette.scene.objects import Objects

T = TypeVar("T")


class Roster:
    """The batches of some objects, as they stood when this was made.

    Attributes:
        planes: the clip planes that the batches refer to.
    """

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self.batches, self.planes = batches_of(objects)
        self._made: dict[Hashable, list[Any]] = {}
        self._settings: dict[Hashable, object] = {}
        self._batch_numbers = np.full(len(objects), -1)
        ids = [batch.ids for batch in self.batches]
        self._batch_numbers[[*chain(*ids)]] = np.arange(len(ids)).repeat([*map(len, ids)])
        faceless = np.flatnonzero(self._batch_numbers < 0).tolist()
        self._idle = {mesh: mesh.version for mesh in map(objects.meshes.__getitem__, faceless)}
        self._watch()

    def each(self, key: Hashable, make: Callable[[Batch], T], settings: object = None) -> list[T]:
        """`make` of every batch. It is kept under the key until the batch or settings change."""
        is_kept = key in self._made and self._settings[key] == settings
        kept = self._made[key] if is_kept else [None] * len(self.batches)
        self._settings[key] = settings
        self._made[key] = made = [
            make(batch) if one is None else one
            for one, batch in zip(kept, self.batches, strict=True)
        ]
        return made

    def refreshed(self, objects: Objects) -> "Roster | None":
        """For the objects as they are now. None if they no longer fall into the same batches."""
        edited = {source for source, seen in self._versions.items() if source.version != seen}
        if objects is self._objects and not edited:
            return self
        moved = objects.moved_since(self._objects)
        if moved is None or not edited.isdisjoint(self._idle):
            return None

        numbers = set(self._batch_numbers[moved].tolist()) - {-1}
        for number, sources in enumerate(self._made["sources"] if edited else ()):
            if not edited.isdisjoint(sources):
                numbers.add(number)
        stale = {number: self.batches[number] for number in sorted(numbers)}
        ids = chain.from_iterable(batch.ids for batch in stale.values())
        fresh, _ = batches_of(objects, ids, self.planes)
        if [*map(_grouping, fresh)] != [*map(_grouping, stale.values())]:
            return None

        roster = copy(self)
        roster._objects, roster.batches = objects, self.batches.copy()
        roster._made = {key: made.copy() for key, made in self._made.items()}
        roster._settings = self._settings.copy()
        for number, batch in zip(stale, fresh, strict=True):
            roster.batches[number] = batch
            for made in roster._made.values():
                made[number] = None
        if edited:
            roster._watch()
        else:
            roster._made["sources"] = self._made["sources"]
        return roster

    def _watch(self) -> None:
        sources = set().union(*self.each("sources", _sources))
        self._versions = {source: source.version for source in sources} | self._idle


def _grouping(batch: Batch) -> tuple[Any, ...]:
    return batch.ids, batch.mirrored, batch.planes


def _sources(batch: Batch) -> list[Editable]:
    """All that a batch's draws depend on and that can be edited in place."""
    mesh = batch.mesh
    sources: list[Editable] = [one for one in (mesh, mesh.material, mesh.back_material) if one]
    sources += [one for material, _ in sides_of(mesh) for one in sources_of(material)]
    return [*sources, *mesh.morph_targets]

"""Nodes that move from frame to frame, as changes to the placements of a prepared scene."""

from collections.abc import Mapping, Sequence

import numpy as np

from facette import gl
from facette.geometry.measures import box_corners
from facette.geometry.transforms import accumulate
from facette.raster import placement
from facette.raster.buffers import centre
from facette.raster.passes import Draw
from facette.raster.prepare import PreparedScene
from facette.scene.layout import Layout
from facette.scene.node import Node

_PLACEMENTS_AT_ONCE = 1 << 18


class Rig:
    """What hangs on some nodes of a scene. Nothing else is looked at again when they move."""

    def __init__(self, prepared: PreparedScene, layout: Layout, movers: list[Node]) -> None:
        self.prepared, nodes, parents = prepared, layout.nodes, layout.parents
        chosen = set(movers)
        is_carried: list[bool] = []
        for node, parent in zip(nodes, parents.tolist(), strict=True):  # parents come first
            is_carried.append(node in chosen or (parent >= 0 and is_carried[parent]))
        carried = np.flatnonzero(is_carried)

        # The carried places and those above them make a tree of their own.
        places, above = carried, carried
        while (above := np.setdiff1d(parents[above], np.append(places, [-1]))).size:
            places = np.union1d(places, above)
        self._nodes = [nodes[place] for place in places]
        self._parents = np.where(parents[places] < 0, -1, np.searchsorted(places, parents[places]))
        self._holders = [
            (index, nodes[place])
            for index, place in zip(np.searchsorted(places, carried), carried, strict=True)
        ]
        counts = [len(n.meshes) * (1 if n.instances is None else len(n.instances)) for n in nodes]
        self.ids = np.flatnonzero(np.repeat(is_carried, counts))
        """Of the objects that move."""

    @property
    def is_rigid(self) -> bool:
        """Whether moving the nodes changes only placements: no light and no skin."""
        prepared = self.prepared
        return (
            not prepared.objects.model_from_bind
            and all(node.light is None for _, node in self._holders)
            and all("placement" in draw.attributes for draw in prepared.passes[0].draws)
        )

    @property
    def frames_at_once(self) -> int:
        instances = sum(len(batch.ids) for batch in self.prepared.batches if len(batch.ids) > 1)
        return max(_PLACEMENTS_AT_ONCE // (len(self._nodes) + len(self.ids) + instances), 1)

    def world_from_model(self, poses: Mapping[Node, np.ndarray]) -> np.ndarray:
        """Of the moving objects as (frames, objects, 4, 4), given the movers' own transforms."""
        count = len(next(iter(poses.values())))
        local = np.repeat(Node.transforms(self._nodes)[:, None], count, axis=1)
        for index, node in enumerate(self._nodes):
            if node in poses:
                local[index] = poses[node]
        with np.errstate(over="ignore", invalid="ignore"):
            world_from_node = accumulate(local, self._parents)[:, :, None]
            parts = [
                world_from_node[index]
                if node.instances is None
                else world_from_node[index] @ node.instances
                for index, node in self._holders
                for _ in node.meshes
            ]
        return np.concatenate([np.empty((count, 0, 4, 4)), *parts], axis=1)


class Motion:
    """Where a rig's objects are in each of some frames."""

    def __init__(self, rig: Rig, poses: Mapping[Node, np.ndarray]) -> None:
        self._ids, self._prepared = rig.ids, rig.prepared
        self._placed = rig.world_from_model(poses)
        meshes, count = rig.prepared.objects.meshes, len(self._placed)
        centres = np.array([centre(meshes[index]) for index in rig.ids]).reshape(-1, 3)
        packed = placement.pack(self._placed.reshape(-1, 4, 4), np.tile(centres, (count, 1)))
        self._placements = packed.reshape(self._placed.shape)
        self._placements[..., 3, 3] = rig.ids
        self._columns = np.full(len(meshes), -1)
        self._columns[rig.ids] = np.arange(len(rig.ids))

    @property
    def keeps_handedness(self) -> bool:
        """An object that is turned inside out belongs to another draw."""
        standing = self._prepared.objects.world_from_model[self._ids, :3, :3]
        with np.errstate(all="ignore"):
            before, after = np.linalg.det(standing), np.linalg.det(self._placed[..., :3, :3])
        return bool(((before < 0) == (after < 0)).all())

    def placements(self, draws: Sequence[Draw], frames: slice) -> dict[gl.Buffer, np.ndarray]:
        """For those of the draws' placements that change, what they are in these frames."""
        moved = {}
        for buffer in {draw.attributes["placement"] for draw in draws}:
            standing = buffer.data.swapaxes(1, 2)
            columns = self._columns[standing[:, 3, 3].astype(int)]
            if (columns >= 0).any():
                moving = self._placements[frames][:, columns]
                moved[buffer] = np.where(columns[:, None, None] < 0, standing, moving)
        return moved

    def boxes(self) -> np.ndarray:
        """`PreparedScene.box` for each frame."""
        objects = self._prepared.objects
        shapes, nowhere = objects.shapes(), np.full((2, 3), np.nan)
        own = [nowhere if (box := shapes[index].bounds) is None else box for index in self._ids]
        corners = box_corners(np.reshape(own, (-1, 2, 3)))
        with np.errstate(over="ignore", invalid="ignore"):
            corners = corners @ self._placed[..., :3, :3].mT + self._placed[..., None, :3, 3]
        still = np.delete(objects.corners(), self._ids, axis=0).reshape(-1, 3)

        def reach(points: np.ndarray, extreme: np.ufunc) -> np.ndarray:
            finite = np.where(np.isfinite(points).all(axis=-1, keepdims=True), points, np.nan)
            return extreme.reduce(finite, axis=-2, initial=np.nan)

        moving = corners.reshape(len(corners), -1, 3)
        ends = [each(reach(moving, each), reach(still, each)) for each in (np.fmin, np.fmax)]
        return np.nan_to_num(np.stack(ends, axis=1))

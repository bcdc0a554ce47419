"""Skins and morphs: how one object's mesh is bent."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facette.errors import Error
from facette.scene import checks
from facette.scene.animation import as_target
from facette.scene.checks import Editable, Field, frozen, optional
from facette.scene.mesh import Mesh

if TYPE_CHECKING:
    from facette.scene.node import Node

# Vertices skinned at a time, so that their blended matrices stay in cache.
_BATCH = 1 << 12


def _joints(value: Any, name: str) -> tuple["Node", ...]:
    if not isinstance(value, list | tuple) or not value:
        raise Error(f"{name} must be a list of at least one Node")
    return tuple(as_target(joint, name) for joint in value)


def _matrices(value: Any, name: str) -> np.ndarray:
    return checks.affine(value, name, (None, 4, 4))


def _check_joints(mesh: Mesh, count: int) -> None:
    if (joints := mesh.joints) is not None:
        highest = mesh.cached("highest joint", lambda: joints.max(initial=0), ("joints",))
        if highest >= count:
            raise Error(f"{mesh!r} uses joint {highest}, but its skin has only {count} joints")


@dataclass(eq=False, repr=False)
class Skin(Editable):
    """Nodes that carry a mesh's vertices, as its `joints` and `joint_weights` say.

    As in glTF, the joints alone place a skinned mesh; the transform of its own node is ignored.
    A node with `instances` is not skinned.

    Args:
        joint_from_bind: (n, 4, 4) inverse bind matrices. None means identities.
    """

    joints: Field[tuple["Node", ...]] = Field(_joints)
    joint_from_bind: Field[np.ndarray | None] = Field(optional(_matrices), None)

    def bind(self, world_from_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`world_from_model`, and `model_from_bind` for each joint.

        Model space sits at the first joint, so that float32 is enough far from the origin. It is
        mirrored if most joints are, so that front faces stay in front.
        """
        world_from_bind = world_from_joint
        if self.joint_from_bind is not None:
            if len(self.joint_from_bind) != len(self.joints):
                raise Error(
                    f"a skin has {len(self.joints)} joints, "
                    f"but {len(self.joint_from_bind)} matrices in joint_from_bind"
                )
            world_from_bind = world_from_joint @ self.joint_from_bind
        mirrored = np.sign(np.linalg.det(world_from_bind[:, :3, :3])).sum() < 0
        world_from_model = np.diag([-1.0 if mirrored else 1.0, 1, 1, 1])
        model_from_world = world_from_model.copy()
        world_from_model[:3, 3] = origin = world_from_joint[0, :3, 3]
        model_from_world[:3, 3] = -model_from_world[:3, :3] @ origin
        return world_from_model, frozen(model_from_world @ world_from_bind)

    def check(self, mesh: Mesh) -> None:
        """Refuse a mesh that uses joints beyond these."""
        _check_joints(mesh, len(self.joints))

    def __repr__(self) -> str:
        return f"<Skin: {len(self.joints)} joints>"


class Deformation(NamedTuple):
    """What takes a mesh's stored vertices to model space: first the morph, then the skin.

    Args:
        morph_weights: one for each of the mesh's morph targets, or None if it has none.
        model_from_bind: (joints, 4, 4), to be blended by `joint_weights`, or None for no skin.
    """

    morph_weights: np.ndarray | None
    model_from_bind: np.ndarray | None

    @classmethod
    def of(cls, mesh: Mesh, node: "Node", model_from_bind: np.ndarray | None) -> "Deformation":
        weights = None
        if mesh.morph_targets:
            weights = np.zeros(len(mesh.morph_targets))
            given = mesh.morph_weights if node.morph_weights is None else node.morph_weights
            if given is not None:
                weights[: len(given)] = given[: len(weights)]
        if model_from_bind is not None:
            _check_joints(mesh, len(model_from_bind))
        return cls(weights, model_from_bind)

    def vertices(self, mesh: Mesh) -> np.ndarray:
        """The mesh's vertices in model space."""
        with np.errstate(all="ignore"):
            return self._skinned(mesh, self._morphed(mesh))

    def _morphed(self, mesh: Mesh) -> np.ndarray:
        vertices = mesh.vertices
        weights = [] if self.morph_weights is None else self.morph_weights.tolist()
        for weight, target in zip(weights, mesh.morph_targets, strict=True):
            if weight and target.positions is not None:
                vertices = vertices + weight * target.positions
        return vertices

    def _skinned(self, mesh: Mesh, vertices: np.ndarray) -> np.ndarray:
        if self.model_from_bind is None or mesh.joints is None or mesh.joint_weights is None:
            return vertices
        moved = np.empty_like(vertices)
        rows = self.model_from_bind[:, :3].reshape(-1, 12).astype(vertices.dtype)
        for start in range(0, len(vertices), _BATCH):
            span = slice(start, start + _BATCH)
            blended = mesh.joint_weights[span, None] @ rows.take(mesh.joints[span], axis=0)
            matrices = blended.reshape(-1, 3, 4)
            moved[span] = np.einsum("vij,vj->vi", matrices[..., :3], vertices[span])
            moved[span] += matrices[..., 3]
        return moved

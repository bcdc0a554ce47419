"""The faces that close solids where a plane cuts them, and their hatching, as meshes."""

from collections.abc import Callable, Iterator

import numpy as np

from facette.geometry.sections import section, stripes, trapezoids
from facette.geometry.transforms import normalized
from facette.materials.appearance import material_of
from facette.materials.hatching import hatching_uniforms, origin_and_diagonal
from facette.materials.recipes import cap_look
from facette.scene.color import Color
from facette.scene.effects import Linework
from facette.scene.material import Material, Unlit
from facette.scene.mesh import Mesh
from facette.scene.objects import Objects
from facette.scene.plane import Hatching, Plane
from facette.scene.scene import Scene
from facette.scene.solids import Solids, solids_cut_by
from facette.vector.projection import Lens

# Finer hatching is drawn as its mean colour.
_MOST_STRIPES = 2000


def caps_of(
    plane: Plane, scene: Scene, lens: Lens, is_painted: Callable[[Mesh], bool]
) -> Iterator[tuple[int, Mesh]]:
    """Meshes relative to the eye, from the bottom up, each with the id of its object."""
    if not (all_solids := solids_cut_by(plane, scene.objects)):
        return
    origin, diagonal = origin_and_diagonal(all_solids)
    origin = origin - lens.eye - plane.normal * plane.distance(origin)
    (equation,), axes = lens.from_eye([plane]), _axes(plane.normal, scene.up)
    hatching = plane.cap if isinstance(plane.cap, Hatching) else None
    across = hatching_uniforms(hatching, diagonal)["across"] if hatching else np.array([0, 1.0])

    for solids in all_solids:
        blank = _blank(solids.look, hatching.fill if hatching else plane.cap)
        for id, lean, segments in _sections(solids, scene.objects, equation, lens):
            # In these coordinates the lines of the hatching are level, and 1 apart.
            x, y = across * (lean, 1)
            flat_from_world = np.array([[y, -x], [x, y]]) @ axes
            quads = trapezoids((segments - origin) @ flat_from_world.T)
            if not len(quads):
                continue
            world_from_flat = flat_from_world / (x * x + y * y)
            offsets = _triangles(quads) @ world_from_flat
            yield id, blank.replace(vertices=origin + offsets, uvs=offsets @ axes.T * (1, -1))
            if hatching:
                pen = None if is_painted(blank) else blank.linework or scene.linework
                ink, corners = _ink(quads, hatching, pen)
                yield id, ink.replace(vertices=origin + corners @ world_from_flat)


def _axes(normal: np.ndarray, up: np.ndarray) -> np.ndarray:
    """`hatching.plane_axes` for arrays."""
    right = np.cross(normal, up)
    if right @ right <= 1e-6:
        right = np.cross(normal, (up[1] - up[2], -up[0], up[0]))
    return normalized(np.array([right, np.cross(right, normal)]))


def _sections(
    solids: Solids, objects: Objects, plane: np.ndarray, lens: Lens
) -> Iterator[tuple[int, int, np.ndarray]]:
    """For each one that the plane may meet: its id, its lean and its outline."""
    shell, pose = solids.shell, objects.deformation(solids.ids[0])
    vertices = shell.vertices if pose is None else pose.vertices(shell)
    low, high = (solids.boxes - lens.eye).transpose(1, 0, 2)
    met = np.abs((low + high) @ plane[:3] + 2 * plane[3]) <= (high - low) @ np.abs(plane[:3])
    for id, lean in zip(solids.ids[met].tolist(), solids.leans[met].tolist(), strict=True):
        matrix = objects.world_from_model[id, :3]
        positions = vertices @ matrix[:, :3].T + (matrix[:, 3] - lens.eye)
        yield id, lean, section(positions, shell.triangles, plane)[0]


def _blank(part: Mesh, fill: object) -> Mesh:
    """A mesh that lacks only a cap's vertices."""
    material, tint = (
        (fill, np.ones(4)) if isinstance(fill, Material) else cap_look(part, material_of(part))
    )
    return Mesh(
        np.empty((0, 3)),
        material=material,
        color=Color.from_linear(tint),
        linework=part.linework,
        crease_angle=0,
    )


def _ink(quads: np.ndarray, hatching: Hatching, pen: Linework | None) -> tuple[Mesh, np.ndarray]:
    """Hatching as a blank mesh and its flat vertices: stripes, or with a pen their middle lines."""
    blank = Mesh(np.empty((0, 3)), material=Unlit(hatching.color), linework=Linework(False))
    if np.ptp(quads[..., 1]) > _MOST_STRIPES:
        return blank.replace(color=Color(1, 1, 1, hatching.width)), _triangles(quads)
    if pen is None:
        return blank, _triangles(stripes(quads, hatching.width))
    middle = np.array([0, hatching.width / 2])
    bands = stripes(quads - middle, 0.5)
    lines = bands[np.abs(bands[:, 0, 1] - np.rint(bands[:, 0, 1])) < 1e-9, :2] + middle
    return blank.replace(kind="lines", line_width=pen.line_width / 2), lines.reshape(-1, 2)


def _triangles(quads: np.ndarray) -> np.ndarray:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 2)

"""A mesh and its material made ready to draw, wherever it is placed."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from facette import gl
from facette.materials import maps
from facette.materials.appearance import material_of, plain_color, usable_textures
from facette.materials.lighting import LightingKind
from facette.materials.models import UNLIT, model_of
from facette.raster.buffers import Buffers, centre
from facette.raster.deformation import pose_uniforms
from facette.raster.passes import Draw
from facette.raster.shaders import Variant, program
from facette.scene.checks import Editable
from facette.scene.mesh import Mesh
from facette.scene.skin import Deformation

_LINE_WIDTH = 1.5


class Needs(NamedTuple):
    """What about a frame decides how its meshes are prepared."""

    lighting: LightingKind | None
    """None if no colour is asked for."""
    normals: bool
    face_ids: bool


class Part:
    """A draw of a mesh that lacks only its placements and its pose."""

    def __init__(self, mesh: Mesh, needs: Needs, skinned: bool) -> None:
        material = material_of(mesh)
        model = model_of(material)
        normals = _source_of_normals(mesh, skinned)
        if needs.lighting is None or normals is None:
            model = UNLIT
        if not (model.lit or needs.normals):
            normals = None

        textures = usable_textures(mesh, material, model.slots)
        bumps = textures.get("normal_map")
        layout, uv_sets, texture_uniforms = maps.bind(textures)
        buffers = Buffers(mesh, normals == "vertex" or bool(bumps), bumps.uv_set if bumps else None)
        self._attributes, self._indices = buffers.attributes(uv_sets, skinned), buffers.indices()
        own = buffers.tables(needs.face_ids) | {
            "color": plain_color(mesh, material),
            "alpha_cutoff": material.alpha_cutoff,
        }
        self._uniforms = {
            "mesh": gl.UniformBlock(own),
            "material": gl.UniformBlock(model.uniforms(material) | texture_uniforms),
        }
        self.variant = Variant(
            surface=model.surface,
            maps=layout,
            lighting=needs.lighting if model.lit else None,
            alpha_mode=mesh.alpha_mode,
            mode=mesh.kind,
            normals=normals,
            tangents=bumps is not None,
            uv_sets=len(uv_sets),
            vertex_colors=mesh.vertex_colors is not None,
            face_colors=mesh.face_colors is not None,
            morphed=bool(mesh.morph_targets),
            joint_sets=sum(name.startswith("joints") for name in self._attributes),
        )
        self._program, self._cull, self.centre = program(self.variant), material.cull, centre(mesh)
        # A skin's joints carry the centre along, and otherwise the placement does.
        self.placed_centre = None if skinned or not self.centre.any() else self.centre

        held = (getattr(material, slot) for slot in model.slots)
        self.sources: list[Editable] = [material, *filter(None, held)]
        """What this was made from, besides the mesh."""
        self._edits = count_edits(self.sources)
        self._last: tuple[bytes, Draw | None] = (b"", None)

    @classmethod
    def of(cls, mesh: Mesh, needs: Needs, skinned: bool) -> "Part":
        """The part that the mesh keeps, unless something in it has changed."""
        kept: dict[Any, Part] = mesh.cached("parts", dict, depends=vars(Mesh).keys())
        part = kept.get((needs, skinned))
        if part is None or part._edits != count_edits(part.sources):
            part = kept[needs, skinned] = cls(mesh, needs, skinned)
        return part

    def draw(self, placements: np.ndarray, mirrored: bool, pose: Deformation | None) -> Draw:
        # When one object of many has moved, the others keep their draws.
        key, (last_key, last_draw) = placements.tobytes(), self._last
        if last_draw is not None and pose is None and key == last_key:
            return last_draw
        uniforms: dict[str, Any] = self._uniforms
        if pose is not None:
            uniforms = {**uniforms, "pose": pose_uniforms(pose, self.centre)}
        draw = Draw(
            self._program,
            {**self._attributes, "placement": gl.Buffer(placements, divisor=1)},
            self._indices,
            self.variant.mode,
            uniforms,
            len(placements),
            _state(self._cull, mirrored, self.variant.alpha_mode == "blend"),
        )
        self._last = key, draw
        return draw


def count_edits(things: Sequence[Editable]) -> int:
    """A number that grows whenever any of the things is changed."""
    return sum([thing.version for thing in things])


def _source_of_normals(mesh: Mesh, skinned: bool) -> str | None:
    if mesh.normals is not None:
        return "vertex"
    if mesh.kind != "triangles":
        return None
    return "face" if mesh.crease_angle == 0 and (skinned or mesh.morph_targets) else "vertex"


@cache
def _state(cull: str | None, mirrored: bool, blended: bool) -> gl.State:
    return gl.State(
        depth_test="gequal",
        clip_depth="zero_to_one",
        cull=cull,
        front_face="cw" if mirrored else "ccw",
        blend=("one", "one_minus_src_alpha") if blended else None,
        sort=blended,
        line_width=_LINE_WIDTH,
    )

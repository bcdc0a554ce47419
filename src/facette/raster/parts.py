"""A mesh and its material made ready to draw, wherever it is placed."""

from functools import cache, lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from facette import gl
from facette.materials.appearance import plain_color, sides_of
from facette.materials.coating import Coating
from facette.materials.lighting import LightingKind
from facette.materials.recipes import plainly, sources_of
from facette.raster.batches import Batch
from facette.raster.buffers import Buffers, centre
from facette.raster.clipping import cut_uniforms
from facette.raster.deformation import pose_uniforms
from facette.raster.passes import Draw
from facette.raster.shaders import Variant, program
from facette.raster.tables import table
from facette.scene.checks import count_edits
from facette.scene.material import Material, Unlit
from facette.scene.mesh import Mesh

_LOOKS = frozenset(vars(Mesh)) - {"clip_planes", "name"}
# A translucent face that lies in an opaque one shows all over. Vertices snap to 1/256 pixel.
_LYING_ON = (0.01, 8.0)
_BARE = Unlit(alpha_mode="opaque")
_coatings: WeakKeyDictionary[Material, tuple[list[int], dict[Any, Coating]]] = WeakKeyDictionary()

Layers = dict[str, list[Draw]]
"""The draws of a pass, sorted by when their turn comes."""


class Needs(NamedTuple):
    """What about a frame decides how its meshes are prepared."""

    lighting: LightingKind | None
    """None if no colour is asked for."""
    normals: bool
    face_ids: bool


PLAIN = Needs(None, False, False)
"""For a mesh's shape and its alpha, with no light."""


class Part:
    """A draw of a mesh in one material, which lacks only what a `Batch` adds.

    Attributes:
        sources: what it was made from, besides the mesh.
    """

    def __init__(
        self, mesh: Mesh, material: Material, cull: str | None, needs: Needs, skinned: bool
    ) -> None:
        self.material, self.sources = material, sources_of(material)
        self._edits = count_edits(self.sources)
        mesh, material = plainly(mesh, material)
        normals = _source_of_normals(mesh, skinned)
        lighting = needs.lighting if normals else None
        model, layout, uv_sets, bumps, uniforms = _coating(mesh, material, lighting is not None)
        if not (model.lit or needs.normals):
            normals = None

        buffers = Buffers(mesh, normals == "vertex" or bumps is not None, bumps)
        self._attributes, self._indices = buffers.attributes(uv_sets, skinned), buffers.indices()
        own = _plain_uniforms(tuple(plain_color(mesh, material).tolist()), material.alpha_cutoff)
        if tables := buffers.tables(needs.face_ids):
            own = gl.UniformBlock({**own, **tables})
        self.uniforms = {"mesh": own, "material": uniforms}
        self.variant = Variant(
            surface=model.surface,
            maps=layout,
            lighting=lighting if model.lit else None,
            alpha_mode=mesh.alpha_mode_with(material),
            mode=mesh.kind,
            normals=normals,
            tangents=bumps is not None,
            uv_sets=len(uv_sets),
            vertex_colors=mesh.vertex_colors is not None,
            face_colors=mesh.face_colors is not None,
            morphed=bool(mesh.morph_targets),
            joint_sets=sum(name.startswith("joints") for name in self._attributes),
        )
        self._cull = cull if mesh.kind == "triangles" else None
        self._last: dict[bool, tuple[Any, Draw]] = {}

    @classmethod
    def sides_of(cls, batch: Batch, needs: Needs) -> list["Part"]:
        """The parts that a batch's mesh keeps, unless something in them has changed."""
        return [cls._kept(batch, material, cull, needs) for material, cull in sides_of(batch.mesh)]

    @classmethod
    def bare(cls, batch: Batch) -> "Part":
        """The mesh's own vertices, with no material."""
        return cls._kept(batch, _BARE, None, PLAIN)

    @classmethod
    def _kept(cls, batch: Batch, material: Material, cull: str | None, needs: Needs) -> "Part":
        kept: dict[Any, Part] = batch.mesh.cached("parts", dict, depends=_LOOKS)
        part = kept.get(key := (needs, batch.skinned, cull, material is _BARE))
        if part is None or part.material is not material or part._is_stale():
            part = kept[key] = cls(batch.mesh, material, cull, needs, batch.skinned)
        return part

    def draw(self, batch: Batch, reflected: bool = False) -> Draw:
        # When one object of many has moved, the others keep their draws.
        key, last = (batch.placements.tobytes(), batch.planes), self._last.get(reflected)
        if last is not None and batch.pose is None and key == last[0]:
            return last[1]
        variant = self.variant_for(batch, reflected)
        draw = Draw(
            program(variant),
            {**self._attributes, "placement": gl.Buffer(batch.placements, divisor=1)},
            self._indices,
            variant.mode,
            self.uniforms | batch_uniforms(batch),
            len(batch.ids),
            _state(self._cull, batch.mirrored != reflected, variant.alpha_mode == "blend"),
        )
        self._last[reflected] = key, draw
        return draw

    def variant_for(self, batch: Batch, reflected: bool = False) -> Variant:
        return self.variant._replace(planes=len(batch.planes), reflected=reflected)

    def _is_stale(self) -> bool:
        return self._edits != count_edits(self.sources)


def batch_uniforms(batch: Batch) -> dict[str, Any]:
    """The `pose` and the `cut` that a vertex shader needs for these objects."""
    uniforms: dict[str, Any] = {"cut": cut_uniforms(batch.planes)} if batch.planes else {}
    if batch.pose is not None:
        uniforms["pose"] = pose_uniforms(batch.pose, centre(batch.mesh))
    return uniforms


@lru_cache(maxsize=1024)
def _plain_uniforms(color: tuple[float, ...], alpha_cutoff: float) -> gl.UniformBlock:
    """The `mesh` block with no tables. Meshes of one colour share it, so it is packed once."""
    faces = {"has_polygons": False, "triangle_faces": _no_faces()}
    return gl.UniformBlock(faces | {"color": np.array(color), "alpha_cutoff": alpha_cutoff})


@cache
def _no_faces() -> gl.Texture:
    return table(np.zeros((1, 1), np.int32))


def _coating(mesh: Mesh, material: Material, lit: bool) -> Coating:
    """Meshes with one material share its block of uniforms, which is then packed only once."""
    edits, known = [source.version for source in sources_of(material)], _coatings.get(material)
    if known is None or known[0] != edits:
        known = _coatings[material] = edits, {}
    kept, key = known[1], (mesh.kind, len(mesh.uvs), lit)
    if key not in kept:
        coating = Coating.of(mesh, material, lit)
        kept[key] = coating._replace(uniforms=gl.UniformBlock(coating.uniforms))
    return kept[key]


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
        polygon_offset=_LYING_ON if blended else (0.0, 0.0),
    )

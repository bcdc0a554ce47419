"""The passes and draws that close the cuts of a plane. `cap_shaders` tells how that works."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facette import gl
from facette.geometry.lids import piece_count
from facette.materials.appearance import material_of, sides_of
from facette.materials.hatching import hatching_uniforms, origin_and_diagonal
from facette.materials.precision import split
from facette.materials.recipes import cap_look
from facette.raster.batches import Batch
from facette.raster.cap_shaders import BITS, CapVariant, cap_program, counting_program, rim_program
from facette.raster.clipping import cut_uniforms
from facette.raster.parts import Layers, Needs, Part
from facette.raster.passes import Draw, Pass, Rendered, Target
from facette.scene.checks import Editable
from facette.scene.color import Color
from facette.scene.edges import linework_of
from facette.scene.material import Material
from facette.scene.mesh import Mesh
from facette.scene.objects import Objects
from facette.scene.plane import Hatching, Plane
from facette.scene.scene import Scene
from facette.scene.solids import Solids, solids_cut_by

if TYPE_CHECKING:
    from facette.raster.mirrors import MirrorPlane

# With three counters in a float, each can count so many shells that lie inside each other.
_SHALLOW = 2 ** (BITS // 3 - 3) - 1
_SQUARE = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
_FORMATS = ("r32f", "rg32f", "rgba32f", "rgba32f")  # GL cannot draw into three floats

_COUNTING = gl.State(clip_depth="zero_to_one", blend=("one", "one"))
_OPAQUE = gl.State(depth_test="gequal", clip_depth="zero_to_one")
_PAINTING = replace(_OPAQUE, depth_write=False, blend=("one", "one_minus_src_alpha"))
_SORTED = replace(_PAINTING, sort=True)
_RIM = replace(_OPAQUE, depth_write=False, polygon_offset=(0.05, 16))


class _Group(NamedTuple):
    """Instances of one solid whose counters are in the same pass."""

    batch: Batch
    look: Mesh
    solid: gl.Buffer
    counting_pass: int
    other_planes: tuple[int, ...]


def sections_of(planes: Sequence[Plane], scene: Scene) -> list["Section"]:
    """One for each plane that has something to cap."""
    numbers = {plane: number for number, plane in enumerate(planes)}
    cut = {plane: solids_cut_by(plane, scene.objects) for plane in planes if plane.cap}
    return [Section(plane, solids, numbers, scene) for plane, solids in cut.items() if solids]


class Section:
    """The solids that one plane caps.

    Attributes:
        sources: what its caps have been made from, besides the meshes and their materials.
    """

    def __init__(
        self, plane: Plane, solids: Sequence[Solids], numbers: Mapping[Plane, int], scene: Scene
    ) -> None:
        self._number, self._linework = numbers[plane], scene.linework
        self._hatching = plane.cap if isinstance(plane.cap, Hatching) else None
        self._fill = self._hatching.fill if self._hatching else plane.cap
        self.sources: list[Editable | None] = [self._hatching]
        self._parts: dict[tuple[Mesh | None, Needs], Part] = {}

        counters = max(int(each.counters.max()) + 1 for each in solids)
        is_shared = counters > 1 and all(_is_shallow(each.shell) for each in solids)
        self._digits = 3 if is_shared else 1
        floats = -(-counters // self._digits)
        self._channels = [min(left, 4) for left in range(floats, 0, -4)]  # of each counting pass

        origin, diagonal = origin_and_diagonal(solids)
        coarse, fine = split(origin)
        cap = {"plane": self._number, "up": scene.up, "origin_coarse": coarse, "origin_fine": fine}
        cap["base"] = 2.0 ** (BITS // self._digits)
        self._uniforms = {"cap": gl.UniformBlock(cap)}
        if self._hatching:
            lines = hatching_uniforms(self._hatching, diagonal)
            self._uniforms["hatching"] = gl.UniformBlock(lines)

        self._groups: list[_Group] = []
        for each in solids:
            others = [numbers[one] for one in scene.objects.planes(each.ids[0]) if one is not plane]
            self._groups += _groups(each, scene.objects, tuple(others), self._digits)

    def add_to(
        self, layers: Layers, needs: Needs, has_data: bool, mirror: "MirrorPlane | None"
    ) -> list[Pass]:
        """Add the caps to a picture's draws. Returns the passes that must come before it."""
        has_color, reflected = needs.lighting is not None, mirror is not None
        name = f"plane {self._number}" + (f" in {mirror.name}" if mirror else "")
        # The colour needs the share of each pixel that is inside, and the data its centre.
        shares, centres = f"{name}, shares", f"{name}, centres"

        for group in self._groups:
            part = self._part(group.look, needs)
            linework = linework_of(group.look, self._linework)
            is_unpainted = linework is not None and linework.wireframe
            is_clear = part.variant.alpha_mode == "blend"
            if linework and is_unpainted:
                is_clear = linework.hidden_lines is None
            if has_data or not is_clear:
                role, counts = ("data", centres) if has_data else ("depth", shares)
                state = _SORTED if is_clear else _OPAQUE
                layer = "blend" if is_clear else "cap depths"
                if is_unpainted:
                    layer = "see-through" if is_clear else "unpainted"
                layers[layer].append(self._draw(group, part, counts, state, role, reflected))
            if has_color and not is_unpainted:
                layer, state = ("blend", _SORTED) if is_clear else ("cap colors", _PAINTING)
                cap = self._draw(group, part, shares, state, "color", reflected)
                layers[layer].append(cap)
                if not is_clear and _has_another_inside(group.look):
                    rim = self._variant(group, part, "rim", False, reflected)
                    layers["cap rims"].append(_rim_draw(group, cap, rim))

        passes = list(self._counting(shares, True, mirror)) if has_color else []
        return passes + (list(self._counting(centres, False, mirror)) if has_data else [])

    def _counting(
        self, name: str, multisampled: bool, mirror: "MirrorPlane | None"
    ) -> Iterator[Pass]:
        uniforms = self._uniforms | (mirror.uniforms if mirror else {})
        for number, channels in enumerate(self._channels):
            target = Target(gl.Output(_FORMATS[channels - 1]), (0.0,) * 4)
            groups = [group for group in self._groups if group.counting_pass == number]
            draws = [_counting_draw(group, mirror is not None) for group in groups]
            yield Pass(f"{name} {number}", {"counts": target}, draws, uniforms, 1.0, multisampled)

    def _part(self, mesh: Mesh, needs: Needs) -> Part:
        """The cap's look, as a part of a square."""
        key = None if isinstance(self._fill, Material) else mesh, needs
        if key not in self._parts:
            if isinstance(self._fill, Material):
                square, material = _square(), self._fill
            else:
                material, tint = cap_look(mesh, material_of(mesh))
                square = _square().replace(color=Color.from_linear(tint))
            self._parts[key] = Part(square, material, None, needs, skinned=False)
            self.sources += self._parts[key].sources
        return self._parts[key]

    def _draw(
        self, group: _Group, part: Part, counts: str, state: gl.State, role: str, reflected: bool
    ) -> Draw:
        own = {
            "cut": cut_uniforms(group.other_planes),
            "counts": Rendered(f"{counts} {group.counting_pass}", "counts"),
            "is_opaque": _hides_its_inside(group.look),
            "channels": np.float32(np.arange(4) < self._channels[group.counting_pass]),
        }
        return Draw(
            cap_program(self._variant(group, part, role, state.sort, reflected)),
            {"position": _corners(), "solid": group.solid},
            None,
            "triangle_fan",
            part.uniforms | self._uniforms | own,
            len(group.batch.ids),
            state,
        )

    def _variant(
        self, group: _Group, part: Part, role: str, is_sorted: bool, reflected: bool
    ) -> CapVariant:
        look = part.variant._replace(planes=len(group.other_planes), reflected=reflected)
        is_hatched = role in ("color", "rim") and self._hatching is not None
        leaves_rim = role == "color" and not is_sorted and _has_another_inside(group.look)
        return CapVariant(look, role, is_hatched, is_sorted, leaves_rim)


def _is_shallow(shell: Mesh) -> bool:
    return shell.cached("pieces", lambda: piece_count(shell.triangles)) <= _SHALLOW


def _hides_its_inside(mesh: Mesh) -> bool:
    return mesh.alpha_mode == "opaque" and material_of(mesh).cull != "front"


def _has_another_inside(mesh: Mesh) -> bool:
    return sides_of(mesh) != [(material_of(mesh), None)]


def _groups(
    solids: Solids, objects: Objects, other_planes: tuple[int, ...], digits: int
) -> Iterator[_Group]:
    passes, within = np.divmod(solids.counters, 4 * digits)
    rows = np.zeros((len(passes), 4, 4), np.float32)
    rows[:, 0, :3], rows[:, 1, :3] = split(solids.boxes.mean(axis=1))
    rows[:, 2, :3] = (solids.boxes[:, 1] - solids.boxes[:, 0]) / 2
    rows[:, 3] = np.eye(4)[within // digits]
    units = 2 ** (BITS // digits * (within % digits))
    rows[:, :3, 3] = np.transpose([solids.ids, units, solids.counters])
    for number in set(passes.tolist()):
        chosen = passes == number
        batch = Batch.uncut(solids.shell, solids.ids[chosen].tolist(), objects)
        yield _Group(batch, solids.look, gl.Buffer(rows[chosen], divisor=1), number, other_planes)


def _counting_draw(group: _Group, reflected: bool) -> Draw:
    part = Part.bare(group.batch)
    draw = part.draw(group.batch)
    return draw._replace(
        program=counting_program(part.variant._replace(reflected=reflected)),
        attributes={**draw.attributes, "solid": group.solid},
        state=_COUNTING,
    )


def _rim_draw(group: _Group, cap: Draw, variant: CapVariant) -> Draw:
    shell, faces = Part.bare(group.batch), _counting_draw(group, variant.look.reflected)
    mesh = gl.UniformBlock({**faces.uniforms["mesh"], **cap.uniforms["mesh"]})
    return faces._replace(
        program=rim_program(shell.variant._replace(reflected=variant.look.reflected), variant),
        uniforms={**faces.uniforms, **cap.uniforms, "mesh": mesh},
        state=_RIM,
    )


@cache
def _square() -> Mesh:
    """It stands in for a cap where a material asks what its mesh has."""
    corners = np.array(_SQUARE, np.float32)
    return Mesh(corners, [[0, 1, 2, 3]], normals=[[0, 0, 1]] * 4, uvs=corners[:, :2])


@cache
def _corners() -> gl.Buffer:
    return gl.Buffer(_square().vertices)

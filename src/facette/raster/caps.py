"""The passes and draws that close the cuts of a plane. `cap_shaders` tells how that works."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from facette import gl
from facette.materials.appearance import material_of
from facette.materials.hatching import hatching_uniforms
from facette.materials.precision import split
from facette.materials.recipes import cap_look
from facette.raster.batches import Batch
from facette.raster.cap_shaders import BASE, DIGITS, CapVariant, cap_program, counting_program
from facette.raster.clipping import cut_uniforms
from facette.raster.parts import Needs, Part
from facette.raster.passes import Draw, Pass, Rendered, Target
from facette.raster.solids import Solids, counters_for, solids_among
from facette.scene.checks import Editable
from facette.scene.color import Color
from facette.scene.layout import Objects
from facette.scene.material import Material, Unlit
from facette.scene.mesh import Mesh
from facette.scene.plane import Hatching, Plane

_COUNTERS_PER_PASS = 4 * DIGITS
_SQUARE = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
_BARE, _SHAPE_ONLY = Unlit(alpha_mode="opaque"), Needs(None, normals=False, face_ids=False)

_COUNTING = gl.State(clip_depth="zero_to_one", blend=("one", "one"))
_OPAQUE = gl.State(depth_test="gequal", clip_depth="zero_to_one")
_PAINTING = replace(_OPAQUE, depth_write=False, blend=("one", "one_minus_src_alpha"))
_SORTED = replace(_PAINTING, sort=True)


class _Group(NamedTuple):
    """Instances of one solid whose counters are in the same pass."""

    batch: Batch
    look: Mesh
    solid: gl.Buffer
    counting_pass: int


class Caps(NamedTuple):
    """What a picture needs for its caps: passes before it, and three layers of its own draws."""

    passes: list[Pass]
    depths: list[Draw]
    colors: list[Draw]
    translucent: list[Draw]


class Section:
    """The solids that one plane caps.

    Attributes:
        sources: what its caps have been made from, besides the meshes and their materials.
    """

    def __init__(
        self,
        number: int,
        plane: Plane,
        batches: Sequence[Batch],
        objects: Objects,
        box: np.ndarray,
        up: np.ndarray,
    ) -> None:
        self._number, self._cap = number, plane.cap
        self._hatching = plane.cap if isinstance(plane.cap, Hatching) else None
        self._fill = self._hatching.fill if self._hatching else plane.cap
        self.sources: list[Editable | None] = [self._hatching]

        coarse, fine = split(box.mean(axis=0))
        cap = {"plane": number, "up": up, "origin_coarse": coarse, "origin_fine": fine}
        self._uniforms = {"cap": gl.UniformBlock(cap)}
        if self._hatching:
            lines = hatching_uniforms(self._hatching, float(np.linalg.norm(box[1] - box[0])))
            self._uniforms["hatching"] = gl.UniformBlock(lines)

        solids = solids_among([batch for batch in batches if number in batch.planes], objects)
        counters = counters_for(solids) if solids else []
        self._groups = [g for pair in zip(solids, counters, strict=True) for g in _groups(*pair)]
        self._counters = max((int(each.max()) + 1 for each in counters), default=0)

    def add_to(self, caps: Caps, picture: str, needs: Needs, has_data: bool, mirror: Any) -> None:
        """Add what the pass called `picture` needs. `mirror` is the uniform of the one it is in."""
        has_color = needs.lighting is not None
        name = f"{picture}, plane {self._number}"
        # The colour needs the share of each pixel that is inside, and the data its centre.
        shares, centres = f"{name}, shares", f"{name}, centres"
        if has_color:
            caps.passes.extend(self._counting(shares, True, mirror))
        if has_data:
            caps.passes.extend(self._counting(centres, False, mirror))

        for group in self._groups:
            part = self._part(group.look, needs)
            is_translucent = part.variant.alpha_mode == "blend"
            if has_data or not is_translucent:
                counts, state = (
                    centres if has_data else shares,
                    _SORTED if is_translucent else _OPAQUE,
                )
                draw = self._draw(group, part, counts, state, False, mirror is not None)
                (caps.translucent if is_translucent else caps.depths).append(draw)
            if has_color:
                state = _SORTED if is_translucent else _PAINTING
                draw = self._draw(group, part, shares, state, True, mirror is not None)
                (caps.translucent if is_translucent else caps.colors).append(draw)

    def _counting(self, name: str, multisampled: bool, mirror: Any) -> Iterator[Pass]:
        uniforms = self._uniforms if mirror is None else self._uniforms | {"mirror": mirror}
        for number, first in enumerate(range(0, self._counters, _COUNTERS_PER_PASS)):
            channels = -(-min(self._counters - first, _COUNTERS_PER_PASS) // DIGITS)
            target = Target(
                gl.Output(("r32f", "rg32f", "rgba32f", "rgba32f")[channels - 1]), (0.0,) * 4
            )
            groups = [group for group in self._groups if group.counting_pass == number]
            draws = [_counting_draw(group, mirror is not None) for group in groups]
            yield Pass(f"{name} {number}", {"counts": target}, draws, uniforms, 1.0, multisampled)

    def _part(self, mesh: Mesh, needs: Needs) -> Part:
        """The cap's look, as a part of a square."""
        if isinstance(self._fill, Material):
            square, material = _square(), self._fill
        else:
            material, tint = cap_look(mesh, material_of(mesh))
            square = _square().replace(color=Color.from_linear(tint))
        part = Part(square, material, None, needs, skinned=False)
        self.sources += part.sources
        return part

    def _draw(
        self, group: _Group, part: Part, counts: str, state: gl.State, paints: bool, reflected: bool
    ) -> Draw:
        others = tuple(number for number in group.batch.planes if number != self._number)
        look = part.variant._replace(planes=len(others), reflected=reflected)
        own = {
            "cut": cut_uniforms(others),
            "counts": Rendered(f"{counts} {group.counting_pass}", "counts"),
        }
        return Draw(
            cap_program(CapVariant(look, paints, paints and self._hatching is not None)),
            {"position": _corners(), "solid": group.solid},
            None,
            "triangle_fan",
            part.uniforms | self._uniforms | own,
            len(group.batch.ids),
            state,
        )


def _groups(solids: Solids, counters: np.ndarray) -> Iterator[_Group]:
    passes, within = np.divmod(counters, _COUNTERS_PER_PASS)
    rows = np.zeros((len(counters), 4, 4), np.float32)
    rows[:, 0, :3], rows[:, 1, :3] = split(solids.boxes.mean(axis=1))
    rows[:, 2, :3] = (solids.boxes[:, 1] - solids.boxes[:, 0]) / 2
    rows[:, 3] = np.eye(4)[within // DIGITS]
    rows[:, :3, 3] = np.transpose(
        [solids.batch.ids, BASE ** (within % DIGITS), 1 - counters % 2 * 2]
    )
    for number in np.unique(passes).tolist():
        chosen = passes == number
        solid = gl.Buffer(rows[chosen], divisor=1)
        yield _Group(solids.batch.take(chosen), solids.look, solid, number)


def _counting_draw(group: _Group, reflected: bool) -> Draw:
    batch = group.batch._replace(planes=())
    part = Part(batch.mesh, _BARE, None, _SHAPE_ONLY, batch.skinned)
    draw = part.draw(batch)
    return draw._replace(
        program=counting_program(part.variant._replace(reflected=reflected)),
        attributes={**draw.attributes, "solid": group.solid},
        state=_COUNTING,
    )


@cache
def _square() -> Mesh:
    """It stands in for a cap where a material asks what its mesh has."""
    corners = np.array(_SQUARE, np.float32)
    return Mesh(corners, [[0, 1, 2, 3]], normals=[[0, 0, 1]] * 4, uvs=corners[:, :2])


@cache
def _corners() -> gl.Buffer:
    return gl.Buffer(_square().vertices)
